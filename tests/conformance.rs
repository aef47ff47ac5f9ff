//! Measures how much of ruby/spec Rutile passes: its passing examples over CRuby's, capped file by file.
//!
//! Each file runs in a process of its own, and one that crashes or hangs scores nothing.

mod support;

use lexopt::prelude::*;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, thread};
use support::Reference;

const USAGE: &str = "\
usage: cargo test --release --test conformance -- [--files] [--jobs N] SPEC MSPEC [PREFIX...]

  SPEC, MSPEC  checkouts of ruby/spec and ruby/mspec
  PREFIX       only files whose path in SPEC starts so, such as core/array
  --files      list each file that falls short
  $RUBY        CRuby 4.0 or newer (default: ruby)";

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// As root, some specs would change the priority of every process.
const NOBODY: u32 = 65534;

/// Those that stay on this machine: the others name hosts beyond loopback.
const LIBRARIES: &str = "English base64 bigdecimal csv date datetime delegate digest erb etc find io-wait logger matrix \
    monitor objectspace observer open3 openstruct optionparser pathname pp prime random rbconfig ripper securerandom \
    shellwords singleton stringio stringscanner tempfile time timeout tmpdir uri weakref yaml zlib";

struct Settings {
    spec: PathBuf,
    mspec: PathBuf,
    prefixes: Vec<String>,
    list_files: bool,
    jobs: usize,
}

fn settings() -> Result<Settings, lexopt::Error> {
    let (mut words, mut list_files, mut jobs) =
        (Vec::new(), false, thread::available_parallelism().map_or(1, usize::from));
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("files") => list_files = true,
            Long("jobs") => jobs = parser.value()?.parse::<usize>()?.max(1),
            Value(word) => words.push(word.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    let [spec, mspec, prefixes @ ..] = &words[..] else { return Err("the two checkouts are needed".into()) };
    let resolve = |path: &String| fs::canonicalize(path).map_err(|error| format!("{path}: {error}"));
    Ok(Settings { spec: resolve(spec)?, mspec: resolve(mspec)?, prefixes: prefixes.to_vec(), list_files, jobs })
}

/// A folder that an unprivileged user can work in, with copies of what it must read from the project.
struct Sandbox {
    folder: PathBuf,
    is_root: bool,
    runs: AtomicUsize,
}

impl Sandbox {
    fn new() -> std::io::Result<Self> {
        let folder = env::temp_dir().join(format!("rutile-conformance-{}", process::id()));
        fs::create_dir(&folder)?;
        fs::copy(support::BINARY, folder.join("rutile"))?;
        fs::write(folder.join("limits.rb"), include_str!("fixtures/fixnum_limits.rb"))?;
        // SAFETY: `geteuid` has no preconditions.
        let is_root = unsafe { libc::geteuid() } == 0;
        if is_root {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY))?;
        }
        Ok(Self { folder, is_root, runs: AtomicUsize::new(0) })
    }

    /// How many of a file's examples pass.
    fn passes(&self, ruby: &Path, library: &str, mspec: &Path, file: &Path) -> usize {
        let temporary = self.folder.join(format!("run{}", self.runs.fetch_add(1, Ordering::Relaxed)));
        let mut command = support::interpreter(ruby);
        command.arg(mspec.join("bin/mspec-run")).arg("-B").arg(self.folder.join("limits.rb")).arg(file);
        command.current_dir(&self.folder).env("HOME", &self.folder).env("RUTILE_STDLIB", library);
        command.env("RUBY_EXE", ruby).env("SPEC_TEMP_DIR", temporary);
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        support::run(&mut command, TIME_LIMIT).stdout.lines().rev().find_map(passes_in_summary).unwrap_or(0)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Reads `1 file, 9 examples, 20 expectations, 1 failure, 0 errors, 0 tagged`.
fn passes_in_summary(line: &str) -> Option<usize> {
    let count = |noun: &str| {
        let mut parts = line.split(", ").filter_map(|part| part.split_once(' '));
        parts.find(|(_, word)| word.trim_end_matches('s') == noun)?.0.parse::<usize>().ok()
    };
    Some(count("example")?.saturating_sub(count("failure")? + count("error")?))
}

fn files_of(settings: &Settings, group: &str) -> Vec<PathBuf> {
    let root = settings.spec.join(group);
    let folders =
        if group == "library" { LIBRARIES.split(' ').map(|name| root.join(name)).collect() } else { vec![root] };
    let is_wanted = |file: &PathBuf| {
        let name = file.strip_prefix(&settings.spec).unwrap().to_string_lossy();
        let is_chosen = settings.prefixes.is_empty() || settings.prefixes.iter().any(|prefix| name.starts_with(prefix));
        is_chosen && name.ends_with("_spec.rb")
    };
    folders.iter().flat_map(|folder| support::ruby_files(folder)).filter(is_wanted).collect()
}

fn measure(settings: &Settings) -> Result<(), Box<dyn std::error::Error>> {
    let reference = Reference::find().ok_or("the rate is relative to CRuby 4.0 or newer: name it in $RUBY")?;
    let query = "puts RbConfig.ruby, RbConfig::CONFIG['rubylibdir']";
    let answer = support::run(support::interpreter(&reference.program).args(["-e", query]), TIME_LIMIT).stdout;
    let (cruby, library) = answer.trim().split_once('\n').ok_or("CRuby did not tell where it is")?;
    let sandbox = Sandbox::new()?;
    println!("{}", reference.version);

    for group in ["language", "core", "command_line", "library"] {
        let (files, next) = (files_of(settings, group), AtomicUsize::new(0));
        let (ours, theirs) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                let possible = sandbox.passes(Path::new(cruby), "", &settings.mspec, file);
                let passed =
                    sandbox.passes(&sandbox.folder.join("rutile"), library, &settings.mspec, file).min(possible);
                if settings.list_files && passed < possible {
                    println!(
                        "  {passed:>4} of {possible:>4}  {}",
                        file.strip_prefix(&settings.spec).unwrap().display()
                    );
                }
                ours.fetch_add(passed, Ordering::Relaxed);
                theirs.fetch_add(possible, Ordering::Relaxed);
            }
        };
        thread::scope(|scope| (0..settings.jobs).for_each(|_| drop(scope.spawn(work))));
        let (ours, theirs) = (ours.into_inner(), theirs.into_inner());
        if theirs > 0 {
            println!("{group:<12} {ours:>6} of {theirs:>6}  {:5.1}%", 100.0 * ours as f64 / theirs as f64);
        } else if !files.is_empty() {
            return Err(format!(
                "CRuby passes nothing in {group}: can an unprivileged user read it and both checkouts?"
            )
            .into());
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let result = match settings() {
        Ok(settings) => measure(&settings).map_err(|error| error.to_string()),
        Err(error) => Err(format!("{error}\n\n{USAGE}")),
    };
    result.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
