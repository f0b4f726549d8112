//! The formatter. It settles indentation, spaces and empty lines, and leaves the choice of line breaks to the author.
//!
//! It copies every token and comment in order and changes only the white space between them, so it can lose nothing.

use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::source::{BYTE_ORDER_MARK, FileId, Sources};
use crate::syntax::token::{Kind, Role};
use crate::syntax::{self, ast};

const INDENT: &str = "    ";

/// Why a file was not formatted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unparsed {
    pub sources: Sources,
    /// Its syntax errors.
    pub diagnostics: Vec<Diagnostic>,
}

/// A file in the one style. It keeps a byte-order mark, and CRLF if the first line ends so. `path` is only for messages.
///
/// # Errors
/// If the file has syntax errors.
pub fn format(path: &Path, bytes: Vec<u8>) -> Result<String, Unparsed> {
    let (text, refusal) = syntax::decode(FileId(0), bytes);
    let mut sources = Sources::default();
    let id = sources.add(path.display().to_string(), Some(path.to_owned()), text);
    let text = sources.text(id);
    let (file, mut diagnostics) = match refusal {
        Some(error) => (ast::File::default(), vec![error]),
        None => syntax::parse(text, syntax::lex(id, text)),
    };
    if !diagnostics.is_empty() {
        diagnostics.sort_by_key(|error| error.span);
        return Err(Unparsed { sources, diagnostics });
    }
    let mut pieces = pieces(text, &file);
    settle_breaks(&mut pieces);
    let newline = if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" };
    let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    Ok(mark.to_owned() + &join(&lines(&pieces)).replace('\n', newline))
}

/// A token or a comment.
struct Piece {
    text: String,
    /// `None` for a comment.
    kind: Option<Kind>,
    role: Role,
    /// The line breaks before it.
    breaks: usize,
}

fn pieces(text: &str, file: &ast::File) -> Vec<Piece> {
    let tokens = file.tokens.iter().filter(|token| !matches!(token.kind, Kind::Newline | Kind::End));
    let comments = file.comments.iter().map(|comment| (comment.end, None, Role::Plain));
    let mut ends: Vec<_> = tokens.map(|token| (token.span.end, Some(token.kind), token.role)).chain(comments).collect();
    ends.sort_by_key(|piece| piece.0);
    let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let pieces = ends.into_iter().map(|(end, kind, role)| {
        // Going by ends alone takes in both halves of a `>>` that the parser split.
        let whole =
            text[std::mem::replace(&mut at, end as usize)..end as usize].replace("\r\n", "\n").replace('\r', "\n");
        let own = whole.trim_start();
        let text =
            if kind.is_some() { own.into() } else { own.lines().map(str::trim_end).collect::<Vec<_>>().join("\n") };
        Piece { text, kind, role, breaks: whole[..whole.len() - own.len()].matches('\n').count() }
    });
    pieces.collect()
}

