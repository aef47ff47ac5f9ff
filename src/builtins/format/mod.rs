//! `Kernel#format` and `String#%`: reading the directives, and finding their arguments.

mod float;
mod integer;

pub use float::settle_tie;

use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};

/// The flags, width and precision of a directive.
#[derive(Clone, Copy, Default)]
struct Style {
    left: bool,
    zeros: bool,
    alternate: bool,
    plus: bool,
    space: bool,
    width: Option<usize>,
    precision: Option<usize>,
}

/// The text so far.
#[derive(Clone, Copy)]
struct Output<'a> {
    heap: &'a Heap,
    text: Str,
}

impl Output<'_> {
    #[inline(always)]
    fn write(self, bytes: &[u8]) {
        self.text.extend(self.heap, bytes);
    }

    #[inline(always)]
    fn fill(self, byte: u8, count: usize) {
        string::repeat_into(self.heap, self.text, &[byte], count);
    }

    /// Writes a number's sign and prefix, `leading` copies of `filler`, and its digits, padded to the width.
    #[inline]
    fn number(self, style: &Style, prefix: [&[u8]; 3], (filler, leading): (u8, usize), digits: &[u8]) {
        let length = prefix.iter().map(|part| part.len()).sum::<usize>() + leading + digits.len();
        let padding = style.width.unwrap_or(0).saturating_sub(length);
        let zeros = if style.zeros && !style.left { padding } else { 0 };
        self.fill(b' ', if style.left { 0 } else { padding - zeros });
        prefix.into_iter().filter(|part| !part.is_empty()).for_each(|part| self.write(part));
        self.fill(filler, leading + zeros);
        self.write(digits);
        self.fill(b' ', if style.left { padding } else { 0 });
    }
}

impl Style {
    #[inline]
    fn sign(&self, is_negative: bool) -> &'static [u8] {
        match (is_negative, self.plus, self.space) {
            (true, ..) => b"-",
            (_, true, _) => b"+",
            (.., true) => b" ",
            _ => b"",
        }
    }
}

/// How the directives so far have chosen their arguments. One format keeps to one way.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    /// With the number taken.
    InTurn(usize),
    ByNumber,
    ByName,
}

struct Formatter<'a> {
    template: Str,
    at: usize,
    arguments: &'a [Value],
    choice: Choice,
    out: Str,
}

#[cold]
fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::argument(message))
}

