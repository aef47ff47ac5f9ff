//! Finds and reads the main program.

use super::options::{Action, Options, Origin, Refusal, Result, Word, text};
use std::ffi::OsStr;
use std::io::{IsTerminal, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

pub struct MainScript {
    /// `-e` and `-` stand for inline code and standard input.
    pub path: Word,
    pub is_file: bool,
    /// There is no script, and a person at a terminal gets a prompt.
    pub is_interactive: bool,
    pub source: Vec<u8>,
    /// How many bytes came before the source, for `-x`.
    pub skipped: usize,
}

pub fn as_path(word: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(word))
}

/// The system's words for an error, without Rust's "(os error 2)".
pub fn reason(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

impl MainScript {
    /// Takes the script's name from the arguments, and adds the switches of its `#!` line to the options.
    pub fn read(options: &mut Options) -> Result<Self> {
        if let Some(source) = options.inline.take() {
            return Ok(Self { path: b"-e".into(), is_file: false, is_interactive: false, source, skipped: 0 });
        }
        if options.arguments.is_empty() && options.action == Action::Run && std::io::stdin().is_terminal() {
            return Ok(Self {
                path: b"-".into(),
                is_file: false,
                is_interactive: true,
                source: Vec::new(),
                skipped: 0,
            });
        }
        let mut path = options.arguments.pop_front().unwrap_or_else(|| b"-".into());
        if options.searches_path {
            path = search_path(&path).unwrap_or(path);
        }
        let mut source = Vec::new();
        let outcome = match &path[..] {
            b"-" => std::io::stdin().read_to_end(&mut source),
            _ => std::fs::File::open(as_path(&path)).and_then(|mut file| file.read_to_end(&mut source)),
        };
        outcome.map_err(|error| Refusal::load(format!("{} -- {}", reason(&error), text(&path))))?;

        // A file that starts as another interpreter's script has its Ruby further down.
        let mut skipped = 0;
        if options.skips_to_shebang || source.starts_with(b"#!") {
            let mut lines = source.split_inclusive(|&byte| byte == b'\n');
            let switches = lines.find_map(|line| {
                shebang_switches(line).or_else(|| {
                    skipped += line.len();
                    None
                })
            });
            let switches = switches.ok_or_else(|| Refusal::load("no Ruby script found in input"))?;
            options.read_more(switches, Origin::Shebang)?;
            source.drain(..skipped);
        }
        Ok(Self { is_file: path != b"-", is_interactive: false, path, source, skipped })
    }
}

/// What follows the interpreter's name, if this is a `#!` line for Ruby.
fn shebang_switches(line: &[u8]) -> Option<&[u8]> {
    let command = line.strip_prefix(b"#!")?;
    let name = ["ruby", "rutile"].iter().filter_map(|name| memchr::memmem::find(command, name.as_bytes())).min()?;
    let switches = memchr::memmem::find(&command[name..], b" -").map_or(command.len(), |at| name + at);
    Some(&command[switches..])
}

fn search_path(name: &[u8]) -> Option<Word> {
    let lists = ["RUBYPATH", "PATH"].into_iter().filter_map(std::env::var_os).collect::<Vec<_>>();
    let mut candidates = lists.iter().flat_map(std::env::split_paths).map(|directory| directory.join(as_path(name)));
    candidates.find(|candidate| candidate.is_file()).map(|found| found.into_os_string().into_vec())
}
