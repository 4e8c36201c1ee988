//! The requests for permission and the questions that wait for the person, who is asked one at a time.

use serde_json::Value;
use sidebench_error::Result;
use sidebench_store::{PermissionRequest, Question, random_hex};

use super::answering::Answer;
use super::conversation::Conversation;
use crate::acp::{PermissionAsk, QuestionAsk, QuestionReply};
use crate::state::{Step, advance, change};

/// An agent with more requests open than this has the rest withdrawn.
pub(super) const MAX_OPEN: usize = 100;

#[expect(clippy::large_enum_variant, reason = "there are few, and nearly all are for permission")]
pub(super) enum OpenRequest {
    Permission(PermissionAsk, PermissionRequest),
    /// With the id that the person answers it by.
    Question(QuestionAsk, String),
}

impl OpenRequest {
    fn request_id(&self) -> &str {
        match self {
            Self::Permission(_, request) => &request.request_id,
            Self::Question(_, request_id) => request_id,
        }
    }

    fn agents_id(&self) -> &Value {
        match self {
            Self::Permission(asked, _) => &asked.id,
            Self::Question(asked, _) => &asked.id,
        }
    }

    fn withdrawal(&self) -> Value {
        match self {
            Self::Permission(asked, _) => asked.reply(None),
            Self::Question(asked, _) => asked.reply(&QuestionReply::Cancel),
        }
    }
}

impl Conversation<'_> {
    pub(super) fn consider_question(&mut self, asked: QuestionAsk) -> Result<()> {
        let request = OpenRequest::Question(asked, random_hex::<8>()?);
        if self.open_requests.len() >= MAX_OPEN {
            self.send(request.withdrawal());
            return Ok(());
        }
        self.put_to_person(request)
    }

    pub(super) fn put_to_person(&mut self, request: OpenRequest) -> Result<()> {
        self.open_requests.push_back(request);
        if self.open_requests.len() == 1 { self.put_next_request() } else { Ok(()) }
    }

    pub(super) fn pass_on_answer(&mut self) -> Result<()> {
        let Some((request_id, answer)) = self.driver.mailbox.answer.lock().take() else { return Ok(()) };
        match (self.open_requests.pop_front_if(|request| request.request_id() == request_id), answer) {
            (Some(OpenRequest::Permission(asked, _)), Answer::Permission(chosen)) => {
                self.reply(&asked, chosen.as_ref())?
            }
            (Some(OpenRequest::Question(asked, _)), Answer::Question(reply)) => {
                self.send(asked.reply(&reply))
            }
            _ => return Ok(()),
        }
        // The time that the person took to answer does not count as the agent's silence.
        self.note_activity()?;
        self.put_next_request()
    }

    /// Closes a request for whose answer the agent no longer waits, as after it has been steered.
    pub(super) fn drop_request(&mut self, agents_id: &Value) -> Result<()> {
        let place = self.open_requests.iter().position(|request| request.agents_id() == agents_id);
        let Some(request) = place.and_then(|place| self.open_requests.remove(place)) else { return Ok(()) };
        self.send(request.withdrawal());
        if place != Some(0) {
            return Ok(());
        }
        self.stop_waiting()?;
        self.put_next_request()
    }

    pub(super) fn withdraw_requests(&mut self) {
        for request in &std::mem::take(&mut self.open_requests) {
            self.send(request.withdrawal());
        }
    }

    /// A request for permission ends with its turn, but a question does not: Codex asks, goes on, and takes the answer
    /// whenever it comes.
    pub(super) fn keep_only_questions(&mut self) -> Result<()> {
        let permissions = self.open_requests.iter().filter(|it| matches!(it, OpenRequest::Permission(..)));
        for id in Vec::from_iter(permissions.rev().map(|request| request.agents_id().clone())) {
            self.drop_request(&id)?;
        }
        Ok(())
    }

    /// Withdraws the requests of an agent that has ended its turn without waiting for the answers.
    pub(super) fn drop_open_requests(&mut self) -> Result<()> {
        if self.open_requests.is_empty() {
            return Ok(());
        }
        self.withdraw_requests();
        self.stop_waiting()
    }

    fn stop_waiting(&self) -> Result<()> {
        change(&self.driver.runs.store, &self.run.id, |db, run| advance(db, run, Step::Answer).map(drop))
    }

    fn put_next_request(&mut self) -> Result<()> {
        let Some(request) = self.open_requests.front() else { return Ok(()) };
        self.transcript.flush(&self.run)?;
        change(&self.driver.runs.store, &self.run.id, |db, run| {
            match request {
                OpenRequest::Permission(_, request) => run.pending_permission = Some(request.clone()),
                OpenRequest::Question(QuestionAsk { message, schema, fields, .. }, request_id) => {
                    run.pending_question = Some(Question {
                        request_id: request_id.clone(),
                        message: message.clone(),
                        schema: schema.clone(),
                        fields: fields.clone(),
                    })
                }
            }
            if !advance(db, run, Step::Ask)? {
                (run.pending_permission, run.pending_question) = (None, None);
            }
            Ok(())
        })
    }
}
