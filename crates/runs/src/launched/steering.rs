//! Puts a prompt into the turn that is under way. The caller waits until the agent has said whether it took it.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde_json::Value;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Attachment, Comment, InvocationId, MessageBody, Run};

use super::attachments::Attaching;
use super::conversation::Conversation;
use super::ending::Ending;
use crate::acp::{Block, RpcError, was_steered};
use crate::{Runs, briefing};

/// An agent answers at once, and not when its model has read the prompt.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Steering {
    text: String,
    comments: Vec<Comment>,
    attachments: Vec<Attachment>,
    /// Dropping it tells the caller that the turn has ended.
    outcome: Sender<Result<InvocationId>>,
}

impl Runs {
    pub(super) fn steer(
        &self,
        run: &Run,
        text: String,
        comments: Vec<Comment>,
        attaching: &Attaching,
    ) -> Result<InvocationId> {
        if self.abilities_in(run)?.is_some_and(|abilities| !abilities.steering) {
            return Err(cannot_steer(run, "cannot be steered"));
        }
        let no_turn = || cannot_steer(run, "has no turn under way");
        let mailbox = self.active.lock().drivers.get(&run.id).map(|(mailbox, _)| mailbox.clone());
        let mailbox = mailbox.filter(|mailbox| mailbox.steering.lock().is_some()).ok_or_else(no_turn)?;
        let attachments = self.store.write(|db| attaching.store(db, &run.id))?;
        let (outcome, awaited) = mpsc::channel();
        mailbox.steering.lock().as_mut().ok_or_else(no_turn)?.push(Steering {
            text,
            comments,
            attachments,
            outcome,
        });
        mailbox.wake();
        match awaited.recv_timeout(PATIENCE) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Disconnected) => Err(no_turn()),
            Err(RecvTimeoutError::Timeout) => Err(Error::new(
                Code::Timeout,
                format!("{} has not said whether it took the prompt", run.name()),
                "If it does, the prompt appears in the transcript.",
            )),
        }
    }
}

fn cannot_steer(run: &Run, why: &str) -> Error {
    Error::new(
        Code::CannotSteer,
        format!("{} {why}", run.agent_name()),
        "Nothing was sent. Send it without steer, as the next prompt.",
    )
    .for_people("Nothing was sent. Send it as the next prompt.")
}

impl Conversation<'_> {
    pub(super) fn begin_steering(&self) {
        *self.driver.mailbox.steering.lock() =
            self.greeting().filter(|it| it.takes_steering()).map(|_| vec![]);
    }

    pub(super) fn pass_on_steering(&mut self) -> Result<()> {
        let waiting = self.driver.mailbox.steering.lock().as_mut().map(std::mem::take);
        for steering in waiting.into_iter().flatten() {
            let texts = briefing::review(&steering.comments).into_iter().chain([steering.text.clone()]);
            let mut blocks = Vec::from_iter(texts.filter(|text| !text.trim().is_empty()).map(Block::Text));
            blocks.extend(self.blocks_of(&steering.attachments)?);
            let request = self.session().map(|session| session.steer(&blocks));
            if let Some(id) = self.request(request) {
                self.steerings.insert(id, steering);
            }
        }
        Ok(())
    }

    /// Takes in the agent's answer to the request `id`, if that was steering.
    pub(super) fn settle_steering(&mut self, id: u64, answer: &Result<Value, RpcError>) -> Result<()> {
        let Some(Steering { text, comments, attachments, outcome }) = self.steerings.remove(&id) else {
            return Ok(());
        };
        let settled = match answer {
            Ok(answer) if was_steered(answer) => {
                self.transcript.add(MessageBody::Prompt { text, comments, attachments, steered: true });
                self.transcript.flush(&self.run)?;
                Ok(self.run.invocation_id.clone())
            }
            Ok(_) => Err(cannot_steer(&self.run, "did not take it into its turn")),
            Err(error) => Err(cannot_steer(&self.run, &format!("refused it: {}", error.describe()))),
        };
        // The caller may have given up.
        let _ = outcome.send(settled);
        Ok(())
    }

    /// The answer to steering may come just after the turn's end.
    pub(super) fn end_steering(&mut self) -> Result<(), Ending> {
        *self.driver.mailbox.steering.lock() = None;
        let began = Instant::now();
        while let Some(left) = PATIENCE.checked_sub(began.elapsed()).filter(|_| !self.steerings.is_empty()) {
            let patience = self.check_deadlines(None)?;
            if let Some((at, incoming)) = self.next_incoming(patience.min(left))? {
                self.take_in(at, incoming)?;
            }
        }
        self.steerings.clear();
        Ok(())
    }
}
