//! Ruby inside a Rust program.
//!
#![doc = include_str!("../docs/embedding.md")]

pub use crate::tier::Settings;

use crate::builtins::prelude::{self as vm, Trace, Tracer, Unpacked, Vm, primitive, sym};
use crate::iseq::IseqKind;
use std::cell::RefCell;
use std::rc::Rc;

/// Data nested deeper than this, as recursive data is, crosses as an [`Object`].
const MAX_DEPTH: usize = 64;

/// Plain data is copied across; anything else stays in Ruby.
#[derive(Clone, PartialEq, Debug)]
pub enum Value {
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// A String that is valid UTF-8.
    String(String),
    Symbol(String),
    Array(Vec<Value>),
    Hash(Vec<(Value, Value)>),
    Object(Object),
}

/// Keeps a Ruby object alive until it and its clones are dropped. It is good only in the VM that it came from.
#[derive(Clone, PartialEq, Debug)]
pub struct Object(Rc<vm::Value>);

macro_rules! values_from {
    ($($ty:ty => $variant:ident,)*) => {$(
        impl From<$ty> for Value {
            fn from(data: $ty) -> Self {
                Self::$variant(data.into())
            }
        }
    )*};
}

values_from! { bool => Bool, i64 => Integer, f64 => Float, String => String, &str => String, Vec<Value> => Array, }

/// What Ruby raised.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Exception {
    pub class: String,
    pub message: String,
}

impl std::fmt::Display for Exception {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.message, self.class)
    }
}

impl std::error::Error for Exception {}

type Function = Rc<dyn Fn(&[Value]) -> Result<Value, String>>;

#[derive(Default)]
struct Host {
    functions: RefCell<Vec<Function>>,
    objects: RefCell<foldhash::HashMap<*const vm::Value, Object>>,
}

impl Trace for Host {
    fn trace(&self, tracer: &mut Tracer) {
        let mut objects = self.objects.borrow_mut();
        objects.retain(|_, object| Rc::strong_count(&object.0) > 1);
        objects.values().for_each(|object| tracer.visit(&*object.0));
    }
}

/// One VM.
pub struct Ruby<'a>(&'a mut Vm);

impl Ruby<'_> {
    /// Makes a VM, lends it to `body`, and then runs its `at_exit` blocks and takes it apart.
    pub fn run<R>(settings: Settings, body: impl FnOnce(&mut Ruby) -> Result<R, Exception>) -> Result<R, Exception> {
        let (result, _vm) = Vm::run(|vm| {
            let mut ruby = Ruby(vm);
            let result = ruby
                .attempt(|vm| crate::tier::start(vm, settings).map(|()| vm::Value::NIL))
                .and_then(|_| body(&mut ruby));
            vm.finish(Ok(vm::Value::NIL));
            result
        });
        result
    }

    /// Runs source text as a file of its own.
    pub fn eval(&mut self, source: &str) -> Result<Value, Exception> {
        self.attempt(|vm| vm.run_file(source.as_bytes(), b"(embedded)", IseqKind::Top))
    }

    /// Calls a public method.
    pub fn call(&mut self, receiver: &Value, name: &str, arguments: &[Value]) -> Result<Value, Exception> {
        self.attempt(|vm| {
            let (receiver, arguments) = (to_ruby(vm, receiver)?, all_to_ruby(vm, arguments)?);
            vm.call_public(receiver, vm.symbols.intern(name), vm::Args::new(&arguments))
        })
    }

    /// Makes a Rust function callable from anywhere in Ruby. Its `Err` raises a RuntimeError.
    pub fn define(
        &mut self,
        name: &str,
        function: impl Fn(&[Value]) -> Result<Value, String> + 'static,
    ) -> Result<(), Exception> {
        let host = self.0.state::<Host>();
        let source =
            format!("proc {{ |*arguments| Primitive.call_host({}, arguments) }}", host.functions.borrow().len());
        host.functions.borrow_mut().push(Rc::new(function));
        let define = |vm: &mut Vm| {
            let (object, name) = (vm.object_class(), vm.symbols.intern(name));
            let body = vm.run_core(source, object).and_then(|body| vm.convert(body))?;
            vm.define_closure_method(object, name, body, crate::object::Visibility::Private).map(|()| vm::Value::NIL)
        };
        self.attempt(define).map(drop)
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Vm) -> vm::Result<vm::Value>) -> Result<Value, Exception> {
        let vm = &mut *self.0;
        action(vm).map(|result| from_ruby(vm, result, &mut Vec::new())).map_err(|error| {
            let mut error = vm.refuse_stray_jump(error);
            let exception = vm.exception_of(&mut error).unwrap_or_default();
            let message = vm.call(exception, sym!("message"), &[]).and_then(|message| vm.to_s(message));
            Exception {
                class: vm.class_name(exception),
                message: message.map(|text| text.text(vm).into_owned()).unwrap_or_default(),
            }
        })
    }
}

