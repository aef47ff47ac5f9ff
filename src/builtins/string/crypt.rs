//! `String#crypt`, through the system's library, which is loaded only when it is needed.

use crate::builtins::encoding::check_ascii_compatible;
use crate::builtins::prelude::*;
use std::ffi::{CStr, CString, c_char, c_void};

/// `crypt_r`
type Crypt = unsafe extern "C" fn(*const c_char, *const c_char, *mut c_void) -> *const c_char;
/// More than the `struct crypt_data` of any C library.
const SCRATCH_WORDS: usize = 1 << 15;

fn system_crypt() -> Option<Crypt> {
    // SAFETY: the library is never unloaded, and its `crypt_r` has this type.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        std::mem::transmute::<*mut c_void, Option<Crypt>>(libc::dlsym(library, c"crypt_r".as_ptr()))
    }
}

#[method(String, "crypt", leaf)]
fn crypt(heap: &Heap, this: Str, salt: Str) -> Result<Str> {
    check_ascii_compatible(this.encoding()).and(check_ascii_compatible(salt.encoding()))?;
    let key = CString::new(this.bytes(heap)).map_err(|_| Error::argument("string contains null byte"))?;
    let salt = [salt.bytes(heap), b"\0"].concat();
    if salt.iter().take(2).any(|&byte| byte == 0) {
        return Err(Error::argument("salt too short (need >=2 bytes)"));
    }
    let crypt =
        system_crypt().ok_or_else(|| Error::not_implemented("String#crypt needs the system's libcrypt.so.1"))?;
    let mut scratch = vec![0_u64; SCRATCH_WORDS];
    // SAFETY: both texts end with NUL, and the result, if there is one, is a C string in the scratch space.
    let hashed = unsafe {
        let hashed = crypt(key.as_ptr(), salt.as_ptr().cast(), scratch.as_mut_ptr().cast());
        (!hashed.is_null()).then(|| CStr::from_ptr(hashed))
    };
    Ok(heap.string(hashed.ok_or_else(|| Error::errno(libc::EINVAL, "crypt"))?.to_bytes(), Encoding::BINARY))
}
