//! The source tree is as docs/architecture.md describes it.

mod support;

use std::collections::BTreeSet;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MAX_LINES: usize = 900;

/// Each row of the table of folders: a module, and those that it may use.
fn layers() -> Vec<(String, Vec<String>)> {
    let page = support::read(&Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("| `src/")?.split_once('`')?;
        let uses = rest.rsplit('|').nth(1)?.split('`').skip(1).step_by(2);
        Some((name.trim_end_matches(".rs").to_owned(), uses.map(str::to_owned).collect()))
    });
    rows.collect()
}

/// The first word of each path that starts at the crate's root.
fn roots(source: &str) -> impl Iterator<Item = &str> {
    let paths = source.split("crate::").skip(1);
    let grouped = paths.flat_map(|path| match path.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap_or(group).split(',').collect(),
        None => vec![path],
    });
    grouped.filter_map(|path| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

#[test]
fn the_table_of_folders_lists_every_module() {
    let entries = std::fs::read_dir(Path::new(ROOT).join("src")).unwrap();
    let names = entries.map(|entry| entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned());
    let present: BTreeSet<_> = names.filter(|name| name != "lib" && name != "main").collect();
    assert_eq!(present, layers().into_iter().map(|layer| layer.0).collect());
}

#[test]
fn imports_follow_the_table_of_folders() {
    let (layers, mut faults) = (layers(), Vec::new());
    let is_module = |name: &str| layers.iter().any(|layer| layer.0 == name);
    for path in support::files(&Path::new(ROOT).join("src"), "rs") {
        let folder = path.strip_prefix(ROOT).unwrap().iter().nth(1).map(Path::new).and_then(Path::file_stem).unwrap();
        // The macros only write paths, for the code that they expand to.
        let Some((own, uses)) = layers.iter().find(|layer| *layer.0 == *folder && layer.0 != "macros") else {
            continue;
        };
        let source = support::read(&path).unwrap();
        let used: BTreeSet<_> = roots(&source).filter(|name| is_module(name) && name != own).collect();
        let forbidden = used.into_iter().filter(|name| !uses.iter().any(|allowed| allowed == name));
        faults.extend(forbidden.map(|name| format!("{} uses {name}", path.display())));
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn source_files_are_short_and_start_with_what_they_are_for() {
    let mut faults = Vec::new();
    for (folder, extension, header) in [("src", "rs", "//!"), ("jit/src", "rs", "//!"), ("src", "rb", "#")] {
        for path in support::files(&Path::new(ROOT).join(folder), extension) {
            let source = support::read(&path).unwrap();
            faults.extend((!source.starts_with(header) || source.lines().count() > MAX_LINES).then_some(path));
        }
    }
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    let pages =
        support::files(&Path::new(ROOT).join("docs"), "md").into_iter().chain([Path::new(ROOT).join("README.md")]);
    for page in pages {
        let text = support::read(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| link.ends_with(".md")) {
            assert!(page.with_file_name(link).exists(), "{} links to {link}", page.display());
        }
    }
}
