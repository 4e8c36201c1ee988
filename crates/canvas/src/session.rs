//! One extension's child in one workspace, with its instances, from its start to its end.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_process::Tail;
use sidebench_store::{RunId, Store, Time, Token, Version, random_hex};
use sidebench_workspace::Workspace;

use crate::CanvasUpdated;
use crate::child::Child;
use crate::contract::{Declared, RESERVED_PREFIX};
use crate::discovery::{Extension, Transport};
use crate::launch::{Launched, launch};
use crate::log::{Log, MAX_ENTRY_BYTES, Source};
use crate::shared::Shared;
use crate::state::{Instance, State};
use crate::wire::{MAX_MESSAGE_BYTES, Piece, frames, lines};

const TAIL_BYTES: usize = 2000;
/// The events that the SDK's types mark as ephemeral.
const EPHEMERAL: [&str; 4] =
    ["session.idle", "assistant.message_delta", "session.canvas.opened", "session.canvas.closed"];

pub(crate) struct Session {
    pub(crate) shared: Arc<Shared>,
    pub(crate) extension: Extension,
    /// The id is the same at each start, since extensions name their stored state after it.
    pub(crate) id: String,
    pub(crate) workspace: Arc<Workspace>,
    /// The workspace that `workspace` was copied from, if that is a worktree, and else the same one.
    pub(crate) main: Arc<Workspace>,
    pub(crate) state_folder: PathBuf,
    pub(crate) started_at: Time,
    pub(crate) log: Arc<Log>,
    pub(crate) child: Child,
    pub(crate) state: Mutex<State>,
    /// Held while runs' messages are relayed, and while a prompt is delivered.
    pub(crate) relaying: Mutex<()>,
    node_hint: Option<String>,
    /// Held while an event is sent, since each names the one before.
    last_event: Mutex<Option<String>>,
}

impl Session {
    pub(crate) fn start(
        shared: Arc<Shared>,
        extension: Extension,
        [workspace, main]: [Arc<Workspace>; 2],
        log: Arc<Log>,
    ) -> Result<Arc<Self>> {
        let store = shared.store.clone();
        let hash = Version::of(format!("{}\0{}", workspace.root(), extension.id).as_bytes()).to_string();
        let id = [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hash[part]).join("-");
        let state_folder = store.home().join("canvas/state").join(&id);
        let Launched { process, pipes, node_hint } =
            launch(&shared.host, &main, workspace.root(), &extension, &id)?;
        log.begin_anew();
        let state = State {
            instances: vec![],
            prompts: vec![],
            runs: BTreeMap::new(),
            greeted: BTreeSet::new(),
            users: 0,
            used_at: store.now(),
        };
        let session = Arc::new(Self {
            started_at: store.now(),
            child: Child::new(extension.id.clone(), extension.transport, store, pipes.stdin),
            state: Mutex::new(state),
            last_event: Mutex::default(),
            relaying: Mutex::default(),
            shared,
            extension,
            id,
            workspace,
            main,
            state_folder,
            log,
            node_hint,
        });

        let tail = Arc::new(Tail::new(TAIL_BYTES));
        let speaker = session.clone();
        let complainer = session.clone();
        let complaints = tail.clone();
        let readers = [
            thread::spawn(move || speaker.listen(BufReader::new(pipes.stdout))),
            thread::spawn(move || complainer.note_stderr(BufReader::new(pipes.stderr), &complaints)),
        ];
        let watched = session.clone();
        thread::spawn(move || {
            let status = process.wait(|| readers.iter().all(thread::JoinHandle::is_finished));
            watched.conclude(status, &tail.text());
        });
        session.announce();
        Ok(session)
    }

    pub(crate) fn store(&self) -> &Store {
        &self.shared.store
    }

    fn listen(&self, output: impl BufRead) {
        let is_sdk = self.extension.transport == Transport::Sdk;
        let hear = |piece| self.receive(piece, is_sdk);
        if is_sdk { frames::decode(output, hear) } else { lines::decode(output, hear) }
    }

