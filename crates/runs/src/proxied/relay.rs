//! Turns what happens in a proxied conversation into a run: its invocations, its evidence and its transcript.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use sidebench_error::{Error, Result};
use sidebench_process::Process;
use sidebench_store::{Db, MessageBody, Run, RunKind, RunReason, RunStatus, Time, Token, random_hex};
use sidebench_workspace::Workspace;

use super::{Happening, RelayAnswer, RelayRequest, Relayed};
use crate::acp::{AgentUpdate, RpcError, Stopped};
use crate::attach::{identify, is_run_of, new_run, process_lives, token_of};
use crate::evidence::ToolCallTracker;
use crate::launched::answered_question;
use crate::state::{Step, advance, change, take_prompt};
use crate::transcript::Transcript;
use crate::{Runs, briefing};

const LEAST_SECRET_BYTES: usize = 32;

/// One request's work on its run.
struct Relay<'a> {
    runs: &'a Runs,
    request: &'a RelayRequest,
    /// Whose editor it is.
    person: &'a str,
    run: Run,
    tracker: Arc<Mutex<ToolCallTracker>>,
    transcript: Transcript,
    news: Vec<String>,
}

impl Runs {
    pub fn relay(
        &self,
        token: &Token,
        workspace: &Workspace,
        mut request: RelayRequest,
    ) -> Result<RelayAnswer> {
        if request.secret.as_ref().is_some_and(|secret| secret.len() < LEAST_SECRET_BYTES) {
            return Err(Error::invalid("secret is under 32 bytes", "Send a longer random one."));
        }
        let Some(run) = self.proxied_run(workspace, &request)? else { return Ok(RelayAnswer::default()) };
        let events = std::mem::take(&mut request.events);
        let tracker = self.tracker(&run)?;
        // The daemon may have started in the middle of the invocation.
        if !run.status.has_ended() {
            tracker.lock().begin(run.author())?;
        }
        let transcript = Transcript::new(self.store.clone(), tracker.lock().transcript_bytes);
        let mut relay = Relay {
            runs: self,
            request: &request,
            person: &token.name,
            run,
            tracker,
            transcript,
            news: vec![],
        };
        if request.after_gap {
            let text =
                "Sidebench could not be reached for a while, so a part of this transcript is missing.".into();
            relay.transcript.add(MessageBody::Notice { text });
        }
        for event in events {
            // The conversation goes on whatever fails here, so its end must still be heard.
            if let Err(error) = relay.take(event) {
                tracing::warn!("a part of run {} could not be recorded: {error}", relay.run.id);
            }
        }
        relay.end_late_work()?;
        relay.flush()?;
        Ok(RelayAnswer {
            cancelling: self.store.read(|db| db.stored_run(&relay.run.id))?.status == RunStatus::Cancelling,
            run_id: Some(relay.run.id),
            news: (!relay.news.is_empty()).then(|| relay.news.join("\n\n")),
        })
    }

    /// A conversation becomes a run with its first prompt, since editors open many that never get one.
    fn proxied_run(&self, workspace: &Workspace, request: &RelayRequest) -> Result<Option<Run>> {
        let process = sidebench_process::find(request.pid).ok_or_else(|| {
            Error::invalid("pid is not a living process", "Send the id of the process that relays.")
                .only_for_programs()
        })?;
        let is_of_workspace = |run: &Run| (run.kind, run.workspace) == (RunKind::Proxied, workspace.id());
        let mut known = self.store.read(|db| db.runs_of_session(&request.session_id))?;
        known.retain(|run| is_of_workspace(run) && run.agent.as_ref() == Some(&request.agent));
        if let Some(own) = known.iter().find(|run| is_run_of(run, &process)) {
            return Ok(Some(own.clone()));
        }
        if !request.events.iter().any(|event| matches!(event.what, Happening::Prompt { .. })) {
            return Ok(None);
        }
        // Before the first scan has ended, the agent's first write to a file could not be undone.
        workspace.recorder().await_baseline();
        let is_free = |run: &Run| request.reopened && (run.status.has_ended() || !process_lives(run));
        let earlier = known.into_iter().find(is_free);
        self.store.write(|db| adopt_or_add(db, workspace, request, &process, earlier).map(Some))
    }
}

fn adopt_or_add(
    db: &Db,
    workspace: &Workspace,
    request: &RelayRequest,
    process: &Process,
    earlier: Option<Run>,
) -> Result<Run> {
    let mut run = match earlier {
        Some(run) => db.stored_run(&run.id)?,
        None => new_run(db, workspace.id(), &random_hex::<8>()?, RunKind::Proxied, &request.agent, None)?,
    };
    run.process = Some(identify(process));
    run.agent = Some(request.agent.clone());
    run.session_id = Some(request.session_id.clone());
    db.save_run(&run).map(|()| run)
}

fn is_work(what: &Happening) -> bool {
    match what {
        Happening::Update { params } => params["update"]["toolCallId"].is_string(),
        Happening::Asked { .. } | Happening::Writing { .. } | Happening::Starting { .. } => true,
        _ => false,
    }
}

