//! Reading objects back.

use foldhash::HashMap;

use super::input::Input;
use super::{MAJOR_VERSION, MINOR_VERSION, is_instance_of, is_visible_ivar, tag};
use crate::builtins::prelude::*;
use crate::builtins::{exception, regexp};
use crate::vm::Lookup;

/// No more room than this is reserved on the word of the data.
const MAX_RESERVED: usize = 1 << 16;

struct Loader<'a> {
    vm: &'a mut Vm,
    input: Input,
    symbols: Vec<Symbol>,
    objects: ValueVec,
    /// For each of `objects`, whether the callback hears of links to it: not before it is fully read.
    announces_links: Vec<bool>,
    classes: HashMap<Symbol, Class>,
    /// Roots the values of `classes`.
    kept_classes: ValueVec,
    callback: Option<Value>,
    freezes: bool,
}

/// What the prefixes of a record have said about it.
#[derive(Default)]
struct Prefixes {
    has_ivars: bool,
    modules: Option<Array>,
    subclass: Option<Class>,
    compares_by_identity: bool,
}

#[primitive]
fn marshal_load(vm: &mut Vm, source: Value, callback: Option<Value>, freezes: bool) -> Result<Value> {
    let mut input = Input::new(vm, source);
    let (major, minor) = (input.byte(vm)?, input.byte(vm)?);
    if major != MAJOR_VERSION || minor > MINOR_VERSION {
        return Err(Error::type_error(format!(
            "incompatible marshal file format (can't be read)\n\tformat version {MAJOR_VERSION}.{MINOR_VERSION} required; {major}.{minor} given"
        )));
    }
    let (objects, kept_classes) = (ValueVec::with_capacity(vm, 16), ValueVec::with_capacity(vm, 0));
    let (symbols, announces_links, classes) = Default::default();
    Loader { vm, input, symbols, objects, announces_links, classes, kept_classes, callback, freezes }.object()
}

/// The class or module with this full name.
pub fn resolve(vm: &mut Vm, path: Symbol) -> Result<Class> {
    let (text, encoding) = (vm.symbols.bytes(path).to_vec(), vm.symbols.encoding(path));
    let shown = |end: usize| String::from_utf8_lossy(&text[..end]);
    if text.first().is_none_or(|&first| first == b'#') {
        return Err(Error::argument(format!("can't retrieve anonymous class {}", shown(text.len()))));
    }
    let (mut scope, mut start) = (vm.object_class(), 0);
    for end in memchr::memmem::find_iter(&text, b"::").chain([text.len()]) {
        let name = vm.symbols.intern_bytes(&text[start..end], encoding);
        start = text.len().min(end + 2);
        let found = vm.find_constant(scope, name, Lookup::ANCESTORS | Lookup::PRIVATE)?;
        let found = found.ok_or_else(|| Error::argument(format!("undefined class/module {}", shown(start))))?;
        scope = found
            .cast()
            .ok_or_else(|| Error::type_error(format!("{} does not refer to class/module", shown(text.len()))))?;
    }
    Ok(scope)
}

fn format_error(detail: &str) -> Error {
    Error::argument(format!("dump format error{detail}"))
}

