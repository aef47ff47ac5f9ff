//! Implicit conversions, and the methods that the VM calls on any object.

use super::builtin::FromValue;
use super::{Error, Proc, Result, Vm};
use crate::heap::{ClassId, Value};
use crate::object::{Array, Bignum, Class, Handle, Hash, Heap, Str, Symbol, Unpacked};
use crate::sym;

impl Heap {
    /// "nil", "true", "false", or the name of the value's class.
    pub fn describe_operand(&self, value: Value) -> String {
        match value.unpack() {
            Unpacked::Nil => "nil".into(),
            Unpacked::Bool(truth) => truth.to_string(),
            _ => self.class_name(value),
        }
    }

    #[cold]
    pub fn wrong_type(&self, value: Value, expected: &str) -> Error {
        Error::type_error(format!("wrong argument type {} (expected {expected})", self.describe_operand(value)))
    }

    /// Does not check for frozen.
    #[inline]
    pub fn append_string(&self, string: Str, other: Str) -> Result<()> {
        string.append(self, other).ok_or_else(|| self.incompatible_strings(string, other))
    }

    #[cold]
    pub fn incompatible_strings(&self, first: Str, second: Str) -> Error {
        let name = |string: Str| string.encoding().display_name();
        Error::incompatible_encodings(format!("incompatible character encodings: {} and {}", name(first), name(second)))
    }

    #[cold]
    fn bad_conversion(&self, value: Value, method: Symbol, target: &str, result: Value) -> Error {
        let (class, method, gives) = (self.class_name(value), self.symbols.text(method), self.class_name(result));
        Error::type_error(format!("can't convert {class} to {target} ({class}#{method} gives {gives})"))
    }
}

#[allow(clippy::wrong_self_convention, reason = "they convert their argument, and have Ruby's names")]
impl Vm {
    /// Converts as for a built-in's parameter of type `T`.
    #[inline(always)]
    pub fn convert<T: FromValue>(&mut self, value: Value) -> Result<T> {
        T::from_value(self, value)
    }

    /// The value itself if it is a `T`, or else what `method` makes of it, if it has that and that gives no `nil`.
    #[inline]
    pub fn try_convert<T: Handle>(&mut self, value: Value, method: Symbol, target: &str) -> Result<Option<T>> {
        if let Some(handle) = value.cast() {
            return Ok(Some(handle));
        }
        let Some(result) = self.try_call(value, method, &[])?.and_then(Value::non_nil) else { return Ok(None) };
        result.cast().map(Some).ok_or_else(|| self.bad_conversion(value, method, target, result))
    }

    /// Calls a conversion that must be there.
    #[cold]
    pub fn coerce<T: Handle>(&mut self, value: Value, method: Symbol, target: &str) -> Result<T> {
        let result = self.call_conversion(value, method, target)?;
        result.cast().ok_or_else(|| self.bad_conversion(value, method, target, result))
    }

    fn call_conversion(&mut self, value: Value, method: Symbol, target: &str) -> Result<Value> {
        let result = self.try_call(value, method, &[])?;
        result.ok_or_else(|| {
            Error::type_error(format!("no implicit conversion of {} into {target}", self.describe_operand(value)))
        })
    }

    #[inline]
    pub fn try_to_ary(&mut self, value: Value) -> Result<Option<Array>> {
        self.try_convert(value, sym!("to_ary"), "Array")
    }

    #[inline]
    pub fn try_to_a(&mut self, value: Value) -> Result<Option<Array>> {
        self.try_convert(value, sym!("to_a"), "Array")
    }

    #[inline]
    pub fn try_to_str(&mut self, value: Value) -> Result<Option<Str>> {
        self.try_convert(value, sym!("to_str"), "String")
    }

    #[inline]
    pub fn try_to_hash(&mut self, value: Value) -> Result<Option<Hash>> {
        self.try_convert(value, sym!("to_hash"), "Hash")
    }

    /// An Integer of any size.
    #[inline]
    pub fn to_int(&mut self, value: Value) -> Result<Value> {
        if value.is_integer() {
            return Ok(value);
        }
        let result = self.call_conversion(value, sym!("to_int"), "Integer")?;
        if result.is_integer() {
            Ok(result)
        } else {
            Err(self.bad_conversion(value, sym!("to_int"), "Integer", result))
        }
    }

    #[cold]
    pub(super) fn coerce_to_i64(&mut self, value: Value) -> Result<i64> {
        match value.unpack() {
            Unpacked::Fixnum(number) => Ok(number),
            Unpacked::Nil => Err(Error::type_error("no implicit conversion from nil to integer")),
            Unpacked::Float(number) if number >= i64::MIN as f64 && number < i64::MAX as f64 => Ok(number as i64),
            Unpacked::Float(number) if number.is_finite() => {
                let text = format!("{number:.9e}").replace("e", "e+").replace(".000000000", "");
                Err(Error::range(format!("float {text} out of range of integer")))
            }
            Unpacked::Float(number) => {
                let text = if number.is_nan() {
                    "NaN"
                } else if number < 0.0 {
                    "-Inf"
                } else {
                    "Inf"
                };
                Err(Error::range(format!("float {text} out of range of integer")))
            }
            Unpacked::Bignum(big) => {
                let number = big.to_i128().and_then(|number| i64::try_from(number).ok());
                number.ok_or_else(|| Error::range("bignum too big to convert into 'long'"))
            }
            _ => self.to_int(value).and_then(|integer| self.coerce_to_i64(integer)),
        }
    }

