//! The instruction table: the one description of each instruction's name, operands and effect on the stack.
//!
//! Names and operands are YARV's. Stack pictures read bottom to top.

use super::{CallId, CaseId, ChildId, Iseq, Label, Level, LiteralId, Local, PathId};
use crate::object::Symbol;

/// How many values an instruction takes from the stack, and how many it then leaves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackEffect {
    pub pops: usize,
    pub pushes: usize,
}

macro_rules! instructions {
    ($iseq:ident; $(
        $(#[$doc:meta])*
        $variant:ident $({ $($field:ident: $ty:ty),* })? = $name:literal / $width:literal
            => pops($pops:expr), pushes($pushes:expr) $(, branches($target:ident))? $(=> $ends:ident)?;
    )*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Insn {
            $($(#[$doc])* $variant $({ $($field: $ty),* })?,)*
        }

        #[allow(unused_variables)]
        impl Insn {
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)* }
            }

            /// How many words CRuby spends on it, which is what listings count in.
            pub const fn width(self) -> usize {
                match self { $(Self::$variant { .. } => $width,)* }
            }

            pub fn stack_effect(self, $iseq: &Iseq) -> StackEffect {
                match self {
                    $(Self::$variant $({ $($field),* })? => StackEffect { pops: $pops as usize, pushes: $pushes as usize },)*
                }
            }

            /// Where it may jump. `opt_case_dispatch` keeps its targets in its table.
            pub fn target_mut(&mut self) -> Option<&mut Label> {
                match self { $(Self::$variant $({ $($field),* })? => None$(.or(Some($target)))?,)* }
            }

            pub fn target(mut self) -> Option<Label> {
                self.target_mut().copied()
            }

            /// Whether the next instruction can run after it.
            pub const fn falls_through(self) -> bool {
                match self { $(Self::$variant { .. } => instructions!(@falls $($ends)?),)* }
            }
        }
    };
    (@falls) => { true };
    (@falls ends) => { false };
}

