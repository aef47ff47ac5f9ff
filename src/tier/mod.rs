//! The compiled tier: deciding what is hot, building its IR, installing its code, and leaving that code again.

mod analysis;
mod build;
mod control;
mod diagnosis;
mod dump;
mod exits;
mod helpers;
mod hotness;
mod names;
mod page;
mod report;
mod sampler;
mod settings;
mod tune;
mod unit;
mod worker;

pub use report::Stats;
pub use settings::{Dumps, Settings};
pub use tune::tune;

use crate::heap::{Gc, Liveness, Trace, Tracer, Value};
use crate::vm::{Code, EntryFn, Frame, Result, Slot, Tier, Vm};
use rutile_jit::abi::{Address, Identity};
use rutile_jit::{CodeMemory, Compiler, Error, Target};
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Instant;
use unit::{CodeState, Entry, Installed, Unit, Validity};
use worker::{Finished, Job, Worker};

pub struct Jit {
    settings: Settings,
    stats: RefCell<Stats>,
    memory: RefCell<Option<CodeMemory>>,
    worker: RefCell<Option<Worker>>,
    /// For compiling on the spot.
    compiler: RefCell<Option<Compiler>>,
    /// Built, and not yet installed. Each lives only as long as its code.
    queued: RefCell<Vec<Gc<Unit>>>,
    last_serial: Cell<u32>,
    /// When each slot, by its address, last had a failure counted: `last_serial` at that time.
    failed_at: RefCell<foldhash::HashMap<usize, u32>>,
    /// What an exit from a loop's unit leaves for the frame that entered it.
    parked: Cell<Option<exits::Exit>>,
    stress_state: Cell<u64>,
    is_full: Cell<bool>,
    started: Instant,
    files: report::Files,
    sampler: RefCell<Option<sampler::Sampler>>,
    records: RefCell<Vec<page::Record>>,
    /// While `RubyVM::JIT.disasm` waits for a listing.
    captured_dump: RefCell<Option<String>>,
}

/// How the rest of the runtime finds the JIT.
#[derive(Default)]
struct Started {
    jit: OnceCell<Rc<Jit>>,
    /// The flags that came with `--no-jit`, for `RubyVM::JIT.enable` to start from.
    postponed: RefCell<Option<Settings>>,
}

impl Trace for Started {
    fn trace(&self, _: &mut Tracer) {}
}

/// Turns the JIT on, unless the settings say otherwise. It costs nothing until something is hot.
pub fn start(vm: &mut Vm, settings: Settings) -> Result<()> {
    if !settings.enabled || vm.tier.is_some() {
        if settings.diagnoses() || !settings.dumps().is_empty() {
            vm.exit_hooks.push(report::note_absence);
        }
        vm.state::<Started>().postponed.replace(Some(Settings { enabled: true, ..settings }));
        return Ok(());
    }
    let (stats, memory, worker, compiler, queued, last_serial, failed_at, parked, is_full) = Default::default();
    let (stress_state, started) = (Cell::new(settings.stress.unwrap_or(0).into()), Instant::now());
    vm.call_threshold = settings.call_threshold.get();
    let jit = Rc::new(Jit {
        files: report::Files::open(&settings)?,
        sampler: settings.diagnoses().then(|| sampler::Sampler::start(vm)).transpose()?.into(),
        records: RefCell::default(),
        captured_dump: RefCell::default(),
        settings,
        stats,
        memory,
        worker,
        compiler,
        queued,
        last_serial,
        failed_at,
        parked,
        stress_state,
        is_full,
        started,
    });
    vm.tier = Some(Rc::new(vm.state::<Started>().jit.get_or_init(|| jit).clone()));
    vm.exit_hooks.push(report::at_exit);
    Ok(())
}

impl Jit {
    pub fn of(vm: &Vm) -> Option<Rc<Self>> {
        vm.state::<Started>().jit.get().cloned()
    }

    /// In bytes.
    fn code_limit(&self) -> usize {
        (self.settings.memory_megabytes.get() as usize) << 20
    }

    pub fn stats(&self) -> Stats {
        self.stats.borrow().clone()
    }

