//! Opening, invoking and closing the instances of a canvas.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Scope, Token, random_hex};
use sidebench_workspace::Workspace;

use crate::child::Cancelled;
use crate::contract::{Action, CLOSE, Declaration, INVOKE, Method, OPEN, OpenResult, RESERVED_PREFIX, Tool};
use crate::log::shortened;
use crate::session::Session;
use crate::slot::InUse;
use crate::state::Instance;
use crate::{Canvases, address, input};

const MOST_INSTANCES: usize = 8;
const INSTANCE_IDLE: Duration = Duration::from_mins(30);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenRequest {
    pub extension_id: String,
    /// It can be left out if the extension has only one canvas.
    pub canvas_id: Option<String>,
    /// It must fit the canvas's `inputSchema`. JSON that is no object is passed on too.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub input: Option<Value>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "OpenedCanvas")]
pub struct Opened {
    #[serde(flatten)]
    pub instance: Instance,
    /// For `canvas::invoke`.
    pub actions: Vec<Action>,
    /// For `canvas::call-tool`.
    pub tools: Vec<Tool>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InvokeRequest {
    pub instance_id: String,
    pub action: String,
    /// It must fit the action's `inputSchema`. JSON that is no object is passed on too.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub input: Option<Value>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invoked {
    /// Whatever the action returned.
    pub result: Value,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ClosedCanvas")]
pub struct Closed {
    /// False if it was not open.
    pub closed: bool,
    /// Set if the extension failed to close it, or did not answer. It is gone all the same.
    pub warning: Option<String>,
}

impl Canvases {
    pub fn open(
        &self,
        token: &Token,
        workspace: &Arc<Workspace>,
        OpenRequest { extension_id, canvas_id, input }: OpenRequest,
        cancelled: Cancelled,
    ) -> Result<Opened> {
        let session = self.session(workspace, &extension_id, cancelled)?;
        let canvas = session.canvas(canvas_id.as_deref())?;
        input::check(
            input.as_ref(),
            canvas.input_schema.as_ref(),
            &format!("the canvas {}", canvas.id),
            &session.log,
        )?;
        let now = session.store().now();
        let instance = Instance {
            instance_id: random_hex::<8>()?,
            root: workspace.root().into(),
            extension_id: session.extension.id.clone(),
            canvas_id: canvas.id.clone(),
            title: shortened(canvas.name()),
            status: None,
            url: None,
            opening: true,
            run_id: token.run_id.clone(),
            linked_run_id: None,
            opened_at: now,
            input,
            touched_at: now,
            calls: 0,
            linked_by: String::new(),
        };
        if let Some(run_id) = &token.run_id {
            session.follow(run_id)?;
        }
        let mut state = session.state.lock();
        if state.instances.iter().filter(|other| other.canvas_id == canvas.id).count() >= MOST_INSTANCES {
            let message =
                format!("{MOST_INSTANCES} instances of {} are open, which is the most", canvas.name());
            return Err(Error::new(
                Code::LimitReached,
                message,
                "Use one that canvas::list gives, or close one.",
            )
            .for_people("Use one that is open, or close one."));
        }
        state.instances.push(instance.clone());
        drop(state);
        session.announce();
        let instance = session.complete_opening(&instance, cancelled)?;
        Ok(Opened { instance, actions: canvas.actions.clone(), tools: session.declared.tools.clone() })
    }

    pub fn invoke(&self, token: &Token, request: InvokeRequest, cancelled: Cancelled) -> Result<Invoked> {
        let InvokeRequest { instance_id, action, input } = request;
        if action.starts_with(RESERVED_PREFIX) {
            let message = format!("no action's name starts with {RESERVED_PREFIX}");
            return Err(Error::invalid(message, "Use canvas::open and canvas::close.")
                .for_people("Open or close the canvas itself."));
        }
        let (session, instance) = self.open_instance(token, &instance_id)?;
        let session = InUse::once_ready(session, cancelled)?;
        let actions = &session.canvas(Some(&instance.canvas_id))?.actions;
        let declared = actions.iter().find(|each| each.name == action).ok_or_else(|| {
            unknown(
                format!("{} has no action {action:?}", instance.title),
                actions.iter().map(|action| &action.name),
            )
        })?;
        input::check(
            input.as_ref(),
            declared.input_schema.as_ref(),
            &format!("the action {action}"),
            &session.log,
        )?;
        Ok(Invoked { result: session.call(INVOKE, &instance, Some(&action), input, cancelled)? })
    }

    pub fn close(&self, token: &Token, instance_id: &str) -> Closed {
        let found = self.instance(token, instance_id).ok();
        match found.and_then(|(session, _)| Some((session.remove(instance_id)?, session))) {
            // The caller that is opening the instance sees that it has gone, and sends the close.
            Some((instance, _)) if instance.opening => Closed { closed: true, warning: None },
            Some((instance, session)) => {
                Closed { closed: true, warning: session.send_close(&instance).err().map(|it| it.message) }
            }
            None => Closed { closed: false, warning: None },
        }
    }

    pub fn touch(&self, token: &Token, instance_id: &str) -> Result<Instance> {
        let (session, instance) = self.instance(token, instance_id)?;
        session.change(instance_id, |it| it.touched_at = session.store().now());
        Ok(instance)
    }

    pub(crate) fn instance(&self, token: &Token, id: &str) -> Result<(Arc<Session>, Instance)> {
        let mut all = self.visible_instances(token).into_iter();
        all.find(|(_, instance)| instance.instance_id == id).ok_or_else(|| {
            let hint = "It was closed, or its extension ended. canvas::list gives those that are open.";
            Error::new(Code::UnknownTarget, format!("there is no canvas instance {id:?}"), hint)
                .for_people("It was closed, or its extension ended.")
        })
    }

    pub(crate) fn open_instance(&self, token: &Token, id: &str) -> Result<(Arc<Session>, Instance)> {
        let (session, instance) = self.instance(token, id)?;
        if instance.opening {
            Err(Error::new(
                Code::UnknownTarget,
                format!("{} is still opening", instance.title),
                "Wait for that.",
            ))
        } else {
            Ok((session, instance))
        }
    }

    /// The instances, oldest first, each as this token may see it.
    pub(crate) fn visible_instances(&self, token: &Token) -> Vec<(Arc<Session>, Instance)> {
        let mut all = Vec::new();
        for session in self.sessions().into_iter().filter(|session| session.admits(token)) {
            for mut instance in session.instances() {
                instance.url.take_if(|_| !token.scopes.contains(&Scope::Host));
                all.push((session.clone(), instance));
            }
        }
        all.sort_by_key(|(_, instance)| instance.opened_at);
        all
    }
}

pub(crate) fn unknown<'a>(message: String, known: impl Iterator<Item = &'a String>) -> Error {
    let hint = match Vec::from_iter(known.map(String::as_str)).join(", ") {
        names if names.is_empty() => "It has none.".into(),
        names => format!("It has: {}.", shortened(&names)),
    };
    Error::new(Code::UnknownTarget, message, hint)
}

impl InUse {
    fn canvas(&self, id: Option<&str>) -> Result<&Declaration> {
        let all = &self.declared.canvases;
        let name = &self.extension.id;
        let refuse = |message| unknown(message, all.iter().map(|canvas| &canvas.id));
        match (id, &all[..]) {
            (None, [only]) => Ok(only),
            (None, []) => Err(refuse(format!("the extension {name} has no canvas"))),
            (None, _) => Err(Error {
                code: Code::InvalidRequest,
                ..refuse(format!("the extension {name} has several canvases, and canvas_id is missing"))
            }),
            (Some(id), _) => all
                .iter()
                .find(|it| it.id == id)
                .ok_or_else(|| refuse(format!("the extension {name} has no canvas {id:?}"))),
        }
    }
}

impl Session {
    /// Makes the open call for an instance that is listed as opening.
    pub(crate) fn complete_opening(&self, instance: &Instance, cancelled: Cancelled) -> Result<Instance> {
        let id = &instance.instance_id;
        let is_unwanted = || cancelled() || self.state.lock().instance(id).is_none();
        let opened =
            self.call(OPEN, instance, None, instance.input.clone(), &is_unwanted).and_then(|result| {
                let OpenResult { url, title, status } = self.read_open_result(result)?;
                let opened = self.change(id, |it| {
                    it.title = title
                        .filter(|title| !title.trim().is_empty())
                        .map_or(it.title.clone(), |title| shortened(&title));
                    (it.url, it.status, it.opening) = (url, status.as_deref().map(shortened), false);
                });
                opened.ok_or_else(|| {
                    Error::new(Code::Stale, "it was closed while it was opening", "Open it again.")
                })
            });
        match &opened {
            Ok(Instance { url, title, status, .. }) => {
                let mut data = self.naming(instance);
                (data["url"], data["title"], data["status"]) = (json!(url), json!(title), json!(status));
                self.send_event("session.canvas.opened", data);
                self.announce();
            }
            Err(_) => self.abandon(instance),
        }
        opened
    }

    fn read_open_result(&self, result: Value) -> Result<OpenResult> {
        let result: Option<OpenResult> = serde_path_to_error::deserialize(result).map_err(|error| {
            self.child.failure(&format!("gave an answer to canvas.open that is not understood: {error}"))
        })?;
        let mut result = result.unwrap_or_default();
        result.url.take_if(|url| url.is_empty());
        if let Some(url) = &result.url {
            address::check(url, &self.shared.host.is_own_port).map_err(|fault| {
                self.child.failure(&format!("gave the URL {}, which {fault}", shortened(url)))
            })?;
        }
        Ok(result)
    }

    /// Gives up on an instance. The extension may have started a server for it, which stops only on a close or with the
    /// extension.
    fn abandon(&self, instance: &Instance) {
        self.remove(&instance.instance_id);
        let is_unanswered =
            self.send_close(instance).is_err_and(|error| !matches!(error.code, Code::Extensions(_)));
        if !is_unanswered || self.child.ending().is_some() {
            return;
        }
        let state = self.state.lock();
        if state.instances.is_empty() {
            self.child.end(
                self.child.failure("was ended, since it did not answer the close of an abandoned instance"),
            );
        } else {
            let leak = format!("The abandoned instance {} may have leaked.", instance.instance_id);
            self.log.warn_once(leak + " The extension was not ended, since it has others open.");
        }
    }

    /// Removes an instance. That is announced before the close is sent, so that the page leaves the server before it
    /// stops.
    fn remove(&self, id: &str) -> Option<Instance> {
        let mut state = self.state.lock();
        let instance = state.instances.extract_if(.., |instance| instance.instance_id == id).next()?;
        state.used_at = self.store().now();
        drop(state);
        self.announce();
        Some(instance)
    }

    fn send_close(&self, instance: &Instance) -> Result<()> {
        let closed = self.call(CLOSE, instance, None, None, &|| false);
        self.send_event("session.canvas.closed", self.naming(instance));
        let is_news = |_: &&Error| self.child.ending().is_none();
        if let Some(error) = closed.as_ref().err().filter(is_news) {
            self.log.note("warning", &format!("Closing {}: {error}", instance.title));
        }
        closed.map(drop)
    }

    pub(crate) fn close_untouched(self: &Arc<Self>) {
        let since = self.store().now().minus(INSTANCE_IDLE);
        let untouched =
            self.instances().into_iter().filter(|it| it.touched_at <= since && it.calls == 0 && !it.opening);
        for instance in untouched.filter_map(|instance| self.remove(&instance.instance_id)) {
            self.log.note("info", &format!("{} was closed, after 30 minutes untouched.", instance.title));
            let session = self.clone();
            thread::spawn(move || session.send_close(&instance));
        }
    }

    /// Moves the instances and the runs of the child that this one replaces. Gives the instances, to be opened again.
    pub(crate) fn take_over(&self, old: &Self) {
        let runs = std::mem::take(&mut old.state.lock().runs);
        let prompts = std::mem::take(&mut old.state.lock().prompts);
        let mut state = self.state.lock();
        state.runs = runs;
        state.prompts.extend(prompts);
    }

    pub(crate) fn change(&self, id: &str, edit: impl FnOnce(&mut Instance)) -> Option<Instance> {
        self.state.lock().instance(id).map(|instance| {
            edit(instance);
            instance.clone()
        })
    }

    fn naming(&self, instance: &Instance) -> Value {
        json!({ "extensionId": self.extension.id, "canvasId": instance.canvas_id, "instanceId": instance.instance_id })
    }

    fn call(
        &self,
        method: Method,
        instance: &Instance,
        action: Option<&str>,
        input: Option<Value>,
        cancelled: Cancelled,
    ) -> Result<Value> {
        let mut params = self.naming(instance);
        let id = &instance.instance_id;
        params["sessionId"] = json!(self.id);
        params["host"] = json!({ "capabilities": { "canvases": true } });
        params["session"] = json!({ "workingDirectory": self.workspace.root() });
        if let Some(action) = action {
            params["actionName"] = action.into();
        }
        if let Some(input) = input {
            params["input"] = input;
        }
        self.change(id, |it| it.calls += 1);
        let answer = self.child.request(method, params, cancelled);
        self.change(id, |it| (it.calls, it.touched_at) = (it.calls - 1, self.store().now()));
        answer
    }
}
