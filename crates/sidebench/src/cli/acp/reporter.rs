//! Sends what happens to the daemon, in order and on a thread of its own, so that a slow daemon slows no stream of words.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use sidebench_error::{Code, Result};
use sidebench_runs::{Happening, ProxiedSession, RelayAnswer, RelayRequest, Relayed, Tap};

use super::daemon_for;
use super::pump::AgentInput;
use crate::api::operations::runs;
use crate::cli::Client;
use crate::cli::client::AGENT_PATIENCE;
use crate::daemon::Home;

/// Words come a few at a time, and each request is a transaction.
const GATHERING: Duration = Duration::from_millis(80);
/// How often a conversation that is at work asks whether it is being cancelled, and an unheard one tries again.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// With more waiting than this, the transcript gets a gap rather than the agent a delay.
const MOST_WAITING: usize = 50_000;
const MOST_SENT_AT_ONCE: usize = 500;

pub(super) struct Identity {
    pub(super) agent: String,
    pub(super) untraced: Option<String>,
}

pub(super) struct Reporter {
    jobs: SyncSender<Job>,
    has_overflowed: Arc<AtomicBool>,
}

struct Job {
    session: Arc<ProxiedSession>,
    event: Relayed,
    /// Gets the news for a prompt, once the daemon has answered.
    waiter: Option<mpsc::Sender<Option<String>>>,
}

/// One conversation, from a prompt until the daemon has heard its end.
struct Outbox {
    session: Arc<ProxiedSession>,
    events: Vec<Relayed>,
    has_gap: bool,
    is_in_turn: bool,
    is_told_to_stop: bool,
}

struct Sending {
    home: Home,
    identity: Identity,
    to_agent: AgentInput,
    has_overflowed: Arc<AtomicBool>,
    outboxes: HashMap<String, Outbox>,
}

impl Reporter {
    pub(super) fn start(home: Home, identity: Identity, to_agent: AgentInput) -> Self {
        let (jobs, inbox) = mpsc::sync_channel(MOST_WAITING);
        let has_overflowed = Arc::<AtomicBool>::default();
        let sending = Sending {
            home,
            identity,
            to_agent,
            has_overflowed: has_overflowed.clone(),
            outboxes: HashMap::new(),
        };
        thread::spawn(move || sending.run(&inbox));
        Self { jobs, has_overflowed }
    }

    pub(super) fn report(&self, session: Arc<ProxiedSession>, what: Happening) {
        if self.jobs.try_send(Job { session, event: just_now(what), waiter: None }).is_err() {
            self.has_overflowed.store(true, Relaxed);
        }
    }

    /// Gives the news for a prompt.
    pub(super) fn report_and_wait(&self, session: Arc<ProxiedSession>, what: Happening) -> Option<String> {
        let (waiter, answer) = mpsc::channel();
        self.jobs.send(Job { session, event: just_now(what), waiter: Some(waiter) }).ok()?;
        // The call itself gives up sooner, so news that counts as told is not dropped here.
        answer.recv_timeout(2 * AGENT_PATIENCE).ok()?
    }
}

fn just_now(what: Happening) -> Relayed {
    Relayed { at: SystemTime::now().into(), what }
}

