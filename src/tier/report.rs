//! What the JIT tells its user: counters and findings, dumps, a log of events, and names for `perf`.

use super::diagnosis::{self, Findings, Tally};
use super::dump::Dump;
use super::unit::{Entry, Unit};
use super::{Jit, Settings, names, page};
use crate::heap::Gc;
use crate::iseq::Label;
use crate::json_text::quoted;
use crate::object::Assumption;
use crate::vm::{Code, Error, Result, Vm};
use rutile_jit::Compiled;
use rutile_jit::abi::Address;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::time::Duration;

/// How many findings of each sort are printed.
const TOP: usize = 10;

/// Opened at the start, so that a bad path is refused before the program runs.
pub struct Files {
    dump: Option<File>,
    stats: Option<File>,
    report: Option<File>,
    /// A child of `fork` has the same files, and leaves the summaries to its parent.
    owner: u32,
}

impl Files {
    pub fn open(settings: &Settings) -> Result<Self> {
        let create =
            |path: &String| File::create(path).map_err(|error| Error::errno(error.raw_os_error().unwrap_or(0), path));
        Ok(Self {
            owner: std::process::id(),
            report: settings.report_file.as_ref().map(create).transpose()?,
            dump: settings.dump_file.as_ref().map(create).transpose()?,
            stats: settings.stats_file.as_ref().map(create).transpose()?,
        })
    }
}

#[derive(Clone, Default, Debug)]
pub struct Stats {
    pub units: u64,
    pub loop_units: u64,
    pub recompiles: u64,
    pub inlined_frames: u64,
    pub code_bytes: u64,
    pub loop_entries: u64,
    pub guard_exits: u64,
    /// For an interrupt, the end of a loop, or an instruction that only the interpreter runs.
    pub planned_exits: u64,
    pub invalidations: u64,
    /// On the Ruby thread.
    pub build_time: Duration,
    pub compile_time: Duration,
    has_dumped: bool,
    /// These are kept only under `--jit-stats`.
    exits: Tally,
    broken_assumptions: Tally,
    calls: Tally,
    /// By a unit's serial and the index of one of its exits, where that is in `exits`.
    diagnosed: foldhash::HashMap<(u32, usize), usize>,
}

impl Stats {
    pub fn reset(&mut self) {
        *self = Self { has_dumped: self.has_dumped, ..Self::default() };
    }

