//! Answers the editor, from the marks that the daemon last gave for each document.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Instant;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sidebench_journal::Marks;
use sidebench_text::have_same_lines;

use super::document::{Document, Position, PositionEncoding};
use super::link::Job;
use super::showing::Shown;
use super::{Input, Severity, commands};
use crate::cli::browser::open_browser;
use crate::cli::client::SHORT_HEALTH_TIMEOUT;
use crate::daemon::Home;

/// Tells the editor that a buffer without unsaved text is behind its file. By its `$/`, an editor may ignore it.
const RELOAD: &str = "$/sidebench/reload";

pub(super) struct Server {
    home: Home,
    jobs: Sender<Job>,
    /// The editor's.
    capabilities: Value,
    encoding: PositionEncoding,
    /// By URI.
    documents: HashMap<String, Open>,
    /// The requests that wait for the daemon, each with the time at which it is answered without it.
    waiting: Vec<(Instant, Request)>,
    requests_sent: i32,
    is_shut_down: bool,
}

struct Open {
    document: Document,
    marks: Marks,
    /// How many more answers have to come before the marks are current. One fetch is under way at a time.
    fetches_left: u8,
    diagnostics: Vec<Value>,
}

impl Server {
    pub(super) fn new(home: Home, jobs: Sender<Job>) -> Self {
        Self {
            home,
            jobs,
            capabilities: Value::Null,
            encoding: PositionEncoding::default(),
            documents: HashMap::new(),
            waiting: vec![],
            requests_sent: 0,
            is_shut_down: false,
        }
    }

