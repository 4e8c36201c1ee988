//! Keeps each run's count of what is left to apply, and with it the place where the run is reviewed.

use sidebench_error::Result;
use sidebench_journal as journal;
use sidebench_store::{Db, Run, RunId, WorkspaceId};
use sidebench_workspace::Extent;

use crate::Runs;

/// Where a run is reviewed and undone: its worktree, unless nothing is left to apply and the workspace has its work.
pub(crate) fn review_workspace(db: &Db, run: &Run) -> Result<WorkspaceId> {
    let Some(worktree) = run.worktree.as_ref().filter(|_| !run.is_discarded()) else {
        return Ok(run.workspace);
    };
    let is_all_applied = run.status.has_ended() && worktree.to_apply == Some(0);
    Ok(if is_all_applied && db.has_written_in(&run.id, run.workspace)? {
        run.workspace
    } else {
        worktree.workspace
    })
}

impl Runs {
    /// As [`review_workspace`], as of now. `None` if there is no such run.
    pub fn review_workspace(&self, run_id: &RunId) -> Result<Option<WorkspaceId>> {
        let Some(run) = self.store.read(|db| db.run(run_id))? else { return Ok(None) };
        if run.worktree.is_some() && !run.is_discarded() {
            let worktree = match self.executors.work_of(&run) {
                // What has been applied can be reviewed and undone without it.
                Err(_) if self.store.read(|db| db.has_written_in(run_id, run.workspace))? => {
                    return Ok(Some(run.workspace));
                }
                other => other?,
            };
            for workspace in self.workspace_of(&run).iter().chain([&worktree]) {
                workspace.recorder().catch_up(Extent::Workspace);
            }
            self.count_what_is_left(Some(run_id));
        }
        self.store.read(|db| review_workspace(db, &db.stored_run(run_id)?)).map(Some)
    }

    /// Brings `to_apply` up to date, for one run or for all. A read must not fail for this, as on a full disk.
    pub(crate) fn count_what_is_left(&self, only: Option<&RunId>) {
        let out_of_date = || self.store.read(|db| db.runs_to_count_again(only)).unwrap_or_default();
        // A read of other runs does not wait for a count.
        if out_of_date().is_empty() {
            return;
        }
        let _one_at_a_time = self.counting.lock();
        for run_id in out_of_date() {
            if let Err(error) = self.count(&run_id) {
                tracing::debug!("what is left to apply of run {run_id} could not be counted: {error}");
            }
        }
    }

    fn count(&self, run_id: &RunId) -> Result<()> {
        let (run, through) = self.store.read(|db| Ok((db.stored_run(run_id)?, db.newest_change_id()?)))?;
        let Ok(main) = self.workspace_of(&run) else { return Ok(()) };
        let left = match self.executors.work_of(&run) {
            Ok(worktree) => journal::left_to_apply(Some(&main), &worktree, &run, Extent::Workspace).ok(),
            Err(_) => None,
        };
        self.store.write(|db| {
            let mut now = db.stored_run(run_id)?;
            let to_apply = left.as_ref().map(|left| left.paths().len() as u32);
            if let Some(worktree) = now.worktree.as_mut().filter(|it| it.to_apply != to_apply) {
                worktree.to_apply = to_apply;
                db.save_run(&now)?;
            }
            db.mark_as_counted(run_id, through, left.as_ref().map_or(&[], |left| &left.rests_on))
        })
    }
}
