//! `--generate`: the man page and the shells' completions. All are made from the help text, the one list of options.

pub const HELP: &str = include_str!("help.txt");
/// The man page, but for what the help text has.
const MANUAL: &str = include_str!("manual.roff");
/// Where descriptions start in the help text.
const COLUMN: usize = 26;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Document {
    Manual,
    Bash,
    Zsh,
    Fish,
}

impl Document {
    pub const NAMES: [(&str, Self); 4] =
        [("man", Self::Manual), ("bash", Self::Bash), ("zsh", Self::Zsh), ("fish", Self::Fish)];

    pub fn text(self) -> String {
        let entries = entries();
        let switches: Vec<_> = entries.iter().flat_map(Entry::switches).collect();
        match self {
            Self::Manual => manual(&entries),
            Self::Bash => bash(&switches),
            Self::Zsh => zsh(&switches),
            Self::Fish => fish(&switches),
        }
    }
}

/// A row of the help text.
struct Entry {
    section: &'static str,
    /// Such as `-w, -W[LEVEL]`.
    forms: &'static str,
    description: String,
}

fn entries() -> Vec<Entry> {
    let (mut entries, mut section) = (Vec::<Entry>::new(), "");
    for line in HELP.lines() {
        let fits = line.as_bytes().get(COLUMN - 1) == Some(&b' ');
        let (forms, description) = if fits { line.split_at(COLUMN) } else { (line, "") };
        match (forms.trim(), entries.last_mut()) {
            (heading, _) if !line.starts_with(' ') => section = heading.strip_suffix(':').unwrap_or(section),
            ("", Some(entry)) => entry.description = format!("{} {description}", entry.description).trim().into(),
            (forms, _) => entries.push(Entry { section, forms, description: description.into() }),
        }
    }
    entries
}

/// How a switch takes its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Nothing,
    NextWord,
    AfterEquals,
    /// Straight after its letter, or after `=`, if at all.
    Optionally,
}

struct Switch<'a> {
    name: &'static str,
    takes: Takes,
    /// Such as `PATH`.
    placeholder: &'static str,
    /// What its description lists after a colon.
    choices: Vec<&'a str>,
    description: &'a str,
}

impl Entry {
    fn switches(&self) -> impl Iterator<Item = Switch<'_>> {
        self.forms.split(", ").filter(|form| form.starts_with('-')).map(|form| {
            let end = if form.starts_with("--") { form.find([' ', '=', '[']).unwrap_or(form.len()) } else { 2 };
            let (name, rest) = form.split_at(end);
            let takes = match rest.bytes().next() {
                None => Takes::Nothing,
                Some(b' ') => Takes::NextWord,
                Some(b'=') => Takes::AfterEquals,
                Some(_) => Takes::Optionally,
            };
            let list = self.description.rsplit_once(": ").filter(|_| takes == Takes::AfterEquals);
            let choices = list.into_iter().flat_map(|(_, list)| list.split([',', ' ']));
            let choices = choices.filter(|word| !matches!(*word, "" | "or")).collect();
            let placeholder = rest.trim_matches([' ', '=', '[', ']', '.']);
            Switch { name, takes, placeholder, choices, description: &self.description }
        })
    }
}

impl Switch<'_> {
    fn takes_path(&self) -> bool {
        matches!(self.placeholder, "PATH" | "SCRIPT" | "DIRECTORY" | "LIBRARY")
    }
}

fn manual(entries: &[Entry]) -> String {
    let roff = |text: &str| text.replace('\\', "\\e").replace('-', "\\-");
    let sections = entries.chunk_by(|a, b| a.section == b.section).map(|section| {
        let rows = section.iter().map(|entry| format!(".TP\n.B {}\n{}\n", roff(entry.forms), roff(&entry.description)));
        format!(".SS {}\n{}", section[0].section, rows.collect::<String>())
    });
    MANUAL.replace(".\\\" options\n", &sections.collect::<String>())
}

