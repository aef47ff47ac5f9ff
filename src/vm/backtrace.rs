//! Backtraces: captured as code and positions, and turned into text only when asked.
//!
//! The core library's Ruby looks like CRuby's C: its frames have their caller's position, and what it calls for its own
//! purposes does not show.

use super::builtin::{Builtin, Place};
use super::{Activation, Code, Link, Vm};
use crate::heap::{Gc, Managed, Trace, Tracer};
use crate::iseq::{IseqKind, Label};
use crate::object::{Class, Heap, Str, Symbol};
use crate::sym;
use core::fmt::NumBuffer;

#[derive(Clone, Copy)]
enum Entry {
    Code(Gc<Code>, Label),
    Native(&'static Builtin),
}

/// Innermost first.
#[derive(Clone)]
pub struct Backtrace {
    entries: Vec<Entry>,
    skip: usize,
    limit: Option<usize>,
}

impl Managed for Backtrace {
    const NAME: &'static str = "backtrace";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        for entry in &self.entries {
            if let Entry::Code(code, _) = entry {
                tracer.visit(code);
            }
        }
    }
}

/// One line of a backtrace. Its values are alive as long as the backtrace is.
#[derive(Clone)]
pub struct Location {
    pub path: Str,
    pub real_path: Option<Str>,
    pub line: i32,
    entry: Entry,
}

impl Trace for Location {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.path, self.real_path));
        if let Entry::Code(code, _) = &self.entry {
            tracer.visit(code);
        }
    }
}

impl Location {
    /// Such as `block in Shape#area`.
    pub fn label(&self, heap: &Heap) -> String {
        let label = self.entry.label(heap);
        // To a program these are singleton methods of ENV, which have no qualifier.
        if label.starts_with("Process::Environment#") { self.base_label(heap) } else { label }
    }

    /// Such as `area`.
    pub fn base_label(&self, heap: &Heap) -> String {
        match self.entry {
            Entry::Native(builtin) => heap.symbols.text(builtin.names[0]).into_owned(),
            Entry::Code(code, _) => code.home().iseq.label.to_string(),
        }
    }

    pub fn to_text(&self, heap: &Heap) -> String {
        [&self.path.text(heap), ":", self.line.format_into(&mut NumBuffer::new()), ":in '", &self.label(heap), "'"]
            .concat()
    }
}

impl Entry {
    fn user_position(self) -> Option<(Gc<Code>, Label)> {
        match self {
            Self::Code(code, pc) if !code.is_core => Some((code, pc)),
            _ => None,
        }
    }

    /// The name of a method of the core library. Its blocks have none.
    fn builtin_name(self) -> Option<Symbol> {
        match self {
            Self::Native(builtin) => (builtin.place != Place::Primitive).then_some(builtin.names[0]),
            Self::Code(code, _) => code.method.filter(|_| code.parent.is_none()).map(|method| method.name),
        }
    }

    /// Whether a frame of the core library shows, given whether its caller is one too.
    fn shows(self, heap: &Heap, is_called_by_core: bool) -> bool {
        let Some(name) = self.builtin_name() else { return false };
        let is_proc_call =
            matches!(self, Self::Native(builtin) if builtin.class == sym!("Proc") && name == sym!("call"));
        let is_class_new = matches!(self, Self::Code(code, _) if name == sym!("new") && code.method.is_some_and(|method| method.owner.id == Heap::CLASS_CLASS));
        // CRuby runs these as instructions, without a frame.
        let instructions = [
            (sym!("Hash"), sym!("[]")),
            (sym!("Hash"), sym!("[]=")),
            (sym!("Array"), sym!("[]=")),
            (sym!("Array"), sym!("<<")),
        ];
        let is_instruction = matches!(self, Self::Native(builtin) if instructions.contains(&(builtin.class, name)));
        let transparent = [
            sym!("raise"),
            sym!("send"),
            sym!("method_missing"),
            sym!("const_missing"),
            sym!("caller"),
            sym!("caller_locations"),
        ];
        let text = heap.symbols.bytes(name);
        let is_hidden =
            is_proc_call || is_class_new || is_instruction || transparent.contains(&name) || text.starts_with(b"__");
        !is_hidden && (!is_called_by_core || name == sym!("each") || name == sym!("initialize"))
    }

    fn label(self, heap: &Heap) -> String {
        match self {
            Self::Native(builtin) => {
                let is_singleton = builtin.place == Place::Singleton
                    || builtin.place == Place::ModuleFunction && builtin.class != sym!("Kernel");
                let [class, name] = [builtin.class, builtin.names[0]].map(|name| heap.symbols.text(name));
                [&*class, if is_singleton { "." } else { "#" }, &name].concat()
            }
            Self::Code(code, _) => code.label(heap),
        }
    }

