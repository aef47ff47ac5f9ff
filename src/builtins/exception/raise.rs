//! `Kernel#raise`

use super::is_exception;
use crate::builtins::prelude::*;

#[method(Kernel, "raise" | "fail", module_function)]
fn raise(vm: &mut Vm, _: Value, arguments: Args) -> Result<Value> {
    let exception = match (arguments.values, vm.current_error().non_nil()) {
        ([], Some(current)) => current,
        _ => make_exception(vm, arguments)?,
    };
    Err(vm.raise(exception))
}

/// The exception that `raise` makes of its arguments, with the backtrace and the cause that they give.
pub fn make_exception(vm: &mut Vm, arguments: Args) -> Result<Value> {
    let mut values = ValueVec::from_slice(vm, arguments.values);
    let (mut cause, mut has_keywords) = (None, arguments.keywords);
    if has_keywords && let Some(keywords) = values.pop().and_then(Value::cast::<Hash>) {
        let keywords = keywords.copy(vm);
        cause = keywords.remove_symbol(vm, sym!("cause"));
        has_keywords = !keywords.is_empty();
        if has_keywords {
            values.push(vm, keywords);
        }
    }
    let exception = match *values {
        [] if cause.is_some() => return Err(Error::argument("only cause is given with no arguments")),
        [] => runtime_error(vm, vm.ascii(""))?,
        [only] if !only.is::<Class>() => match vm.try_to_str(only)? {
            Some(message) => runtime_error(vm, message)?,
            None => ask_for_exception(vm, only, Args::new(&[]))?,
        },
        [source] => ask_for_exception(vm, source, Args::new(&[]))?,
        [source, message] => {
            ask_for_exception(vm, source, Args { values: &[message], keywords: has_keywords, block: None })?
        }
        [source, message, backtrace] => {
            let exception = ask_for_exception(vm, source, Args::new(&[message]))?;
            vm.call(exception, sym!("set_backtrace"), &[backtrace])?;
            exception
        }
        _ => return Err(Error::arity(values.len(), 0, Some(3))),
    };
    if let Some(cause) = cause {
        set_cause(vm, exception, cause)?;
    }
    Ok(exception)
}

fn runtime_error(heap: &Heap, message: Str) -> Result<Value> {
    let exception = heap.allocate_instance(heap.core_class(sym!("RuntimeError")))?;
    heap.set_ivar(exception, sym!("message"), message);
    Ok(exception)
}

fn ask_for_exception(vm: &mut Vm, source: Value, arguments: Args) -> Result<Value> {
    if !vm.responds_to(source, sym!("exception"), true)? {
        return Err(Error::type_error("exception class/object expected"));
    }
    let exception = vm.call_with(source, sym!("exception"), arguments)?;
    if is_exception(vm, exception) { Ok(exception) } else { Err(Error::type_error("exception object expected")) }
}

fn set_cause(heap: &Heap, exception: Value, cause: Value) -> Result<()> {
    if !cause.is_nil() && !is_exception(heap, cause) {
        return Err(Error::type_error("exception object expected"));
    }
    if cause == exception || cause.is_nil() && heap.ivar(exception, sym!("cause")).is_some() {
        return Ok(());
    }
    let mut causes = std::iter::successors(Some(cause), |&link| heap.ivar(link, sym!("cause")));
    if causes.any(|link| link == exception) {
        return Err(Error::argument("circular causes"));
    }
    heap.set_ivar(exception, sym!("cause"), cause);
    Ok(())
}
