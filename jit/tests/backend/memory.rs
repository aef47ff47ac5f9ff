//! Installing and freeing code.

use crate::machine::{Machine, Unit, parse};
use rutile_jit::layout::tag;
use rutile_jit::{CodeMemory, Compiler, Error};

#[test]
fn a_compiler_can_move_to_a_worker() {
    let compiler = std::thread::spawn(|| Compiler::new(rutile_jit::Target::Host));
    assert!(compiler.join().is_ok());
}

#[test]
fn memory_fills_densely_and_is_reused() {
    let mut machine = Machine::new();
    machine.memory = CodeMemory::new(16 << 10).unwrap();
    assert_eq!(machine.memory.used(), 0);
    let small = machine.compile(&parse("b0:\n return #1"));
    let large = machine.compile(&parse("b0:\n a = new_array #1, #2\n push a, a\n push a, a\n return #2"));

    let entries: Vec<_> = std::iter::from_fn(|| machine.memory.install(&small).ok()).collect();
    assert!(entries.len() > 300 && machine.memory.used() == 16 << 10);
    assert!(matches!(machine.memory.install(&large), Err(Error::Full)));

    entries[..100].iter().step_by(2).for_each(|&entry| machine.memory.free(entry));
    assert!(matches!(machine.memory.install(&large), Err(Error::Full)));
    entries[1..100].iter().step_by(2).for_each(|&entry| machine.memory.free(entry));
    let entry = machine.memory.install(&large).unwrap();
    assert_eq!(entry, entries[0]);
    assert_eq!(machine.run(&Unit { entry, compiled: large }, &[]), Ok(tag::fixnum(2)));
    assert_eq!(machine.run(&Unit { entry: entries[100], compiled: small }, &[]), Ok(tag::fixnum(1)));
}

#[test]
fn code_is_never_writable() {
    let mut machine = Machine::new();
    let entry = machine.load("b0:\n return #1").entry.0;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds_entry = |line: &&str| {
        let bounds: Vec<_> = line.split([' ', '-']).take(2).map(|hex| u64::from_str_radix(hex, 16).unwrap()).collect();
        (bounds[0]..bounds[1]).contains(&entry)
    };
    assert_eq!(maps.lines().find(holds_entry).unwrap().split(' ').nth(1), Some("r-xp"));
}
