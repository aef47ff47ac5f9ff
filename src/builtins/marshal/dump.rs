//! Writing objects out.

use foldhash::{HashMap, HashSet};

use super::{MAJOR_VERSION, MINOR_VERSION, is_instance_of, is_visible_ivar, load, tag};
use crate::builtins::prelude::*;
use crate::builtins::{exception, module, regexp};

/// How many more levels of nesting are allowed, if there is a limit.
type Depth = Option<u64>;
type Entries = Vec<(Symbol, Value)>;

struct Dumper<'a> {
    vm: &'a mut Vm,
    out: Vec<u8>,
    symbols: HashMap<Symbol, usize>,
    links: HashMap<Value, usize>,
    /// Everything that has been given a number, so that no address is used twice.
    numbered: ValueVec,
    encoding_names: HashMap<Encoding, Value>,
    classes: HashMap<Class, Symbol>,
    /// The classes whose instances are known to have no say in how they are dumped.
    ordinary: HashSet<ClassId>,
}

#[primitive]
fn marshal_dump(vm: &mut Vm, object: Value, limit: i64) -> Result<Str> {
    let numbered = ValueVec::with_capacity(vm, 16);
    let (symbols, links, encoding_names, classes, ordinary) = Default::default();
    let mut dumper = Dumper {
        vm,
        out: vec![MAJOR_VERSION, MINOR_VERSION],
        symbols,
        links,
        numbered,
        encoding_names,
        classes,
        ordinary,
    };
    dumper.object(object, u64::try_from(limit).ok())?;
    dumper.vm.check_size(dumper.out.len(), 1)?;
    Ok(dumper.vm.string(&dumper.out, Encoding::BINARY))
}

/// The shortest digits that read back as `number`, with an exponent wherever zeros would end them.
fn float_text(number: f64) -> String {
    if number.is_nan() {
        return "nan".into();
    }
    let scientific = format!("{number:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if exponent.parse().is_ok_and(|exponent| (-4..digits).contains(&exponent)) {
        number.to_string()
    } else {
        scientific
    }
}