impl Sending {
    fn run(mut self, inbox: &Receiver<Job>) {
        let mut due: Option<Instant> = None;
        loop {
            let patience = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let Job { session, event, waiter } = match inbox.recv_timeout(patience) {
                Ok(job) => job,
                Err(RecvTimeoutError::Timeout) => {
                    self.send_all(None);
                    due = (!self.outboxes.is_empty()).then(|| Instant::now() + CHECK_INTERVAL);
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let id = session.id.clone();
            let mut send_by =
                Instant::now() + if is_only_words(&event.what) { GATHERING } else { Duration::ZERO };
            let new = || Outbox {
                session: session.clone(),
                events: vec![],
                has_gap: false,
                is_in_turn: false,
                is_told_to_stop: false,
            };
            let outbox = self.outboxes.entry(id.clone()).or_insert_with(new);
            match event.what {
                Happening::Prompt { .. } => (outbox.is_in_turn, outbox.is_told_to_stop) = (true, false),
                Happening::Stopped { .. } => outbox.is_in_turn = false,
                _ => {}
            }
            outbox.events.push(event);
            if waiter.is_some() || outbox.events.len() >= MOST_SENT_AT_ONCE {
                let news = self.send_all(Some(&id));
                waiter.map(|waiter| waiter.send(news));
                (due, send_by) = (None, Instant::now() + CHECK_INTERVAL);
            }
            due = Some(due.map_or(send_by, |due| due.min(send_by)));
        }
    }

    /// Gives the news for the conversation that is `asking`.
    fn send_all(&mut self, asking: Option<&str>) -> Option<String> {
        let client = daemon_for(&self.home);
        let has_overflowed = self.has_overflowed.swap(false, Relaxed);
        let mut news = None;
        for (id, mut outbox) in std::mem::take(&mut self.outboxes) {
            outbox.has_gap |= has_overflowed;
            match client.as_ref().map(|client| self.send(client, &outbox)) {
                Some(Ok(answer)) => {
                    (outbox.events, outbox.has_gap) = (vec![], false);
                    if answer.cancelling && !std::mem::replace(&mut outbox.is_told_to_stop, true) {
                        self.cancel(&outbox.session);
                    }
                    news = news.or(answer.news.filter(|_| asking == Some(&id)));
                }
                // The folder is not open.
                Some(Err(error)) if error.code == Code::NotFound => outbox.events.clear(),
                _ => outbox.keep_only_beginning_and_end(),
            }
            if outbox.is_in_turn || !outbox.events.is_empty() {
                self.outboxes.insert(id, outbox);
            }
        }
        news
    }

    fn send(&self, client: &Client, outbox: &Outbox) -> Result<RelayAnswer> {
        let ProxiedSession { id, folder, secret, is_reopened } = &*outbox.session;
        let request = RelayRequest {
            agent: self.identity.agent.clone(),
            pid: std::process::id().cast_signed(),
            session_id: id.clone(),
            reopened: *is_reopened,
            secret: Some(secret.clone()),
            untraced: self.identity.untraced.clone(),
            after_gap: outbox.has_gap,
            events: outbox.events.clone(),
        };
        client.call_in(Some(folder), runs::RELAY, &request)
    }

    /// An agent that has stopped reading must not hold up the reports.
    fn cancel(&self, session: &ProxiedSession) {
        let line = Tap::cancellation(session);
        let to_agent = self.to_agent.clone();
        thread::spawn(move || to_agent.lock().as_mut().map(|input| input.write_all(line.as_bytes())));
    }
}

fn is_only_words(happening: &Happening) -> bool {
    let Happening::Update { params } = happening else { return false };
    params["update"]["sessionUpdate"].as_str().is_some_and(|kind| kind.ends_with("_chunk"))
}

impl Outbox {
    /// A report that came late would take others' changes for the agent's. Only the run's status is worth a second try.
    fn keep_only_beginning_and_end(&mut self) {
        let mut kept: Vec<Relayed> = Vec::new();
        let is_prompt = |event: &mut Relayed| matches!(event.what, Happening::Prompt { .. });
        for mut event in std::mem::take(&mut self.events) {
            match &mut event.what {
                Happening::Prompt { takes_news, .. } => {
                    *takes_news = false;
                    kept.pop_if(is_prompt);
                    kept.push(event);
                }
                // An invocation of which nothing was heard is left out.
                Happening::Stopped { .. } if kept.pop_if(is_prompt).is_some() => self.has_gap = false,
                Happening::Stopped { .. } => kept.push(event),
                _ => self.has_gap = true,
            }
        }
        self.events = kept;
    }
}
