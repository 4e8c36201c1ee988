//! The launched runs that have a driver, and how the rest of the daemon reaches each.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_store::{RunId, Time};

use super::Environment;
use super::answering::Answer;
use super::steering::Steering;
use crate::acp::Incoming;
use crate::stashes::StashWatch;

/// An agent that is this many messages ahead of its driver has to wait.
const BACKLOG: usize = 32;
/// How long after a run has ended a resume still gets the environment that it was launched with.
pub(crate) const ENVIRONMENT_KEPT: Duration = Duration::from_hours(7 * 24);

#[derive(Default)]
pub(crate) struct ActiveRuns {
    pub(super) drivers: HashMap<RunId, (Arc<Mailbox>, JoinHandle<()>)>,
    pub(crate) environments: HashMap<RunId, Environment>,
    pub(crate) is_disbanded: bool,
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
    /// Asks for the end of an agent that is being kept for a follow-up.
    pub(super) is_dismissed: AtomicBool,
    /// Set during an invocation, if the run shares the person's stash. Its tracer uses it too.
    pub(super) stash: Arc<Mutex<Option<StashWatch>>>,
    /// The id of the request that the person answered, and the answer.
    pub(super) answer: Mutex<Option<(String, Answer)>>,
    /// The prompts to put into the agent's turn. It is `None` unless a turn is under way.
    pub(super) steering: Mutex<Option<Vec<Steering>>>,
}

impl Mailbox {
    pub(crate) fn new() -> (Arc<Self>, Receiver<Input>) {
        let (inputs, inbox) = mpsc::sync_channel(BACKLOG);
        (
            Arc::new(Self {
                inputs,
                has_news: true.into(),
                is_stopping: false.into(),
                is_dismissed: false.into(),
                stash: Arc::default(),
                answer: Mutex::default(),
                steering: Mutex::default(),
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
        if let Some((mailbox, _)) = &self.drivers.get(run_id) {
            mailbox.wake();
        }
    }

    /// Asks a run's driver to end its idle agent. Says whether the run has a driver.
    pub(super) fn dismiss(&self, run_id: &RunId) -> bool {
        let Some((mailbox, _)) = self.drivers.get(run_id) else { return false };
        mailbox.is_dismissed.store(true, Ordering::SeqCst);
        mailbox.wake();
        true
    }

    pub(crate) fn stash_watch(&self, run_id: &RunId) -> Option<Arc<Mutex<Option<StashWatch>>>> {
        self.drivers.get(run_id).map(|(mailbox, _)| mailbox.stash.clone())
    }

    pub(super) fn pass_answer(&self, run_id: &RunId, request_id: String, answer: Answer) {
        if let Some((mailbox, _)) = self.drivers.get(run_id) {
            *mailbox.answer.lock() = Some((request_id, answer));
            mailbox.wake();
        }
    }

    pub(super) fn environment(&self, run_id: &RunId) -> Option<Environment> {
        self.environments.get(run_id).cloned()
    }

    /// Tells every driver to stop, and starts no more.
    pub(crate) fn stop_all(&mut self) -> Vec<JoinHandle<()>> {
        self.is_disbanded = true;
        let stop = |(_, (mailbox, thread)): (_, (Arc<Mailbox>, _))| {
            mailbox.is_stopping.store(true, Ordering::SeqCst);
            mailbox.wake();
            thread
        };
        self.drivers.drain().map(stop).collect()
    }
}
