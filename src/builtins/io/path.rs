//! File names as text: converting, splitting, joining and expanding them.

use super::system::{Context, external_string};
use crate::builtins::prelude::*;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// A String that can name a file, from anything with `to_path` or `to_str`.
#[derive(Clone, Copy)]
pub struct Path(pub Str);

impl FromValue for Path {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let named = if value.is::<Str>() { None } else { vm.try_call(value, sym!("to_path"), &[])? };
        let string: Str = vm.convert(named.unwrap_or(value))?;
        if !string.encoding().is_ascii_compatible() {
            let (encoding, shown) = (string.encoding().name(), vm.inspect_text(string)?);
            return Err(Error::incompatible_encodings(format!(
                "path name must be ASCII-compatible ({encoding}): {shown}"
            )));
        }
        if string.bytes(vm).contains(&0) {
            Err(Error::argument("path name contains null byte"))
        } else {
            Ok(Self(string))
        }
    }
}

impl Path {
    pub fn c(self, heap: &Heap) -> CString {
        CString::new(self.0.bytes(heap)).unwrap_or_default()
    }

    pub fn os(self, heap: &Heap) -> &std::path::Path {
        os_path(self.0.bytes(heap))
    }

    /// The context of an error, in which CRuby names its own function.
    pub fn at(self, heap: &Heap, function: &str) -> String {
        format!("@ {function} - {}", self.0.text(heap))
    }

    fn part(self, heap: &Heap, bytes: &[u8]) -> Str {
        heap.string(bytes, self.0.encoding())
    }
}

pub fn os_path(bytes: &[u8]) -> &std::path::Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn without_trailing_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

/// What precedes the last component, and that component.
fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    let path = without_trailing_slashes(path);
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// Where the extension starts. The dots that begin a name start none.
fn extension_start(name: &[u8]) -> usize {
    let leading = name.iter().take_while(|&&byte| byte == b'.').count();
    memchr::memrchr(b'.', name).filter(|&dot| dot > leading).unwrap_or(name.len())
}

#[method(File, "path", singleton)]
fn file_path(heap: &Heap, _: Value, path: Path) -> Str {
    path.0.copy(heap)
}

#[primitive]
fn to_path(heap: &Heap, path: Path) -> Str {
    path.0.copy(heap)
}

#[method(File, "basename", singleton)]
fn basename(heap: &Heap, _: Value, path: Path, Opt(suffix): Opt<Str>) -> Result<Str> {
    suffix.map(|suffix| crate::builtins::encoding::check_ascii_compatible(suffix.encoding())).transpose()?;
    let bytes = path.0.bytes(heap);
    let name = match (split_last(bytes).1, suffix.map(|suffix| suffix.bytes(heap))) {
        ([], _) => &bytes[..bytes.len().min(1)],
        (name, Some(b".*")) => &name[..extension_start(name)],
        (name, Some(suffix)) => name.strip_suffix(suffix).filter(|stem| !stem.is_empty()).unwrap_or(name),
        (name, None) => name,
    };
    Ok(path.part(heap, name))
}

#[method(File, "dirname", singleton)]
fn dirname(heap: &Heap, _: Value, path: Path, Opt(levels): Opt<i64>) -> Result<Str> {
    let levels = levels.unwrap_or(1);
    let levels = usize::try_from(levels).map_err(|_| Error::argument(format!("negative level: {levels}")))?;
    let mut rest = path.0.bytes(heap);
    while rest.starts_with(b"//") {
        rest = &rest[1..];
    }
    let top: &[u8] = if rest.starts_with(b"/") { b"/" } else { b"." };
    for _ in 0..levels.min(rest.len()) {
        rest = without_trailing_slashes(split_last(rest).0);
    }
    Ok(path.part(heap, if rest.is_empty() { top } else { rest }))
}

#[method(File, "extname", singleton)]
fn extname(heap: &Heap, _: Value, path: Path) -> Str {
    let name = split_last(path.0.bytes(heap)).1;
    path.part(heap, &name[extension_start(name)..])
}

#[method(File, "join", singleton)]
fn file_join(vm: &mut Vm, _: Value, Rest(parts): Rest) -> Result<Str> {
    join(vm, parts)
}

fn join(vm: &mut Vm, parts: &[Value]) -> Result<Str> {
    let joined = vm.string_with_capacity(64, Encoding::US_ASCII);
    for (index, &part) in parts.iter().enumerate() {
        let part = match part.unpack() {
            Unpacked::String(part) if part.bytes(vm).contains(&0) => {
                return Err(Error::argument("string contains null byte"));
            }
            Unpacked::Array(nested) => vm.guard_recursion(sym!("join"), nested, Value::NIL, |vm, is_recursive| {
                vm.check_stack()?;
                let parts = ValueVec::from_slice(vm, nested.as_slice(vm));
                if is_recursive { Err(Error::argument("recursive array")) } else { join(vm, &parts) }
            })?,
            _ => vm.convert::<Path>(part)?.0,
        };
        if index == 0 {
            joined.set_encoding(part.encoding());
        } else if part.byte(0) == Some(b'/') {
            joined.truncate(without_trailing_slashes(joined.bytes(vm)).len());
        } else if !joined.bytes(vm).ends_with(b"/") {
            joined.push(vm, b'/');
        }
        vm.append_string(joined, part)?;
    }
    Ok(joined)
}

