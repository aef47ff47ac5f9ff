//! Shows through the JIT's counters and dumps that it does what it claims. CI also runs these as AArch64.

mod support;

use support::Outcome;

const PROMPT: [&str; 3] = ["--jit-sync", "--jit-call-threshold=20", "--jit-loop-threshold=20"];

struct Run(Outcome);

fn run_with(flags: &[&str], arguments: &[&str]) -> Run {
    let mut command = support::rutile();
    let outcome = support::run(command.arg("--jit-stats").args(flags).args(arguments), support::TIME_LIMIT);
    assert!(outcome.status.success(), "{}", outcome.ending());
    Run(outcome)
}

fn run(source: &str) -> Run {
    run_with(&PROMPT, &["-e", source])
}

impl Run {
    fn counter(&self, name: &str) -> u64 {
        let value = self.0.stderr.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("no {name} in\n{}", self.0.stderr)).trim().parse().unwrap()
    }

    #[track_caller]
    fn prints(&self, expected: &str) -> &Self {
        assert_eq!(self.0.stdout, expected, "{}", self.0.stderr);
        self
    }

    #[track_caller]
    fn reports(&self, text: &str) -> &Self {
        assert!(self.0.stderr.contains(text), "no {text:?} in\n{}", self.0.stderr);
        self
    }
}

const FIBONACCI: &str = "def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)\np fib(15)";

#[test]
fn a_hot_method_is_compiled() {
    let run = run(FIBONACCI);
    assert!(run.prints("610\n").counter("compiled_units") >= 1 && run.counter("code_bytes") > 0);
    assert_eq!(run.counter("guard_exits"), 0);
}

#[test]
fn the_background_compiler_installs_its_units() {
    let source = "def double(n) = n * 2\ndouble(1) until RubyVM::JIT.stats[:compiled_units] > 0\np double(21)";
    run_with(&[], &["-e", source]).prints("42\n");
}

#[test]
fn a_failed_guard_resumes_in_the_interpreter() {
    let source = "def scale(x) = (y = [x, 1]; x * 3 + y.size)
        100.times { scale(it) }
        RubyVM::JIT.compile(method(:scale))
        RubyVM::JIT.reset_stats!
        p scale(7), RubyVM::JIT.stats[:guard_exits], scale(0.5), scale(2**61)";
    assert_eq!(run(source).prints("23\n0\n3.5\n6917529027641081858\n").counter("guard_exits"), 2);
}

#[test]
fn a_running_top_level_loop_is_entered() {
    let run = run("i = sum = 0\nwhile i < 10_000\n  sum += i\n  i += 1\nend\np sum");
    assert_eq!((run.prints("49995000\n").counter("compiled_loops"), run.counter("loop_entries")), (1, 1));
}

