//! The queue of launched runs, and the drivers of those whose turn has come.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_error::Result;
use sidebench_store::{Db, PermissionOption, Run, RunId, RunKind, RunStatus, Time};

use super::Environment;
use super::driver::Driver;
use crate::Runs;
use crate::acp::Incoming;
use crate::state::{change, start};

/// An agent that is this many messages ahead of its driver has to wait.
const BACKLOG: usize = 32;
/// How long after a run has ended a resume still gets the environment that it was launched with.
const ENVIRONMENT_KEPT: Duration = Duration::from_hours(7 * 24);

#[derive(Default)]
pub(crate) struct ActiveRuns {
    drivers: HashMap<RunId, (Arc<Mailbox>, JoinHandle<()>)>,
    environments: HashMap<RunId, Environment>,
    is_disbanded: bool,
}

pub(super) enum Input {
    /// Only ends a wait. What has happened is in the mailbox.
    Wake,
    /// From the agent process with this id, and when it arrived.
    Agent(u32, Time, Box<Incoming>),
}

/// How the rest of the daemon reaches a driver. None of it blocks, however far behind the driver is.
pub(super) struct Mailbox {
    pub(super) inputs: SyncSender<Input>,
    has_news: AtomicBool,
    pub(super) is_stopping: AtomicBool,
    /// An agent that is being kept for a follow-up is to go.
    pub(super) is_dismissed: AtomicBool,
    /// The id of the request that the person answered, and the option, if the agent offered one that fits.
    pub(super) answer: Mutex<Option<(String, Option<PermissionOption>)>>,
}

impl Mailbox {
    fn new() -> (Arc<Self>, Receiver<Input>) {
        let (inputs, inbox) = mpsc::sync_channel(BACKLOG);
        (
            Arc::new(Self {
                inputs,
                has_news: true.into(),
                is_stopping: false.into(),
                is_dismissed: false.into(),
                answer: Mutex::default(),
            }),
            inbox,
        )
    }

    pub(super) fn wake(&self) {
        self.has_news.store(true, Ordering::SeqCst);
        // If the channel is full, the driver is not waiting.
        let _ = self.inputs.try_send(Input::Wake);
    }

    pub(super) fn take_news(&self) -> bool {
        self.has_news.swap(false, Ordering::SeqCst)
    }
}

impl ActiveRuns {
    pub(super) fn wake(&self, run_id: &RunId) {
        self.drivers.get(run_id).iter().for_each(|(mailbox, _)| mailbox.wake());
    }

    /// Says whether the run has a driver to tell.
    pub(super) fn dismiss(&self, run_id: &RunId) -> bool {
        let Some((mailbox, _)) = self.drivers.get(run_id) else { return false };
        mailbox.is_dismissed.store(true, Ordering::SeqCst);
        mailbox.wake();
        true
    }

    pub(super) fn pass_answer(&self, run_id: &RunId, request_id: String, chosen: Option<PermissionOption>) {
        if let Some((mailbox, _)) = self.drivers.get(run_id) {
            *mailbox.answer.lock() = Some((request_id, chosen));
            mailbox.wake();
        }
    }

    pub(super) fn environment(&self, run_id: &RunId) -> Option<Environment> {
        self.environments.get(run_id).cloned()
    }

    /// Tells every driver to stop, and starts no more.
    pub(crate) fn disband(&mut self) -> Vec<JoinHandle<()>> {
        self.is_disbanded = true;
        let stop = |(_, (mailbox, thread)): (_, (Arc<Mailbox>, _))| {
            mailbox.is_stopping.store(true, Ordering::SeqCst);
            mailbox.wake();
            thread
        };
        self.drivers.drain().map(stop).collect()
    }
}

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
