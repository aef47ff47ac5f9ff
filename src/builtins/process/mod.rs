//! Process, Signal and ENV, and Kernel's methods that start and end processes.

mod clock;
mod environment;
mod identity;
mod signal;

crate::core_source!("process.rb");
crate::core_source!("signal.rb");
crate::core_source!("identity.rb");
crate::core_source!("environment.rb");

/// The names and values of these constants of the C library.
macro_rules! libc_constants {
    ($($name:ident)*) => { [$(($crate::sym!(stringify!($name)), libc::$name as _)),*] };
}
use libc_constants;
