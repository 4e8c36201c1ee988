//! Runs as callers see them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_executors::Capabilities;
use sidebench_journal::{BlameRange, BlameRequest, blame};
use sidebench_store::{
    Access, AgentPrompt, AttentionState, Db, Invocation, LineRange, Message, PermissionRequest, PlannedStep,
    Question, Run, RunFile, RunFilter, RunId, RunStatus, Token, WorkStatus, WorkspaceId,
};

use crate::attach::end_runs_without_process;
use crate::left_to_apply::review_workspace;
use crate::naming::runs_named;
use crate::state::title_of;
use crate::{Runs, WorkState};

const MAX_RUNS: u32 = 500;
const MAX_MESSAGES: u32 = 1000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Run")]
pub struct RunDetails {
    #[serde(flatten)]
    pub run: Run,
    /// Oldest first.
    pub invocations: Vec<Invocation>,
    pub pending_permission: Option<PermissionRequest>,
    /// `runs::answer` answers it. A run waits on one request or question at a time.
    pub pending_question: Option<Question>,
    /// A playbook's.
    pub steps: Vec<StepProgress>,
    /// What it wrote, and then what it only read; at most 1,000.
    pub files: Vec<RunFile>,
    /// Where `journal::diff` and `journal::undo` find its changes: `work_root` while anything is left to apply, and else `root`.
    pub review_root: String,
    pub capabilities: Capabilities,
    /// Its processes are on another machine, or in a container.
    pub remote: bool,
    /// What has become of its changes, if `work` asked for that. There is none for a run that has changed nothing in the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<WorkState>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepProgress {
    pub title: String,
    pub status: WorkStatus,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunList {
    /// Newest first.
    pub runs: Vec<RunDetails>,
    /// The `before` of the next page, if there is one.
    pub next: Option<RunId>,
    /// The caller's own run, if it is one.
    pub own_run_id: Option<RunId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    /// Oldest first.
    pub messages: Vec<Message>,
    /// The `after` that goes on from here.
    pub next: i64,
    /// Whether there are more already.
    pub more: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunStats {
    /// Those that are cancelling too.
    pub running: usize,
    pub waiting: usize,
    pub queued: usize,
    /// The open attention items.
    pub attention: usize,
}

/// A run's own token learns what other runs did to the files, and nothing of what they were told or said.
pub(crate) fn is_private_to(token: &Token, run_id: &RunId) -> bool {
    token.run_id.as_ref().is_some_and(|own| own != run_id)
}

impl Runs {
    /// A run that a token may know of.
    pub fn find(&self, token: &Token, run_id: &RunId) -> Result<Run> {
        end_runs_without_process(&self.store)?;
        let run = self.store.read(|db| db.run(run_id))?;
        run.filter(|run| token.confinement.is_none_or(|only| run.belongs_to(only))).ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no run {run_id}"), "runs::list gives the ids.")
                .for_people("`sidebench runs` lists them.")
        })
    }

    /// A run whose conversation a token may read.
    pub(crate) fn find_to_read(&self, token: &Token, run_id: &RunId) -> Result<Run> {
        let run = self.find(token, run_id)?;
        if is_private_to(token, &run.id) {
            let hint = "journal::diff shows what that run changed.";
            return Err(Error::new(Code::Forbidden, "a run cannot read another run's transcript", hint)
                .for_people("`sidebench diff` shows what that run changed."));
        }
        Ok(run)
    }

    pub fn details(&self, token: &Token, run_id: &RunId) -> Result<RunDetails> {
        self.count_what_is_left(Some(run_id));
        self.store.read(|db| details(db, token, db.stored_run(run_id)?))
    }

    /// Fills in the `lines` of the files that the run wrote. A file that has no blame, such as a deleted one, gets
    /// none.
    pub fn locate_lines(&self, RunDetails { run, files, review_root, .. }: &mut RunDetails) -> Result<()> {
        let workspace = self.workspace(self.store.read(|db| review_workspace(db, run))?, review_root)?;
        let is_own = |range: &BlameRange| {
            range.author.as_ref().is_some_and(|author| author.run_id.as_ref() == Some(&run.id))
        };
        for file in files.iter_mut().filter(|file| matches!(file.access, Access::Write)) {
            file.lines = blame(&workspace, &BlameRequest { path: file.path.clone(), commits: false })
                .ok()
                .map(|blame| {
                    let own = blame.ranges.into_iter().filter(is_own);
                    own.map(|BlameRange { start, lines, .. }| LineRange { start, lines }).collect()
                });
        }
        Ok(())
    }

