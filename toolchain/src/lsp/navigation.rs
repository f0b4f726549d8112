//! What a name is and where it is used: hover, definition, references, rename and the outline.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chuchu::editor::{self, Analysis, Kind, Symbol};
use chuchu::source::{Sources, Span};
use ls_types::{self as lsp, Uri};

use super::position;
use super::workspace::Workspace;

/// The analysis of a document, and the offset of a position in it.
pub fn cursor(workspace: &mut Workspace, place: &lsp::TextDocumentPositionParams) -> Option<(Rc<Analysis>, u32)> {
    let analysis = workspace.analysis(&place.text_document.uri)?;
    let offset = position::offset(analysis.sources(), Analysis::FILE, place.position);
    Some((analysis, offset))
}

fn name_at(workspace: &mut Workspace, place: &lsp::TextDocumentPositionParams) -> Option<(Rc<Analysis>, Span)> {
    let (analysis, offset) = cursor(workspace, place)?;
    analysis.name_at(offset).map(|name| (analysis, name))
}

pub fn hover(workspace: &mut Workspace, parameters: &lsp::HoverParams) -> Option<lsp::Hover> {
    let (analysis, name) = name_at(workspace, &parameters.text_document_position_params)?;
    let description = analysis.describe(name)?;
    let value = format!("```chuchu\n{}\n```\n\n{}", description.code, description.doc).trim_end().into();
    let contents = lsp::HoverContents::Markup(lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value });
    Some(lsp::Hover { contents, range: Some(position::range(analysis.sources(), name)) })
}

pub fn definition(
    workspace: &mut Workspace,
    parameters: &lsp::GotoDefinitionParams,
) -> Option<lsp::GotoDefinitionResponse> {
    let (analysis, name) = name_at(workspace, &parameters.text_document_position_params)?;
    workspace.location(analysis.sources(), analysis.target(name)?).map(lsp::GotoDefinitionResponse::Scalar)
}

/// The uses of a definition, by the file that holds them.
type Uses = BTreeMap<Uri, (Rc<Analysis>, BTreeSet<Span>)>;

/// Searches each file that could hold a use, by its own analysis.
fn find_uses(workspace: &mut Workspace, from: &Uri, analysis: &Analysis, kind: Kind, definition: Span) -> Uses {
    let (sources, mut uses) = (analysis.sources(), Uses::default());
    let home = sources.location(definition.file).and_then(|path| workspace.uri(path));
    let candidates = match kind {
        Kind::Variable | Kind::Module => vec![from.clone()],
        _ => workspace.possible_importers(home.as_ref().unwrap_or(from), sources.slice(definition)),
    };
    for uri in candidates {
        let Some(other) = workspace.analysis(&uri) else { continue };
        let is_home = |&file: &_| match other.sources().location(file) {
            Some(path) => home.is_some() && workspace.uri(path) == home,
            None => home.is_none() && other.sources().path(file) == sources.path(definition.file),
        };
        let Some(file) = other.sources().files().find(is_home) else { continue };
        let spans = other.uses(Span { file, ..definition }).filter(|span| span.file == Analysis::FILE).collect();
        uses.insert(uri, (other, spans));
    }
    uses
}

pub fn references(workspace: &mut Workspace, parameters: &lsp::ReferenceParams) -> Option<Vec<lsp::Location>> {
    let place = &parameters.text_document_position;
    let (analysis, name) = name_at(workspace, place)?;
    let (kind, definition) = analysis.meaning(name)?;
    let declaration =
        workspace.location(analysis.sources(), definition).filter(|_| parameters.context.include_declaration);
    let files = find_uses(workspace, &place.text_document.uri, &analysis, kind, definition);
    let uses = files.iter().flat_map(|(uri, (analysis, spans))| {
        spans.iter().map(|&span| lsp::Location::new(uri.clone(), position::range(analysis.sources(), span)))
    });
    Some(declaration.into_iter().chain(uses).collect())
}

