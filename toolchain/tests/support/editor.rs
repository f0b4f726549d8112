//! A client that talks to the language server over stdio, as an editor does.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

pub struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    requests: i32,
    /// The last list that the server published for each address.
    diagnostics: HashMap<String, Value>,
}

pub fn uri(path: &Path) -> String {
    ls_types::Uri::from_file_path(path).unwrap().as_str().into()
}

impl Editor {
    pub fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chuchu-toolchain"));
        // The server must not need LLVM.
        command.arg("lsp").env("CHUCHU_LLVM", "/nonexistent").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, output, requests: 0, diagnostics: HashMap::new() };
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        self.requests += 1;
        let request = Request::new(self.requests.into(), method.into(), parameters);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            match Message::read(&mut self.output).unwrap().expect("the server has ended") {
                Message::Response(response) => return response.response_result.map_err(|error| error.message),
                Message::Notification(Notification { mut params, .. }) => {
                    self.diagnostics.insert(params["uri"].as_str().unwrap().into(), params["diagnostics"].take());
                }
                Message::Request(request) => panic!("the server asked for {request:?}"),
            }
        }
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": "chuchu", "version": 0, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "version": self.requests + 1});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    /// A request about a place, with whatever else any such request needs.
    pub fn at(
        &mut self,
        method: &str,
        uri: &str,
        (line, character): (usize, usize),
        mut extra: Value,
    ) -> Result<Value, String> {
        extra["textDocument"] = json!({"uri": uri});
        extra["position"] = json!({"line": line, "character": character});
        self.request(&format!("textDocument/{method}"), extra)
    }

    /// What the server says of a file once it has dealt with everything sent so far.
    pub fn diagnostics(&mut self, uri: &str) -> Vec<Value> {
        self.request("unknown/method", Value::Null).unwrap_err();
        self.diagnostics.get(uri).and_then(Value::as_array).cloned().unwrap_or_default()
    }

    pub fn exit(mut self) -> ExitStatus {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().ok();
    }
}