fn bash(switches: &[Switch]) -> String {
    let word =
        |switch: &Switch| format!("{}{}", switch.name, if switch.takes == Takes::AfterEquals { "=" } else { "" });
    let words = switches.iter().map(word).collect::<Vec<_>>().join(" ");
    let lists = switches.iter().filter(|switch| !switch.choices.is_empty());
    let cases: String =
        lists.map(|switch| format!("    {}) words='{}' ;;\n", switch.name, switch.choices.join(" "))).collect();
    format!(
        r#"_rutile() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} switch= words=
  # Bash makes a word of the equals sign.
  if [[ $word == = ]]; then
    switch=${{COMP_WORDS[COMP_CWORD - 1]}} word=
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == = ]]; then
    switch=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  case $switch in
{cases}    '') [[ $word == -* ]] && words='{words}' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace; fi
}}
complete -o default -F _rutile rutile
"#
    )
}

fn zsh(switches: &[Switch]) -> String {
    let specs = switches.iter().map(|switch| {
        let action = match &switch.choices[..] {
            [] if switch.takes_path() => "_files".into(),
            [] => " ".into(),
            choices => format!("({})", choices.join(" ")),
        };
        let value = format!(":{}:{action}", switch.placeholder.replace(':', "\\:"));
        let (joint, value) = match switch.takes {
            Takes::Nothing => ("", String::new()),
            Takes::NextWord => (if switch.name.len() == 2 { "+" } else { "" }, value),
            Takes::AfterEquals => ("=-", value),
            Takes::Optionally => (if switch.name.len() == 2 { "-" } else { "=-" }, format!(":{value}")),
        };
        let description = switch.description.replace('\'', "'\\''").replace(']', "\\]");
        format!("  '*{}{joint}[{description}]{value}' \\\n", switch.name)
    });
    format!(
        "#compdef rutile\n\n_arguments -S \\\n{}  '(-)1:script:_files' '*::argument:_files'\n",
        specs.collect::<String>()
    )
}

fn fish(switches: &[Switch]) -> String {
    let lines = switches.iter().map(|switch| {
        let name =
            format!("{} {}", if switch.name.len() == 2 { "-s" } else { "-l" }, switch.name.trim_start_matches('-'));
        let value = match switch.takes {
            Takes::Nothing | Takes::Optionally => String::new(),
            _ if switch.takes_path() => " -r".into(),
            _ => format!(" -x -a '{}'", switch.choices.join(" ")),
        };
        format!("complete -c rutile {name}{value} -d '{}'\n", switch.description.replace('\'', "\\'"))
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::options::{Options, Origin};

    #[test]
    fn every_switch_and_choice_of_the_help_text_is_accepted() {
        for switch in entries().iter().flat_map(Entry::switches).filter(|switch| switch.name != "--jit-tune") {
            for value in if switch.choices.is_empty() { &["1"] } else { &switch.choices[..] } {
                let words = match switch.takes {
                    Takes::Nothing | Takes::Optionally => vec![switch.name.into()],
                    Takes::NextWord => vec![switch.name.into(), value.to_string()],
                    Takes::AfterEquals => vec![format!("{}={value}", switch.name)],
                };
                let mut options = Options::default();
                let read =
                    options.read(&mut words.iter().map(|word| word.clone().into()).collect(), Origin::CommandLine);
                assert_eq!((read, options.complaints), (Ok(()), vec![]), "{words:?}");
            }
        }
    }

    #[test]
    fn the_help_text_gives_the_defaults_of_the_jit() {
        let defaults = crate::tier::Settings::default();
        for switch in entries().iter().flat_map(Entry::switches).filter(|switch| switch.name.starts_with("--jit")) {
            if let Some((_, stated)) = switch.description.strip_suffix(')').and_then(|text| text.rsplit_once('(')) {
                let mut settings = defaults.clone();
                assert_eq!(settings.apply(switch.name, Some(stated)), Ok(true));
                assert_eq!(format!("{settings:?}"), format!("{defaults:?}"), "{}", switch.name);
            }
        }
    }
}