/// The name at a place, and its kind and definition, if it is the user's to rename.
fn renamable(
    workspace: &mut Workspace,
    place: &lsp::TextDocumentPositionParams,
) -> Result<(Rc<Analysis>, Span, Kind, Span), String> {
    let (analysis, name) = name_at(workspace, place).ok_or("there is no name here")?;
    match analysis.meaning(name) {
        Some((Kind::Module, _)) => Err("a module is named after its file".into()),
        Some((kind, definition)) if analysis.sources().location(definition.file).is_some() => {
            Ok((analysis, name, kind, definition))
        }
        _ => Err(format!("`{}` is not defined in your program", analysis.sources().slice(name))),
    }
}

pub fn prepare_rename(
    workspace: &mut Workspace,
    place: &lsp::TextDocumentPositionParams,
) -> Result<lsp::PrepareRenameResponse, String> {
    let (analysis, name, ..) = renamable(workspace, place)?;
    Ok(lsp::PrepareRenameResponse::Range(position::range(analysis.sources(), name)))
}

pub fn rename(workspace: &mut Workspace, parameters: &lsp::RenameParams) -> Result<lsp::WorkspaceEdit, String> {
    let (place, new_name) = (&parameters.text_document_position, &parameters.new_name);
    let (analysis, _, kind, definition) = renamable(workspace, place)?;
    if !editor::is_name(new_name) {
        return Err(format!("`{new_name}` cannot be a name"));
    }
    let home = workspace.location(analysis.sources(), definition).ok_or("its file has no address")?.uri;
    let mut files = find_uses(workspace, &place.text_document.uri, &analysis, kind, definition);
    files.get_mut(&home).ok_or("its file cannot be read")?.1.insert(Span { file: Analysis::FILE, ..definition });
    files.retain(|_, (_, spans)| !spans.is_empty());

    // The surest test for a clash is to try it: every name must go on meaning what it did.
    let mut trial = workspace.clone();
    for (uri, (analysis, spans)) in &files {
        let mut text = analysis.sources().text(Analysis::FILE).to_owned();
        spans.iter().rev().for_each(|span| text.replace_range(span.range(), new_name));
        trial.set(uri.clone(), 0, text);
    }
    if files.iter().any(|(uri, (before, _))| trial.analysis(uri).is_none_or(|after| !after.means_the_same_as(before))) {
        return Err(format!("`{new_name}` would clash with another name"));
    }
    let changes = files.into_iter().map(|(uri, (analysis, spans))| {
        let edits =
            spans.iter().map(|&span| lsp::TextEdit::new(position::range(analysis.sources(), span), new_name.clone()));
        (uri, edits.collect())
    });
    Ok(lsp::WorkspaceEdit::new(changes.collect()))
}

pub fn outline(
    workspace: &mut Workspace,
    parameters: &lsp::DocumentSymbolParams,
) -> Option<lsp::DocumentSymbolResponse> {
    let analysis = workspace.analysis(&parameters.text_document.uri)?;
    Some(lsp::DocumentSymbolResponse::Nested(symbols(analysis.sources(), analysis.outline())))
}

#[expect(deprecated, reason = "the struct has no default for its deprecated field")]
fn symbols(sources: &Sources, outline: Vec<Symbol>) -> Vec<lsp::DocumentSymbol> {
    let converted = outline.into_iter().map(|symbol| lsp::DocumentSymbol {
        name: sources.slice(symbol.name).into(),
        detail: Some(symbol.detail),
        kind: match symbol.kind {
            Kind::Constant => lsp::SymbolKind::CONSTANT,
            Kind::Function | Kind::Test => lsp::SymbolKind::FUNCTION,
            Kind::Record => lsp::SymbolKind::STRUCT,
            Kind::Field => lsp::SymbolKind::FIELD,
            Kind::Enum => lsp::SymbolKind::ENUM,
            Kind::Variant => lsp::SymbolKind::ENUM_MEMBER,
            _ => lsp::SymbolKind::VARIABLE,
        },
        tags: None,
        deprecated: None,
        range: position::range(sources, symbol.extent),
        selection_range: position::range(sources, symbol.name),
        children: Some(symbols(sources, symbol.children)),
    });
    converted.collect()
}