impl Formatter<'_> {
    #[inline]
    fn argument(&self, index: usize) -> Result<Value> {
        self.arguments.get(index).map_or_else(|| fail("too few arguments"), |&value| Ok(value))
    }

    #[inline]
    fn next_argument(&mut self) -> Result<Value> {
        match self.choice {
            Choice::InTurn(taken) => {
                self.choice = Choice::InTurn(taken + 1);
                self.argument(taken)
            }
            Choice::ByNumber => fail("unnumbered(1) mixed with numbered"),
            Choice::ByName => fail("unnumbered(1) mixed with named"),
        }
    }

    fn numbered_argument(&mut self, number: usize) -> Result<Value> {
        match std::mem::replace(&mut self.choice, Choice::ByNumber) {
            Choice::InTurn(taken @ 1..) => fail(format!("numbered({number}) after unnumbered({taken})")),
            Choice::ByName => fail(format!("numbered({number}) after named")),
            _ if number == 0 => fail("invalid index - 0$"),
            _ => self.argument(number - 1),
        }
    }

    /// Reads `<name>` or `{name}`, and answers where it is.
    fn read_name(&mut self, heap: &Heap, closer: u8) -> Result<std::ops::Range<usize>> {
        let start = self.at - 1;
        let Some(end) = string::find(heap, self.template, &[closer], self.at) else {
            return fail("malformed name - unmatched parenthesis");
        };
        self.at = end + 1;
        Ok(start..self.at)
    }

    fn name_text<'h>(&self, heap: &'h Heap, name: &std::ops::Range<usize>) -> std::borrow::Cow<'h, str> {
        String::from_utf8_lossy(self.template.bytes(heap).get(name.clone()).unwrap_or_default())
    }

    fn named_argument(&mut self, vm: &mut Vm, name: &std::ops::Range<usize>) -> Result<Value> {
        match std::mem::replace(&mut self.choice, Choice::ByName) {
            Choice::InTurn(taken @ 1..) => {
                return fail(format!("named{} after unnumbered({taken})", self.name_text(vm, name)));
            }
            Choice::ByNumber => return fail(format!("named{} after numbered", self.name_text(vm, name))),
            _ => {}
        }
        let hash = if let [only] = *self.arguments { vm.try_to_hash(only)? } else { None };
        let Some(hash) = hash else { return fail("one hash required") };
        let key =
            vm.symbols.intern_bytes(&self.template.bytes(vm)[name.start + 1..name.end - 1], self.template.encoding());
        if let Some(value) = hash.get_symbol(vm, key) {
            return Ok(value);
        }
        vm.hash_index(hash, key.value())?.non_nil().ok_or_else(|| {
            Error::new(sym!("KeyError"), format!("key{} not found", self.name_text(vm, name)))
                .with(sym!("receiver"), hash)
                .with(sym!("key"), key)
        })
    }

    #[inline]
    fn read_number(&mut self, what: &str) -> Result<usize> {
        let mut number = 0;
        while let Some(digit @ b'0'..=b'9') = self.template.byte(self.at) {
            number = number * 10 + usize::from(digit - b'0');
            if number > i32::MAX as usize {
                return fail(format!("{what} too big"));
            }
            self.at += 1;
        }
        if self.at == self.template.len() { fail("malformed format string - %*[0-9]") } else { Ok(number) }
    }

    #[inline]
    fn accept(&mut self, byte: u8) -> bool {
        let found = self.template.byte(self.at) == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// The number that `*` or `*1$` stands for.
    fn read_star(&mut self, vm: &mut Vm) -> Result<i64> {
        let start = self.at;
        let number = self.read_number("val")?;
        let value = if self.accept(b'$') {
            self.numbered_argument(number)?
        } else {
            self.at = start;
            self.next_argument()?
        };
        to_i32(vm.convert(value)?).map(i64::from)
    }

    /// Writes `%d` of a fixnum or `%s` of an ASCII String, with at most one flag and a small width: most of all directives.
    #[inline(always)]
    fn plain_directive(&mut self, heap: &Heap) -> Option<()> {
        let Choice::InTurn(taken) = self.choice else { return None };
        let (value, mut rest) = (*self.arguments.get(taken)?, self.template.bytes(heap).get(self.at..)?);
        let flag = if matches!(rest, [b'0' | b'-', ..]) { *rest.split_off_first()? } else { b' ' };
        let (width, kind, rest) = match *rest {
            [tens @ b'1'..=b'9', ones @ b'0'..=b'9', kind, ref rest @ ..] => {
                ((tens - b'0') * 10 + (ones - b'0'), kind, rest)
            }
            [ones @ b'1'..=b'9', kind, ref rest @ ..] => (ones - b'0', kind, rest),
            [kind, ref rest @ ..] => (0, kind, rest),
            [] => return None,
        };
        let mut buffer = [0; 20];
        let (text, filler) = match (kind, value.as_fixnum()) {
            (b'd', Some(number @ 0..)) => {
                let start = integer::write_digits::<10>(&mut buffer, number as u64);
                (&buffer[start..], if flag == b'0' { b'0' } else { b' ' })
            }
            (b's', None) => {
                (value.cast().filter(|text: &Str| text.is_ascii(heap) && text.len() < 1 << 12)?.bytes(heap), b' ')
            }
            _ => return None,
        };
        let (out, padding) = (Output { heap, text: self.out }, usize::from(width).saturating_sub(text.len()));
        out.fill(filler, if flag == b'-' { 0 } else { padding });
        out.write(text);
        out.fill(filler, if flag == b'-' { padding } else { 0 });
        (self.at, self.choice) = (self.template.len() - rest.len(), Choice::InTurn(taken + 1));
        Some(())
    }

    /// Reads and writes what follows a `%`.
    #[inline(never)]
    fn directive(&mut self, vm: &mut Vm) -> Result<()> {
        let (mut style, mut value, mut name, start) = (Style::default(), None, None, self.at);
        let mut has_precision = false;
        let kind = loop {
            let Some(byte) = self.template.byte(self.at) else {
                return fail(if self.at == start {
                    "incomplete format specifier; use %% (double %) instead"
                } else {
                    "malformed format string"
                });
            };
            self.at += 1;
            let check_width = |style: &Style| match (style.width, has_precision) {
                (Some(_), _) => fail("width given twice"),
                (_, true) => fail("width after precision"),
                _ => Ok(()),
            };
            match byte {
                b' ' | b'#' | b'+' | b'-' | b'0' if has_precision => return fail("flag after precision"),
                b' ' | b'#' | b'+' | b'-' | b'0' if style.width.is_some() => return fail("flag after width"),
                b' ' => style.space = true,
                b'#' => style.alternate = true,
                b'+' => style.plus = true,
                b'-' => style.left = true,
                b'0' => style.zeros = true,
                b'1'..=b'9' => {
                    self.at -= 1;
                    let number = self.read_number("width")?;
                    if !self.accept(b'$') {
                        check_width(&style)?;
                        style.width = Some(number);
                    } else if value.is_some() {
                        return fail(format!("value given twice - {number}$"));
                    } else {
                        value = Some(self.numbered_argument(number)?);
                    }
                }
                b'*' => {
                    check_width(&style)?;
                    let width = self.read_star(vm)?;
                    if width == i32::MIN.into() {
                        return fail("width too big");
                    }
                    (style.left, style.width) = (style.left || width < 0, Some(width.unsigned_abs() as usize));
                }
                b'.' if has_precision => return fail("precision given twice"),
                b'.' => {
                    has_precision = true;
                    style.precision = if self.accept(b'*') {
                        self.read_star(vm)?.try_into().ok()
                    } else {
                        Some(self.read_number("precision")?)
                    };
                }
                b'<' | b'{' => {
                    let this = self.read_name(vm, if byte == b'<' { b'>' } else { b'}' })?;
                    if let Some(earlier) = name.replace(this.clone()) {
                        let earlier = self.name_text(vm, &(earlier.start + 1..earlier.end - 1));
                        return fail(format!("named{} after named <{earlier}>", self.name_text(vm, &this)));
                    }
                    value = Some(self.named_argument(vm, &this)?);
                    if byte == b'{' {
                        break b's';
                    }
                }
                b'%' if self.at > start + 1 && (value.is_none() || style.width.is_some()) => {
                    return fail("invalid format character - %");
                }
                b'%' => {
                    self.out.push(vm, b'%');
                    return Ok(());
                }
                b'a' | b'A' | b'b' | b'B' | b'c' | b'd' | b'e' | b'E' | b'f' | b'g' | b'G' | b'i' | b'o' | b'p'
                | b's' | b'u' | b'x' | b'X' => break byte,
                _ if byte.is_ascii_graphic() => {
                    return fail(format!("malformed format string - %{}", char::from(byte)));
                }
                _ => return fail("malformed format string"),
            }
        };
        let value = value.map_or_else(|| self.next_argument(), Ok)?;
        string::check_length(vm, self.out.len() + style.width.unwrap_or(0) + style.precision.unwrap_or(0))?;
        match kind {
            b's' => vm.to_s(value).and_then(|text| self.text(vm, &style, text)),
            b'p' => vm.inspect(value).and_then(|text| self.text(vm, &style, text)),
            b'c' => self.char(vm, value).and_then(|text| self.text(vm, &Style { precision: Some(1), ..style }, text)),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'g' | b'G' => float::write(vm, self.out, &style, kind, value),
            _ => integer::write(vm, self.out, &style, kind, value),
        }
    }

    fn char(&mut self, vm: &mut Vm, value: Value) -> Result<Str> {
        if let Some(text) = if value.is_fixnum() { None } else { vm.try_to_str(value)? } {
            return Ok(text);
        }
        let Ok(code) = u32::try_from(to_i32(vm.convert(value)?)?) else { return fail("invalid character") };
        let encoding = match self.out.encoding() {
            Encoding::US_ASCII if code > 0x7f => Encoding::BINARY,
            encoding => encoding,
        };
        if encoding.is_unicode() && code > 0x10_ffff {
            return fail("invalid character");
        }
        string::char_string(vm, Value::fixnum(code.into()), encoding)
    }

    #[inline]
    fn text(&mut self, heap: &Heap, style: &Style, text: Str) -> Result<()> {
        let encoding = if text.encoding() == self.out.encoding() || text.is_ascii(heap) {
            self.out.encoding()
        } else {
            string::compatible_encoding(heap, self.out, text)?
        };
        let length = style.precision.and_then(|most| string::byte_offset(heap, text, most)).unwrap_or(text.len());
        let padding = style.width.map_or(0, |width| width.saturating_sub(string::char_offset(heap, text, length)));
        let out = Output { heap, text: self.out };
        out.fill(b' ', if style.left { 0 } else { padding });
        out.write(&text.bytes(heap)[..length]);
        out.fill(b' ', if style.left { padding } else { 0 });
        self.out.set_encoding(encoding);
        Ok(())
    }

    /// Copies the template up to the next directive. Answers whether there is one.
    #[inline]
    fn literal(&mut self, heap: &Heap) -> Result<bool> {
        let rest = &self.template.bytes(heap)[self.at..];
        let plain = &rest[..rest.iter().position(|&byte| byte == b'%').unwrap_or(rest.len())];
        if self.out.encoding() != self.template.encoding() && !plain.is_ascii() {
            return Err(string::incompatible(self.out.encoding(), self.template.encoding()));
        }
        self.out.extend(heap, plain);
        self.at += plain.len() + 1;
        Ok(plain.len() < rest.len())
    }
}

