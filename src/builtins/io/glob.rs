//! Finding the files that a pattern names. One walk carries every position in the pattern that is still possible.

use super::path::{Path, os_path};
use super::wildcard::{Flags, Matcher};
use crate::builtins::prelude::*;
use std::fs::FileType;
use std::os::unix::ffi::OsStringExt;

#[derive(PartialEq)]
enum Segment<'a> {
    Plain(&'a [u8]),
    Wildcard(&'a [u8]),
    /// `**/`
    Descend,
    /// The end of a pattern that ends in a slash.
    Directory,
    End,
}

struct Walk<'a> {
    heap: &'a Heap,
    matcher: Matcher,
    segments: Vec<Segment<'a>>,
    /// How much of each path is the `base:` directory, which results leave out.
    base_length: usize,
    sorts: bool,
    found: Array,
}

fn segments(pattern: &[u8]) -> Vec<Segment<'_>> {
    let (mut segments, mut parts) = (Vec::new(), pattern.split(|&byte| byte == b'/').peekable());
    while let Some(part) = parts.next() {
        match (part, parts.peek()) {
            (b"", None) => segments.push(Segment::Directory),
            (b"" | b"**", Some(_)) if segments.last() == Some(&Segment::Descend) => {}
            (b"**", Some(_)) => segments.push(Segment::Descend),
            _ if part.iter().any(|byte| b"*?[".contains(byte)) => segments.push(Segment::Wildcard(part)),
            _ => segments.push(Segment::Plain(part)),
        }
    }
    segments.push(Segment::End);
    segments
}

impl Walk<'_> {
    fn next(&self, position: usize) -> (usize, &Segment<'_>) {
        let position = position + usize::from(self.segments[position] == Segment::Descend);
        (position, &self.segments[position])
    }

    /// `prefix` is empty or ends in a slash. `kind` is what a listing said of the file that it names.
    fn visit(&self, prefix: &mut Vec<u8>, positions: &[usize], kind: Option<FileType>, lists_dot: bool) {
        let reaches = |end| positions.iter().any(|&position| *self.next(position).1 == end);
        let own_path = &prefix[..prefix.len().saturating_sub(1)];
        if reaches(Segment::End) && (kind.is_some() || os_path(own_path).symlink_metadata().is_ok()) {
            self.report(own_path);
        }
        let is_directory = kind.filter(|kind| !kind.is_symlink()).map(|kind| kind.is_dir());
        if reaches(Segment::Directory) && is_directory.unwrap_or_else(|| os_path(prefix).is_dir()) {
            self.report(prefix);
        }
        let length = prefix.len();
        match positions {
            _ if is_directory == Some(false) => {}
            &[only] if let Segment::Plain(name) = self.segments[only] => {
                let mut bytes = name.iter();
                while let Some(byte) = bytes.next() {
                    let escapes = *byte == b'\\' && !self.matcher.flags.contains(Flags::NOESCAPE);
                    prefix.extend(if escapes { bytes.next() } else { Some(byte) });
                }
                prefix.push(b'/');
                self.visit(prefix, &[only + 1], None, lists_dot);
            }
            _ if positions.iter().all(|&at| matches!(self.segments[at], Segment::End | Segment::Directory)) => {}
            _ => {
                let descends = positions.iter().any(|&at| self.segments[at] == Segment::Descend);
                let lists_dot = lists_dot && (!descends || self.matcher.flags.contains(Flags::DOTMATCH));
                for (name, kind) in self.entries(prefix, lists_dot) {
                    let further = self.advance(positions, &name, kind);
                    if !further.is_empty() {
                        prefix.truncate(length);
                        prefix.extend(name.iter().chain(b"/"));
                        self.visit(prefix, &further, kind, false);
                    }
                }
            }
        }
    }

    fn entries(&self, prefix: &[u8], lists_dot: bool) -> Vec<(Vec<u8>, Option<FileType>)> {
        let Ok(listing) = os_path(if prefix.is_empty() { b"." } else { prefix }).read_dir() else { return Vec::new() };
        let listed = listing.flatten().map(|entry| (entry.file_name().into_vec(), entry.file_type().ok()));
        let mut entries: Vec<_> = lists_dot.then(|| (b".".to_vec(), None)).into_iter().chain(listed).collect();
        if self.sorts {
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        }
        entries
    }

    /// The positions that hold inside the entry with this name.
    fn advance(&self, positions: &[usize], name: &[u8], kind: Option<FileType>) -> Vec<usize> {
        let mut further = Vec::new();
        for &position in positions {
            let (next, segment) = self.next(position);
            if next != position && kind.is_some_and(|kind| kind.is_dir()) && self.matcher.matches_name(b"*", name) {
                further.push(position);
            }
            if matches!(segment, Segment::Plain(pattern) | Segment::Wildcard(pattern) if self.matcher.matches_name(pattern, name))
            {
                further.push(next + 1);
            }
        }
        further.sort_unstable();
        further.dedup();
        further
    }

    fn report(&self, path: &[u8]) {
        let shown = if path.len() > self.base_length { &path[self.base_length..] } else { b"/" };
        self.found.push(self.heap, self.heap.string(shown, self.matcher.encoding));
    }
}

/// Adds the matches to `found`.
#[primitive]
fn dir_glob(heap: &Heap, found: Array, Path(pattern): Path, flags: i64, base: Option<Path>, sorts: bool) {
    let own = Some(pattern.encoding()).filter(|&encoding| encoding != Encoding::US_ASCII);
    let encoding = own.unwrap_or_else(|| crate::builtins::encoding::defaults(heap).0);
    let matcher = Matcher { flags: Flags::from_bits_truncate(flags) - Flags::CASEFOLD, encoding };
    for pattern in matcher.expand_braces(pattern.bytes(heap)).iter().filter(|pattern| !pattern.is_empty()) {
        let base = base.filter(|base| !base.0.is_empty() && !pattern.starts_with(b"/"));
        let mut prefix = base.map(|base| [base.0.bytes(heap), b"/"].concat()).unwrap_or_default();
        let walk = Walk { heap, matcher, segments: segments(pattern), base_length: prefix.len(), sorts, found };
        if walk.segments.len() <= libc::PATH_MAX as usize / 2 {
            walk.visit(&mut prefix, &[0], None, true);
        }
    }
}
