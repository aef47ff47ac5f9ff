//! libyaml's parser as a cursor over events. The loop that calls the handler is Ruby, so that the JIT sees both.

use super::c_bytes;
use crate::builtins::encoding;
use crate::builtins::prelude::*;
use libyaml_rs as y;
use std::cell::RefCell;

// SAFETY (every call into `y` and read of an event below): the parser is initialised, boxed and owns its text; the event
// is zeroed or was filled by the parser; and each member of its union is read only under the matching type.

struct Cursor {
    parser: Box<y::yaml_parser_t>,
    event: y::yaml_event_t,
    text: Vec<u8>,
}

impl Drop for Cursor {
    fn drop(&mut self) {
        unsafe {
            y::yaml_event_delete(&mut self.event);
            y::yaml_parser_delete(&mut *self.parser);
        }
    }
}

/// Empty once it is closed.
struct Events(RefCell<Option<Cursor>>);

impl Managed for Events {
    const NAME: &'static str = "YAML parser";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl Events {
    #[inline]
    fn read<T: Default>(&self, read: impl FnOnce(&Cursor) -> T) -> T {
        self.0.borrow().as_ref().map(read).unwrap_or_default()
    }
}

#[primitive]
fn yaml_open(vm: &mut Vm, source: Str) -> Result<Gc<Events>> {
    let (source, encoding) = match source.encoding() {
        Encoding::UTF_8 => (source, y::YAML_UTF8_ENCODING),
        Encoding::UTF_16LE => (source, y::YAML_UTF16LE_ENCODING),
        Encoding::UTF_16BE => (source, y::YAML_UTF16BE_ENCODING),
        Encoding::BINARY => (source, y::YAML_ANY_ENCODING),
        _ => (encoding::transcode(vm, source, Encoding::UTF_8).unwrap_or(source), y::YAML_UTF8_ENCODING),
    };
    let mut parser = Box::<y::yaml_parser_t>::new_uninit();
    let cursor = unsafe {
        _ = y::yaml_parser_initialize(parser.as_mut_ptr());
        let mut cursor =
            Cursor { parser: parser.assume_init(), event: std::mem::zeroed(), text: source.bytes(vm).to_vec() };
        y::yaml_parser_set_encoding(&mut *cursor.parser, encoding);
        y::yaml_parser_set_input_string(&mut *cursor.parser, cursor.text.as_ptr(), cursor.text.len() as u64);
        cursor
    };
    Ok(Gc::hidden(vm, Events(Some(cursor).into())))
}

#[primitive(leaf)]
fn yaml_close(events: Gc<Events>) {
    events.0.take();
}

/// Moves to the next event, and answers libyaml's number for its type: 0 after an error.
#[primitive(leaf)]
fn yaml_next(events: Gc<Events>) -> u32 {
    events.0.borrow_mut().as_mut().map_or(0, |cursor| unsafe {
        y::yaml_event_delete(&mut cursor.event);
        if y::yaml_parser_parse(&mut *cursor.parser, &mut cursor.event).ok { cursor.event.type_ as u32 } else { 0 }
    })
}

/// The event's first line, first column, last line, last column or last index.
#[primitive(reads)]
fn yaml_place(events: Gc<Events>, which: i64) -> usize {
    events.read(|Cursor { event: y::yaml_event_t { start_mark: start, end_mark: end, .. }, .. }| {
        [start.line, start.column, end.line, end.column, end.index].get(which as usize).map_or(0, |&n| n as usize)
    })
}

/// What the events of nodes have in common. Other events have some of it.
#[derive(Default)]
struct Node<'a> {
    anchor: Option<&'a [u8]>,
    tag: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    is_implicit: bool,
    is_implicit_if_quoted: bool,
    /// For the start of the stream, its encoding.
    style: u32,
}

