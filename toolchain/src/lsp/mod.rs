//! `lsp`: the language server's loop. The compiler's `editor` module knows the answers, and this one the protocol.

mod diagnostics;
mod navigation;
mod position;
mod typing;
mod workspace;

use std::path::Path;
use std::time::Duration;

use chuchu::diagnostic::Diagnostic;
use chuchu::limits;
use chuchu::link::Error;
use ls_types as lsp;
use ls_types::notification::{self as notifications, Notification as _};
use ls_types::request::{self as requests, Request as _};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};

use self::diagnostics::Published;
use self::workspace::Workspace;
use crate::{Result, exit_code};

/// An answer, or the reason why the request is refused.
type Answer<R> = std::result::Result<<R as requests::Request>::Result, String>;

/// Long enough for a message that has already been sent to be read.
const BURST: Duration = Duration::from_millis(1);

pub fn run() -> Result {
    let (connection, threads) = Connection::stdio();
    let served =
        limits::on_large_stack(move || serve(&connection)).map_err(Error::io("start", Path::new("a thread")))?;
    let was_shut_down =
        served.map_err(|error| Diagnostic::general(format!("the editor broke the protocol: {error}")))?;
    threads.join().map_err(Error::io("read", Path::new("the editor's messages")))?;
    Ok(exit_code(was_shut_down))
}

/// Serves until `exit` or the end of the input, and says whether `shutdown` came first.
fn serve(connection: &Connection) -> std::result::Result<bool, lsp_server::ProtocolError> {
    let (id, _) = connection.initialize_start()?;
    let server = serde_json::json!({"name": "chuchu", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, serde_json::json!({"capabilities": capabilities(), "serverInfo": server}))?;

    let (mut workspace, mut published, mut was_shut_down) = (Workspace::default(), Published::default(), false);
    // The reader fails too once the editor has gone, which ends the loop.
    let send = |message: Message| drop(connection.sender.send(message));
    let mut waiting = None;
    while let Some(message) = waiting.take().or_else(|| connection.receiver.recv().ok()) {
        match message {
            Message::Request(request) if was_shut_down => {
                send(
                    Response::new_err(request.id, ErrorCode::InvalidRequest as i32, "the server is shut down".into())
                        .into(),
                );
            }
            Message::Request(request) => {
                was_shut_down = request.method == requests::Shutdown::METHOD;
                send(respond(&mut workspace, request).into());
            }
            Message::Notification(notification) if notification.method == notifications::Exit::METHOD => break,
            Message::Notification(notification) => {
                take_note(&mut workspace, notification).ok();
                waiting = connection.receiver.recv_timeout(BURST).ok();
            }
            Message::Response(_) => {}
        }
        // A burst of keystrokes is checked once, after the last.
        if !matches!(&waiting, Some(Message::Notification(next)) if next.method == notifications::DidChangeTextDocument::METHOD)
        {
            for parameters in published.update(&mut workspace) {
                send(Notification::new(notifications::PublishDiagnostics::METHOD.into(), parameters).into());
            }
        }
    }
    Ok(was_shut_down)
}

fn capabilities() -> lsp::ServerCapabilities {
    let characters = |characters: &[&str]| Some(characters.iter().map(|&character| character.into()).collect());
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let rename = lsp::RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: characters(&["."]),
            ..Default::default()
        }),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: characters(&["(", ","]),
            ..Default::default()
        }),
        definition_provider: Some(lsp::OneOf::Left(true)),
        references_provider: Some(lsp::OneOf::Left(true)),
        rename_provider: Some(lsp::OneOf::Right(rename)),
        document_symbol_provider: Some(lsp::OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        document_formatting_provider: Some(lsp::OneOf::Left(true)),
        ..Default::default()
    }
}

fn respond(workspace: &mut Workspace, request: Request) -> Response {
    fn with<R: requests::Request>(
        workspace: &mut Workspace,
        request: Request,
        answer: fn(&mut Workspace, R::Params) -> Answer<R>,
    ) -> Response {
        match serde_json::from_value(request.params).map(|parameters| answer(workspace, parameters)) {
            Ok(Ok(result)) => Response::new_ok(request.id, result),
            Ok(Err(reason)) => Response::new_err(request.id, ErrorCode::RequestFailed as i32, reason),
            Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }
    macro_rules! route {
        ($($name:ident => $answer:expr),* $(,)?) => {
            match request.method.as_str() {
                $(requests::$name::METHOD => with::<requests::$name>(workspace, request, $answer),)*
                requests::Shutdown::METHOD => Response::new_ok(request.id, ()),
                unknown => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("`{unknown}` is not supported")),
            }
        };
    }
    route! {
        HoverRequest => |workspace, parameters| Ok(navigation::hover(workspace, &parameters)),
        GotoDefinition => |workspace, parameters| Ok(navigation::definition(workspace, &parameters)),
        References => |workspace, parameters| Ok(navigation::references(workspace, &parameters)),
        DocumentSymbolRequest => |workspace, parameters| Ok(navigation::outline(workspace, &parameters)),
        PrepareRenameRequest => |workspace, parameters| navigation::prepare_rename(workspace, &parameters).map(Some),
        Rename => |workspace, parameters| navigation::rename(workspace, &parameters).map(Some),
        Completion => |workspace, parameters| Ok(typing::completion(workspace, &parameters)),
        SignatureHelpRequest => |workspace, parameters| Ok(typing::signature(workspace, &parameters)),
        Formatting => |workspace, parameters| Ok(typing::formatting(workspace, &parameters)),
        CodeActionRequest => |workspace, parameters| Ok(diagnostics::quick_fixes(workspace, &parameters)),
    }
}

/// A notification has no answer, so one that is malformed can only be dropped.
fn take_note(workspace: &mut Workspace, Notification { method, params }: Notification) -> serde_json::Result<()> {
    match method.as_str() {
        notifications::DidOpenTextDocument::METHOD => {
            let lsp::DidOpenTextDocumentParams { text_document: document } = serde_json::from_value(params)?;
            workspace.set(document.uri, document.version, document.text);
        }
        notifications::DidChangeTextDocument::METHOD => {
            let lsp::DidChangeTextDocumentParams { text_document: document, mut content_changes } =
                serde_json::from_value(params)?;
            if let Some(change) = content_changes.pop() {
                workspace.set(document.uri, document.version, change.text);
            }
        }
        notifications::DidCloseTextDocument::METHOD => {
            let lsp::DidCloseTextDocumentParams { text_document: document } = serde_json::from_value(params)?;
            workspace.close(&document.uri);
        }
        notifications::DidSaveTextDocument::METHOD | notifications::DidChangeWatchedFiles::METHOD => {
            workspace.forget_disk()
        }
        _ => {}
    }
    Ok(())
}
