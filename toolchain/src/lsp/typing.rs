//! What helps while typing: completion, signatures and formatting.

use std::path::Path;

use chuchu::editor::{self, Analysis, Kind};
use chuchu::source::Span;
use ls_types as lsp;

use super::navigation::cursor;
use super::position::{self, utf16_length};
use super::workspace::Workspace;

pub fn completion(workspace: &mut Workspace, parameters: &lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
    let (analysis, offset) = cursor(workspace, &parameters.text_document_position)?;
    let items = analysis.completions(offset).into_iter().enumerate().map(|(rank, completion)| lsp::CompletionItem {
        label: completion.name,
        kind: Some(match completion.kind {
            Kind::Variable => lsp::CompletionItemKind::VARIABLE,
            Kind::Constant => lsp::CompletionItemKind::CONSTANT,
            Kind::Function => lsp::CompletionItemKind::FUNCTION,
            Kind::Record | Kind::Type => lsp::CompletionItemKind::STRUCT,
            Kind::Field => lsp::CompletionItemKind::FIELD,
            Kind::Enum => lsp::CompletionItemKind::ENUM,
            Kind::Variant => lsp::CompletionItemKind::ENUM_MEMBER,
            Kind::Module => lsp::CompletionItemKind::MODULE,
            _ => lsp::CompletionItemKind::KEYWORD,
        }),
        detail: completion.description.code.lines().next().map(|line| line.trim_end_matches(" {").into()),
        documentation: markdown(completion.description.doc),
        sort_text: Some(format!("{rank:06}")),
        ..Default::default()
    });
    Some(lsp::CompletionResponse::Array(items.collect()))
}

pub fn signature(workspace: &mut Workspace, parameters: &lsp::SignatureHelpParams) -> Option<lsp::SignatureHelp> {
    let (analysis, offset) = cursor(workspace, &parameters.text_document_position_params)?;
    let editor::Signature { description, parameters, argument, .. } = analysis.signature(offset)?;
    let parameters = parameters.iter().map(|range| lsp::ParameterInformation {
        label: lsp::ParameterLabel::LabelOffsets(
            [range.start, range.end].map(|end| utf16_length(&description.code[..end])),
        ),
        documentation: None,
    });
    let (parameters, active_parameter) = (Some(parameters.collect()), Some(argument as u32));
    let signature = lsp::SignatureInformation {
        label: description.code,
        documentation: markdown(description.doc),
        parameters,
        active_parameter,
    };
    Some(lsp::SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
}

/// One edit from the first line that differs to the last, which leaves the cursor alone wherever it can.
pub fn formatting(workspace: &mut Workspace, parameters: &lsp::DocumentFormattingParams) -> Option<Vec<lsp::TextEdit>> {
    let analysis = workspace.analysis(&parameters.text_document.uri)?;
    let old = analysis.sources().text(Analysis::FILE);
    let new = editor::format(Path::new(""), workspace.read(&parameters.text_document.uri)?).ok()?;
    if new == old {
        return Some(Vec::new());
    }
    let same = |(a, b): (&str, &str)| (a == b).then_some(a.len());
    let lines = |text| str::split_inclusive(text, '\n');
    let mark = old.len() - old.trim_start_matches('\u{feff}').len();
    let start = lines(old).zip(lines(&new)).map_while(same).sum::<usize>().max(mark);
    let tail: usize = lines(&old[start..]).rev().zip(lines(&new[start..]).rev()).map_while(same).sum();
    let replaced = Span { file: Analysis::FILE, start: start as u32, end: (old.len() - tail) as u32 };
    Some(vec![lsp::TextEdit::new(position::range(analysis.sources(), replaced), new[start..new.len() - tail].into())])
}

fn markdown(value: String) -> Option<lsp::Documentation> {
    (!value.is_empty())
        .then_some(lsp::Documentation::MarkupContent(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }))
}
