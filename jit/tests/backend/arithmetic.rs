//! Every arithmetic operation against Rust's own, on seeded random operands.

use crate::machine::{Machine, Random, exact, integer_of, word};
use rutile_jit::layout::tag;

const ROUNDS: usize = 2000;

fn as_fixnum(number: i128) -> Option<i64> {
    i64::try_from(number).ok().filter(|number| (tag::FIXNUM_MIN..=tag::FIXNUM_MAX).contains(number))
}

fn floor_div(a: i64, b: i64) -> i64 {
    a / b - i64::from(a % b != 0 && (a < 0) != (b < 0))
}

type Operand = fn(&mut Random) -> i64;

/// Tries `r = NAME a, b` with `b` in a register, and as each of many constants. The model says `None` for an exit.
fn check(name: &str, operand: Operand, divides: bool, model: impl Fn(i64, i64) -> Option<i64>) {
    let (mut machine, mut random) = (Machine::new(), Random(1));
    let state = if name == "checked_mul" { " @s" } else { "" };
    let mut constants: Vec<_> = (-3..=12).chain([1_000_000_007]).map(Some).collect();
    constants.extend((0..30).map(|_| Some(operand(&mut random))));
    for constant in constants.into_iter().chain([None]).filter(|&constant| !divides || constant != Some(0)) {
        let right = constant.map_or("b".to_owned(), |constant| constant.to_string());
        let unit = machine.load_int_body(&format!("r = {name} a, {right}{state}"));
        for _ in 0..if constant.is_some() { ROUNDS / 8 } else { ROUNDS } {
            let (a, b) = (operand(&mut random), constant.unwrap_or_else(|| operand(&mut random)));
            if !divides || b != 0 {
                assert_eq!(machine.run_int_body(&unit, a, b), model(a, b), "{name} {a}, {b} as {right}");
            }
        }
    }
}

#[test]
fn wrapping_operations() {
    check("add", Random::int, false, |a, b| Some(a.wrapping_add(b)));
    check("sub", Random::int, false, |a, b| Some(a.wrapping_sub(b)));
    check("mul", Random::int, false, |a, b| Some(a.wrapping_mul(b)));
    check("min", Random::int, false, |a, b| Some(a.min(b)));
    check("max", Random::int, false, |a, b| Some(a.max(b)));
}

#[test]
fn bit_operations() {
    check("and", Random::int, false, |a, b| Some(a & b));
    check("or", Random::int, false, |a, b| Some(a | b));
    check("xor", Random::int, false, |a, b| Some(a ^ b));
    check("shl", Random::int, false, |a, b| Some(a.wrapping_shl(b as u32)));
    check("shr", Random::int, false, |a, b| Some(a.wrapping_shr(b as u32)));
    check("unsigned_shr", Random::int, false, |a, b| Some((a as u64).wrapping_shr(b as u32) as i64));
}

#[test]
fn division() {
    check("floor_div", Random::fixnum, true, |a, b| Some(floor_div(a, b)));
    check("floor_mod", Random::fixnum, true, |a, b| Some(a - floor_div(a, b) * b));
    check("unsigned_div", Random::int, true, |a, b| Some((a as u64 / b as u64) as i64));
    check("unsigned_mod", Random::int, true, |a, b| Some((a as u64 % b as u64) as i64));
}

#[test]
fn checked_multiplication() {
    check("checked_mul", Random::int, false, |a, b| as_fixnum(i128::from(a) * i128::from(b)));
}

fn check_body(body: &str, operand: Operand, model: impl Fn(i64, i64) -> Option<i64>) {
    let (mut machine, mut random) = (Machine::new(), Random(2));
    let unit = machine.load_int_body(body);
    for _ in 0..ROUNDS {
        let (a, b) = (operand(&mut random), operand(&mut random));
        assert_eq!(machine.run_int_body(&unit, a, b), model(a, b), "{body} with {a}, {b}");
    }
}

