//! Catching and sending signals. A handler only notes the signal; the main thread acts on it at its next safepoint.

use crate::builtins::io::system::{Int, checked};
use crate::builtins::prelude::*;
use crate::heap::{Alarm, Request};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicU32};

/// How often each signal has come since it was last delivered.
static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];
/// That of the VM which started last, since signals belong to the whole process.
static ALARM: AtomicPtr<Alarm> = AtomicPtr::new(std::ptr::null_mut());

/// The signals that raise an exception unless a program traps them.
const RAISING: [i32; 7] =
    [libc::SIGINT, libc::SIGHUP, libc::SIGTERM, libc::SIGQUIT, libc::SIGALRM, libc::SIGUSR1, libc::SIGUSR2];

extern "C" fn note(signal: i32) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    // SAFETY: `Registration` withdraws the pointer when its VM goes.
    unsafe { ALARM.load(SeqCst).as_ref() }.inspect(|alarm| alarm.request(Request::SIGNAL));
}

/// Unlike an ignored signal, a caught one is back to its default in a child program.
extern "C" fn do_nothing(_: i32) {}

#[derive(Default)]
struct Registration(std::cell::Cell<*mut Alarm>);

impl Trace for Registration {
    fn trace(&self, _: &mut Tracer) {}
}

impl Drop for Registration {
    fn drop(&mut self) {
        _ = ALARM.compare_exchange(self.0.get(), std::ptr::null_mut(), SeqCst, SeqCst);
    }
}

/// Answers the previous handler. Blocking calls are not restarted, so that they notice the signal.
fn install(signal: i32, handler: libc::sighandler_t) -> std::io::Result<libc::sighandler_t> {
    // SAFETY: zeroes are a valid `sigaction`, and our handlers touch only atomics.
    unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handler;
        checked(libc::sigaction(signal, &action, &mut previous)).map(|_| previous.sa_sigaction)
    }
}

fn address(handler: extern "C" fn(i32)) -> libc::sighandler_t {
    handler as libc::sighandler_t
}

#[initializer(Signal)]
fn initialize(vm: &mut Vm, _: Class) -> Result<()> {
    let alarm = std::ptr::from_ref::<Alarm>(&vm.alarm).cast_mut();
    vm.state::<Registration>().0.set(alarm);
    ALARM.store(alarm, SeqCst);
    vm.signal_hook = Some(deliver);
    for signal in RAISING {
        // Whoever started us with a signal ignored, as `nohup` does, means it to stay so.
        if install(signal, address(note))? == libc::SIG_IGN {
            install(signal, libc::SIG_IGN)?;
        }
    }
    install(libc::SIGPIPE, address(do_nothing))?;
    Ok(())
}

fn deliver(vm: &mut Vm) -> Result<()> {
    let take = |count: &AtomicU32| count.try_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok();
    while let Some(signal) = PENDING.iter().position(take) {
        let result = vm.call(vm.core_class(sym!("Signal")), sym!("__deliver"), &[Value::fixnum(signal as i64)]);
        result.inspect_err(|_| vm.alarm.request(Request::SIGNAL))?;
    }
    Ok(())
}

/// Sets what the system does with a signal: `:catch`, `:ignore`, `:system` or `:default`. Answers what it did before.
#[primitive]
fn signal_disposition(Int(signal): Int, disposition: Symbol) -> Result<Symbol> {
    let handler = match disposition {
        _ if disposition == sym!("ignore") => libc::SIG_IGN,
        _ if disposition == sym!("system") => libc::SIG_DFL,
        _ if disposition == sym!("catch") || RAISING.contains(&signal) => address(note),
        _ if signal == libc::SIGPIPE => address(do_nothing),
        _ => libc::SIG_DFL,
    };
    Ok(match install(signal, handler)? {
        libc::SIG_IGN => sym!("ignore"),
        libc::SIG_DFL => sym!("system"),
        previous if previous == address(do_nothing) => sym!("nothing"),
        _ => sym!("default"),
    })
}

#[method(Signal, "list", module_function)]
fn list(vm: &mut Vm, _: Value) -> Result<Hash> {
    macro_rules! signals {
        ($($name:ident)*) => { [$((stringify!($name), libc::$name)),*] };
    }
    let signals = signals!(
        SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE SIGALRM SIGTERM
        SIGURG SIGSTOP SIGTSTP SIGCONT SIGCHLD SIGTTIN SIGTTOU SIGIO SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGUSR1
        SIGUSR2 SIGPWR SIGPOLL
    );
    let list = vm.hash();
    for (name, number) in [("SIGEXIT", 0)].into_iter().chain(signals).chain([("SIGCLD", libc::SIGCHLD)]) {
        let name = vm.ascii(&name[3..]);
        vm.hash_set(list, name, Value::fixnum(number.into()))?;
    }
    Ok(list)
}

#[primitive]
fn signal_send(vm: &mut Vm, Int(pid): Int, Int(signal): Int) -> Result<()> {
    // SAFETY: it takes any numbers.
    checked(unsafe { libc::kill(pid, signal) })?;
    vm.poll()
}
