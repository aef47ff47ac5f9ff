//! What a program that runs for long relies on: steady memory, many fibers and threads, `fork`, and code memory.

mod support;

use std::os::unix::process::CommandExt;
use std::process::Command;

const CHURN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/churn.rb");

/// Defines 40 methods and makes them hot. `compiled` says whether any code has been installed.
const HOT: &str = r##"
    def heat = Array.new(40) { |n| eval("def hot#{n}(x) = x * #{n} + 1; (1..3000).sum { hot#{n}(_1) }") }.sum
    def compiled = RubyVM::JIT.stats[:compiled_units] > 0
"##;
const HEAT: u64 = 780 * 3000 * 3001 / 2 + 40 * 3000;

fn printed(command: &mut Command) -> String {
    let outcome = support::run(command, 3 * support::TIME_LIMIT);
    assert!(outcome.status.success() && outcome.stderr.is_empty(), "{}", outcome.ending());
    outcome.stdout
}

/// The second half of the run may need no more memory, and no more Symbols, than the first, give or take a fifth.
fn check_steady(rounds: usize, pause: &str) {
    let output = printed(support::rutile().args([CHURN, &rounds.to_string(), pause]));
    let figures = |line: &str| Vec::from_iter(line.split(' ').map(|figure| figure.parse::<u64>().unwrap()));
    let rows: Vec<_> = output.lines().map(figures).collect();
    // Under an emulator, resident memory counts the emulator's own heap, which grows.
    for column in usize::from(support::emulator().is_some())..2 {
        let [early, late] =
            [&rows[..rounds / 2], &rows[rounds / 2..]].map(|rows| rows.iter().map(|row| row[column]).max());
        assert!(late.unwrap() * 5 <= early.unwrap() * 6, "{output}");
    }
}

#[test]
fn dead_classes_and_code_are_freed() {
    check_steady(30, "0");
}

#[test]
#[ignore = "takes ten minutes"]
fn memory_is_steady_for_ten_minutes() {
    check_steady(600, "1");
}

#[test]
fn dead_machine_code_is_freed() {
    let code = "evaluations = (1..20_000).find do |n|
          eval(\"proc { |x| (1..x).sum { _1 * #{n} } }\").call(3000)
          RubyVM::JIT.stats[:code_bytes] > 1_200_000
        end
        p !evaluations.nil?";
    assert_eq!(printed(support::rutile().args(["--jit-sync", "--jit-mem-size=1", "-e", code])), "true\n");
}

#[test]
fn thirty_thousand_fibers_live_at_once() {
    let code = "all = Array.new(30_000) { |n| Fiber.new { kept = n.to_s; Fiber.yield; kept.to_i }.tap(&:resume) }
        GC.start; p all.sum(&:resume)";
    assert_eq!(printed(support::rutile().args(["-e", code])), "449985000\n");
}

#[test]
fn ten_thousand_threads_live_at_once() {
    let code = "queue = Queue.new; all = Array.new(10_000) { Thread.new { queue.pop } }
        Thread.pass until queue.num_waiting == 10_000
        GC.start; 10_000.times { queue << _1 }; p all.sum(&:value)";
    assert_eq!(printed(support::rutile().args(["-e", code])), "49995000\n");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "qemu 7 aborts when the child of a threaded process starts a thread")]
fn a_fork_during_a_compile_leaves_both_sides_compiling() {
    let code = format!(
        "{HOT}; def busy = RubyVM::JIT.stats[:compiled_units].then {{ |before| sum = heat; sum = heat until RubyVM::JIT.stats[:compiled_units] > before; sum }}
        statuses = Array.new(4) do |n|
          eval(\"(1..1500).sum {{ _1 * #{{n}} }}\")
          Process.wait2(fork {{ exit!(busy == {HEAT}) }})[1].success?
        end
        p statuses, busy"
    );
    assert_eq!(printed(support::rutile().args(["-e", &code])), format!("[true, true, true, true]\n{HEAT}\n"));
}

/// Has the system refuse these calls whenever they ask for all of these rights.
fn refusing(calls: [libc::c_long; 2], rights: i32) -> Command {
    const CALL: u32 = 0;
    const THIRD_ARGUMENT: u32 = 32;
    let step = |code: u32, k: u32, jt, jf| libc::sock_filter { code: code as u16, jt, jf, k };
    let (load, if_equal) = (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, libc::BPF_JMP | libc::BPF_JEQ);
    let mut filter = [
        step(load, CALL, 0, 0),
        step(if_equal, calls[0] as u32, 1, 0),
        step(if_equal, calls[1] as u32, 0, 4),
        step(load, THIRD_ARGUMENT, 0, 0),
        step(libc::BPF_ALU | libc::BPF_AND, rights as u32, 0, 0),
        step(if_equal, rights as u32, 0, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let mut command = Command::new(support::BINARY);
    // SAFETY: `prctl` is safe between `fork` and `exec`, and only reads the filter.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program);
            Ok(())
        })
    };
    command.args(["--jit-sync", "-e", &format!("{HOT}; p heat, compiled")]);
    command
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "an emulator needs such pages itself")]
fn no_page_is_writable_and_executable_at_once() {
    let mut command = refusing([libc::SYS_mmap, libc::SYS_mprotect], libc::PROT_WRITE | libc::PROT_EXEC);
    assert_eq!(printed(&mut command), format!("{HEAT}\ntrue\n"));
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "an emulator needs such pages itself")]
fn without_executable_memory_the_script_is_interpreted() {
    assert_eq!(printed(&mut refusing([libc::SYS_mprotect; 2], libc::PROT_EXEC)), format!("{HEAT}\nfalse\n"));
}

/// A large heap needs them, and a command inherits the setting.
#[test]
fn huge_pages_stay_allowed() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let inherited: String = status.split_inclusive('\n').filter(|line| line.starts_with("THP_enabled")).collect();
    let code = "print(*File.foreach('/proc/self/status').grep(/^THP_enabled/), '')";
    assert_eq!(printed(support::rutile().args(["-e", code])), inherited);
}