    fn is_enumerators(self, heap: &Heap) -> bool {
        let Self::Code(code, _) = self else { return false };
        let owner = code.method.filter(|_| code.is_core).map(|method| method.owner);
        owner.is_some() && owner == heap.find_core_class(sym!("Enumerator"))
    }
}

impl Gc<Code> {
    /// Such as `block in Shape#area`.
    pub fn label(self, heap: &Heap) -> String {
        let home = self.home();
        let name = match home.method.filter(|_| home.iseq.kind == IseqKind::Method) {
            Some(method)
                if home.is_core
                    && heap.find_method(method.owner, method.name).is_some_and(|found| found.is_shortcut) =>
            {
                format!("Enumerable#{}", heap.symbols.text(method.callee))
            }
            Some(method) => format!("{}{}", qualifier(heap, method.owner).unwrap_or_default(), home.iseq.label),
            None => home.iseq.label.to_string(),
        };
        match self.scopes().filter(|code| code.iseq.kind == IseqKind::Block && code.parent.is_some()).count() {
            0 => name,
            1 => format!("block in {name}"),
            levels => format!("block ({levels} levels) in {name}"),
        }
    }
}

/// `Shape#` or `Shape.`, for an owner with a lasting name.
fn qualifier(heap: &Heap, owner: Class) -> Option<String> {
    let (class, separator) = match owner.attached.get() {
        Some(attached) => (attached.cast::<Class>()?, '.'),
        None => (owner, '#'),
    };
    class.has_permanent_name.get().then(|| format!("{}{separator}", class.describe(heap)))
}

impl Backtrace {
    /// # Safety
    /// `link` must be null or the innermost link of a fiber that is running or suspended.
    pub unsafe fn capture(heap: &Heap, link: *const Link, skip: usize, limit: Option<usize>) -> Self {
        // Each user's frame is one line, so these are enough.
        let mut wanted = limit.map_or(usize::MAX, |limit| skip.saturating_add(limit).saturating_add(1));
        let mut entries = Vec::with_capacity(16);
        // SAFETY: as the caller promises.
        for activation in unsafe { Activation::walk(link) } {
            let entry = match (activation, activation.position()) {
                (Activation::Native(builtin), _) => Entry::Native(builtin),
                (_, Some((code, pc))) => Entry::Code(code, pc),
                (_, None) => continue,
            };
            entries.push(entry);
            wanted -= usize::from(entry.user_position().is_some());
            if wanted == 0 {
                break;
            }
        }
        heap.charge_external(entries.capacity() * size_of::<Entry>());
        Self { entries, skip, limit }
    }

    /// The frames outside the core library, innermost first.
    pub fn user_positions(&self) -> impl Iterator<Item = (Gc<Code>, Label)> {
        self.entries.iter().filter_map(|entry| entry.user_position())
    }

    pub fn locations(&self, heap: &Heap) -> Vec<Location> {
        let mut locations: Vec<Location> = Vec::new();
        let (mut position, mut is_called_by_core) = (None, false);
        for &entry in self.entries.iter().rev() {
            let is_users = entry.user_position().is_some();
            position = entry.user_position().or(position);
            let shows = is_users || entry.shows(heap, is_called_by_core);
            // What a symbol's Proc or an Enumerator calls is the user's choice.
            let mut forwards = matches!(entry, Entry::Code(code, _) if matches!(code.role, super::Role::SymbolProc(_)));
            if let Some((code, pc)) = position.filter(|_| shows) {
                forwards |= entry.builtin_name() == Some(sym!("each")) && entry.is_enumerators(heap);
                // `with_index` and its like go straight to the enumerated method.
                if forwards && locations.last().is_some_and(|caller| caller.entry.is_enumerators(heap)) {
                    is_called_by_core = false;
                    continue;
                }
                let (path, real_path) = (code.script.path, code.script.real_path.get());
                locations.push(Location { path, real_path, line: code.line_at(pc), entry });
            }
            is_called_by_core = !is_users && !forwards && (shows || is_called_by_core);
        }
        locations.into_iter().rev().skip(self.skip).take(self.limit.unwrap_or(usize::MAX)).collect()
    }
}

impl Vm {
    /// The frames of the running fiber. `raise`, `caller` and `caller_locations` do not show in it.
    pub fn backtrace(&self, skip: usize, limit: Option<usize>) -> Backtrace {
        // SAFETY: this fiber is running.
        unsafe { Backtrace::capture(self, self.link, skip, limit) }
    }
}