    /// Builds a unit and has it compiled. Code that is installed for this entry goes on running meanwhile.
    fn compile(self: &Rc<Self>, vm: &mut Vm, code: Gc<Code>, entry: Entry) {
        let state = CodeState::of(vm, code);
        if self.is_full.get()
            || vm.is_tracing()
            || state.with_entry(entry, |entry| std::mem::replace(&mut entry.is_queued, true))
        {
            return;
        }
        let (started, serial) = (Instant::now(), self.last_serial.get() + 1);
        self.last_serial.set(serial);
        let version = state.with_entry(entry, |entry| std::mem::replace(&mut entry.versions, 0));
        state.with_entry(entry, |entry| entry.versions = version + 1);
        let validity = Rc::new(Validity { mask: Cell::new(u64::MAX), unit: Cell::new(None) });
        let (blueprint, installed, size, complaints) = Default::default();
        let unit = Gc::hidden(
            vm,
            Unit { code, entry, serial, version, validity, blueprint, installed, size, complaints, jit: self.clone() },
        );
        unit.validity.unit.set(Some(unit));
        let Some(function) = build::build(vm, unit) else { return };
        unit.size.set(function.insts.len());
        let identity =
            Identity { unit: Address(unit.value().bits()), valid: Address(unit.validity.mask.as_ptr() as u64) };
        let Settings { stress, dump_target, sync, .. } = self.settings;
        let is_captured = self.captured_dump.borrow().is_some();
        let labels =
            unit.blueprint.get().into_iter().flat_map(|blueprint| &blueprint.frames).map(|code| code.label(vm));
        let dumps = if is_captured { Dumps::ASM } else { self.settings.dumps_of(labels) };
        self.log(|| format!("build {}: {} instructions", function.name, function.insts.len()));
        let job = Job {
            serial,
            function,
            runtime: helpers::runtime(vm),
            identity,
            stress: stress.is_some(),
            dumps,
            dump_target,
            records: self.settings.report_file.is_some(),
        };
        self.stats.borrow_mut().build_time += started.elapsed();
        self.queued.borrow_mut().push(unit);
        state.with_entry(entry, |entry| entry.next = Some(unit));
        state.write_barrier(vm);
        if !sync && self.worker.borrow().is_none() {
            self.worker.replace(Worker::spawn(vm.alarm.clone()));
        }
        let unsent = match &*self.worker.borrow() {
            Some(worker) => worker.jobs.send(job).err().map(|unsent| unsent.0),
            None => Some(job),
        };
        if let Some(job) = unsent {
            let mut compiler = self.compiler.take().unwrap_or_else(|| Compiler::new(Target::Host));
            let finished = crate::syntax::with_deep_stack(|_| job.run(&mut compiler));
            self.compiler.replace(Some(compiler));
            finished.into_iter().for_each(|finished| self.install(vm, finished));
        }
    }

    /// Installs everything that is being compiled, and lets the worker end.
    fn finish_jobs(&self, vm: &Vm) {
        let Some(Worker { jobs, finished }) = self.worker.take() else { return };
        drop(jobs);
        finished.into_iter().for_each(|finished| self.install(vm, finished));
    }

    fn install(&self, vm: &Vm, finished: Finished) {
        let Some(unit) = self.queued.borrow_mut().extract_if(.., |unit| unit.serial == finished.serial).next() else {
            return;
        };
        let (code, state) = (unit.code, CodeState::of(vm, unit.code));
        self.write_dump(&finished.dump);
        self.stats.borrow_mut().compile_time += finished.time;
        state.with_entry(unit.entry, |entry| entry.next = None);
        if !unit.is_valid() {
            return state.with_entry(unit.entry, |entry| entry.is_queued = false);
        }
        let placed = finished.result.and_then(|compiled| {
            let mut memory = self.memory.borrow_mut();
            let memory = match &mut *memory {
                Some(memory) => memory,
                none => none.insert(CodeMemory::new(self.code_limit())?),
            };
            Ok((memory.install(&compiled)?, compiled))
        });
        // After a failure the entry stays queued for good, and the program runs on in the interpreter.
        let (address, compiled) = match placed {
            Ok(placed) => placed,
            Err(error) => {
                self.is_full.set(!matches!(error, Error::Codegen(_)));
                // Much of the code may be dead.
                if matches!(error, Error::Full) {
                    vm.alarm.request(crate::heap::Request::EXHAUSTED);
                }
                return self.log(|| format!("give up on {}: {error}", unit.title(vm)));
            }
        };
        self.note_installed(vm, unit, address, compiled.size(), finished.time);
        if finished.dumps.contains(Dumps::ASM) {
            self.list_machine_code(vm, unit, address, &compiled, finished.foreign.as_ref());
        }
        let record = |ir: String| page::Record::new(vm, unit, &compiled, &ir, (self.started.elapsed(), finished.time));
        self.records.borrow_mut().extend(finished.recorded_ir.map(record));
        let exit_counts = compiled.exits.iter().map(|_| Cell::new(0)).collect();
        let _ = unit.installed.set(Installed { address, exits: compiled.exits, guards: compiled.guards, exit_counts });
        state.with_entry(unit.entry, |entry| (entry.current, entry.is_queued) = (Some(unit), false));
        state.write_barrier(vm);
        if unit.entry == Entry::Call {
            code.entry.set(entry_at(address));
            code.unit.set(Some(unit.value()));
            code.write_barrier(vm);
        }
    }
}

fn entry_at(address: Address) -> EntryFn {
    // SAFETY: an installed unit is a function of this type.
    unsafe { std::mem::transmute::<usize, EntryFn>(address.0 as usize) }
}

impl Tier for Rc<Jit> {
    fn hot_call(&self, vm: &mut Vm, code: Gc<Code>) {
        self.consider_call(vm, code);
    }

    fn hot_loop(&self, vm: &mut Vm, frame: &mut Frame, jump: &Slot, depth: usize) -> Result<ControlFlow<Value, usize>> {
        match self.consider_loop(vm, frame, jump) {
            Some(unit) => exits::run_loop(vm, frame, unit, depth),
            None => Ok(ControlFlow::Continue(depth)),
        }
    }

    fn install_finished(&self, vm: &mut Vm) {
        while let Some(finished) = self.worker.borrow().as_ref().and_then(|worker| worker.finished.try_recv().ok()) {
            self.install(vm, finished);
        }
    }

    /// The worker must be idle, holding no lock, when the process is copied.
    fn before_fork(&self, vm: &mut Vm) {
        self.finish_jobs(vm);
    }

    fn prune(&self, liveness: &Liveness) {
        self.queued.borrow_mut().retain(|&unit| liveness.is_live(unit));
    }
}
