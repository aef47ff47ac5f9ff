//! An ISeq under construction: its instructions, labels, stack depth and locals.
//!
//! Until `assembly` runs, a `Label` indexes [`Scope::labels`] and not the instructions.

use super::Compiler;
use super::unwinding::Region;
use crate::iseq::{ChildId, Events, Insn, Iseq, IseqId, IseqKind, Label, Level, Line, Local, Params, Span, Traits};
use crate::object::Symbol;
use ruby_prism::{ConstantList, Location};
use std::rc::Rc;

/// What an ISeq is for, where its kind does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Lambda,
    /// The body of `for`, `END` or a `/o` regexp, whose variables belong to the scope around it.
    Transparent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LabelState {
    pub position: u32,
    depth: Option<u32>,
}

pub(super) struct Scope<'a> {
    pub iseq: Iseq,
    pub role: Role,
    pub labels: Vec<LabelState>,
    /// How many operands are on the stack.
    pub depth: u32,
    /// The loops and handlers around the code being written, outermost first.
    pub regions: Vec<Region<'a>>,
    /// Where `redo` goes in a block.
    pub restart: Option<Label>,
    /// The `nop` that carries the entry event, if the next instruction may take that over.
    pub entry_nop: Option<usize>,
    /// It has a `break` that ends the call it was given to.
    pub breaks: bool,
    /// It is the body of `class << object` with a `return`, and so leaves with `[value, whether to return]`.
    pub returns: bool,
    /// It calls `gets` or `readline`, and `~`. Only with both may `Regexp#~` find a line in `$_`.
    pub reads_input: bool,
    pub inverts: bool,
    pub pending_events: Events,
    pub latest_line_event: Option<i32>,
}

