//! Who has written to one file since it was last recorded: the calls that tracers announced, matched with the watcher's
//! notices. A notice that no call accounts for is a stranger's.
//!
//! A notice names no process, so it never ends a call. Only a look does, which finds the caller past the call and the
//! file closed. Until then a stranger's write may have come first, and one notice too many makes the change ambiguous.

use std::time::{Duration, Instant};

use sidebench_store::{Author, AuthorKind, Cause, Credit, Time};
use sidebench_trace::{Act, Caller};

use crate::disk::Snapshot;

/// A call is taken to have been made by this time, whether or not that shows.
pub(super) const LAPSE: Duration = Duration::from_millis(500);

/// A traced run, as the author of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tracee {
    pub author: Author,
    /// When its invocation began. It did not create a file that is older.
    pub since: Time,
    /// The process beneath which it runs.
    pub tracer: i32,
    /// The process that made the call is git.
    pub is_git: bool,
}

impl Tracee {
    pub(super) fn credit(&self) -> Credit {
        Credit::traced(self.author.clone(), if self.is_git { Cause::Git } else { Cause::Disk })
    }
}

/// What the system says has happened to a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Created,
    Written,
    Closed,
    Attributes,
    Left,
    Arrived,
}

/// One that has been let through, and is not known to have ended.
pub(super) struct Call {
    pub(super) by: Tracee,
    pub(super) act: Act,
    pub(super) caller: Caller,
    pub(super) at: Instant,
    /// The notice that would end it has come.
    has_sign: bool,
    is_seen_open: bool,
}

/// The file just after a traced write, so that a stranger's write before the next recording is a change of its own.
pub(super) struct Landing {
    pub(super) at: Instant,
    pub(super) file: Option<Snapshot>,
}

pub(super) struct Trail {
    pub(super) calls: Vec<Call>,
    pub(super) writers: Vec<Tracee>,
    pub(super) has_stranger: bool,
    /// It was moved, and stands for the files in it.
    pub(super) is_folder: bool,
    /// Its last call took the name away.
    pub(super) has_left: bool,
    pub(super) heard_at: Instant,
    /// When a call last accounted for a notice.
    pub(super) written_at: Instant,
    pub(super) landing: Option<Landing>,
}

impl Call {
    pub(super) fn new(by: Tracee, act: Act, caller: Caller) -> Self {
        let act = if act == Act::Inherit { Act::Open } else { act };
        Self { by, act, caller, at: Instant::now(), has_sign: false, is_seen_open: false }
    }

    /// When to look whether it has ended.
    pub(super) fn due(&self) -> Option<Instant> {
        if self.has_sign { Some(self.at) } else { (!self.is_seen_open).then(|| self.at + LAPSE) }
    }
}

impl Trail {
    pub(super) fn new(writers: Vec<Tracee>) -> Self {
        Self {
            calls: vec![],
            writers,
            has_stranger: false,
            is_folder: false,
            has_left: false,
            heard_at: Instant::now(),
            written_at: Instant::now(),
            landing: None,
        }
    }

    /// Whether a notice has come that may be a call's or a stranger's.
    pub(super) fn is_doubted(&self) -> bool {
        self.calls.iter().any(|call| call.has_sign)
    }

    pub(super) fn is_under_way(&self, matters: impl Fn(&Call) -> bool) -> bool {
        self.calls.iter().any(|call| !call.has_sign && matters(call))
    }

    pub(super) fn has_one_writer(&self) -> bool {
        self.writers.len() == 1 && !self.has_stranger
    }

    pub(super) fn take_opens(&mut self) -> Vec<Call> {
        self.calls.extract_if(.., |call| call.act == Act::Open).collect()
    }

    /// All that was written has been recorded.
    pub(super) fn clear(&mut self) {
        (self.writers, self.has_stranger, self.landing) = (vec![], false, None);
    }

    pub(super) fn add_writer(&mut self, mut writer: Tracee) {
        for earlier in self.writers.extract_if(.., |other| other.author.is_surely(&writer.author)) {
            writer.since = writer.since.min(earlier.since);
        }
        self.writers.push(writer);
    }