/// Allows one empty line at most, and none just inside brackets. Braces are all on one line, or have lines of their own.
fn settle_breaks(pieces: &mut [Piece]) {
    let (mut open, mut line) = (Vec::new(), 0);
    for at in 0..pieces.len() {
        let follows_opening = at > 0 && pieces[at - 1].kind.is_some_and(Kind::opens);
        let piece = &mut pieces[at];
        let closes = piece.kind.is_some_and(Kind::closes);
        piece.breaks = piece.breaks.min(if follows_opening || closes { 1 } else { 2 });
        line += piece.breaks + piece.text.matches('\n').count();
        match piece.kind {
            Some(Kind::OpenBrace) => open.push((at, line)),
            Some(Kind::CloseBrace) => {
                let Some((opening, _)) = open.pop().filter(|opening| opening.1 != line) else { continue };
                piece.breaks = 1;
                if let Some(first) =
                    pieces[opening + 1..].iter_mut().find(|piece| piece.kind.is_some() || piece.breaks > 0)
                {
                    first.breaks = first.breaks.max(1);
                }
                if let Some(next) =
                    pieces.get_mut(at + 1).filter(|next| next.kind == Some(Kind::Else) && next.role != Role::Arm)
                {
                    next.breaks = 0;
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Line<'a> {
    code: String,
    /// A `//` comment after code.
    remark: Option<&'a str>,
}

/// An open bracket, or the file.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The indentation of the closing bracket, and of the lines inside.
    outer: usize,
    inner: usize,
    /// The indentation of the line on which the current statement, field or element began.
    item: usize,
}

fn lines(pieces: &[Piece]) -> Vec<Line<'_>> {
    let (mut lines, mut line) = (Vec::new(), Line::default());
    let (mut outer_levels, mut level, mut indent) = (Vec::new(), Level::default(), 0);
    let mut last_token: Option<&Piece> = None;
    for (at, piece) in pieces.iter().enumerate() {
        let closes = piece.kind.is_some_and(Kind::closes);
        let starts_line = piece.breaks > 0 && at > 0;
        if starts_line {
            let continues = last_token.is_some_and(|last| {
                matches!(last.kind, Some(Kind::Binary(_) | Kind::Update(_) | Kind::As)) && last.role != Role::Angle
            });
            indent = match (closes, continues) {
                (true, _) => level.outer,
                (_, true) => level.item + 1,
                _ => level.inner,
            };
            if !continues {
                level.item = indent;
            }
            lines.push(std::mem::take(&mut line));
            lines.extend((piece.breaks > 1).then(Line::default));
            line.code = INDENT.repeat(indent);
        }
        if at > 0 && !starts_line && piece.text.starts_with("//") {
            line.remark = Some(&piece.text);
            continue;
        }
        if at > 0 && !starts_line && has_space(&pieces[at - 1], piece) {
            line.code.push(' ');
        }
        line.code += &piece.text;

        let Some(kind) = piece.kind else { continue };
        if kind.opens() {
            // A block lines up with its statement, however many lines the condition took.
            let outer = if piece.role == Role::Block { level.item } else { indent };
            outer_levels.push(std::mem::replace(&mut level, Level { outer, inner: outer + 1, item: outer }));
        } else if closes {
            level = outer_levels.pop().unwrap_or_default();
        }
        last_token = Some(piece);
    }
    lines.extend((!pieces.is_empty()).then_some(line));
    lines
}

fn has_space(left: &Piece, right: &Piece) -> bool {
    use Kind::{
        CloseBrace, CloseBracket, CloseParen, Colon, Comma, Dot, DotDot, Number, OpenBrace, OpenBracket, OpenParen,
        Semicolon,
    };
    match (left.kind, right.kind) {
        // Without the space, the dot would become a part of the number.
        (Some(Number), Some(Dot)) => true,
        (Some(Number), Some(DotDot)) => left.text.ends_with('.'),
        (Some(OpenParen | OpenBracket), _) | (_, Some(CloseParen | CloseBracket | Comma | Semicolon)) => false,
        (None, _) | (_, None) => true,
        (Some(Dot | DotDot), _) | (_, Some(Colon | Dot | DotDot)) | (Some(OpenBrace), Some(CloseBrace)) => false,
        _ => {
            let opens_type = left.role == Role::Angle && left.text == "<";
            !(opens_type || left.role == Role::Prefix || matches!(right.role, Role::Postfix | Role::Angle))
        }
    }
}

/// The text, with the comments at the ends of neighbouring lines in one column.
fn join(lines: &[Line]) -> String {
    let width = |line: &Line| line.code.rsplit('\n').next().unwrap_or_default().chars().count();
    let mut text = String::new();
    for run in lines.chunk_by(|a, b| a.remark.is_some() && b.remark.is_some()) {
        let column = run.iter().map(width).max().unwrap_or(0);
        for line in run {
            text += &line.code;
            if let Some(remark) = line.remark {
                // One very long line must not push all its neighbours' comments out of sight.
                let padding = if column <= 100 { column - width(line) } else { 0 };
                text.extend([" ".repeat(padding + 1).as_str(), remark]);
            }
            text.push('\n');
        }
    }
    text
}
