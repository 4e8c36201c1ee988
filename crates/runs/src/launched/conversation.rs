//! One invocation of a launched run: each prompt, all that the agent says and asks, and every way it can end.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use sidebench_error::Result;
use sidebench_executors::Site;
use sidebench_store::{AttentionCause, AttentionKind, Run, RunReason, RunStatus, Time};

use super::driver::{Driver, Heard};
use super::ending::Ending;
use super::open_requests::OpenRequest;
use super::steering::Steering;
use crate::acp::{AgentUpdate, Incoming, Request, RpcError};
use crate::evidence::ToolCallTracker;
use crate::runs::daemon_stopped;
use crate::state::{Step, advance, change};
use crate::transcript::Transcript;

/// How long an agent gets to stop by itself.
const CANCEL_GRACE: Duration = Duration::from_secs(5);
/// A banner or a stray log line does no harm.
const JUNK_LINES_TOLERATED: usize = 100;
/// A program that has printed junk and then stays silent this long is taken to be no agent.
const JUNK_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Conversation<'a> {
    pub(super) driver: &'a mut Driver,
    pub(super) run: Run,
    /// Set once the executor is ready.
    pub(super) site: Option<Site>,
    /// Set for a run with a worktree.
    pub(super) next_look_at_copy: Option<Instant>,
    pub(super) tracker: Arc<Mutex<ToolCallTracker>>,
    pub(super) transcript: Transcript,
    /// The first is the one that the person is being asked.
    pub(super) open_requests: VecDeque<OpenRequest>,
    /// By the id of its request, the steering that the agent has yet to answer.
    pub(super) steerings: HashMap<u64, Steering>,
    /// A turn is under way.
    is_prompted: bool,
    began: Instant,
    /// When the agent last sent something, or was given an answer.
    pub(super) heard_at: Instant,
    is_stuck: bool,
    junk_lines: usize,
    /// When the agent last printed a line that was not JSON-RPC, unless it has sent a valid one since.
    junk_at: Option<Instant>,
    /// Once the agent has been told to stop: since when, and which step will end the invocation.
    pub(super) stopping: Option<(Instant, Step)>,
}

impl<'a> Conversation<'a> {
    /// Runs one invocation. Unless that simply finished, nothing of the agent is left when this returns.
    pub(super) fn conduct(driver: &'a mut Driver, run: Run) -> Ending {
        if driver.runs.executors.is_worktree_removed(&run) {
            return Ending::worktree_removed(&run);
        }
        let tracker = match driver.runs.tracker(&run) {
            Ok(tracker) => tracker,
            Err(error) => return error.into(),
        };
        let mut this = Self {
            transcript: Transcript::new(driver.runs.store.clone(), 0),
            driver,
            run,
            site: None,
            next_look_at_copy: None,
            tracker,
            open_requests: VecDeque::new(),
            steerings: HashMap::new(),
            is_prompted: false,
            began: Instant::now(),
            heard_at: Instant::now(),
            is_stuck: false,
            junk_lines: 0,
            junk_at: None,
            stopping: None,
        };
        let mut ending = this.work().err().unwrap_or(Ending { step: Step::Finish, reason: None });
        ending.step = this.stopping.map_or(ending.step, |(_, step)| step);
        this.withdraw_requests();
        *this.driver.mailbox.steering.lock() = None;
        this.steerings.clear();
        let mut last_words = Vec::new();
        if ending.step != Step::Finish || this.stopping.is_some() {
            let stderr = this.driver.end_process(|words| last_words.push(words));
            if let Some(reason) = &mut ending.reason {
                reason.stderr = reason.stderr.take().or(stderr.clone());
            }
        }
        if ending.step != Step::Finish || !this.has_follow_up() {
            this.driver.background.clear();
        }
        // Whatever else went wrong, a copy that has gone is the cause.
        if let Err(removed) = this.look_at_copy()
            && matches!(ending.step, Step::Finish | Step::Fail)
        {
            this.driver.end_process(|words| last_words.push(words));
            ending = removed;
        }
        *this.driver.mailbox.stash.lock() = None;
        if let Err(error) = this.conclude(last_words) {
            tracing::warn!("the last tool calls of run {} could not be recorded: {error}", this.run.id);
        }
        ending
    }

    pub(super) fn has_follow_up(&self) -> bool {
        let invocations = self.driver.runs.store.read(|db| db.invocations(&self.run.id)).unwrap_or_default();
        self.stopping.is_none() && invocations.iter().any(|each| each.status == RunStatus::Queued)
    }

    pub(super) fn name(&self) -> String {
        self.run.agent_name().into()
    }

    /// Starts to follow tool calls. Nothing that is on disk by now comes from the work that follows.
    pub(super) fn take_up_work(&mut self) -> Result<()> {
        let mut tracker = self.tracker.lock();
        tracker.begin(self.run.author())?;
        tracker.note_idle()?;
        let is_untraced = self.driver.runs.trace_obstacle_of(&self.run).is_some()
            || self.driver.run()?.attribution_note.is_some();
        if is_untraced && !self.run.is_remote() {
            tracker.protect_throughout();
        }
        Ok(())
    }

