//! The JIT's command-line flags.

use rutile_jit::Target;
use std::cell::Cell;
use std::ops::RangeInclusive;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Dumps: u8 {
        const ASM = 1;
        const IR = 2;
        const CLIF = 4;
        /// The IR as it is built, before any pass.
        const RAW = 8;
    }
}

/// The limits are cells because `RubyVM::JIT.enable` can change them.
#[derive(Clone, Debug)]
pub struct Settings {
    pub enabled: bool,
    pub call_threshold: Cell<u32>,
    pub loop_threshold: Cell<u32>,
    pub inline_budget: u32,
    pub memory_megabytes: Cell<u32>,
    pub sync: bool,
    pub dump: Dumps,
    pub dump_only: Option<String>,
    pub dump_target: Target,
    /// In place of standard error.
    pub dump_file: Option<String>,
    pub stats: bool,
    /// Where the statistics go as JSON, in place of standard error.
    pub stats_file: Option<String>,
    pub report_file: Option<String>,
    pub log: bool,
    pub perf_map: bool,
    /// The seed.
    pub stress: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            call_threshold: Cell::new(1000),
            loop_threshold: Cell::new(5000),
            inline_budget: 4000,
            memory_megabytes: Cell::new(128),
            sync: false,
            dump: Dumps::empty(),
            dump_only: None,
            dump_target: Target::Host,
            dump_file: None,
            stats: false,
            stats_file: None,
            report_file: None,
            log: false,
            perf_map: false,
            stress: None,
        }
    }
}

impl Settings {
    pub(super) const MAX_INLINE_BUDGET: u32 = 20_000;

    /// Takes one flag, and says whether it is one of the JIT's. YJIT's and ZJIT's spellings mean the same.
    pub fn apply(&mut self, flag: &str, value: Option<&str>) -> Result<bool, String> {
        let number = |range: RangeInclusive<u32>| {
            let parsed = value.and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
            parsed.ok_or_else(|| format!("{flag} takes a whole number from {} to {}", range.start(), range.end()))
        };
        let switch = |on| if value.is_none() { Ok(on) } else { Err(format!("{flag} takes no value")) };
        let name = ["--jit", "--yjit", "--zjit"].iter().find_map(|prefix| flag.strip_prefix(prefix));
        let is_crubys = !flag.starts_with("--jit");
        match name.or((flag == "--no-jit").then_some("-disable")) {
            Some("") => self.enabled = switch(true)?,
            Some("-disable") => self.enabled = switch(false)?,
            Some("-call-threshold") => self.call_threshold.set(number(1..=1_000_000_000)?),
            Some("-loop-threshold") => self.loop_threshold.set(number(1..=1_000_000_000)?),
            Some("-inline-budget") => self.inline_budget = number(0..=Self::MAX_INLINE_BUDGET)?,
            // CRuby's JITs have no such ceiling, and their commands must keep working.
            Some("-mem-size" | "-exec-mem-size") if is_crubys => {
                self.memory_megabytes.set(number(1..=u32::MAX)?.min(128))
            }
            Some("-stats") if is_crubys && value == Some("quiet") => {}
            Some("-mem-size") => self.memory_megabytes.set(number(1..=128)?),
            Some("-sync") => self.sync = switch(true)?,
            Some("-stats") => (self.stats, self.stats_file) = (true, value.map(Into::into)),
            Some("-dump-file") => self.dump_file = Some(value.ok_or(format!("{flag} takes a path"))?.into()),
            Some("-report") => self.report_file = Some(value.ok_or(format!("{flag} takes a path"))?.into()),
            Some("-tune") => return Err(format!("{flag} must be the first argument")),
            Some("-log") => self.log = switch(true)?,
            Some("-perf") => self.perf_map = switch(true)?,
            Some("-stress") => self.stress = Some(value.map_or(Ok(1), |_| number(0..=u32::MAX))?),
            Some("-dump-only") => {
                self.dump_only = Some(value.ok_or(format!("{flag} takes a pattern, such as Vec#*"))?.into())
            }
            Some("-dump") => {
                for stage in value.unwrap_or("asm").split(',') {
                    let stage = Dumps::from_name(&stage.to_uppercase());
                    self.dump |=
                        stage.ok_or(format!("{flag} takes any of asm, ir, clif and raw, separated by commas"))?;
                }
            }
            Some("-dump-target") => {
                self.dump_target = match value {
                    Some("aarch64") => Target::Aarch64,
                    Some("x86_64") => Target::X86_64,
                    _ => return Err(format!("{flag} takes aarch64 or x86_64")),
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether time is sampled, and exits and invalidations are traced to their lines.
    pub(super) fn diagnoses(&self) -> bool {
        self.stats || self.report_file.is_some()
    }

    pub(super) fn take_limits_from(&self, other: &Self) {
        self.call_threshold.set(other.call_threshold.get());
        self.loop_threshold.set(other.loop_threshold.get());
        self.memory_megabytes.set(other.memory_megabytes.get());
    }

    /// Any flag about dumps asks for one.
    pub(super) fn dumps(&self) -> Dumps {
        let is_asked_for = self.dump_only.is_some() || self.dump_file.is_some() || self.dump_target != Target::Host;
        if self.dump.is_empty() && is_asked_for { Dumps::ASM } else { self.dump }
    }

    /// What to dump of a unit that has frames with these labels.
    pub(super) fn dumps_of(&self, mut labels: impl Iterator<Item = String>) -> Dumps {
        let is_picked = self.dump_only.is_none() || labels.any(|label| self.picks(&label));
        if is_picked { self.dumps() } else { Dumps::empty() }
    }

    /// A pattern for a method also picks its blocks, and need not name its class.
    pub(super) fn picks(&self, label: &str) -> bool {
        let (method, pattern) =
            (label.rsplit(" in ").next().unwrap_or(label), self.dump_only.as_deref().unwrap_or("*"));
        let matches = |name: &str| match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => name == pattern,
        };
        matches(method) || method.rsplit(['#', '.']).next().is_some_and(matches)
    }
}
