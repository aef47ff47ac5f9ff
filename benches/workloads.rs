//! Times the programs in `benches/workloads/` with and without the JIT, and on CRuby if there is one.
//!
//! A time is that of the whole process. The contenders take turns, and each one's median counts.

#[path = "../tests/support/mod.rs"]
mod support;

#[path = "support/chart.rs"]
mod chart;

use lexopt::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use support::Reference;

const USAGE: &str = "\
usage: cargo bench -- [--runs N] [--scale X] [--jit-only] [NAME...]

  NAME        only workloads whose name holds this
  --runs N    runs of each workload (default: 3)
  --scale X   the amount of work (default: 1)
  --suite DIR the folder of programs (default: benches/workloads)
  --chart SVG also draw the times in this file
  --jit-only  only the JIT and YJIT
  $RUBY       CRuby 4.0 or newer, to compare with (default: ruby)";

const TIME_LIMIT: Duration = Duration::from_secs(600);

struct Settings {
    names: Vec<String>,
    runs: usize,
    scale: f64,
    jit_only: bool,
    suite: PathBuf,
    chart: Option<PathBuf>,
}

fn settings() -> Result<Settings, lexopt::Error> {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads");
    let mut settings = Settings { names: Vec::new(), runs: 3, scale: 1.0, jit_only: false, suite, chart: None };
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("runs") => settings.runs = parser.value()?.parse::<usize>()?.max(1),
            Long("scale") => settings.scale = parser.value()?.parse()?,
            Long("suite") => settings.suite = parser.value()?.into(),
            Long("chart") => settings.chart = Some(parser.value()?.into()),
            Long("jit-only") => settings.jit_only = true,
            // Cargo adds this one.
            Long("bench") => {}
            Value(name) => settings.names.push(name.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(settings)
}

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Jit,
    NoJit,
    Yjit,
    Zjit,
    CRuby,
}

/// Each ratio is the second contender's time over the first one's.
const RATIOS: [(Contender, Contender); 3] =
    [(Contender::Jit, Contender::NoJit), (Contender::Jit, Contender::Yjit), (Contender::NoJit, Contender::CRuby)];

impl Contender {
    const fn name(self) -> &'static str {
        match self {
            Self::Jit => "jit",
            Self::NoJit => "no-jit",
            Self::Yjit => "yjit",
            Self::Zjit => "zjit",
            Self::CRuby => "cruby",
        }
    }

    fn command(self, reference: Option<&Reference>) -> Option<Command> {
        let mut command = match self {
            Self::Jit | Self::NoJit => support::rutile(),
            Self::Yjit | Self::Zjit | Self::CRuby => support::interpreter(&reference?.program),
        };
        command.args(match self {
            Self::NoJit => Some("--no-jit"),
            Self::Yjit => Some("--yjit"),
            Self::Zjit => Some("--zjit"),
            Self::Jit | Self::CRuby => None,
        });
        Some(command)
    }
}

#[derive(Clone, Copy)]
struct Figures {
    seconds: f64,
    megabytes: f64,
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2].midpoint(samples[(samples.len() - 1) / 2])
}

fn geometric_mean(samples: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = samples.len() as f64;
    (samples.map(f64::ln).sum::<f64>() / count).exp()
}

struct Bench {
    settings: Settings,
    reference: Option<Reference>,
    contenders: Vec<Contender>,
}

impl Bench {
    /// The figures of each contender. At another scale than that of `NAME.out`, they must all agree with the last.
    fn measure(&self, script: &Path) -> Result<Vec<Figures>, String> {
        let mut expected = support::read(&script.with_extension("out")).filter(|_| self.settings.scale == 1.0);
        let mut samples = vec![(Vec::new(), Vec::new()); self.contenders.len()];
        for _ in 0..self.settings.runs {
            for (contender, (seconds, megabytes)) in self.contenders.iter().zip(&mut samples).rev() {
                let mut command = contender.command(self.reference.as_ref()).ok_or("no CRuby")?;
                let outcome = support::run(command.arg(script).arg(self.settings.scale.to_string()), TIME_LIMIT);
                let expected = expected.get_or_insert_with(|| outcome.stdout.clone());
                let failure = (!outcome.status.success()).then(|| outcome.ending());
                if let Some(fault) = failure.or_else(|| support::difference(expected, &outcome.stdout)) {
                    return Err(format!("{} failed: {fault}", contender.name()));
                }
                seconds.push(outcome.elapsed.as_secs_f64());
                megabytes.push(outcome.peak_memory as f64 / 1024.0);
            }
        }
        let figures = |(seconds, megabytes)| Figures { seconds: median(seconds), megabytes: median(megabytes) };
        Ok(samples.into_iter().map(figures).collect())
    }