impl Loader<'_> {
    fn symbol(&mut self) -> Result<Symbol> {
        let mut tag = self.input.byte(self.vm)?;
        let has_ivars = tag == tag::WITH_IVARS;
        if has_ivars {
            tag = self.input.byte(self.vm)?;
        }
        self.symbol_body(tag, has_ivars)
    }

    fn symbol_body(&mut self, tag: u8, has_ivars: bool) -> Result<Symbol> {
        match tag {
            tag::SYMBOL => {
                let (index, name) = (self.symbols.len(), self.input.string(self.vm)?);
                self.symbols.push(sym!("E"));
                if has_ivars {
                    self.vm.check_stack()?;
                    self.ivars(name.value(), false)?;
                }
                if !name.is_valid(self.vm) {
                    let (encoding, shown) = (name.encoding().name(), self.vm.inspect_text(name)?);
                    return Err(Error::new(
                        sym!("EncodingError"),
                        format!("invalid symbol in encoding {encoding} :{shown}"),
                    ));
                }
                self.symbols[index] = self.vm.symbols.intern_bytes(name.bytes(self.vm), name.encoding());
                Ok(self.symbols[index])
            }
            tag::SYMBOL_LINK if has_ivars => Err(format_error(" (symlink with encoding)")),
            tag::SYMBOL_LINK => {
                let index = self.input.long(self.vm)? as usize;
                self.symbols.get(index).copied().ok_or_else(|| Error::argument("bad symbol"))
            }
            _ => Err(format_error(&format!(" for symbol({tag:#x})"))),
        }
    }

    /// `is_module` says which it has to be, if that matters.
    fn class_named(&mut self, path: Symbol, is_module: Option<bool>) -> Result<Class> {
        let class = match self.classes.get(&path) {
            Some(&class) => class,
            None => {
                let class = resolve(self.vm, path)?;
                self.classes.insert(path, class);
                self.kept_classes.push(self.vm, class);
                class
            }
        };
        match is_module {
            Some(wanted) if wanted != class.is_module() => {
                let kind = if wanted { "module" } else { "class" };
                Err(Error::argument(format!("{} does not refer to {kind}", self.vm.symbols.text(path))))
            }
            _ => Ok(class),
        }
    }

    fn class(&mut self) -> Result<Class> {
        let path = self.symbol()?;
        self.class_named(path, Some(false))
    }

    /// Gives `value` the next number. Links to it work from now on, even from inside it.
    fn number(&mut self, value: impl Into<Value>) -> usize {
        self.objects.push(self.vm, value);
        self.announces_links.push(false);
        self.objects.len() - 1
    }

    fn announce(&mut self, value: Value) -> Result<Value> {
        self.callback.map_or(Ok(value), |callback| self.vm.call(callback, sym!("call"), &[value]))
    }

    /// Reads instance variables into `owner`. Names without `@` are dropped unless it `takes_hidden` ones.
    fn ivars(&mut self, owner: Value, takes_hidden: bool) -> Result<()> {
        for _ in 0..self.input.count(self.vm)? {
            let (name, value) = (self.symbol()?, self.object()?);
            let encoding = if name == sym!("E") {
                Some(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII })
            } else if name == sym!("encoding") {
                let name: Str = self.vm.convert(value)?;
                let unknown = || Error::argument(format!("encoding \"{}\" is not registered", name.text(self.vm)));
                Some(Encoding::find(name.bytes(self.vm)).ok_or_else(unknown)?)
            } else {
                None
            };
            match (encoding, owner.unpack()) {
                (Some(encoding), Unpacked::String(string)) => string.set_encoding(encoding),
                (Some(_), _) => {
                    return Err(Error::argument(format!("{} is not enc_capable", self.vm.inspect_text(owner)?)));
                }
                (None, Unpacked::Hash(hash)) if name == sym!("K") => hash.cell().set_flag(Hash::KEYWORDS, true),
                _ if takes_hidden || is_visible_ivar(self.vm, name) => self.vm.set_ivar(owner, name, value),
                _ => {}
            }
        }
        Ok(())
    }

    fn object(&mut self) -> Result<Value> {
        self.vm.check_stack()?;
        let mut prefixes = Prefixes::default();
        let tag = loop {
            match self.input.byte(self.vm)? {
                tag::WITH_IVARS => prefixes.has_ivars = true,
                tag::EXTENDED => {
                    let path = self.symbol()?;
                    let module = self.class_named(path, None)?;
                    prefixes.modules.get_or_insert_with(|| self.vm.array(&[])).push(self.vm, module);
                }
                tag::SUBCLASS => match self.class()? {
                    class if class.id == ClassId::HASH => prefixes.compares_by_identity = true,
                    class => prefixes.subclass = Some(class),
                },
                tag => break tag,
            }
        };
        let is_core_record = matches!(tag, tag::STRING | tag::REGEXP | tag::ARRAY | tag::HASH | tag::HASH_WITH_DEFAULT);
        if prefixes.subclass.is_some() && !is_core_record {
            return Err(format_error(" (user class)"));
        }
        let immediate = match tag {
            tag::NIL => Value::NIL,
            tag::TRUE => Value::TRUE,
            tag::FALSE => Value::FALSE,
            tag::FIXNUM => Value::fixnum(self.input.long(self.vm)?),
            tag::SYMBOL => self.symbol_body(tag, prefixes.has_ivars)?.value(),
            tag::SYMBOL_LINK => return Ok(self.symbol_body(tag, prefixes.has_ivars)?.value()),
            tag::LINK => {
                let index = self.input.long(self.vm)? as usize;
                let value = *self.objects.get(index).ok_or_else(|| format_error(" (unlinked)"))?;
                return if self.announces_links[index] { self.announce(value) } else { Ok(value) };
            }
            _ => return self.numbered_object(tag, prefixes),
        };
        self.announce(immediate)
    }

    fn numbered_object(&mut self, tag: u8, mut prefixes: Prefixes) -> Result<Value> {
        let index = match tag {
            tag::FLOAT => self.float()?,
            tag::BIGNUM => self.bignum()?,
            tag::STRING => {
                let string = self.input.string(self.vm)?;
                self.number_as(string.value(), &prefixes)?
            }
            tag::REGEXP => self.regexp(&mut prefixes)?,
            tag::ARRAY => self.array(&prefixes)?,
            tag::HASH | tag::HASH_WITH_DEFAULT => self.hash(tag == tag::HASH_WITH_DEFAULT, &prefixes)?,
            tag::STRUCT => self.structure()?,
            tag::OBJECT => self.plain_object()?,
            tag::USER_BYTES => self.user_bytes(&mut prefixes)?,
            tag::USER_OBJECT | tag::DATA => self.user_object(tag, &mut prefixes)?,
            tag::CLASS | tag::MODULE | tag::CLASS_OR_MODULE => self.module(tag, &mut prefixes)?,
            _ => return Err(format_error(&format!("({tag:#x})"))),
        };
        let mut value = self.objects[index];
        if prefixes.has_ivars {
            self.ivars(value, false)?;
        }
        self.extend(value, &mut prefixes)?;
        let is_data = tag == tag::STRUCT && is_instance_of(self.vm, value, sym!("Data"));
        if is_data || (self.freezes && !value.is::<Class>()) {
            match value.cast::<Str>() {
                Some(string) if value.class_id() == ClassId::STRING && self.vm.ivar_holder(value).is_none() => {
                    value = self.vm.intern_string(string).value();
                    self.objects.set(self.vm, index, value);
                }
                _ => self.vm.freeze(value),
            }
        }
        self.announces_links[index] = !matches!(tag, tag::USER_BYTES | tag::USER_OBJECT);
        self.announce(value)
    }

    fn extend(&mut self, value: Value, prefixes: &mut Prefixes) -> Result<()> {
        while let Some(module) = prefixes.modules.and_then(Array::pop).and_then(Value::cast::<Class>) {
            if !module.is_module() {
                return Err(Error::argument(format!("{} does not refer to module", module.describe(self.vm))));
            }
            self.vm.include_module(self.vm.singleton_class(value)?, module)?;
        }
        Ok(())
    }

    fn number_as(&mut self, value: Value, prefixes: &Prefixes) -> Result<usize> {
        self.become_subclass(value, prefixes)?;
        Ok(self.number(value))
    }

    /// Gives a new String, Regexp, Array or Hash the subclass that was named, if one was.
    fn become_subclass(&mut self, value: Value, prefixes: &Prefixes) -> Result<()> {
        if let (Some(subclass), Some(cell)) = (prefixes.subclass, value.cell()) {
            if subclass.is_singleton() || !subclass.inherits_from(self.vm.class_of(value)) {
                return Err(format_error(" (user class)"));
            }
            cell.set_class_id(subclass.id);
        }
        Ok(())
    }

    fn float(&mut self) -> Result<usize> {
        let text = self.input.string(self.vm)?;
        // Old versions put more bits of the mantissa after a NUL; the digits before it are enough.
        let digits = text.bytes(self.vm).split(|&byte| byte == 0).next().unwrap_or_default();
        let number = String::from_utf8_lossy(digits).parse().map_err(|_| format_error(" (float)"))?;
        Ok(self.number(self.vm.float(number)))
    }

    fn bignum(&mut self) -> Result<usize> {
        let (sign, shorts) = (self.input.byte(self.vm)?, self.input.count(self.vm)?);
        let digits = self.input.bytes(self.vm, shorts * 2)?;
        let magnitude = dashu_int::IBig::from(dashu_int::UBig::from_le_bytes(digits.bytes(self.vm)));
        Ok(self.number(self.vm.big_int(&if sign == b'-' { -magnitude } else { magnitude })))
    }

    fn regexp(&mut self, prefixes: &mut Prefixes) -> Result<usize> {
        let (source, options) = (self.input.string(self.vm)?, self.input.byte(self.vm)?);
        // The encoding comes after the source, so compiling has to wait.
        let index = self.number(Value::NIL);
        if std::mem::take(&mut prefixes.has_ivars) {
            self.ivars(source.value(), false)?;
        }
        let regexp = regexp::from_parts(self.vm, source, options)?;
        self.vm.copy_ivars(source.value(), regexp);
        self.become_subclass(regexp, prefixes)?;
        self.objects.set(self.vm, index, regexp);
        Ok(index)
    }

    fn array(&mut self, prefixes: &Prefixes) -> Result<usize> {
        let len = self.input.count(self.vm)?;
        let array = self.vm.array_with_capacity(len.min(MAX_RESERVED));
        let index = self.number_as(array.value(), prefixes)?;
        for _ in 0..len {
            let element = self.object()?;
            array.push(self.vm, element);
        }
        Ok(index)
    }

    fn hash(&mut self, has_default: bool, prefixes: &Prefixes) -> Result<usize> {
        let len = self.input.count(self.vm)?;
        let hash = self.vm.hash_with_capacity(len.min(MAX_RESERVED));
        hash.set_compares_by_identity(prefixes.compares_by_identity);
        let index = self.number_as(hash.value(), prefixes)?;
        for _ in 0..len {
            let (key, value) = (self.object()?, self.object()?);
            self.vm.hash_set(hash, key, value)?;
        }
        if has_default {
            let default = self.object()?;
            hash.set_default_value(self.vm, default);
        }
        Ok(index)
    }

    fn structure(&mut self) -> Result<usize> {
        let class = self.class()?;
        let refuse = |heap: &Heap, why: &str| {
            Error::type_error(format!("struct {} not compatible ({why})", class.describe(heap)))
        };
        let members = class.members.get();
        let members =
            members.ok_or_else(|| Error::type_error(format!("class {} not a struct", class.describe(self.vm))))?;
        if self.input.count(self.vm)? != members.names.len() {
            return Err(refuse(self.vm, "struct size differs"));
        }
        let instance = self.vm.allocate_instance(class)?;
        let index = self.number(instance);
        for (position, &expected) in members.names.iter().enumerate() {
            let name = self.symbol()?;
            if name != expected {
                return Err(refuse(
                    self.vm,
                    &format!(":{} for :{}", self.vm.symbols.text(name), self.vm.symbols.text(expected)),
                ));
            }
            let value = self.object()?;
            members.set(self.vm, instance, position, value);
        }
        Ok(index)
    }

    fn plain_object(&mut self) -> Result<usize> {
        let class = self.class()?;
        let instance = self.vm.allocate_instance(class)?;
        let (range, is_exception) = (instance.cast::<Range>(), exception::is_exception(self.vm, instance));
        if range.is_none() && !instance.is::<Object>() {
            return Err(format_error(""));
        }
        let index = self.number(instance);
        self.ivars(instance, range.is_some() || is_exception)?;
        let take = |name| self.vm.remove_ivar(instance, name).unwrap_or_default();
        if let Some(range) = range {
            range.initialize(self.vm, take(sym!("begin")), take(sym!("end")), take(sym!("excl")).is_truthy());
            if class.id == ClassId::RANGE {
                instance.set_frozen();
            }
        } else if is_exception {
            self.vm.set_ivar(instance, sym!("message"), take(sym!("mesg")));
            self.vm.set_ivar(instance, sym!("backtrace"), take(sym!("bt")));
            take(sym!("bt_locations"));
            take(sym!("locations"));
        } else if class.inherits_from(self.vm.core_class(sym!("Set"))) {
            let table: Hash = take(sym!("@hash")).cast().ok_or_else(|| format_error(" (Set without a Hash)"))?;
            table.set_default_value(self.vm, Value::NIL);
            self.vm.set_ivar(instance, sym!("table"), table);
        }
        Ok(index)
    }

    fn user_bytes(&mut self, prefixes: &mut Prefixes) -> Result<usize> {
        let class = self.class()?;
        if !self.vm.responds_to(class.value(), sym!("_load"), true)? {
            return Err(Error::type_error(format!("class {} needs to have method '_load'", class.describe(self.vm))));
        }
        let data = self.input.string(self.vm)?.value();
        if std::mem::take(&mut prefixes.has_ivars) {
            self.ivars(data, true)?;
        }
        // `Encoding._load` only hands back the name.
        let is_encoding = class == self.vm.core_class(sym!("Encoding"));
        let value = self.vm.call(class, if is_encoding { sym!("find") } else { sym!("_load") }, &[data])?;
        Ok(self.number(value))
    }

    fn user_object(&mut self, tag: u8, prefixes: &mut Prefixes) -> Result<usize> {
        let class = self.class()?;
        let instance = self.vm.allocate_instance(class)?;
        self.extend(instance, prefixes)?;
        let method = match tag {
            tag::DATA if instance.is::<Object>() => return Err(format_error("")),
            tag::DATA => sym!("_load_data"),
            _ if self.vm.find_method(class, sym!("__marshal_load")).is_some() => sym!("__marshal_load"),
            _ => sym!("marshal_load"),
        };
        if method != sym!("__marshal_load") && !self.vm.responds_to(instance, method, true)? {
            let (class, method) = (class.describe(self.vm), self.vm.symbols.text(method));
            return Err(Error::type_error(format!("instance of {class} needs to have method '{method}'")));
        }
        let (index, contents) = (self.number(instance), self.object()?);
        self.vm.call(instance, method, &[contents])?;
        Ok(index)
    }

    fn module(&mut self, tag: u8, prefixes: &mut Prefixes) -> Result<usize> {
        let (name, index) = (self.input.string(self.vm)?, self.number(Value::NIL));
        name.set_encoding(Encoding::UTF_8);
        if std::mem::take(&mut prefixes.has_ivars) {
            self.ivars(name.value(), false)?;
        }
        if self.vm.ivar_holder(name.value()).is_some() || prefixes.modules.is_some() {
            return Err(Error::argument(format!("instance variable to class/module \"{}\"", name.text(self.vm))));
        }
        let module =
            self.class_named(name.to_symbol(self.vm), (tag != tag::CLASS_OR_MODULE).then_some(tag == tag::MODULE))?;
        self.objects.set(self.vm, index, module);
        Ok(index)
    }
}
