//! Warning and `Kernel#warn`.

use crate::builtins::prelude::*;

/// Besides `deprecated`, which the VM keeps, each with whether it starts switched on.
const CATEGORIES: [(Symbol, bool); 3] =
    [(sym!("experimental"), true), (sym!("performance"), false), (sym!("strict_unused_block"), false)];

fn category(vm: &mut Vm, name: Value) -> Result<Symbol> {
    let name = name.cast().ok_or_else(|| vm.wrong_type(name, "Symbol"))?;
    if name == sym!("deprecated") || CATEGORIES.iter().any(|&(known, _)| known == name) {
        return Ok(name);
    }
    Err(Error::argument(format!("unknown category: {}", vm.symbols.text(name))))
}

#[method(Warning, "categories", singleton, allocates)]
fn categories(heap: &Heap, _: Value) -> Array {
    heap.array_from(std::iter::once(sym!("deprecated")).chain(CATEGORIES.map(|(name, _)| name)))
}

#[method(Warning, "[]", singleton)]
fn is_enabled(vm: &mut Vm, _: Value, name: Value) -> Result<bool> {
    let name = category(vm, name)?;
    if name == sym!("deprecated") {
        return Ok(vm.deprecation_warnings);
    }
    Ok(vm.ivar(vm.core_class(sym!("Warning")), name).map_or(CATEGORIES.contains(&(name, true)), Value::is_truthy))
}

#[method(Warning, "[]=", singleton)]
fn set_enabled(vm: &mut Vm, _: Value, name: Value, setting: Value) -> Result<Value> {
    match category(vm, name)? {
        name if name == sym!("deprecated") => vm.deprecation_warnings = setting.is_truthy(),
        name => vm.set_ivar(vm.core_class(sym!("Warning")), name, setting),
    }
    Ok(setting)
}

#[method(Warning, "warn")]
fn write(vm: &mut Vm, this: Value, message: Value, keywords: Keywords) -> Result<()> {
    let [category] = keywords.only(vm, [sym!("category")])?;
    let encoding = message.cast::<Str>().ok_or_else(|| vm.wrong_type(message, "String"))?.encoding();
    if !encoding.is_ascii_compatible() {
        return Err(Error::incompatible_encodings(format!("ASCII incompatible encoding: {}", encoding.name())));
    }
    if let Some(category) = category.and_then(Value::non_nil)
        && !is_enabled(vm, this, category)?
    {
        return Ok(());
    }
    let stream = vm.global(sym!("$stderr"))?;
    vm.call(stream, sym!("write"), &[message]).map(drop)
}

#[method(Kernel, "warn", module_function)]
fn warn(vm: &mut Vm, this: Value, Rest(messages): Rest, keywords: Keywords) -> Result<()> {
    let [uplevel, category] = keywords.only(vm, [sym!("uplevel"), sym!("category")])?;
    if vm.verbose.is_nil() {
        return Ok(());
    }
    let messages = vm.call(vm.array(messages), sym!("flatten"), &[])?;
    let messages = vm.convert::<Array>(messages)?;
    if messages.is_empty() {
        return Ok(());
    }
    let text = vm.utf8("");
    if let Some(uplevel) = uplevel.and_then(Value::non_nil) {
        let level = usize::try_from(vm.convert::<i64>(uplevel)?);
        let level = level.map_err(|_| Error::argument("negative level for uplevel option"))?;
        // RubyGems gives its `require` such a path so that it is passed over.
        let callers = vm.backtrace(level + 1, None).locations(vm);
        if let Some(location) = callers.iter().find(|location| !location.path.bytes(vm).starts_with(b"<internal:")) {
            text.extend(vm, location.path.bytes(vm));
            text.extend(vm, format!(":{}: ", location.line).as_bytes());
        }
        text.extend(vm, b"warning: ");
    }
    for message in messages.iter() {
        let line = vm.to_s(message)?;
        vm.append_string(text, line)?;
        if !line.bytes(vm).ends_with(b"\n") {
            text.push(vm, b'\n');
        }
    }
    let category = match category.and_then(Value::non_nil) {
        Some(name) => Some(vm.coerce::<Symbol>(name, sym!("to_sym"), "Symbol")?),
        None => None,
    };
    if let Some(category) = category
        && !is_enabled(vm, this, category.value())?
    {
        return Ok(());
    }
    let warning = vm.core_class(sym!("Warning")).value();
    // A `Warning.warn` that calls this method must not be called again.
    if this == warning {
        return write(vm, this, text.value(), Keywords(None));
    }
    let hook = vm.find_method(vm.dispatch_class(warning), sym!("warn"));
    if hook.map(|hook| crate::builtins::proc::method_arity(vm, hook)).transpose()? == Some(1) {
        return vm.call(warning, sym!("warn"), &[text.value()]).map(drop);
    }
    let keywords = vm.hash();
    keywords.set_symbol(vm, sym!("category"), category.into());
    vm.call_with(
        warning,
        sym!("warn"),
        Args { values: &[text.value(), keywords.value()], keywords: true, block: None },
    )?;
    Ok(())
}