impl Dumper<'_> {
    fn long(&mut self, number: i64) {
        match number {
            0 => self.out.push(0),
            1..123 => self.out.push(number as u8 + 5),
            -123..0 => self.out.push((number - 5) as u8),
            _ => {
                let padding = if number < 0 { number.leading_ones() } else { number.leading_zeros() };
                let len = 8 - padding as usize / 8;
                self.out.push((len as i64 * number.signum()) as u8);
                self.out.extend(&number.to_le_bytes()[..len]);
            }
        }
    }

    fn count(&mut self, count: usize) {
        self.long(count as i64);
    }

    fn bytes(&mut self, string: Str) {
        self.count(string.len());
        self.out.extend(string.bytes(self.vm));
    }

    fn symbol(&mut self, symbol: Symbol) -> Result<()> {
        if let Some(&index) = self.symbols.get(&symbol) {
            self.out.push(tag::SYMBOL_LINK);
            self.count(index);
            return Ok(());
        }
        self.symbols.insert(symbol, self.symbols.len());
        let name = self.vm.symbol_string(symbol);
        let has_encoding = !name.is_ascii(self.vm) && name.encoding() != Encoding::BINARY;
        self.out.extend(has_encoding.then_some(tag::WITH_IVARS));
        self.out.push(tag::SYMBOL);
        self.bytes(name);
        if has_encoding { self.ivars(name.encoding(), &[], None) } else { Ok(()) }
    }

    fn number(&mut self, value: Value) {
        self.links.insert(value, self.numbered.len());
        self.numbered.push(self.vm, value);
    }

    /// Writes the encoding, unless that is binary, and then alternating names and values.
    fn ivars(&mut self, encoding: Encoding, fields: &[Value], depth: Depth) -> Result<()> {
        self.count(fields.len() / 2 + usize::from(encoding != Encoding::BINARY));
        match encoding {
            Encoding::BINARY => {}
            Encoding::UTF_8 | Encoding::US_ASCII => {
                self.symbol(sym!("E"))?;
                self.out.push(if encoding == Encoding::UTF_8 { tag::TRUE } else { tag::FALSE });
            }
            _ => {
                self.symbol(sym!("encoding"))?;
                let name = || self.vm.string(encoding.name().as_bytes(), Encoding::BINARY).value();
                let name = *self.encoding_names.entry(encoding).or_insert_with(name);
                self.object(name, None)?;
            }
        }
        for (index, &field) in fields.iter().enumerate() {
            self.object(field, depth.filter(|_| index % 2 == 1))?;
        }
        Ok(())
    }

    fn fields(&self, entries: impl IntoIterator<Item = (Symbol, Value)>) -> ValueVec {
        let mut fields = ValueVec::with_capacity(self.vm, 0);
        entries.into_iter().for_each(|(name, value)| fields.extend(self.vm, &[name.value(), value]));
        fields
    }

    /// The hidden instance variables of `value`, and the visible ones.
    fn entries(&self, value: Value) -> (Entries, Entries) {
        self.vm.ivar_entries(value).into_iter().partition(|&(name, _)| !is_visible_ivar(self.vm, name))
    }

    fn path(&mut self, class: Class) -> Result<Symbol> {
        if let Some(&path) = self.classes.get(&class) {
            return Ok(path);
        }
        let Some(name) = class.name.get().filter(|_| class.has_permanent_name.get()) else {
            let kind = if class.is_module() { "module" } else { "class" };
            return Err(Error::type_error(format!("can't dump anonymous {kind} {}", class.describe(self.vm))));
        };
        let path = self.vm.symbols.intern_bytes(name.bytes(self.vm), name.encoding());
        if load::resolve(self.vm, path)? != class {
            return Err(Error::type_error(format!("{} can't be referred to", name.text(self.vm))));
        }
        self.classes.insert(class, path);
        Ok(path)
    }

    fn named(&mut self, tag: u8, class: Class) -> Result<()> {
        self.out.push(tag);
        let path = self.path(class)?;
        self.symbol(path)
    }

    /// Writes the modules that extend `value`.
    fn extensions(&mut self, value: Value) -> Result<()> {
        let Some(singleton) = self.vm.existing_singleton_class(value) else { return Ok(()) };
        if !singleton.method_names().is_empty() || !self.vm.ivar_names(singleton.value()).is_empty() {
            return Err(Error::type_error("singleton can't be dumped"));
        }
        let inherited = self.vm.class_of(value).ancestors().count();
        let count = singleton.ancestors().count() - inherited;
        for module in singleton.ancestors().take(count).filter(|module| module.is_module()) {
            if !module.has_permanent_name.get() {
                return Err(Error::type_error(format!("can't dump anonymous class {}", module.describe(self.vm))));
            } else if module::visible_owner(self.vm, module) == module {
                self.named(tag::EXTENDED, module)?;
            }
        }
        Ok(())
    }

    fn object(&mut self, value: Value, depth: Depth) -> Result<()> {
        if depth == Some(0) {
            return Err(Error::argument("exceed depth limit"));
        }
        let depth = depth.map(|depth| depth - 1);
        match value.unpack() {
            Unpacked::Nil => self.out.push(tag::NIL),
            Unpacked::Bool(truth) => self.out.push(if truth { tag::TRUE } else { tag::FALSE }),
            Unpacked::Symbol(symbol) => self.symbol(symbol)?,
            Unpacked::Fixnum(number @ -0x4000_0000..0x4000_0000) => {
                self.out.push(tag::FIXNUM);
                self.long(number);
            }
            Unpacked::Fixnum(number) => self.bignum(value, number < 0, &[number.unsigned_abs()]),
            _ if let Some(&index) = self.links.get(&value) => {
                self.out.push(tag::LINK);
                self.count(index);
            }
            Unpacked::Bignum(number) => self.bignum(value, number.is_negative(), number.words()),
            Unpacked::Float(number) => {
                self.number(value);
                self.out.push(tag::FLOAT);
                self.bytes(self.vm.ascii(&float_text(number)));
            }
            _ => {
                self.vm.check_stack()?;
                if self.is_ordinary(value) {
                    self.structure(value, depth)?;
                } else if self.vm.responds_to(value, sym!("marshal_dump"), true)? {
                    self.delegate(value, tag::USER_OBJECT, sym!("marshal_dump"), depth)?;
                } else if self.vm.responds_to(value, sym!("_dump"), true)? {
                    self.user_bytes(value, depth)?;
                } else {
                    self.structure(value, depth)?;
                }
            }
        }
        Ok(())
    }

    fn is_ordinary(&mut self, value: Value) -> bool {
        let find = |name| self.vm.find_method(self.vm.dispatch_class(value), name);
        let is_default = |name| find(name).is_none_or(|method| method.is_builtin);
        self.ordinary.contains(&value.class_id())
            || (find(sym!("marshal_dump")).or_else(|| find(sym!("_dump"))).is_none()
                && is_default(sym!("respond_to?"))
                && is_default(sym!("respond_to_missing?"))
                && self.ordinary.insert(value.class_id()))
    }

    fn bignum(&mut self, value: Value, is_negative: bool, words: &[u64]) {
        self.number(value);
        let shorts = words.len() * 4 - words.last().map_or(0, |top| top.leading_zeros() as usize / 16);
        self.out.extend([tag::BIGNUM, if is_negative { b'-' } else { b'+' }]);
        self.count(shorts);
        self.out.extend(words.iter().flat_map(|word| word.to_le_bytes()).take(shorts * 2));
    }

    /// Writes what `method` answers in place of the contents of `value`.
    fn delegate(&mut self, value: Value, tag: u8, method: Symbol, depth: Depth) -> Result<()> {
        self.number(value);
        let contents = self.vm.call(value, method, &[])?;
        self.named(tag, self.vm.class_of(value))?;
        self.object(contents, depth)
    }

    fn user_bytes(&mut self, value: Value, depth: Depth) -> Result<()> {
        let data = self.vm.call(value, sym!("_dump"), &[Value::fixnum(depth.map_or(-1, |depth| depth as i64))])?;
        let data: Str = data.cast().ok_or_else(|| Error::type_error("_dump() must return string"))?;
        let fields = self.fields(self.vm.ivar_entries(data.value()));
        let has_ivars = !fields.is_empty() || data.encoding() != Encoding::BINARY;
        self.out.extend(has_ivars.then_some(tag::WITH_IVARS));
        self.named(tag::USER_BYTES, self.vm.class_of(value))?;
        self.bytes(data);
        if has_ivars {
            self.ivars(data.encoding(), &fields, depth)?;
        }
        self.number(value);
        Ok(())
    }

    fn module(&mut self, module: Class) -> Result<()> {
        if module.is_singleton() {
            return Err(Error::type_error("singleton class can't be dumped"));
        }
        let path = self.path(module)?;
        let name = self.vm.symbol_string(path);
        let has_encoding = !name.is_ascii(self.vm);
        self.out.extend(has_encoding.then_some(tag::WITH_IVARS));
        self.out.push(if module.is_module() { tag::MODULE } else { tag::CLASS });
        self.bytes(name);
        if has_encoding { self.ivars(name.encoding(), &[], None) } else { Ok(()) }
    }

    fn structure(&mut self, value: Value, depth: Depth) -> Result<()> {
        if self.vm.ivar_holder(value).is_none() {
            match value.unpack() {
                Unpacked::Array(array) if value.class_id() == ClassId::ARRAY => {
                    self.number(value);
                    return self.array(array, depth);
                }
                Unpacked::String(string)
                    if value.class_id() == ClassId::STRING && string.encoding() != Encoding::BINARY =>
                {
                    self.number(value);
                    self.out.extend([tag::WITH_IVARS, tag::STRING]);
                    self.bytes(string);
                    return self.ivars(string.encoding(), &[], depth);
                }
                _ => {}
            }
        }
        let (class, regexp) = (self.vm.class_of(value), regexp::parts(value));
        let members = value.cast::<Object>().and_then(|_| class.members.get());
        let (base, encoding) = match value.unpack() {
            Unpacked::Class(module) => {
                self.number(value);
                return self.module(module);
            }
            Unpacked::String(string) => (Some(sym!("String")), string.encoding()),
            Unpacked::Array(_) => (Some(sym!("Array")), Encoding::BINARY),
            Unpacked::Hash(_) => (Some(sym!("Hash")), Encoding::BINARY),
            _ if let Some((source, _)) = regexp => (Some(sym!("Regexp")), source.encoding()),
            _ if members.is_some() => (None, Encoding::BINARY),
            _ => return self.plain_object(value, class, depth),
        };
        self.number(value);
        let is_keywords = value.cast::<Hash>().is_some_and(|hash| hash.cell().has_flag(Hash::KEYWORDS));
        let fields =
            self.fields(is_keywords.then_some((sym!("K"), Value::TRUE)).into_iter().chain(self.entries(value).1));
        let has_ivars = !fields.is_empty() || encoding != Encoding::BINARY;
        self.out.extend(has_ivars.then_some(tag::WITH_IVARS));
        self.extensions(value)?;
        if base.is_some_and(|base| class != self.vm.core_class(base)) {
            self.named(tag::SUBCLASS, class)?;
        }
        if let Some(string) = value.cast() {
            self.out.push(tag::STRING);
            self.bytes(string);
        } else if let Some(array) = value.cast() {
            self.array(array, depth)?;
        } else if let Some(hash) = value.cast() {
            self.hash(hash, depth)?;
        } else if let Some((source, options)) = regexp {
            self.out.push(tag::REGEXP);
            self.bytes(source);
            self.out.push(options);
        } else if let Some(members) = members {
            self.named(tag::STRUCT, class)?;
            let values =
                members.names.iter().enumerate().map(|(index, &name)| (name, members.get(self.vm, value, index)));
            self.ivars(Encoding::BINARY, &self.fields(values), depth)?;
        }
        if has_ivars { self.ivars(encoding, &fields, depth) } else { Ok(()) }
    }

    fn array(&mut self, array: Array, depth: Depth) -> Result<()> {
        let len = array.len();
        self.out.push(tag::ARRAY);
        self.count(len);
        for element in array.iter() {
            self.object(element, depth)?;
            if array.len() != len {
                return Err(Error::runtime("array modified during dump"));
            }
        }
        Ok(())
    }

    fn hash(&mut self, hash: Hash, depth: Depth) -> Result<()> {
        if hash.default_proc().is_some() {
            return Err(Error::type_error("can't dump hash with default proc"));
        } else if hash.compares_by_identity() {
            self.named(tag::SUBCLASS, self.vm.core_class(sym!("Hash")))?;
        }
        let default = hash.default_value().non_nil();
        self.out.push(if default.is_some() { tag::HASH_WITH_DEFAULT } else { tag::HASH });
        self.count(hash.len());
        let entries = self.vm.array_with_capacity(2 * hash.len());
        hash.iter().for_each(|(key, value)| entries.extend(self.vm, &[key, value]));
        entries.iter().chain(default).try_for_each(|value| self.object(value, depth))
    }

    /// An object that is its instance variables, some of which stand for the state of a core class.
    fn plain_object(&mut self, value: Value, class: Class, depth: Depth) -> Result<()> {
        let backtrace =
            exception::is_exception(self.vm, value).then(|| self.vm.call(value, sym!("backtrace"), &[])).transpose()?;
        let (mut state, visible) = self.entries(value);
        if let Some(range) = value.cast::<Range>() {
            state = vec![
                (sym!("excl"), range.is_exclusive().into()),
                (sym!("begin"), range.begin()),
                (sym!("end"), range.end()),
            ];
        } else if let Some(backtrace) = backtrace {
            let has_receiver = !is_instance_of(self.vm, value, sym!("NameError"));
            let is_carried = |&(name, value): &(Symbol, Value)| match name {
                _ if name == sym!("receiver") => has_receiver,
                _ if name == sym!("cause") => !value.is_nil(),
                _ => ![sym!("message"), sym!("backtrace"), sym!("locations")].contains(&name),
            };
            let message = self.vm.ivar(value, sym!("message")).into();
            state.retain(is_carried);
            state.splice(0..0, [(sym!("mesg"), message), (sym!("bt"), backtrace)]);
        } else if is_instance_of(self.vm, value, sym!("Set")) {
            let table =
                self.vm.ivar(value, sym!("table")).and_then(Value::cast::<Hash>).map(|table| table.copy(self.vm));
            table.inspect(|table| table.set_default_value(self.vm, Value::FALSE));
            state = vec![(sym!("@hash"), table.into())];
        } else if !value.is::<Object>() || !state.is_empty() {
            return self.opaque(value, depth);
        }
        let fields = self.fields(state.into_iter().chain(visible));
        self.number(value);
        self.extensions(value)?;
        self.named(tag::OBJECT, class)?;
        self.ivars(Encoding::BINARY, &fields, depth)
    }

    fn opaque(&mut self, value: Value, depth: Depth) -> Result<()> {
        let refusal = if self.vm.responds_to(value, sym!("_dump_data"), true)? {
            return self.delegate(value, tag::DATA, sym!("_dump_data"), depth);
        } else if is_instance_of(self.vm, value, sym!("IO")) {
            "instance of IO needed".into()
        } else if is_instance_of(self.vm, value, sym!("MatchData")) {
            "can't dump MatchData".into()
        } else {
            format!("no _dump_data is defined for class {}", self.vm.class_name(value))
        };
        Err(Error::type_error(refusal))
    }
}
