//! Starts the queued runs whose turn has come, each with its driver.

use std::sync::Arc;
use std::thread::{self};

use sidebench_error::Result;
use sidebench_store::{Db, Run, RunId, RunKind, RunStatus};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Environment;
use super::active_runs::{ENVIRONMENT_KEPT, Mailbox};
use super::conversation::Conversation;
use super::driver::Driver;
use crate::Runs;
use crate::state::{change, start};
use crate::transcript::Transcript;

impl Runs {
    /// Queues a run, whose id `queue` gives, and starts it if there is room.
    pub(super) fn scheduling(
        self: &Arc<Self>,
        env: Option<Environment>,
        queue: impl FnOnce(&Db) -> Result<RunId>,
    ) -> Result<RunId> {
        let mut active_runs = self.active.lock();
        let run_id = self.store.write(queue)?;
        let long_ago = self.store.now().minus(ENVIRONMENT_KEPT);
        let is_old = |run: Run| run.ended_at.is_some_and(|ended| ended < long_ago);
        active_runs.environments.retain(|id, _| !self.store.read(|db| db.stored_run(id)).is_ok_and(is_old));
        active_runs.environments.extend(env.map(|env| (run_id.clone(), env)));
        drop(active_runs);
        self.schedule().map(|()| run_id)
    }

    /// Starts queued runs, oldest first, while fewer than `max_concurrent_runs` are at work.
    pub fn schedule(self: &Arc<Self>) -> Result<()> {
        let mut active_runs = self.active.lock();
        let launched =
            self.store.read(|db| db.live_runs())?.into_iter().filter(|run| run.kind == RunKind::Launched);
        let (queued, at_work): (Vec<_>, Vec<_>) = launched.partition(|run| run.status == RunStatus::Queued);
        let room = if active_runs.is_disbanded {
            0
        } else {
            self.store.settings().max_concurrent_runs.saturating_sub(at_work.len())
        };
        for run in queued.into_iter().take(room) {
            change(&self.store, &run.id, start)?;
            let (mailbox, _) = active_runs.drivers.entry(run.id.clone()).or_insert_with(|| {
                let (mailbox, inbox) = Mailbox::new();
                let driver = Driver::new(self.clone(), run.id, mailbox.clone(), inbox);
                (mailbox, thread::spawn(move || driver.drive()))
            });
            mailbox.wake();
        }
        Ok(())
    }

    /// Lets a driver go, unless its run has been started again.
    pub(super) fn retire(&self, run_id: &RunId) -> bool {
        let mut active_runs = self.active.lock();
        let status = self.store.read(|db| db.stored_run(run_id)).map(|run| run.status);
        let is_needed =
            !active_runs.is_disbanded && matches!(status, Ok(RunStatus::Running | RunStatus::Cancelling));
        if !is_needed {
            active_runs.drivers.remove(run_id);
        }
        !is_needed
    }
}

impl Driver {
    fn is_queued(&self) -> bool {
        self.run().is_ok_and(|run| run.status == RunStatus::Queued)
    }

    pub(super) fn drive(mut self) {
        let mut idle_since = Instant::now();
        let mut late_words = Transcript::new(self.runs.store.clone(), 0);
        loop {
            self.mailbox.take_news();
            let is_dismissed = self.mailbox.is_dismissed.swap(false, Ordering::SeqCst);
            let idle_limit = Duration::from_secs(self.runs.store.settings().agent_idle_s as u64);
            if self.process.as_ref().is_some_and(|process| process.has_background) || !self.backlog.is_empty()
            {
                idle_since = Instant::now();
            }
            match self.run() {
                Ok(run) if matches!(run.status, RunStatus::Running | RunStatus::Cancelling) => {
                    let ending = Conversation::conduct(&mut self, run);
                    self.record(&ending);
                    idle_since = Instant::now();
                }
                _ if self.is_stopping()
                    || is_dismissed
                    || idle_since.elapsed() >= idle_limit
                    || self.process.is_none() && (self.background.is_empty() || !self.is_queued()) =>
                {
                    self.end_process(drop);
                    self.background.clear();
                    if self.runs.retire(&self.run_id) {
                        return;
                    }
                }
                Ok(run) if run.status == RunStatus::Completed && !self.backlog.is_empty() => {
                    if let Err(error) = self.take_up_backlog(&mut late_words) {
                        tracing::warn!(
                            "the background work of run {} could not be followed: {error}",
                            run.id
                        );
                        self.end_process(drop);
                    }
                }
                _ => {
                    if !self.is_queued() {
                        self.background.clear();
                    }
                    self.idle(idle_limit.saturating_sub(idle_since.elapsed()));
                }
            }
        }
    }
}
