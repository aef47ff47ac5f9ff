//! Optimising and generating code, on a thread of its own. Nothing here reads the heap.

use super::Dumps;
use crate::heap::{Alarm, Allocator, Request};
use rutile_jit::abi::{Identity, Runtime};
use rutile_jit::ir::Function;
use rutile_jit::{Compiled, Compiler, Error, Options, Target, passes};
use std::fmt::Write;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// How long the worker waits for another job before it gives back its memory.
const BURST_GAP: Duration = Duration::from_millis(10);

pub struct Job {
    pub serial: u32,
    pub function: Function,
    pub runtime: Runtime,
    pub identity: Identity,
    pub stress: bool,
    pub dumps: Dumps,
    pub dump_target: Target,
    /// Whether the IR and the listing are kept for the report.
    pub records: bool,
}

pub struct Finished {
    pub serial: u32,
    pub result: Result<Compiled, Error>,
    /// The stages before machine code.
    pub dump: String,
    pub dumps: Dumps,
    pub recorded_ir: Option<String>,
    /// The unit for another CPU, if its listing is wanted.
    pub foreign: Option<Compiled>,
    pub time: Duration,
}

impl Job {
    pub fn run(self, compiler: &mut Compiler) -> Finished {
        let Self { serial, mut function, runtime, identity, stress, dumps, dump_target, records } = self;
        let (started, mut dump) = (Instant::now(), String::new());
        let mut show = |stage: Dumps, heading: &str, text: &dyn std::fmt::Display, name: &str| {
            if dumps.contains(stage) {
                let _ = writeln!(dump, "== {heading}: {name}\n{text}");
            }
        };
        show(Dumps::RAW, "raw ir", &function, &function.name);
        debug_assert_eq!(rutile_jit::ir::verify(&function), Ok(()), "{function}");
        passes::optimize(&mut function);
        debug_assert_eq!(rutile_jit::ir::verify(&function), Ok(()), "{function}");
        show(Dumps::IR, "ir", &function, &function.name);
        let options =
            Options { stress, dump_clif: dumps.contains(Dumps::CLIF), dump_asm: records || dumps.contains(Dumps::ASM) };
        let result = compiler.compile(&function, &runtime, identity, &options);
        let is_foreign = dump_target != Target::Host && !dumps.is_empty();
        let foreign = is_foreign.then(|| Compiler::new(dump_target).compile(&function, &runtime, identity, &options));
        if let Ok(shown) = foreign.as_ref().unwrap_or(&result) {
            show(Dumps::CLIF, "clif", &shown.clif.as_deref().unwrap_or_default(), &function.name);
        }
        Finished {
            serial,
            result,
            dump,
            dumps,
            recorded_ir: records.then(|| function.to_string()),
            foreign: foreign.and_then(Result::ok),
            time: started.elapsed(),
        }
    }
}

/// The process never waits for it at exit.
pub struct Worker {
    pub jobs: mpsc::Sender<Job>,
    pub finished: mpsc::Receiver<Finished>,
}

impl Worker {
    pub fn spawn(alarm: Arc<Alarm>) -> Option<Self> {
        let ((jobs, inbox), (outbox, finished)) = (mpsc::channel::<Job>(), mpsc::channel());
        let work = move || {
            step_back();
            // Cranelift's buffers stay as large as the largest unit, so they last only for a burst of jobs.
            while let Ok(first) = inbox.recv() {
                let mut compiler = Compiler::new(Target::Host);
                for job in std::iter::once(first).chain(std::iter::from_fn(|| inbox.recv_timeout(BURST_GAP).ok())) {
                    if outbox.send(job.run(&mut compiler)).is_err() {
                        return;
                    }
                    alarm.request(Request::INSTALL);
                }
                drop(compiler);
                Allocator::release_free_pages();
            }
        };
        std::thread::Builder::new().name("rutile-jit".into()).stack_size(16 << 20).spawn(work).ok()?;
        Some(Self { jobs, finished })
    }
}

/// Signals are for the Ruby thread, whose waits they have to end; and a new job must not take that thread's core.
fn step_back() {
    let mut all = std::mem::MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &libc::sched_param { sched_priority: 0 });
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), std::ptr::null_mut());
    }
}
