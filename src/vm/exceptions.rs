//! Making exception objects, raising them, and warning.

use super::error::{Description, Message};
use super::{Error, Missing, Result, Vm};
use crate::heap::{Gc, Value};
use crate::object::{Class, Heap, Symbol};
use crate::sym;

impl Heap {
    #[inline(always)]
    pub fn check_frozen(&self, object: impl Into<Value>) -> Result<()> {
        let object = object.into();
        if object.is_frozen() { Err(Error::frozen(object)) } else { Ok(()) }
    }

    /// Refuses a String or Array that would pass the limit, or that the system has no memory for.
    #[inline]
    pub fn check_size(&self, elements: usize, bytes_each: usize) -> Result<()> {
        if elements.saturating_mul(bytes_each) < crate::heap::SURE_SIZE {
            Ok(())
        } else if elements.checked_mul(bytes_each).is_none_or(|bytes| bytes > i64::MAX as usize) {
            Err(Error::argument("argument too big"))
        } else if elements > crate::object::Array::MAX_LENGTH || !self.can_make_room(elements * bytes_each) {
            Err(Error::no_memory())
        } else {
            Ok(())
        }
    }

    /// The same for making a String or Array this long, which needs no memory if it has the capacity.
    #[inline(always)]
    pub fn check_growth(&self, capacity: usize, elements: usize, bytes_each: usize) -> Result<()> {
        if elements <= capacity { Ok(()) } else { self.check_size(elements, bytes_each) }
    }
}

impl Vm {
    /// The receiver as a NameError speaks of it.
    pub fn describe_receiver(&mut self, receiver: Value) -> String {
        match receiver.cast::<Class>() {
            Some(class) => {
                format!("{} {}", if class.is_module() { "module" } else { "class" }, self.chosen_name(class))
            }
            None if receiver == self.main_object => "main".into(),
            None if matches!(receiver, Value::NIL | Value::TRUE | Value::FALSE) => self.describe_operand(receiver),
            None if self.existing_singleton_class(receiver).is_some_and(|own| !self.is_only_for_eval(own)) => {
                self.default_to_s(receiver)
            }
            None => format!("an instance of {}", self.chosen_name(self.class_of(receiver))),
        }
    }

    /// Whether `instance_eval` made this singleton class, and defined nothing in it. CRuby would not have made it yet.
    fn is_only_for_eval(&self, singleton: Class) -> bool {
        self.ivar(singleton, sym!("is_for_eval")).is_some() && singleton.own_methods().is_empty()
    }

    /// The name of a class in a NameError, which the class may have a say in.
    pub(super) fn chosen_name(&mut self, class: Class) -> String {
        let ask = |vm: &mut Self, method| {
            let is_own =
                vm.find_method(vm.dispatch_class(class.value()), method).is_some_and(|found| !found.is_builtin);
            is_own.then(|| vm.call(class, method, &[]).ok()?.cast::<crate::object::Str>())?
        };
        let chosen = ask(self, sym!("name")).or(class.name.get()).or_else(|| ask(self, sym!("inspect")));
        chosen.map_or_else(|| class.describe(self), |name| name.text(self).into_owned())
    }

    /// `$!`
    pub fn current_error(&self) -> Value {
        self.error_info
    }

    pub fn set_current_error(&mut self, exception: Value) {
        self.error_info = exception;
    }

    /// Makes an error that is still plain data into an exception raised here.
    #[inline]
    pub fn materialize(&mut self, mut error: Error) -> Error {
        match error.description().map(|description| self.build_exception(description)) {
            Some(Ok(exception)) => self.raise(exception),
            Some(Err(other)) => self.materialize(other),
            None => error,
        }
    }

    #[cold]
    fn build_exception(&mut self, description: &Description) -> Result<Value> {
        // The details are not rooted, so they go into an object before any Ruby code runs.
        let class = self.core_class(description.class);
        let exception = self.plain_object(class).value();
        description.details.iter().for_each(|&(name, value)| self.set_ivar(exception, name, value));
        let message = match &description.message {
            Message::Text(text) => self.utf8(text),
            &Message::Frozen(object) => {
                let inspected = self.guard_recursion(sym!("FrozenError"), object, Value::NIL, |vm, is_recursive| {
                    if is_recursive { Ok(" ...".into()) } else { vm.inspect_text(object) }
                })?;
                let origin = self.ivar(object, sym!("created_at")).and_then(Value::cast::<crate::object::Str>);
                let origin = origin.map(|place| format!(", created at {}", place.text(self))).unwrap_or_default();
                self.utf8(&format!(
                    "can't modify frozen {}: {inspected}{origin}",
                    self.dispatch_class(object).describe(self)
                ))
            }
            Message::Errno(number, context) => {
                let in_function = context.strip_prefix("@ ").and_then(|rest| rest.split_once(" - "));
                let (function, subject) =
                    in_function.map_or((None, &context[..]), |(function, subject)| (Some(function), subject));
                let subject = (!subject.is_empty() || function.is_some()).then(|| self.utf8(subject));
                let arguments =
                    [subject.into(), Value::fixnum((*number).into()), function.map(|name| self.utf8(name)).into()];
                let error = self.call(class, sym!("new"), &arguments)?;
                description.details.iter().for_each(|&(name, value)| self.set_ivar(error, name, value));
                return Ok(error);
            }
        };
        self.set_ivar(exception, sym!("message"), message);
        Ok(exception)
    }