impl Relay<'_> {
    fn take(&mut self, Relayed { at, what }: Relayed) -> Result<()> {
        // What an agent does after its turn is added to the last invocation.
        if self.run.status.has_ended() && is_work(&what) {
            self.tracker.lock().begin(self.run.author())?;
        }
        match what {
            Happening::Prompt { text, takes_news } => self.begin(&text, takes_news),
            Happening::Stopped { .. } if self.run.status.has_ended() => Ok(()),
            Happening::Steered { text } => {
                self.transcript.add(MessageBody::Prompt {
                    text,
                    comments: vec![],
                    attachments: vec![],
                    steered: true,
                });
                Ok(())
            }
            Happening::Replied { params, result } => {
                if let AgentUpdate::QuestionAsk(asked) = self.parse("elicitation/create", params) {
                    self.transcript.add(answered_question(asked, &result, self.person));
                }
                Ok(())
            }
            Happening::Update { params } => {
                let update = self.parse("session/update", params);
                self.transcript.hear(update, &self.request.agent, &self.tracker, at)
            }
            Happening::Asked { params } => match self.parse("session/request_permission", params) {
                AgentUpdate::PermissionAsk(asked) => self.tracker.lock().hold(asked.call, at).map(drop),
                _ => Ok(()),
            },
            Happening::Answered { params, option_id } => self.answer(params, option_id.as_deref(), at),
            Happening::Read { path, content } => self.tracker.lock().note_editor_read(&path, &content),
            Happening::Writing { id, path, content } => {
                self.tracker.lock().expect_editor_write(&id, &path, content)
            }
            Happening::Starting { id, command, cwd } => {
                self.tracker.lock().expect_editor_command(&id, &command, cwd)
            }
            Happening::Done { id, failed } => {
                self.transcript.extend(self.tracker.lock().end_editor_call(&id, failed)?);
                Ok(())
            }
            Happening::Stopped { result, error } => self.end(result, error),
        }
    }

    fn end_late_work(&mut self) -> Result<()> {
        let mut tracker = self.tracker.lock();
        if self.run.status.has_ended() && tracker.is_between_calls() {
            self.transcript.extend(tracker.finish()?);
        }
        Ok(())
    }

    fn parse(&self, method: &str, params: Value) -> AgentUpdate {
        let other =
            params["sessionId"].as_str().filter(|id| *id != self.request.session_id).map(str::to_owned);
        let update = AgentUpdate::parse(method, Some(Value::Null), params);
        match other {
            Some(subagent) => update.of_subagent(subagent),
            None => update,
        }
    }

    fn begin(&mut self, prompt: &str, takes_news: bool) -> Result<()> {
        let store = &self.runs.store;
        self.transcript.extend(self.tracker.lock().finish()?);
        self.flush()?;
        self.transcript = Transcript::new(store.clone(), 0);
        self.run = take_prompt(store, &self.run.id, prompt)?;
        if let Some(secret) = &self.request.secret {
            store.write(|db| db.reissue_token(&token_of(&self.run, &self.run.token_id), secret))?;
        }
        self.tracker.lock().begin(self.run.author())?;
        self.tracker.lock().note_idle()?;
        self.runs.choose_attribution(&self.run, self.request)?;
        if takes_news {
            self.news = briefing::before_prompt(self.runs, &self.tracker.lock(), &self.run)?;
        }
        Ok(())
    }

    fn answer(&mut self, params: Value, option_id: Option<&str>, at: Time) -> Result<()> {
        let AgentUpdate::PermissionAsk(asked) = self.parse("session/request_permission", params) else {
            return Ok(());
        };
        let chosen = asked.options.iter().find(|option| Some(option.id.as_str()) == option_id);
        let allowed = chosen.is_some_and(|option| option.kind.allows());
        let mut tracker = self.tracker.lock();
        let id = asked.call.id.clone();
        let title = tracker.hold(asked.call, at)?.describe(&tracker.workspace).title;
        if chosen.is_some() {
            self.transcript.add(MessageBody::Permission { title, allowed, by: Some(self.person.into()) });
        }
        tracker.release(&id, allowed)
    }

    /// Every write is credited and checked before the invocation counts as ended.
    fn end(&mut self, result: Value, error: Option<Value>) -> Result<()> {
        let finished = self.tracker.lock().finish().map(|repairs| self.transcript.extend(repairs));
        let flushed = self.flush();
        let name = &self.request.agent;
        let (step, reason) =
            match error.map(|error| serde_json::from_value::<RpcError>(error).unwrap_or_default()) {
                Some(error) => {
                    let message = format!("{name} reported an error: {}.", error.describe());
                    (Step::Fail, Some(RunReason::new("agent_error", message)))
                }
                None => match Stopped::parse(result) {
                    Stopped::Done => (Step::Finish, None),
                    Stopped::Cancelled => {
                        (Step::Cancel, Some(RunReason::new("cancelled", "Cancelled in the editor.")))
                    }
                    Stopped::Short { code, why } => {
                        (Step::Fail, Some(RunReason::new(code, format!("{name} {why}."))))
                    }
                },
            };
        self.run = change(&self.runs.store, &self.run.id, |db, run| {
            run.reason = run.reason.take().or(reason);
            advance(db, run, step)?;
            // A run that is being cancelled has stopped by now.
            advance(db, run, Step::Finish)?;
            Ok(run.clone())
        })?;
        self.tracker.lock().workspace.recorder().record_destroyed().and(finished).and(flushed)
    }

    fn flush(&mut self) -> Result<()> {
        self.transcript.flush(&self.run)?;
        self.tracker.lock().transcript_bytes = self.transcript.bytes();
        Ok(())
    }
}
