//! Turns a syntax tree into instructions.
//!
//! Each node expands into a short plan of instructions, labels and child nodes; plans wait on an explicit stack.
//! Until the end, the targets of instructions are label numbers.

use std::rc::Rc;

use super::ast::{Ast, Group, Node, NodeId, Quantifier, UNBOUNDED};
use super::bytes::ByteSet;
use super::charset::Charset;
use super::class::{Alphabet, Class, low_members};
use super::code_set::CodeSet;
use super::facts::Facts;
use super::optimize;
use super::prefilter::Prefilter;
use super::program::{Literal, Op, Pc, Program, Register, Run, Subroutine};

/// A counted repetition up to this size is written out instead of counted.
const UNROLL_LIMIT: u32 = 64;
/// An alternation of this many branches gets a jump table.
const DISPATCH_BRANCHES: usize = 3;

type Label = Pc;

#[derive(Clone, Copy, Default)]
struct Context {
    /// Every match passes through this node, once.
    certain: bool,
    /// Every match passes through it, perhaps again and again.
    unavoidable: bool,
    in_subroutine: bool,
    /// The end of the innermost atomic group or look-around, if skipping to it loses no capture.
    shortcut: Option<Label>,
}

impl Context {
    fn uncertain(self) -> Context {
        Context { certain: false, unavoidable: false, ..self }
    }
}

enum Step {
    Node(NodeId, Context),
    Op(Op),
    Bind(Label),
}

struct Emitter<'a> {
    ast: &'a Ast,
    facts: &'a Facts,
    alphabet: Alphabet,
    /// Every choice is a `Split` behind a `Memo`, no loop has a counter, and calls are written out.
    memoize: bool,
    ops: Vec<Op>,
    labels: Vec<Pc>,
    /// The plans being carried out, last step first, and then the one being made, first step first.
    steps: Vec<Step>,
    classes: Vec<Option<Rc<Class>>>,
    registers: Register,
    memo_points: u32,
    /// The last instruction is a literal that the next byte may join.
    literal_is_open: bool,
    /// The bytes just emitted that every match holds in a row, and the longest such row so far.
    required: Vec<u8>,
    longest_required: Vec<u8>,
}

pub fn compile(ast: &Ast, facts: &Facts, alphabet: Alphabet, memoize: bool) -> Program {
    let mut emitter = Emitter {
        ast,
        facts,
        alphabet,
        memoize,
        ops: Vec::with_capacity(ast.nodes.len() / 2 + 4),
        labels: Vec::with_capacity(16),
        steps: Vec::with_capacity(24),
        classes: vec![None; ast.sets.len()],
        registers: 2 * ast.groups.len() as Register,
        memo_points: 0,
        literal_is_open: false,
        required: Vec::new(),
        longest_required: Vec::new(),
    };
    if emitter.is_called(0) {
        emitter.op(Op::Call(0));
    } else {
        emitter.child(ast.root(), Context { certain: true, unavoidable: true, ..Context::default() });
    }
    emitter.op(Op::Match);
    emitter.run();
    let subroutines: Vec<_> = (0..facts.called.len() as Group).map(|group| emitter.subroutine(group)).collect();
    emitter.append(Op::Fail);

    let Emitter { mut ops, labels, registers, memo_points, longest_required, .. } = emitter;
    for op in &mut ops {
        op.for_each_target(|target| *target = labels[*target as usize]);
    }
    let firsts = optimize::firsts(&ops, &subroutines, alphabet);
    let prefilter = Prefilter::new(&ops, firsts[0], alphabet, facts, facts[ast.root()], &longest_required);
    optimize::rewrite(&mut ops, &firsts, alphabet);
    Program { alphabet, ops, firsts, subroutines, registers, memo_points, prefilter }
}