    /// Gives the act that accounts for the notice, if one does.
    pub(super) fn hear(&mut self, sign: Sign) -> Option<Act> {
        self.heard_at = Instant::now();
        let act = self.account_for(sign);
        let is_stranger = match sign {
            // A folder reports its own move too.
            _ if act.is_some() || self.is_folder => false,
            // A program sets a file's times after it has written it.
            Sign::Attributes => false,
            Sign::Closed => !self.writers.is_empty(),
            _ => true,
        };
        // Someone had it open all along, so their writes are in the landing.
        if is_stranger && sign == Sign::Closed && !self.has_stranger {
            self.landing = None;
        }
        self.has_stranger |= is_stranger;
        act
    }

    fn account_for(&mut self, sign: Sign) -> Option<Act> {
        let ended = match sign {
            Sign::Created | Sign::Arrived => Act::Arrive,
            Sign::Written => Act::Truncate,
            Sign::Attributes => Act::SetMode,
            Sign::Left => Act::Leave,
            Sign::Closed => Act::Open,
        };
        let is_open = |call: &&Call| call.act == Act::Open && !call.has_sign;
        let openers: Vec<Tracee> = self.calls.iter().filter(is_open).map(|call| call.by.clone()).collect();
        let (act, writers) = match self.calls.iter_mut().find(|call| call.act == ended && !call.has_sign) {
            Some(call) => {
                call.has_sign = true;
                (ended, if ended == Act::Open { openers } else { vec![call.by.clone()] })
            }
            None if matches!(sign, Sign::Left | Sign::Arrived) => {
                // Whoever has it open now writes to a file of another name, or of none.
                self.take_opens().into_iter().for_each(|call| self.add_writer(call.by));
                return None;
            }
            None if openers.is_empty() => return None,
            None => (Act::Open, openers),
        };
        writers.into_iter().for_each(|writer| self.add_writer(writer));
        self.written_at = self.heard_at;
        Some(act)
    }

    /// Takes what a look that began at `looked` found: of each call that had been made, whether its run had the file open.
    pub(super) fn see(&mut self, looked: Instant, has_open: impl Fn(&Call) -> Option<bool>) {
        let (is_quiet, closes) = (self.heard_at < looked, self.count_opens(|call| call.has_sign));
        let is_all_closed = closes == self.count_opens(|_| true);
        self.calls.retain_mut(|call| match has_open(call).filter(|_| call.at < looked) {
            Some(true) if call.act == Act::Open => {
                call.is_seen_open = true;
                if is_quiet {
                    call.has_sign = false;
                    // Each open has had a close, and yet this one is left.
                    self.has_stranger |= is_all_closed;
                }
                true
            }
            seen => seen.is_none(),
        });
    }

    fn count_opens(&self, counts: impl Fn(&Call) -> bool) -> usize {
        self.calls.iter().filter(|call| call.act == Act::Open && counts(call)).count()
    }

    /// Notices were lost, so any call may have had its effect, and anyone may have written too.
    pub(super) fn lose_track(&mut self) {
        self.calls.iter_mut().for_each(|call| call.is_seen_open = false);
        Vec::from_iter(self.calls.iter().map(|call| call.by.clone()))
            .into_iter()
            .for_each(|by| self.add_writer(by));
        (self.has_stranger, self.landing, self.heard_at) = (true, None, Instant::now());
    }

    /// The credit, and since when its author has been at work, if a traced run had a part. `otherwise` is a stranger's.
    pub(super) fn credit(&self, otherwise: &Credit) -> Option<(Credit, Time)> {
        let since = self.writers.iter().map(|writer| writer.since).min()?;
        let authors = self.writers.iter().map(|writer| writer.author.clone());
        let credit = if self.has_one_writer() {
            self.writers[0].credit()
        } else if self.has_stranger && otherwise.author.kind != AuthorKind::Outside {
            authors.fold(otherwise.clone(), Credit::or_else)
        } else {
            let stranger = self.has_stranger.then(|| otherwise.author.clone());
            Credit::inferred(authors.chain(stranger).collect(), Cause::Disk)
        };
        Some((credit, since))
    }
}
