//! The subclasses of Exception that carry more than a message.

use crate::builtins::prelude::*;

/// Stores the message, and the keywords with these names.
fn initialize_with<const N: usize>(
    vm: &mut Vm,
    this: Value,
    message: Option<Value>,
    keywords: &Keywords,
    names: [Symbol; N],
) -> Result<Value> {
    vm.set_ivar(this, sym!("message"), message);
    for (name, value) in names.into_iter().zip(keywords.only(vm, names)?) {
        if let Some(value) = value {
            vm.set_ivar(this, name, value);
        }
    }
    Ok(this)
}

/// Declares the reader of a detail that an exception may lack.
macro_rules! optional_details {
    ($($function:ident: $class:ident, $name:literal;)*) => {$(
        #[method($class, $name, allocates)]
        fn $function(heap: &Heap, this: Value) -> Result<Value> {
            heap.ivar(this, sym!($name)).ok_or_else(|| Error::argument(concat!("no ", $name, " is available")))
        }
    )*};
}

optional_details! {
    name_error_receiver: NameError, "receiver";
    frozen_error_receiver: FrozenError, "receiver";
    key_error_receiver: KeyError, "receiver";
    key_error_key: KeyError, "key";
    pattern_key: NoMatchingPatternKeyError, "key";
    pattern_matchee: NoMatchingPatternKeyError, "matchee";
}

#[method(FrozenError, "initialize", private)]
fn frozen_error(vm: &mut Vm, this: Value, Rest(values): Rest, keywords: Keywords) -> Result<Value> {
    initialize_with(vm, this, values.first().copied(), &keywords, [sym!("receiver")])
}

#[method(KeyError, "initialize", private)]
fn key_error(vm: &mut Vm, this: Value, Opt(message): Opt<Value>, keywords: Keywords) -> Result<Value> {
    initialize_with(vm, this, message, &keywords, [sym!("receiver"), sym!("key")])
}

#[method(NoMatchingPatternKeyError, "initialize", private)]
fn pattern_key_error(vm: &mut Vm, this: Value, Opt(message): Opt<Value>, keywords: Keywords) -> Result<Value> {
    initialize_with(vm, this, message, &keywords, [sym!("key"), sym!("matchee")])
}

#[method(NameError, "initialize", private)]
fn name_error(vm: &mut Vm, this: Value, Rest(values): Rest, keywords: Keywords) -> Result<Value> {
    vm.set_ivar(this, sym!("name"), values.get(1).copied());
    initialize_with(vm, this, values.first().copied(), &keywords, [sym!("receiver")])
}

#[method(NameError, "local_variables", allocates)]
fn local_variables(heap: &Heap, this: Value) -> Array {
    super::backtrace::local_names(heap, this)
}

#[method(NoMethodError, "initialize", private)]
fn no_method_error(vm: &mut Vm, this: Value, Rest(values): Rest, keywords: Keywords) -> Result<Value> {
    vm.set_ivar(this, sym!("args"), values.get(2).copied());
    vm.set_ivar(this, sym!("private_call"), values.get(3).copied());
    name_error(vm, this, Rest(values), keywords)
}

#[method(SyntaxError, "initialize", private, leaf)]
fn syntax_error(heap: &Heap, this: Value, Opt(message): Opt<Value>) -> Value {
    heap.set_ivar(this, sym!("message"), message.unwrap_or_else(|| heap.ascii("compile error").value()));
    this
}

#[method(SystemExit, "initialize", private)]
fn system_exit(vm: &mut Vm, this: Value, Rest(mut values): Rest) -> Result<Value> {
    let status = match values.first().copied() {
        Some(Value::TRUE) => Some(Value::fixnum(0)),
        Some(Value::FALSE) => Some(Value::fixnum(1)),
        Some(first) if first.is_integer() => Some(first),
        Some(first) => vm.try_call(first, sym!("to_int"), &[])?.filter(|status| status.is_integer()),
        None => None,
    };
    if status.is_some() {
        values = &values[1..];
    }
    vm.set_ivar(this, sym!("message"), values.first().copied());
    vm.set_ivar(this, sym!("status"), status.unwrap_or(Value::fixnum(0)));
    Ok(this)
}

#[method(UncaughtThrowError, "initialize", private)]
fn uncaught_throw(vm: &mut Vm, this: Value, tag: Value, value: Value, Opt(template): Opt<Str>) -> Result<Value> {
    let message = template.map(|template| vm.call(template, sym!("%"), &[vm.array(&[tag]).value()])).transpose()?;
    vm.set_ivar(this, sym!("message"), message);
    vm.set_ivar(this, sym!("tag"), tag);
    vm.set_ivar(this, sym!("value"), value);
    Ok(this)
}

#[method(SignalException, "initialize", private)]
fn signal_exception(vm: &mut Vm, this: Value, signal: Value, Opt(message): Opt<Value>) -> Result<Value> {
    const LAST_SIGNAL: i64 = 65;
    let signals = vm.core_class(sym!("Signal"));
    let number = if signal.is_integer() { Some(signal) } else { vm.try_call(signal, sym!("to_int"), &[])? };
    let (number, message) = if let Some(number) = number {
        let code = vm.convert::<i64>(number)?;
        if !(0..=LAST_SIGNAL).contains(&code) {
            return Err(Error::argument(format!("invalid signal number ({code})")));
        }
        let name = vm.call(signals, sym!("signame"), &[number])?.cast::<Str>();
        let name = name.map_or_else(|| code.to_string(), |name| name.text(vm).into_owned());
        (number, message.unwrap_or_else(|| vm.ascii(&format!("SIG{name}")).value()))
    } else {
        if message.is_some() {
            return Err(Error::arity(2, 1, Some(1)));
        }
        let name = match signal.cast::<Symbol>() {
            Some(name) => Some(vm.symbol_string(name)),
            None => vm.try_to_str(signal)?,
        };
        let name = name.ok_or_else(|| Error::argument(format!("bad signal type: '{}'", vm.class_name(signal))))?;
        let name = name.text(vm).into_owned();
        let name = name.trim_prefix("SIG");
        let list = vm.call(signals, sym!("list"), &[])?;
        let number = vm.call(list, sym!("[]"), &[vm.utf8(name).value()])?.non_nil();
        let number = number.ok_or_else(|| Error::argument(format!("unsupported signal 'SIG{name}'")))?;
        (number, vm.utf8(&format!("SIG{name}")).value())
    };
    vm.set_ivar(this, sym!("message"), message);
    vm.set_ivar(this, sym!("signo"), number);
    Ok(this)
}

#[method(Interrupt, "initialize", private, leaf)]
fn interrupt(heap: &Heap, this: Value, Opt(message): Opt<Value>) -> Value {
    heap.set_ivar(this, sym!("message"), message);
    heap.set_ivar(this, sym!("signo"), Value::fixnum(libc::SIGINT.into()));
    this
}
