//! Looking up hosts, services and interfaces. What may ask a name server runs on a helper thread.

use crate::builtins::io::system::{Context, Int, c_string, checked};
use crate::builtins::prelude::*;
use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};

// SAFETY (every call below): its arguments are C strings, null where that is allowed, or buffers with their lengths. What
// it answers is copied before it is freed or the next call is made.

type Lookup<T> = std::result::Result<T, i32>;

struct Found {
    address: Vec<u8>,
    /// The family, the type and the protocol.
    numbers: [i32; 3],
    canonical_name: Option<CString>,
}

fn pointer(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(null(), |text| text.as_ptr())
}

fn text(heap: &Heap, text: &CStr) -> Value {
    crate::builtins::io::system::external_string(heap, text.to_bytes()).value()
}

fn failure(function: &str, code: i32) -> Error {
    let reason = unsafe { CStr::from_ptr(libc::gai_strerror(code)) }.to_string_lossy();
    Error::new(sym!("Socket::ResolutionError"), format!("{function}: {reason}"))
        .with(sym!("error_code"), Value::fixnum(code.into()))
}

fn find(host: &Option<CString>, service: &Option<CString>, hints: [i32; 4]) -> Lookup<Vec<Found>> {
    let (mut wanted, mut first, mut found) = (unsafe { std::mem::zeroed::<libc::addrinfo>() }, null_mut(), Vec::new());
    [wanted.ai_family, wanted.ai_socktype, wanted.ai_protocol, wanted.ai_flags] = hints;
    match unsafe { libc::getaddrinfo(pointer(host), pointer(service), &wanted, &mut first) } {
        0 => unsafe {
            found.extend(std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()).map(|entry| Found {
                address: std::slice::from_raw_parts(entry.ai_addr.cast(), entry.ai_addrlen as usize).to_vec(),
                numbers: [entry.ai_family, entry.ai_socktype, entry.ai_protocol],
                canonical_name: (!entry.ai_canonname.is_null()).then(|| CStr::from_ptr(entry.ai_canonname).into()),
            }));
            libc::freeaddrinfo(first);
            Ok(found)
        },
        code => Err(code),
    }
}

/// For each match: its address, family, type, protocol and canonical name. The hints are those three numbers and flags.
#[primitive]
fn socket_find(vm: &mut Vm, host: Option<Str>, service: Option<Str>, hints: Array) -> Result<Array> {
    let [host, service] = [host, service].map(|text| text.map(|text| c_string(vm, text)).transpose());
    let (host, service, mut numbers) = (host?, service?, [0; 4]);
    for (number, hint) in numbers.iter_mut().zip(hints.iter()) {
        Int(*number) = vm.convert(hint)?;
    }
    let [family, kind, protocol, flags] = numbers;
    let found = match find(&host, &service, [family, kind, protocol, flags | libc::AI_NUMERICHOST]) {
        Err(libc::EAI_NONAME) if flags & libc::AI_NUMERICHOST == 0 => {
            vm.run_blocking(move || find(&host, &service, numbers))?
        }
        numeric => numeric,
    };
    Ok(vm.array_from(found.map_err(|code| failure("getaddrinfo(3)", code))?.iter().map(|found| {
        let [family, kind, protocol] = found.numbers.map(|number| Value::fixnum(number.into()));
        let name = found.canonical_name.as_ref().map(|name| text(vm, name));
        vm.array(&[vm.string(&found.address, Encoding::BINARY).value(), family, kind, protocol, name.into()])
    })))
}

/// The host and the service of an address.
#[primitive]
fn socket_names(vm: &mut Vm, address: Str, Int(flags): Int) -> Result<Array> {
    // SAFETY: zeroes are a valid address, and it takes no more bytes than it has.
    let (address, length) = unsafe {
        let mut aligned: libc::sockaddr_storage = std::mem::zeroed();
        let length = address.len().min(size_of_val(&aligned));
        (&raw mut aligned).cast::<u8>().copy_from(address.bytes(vm).as_ptr(), length);
        (aligned, length as u32)
    };
    let look_up = move || {
        let mut names = [[0; libc::NI_MAXHOST as usize]; 2];
        let ([host, service], size) = (names.each_mut().map(|name| name.as_mut_ptr()), libc::NI_MAXHOST);
        match unsafe { libc::getnameinfo((&raw const address).cast(), length, host, size, service, size, flags) } {
            0 => Ok([host, service].map(|name| CString::from(unsafe { CStr::from_ptr(name) }))),
            code => Err(code),
        }
    };
    let names = if flags & libc::NI_NUMERICHOST == 0 { vm.run_blocking(look_up)? } else { look_up() };
    Ok(vm.array_from(names.map_err(|code| failure("getnameinfo", code))?.map(|name| text(vm, &name))))
}

#[method(Socket, "gethostname", singleton)]
fn host_name(heap: &Heap, _: Value) -> Result<Value> {
    let mut name = [0; libc::NI_MAXHOST as usize];
    checked(unsafe { libc::gethostname(name.as_mut_ptr(), name.len() - 1) }).context(|| "gethostname(3)".into())?;
    Ok(text(heap, unsafe { CStr::from_ptr(name.as_ptr()) }))
}

/// For each address of each interface: its name, index, flags, address, netmask, and broadcast or peer address.
#[primitive]
fn socket_interfaces(heap: &Heap) -> Result<Array> {
    let mut first = null_mut();
    checked(unsafe { libc::getifaddrs(&mut first) }).context(|| "getifaddrs".into())?;
    let packed = |address: *mut libc::sockaddr| {
        let length = match i32::from(unsafe { address.as_ref() }?.sa_family) {
            libc::AF_INET6 => size_of::<libc::sockaddr_in6>(),
            libc::AF_PACKET => size_of::<libc::sockaddr_ll>(),
            _ => size_of::<libc::sockaddr>(),
        };
        Some(heap.string(unsafe { std::slice::from_raw_parts(address.cast(), length) }, Encoding::BINARY))
    };
    let entries = std::iter::successors(unsafe { first.as_ref() }, |entry| unsafe { entry.ifa_next.as_ref() });
    let list = heap.array_from(entries.map(|entry| {
        let (name, index) = unsafe { (CStr::from_ptr(entry.ifa_name), libc::if_nametoindex(entry.ifa_name)) };
        let head = [text(heap, name), Value::fixnum(index.into()), Value::fixnum(entry.ifa_flags.into())];
        heap.array_from(
            head.into_iter().chain([entry.ifa_addr, entry.ifa_netmask, entry.ifa_ifu].map(|a| packed(a).into())),
        )
    }));
    unsafe { libc::freeifaddrs(first) };
    Ok(list)
}
