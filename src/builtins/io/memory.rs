//! The memory behind an IO::Buffer: a String's bytes, or a mapping.

use super::system::{Context, Int};
use crate::builtins::prelude::*;
use std::cell::Cell;

struct Mapping {
    start: *mut u8,
    length: Cell<usize>,
}

impl Managed for Mapping {
    const NAME: &'static str = "mapping";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl Mapping {
    fn release(&self) {
        // SAFETY: with its length zeroed, nothing can reach the memory again.
        unsafe { libc::munmap(self.start.cast(), self.length.take()) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.release();
    }
}

/// Maps a file, or fresh memory if `fd` is -1.
#[primitive]
fn memory_map(
    heap: &Heap,
    Int(fd): Int,
    length: i64,
    offset: i64,
    is_writable: bool,
    is_shared: bool,
) -> Result<Gc<Mapping>> {
    let protection = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { 0 };
    let flags =
        if is_shared { libc::MAP_SHARED } else { libc::MAP_PRIVATE } | if fd < 0 { libc::MAP_ANONYMOUS } else { 0 };
    // SAFETY: the system picks an address that is not in use.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), length as usize, protection, flags, fd, offset) };
    if start == libc::MAP_FAILED {
        return Err(std::io::Error::last_os_error()).context(|| "io_buffer_map_file:mmap".into());
    }
    heap.charge_external(length as usize);
    Ok(Gc::hidden(heap, Mapping { start: start.cast(), length: Cell::new(length as usize) }))
}

#[primitive]
fn memory_release(memory: Value) {
    memory.cast::<Gc<Mapping>>().inspect(|mapping| mapping.release());
}

fn with_span<R>(
    heap: &Heap,
    memory: Value,
    offset: i64,
    length: usize,
    visit: impl FnOnce(&mut [u8]) -> R,
) -> Result<R> {
    let span = offset as usize..(offset as usize).saturating_add(length);
    let result = match (memory.cast::<Str>(), memory.cast::<Gc<Mapping>>()) {
        (Some(string), _) => string.edit(heap, |bytes| bytes.get_mut(span).map(visit)),
        // SAFETY: the mapping is this long. IO::Buffer does not write to one that is read-only.
        (_, Some(mapping)) => {
            unsafe { std::slice::from_raw_parts_mut(mapping.start, mapping.length.get()) }.get_mut(span).map(visit)
        }
        _ => None,
    };
    result.ok_or_else(|| Error::new(sym!("IO::Buffer::InvalidatedError"), "Buffer has been invalidated!"))
}

#[primitive]
fn memory_read(heap: &Heap, memory: Value, offset: i64, length: i64) -> Result<Str> {
    with_span(heap, memory, offset, length as usize, |bytes| heap.string(bytes, Encoding::BINARY))
}

#[primitive]
fn memory_write(heap: &Heap, memory: Value, offset: i64, source: Str) -> Result<usize> {
    let source = source.bytes(heap).to_vec();
    with_span(heap, memory, offset, source.len(), |bytes| bytes.copy_from_slice(&source)).map(|()| source.len())
}

#[primitive]
fn memory_address(heap: &Heap, memory: Value) -> u64 {
    with_span(heap, memory, 0, 0, |bytes| bytes.as_ptr() as u64).unwrap_or(0)
}

#[primitive]
fn page_size() -> i64 {
    // SAFETY: it takes any number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
}
