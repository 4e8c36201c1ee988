//! Listens to an editor and its agent, and finds what the daemon has to know of. It does no I/O.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};
use sidebench_executors::Environment;
use sidebench_store::random_hex;

use super::greeting::{SERVER_NAME, stdio_server};
use super::updates::text_of;
use super::{Line, was_steered};
use crate::{Happening, texts_in};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sender {
    Editor,
    Agent,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ProxiedSession {
    pub id: String,
    pub folder: String,
    /// What its MCP server uses as a token.
    pub secret: String,
    pub is_reopened: bool,
}

#[derive(Debug)]
pub enum Finding {
    /// The line opens a conversation in this folder, which can be given [`Line::with_server`].
    Opening { folder: String, secret: String },
    /// The daemon is to hear of this, and the line need not wait.
    Report(Arc<ProxiedSession>, Happening),
    /// The daemon is to hear of this before the line goes on.
    Hold(Arc<ProxiedSession>, Happening),
}

/// A request whose answer matters.
enum Pending {
    Opening {
        session_id: Option<String>,
        folder: String,
        secret: String,
    },
    Prompt(Arc<ProxiedSession>),
    Steering(Arc<ProxiedSession>, String),
    /// One of the agent's, with its method and parameters.
    OfEditor(Arc<ProxiedSession>, String, Value),
}

#[derive(Default)]
pub struct Tap {
    sessions: HashMap<String, Arc<ProxiedSession>>,
    /// The sessions that have had a prompt since they were opened. Until then an agent only replays history.
    prompted: HashSet<String>,
    /// The conversation of each subagent's session.
    parents: HashMap<String, String>,
    pending: HashMap<(Sender, String), Pending>,
    /// By terminal, the request that started its command.
    terminals: HashMap<String, String>,
}

impl Tap {
    pub fn hear(&mut self, sender: Sender, line: &Line) -> Option<Finding> {
        match (sender, line.method()) {
            (Sender::Editor, Some("session/new" | "session/fork")) => self.open(line, false),
            (Sender::Editor, Some("session/load" | "session/resume")) => self.open(line, true),
            (Sender::Editor, Some("session/prompt")) => self.prompt(line),
            (Sender::Editor, Some("_session/steering")) => self.steer(line),
            (Sender::Editor, Some(_)) => None,
            (Sender::Agent, Some(method)) => self.hear_agent(method, line),
            (Sender::Agent, None) => self.answer(Sender::Editor, line),
            (Sender::Editor, None) => self.answer(Sender::Agent, line),
        }
    }

    /// Ends the prompts that are open, because the agent has exited.
    pub fn end_prompts(&mut self, status: u8) -> Vec<(Arc<ProxiedSession>, Happening)> {
        let error = json!({ "message": format!("it exited with status {status} in the middle of its work") });
        let mut ends = Vec::new();
        for (_, pending) in self.pending.drain() {
            if let Pending::Prompt(session) = pending {
                ends.push((session, Happening::Stopped { result: Value::Null, error: Some(error.clone()) }));
            }
        }
        ends
    }

    /// The line that asks the agent to stop.
    pub fn cancellation(session: &ProxiedSession) -> String {
        format!(
            "{}\n",
            json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": { "sessionId": session.id } })
        )
    }

    fn open(&mut self, line: &Line, is_reopened: bool) -> Option<Finding> {
        let params = line.params();
        let folder = text(&params["cwd"])?;
        let session_id = text(&params["sessionId"]).filter(|_| is_reopened);
        self.prompted.retain(|id| Some(id) != session_id.as_ref());
        // An agent that has the conversation open still may keep its MCP server too.
        let known = session_id.as_ref().and_then(|id| self.sessions.get(id)).map(|it| it.secret.clone());
        let secret = known.or_else(|| Some(format!("sb_{}", random_hex::<32>().ok()?)))?;
        let opening = Pending::Opening { session_id, folder: folder.clone(), secret: secret.clone() };
        self.pending.insert((Sender::Editor, line.id()?), opening);
        let has_server = params["mcpServers"].as_array()?.iter().any(|server| server["name"] == SERVER_NAME);
        (!has_server).then_some(Finding::Opening { folder, secret })
    }

    fn words_in(&self, line: &Line) -> Option<(Arc<ProxiedSession>, String)> {
        let mut params = line.params();
        let session = self.sessions.get(params["sessionId"].as_str()?)?.clone();
        let mut texts = Vec::new();
        for block in params["prompt"].as_array_mut()?.drain(..) {
            let mentioned = text(&block["resource"]["uri"]);
            texts.extend(mentioned.or_else(|| serde_json::from_value(block).ok().map(text_of)));
        }
        Some((session, texts.join(" ")))
    }

    fn steer(&mut self, line: &Line) -> Option<Finding> {
        let (session, text) = self.words_in(line)?;
        self.pending.insert((Sender::Editor, line.id()?), Pending::Steering(session, text));
        None
    }

    fn prompt(&mut self, line: &Line) -> Option<Finding> {
        let (session, text) = self.words_in(line)?;
        self.prompted.insert(session.id.clone());
        self.pending.insert((Sender::Editor, line.id()?), Pending::Prompt(session.clone()));
        // An agent knows its own commands only at the very start of a prompt.
        let takes_news = !text.trim_start().starts_with('/');
        Some(Finding::Hold(session, Happening::Prompt { text, takes_news }))
    }

    fn hear_agent(&mut self, method: &str, line: &Line) -> Option<Finding> {
        let params = line.params();
        let session = self.prompted_session(params["sessionId"].as_str()?)?;
        if method == "session/update" {
            let update = &params["update"];
            if let Some(subagent) =
                text(&update["sessionId"]).filter(|_| update["sessionUpdate"] == "subagent_update")
            {
                self.parents.insert(subagent, session.id.clone());
            }
            return Some(Finding::Report(session, Happening::Update { params }));
        }
        let id = line.id()?;
        let finding = match method {
            "session/request_permission" => {
                Some(Finding::Report(session.clone(), Happening::Asked { params: params.clone() }))
            }
            "fs/write_text_file" => {
                let (path, content) = text(&params["path"]).zip(text(&params["content"]))?;
                Some(Finding::Hold(session.clone(), Happening::Writing { id: id.clone(), path, content }))
            }
            "terminal/create" => {
                let words = [texts_in(&params["command"]), texts_in(&params["args"])].concat();
                let cwd = text(&params["cwd"]).map(Into::into);
                Some(Finding::Hold(
                    session.clone(),
                    Happening::Starting { id: id.clone(), command: words.join(" "), cwd },
                ))
            }
            "elicitation/create"
            | "fs/read_text_file"
            | "terminal/wait_for_exit"
            | "terminal/output"
            | "terminal/release" => None,
            _ => return None,
        };
        self.pending.insert((Sender::Agent, id), Pending::OfEditor(session, method.into(), params));
        finding
    }

    fn prompted_session(&self, id: &str) -> Option<Arc<ProxiedSession>> {
        let id = self.parents.get(id).map_or(id, String::as_str);
        self.sessions.get(id).filter(|_| self.prompted.contains(id)).cloned()
    }

    fn has_open_prompt(&self, session: &ProxiedSession) -> bool {
        self.pending.values().any(|pending| matches!(pending, Pending::Prompt(open) if open.id == session.id))
    }

    fn answer(&mut self, asker: Sender, line: &Line) -> Option<Finding> {
        let id = line.id()?;
        match self.pending.remove(&(asker, id.clone()))? {
            Pending::Opening { session_id, folder, secret } => {
                let is_reopened = session_id.is_some();
                let id =
                    session_id.or(text(&line.result()["sessionId"])).filter(|_| line.error().is_none())?;
                self.sessions
                    .insert(id.clone(), Arc::new(ProxiedSession { id, folder, secret, is_reopened }));
                None
            }
            // A prompt that was sent on top of this one has begun the next invocation.
            Pending::Prompt(session) if self.has_open_prompt(&session) => None,
            Pending::Prompt(session) => Some(Finding::Hold(
                session,
                Happening::Stopped { result: line.result(), error: line.error() },
            )),
            Pending::Steering(session, text) => {
                was_steered(&line.result()).then_some(Finding::Report(session, Happening::Steered { text }))
            }
            Pending::OfEditor(session, method, params) => {
                self.editor_answered(session, id, &method, params, line)
            }
        }
    }

    fn editor_answered(
        &mut self,
        session: Arc<ProxiedSession>,
        id: String,
        method: &str,
        params: Value,
        line: &Line,
    ) -> Option<Finding> {
        let result = line.result();
        let failed = line.error().is_some();
        let happening = match method {
            "session/request_permission" => {
                Happening::Answered { params, option_id: text(&result["outcome"]["optionId"]) }
            }
            "elicitation/create" => {
                return Some(Finding::Report(session, Happening::Replied { params, result }));
            }
            "fs/read_text_file" => {
                let (path, content) = text(&params["path"]).zip(text(&result["content"]))?;
                return Some(Finding::Report(session, Happening::Read { path, content }));
            }
            "terminal/create" if !failed => {
                self.terminals.insert(text(&result["terminalId"])?, id);
                return None;
            }
            "fs/write_text_file" | "terminal/create" => Happening::Done { id, failed },
            "terminal/output" if result["exitStatus"].is_null() => return None,
            _ => Happening::Done { id: self.terminals.remove(params["terminalId"].as_str()?)?, failed },
        };
        Some(Finding::Hold(session, happening))
    }
}

impl Line<'_> {
    /// For the line of a [`Finding::Opening`].
    pub fn with_server(&self, program: &str, env: &Environment, secret: &str) -> Option<Vec<u8>> {
        self.with_item("mcpServers", &stdio_server(program, env, secret))
    }

    /// For the line of a prompt.
    pub fn with_news(&self, news: &str) -> Option<Vec<u8>> {
        self.with_item("prompt", &json!({ "type": "text", "text": format!("{news}\n\n") }))
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
