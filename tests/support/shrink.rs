//! Makes a failing Ruby program smaller, for as long as it still fails.

use std::ops::Range;

/// The longest run of lines that is dropped at once.
const MAX_LINES: usize = 8;

pub fn shrink(mut source: String, still_fails: impl Fn(&str) -> bool) -> String {
    loop {
        let before = source.len();
        let mut index = 0;
        while let Some((range, replacement)) = cuts(&source).into_iter().nth(index) {
            let smaller = [&source[..range.start], &replacement, &source[range.end..]].concat();
            if smaller.len() < source.len() && still_fails(&smaller) { source = smaller } else { index += 1 }
        }
        if source.len() == before {
            return source;
        }
    }
}

/// Stretches of the source with what to try in their place: lines go, and a group becomes a number or a group inside it.
fn cuts(source: &str) -> Vec<(Range<usize>, String)> {
    let starts: Vec<_> = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let lines = (1..=MAX_LINES).rev().flat_map(|count| starts.windows(count + 1).map(move |run| run[0]..run[count]));
    // A loop that lost its counter would never end.
    let mut cuts: Vec<_> = lines
        .filter(|run| source[run.clone()].contains("until") || !source[run.clone()].contains(" -= 1\n"))
        .map(|run| (run, String::new()))
        .collect();
    let groups = groups(source);
    for group in groups.iter().filter(|group| !source[..group.start].ends_with("while ")) {
        cuts.push((group.clone(), "(1)".into()));
        let inner = groups.iter().filter(|inner| group.start < inner.start && inner.end < group.end);
        cuts.extend(inner.take(2).map(|inner| (group.clone(), source[inner.clone()].into())));
    }
    cuts
}

/// What stands in parentheses, with them, outermost first.
fn groups(source: &str) -> Vec<Range<usize>> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, bracket) in source.match_indices(['(', ')']) {
        if bracket == "(" { open.push(at) } else { groups.extend(open.pop().map(|start| start..at + 1)) }
    }
    groups.sort_by_key(|group| group.start);
    groups
}

#[test]
fn keeps_only_what_the_failure_needs() {
    let source = "a = 1\nb = ((2) + ((3) * (fault)))\nc = (4)\n";
    assert_eq!(shrink(source.into(), |source| source.contains("fault")), "b = (fault)\n");
}
