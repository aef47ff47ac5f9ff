//! The command line, `RUBYOPT` and a script's `#!` line, read into [`Options`].
//!
//! Ruby's switches are too irregular for a general parser: `-0777`, `-W:no-deprecated`, `-Ku` and `-i.bak` each take
//! their value in a way of their own.

use super::generate::Document;
use crate::compile::Switches;
use crate::object::Encoding;
use std::collections::VecDeque;

/// An argument, in whatever encoding the system gave it.
pub type Word = Vec<u8>;

/// A reason not to start, shown as one line with the class of error that CRuby names.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub message: String,
    pub class: &'static str,
}

impl Refusal {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), class: "RuntimeError" }
    }

    pub fn load(message: impl Into<String>) -> Self {
        Self { message: message.into(), class: "LoadError" }
    }
}

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Action {
    #[default]
    Run,
    CheckSyntax,
    DumpInstructions,
    DumpTokens,
    DumpTree,
    Help,
    Generate(Document),
    Version,
    Copyright,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verbosity {
    Silent,
    Normal,
    Verbose,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    CommandLine,
    /// The variable with this name.
    Environment(&'static str),
    Shebang,
}

#[derive(Default, Debug)]
pub struct Options {
    pub action: Action,
    /// The lines of `-e`.
    pub inline: Option<Word>,
    /// The script, unless it is inline, and its arguments.
    pub arguments: VecDeque<Word>,
    pub switches: Switches,
    pub load_paths: Vec<Word>,
    pub libraries: Vec<Word>,
    pub directories: Vec<Word>,
    pub verbosity: Option<Verbosity>,
    /// Categories of warning to turn on or off, in order.
    pub warnings: Vec<(&'static str, bool)>,
    pub prints_version: bool,
    /// `-v` and `--verbose` do not read a script from standard input.
    pub needs_script: bool,
    pub debug: bool,
    pub backtrace_limit: Option<i64>,
    /// `-0`, where the inner `None` means to read whole files.
    pub record_separator: Option<Option<Word>>,
    /// What `$/` was when `-l` came.
    pub output_separator: Option<Option<Word>>,
    pub field_separator: Option<Word>,
    pub in_place_suffix: Option<Word>,
    pub parses_script_switches: bool,
    pub searches_path: bool,
    pub skips_to_shebang: bool,
    pub source_encoding: Option<Encoding>,
    pub external_encoding: Option<Word>,
    pub internal_encoding: Option<Word>,
    pub frozen_string_literal: Option<bool>,
    pub gems: Option<bool>,
    pub did_you_mean: Option<bool>,
    pub error_highlight: Option<bool>,
    pub reads_rubyopt: Option<bool>,
    pub gc_stress: Option<u32>,
    pub verifies_heap: bool,
    pub debugs_string_literals: bool,
    /// Each flag for the JIT, with its value. Later ones win.
    pub jit_flags: Vec<(String, Option<String>)>,
    /// To be printed, though the program still runs.
    pub complaints: Vec<String>,
}

pub fn text(word: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(word)
}

fn number<T: std::str::FromStr>(option: &str, value: &[u8]) -> Result<T> {
    text(value).parse().map_err(|_| Refusal::new(format!("{option} needs a whole number, not '{}'", text(value))))
}

fn positive(option: &str, value: &[u8]) -> Result<u32> {
    Some(number(option, value)?)
        .filter(|&count| count > 0)
        .ok_or_else(|| Refusal::new(format!("{option} must be at least 1")))
}

fn choice(option: &str, value: &str, choices: &[&str]) -> Result<String> {
    match choices.contains(&value) {
        true => Ok(value.into()),
        false => Err(Refusal::new(format!("{option} takes {}, not '{value}'", choices.join(" or ")))),
    }
}

fn set_encoding_once(slot: &mut Option<Word>, which: &str, name: &[u8]) -> Result<()> {
    match slot {
        _ if name.is_empty() => {}
        Some(earlier) if !earlier.eq_ignore_ascii_case(name) => {
            return Err(Refusal::new(format!("{which} already set to {}", text(earlier))));
        }
        _ => *slot = Some(name.into()),
    }
    Ok(())
}

impl Options {
    /// Takes the switches from the front of `words`.
    pub fn read(&mut self, words: &mut VecDeque<Word>, origin: Origin) -> Result<()> {
        while let Some(word) = words.pop_front_if(|word| word.len() > 1 && word[0] == b'-') {
            match word.strip_prefix(b"--") {
                Some([]) => break,
                Some(long) => self.read_long(long, words, origin)?,
                None => self.read_cluster(&word[1..], words, origin)?,
            }
        }
        Ok(())
    }

    /// Reads the switches in a variable or on a `#!` line. They give way to the command line's where both set a value.
    pub fn read_more(&mut self, line: &[u8], origin: Origin) -> Result<()> {
        let mut words: VecDeque<Word> =
            line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(Word::from).collect();
        if let Some(first) = words.front_mut().filter(|first| first[0] != b'-' && origin != Origin::Shebang) {
            first.insert(0, b'-');
        }
        let encodings = [self.external_encoding.take(), self.internal_encoding.take()];
        let features = [self.frozen_string_literal, self.gems, self.did_you_mean, self.error_highlight];
        let (verbosity, source_encoding) = (self.verbosity, self.source_encoding);
        let (warnings, jit_flags) = (std::mem::take(&mut self.warnings), std::mem::take(&mut self.jit_flags));
        self.read(&mut words, origin)?;

        for (slot, earlier) in [&mut self.external_encoding, &mut self.internal_encoding].into_iter().zip(encodings) {
            *slot = earlier.or(slot.take());
        }
        let slots =
            [&mut self.frozen_string_literal, &mut self.gems, &mut self.did_you_mean, &mut self.error_highlight];
        slots.into_iter().zip(features).for_each(|(slot, earlier)| *slot = earlier.or(*slot));
        self.verbosity = verbosity.or(self.verbosity);
        self.source_encoding = source_encoding.or(self.source_encoding);
        self.warnings.extend(warnings);
        self.jit_flags.extend(jit_flags);
        Ok(())
    }

    fn set_verbosity(&mut self, verbosity: Verbosity) {
        self.verbosity = Some(verbosity);
        self.warnings.push(("deprecated", verbosity == Verbosity::Verbose));
        self.warnings.push(("experimental", verbosity != Verbosity::Silent));
    }

    fn set_debug(&mut self) {
        (self.debug, self.debugs_string_literals, self.verbosity) = (true, true, Some(Verbosity::Verbose));
    }

    /// Reads one-letter switches, as in `-wne`.
    fn read_cluster(&mut self, mut rest: &[u8], words: &mut VecDeque<Word>, origin: Origin) -> Result<()> {
        while let Some(&letter) = rest.split_off_first() {
            let name = format!("-{}", letter.escape_ascii());
            if let Origin::Environment(variable) = origin
                && b"acehilnpsxyCFSX0".contains(&letter)
            {
                return Err(Refusal::new(format!("invalid switch in {variable}: {name}")));
            }
            let mut value = |rest: &mut &[u8]| match std::mem::take(rest) {
                [] => words.pop_front().ok_or_else(|| Refusal::new(format!("missing argument for {name}"))),
                attached => Ok(attached.to_vec()),
            };
            match letter {
                b'a' => self.switches |= Switches::SPLIT,
                b'n' => self.switches |= Switches::LOOP,
                b'p' => self.switches |= Switches::LOOP | Switches::PRINT,
                b'l' => {
                    self.switches |= Switches::CHOMP;
                    self.output_separator = Some(self.record_separator.clone().unwrap_or_else(|| Some(b"\n".into())));
                }
                b'c' => self.action = Action::CheckSyntax,
                b'h' => self.action = Action::Help,
                b'd' => self.set_debug(),
                b's' => self.parses_script_switches = true,
                b'S' => self.searches_path = true,
                b'w' => self.set_verbosity(Verbosity::Verbose),
                b'v' => {
                    (self.prints_version, self.needs_script) = (true, origin == Origin::CommandLine);
                    self.set_verbosity(Verbosity::Verbose);
                }
                b'W' => self.read_warning_level(&mut rest),
                b'e' => {
                    let line = value(&mut rest).map_err(|_| Refusal::new("no code specified for -e"))?;
                    self.switches |= Switches::INLINE;
                    self.inline.get_or_insert_default().extend(line.iter().chain(b"\n"));
                }
                b'r' => self.libraries.push(value(&mut rest)?),
                b'I' => self.load_paths.extend(
                    value(&mut rest)?.split(|&byte| byte == b':').filter(|path| !path.is_empty()).map(Word::from),
                ),
                b'C' | b'X' => self.directories.push(value(&mut rest)?),
                b'x' => {
                    self.skips_to_shebang = true;
                    self.directories.extend(Some(std::mem::take(&mut rest).to_vec()).filter(|path| !path.is_empty()));
                }
                b'i' => self.in_place_suffix = Some(std::mem::take(&mut rest).into()),
                b'F' => {
                    self.field_separator =
                        Some(std::mem::take(&mut rest).to_vec()).filter(|pattern| !pattern.is_empty())
                }
                b'E' => self.read_encodings(&name, &value(&mut rest)?)?,
                b'U' => set_encoding_once(&mut self.internal_encoding, "default_internal", b"UTF-8")?,
                b'K' => self.read_kanji_code(rest.split_off_first()),
                b'0' => self.read_record_separator(&mut rest),
                _ => return Err(Refusal::new(format!("invalid option {name}  (-h will show valid options)"))),
            }
        }
        Ok(())
    }

    fn read_warning_level(&mut self, rest: &mut &[u8]) {
        if let Some(category) = rest.strip_prefix(b":") {
            let name = category.trim_prefix(b"no-");
            match ["deprecated", "experimental", "performance", "strict_unused_block"]
                .iter()
                .find(|known| known.as_bytes() == name)
            {
                Some(known) => self.warnings.push((known, name == category)),
                None => self.complaints.push(format!("unknown warning category: '{}'", text(name))),
            }
            *rest = &[];
            return;
        }
        let level = rest.first().is_some_and(u8::is_ascii_digit).then(|| rest.split_off_first()).flatten();
        self.set_verbosity(match level {
            Some(b'0') => Verbosity::Silent,
            Some(b'1') => Verbosity::Normal,
            _ => Verbosity::Verbose,
        });
    }

    fn read_record_separator(&mut self, rest: &mut &[u8]) {
        let digits;
        (digits, *rest) = rest.split_at(rest.iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count());
        let code = digits.iter().fold(0, |code, digit| code * 8 + u32::from(digit - b'0'));
        // `-00` reads paragraphs, and a code that no byte has reads whole files.
        let is_paragraph = code == 0 && !digits.is_empty();
        self.record_separator =
            Some(u8::try_from(code).ok().map(|byte| if is_paragraph { vec![] } else { vec![byte] }));
    }

    fn read_kanji_code(&mut self, code: Option<&u8>) {
        let name: &[u8] = match code.map(u8::to_ascii_lowercase) {
            Some(b'e') => b"EUC-JP",
            Some(b's') => b"Windows-31J",
            Some(b'u') => b"UTF-8",
            Some(b'n' | b'a') => b"BINARY",
            _ => return,
        };
        self.source_encoding = Encoding::find(name);
        self.external_encoding.get_or_insert_with(|| name.into());
    }

    fn read_encodings(&mut self, option: &str, value: &[u8]) -> Result<()> {
        let mut names = value.splitn(3, |&byte| byte == b':');
        set_encoding_once(&mut self.external_encoding, "default_external", names.next().unwrap_or_default())?;
        set_encoding_once(&mut self.internal_encoding, "default_internal", names.next().unwrap_or_default())?;
        names.next().map_or(Ok(()), |extra| Err(Refusal::new(format!("extra argument for {option}: {}", text(extra)))))
    }

    fn read_long(&mut self, word: &[u8], words: &mut VecDeque<Word>, origin: Origin) -> Result<()> {
        let mut parts = word.splitn(2, |&byte| byte == b'=');
        let (name, attached) = (format!("--{}", text(parts.next().unwrap_or_default())), parts.next());
        if let Origin::Environment(variable) = origin
            && ["--help", "--version", "--copyright", "--dump", "--generate", "--yydebug"].contains(&&*name)
        {
            return Err(Refusal::new(format!("invalid switch in {variable}: {name}")));
        }
        let mut value = || {
            let value = attached.map(Word::from).or_else(|| words.pop_front());
            value.ok_or_else(|| Refusal::new(format!("missing argument for {name}")))
        };
        match &*name {
            "--help" => self.action = Action::Help,
            "--version" => self.action = Action::Version,
            "--copyright" => self.action = Action::Copyright,
            "--dump" => {
                self.action = match &*choice(&name, &text(&value()?), &["tokens", "parsetree", "insns", "syntax"])? {
                    "tokens" => Action::DumpTokens,
                    "parsetree" => Action::DumpTree,
                    "insns" => Action::DumpInstructions,
                    _ => Action::CheckSyntax,
                };
            }
            "--generate" => {
                let chosen = choice(&name, &text(&value()?), &Document::NAMES.map(|(name, _)| name))?;
                let named = Document::NAMES.into_iter().find(|(name, _)| *name == chosen);
                self.action = named.map_or(Action::Help, |(_, document)| Action::Generate(document));
            }
            "--verbose" => {
                self.needs_script = origin == Origin::CommandLine;
                self.set_verbosity(Verbosity::Verbose);
            }
            "--debug" if attached.is_none() => self.set_debug(),
            "--debug" if attached == Some(b"frozen-string-literal") => self.debugs_string_literals = true,
            "--debug-frozen-string-literal" => self.debugs_string_literals = true,
            "--encoding" => self.read_encodings(&name, &value()?)?,
            "--external-encoding" => set_encoding_once(&mut self.external_encoding, "default_external", &value()?)?,
            "--internal-encoding" => set_encoding_once(&mut self.internal_encoding, "default_internal", &value()?)?,
            "--backtrace-limit" => {
                let limit = Some(number(&name, &value()?)?).filter(|&limit| limit >= -1);
                let limit = limit.ok_or_else(|| Refusal::new("wrong limit for backtrace length"))?;
                if origin == Origin::CommandLine || self.backtrace_limit.is_none() {
                    self.backtrace_limit = Some(limit);
                }
            }
            "--parser" => drop(choice(&name, &text(&value()?), &["prism"])?),
            "--enable" | "--disable" => self.read_features(&text(&value()?), name == "--enable"),
            _ if let Some(features) = name.strip_prefix("--enable-") => self.read_features(features, true),
            _ if let Some(features) = name.strip_prefix("--disable-") => self.read_features(features, false),

            _ if crate::tier::Settings::default()
                .apply(&name, attached.map(text).as_deref())
                .map_err(Refusal::new)? =>
            {
                self.jit_flags.push((name, attached.map(|value| text(value).into())));
            }
            "--gc-verify" => self.verifies_heap = true,
            "--gc-stress" => self.gc_stress = Some(attached.map_or(Ok(1), |interval| positive(&name, interval))?),
            _ => return Err(Refusal::new(format!("invalid option --{}  (-h will show valid options)", text(word)))),
        }
        Ok(())
    }

    fn read_features(&mut self, features: &str, is_enabled: bool) {
        let setting = Some(is_enabled);
        for feature in features.split([',', ' ']).filter(|feature| !feature.is_empty()) {
            match &*feature.to_ascii_lowercase().replace('_', "-") {
                "all" => self
                    .read_features("gems,did-you-mean,error-highlight,rubyopt,frozen-string-literal,jit", is_enabled),
                "gem" | "gems" => self.gems = setting,
                "did-you-mean" => self.did_you_mean = setting,
                "error-highlight" => self.error_highlight = setting,
                "rubyopt" => self.reads_rubyopt = setting,
                "frozen-string-literal" => self.frozen_string_literal = setting,
                "jit" => self.jit_flags.push((if is_enabled { "--jit" } else { "--no-jit" }.into(), None)),
                // CRuby's own extras, which scripts often switch off for a quicker start.
                "syntax-suggest" | "yjit" | "zjit" => {}
                _ => {
                    let option = if is_enabled { "--enable" } else { "--disable" };
                    self.complaints.push(format!("unknown argument for {option}: '{feature}'"));
                }
            }
        }
    }
}
