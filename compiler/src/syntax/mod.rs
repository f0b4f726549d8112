//! From text to a syntax tree. Parsing always gives a tree and a list of errors, so half-written code can be checked.

pub(crate) mod ast;
mod comments;
mod encoding;
mod lexer;
mod literal;
mod parser;
pub(crate) mod token;

pub(crate) use encoding::decode;
pub(crate) use lexer::lex;
pub(crate) use parser::{parse, parse_again};

/// The error for a call of `name` after a value and a `.`.
pub(crate) fn no_methods(span: crate::source::Span, name: &str) -> crate::diagnostic::Diagnostic {
    let error = crate::diagnostic::Diagnostic::error(span, "there are no methods");
    error.help(format!("pass the value as an argument: `{name}(value)`"))
}
