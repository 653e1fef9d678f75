//! The server's state, and what each message does to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::buffer::{Buffer, Change, View};
use super::{actions, completion, diagnostics, hints, hover};
use crate::report::printable;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    New,
    Running,
    ShutDown,
    Exited {
        in_order: bool,
    },
}

#[derive(Default)]
pub struct Server {
    pub phase: Phase,
    pub outbox: Vec<Message>,
    /// What the editor said that it can do.
    capabilities: Value,
    buffers: BTreeMap<String, Buffer>,
    /// The names of the files whose changes the editor reports.
    watched: BTreeSet<String>,
    requests_sent: i32,
}

type Refused = (ErrorCode, String);

/// The error never quotes the value, which may be a script with a secret in it.
fn field<T: DeserializeOwned>(params: &Value, pointer: &str) -> Result<T, Refused> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|_| (ErrorCode::InvalidParams, format!("`params{pointer}` is missing or malformed")))
}

fn uri(params: &Value) -> Result<String, Refused> {
    field(params, "/textDocument/uri")
}

fn introduction() -> Value {
    json!({
        "serverInfo": {"name": "sbatchlint", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            // Whole texts: scripts are small, and the two sides can never drift apart.
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "codeActionProvider": {"codeActionKinds": actions::KINDS},
            "completionProvider": {"triggerCharacters": completion::TRIGGERS},
            "executeCommandProvider": {"commands": [actions::SHOW_SUMMARY]},
            "hoverProvider": true,
            "inlayHintProvider": true,
        },
    })
}

