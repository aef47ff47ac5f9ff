//! Syntax errors and warnings.

use super::Tree;
use ruby_prism_sys::{
    pm_diagnostic_location, pm_diagnostic_message, pm_diagnostic_next, pm_diagnostic_t, pm_diagnostic_warning_level,
    pm_error_level_t, pm_parser_errors_first, pm_parser_errors_size, pm_parser_t, pm_parser_warnings_first,
    pm_warning_level_t,
};
use std::ffi::{CStr, c_int, c_void};

unsafe extern "C" {
    fn pm_parser_continuable(parser: *const pm_parser_t) -> bool;
    fn pm_errors_format(parser: *const pm_parser_t, buffer: *mut c_void, style: c_int) -> pm_error_level_t;
    fn pm_buffer_new() -> *mut c_void;
    fn pm_buffer_value(buffer: *const c_void) -> *const u8;
    fn pm_buffer_length(buffer: *const c_void) -> usize;
    fn pm_buffer_free(buffer: *mut c_void);
}

const PLAIN_STYLE: c_int = 1;

/// Beyond this many errors only the first is shown: laying them all out takes quadratic time.
const MOST_ERRORS_SHOWN: usize = 200;
/// The same goes for errors that quote very long lines.
const MOST_BYTES_SHOWN: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    /// Starts with the path and the line, and shows the source with carets.
    pub message: String,
    pub kind: SyntaxErrorKind,
    /// More input could make it a valid program.
    pub is_incomplete: bool,
}

/// The class of exception that CRuby raises for it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SyntaxErrorKind {
    Syntax,
    /// A magic comment names an unusable encoding.
    Argument,
    Load,
}

impl SyntaxError {
    pub fn at(path: &[u8], line: i32, message: &str) -> Self {
        let message = format!("{}:{line}: {message}", String::from_utf8_lossy(path));
        Self { message, kind: SyntaxErrorKind::Syntax, is_incomplete: false }
    }
}

#[derive(Clone, Debug)]
pub struct Warning {
    pub line: i32,
    pub message: String,
    /// Shown only when `$VERBOSE` is true.
    pub verbose: bool,
}

/// What a function of Prism's writes to a buffer, and its result.
pub(super) fn written<T>(write: impl FnOnce(*mut c_void) -> T) -> (Vec<u8>, T) {
    // SAFETY: the buffer is read before it is freed.
    unsafe {
        let buffer = pm_buffer_new();
        let result = write(buffer);
        let text = std::slice::from_raw_parts(pm_buffer_value(buffer), pm_buffer_length(buffer)).to_vec();
        pm_buffer_free(buffer);
        (text, result)
    }
}

impl Tree<'_> {
    pub(super) fn error(&self, path: &[u8]) -> Option<SyntaxError> {
        // SAFETY: `self.result` keeps the parser and its diagnostics alive.
        unsafe {
            let count = pm_parser_errors_size(self.parser);
            if count == 0 {
                return None;
            }
            let shown = (count <= MOST_ERRORS_SHOWN)
                .then(|| written(|buffer| pm_errors_format(self.parser, buffer, PLAIN_STYLE)));
            let Some((text, level)) = shown.filter(|(text, _)| text.len() <= MOST_BYTES_SHOWN) else {
                let (line, first) = self.describe(pm_parser_errors_first(self.parser));
                return Some(SyntaxError::at(
                    path,
                    line,
                    &format!("syntax errors found: {first}, and {} more", count - 1),
                ));
            };
            let kind = match level {
                pm_error_level_t::PM_ERROR_LEVEL_ARGUMENT => SyntaxErrorKind::Argument,
                pm_error_level_t::PM_ERROR_LEVEL_LOAD => SyntaxErrorKind::Load,
                _ => SyntaxErrorKind::Syntax,
            };
            let message = String::from_utf8_lossy_owned(text);
            Some(SyntaxError { message, kind, is_incomplete: pm_parser_continuable(self.parser) })
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        // SAFETY: `self.result` keeps the parser alive, and its list of warnings ends with a null pointer.
        unsafe {
            let mut warning = pm_parser_warnings_first(self.parser);
            while !warning.is_null() {
                let (line, message) = self.describe(warning);
                let verbose = pm_diagnostic_warning_level(warning) == pm_warning_level_t::PM_WARNING_LEVEL_VERBOSE;
                warnings.push(Warning { line, message, verbose });
                warning = pm_diagnostic_next(warning);
            }
        }
        warnings
    }

    /// # Safety
    /// `diagnostic` must belong to this tree's parser.
    unsafe fn describe(&self, diagnostic: *const pm_diagnostic_t) -> (i32, String) {
        // SAFETY: the caller's promise; messages are C strings.
        let (location, message) =
            unsafe { (pm_diagnostic_location(diagnostic), CStr::from_ptr(pm_diagnostic_message(diagnostic))) };
        (self.lines().line(location.start), message.to_string_lossy().into_owned())
    }
}
