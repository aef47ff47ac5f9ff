//! Locals, instance variables, globals and constants.
//!
//! A local that only its own frame assigns is an SSA value even when there is an environment: stores go through to the
//! environment, and nothing else can change it there unless a Binding is taken, which invalidates the unit.

use super::emit::{edge, helper};
use super::{Builder, Flow, Trust};
use crate::heap::{Gc, Kind, ShapeId, flag};
use crate::iseq::{Level, Local, PathId};
use crate::object::{Assumption, Place, Symbol};
use crate::tier::unit::CodeState;
use crate::vm::{Code, Env, Global, IvarCache, Proc, Seen};
use rutile_jit::ir::{Field, Op, Region, Stability, Terminator, Type, ValueId, Width};
use std::cell::Cell;

const PLAIN: Type = Type::with_kind(Kind::Object);

/// The cache and profile of an instruction, or of a call of an accessor.
#[derive(Clone, Copy)]
pub struct IvarSite<'a> {
    pub cache: &'a Cell<IvarCache>,
    pub seen: &'a Cell<Seen>,
    pub name: Symbol,
}

impl Builder<'_> {
    pub(super) fn local_field(code: Gc<Code>, local: Local) -> Field {
        Field::word(
            Region::Local((std::rc::Rc::as_ptr(&code.iseq) as usize >> 4) as u32),
            Env::FIRST_LOCAL + local.index(),
        )
    }

    /// Whether only the frame that has this local can assign it.
    pub(super) fn is_private(&mut self, code: Gc<Code>, local: Local) -> bool {
        let is_private = !code.iseq.traits.reflects
            && !code.script.binding_taken.get()
            && !CodeState::of(self.vm, code).analysis.is_assigned_by_blocks(local);
        if is_private && !code.is_core {
            self.assume(Assumption::NoBinding(code.script.cell().address()));
        }
        is_private
    }

    /// The words that a cell of this unit's own making started with.
    pub(super) fn allocation_of(&self, value: ValueId) -> Option<&[ValueId]> {
        let inst = &self.function[self.origin(value)];
        matches!(inst.op, Op::Allocate(_)).then_some(&inst.args)
    }

    /// A word that never changes, of a cell that is known to have it.
    pub(super) fn fixed_word(&mut self, cell: ValueId, index: usize, ty: Type) -> ValueId {
        if let Some(words) = self.allocation_of(cell) {
            return words[index];
        }
        match self.constant_of(cell).and_then(crate::heap::Value::cell) {
            // SAFETY: the caller knows the cell's kind.
            Some(known) => self.constant(unsafe { *known.word(index) }),
            None => self.load(cell, Field::word(Region::Slot, index).with_stability(Stability::Immutable).holding(ty)),
        }
    }

    pub(super) fn proc_word(&mut self, closure: ValueId, index: usize) -> ValueId {
        self.fixed_word(closure, index, if index == Proc::ENV { Type::with_kind(Kind::Env) } else { Type::ANY })
    }

    /// The environment `level` scopes out from one of the frames.
    pub(super) fn env_at(&mut self, frame: usize, level: Level) -> ValueId {
        let frame = &self.frames[frame];
        let (Some(closure), 1..) = (frame.closure, level.0) else {
            return frame.env.expect("a scope with a block has an environment");
        };
        let outer = self.proc_word(closure, Proc::ENV);
        (1..level.0).fold(outer, |env, _| self.fixed_word(env, Env::LINK, Type::with_kind(Kind::Env)))
    }

    /// The frame of this unit that has this environment.
    pub(super) fn owner_of(&self, env: ValueId) -> Option<usize> {
        self.frames.iter().position(|frame| frame.env.is_some_and(|own| self.origin(own) == self.origin(env)))
    }

    /// The block that `yield` calls.
    pub(super) fn home_block(&mut self) -> ValueId {
        let level = self.code().home_level;
        if level == Level(0) {
            return self.frame().block;
        }
        let env = self.env_at(self.frames.len() - 1, level);
        match self.owner_of(env) {
            Some(owner) => self.frames[owner].block,
            None => self.fixed_word(env, Env::LINK, Type::NIL.union(Type::with_kind(Kind::Proc))),
        }
    }

    pub(super) fn get_local(&mut self, local: Local, level: Level) -> ValueId {
        if level == Level(0)
            && let Some(value) = self.frame().values.locals[local.index()]
        {
            return value;
        }
        if level == Level(0) && self.frame().env.is_none() {
            return self.nil();
        }
        let (env, scope) = (self.env_at(self.frames.len() - 1, level), self.scope_at(level));
        if let Some(value) = self.owner_of(env).and_then(|owner| self.frames[owner].values.locals[local.index()]) {
            return value;
        }
        if CodeState::of(self.vm, scope).analysis.is_never_assigned(local) && self.is_private(scope, local) {
            return self.fixed_word(env, Env::FIRST_LOCAL + local.index(), Type::ANY);
        }
        self.load(env, Self::local_field(scope, local))
    }

    fn scope_at(&self, level: Level) -> Gc<Code> {
        self.code().scopes().nth(level.index()).expect("the compiler has seen this scope")
    }

    pub(super) fn set_local(&mut self, local: Local, level: Level, value: ValueId) {
        let scope = self.scope_at(level);
        if level > Level(0) || self.frame().env.is_some() {
            let env = self.env_at(self.frames.len() - 1, level);
            self.store(env, Self::local_field(scope, local), value);
        }
        if level == Level(0) && (self.frame().env.is_none() || self.is_private(scope, local)) {
            self.frame_mut().values.locals[local.index()] = Some(value);
        }
    }

    /// The plain object that has the instance variables, and the shapes that it has been seen in.
    fn ivar_holder(&mut self, owner: ValueId, site: IvarSite) -> Option<(ValueId, Vec<ShapeId>)> {
        // A singleton method nearly always runs on the class that it was defined on.
        let definer = self.code().method.and_then(|method| method.owner.attached.get());
        let is_own = owner == self.frame().values.this && self.constant_of(owner).is_none();
        let owner = match definer.filter(|definer| definer.kind() == Some(Kind::Class) && is_own) {
            Some(class) if site.seen.get().contains(Seen::CLASS_OWNER) && self.trust() == Trust::Full => {
                self.guard_same(owner, class)
            }
            _ => owner,
        };
        let known = self.constant_of(owner).filter(|known| known.kind() == Some(Kind::Class));
        if let Some(holder) = known.and_then(|known| self.vm.ivar_holder(known)).filter(|_| self.trust() > Trust::None)
        {
            return (holder.shape() != crate::object::Shapes::DICTIONARY)
                .then(|| (self.constant(holder), vec![holder.shape()]));
        }
        let seen = site.seen.get();
        let is_plain = self.has_type(owner, PLAIN)
            || !seen.intersects(Seen::CLASS_OWNER | Seen::ODD_OWNER) && self.ty(owner).overlaps(PLAIN);
        let mut shapes: Vec<_> = site.cache.get().shapes().collect();
        if let Some(class) = self.class_of(owner).filter(|_| shapes.len() > 1) {
            let capacity = class.real().instance_layout(self.vm).1;
            // Shapes of other cell sizes are other classes', unless this one has outgrown its first size.
            if self.trust() == Trust::Full && shapes.iter().any(|&shape| self.vm.shapes.capacity(shape) == capacity) {
                shapes.retain(|&shape| self.vm.shapes.capacity(shape) == capacity);
            }
        }
        (is_plain && !shapes.is_empty() && self.trust() > Trust::None).then(|| (self.guard(owner, PLAIN), shapes))
    }

    /// Builds `access` for each group of shapes that `plan` treats alike, and `general` for any other that may come.
    fn by_shape<Plan: Copy + PartialEq>(
        &mut self,
        (holder, shapes): (ValueId, Vec<ShapeId>),
        site: IvarSite,
        plan: impl Fn(&Self, ShapeId) -> Plan,
        access: impl Fn(&mut Self, ValueId, Plan) -> Flow,
        general: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.blueprint.shapes.extend(&shapes);
        let is_open = self.trust() <= Trust::Wary || site.seen.get().contains(Seen::ODD_OWNER);
        if let ([shape], false) = (&shapes[..], is_open) {
            let holder = self.checked(Op::GuardShape(*shape), &[holder]);
            return access(self, holder, plan(self, *shape));
        }
        let (mut arms, mut cases, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for shape in shapes {
            let plan = plan(self, shape);
            let index = arms.iter().position(|&(known, _)| known == plan).unwrap_or_else(|| {
                arms.push((plan, self.new_block(false)));
                arms.len() - 1
            });
            cases.push((shape.0.into(), edge(arms[index].1)));
        }
        let (value, other) = (self.load(holder, Field::SHAPE), self.new_block(true));
        self.end(Terminator::Switch { value, cases, default: edge(other) });
        for (plan, block) in arms {
            self.arm(block, &mut results, |builder| {
                let holder = builder.op(Op::Refine(PLAIN), &[holder]);
                access(builder, holder, plan)
            });
        }
        self.arm(other, &mut results, |builder| if is_open { general(builder) } else { builder.exit() });
        self.join(&results)
    }

    fn locate(&mut self, holder: ValueId, place: Place) -> (ValueId, Field) {
        match place {
            Place::Inline(index) => (holder, Field::word(Region::Slot, index.into())),
            Place::Overflow { link, index } => {
                let overflow =
                    self.load(holder, Field::word(Region::Slot, link.into()).holding(Type::with_kind(Kind::Slots)));
                (overflow, Field::word(Region::Slot, index.into()))
            }
        }
    }

    fn ivar_operands(&mut self, owner: ValueId, site: IvarSite) -> Vec<ValueId> {
        vec![self.address_of(site.cache), self.address_of(site.seen), owner, self.constant(site.name)]
    }

    pub(super) fn get_ivar(&mut self, owner: ValueId, site: IvarSite) -> Flow {
        let general = |builder: &mut Self| {
            let operands = builder.ivar_operands(owner, site);
            Some(builder.call_vm(helper!(get_ivar, Allocates), &operands))
        };
        let Some(holder) = self.ivar_holder(owner, site) else {
            return self.unless_unreached(site.seen.get().is_empty(), general);
        };
        let read = |builder: &mut Self, holder, place: Option<Place>| {
            let Some(place) = place else { return Some(builder.nil()) };
            let (base, field) = builder.locate(holder, place);
            Some(builder.load(base, field))
        };
        self.by_shape(holder, site, |builder, shape| builder.vm.shapes.place(shape, site.name), read, general)
    }

    pub(super) fn is_ivar_defined(&mut self, owner: ValueId, site: IvarSite) -> Flow {
        let general = |builder: &mut Self| {
            let nil = builder.nil();
            Some(builder.perform_with(rutile_jit::ir::Effects::Allocates, &[nil]))
        };
        let Some(holder) = self.ivar_holder(owner, site) else { return general(self) };
        let plan = |builder: &Self, shape| builder.vm.shapes.place(shape, site.name).is_some();
        self.by_shape(holder, site, plan, |builder, _, is_defined| Some(builder.constant(is_defined)), general)
    }

    pub(super) fn set_ivar(&mut self, owner: ValueId, site: IvarSite, value: ValueId) -> Flow {
        let general = |builder: &mut Self| {
            let operands = [builder.ivar_operands(owner, site), vec![value]].concat();
            Some(builder.call_vm(helper!(set_ivar, Leaf).declining(), &operands))
        };
        let Some(holder) = self.ivar_holder(owner, site) else {
            return self.unless_unreached(site.seen.get().is_empty(), general);
        };
        let is_own = self.origin(holder.0) == self.origin(owner);
        self.checked(Op::GuardFlagsClear(flag::FROZEN), &[if is_own { holder.0 } else { owner }]);
        // The place, and the new shape if the variable is new. Growing beyond the cell is left to the runtime.
        let plan = |builder: &Self, shape| {
            let shapes = &builder.vm.shapes;
            shapes.place(shape, site.name).map(|place| (place, None)).or_else(|| {
                let grown = shapes.child(shape, site.name)?;
                shapes
                    .place(grown, site.name)
                    .filter(|place| matches!(place, Place::Inline(_)))
                    .map(|place| (place, Some(grown)))
            })
        };
        let write = |builder: &mut Self, holder, plan: Option<(Place, Option<ShapeId>)>| {
            let Some((place, grown)) = plan else { return general(builder) };
            let (base, field) = builder.locate(holder, place);
            builder.store(base, field, value);
            if let Some(grown) = grown {
                builder.blueprint.shapes.push(grown);
                let grown = builder.int(grown.0.into());
                builder.store(holder, Field::SHAPE, grown);
            }
            Some(value)
        };
        self.by_shape(holder, site, plan, write, general)
    }

    /// Code that has never run is not built, unless nothing has run yet.
    pub(super) fn unless_unreached(&mut self, lacks_profile: bool, build: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if lacks_profile && !self.is_blind && self.trust() == Trust::Full { self.exit() } else { build(self) }
    }

    /// The cell of a global variable that is just a value, and its field.
    pub(super) fn plain_global(&mut self, name: Symbol) -> Option<(ValueId, Field)> {
        let global = Some(self.vm.global_entry(name)).filter(|global| global.is_plain())?;
        self.assume(Assumption::PlainGlobal(name));
        let offset = Gc::<Global>::CONTENT + std::mem::offset_of!(Global, value);
        Some((self.constant(global), Field::new(Region::Global, offset, Width::Value(Type::ANY))))
    }

    /// `scope::name`, where the scope is known.
    pub(super) fn scoped_constant(&mut self, scope: ValueId, name: Symbol) -> Option<ValueId> {
        let value = self.vm.quiet_scoped_constant(self.constant_of(scope)?, name)?;
        self.assume(Assumption::Constant(name));
        Some(self.constant(value))
    }

    pub(super) fn constant_path(&mut self, path: PathId) -> Option<ValueId> {
        let code = self.code();
        let value = self.vm.quiet_constant_path(code, path)?;
        code.iseq.paths[path.index()].names.iter().for_each(|&name| self.assume(Assumption::Constant(name)));
        Some(self.constant(value))
    }
}
