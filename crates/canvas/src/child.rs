//! An extension's process: writing to it, waiting for its answers, and how it ended.

use std::collections::HashMap;
use std::io::Write;
use std::process::ChildStdin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Store, random_hex};

use crate::contract::{Declared, Method};
use crate::discovery::Transport;
use crate::wire::{frames, lines};

const READY_LIMIT: Duration = Duration::from_secs(30);
/// How often a waiter looks again, since neither the injected clock nor a caller that hangs up wakes it.
const POLL: Duration = Duration::from_millis(25);

/// Says whether the caller has stopped waiting.
pub(crate) type Cancelled<'a> = &'a dyn Fn() -> bool;

pub(crate) struct Child {
    extension_id: String,
    transport: Transport,
    store: Arc<Store>,
    ready_by: sidebench_store::Time,
    /// Dropping the input ends the process, and all that it started.
    input: Mutex<Option<ChildStdin>>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    declared: Option<Arc<Declared>>,
    /// The answer to each request, by its id, for as long as someone waits for it.
    answers: HashMap<String, Option<Result<Value>>>,
    /// The first reason to end is the one that counts.
    ending: Option<Error>,
    has_exited: bool,
}

impl Child {
    pub(crate) fn new(
        extension_id: String,
        transport: Transport,
        store: Arc<Store>,
        input: ChildStdin,
    ) -> Self {
        Self {
            extension_id,
            transport,
            ready_by: store.now().plus(READY_LIMIT),
            store,
            input: Mutex::new(Some(input)),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// An error of the form "the extension NAME `what`".
    pub(crate) fn failure(&self, what: &str) -> Error {
        let id = &self.extension_id;
        let hint = format!("canvas::logs, or `sidebench canvas logs {id}`, has all that it printed.");
        Error::new(Code::InternalError, format!("the extension {id} {what}"), hint)
            .for_people(format!("`sidebench canvas logs {id}` has all that it printed."))
    }

    /// Does not wait for a child that has stopped reading, because its supervisor takes all input.
    pub(crate) fn write(&self, message: Value) {
        let text = match self.transport {
            Transport::Sdk => {
                let mut whole = json!({ "jsonrpc": "2.0" });
                for (name, value) in message.as_object().into_iter().flatten() {
                    whole[name] = value.clone();
                }
                frames::encode(&whole)
            }
            Transport::Lines => lines::encode(message),
        };
        // A failed write is ignored, since the reader reports why the child has gone.
        for input in self.input.lock().iter_mut() {
            let _ = input.write_all(text.as_bytes());
        }
    }

    pub(crate) fn request(&self, method: Method, params: Value, cancelled: Cancelled) -> Result<Value> {
        self.exchange(method, cancelled, |id| {
            let mut request = json!({ "id": id, "method": method.name, "params": params });
            if self.transport == Transport::Lines {
                request["type"] = "request".into();
            }
            self.write(request);
        })
    }

    /// Has `ask` send something under a new id, and waits until that id is [answered](Self::answer).
    pub(crate) fn exchange(
        &self,
        method: Method,
        cancelled: Cancelled,
        ask: impl FnOnce(&str),
    ) -> Result<Value> {
        let id = random_hex::<8>()?;
        let deadline = self.store.now().plus(method.limit);
        self.state.lock().answers.insert(id.clone(), None);
        ask(&id);
        let answer = self.wait(cancelled, |state| {
            let late = || {
                self.failure(&format!("did not answer {} within {} s", method.name, method.limit.as_secs()))
            };
            let answer = state.answers.get_mut(&id).and_then(Option::take);
            answer.or_else(|| (self.store.now() >= deadline).then(|| Err(late())))
        });
        self.state.lock().answers.remove(&id);
        answer
    }

    /// Delivers the answer to a request. Says whether anyone was waiting for it.
    pub(crate) fn answer(&self, id: &Value, answer: Result<Value>) -> bool {
        let mut state = self.state.lock();
        let is_awaited =
            id.as_str().and_then(|id| state.answers.get_mut(id)).map(|it| *it = Some(answer)).is_some();
        self.changed.notify_all();
        is_awaited
    }

    pub(crate) fn declare(&self, declared: Declared) {
        self.state.lock().declared = Some(Arc::new(declared));
        self.changed.notify_all();
    }

    pub(crate) fn declared(&self) -> Option<Arc<Declared>> {
        self.state.lock().declared.clone()
    }

    pub(crate) fn await_ready(&self, cancelled: Cancelled) -> Result<Arc<Declared>> {
        let must_look = || {
            self.end_if_late();
            cancelled()
        };
        self.wait(&must_look, |state| state.declared.clone().filter(|_| state.ending.is_none()).map(Ok))
    }

    pub(crate) fn end_if_late(&self) {
        if self.declared().is_none() && self.store.now() >= self.ready_by {
            let first = if self.transport == Transport::Sdk { "call joinSession" } else { "send ready" };
            self.end(self.failure(&format!("did not {first} within {} s", READY_LIMIT.as_secs())));
        }
    }

    fn wait<T>(
        &self,
        cancelled: Cancelled,
        mut look: impl FnMut(&mut State) -> Option<Result<T>>,
    ) -> Result<T> {
        loop {
            let mut state = self.state.lock();
            if let Some(outcome) = look(&mut state).or_else(|| state.ending.clone().map(Err)) {
                return outcome;
            }
            self.changed.wait_for(&mut state, POLL);
            drop(state);
            if cancelled() {
                return Err(Error::new(Code::Stale, "the call was cancelled", "Call it again."));
            }
        }
    }

    /// Ends the process, unless it is ending already. Says whether `why` is the reason that counts.
    pub(crate) fn end(&self, why: Error) -> bool {
        let mut state = self.state.lock();
        let is_first = state.ending.is_none();
        state.ending.get_or_insert(why);
        drop(state);
        self.changed.notify_all();
        self.input.lock().take();
        is_first
    }

    pub(crate) fn ending(&self) -> Option<Error> {
        self.state.lock().ending.clone()
    }

    pub(crate) fn note_exit(&self) {
        self.state.lock().has_exited = true;
        self.changed.notify_all();
    }

    pub(crate) fn has_exited(&self) -> bool {
        self.state.lock().has_exited
    }

    /// Returns once the process and all that it started are gone. Call [`Self::end`] first.
    pub(crate) fn await_exit(&self) {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.has_exited);
    }
}