impl Server {
    pub fn receive(&mut self, body: &[u8]) {
        match serde_json::from_slice(body) {
            Ok(Message::Request(Request { id, method, params })) => {
                // An answer must not overtake the findings of the text that it is about.
                self.publish();
                let answer = self.answer(&method, &params);
                self.reply(id, answer);
            }
            Ok(Message::Notification(Notification { method, params })) => {
                if let Err((_, why)) = self.notice(&method, &params) {
                    self.log(format!("{method} was ignored: {why}"));
                }
            }
            Ok(Message::Response(_)) => {}
            Err(_) => match serde_json::from_slice(body).ok().and_then(|message| field(&message, "/id").ok()) {
                Some(id) => self.reply(id, Err((ErrorCode::InvalidRequest, "the request names no method".into()))),
                None => self.log("a message that is not JSON-RPC was ignored".into()),
            },
        }
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Refused> {
        match (self.phase, method) {
            (Phase::New, "initialize") => {
                (self.phase, self.capabilities) = (Phase::Running, params["capabilities"].clone());
                Ok(introduction())
            }
            (Phase::New, _) => Err((ErrorCode::ServerNotInitialized, "`initialize` must come first".into())),
            (Phase::Running, "initialize") => Err((ErrorCode::InvalidRequest, "already initialized".into())),
            (Phase::Running, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running, _) => self.feature(method, params),
            _ => Err((ErrorCode::InvalidRequest, "the server has shut down".into())),
        }
    }

    fn feature(&mut self, method: &str, params: &Value) -> Result<Value, Refused> {
        let (position, range) = (|| field(params, "/position"), || field(params, "/range"));
        match method {
            "textDocument/hover" => self.with(params, position()?, |view, at| json!(hover::at(view, at))),
            "textDocument/completion" => self.with(params, position()?, |view, at| json!(completion::at(view, at))),
            "textDocument/inlayHint" => self.with(params, range()?, |view, range| json!(hints::within(view, range))),
            "textDocument/codeAction" => {
                let context = field::<Option<_>>(params, "/context")?.unwrap_or_default();
                let shows_disabled = self.can("/textDocument/codeAction/disabledSupport");
                self.with(params, range()?, |view, range| actions::at(view, range, &context, shows_disabled).into())
            }
            "workspace/executeCommand" if params["command"] == actions::SHOW_SUMMARY => {
                let lines: Vec<String> = field(params, "/arguments")?;
                if !lines.is_empty() {
                    self.notify("window/showMessage", json!({"type": 3, "message": lines.join("\n")}));
                }
                Ok(Value::Null)
            }
            _ => Err((ErrorCode::MethodNotFound, format!("`{}` is not supported", printable(method)))),
        }
    }

    /// Null unless the request is about an open job.
    fn with<P>(&self, params: &Value, place: P, work: impl FnOnce(View, P) -> Value) -> Result<Value, Refused> {
        let answer = |buffer: &Buffer| buffer.view(&mut Vec::new(), |view| work(view, place)).ok()?;
        Ok(self.buffers.get(&uri(params)?).and_then(answer).unwrap_or_default())
    }

    fn notice(&mut self, method: &str, params: &Value) -> Result<(), Refused> {
        let version = params.pointer("/textDocument/version").and_then(Value::as_i64);
        match method {
            "exit" => self.phase = Phase::Exited { in_order: self.phase == Phase::ShutDown },
            _ if self.phase != Phase::Running => {}
            "textDocument/didOpen" => {
                let buffer = Buffer::new(uri(params)?, field(params, "/textDocument/text")?, version);
                self.buffers.insert(buffer.uri.clone(), buffer);
            }
            "textDocument/didChange" => {
                let changes: Vec<Change> = field(params, "/contentChanges")?;
                if let Some(buffer) = self.buffers.get_mut(&uri(params)?) {
                    changes.into_iter().for_each(|change| buffer.change(change));
                    buffer.version = version;
                }
            }
            "textDocument/didClose" => {
                if let Some(Buffer { uri, .. }) = self.buffers.remove(&uri(params)?) {
                    self.notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}));
                }
            }
            // Any file may be one that a job sources, or that its settings come from.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" | "workspace/didChangeConfiguration" => {
                self.buffers.values_mut().for_each(|buffer| buffer.is_stale = true);
                if self.can("/workspace/inlayHint/refreshSupport") {
                    self.ask("workspace/inlayHint/refresh", Value::Null);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the buffers that need it.
    pub fn publish(&mut self) {
        let (mut consulted, mut reports) = (Vec::new(), Vec::new());
        for buffer in self.buffers.values_mut().filter(|buffer| buffer.is_stale) {
            buffer.is_stale = false;
            let mut report = json!({"uri": buffer.uri});
            report["diagnostics"] = diagnostics::of(buffer, &mut consulted).into();
            buffer.version.into_iter().for_each(|version| report["version"] = version.into());
            reports.push(report);
        }
        reports.into_iter().for_each(|report| self.notify("textDocument/publishDiagnostics", report));
        self.watch(consulted);
    }

    /// Asks to be told when files of these names change. A pattern with a folder is not understood by every editor.
    fn watch(&mut self, paths: Vec<PathBuf>) {
        if !self.can("/workspace/didChangeWatchedFiles/dynamicRegistration") {
            return;
        }
        for name in paths.iter().filter_map(|path| path.file_name()?.to_str()) {
            if self.watched.insert(name.into()) {
                let pattern = format!("**/{}", name.replace(['*', '[', ']', '{', '}'], "?"));
                let options = json!({"watchers": [{"globPattern": pattern}]});
                let watch =
                    json!({"id": name, "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
                self.ask("client/registerCapability", json!({"registrations": [watch]}));
            }
        }
    }

    fn can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }

    fn reply(&mut self, id: RequestId, answer: Result<Value, Refused>) {
        self.outbox.push(Message::Response(match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err((code, why)) => Response::new_err(id, code as i32, why),
        }));
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.outbox.push(Request { id: self.requests_sent.into(), method: method.into(), params }.into());
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.outbox.push(Notification { method: method.into(), params }.into());
    }

    fn log(&mut self, message: String) {
        self.notify("window/logMessage", json!({"type": 2, "message": message}));
    }
}