#[test]
fn range_guards() {
    let narrow = "x = guard_fixnum_range a @s";
    check_body("r = guard_fixnum_range a @s", Random::int, |a, _| as_fixnum(a.into()));
    check_body("r = guard_index a, 9 @s", Random::int, |a, _| (0..9).contains(&a).then_some(a));
    check_body(&format!("{narrow}\n r = checked_mul x, b @s"), Random::fixnum, |a, b| {
        as_fixnum(i128::from(a) * i128::from(b))
    });
    for (name, step, sign) in [("add", 1, 1), ("add", -2, 1), ("sub", 2, -1), ("sub", -1, -1)] {
        let body = format!("{narrow}\n y = {name} x, {step}\n r = guard_fixnum_range y @s");
        check_body(&body, Random::fixnum, |a, _| as_fixnum(i128::from(a) + step * sign));
    }
}

#[test]
fn unary_operations() {
    check_body("r = abs a", Random::int, |a, _| Some(a.wrapping_abs()));
    check_body("r = leading_zeros a", Random::int, |a, _| Some(a.leading_zeros().into()));
    check_body("x = box_int a\n r = unbox_int x", Random::fixnum, |a, _| Some(a));
    check_body("x = box_int a\n r = raw_bits x", Random::fixnum, |a, _| Some(tag::fixnum(a) as i64));
    check_body("x = int_to_float a\n r = float_to_int x @s", Random::int, |a, _| as_fixnum(a as f64 as i128));
}

fn comparisons<T: PartialOrd>(a: T, b: T) -> [bool; 6] {
    [a == b, a != b, a < b, a <= b, a > b, a >= b]
}

const COMPARISONS: [&str; 6] = ["equal", "not_equal", "less", "less_or_equal", "greater", "greater_or_equal"];

#[test]
fn integer_comparisons() {
    for (index, name) in COMPARISONS.into_iter().enumerate() {
        let holds = |a, b| comparisons(a, b)[index];
        let operand: Operand = |random| random.int() % 3;
        check_body(&format!("c = {name} a, b\n r = select c, a, 7"), operand, |a, b| {
            Some(if holds(a, b) { a } else { 7 })
        });
        check_body(&format!("c = {name} a, b\n check c @s\n r = add a, b"), operand, |a, b| {
            holds(a, b).then_some(a + b)
        });
    }
}

fn float_of(value: u64) -> f64 {
    let is_flonum = value & tag::FLONUM_MASK == tag::FLONUM;
    let decoded = value.rotate_right(tag::FLONUM_ROTATION).wrapping_sub(tag::FLONUM_BIAS);
    f64::from_bits(if is_flonum { decoded } else { word(value, 1) })
}

/// The body takes `x` and `y`, and leaves a value in `r`.
fn check_floats(body: &str, expect: impl Fn(&Machine, f64, f64, Option<u64>)) {
    let (mut machine, mut random) = (Machine::new(), Random(3));
    let unit = machine.load(&format!(
        "b0(a: Any, b: Float):\n s = state[f0 pc0]\n g = guard[Float] a @s\n x = unbox_float g\n y = unbox_float b
         {body}\n return r"
    ));
    for _ in 0..ROUNDS {
        let (a, b) = (random.float(), random.float());
        expect(&machine, a, b, machine.run(&unit, &[machine.vm.float(a), machine.vm.float(b)]).ok());
    }
}

