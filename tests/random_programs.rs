//! Random Ruby programs must print the same however they are compiled. A failure is shrunk to a small program.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `SEEDS=0..100000` | the programs to try |
//! | `SAMPLE=50` | every 50th must also print what CRuby (`$RUBY`) prints |

mod support;

#[path = "support/shrink.rs"]
mod shrink;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};
use support::Reference;

/// How many programs one run of the generator writes.
const BATCH: usize = 6;

#[derive(Clone, Copy, Debug)]
enum Mode {
    Interpreted,
    Default,
    Eager,
    Stressed,
    CRuby,
}

struct Fuzzer {
    folder: PathBuf,
    /// With how often it is asked.
    reference: Option<(Reference, usize)>,
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/random_programs")
}

impl Fuzzer {
    fn command(&self, mode: Mode, seed: usize) -> Command {
        let mut command = support::rutile();
        match (mode, &self.reference) {
            (Mode::CRuby, Some((reference, _))) => command = support::interpreter(&reference.program),
            (Mode::Interpreted | Mode::CRuby, _) => _ = command.arg("--no-jit"),
            // A program this short would often end before the background thread had compiled it.
            (Mode::Default, _) => {
                _ = command.env("QUIET_TURNS", "1020").args((!seed.is_multiple_of(4)).then_some("--jit-sync"))
            }
            (Mode::Eager, _) => _ = command.args(support::EAGER),
            (Mode::Stressed, _) => {
                let flags = ["--jit-sync", "--jit-call-threshold=18", "--jit-loop-threshold=12", "--gc-stress=200"];
                command.args(flags).arg(format!("--jit-stress={seed}"));
            }
        }
        command.current_dir(fixtures()).arg("-r./prelude");
        command
    }

    /// What the program prints, or how it died.
    fn output(&self, mode: Mode, seed: usize, path: &Path) -> Result<String, String> {
        let outcome = support::run(self.command(mode, seed).arg(path), support::TIME_LIMIT);
        if outcome.status.success() { Ok(outcome.stdout) } else { Err(outcome.ending()) }
    }

    fn difference(&self, expected: &str, mode: Mode, seed: usize, path: &Path) -> Option<String> {
        self.output(mode, seed, path).map_or_else(Some, |actual| support::difference(expected, &actual))
    }

    fn check(&self, seed: usize) {
        let path = self.folder.join(format!("{seed}.rb"));
        let expected = self.output(Mode::Interpreted, seed, &path).unwrap_or_else(|end| panic!("{path:?}: {end}"));
        let is_sampled = self.reference.as_ref().is_some_and(|(_, period)| seed.is_multiple_of(*period));
        for mode in [Mode::Default, Mode::Eager, Mode::Stressed].into_iter().chain(is_sampled.then_some(Mode::CRuby)) {
            let Some(difference) = self.difference(&expected, mode, seed, &path) else { continue };
            let small = path.with_extension("small.rb");
            let still_fails = |source: &str| {
                fs::write(&small, source).unwrap();
                let expected = self.output(Mode::Interpreted, seed, &small);
                expected.is_ok_and(|expected| self.difference(&expected, mode, seed, &small).is_some())
            };
            let source = shrink::shrink(fs::read_to_string(&path).unwrap(), still_fails);
            fs::write(&small, &source).unwrap();
            panic!("seed {seed}, {mode:?}: {difference}\n\n{source}\n{:?}", self.command(mode, seed).arg(&small));
        }
        fs::remove_file(path).unwrap();
    }

    fn check_batch(&self, seeds: std::ops::Range<usize>) {
        let mut generator = support::rutile();
        generator.arg("--no-jit").arg(fixtures().join("generate.rb")).arg(&self.folder);
        let outcome = support::run(generator.args(seeds.clone().map(|seed| seed.to_string())), support::TIME_LIMIT);
        assert!(outcome.status.success(), "the generator: {}", outcome.ending());
        seeds.for_each(|seed| self.check(seed));
    }
}

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    let seeds = env::var("SEEDS").unwrap_or_else(|_| "0..12".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range");
    let (next, end) = (AtomicUsize::new(first.parse().unwrap()), end.parse::<usize>().unwrap());
    let sample = |period: String| (Reference::find().expect("SAMPLE needs CRuby in $RUBY"), period.parse().unwrap());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random_programs");
    fs::create_dir_all(&folder).unwrap();
    let fuzzer = Fuzzer { folder, reference: env::var("SAMPLE").ok().map(sample) };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                let starts = std::iter::repeat_with(|| next.fetch_add(BATCH, Ordering::Relaxed));
                for start in starts.take_while(|&start| start < end) {
                    fuzzer.check_batch(start..end.min(start + BATCH));
                }
            });
        }
    });
}
