//! Diagnostics as tools read them.

use serde_json::{Value, json};

use super::render::shown_path;
use super::{Diagnostic, Severity, Style};
use crate::source::{Sources, Span};

impl Diagnostic {
    /// One JSON object, on one line and with no newline at the end.
    ///
    /// Its keys are `severity`, `message`, `file`, `line`, `column`, `end_line`, `end_column`, `start`, `end`, `label`,
    /// `related`, `notes`, `help`, `edits` and `rendered`. Lines and columns count from 1, columns in characters, and
    /// `start` and `end` are byte offsets. The seven keys of the place are `null` if it has none. Each of `related` is a
    /// place with a `label`, and each of `edits` a place with a `replacement`.
    pub fn to_json(&self, sources: &Sources) -> String {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
        };
        let places = |places: &[(Span, String)], key: &str| -> Value {
            let described = |(span, text): &(Span, String)| {
                place(sources, Some(*span)).chain([(key, json!(text))]).collect::<Value>()
            };
            places.iter().map(described).collect()
        };
        let before = [("severity", json!(severity)), ("message", json!(self.message))];
        let after = [
            ("label", json!(self.label)),
            ("related", places(&self.related, "label")),
            ("notes", json!(self.notes)),
            ("help", json!(self.help)),
            ("edits", places(&self.edits, "replacement")),
            ("rendered", json!(self.render(sources, Style::Plain))),
        ];
        before.into_iter().chain(place(sources, self.span)).chain(after).collect::<Value>().to_string()
    }
}

fn place<'a>(sources: &Sources, span: Option<Span>) -> impl Iterator<Item = (&'a str, Value)> {
    let values = span.map(|Span { file, start, end }| {
        let position = |offset: u32| {
            let (line, column) = sources.line_column(file, offset);
            (line, sources.slice(Span { file, start: offset + 1 - column, end: offset }).chars().count() + 1)
        };
        let ((line, column), (end_line, end_column)) = (position(start), position(end));
        let file = json!(shown_path(sources, file));
        [file, json!(line), json!(column), json!(end_line), json!(end_column), json!(start), json!(end)]
    });
    ["file", "line", "column", "end_line", "end_column", "start", "end"].into_iter().zip(values.unwrap_or_default())
}