instructions! { iseq;
    Nop = "nop" / 1 => pops(0), pushes(0);

    GetLocal0 { local: Local } = "getlocal_WC_0" / 2 => pops(0), pushes(1);
    GetLocal1 { local: Local } = "getlocal_WC_1" / 2 => pops(0), pushes(1);
    /// Reads a local of the scope `level` blocks out, for levels from 2 up.
    GetLocal { local: Local, level: Level } = "getlocal" / 3 => pops(0), pushes(1);
    SetLocal0 { local: Local } = "setlocal_WC_0" / 2 => pops(1), pushes(0);
    SetLocal1 { local: Local } = "setlocal_WC_1" / 2 => pops(1), pushes(0);
    SetLocal { local: Local, level: Level } = "setlocal" / 3 => pops(1), pushes(0);
    GetInstanceVariable { name: Symbol } = "getinstancevariable" / 3 => pops(0), pushes(1);
    SetInstanceVariable { name: Symbol } = "setinstancevariable" / 3 => pops(1), pushes(0);
    GetClassVariable { name: Symbol } = "getclassvariable" / 3 => pops(0), pushes(1);
    SetClassVariable { name: Symbol } = "setclassvariable" / 3 => pops(1), pushes(0);
    /// Also reads `$~`, `$_`, `$&` and the other back references by their names.
    GetGlobal { name: Symbol } = "getglobal" / 2 => pops(0), pushes(1);
    SetGlobal { name: Symbol } = "setglobal" / 2 => pops(1), pushes(0);
    /// Pushes `$1`, `$2` and so on.
    GetSpecial { group: u32 } = "getspecial" / 3 => pops(0), pushes(1);
    /// Pushes a constant that is named in full: `A`, `A::B` or `::A`.
    OptGetConstantPath { path: PathId } = "opt_getconstant_path" / 2 => pops(0), pushes(1);
    /// `scope -> scope::name`
    GetConstant { name: Symbol } = "getconstant" / 2 => pops(1), pushes(1);
    /// `value, scope ->`
    SetConstant { name: Symbol } = "setconstant" / 2 => pops(2), pushes(0);

    PutNil = "putnil" / 1 => pops(0), pushes(1);
    PutSelf = "putself" / 1 => pops(0), pushes(1);
    PutZero = "putobject_INT2FIX_0_" / 1 => pops(0), pushes(1);
    PutOne = "putobject_INT2FIX_1_" / 1 => pops(0), pushes(1);
    /// Pushes a frozen literal: the same object every time.
    PutObject { literal: LiteralId } = "putobject" / 2 => pops(0), pushes(1);
    /// Pushes the module that new constants go into (CRuby's special object 3).
    PutConstantBase = "putspecialobject" / 2 => pops(0), pushes(1);
    /// Pushes a new copy of a String literal.
    PutString { literal: LiteralId } = "putstring" / 2 => pops(0), pushes(1);
    /// The same, in a file that has no `frozen_string_literal` comment.
    PutChilledString { literal: LiteralId } = "putchilledstring" / 2 => pops(0), pushes(1);
    /// Pushes the lambda of a `->` literal.
    PutLambda { body: ChildId } = "putlambda" / 2 => pops(0), pushes(1);
    /// `value -> string`: a String as it is, anything else by `to_s` (the call), or else in the default form.
    ObjToString { call: CallId } = "objtostring" / 2 => pops(1), pushes(1);
    /// Joins the top `count` Strings into a new one. The first one's encoding is that of the source.
    ConcatStrings { count: u32 } = "concatstrings" / 2 => pops(count), pushes(1);
    NewArray { count: u32 } = "newarray" / 2 => pops(count), pushes(1);
    DupArray { literal: LiteralId } = "duparray" / 2 => pops(0), pushes(1);
    /// Takes keys and values in turn: `count` is twice the number of pairs.
    NewHash { count: u32 } = "newhash" / 2 => pops(count), pushes(1);
    DupHash { literal: LiteralId } = "duphash" / 2 => pops(0), pushes(1);
    NewRange { exclusive: bool } = "newrange" / 2 => pops(2), pushes(1);
    /// `value -> array`, by `to_a`. With `copy` the Array is always a new one.
    SplatArray { copy: bool } = "splatarray" / 2 => pops(1), pushes(1);
    /// `array, value -> array`: appends `*value` to an Array that nobody else has yet.
    ConcatToArray = "concattoarray" / 1 => pops(2), pushes(1);
    /// `array, value... -> array`, likewise.
    PushToArray { count: u32 } = "pushtoarray" / 2 => pops(count + 1), pushes(1);
    /// Destructures by `to_ary` for `lead..., *rest, post...`, leaving the *first* target's value on top.
    ExpandArray { rest: bool, lead: u16, post: u16 } = "expandarray" / 3
        => pops(1), pushes(lead as usize + rest as usize + post as usize);

    Pop = "pop" / 1 => pops(1), pushes(0);
    Dup = "dup" / 1 => pops(1), pushes(2);
    DupN { count: u32 } = "dupn" / 2 => pops(count), pushes(count * 2);
    Swap = "swap" / 1 => pops(2), pushes(2);
    OptReverse { count: u32 } = "opt_reverse" / 2 => pops(count), pushes(count);
    /// Pushes the value `depth` below the top.
    TopN { depth: u32 } = "topn" / 2 => pops(depth + 1), pushes(depth + 2);
    /// Copies the top value to the slot `depth` below it.
    SetN { depth: u32 } = "setn" / 2 => pops(depth + 1), pushes(depth + 1);
    AdjustStack { count: u32 } = "adjuststack" / 2 => pops(count), pushes(0);

    /// `operand -> true or false`. The operand is `nil` where the kind needs none.
    Defined { kind: DefinedKind, name: Symbol } = "defined" / 4 => pops(1), pushes(1);
    /// `subject, pattern -> true or false`. With `splat` the pattern is an Array, of which any element may match.
    CheckMatch { kind: MatchKind, splat: bool } = "checkmatch" / 2 => pops(2), pushes(1);
    /// Pushes whether the keyword with this [`super::KeywordDefault::Computed`] bit was given.
    CheckKeyword { bit: u8 } = "checkkeyword" / 3 => pops(0), pushes(1);

    /// `scope, superclass -> the body's value`. For a singleton class the scope is the object; without a superclass
    /// that operand is `nil`. `scoped` is for `class A::B`. The name is the body's.
    DefineClass { kind: ClassKind, scoped: bool, has_superclass: bool, body: ChildId } = "defineclass" / 4
        => pops(2), pushes(1);
    DefineMethod { body: ChildId } = "definemethod" / 3 => pops(0), pushes(0);
    /// `object ->`
    DefineSingletonMethod { body: ChildId } = "definesmethod" / 3 => pops(1), pushes(0);

    /// `receiver, argument..., block argument? -> result`
    Send { call: CallId } = "send" / 3 => pops(iseq.call(call).operands() + 1), pushes(1);
    OptSendWithoutBlock { call: CallId } = "opt_send_without_block" / 2
        => pops(iseq.call(call).operands() + 1), pushes(1);
    /// As `send`, with `self` as the receiver. Passes on the method's block unless the call has one of its own.
    InvokeSuper { call: CallId } = "invokesuper" / 3 => pops(iseq.call(call).operands() + 1), pushes(1);
    /// `argument... -> result`
    InvokeBlock { call: CallId } = "invokeblock" / 2 => pops(iseq.call(call).operands()), pushes(1);
    /// `argument... -> result` of the primitive with this name.
    InvokeBuiltin { argc: u16, name: Symbol } = "invokebuiltin" / 2 => pops(argc), pushes(1);
    /// `nil, class, argument...`: if `new` is `Class#new`, puts a new instance in both slots and goes on to the call of
    /// `initialize`. Otherwise jumps to `fallback`, which is the call of `new` and says how many arguments there are.
    OptNew { fallback: Label } = "opt_new" / 3 => pops(0), pushes(0), branches(fallback);
    /// `[value...].max` or `.min`, without the Array.
    OptNewArraySend { method: ArrayMethod, count: u32 } = "opt_newarray_send" / 3 => pops(count), pushes(1);

    /// Returns the top value. Others may lie below it.
    Leave = "leave" / 1 => pops(1), pushes(0) => ends;
    Throw { kind: ThrowKind } = "throw" / 2 => pops(1), pushes(0) => ends;
    /// `previous $! ->`: puts back what a handler found on entry.
    RestoreError = "restoreerrinfo" / 1 => pops(1), pushes(0);
    Jump { target: Label } = "jump" / 2 => pops(0), pushes(0), branches(target) => ends;
    BranchIf { target: Label } = "branchif" / 2 => pops(1), pushes(0), branches(target);
    BranchUnless { target: Label } = "branchunless" / 2 => pops(1), pushes(0), branches(target);
    BranchNil { target: Label } = "branchnil" / 2 => pops(1), pushes(0), branches(target);
    /// Jumps by the popped value if it is of a kind that the table can hold and `===` is unchanged; else goes on.
    OptCaseDispatch { table: CaseId } = "opt_case_dispatch" / 3 => pops(1), pushes(0);
    /// Runs a block ISeq the first time, and pushes that value ever after.
    Once { body: ChildId } = "once" / 3 => pops(0), pushes(1);

    OptPlus { call: CallId } = "opt_plus" / 2 => pops(2), pushes(1);
    OptMinus { call: CallId } = "opt_minus" / 2 => pops(2), pushes(1);
    OptMult { call: CallId } = "opt_mult" / 2 => pops(2), pushes(1);
    OptDiv { call: CallId } = "opt_div" / 2 => pops(2), pushes(1);
    OptMod { call: CallId } = "opt_mod" / 2 => pops(2), pushes(1);
    OptEq { call: CallId } = "opt_eq" / 2 => pops(2), pushes(1);
    OptNeq { call: CallId } = "opt_neq" / 3 => pops(2), pushes(1);
    OptLt { call: CallId } = "opt_lt" / 2 => pops(2), pushes(1);
    OptLe { call: CallId } = "opt_le" / 2 => pops(2), pushes(1);
    OptGt { call: CallId } = "opt_gt" / 2 => pops(2), pushes(1);
    OptGe { call: CallId } = "opt_ge" / 2 => pops(2), pushes(1);
    OptLtLt { call: CallId } = "opt_ltlt" / 2 => pops(2), pushes(1);
    OptAnd { call: CallId } = "opt_and" / 2 => pops(2), pushes(1);
    OptOr { call: CallId } = "opt_or" / 2 => pops(2), pushes(1);
    OptAref { call: CallId } = "opt_aref" / 2 => pops(2), pushes(1);
    OptAset { call: CallId } = "opt_aset" / 2 => pops(3), pushes(1);
    OptLength { call: CallId } = "opt_length" / 2 => pops(1), pushes(1);
    OptSize { call: CallId } = "opt_size" / 2 => pops(1), pushes(1);
    OptEmptyP { call: CallId } = "opt_empty_p" / 2 => pops(1), pushes(1);
    OptNot { call: CallId } = "opt_not" / 2 => pops(1), pushes(1);
    OptNilP { call: CallId } = "opt_nil_p" / 2 => pops(1), pushes(1);
}

