//! Measures how often Ripper and AbstractSyntaxTree agree with CRuby's, over the Ruby files of its standard library.
//!
//! `RUBY=/path/to/ruby cargo test --release --test syntax_views -- --nocapture`

mod support;

use std::collections::HashSet;
use std::process::Command;
use support::Reference;

/// Each view, what it is counted in, and the percentage that must be equal.
const VIEWS: [(&str, &str, f64); 4] =
    [("tokens", "files", 98.0), ("states", "files", 90.0), ("sexp", "files", 90.0), ("definitions", "methods", 90.0)];

fn output(command: &mut Command) -> String {
    let outcome = support::run(command, support::TIME_LIMIT);
    assert!(outcome.status.success(), "{}", outcome.ending());
    eprint!("{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn tokens_and_trees_are_those_of_cruby() {
    let reference = Reference::find().expect("name CRuby 4.0 or newer in $RUBY");
    let cruby = || support::interpreter(&reference.program);
    let library = output(cruby().args(["-e", "print RbConfig::CONFIG['rubylibdir']"]));
    let (script, files) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/syntax_views.rb"), support::ruby_files(library.as_ref()));
    let [theirs, ours] = [cruby(), support::rutile()].map(|mut ruby| output(ruby.arg(script).args(&files)));
    let ours: HashSet<_> = ours.lines().collect();

    println!("{}", reference.version);
    let passes = VIEWS.map(|(view, unit, least)| {
        let wanted: Vec<_> = theirs.lines().filter(|line| line.starts_with(view)).collect();
        let equal = wanted.iter().filter(|line| ours.contains(*line)).count();
        let percent = 100.0 * equal as f64 / wanted.len() as f64;
        println!("{view:<12} {equal:>6} of {:>6} {unit:<8} {percent:5.1}%", wanted.len());
        percent >= least
    });
    assert_eq!(passes, [true; 4]);
}
