//! Resuming, answering and cancelling. Each is stored first, and the run's driver then acts on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Comment, InvocationId, MessageBody, Run, RunId, RunKind, RunReason, RunStatus, Token};

use super::Environment;
use super::launch::check_prompt;
use super::permissions::choose;
use crate::Runs;
use crate::attach::end_runs_without_process;
use crate::definitions::Catalog;
use crate::state::{Step, advance, change, enqueue};

const POLL: Duration = Duration::from_millis(20);
/// Longer than an agent or a command is given to end by itself, and then to be killed.
const CANCEL_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeRequest {
    pub run_id: RunId,
    /// It can be empty if there are comments, or a playbook has steps left.
    #[serde(default)]
    pub prompt: String,
    /// From a review.
    #[serde(default)]
    pub comments: Vec<Comment>,
    /// Only send the prompt to the run's agent. Otherwise a playbook then goes on with the steps that it has left.
    #[serde(default)]
    pub prompt_only: bool,
    /// As in a launch, whose `env` is remembered only until the daemon stops.
    pub env: Option<Environment>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    pub run_id: RunId,
    /// Of the run's `pending_permission`.
    pub request_id: String,
    /// Allows or rejects it this once.
    pub allow: Option<bool>,
    /// In place of `allow`, one of the request's own options.
    pub option_id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelRequest {
    pub run_id: RunId,
    /// Cancels only if this invocation has not ended. One that is still queued goes alone.
    pub invocation_id: Option<InvocationId>,
}

impl Runs {
    /// Gives the new invocation's id.
    pub fn resume(
        self: &Arc<Self>,
        token: &Token,
        ResumeRequest { run_id, prompt, comments, prompt_only, env }: ResumeRequest,
    ) -> Result<InvocationId> {
        let run = self.find(token, &run_id)?;
        if run.kind != RunKind::Launched {
            let hint = "Go on in the terminal or program that started it.";
            return Err(Error::new(
                Code::NotLaunched,
                format!("Sidebench did not launch the run {:?}", run.title),
                hint,
            ));
        }
        if run.agent.is_none() && prompt_only {
            return Err(Error::invalid(
                "no agent has taken part in this run yet",
                "Send the prompt to a new run.",
            ));
        }
        if run.agent.is_none() && !run.has_steps_left() {
            return Err(Error::invalid(
                "the playbook has no step left, and no agent to talk to",
                "Launch it again.",
            ));
        }
        check_prompt(&prompt, &comments, run.has_steps_left() && !prompt_only)?;
        self.executors.work_of(&run)?;
        Catalog::approved(&*self.workspace_of(&run)?, |catalog| {
            if let Some(name) = &run.agent {
                catalog.agent(name, &[])?;
            }
            Ok(())
        })?;
        let prompt = Some(prompt.as_str()).filter(|prompt| !prompt.trim().is_empty() || !comments.is_empty());
        self.await_cancellation(&run_id)?;
        let mut invocation_id = InvocationId::from("");
        let queued = self.scheduling(env, |db| {
            let mut run = db.stored_run(&run_id)?;
            if run.status == RunStatus::Cancelling {
                return Err(Error::new(
                    Code::RunActive,
                    "the run is still being cancelled",
                    "Resume it once it has ended.",
                ));
            }
            if run.is_discarded() {
                return Err(Error::new(Code::Stale, "the run has just been discarded", "Launch a new run."));
            }
            invocation_id = enqueue(db, &mut run, prompt, &comments)?;
            if prompt_only {
                db.set_prompt_only(&invocation_id)?;
            }
            db.save_run(&run).map(|()| run.id)
        });
        queued.map(|_| invocation_id)
    }

    pub fn answer(
        &self,
        token: &Token,
        AnswerRequest { run_id, request_id, allow, option_id }: AnswerRequest,
    ) -> Result<()> {
        self.find(token, &run_id)?;
        let chosen = change(&self.store, &run_id, |db, run| {
            let request = run
                .pending_permission
                .clone()
                .filter(|request| request.request_id == request_id)
                .ok_or_else(|| {
                Error::new(
                    Code::Stale,
                    format!("the run is not waiting on request {request_id}"),
                    "It was answered or withdrawn. runs::get gives the current one.",
                )
                .for_people("It was answered or withdrawn.")
            })?;
            let chosen = match (allow, &option_id) {
                (Some(allow), None) => {
                    Some(choose(&request.options, allow)).filter(|chosen| chosen.is_some() || !allow)
                }
                (_, Some(id)) => {
                    let mut options = request
                        .options
                        .iter()
                        .filter(|option| allow.is_none_or(|allow| allow == option.kind.allows()));
                    options.find(|option| option.id == *id).map(Some)
                }
                (None, None) => None,
            };
            let chosen = chosen.ok_or_else(|| {
                let ids: Vec<&str> = request.options.iter().map(|option| option.id.as_str()).collect();
                Error::invalid(
                    "that is not an answer which the agent offers",
                    format!("Send allow, or an option_id of: {}.", ids.join(", ")),
                )
                .only_for_programs()
            })?;
            let allowed = chosen.is_some_and(|option| option.kind.allows());
            db.add_message(
                run,
                &MessageBody::Permission {
                    title: request.title.clone(),
                    allowed,
                    by: Some(token.name.clone()),
                },
            )?;
            advance(db, run, Step::Answer).map(|_| chosen.cloned())
        })?;
        self.active.lock().pass_answer(&run_id, request_id, chosen);
        Ok(())
    }

    /// Tells a run to stop. A run that has ended keeps its status, but loses what it left running.
    pub fn cancel(
        &self,
        token: &Token,
        CancelRequest { run_id, invocation_id }: CancelRequest,
    ) -> Result<()> {
        let run = self.find(token, &run_id)?;
        if invocation_id.as_ref().is_none_or(|id| *id == run.invocation_id && !run.status.has_ended()) {
            self.dismiss(&run_id)?;
        }
        if run.status.has_ended() && invocation_id.is_none() {
            return Ok(());
        }
        change(&self.store, &run_id, |db, run| {
            if let Some(id) = &invocation_id {
                if !db.invocations(&run.id)?.iter().any(|each| each.id == *id && !each.status.has_ended()) {
                    let hint = "Nothing was cancelled. runs::get gives the current one.";
                    return Err(Error::new(
                        Code::Stale,
                        format!("the invocation {id} is not under way"),
                        hint,
                    )
                    .for_people("Nothing was cancelled."));
                }
                if *id != run.invocation_id {
                    return db.set_invocation_status(id, RunStatus::Cancelled);
                }
            }
            if advance(db, run, Step::Cancel)? {
                run.reason = Some(RunReason::new("cancelled", format!("Cancelled by {}.", token.name)));
            }
            // Sidebench cannot end these programs. It only stops crediting them, and takes their tokens.
            if matches!(run.kind, RunKind::Attached | RunKind::Connected) {
                advance(db, run, Step::Finish)?;
            }
            Ok(())
        })?;
        self.active.lock().wake(&run_id);
        Ok(())
    }

    /// Ends an agent that is being kept for a follow-up, and the background jobs that have outlived its invocation.
    pub(crate) fn dismiss(&self, run_id: &RunId) -> Result<()> {
        let is_between_invocations = |run: Run| run.status.has_ended() || run.status == RunStatus::Queued;
        let deadline = Instant::now() + CANCEL_PATIENCE;
        while is_between_invocations(self.store.read(|db| db.stored_run(run_id))?)
            && self.active.lock().dismiss(run_id)
            && Instant::now() < deadline
        {
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Gives a run that is being cancelled the time that it needs to end.
    pub fn await_cancellation(&self, run_id: &RunId) -> Result<()> {
        let deadline = Instant::now() + CANCEL_PATIENCE;
        while self.store.read(|db| db.stored_run(run_id))?.status == RunStatus::Cancelling
            && Instant::now() < deadline
        {
            std::thread::sleep(POLL);
            end_runs_without_process(&self.store)?;
        }
        Ok(())
    }
}
