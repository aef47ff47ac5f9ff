//! What the parser saw, for people and programs that study source text: its tokens and its tree.

use super::Tree;
use super::diagnostics::written;
use ruby_prism_sys::{pm_arena_free, pm_arena_new, pm_node_t, pm_parse, pm_parser_free, pm_parser_new, pm_parser_t};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ops::Range;

#[repr(C)]
struct RawToken {
    kind: c_uint,
    start: *const u8,
    end: *const u8,
}

type TokenCallback = unsafe extern "C" fn(*mut pm_parser_t, *mut RawToken, *mut c_void);

unsafe extern "C" {
    fn pm_parser_lex_callback_set(parser: *mut pm_parser_t, callback: TokenCallback, data: *mut c_void);
    fn pm_parser_lex_state(parser: *const pm_parser_t) -> c_int;
    fn pm_token_type(kind: c_uint) -> *const c_char;
    fn pm_dump_json(buffer: *mut c_void, parser: *const pm_parser_t, node: *const pm_node_t);
    fn pm_prettyprint(buffer: *mut c_void, parser: *const pm_parser_t, node: *const pm_node_t);
}

pub struct Token {
    /// Prism's name, such as `KEYWORD_DEF`.
    pub kind: &'static str,
    pub bytes: Range<usize>,
    /// The lexer's state after it, in CRuby's bits.
    pub state: i32,
}

/// In the order in which they are read, so a heredoc's body follows its opening. Errors do not end the list.
pub fn tokens(source: &[u8]) -> Vec<Token> {
    unsafe extern "C" fn record(parser: *mut pm_parser_t, token: *mut RawToken, tokens: *mut c_void) {
        // SAFETY: Prism passes its own token and the list that `tokens` gave it. Names are static C strings.
        unsafe {
            let (base, token) = (ruby_prism_sys::pm_parser_start(parser).addr(), &*token);
            let kind = CStr::from_ptr(pm_token_type(token.kind)).to_str().unwrap_or_default();
            let bytes = token.start.addr().saturating_sub(base)..token.end.addr().saturating_sub(base);
            (*tokens.cast::<Vec<Token>>()).push(Token { kind, bytes, state: pm_parser_lex_state(parser) });
        }
    }
    let mut tokens = Vec::new();
    // SAFETY: the source and the list outlive the parser, which is freed before its arena.
    unsafe {
        let arena = pm_arena_new();
        let parser = pm_parser_new(arena, source.as_ptr(), source.len(), std::ptr::null());
        pm_parser_lex_callback_set(parser, record, (&raw mut tokens).cast());
        pm_parse(parser);
        pm_parser_free(parser);
        pm_arena_free(arena);
    }
    tokens
}

impl Tree<'_> {
    pub fn to_json(&self) -> Vec<u8> {
        // SAFETY: `self` keeps the parser and its nodes alive.
        written(|buffer| unsafe { pm_dump_json(buffer, self.parser, self.root) }).0
    }

    /// As `ruby --dump=parsetree` draws it.
    pub fn to_drawing(&self) -> Vec<u8> {
        // SAFETY: as in `to_json`.
        written(|buffer| unsafe { pm_prettyprint(buffer, self.parser, self.root) }).0
    }
}