    pub(super) fn begin_turn(&mut self) {
        self.is_prompted = true;
        if let Some(process) = &mut self.driver.process {
            process.was_prompted = true;
        }
        self.begin_steering();
    }

    pub(super) fn end_turn(&mut self) -> Result<()> {
        self.is_prompted = false;
        self.drop_open_requests()?;
        self.conclude(vec![])
    }

    /// Gives the id that the answer will have.
    pub(super) fn request(&mut self, request: Option<Request>) -> Option<u64> {
        Some(self.driver.process.as_mut()?.connection.request(request?))
    }

    /// Sends a request, and deals with all else that happens until its answer comes.
    pub(super) fn ask(
        &mut self,
        request: Option<Request>,
        ready_by: Option<Instant>,
    ) -> Result<Result<Value, RpcError>, Ending> {
        let asked = self.request(request);
        loop {
            let patience = self.check_deadlines(ready_by)?;
            let Some((at, incoming)) = self.next_incoming(patience)? else { continue };
            match incoming {
                Incoming::Response { id, result } if Some(id) == asked => return Ok(result),
                other => self.take_in(at, other)?,
            }
        }
    }

    /// The next thing that the agent says, after acting on the mailbox. A turn starts with the backlog.
    pub(super) fn next_incoming(&mut self, patience: Duration) -> Result<Option<Heard>, Ending> {
        let earlier = if self.is_prompted { self.driver.backlog.pop_front() } else { None };
        let received = earlier.or_else(|| self.driver.receive(patience));
        if self.driver.mailbox.take_news() {
            self.check_mailbox()?;
        }
        match &received {
            Some((_, Incoming::Exited(_))) => self.require_connection()?,
            None | Some((_, Incoming::Junk)) => {}
            Some(_) => self.note_activity()?,
        }
        Ok(received)
    }

    pub(super) fn take_in(&mut self, at: Time, incoming: Incoming) -> Result<(), Ending> {
        let was_prompted = self.driver.process.as_ref().is_some_and(|process| process.was_prompted);
        match incoming {
            Incoming::Response { id, result } => self.settle_steering(id, &result)?,
            Incoming::AgentUpdate(_, AgentUpdate::Reply(reply)) => self.send(reply),
            Incoming::AgentUpdate(..) if was_prompted && !self.is_prompted => {
                self.driver.backlog.push_back((at, incoming))
            }
            Incoming::AgentUpdate(session_id, heard) => self.hear(session_id, heard, at)?,
            Incoming::Junk => (self.junk_lines, self.junk_at) = (self.junk_lines + 1, Some(Instant::now())),
            Incoming::Flood => return Err(self.flooded()),
            Incoming::Exited(_) if self.junk_at.is_some() && !self.is_prompted => return Err(self.not_acp()),
            Incoming::Exited(status) => {
                let when = if self.is_prompted { "in the middle of its work" } else { "before it was ready" };
                let message = format!("{} exited with status {status} {when}.", self.name());
                return Err(Ending::failure("agent_exited", message));
            }
        }
        Ok(())
    }

    fn hear(&mut self, session_id: Option<String>, mut heard: AgentUpdate, at: Time) -> Result<()> {
        if let Some(other) = session_id.filter(|id| self.run.session_id.as_ref() != Some(id)) {
            heard = heard.of_subagent(other);
        }
        match heard {
            _ if (!self.is_prompted || self.stopping.is_some())
                && let Some(reply) = heard.refusal() =>
            {
                self.send(reply)
            }
            _ if !self.is_prompted => {}
            AgentUpdate::PermissionAsk(asked) => self.consider(asked, at)?,
            AgentUpdate::QuestionAsk(asked) => self.consider_question(asked)?,
            AgentUpdate::Withdrawal(id) => self.drop_request(&id)?,
            AgentUpdate::Declared(_) => self.follow_options()?,
            other => self.transcript.hear(other, &self.name(), &self.tracker, at)?,
        }
        Ok(())
    }

    /// Acts on what the person or the daemon has decided.
    pub(super) fn check_mailbox(&mut self) -> Result<(), Ending> {
        if self.driver.is_stopping() {
            return Err(Ending { step: Step::Interrupt, reason: Some(daemon_stopped()) });
        }
        if self.driver.run()?.status == RunStatus::Cancelling {
            return self.stop(Step::Finish);
        }
        self.pass_on_answer()?;
        Ok(self.pass_on_steering()?)
    }

    fn stop(&mut self, step: Step) -> Result<(), Ending> {
        if self.stopping.is_none() {
            self.stopping = Some((Instant::now(), step));
            *self.driver.mailbox.steering.lock() = None;
            if let Some((process, session)) = self.driver.process.as_ref().zip(self.session()) {
                process.connection.notify(session.cancel());
            }
            self.withdraw_requests();
        }
        if self.is_prompted { Ok(()) } else { Err(Ending { step, reason: None }) }
    }

