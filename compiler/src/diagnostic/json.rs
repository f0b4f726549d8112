//! Diagnostics as tools read them. This is written out here because a serialiser would slow every user's cold build.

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
        };
        let places = |places: &[(Span, String)], key: &str| {
            list(
                places
                    .iter()
                    .map(|(span, text)| format!(r#"{{{},"{key}":{}}}"#, place(sources, Some(*span)), quote(text))),
            )
        };
        format!(
            r#"{{"severity":"{severity}","message":{},{},"label":{},"related":{},"notes":{},"help":{},"edits":{},"rendered":{}}}"#,
            quote(&self.message),
            place(sources, self.span),
            quote(&self.label),
            places(&self.related, "label"),
            list(self.notes.iter().map(|note| quote(note))),
            self.help.as_deref().map_or("null".into(), quote),
            places(&self.edits, "replacement"),
            quote(&self.render(sources, Style::Plain)),
        )
    }
}

fn place(sources: &Sources, span: Option<Span>) -> String {
    let Some(Span { file, start, end }) = span else {
        return r#""file":null,"line":null,"column":null,"end_line":null,"end_column":null,"start":null,"end":null"#
            .into();
    };
    let position = |offset: u32| {
        let (line, column) = sources.line_column(file, offset);
        (line, sources.slice(Span { file, start: offset + 1 - column, end: offset }).chars().count() + 1)
    };
    let ((line, column), (end_line, end_column)) = (position(start), position(end));
    let file = quote(&shown_path(sources, file));
    format!(
        r#""file":{file},"line":{line},"column":{column},"end_line":{end_line},"end_column":{end_column},"start":{start},"end":{end}"#
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted += "\\n",
            ..'\x20' => quoted += &format!("\\u{:04x}", character as u32),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
