//! Listings, laid out as `ruby --dump=insns` lays them out.

use super::{
    CallFlags, CallInfo, CatchKind, ChildId, ClassKind, Events, Insn, Iseq, Label, Level, Literal, LiteralId, Local,
    Optimizations, Script,
};
use crate::object::{Symbol, Symbols};
use std::fmt::Write;

const NAME_WIDTH: usize = 38;
const LINE_COLUMN: usize = 70;

/// Lists an ISeq and those inside it.
pub fn disassemble(script: &Script, iseq: &Iseq, symbols: &Symbols) -> String {
    let mut text = String::new();
    Listing::new(script, symbols, vec![iseq], "").write(&mut text);
    text
}

/// One instruction: its position, name and operands.
pub fn describe_instruction(script: &Script, iseq: &Iseq, symbols: &Symbols, at: Label) -> String {
    let (listing, insn) = (Listing::new(script, symbols, vec![iseq], ""), listed(script, iseq.insns[at.index()]));
    format!("{:04} {} {}", listing.positions[at.index()], insn.name(), listing.operands(insn))
}

/// The VM has no other way to reach the two nearest scopes, so only a listing can spell their level out.
fn listed(script: &Script, insn: Insn) -> Insn {
    match insn {
        _ if script.optimizations.contains(Optimizations::OPERANDS_UNIFICATION) => insn,
        Insn::GetLocal0 { local } => Insn::GetLocal { local, level: Level(0) },
        Insn::GetLocal1 { local } => Insn::GetLocal { local, level: Level(1) },
        Insn::SetLocal0 { local } => Insn::SetLocal { local, level: Level(0) },
        Insn::SetLocal1 { local } => Insn::SetLocal { local, level: Level(1) },
        _ => insn,
    }
}

struct Listing<'a> {
    script: &'a Script,
    symbols: &'a Symbols,
    iseq: &'a Iseq,
    /// The ISeq and its ancestors, outermost first.
    scopes: Vec<&'a Iseq>,
    /// CRuby's position of each instruction, and of the end.
    positions: Vec<usize>,
    indent: &'a str,
}

/// The ISeqs from `from` down to `target`.
fn ancestry<'a>(from: &'a Iseq, target: &Iseq) -> Vec<&'a Iseq> {
    let mut path = vec![from];
    // Ids are given out on the way down, so a child's descendants come before its next sibling.
    while let Some(child) = path[path.len() - 1].children.iter().rfind(|child| child.id <= target.id) {
        path.push(child);
    }
    path
}

impl<'a> Listing<'a> {
    fn new(script: &'a Script, symbols: &'a Symbols, mut scopes: Vec<&'a Iseq>, indent: &'a str) -> Self {
        let iseq = scopes[scopes.len() - 1];
        if scopes.len() == 1 {
            scopes = ancestry(&script.root, iseq);
        }
        let mut positions = vec![0];
        for &insn in &iseq.insns {
            positions.push(positions[positions.len() - 1] + listed(script, insn).width());
        }
        Self { script, symbols, iseq, scopes, positions, indent }
    }

    fn line(&self, text: &mut String, line: &str) {
        let _ = writeln!(text, "{}{}", self.indent, line.trim_end());
    }

    fn write_child(&self, text: &mut String, child: ChildId, indent: &str) {
        let scopes = self.scopes.iter().copied().chain([&*self.iseq.children[child.index()]]).collect();
        Listing::new(self.script, self.symbols, scopes, indent).write(text);
    }

    fn write(&self, text: &mut String) {
        let Iseq { label, span, catch_table, .. } = self.iseq;
        let (path, line) = (String::from_utf8_lossy(&self.script.path), span.first_line);
        let extent = format!("({line},{})-({},{})", span.first_column, span.last_line, span.last_column);
        self.line(text, &format!("== disasm: #<ISeq:{label}@{path}:{line} {extent}>"));
        self.write_catch_table(text);
        self.write_locals(text);
        (0..self.iseq.insns.len()).for_each(|at| self.write_insn(text, at));
        for child in (0..self.iseq.children.len() as u32).map(ChildId) {
            if !catch_table.iter().any(|entry| entry.kind == CatchKind::Break(child)) {
                self.line(text, "");
                self.write_child(text, child, self.indent);
            }
        }
    }

