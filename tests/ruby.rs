//! Every Ruby file under `tests/` is a test, which runs interpreted, eagerly compiled and under GC stress.
//!
//! A script runs in its own folder. It must print what `NAME.out` beside it holds, or else what its comments say:
//!
//! | Comment | Meaning |
//! | --- | --- |
//! | `# prints: TEXT` | the next line of standard output |
//! | `# raises: Class: message` | the statement on this line raises that; on the last line it goes uncaught |
//! | `# flags: FLAGS` | more flags for every run |
//! | `# gc-stress: N` | collect at every Nth safepoint, not every 100th |

mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use std::path::Path;
use std::process::ExitCode;

#[derive(Clone, Copy)]
enum Mode {
    Interpreted,
    Compiled,
    Stressed,
}

const MODES: [(&str, Mode); 3] =
    [("interpreted", Mode::Interpreted), ("compiled", Mode::Compiled), ("gc_stress", Mode::Stressed)];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut trials = Vec::new();
    for path in support::ruby_files(&root) {
        for (label, mode) in MODES {
            let name = format!("{}::{label}", path.strip_prefix(&root).unwrap().with_extension("").display());
            let (path, copy) = (path.clone(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace("::", ".")));
            trials.push(Trial::test(name, move || check(&path, &copy, mode)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The code before a directive's comment, and the text after its colon.
fn directive<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let (code, text) = line.split_once(&format!("# {name}:"))?;
    Some((code, text.strip_prefix(' ').unwrap_or(text)))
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

fn check(path: &Path, scratch: &Path, mode: Mode) -> Result<(), Failed> {
    let script = Script::parse(&support::read(path).ok_or("cannot read the script")?);
    let expected = support::read(&path.with_extension("out")).unwrap_or(script.output);
    if expected.is_empty() && script.uncaught.is_none() {
        return Err("the script expects nothing: give it `# prints:` comments or a .out file".into());
    }

    let mut command = support::rutile();
    command.env("RUTILE_STDLIB", "none");
    match mode {
        Mode::Interpreted => command.arg("--no-jit"),
        Mode::Compiled => command.args(support::EAGER),
        Mode::Stressed => command.arg(format!("--gc-stress={}", script.stress.as_deref().unwrap_or("100"))),
    };
    let mut file = Path::new(path.file_name().unwrap()).to_owned();
    if let Some(source) = script.rewritten {
        file = scratch.join(file);
        fs::create_dir_all(scratch)?;
        fs::write(&file, source)?;
    }
    let outcome =
        support::run(command.current_dir(path.parent().unwrap()).args(script.flags).arg(file), support::TIME_LIMIT);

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
    match (support::difference(&expected, &outcome.stdout), script.uncaught) {
        (Some(difference), _) => Err(format!("{difference}\n{}", outcome.ending()).into()),
        (None, _) if ended_right => Ok(()),
        (None, Some(error)) => Err(format!("expected {error}\n{}", outcome.ending()).into()),
        (None, None) => Err(outcome.ending().into()),
    }
}
