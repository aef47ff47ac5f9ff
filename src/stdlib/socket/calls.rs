//! The system calls on sockets.

use crate::builtins::io::stream::{Io, Mode};
use crate::builtins::io::system::{Context, Int, checked, last_errno};
use crate::builtins::io::with_room;
use crate::builtins::prelude::*;
use std::io::ErrorKind;

// SAFETY (every system call below): it takes any numbers, and each pointer comes with the length of its own buffer.

const OPENING_FLAGS: i32 = libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
const ADDRESS_SIZE: usize = size_of::<libc::sockaddr_storage>();

/// The bytes that a call puts into a buffer whose length it also sets.
fn filled<const SIZE: usize>(heap: &Heap, call: impl FnOnce(*mut u8, &mut u32) -> i32) -> std::io::Result<(i32, Str)> {
    let (mut bytes, mut length) = ([0; SIZE], SIZE as u32);
    let result = checked(call(bytes.as_mut_ptr(), &mut length))?;
    Ok((result, heap.string(&bytes[..SIZE.min(length as usize)], Encoding::BINARY)))
}

/// Makes a call until it would not block or, unless `waits`, once. `None` if it would have.
fn attempt<T>(
    vm: &mut Vm,
    io: Io,
    (events, function): (i16, &str),
    waits: bool,
    mut call: impl FnMut(&Vm, i32) -> std::io::Result<T>,
) -> Result<Option<T>> {
    loop {
        match call(vm, io.fd()?) {
            Err(error) if error.kind() == ErrorKind::Interrupted => vm.poll()?,
            Err(error) if error.kind() == ErrorKind::WouldBlock && waits => io.wait(vm, events)?,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            result => return result.map(Some).context(|| function.into()),
        }
    }
}

#[primitive]
fn socket_attach(this: Io, Int(fd): Int) -> Io {
    this.attach(fd, Mode::READABLE | Mode::WRITABLE | Mode::DUPLEX | Mode::SYNC | Mode::BINARY | Mode::SOCKET);
    this.external.set(Some(Encoding::BINARY));
    this
}

#[primitive]
fn socket_open(vm: &mut Vm, Int(family): Int, Int(kind): Int, Int(protocol): Int) -> Result<i32> {
    with_room(vm, |_| Ok(checked(unsafe { libc::socket(family, kind | OPENING_FLAGS, protocol) })))?
        .context(|| "socket(2)".into())
}

#[primitive]
fn socket_pair(vm: &mut Vm, Int(family): Int, Int(kind): Int, Int(protocol): Int) -> Result<Array> {
    let mut ends = [0; 2];
    with_room(vm, |_| {
        Ok(checked(unsafe { libc::socketpair(family, kind | OPENING_FLAGS, protocol, ends.as_mut_ptr()) }))
    })?
    .context(|| "socketpair(2)".into())?;
    Ok(vm.array_from(ends.map(|fd| Value::fixnum(fd.into()))))
}

/// Binds, or starts to connect. Answers the error number or 0, for the caller to say which address was meant.
#[primitive]
fn socket_aim(heap: &Heap, this: Io, address: Str, connects: bool) -> Result<i32> {
    let call = if connects { libc::connect } else { libc::bind };
    let result = unsafe { call(this.fd()?, address.bytes(heap).as_ptr().cast(), address.len() as u32) };
    Ok(if result == 0 { 0 } else { last_errno() })
}

#[primitive]
fn socket_listen(this: Io, Int(backlog): Int) -> Result<i32> {
    checked(unsafe { libc::listen(this.fd()?, backlog) }).context(|| "listen(2)".into())
}

/// Answers the error number or 0.
#[primitive]
fn socket_shutdown(this: Io, Int(how): Int) -> Result<i32> {
    Ok(if unsafe { libc::shutdown(this.fd()?, how) } == 0 { 0 } else { last_errno() })
}

/// The new descriptor and its peer's address.
#[primitive]
fn socket_accept(vm: &mut Vm, this: Io, waits: bool) -> Result<Option<Array>> {
    // A descriptor from elsewhere may be a blocking one, and `accept` has no flag against that.
    let status = checked(unsafe { libc::fcntl(this.fd()?, libc::F_GETFL) })?;
    if status & libc::O_NONBLOCK == 0 {
        checked(unsafe { libc::fcntl(this.fd()?, libc::F_SETFL, status | libc::O_NONBLOCK) })?;
    }
    let accepted = attempt(vm, this, (libc::POLLIN, "accept(2)"), waits, |vm, fd| {
        filled::<ADDRESS_SIZE>(vm, |address, length| unsafe {
            libc::accept4(fd, address.cast(), length, OPENING_FLAGS)
        })
    })?;
    Ok(accepted.map(|(fd, address)| vm.array(&[Value::fixnum(fd.into()), address.value()])))
}

