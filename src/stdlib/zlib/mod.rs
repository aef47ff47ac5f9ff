//! Zlib: its constants and checksums. `stream.rs` and `zlib.rb` have Deflate and Inflate, and `gzip.rb` the gzip format.

mod codec;
mod stream;

use crate::builtins::io::system::define_integers;
use crate::builtins::prelude::*;
use libz_rs_sys as z;

crate::core_library!("zlib", "zlib.rb");
crate::core_library!("zlib", "gzip.rb");
crate::builtins::io::character_methods!(Some("zlib"), "Zlib::GzipReader");

#[initializer(Zlib)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    vm.define_constant(module, sym!("VERSION"), vm.ascii("3.2.3").frozen(vm));
    vm.define_constant(module, sym!("ZLIB_VERSION"), vm.ascii(&codec::version()).frozen(vm));
    macro_rules! integers {
        ($($name:ident = $value:expr),*) => { &[$((sym!(stringify!($name)), $value)),*] };
    }
    #[rustfmt::skip]
    define_integers(vm, module, integers! {
        BINARY = z::Z_BINARY, ASCII = z::Z_ASCII, TEXT = z::Z_TEXT, UNKNOWN = z::Z_UNKNOWN,
        NO_COMPRESSION = z::Z_NO_COMPRESSION, BEST_SPEED = z::Z_BEST_SPEED, BEST_COMPRESSION = z::Z_BEST_COMPRESSION,
        DEFAULT_COMPRESSION = z::Z_DEFAULT_COMPRESSION, DEFAULT_STRATEGY = z::Z_DEFAULT_STRATEGY,
        FILTERED = z::Z_FILTERED, HUFFMAN_ONLY = z::Z_HUFFMAN_ONLY, RLE = z::Z_RLE, FIXED = z::Z_FIXED,
        MAX_WBITS = 15, DEF_MEM_LEVEL = 8, MAX_MEM_LEVEL = 9,
        NO_FLUSH = z::Z_NO_FLUSH, SYNC_FLUSH = z::Z_SYNC_FLUSH, FULL_FLUSH = z::Z_FULL_FLUSH, FINISH = z::Z_FINISH,
        OS_CODE = 3, OS_MSDOS = 0, OS_AMIGA = 1, OS_VMS = 2, OS_UNIX = 3, OS_VMCMS = 4, OS_ATARI = 5, OS_OS2 = 6,
        OS_MACOS = 7, OS_ZSYSTEM = 8, OS_CPM = 9, OS_TOPS20 = 10, OS_WIN32 = 11, OS_QDOS = 12, OS_RISCOS = 13,
        OS_UNKNOWN = 255
    });
    Ok(())
}

#[method(Zlib, "zlib_version", module_function, allocates)]
fn version(heap: &Heap, _: Value) -> Str {
    heap.ascii(&codec::version())
}

#[inline]
fn checksum(vm: &mut Vm, add: fn(u32, &[u8]) -> u32, empty: u32, data: Option<Value>, sum: Option<i64>) -> Result<u32> {
    let Some(data) = data.and_then(Value::non_nil) else { return Ok(empty) };
    let mut sum = sum.map_or(empty, |sum| sum as u32);
    if !data.is::<crate::builtins::io::stream::Io>() {
        let text: Str = vm.convert(data)?;
        return Ok(add(sum, text.bytes(vm)));
    }
    while let Some(chunk) = vm.call(data, sym!("read"), &[Value::fixnum(1 << 16)])?.cast::<Str>() {
        sum = add(sum, chunk.bytes(vm));
    }
    Ok(sum)
}

#[method(Zlib, "crc32", module_function)]
fn crc32(vm: &mut Vm, _: Value, Opt(data): Opt<Value>, Opt(sum): Opt<Option<i64>>) -> Result<u32> {
    checksum(vm, codec::crc32, 0, data, sum.flatten())
}

#[method(Zlib, "adler32", module_function)]
fn adler32(vm: &mut Vm, _: Value, Opt(data): Opt<Value>, Opt(sum): Opt<Option<i64>>) -> Result<u32> {
    checksum(vm, codec::adler32, 1, data, sum.flatten())
}

fn second_length(length: i64) -> Result<i64> {
    if length < 0 { Err(Error::argument(format!("negative length {length} given"))) } else { Ok(length) }
}

#[method(Zlib, "crc32_combine", module_function, leaf)]
fn crc32_combine(_: Value, first: i64, second: i64, length: i64) -> Result<u32> {
    Ok(z::crc32_combine64((first as u32).into(), (second as u32).into(), second_length(length)?) as u32)
}

#[method(Zlib, "adler32_combine", module_function, leaf)]
fn adler32_combine(_: Value, first: i64, second: i64, length: i64) -> Result<u32> {
    Ok(z::adler32_combine64((first as u32).into(), (second as u32).into(), second_length(length)?) as u32)
}

#[method(Zlib, "crc_table", module_function, allocates)]
fn crc_table(heap: &Heap, _: Value) -> Array {
    heap.array_from(codec::crc_table().map(|entry| Value::fixnum(entry.into())))
}