    fn write_catch_table(&self, text: &mut String) {
        if self.iseq.catch_table.is_empty() {
            return;
        }
        self.line(text, "== catch table");
        let mut listed = Vec::new();
        for entry in &self.iseq.catch_table {
            let kind = match entry.kind {
                CatchKind::Rescue => "rescue",
                CatchKind::Ensure => "ensure",
                CatchKind::RestoreError => "errinfo",
                CatchKind::Break(_) => "break",
                CatchKind::Redo => "redo",
                CatchKind::Next => "next",
            };
            let [start, end, handler] = [entry.start, entry.end, entry.handler].map(|label| self.position(label));
            let depth = entry.depth;
            self.line(
                text,
                &format!("| catch type: {kind:<6} st: {start:04} ed: {end:04} sp: {depth:04} cont: {handler:04}"),
            );
            if let CatchKind::Break(child) = entry.kind
                && !listed.contains(&child)
            {
                listed.push(child);
                self.write_child(text, child, &format!("{}| ", self.indent));
            }
        }
        self.line(text, &format!("|{}", "-".repeat(72)));
    }

    fn write_locals(&self, text: &mut String) {
        let Iseq { locals, params, .. } = self.iseq;
        if locals.is_empty() {
            return;
        }
        let index = |local: Option<Local>| local.map_or(-1, |local| i32::from(local.0));
        let required = params.keywords.iter().filter(|keyword| keyword.default == super::KeywordDefault::Required);
        let keywords = match params.takes_keywords() {
            true => format!("{}@{}", params.keywords.len(), required.count()),
            false => "-1@-1".into(),
        };
        self.line(
            text,
            &format!(
                "local table (size: {}, argc: {} [opts: {}, rest: {}, post: {}, block: {}, kw: {keywords}, kwrest: {}])",
                locals.len(),
                params.lead,
                params.optional(),
                index(params.rest),
                params.post,
                index(params.block),
                index(params.keyword_rest),
            ),
        );
        let mut row = String::new();
        for local in (0..locals.len()).map(|index| Local(index as u16)) {
            let entry = format!("{}{}", self.local(local, 0), self.parameter_kind(local));
            let _ = write!(row, "[{:2}] {entry:<11}", locals.len() - local.index());
        }
        self.line(text, &row);
    }

    fn parameter_kind(&self, local: Local) -> String {
        let params = &self.iseq.params;
        let (index, lead) = (local.index(), usize::from(params.lead));
        match index {
            // CRuby does not mark the unnamed parameter of a `for`.
            0 if params.ambiguous && self.iseq.locals[0].is_some() => "<AmbiguousArg>".into(),
            _ if index < lead => "<Arg>".into(),
            _ if index < lead + params.optional() => {
                format!("<Opt={}>", self.position(params.optional_entries[index - lead]))
            }
            _ if params.rest == Some(local) => "<Rest>".into(),
            _ if index < params.positional_size() => "<Post>".into(),
            _ if params.keyword_rest == Some(local) => "<Kwrest>".into(),
            _ if params.block == Some(local) => "<Block>".into(),
            _ => String::new(),
        }
    }

    fn write_insn(&self, text: &mut String, at: usize) {
        const EVENTS: [(Events, &str); 7] = [
            (Events::LINE, "Li"),
            (Events::CLASS, "Cl"),
            (Events::END, "En"),
            (Events::CALL, "Ca"),
            (Events::RETURN, "Re"),
            (Events::BLOCK_CALL, "Bc"),
            (Events::BLOCK_RETURN, "Br"),
        ];
        let (insn, line) = (listed(self.script, self.iseq.insns[at]), self.iseq.lines[at]);
        let mut row = format!("{:04} {:<NAME_WIDTH$} {}", self.positions[at], insn.name(), self.operands(insn));
        if at == 0 || self.iseq.lines[at - 1].number != line.number {
            row = format!("{row:<LINE_COLUMN$}({:4})", line.number);
        }
        let mut events: String =
            EVENTS.iter().filter(|(event, _)| line.events.contains(*event)).map(|(_, tag)| *tag).collect();
        if insn.is_operator() {
            events.push_str("CcCr");
        }
        if !events.is_empty() {
            let _ = write!(row, "[{events}]");
        }
        self.line(text, &row);
    }