    /// Acts on every deadline that has passed, and gives the time until the next.
    pub(super) fn check_deadlines(&mut self, ready_by: Option<Instant>) -> Result<Duration, Ending> {
        let now = Instant::now();
        let settings = self.driver.runs.store.settings();
        let mut patience = Duration::MAX;
        let mut has_passed = |deadline: Option<Instant>| {
            patience =
                deadline.map_or(patience, |deadline| patience.min(deadline.saturating_duration_since(now)));
            deadline.is_some_and(|deadline| deadline <= now)
        };
        if has_passed(self.next_look_at_copy) {
            self.look_at_copy()?;
        }
        if has_passed(self.transcript.due()) {
            self.transcript.flush(&self.run)?;
        }
        let time_limit = self.run.timeout_s.filter(|_| self.stopping.is_none());
        if let Some(limit) =
            time_limit.filter(|limit| has_passed(Some(self.began + Duration::from_secs((*limit).into()))))
        {
            let is_first = change(&self.driver.runs.store, &self.run.id, |db, run| {
                run.reason.get_or_insert_with(|| {
                    RunReason::new("timed_out", format!("It did not finish within {limit} s."))
                });
                advance(db, run, Step::Cancel)
            })?;
            self.stop(if is_first { Step::Expire } else { Step::Finish })?;
        }
        let stuck_at = self.heard_at.checked_add(Duration::from_secs(settings.agent_stuck_s as u64));
        if has_passed(
            stuck_at.filter(|_| !self.is_stuck && self.open_requests.is_empty() && self.stopping.is_none()),
        ) {
            let title = format!(
                "{}: {} has been silent for {} s",
                self.run.title,
                self.name(),
                settings.agent_stuck_s
            );
            let cause = AttentionCause::new(AttentionKind::Stuck, title, Some(self.run.id.clone()));
            self.is_stuck = self.driver.runs.store.write(|db| db.raise(self.run.workspace, &cause)).is_ok();
            self.heard_at = now;
        }
        if has_passed(self.stopping.map(|(since, _)| since + CANCEL_GRACE)) {
            return Err(Ending { step: Step::Finish, reason: None });
        }
        if self.transcript.bytes() > settings.max_transcript_bytes {
            return Err(self.flooded());
        }
        if self.junk_lines > JUNK_LINES_TOLERATED
            || has_passed(self.junk_at.filter(|_| !self.is_prompted).map(|at| at + JUNK_PATIENCE))
        {
            return Err(self.not_acp());
        }
        if has_passed(ready_by) {
            let message =
                format!("{} was not ready within {} s (agent_start_s).", self.name(), settings.agent_start_s);
            return Err(Ending::failure("start_timeout", message));
        }
        Ok(patience)
    }

    pub(super) fn note_activity(&mut self) -> Result<()> {
        (self.heard_at, self.junk_at) = (Instant::now(), None);
        if std::mem::take(&mut self.is_stuck) {
            let is_own = |cause: &AttentionCause| {
                cause.kind == AttentionKind::Stuck && cause.run_id.as_ref() == Some(&self.run.id)
            };
            self.driver.runs.store.write(|db| db.withdraw(self.run.workspace, is_own))?;
        }
        Ok(())
    }

    /// Every write is credited and checked before the invocation counts as ended.
    fn conclude(&mut self, last_words: Vec<(Time, Incoming)>) -> Result<()> {
        let heard = self.hear_last_words(last_words);
        self.transcript.extend(self.tracker.lock().finish()?);
        self.transcript.flush(&self.run).and(heard)
    }

    fn hear_last_words(&mut self, last_words: Vec<(Time, Incoming)>) -> Result<()> {
        for (at, incoming) in last_words {
            if let Incoming::AgentUpdate(session_id, heard @ (AgentUpdate::Tool(_) | AgentUpdate::Said(_))) =
                incoming
                && !self.transcript.is_full()
            {
                self.hear(session_id, heard, at)?;
            }
        }
        Ok(())
    }

    pub(super) fn send(&self, reply: Value) {
        if let Some(process) = &self.driver.process {
            process.connection.send(reply.clone());
        }
    }

    pub(super) fn refusal(&self, error: &RpcError) -> Ending {
        let name = self.name();
        let said = error.describe();
        if !error.needs_login() {
            return Ending::failure("agent_error", format!("{name} reported an error: {said}."));
        }
        let how = self.driver.process.as_ref().and_then(|process| {
            let command = self.greeting().and_then(|it| it.login_command(&process.agent.command));
            let there = self.site.as_ref().and_then(Site::remote_name).map(|name| format!(" on {name}"));
            let exact =
                command.map(|command| format!("Run `{command}` in a terminal{}.", there.unwrap_or_default()));
            exact.or(process.agent.login.map(Into::into))
        });
        let how = how.unwrap_or("Log in with its own command line.".into());
        Ending::failure("not_logged_in", format!("{name} is not logged in ({said}). {how}"))
    }

    pub(super) fn not_acp(&self) -> Ending {
        Ending::failure(
            "not_acp",
            format!("{} printed something other than version 1 of the Agent Client Protocol.", self.name()),
        )
    }

    fn flooded(&self) -> Ending {
        Ending::failure(
            "too_much_output",
            format!("{} printed more than max_transcript_bytes allows.", self.name()),
        )
    }
}
