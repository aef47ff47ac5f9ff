//! Seeded fuzzing of the parsers that Rutile has of its own. `FUZZ_SECONDS=600` goes on to further seeds for that long.

mod support;

use std::path::Path;
use std::time::{Duration, Instant};

const CASES: &str = "2000";

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(0, |text| text.parse().unwrap_or_else(|_| panic!("{name} is a number")))
}

fn fuzz(parser: &str) {
    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz/run.rb");
    let deadline = Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS"));
    for seed in setting("FUZZ_SEED").. {
        let mut command = support::rutile();
        let outcome = support::run(command.arg(&driver).args([parser, &seed.to_string(), CASES]), support::TIME_LIMIT);
        assert!(
            outcome.status.success(),
            "rutile {} {parser} {seed} {CASES} show\n{}",
            driver.display(),
            outcome.ending()
        );
        // Input that is nearly all refused, or all accepted, tests little.
        let accepted = outcome.stdout.split(' ').next().and_then(|count| count.parse().ok());
        assert!(matches!(accepted, Some(100..1950)), "{parser}: {}", outcome.stdout);
        if Instant::now() >= deadline {
            break;
        }
    }
}

macro_rules! parsers {
    ($($parser:ident),*) => {$(
        #[test]
        fn $parser() {
            fuzz(stringify!($parser));
        }
    )*};
}

parsers!(regexp, format, pack, strftime, number, marshal, json);
