//! Properties of the engine. What particular patterns match is tested from Ruby, against CRuby's answers.

use std::ops::ControlFlow;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::bytes::{ByteSet, Scanner};
use super::{Charset, Direction, Interrupted, Options, Regex, Scratch, Search};

fn regex(source: &str) -> Regex {
    Regex::new(source.as_bytes(), Options::default(), Charset::Utf8).unwrap().0
}

fn forward(text: &str) -> Search<'_> {
    Search { text: text.as_bytes(), ascii: text.is_ascii(), start: 0, direction: Direction::Forward }
}

fn offsets(regex: &Regex, search: Search<'_>) -> Option<Vec<usize>> {
    let mut scratch = Scratch::default();
    regex.search(search, &mut scratch, &mut || ControlFlow::Continue(())).unwrap().then(|| scratch.offsets().to_vec())
}

fn patterns() -> impl Strategy<Value = String> {
    const ATOMS: [&str; 16] =
        ["a", "b", "ab", "é", ".", "[ab]", "[^a]", r"\w", r"\p{L}", " ", "^", "$", r"\b", r"\z", "(?<=a)", "(?i:B)"];
    const SHAPES: [&str; 14] = [
        "XY",
        "XYX",
        "(?:X|Y)",
        "(?:X|Y|b)",
        "(X)",
        "(?:X)*",
        "(?:X)+",
        "(?:X)?",
        "(?:X)+?",
        "(?:X)*?Y",
        "(?:X){2,3}",
        "(?>X)",
        "(?=X)Y",
        "(?!X)Y",
    ];
    prop::sample::select(&ATOMS).prop_map(String::from).prop_recursive(4, 16, 2, |inner| {
        (prop::sample::select(&SHAPES), inner.clone(), inner)
            .prop_map(|(shape, x, y)| shape.replace('X', &x).replace('Y', &y))
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_program_of_a_pattern_finds_the_same_match(source in patterns(), text in "[aab \n]{0,20}|[aabé ]{0,20}") {
        let (regex, search) = (regex(&source), forward(&text));
        let found = offsets(&regex, search);
        prop_assert_eq!(&found, &offsets(&regex, Search { ascii: false, ..search }));

        let mut starts = (0..=text.len()).filter(|&start| text.is_char_boundary(start));
        let unfiltered = starts.find_map(|start| offsets(&regex, Search { start, direction: Direction::Anchored, ..search }));
        prop_assert_eq!(&found, &unfiltered);

        regex.waste.set(usize::MAX);
        prop_assert_eq!(&found, &offsets(&regex, search));
        regex.waste.set(0);

        let mut scratch = Scratch::default();
        let memoized = regex.search_memoizing(search, &mut scratch, &mut || ControlFlow::Continue(())).unwrap();
        prop_assert_eq!(found, memoized.then(|| scratch.offsets().to_vec()));
    }

    #[test]
    fn a_scanner_stops_at_the_first_stranger(ranges: Vec<(u8, u8)>, count in 0..6_usize, text: Vec<u8>, at: usize) {
        let set = ranges.iter().take(count).fold(ByteSet::EMPTY, |set, &(a, b)| set | ByteSet::range(a.min(b), a.max(b)));
        let at = at % (text.len() + 1);
        let members = text[at..].iter().take_while(|&&byte| set.contains(byte.into())).count();
        prop_assert_eq!(Scanner::new(set).skip(&text, at), at + members);
    }

    #[test]
    fn no_pattern_or_subject_panics(source in r"[ab1-2é()()\[\]{},|*+?\\\\^$.<>=!~:&kgpuxKXG-]{0,12}", text: Vec<u8>) {
        for charset in [Charset::Utf8, Charset::Binary, Charset::ShiftJis] {
            if let Ok((regex, _)) = Regex::new(source.as_bytes(), Options::default(), charset) {
                let found = offsets(&regex, Search { text: &text, ascii: false, ..forward("") });
                prop_assert!(found.is_none_or(|found| found[0] <= found[1] && found[1] <= text.len()));
            }
        }
    }
}

#[test]
fn work_is_linear_without_backreferences() {
    let text = "a".repeat(20_000) + "!";
    for source in [
        r"^(a*)*$",
        r"(a|a)+\d",
        r"(?:a?){9}a*a*\d",
        r"(?>a*a)\d",
        r"(?:(?=a*)a)*\d",
        r"(?:(?!a*\d)a)*\d",
        r"(a*)*\g<1>*\d",
        r"(()|()|a|())*\d",
    ] {
        let mut polls = 0..200;
        let mut poll = || polls.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        assert_eq!(regex(source).search(forward(&text), &mut Scratch::default(), &mut poll), Ok(false), "{source}");
    }
}

#[test]
fn a_pattern_that_fails_expensively_gets_a_sieve() {
    let (regex, text) = (regex(r"^(a*)*$"), "a".repeat(20_000) + "!");
    assert_eq!(offsets(&regex, forward(&text)), None);
    assert_eq!(regex.search(forward(&text), &mut Scratch::default(), &mut || ControlFlow::Break(())), Ok(false));
    assert_eq!(offsets(&regex, forward("!\naa")).map(|found| found[0]..found[1]), Some(2..4));
}

#[test]
fn the_poll_ends_an_exponential_search() {
    let text = "a".repeat(100) + "!";
    let outcome = regex(r"^(a*)*\1$").search(forward(&text), &mut Scratch::default(), &mut || ControlFlow::Break(()));
    assert_eq!(outcome, Err(Interrupted));
}

#[test]
fn deep_nesting_needs_no_native_stack() {
    let search = || {
        let nested = "(?:b|".repeat(4000) + "a" + &")".repeat(4000);
        assert_eq!(offsets(&regex(&nested), forward("a")), Some(vec![0, 1]));
        let balanced = "(".repeat(50_000) + &")".repeat(50_000);
        assert_eq!(offsets(&regex(r"\(\g<0>?\)"), forward(&balanced)), Some(vec![0, 100_000]));
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(search).unwrap().join().unwrap();
}
