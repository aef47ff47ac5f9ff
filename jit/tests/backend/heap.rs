//! Allocation, fields, elements and the write barrier.

use crate::machine::{Machine, elements, set_word, word};
use rutile_jit::layout::{ClassId, Header, Kind, ShapeId, flag, tag};

#[test]
fn cells_are_distinct_and_padded_with_nil() {
    let mut machine = Machine::new();
    let unit = machine.load("b0(v: Any):\n r = allocate[Object:40 shape=3] v, #true\n return r");
    let cells: Vec<_> = (0..10).map(|number| machine.run(&unit, &[tag::fixnum(number)]).unwrap()).collect();
    let header = Header::new(Kind::Object, ClassId(40)).with_shape(ShapeId(3)).bits();
    for (number, cell) in (0..).zip(cells) {
        assert_eq!([0, 1, 2, 3].map(|index| word(cell, index)), [header, tag::fixnum(number), tag::TRUE, tag::NIL]);
    }
}

#[test]
fn arrays_grow_as_they_are_pushed() {
    let mut machine = Machine::new();
    for (start, first) in [("", 0), ("#0", 1), ("#0, #1", 2)] {
        let unit = machine.load(&format!(
            "b0:\n a = new_array {start}\n jump b1({first})
             b1(i: int):\n v = box_int i\n push a, v\n n = add i, 1\n c = less n, 20\n branch c, b1(n), b2
             b2:\n return a"
        ));
        assert_eq!(elements(machine.run(&unit, &[]).unwrap()), (0..20).map(tag::fixnum).collect::<Vec<_>>());
    }
}

#[test]
fn elements_are_swapped() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(i: int):\n s = state[f0 pc0]\n a = new_array #1, #2, #3\n n = load[length] a\n j = guard_index i, n @s
         x = load_element a, j\n y = load_element a, 2\n store_element a, j, y\n store_element a, 2, x\n return a",
    );
    assert_eq!(machine.run(&unit, &[0]).map(elements), Ok([3, 2, 1].map(tag::fixnum).to_vec()));
    assert!(machine.run(&unit, &[3]).is_err());
}

#[test]
fn bytes_and_narrow_fields() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(s: String, i: int):\n x = load_byte s, i\n store_byte s, 0, x\n store[code_range] s, 2
         store[length] s, 7\n e = load[encoding] s\n y = add x, e\n r = box_int y\n return r",
    );
    let header = Header::new(Kind::String, ClassId::STRING);
    let string = machine.vm.cell(header.with_shape(ShapeId(0xff90)), &[0, 8 << 32 | 8, 0x00f1_0000]);
    set_word(string, 1, string + 24);
    assert_eq!(machine.run(&unit, &[string, 2]), Ok(tag::fixnum(0xf1 + 0x90)));
    let expected = [header.with_shape(ShapeId(0x0290)).bits(), 8 << 32 | 7, 0x00f1_00f1];
    assert_eq!([0, 2, 3].map(|index| word(string, index)), expected);
}

#[test]
fn the_barrier_remembers_watched_cells_that_gain_a_pointer() {
    let mut machine = Machine::new();
    let stores = ["store[slot+24 barrier] a, v", "store_element[barrier] a, 0, v", "push[barrier] a, v"];
    let values = [("Any", tag::NIL), ("Float", machine.vm.float(1.5)), ("Fixnum", 1)];
    let object = machine.vm.cell(Header::new(Kind::Object, ClassId(40)), &[]);
    let pointers = [("Any", object), ("Heap", object), ("Float", machine.vm.float(0.0))];
    for store in stores {
        for (ty, value) in values.into_iter().chain(pointers) {
            let unit = machine.load(&format!("b0(a: Array, v: {ty}):\n {store}\n return v"));
            for flags in [0, flag::WATCHED] {
                let array =
                    machine.vm.cell(Header::new(Kind::Array, ClassId::ARRAY).with_flags(flags), &[0, 3 << 32, 0]);
                set_word(array, 1, array + 24);
                assert_eq!(machine.run(&unit, &[array, value]), Ok(value));
                assert_eq!(word(array, 3), value);
                let expected = (flags != 0 && value & tag::IMMEDIATE_MASK == 0).then_some(array);
                assert_eq!(machine.vm.remembered.take(), Vec::from_iter(expected), "{store} of {ty}");
            }
        }
    }
}
