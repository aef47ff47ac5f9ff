//! Whatever the nesting of control flow, the compiler's output has the shape that both tiers rely on.

use super::{Options, compile};
use crate::iseq::{self, Insn, Iseq};
use crate::object::Symbols;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// `X` and `Y` stand for expressions.
const FORMS: &[&str] = &[
    "begin; X; rescue A, *list => error; Y; retry if c; end",
    "begin; X; rescue; Y; else; 1; end",
    "begin; X; ensure; Y; end",
    "(X rescue Y)",
    "(while X do Y end)",
    "(begin; X; end until Y)",
    "(for a, b in X do Y end)",
    "each(X) { |a, (b, *c), d = 1| Y }",
    "->(a, k: 1) { X; Y }",
    "(if X && !Y then 1 end)",
    "(X || Y)",
    "[X, *Y, { **X }]",
    "call(X, *Y, k: X, &Y)",
    "Thing.new(X, Y)",
    "(a, (b, *c), X.d, e[1] = Y, X)",
    "(X&.name ||= Y)",
    "(X[*list] += Y)",
    "(case X; when 1, :a then Y; else X; end)",
    "(case X; in [1, *] | { k: 1 } if c then Y; in [*, 2, *] then 3; end)",
    "(X => [Integer, { k: [_, *] }]; Y)",
    "defined?(X.call(Y))",
    "\"#{X} #{Y}\"",
    "(1 if (X)..(Y))",
];

const LEAVES: &[&str] =
    &["a", "(1)", "(nil)", "(break 1 if c)", "(next 2 if c)", "(redo if c)", "(return 3 if c)", "(c ? (return) : 4)"];

fn expressions() -> impl Strategy<Value = String> {
    proptest::sample::select(LEAVES).prop_map(String::from).prop_recursive(4, 24, 2, |inner| {
        (proptest::sample::select(FORMS), inner.clone(), inner).prop_map(|(form, x, y)| {
            form.split('X')
                .map(|piece| piece.replace('Y', &format!("({y})")))
                .collect::<Vec<_>>()
                .join(&format!("({x})"))
        })
    })
}

fn check(iseq: &Iseq) {
    let depths = iseq::stack_depths(iseq);
    for (at, insn) in iseq.insns.iter().enumerate() {
        assert!(depths[at].is_some_and(|depth| depth as usize <= iseq.max_stack), "{at} is dead or too deep");
        let Some(header) = insn.target().map(|target| target.index()).filter(|&target| target <= at) else { continue };
        assert!(matches!(insn, Insn::Jump { .. }), "{at} branches backwards");
        let enters = |target: iseq::Label| (header + 1..=at).contains(&target.index());
        assert!(
            !iseq.insns[..header].iter().filter_map(|insn| insn.target()).any(enters),
            "{header} is not the only way in"
        );
    }
    iseq.children.iter().for_each(|child| check(child));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn loops_are_entered_at_their_headers(body in expressions()) {
        let source = format!("def m(a); while c; p({body}); {body}; end; end");
        let compiled = compile(source.as_bytes(), &Options::default(), &Symbols::default());
        check(&compiled.unwrap_or_else(|error| panic!("{}", error.message)).script.root);
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let refusal = |source: String| {
        compile(source.as_bytes(), &Options::default(), &Symbols::default()).expect_err("too much").message
    };
    assert!(refusal(format!("a{}", " + a".repeat(1_000_000))).contains("nested too deeply"));
    assert!(refusal("(".repeat(100_000)).len() < 200);
    assert!(refusal(format!("call({})", "1, ".repeat(70_000))).contains("too many arguments"));
}
