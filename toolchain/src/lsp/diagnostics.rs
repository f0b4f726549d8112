//! Errors and warnings as the editor shows them, and the quick fixes that come with them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chuchu::diagnostic::Diagnostic;
use chuchu::editor::Analysis;
use chuchu::source::Sources;
use ls_types::{self as lsp, Uri};

use super::position;
use super::workspace::Workspace;

/// The files whose last list was not empty.
#[derive(Default)]
pub struct Published(BTreeSet<Uri>);

impl Published {
    /// The new lists, if anything has changed. A file that is not open has one too if an open one imports it.
    pub fn update(&mut self, workspace: &mut Workspace) -> Vec<lsp::PublishDiagnosticsParams> {
        if !std::mem::take(&mut workspace.changed) {
            return Vec::new();
        }
        let versions: BTreeMap<_, _> = workspace.open_documents().into_iter().collect();
        let mut lists: BTreeMap<Uri, Vec<lsp::Diagnostic>> =
            self.0.iter().chain(versions.keys()).map(|uri| (uri.clone(), Vec::new())).collect();
        for analysis in versions.keys().filter_map(|uri| workspace.analysis(uri)).collect::<Vec<_>>() {
            for (uri, new) in analysis
                .diagnostics()
                .iter()
                .filter_map(|diagnostic| convert(workspace, analysis.sources(), diagnostic))
            {
                let list = lists.entry(uri).or_default();
                if !list.iter().any(|known| known.range == new.range && known.message == new.message) {
                    list.push(new);
                }
            }
        }
        self.0 = lists.iter().filter(|(_, list)| !list.is_empty()).map(|(uri, _)| uri.clone()).collect();
        lists
            .into_iter()
            .map(|(uri, diagnostics)| lsp::PublishDiagnosticsParams {
                version: versions.get(&uri).copied(),
                uri,
                diagnostics,
            })
            .collect()
    }
}

fn convert(workspace: &Workspace, sources: &Sources, diagnostic: &Diagnostic) -> Option<(Uri, lsp::Diagnostic)> {
    let location = workspace.location(sources, diagnostic.span?)?;
    let related = diagnostic.related.iter().filter_map(|(span, label)| {
        Some(lsp::DiagnosticRelatedInformation {
            location: workspace.location(sources, *span)?,
            message: label.clone(),
        })
    });
    let help = diagnostic.help.as_ref().map(|help| format!("\nhelp: {}", help_with_result(sources, diagnostic, help)));
    let converted = lsp::Diagnostic {
        range: location.range,
        severity: Some(if diagnostic.is_error() {
            lsp::DiagnosticSeverity::ERROR
        } else {
            lsp::DiagnosticSeverity::WARNING
        }),
        source: Some("chuchu".into()),
        message: diagnostic.message.clone() + &help.unwrap_or_default(),
        related_information: Some(related.collect()),
        ..Default::default()
    };
    Some((location.uri, converted))
}

/// The help, and the line that its edits give unless it names that already. An editor shows no excerpt to go with it.
fn help_with_result(sources: &Sources, diagnostic: &Diagnostic, help: &str) -> String {
    let mended = || {
        let first = diagnostic.edits.first().filter(|_| !help.contains('`'))?.0;
        let line = sources.line(first.file, sources.line_column(first.file, first.start).0)?;
        let mut text = Some(sources.slice(line)).filter(|text| text.len() <= 200)?.to_owned();
        for (span, replacement) in diagnostic.edits.iter().rev() {
            let range = span.start.checked_sub(line.start)? as usize..(span.end - line.start) as usize;
            text.get(range.clone())?;
            text.replace_range(range, replacement);
        }
        Some(text).filter(|text| !text.trim().is_empty())
    };
    mended().map_or_else(|| help.into(), |line| format!("{help}: `{}`", line.trim()))
}

pub fn quick_fixes(workspace: &mut Workspace, parameters: &lsp::CodeActionParams) -> Option<lsp::CodeActionResponse> {
    let uri = &parameters.text_document.uri;
    let analysis = workspace.analysis(uri)?;
    let sources = analysis.sources();
    let in_file = |diagnostic: &&Diagnostic| diagnostic.edits.first().is_some_and(|edit| edit.0.file == Analysis::FILE);
    let actions = analysis.diagnostics().iter().filter(in_file).filter_map(|diagnostic| {
        let (_, converted) = convert(workspace, sources, diagnostic)?;
        if converted.range.end.line < parameters.range.start.line
            || parameters.range.end.line < converted.range.start.line
        {
            return None;
        }
        let edits = diagnostic
            .edits
            .iter()
            .map(|(span, text)| lsp::TextEdit::new(position::range(sources, *span), text.clone()));
        Some(lsp::CodeActionOrCommand::CodeAction(lsp::CodeAction {
            title: help_with_result(sources, diagnostic, diagnostic.help.as_ref()?),
            kind: Some(lsp::CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![converted]),
            edit: Some(lsp::WorkspaceEdit::new(HashMap::from([(uri.clone(), edits.collect())]))),
            is_preferred: Some(true),
            ..Default::default()
        }))
    });
    Some(actions.collect())
}