impl Cursor {
    #[inline(always)]
    fn node(&self) -> Node<'_> {
        let (data, none) = (&self.event.data, Node::default());
        unsafe {
            let node = |anchor: *mut u8, tag: *mut u8, is_implicit, style| Node {
                anchor: c_bytes(anchor),
                tag: c_bytes(tag),
                is_implicit,
                style,
                ..Node::default()
            };
            match self.event.type_ {
                y::YAML_SCALAR_EVENT => {
                    let scalar = data.scalar;
                    Node {
                        value: Some(std::slice::from_raw_parts(scalar.value, scalar.length as usize)),
                        is_implicit_if_quoted: scalar.quoted_implicit,
                        ..node(scalar.anchor, scalar.tag, scalar.plain_implicit, scalar.style as u32)
                    }
                }
                y::YAML_SEQUENCE_START_EVENT => {
                    let start = data.sequence_start;
                    node(start.anchor, start.tag, start.implicit, start.style as u32)
                }
                y::YAML_MAPPING_START_EVENT => {
                    let start = data.mapping_start;
                    node(start.anchor, start.tag, start.implicit, start.style as u32)
                }
                y::YAML_ALIAS_EVENT => Node { anchor: c_bytes(data.alias.anchor), ..none },
                y::YAML_STREAM_START_EVENT => Node { style: data.stream_start.encoding as u32, ..none },
                y::YAML_DOCUMENT_START_EVENT => Node { is_implicit: data.document_start.implicit, ..none },
                y::YAML_DOCUMENT_END_EVENT => Node { is_implicit: data.document_end.implicit, ..none },
                _ => none,
            }
        }
    }
}

#[inline]
fn text(heap: &Heap, bytes: Option<&[u8]>) -> Option<Str> {
    bytes.map(|bytes| heap.string(bytes, Encoding::UTF_8))
}

#[primitive(allocates)]
fn yaml_value(heap: &Heap, events: Gc<Events>) -> Option<Str> {
    events.read(|cursor| text(heap, cursor.node().value))
}

#[primitive(allocates)]
fn yaml_anchor(heap: &Heap, events: Gc<Events>) -> Option<Str> {
    events.read(|cursor| text(heap, cursor.node().anchor))
}

#[primitive(allocates)]
fn yaml_tag(heap: &Heap, events: Gc<Events>) -> Option<Str> {
    events.read(|cursor| text(heap, cursor.node().tag))
}

#[primitive(reads)]
fn yaml_is_implicit(events: Gc<Events>) -> bool {
    events.read(|cursor| cursor.node().is_implicit)
}

#[primitive(reads)]
fn yaml_is_implicit_if_quoted(events: Gc<Events>) -> bool {
    events.read(|cursor| cursor.node().is_implicit_if_quoted)
}

#[primitive(reads)]
fn yaml_style(events: Gc<Events>) -> u32 {
    events.read(|cursor| cursor.node().style)
}

/// The version and the tag directives that a document starts with.
#[primitive(allocates)]
fn yaml_directives(heap: &Heap, events: Gc<Events>) -> Option<Array> {
    events.read(|Cursor { event, .. }| unsafe {
        if event.type_ != y::YAML_DOCUMENT_START_EVENT {
            return None;
        }
        let start = event.data.document_start;
        let version = start.version_directive.as_ref().into_iter().flat_map(|version| [version.major, version.minor]);
        let (tags, mut next) = (heap.array(&[]), start.tag_directives.start);
        while next != start.tag_directives.end {
            tags.push(heap, heap.array_from([(*next).handle, (*next).prefix].map(|part| text(heap, c_bytes(part)))));
            next = next.add(1);
        }
        Some(heap.array_from([heap.array_from(version.map(|part| Value::fixnum(part.into()))), tags]))
    })
}

/// The line, column, offset, problem and context of the error.
#[primitive(allocates)]
fn yaml_error(heap: &Heap, events: Gc<Events>) -> Option<Array> {
    events.read(|Cursor { parser, .. }| {
        let numbers = [parser.context_mark.line + 1, parser.context_mark.column + 1, parser.problem_offset];
        let texts = [parser.problem, parser.context]
            .map(|part| unsafe { c_bytes(part) }.map(|bytes| heap.string(bytes, Encoding::US_ASCII)).into());
        Some(heap.array_from(numbers.map(|number| heap.int(number as i64)).into_iter().chain(texts)))
    })
}