#[test]
fn float_arithmetic_and_boxing() {
    type Model = fn(f64, f64) -> f64;
    let operations: [(&str, Model); 10] = [
        ("float_add x, y", |a, b| a + b),
        ("float_sub x, y", |a, b| a - b),
        ("float_mul x, y", |a, b| a * b),
        ("float_mul x, 0.1", |a, _| a * 0.1),
        ("float_div x, y", |a, b| a / b),
        ("float_neg x", |a, _| -a),
        ("float_abs x", |a, _| a.abs()),
        ("float_sqrt x", |a, _| a.sqrt()),
        ("float_floor x", |a, _| a.floor()),
        ("float_ceil x", |a, _| a.ceil()),
    ];
    for (operation, model) in operations {
        check_floats(&format!("z = {operation}\n r = box_float z"), |machine, a, b, result| {
            let (boxed, expected) = (result.unwrap(), model(a, b));
            let actual = float_of(boxed);
            assert!(
                actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan(),
                "{operation} {a} {b}"
            );
            assert_eq!(boxed & tag::FLONUM_MASK, machine.vm.float(expected) & tag::FLONUM_MASK);
            assert_eq!(boxed == machine.vm.float_zero.get(), expected.to_bits() == 0);
        });
    }
}

#[test]
fn float_comparisons_with_nan() {
    for (index, name) in COMPARISONS.into_iter().enumerate() {
        for (check, wanted) in [("check", true), ("check_not", false)] {
            let body = format!("c = float_{name} x, y\n {check} c @s\n n = not c\n r = box_bool n");
            check_floats(&body, |_, a, b, result| {
                assert_eq!(
                    result,
                    (comparisons(a, b)[index] == wanted).then_some(tag::boolean(!wanted)),
                    "{name} {a} {b}"
                );
            });
        }
    }
}

#[test]
fn floats_truncate_or_exit() {
    check_floats("i = float_to_int x @s\n r = box_int i", |_, a, _, result| {
        assert_eq!(result, as_fixnum(a as i128).filter(|_| !a.is_nan()).map(tag::fixnum), "{a}");
    });
}

#[test]
fn numbers_become_floats() {
    let mut machine = Machine::new();
    let unit = machine.load("b0(a: Fixnum|Float):\n x = number_to_float a\n r = box_float x\n return r");
    for (value, expected) in [(tag::fixnum(-3), -3.0), (machine.vm.float(2.5), 2.5), (machine.vm.float(1e300), 1e300)] {
        assert_eq!(machine.run(&unit, &[value]).map(float_of), Ok(expected));
    }
}

#[test]
fn integers_of_any_size() {
    let (mut machine, mut random) = (Machine::new(), Random(4));
    for (op, name) in ["add", "sub", "mul", "and", "or", "xor", "shl", "shr", "mod"].into_iter().enumerate() {
        let unit =
            machine.load(&format!("b0(a: Fixnum|Bignum, b: Fixnum|Bignum):\n r = integer[{name}] a, b\n return r"));
        for _ in 0..ROUNDS {
            let (a, b) = (i128::from(random.int()), i128::from(random.int()));
            let b = if op >= 6 { b.rem_euclid(63) + 1 } else { b };
            let result = machine.run(&unit, &[machine.vm.integer(a), machine.vm.integer(b)]).unwrap();
            assert_eq!(integer_of(result), exact(op, a, b), "{name} {a}, {b}");
            assert_eq!(result & 1 == 1, as_fixnum(exact(op, a, b)).is_some());
        }
    }
}

#[test]
fn unsigned_words() {
    let (mut machine, mut random) = (Machine::new(), Random(5));
    let mut load = |step| {
        machine.load(&format!("b0(a: Fixnum|Bignum):\n s = state[f0 pc0]\n x = {step}\n r = box_unsigned x\n return r"))
    };
    let (low_bits, guarded) = (load("low_bits a"), load("guard_unsigned a @s"));
    for _ in 0..ROUNDS {
        let number = i128::from(random.int()) << random.below(3);
        let run = |unit| machine.run(unit, &[machine.vm.integer(number)]).ok();
        assert_eq!(run(&low_bits).map(integer_of), Some(i128::from(number as u64)));
        assert_eq!(run(&low_bits).unwrap() & 1 == 1, as_fixnum(i128::from(number as u64)).is_some());
        assert_eq!(run(&guarded).map(integer_of), u64::try_from(number).ok().map(i128::from));
    }
}
