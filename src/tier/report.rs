//! What the JIT tells its user: counters, a log of events, and names for `perf`.

use super::Jit;
use super::unit::{Entry, Unit};
use crate::heap::Gc;
use crate::object::Assumption;
use crate::vm::{Result, Vm};
use rutile_jit::abi::Address;
use std::io::Write;
use std::time::Duration;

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
    dumped_units: u64,
}

impl Stats {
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
    let stats = jit.stats();
    if let Some(pattern) = jit.settings.dump_only.as_ref().filter(|_| stats.dumped_units == 0) {
        eprintln!(
            "rutile: no compiled unit matches {pattern}: it never got hot, or was only inlined (--jit-log shows which)"
        );
    }
    if jit.settings.stats {
        let collector = vm.stats();
        let more = [
            ("minor_collections", collector.minor_collections),
            ("full_collections", collector.full_collections),
            ("collection_time_us", collector.time.as_micros() as u64),
            ("allocated_bytes", collector.allocated_bytes),
        ];
        eprintln!("== jit stats");
        stats
            .counters()
            .iter()
            .chain(&more)
            .for_each(|(name, count)| eprintln!("{:<20}{count:>14}", format!("{name}:")));
    }
    Ok(())
}

impl Jit {
    pub(super) fn log(&self, event: impl FnOnce() -> String) {
        if self.settings.log {
            eprintln!("[jit {:8.1} ms] {}", self.started.elapsed().as_secs_f64() * 1e3, event());
        }
    }

    pub(super) fn note_installed(
        &self,
        vm: &Vm,
        unit: Gc<Unit>,
        address: Address,
        size: usize,
        time: Duration,
        was_dumped: bool,
    ) {
        let mut stats = self.stats.borrow_mut();
        stats.units += 1;
        stats.loop_units += u64::from(unit.entry != Entry::Call);
        stats.recompiles += u64::from(unit.version > 0);
        stats.inlined_frames += unit.blueprint.get().map_or(0, |blueprint| blueprint.frames.len() as u64 - 1);
        stats.code_bytes += size as u64;
        stats.dumped_units += u64::from(was_dumped);
        self.log(|| format!("install {}: {size} bytes, compiled in {time:.1?}", unit.title(vm)));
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
        self.log(|| {
            // SAFETY: the VM outlives its code, and this only reads it.
            let vm = unsafe { &*unit.code.vm };
            let class = |id| vm.class(id).describe(vm);
            let reason = match broken {
                Assumption::Method(id, name) => format!("{}#{} changed", class(id), vm.symbols.text(name)),
                Assumption::Constant(name) | Assumption::PlainGlobal(name) => {
                    format!("{} changed", vm.symbols.text(name))
                }
                Assumption::NoSingletons(id) => format!("an instance of {} got a singleton class", class(id)),
                Assumption::NoSubclasses(id) => format!("{} got a subclass", class(id)),
                Assumption::Ancestors(id) => format!("{} got an ancestor", class(id)),
                Assumption::NoBinding(_) => "a Binding was taken".into(),
                Assumption::NoTracing => "a TracePoint was enabled".into(),
            };
            format!("invalidate {}: {reason}", unit.title(vm))
        });
    }
}