    fn operands(&self, insn: Insn) -> String {
        match insn {
            Insn::GetLocal0 { local } | Insn::SetLocal0 { local } => self.local(local, 0),
            Insn::GetLocal1 { local } | Insn::SetLocal1 { local } => self.local(local, 1),
            Insn::GetLocal { local, level } | Insn::SetLocal { local, level } => {
                format!("{}, {}", self.local(local, level.index()), level.0)
            }
            Insn::GetInstanceVariable { name }
            | Insn::SetInstanceVariable { name }
            | Insn::GetClassVariable { name }
            | Insn::SetClassVariable { name }
            | Insn::GetGlobal { name }
            | Insn::SetGlobal { name }
            | Insn::GetConstant { name }
            | Insn::SetConstant { name } => self.symbol(name),
            Insn::GetSpecial { group } => format!("1, {}", u64::from(group) << 1),
            Insn::OptGetConstantPath { path: id } => {
                let path = &self.iseq.paths[id.index()];
                let names: Vec<_> = path.names.iter().map(|&name| self.symbols.text(name)).collect();
                format!("<ic:{} {}{}>", id.0, if path.absolute { "::" } else { "" }, names.join("::"))
            }
            Insn::PutObject { literal }
            | Insn::PutString { literal }
            | Insn::PutChilledString { literal }
            | Insn::DupArray { literal }
            | Insn::DupHash { literal } => self.literal(literal),
            Insn::PutConstantBase => "3".into(),
            Insn::PutLambda { body } | Insn::Once { body } => self.child(body).label.to_string(),
            Insn::ConcatStrings { count }
            | Insn::NewArray { count }
            | Insn::NewHash { count }
            | Insn::PushToArray { count }
            | Insn::DupN { count }
            | Insn::OptReverse { count }
            | Insn::AdjustStack { count }
            | Insn::TopN { depth: count }
            | Insn::SetN { depth: count } => count.to_string(),
            Insn::NewRange { exclusive } => u8::from(exclusive).to_string(),
            Insn::SplatArray { copy } => copy.to_string(),
            Insn::ExpandArray { rest, lead, post: 0 } => format!("{lead}, {}", u8::from(rest)),
            Insn::ExpandArray { rest, lead, post } => format!("{lead}, {}, {post}", u8::from(rest)),
            Insn::Defined { kind, name } => format!("{kind:?}, {}", self.symbol(name)),
            Insn::CheckMatch { kind, splat } => (kind as u8 + 1 + 4 * u8::from(splat)).to_string(),
            Insn::CheckKeyword { bit } => bit.to_string(),
            Insn::DefineClass { kind, scoped, has_superclass, body } => {
                let kind = match kind {
                    ClassKind::Class => 0,
                    ClassKind::Singleton => 1,
                    ClassKind::Module => 2,
                };
                format!("{}, {}", self.definition(body), kind + 8 * u8::from(scoped) + 16 * u8::from(has_superclass))
            }
            Insn::DefineMethod { body } | Insn::DefineSingletonMethod { body } => self.definition(body),
            Insn::Send { call } | Insn::InvokeSuper { call } => {
                let call = self.iseq.call(call);
                format!("{}, {}", self.call(call), call.block.map_or("nil", |block| &self.child(block).label))
            }
            Insn::InvokeBuiltin { argc, name } => format!("<builtin!{}/{argc}>", self.symbols.text(name)),
            Insn::OptNew { fallback } => {
                let call = self.iseq.insns[fallback.index()].call().map(|call| self.call(self.iseq.call(call)));
                format!("{}, {}", call.unwrap_or_default(), self.position(fallback))
            }
            Insn::OptNewArraySend { method, count } => format!("{count}, {}", method as u8 + 1),
            Insn::Throw { kind } => (kind as u8).to_string(),
            Insn::OptCaseDispatch { table } => {
                format!("<cdhash>, {}", self.position(self.iseq.cases[table.index()].otherwise))
            }
            _ if let Some(call) = insn.call() => self.call(self.iseq.call(call)),
            _ => insn.target().map(|target| self.position(target).to_string()).unwrap_or_default(),
        }
    }