    pub fn list(&self, token: &Token, filter: &RunFilter, limit: u32) -> Result<RunList> {
        end_runs_without_process(&self.store)?;
        self.count_what_is_left(None);
        let limit = limit.clamp(1, MAX_RUNS);
        self.store.read(|db| {
            let mut runs = match filter.named {
                Some(name) => runs_named(db, token, filter, name)?,
                None => db.runs(filter, limit + 1)?,
            };
            let has_more = runs.len() > limit as usize;
            runs.truncate(limit as usize);
            let next = runs.last().filter(|_| has_more).map(|last| last.id.clone());
            Ok(RunList {
                runs: runs.into_iter().map(|run| details(db, token, run)).collect::<Result<_>>()?,
                next,
                own_run_id: token.run_id.clone(),
            })
        })
    }

    pub fn messages(
        &self,
        token: &Token,
        run_id: &RunId,
        after: i64,
        limit: Option<u32>,
    ) -> Result<Transcript> {
        self.find_to_read(token, run_id)?;
        let limit = limit.unwrap_or(MAX_MESSAGES).clamp(1, MAX_MESSAGES);
        let mut messages = self.store.read(|db| db.messages(run_id, after, limit + 1))?;
        let more = messages.len() > limit as usize;
        messages.truncate(limit as usize);
        Ok(Transcript { next: messages.last().map_or(after, |last| last.id), messages, more })
    }

    pub fn stats(&self, workspace: Option<WorkspaceId>) -> Result<RunStats> {
        end_runs_without_process(&self.store)?;
        let (mut runs, items) =
            self.store.read(|db| Ok((db.live_runs()?, db.attention_queue(workspace)?)))?;
        runs.retain(|run| workspace.is_none_or(|only| run.belongs_to(only)));
        let [waiting, queued] = [RunStatus::Waiting, RunStatus::Queued]
            .map(|status| runs.iter().filter(|run| run.status == status).count());
        let attention = items.iter().filter(|item| item.disposition.state == AttentionState::Open).count();
        Ok(RunStats { running: runs.len() - waiting - queued, waiting, queued, attention })
    }
}

fn details(db: &Db, token: &Token, mut run: Run) -> Result<RunDetails> {
    let mut invocations = db.invocations(&run.id)?;
    let mut pending_permission = run.pending_permission.take();
    let mut pending_question = run.pending_question.take();
    if is_private_to(token, &run.id) {
        for invocation in &mut invocations {
            (invocation.prompt, invocation.comments, invocation.attachments) = (None, vec![], vec![]);
        }
        (run.title, run.reason, pending_permission) = (run.name().into(), None, None);
        (run.plan, run.command, run.background, pending_question) = (None, None, vec![], None);
    }
    if let Some(worktree) = run.worktree.as_mut().filter(|_| !run.status.has_ended()) {
        worktree.to_apply = None;
    }
    let is_in_worktree = review_workspace(db, &run)? != run.workspace;
    let takes_steps = !invocations.iter().any(|each| each.id == run.invocation_id && each.prompt_only);
    Ok(RunDetails {
        invocations,
        pending_permission,
        pending_question,
        steps: steps(&run, takes_steps),
        files: db.run_files(&run.id)?,
        capabilities: Capabilities::of(&run),
        review_root: run.work_root.as_ref().filter(|_| is_in_worktree).unwrap_or(&run.root).clone(),
        remote: run.is_remote(),
        work: None,
        run,
    })
}

fn steps(run: &Run, takes_steps: bool) -> Vec<StepProgress> {
    let Some(plan) = &run.plan else { return vec![] };
    let status = if takes_steps { run.status } else { RunStatus::Completed };
    plan.steps.iter().enumerate().map(|(index, step)| progress(status, plan.done, index, step)).collect()
}

fn progress(status: RunStatus, done: usize, index: usize, step: &PlannedStep) -> StepProgress {
    StepProgress {
        title: match step {
            PlannedStep::Prompt(AgentPrompt { agent, prompt }) => format!("{agent}: {}", title_of(prompt)),
            PlannedStep::Command { title, .. } => title_of(title),
        },
        status: match status {
            _ if index < done => WorkStatus::Completed,
            RunStatus::Failed | RunStatus::TimedOut if index == done => WorkStatus::Failed,
            RunStatus::Running | RunStatus::Waiting | RunStatus::Cancelling if index == done => {
                WorkStatus::InProgress
            }
            _ => WorkStatus::Pending,
        },
    }
}
