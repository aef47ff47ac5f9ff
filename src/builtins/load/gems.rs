//! Choosing among installed gems without loading RubyGems.

use super::installed::entries;
use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub struct Gem {
    pub name: String,
    version: Vec<u64>,
    is_release: bool,
    pub folders: Vec<PathBuf>,
    specification: PathBuf,
    /// Its folders have joined `$LOAD_PATH`.
    is_active: Cell<bool>,
}

pub fn version_numbers(text: &str) -> Vec<u64> {
    text.split(['.', '+']).map_while(|part| part.parse().ok()).collect()
}

impl Gem {
    /// An installed specification has a line `# stub: name version platform folders` for readers that cannot run it.
    fn read(specification: &Path) -> Option<Self> {
        let mut lines = BufReader::with_capacity(512, std::fs::File::open(specification).ok()?).lines();
        let line = lines.nth(1)?.ok()?;
        let [name, version, _, folders] = line.strip_prefix("# stub: ")?.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (home, full_name) = (specification.parent()?.parent()?, specification.file_stem()?);
        let mut folders: Vec<_> =
            folders.split('\0').map(|folder| home.join("gems").join(full_name).join(folder)).collect();
        // A second such line lists its C extensions.
        if lines.next()?.ok()?.starts_with("# stub: ") {
            let builds = entries(&home.join("extensions")).flat_map(|platform| entries(&platform));
            folders.extend(builds.map(|build| build.join(full_name)).filter(|folder| folder.is_dir()));
        }
        Some(Self {
            name: name.into(),
            version: version_numbers(version),
            is_release: !version.contains(char::is_alphabetic),
            folders,
            specification: specification.into(),
            is_active: Cell::new(false),
        })
    }

    /// Whether its specification has nothing against this version of another gem.
    fn accepts(&self, other: &Self) -> bool {
        let specification = std::fs::read_to_string(&self.specification).unwrap_or_default();
        let start = format!("add_runtime_dependency(%q<{}>", other.name);
        let lists = specification.lines().filter_map(|line| Some(line.split_once(&start)?.1));
        lists.flat_map(|list| list.split('"').skip(1).step_by(2)).all(|requirement| meets(&other.version, requirement))
    }
}

/// For a requirement such as `~> 2.1`.
fn meets(version: &[u64], requirement: &str) -> bool {
    let (operator, bound) = requirement.split_once(' ').unwrap_or(("=", requirement));
    let bound = version_numbers(bound);
    let padded =
        |numbers: &[u64], length| Vec::from_iter(numbers.iter().copied().chain(std::iter::repeat(0)).take(length));
    let (length, fixed) = (version.len().max(bound.len()), bound.len().saturating_sub(1).max(1));
    let order = padded(version, length).cmp(&padded(&bound, length));
    match operator {
        "~>" => order.is_ge() && padded(version, fixed) == padded(&bound, fixed),
        ">=" => order.is_ge(),
        ">" => order.is_gt(),
        "<=" => order.is_le(),
        "<" => order.is_lt(),
        "!=" => order.is_ne(),
        _ => order.is_eq(),
    }
}

/// By name, newest first.
pub fn read_all(specifications: impl Iterator<Item = PathBuf>) -> Vec<Gem> {
    let mut gems: Vec<_> = specifications.filter_map(|path| Gem::read(&path)).collect();
    gems.sort_by(|a, b| (&a.name, b.is_release, &b.version).cmp(&(&b.name, a.is_release, &a.version)));
    gems
}

/// Takes the newest wanted gem that the active ones accept, or failing that the newest. One version of a gem at most
/// is ever active.
pub fn activate(gems: &[Gem], is_wanted: impl Fn(&Gem) -> bool) -> Option<&Gem> {
    let is_active = |gem: &&Gem| gem.is_active.get();
    let mut families =
        gems.chunk_by(|a, b| a.name == b.name).filter(|versions| !versions.iter().any(|gem| is_active(&gem)));
    let versions = families.find_map(|versions| Some(&versions[versions.iter().position(&is_wanted)?..]))?;
    let is_accepted = |gem: &&Gem| is_wanted(gem) && gems.iter().filter(is_active).all(|active| active.accepts(gem));
    let chosen = if versions.len() > 1 { versions.iter().find(is_accepted) } else { None }.unwrap_or(&versions[0]);
    chosen.is_active.set(true);
    Some(chosen)
}

#[cfg(test)]
mod tests {
    #[test]
    fn requirements_mean_what_they_do_to_rubygems() {
        let meets = |version, requirement| super::meets(&super::version_numbers(version), requirement);
        assert!(meets("2.9", "~> 2.1") && meets("2.1.7", "~> 2.1.0") && meets("2.5", "~> 2") && meets("2", "= 2.0.0"));
        assert!(
            !meets("3.0", "~> 2.1") && !meets("2.2", "~> 2.1.0") && !meets("2.10", "< 2.9") && !meets("1", "!= 1.0")
        );
    }
}
