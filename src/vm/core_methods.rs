//! The methods that are part of how calls work. Call sites resolve most of them without coming here.

use super::builtin::{Block, Opt};
use super::{Args, Definee, Error, JumpTarget, Proc, Result, Vm};
use crate::heap::Value;
use crate::object::{Class, Heap, Symbol};
use crate::sym;
use rutile_macros::{initializer, method};

crate::core_source!("core_methods.rb");

fn split_name<'a>(vm: &mut Vm, args: Args<'a>) -> Result<(Symbol, Args<'a>)> {
    let [name, values @ ..] = args.values else { return Err(Error::argument("no method name given")) };
    Ok((vm.convert(*name)?, Args { values, keywords: args.keywords && !values.is_empty(), ..args }))
}

#[method(BasicObject, "__send__", frame)]
fn send_any(vm: &mut Vm, this: Value, args: Args) -> Result<Value> {
    let (name, args) = split_name(vm, args)?;
    vm.call_with(this, name, args)
}

#[method(Kernel, "send", frame)]
fn send(vm: &mut Vm, this: Value, args: Args) -> Result<Value> {
    send_any(vm, this, args)
}

#[method(Kernel, "public_send", frame)]
fn public_send(vm: &mut Vm, this: Value, args: Args) -> Result<Value> {
    let (name, args) = split_name(vm, args)?;
    vm.call_public(this, name, args)
}

#[method(Kernel, "block_given?" | "iterator?", module_function, frame)]
fn is_block_given(vm: &mut Vm, _: Value) -> bool {
    vm.caller_frame().is_some_and(|frame| frame.home_block().is_some())
}

#[method(BasicObject, "instance_exec")]
fn instance_exec(vm: &mut Vm, this: Value, args: Args) -> Result<Value> {
    vm.call_proc_as(args.block.ok_or_else(Error::no_block)?, this, Definee::Singleton, args.with_block(None))
}

#[method(Proc, "call" | "[]" | "()" | "yield" | "===")]
fn call(vm: &mut Vm, this: Proc, args: Args) -> Result<Value> {
    vm.call_proc(this, args)
}

#[method(Class, "allocate", allocates)]
fn allocate(heap: &Heap, this: Class) -> Result<Value> {
    heap.allocate_instance(this)
}

#[method(BasicObject, "method_missing", private)]
fn method_missing(vm: &mut Vm, this: Value, args: Args) -> Result<Value> {
    let (name, values) = args.values.split_first().and_then(|(name, values)| Some((name.cast()?, values))).unzip();
    Err(vm.no_method_error(
        this,
        name.ok_or_else(|| Error::argument("no method name given"))?,
        values.unwrap_or_default(),
    ))
}

fn required_block(block: Option<Proc>) -> Result<Proc> {
    block.ok_or_else(|| Error::argument("tried to create Proc object without a block"))
}

#[method(Kernel, "proc", module_function, reads)]
fn proc(_: Value, Block(block): Block) -> Result<Proc> {
    required_block(block)
}

#[method(Kernel, "lambda", module_function)]
fn lambda(vm: &mut Vm, _: Value, Block(block): Block) -> Result<Proc> {
    let block = required_block(block)?;
    let call = vm.user_activation().and_then(super::Activation::position);
    let is_literal = call.is_some_and(|(code, pc)| {
        code.iseq
            .insns
            .get(pc.index())
            .and_then(|insn| insn.call())
            .is_some_and(|call| code.iseq.call(call).block.is_some())
    });
    if is_literal || block.is_lambda() {
        Ok(block.to_lambda(vm))
    } else {
        Err(Error::argument("the lambda method requires a literal block"))
    }
}

#[method(Symbol, "to_proc")]
fn to_proc(vm: &mut Vm, this: Symbol) -> Proc {
    vm.symbol_proc(this)
}

#[method(Kernel, "catch", module_function)]
fn catch(vm: &mut Vm, _: Value, Opt(tag): Opt<Value>, Block(block): Block) -> Result<Value> {
    let block = block.ok_or_else(Error::no_block)?;
    let tag = tag.unwrap_or_else(|| vm.plain_object(vm.object_class()).value());
    let (fiber, error_info) = (vm.scheduler.fiber(), vm.error_info);
    fiber.catch_tags.borrow_mut().push(tag);
    let result = vm.call_block(block, &[tag]);
    fiber.catch_tags.borrow_mut().pop();
    result.or_else(|error| match error.as_jump() {
        Some(jump) if matches!(jump.target, JumpTarget::Catch(thrown) if thrown == tag) => {
            vm.error_info = error_info;
            Ok(jump.value)
        }
        _ => Err(error),
    })
}

#[method(Kernel, "throw", module_function)]
fn throw(vm: &mut Vm, _: Value, tag: Value, Opt(value): Opt<Value>) -> Result<Value> {
    if vm.scheduler.fiber().catch_tags.borrow().iter().rev().any(|&open| open == tag) {
        return Err(vm.jump(JumpTarget::Catch(tag), value.into()));
    }
    let message = format!("uncaught throw {}", vm.inspect_text(tag)?);
    Err(Error::new(sym!("UncaughtThrowError"), message).with(sym!("tag"), tag).with(sym!("value"), value))
}

#[initializer(Kernel)]
fn define_globals(vm: &mut Vm, _: Class) -> Result<()> {
    vm.define_special_global(sym!("$!"), |vm| Ok(vm.error_info), None);
    vm.define_special_global(
        sym!("$_"),
        |vm| Ok(vm.last_line()),
        Some(|vm, line| {
            vm.set_last_line(line);
            Ok(())
        }),
    );
    Ok(())
}
