//! Random Ruby programs must print the same however they are compiled. A failure is shrunk to a small program.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `SEEDS=0..100000` | the programs to try |
//! | `SAMPLE=50` | every 50th must also print what CRuby (`$RUBY`) prints |

mod support;

#[path = "support/shrink.rs"]
mod shrink;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};
use support::Reference;

/// The most programs that share one run of the generator, and one warmed-up driver.
const BATCH: usize = 100;

#[derive(Clone, Copy, Debug)]
enum Mode {
    Interpreted,
    Default,
    Eager,
    Stressed,
    CRuby,
}

type Output = Result<String, String>;

struct Fuzzer {
    folder: PathBuf,
    /// With how often it is asked.
    reference: Option<(Reference, usize)>,
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/random_programs")
}

impl Fuzzer {
    /// `batch` seeds what is random in a mode.
    fn command(&self, mode: Mode, batch: usize) -> Command {
        let mut command = support::rutile();
        match (mode, &self.reference) {
            (Mode::CRuby, Some((reference, _))) => command = support::interpreter(&reference.program),
            (Mode::Interpreted | Mode::CRuby, _) => _ = command.arg("--no-jit"),
            (Mode::Default, _) => {
                // A program this short often ends before the background thread has compiled it. And qemu 7 aborts when
                // the child of a threaded process starts a thread.
                let is_threaded = batch % 4 == 1 && support::emulator().is_none();
                command.env("QUIET_TURNS", "1020").args((!is_threaded).then_some("--jit-sync"));
            }
            (Mode::Eager, _) => _ = command.args(support::EAGER),
            (Mode::Stressed, _) => {
                let flags = ["--jit-sync", "--jit-call-threshold=18", "--jit-loop-threshold=12", "--gc-stress=200"];
                command.args(flags).arg(format!("--jit-stress={batch}"));
            }
        }
        command.arg(fixtures().join("batch.rb"));
        command
    }

    /// What each program prints, or how it died.
    fn outputs(&self, mode: Mode, batch: usize, programs: &[PathBuf]) -> Vec<Output> {
        let outcome = support::run(self.command(mode, batch).args(programs), support::TIME_LIMIT);
        let output = |program: &PathBuf| {
            let path = program.with_added_extension("out");
            let text = support::read(&path).ok_or_else(|| outcome.ending())?;
            fs::remove_file(path).unwrap();
            Ok(text)
        };
        programs.iter().map(output).collect()
    }

    fn report(&self, mode: Mode, batch: usize, program: &Path, difference: &str) -> ! {
        let small = [program.with_extension("small.rb")];
        let still_fails = |source: &str| {
            fs::write(&small[0], source).unwrap();
            let output = |mode| self.outputs(mode, batch, &small).remove(0);
            output(Mode::Interpreted).is_ok_and(|expected| self::difference(&expected, output(mode)).is_some())
        };
        let source = shrink::shrink(fs::read_to_string(program).unwrap(), still_fails);
        fs::write(&small[0], &source).unwrap();
        panic!("{program:?}, {mode:?}: {difference}\n\n{source}\n{:?}", self.command(mode, batch).args(&small));
    }

    fn check(&self, batch: usize, seeds: Range<usize>) {
        let mut generator = support::rutile();
        generator.arg("--no-jit").arg(fixtures().join("generate.rb")).arg(&self.folder);
        let outcome = support::run(generator.args(seeds.clone().map(|seed| seed.to_string())), support::TIME_LIMIT);
        assert!(outcome.status.success(), "the generator: {}", outcome.ending());

        let programs: Vec<_> = seeds.clone().map(|seed| self.folder.join(format!("{seed}.rb"))).collect();
        let interpreted = self.outputs(Mode::Interpreted, batch, &programs).into_iter().zip(&programs);
        let expected: Vec<_> =
            interpreted.map(|(output, program)| output.unwrap_or_else(|end| panic!("{program:?}: {end}"))).collect();
        let compare = |mode, period: usize| {
            let chosen = seeds.clone().zip(programs.iter().cloned().zip(&expected));
            let (programs, expected): (Vec<_>, Vec<_>) =
                chosen.filter_map(|(seed, pair)| seed.is_multiple_of(period).then_some(pair)).unzip();
            let actual = if programs.is_empty() { Vec::new() } else { self.outputs(mode, batch, &programs) };
            for ((program, expected), actual) in programs.iter().zip(expected).zip(actual) {
                if let Some(difference) = difference(expected, actual) {
                    self.report(mode, batch, program, &difference);
                }
            }
        };
        [Mode::Default, Mode::Eager, Mode::Stressed].into_iter().for_each(|mode| compare(mode, 1));
        self.reference.iter().for_each(|(_, period)| compare(Mode::CRuby, *period));
        programs.iter().for_each(|program| fs::remove_file(program).unwrap());
    }
}

fn difference(expected: &str, actual: Output) -> Option<String> {
    actual.map_or_else(Some, |actual| support::difference(expected, &actual))
}

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    let seeds = env::var("SEEDS").unwrap_or_else(|_| "0..200".into());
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
                    fuzzer.check(start / BATCH, start..end.min(start + BATCH));
                }
            });
        }
    });
}
