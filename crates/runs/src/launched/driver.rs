//! The thread of one launched run. It owns the agent's process, through each invocation and for a while after.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use sidebench_error::Result;
use sidebench_executors::Site;
use sidebench_store::{Run, RunId, RunStatus, Time};

use super::active_runs::{Input, Mailbox};
use super::command::Job;
use super::ending::Ending;
use crate::Runs;
use crate::acp::{AgentUpdate, Connection, Incoming, Session};
use crate::definitions::Agent;
use crate::state::{advance, change};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Driver {
    pub(super) runs: Arc<Runs>,
    pub(crate) run_id: RunId,
    pub(super) mailbox: Arc<Mailbox>,
    inbox: Receiver<Input>,
    pub(super) process: Option<AgentProcess>,
    /// The steps that have ended and left something running, such as a server. That lives until the run ends.
    pub(super) background: Vec<Job>,
    /// Numbers the agent's processes, so that the last output of one is not taken for the next one's.
    pub(super) generation: u32,
}

pub(super) struct AgentProcess {
    pub(super) connection: Connection,
    /// The definition that the process was started with. It is not reused after that has changed.
    pub(super) agent: Agent,
    /// The agent's token, which works only during an invocation.
    pub(super) secret: String,
    /// Keeps a remote executor connected while the agent waits for a follow-up.
    pub(super) _site: Site,
    pub(super) session: Option<Session>,
    pub(super) has_exited: bool,
}

impl Driver {
    pub(super) fn new(runs: Arc<Runs>, run_id: RunId, mailbox: Arc<Mailbox>, inbox: Receiver<Input>) -> Self {
        Self { runs, run_id, mailbox, inbox, process: None, background: vec![], generation: 0 }
    }

    pub(super) fn run(&self) -> Result<Run> {
        self.runs.store.read(|db| db.stored_run(&self.run_id))
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.mailbox.is_stopping.load(Ordering::SeqCst)
    }

    /// The next thing that the agent says. `None` after `patience`, and when the mailbox may have news.
    pub(super) fn receive(&mut self, patience: Duration) -> Option<(Time, Incoming)> {
        let Ok(Input::Agent(generation, at, incoming)) = self.inbox.recv_timeout(patience) else {
            return None;
        };
        let process = self.process.as_mut().filter(|_| generation == self.generation)?;
        process.has_exited |= matches!(*incoming, Incoming::Exited(_));
        Some((at, *incoming))
    }

    /// Ends the agent and waits until nothing of it is left. `hear` gets its last messages. Gives the end of its
    /// standard error.
    pub(super) fn end_process(&mut self, mut hear: impl FnMut((Time, Incoming))) -> Option<String> {
        self.process.as_mut()?.connection.hang_up();
        while self.process.as_ref().is_some_and(|process| !process.has_exited) {
            if let Some(said) = self.receive(Duration::MAX) {
                hear(said);
            }
        }
        self.process.take()?.connection.tail()
    }

    /// Waits while the agent has no prompt, and refuses what it asks. Says whether the mailbox had news.
    pub(super) fn idle(&mut self, patience: Duration) -> bool {
        let began = Instant::now();
        while !self.mailbox.take_news() {
            let Some(left) = patience.checked_sub(began.elapsed()) else { return false };
            let reply = match self.receive(left) {
                Some((_, Incoming::Exited(_) | Incoming::Flood)) => {
                    self.end_process(drop);
                    return false;
                }
                Some((_, Incoming::AgentUpdate(_, AgentUpdate::PermissionAsk(asked)))) => asked.reply(None),
                Some((_, Incoming::AgentUpdate(_, AgentUpdate::Reply(reply)))) => reply,
                _ => continue,
            };
            if let Some(process) = &self.process {
                process.connection.send(reply.clone());
            }
        }
        true
    }

    /// Stores the ending, and retries on failure. Until then the run counts as running, and must not be prompted a
    /// second time.
    pub(crate) fn record(&mut self, ending: &Ending) {
        loop {
            let runs = self.runs.clone();
            let run_id = self.run_id.clone();
            let is_idle = self.process.is_some();
            let recorded = change(&runs.store, &run_id, |db, run| {
                // A cancel that came at the last moment still promises that nothing can write.
                if run.status == RunStatus::Cancelling && is_idle {
                    return Ok(false);
                }
                run.reason = run.reason.take().or(ending.reason.clone());
                advance(db, run, ending.step).map(|_| true)
            });
            match recorded {
                Ok(true) => break,
                Ok(false) => {
                    self.end_process(drop);
                }
                Err(_) if self.is_stopping() => return,
                Err(error) => {
                    tracing::warn!("the end of run {run_id} could not be stored: {error}");
                    std::thread::sleep(RETRY_PAUSE);
                }
            }
        }
        if let Err(error) = self.runs.schedule() {
            tracing::warn!("a queued run could not be started: {error}");
        }
    }
}
