//! `--jit-tune`: runs a script under one changed setting after another, and says which are worth having.

use super::Settings;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;
/// A setting must be this much faster than the defaults, by median, to count.
const NOISE: f64 = 1.05;
const BAR_WIDTH: usize = 30;

struct Trial {
    /// The name and the value of the flag that it changes; `None` for the defaults.
    change: Option<(&'static str, u32)>,
    times: Vec<Duration>,
}

impl Trial {
    fn flag(&self) -> Option<String> {
        self.change.map(|(name, value)| format!("--jit-{name}={value}"))
    }

    /// The times must be sorted.
    fn median(&self) -> Duration {
        self.times[self.times.len() / 2]
    }
}

fn trials() -> Vec<Trial> {
    let defaults = Settings::default();
    let around =
        |name, value: u32| [value / 8, value / 2, value * 2, value * 5].map(|value| Some((name, value.max(1))));
    let changes = [
        around("call-threshold", defaults.call_threshold.get()),
        around("loop-threshold", defaults.loop_threshold.get()),
        around("inline-budget", defaults.inline_budget.min(Settings::MAX_INLINE_BUDGET / 5)),
    ];
    [None].into_iter().chain(changes.into_iter().flatten()).map(|change| Trial { change, times: Vec::new() }).collect()
}

/// `arguments` are the script and its own, after any other options. Answers the text to print.
pub fn tune(arguments: &[OsString]) -> io::Result<String> {
    if arguments.is_empty() {
        return Err(io::Error::other("--jit-tune takes a script, and then its arguments"));
    }
    let (mut trials, program) = (trials(), std::env::current_exe()?);
    let total = trials.len() * ROUNDS;
    eprintln!("The script will run {total} times, with no input and its output dropped. Press Ctrl-C to stop.");
    // The settings take turns, so that a change in the machine's load falls on all alike.
    for run in 0..total {
        if io::stderr().is_terminal() {
            eprint!("\r[{:BAR_WIDTH$}] {run}/{total}", "#".repeat(run * BAR_WIDTH / total));
        }
        let trial = &mut trials[run % (total / ROUNDS)];
        let mut command = Command::new(&program);
        command.args(trial.flag()).args(arguments).stdin(Stdio::null()).stdout(Stdio::null());
        let start = Instant::now();
        let outcome = command.output()?;
        trial.times.push(start.elapsed());
        if !outcome.status.success() {
            eprint!("\n{}", String::from_utf8_lossy(&outcome.stderr));
            return Err(io::Error::other(format!("the script failed with {}, so it cannot be tuned", outcome.status)));
        }
    }
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    trials.iter_mut().for_each(|trial| trial.times.sort());
    Ok(verdict(&trials))
}

fn verdict(trials: &[Trial]) -> String {
    let defaults = &trials[0];
    let speed = |trial: &Trial| defaults.median().div_duration_f64(trial.median());
    let mut text = format!("{:<30}{:>10}{:>8}\n", "setting", "median", "speed");
    for trial in trials {
        let name = trial.flag().unwrap_or("defaults".into());
        text += &format!("{name:<30}{:>8.3} s{:>7.2}x\n", trial.median().as_secs_f64(), speed(trial));
    }
    // Among so many, one will seem faster by luck, so its median must also beat the best run of the defaults.
    let wins = |trial: &&Trial| speed(trial) > NOISE && trial.median() < defaults.times[0];
    let by_flag = trials.chunk_by(|a, b| a.change.map(|change| change.0) == b.change.map(|change| change.0));
    let flags: Vec<_> =
        by_flag.filter_map(|group| group.iter().filter(wins).min_by_key(|trial| trial.median())?.flag()).collect();
    text + &match flags.is_empty() {
        true => "\nThe defaults are within noise of the best.\n".into(),
        false => format!("\nUse: {}\n", flags.join(" ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trial(change: Option<(&'static str, u32)>, milliseconds: [u64; 3]) -> Trial {
        Trial { change, times: milliseconds.map(Duration::from_millis).into() }
    }

    #[test]
    fn only_clear_winners_are_recommended() {
        let noisy =
            [trial(None, [80, 100, 100]), trial(Some(("a", 1)), [70, 90, 90]), trial(Some(("b", 1)), [99, 99, 99])];
        assert!(verdict(&noisy).ends_with("within noise of the best.\n"));
        let clear =
            [trial(None, [99, 100, 101]), trial(Some(("a", 1)), [80, 80, 80]), trial(Some(("a", 2)), [60, 70, 80])];
        assert!(verdict(&clear).ends_with("Use: --jit-a=2\n"));
    }
}
