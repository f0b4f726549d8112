//! Diagnostics as people read them: the source line, a caret, and the line as it should be.

use std::borrow::Cow;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::source::{FileId, Sources, Span};

/// Labels share one excerpt if it is no longer than this, which keeps the cost of a message apart from the file's size.
const EXCERPT_BYTES: u32 = 16 << 10;
/// A message may quote names and types, which can be of any length.
const MESSAGE_CHARACTERS: usize = 400;

/// Whether to write a terminal's colour codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    Plain,
    Colored,
}

/// All the diagnostics, with an empty line between them. Unless it is empty, the text ends with a newline.
pub fn render(diagnostics: &[Diagnostic], sources: &Sources, style: Style) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, style) + "\n").collect::<Vec<_>>().join("\n")
}

impl Diagnostic {
    /// The message with its source lines, and no newline at the end.
    pub fn render(&self, sources: &Sources, style: Style) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Remark => Level::INFO.with_name("remark"),
        };
        let mut main = Group::with_title(level.primary_title(shorten(&self.message)));
        for labels in self.excerpts(sources) {
            let first = labels[0].span;
            let Some(excerpt) = Excerpt::around(sources, labels.iter().map(|label| label.span)) else {
                let (line, column) = sources.line_column(first.file, first.start);
                let origin = Origin::path(shown_path(sources, first.file));
                main = main.element(origin.line(line as usize).char_column(column as usize));
                continue;
            };
            let annotations = labels.iter().map(|label| {
                let text = (!label.text.is_empty()).then(|| shorten(label.text));
                label.kind.span(excerpt.range(label.span)).label(text)
            });
            main = main.element(excerpt.snippet().path(shown_path(sources, first.file)).annotations(annotations));
        }
        main = main.elements(self.notes.iter().map(|note| Level::NOTE.message(shorten(note))));

        let mut groups = Vec::new();
        match (&self.help, Excerpt::around(sources, self.edits.iter().map(|edit| edit.0))) {
            (Some(help), Some(excerpt)) if excerpt.text.lines().all(|line| line.len() <= MESSAGE_CHARACTERS) => {
                let patches = self.edits.iter().map(|(span, text)| Patch::new(excerpt.range(*span), text));
                let patched = excerpt.snippet().path(shown_path(sources, excerpt.span.file)).patches(patches);
                groups.extend([main, Level::HELP.secondary_title(shorten(help)).element(patched)]);
            }
            (Some(help), _) => groups.push(main.element(Level::HELP.message(shorten(help)))),
            (None, _) => groups.push(main),
        }
        let renderer = match style {
            Style::Plain => Renderer::plain(),
            Style::Colored => Renderer::styled(),
        };
        renderer.render(&groups)
    }

    /// The labels, each cut to its first line, in groups that lie close together in one file.
    fn excerpts(&self, sources: &Sources) -> Vec<Vec<Label<'_>>> {
        let primary = self.span.map(|span| (AnnotationKind::Primary, span, &self.label));
        let related = self.related.iter().map(|(span, text)| (AnnotationKind::Context, *span, text));
        let mut groups: Vec<Vec<Label>> = Vec::new();
        for (kind, span, text) in primary.into_iter().chain(related) {
            let line = line_of(sources, span.file, span.start);
            let span = Span {
                start: span.start.clamp(line.start, line.end),
                end: span.end.clamp(line.start, line.end),
                ..span
            };
            let near = |other: Span| other.file == span.file && other.start.abs_diff(span.start) < EXCERPT_BYTES / 4;
            let label = Label { kind, span, text };
            match groups.iter_mut().find(|group| near(group[0].span)) {
                Some(group) => group.push(label),
                None => groups.push(vec![label]),
            }
        }
        groups
    }
}

struct Label<'a> {
    kind: AnnotationKind,
    span: Span,
    text: &'a str,
}

/// Whole lines of a file.
struct Excerpt {
    span: Span,
    first_line: u32,
    text: String,
}

impl Excerpt {
    /// The lines that hold `spans`, unless there are none or they are too long to show.
    fn around(sources: &Sources, spans: impl Iterator<Item = Span>) -> Option<Self> {
        let all = spans.reduce(|a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end), ..a })?;
        let span = line_of(sources, all.file, all.start).to(line_of(sources, all.file, all.end));
        if span.end - span.start > EXCERPT_BYTES {
            return None;
        }
        // The renderer knows no lone CR. Both replacements keep every offset.
        let text =
            sources.slice(span).split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
        Some(Self { span, first_line: sources.line_column(span.file, span.start).0, text })
    }

    fn range(&self, span: Span) -> std::ops::Range<usize> {
        let offset = |at: u32| (at.clamp(self.span.start, self.span.end) - self.span.start) as usize;
        offset(span.start)..offset(span.end)
    }

    fn snippet<T: Clone>(&self) -> Snippet<'static, T> {
        Snippet::source(self.text.clone()).line_start(self.first_line as usize)
    }
}

fn line_of(sources: &Sources, file: FileId, offset: u32) -> Span {
    sources.line(file, sources.line_column(file, offset).0).expect("every offset is on a line")
}

pub(super) fn shown_path(sources: &Sources, file: FileId) -> Cow<'_, str> {
    sources.location(file).map_or(Cow::Borrowed(sources.path(file)), |path| path.to_string_lossy())
}

fn shorten(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}