    pub fn counters(&self) -> [(&'static str, u64); 11] {
        [
            ("compiled_units", self.units),
            ("compiled_loops", self.loop_units),
            ("recompiled_units", self.recompiles),
            ("inlined_frames", self.inlined_frames),
            ("code_bytes", self.code_bytes),
            ("build_time_us", self.build_time.as_micros() as u64),
            ("compile_time_us", self.compile_time.as_micros() as u64),
            ("loop_entries", self.loop_entries),
            ("guard_exits", self.guard_exits),
            ("planned_exits", self.planned_exits),
            ("invalidations", self.invalidations),
        ]
    }
}

pub fn at_exit(vm: &mut Vm) -> Result<()> {
    let Some(jit) = Jit::of(vm) else { return Ok(()) };
    if !jit.settings.dumps().is_empty() || jit.files.report.is_some() {
        jit.finish_jobs(vm);
    }
    let stats = jit.stats();
    if !jit.settings.dumps().is_empty() && !stats.has_dumped && jit.files.owner == std::process::id() {
        eprintln!("rutile: {}", why_no_dump(vm, &jit.settings));
    }
    if let Some(profile) =
        jit.sampler.take().filter(|_| jit.files.owner == std::process::id()).map(|sampler| sampler.profile(vm))
    {
        let collector = vm.stats();
        let more = [
            ("minor_collections", collector.minor_collections),
            ("full_collections", collector.full_collections),
            ("collection_time_us", collector.time.as_micros() as u64),
            ("allocated_bytes", collector.allocated_bytes),
        ];
        let counters = [&profile.shares[..], &stats.counters(), &more].concat();
        let megamorphic = diagnosis::megamorphic_sites(vm, jit.settings.call_threshold.get().into());
        let mixed = diagnosis::mixed_numbers(vm);
        let findings = [
            ("hottest", "samples of CPU time", &profile.hottest),
            ("exits", "times that compiled code fell back to the interpreter", &stats.exits),
            ("mixed_numbers", "interpreted runs of arithmetic whose operands change type", &mixed),
            ("invalidated", "units thrown away", &stats.broken_assumptions),
            ("megamorphic", "interpreted runs of calls that have too many targets", &megamorphic),
            ("not_inlined", "interpreted runs of the callee", &stats.calls),
        ]
        .map(|(name, unit, tally)| Findings { name, unit, tally });
        match jit.files.stats.as_ref() {
            Some(mut file) => file.write_all(as_json(&counters, &findings).as_bytes())?,
            None if jit.settings.stats => eprint!("{}", as_text(&counters, &findings)),
            None => {}
        }
        if let Some(mut file) = jit.files.report.as_ref() {
            file.write_all(
                page::render(&counters, &findings, &jit.records.borrow(), jit.started.elapsed()).as_bytes(),
            )?;
        }
    }
    Ok(())
}

pub fn note_absence(vm: &mut Vm) -> Result<()> {
    if Jit::of(vm).is_none() {
        eprintln!("rutile: the JIT was off, so it has nothing to show");
    }
    Ok(())
}

fn why_no_dump(vm: &Vm, settings: &Settings) -> String {
    let threshold = settings.call_threshold.get();
    let Some(pattern) = &settings.dump_only else {
        return format!("nothing was compiled, since nothing got hot (--jit-call-threshold is {threshold})");
    };
    let matching = diagnosis::codes(vm).filter(|code| settings.picks(&code.label(vm)));
    let reason = match matching.map(|code| code.calls.get()).max() {
        None | Some(0) => "no method of that name has run; names look like Vec#dot, Vec.zero and Vec#*".into(),
        Some(calls) if calls < threshold => format!("it ran {calls} times, and --jit-call-threshold is {threshold}"),
        Some(_) => "it got hot, but the program ended before its turn came; --jit-sync compiles at once".to_owned(),
    };
    format!("no compiled unit matches {pattern}: {reason}")
}

fn as_text(counters: &[(&str, u64)], findings: &[Findings]) -> String {
    let mut lines = vec!["== jit stats".to_owned()];
    lines.extend(counters.iter().map(|(name, count)| format!("{:<20}{count:>14}", format!("{name}:"))));
    for (list, ranked) in findings.iter().map(|list| (list, list.tally.ranked())) {
        lines.extend((!ranked.is_empty()).then(|| format!("== {} ({})", list.heading(), list.unit)));
        lines.extend(ranked.iter().take(TOP).map(|(count, place, what)| format!("{count:>9}  {place}: {what}")));
    }
    lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

fn as_json(counters: &[(&str, u64)], findings: &[Findings]) -> String {
    let finding = |&(count, place, what): &(u64, &str, &str)| {
        format!("\n    {{\"count\": {count}, \"place\": {}, \"what\": {}}}", quoted(place), quoted(what))
    };
    let lists = findings.iter().map(|Findings { name, tally, .. }| {
        format!("\"{name}\": [{}]", tally.ranked().iter().map(finding).collect::<Vec<_>>().join(","))
    });
    let members: Vec<_> = counters.iter().map(|(name, count)| format!("\"{name}\": {count}")).chain(lists).collect();
    format!("{{\n  {}\n}}\n", members.join(",\n  "))
}

impl Jit {
    pub(super) fn log(&self, event: impl FnOnce() -> String) {
        if self.settings.log {
            eprintln!("[jit {:8.1} ms] {}", self.started.elapsed().as_secs_f64() * 1e3, event());
        }
    }

    pub(super) fn write_dump(&self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.stats.borrow_mut().has_dumped = true;
        match (&mut *self.captured_dump.borrow_mut(), self.files.dump.as_ref()) {
            (Some(captured), _) => captured.push_str(text),
            (None, Some(mut file)) => {
                file.write_all(text.as_bytes())
                    .unwrap_or_else(|error| eprintln!("rutile: cannot write the dump: {error}"));
            }
            (None, None) => eprint!("{text}"),
        }
    }

    /// Shows the bytes that are installed, unless the listing is for another CPU.
    pub(super) fn list_machine_code(
        &self,
        vm: &Vm,
        unit: Gc<Unit>,
        address: Address,
        own: &Compiled,
        foreign: Option<&Compiled>,
    ) {
        let shown = foreign.unwrap_or(own);
        let Some(listing) = &shown.asm else { return };
        // SAFETY: the unit has just been installed there, in memory that can be read.
        let installed = unsafe { std::slice::from_raw_parts(address.0 as *const u8, own.size()) };
        let (bytes, origin) = match foreign {
            Some(foreign) => (foreign.bytes(), format!("for {:?}", self.settings.dump_target).to_lowercase()),
            None => (installed, format!("at {:#x}", address.0)),
        };
        let has_colour =
            self.files.dump.is_none() && self.captured_dump.borrow().is_none() && std::io::stderr().is_terminal();
        let rows = Dump::new(vm, &unit, &shown.exits, has_colour && std::env::var_os("NO_COLOR").is_none())
            .rows(listing, bytes);
        let text: String = rows.into_iter().map(|row| row.text + "\n").collect();
        self.write_dump(&format!("== asm: {}, {} bytes {origin}\n{text}\n", unit.title(vm), bytes.len()));
    }

    /// `diagnose` gives the place and the reason. It is asked once for each exit.
    pub(super) fn note_exit(&self, unit: Gc<Unit>, index: usize, diagnose: impl FnOnce() -> (String, String)) {
        if self.settings.diagnoses() {
            let Stats { exits, diagnosed, .. } = &mut *self.stats.borrow_mut();
            let finding = *diagnosed.entry((unit.serial, index)).or_insert_with(|| {
                let (place, reason) = diagnose();
                exits.add(place, reason, 0)
            });
            exits.repeat(finding);
        }
    }

    /// A call that was not inlined. Its frames come innermost first.
    pub(super) fn note_call(
        &self,
        vm: &Vm,
        frames: impl Iterator<Item = (Gc<Code>, Label)>,
        callee: Gc<Code>,
        reason: &str,
    ) {
        let (place, what) = (diagnosis::place_of(vm, frames), format!("{} {reason}", callee.label(vm)));
        self.stats.borrow_mut().calls.update(place, what, callee.calls.get().into());
    }

    pub(super) fn note_installed(&self, vm: &Vm, unit: Gc<Unit>, address: Address, size: usize, time: Duration) {
        let mut stats = self.stats.borrow_mut();
        stats.units += 1;
        stats.loop_units += u64::from(unit.entry != Entry::Call);
        stats.recompiles += u64::from(unit.version > 0);
        stats.inlined_frames += unit.blueprint.get().map_or(0, |blueprint| blueprint.frames.len() as u64 - 1);
        stats.code_bytes += size as u64;
        self.log(|| format!("install {}: {size} bytes, compiled in {time:.1?}", unit.title(vm)));
        if let Some(sampler) = &mut *self.sampler.borrow_mut() {
            sampler.note_unit(address.0 as usize..address.0 as usize + size, unit.title(vm));
        }
        if self.settings.perf_map {
            // `perf` looks nowhere else. Not following a link keeps another user from redirecting the write.
            use std::os::unix::fs::OpenOptionsExt;
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let map = std::fs::File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
            if let Err(error) =
                map.and_then(|mut map| writeln!(map, "{:x} {size:x} {}", address.0, unit.title(vm).escape_debug()))
            {
                eprintln!("rutile: cannot write {path}: {error}");
            }
        }
    }

    pub(super) fn note_invalidation(&self, unit: Gc<Unit>, broken: Assumption) {
        self.stats.borrow_mut().invalidations += 1;
        if !self.settings.log && !self.settings.diagnoses() {
            return;
        }
        // SAFETY: the VM outlives its code, and this only reads it.
        let vm = unsafe { &*unit.code.vm };
        let class = |id| names::class(vm, vm.class(id));
        let reason = match broken {
            Assumption::Method(crate::heap::ClassId::HIDDEN, name) => {
                format!("the program defined or called `{}`", vm.symbols.text(name))
            }
            Assumption::Method(id, name) => format!("{}#{} changed", class(id), vm.symbols.text(name)),
            Assumption::Constant(name) | Assumption::PlainGlobal(name) => {
                format!("{} changed", vm.symbols.text(name))
            }
            Assumption::NoSingletons(id) => format!("an instance of {} got a singleton class", class(id)),
            Assumption::NoSubclasses(id) => format!("{} got a subclass", class(id)),
            Assumption::Ancestors(id) => format!("{} got an ancestor", class(id)),
            Assumption::NoBinding(_) => "a Binding was taken".into(),
            Assumption::ReflectingNames => "eval or binding got another name".into(),
            Assumption::NoTracing => "a TracePoint was enabled".into(),
        };
        self.log(|| format!("invalidate {}: {reason}", unit.title(vm)));
        let place = vm.caller_location().map(|here| format!("{}:{}", here.path.text(vm), here.line));
        let what = format!("{reason}, which threw away {}", unit.title(vm));
        self.stats.borrow_mut().broken_assumptions.add(place.unwrap_or_default(), what, 1);
    }
}