#[method(BasicSocket, "getsockname")]
fn own_address(heap: &Heap, this: Io) -> Result<Str> {
    let fd = this.fd()?;
    filled::<ADDRESS_SIZE>(heap, |address, length| unsafe { libc::getsockname(fd, address.cast(), length) })
        .map(|(_, address)| address)
        .context(|| "getsockname(2)".into())
}

#[method(BasicSocket, "getpeername")]
fn peer_address(heap: &Heap, this: Io) -> Result<Str> {
    let fd = this.fd()?;
    filled::<ADDRESS_SIZE>(heap, |address, length| unsafe { libc::getpeername(fd, address.cast(), length) })
        .map(|(_, address)| address)
        .context(|| "getpeername(2)".into())
}

#[primitive]
fn socket_option(heap: &Heap, this: Io, Int(level): Int, Int(name): Int) -> Result<Str> {
    let fd = this.fd()?;
    filled::<256>(heap, |value, length| unsafe { libc::getsockopt(fd, level, name, value.cast(), length) })
        .map(|(_, value)| value)
        .context(|| "getsockopt(2)".into())
}

#[primitive]
fn socket_set_option(heap: &Heap, this: Io, Int(level): Int, Int(name): Int, value: Str) -> Result<i32> {
    checked(unsafe { libc::setsockopt(this.fd()?, level, name, value.bytes(heap).as_ptr().cast(), value.len() as u32) })
        .context(|| "setsockopt(2)".into())
}

/// Describes the buffers of one message. An empty one is left out.
fn message(data: &mut libc::iovec, address: *const [u8], controls: *const [u8]) -> libc::msghdr {
    let start = |bytes: *const [u8]| if bytes.is_empty() { std::ptr::null_mut() } else { bytes.cast_mut().cast() };
    // SAFETY: zeroes are a valid `msghdr`.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    (header.msg_iov, header.msg_iovlen) = (data, 1);
    (header.msg_name, header.msg_namelen) = (start(address), address.len() as _);
    (header.msg_control, header.msg_controllen) = (start(controls), controls.len() as _);
    header
}

/// The address and the packed control messages may be empty. Answers nil if `flags` forbid a wait that is needed.
#[primitive]
fn socket_send(
    vm: &mut Vm,
    this: Io,
    data: Str,
    Int(flags): Int,
    address: Str,
    controls: Str,
) -> Result<Option<usize>> {
    attempt(vm, this, (libc::POLLOUT, "sendmsg(2)"), flags & libc::MSG_DONTWAIT == 0, |vm, fd| {
        let mut data = libc::iovec { iov_base: data.bytes(vm).as_ptr().cast_mut().cast(), iov_len: data.len() };
        let header = message(&mut data, address.bytes(vm), controls.bytes(vm));
        checked(unsafe { libc::sendmsg(fd, &header, flags | libc::MSG_DONTWAIT) }).map(|count| count as usize)
    })
}

/// The data, its sender's address, the flags and the packed control messages; or nil, as `socket_send` answers it.
#[primitive]
fn socket_receive(vm: &mut Vm, this: Io, Int(most): Int, Int(flags): Int, Int(room): Int) -> Result<Option<Array>> {
    let (Ok(most), Ok(room)) = (usize::try_from(most), usize::try_from(room)) else {
        return Err(Error::argument("negative string size (or size too big)"));
    };
    vm.check_size(most + room, 1)?;
    this.check_unbuffered("recv")?;
    let (mut bytes, mut address, mut controls) = (Vec::<u8>::with_capacity(most), [0; ADDRESS_SIZE], vec![0; room]);
    if flags & libc::MSG_TRUNC != 0 {
        // With this flag, a stream counts bytes that it does not deliver.
        bytes.resize(most, 0);
    }
    let events = if flags & libc::MSG_OOB == 0 { libc::POLLIN } else { libc::POLLPRI };
    attempt(vm, this, (events, "recvfrom(2)"), flags & libc::MSG_DONTWAIT == 0, |vm, fd| {
        let mut data = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: most };
        let mut header = message(&mut data, &raw mut address[..], &raw mut controls[..]);
        let count =
            checked(unsafe { libc::recvmsg(fd, &mut header, flags | libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC) })?;
        // SAFETY: so many bytes have been filled, by the system or above.
        unsafe { bytes.set_len(most.min(count as usize)) };
        let binary =
            |bytes: &[u8], length: usize| vm.string(&bytes[..length.min(bytes.len())], Encoding::BINARY).value();
        Ok(vm.array(&[
            binary(&bytes, most),
            binary(&address, header.msg_namelen as _),
            Value::fixnum(header.msg_flags.into()),
            binary(&controls, header.msg_controllen as _),
        ]))
    })
}