impl Emitter<'_> {
    /// Carries out the plan that was just made.
    fn run(&mut self) {
        self.steps.reverse();
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Node(node, context) => {
                    let plan = self.steps.len();
                    self.expand(node, context);
                    self.steps[plan..].reverse();
                }
                Step::Op(op) => self.append(op),
                Step::Bind(label) => {
                    self.literal_is_open = false;
                    self.labels[label as usize] = self.ops.len() as Pc;
                }
            }
        }
    }

    fn append(&mut self, op: Op) {
        self.literal_is_open = false;
        self.end_required();
        self.ops.push(op);
    }

    fn end_required(&mut self) {
        if self.required.len() > self.longest_required.len() {
            std::mem::swap(&mut self.required, &mut self.longest_required);
        }
        self.required.clear();
    }

    fn append_byte(&mut self, value: u8, mask: u8, context: Context) {
        if context.unavoidable && mask == 0xFF {
            self.required.push(value);
        } else {
            self.end_required();
        }
        if !(self.literal_is_open && matches!(self.ops.last(), Some(Op::Literal(Literal { len: ..8, .. })))) {
            self.ops.push(Op::Literal(Literal::default()));
        }
        self.literal_is_open = true;
        if let Some(Op::Literal(literal)) = self.ops.last_mut() {
            literal.value |= u64::from(value & mask) << (literal.len * 8);
            literal.mask |= u64::from(mask) << (literal.len * 8);
            literal.len += 1;
        }
    }

    fn op(&mut self, op: Op) {
        self.steps.push(Step::Op(op));
    }

    fn child(&mut self, node: NodeId, context: Context) {
        self.steps.push(Step::Node(node, context));
    }

    fn bind(&mut self, label: Label) {
        self.steps.push(Step::Bind(label));
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| {
            self.labels.push(0);
            self.labels.len() as Label - 1
        })
    }

    fn register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    fn split(&mut self, greedy: bool, body: Label, exit: Label, context: Context) {
        if self.memoize {
            self.op(Op::Memo { point: self.memo_points, exit: context.shortcut });
            self.memo_points += 1;
        }
        self.op(if greedy { Op::Split { prefer: body, other: exit } } else { Op::Split { prefer: exit, other: body } });
    }

    fn is_called(&self, group: Group) -> bool {
        !self.memoize && self.facts.called.get(group as usize) == Some(&true)
    }

    /// The class of a node that matches exactly one character.
    fn class(&mut self, node: NodeId) -> Option<Rc<Class>> {
        match self.ast[node] {
            Node::Char(code) => Some(Rc::new(Class::new(&CodeSet::range(code, code), self.alphabet))),
            Node::Set(set) => {
                let prepare = || Rc::new(Class::new(&self.ast[set], self.alphabet));
                Some(self.classes[set.0 as usize].get_or_insert_with(prepare).clone())
            }
            _ => None,
        }
    }

    fn subroutine(&mut self, group: Group) -> Subroutine {
        if !self.is_called(group) {
            return Subroutine::default();
        }
        let (entry, first_local) = (self.ops.len() as Pc, self.registers);
        let context = Context { in_subroutine: true, ..Context::default() };
        let node = self.ast.groups[group as usize];
        match self.ast[node] {
            Node::Capture(body, _) if group > 0 => self.capture(body, group, context),
            _ => self.child(node, context),
        }
        self.op(Op::Return(group));
        self.run();
        Subroutine { entry, locals: first_local..self.registers }
    }

    fn expand(&mut self, node: NodeId, context: Context) {
        let ast = self.ast;
        match ast[node] {
            Node::Char(code @ ..0x80) => self.append_byte(code as u8, 0xFF, context),
            Node::Char(0x80..) if self.alphabet == Alphabet::Ascii => self.op(Op::Fail),
            Node::Char(code) => {
                for byte in self.alphabet.charset().encode(code) {
                    self.append_byte(byte, 0xFF, context);
                }
            }
            Node::Set(set) if let Some((value, mask)) = self.as_masked_byte(&ast[set]) => {
                self.append_byte(value, mask, context);
            }
            Node::Set(_) => {
                let class = self.class(node);
                self.op(class.map_or(Op::Fail, Op::One));
            }
            Node::Grapheme => self.op(Op::Grapheme),
            Node::Assert(assertion) => self.op(Op::Assert(assertion)),
            Node::Keep => self.op(Op::Store(0)),
            Node::Sequence(ref items) => {
                // Leading ASCII needs no plan, and is all that most branches have.
                let plain = items.iter().take_while(|&&item| matches!(ast[item], Node::Char(..0x80))).count();
                items[..plain].iter().for_each(|&item| self.expand(item, context));
                items[plain..].iter().for_each(|&item| self.child(item, context));
            }
            Node::Alternation(ref branches) => self.alternation(branches, false, context),
            Node::Repeat(body, count) => self.repeat(node, body, count, context),
            Node::Capture(_, group) if self.is_called(group) => self.op(Op::Call(group)),
            Node::Capture(body, group) => self.capture(body, group, context),
            Node::Atomic(body) => self.atomic(body, context),
            Node::Absent(body) => self.absent(body, context.uncertain()),
            Node::Look { body, behind, negated } => self.look(body, behind, negated, context),
            Node::Backreference(ref reference) => self.op(Op::Backreference(Rc::new(reference.clone()))),
            Node::Call(group) if self.memoize => self.child(ast.groups[group as usize], context.uncertain()),
            Node::Call(group) => self.op(Op::Call(group)),
            Node::Conditional { ref groups, then, otherwise } => {
                let [second, end] = self.labels();
                self.op(Op::UnlessCaptured { groups: Rc::new(groups.clone()), otherwise: second });
                self.child(then, context.uncertain());
                self.op(Op::Jump(end));
                self.bind(second);
                self.child(otherwise, context.uncertain());
                self.bind(end);
            }
        }
    }

    /// A set of one byte, or of two that differ in one bit, can be part of a literal.
    fn as_masked_byte(&self, set: &CodeSet) -> Option<(u8, u8)> {
        if self.alphabet != Alphabet::Ascii && !set.is_ascii() {
            return None;
        }
        let mut members = low_members(set, 0x7F).symbols();
        let first = members.next()? as u8;
        let difference = members.next().map_or(0, |second| first ^ second as u8);
        (difference.count_ones() <= 1 && members.next().is_none()).then_some((first, !difference))
    }

    fn capture(&mut self, body: NodeId, group: Group, context: Context) {
        let (open, close) = if context.in_subroutine {
            let start = self.register();
            (Op::Store(start), Op::Close { group, start })
        } else if self.facts.reads_captures {
            (Op::Open(group), Op::Store(2 * group + 1))
        } else {
            let is_only_use = context.certain && self.facts.called.is_empty();
            (if is_only_use { Op::Save(2 * group) } else { Op::Open(group) }, Op::Save(2 * group + 1))
        };
        self.op(open);
        self.child(body, context);
        self.op(close);
    }

    /// With `behind`, each branch first steps back by its own width.
    fn alternation(&mut self, branches: &[NodeId], behind: bool, context: Context) {
        let is_possible = |&&branch: &&NodeId| match self.ast[branch] {
            Node::Set(set) if self.alphabet == Alphabet::Ascii => low_members(&self.ast[set], 0x7F) != ByteSet::EMPTY,
            _ => true,
        };
        let branches: smallvec::SmallVec<NodeId, 8> = branches.iter().filter(is_possible).copied().collect();
        let Some((&last, others)) = branches.split_last() else { return self.op(Op::Fail) };
        let branch = |this: &mut Self, node: NodeId| {
            if behind {
                this.op(Op::Back(this.facts[node].min.unwrap_or(0)));
            }
            this.child(node, context.uncertain());
        };
        if others.is_empty() {
            return branch(self, last);
        }
        if branches.len() >= DISPATCH_BRANCHES && !self.memoize {
            self.op(Op::Dispatch(None));
        }
        let [end] = self.labels();
        for &node in others {
            let [this, next] = self.labels();
            self.split(true, this, next, context);
            self.bind(this);
            branch(self, node);
            self.op(Op::Jump(end));
            self.bind(next);
        }
        branch(self, last);
        self.bind(end);
    }

    /// The single instruction for a greedy repetition of one character, where the subject can be read backwards.
    fn as_run(&mut self, body: NodeId, count: Quantifier) -> Option<Run> {
        let Quantifier { min, max, greedy } = count;
        if self.memoize || self.alphabet.charset().is_ambiguous() || !(greedy || min == max) {
            return None;
        }
        Some(Run { class: self.class(body)?, min, max })
    }

    fn repeat(&mut self, node: NodeId, body: NodeId, count: Quantifier, context: Context) {
        let Quantifier { min, max, greedy } = count;
        if max == 0 {
            return;
        }
        if let Some(run) = self.as_run(body, count) {
            return self.op(Op::Run { run, possessive: min == max });
        }
        let (needed, context) = (Context { certain: false, ..context }, context.uncertain());
        let is_small = self.facts[node].size <= UNROLL_LIMIT;
        let [head, turn, exit] = self.labels();
        if !(is_small || self.memoize || max == 1 || (max == UNBOUNDED && min <= 1)) {
            let counter = self.register();
            self.op(Op::Zero(counter));
            self.op(Op::Jump(if min > 0 { turn } else { head }));
            self.bind(head);
            self.op(Op::Bounds { counter, min, max, body: turn, exit });
            self.split(greedy, turn, exit, context);
            self.bind(turn);
            self.op(Op::Increment(counter));
            self.turn(body, exit, context);
            self.op(Op::Jump(head));
        } else if max == UNBOUNDED {
            // Entering the loop in the middle spares a copy, which nested loops would multiply.
            let enters_midway = min > 0 && !(is_small && self.facts[body].size <= 2);
            (u32::from(enters_midway)..min).for_each(|_| self.turn(body, exit, needed));
            if enters_midway {
                self.op(Op::Jump(turn));
            }
            self.bind(head);
            self.split(greedy, turn, exit, context);
            self.bind(turn);
            self.turn(body, exit, if enters_midway { needed } else { context });
            self.op(Op::Jump(head));
        } else {
            (0..min).for_each(|_| self.turn(body, exit, needed));
            for _ in min..max {
                let [more] = self.labels();
                self.split(greedy, more, exit, context);
                self.bind(more);
                if max == 1 { self.child(body, context) } else { self.turn(body, exit, context) }
            }
        }
        self.bind(exit);
    }

    /// One turn of a loop, which is its last if it gets nowhere.
    fn turn(&mut self, body: NodeId, exit: Label, context: Context) {
        if !self.facts[body].may_be_empty() {
            self.child(body, context);
        } else if self.facts[body].has_capture {
            let (start, _height) = (self.register(), self.register());
            self.op(Op::BeginTurn(start));
            self.child(body, context);
            self.op(Op::ExitIfUnchanged { start, exit });
        } else {
            let start = self.register();
            self.op(Op::Store(start));
            self.child(body, context);
            self.op(Op::ExitIfEmpty { start, exit });
        }
    }

    fn enclosed(&self, body: NodeId, end: Label, context: Context) -> Context {
        let has_keep = || self.ast.nodes.iter().any(|node| matches!(node, Node::Keep));
        let can_skip = self.memoize && !self.facts[body].has_capture && !has_keep();
        Context { shortcut: can_skip.then_some(end), ..context.uncertain() }
    }

    fn atomic(&mut self, body: NodeId, context: Context) {
        if let Node::Repeat(repeated, count) = self.ast[body]
            && let Some(run) = self.as_run(repeated, count)
        {
            return self.op(Op::Run { run, possessive: true });
        }
        let [end] = self.labels();
        self.op(Op::Atomic);
        self.child(body, self.enclosed(body, end, context));
        self.bind(end);
        self.op(Op::Commit { rewind: false });
    }

    fn look(&mut self, body: NodeId, behind: bool, negated: bool, context: Context) {
        if let Some(class) = self.class(body) {
            return self.op(Op::Peek { class, behind, negated });
        }
        let [end, after] = self.labels();
        let inside = self.enclosed(body, end, context);
        self.op(Op::Look { behind, negated, after });
        if behind {
            self.alternation(self.ast.branches(&body), true, inside);
        } else {
            self.child(body, inside);
        }
        self.bind(end);
        self.op(if negated { Op::Reject } else { Op::Commit { rewind: true } });
        self.bind(after);
    }

    /// At each position, finds every match of `body`, then takes one more character unless that completes one.
    fn absent(&mut self, body: NodeId, context: Context) {
        let limit = self.register();
        let [head, probe, probed, more, exit] = self.labels();
        let charset: Charset = self.alphabet.charset();
        self.op(Op::Absent(limit));
        self.bind(head);
        self.split(true, probe, probed, context);
        self.bind(probe);
        self.child(body, context);
        self.op(Op::Forbid(limit));
        self.bind(probed);
        self.op(Op::Allowed(limit));
        self.split(true, more, exit, context);
        self.bind(more);
        self.op(Op::One(Rc::new(Class::new(&CodeSet::range(0, charset.max_code()), self.alphabet))));
        self.op(Op::Jump(head));
        self.bind(exit);
    }
}
