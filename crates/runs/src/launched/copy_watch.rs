//! Keeps an eye on what a run with a worktree depends on and shares: its copy, and the person's stash.

use std::time::{Duration, Instant};

use sidebench_error::Result;

use super::conversation::Conversation;
use super::ending::Ending;
use crate::stashes::StashWatch;

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Conversation<'_> {
    pub(super) fn start_watching_copy(&mut self) -> Result<()> {
        let Some(worktree) = &self.run.worktree else { return Ok(()) };
        // A far side has a stash of its own, and a plain folder has none.
        if worktree.start_commit.is_some() && !self.run.is_remote() {
            let runs = &self.driver.runs;
            let watch = StashWatch::start(
                runs.workspace_of(&self.run)?,
                runs.executors.work_of(&self.run)?,
                self.run.clone(),
            );
            *self.driver.mailbox.stash.lock() = watch.ok();
        }
        self.next_look_at_copy = Some(Instant::now() + LOOK_EVERY);
        Ok(())
    }

    /// Fails if the run's copy has been removed, here or on its far side.
    pub(super) fn look_at_copy(&mut self) -> Result<(), Ending> {
        let Some(next_look) = &mut self.next_look_at_copy else { return Ok(()) };
        *next_look = Instant::now() + LOOK_EVERY;
        if self.driver.runs.executors.is_worktree_removed(&self.run) {
            return Err(Ending::worktree_removed(&self.run));
        }
        if self.driver.runs.mend_lost_copy(&self.run)? {
            let name = self.run.executor.as_deref().unwrap_or_default();
            let message = format!(
                "Its copy on {name} was removed. What it had reported is kept, and a resume makes the copy again."
            );
            return Err(Ending::failure("worktree_removed", message));
        }
        let has_named_stash = self.tracker.lock().has_named_stash;
        if let Some(watch) = self.driver.mailbox.stash.lock().as_mut() {
            watch.look(has_named_stash);
        }
        Ok(())
    }
}
