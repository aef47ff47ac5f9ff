//! The last words of the process, should Rutile itself fail or the memory run out beyond rescue.

use crate::heap::{NO_MEMORY, OutOfMemory};
use crate::vm::Vm;
use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

const FATAL_SIGNALS: [(i32, &str); 5] = [
    (libc::SIGSEGV, "segmentation fault"),
    (libc::SIGBUS, "bus error"),
    (libc::SIGILL, "illegal instruction"),
    (libc::SIGFPE, "arithmetic fault"),
    (libc::SIGABRT, "abort"),
];
/// The fault may be that the usual stack is full.
const SIGNAL_STACK_SIZE: usize = 512 << 10;
const BACKTRACE_LINES: usize = 50;
/// In case the report waits for something that the failed code held.
const SECONDS_TO_REPORT: u32 = 5;

/// The VM, and its native thread.
static RUNNING: OnceLock<(usize, libc::pthread_t)> = OnceLock::new();

enum Failure<'a> {
    Fault(&'a dyn Display),
    NoMemory(&'a dyn Display),
}

/// From now on a panic or a fatal signal writes out what the program has printed, and says where the program was. The
/// VM must never be freed.
pub fn report_failures(vm: &Vm) {
    // SAFETY: it only reads.
    RUNNING.get_or_init(|| (std::ptr::from_ref(vm) as usize, unsafe { libc::pthread_self() }));
    std::panic::set_hook(Box::new(|panic| match panic.payload().downcast_ref() {
        Some(OutOfMemory(reason)) => report(&Failure::NoMemory(reason), libc::SIGABRT),
        // The crate for big Integers says so in these words.
        None if panic.payload_as_str() == Some("out of memory") => {
            report(&Failure::NoMemory(&NO_MEMORY), libc::SIGABRT)
        }
        None => report(&Failure::Fault(panic), libc::SIGABRT),
    }));
    if let Ok(memory) = memmap2::MmapMut::map_anon(SIGNAL_STACK_SIZE) {
        let ss_sp = std::mem::ManuallyDrop::new(memory).as_mut_ptr().cast();
        // SAFETY: the memory is never unmapped.
        unsafe {
            libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size: SIGNAL_STACK_SIZE }, std::ptr::null_mut())
        };
    }
    for (signal, _) in FATAL_SIGNALS {
        // SAFETY: zeroes are a valid `sigaction`, and the handler never returns to the code that it interrupts.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as extern "C" fn(i32) as libc::sighandler_t;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: i32) {
    // Rust's collections, and Prism, abort when they are refused memory.
    if signal == libc::SIGABRT && std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
        report(&Failure::NoMemory(&NO_MEMORY), signal);
    }
    let name = FATAL_SIGNALS.iter().find_map(|&(number, name)| (number == signal).then_some(name));
    report(&Failure::Fault(&name.unwrap_or_default()), signal);
}

/// The state of the VM is in doubt, so the steps come in order of their risk, and a second fault ends the process.
fn report(failure: &Failure, signal: i32) -> ! {
    let (mut stderr, &(vm, ruby_thread)) = (std::io::stderr(), RUNNING.wait());
    // SAFETY: these calls take no pointer. The VM is never freed, and is read only once its own thread is stopped here.
    let vm = unsafe {
        libc::alarm(SECONDS_TO_REPORT);
        if libc::pthread_self() != ruby_thread {
            let (Failure::Fault(cause) | Failure::NoMemory(cause)) = failure;
            _ = writeln!(stderr, "rutile: in a background thread: {cause}");
            libc::pthread_kill(ruby_thread, signal);
            libc::sleep(SECONDS_TO_REPORT);
            give_up(signal);
        }
        for signal in FATAL_SIGNALS.map(|(signal, _)| signal).into_iter().chain([libc::SIGALRM]) {
            libc::signal(signal, libc::SIG_DFL);
        }
        if let Failure::NoMemory(_) = failure {
            libc::signal(libc::SIGABRT, give_up as extern "C" fn(i32) -> ! as libc::sighandler_t);
        }
        &*(vm as *const Vm)
    };
    crate::builtins::io::flush_all(vm);
    _ = match failure {
        Failure::NoMemory(reason) => writeln!(stderr, "rutile: {reason} (NoMemoryError)"),
        Failure::Fault(cause) => writeln!(
            stderr,
            "rutile: internal error: {cause}\n{}\nThis is a fault in Rutile. Running with --no-jit may get round it.",
            crate::builtins::load::description()
        ),
    };
    for location in vm.backtrace(0, Some(BACKTRACE_LINES)).locations(vm) {
        _ = writeln!(stderr, "\tfrom {}", location.to_text(vm));
    }
    if let Failure::Fault(_) = failure {
        // SAFETY: it takes no pointer.
        unsafe { libc::raise(signal) };
    }
    give_up(signal)
}

extern "C" fn give_up(_: i32) -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(1) }
}

#[cfg(test)]
mod tests {
    use crate::heap::Value;
    use crate::iseq::IseqKind;
    use crate::vm::{Result, Vm};

    /// No program can cause a panic, so the test runs itself again to plant one.
    #[test]
    fn a_panic_on_any_thread_is_reported() {
        if let Ok(place) = std::env::var("PANIC_ON") {
            Vm::run(|vm| {
                super::report_failures(vm);
                let plant: fn(&mut Vm) -> Result<Value> = match &*place {
                    "own" => |_| panic!("planted"),
                    _ => |_| std::thread::spawn(|| panic!("planted")).join().or(Ok(Value::NIL)),
                };
                vm.define_special_global(vm.symbols.intern("$fault"), plant, None);
                _ = vm.run_file(b"print 'so far'; def work = $fault; work", b"script.rb", IseqKind::Main);
            });
        }
        let again = r#"exec $CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER "$0" a_panic_on_any_thread"#;
        for place in ["own", "other"] {
            let mut command = std::process::Command::new("sh");
            command.args(["-c", again]).arg(std::env::current_exe().unwrap());
            let output = command.env("PANIC_ON", place).output().unwrap();
            let report = String::from_utf8_lossy(&output.stderr);
            assert!(output.stdout.ends_with(b"so far") && !output.status.success(), "{output:?}");
            for part in ["planted", "rutile 0.", "--no-jit", "from script.rb:1:in 'Object#work'"] {
                assert!(report.contains(part), "{report}");
            }
        }
    }
}
