//! What `ps` shows for this process: the memory that held its command line.

use crate::builtins::io::system::c_string;
use crate::builtins::prelude::*;
use std::sync::LazyLock;

unsafe extern "C" {
    /// The first word of the command line, which the others follow.
    static program_invocation_name: *mut u8;
}

/// Measured before it is first overwritten.
static ROOM: LazyLock<usize> = LazyLock::new(|| std::env::args_os().map(|word| word.len() + 1).sum());

/// A title that is longer than the command line was is cut short.
#[primitive]
fn set_title(heap: &Heap, title: Str) -> Result<()> {
    let (title, room) = (c_string(heap, title)?, *ROOM);
    // SAFETY: the words lie end to end in writable memory, and the options were copied from there at start-up.
    let line = unsafe { std::slice::from_raw_parts_mut(program_invocation_name, room) };
    let length = title.count_bytes().min(room.saturating_sub(1));
    line.fill(0);
    line[..length].copy_from_slice(&title.as_bytes()[..length]);
    Ok(())
}