    fn position(&self, label: Label) -> usize {
        self.positions[label.index()]
    }

    fn child(&self, id: ChildId) -> &Iseq {
        &self.iseq.children[id.index()]
    }

    fn definition(&self, body: ChildId) -> String {
        format!("{}, {}", self.symbol(self.child(body).name), self.child(body).label)
    }

    fn local(&self, local: Local, level: usize) -> String {
        let name = self.scopes.iter().rev().nth(level).and_then(|scope| *scope.locals.get(local.index())?);
        format!("{}@{}", name.map_or("?".into(), |name| self.symbols.text(name)), local.0)
    }

    fn symbol(&self, name: Symbol) -> String {
        format!(":{}", self.symbols.text(name))
    }

    fn call(&self, call: &CallInfo) -> String {
        let has = |flag| call.flags.contains(flag);
        let flags = [
            (has(CallFlags::SPLAT), "ARGS_SPLAT"),
            (has(CallFlags::BLOCK_ARGUMENT), "ARGS_BLOCKARG"),
            (has(CallFlags::FUNCTION), "FCALL"),
            (has(CallFlags::VARIABLE), "VCALL"),
            (call.is_positional() && call.block.is_none() && !has(CallFlags::BLOCK_ARGUMENT), "ARGS_SIMPLE"),
            (has(CallFlags::IMPLICIT_SUPER), "ZSUPER"),
            (!call.keywords.is_empty(), "KWARG"),
            (has(CallFlags::KEYWORD_SPLAT), "KW_SPLAT"),
        ];
        let flags: Vec<_> = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| *name).collect();
        let mut parts = vec![format!("mid:{}", self.symbols.text(call.name)), format!("argc:{}", call.argc)];
        if !call.keywords.is_empty() {
            let names: Vec<_> = call.keywords.iter().map(|&name| self.symbols.text(name)).collect();
            parts.push(format!("kw:[{}]", names.join(",")));
        }
        if !flags.is_empty() {
            parts.push(flags.join("|"));
        }
        format!("<calldata!{}>", parts.join(", "))
    }

    fn literal(&self, id: LiteralId) -> String {
        let list = |ids: &[LiteralId]| ids.iter().map(|&id| self.literal(id)).collect::<Vec<_>>().join(", ");
        match &self.script.literals[id.index()] {
            Literal::Nil => "nil".into(),
            Literal::Bool(value) => value.to_string(),
            Literal::Integer(value) => value.to_string(),
            Literal::Float(value) => format!("{value:?}"),
            Literal::Symbol(name) => self.symbol(*name),
            Literal::String(bytes, _) => format!("{:?}", String::from_utf8_lossy(bytes)),
            Literal::Range { begin, end, exclusive } => {
                let [begin, end] = [*begin, *end].map(|end| self.literal(end).replace("nil", ""));
                format!("{begin}{}{end}", if *exclusive { "..." } else { ".." })
            }
            Literal::Array(elements) => format!("[{}]", list(elements)),
            Literal::Hash(pairs) => {
                let pairs = pairs.iter().map(|&(key, value)| match self.script.literals[key.index()] {
                    Literal::Symbol(name) => format!("{}: {}", self.symbols.text(name), self.literal(value)),
                    _ => format!("{} => {}", self.literal(key), self.literal(value)),
                });
                format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
            }
            Literal::ObjectClass => "Object".into(),
            Literal::Built { primitive, arguments } => {
                format!("{}({})", self.symbols.text(*primitive), list(arguments))
            }
        }
    }
}
