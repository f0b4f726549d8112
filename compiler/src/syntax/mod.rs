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
pub(crate) use parser::parse;
