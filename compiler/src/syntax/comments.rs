//! The comments that document a file and its items.

use super::ast::File;
use super::token::Kind;
use crate::source::{BYTE_ORDER_MARK, Span};

impl File {
    /// The text of the comments that stand on lines of their own directly above the offset `start`.
    pub(crate) fn doc_above(&self, text: &str, start: u32) -> String {
        let end = self.comments.partition_point(|comment| comment.end <= start);
        let (mut first, mut next) = (end, start);
        while let Some(&comment) = self.comments[..first].last() {
            if !adjacent(&text[comment.end as usize..next as usize]) || !starts_line(text, comment) {
                break;
            }
            (first, next) = (first - 1, comment.start);
        }
        prose(text, &self.comments[first..end])
    }

    /// The text of the comments that open the file, unless they belong to its first item.
    pub(crate) fn doc(&self, text: &str) -> String {
        let Some(code) = self.tokens.first() else { return String::new() };
        let leading = &self.comments[..self.comments.partition_point(|comment| comment.end <= code.span.start)];
        let leading = &leading[leading.iter().take_while(|comment| !starts_line(text, **comment)).count()..];
        let gap = |at: usize| {
            let next = leading.get(at + 1).map_or(code.span.start, |next| next.start);
            !adjacent(&text[leading[at].end as usize..next as usize])
        };
        match (0..leading.len()).find(|&at| gap(at)) {
            Some(last) => prose(text, &leading[..=last]),
            None if matches!(code.kind, Kind::Module | Kind::Use) => prose(text, leading),
            None => String::new(),
        }
    }
}

/// Whether this text between two things holds neither code nor an empty line.
fn adjacent(gap: &str) -> bool {
    matches!(gap.trim_matches([' ', '\t']), "" | "\n" | "\r" | "\r\n")
}

fn starts_line(text: &str, comment: Span) -> bool {
    let before = text[..comment.start as usize].trim_end_matches([' ', '\t']);
    (before.is_empty() || before == BYTE_ORDER_MARK || before.ends_with(['\n', '\r']))
        && !text[comment.range()].starts_with("#!")
}

/// The comments without their markers.
fn prose(text: &str, comments: &[Span]) -> String {
    let mut lines = Vec::new();
    for comment in comments {
        let comment = &text[comment.range()];
        if let Some(block) = comment.strip_prefix("/*") {
            let inside = block[..block.len() - 2].split("\r\n").flat_map(|part| part.split(['\n', '\r']));
            lines.extend(inside.map(|line| line.trim_start().trim_start_matches('*')));
        } else {
            lines.push(comment.trim_start_matches('/'));
        }
    }
    let lines: Vec<_> = lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
