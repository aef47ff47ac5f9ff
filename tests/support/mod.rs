//! Runs the `rutile` binary, and other programs, for tests and benchmarks.

#![allow(dead_code, reason = "each test target uses its own part")]

pub mod script;

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_rutile");

/// Flags that compile all code when it first runs.
pub const EAGER: [&str; 3] = ["--jit-sync", "--jit-call-threshold=1", "--jit-loop-threshold=1"];

/// Long enough for an emulator on a busy machine.
pub const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Output past this is dropped, so that a runaway program cannot fill memory.
const OUTPUT_LIMIT: u64 = 64 << 20;

/// Cargo's target runner, which is an emulator, if one is set.
pub fn emulator() -> Option<String> {
    env::var(format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", env::consts::ARCH.to_uppercase())).ok()
}

/// The binary under test. A script that starts it again finds the emulator in `$EMULATOR`.
pub fn rutile() -> Command {
    let runner = emulator().unwrap_or_default();
    let mut words = runner.split_whitespace().chain([BINARY]);
    let mut command = interpreter(words.next().unwrap_or(BINARY));
    command.args(words).env("EMULATOR", &runner);
    command
}

/// Lowers one of the limits that `ulimit` sets, for this command.
pub fn limit(command: &mut Command, resource: libc::__rlimit_resource_t, most: u64) -> &mut Command {
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: `setrlimit` is safe between `fork` and `exec`, and only reads the structure.
    unsafe {
        command.pre_exec(move || (libc::setrlimit(resource, &limit) == 0).ok_or_else(std::io::Error::last_os_error))
    }
}

/// A Ruby with no input and none of the caller's Ruby settings.
pub fn interpreter(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("LANG", "C.UTF-8").stdin(Stdio::null());
    for name in ["LC_ALL", "LC_CTYPE", "RUBYOPT", "RUBYLIB"] {
        command.env_remove(name);
    }
    command
}

/// CRuby 4.0 or newer: `$RUBY`, or else `ruby`.
pub struct Reference {
    pub program: String,
    /// What `-v` prints.
    pub version: String,
}

impl Reference {
    pub fn find() -> Option<Self> {
        let program = env::var("RUBY").unwrap_or_else(|_| "ruby".to_owned());
        let output = interpreter(&program).arg("-v").output().ok()?;
        let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let major: u32 = version.strip_prefix("ruby ")?.split('.').next()?.parse().ok()?;
        (major >= 4).then_some(Self { program, version })
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
    /// Peak resident memory, in KiB.
    pub peak_memory: u64,
}

impl Outcome {
    /// How the program ended, and the start of its standard error.
    pub fn ending(&self) -> String {
        let status = if self.timed_out { "ran out of time".to_owned() } else { self.status.to_string() };
        self.stderr.lines().take(20).fold(status, |text, line| format!("{text}\n{line}"))
    }
}

/// Runs a program to its end or to the limit, and then ends whatever it left running.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it, to learn its peak memory")]
pub fn run(command: &mut Command, limit: Duration) -> Outcome {
    let start = Instant::now();
    let spawned = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
    let (id, stdout, stderr) = (child.id() as libc::pid_t, child.stdout.take(), child.stderr.take());

    thread::scope(|scope| {
        let (stdout, stderr) = (scope.spawn(|| read_text(stdout)), scope.spawn(|| read_text(stderr)));
        let (finished, waiting) = mpsc::channel::<()>();
        let watchdog = scope.spawn(move || {
            let timed_out = waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            // SAFETY: `kill` takes no pointer. The child is not reaped yet, so the group is still its own.
            unsafe { libc::kill(-id, libc::SIGKILL) };
            timed_out
        });
        // SAFETY: all zeroes is a valid `siginfo_t` to write to.
        unsafe { libc::waitid(libc::P_PID, id as libc::id_t, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
        let elapsed = start.elapsed();
        drop(finished);
        let timed_out = watchdog.join().unwrap();

        // SAFETY: all zeroes is a valid `rusage`.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to locals.
        unsafe { libc::wait4(id, &mut status, 0, &mut usage) };
        let (status, peak_memory) = (ExitStatus::from_raw(status), usage.ru_maxrss as u64);
        let (stdout, stderr) = (stdout.join().unwrap(), stderr.join().unwrap());
        Outcome { status, timed_out, stdout, stderr, elapsed, peak_memory }
    })
}

fn read_text(pipe: Option<impl Read>) -> String {
    let mut bytes = Vec::new();
    pipe.unwrap().take(OUTPUT_LIMIT).read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy_owned(bytes)
}

pub fn read(path: &Path) -> Option<String> {
    fs::read(path).ok().map(String::from_utf8_lossy_owned)
}

/// The files with an extension in a folder and below it, in order, but for those in a `fixtures` folder.
pub fn files(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let expand = |path: PathBuf| match path.extension() {
        Some(extension) if extension == wanted => vec![path],
        _ if path.ends_with("fixtures") => Vec::new(),
        _ => files(&path, wanted),
    };
    entries.into_iter().flat_map(expand).collect()
}

pub fn ruby_files(folder: &Path) -> Vec<PathBuf> {
    files(folder, "rb")
}

/// Describes the first line in which two outputs differ.
pub fn difference(expected: &str, actual: &str) -> Option<String> {
    let lines = |text| str::split_inclusive(text, '\n').chain(std::iter::once("(the end)"));
    let (number, (expected, actual)) = (1..).zip(lines(expected).zip(lines(actual))).find(|(_, (a, b))| a != b)?;
    Some(format!("line {number} of the output differs\nexpected: {expected:?}\n  actual: {actual:?}"))
}
