//! Sockets. Rust makes the system calls, on addresses packed as the system has them; the classes are Ruby.
//!
//! Every socket is non-blocking underneath, and a call that would block waits through the scheduler.

mod calls;
mod constants;
mod names;

crate::core_library!("socket", "basic.rb");
crate::core_library!("socket", "socket.rb");
crate::core_library!("socket", "servers.rb");
crate::core_library!("socket", "protocols.rb");
crate::core_library!("socket", "addrinfo.rb");
crate::core_library!("socket", "options.rb");
