//! A Ruby file as a test.
//!
//! A script runs in its own folder. It must print what `NAME.out` beside it holds, or else what its comments say:
//!
//! | Comment | Meaning |
//! | --- | --- |
//! | `# prints: TEXT` | the next line of standard output |
//! | `# raises: Class: message` | the statement on this line raises that; on the last line it goes uncaught |
//! | `# flags: FLAGS` | more flags for every run |
//! | `# gc-stress: N` | collect at every Nth safepoint, not every 100th |

use libtest_mimic::{Failed, Trial};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub enum Mode {
    Default,
    Interpreted,
    Compiled,
    Stressed,
}

/// The code before a directive's comment, and the text after its colon.
fn directive<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let (code, text) = line.split_once(&format!("# {name}:"))?;
    Some((code, text.trim_prefix(' ')))
}

#[derive(Default)]
struct Script {
    /// The source, if lines had to be wrapped to catch and print what they raise.
    rewritten: Option<String>,
    output: String,
    uncaught: Option<String>,
    flags: Vec<String>,
    stress: Option<String>,
}

impl Script {
    fn parse(source: &str) -> Self {
        let (mut script, mut lines) = (Self::default(), Vec::from_iter(source.trim_end().lines().map(str::to_owned)));
        let (count, mut wrapped) = (lines.len(), false);
        for (number, line) in (1..).zip(&mut lines) {
            if let Some((_, text)) = directive(line, "prints") {
                script.output += &format!("{text}\n");
            } else if let Some((_, error)) = directive(line, "raises").filter(|_| number == count) {
                script.uncaught = Some(error.to_owned());
            } else if let Some((code, error)) = directive(line, "raises") {
                script.output += &format!("{error}\n");
                let shown = if error.contains(": ") { "\"#{$!.class}: #{$!.message}\"" } else { "$!.class" };
                *line = format!("begin; {code}; rescue ::Exception; ::STDOUT.puts({shown}); end");
                wrapped = true;
            } else if let Some(("", flags)) = directive(line, "flags") {
                script.flags.extend(flags.split_whitespace().map(str::to_owned));
            } else if let Some(("", period)) = directive(line, "gc-stress") {
                script.stress = Some(period.trim().to_owned());
            }
        }
        Self { rewritten: wrapped.then(|| lines.join("\n") + "\n"), ..script }
    }
}

/// Runs a script with `RUTILE_STDLIB` set to `library`.
pub fn trial(name: String, path: PathBuf, mode: Mode, library: String) -> Trial {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace("::", "."));
    Trial::test(name, move || check(&path, &scratch, mode, &library))
}

fn check(path: &Path, scratch: &Path, mode: Mode, library: &str) -> Result<(), Failed> {
    let script = Script::parse(&super::read(path).ok_or("cannot read the script")?);
    let expected = super::read(&path.with_extension("out")).unwrap_or(script.output);
    if expected.is_empty() && script.uncaught.is_none() {
        return Err("the script expects nothing: give it `# prints:` comments or a .out file".into());
    }

    let mut command = super::rutile();
    command.env("RUTILE_STDLIB", library);
    match mode {
        Mode::Default => &mut command,
        Mode::Interpreted => command.arg("--no-jit"),
        Mode::Compiled => command.args(super::EAGER),
        Mode::Stressed => command.arg(format!("--gc-stress={}", script.stress.as_deref().unwrap_or("100"))),
    };
    let mut file = Path::new(path.file_name().unwrap()).to_owned();
    if let Some(source) = script.rewritten {
        file = scratch.join(file);
        fs::create_dir_all(scratch)?;
        fs::write(&file, source)?;
    }
    let outcome =
        super::run(command.current_dir(path.parent().unwrap()).args(script.flags).arg(file), super::TIME_LIMIT);

    let ended_right = match &script.uncaught {
        None => outcome.status.success(),
        Some(error) => {
            let report = match error.split_once(": ") {
                Some((class, message)) => format!(": {message} ({class})"),
                None => format!(" ({error})"),
            };
            outcome.status.code() == Some(1) && outcome.stderr.contains(&report)
        }
    };
    match (super::difference(&expected, &outcome.stdout), script.uncaught) {
        (Some(difference), _) => Err(format!("{difference}\n{}", outcome.ending()).into()),
        (None, _) if ended_right => Ok(()),
        (None, Some(error)) => Err(format!("expected {error}\n{}", outcome.ending()).into()),
        (None, None) => Err(outcome.ending().into()),
    }
}