    fn receive(&self, piece: Piece, is_sdk: bool) {
        match piece {
            Piece::Message(_) if self.child.ending().is_some() => {}
            Piece::Message(message) if is_sdk => self.hear_rpc(&message),
            Piece::Message(message) => self.hear_line(&message),
            Piece::Stray(text) => {
                let instead = if is_sdk { "session.log" } else { "a log message, or standard error," };
                self.log
                    .warn_once(format!("Its standard output carries the protocol. Use {instead} to print."));
                self.log.add(Source::Stray, "info", &text, false);
            }
            Piece::Oversized => {
                self.child.end(
                    self.child.failure(&format!("sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20)),
                );
            }
        }
    }

    fn note_stderr(&self, mut stderr: impl BufRead, mut tail: &Tail) {
        let mut line = Vec::new();
        while let Ok(1..) = stderr.by_ref().take(MAX_ENTRY_BYTES as u64).read_until(b'\n', &mut line) {
            let _ = std::io::Write::write_all(&mut tail, &line);
            let text = String::from_utf8_lossy(&line);
            if !text.trim().is_empty() {
                self.log.add(Source::Stderr, "info", text.trim_end(), false);
            }
            line.clear();
        }
    }

    /// Takes the message in which the child says that it is ready, on either transport.
    pub(crate) fn take_declaration(&self, message: &Value, events: bool) {
        let mut declared: Declared = match serde_path_to_error::deserialize(message) {
            Ok(declared) => declared,
            Err(error) => {
                self.child.end(
                    self.child.failure(&format!("declared something that is not understood, at {error}")),
                );
                return;
            }
        };
        declared.events |= events;
        for action in declared.canvases.iter_mut().flat_map(|canvas| {
            canvas.actions.extract_if(.., |action| action.name.starts_with(RESERVED_PREFIX))
        }) {
            self.log.warn_once(format!(
                "The action {} is left out: no name may start with {RESERVED_PREFIX}",
                action.name
            ));
        }
        self.state.lock().used_at = self.store().now();
        self.child.declare(declared);
        self.announce();
    }

    /// Takes a log message of the child's, on either transport.
    pub(crate) fn take_log(&self, entry: &Value) {
        let message = entry["message"].as_str().map_or_else(|| entry["message"].to_string(), Into::into);
        self.log.add(
            Source::Log,
            entry["level"].as_str().unwrap_or("info"),
            &message,
            entry["ephemeral"] == true,
        );
    }

    pub(crate) fn report_unsupported(&self, surface: &str) {
        self.log.warn_once(format!("It uses {surface}, which Sidebench does not support."));
    }

    /// The error from one of the extension's handlers. An error without a code counts as a crash of the handler.
    pub(crate) fn handler_error(&self, code: &Value, message: &Value) -> Error {
        let message = crate::log::shortened(message.as_str().unwrap_or("it gave no reason"));
        let error = match code.as_str().filter(|code| !code.is_empty()) {
            Some(code) => {
                let hint = format!("This is the extension {}'s own error.", self.extension.id);
                Error::new(Code::Extensions(crate::log::shortened(code)), message, hint)
            }
            None => self.child.failure(&format!("failed: {message}")),
        };
        self.with_remedy(error)
    }

    fn with_remedy(&self, error: Error) -> Error {
        let says = |words: &[&str]| words.iter().any(|word| error.message.contains(word));
        if let Some(package) = missing_package(&error.message) {
            let folder = self.extension.folder.display();
            let remedy = format!(
                "Run `npm install` in {folder}, or `npm install {package}` if its package.json does not list that."
            );
            return self
                .child
                .failure(&format!("needs the npm package {package}, which is not installed"))
                .with_hint(remedy);
        }
        let remedy = match &self.node_hint {
            Some(hint)
                if says(&["built-in module", "SyntaxError", "is not a function", "is not defined"]) =>
            {
                hint.clone()
            }
            _ => return error,
        };
        error.prefaced(&remedy)
    }

    pub(crate) fn send_event(&self, kind: &str, data: Value) {
        let (Some(_), Ok(id)) = (self.child.declared().filter(|it| it.events), random_hex::<16>()) else {
            return;
        };
        let mut last = self.last_event.lock();
        let parent = last.replace(id.clone());
        let mut event = json!({ "id": id, "timestamp": self.store().now(), "parentId": parent, "type": kind, "data": data });
        if EPHEMERAL.contains(&kind) {
            event["ephemeral"] = true.into();
        }
        self.child.write(match self.extension.transport {
            Transport::Sdk => {
                json!({ "method": "session.event", "params": { "sessionId": self.id, "event": event } })
            }
            Transport::Lines => json!({ "type": "event", "event": event }),
        });
    }

    /// A child that is ending has no instances.
    pub(crate) fn instances(&self) -> Vec<Instance> {
        if self.child.ending().is_some() { vec![] } else { self.state.lock().instances.clone() }
    }

    /// Whether the token may use this session. A run that takes part may, even from a worktree.
    pub(crate) fn admits(&self, token: &Token) -> bool {
        token.confinement.is_none_or(|only| [self.workspace.id(), self.main.id()].contains(&only))
            || self.involves(token.run_id.as_ref())
    }

    pub(crate) fn involves(&self, run_id: Option<&RunId>) -> bool {
        run_id.is_some_and(|id| self.state.lock().runs.contains_key(id))
    }

    /// Ends the child for a reason that is not its fault.
    pub(crate) fn stop(&self, why: &str) {
        let message = format!("the extension {} was stopped: {why}", self.extension.id);
        self.child.end(Error::new(Code::Unavailable, message, "Open it again."));
    }

    fn conclude(&self, status: i32, stderr: &str) {
        let when = match (self.child.declared(), status, self.extension.transport) {
            (Some(_), ..) => "",
            (None, 0, Transport::Sdk) => " before it was ready, without calling joinSession",
            (None, ..) => " before it was ready",
        };
        let said = if stderr.is_empty() { String::new() } else { format!(":\n{stderr}") };
        let exited = format!("exited with status {status}{when}");
        let is_own_doing = self.child.end(self.with_remedy(self.child.failure(&format!("{exited}{said}"))));
        match self.child.ending().filter(|_| !is_own_doing) {
            Some(Error { code, message, .. }) => {
                self.log.note(
                    if code == Code::Unavailable { "info" } else { "error" },
                    &format!("T{}.", &message[1..]),
                );
            }
            None => self.log.note("error", &format!("It {exited}.")),
        }
        self.withdraw_prompts();
        self.announce();
        self.child.note_exit();
    }

    pub(crate) fn announce(&self) {
        let event = CanvasUpdated { root: self.main.root().into(), extension_id: self.extension.id.clone() };
        if let Err(error) = self.store().write(|db| db.emit(Some(self.main.id()), None, &event)) {
            tracing::warn!("a change to the extension {} could not be announced: {error}", self.extension.id);
        }
    }
}

/// Node names a package for `import`, and for `require` a module, which may be a file in one.
fn missing_package(said: &str) -> Option<String> {
    let (_, rest) = said.split_once("Cannot find package '").or(said.split_once("Cannot find module '"))?;
    let name = rest.split_once('\'')?.0;
    let is_plain = !name.starts_with(['.', '/', '-'])
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "@/._-".contains(it));
    is_plain
        .then(|| Vec::from_iter(name.split('/').take(if name.starts_with('@') { 2 } else { 1 })).join("/"))
}
