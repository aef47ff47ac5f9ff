//! "Did you mean?", worked out only when a detailed message is asked for.

use crate::builtins::prelude::*;

const KEYWORDS: &str = "alias and begin break case class def defined? do else elsif end ensure false for if in module next \
    nil not or redo rescue retry return self super then true undef unless until when while yield __FILE__ __LINE__";

/// What to add to an exception's message. It is empty if nothing comes close.
pub fn advice(vm: &mut Vm, exception: Value) -> Result<String> {
    // The feature is off without this constant, and once the installed library has loaded, that gives the advice.
    if vm.object_class().own_constant(sym!("DidYouMean")).is_none_or(|constant| constant.get().is_some()) {
        return Ok(String::new());
    }
    let is = |class| vm.is_a(exception, vm.core_class(class));
    let corrections = if is(sym!("NameError")) {
        for_name(vm, exception)?
    } else if is(sym!("KeyError")) {
        for_key(vm, exception, sym!("receiver"))?
    } else if is(sym!("NoMatchingPatternKeyError")) {
        for_key(vm, exception, sym!("matchee"))?
    } else {
        Vec::new()
    };
    Ok(if corrections.is_empty() {
        String::new()
    } else {
        format!("\nDid you mean?  {}", corrections.join("\n               "))
    })
}

fn texts(heap: &Heap, names: Value) -> Vec<String> {
    let names = names.cast().into_iter().flat_map(Array::iter);
    names.filter_map(|name| Some(heap.symbols.text(name.cast()?).into_owned())).collect()
}

/// What these methods of reflection list, as far as the receiver has them.
fn ask(vm: &mut Vm, receiver: Value, questions: &[Symbol]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for &question in questions {
        if vm.is_builtin(receiver.class_id(), question) {
            let answer = vm.call(receiver, question, &[])?;
            names.extend(texts(vm, answer));
        }
    }
    Ok(names)
}

fn for_name(vm: &mut Vm, exception: Value) -> Result<Vec<String>> {
    let detail = |name| vm.ivar(exception, name);
    let (Some(name), Some(receiver), Some(message)) =
        (detail(sym!("name")), detail(sym!("receiver")), detail(sym!("message")))
    else {
        return Ok(Vec::new());
    };
    let (name, message) = (vm.to_s(name)?.text(vm).into_owned(), vm.to_s(message)?.text(vm).into_owned());
    let candidates = if message.starts_with("uninitialized constant") {
        return Ok(receiver.cast().map(|scope| for_constant(vm, exception, scope, &name)).unwrap_or_default());
    } else if message.starts_with("undefined local variable") || message.starts_with("uninitialized class variable") {
        let mut names = texts(vm, super::backtrace::local_names(vm, exception).value());
        names.extend(KEYWORDS.split(' ').map(String::from));
        names.extend(ask(
            vm,
            receiver,
            &[sym!("methods"), sym!("private_methods"), sym!("instance_variables"), sym!("class_variables")],
        )?);
        names.extend(ask(vm, vm.class_of(receiver).value(), &[sym!("class_variables")])?);
        names
    } else if message.starts_with("no member") {
        ask(vm, receiver, &[sym!("members")])?
    } else if vm.is_a(exception, vm.core_class(sym!("NoMethodError"))) || message.starts_with("undefined method") {
        let mut names = ask(vm, receiver, &[sym!("methods")])?;
        if vm.ivar(exception, sym!("private_call")).is_some_and(Value::is_truthy) {
            names.extend(ask(vm, receiver, &[sym!("private_methods")])?);
            names.extend(KEYWORDS.split(' ').map(String::from));
        }
        // `nil` is usually the mistake itself.
        if receiver.is_nil() { Vec::new() } else { names }
    } else {
        Vec::new()
    };
    Ok(closest(&name, &candidates).into_iter().map(|index| candidates[index].clone()).collect())
}

fn for_constant(heap: &Heap, exception: Value, scope: Class, name: &str) -> Vec<String> {
    let origin =
        super::backtrace::captured(heap, exception).and_then(|backtrace| Some(backtrace.user_positions().next()?.0));
    let enclosing = origin.into_iter().flat_map(|code| code.cref.lexical()).map(|cref| cref.class);
    let (mut names, mut paths) = (Vec::new(), Vec::new());
    for owner in scope.ancestors().chain(enclosing).chain([heap.object_class()]) {
        for constant in owner.constant_names().into_iter().map(|constant| heap.symbols.text(constant).into_owned()) {
            if !names.contains(&constant) {
                paths.push(if owner == heap.object_class() {
                    constant.clone()
                } else {
                    format!("{}::{constant}", owner.describe(heap))
                });
                names.push(constant);
            }
        }
    }
    closest(name, &names).into_iter().map(|index| paths[index].clone()).collect()
}

fn for_key(vm: &mut Vm, exception: Value, holder: Symbol) -> Result<Vec<String>> {
    let (Some(key), Some(hash)) =
        (vm.ivar(exception, sym!("key")), vm.ivar(exception, holder).and_then(Value::cast::<Hash>))
    else {
        return Ok(Vec::new());
    };
    let text = |value: Value| match value.unpack() {
        Unpacked::Symbol(name) => Some(vm.symbols.text(name).into_owned()),
        Unpacked::String(name) => Some(name.text(vm).into_owned()),
        _ => None,
    };
    let Some(wanted) = text(key) else { return Ok(Vec::new()) };
    let keys = vm.array_from(hash.iter().map(|(key, _)| key).filter(|&known| known != key && text(known).is_some()));
    let names: Vec<_> = keys.iter().filter_map(text).collect();
    let chosen =
        names.iter().position(|name| *name == wanted).map_or_else(|| closest(&wanted, &names), |same| vec![same]);
    chosen.into_iter().map(|index| vm.inspect_text(keys.get(index))).collect()
}

/// The candidates that `word` is likely to be a slip for, best first.
fn closest(word: &str, candidates: &[String]) -> Vec<usize> {
    let plain = |text: &str| text.to_lowercase().replace('@', "");
    let (wanted, length) = (plain(word), word.chars().count());
    let least_likeness = if length > 3 { 0.8 } else { 0.77 };
    let is_first = |index: usize| !candidates[..index].contains(&candidates[index]);
    let mut alike: Vec<_> = (0..candidates.len())
        .map(|index| (index, strsim::jaro_winkler(&plain(&candidates[index]), &wanted)))
        .filter(|&(index, likeness)| likeness >= least_likeness && candidates[index] != word && is_first(index))
        .collect();
    alike.sort_by(|a, b| b.1.total_cmp(&a.1));
    let edits = |index: usize| strsim::levenshtein(&plain(&candidates[index]), &wanted);
    let mut alike = alike.into_iter().map(|(index, _)| index);
    let mistyped: Vec<_> = alike.clone().filter(|&index| edits(index) <= length.div_ceil(4)).collect();
    if !mistyped.is_empty() {
        return mistyped;
    }
    alike.find(|&index| edits(index) < length.min(candidates[index].chars().count())).into_iter().collect()
}
