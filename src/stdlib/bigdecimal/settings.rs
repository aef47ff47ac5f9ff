//! What `BigDecimal.mode` and `BigDecimal.limit` set. Each fiber has its own.

use super::decimal::{Category, Decimal, Rounding};
use crate::builtins::prelude::*;

bitflags::bitflags! {
    /// The results that raise a FloatDomainError.
    #[derive(Clone, Copy)]
    pub struct Traps: i64 {
        const INFINITY = 0x01;
        const NAN = 0x02;
        const UNDERFLOW = 0x04;
        const ZERO_DIVIDE = 0x10;
    }
}

const ALL_EXCEPTIONS: i64 = 0xff;
const ROUND_MODE: i64 = 0x100;

#[derive(Clone, Copy)]
pub struct Settings {
    pub traps: Traps,
    pub rounding: Rounding,
    /// The significant digits that arithmetic keeps; 0 means all.
    pub limit: i64,
}

impl Managed for Settings {
    const NAME: &'static str = "BigDecimal settings";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl Settings {
    pub fn current(vm: &Vm) -> Self {
        let chosen = vm.ivar(vm.scheduler.fiber(), sym!("decimal_settings")).and_then(Gc::<Self>::from_value);
        chosen.map_or(Self { traps: Traps::empty(), rounding: Rounding::HalfUp, limit: 0 }, |settings| *settings)
    }

    fn install(self, vm: &Vm) {
        vm.set_ivar(vm.scheduler.fiber(), sym!("decimal_settings"), Gc::hidden(vm, self));
    }

    pub fn trap(self, trap: Traps, message: &str) -> Result<()> {
        if self.traps.contains(trap) { Err(Error::new(sym!("FloatDomainError"), message)) } else { Ok(()) }
    }

    pub fn check(self, number: Decimal) -> Result<Decimal> {
        match number.category {
            Category::Finite => return Ok(number),
            Category::Underflow => self.trap(Traps::UNDERFLOW, "Exponent underflow")?,
            Category::NotANumber => self.trap(Traps::NAN, "Computation results in 'NaN' (Not a Number)")?,
            Category::Infinite if number.is_negative => {
                self.trap(Traps::INFINITY, "Computation results in '-Infinity'")?
            }
            Category::Infinite => self.trap(Traps::INFINITY, "Computation results in 'Infinity'")?,
        }
        Ok(if number.is_zero() { Decimal::zero(number.is_negative) } else { number })
    }
}

/// Raises for an infinity or a NaN, whatever the settings.
pub fn require_finite(vm: &Vm, number: Decimal) -> Result<Decimal> {
    Settings { traps: Traps::INFINITY | Traps::NAN, ..Settings::current(vm) }.check(number)
}

const ROUNDINGS: [(Rounding, [&str; 2]); 7] = [
    (Rounding::Up, ["up"; 2]),
    (Rounding::Down, ["down", "truncate"]),
    (Rounding::HalfUp, ["half_up", "default"]),
    (Rounding::HalfDown, ["half_down"; 2]),
    (Rounding::Ceiling, ["ceiling", "ceil"]),
    (Rounding::Floor, ["floor"; 2]),
    (Rounding::HalfEven, ["half_even", "banker"]),
];

/// What a `ROUND_` constant, a Symbol or `half:` names.
pub fn rounding(vm: &mut Vm, mode: Value) -> Result<Rounding> {
    let (name, number, mode) = match mode.cast::<Hash>().map(|options| options.get_symbol(vm, sym!("half"))) {
        Some(None | Some(Value::NIL)) => return Ok(Settings::current(vm).rounding),
        Some(Some(half)) => (format!("half_{}", vm.to_s(half)?.text(vm).to_lowercase()), 0, half),
        None if mode.cast::<Symbol>().is_some() => (vm.to_s(mode)?.text(vm).into_owned(), 0, mode),
        None => (String::new(), vm.convert::<i64>(mode)?, mode),
    };
    match ROUNDINGS.iter().find(|(rounding, names)| *rounding as i64 == number || names.contains(&&*name)) {
        Some(&(rounding, _)) => Ok(rounding),
        None => Err(Error::argument(format!("invalid rounding mode ({})", vm.to_s(mode)?.text(vm)))),
    }
}

#[method(BigDecimal, "mode", singleton)]
fn mode(vm: &mut Vm, _: Value, which: i64, Opt(choice): Opt<Value>) -> Result<i64> {
    let (mut settings, choice) = (Settings::current(vm), choice.and_then(Value::non_nil));
    match choice {
        _ if which & ALL_EXCEPTIONS == 0 && which != ROUND_MODE => {
            return Err(Error::type_error("first argument for BigDecimal.mode invalid"));
        }
        None => {}
        Some(mode) if which == ROUND_MODE => settings.rounding = rounding(vm, mode)?,
        Some(flag @ (Value::TRUE | Value::FALSE)) => {
            settings.traps.set(Traps::from_bits_truncate(which), flag.is_truthy())
        }
        Some(_) => return Err(Error::argument("second argument must be true or false")),
    }
    settings.install(vm);
    Ok(if which == ROUND_MODE { settings.rounding as i64 } else { settings.traps.bits() })
}

#[method(BigDecimal, "limit", singleton)]
fn limit(vm: &mut Vm, _: Value, Opt(digits): Opt<Option<i64>>) -> Result<i64> {
    let settings = Settings::current(vm);
    match digits.flatten() {
        Some(..0) => return Err(Error::argument("argument must be positive")),
        Some(limit) => Settings { limit, ..settings }.install(vm),
        None => {}
    }
    Ok(settings.limit)
}

#[initializer(BigDecimal)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    let define = |name: &str, number| vm.define_constant(class, vm.ascii(name).to_symbol(vm), Value::fixnum(number));
    for (rounding, [name, _]) in ROUNDINGS {
        define(&format!("ROUND_{}", name.to_uppercase()), rounding as i64);
    }
    for (name, number) in [
        ("ROUND_MODE", ROUND_MODE),
        ("EXCEPTION_ALL", ALL_EXCEPTIONS),
        ("EXCEPTION_INFINITY", Traps::INFINITY.bits()),
        ("EXCEPTION_OVERFLOW", Traps::INFINITY.bits()),
        ("EXCEPTION_NaN", Traps::NAN.bits()),
        ("EXCEPTION_UNDERFLOW", Traps::UNDERFLOW.bits()),
        ("EXCEPTION_ZERODIVIDE", Traps::ZERO_DIVIDE.bits()),
    ] {
        define(name, number);
    }
    Ok(())
}
