//! The last words of the process, should Rutile itself fail or the memory run out beyond rescue.

use crate::heap::OutOfMemory;
use crate::vm::Vm;

/// From now on a panic writes out what the program has printed, and says where the program was.
pub fn report_panics(vm: &Vm) {
    let (address, ruby_thread) = (std::ptr::from_ref(vm) as usize, std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        // SAFETY: the VM is never freed, and its own thread is stopped in this hook.
        let vm = (std::thread::current().id() == ruby_thread).then(|| unsafe { &*(address as *const Vm) });
        vm.inspect(|vm| crate::builtins::io::flush_all(vm));
        if let Some(OutOfMemory(reason)) = panic.payload().downcast_ref() {
            eprintln!("rutile: {reason} (NoMemoryError)");
            std::process::exit(1);
        }
        eprintln!("rutile: internal error: {panic}\n{}", crate::builtins::load::description());
        eprintln!("This is a fault in Rutile. Running with --no-jit may get round it.");
        for (location, vm) in
            vm.iter().flat_map(|vm| vm.backtrace(0, Some(50)).locations(vm).into_iter().zip(std::iter::repeat(vm)))
        {
            eprintln!("\tfrom {}", location.to_text(vm));
        }
        std::process::abort();
    }));
}
