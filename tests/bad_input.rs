//! Bad input gets a Ruby exception or a clear message under `ulimit -v 4000000`, and never a signal.
//!
//! The ignored tests fill that memory: `cargo test --release -- --ignored`.

mod support;

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use support::Outcome;

const DEPTH: usize = 100_000;

fn limited() -> Command {
    let mut command = support::rutile();
    // qemu has a limit of its own for the program, apart from what it needs itself.
    if support::emulator().is_some() {
        command.env("QEMU_RESERVED_VA", "4G");
    } else {
        support::limit(&mut command, libc::RLIMIT_AS, 4_000_000 << 10);
    }
    command.env("RUTILE_STDLIB", "none");
    command
}

fn run(code: &str) -> Outcome {
    support::run(limited().args(["-e", code]), support::TIME_LIMIT)
}

/// Each line is `code => ending`. The ending is a class that the code raises and a program can rescue, `fine` if it
/// returns, or several of those between bars. `place` has `CODE` where the code runs.
fn check(place: &str, cases: &str) {
    let faults = cases.trim().lines().filter_map(|line| {
        let (code, endings) = line.trim().rsplit_once(" => ").unwrap();
        let guarded = format!("begin; {code}; print 'fine'; rescue Exception; print $!.class; end");
        let prelude = "def nest(n = 100_000) = n.times.inject(nil) { |inner, _| yield inner }";
        let outcome = run(&format!("{prelude}\n{}", place.replace("CODE", &guarded)));
        let is_right = outcome.status.success() && endings.split(" | ").any(|ending| ending == outcome.stdout);
        (!is_right).then(|| format!("{line}\n  printed {:?}, {}\n", outcome.stdout, outcome.ending()))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

/// Runs a file, which prints `fine` unless it is refused with a short message.
fn check_source(name: &str, source: &[u8], complaint: Option<&str>) {
    let path = format!("{}/bad_{name}.rb", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, [source, b"\nprint 'fine'\n"].concat()).unwrap();
    let outcome = support::run(limited().arg(&path), support::TIME_LIMIT);
    let is_refused = outcome.status.code() == Some(1) && outcome.stderr.len() < 20_000;
    let is_right = match complaint {
        Some(complaint) => is_refused && outcome.stderr.contains(complaint),
        None => outcome.stdout == "fine" || is_refused && outcome.stderr.contains("too deep"),
    };
    assert!(is_right, "{path}: {:.2000}", outcome.ending());
}

#[test]
fn nested_source() {
    let pairs = [
        ("(", ")"),
        ("[", "]"),
        ("{a: ", "}"),
        ("p(", ")"),
        ("-> { ", "}"),
        ("\"#{", "}\""),
        ("begin; ", "; end"),
        ("if 1 then ", " end"),
        ("!", ""),
        ("a = ", ""),
        ("1 ** ", ""),
        ("$a ? 1 : ", ""),
        ("[", ""),
    ];
    for (index, (open, close)) in pairs.into_iter().enumerate() {
        let source = format!("{}1{}", open.repeat(DEPTH), close.repeat(DEPTH));
        check_source(&format!("nested_{index}"), source.as_bytes(), Some("SyntaxError"));
    }
    let pattern = format!("1 in {}{}", "[".repeat(DEPTH), "]".repeat(DEPTH));
    check_source("pattern", pattern.as_bytes(), Some("SyntaxError"));
}

#[test]
fn chained_source() {
    let chains = [
        ("1", " + 1", ""),
        ("1", ".abs", ""),
        ("1", "&.abs", ""),
        ("1", "[0]", ""),
        ("$a", " || $a", ""),
        ("$a", " and $a", ""),
        ("$a", " if $a", ""),
        ("$a", " rescue $a", ""),
        ("Object", "::Object", ""),
        ("'a'", " 'a'", ""),
        ("1 in 0", " | 0", ""),
        ("defined?(1", ".abs", ")"),
        ("if $a\n", "elsif $a\n", "end"),
        ("case $a\n", "when $b\n", "end"),
        ("[$a", ", $a", "]"),
        ("{a: $a", ", $a => $a", "}"),
        ("\"", "#{$a}", "\""),
    ];
    for (index, (start, link, end)) in chains.into_iter().enumerate() {
        check_source(&format!("chained_{index}"), format!("{start}{}{end}", link.repeat(DEPTH)).as_bytes(), None);
    }
}

#[test]
fn invalid_bytes_in_source() {
    check_source("string", b"p \"\xff\xfe\"", Some("invalid multibyte"));
    check_source("name", b"caf\xe9 = 1", Some("invalid multibyte"));
    check_source("regexp", b"/\\xff/u", Some("invalid multibyte"));
    check_source("encoding", b"# coding: klingon", Some("klingon"));
    check_source("utf16", b"\xff\xfep\0 \x001\0", Some("invalid multibyte"));
    check_source("binary", &Vec::from_iter((0..DEPTH).map(|at| (at * at / 7 % 128) as u8 | 0x80)), Some("SyntaxError"));
}

const RECURSION: &str = r#"
    def f = f + 1; f => SystemStackError
    f = -> { [1].each { f.() } }; f.() => SystemStackError
    Object.define_method(:f) { send(:f) }; f => SystemStackError
    def f; f; ensure; 1.to_s; end; f => SystemStackError
    def f = eval("f"); f => SystemStackError
    def f = [2, 1].sort { f }; f => SystemStackError
    def f = "a".gsub(/a/) { f }; f => SystemStackError
    Class.new { def method_missing(name) = other }.new.x => SystemStackError
    Class.new { def initialize = self.class.new }.new => SystemStackError
    def Object.const_missing(name) = Missing; Missing => SystemStackError
    Hash.new { |h, k| h[k + 1] }[0] => SystemStackError
    p Class.new { def inspect = [self].inspect + "" and inspect }.new => SystemStackError
    {Class.new { def hash = [self.class.new].hash }.new => 1, 2 => 3} => SystemStackError
    c = Class.new { def ==(other) = [self.class.new] == [other] }; c.new == 1 => SystemStackError
    Class.new { def to_ary = [self.class.new]; def to_str = [self.class.new].join }.new.to_str => SystemStackError
    c = Class.new { def coerce(other) = other + self }; 1 + c.new => SystemStackError
    Marshal.dump(Class.new { def marshal_dump = self.class.new }.tap { Object.const_set(:C, _1) }.new) => SystemStackError
    require "json"; Class.new { def to_json(*) = JSON.generate([self]) }.new.to_json => SystemStackError
    a = []; a << a; a.flatten => ArgumentError
    a = []; a << a; a.join => ArgumentError
    require "json"; a = []; a << a; JSON.generate(a) => JSON::NestingError
    require "json"; a = []; a << a; JSON.generate(a, max_nesting: false) => SystemStackError
"#;

const DEEP_DATA: &str = r#"
    nest { [_1] }.inspect => SystemStackError | fine
    nest { {a: _1} }.inspect => SystemStackError | fine
    s = Struct.new(:a); nest { s.new(_1) }.inspect => SystemStackError | fine
    nest { |inner| Object.new.tap { _1.instance_variable_set(:@a, inner) } }.inspect => SystemStackError | fine
    nest { [_1] }.hash => SystemStackError | fine
    nest { {a: _1} }.hash => SystemStackError | fine
    nest { [_1] } == nest { [_1] } => SystemStackError | fine
    nest { {a: _1} }.eql?(nest { {a: _1} }) => SystemStackError | fine
    nest { [_1] } <=> nest { [_1] } => SystemStackError | fine
    nest { [_1] }.join => SystemStackError | fine
    nest { [_1] }.flatten => fine
    File.join(nest { [_1 || "a"] }) => SystemStackError | fine
    require "stringio"; StringIO.new.puts(nest { [_1] }) => SystemStackError | fine
    nest { (_1 || [1].lazy).map(&:itself) }.first => SystemStackError
    nest(1_000_000) { (_1 || proc {}) >> proc {} }.call => SystemStackError
    nest { (_1 || proc {}).method(:call) }.call => SystemStackError
    nest { [_1] }.tap { GC.start } => fine
    Marshal.dump(nest { [_1] }) => SystemStackError | fine
    Marshal.load("\4\b" + "[\6" * 1_000_000) => SystemStackError
    Marshal.load("\4\b" + "I" * 1_000_000) => SystemStackError | ArgumentError
    require "json"; JSON.parse("[" * 100_000) => JSON::NestingError
    require "json"; JSON.parse("[" * 2_000_000, max_nesting: false) => SystemStackError | JSON::ParserError
    Regexp.new("(" * 100_000 + ")" * 100_000) => RegexpError
    Regexp.new("[" * 100_000) => RegexpError
    Regexp.new("a" + "*+" * 100_000) => RegexpError | fine
    File.fnmatch?("{" * 100_000 + "}" * 100_000, "a", File::FNM_EXTGLOB) => SystemStackError | ArgumentError | fine
    eval("[" * 100_000) => SyntaxError
"#;

#[test]
fn recursion_on_the_main_thread() {
    check("CODE", RECURSION);
}

#[test]
fn recursion_in_a_fiber() {
    check("Fiber.new { CODE }.resume", RECURSION);
}

#[test]
fn recursion_in_a_thread() {
    check("Thread.new { CODE }.join", RECURSION);
}

#[test]
fn deep_data() {
    check("Fiber.new { CODE }.resume", DEEP_DATA);
}

#[test]
fn fibers_and_threads_past_the_limit() {
    check(
        "Thread.report_on_exception = false; CODE",
        "def f = Fiber.new { f }.resume; f => FiberError
         all = []; loop { all << Fiber.new { Fiber.yield }.tap(&:resume) } => FiberError
         loop { Thread.new { sleep } } => ThreadError
         20_000.times { Fiber.new { Fiber.yield }.resume } => fine",
    );
}

#[test]
fn huge_sizes() {
    check(
        "CODE",
        r#""x" * 2**40 => NoMemoryError
        "xx" * 2**62 => ArgumentError
        "x".ljust(2**40) => NoMemoryError
        String.new(capacity: 2**40) => NoMemoryError | fine
        Array.new(2**40) => NoMemoryError
        Array.new(2**31) => NoMemoryError
        Array.new(2**62) => ArgumentError
        [1] * 2**40 => NoMemoryError
        [][2**40] = 1 => NoMemoryError
        [].fill(0, 0, 2**40) => NoMemoryError
        (1..2**40).to_a => NoMemoryError
        [*1..99].then { _1.product(*[_1] * 20) } => RangeError
        2 ** 2**40 => ArgumentError
        1 << 2**40 => RangeError
        2r ** 2**40 => ArgumentError
        "1e99999999999".to_r => ArgumentError
        format("%2147483648d", 1) => ArgumentError
        format("%.100000000f", 2**62) => fine
        ["a"].pack("a#{2**40}") => NoMemoryError
        Time.at(0).strftime("%2000000000Y") => Errno::ERANGE
        Random.bytes(2**40) => NoMemoryError
        Regexp.new("a{100001}") => RegexpError
        Regexp.new("((a{1000}){1000}){1000}").match?("a") => RegexpError | fine
        Marshal.load("\4\b[\4\xff\xff\xff\x7f") => ArgumentError
        Marshal.load("\4\b\"\4\xff\xff\xff\x7f") => ArgumentError"#,
    );
}

#[test]
fn backtracking_regexps() {
    check(
        "Regexp.timeout = 60; text = 'a' * 20_000 + '!'; CODE",
        r#"/^(a*)*$/.match?(text) => fine
        /^(a|aa)+$/.match(text) => fine
        /^(\w+\s?)*$/ =~ text => fine
        /(?:a?){40}a{40}b/ =~ text[0, 400] => fine
        Regexp.new('^(a*)*\1$', timeout: 0.1).match?(text) => Regexp::TimeoutError
        Thread.new(Thread.main) { sleep 0.1; _1.raise(Interrupt, "") }; /^(a*)*\1$/.match?(text) => Interrupt"#,
    );
}

#[test]
fn truncated_marshal_data() {
    let code = r#"Pair = Struct.new(:a, :b)
        data = Marshal.dump([1, 2**70, 1.5, :é, "é", {a: /b/}, Pair.new(1..2, 3r), Time.at(0), Object.new, String])
        p data.size.times.map { |size| Marshal.load(data[0, size]) rescue $!.class }.uniq"#;
    assert_eq!(run(code).stdout, "[ArgumentError]\n");
}

#[test]
fn a_full_disk() {
    check(
        "CODE",
        r#"File.write("/dev/full", "a") => Errno::ENOSPC
        File.open("/dev/full", "w") { _1.puts 1 } => Errno::ENOSPC
        File.open("/dev/full", "w") { |file| loop { file << "line\n" } } => Errno::ENOSPC
        IO.copy_stream("/dev/zero", "/dev/full") => Errno::ENOSPC"#,
    );
    for code in ["loop { puts 1 }", "puts 1"] {
        let output = limited().args(["-e", code]).stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left on device"), "{code}: {output:?}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn a_closed_pipe() {
    check("CODE", "reader, writer = IO.pipe; reader.close; writer.write('a') => Errno::EPIPE");
    let code = "begin; loop { puts 1 }; rescue Errno::EPIPE; abort 'closed'; end";
    let mut child = limited().args(["-e", code]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((&*output.stderr, output.status.code()), (&b"closed\n"[..], Some(1)));
}

#[test]
fn a_fatal_signal_is_reported() {
    for signal in ["SEGV", "BUS", "ILL", "FPE", "ABRT"] {
        let outcome =
            run(&format!("print 'so far'; def work = Process.kill(:{signal}, $$); Fiber.new {{ work }}.resume"));
        assert_eq!((&*outcome.stdout, outcome.status.code()), ("so far", None));
        for part in ["internal error", env!("CARGO_PKG_VERSION"), "--no-jit", "from -e:1:in 'Object#work'"] {
            assert!(outcome.stderr.contains(part), "{}", outcome.ending());
        }
    }
}

#[test]
#[ignore = "takes gigabytes"]
fn memory_that_fills() {
    check(
        "CODE",
        r##"a = []; loop { a << [1, 2, 3] } => NoMemoryError
        a = nil; loop { a = [a, "x" * 100] } => NoMemoryError
        a = []; loop { a << "x" * 100_000 } => NoMemoryError
        a = []; loop { a << "x" * 50_000_000 } => NoMemoryError
        s = +""; piece = "x" * 1000; loop { s << piece } => NoMemoryError
        s = +"x"; loop { s << s } => NoMemoryError
        s = "x"; loop { s += s } => NoMemoryError
        s = "x"; loop { s = "#{s}#{s}" } => NoMemoryError
        s = +"x"; loop { s.prepend(s) } => NoMemoryError
        s = "x"; loop { s = [s, s].join } => NoMemoryError
        s = "x" * 100_000; s.gsub("x", s) => NoMemoryError
        s = "x" * 100_000; s.gsub(/x/) { s } => NoMemoryError
        require "stringio"; io = StringIO.new; piece = "x" * 1000; loop { io << piece } => NoMemoryError
        ("x" * 1_500_000_000).unpack("a*@0a*") => NoMemoryError
        "".unpack("n300000000a") => NoMemoryError
        File.open("/dev/zero").read(2**40) => NoMemoryError
        File.read("/dev/zero") => NoMemoryError
        File.open("/dev/zero").gets => NoMemoryError
        a = []; loop { a << 1 } => NoMemoryError
        a = []; loop { a.unshift(1) } => NoMemoryError
        a = [1]; loop { a.concat(a) } => NoMemoryError
        (1..).map { _1 } => NoMemoryError
        a = [1] * 1000; ([a] * 1_000_000).flatten => NoMemoryError
        a = []; a << a; a.flatten(2**40) => NoMemoryError
        h = {}; i = 0; loop { h[i += 1] = i } => NoMemoryError
        Set[1] + (1..2**40) => NoMemoryError
        3.times { a = []; begin; loop { a << "x" * 200 }; rescue NoMemoryError; a.clear; end }; GC.start; "x" * 10**9 => fine
        kept = Array.new(10_000_000) { "x" * 200 }; 30_000_000.times { kept[_1 * 7919 % kept.size] = "y" * 200 } => fine"##,
    );
}

#[test]
#[ignore = "takes gigabytes"]
fn memory_that_runs_out_within_one_method() {
    for code in
        ["a = 'x' * 1_500_000_000; [a.upcase, a.reverse, a.succ]", "a = 1 << 4_000_000_000; Array.new(9) { a + _1 }"]
    {
        let outcome = run(&format!("print 'so far'; {code}"));
        assert_eq!((&*outcome.stdout, outcome.status.code()), ("so far", Some(1)), "{}", outcome.ending());
        assert!(outcome.stderr.contains("failed to allocate memory (NoMemoryError)"), "{}", outcome.ending());
    }
}