#[test]
fn a_redefinition_invalidates_its_running_caller() {
    let run = run("def step = 1
        def swap(now) = now && Object.send(:define_method, :step) { 100 }
        def total(last)
          sum = i = 0
          (swap(i == last); sum += step; i += 1) while i < 1000
          sum
        end
        p total(990)");
    assert!(run.prints("1990\n").counter("invalidations") >= 1 && run.counter("compiled_units") >= 1);
}

#[test]
fn no_site_exits_for_ever() {
    let source = "values = [1, 2.5, 2**70, 3r]
        def add(a, b) = a + b
        p (0...20_000).count { |i| add(values[i < 500 ? 0 : i % 4], values[i < 1000 ? 0 : i / 4 % 4]) > 2 }";
    let exits = run(source).prints("18188\n").counter("guard_exits");
    assert!((1..3000).contains(&exits), "{exits} exits");
}

#[test]
fn a_higher_threshold_compiles_less() {
    let source = "def a = 1\ndef b = 2\n30.times { a }\n300.times { b }";
    let units = ["10", "100", "1000"].map(|threshold| {
        let flags = ["--jit-sync", "--jit-loop-threshold=100000", &format!("--jit-call-threshold={threshold}")];
        run_with(&flags, &["-e", source]).counter("compiled_units")
    });
    assert!(units[0] > units[1] && units[1] > 0 && units[2] == 0, "{units:?}");
}

#[test]
fn the_program_runs_on_when_code_memory_is_full() {
    let source =
        "body = Array.new(150) { |n| \"[x, x, x, x, x, x, x, x, x, x, x, #{n}].then { log << _1 }\" }.join(';')
        log = []
        procs = Array.new(60) { eval(\"proc { |x| #{body} }\") }
        p procs.map { |code| code.(1); RubyVM::JIT.compile(code) }.uniq, procs.sum { _1.(2).last.sum }";
    let run = run_with(&["--jit-sync", "--jit-mem-size=1", "--jit-call-threshold=100000"], &["-e", source]);
    assert!(run.prints("[true, false]\n10260\n").counter("code_bytes") <= 1 << 20);
}

#[test]
fn it_can_be_enabled_and_tuned_from_ruby() {
    let source = "def one = 1
        50.times { one }
        p RubyVM::JIT.enabled?, RubyVM::YJIT.enable(call_threshold: 5), RubyVM::JIT.enable, RubyVM::JIT.enabled?
        one until RubyVM::JIT.stats[:compiled_units] > 0
        RubyVM::JIT.enable(mem_size: 0) rescue puts $!.message";
    run_with(&["--no-jit"], &["-e", source])
        .prints("false\ntrue\nfalse\ntrue\nmem_size takes a whole number from 1 to 128\n");
}

const VECTOR: &str = "class Vec
  attr_reader :x
  def initialize(x) = @x = x
  def dot(other) = x * other.x
  def square = dot(self) + dot(self).to_s.size
end
100.times { Vec.new(it).square }
";

#[test]
fn a_dump_shows_source_instructions_guards_and_callees_for_both_cpus() {
    for cpu in ["x86_64", "aarch64"] {
        let flags = [&PROMPT[..], &["--jit-dump-only=Vec#sq*"]].concat();
        let source = format!("{VECTOR}RubyVM::JIT.compile(Vec.instance_method(:square))");
        run_with(&flags, &[&format!("--jit-dump-target={cpu}"), "-e", &source])
            .reports("== asm: Vec#square (-e:5), ")
            .reports("; inlined Vec#dot -e:4: def dot(other) = x * other.x\n")
            .reports(" opt_mult ")
            .reports("unless the result fits in 63 bits, take exit")
            .reports("; interpret in Vec#dot at -e:4, from Vec#square at -e:5\n")
            .reports("; the VM\n");
    }
}

#[test]
fn a_pattern_picks_the_units_that_inline_a_method_or_says_why_there_is_none() {
    run_with(&PROMPT, &["--jit-dump-only=dot", "-e", VECTOR]).reports("; inlined Vec#dot -e:4: ");
    run_with(&["--jit-dump-only=Vec#cross"], &["-e", VECTOR])
        .reports("matches Vec#cross: no method of that name has run");
    run_with(&["--jit-dump-only=*#square", "--jit-call-threshold=500"], &["-e", VECTOR])
        .reports("matches *#square: it ran 100 times, and --jit-call-threshold is 500");
}

#[test]
fn the_options_of_crubys_jits_are_taken() {
    let flags =
        ["--yjit-disable", "--yjit-call-threshold=2", "--yjit-mem-size=256", "--zjit-stats=quiet", "--jit-sync"];
    let run = run_with(&flags, &["-e", "def one = 1\np RubyVM::YJIT.enabled?, RubyVM::YJIT.enable\none; one; one"]);
    assert_eq!(run.prints("false\ntrue\n").counter("compiled_units"), 1);
}

#[test]
fn a_dump_is_the_installed_code() {
    let source = format!(
        r#"{VECTOR}listing = RubyVM::JIT.disasm(Vec.instance_method(:square))
        size, address = listing.match(/(\d+) bytes at (0x\h+)/).captures.map {{ Integer(it) }}
        listed = [listing.scan(/^  \h{{4}}  (\h+)/).join].pack("H*")
        p listed.bytesize == size, listed == File.open("/proc/self/mem") {{ it.pread(size, address) }}"#
    );
    run(&source).prints("true\ntrue\n");
}

/// The statistics of a script in `fixtures/slow`, which has one planted problem.
fn diagnose(name: &str) -> Run {
    run_with(&["-C", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/slow"), "--jit-sync"], &[name])
}

#[test]
fn statistics_name_a_type_that_flips() {
    diagnose("flipping_type.rb")
        .reports("flipping_type.rb:8 in block in Cart#total: `*` has met Integer and Float on its left");
    run("def twice(x) = x + x\n500.times { twice(1) }\nRubyVM::JIT.compile(method(:twice))\ntwice(1.5)")
        .reports("-e:1 in Object#twice: `+` expected Integer, got Float");
}

#[test]
fn statistics_name_a_megamorphic_call() {
    diagnose("megamorphic_call.rb").reports("== megamorphic (").reports(
        "megamorphic_call.rb:9 in block in Object#total_area: `area` has met Circle, Square, Oval, Star and 5 more classes",
    );
}

#[test]
fn statistics_name_a_method_that_is_redefined_in_a_loop() {
    diagnose("redefinition.rb")
        .reports("== invalidated (")
        .reports("redefinition.rb:11: Tax#rate changed, which threw away ");
}

#[test]
fn statistics_say_why_a_call_was_not_inlined() {
    run("def peek(x) = binding.local_variable_get(:x)\ndef outer = peek(1)\n500.times { outer }")
        .reports("== not inlined (")
        .reports("-e:2 in Object#outer: Object#peek uses binding or eval");
}

#[test]
fn statistics_and_dumps_go_to_files() {
    let [stats, dump] = ["stats.json", "dump.txt"].map(|name| format!("{}/jit_{name}", env!("CARGO_TARGET_TMPDIR")));
    let (stats_flag, dump_flag) = (format!("--jit-stats={stats}"), format!("--jit-dump-file={dump}"));
    let source = "def `(x) = x + x\n500.times { self.`(1) }\nRubyVM::JIT.compile(method(:`))\nself.`('\"')";
    assert_eq!(run_with(&PROMPT, &[&stats_flag, &dump_flag, "-e", source]).0.stderr, "");
    let [stats, dump] = [stats, dump].map(|path| std::fs::read_to_string(path).unwrap());
    assert!(stats.starts_with("{\n  \"compiled_percent\": ") && stats.contains("got String\"}]"), "{stats}");
    assert!(dump.starts_with("== asm: "));
}

#[test]
fn time_is_attributed_to_the_tier_that_spent_it() {
    let source = "def spin = (i = 0; i += 1 while i < $turns)
        $turns = ARGV[0].to_i
        def now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
        2.times { spin }
        finish = now + 0.3
        spin until now > finish";
    run_with(&PROMPT, &["-e", source, "20000000"]).reports("== hottest (").reports("): compiled\n");
    let interpreted =
        run_with(&["--jit-call-threshold=1000000000", "--jit-loop-threshold=1000000000"], &["-e", source, "50000"]);
    assert_eq!(interpreted.reports("-e:1 in Object#spin: interpreted\n").counter("compiled_percent"), 0);
}

#[test]
fn the_report_marks_exits_and_keeps_source_as_text() {
    let path = format!("{}/jit_report.html", env!("CARGO_TARGET_TMPDIR"));
    let source =
        "def twice(x) = x + x # </script><b>\n9.times { twice(1) }\nRubyVM::JIT.compile(method(:twice))\ntwice(0.5)";
    run_with(&[&format!("--jit-report={path}")], &["-e", source]);
    let page = std::fs::read_to_string(path).unwrap();
    assert!(
        page.contains("# &lt;/script&gt;&lt;b&gt;</span><mark>1 exit: `+` expected Integer, got Float</mark>"),
        "{page}"
    );
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(page.split("<h3>").skip(1).map(|column| column.contains("data-line=0")).eq([true; 4]));
}

#[test]
fn tuning_refuses_a_script_that_fails() {
    let outcome = support::run(support::rutile().args(["--jit-tune", "-e", "exit 3"]), support::TIME_LIMIT);
    assert!(outcome.status.code() == Some(1) && outcome.stderr.contains("will run 65 times"), "{}", outcome.ending());
}