impl Scope<'_> {
    pub fn new(kind: IseqKind, role: Role, label: Rc<str>, name: Symbol) -> Self {
        let iseq = Iseq {
            id: IseqId(0),
            kind,
            name,
            label,
            span: Span::default(),
            params: Params::default(),
            locals: Vec::new(),
            max_stack: 0,
            insns: Vec::new(),
            lines: Vec::new(),
            catch_table: Vec::new(),
            calls: Vec::new(),
            children: Vec::new(),
            paths: Vec::new(),
            cases: Vec::new(),
            traits: Traits::default(),
        };
        Self {
            iseq,
            role,
            labels: Vec::new(),
            depth: 0,
            regions: Vec::new(),
            restart: None,
            entry_nop: None,
            breaks: false,
            reads_input: false,
            inverts: false,
            returns: false,
            pending_events: Events::empty(),
            latest_line_event: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Variable {
    pub local: Local,
    pub level: Level,
}

impl Variable {
    pub fn own(local: Local) -> Self {
        Self { local, level: Level(0) }
    }
}

/// A position on the operand stack, counted from the bottom.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub u32);

impl<'a> Compiler<'a> {
    pub(super) fn emit(&mut self, insn: Insn) {
        let scope = &mut self.scope;
        let effect = insn.stack_effect(&scope.iseq);
        scope.depth = scope.depth.saturating_sub(effect.pops as u32) + effect.pushes as u32;
        scope.iseq.insns.push(insn);
        let events = std::mem::take(&mut scope.pending_events);
        let (number, column) = self.lines.position(self.offset);
        scope.iseq.lines.push(Line { number, column: column.try_into().unwrap_or(u16::MAX), events });
        if let Some(target) = insn.target() {
            self.expect(target);
        }
    }

    pub(super) fn label(&mut self) -> Label {
        self.scope.labels.push(LabelState::default());
        Label(self.scope.labels.len() as u32 - 1)
    }

    /// Notes that `label` is reached with the stack as it is now.
    pub(super) fn expect(&mut self, label: Label) {
        self.scope.labels[label.index()].depth.get_or_insert(self.scope.depth);
    }

    pub(super) fn place(&mut self, label: Label) {
        let state = &mut self.scope.labels[label.index()];
        state.position = self.scope.iseq.insns.len() as u32;
        self.scope.depth = *state.depth.get_or_insert(self.scope.depth);
    }

    /// Places a label that nothing may have jumped to, after code that does not fall through.
    pub(super) fn place_with_depth(&mut self, label: Label, depth: u32) {
        self.scope.depth = depth;
        self.place(label);
    }

    pub(super) fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub(super) fn jump(&mut self, target: Label) {
        self.emit(Insn::Jump { target });
    }

    /// Pops a value, and jumps if its truth is `when`.
    pub(super) fn branch(&mut self, when: bool, target: Label) {
        self.emit(if when { Insn::BranchIf { target } } else { Insn::BranchUnless { target } });
    }

    pub(super) fn top(&self) -> Slot {
        Slot(self.scope.depth.saturating_sub(1))
    }

    /// Pushes a copy of an operand.
    pub(super) fn fetch(&mut self, slot: Slot) {
        match self.top().0.saturating_sub(slot.0) {
            0 => self.emit(Insn::Dup),
            depth => self.emit(Insn::TopN { depth }),
        }
    }

    /// Copies the top value over another operand.
    pub(super) fn copy_to(&mut self, slot: Slot) {
        self.emit(Insn::SetN { depth: self.top().0.saturating_sub(slot.0) });
    }

    pub(super) fn duplicate(&mut self, count: u32) {
        match count {
            0 => {}
            1 => self.emit(Insn::Dup),
            _ => self.emit(Insn::DupN { count }),
        }
    }

    /// Pops until `depth` operands are left.
    pub(super) fn cut_to(&mut self, depth: u32) {
        match self.scope.depth.saturating_sub(depth) {
            0 => {}
            1 => self.emit(Insn::Pop),
            count => self.emit(Insn::AdjustStack { count }),
        }
    }

    /// The same, but with the top value kept above them.
    pub(super) fn sink_to(&mut self, depth: u32) {
        if self.scope.depth > depth + 1 {
            self.copy_to(Slot(depth));
            self.cut_to(depth + 1);
        }
    }

    pub(super) fn pop_unless(&mut self, used: bool) {
        if !used {
            self.emit(Insn::Pop);
        }
    }

    pub(super) fn emit_if(&mut self, used: bool, insn: Insn) {
        if used {
            self.emit(insn);
        }
    }

    pub(super) fn primitive(&mut self, name: Symbol, argc: u16) {
        self.emit(Insn::InvokeBuiltin { argc, name });
    }

    pub(super) fn add_local(&mut self, name: Option<Symbol>) -> Local {
        let local = Local(self.narrow(self.scope.iseq.locals.len(), "local variables"));
        self.scope.iseq.locals.push(name);
        local
    }

    /// Adds those of the names that are not parameters.
    pub(super) fn declare_all(&mut self, names: &ConstantList<'a>) {
        let parameters = self.scope.iseq.locals.len();
        for name in names {
            let name = Some(self.symbol(&name));
            if !self.scope.iseq.locals[..parameters].contains(&name) {
                self.add_local(name);
            }
        }
    }

    /// The scopes whose locals are visible, innermost first. The last is a method, a class body or a file.
    pub(super) fn visible_scopes(&self) -> impl Iterator<Item = &Iseq> {
        let own = std::iter::once(&self.scope).chain(self.outer.iter().rev()).map(|scope| &scope.iseq);
        let mut is_visible = true;
        own.chain(self.options.scopes.iter().map(Rc::as_ref))
            .take_while(move |iseq| std::mem::replace(&mut is_visible, iseq.is_nested()))
    }

    pub(super) fn variable(&mut self, name: Symbol) -> Variable {
        let found = self.visible_scopes().enumerate().find_map(|(level, iseq)| {
            let index = iseq.locals.iter().position(|&local| local == Some(name))?;
            Some(Variable { local: Local(index as u16), level: Level(level as u16) })
        });
        found.unwrap_or_else(|| Variable::own(self.add_local(Some(name))))
    }

    /// A new unnamed local that outlives the blocks around the current code.
    pub(super) fn hidden_home_variable(&mut self) -> Variable {
        let level = self.visible_scopes().take_while(|iseq| iseq.kind == IseqKind::Block).count();
        let index = self.outer.len() - level;
        let locals = &mut self.outer.get_mut(index).unwrap_or(&mut self.scope).iseq.locals;
        locals.push(None);
        let index = locals.len() - 1;
        Variable { local: Local(self.narrow(index, "local variables")), level: Level(level as u16) }
    }

    /// The parameter that `it` stands for.
    pub(super) fn implicit_parameter(&self) -> Variable {
        let scopes = std::iter::once(&self.scope).chain(self.outer.iter().rev());
        let level = scopes.take_while(|scope| scope.role == Role::Transparent).count();
        Variable { local: Local(0), level: Level(level as u16) }
    }

    pub(super) fn get(&mut self, Variable { local, level }: Variable) {
        self.emit(match level.0 {
            0 => Insn::GetLocal0 { local },
            1 => Insn::GetLocal1 { local },
            _ => Insn::GetLocal { local, level },
        });
    }

    pub(super) fn set(&mut self, Variable { local, level }: Variable) {
        self.emit(match level.0 {
            0 => Insn::SetLocal0 { local },
            1 => Insn::SetLocal1 { local },
            _ => Insn::SetLocal { local, level },
        });
    }

    pub(super) fn traits(&mut self) -> &mut Traits {
        &mut self.scope.iseq.traits
    }

    pub(super) fn span(&self, location: &Location<'a>) -> Span {
        let (last_line, last_column) = self.lines.position(location.end());
        let (first_line, first_column) = self.lines.position(location.start());
        Span { first_line, first_column, last_line, last_column }
    }

    /// Compiles a nested ISeq, whose code `body` writes.
    pub(super) fn child(
        &mut self,
        mut scope: Scope<'a>,
        location: &Location<'a>,
        body: impl FnOnce(&mut Self),
    ) -> ChildId {
        scope.iseq.id = IseqId(self.iseq_count as u32);
        scope.iseq.span = self.span(location);
        self.iseq_count += 1;
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        let offset = std::mem::replace(&mut self.offset, location.start());
        body(self);
        self.offset = offset;
        let parent = self.outer.pop().expect("pushed above");
        let mut scope = std::mem::replace(&mut self.scope, parent);

        if scope.iseq.kind == IseqKind::Block {
            self.scope.reads_input |= scope.reads_input;
            self.scope.inverts |= scope.inverts;
            let (inner, outer) = (scope.iseq.traits, self.traits());
            outer.has_env = true;
            outer.reflects |= inner.reflects;
            outer.reads_last_match |= inner.reads_last_match;
            outer.uses_block |= inner.uses_block;
            outer.yields |= inner.yields;
        }
        if scope.iseq.params.block.is_some() {
            scope.iseq.traits.uses_block = true;
            scope.iseq.traits.yields = true;
        }
        let iseq = self.assemble(scope);
        self.scope.iseq.children.push(iseq);
        ChildId(self.scope.iseq.children.len() as u32 - 1)
    }
}
