//! Resuming and cancelling. Each is stored first, and the run's driver then acts on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Comment, InvocationId, Options, Run, RunId, RunKind, RunReason, RunStatus, Token};

use super::Environment;
use super::attachments::{Attaching, Image, Selection};
use super::launch::check_prompt;
use super::options::check_options;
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
    /// It can be empty if there are comments or images, or a playbook has steps left.
    #[serde(default)]
    pub prompt: String,
    /// From a review.
    #[serde(default)]
    pub comments: Vec<Comment>,
    /// At most 8.
    #[serde(default)]
    pub images: Vec<Image>,
    #[serde(default)]
    pub selections: Vec<Selection>,
    /// The folder, from the root, in which a file that the prompt mentions with `@` is looked for first.
    pub cwd: Option<String>,
    /// The agent's `model`, `mode`, `effort` or other options, from `runs::abilities`. They hold from this prompt on.
    #[serde(default)]
    pub options: Options,
    /// Put the prompt into the turn that is under way, and do not queue it. If that cannot be done, it is `cannot_steer`.
    #[serde(default)]
    pub steer: bool,
    /// Only send the prompt to the run's agent. Otherwise a playbook then goes on with the steps that it has left.
    #[serde(default)]
    pub prompt_only: bool,
    /// As in a launch, whose `env` is remembered only until the daemon stops.
    pub env: Option<Environment>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelRequest {
    pub run_id: RunId,
    /// Cancels only if this invocation has not ended. One that is still queued goes alone.
    pub invocation_id: Option<InvocationId>,
}

impl ResumeRequest {
    /// One that has only words.
    pub fn of(run_id: RunId, prompt: String) -> Self {
        Self {
            run_id,
            prompt,
            comments: vec![],
            images: vec![],
            selections: vec![],
            cwd: None,
            options: Options::new(),
            steer: false,
            prompt_only: false,
            env: None,
        }
    }
}

impl Runs {
    /// Gives the id of the new invocation, or of the one that was steered.
    pub fn resume(self: &Arc<Self>, token: &Token, request: ResumeRequest) -> Result<InvocationId> {
        let ResumeRequest {
            run_id,
            prompt,
            comments,
            images,
            selections,
            cwd,
            options,
            steer,
            prompt_only,
            env,
        } = request;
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
        check_prompt(
            &prompt,
            &comments,
            !images.is_empty() || run.has_steps_left() && !prompt_only && !steer,
        )?;
        let work = self.executors.work_of(&run)?;
        if let Some(abilities) = self.abilities_in(&run)? {
            check_options(&run, &abilities, &options)?;
            if !images.is_empty() && !abilities.images {
                return Err(Error::invalid(
                    format!("{} takes no images", run.name()),
                    "Send the words alone.",
                ));
            }
        }
        let attaching =
            Attaching::check(&work, &selections, &images)?.with_mentions(&work, &prompt, cwd.as_deref());
        if steer {
            if !options.is_empty() {
                return Err(Error::invalid(
                    "options cannot change within a turn",
                    "Queue the prompt instead.",
                ));
            }
            return self.steer(&run, prompt, comments, &attaching);
        }
        Catalog::approved(&*self.workspace_of(&run)?, |catalog| {
            if let Some(name) = &run.agent {
                catalog.agent(name, &[])?;
            }
            Ok(())
        })?;
        let has_more = !comments.is_empty() || !images.is_empty() || !selections.is_empty();
        let prompt = Some(prompt.as_str()).filter(|prompt| !prompt.trim().is_empty() || has_more);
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
            db.set_extras(&invocation_id, &attaching.store(db, &run_id)?, &options)?;
            if prompt_only {
                db.set_prompt_only(&invocation_id)?;
            }
            db.save_run(&run).map(|()| run.id)
        });
        // Work that the agent took up by itself may be waiting to end.
        self.active.lock().wake(&run_id);
        queued.map(|_| invocation_id)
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