    /// The ratios that can be taken, as indexes of contenders.
    fn ratios(&self) -> impl Iterator<Item = (usize, usize)> {
        let index = |wanted| self.contenders.iter().position(|&contender| contender == wanted);
        RATIOS.into_iter().filter_map(move |(ours, theirs)| Some((index(ours)?, index(theirs)?)))
    }

    fn print_heading(&self) {
        print!("{}", support::run(support::rutile().arg("-v"), TIME_LIMIT).stdout);
        println!(
            "{}",
            self.reference.as_ref().map_or("no CRuby 4.0 or newer: name one in $RUBY", |found| &found.version)
        );
        print!("\n{:<20}", format!("median of {}", self.settings.runs));
        self.contenders.iter().for_each(|contender| print!("{:>17}", contender.name()));
        for (ours, theirs) in self.ratios() {
            print!("{:>17}", format!("{} vs {}", self.contenders[ours].name(), self.contenders[theirs].name()));
        }
        println!();
    }

    fn print_row(&self, name: &str, figures: &[Figures]) {
        print!("{name:<20}");
        figures.iter().for_each(|Figures { seconds, megabytes }| print!("{seconds:>8.3} s{megabytes:>4.0} MB"));
        self.ratios().for_each(|(ours, theirs)| print!("{:>16.2}x", figures[theirs].seconds / figures[ours].seconds));
        println!();
    }

    /// Whether every workload printed what it should.
    fn run(&self, scripts: &[PathBuf]) -> bool {
        self.print_heading();
        let mut rows = Vec::new();
        for script in scripts {
            match self.measure(script) {
                Ok(figures) => self.print_row(&name_of(script), rows.push_mut(figures)),
                Err(fault) => println!("{:<20}{fault}", name_of(script)),
            }
        }
        if rows.len() > 1 {
            let mean = |index: usize| Figures {
                seconds: geometric_mean(rows.iter().map(|row| row[index].seconds)),
                megabytes: geometric_mean(rows.iter().map(|row| row[index].megabytes)),
            };
            self.print_row(
                &format!("geometric mean ({})", rows.len()),
                &Vec::from_iter((0..self.contenders.len()).map(mean)),
            );
        }
        rows.len() == scripts.len() && self.settings.chart.as_ref().is_none_or(|path| self.draw(path, scripts, &rows))
    }

    fn draw(&self, path: &Path, scripts: &[PathBuf], rows: &[Vec<Figures>]) -> bool {
        let names: Vec<_> = self.contenders.iter().map(|contender| contender.name()).collect();
        let seconds = |row: &Vec<Figures>| row.iter().map(|figures| figures.seconds).collect();
        let groups: Vec<_> = scripts.iter().map(|script| name_of(script)).zip(rows.iter().map(seconds)).collect();
        std::fs::write(path, chart::bars(&names, &groups))
            .inspect_err(|error| eprintln!("{}: {error}", path.display()))
            .is_ok()
    }
}

fn name_of(script: &Path) -> String {
    script.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn main() -> ExitCode {
    let settings = match settings() {
        Ok(settings) => settings,
        Err(error) => {
            eprintln!("{error}\n\n{USAGE}");
            return ExitCode::FAILURE;
        }
    };
    let mut scripts = support::ruby_files(&settings.suite);
    scripts
        .retain(|script| settings.names.is_empty() || settings.names.iter().any(|name| name_of(script).contains(name)));
    if scripts.is_empty() {
        eprintln!("no workload has such a name");
        return ExitCode::FAILURE;
    }

    let reference = Reference::find();
    let mut contenders = vec![Contender::Jit, Contender::NoJit, Contender::Yjit, Contender::Zjit, Contender::CRuby];
    contenders.retain(|contender| contender.command(reference.as_ref()).is_some());
    contenders.retain(|contender| !settings.jit_only || matches!(contender, Contender::Jit | Contender::Yjit));
    if (Bench { settings, reference, contenders }).run(&scripts) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