const _: () = assert!(size_of::<Insn>() == 8);

impl Insn {
    /// The call site of an instruction that may call a method or a block.
    pub const fn call(self) -> Option<CallId> {
        match self {
            Self::Send { call }
            | Self::OptSendWithoutBlock { call }
            | Self::InvokeSuper { call }
            | Self::InvokeBlock { call }
            | Self::ObjToString { call }
            | Self::OptPlus { call }
            | Self::OptMinus { call }
            | Self::OptMult { call }
            | Self::OptDiv { call }
            | Self::OptMod { call }
            | Self::OptEq { call }
            | Self::OptNeq { call }
            | Self::OptLt { call }
            | Self::OptLe { call }
            | Self::OptGt { call }
            | Self::OptGe { call }
            | Self::OptLtLt { call }
            | Self::OptAnd { call }
            | Self::OptOr { call }
            | Self::OptAref { call }
            | Self::OptAset { call }
            | Self::OptLength { call }
            | Self::OptSize { call }
            | Self::OptEmptyP { call }
            | Self::OptNot { call }
            | Self::OptNilP { call } => Some(call),
            _ => None,
        }
    }

    /// Whether it is a call that the VM answers by itself for the core classes.
    pub const fn is_operator(self) -> bool {
        let is_general = matches!(
            self,
            Self::Send { .. }
                | Self::OptSendWithoutBlock { .. }
                | Self::InvokeSuper { .. }
                | Self::InvokeBlock { .. }
                | Self::ObjToString { .. }
        );
        self.call().is_some() && !is_general
    }