    /// Says whether the editor asked for a shutdown before it went.
    pub(super) fn serve(mut self, inbox: &Receiver<Input>) -> bool {
        loop {
            let input = match self.waiting.first() {
                Some((deadline, _)) => inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())),
                None => inbox.recv().map_err(Into::into),
            };
            match input {
                Ok(Input::Editor(Message::Notification(said))) if said.method == "exit" => break,
                Ok(Input::EditorGone) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(input) => self.take(input),
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.answer_waiting();
        }
        self.queue(Job::Stop);
        self.is_shut_down
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Editor(Message::Request(request)) => self.hear_request(request),
            Input::Editor(Message::Notification(said)) => _ = self.hear_notification(said),
            Input::Editor(Message::Response(_)) | Input::EditorGone => {}
            Input::Outdated(path) => self.fetch_beneath(&path),
            Input::Marks(uri, marks) => self.show(&uri, marks.unwrap_or_default()),
            Input::Tell(severity, message) => tell(severity, &message),
            Input::OpenLink(link) if self.capabilities["window"]["showDocument"]["support"] == true => {
                self.ask("window/showDocument", json!({ "uri": link, "external": true }));
            }
            Input::OpenLink(link) => open_browser(&self.home, &link),
            Input::Done(id) => {
                if self.waiting.extract_if(.., |(_, request)| request.id == id).count() > 0 {
                    send(Response::new_ok(id, Value::Null));
                }
            }
        }
    }

    fn hear_request(&mut self, request: Request) {
        match request.method.as_str() {
            "initialize" => return send(Response::new_ok(request.id, self.initialize(request.params))),
            "textDocument/hover" | "textDocument/codeLens" | "textDocument/codeAction" => {}
            "workspace/executeCommand" => {
                let Some(command) = parse(&request.params["arguments"][0]) else { return refuse(request.id) };
                self.queue(Job::Execute(command));
                self.queue(Job::Finish(request.id.clone()));
            }
            // Some editors kill the server once it has answered, so the last saves are reported first.
            "shutdown" => {
                self.is_shut_down = true;
                self.queue(Job::Unsaved(vec![]));
                self.queue(Job::Finish(request.id.clone()));
            }
            _ => {
                let code = ErrorCode::MethodNotFound as i32;
                return send(Response::new_err(request.id, code, "Sidebench has no such method".into()));
            }
        }
        self.waiting.push((Instant::now() + SHORT_HEALTH_TIMEOUT, request));
    }

    fn initialize(&mut self, params: Value) -> Value {
        self.capabilities = params["capabilities"].clone();
        let mut offered = self.capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        self.encoding = offered.find_map(parse).unwrap_or_default();
        json!({
            "serverInfo": { "name": "sidebench", "version": crate::VERSION },
            "capabilities": {
                "positionEncoding": self.encoding,
                "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": true } },
                "hoverProvider": true,
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
                "codeLensProvider": { "resolveProvider": false },
                "executeCommandProvider": { "commands": [commands::NAME] },
            },
        })
    }

    /// Answers each request whose document's marks are current, or whose time is up.
    fn answer_waiting(&mut self) {
        for (deadline, request) in std::mem::take(&mut self.waiting) {
            let is_ready = match request.params["textDocument"]["uri"].as_str() {
                Some(uri) => self.documents.get(uri).is_none_or(|open| open.fetches_left == 0),
                None => request.method.starts_with("textDocument/"),
            };
            if is_ready || deadline <= Instant::now() {
                self.answer(request);
            } else {
                self.waiting.push((deadline, request));
            }
        }
    }

    fn answer(&self, Request { id, method, params }: Request) {
        let open = params["textDocument"]["uri"].as_str().and_then(|uri| self.documents.get(uri));
        let Some(shown) = open.and_then(|open| open.shown(self.encoding)) else {
            return send(Response::new_ok(id, Value::Null));
        };
        let result = match method.as_str() {
            "textDocument/hover" => {
                parse(&params["position"]).map(|at: Position| json!(shown.hover(at.line)))
            }
            "textDocument/codeAction" => parse(&params["range"]).map(|span| {
                // Editors ask for `source` actions by themselves at each save, and run what they get.
                let only = params["context"]["only"].as_array();
                let is_wanted = only.is_none_or(|kinds| kinds.contains(&"quickfix".into()));
                json!(if is_wanted { shown.actions(span) } else { vec![] })
            }),
            _ => Some(json!(shown.lenses())),
        };
        match result {
            Some(result) => send(Response::new_ok(id, result)),
            None => refuse(id),
        }
    }

    /// `None` if it is malformed, or about a document that is not followed.
    fn hear_notification(&mut self, Notification { method, params }: Notification) -> Option<()> {
        let uri = params["textDocument"]["uri"].as_str()?.to_owned();
        let unsaved_before = self.unsaved_paths();
        match method.as_str() {
            "textDocument/didOpen" => {
                let mut document = Document::open(&uri, parse(&params["textDocument"]["text"])?)?;
                self.queue(Job::Closed(document.path.clone()));
                let differed = !document.is_as_on_disk();
                let open = Open { document, marks: Marks::default(), fetches_left: 0, diagnostics: vec![] };
                self.documents.insert(uri.clone(), open);
                self.note_loaded(&uri, differed);
            }
            "textDocument/didChange" => {
                let changes = parse(&params["contentChanges"])?;
                if self.documents.get_mut(&uri)?.document.change(changes, self.encoding) {
                    self.note_loaded(&uri, false);
                }
                self.publish_diagnostics(&uri);
            }
            "textDocument/didSave" => {
                let document = &mut self.documents.get_mut(&uri)?.document;
                if document.is_untouched() {
                    return None;
                }
                let written_at = document.save(parse(&params["text"]));
                let job = Job::Saved {
                    path: document.path.clone(),
                    text: document.text().map(Into::into),
                    written_at,
                };
                self.queue(job);
                self.fetch(&uri);
            }
            "textDocument/didClose" => {
                self.documents.get_mut(&uri)?.marks = Marks::default();
                self.publish_diagnostics(&uri);
                let closed = self.documents.remove(&uri)?;
                self.queue(Job::Closed(closed.document.path));
            }
            _ => {}
        }
        let unsaved = self.unsaved_paths();
        (unsaved != unsaved_before).then(|| self.queue(Job::Unsaved(unsaved)))
    }

    fn note_loaded(&mut self, uri: &str, differed: bool) {
        if let Some(Open { document, .. }) = self.documents.get(uri)
            && let Some(text) = document.text()
        {
            self.queue(Job::Loaded { path: document.path.clone(), text: text.into(), differed });
            self.fetch(uri);
        }
    }

    fn unsaved_paths(&self) -> Vec<PathBuf> {
        let documents = self.documents.values().map(|open| &open.document);
        let mut paths = Vec::from_iter(documents.filter(|it| it.is_unsaved).map(|it| it.path.clone()));
        paths.sort();
        paths
    }

    fn fetch_beneath(&mut self, path: &Path) {
        let beneath = self.documents.iter().filter(|(_, open)| open.document.path.starts_with(path));
        for uri in Vec::from_iter(beneath.map(|(uri, _)| uri.clone())) {
            self.fetch(&uri);
        }
    }

    fn fetch(&mut self, uri: &str) {
        let Some(open) = self.documents.get_mut(uri).filter(|open| open.document.text().is_some()) else {
            return;
        };
        open.fetches_left = (open.fetches_left + 1).min(2);
        if open.fetches_left == 1 {
            let job = Job::FetchMarks { uri: uri.into(), path: open.document.path.clone() };
            self.queue(job);
        }
    }

    fn show(&mut self, uri: &str, marks: Marks) {
        let Some(open) = self.documents.get_mut(uri) else { return };
        let has_other_lenses = json!(open.marks.hunks) != json!(marks.hunks);
        let is_behind = !marks.root.is_empty()
            && !open.document.is_unsaved
            && open.document.text().is_some_and(|text| !have_same_lines(text, &marks.content));
        open.marks = marks;
        if std::mem::take(&mut open.fetches_left) > 1 {
            self.fetch(uri);
        }
        self.publish_diagnostics(uri);
        if is_behind {
            send(Notification::new(RELOAD.into(), json!({ "uri": uri })));
        }
        if has_other_lenses && self.capabilities["workspace"]["codeLens"]["refreshSupport"] == true {
            self.ask("workspace/codeLens/refresh", Value::Null);
        }
    }

    fn publish_diagnostics(&mut self, uri: &str) {
        let Some(open) = self.documents.get_mut(uri) else { return };
        let shown = Some(&*open)
            .filter(|open| !open.marks.items.is_empty())
            .and_then(|open| open.shown(self.encoding));
        let diagnostics = shown.map(|shown| shown.diagnostics()).unwrap_or_default();
        if diagnostics != open.diagnostics {
            let params = json!({ "uri": uri, "diagnostics": diagnostics });
            send(Notification::new("textDocument/publishDiagnostics".into(), params));
            open.diagnostics = diagnostics;
        }
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.requests_sent += 1;
        send(Request::new(self.requests_sent.into(), method.into(), params));
    }

    fn queue(&self, job: Job) {
        // The link stops only when it is told to.
        let _ = self.jobs.send(job);
    }
}

impl Open {
    fn shown(&self, encoding: PositionEncoding) -> Option<Shown<'_>> {
        Shown::new(&self.marks, self.document.text()?, encoding)
    }
}

fn parse<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}

fn tell(severity: Severity, message: &str) {
    send(Notification::new(
        "window/showMessage".into(),
        json!({ "type": severity as u8, "message": message }),
    ));
}

fn refuse(id: RequestId) {
    send(Response::new_err(id, ErrorCode::InvalidParams as i32, "the parameters are malformed".into()));
}

/// If the editor has gone, the end of its input says so.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}
