//! Type tests, for random pairs of a known and a wanted type, on a value of every sort.

use crate::machine::{Machine, Random};
use rutile_jit::layout::{ClassId, Header, Kind, ShapeId, tag};

const SCALARS: [&str; 8] = ["Nil", "False", "True", "Undefined", "Fixnum", "Symbol", "Float", "Bignum"];
const OBJECTS: [&str; 6] = ["Heap", "Array", "Array:_", "Object:_", "Object:40", "Env:0"];

/// Each with the members of a type that hold it.
fn samples(machine: &Machine) -> Vec<(u64, &'static [&'static str])> {
    let object = |kind, class| machine.vm.cell(Header::new(kind, ClassId(class)), &[]);
    vec![
        (tag::NIL, &["Nil"]),
        (tag::FALSE, &["False"]),
        (tag::TRUE, &["True"]),
        (tag::UNDEFINED, &["Undefined"]),
        (tag::fixnum(0), &["Fixnum"]),
        (tag::fixnum(-5), &["Fixnum"]),
        (tag::SYMBOL, &["Symbol"]),
        (77 << tag::SYMBOL_SHIFT | tag::SYMBOL, &["Symbol"]),
        (machine.vm.float(1.5), &["Float"]),
        (machine.vm.float(0.0), &["Float"]),
        (machine.vm.integer(1 << 70), &["Bignum"]),
        (object(Kind::Array, ClassId::ARRAY.0), &["Heap", "Array", "Array:_"]),
        (object(Kind::Array, 50), &["Heap", "Array:_"]),
        (object(Kind::Object, 40), &["Heap", "Object:_", "Object:40"]),
        (object(Kind::Object, 41), &["Heap", "Object:_"]),
        (object(Kind::Env, 0), &["Heap", "Env:0"]),
        (object(Kind::Slots, 0), &["Heap"]),
    ]
}

fn random_type(random: &mut Random) -> Vec<&'static str> {
    let odds = 1 + random.below(6);
    let mut members: Vec<_> = SCALARS.into_iter().filter(|_| random.below(odds) == 0).collect();
    if members.is_empty() || random.below(3) > 0 {
        members.push(OBJECTS[random.below(OBJECTS.len() + 3).saturating_sub(3)]);
    }
    members
}

#[test]
fn guards_branches_and_booleans_agree_with_the_lattice() {
    let (mut machine, mut random) = (Machine::new(), Random(6));
    let samples = samples(&machine);
    for _ in 0..300 {
        let (known, wanted) = (random_type(&mut random), random_type(&mut random));
        let (start, ty) = (format!("b0(v: {}):\n s = state[f0 pc0]", known.join("|")), wanted.join("|"));
        let units = [
            format!("{start}\n g = guard[{ty}] v @s\n return #true"),
            format!("{start}\n c = is[{ty}] v\n r = box_bool c\n return r"),
            format!("{start}\n c = is[{ty}] v\n n = not c\n check_not n @s\n return #true"),
            format!("{start}\n c = is[{ty}] v\n branch c, b1, b2\n b1 cold:\n return #true\n b2:\n return #false"),
        ]
        .map(|text| machine.load(&text));
        let truthy = machine.load(&format!("{start}\n c = truthy v\n r = box_bool c\n return r"));
        for &(value, members) in samples.iter().filter(|sample| sample.1.iter().any(|member| known.contains(member))) {
            let expected = tag::boolean(members.iter().any(|member| wanted.contains(member)));
            for unit in &units {
                assert_eq!(machine.run(unit, &[value]).unwrap_or(tag::FALSE), expected, "{members:?} {known:?} {ty}");
            }
            assert_eq!(machine.run(&truthy, &[value]), Ok(tag::boolean(value != tag::NIL && value != tag::FALSE)));
        }
    }
}

#[test]
fn a_float_guard_that_unboxes_still_refuses_the_rest() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(v: Any):\n s = state[f0 pc0]\n g = guard[Float] v @s\n f = unbox_float g\n r = box_float f\n return r",
    );
    for (value, members) in samples(&machine) {
        assert_eq!(machine.run(&unit, &[value]).is_ok(), members == ["Float"]);
    }
}

#[test]
fn class_shape_and_flags() {
    let mut machine = Machine::new();
    for known in ["Any", "Object:40"] {
        let unit = machine.load(&format!(
            "b0(v: {known}):\n s = state[f0 pc0]\n g = guard[Object:40] v @s\n h = guard_shape[40000] g @s
             i = guard_flags_clear[6] h @s\n return i"
        ));
        for (class, shape, flags, passes) in
            [(40, 40000, 0xf9, true), (40, 40001, 0, false), (40, 40000, 4, false), (0x1_0028, 40000, 0, false)]
        {
            let header = Header::new(Kind::Object, ClassId(class)).with_shape(ShapeId(shape)).with_flags(flags);
            let object = machine.vm.cell(header, &[]);
            if class == 40 || known == "Any" {
                assert_eq!(machine.run(&unit, &[object]).ok(), passes.then_some(object));
            }
        }
    }
}

#[test]
fn identity() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(a: Any, b: Any):\n s = state[f0 pc0]\n g = guard_same[#7] a @s\n c = same g, b\n r = box_bool c\n return r",
    );
    let run = |a, b| machine.run(&unit, &[tag::fixnum(a), tag::fixnum(b)]).ok();
    assert_eq!([run(7, 7), run(7, 8), run(8, 8)], [Some(tag::TRUE), Some(tag::FALSE), None]);
}
