//! A runtime just big enough to run units: it allocates, and records what it is asked.

use rutile_jit::abi::{Address, ExitCause, ExitMap, Identity, Location, Runtime, link};
use rutile_jit::ir::{Function, Repr, verify};
use rutile_jit::layout::{ClassId, GRANULE, Header, Kind, MAX_INLINE_CELL, Run, WORD, flag, tag};
use rutile_jit::{CodeMemory, Compiled, Compiler, Options, Target};
use std::cell::{Cell, RefCell};
use std::ptr;

/// What a unit returns after an exit.
const EXITED: u64 = 0xdead_0000;

/// Small, so that tests often reach the end of a run.
const CELLS_PER_RUN: usize = 3;

#[derive(Default)]
pub struct Vm {
    pub stack_limit: Cell<u64>,
    pub current_link: Cell<u64>,
    pub valid: Cell<u64>,
    pub poll_answer: Cell<u64>,
    /// The guard that counts this down to zero fails.
    pub stress_countdown: Cell<i64>,
    pub remembered: RefCell<Vec<u64>>,
    pub polled_sites: RefCell<Vec<u64>>,
    pub float_zero: Cell<u64>,
    runs: [Cell<Run>; MAX_INLINE_CELL / GRANULE],
    chunks: RefCell<Vec<Vec<u128>>>,
    maps: RefCell<Vec<ExitMap>>,
    exit: RefCell<Option<Exit>>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Exit {
    pub cause: ExitCause,
    /// The program counter and the values of each frame, outermost first.
    pub frames: Vec<(u32, Vec<Held>)>,
    /// Only for a call.
    pub result: Option<u64>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Held {
    Value(u64),
    Int(i64),
    Float(f64),
    Bool(bool),
    Unsigned(u64),
    Other(Location),
}

pub fn address<T>(place: &T) -> Address {
    Address(ptr::from_ref(place).expose_provenance() as u64)
}

pub fn word(base: u64, index: usize) -> u64 {
    // SAFETY: tests name only words of cells and frames that are alive.
    unsafe { ptr::with_exposed_provenance::<u64>(base as usize).add(index).read() }
}

pub fn set_word(base: u64, index: usize, value: u64) {
    // SAFETY: as for `word`.
    unsafe { ptr::with_exposed_provenance_mut::<u64>(base as usize).add(index).write(value) }
}

impl Vm {
    fn memory(&self, bytes: usize) -> u64 {
        let mut chunk = vec![u128::MAX; bytes.div_ceil(GRANULE)];
        let start = chunk.as_mut_ptr().expose_provenance() as u64;
        self.chunks.borrow_mut().push(chunk);
        start
    }

    pub fn cell(&self, header: Header, words: &[u64]) -> u64 {
        let cell = self.memory((words.len() + 1) * WORD);
        set_word(cell, 0, header.bits());
        words.iter().enumerate().for_each(|(index, &value)| set_word(cell, index + 1, value));
        cell
    }

    pub fn float(&self, float: f64) -> u64 {
        let encoded = float.to_bits().wrapping_add(tag::FLONUM_BIAS).rotate_left(tag::FLONUM_ROTATION);
        if encoded & tag::FLONUM_MASK == tag::FLONUM {
            return encoded;
        }
        self.cell(Header::new(Kind::Float, ClassId::FLOAT), &[float.to_bits()])
    }

    pub fn integer(&self, number: i128) -> u64 {
        if (i128::from(tag::FIXNUM_MIN)..=i128::from(tag::FIXNUM_MAX)).contains(&number) {
            return tag::fixnum(number as i64);
        }
        let header =
            Header::new(Kind::Bignum, ClassId::INTEGER).with_flags(if number < 0 { flag::NEGATIVE } else { 0 });
        let (low, high) = (number.unsigned_abs() as u64, (number.unsigned_abs() >> 64) as u64);
        self.cell(header, &[1 + u64::from(high != 0), low, high])
    }
}

pub fn integer_of(value: u64) -> i128 {
    if value & 1 == 1 {
        return i128::from(value as i64 >> 1);
    }
    let high = if word(value, 1) > 1 { word(value, 3) } else { 0 };
    let magnitude = i128::from(high) << 64 | i128::from(word(value, 2));
    if word(value, 0) as u8 & flag::NEGATIVE == 0 { magnitude } else { -magnitude }
}

pub fn elements(array: u64) -> Vec<u64> {
    (0..word(array, 2) as u32 as usize).map(|index| word(word(array, 1), index)).collect()
}

/// Overwrites the registers that a C function may, as a real helper would.
fn clobber_registers() {
    std::hint::black_box(format!("{:?}", std::hint::black_box([1.5f64; 8]).map(f64::exp)));
}

extern "C" fn allocate(vm: &Vm, class: usize) -> u64 {
    clobber_registers();
    let size = (class + 1) * GRANULE;
    let start = vm.memory(size * CELLS_PER_RUN) as usize;
    vm.runs[class].set(Run { cursor: start + size, limit: start + size * CELLS_PER_RUN });
    start as u64
}

extern "C" fn remember(vm: &Vm, cell: u64) {
    set_word(cell, 0, word(cell, 0) & !u64::from(flag::WATCHED));
    vm.remembered.borrow_mut().push(cell);
}

extern "C" fn grow_array(vm: &Vm, array: u64) {
    let old = elements(array);
    let data = vm.memory((old.len() + 2) * WORD);
    old.iter().enumerate().for_each(|(index, &value)| set_word(data, index, value));
    set_word(array, 1, data);
    set_word(array, 2, ((old.len() + 2) << 32 | old.len()) as u64);
}

extern "C" fn poll(vm: &Vm) -> u64 {
    clobber_registers();
    vm.polled_sites.borrow_mut().push(word(vm.current_link.get(), link::SITE / WORD));
    vm.poll_answer.get()
}

extern "C" fn integer_op(vm: &Vm, op: u64, a: u64, b: u64) -> u64 {
    vm.integer(exact(op as usize, integer_of(a), integer_of(b)))
}

/// `op` is the number of an `IntegerOp`.
pub fn exact(op: usize, a: i128, b: i128) -> i128 {
    match op {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a & b,
        4 => a | b,
        5 => a ^ b,
        6 => a << b,
        7 => a >> b,
        _ => (a % b + b) % b,
    }
}

extern "C" fn stress(vm: &Vm) -> u64 {
    vm.stress_countdown.set(vm.stress_countdown.get() - 1);
    u64::from(vm.stress_countdown.get() == 0)
}

extern "C" fn exit(vm: &Vm, unit: u64, index: usize, slots: u64, result: u64, _link: u64) -> u64 {
    assert_eq!(unit, address(&vm.maps).0);
    let map = &vm.maps.borrow()[index];
    let read = |location: &Location| match *location {
        Location::Constant(value) => Held::Value(value),
        Location::Unsigned { index } => Held::Unsigned(word(slots, index as usize)),
        Location::Slot { index, repr } => match (repr, word(slots, index as usize)) {
            (Repr::Value, bits) => Held::Value(bits),
            (Repr::Int, bits) => Held::Int(bits as i64),
            (Repr::Float, bits) => Held::Float(f64::from_bits(bits)),
            (Repr::Bool, bits) => Held::Bool([false, true][bits as usize]),
        },
        _ => Held::Other(location.clone()),
    };
    let frames = map.frames.iter().map(|frame| (frame.pc.0, frame.values.iter().map(read).collect())).collect();
    let result = (map.cause == ExitCause::Call).then_some(result);
    vm.exit.replace(Some(Exit { cause: map.cause, frames, result }));
    EXITED
}

pub struct Machine {
    pub vm: Box<Vm>,
    pub options: Options,
    pub memory: CodeMemory,
    runtime: Runtime,
    compiler: Compiler,
}

pub struct Unit {
    pub entry: Address,
    pub compiled: Compiled,
}

pub fn parse(text: &str) -> Function {
    let function: Function = text.parse().unwrap();
    verify(&function).unwrap();
    function
}

impl Machine {
    pub fn new() -> Self {
        Self::for_target(Target::Host)
    }

    pub fn for_target(target: Target) -> Self {
        let vm = Box::<Vm>::default();
        vm.valid.set(u64::MAX);
        vm.float_zero.set(vm.float(0.0));
        let function = |pointer: *const ()| Address(pointer.expose_provenance() as u64);
        let runtime = Runtime {
            vm: address(&*vm),
            stack_limit: address(&vm.stack_limit),
            current_link: address(&vm.current_link),
            runs: address(&vm.runs),
            float_zero: Address(vm.float_zero.get()),
            allocate: function(allocate as _),
            remember: function(remember as _),
            grow_array: function(grow_array as _),
            poll: function(poll as _),
            integer_op: function(integer_op as _),
            exit: function(exit as _),
            stress: function(stress as _),
        };
        let memory = CodeMemory::new(16 << 20).unwrap();
        Self { vm, options: Options::default(), memory, runtime, compiler: Compiler::new(target) }
    }

    pub fn compile(&mut self, function: &Function) -> Compiled {
        let identity = Identity { unit: address(&self.vm.maps), valid: address(&self.vm.valid) };
        self.compiler.compile(function, &self.runtime, identity, &self.options).unwrap()
    }

    pub fn install(&mut self, function: &Function) -> Unit {
        let compiled = self.compile(function);
        Unit { entry: self.memory.install(&compiled).unwrap(), compiled }
    }

    pub fn load(&mut self, text: &str) -> Unit {
        self.install(&parse(text))
    }

    pub fn run(&self, unit: &Unit, args: &[u64]) -> Result<u64, Exit> {
        self.vm.maps.replace(unit.compiled.exits.clone());
        let [a, b, c, d, e, f] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        let code = ptr::with_exposed_provenance::<()>(unit.entry.0 as usize);
        // SAFETY: an installed unit is a C function of up to six words.
        let code =
            unsafe { std::mem::transmute::<*const (), extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64>(code) };
        let result = code(a, b, c, d, e, f);
        match self.vm.exit.take() {
            Some(exit) => {
                assert_eq!(result, EXITED);
                Err(exit)
            }
            None => Ok(result),
        }
    }

    /// Loads a body over the unboxed `a` and `b`, with the state `s`, that leaves an `Int` in `r`.
    pub fn load_int_body(&mut self, body: &str) -> Unit {
        self.load(&format!(
            "b0(a: int, b: int):\n s = state[f0 pc0]\n {body}\n cell = allocate[Storage:0] #nil
             store[volatile+8 word] cell, r\n return cell"
        ))
    }

    pub fn run_int_body(&self, unit: &Unit, a: i64, b: i64) -> Option<i64> {
        self.run(unit, &[a as u64, b as u64]).ok().map(|cell| word(cell, 1) as i64)
    }
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.word() as usize % limit
    }

    /// Of any length and sign, and often next to a power of two.
    pub fn int(&mut self) -> i64 {
        match self.below(4) {
            0 => (1i64 << self.below(64)).wrapping_add(self.below(5) as i64 - 2),
            1 => (-1i64 << self.below(64)).wrapping_add(self.below(5) as i64 - 2),
            _ => self.word() as i64 >> self.below(64),
        }
    }

    pub fn fixnum(&mut self) -> i64 {
        self.int().clamp(tag::FIXNUM_MIN, tag::FIXNUM_MAX)
    }

    pub fn float(&mut self) -> f64 {
        const EDGES: [f64; 8] = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, 1e-77, 1e77];
        match self.below(4) {
            0 => EDGES[self.below(EDGES.len())],
            1 => f64::from_bits(self.word()),
            2 => self.int() as f64,
            _ => self.int() as f64 / 1024.0,
        }
    }
}
