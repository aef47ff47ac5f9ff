//! The `rutile` command as a shell sees it.

mod support;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Standard output, standard error and the exit status.
fn outcome(command: &mut Command, input: &str) -> (String, String, i32) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program that is refused never reads it.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (stdout, stderr, output.status.code().unwrap())
}

fn printed(arguments: &[&str], input: &str) -> String {
    let (stdout, stderr, status) = outcome(support::rutile().args(arguments), input);
    assert_eq!((&*stderr, status), ("", 0), "{arguments:?}");
    stdout
}

fn file(name: &str, text: &str) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    path.into_os_string().into_string().unwrap()
}

#[test]
fn programs_come_from_arguments_files_and_standard_input() {
    assert_eq!(printed(&["-e", "a = 1", "-e", "p [a, $0, ARGV]", "--", "-x"], ""), "[1, \"-e\", [\"-x\"]]\n");
    assert_eq!(printed(&["-", "one"], "p ARGV, DATA.read\n__END__\nrest"), "[\"one\"]\n\"rest\"\n");
    let saved = file("café.rb", "\u{feff}p __FILE__ == $0, DATA.read\r\n__END__\r\nrest");
    assert_eq!(printed(&[&saved], ""), "true\n\"rest\"\n");
}

#[test]
fn filters_run_once_for_each_line() {
    assert_eq!(printed(&["-pe", "gsub(/a/, 'b')"], "aa\nca\n"), "bb\ncb\n");
    assert_eq!(printed(&["-lanF:", "-e", "BEGIN { $n = 0 }; print $F[1]; END { p $. }"], "a:1\nb:2\n"), "1\n2\n2\n");
    assert_eq!(printed(&["-00", "-ne", "p $_"], "a\nb\n\n\nc"), "\"a\\nb\\n\\n\"\n\"c\"\n");
    let edited = file("edited.txt", "old\n");
    printed(&["-i.bak", "-pe", "sub('old', 'new')", &edited], "");
    assert_eq!(support::read(edited.as_ref()).unwrap(), "new\n");
    assert_eq!(support::read(format!("{edited}.bak").as_ref()).unwrap(), "old\n");
}

#[test]
fn switches_come_from_the_environment_and_the_first_line() {
    let script = file("switches.rb", "#!/usr/bin/env rutile -s\np [$VERBOSE, $dry_run, $to, ARGV]");
    let (stdout, ..) = outcome(support::rutile().env("RUBYOPT", "-w").args([&script, "-dry-run", "-to=x", "y"]), "");
    assert_eq!(stdout, "[true, true, \"x\", [\"y\"]]\n");
    let (stdout, ..) = outcome(support::rutile().env("RUBYOPT", "-w").args(["-W0", "-e", "p $VERBOSE"]), "");
    assert_eq!(stdout, "nil\n");
    assert_eq!(printed(&["-x"], "Dear reader,\n#!ruby -l\nprint __LINE__\n"), "2\n");
}

#[test]
fn checking_and_listing_run_nothing() {
    assert_eq!(printed(&["-c", "-e", "raise"], ""), "Syntax OK\n");
    assert!(printed(&["--dump=insns", "-e", "raise"], "").contains("<calldata!mid:raise, argc:0,"));
}

#[test]
fn a_bad_start_gets_one_line() {
    let refusals = [
        ("missing.rb", "rutile: No such file or directory -- missing.rb (LoadError)\n"),
        (".", "rutile: Is a directory -- . (LoadError)\n"),
        ("--fast", "rutile: invalid option --fast  (-h will show valid options) (RuntimeError)\n"),
        ("--gc-stress=0", "rutile: --gc-stress must be at least 1 (RuntimeError)\n"),
        ("-Eklingon", "rutile: unknown encoding name - klingon (RuntimeError)\n"),
        ("-e", "rutile: no code specified for -e (RuntimeError)\n"),
    ];
    for (argument, message) in refusals {
        assert_eq!(outcome(support::rutile().arg(argument), ""), (String::new(), message.into(), 1));
    }
}

#[test]
fn failures_keep_earlier_output_and_show_their_place() {
    let (stdout, stderr, status) = outcome(support::rutile().args(["-e", "print 1; raise 'no'"]), "");
    assert_eq!((&*stdout, &*stderr, status), ("1", "-e:1:in '<main>': no (RuntimeError)\n", 1));
    let (stdout, stderr, status) = outcome(support::rutile().args(["-e", "print 1; 2 +* 3"]), "");
    assert_eq!((&*stdout, status), ("", 1));
    assert!(stderr.contains("> 1 | print 1; 2 +* 3\n    |               ^ "), "{stderr}");
}

#[test]
fn tokens_and_the_tree_can_be_shown() {
    assert!(printed(&["--dump=tokens", "-e", "p 1"], "").contains("1:2      INTEGER                  \"1\"\n"));
    assert!(printed(&["--dump=parsetree", "-e", "p 1"], "").contains("@ IntegerNode (location: (1,2)-(1,3))"));
}

#[test]
fn the_man_page_in_the_docs_is_up_to_date() {
    let kept = support::read(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rutile.1").as_ref()).unwrap();
    let difference = support::difference(&printed(&["--generate=man"], ""), &kept);
    assert_eq!(difference, None, "run: cargo run -- --generate=man > docs/rutile.1");
}

#[test]
fn bash_completes_options_and_their_values() {
    let completions = printed(&["--generate=bash"], "");
    for (words, expected) in [
        ("--jit-du", "--jit-dump= --jit-dump-only="),
        ("--jit-dump-target = a", "aarch64"),
        ("--dump =", "tokens parsetree"),
    ] {
        let script = format!(
            "{completions}COMP_WORDS=(rutile {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _rutile; echo ${{COMPREPLY[@]}}"
        );
        let (stdout, ..) = outcome(&mut Command::new("bash"), &script);
        assert!(stdout.starts_with(expected), "{words}: {stdout}");
    }
}