    pub(super) fn coerce_to_f64(&mut self, value: Value) -> Result<f64> {
        if let Some(number) = value.as_fixnum() {
            return Ok(number as f64);
        } else if let Some(big) = Bignum::cast(value) {
            return Ok(big.to_ibig().to_f64().value());
        } else if !self.is_a(value, self.core_class(sym!("Numeric"))) {
            return Err(Error::type_error(format!("can't convert {} into Float", self.describe_operand(value))));
        }
        let result = self.call_conversion(value, sym!("to_f"), "Float")?;
        result.as_float().ok_or_else(|| self.bad_conversion(value, sym!("to_f"), "Float", result))
    }

    pub(super) fn coerce_to_symbol(&mut self, value: Value) -> Result<Symbol> {
        match self.try_to_str(value)? {
            Some(name) if name.is_valid(self) => Ok(name.to_symbol(self)),
            Some(name) => {
                let message =
                    format!("invalid symbol in encoding {} :{}", name.encoding().name(), self.inspect_text(name)?);
                Err(Error::new(sym!("EncodingError"), message))
            }
            None => Err(Error::type_error(format!("{} is not a symbol nor a string", self.inspect_text(value)?))),
        }
    }

    /// What `&value` makes of anything but `nil`.
    pub fn to_proc(&mut self, value: Value) -> Result<Proc> {
        if let Some(closure) = value.cast() {
            return Ok(closure);
        }
        self.coerce(value, sym!("to_proc"), "Proc")
    }

    /// As interpolation does it.
    pub fn to_s(&mut self, value: impl Into<Value>) -> Result<Str> {
        let value = value.into();
        if let Some(string) = value.cast() {
            return Ok(string);
        }
        Ok(self.call(value, sym!("to_s"), &[])?.cast().unwrap_or_else(|| self.utf8(&self.default_to_s(value))))
    }

    pub fn inspect(&mut self, value: impl Into<Value>) -> Result<Str> {
        let inspected = self.call(value, sym!("inspect"), &[])?;
        self.to_s(inspected)
    }

    pub fn inspect_text(&mut self, value: impl Into<Value>) -> Result<String> {
        Ok(self.inspect(value)?.text(self).into_owned())
    }

    /// Identity, or else `left == right`.
    #[inline]
    pub fn equals(&mut self, left: Value, right: Value) -> Result<bool> {
        match self.equals_quickly(left, right) {
            Some(answer) => Ok(answer),
            None => Ok(self.call(left, sym!("=="), &[right])?.is_truthy()),
        }
    }

    #[inline]
    fn equals_quickly(&self, left: Value, right: Value) -> Option<bool> {
        if left == right {
            return Some(true);
        }
        let answer = match left.class_id() {
            ClassId::INTEGER if left.is_fixnum() && right.is_fixnum() => false,
            ClassId::SYMBOL | ClassId::NIL => false,
            ClassId::FLOAT => left.as_float()? == right.as_float()?,
            ClassId::STRING => Str::cast(left)?.equals(self, right.cast()?),
            _ => return None,
        };
        (!self.is_redefined(left.class_id(), sym!("=="))).then_some(answer)
    }

    /// `pattern === value`
    pub fn case_equals(&mut self, pattern: Value, value: Value) -> Result<bool> {
        match pattern.cast::<Class>() {
            Some(class) if self.is_builtin(pattern.class_id(), sym!("===")) && self.plain_case_equality(pattern) => {
                Ok(self.is_a(value, class))
            }
            _ => Ok(self.call(pattern, sym!("==="), &[value])?.is_truthy()),
        }
    }

    fn plain_case_equality(&self, class: Value) -> bool {
        self.find_method(class.class_id(), sym!("===")).is_some_and(|method| !method.owner.is_singleton())
    }

    /// Runs `body`, telling it whether this fiber is already inside a call with the same three keys.
    pub fn guard_recursion<R>(
        &mut self,
        purpose: Symbol,
        first: impl Into<Value>,
        second: impl Into<Value>,
        body: impl FnOnce(&mut Vm, bool) -> Result<R>,
    ) -> Result<R> {
        self.check_stack()?;
        let (fiber, key) = (self.scheduler.fiber(), (purpose, first.into(), second.into()));
        if !fiber.recursion.borrow_mut().insert(key) {
            return body(self, true);
        }
        let result = body(self, false);
        fiber.recursion.borrow_mut().remove(&key);
        // The set does not keep them alive.
        std::hint::black_box(key);
        result
    }
}
