//! What an agent does by itself after its turn has ended, as when a command that it left running is done.

use std::collections::HashSet;
use std::time::Duration;

use sidebench_error::Result;
use sidebench_store::{MessageBody, RunStatus, WorkStatus};

use super::conversation::Conversation;
use super::driver::{Driver, Heard};
use super::ending::Ending;
use crate::acp::{AgentUpdate, Incoming};
use crate::state::{change, enqueue, start};
use crate::transcript::Transcript;

/// An agent that does not say when it has stopped is taken to have, once it has been silent this long.
const SILENCE: Duration = Duration::from_secs(10);

/// Whether an update shows work that needs an invocation: to be credited, answered or cancelled.
fn is_work(update: &AgentUpdate) -> bool {
    match update {
        AgentUpdate::Tool(report) => report.is_first,
        AgentUpdate::PermissionAsk(_) | AgentUpdate::QuestionAsk(_) | AgentUpdate::AtWork(true) => true,
        _ => false,
    }
}

impl Driver {
    /// Deals with what the agent has sent since its run completed. Mere words are added to the last invocation, and
    /// work opens a new one.
    pub(super) fn take_up_backlog(&mut self, transcript: &mut Transcript) -> Result<()> {
        let run = self.run()?;
        let is_no_work =
            |(_, incoming): &mut Heard| !matches!(incoming, Incoming::AgentUpdate(_, it) if is_work(it));
        while let Some((_, incoming)) = self.backlog.pop_front_if(is_no_work) {
            if let Incoming::AgentUpdate(session_id, AgentUpdate::Said(message)) = incoming
                && session_id == run.session_id
            {
                transcript.add(message);
            }
        }
        transcript.flush(&run)?;
        if self.backlog.is_empty() {
            return Ok(());
        }
        change(&self.runs.store, &self.run_id, |db, run| {
            if run.status != RunStatus::Completed {
                return Ok(());
            }
            db.set_background(&enqueue(db, run, None, &[])?)?;
            start(db, run)?;
            let text = format!("{} went on by itself.", run.agent_name());
            db.add_message(run, &MessageBody::Notice { text }).map(drop)
        })
    }
}

impl Conversation<'_> {
    pub(super) fn follow_background(&mut self) -> Result<(), Ending> {
        self.admit_process()?;
        self.take_up_work()?;
        self.begin_turn();
        self.follow_until_stopped()?;
        self.end_steering()?;
        Ok(self.end_turn()?)
    }

    /// Follows an agent that works without a prompt, until it has stopped or the person has one for it.
    pub(super) fn follow_until_stopped(&mut self) -> Result<(), Ending> {
        let mut open_calls = HashSet::new();
        let mut has_stopped = false;
        loop {
            let patience = self.check_deadlines(None)?;
            let silence_left = SILENCE.saturating_sub(self.heard_at.elapsed());
            let is_at_work = self.driver.process.as_ref().is_some_and(|process| process.is_at_work);
            let is_busy = is_at_work || !self.open_requests.is_empty() || !self.driver.backlog.is_empty();
            let is_silent = open_calls.is_empty() && silence_left.is_zero();
            if !is_busy && (has_stopped || is_silent || self.stopping.is_some() || self.has_follow_up()) {
                return Ok(());
            }
            let patience = if silence_left.is_zero() { patience } else { patience.min(silence_left) };
            let Some((at, incoming)) = self.next_incoming(patience)? else { continue };
            if let Incoming::AgentUpdate(_, update) = &incoming {
                has_stopped = matches!(update, AgentUpdate::AtWork(false)) || has_stopped && !is_work(update);
                note_call(&mut open_calls, update);
            }
            self.take_in(at, incoming)?;
            // An answer may set it to work again.
            has_stopped &= self.open_requests.is_empty();
        }
    }
}

fn note_call(open_calls: &mut HashSet<String>, update: &AgentUpdate) {
    let AgentUpdate::Tool(report) = update else { return };
    if matches!(report.status, Some(WorkStatus::Completed | WorkStatus::Failed)) {
        open_calls.remove(&report.id);
    } else if report.is_first {
        open_calls.insert(report.id.clone());
    }
}