    /// Gives an exception a backtrace and a cause, unless it has them, and starts unwinding with it.
    pub fn raise(&mut self, exception: Value) -> Error {
        let Some(cell) = exception.cell() else { return Error::type_error("exception class/object expected") };
        self.give_backtrace(exception, |vm| vm.backtrace(0, None));
        self.give_cause(exception);
        self.report_event(super::TraceEvents::RAISE, exception).err().unwrap_or_else(|| Error::unwinding(cell))
    }

    pub fn give_backtrace(&self, exception: Value, capture: impl FnOnce(&Self) -> super::Backtrace) {
        let has = |name| self.ivar(exception, name).is_some_and(|value| !value.is_nil());
        if !exception.is_frozen() && !has(sym!("locations")) && !has(sym!("backtrace")) {
            self.set_ivar(exception, sym!("locations"), Gc::hidden(self, capture(self)));
        }
    }

    pub fn give_cause(&self, exception: Value) {
        let mut causes =
            std::iter::successors(self.error_info.non_nil(), |&cause| self.ivar(cause, sym!("cause"))?.non_nil());
        if !exception.is_frozen()
            && self.ivar(exception, sym!("cause")).is_none()
            && !causes.any(|cause| cause == exception)
        {
            self.set_ivar(exception, sym!("cause"), self.error_info);
        }
    }

    /// The exception that an error is or stands for; `None` for `break`, `throw` and the like.
    pub fn exception_of(&mut self, error: &mut Error) -> Option<Value> {
        if error.as_value().is_none() {
            let described = std::mem::replace(error, self.jump(super::JumpTarget::Kill, Value::NIL));
            *error = self.materialize(described);
        }
        error.as_value().filter(|_| error.as_jump().is_none())
    }

    /// Whether `rescue` of the core class with this path would catch the error.
    pub fn is_error(&mut self, error: &mut Error, class: Symbol) -> bool {
        let class = self.core_class(class);
        match error.description() {
            Some(Description { class: actual, message: Message::Text(_), .. }) => {
                self.core_class(*actual).inherits_from(class)
            }
            _ => self.exception_of(error).is_some_and(|exception| self.is_a(exception, class)),
        }
    }

    /// One line about an error, made without running Ruby code.
    pub fn summarize(&mut self, mut error: Error) -> String {
        if let Some(Description { class, message: Message::Text(text), .. }) = error.description() {
            return format!("{text} ({})", self.symbols.text(*class));
        }
        let exception = error.as_value().unwrap_or_default();
        let message = self.ivar(exception, sym!("message")).and_then(Value::cast::<crate::object::Str>);
        let backtrace = self.ivar(exception, sym!("locations")).and_then(Value::cast::<Gc<super::Backtrace>>);
        let origin =
            backtrace.and_then(|backtrace| backtrace.locations(self).first().map(|first| first.to_text(self) + ": "));
        format!(
            "{}{} ({})",
            origin.unwrap_or_default(),
            message.map(|text| text.text(self)).unwrap_or_default(),
            self.class_name(exception)
        )
    }

    /// What `BasicObject#method_missing` raises.
    #[cold]
    pub fn no_method_error(&mut self, receiver: Value, name: Symbol, arguments: &[Value]) -> Error {
        let missing = std::mem::replace(&mut self.missing, Missing::Undefined);
        let (target, text) = (self.describe_receiver(receiver), self.symbols.text(name));
        let message = match missing {
            Missing::Variable => {
                return Error::name(
                    format!("undefined local variable or method '{text}' for {target}"),
                    name,
                    receiver,
                );
            }
            Missing::Undefined => format!("undefined method '{text}' for {target}"),
            Missing::Private => format!("private method '{text}' called for {target}"),
            Missing::Protected => format!("protected method '{text}' called for {target}"),
            Missing::Super => format!("super: no superclass method '{text}' for {target}"),
        };
        let error =
            Error::new(sym!("NoMethodError"), message).with(sym!("name"), name).with(sym!("receiver"), receiver);
        error.with(sym!("args"), self.array(arguments))
    }

    /// Prints `path:line: warning: message`, unless `$VERBOSE` is `nil`.
    pub fn warn(&mut self, message: impl AsRef<str>) -> Result<()> {
        self.warn_here(message.as_ref(), None)
    }