    /// The ISeq that it defines or runs. A block given to a call is in the call's [`super::CallInfo`].
    pub const fn body(self) -> Option<ChildId> {
        match self {
            Self::PutLambda { body }
            | Self::Once { body }
            | Self::DefineClass { body, .. }
            | Self::DefineMethod { body }
            | Self::DefineSingletonMethod { body } => Some(body),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DefinedKind {
    InstanceVariable,
    ClassVariable,
    Global,
    /// A constant in lexical scope.
    Constant,
    /// A public constant of the operand.
    ScopedConstant,
    /// A method of the operand that this frame may call with an explicit receiver.
    Method,
    /// A method of `self`, private or not.
    Function,
    Yield,
    Super,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MatchKind {
    /// `when *list` with no subject: is the pattern truthy?
    Truthy,
    Case,
    /// As `Case`, after checking that the pattern is a class or module.
    Rescue,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassKind {
    Class,
    Module,
    Singleton,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ArrayMethod {
    Max,
    Min,
}

/// Numbered as in CRuby.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThrowKind {
    /// Goes on unwinding with what a handler received.
    Rethrow = 0,
    /// `return` in a block, an `eval` or a singleton class body. It unwinds this frame too.
    Return = 1,
    /// `break` out of a block. It unwinds this frame too.
    Break = 2,
}
