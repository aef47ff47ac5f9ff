//! The `pty` library: pseudo-terminals, and programs that run on one.

use crate::builtins::prelude::*;

crate::core_library!("pty", "pty.rb");

/// The path of the terminal at the other end of a new master.
#[primitive(allocates)]
fn pty_unlock(heap: &Heap, master: i64) -> Result<Str> {
    let mut name = [0_u8; 64];
    // SAFETY: the buffer is as long as it is said to be.
    if unsafe {
        libc::unlockpt(master as i32) != 0 || libc::ptsname_r(master as i32, name.as_mut_ptr().cast(), name.len()) != 0
    } {
        return Err(std::io::Error::last_os_error().into());
    }
    Ok(heap.string(name.split(|&byte| byte == 0).next().unwrap_or_default(), Encoding::US_ASCII))
}
