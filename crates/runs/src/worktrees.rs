//! What becomes of a run's worktree: it is applied, and discarded by hand or, if that loses nothing, in time.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_journal::{self as journal, Applied, ApplyRequest, Copies, UndoRequest};
use sidebench_store::{ChangeFilter, Db, Run, RunId, Token, Worktree};
use sidebench_workspace::Extent;

use crate::Runs;
use crate::state::change;

const DAY: Duration = Duration::from_hours(24);
const MOST_NAMED: usize = 5;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiscardRequest {
    pub run_id: RunId,
    /// Also if it holds work that has not been applied, which is then lost.
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Discarded {
    pub run_id: RunId,
    pub discarded: bool,
    /// What could not be removed, and why. Discarding again tries again.
    pub warnings: Vec<String>,
}

impl Runs {
    pub fn apply(&self, token: &Token, request: &ApplyRequest) -> Result<Applied> {
        let run = self.with_worktree(token, &request.run_id)?;
        let worktree = self.executors.work_of(&run)?;
        let main = self.workspace_of(&run)?;
        if !request.dry_run {
            require_ended(&run)?;
        }
        if !request.as_reported {
            self.executors.reach(&worktree)?;
        }
        if run.status.has_ended() {
            self.mend_lost_copy(&run)?;
        }
        let conflicts = self.executors.git_conflicts(&run)?;
        let applied =
            journal::apply(Copies { main: &main, worktree: &worktree, run: &run }, request, &conflicts);
        self.count_what_is_left(Some(&run.id));
        let mut applied = applied?;
        if !request.as_reported && self.executors.is_out_of_reach(&run) {
            let name = run.executor.as_deref().unwrap_or_default();
            applied.warnings.push(format!(
                "The run's files on {name} cannot be reached, so this is only what it had reported."
            ));
        }
        Ok(applied)
    }

    /// Says whether the copy on a run's far side has been removed. The deletions that were reported while it was going
    /// are taken back then, or an apply would bring them.
    pub(crate) fn mend_lost_copy(&self, run: &Run) -> Result<bool> {
        if !self.executors.take_loss_of_copy(run) {
            return Ok(false);
        }
        let worktree = self.executors.work_of(run)?;
        let changes = self.store.read(|db| db.changes(worktree.id(), &ChangeFilter::default(), u32::MAX))?;
        let deletions =
            changes.iter().take_while(|change| change.after.is_none() && change.credit.cause.is_found());
        let change_ids = Vec::from_iter(deletions.map(|change| change.id));
        if !change_ids.is_empty() {
            let request = UndoRequest {
                change_ids: Some(change_ids),
                include_inferred: true,
                partial: true,
                ..UndoRequest::default()
            };
            journal::undo(&worktree, None, &request)?;
        }
        Ok(true)
    }

    pub fn discard(
        &self,
        token: &Token,
        DiscardRequest { run_id, force }: DiscardRequest,
    ) -> Result<Discarded> {
        let warnings = self.remove_worktree(&self.with_worktree(token, &run_id)?, force)?;
        Ok(Discarded { run_id, discarded: true, warnings })
    }

    /// Discards the worktrees that are older than `worktree_days` and hold no work, and notes why others stay.
    pub fn clean_up_worktrees(&self) -> Result<()> {
        // A broken config.toml may well ask for more days than the settings in force.
        if self.store.settings_error().is_some() {
            return Ok(());
        }
        let days = u32::try_from(self.store.settings().worktree_days).unwrap_or(u32::MAX);
        let now = self.store.now();
        let all = self.store.read(|db| db.worktrees())?;
        for origin in all.into_iter().filter_map(|row| row.origin) {
            let run = self.store.read(|db| db.stored_run(&origin.run_id))?;
            let (Some(worktree), Some(ended_at)) = (&run.worktree, run.ended_at) else { continue };
            let is_old =
                worktree.applied_at.unwrap_or(ended_at).max(ended_at).plus(DAY.saturating_mul(days)) <= now;
            let is_due = is_old && worktree.checked_at.is_none_or(|at| at.plus(DAY) <= now);
            if !is_due || self.executors.has_editor(worktree.workspace) {
                continue;
            }
            match self.remove_worktree(&run, false) {
                Ok(warnings) => {
                    for warning in &warnings {
                        tracing::warn!("run {} was discarded. {warning}", run.id);
                    }
                }
                Err(error) => self.note(&run.id, |db, worktree| {
                    (worktree.checked_at, worktree.kept_because) = (Some(db.now), Some(error.message));
                    Ok(())
                })?,
            }
            self.executors.close_idle();
        }
        Ok(())
    }

    fn with_worktree(&self, token: &Token, run_id: &RunId) -> Result<Run> {
        let run = self.find(token, run_id)?;
        if run.worktree.is_none() {
            let message =
                format!("the run {:?} has no worktree: it works in the workspace itself", run.title);
            return Err(Error::invalid(
                message,
                "Its changes are there already. journal::undo takes them back.",
            )
            .for_people("Its changes are there already. An undo takes them back."));
        }
        if token.confinement.is_some_and(|only| only != run.workspace) {
            let message = "this token is confined to the run's worktree";
            return Err(Error::new(Code::Forbidden, message, "Use one that is good for the workspace."));
        }
        Ok(run)
    }

    fn remove_worktree(&self, run: &Run, force: bool) -> Result<Vec<String>> {
        if !run.is_discarded() {
            require_ended(run)?;
            self.dismiss(&run.id)?;
            if !force && self.executors.has_editor(run.work_workspace()) {
                // The check comes before the editor is stopped, so that it is spared if the worktree stays, and again
                // after, so that its terminals cannot write later.
                self.require_no_work(run)?;
                self.executors.stop_editor(run.work_workspace());
            }
            if !force {
                self.require_no_work(run)?;
            }
        }
        let discarded = change(&self.store, &run.id, |db, now| {
            let live = db.live_runs()?.into_iter().find(|other| other.belongs_to(run.work_workspace()));
            if let Some(live) = &live {
                require_ended(live)?;
            }
            if now.invocation_id != run.invocation_id {
                return Err(Error::new(
                    Code::Stale,
                    "the run was resumed meanwhile",
                    "Look at it again, then decide.",
                ));
            }
            if let Some(worktree) = &mut now.worktree {
                (worktree.discarded_at, worktree.kept_because, worktree.to_apply) =
                    (worktree.discarded_at.or(Some(db.now)), None, None);
            }
            Ok(now.clone())
        })?;
        Ok(self.executors.remove(&discarded))
    }

    /// A check that fails to run counts as failed.
    fn require_no_work(&self, run: &Run) -> Result<()> {
        self.require_applied(run)?;
        if !run.is_remote() {
            return require_none(self.executors.leftovers_here(run));
        }
        let there = self.executors.leftovers_there(run).map_err(unchecked)?;
        // Connecting has brought over the files and commits that had not been reported.
        self.require_applied(run)?;
        require_none(self.executors.leftovers_here(run).map(|here| [here, there].concat()))
    }

    fn require_applied(&self, run: &Run) -> Result<()> {
        let worktree = self.executors.work_of(run).map_err(unchecked)?;
        let main = self.workspace_of(run).ok();
        match &journal::left_to_apply(main.as_deref(), &worktree, run, Extent::EveryFile)
            .map_err(unchecked)?
            .paths()[..]
        {
            [] => Ok(()),
            paths => Err(would_lose_work(
                format!("it has changes that have not been applied: {}", some_of(paths)),
                "Apply them first.",
            )),
        }
    }

    fn note(&self, run_id: &RunId, edit: impl FnOnce(&Db, &mut Worktree) -> Result<()>) -> Result<()> {
        change(&self.store, run_id, |db, run| {
            run.worktree.as_mut().map_or(Ok(()), |worktree| edit(db, worktree))
        })
    }
}

fn would_lose_work(message: String, remedy: &str) -> Error {
    Error::new(Code::UnappliedWork, message, format!("{remedy} Or force the discard, which loses it."))
}

fn unchecked(error: Error) -> Error {
    would_lose_work(
        format!("it could not be checked for work that has not been applied: {error}"),
        error.advice(),
    )
}

fn require_none(leftovers: Result<Vec<String>>) -> Result<()> {
    match &leftovers.map_err(unchecked)?[..] {
        [] => Ok(()),
        found => Err(would_lose_work(
            format!("it holds work that an apply does not carry over: {}", some_of(found)),
            "Save that first: put a branch on a commit, and move a file out.",
        )),
    }
}

fn require_ended(run: &Run) -> Result<()> {
    if run.status.has_ended() {
        Ok(())
    } else {
        Err(Error::new(
            Code::RunActive,
            format!("the run {:?} has not ended", run.title),
            "Wait for it to end, or cancel it.",
        ))
    }
}

fn some_of(all: &[String]) -> String {
    let more = if all.len() > MOST_NAMED { "; and more" } else { "" };
    all[..all.len().min(MOST_NAMED)].join("; ") + more
}
