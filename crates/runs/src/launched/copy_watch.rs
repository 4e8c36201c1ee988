//! Keeps an eye on what a run with a worktree depends on and shares: its copy, and the person's stash.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use sidebench_error::Result;

use super::conversation::Conversation;
use super::ending::Ending;
use crate::stashes::StashWatch;

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct CopyWatch {
    pub(super) next_look: Instant,
    /// A far side has a stash of its own, and a plain folder has none.
    stash: Option<StashWatch>,
}

impl Conversation<'_> {
    pub(super) fn start_watching_copy(&mut self) -> Result<(), Ending> {
        let Some(worktree) = &self.run.worktree else { return Ok(()) };
        self.driver.mailbox.has_used_stash.store(false, Ordering::SeqCst);
        let main = self.driver.runs.workspace_of(&self.run)?;
        let shares_stash = worktree.start_commit.is_some() && !self.run.is_remote();
        let stash = shares_stash.then(|| StashWatch::start(&main).ok()).flatten();
        self.copy_watch = Some(CopyWatch { next_look: Instant::now() + LOOK_EVERY, stash });
        Ok(())
    }

    /// Fails if the run's copy has been removed, here or on its far side.
    pub(super) fn look_at_copy(&mut self) -> Result<(), Ending> {
        let Some(watch) = &mut self.copy_watch else { return Ok(()) };
        watch.next_look = Instant::now() + LOOK_EVERY;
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
        if let Err(error) = self.look_at_stash() {
            tracing::warn!("the stash could not be checked for run {}: {error}", self.run.id);
        }
        Ok(())
    }

    fn look_at_stash(&mut self) -> Result<()> {
        let Some(stash) = self.copy_watch.as_mut().and_then(|watch| watch.stash.as_mut()) else {
            return Ok(());
        };
        let runs = &self.driver.runs;
        let has_used_stash =
            self.driver.mailbox.has_used_stash.load(Ordering::SeqCst) || self.tracker.lock().has_used_stash;
        stash.look(
            &*runs.workspace_of(&self.run)?,
            &*runs.executors.work_of(&self.run)?,
            &self.run,
            has_used_stash,
        )
    }
}
