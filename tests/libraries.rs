//! Tests that need an installed Ruby: `RUBIES=/usr:PREFIX cargo test --test libraries`.
//!
//! | Folder in `tests/libraries` | Runs with |
//! | --- | --- |
//! | `standard` | the library of each Ruby whose prefix is in `RUBIES` (default: `/usr`) |
//! | `gems` | Debian's Ruby, and the packages that `gems/packages.txt` lists |
//!
//! Each script expects what CRuby 4.0 prints, in the ways of `support/script.rs`.

mod support;

use libtest_mimic::Arguments;
use std::path::Path;
use std::process::ExitCode;
use support::script::{self, Mode};

const DEBIAN: &str = "/usr";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libraries");
    let rubies = std::env::var("RUBIES").unwrap_or_else(|_| DEBIAN.into());
    let mut trials = Vec::new();
    for (folder, prefix) in rubies.split(':').map(|prefix| ("standard", prefix)).chain([("gems", DEBIAN)]) {
        for path in support::ruby_files(&root.join(folder)) {
            let name = format!("{}::{prefix}", path.strip_prefix(&root).unwrap().with_extension("").display());
            trials.push(script::trial(name, path, Mode::Default, prefix.into()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
