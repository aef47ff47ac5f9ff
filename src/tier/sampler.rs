//! Where the Ruby thread's time goes. A timer on its CPU clock raises a signal, whose handler notes what was running.
//!
//! The handler only copies two words. They are matched with units and code afterwards, so it trusts neither.

use super::diagnosis::{self, Tally};
use crate::heap::Gc;
use crate::iseq::Label;
use crate::vm::{Code, Frame, Link, Vm};
use foldhash::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::{io, mem, ptr};

/// The kernel rounds this up to its own tick.
const PERIOD: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 };
/// Later samples are dropped. Only the pages that are written take memory.
const MAX_SAMPLES: usize = 1 << 20;

unsafe extern "C" {
    /// The linker's bounds of the section that the interpreter's functions ask to be in.
    static __start_rutile_interpreter: u8;
    static __stop_rutile_interpreter: u8;
}

fn interpreter() -> Range<usize> {
    (&raw const __start_rutile_interpreter).addr()..(&raw const __stop_rutile_interpreter).addr()
}

struct Shared {
    link: *const *const Link,
    /// The instruction pointer and, in the interpreter, what should be the address of the running code.
    samples: *mut [usize; 2],
    count: AtomicUsize,
    is_collecting: *const AtomicBool,
    collector_hits: AtomicU64,
}

/// A unit's place in code memory, from the sample that came next after it was installed.
struct Region {
    addresses: Range<usize>,
    since: usize,
    title: String,
}

pub struct Sampler {
    shared: Box<Shared>,
    memory: memmap2::MmapMut,
    timer: libc::timer_t,
    regions: Vec<Region>,
}

/// Percentages of the samples.
pub struct Profile {
    pub shares: [(&'static str, u64); 4],
    /// In samples.
    pub hottest: Tally,
}

extern "C" fn take_sample(_: libc::c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid structures, and a timer's signal carries the `Shared` that outlives that timer.
    // While the interpreter runs, the VM's link is null or on the stack, with room for a frame after it.
    unsafe {
        if (*info).si_code != libc::SI_TIMER {
            return;
        }
        let shared = &*(*info).si_value().sival_ptr.cast::<Shared>();
        let machine = &(*context.cast::<libc::ucontext_t>()).uc_mcontext;
        #[cfg(target_arch = "x86_64")]
        let address = machine.gregs[libc::REG_RIP as usize] as usize;
        #[cfg(target_arch = "aarch64")]
        let address = machine.pc as usize;
        let frame = shared.link.read_volatile().cast::<Frame>();
        let is_interpreting = interpreter().contains(&address) && !frame.is_null();
        let code = if is_interpreting { (&raw const (*frame).code).cast::<usize>().read_volatile() } else { 0 };
        let index = shared.count.load(Relaxed);
        if index < MAX_SAMPLES {
            shared.samples.add(index).write([address, code]);
            shared.collector_hits.fetch_add((*shared.is_collecting).load(Relaxed).into(), Relaxed);
            shared.count.store(index + 1, Relaxed);
        }
    }
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Sampler {
    /// Samples the calling thread, which runs `vm`.
    pub fn start(vm: &Vm) -> io::Result<Self> {
        let mut memory = memmap2::MmapMut::map_anon(MAX_SAMPLES * size_of::<[usize; 2]>())?;
        let shared = Box::new(Shared {
            link: &raw const vm.link,
            samples: memory.as_mut_ptr().cast(),
            count: 0.into(),
            is_collecting: &raw const vm.is_collecting,
            collector_hits: 0.into(),
        });
        // Emulators keep the very last real-time signals for themselves.
        let signal = libc::SIGRTMIN() + 8;
        // SAFETY: both structures are valid when zeroed, and every pointer is to a local or to `shared`.
        unsafe {
            let (mut action, mut event): (libc::sigaction, libc::sigevent) = mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (take_sample as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            check(libc::sigaction(signal, &action, ptr::null_mut()))?;
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
            event.sigev_notify_thread_id = libc::gettid();
            event.sigev_value.sival_ptr = ptr::from_ref(&*shared).cast_mut().cast();
            let mut timer = ptr::null_mut();
            check(libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer))?;
            let sampler = Self { shared, memory, timer, regions: Vec::new() };
            check(libc::timer_settime(
                timer,
                0,
                &libc::itimerspec { it_interval: PERIOD, it_value: PERIOD },
                ptr::null_mut(),
            ))?;
            Ok(sampler)
        }
    }

    pub fn note_unit(&mut self, addresses: Range<usize>, title: String) {
        self.regions.push(Region { addresses, since: self.shared.count.load(Relaxed), title });
    }

    pub fn profile(&self, vm: &Vm) -> Profile {
        let count = self.shared.count.load(Relaxed);
        // SAFETY: the handler has written that many, and never writes them again.
        let samples = unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast::<[usize; 2]>(), count) };
        let codes = vm.cells().into_iter().filter_map(|cell| Some((cell.address(), cell.value().cast::<Gc<Code>>()?)));
        let codes: HashMap<_, _> = codes.collect();

        let (mut by_region, mut by_code) = (vec![0; self.regions.len()], HashMap::<usize, u64>::default());
        for (index, &[address, code]) in samples.iter().enumerate() {
            if interpreter().contains(&address) {
                *by_code.entry(code).or_default() += 1;
            } else if let Some(at) =
                self.regions.iter().rposition(|region| region.since <= index && region.addresses.contains(&address))
            {
                by_region[at] += 1;
            }
        }
        let mut hottest = Tally::default();
        for (region, &hits) in self.regions.iter().zip(&by_region).filter(|&(_, &hits)| hits > 0) {
            hottest.add(region.title.clone(), "compiled".into(), hits);
        }
        for (&code, &hits) in by_code.iter().filter_map(|(address, hits)| Some((codes.get(address)?, hits))) {
            hottest.add(diagnosis::place_of(vm, [(code, Label(u32::MAX))].into_iter()), "interpreted".into(), hits);
        }

        let percent = |hits: u64| (100.0 * hits as f64 / count.max(1) as f64).round() as u64;
        let (compiled, interpreted) = (percent(by_region.iter().sum()), percent(by_code.values().sum()));
        let rest = 100u64.saturating_sub(compiled + interpreted);
        let collector = rest.min(percent(self.shared.collector_hits.load(Relaxed)));
        let shares = [
            ("compiled_percent", compiled),
            ("interpreter_percent", interpreted),
            ("runtime_percent", rest - collector),
            ("collector_percent", collector),
        ];
        Profile { shares, hottest }
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: the timer is this sampler's own. Its signal goes to this thread, so none is pending afterwards.
        unsafe { libc::timer_delete(self.timer) };
    }
}