fn to_i32(number: i64) -> Result<i32> {
    let side = if number < 0 { "small" } else { "big" };
    number.try_into().map_err(|_| Error::range(format!("integer {number} too {side} to convert to 'int'")))
}

/// `Kernel#format`
pub fn format(vm: &mut Vm, template: Str, arguments: &[Value]) -> Result<Str> {
    encoding::check_ascii_compatible(template.encoding())?;
    // An argument's `to_s` could change the template.
    let is_inert = |value: &Value| value.is_immediate() || value.is::<Str>();
    let template = if arguments.iter().all(is_inert) { template } else { template.frozen(vm) };
    let out = vm.string_with_capacity(template.len() + 8 * arguments.len(), template.encoding());
    let mut formatter = Formatter { template, at: 0, arguments, choice: Choice::InTurn(0), out };
    while formatter.at <= template.len() && formatter.literal(vm)? {
        if formatter.plain_directive(vm).is_none() {
            formatter.directive(vm)?;
        }
    }
    if matches!(formatter.choice, Choice::InTurn(taken) if taken < arguments.len())
        && !matches!(arguments, [only] if only.is::<Hash>())
    {
        const MESSAGE: &str = "too many arguments for format string";
        if vm.global(sym!("$DEBUG"))?.is_truthy() {
            return fail(MESSAGE);
        }
        vm.warn_verbose(MESSAGE)?;
    }
    Ok(out)
}

#[method(Kernel, "format" | "sprintf", module_function)]
fn format_method(vm: &mut Vm, _: Value, Rest(arguments): Rest) -> Result<Str> {
    let [template, arguments @ ..] = arguments else { return fail("too few arguments") };
    let template = vm.convert(*template)?;
    format(vm, template, arguments)
}

#[method(String, "%")]
fn modulo(vm: &mut Vm, this: Str, argument: Value) -> Result<Str> {
    match if argument.is_immediate() { None } else { vm.try_to_ary(argument)? } {
        Some(list) => format(vm, this, &ValueVec::from_slice(vm, list.as_slice(vm))),
        None => format(vm, this, &[argument]),
    }
}
