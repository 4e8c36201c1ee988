//! The thread of one launched run. It owns the agent's process, through each invocation and for a while after.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use sidebench_error::Result;
use sidebench_executors::Site;
use sidebench_store::{AgentCommand, Run, RunId, RunStatus, Time};

use super::abilities::abilities_of;
use super::active_runs::{Input, Mailbox};
use super::command::Job;
use super::ending::Ending;
use crate::Runs;
use crate::acp::{AgentUpdate, Connection, Declared, Greeting, Incoming, Session};
use crate::definitions::Agent;
use crate::state::{advance, change, title_of};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Something that the agent has sent, and when it arrived.
pub(super) type Heard = (Time, Incoming);

pub(super) struct Driver {
    pub(super) runs: Arc<Runs>,
    pub(crate) run_id: RunId,
    pub(super) mailbox: Arc<Mailbox>,
    inbox: Receiver<Input>,
    pub(super) process: Option<AgentProcess>,
    /// What the agent has sent outside a turn, and is yet to be dealt with.
    pub(super) backlog: VecDeque<Heard>,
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
    pub(super) greeting: Option<Arc<Greeting>>,
    pub(super) session: Option<Session>,
    pub(super) commands: Vec<AgentCommand>,
    /// Until then, an agent only replays history, which is stored already.
    pub(super) was_prompted: bool,
    /// As far as it says.
    pub(super) is_at_work: bool,
    /// It has commands or subagents at work, which would end with it.
    pub(super) has_background: bool,
    pub(super) has_exited: bool,
}

impl Driver {
    pub(super) fn new(runs: Arc<Runs>, run_id: RunId, mailbox: Arc<Mailbox>, inbox: Receiver<Input>) -> Self {
        Self {
            runs,
            run_id,
            mailbox,
            inbox,
            process: None,
            backlog: VecDeque::new(),
            background: vec![],
            generation: 0,
        }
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
        let is_own =
            |id: &Option<String>| process.session.as_ref().is_none_or(|it| id.as_ref() == Some(&it.id));
        match &*incoming {
            Incoming::Exited(_) => process.has_exited = true,
            Incoming::AgentUpdate(id, AgentUpdate::AtWork(is_at_work)) if is_own(id) => {
                process.is_at_work = *is_at_work
            }
            Incoming::AgentUpdate(id, AgentUpdate::Declared(declared)) if is_own(id) => {
                if let Err(error) = self.note_declared(declared) {
                    tracing::warn!(
                        "what the agent of run {} offers could not be stored: {error}",
                        self.run_id
                    );
                }
            }
            _ => {}
        }
        Some((at, *incoming))
    }

    fn note_declared(&mut self, declared: &Declared) -> Result<()> {
        let Some(process) = &mut self.process else { return Ok(()) };
        match (declared, &mut process.session) {
            (Declared::Background(tasks), _) => {
                process.has_background = !tasks.is_empty();
                return self.store_background(tasks.iter().map(|task| title_of(task)).collect());
            }
            (Declared::Commands(commands), _) => process.commands.clone_from(commands),
            (Declared::Options(options), Some(session)) => session.note_options(options.clone()),
            (Declared::Mode(mode), Some(session)) => session.note_value("mode", mode),
            (_, None) => {}
        }
        self.store_abilities()
    }

    pub(super) fn store_abilities(&self) -> Result<()> {
        let Some(AgentProcess { greeting: Some(greeting), session: Some(session), commands, .. }) =
            &self.process
        else {
            return Ok(());
        };
        let abilities = abilities_of(greeting, session, commands);
        let run = self.run()?;
        if self.runs.abilities_in(&run)?.as_ref() == Some(&abilities) {
            return Ok(());
        }
        self.runs
            .store
            .write(|db| db.save_abilities(run.workspace, run.agent_name(), Some(&run.id), &abilities))
    }

    fn store_background(&self, tasks: Vec<String>) -> Result<()> {
        change(&self.runs.store, &self.run_id, |_, run| {
            run.background = tasks;
            Ok(())
        })
    }

    /// Ends the agent and waits until nothing of it is left. `hear` gets its last messages. Gives the end of its
    /// standard error.
    pub(super) fn end_process(&mut self, mut hear: impl FnMut((Time, Incoming))) -> Option<String> {
        self.process.as_mut()?.connection.hang_up();
        self.backlog.drain(..).for_each(&mut hear);
        while self.process.as_ref().is_some_and(|process| !process.has_exited) {
            if let Some(said) = self.receive(Duration::MAX) {
                hear(said);
            }
        }
        let process = self.process.take()?;
        if process.has_background
            && let Err(error) = self.store_background(vec![])
        {
            tracing::warn!(
                "the end of the background work of run {} could not be stored: {error}",
                self.run_id
            );
        }
        process.connection.tail()
    }

    /// Waits while the agent has no prompt, until it adds to the backlog. Says whether the mailbox had news.
    pub(super) fn idle(&mut self, patience: Duration) -> bool {
        let began = Instant::now();
        while !self.mailbox.take_news() {
            let Some(left) = patience.checked_sub(began.elapsed()) else { return false };
            match (self.receive(left), &self.process) {
                (Some((_, Incoming::Exited(_) | Incoming::Flood)), _) => {
                    self.end_process(drop);
                    return false;
                }
                (Some((_, Incoming::AgentUpdate(_, AgentUpdate::Reply(reply)))), Some(process)) => {
                    process.connection.send(reply)
                }
                (Some((_, Incoming::AgentUpdate(_, AgentUpdate::Nothing))), _) => {}
                (Some(heard @ (_, Incoming::AgentUpdate(..))), _) => {
                    self.backlog.push_back(heard);
                    return false;
                }
                _ => {}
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