pub fn working_directory() -> Result<Vec<u8>> {
    Ok(std::env::current_dir().context(|| "getcwd".into())?.into_os_string().into_vec())
}

/// An empty name stands for the current user.
pub fn home_directory(user: &[u8]) -> Result<Vec<u8>> {
    if let (true, Some(home)) = (user.is_empty(), std::env::var_os("HOME")) {
        return Ok(home.into_vec());
    }
    let name = CString::new(user).unwrap_or_default();
    // SAFETY: the name is a C string, and the entry is copied before the database is used again.
    let home = unsafe {
        let entry = if user.is_empty() { libc::getpwuid(libc::getuid()) } else { libc::getpwnam(name.as_ptr()) };
        entry.as_ref().map(|entry| CStr::from_ptr(entry.pw_dir).to_bytes().to_vec())
    };
    home.ok_or_else(|| match user {
        [] => Error::argument("couldn't find HOME for the current user -- expanding '~'"),
        _ => Error::argument(format!("user {} doesn't exist", String::from_utf8_lossy(user))),
    })
}

fn expand(heap: &Heap, path: Path, base: Option<Path>, expands_home: bool) -> Result<Str> {
    let mut rest = path.0.bytes(heap);
    let mut encoding = path.0.encoding();
    let mut expanded = match (rest, base) {
        ([b'/', ..], _) => vec![b'/'; rest.iter().take_while(|&&byte| byte == b'/').count()],
        ([b'~', named @ ..], _) if expands_home => {
            let user;
            (user, rest) = named.split_at(memchr::memchr(b'/', named).unwrap_or(named.len()));
            Some(home_directory(user)?)
                .filter(|home| home.starts_with(b"/"))
                .ok_or_else(|| Error::argument("non-absolute home"))?
        }
        _ => {
            let start = match base {
                Some(base) => expand(heap, base, None, expands_home)?,
                None => external_string(heap, &working_directory()?),
            };
            let incompatible = || heap.append_string(start.copy(heap), path.0).err();
            encoding =
                path.0.joint_encoding(heap, start).map_or_else(|| incompatible().map_or(Ok(encoding), Err), Ok)?;
            start.bytes(heap).to_vec()
        }
    };
    let root = expanded.iter().take_while(|&&byte| byte == b'/').count();
    expanded.truncate(without_trailing_slashes(&expanded).len().max(root));
    for component in rest.split(|&byte| byte == b'/') {
        match component {
            b"" | b"." => {}
            b".." => expanded.truncate(without_trailing_slashes(split_last(&expanded).0).len().max(root)),
            name => expanded.extend((expanded.len() > root).then_some(&b'/').into_iter().chain(name)),
        }
    }
    Ok(if encoding == Encoding::US_ASCII && !expanded.is_ascii() {
        external_string(heap, &expanded)
    } else {
        heap.string(&expanded, encoding)
    })
}

#[method(File, "expand_path", singleton)]
fn expand_path(heap: &Heap, _: Value, path: Path, Opt(base): Opt<Option<Path>>) -> Result<Str> {
    expand(heap, path, base.flatten(), true)
}

#[method(File, "absolute_path", singleton)]
fn absolute_path(heap: &Heap, _: Value, path: Path, Opt(base): Opt<Option<Path>>) -> Result<Str> {
    expand(heap, path, base.flatten(), false)
}

fn resolve(heap: &Heap, path: Path, base: Option<Path>, may_be_missing: bool) -> Result<Str> {
    let mut full = base.map_or_else(|| path.os(heap).to_owned(), |base| base.os(heap).join(path.os(heap)));
    let resolved = loop {
        match (full.canonicalize(), full.parent(), full.file_name()) {
            (Err(error), Some(parent), Some(name)) if may_be_missing && error.raw_os_error() == Some(libc::ENOENT) => {
                match full.read_link() {
                    Ok(target) => full = parent.join(target),
                    Err(_) => break parent.join(".").canonicalize().map(|parent| parent.join(name)),
                }
            }
            // CRuby lets `..` step back out of a regular file.
            (Err(error), Some(parent), None) if error.raw_os_error() == Some(libc::ENOTDIR) => {
                break parent.canonicalize().map(|file| file.parent().unwrap_or(&file).to_owned());
            }
            (resolved, ..) => break resolved,
        }
    };
    let function = if may_be_missing { "realpath_rec" } else { "rb_realpath_internal" };
    let resolved =
        path.part(heap, resolved.context(|| format!("@ {function} - {}", full.display()))?.as_os_str().as_bytes());
    Ok(if resolved.is_valid(heap) { resolved } else { external_string(heap, resolved.bytes(heap)) })
}

#[method(File, "realpath", singleton)]
fn realpath(heap: &Heap, _: Value, path: Path, Opt(base): Opt<Option<Path>>) -> Result<Str> {
    resolve(heap, path, base.flatten(), false)
}

#[method(File, "realdirpath", singleton)]
fn realdirpath(heap: &Heap, _: Value, path: Path, Opt(base): Opt<Option<Path>>) -> Result<Str> {
    resolve(heap, path, base.flatten(), true)
}