#[primitive]
fn call_host(vm: &mut Vm, index: i64, arguments: vm::Array) -> vm::Result<vm::Value> {
    let function = vm.state::<Host>().functions.borrow().get(index as usize).cloned();
    let arguments: Vec<_> = arguments.iter().map(|argument| from_ruby(vm, argument, &mut Vec::new())).collect();
    let result = function.ok_or_else(|| "no such function".into()).and_then(|function| function(&arguments));
    to_ruby(vm, &result.map_err(vm::Error::runtime)?)
}

/// `enclosing` are the collections that are being copied around the value.
fn from_ruby(vm: &Vm, value: vm::Value, enclosing: &mut Vec<vm::Value>) -> Value {
    let may_copy = enclosing.len() < MAX_DEPTH && !enclosing.contains(&value);
    enclosing.push(value);
    let mut copy = |value| from_ruby(vm, value, enclosing);
    let copied = match value.unpack() {
        Unpacked::Nil => Value::Nil,
        Unpacked::Bool(truth) => Value::Bool(truth),
        Unpacked::Float(number) => Value::Float(number),
        Unpacked::Symbol(name) => Value::Symbol(vm.symbols.text(name).into_owned()),
        Unpacked::String(string) if let Ok(text) = str::from_utf8(string.bytes(vm)) => text.into(),
        Unpacked::Array(array) if may_copy => Value::Array(array.iter().map(copy).collect()),
        Unpacked::Hash(hash) if may_copy => {
            Value::Hash(hash.iter().map(|(key, value)| (copy(key), copy(value))).collect())
        }
        _ if let Some(number) = value.as_i128().and_then(|number| number.try_into().ok()) => Value::Integer(number),
        _ => {
            let object = Object(Rc::new(value));
            vm.state::<Host>().objects.borrow_mut().insert(Rc::as_ptr(&object.0), object.clone());
            Value::Object(object)
        }
    };
    enclosing.pop();
    copied
}

fn all_to_ruby(vm: &mut Vm, values: &[Value]) -> vm::Result<vm::ValueVec> {
    let mut converted = vm::ValueVec::with_capacity(vm, values.len());
    for value in values {
        let value = to_ruby(vm, value)?;
        converted.push(vm, value);
    }
    Ok(converted)
}

fn to_ruby(vm: &mut Vm, value: &Value) -> vm::Result<vm::Value> {
    vm.check_stack()?;
    Ok(match value {
        Value::Nil => vm::Value::NIL,
        &Value::Bool(truth) => truth.into(),
        &Value::Integer(number) => vm.int(number),
        &Value::Float(number) => vm.float(number),
        Value::String(text) => vm.utf8(text).value(),
        Value::Symbol(name) => vm.symbols.intern(name).value(),
        Value::Array(elements) => all_to_ruby(vm, elements)?.into_array().value(),
        Value::Hash(pairs) => {
            let hash = vm.hash();
            for (key, value) in pairs {
                let (key, value) = (to_ruby(vm, key)?, to_ruby(vm, value)?);
                vm.hash_set(hash, key, value)?;
            }
            hash.value()
        }
        Value::Object(object) if vm.state::<Host>().objects.borrow().contains_key(&Rc::as_ptr(&object.0)) => *object.0,
        Value::Object(_) => return Err(vm::Error::argument("the object belongs to another VM")),
    })
}