    pub fn warn_verbose(&mut self, message: impl AsRef<str>) -> Result<()> {
        if self.verbose.is_truthy() { self.warn(message) } else { Ok(()) }
    }

    pub fn warn_deprecated(&mut self, message: impl AsRef<str>) -> Result<()> {
        if self.deprecation_warnings { self.warn_here(message.as_ref(), Some(sym!("deprecated"))) } else { Ok(()) }
    }

    fn warn_here(&mut self, message: &str, category: Option<Symbol>) -> Result<()> {
        let position = self.caller_location().map(|here| format!("{}:{}: ", here.path.text(self), here.line));
        self.emit_warning(&format!("{}warning: {message}\n", position.unwrap_or_default()), category)
    }

    /// Hands a whole line to `Warning.warn`, unless `$VERBOSE` is `nil`.
    pub fn emit_warning(&mut self, line: &str, category: Option<Symbol>) -> Result<()> {
        let Some(warning) = self.find_core_class(sym!("Warning")).filter(|_| !self.verbose.is_nil()) else {
            return Ok(());
        };
        let method =
            self.find_method(self.dispatch_class(warning.value()), sym!("warn")).map(|method| method.body.get());
        let takes_one = matches!(method, Some(crate::object::Body::Code(code)) if code.exact_arity == 1);
        let options = self.hash();
        options.set_symbol(self, sym!("category"), category.into());
        let values = &[self.utf8(line).value(), options.value()][..if takes_one { 1 } else { 2 }];
        self.call_with(warning, sym!("warn"), super::Args { values, keywords: !takes_one, block: None }).map(drop)
    }

    /// Closes the main thread's `Fiber.scheduler` if it has one, or else runs the next `at_exit` block.
    fn wind_up_once(&mut self) -> Option<Result<Value>> {
        let thread = self.scheduler.main_thread();
        if self.ivar(thread, sym!("scheduler")).is_some_and(Value::is_truthy) {
            let outcome = self.call(thread, sym!("__replace_scheduler"), &[Value::NIL]);
            // A frozen thread could not forget it, and would close it for ever.
            self.set_ivar(thread, sym!("scheduler"), Value::NIL);
            return Some(outcome);
        }
        self.at_exit.pop().map(|handler| self.call_block(handler, &[]))
    }

    /// Runs the `at_exit` blocks, reports an uncaught exception, and answers the exit status.
    pub fn finish(&mut self, outcome: Result<Value>) -> i32 {
        let mut uncaught = outcome.err().and_then(|error| self.uncaught(error));
        if let Some(signals) = self.find_core_class(sym!("Signal"))
            && self.ivar(signals, sym!("commands")).is_some()
        {
            let trapped = self.call(signals, sym!("__deliver"), &[Value::fixnum(0)]);
            uncaught = trapped.err().and_then(|error| self.uncaught(error)).or(uncaught);
        }
        let unreported = uncaught;
        loop {
            self.error_info = uncaught.unwrap_or_default();
            let Some(outcome) = self.wind_up_once() else { break };
            if let Some(exception) = outcome.err().and_then(|error| self.uncaught(error)) {
                // A later `exit` sets the status, and the earlier failure is still reported.
                self.report(exception);
                uncaught = Some(exception);
            }
        }
        self.stop_other_threads();
        unreported.inspect(|&exception| self.report(exception));
        for hook in std::mem::take(&mut self.exit_hooks) {
            if let Some(exception) = hook(self).err().and_then(|error| self.uncaught(error)) {
                self.report(exception);
                uncaught = Some(exception);
            }
        }
        match uncaught {
            Some(exit) if self.is_exit(exit) => {
                self.ivar(exit, sym!("status")).and_then(Value::as_fixnum).unwrap_or(0) as i32
            }
            Some(exception) if let Some(signal) = self.ivar(exception, sym!("signo")).and_then(Value::as_fixnum) => {
                // SAFETY: both take any number. Dying of the signal tells the parent why the program ended.
                unsafe { (libc::signal(signal as i32, libc::SIG_DFL), libc::raise(signal as i32)) };
                1
            }
            Some(_) => 1,
            None => 0,
        }
    }

    fn uncaught(&mut self, error: Error) -> Option<Value> {
        let mut error = self.refuse_stray_jump(error);
        self.exception_of(&mut error)
    }

    fn is_exit(&self, exception: Value) -> bool {
        self.find_core_class(sym!("SystemExit")).is_some_and(|class| self.is_a(exception, class))
    }

    fn report(&mut self, exception: Value) {
        let is_quiet_signal =
            self.ivar(exception, sym!("signo")).is_some() && !self.is_a(exception, self.core_class(sym!("Interrupt")));
        if !self.is_exit(exception) && !is_quiet_signal && self.call(exception, sym!("__report"), &[]).is_err() {
            let summary = exception.cell().map(|cell| self.summarize(Error::unwinding(cell)));
            eprintln!("{}", summary.unwrap_or_default());
        }
    }
}
