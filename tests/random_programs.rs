//! Random Ruby programs must print the same however they are compiled. `SEEDS=100..5000` tries others.

mod support;

use std::fs;
use std::path::Path;

const MODES: [&[&str]; 3] = [
    &["--jit-sync", "--jit-call-threshold=12", "--jit-loop-threshold=12"],
    &["--jit-sync", "--jit-call-threshold=20", "--jit-loop-threshold=3", "--jit-stress", "--gc-stress=50"],
    &support::EAGER,
];

fn output(arguments: &[&str]) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/random_programs");
    let outcome = support::run(support::rutile().current_dir(folder).args(arguments), support::TIME_LIMIT);
    assert!(outcome.status.success(), "rutile {}: {}", arguments.join(" "), outcome.ending());
    outcome.stdout
}

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..18".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range");
    for seed in first.parse::<usize>().unwrap()..end.parse().unwrap() {
        let path = format!("{}/random_program_{seed}.rb", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&path, output(&["--no-jit", "generate.rb", &seed.to_string()])).unwrap();
        let run = |flags: &[&str]| output(&[flags, &["-r./prelude", &path]].concat());
        let flags = MODES[seed % MODES.len()];
        if let Some(difference) = support::difference(&run(&["--no-jit"]), &run(flags)) {
            panic!("{path} with {}: {difference}", flags.join(" "));
        }
    }
}
