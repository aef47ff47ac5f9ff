//! The ISeq of a symbol's Proc, which has no source.

use super::{CallFlags, CallId, CallInfo, Insn, Iseq, IseqId, IseqKind, Line, Local, Params, Script, Span, Traits};
use crate::object::{Encoding, Symbol};

impl Script {
    /// `->(receiver, argument...) { receiver.name(argument...) }`
    pub fn forwarding_to(name: Symbol, argc: u16) -> Self {
        let operands = (0..=argc).map(|index| Insn::GetLocal0 { local: Local(index) });
        let insns: Vec<_> = operands.chain([Insn::OptSendWithoutBlock { call: CallId(0) }, Insn::Leave]).collect();
        let root = Iseq {
            id: IseqId(0),
            kind: IseqKind::Block,
            name,
            label: "symbol's Proc".into(),
            span: Span::default(),
            params: Params { lead: argc + 1, ..Params::default() },
            locals: vec![None; usize::from(argc) + 1],
            max_stack: usize::from(argc) + 1,
            lines: vec![Line::default(); insns.len()],
            insns,
            catch_table: Vec::new(),
            calls: vec![CallInfo { name, argc, flags: CallFlags::empty(), keywords: Box::default(), block: None }],
            children: Vec::new(),
            paths: Vec::new(),
            cases: Vec::new(),
            traits: Traits::default(),
        };
        let (literals, path) = Default::default();
        Self {
            root: root.into(),
            literals,
            iseq_count: 1,
            path,
            encoding: Encoding::US_ASCII,
            is_core: true,
            optimizations: super::Optimizations::all(),
        }
    }
}
