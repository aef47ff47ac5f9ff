//! Every Ruby file under `tests/ruby` is a test, which runs interpreted, eagerly compiled and under GC stress, with no
//! installed Ruby. `support/script.rs` says how a file states what it expects.

mod support;

use libtest_mimic::Arguments;
use std::path::Path;
use std::process::ExitCode;
use support::script::{self, Mode};

const MODES: [(&str, Mode); 3] =
    [("interpreted", Mode::Interpreted), ("compiled", Mode::Compiled), ("gc_stress", Mode::Stressed)];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut trials = Vec::new();
    for path in support::ruby_files(&root.join("ruby")) {
        for (label, mode) in MODES {
            let name = format!("{}::{label}", path.strip_prefix(&root).unwrap().with_extension("").display());
            trials.push(script::trial(name, path.clone(), mode, "none".into()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
