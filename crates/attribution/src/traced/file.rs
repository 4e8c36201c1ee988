//! Who has written to one file since it was last recorded.

use std::time::Instant;

use super::call::{Call, Status};
use super::{Act, CallState, Notice, Progress, TracedWriter};
use crate::Evidence;
use sidebench_types::Time;

/// The file as it was just after a traced write. With it, an untraced write that follows is a change of its own.
pub(super) struct Checkpoint<Content> {
    pub(super) read_at: Instant,
    pub(super) content: Content,
}

pub(super) struct FileActivity<Content> {
    pub(super) calls: Vec<Call>,
    pub(super) writers: Vec<TracedWriter>,
    pub(super) has_untraced_write: bool,
    /// The path is a folder that was moved, and stands for the files in it.
    pub(super) is_folder: bool,
    /// The last call took the name away.
    pub(super) has_left: bool,
    pub(super) last_notice_at: Instant,
    /// When a call last accounted for a notice.
    pub(super) last_traced_at: Instant,
    pub(super) checkpoint: Option<Checkpoint<Content>>,
}

impl<Content> FileActivity<Content> {
    pub(super) fn new(writers: Vec<TracedWriter>, now: Instant) -> Self {
        Self {
            calls: vec![],
            writers,
            has_untraced_write: false,
            is_folder: false,
            has_left: false,
            last_notice_at: now,
            last_traced_at: now,
            checkpoint: None,
        }
    }

    /// Whether a notice has come that only a check can confirm as a call's.
    pub(super) fn awaits_check(&self) -> bool {
        self.calls.iter().any(|call| call.has_last_notice())
    }

    pub(super) fn has_one_writer(&self) -> bool {
        self.writers.len() == 1 && !self.has_untraced_write
    }

    pub(super) fn take_opens(&mut self) -> Vec<Call> {
        self.calls.extract_if(.., |call| call.act == Act::Open).collect()
    }

    /// Forgets the writers, once all that they wrote is recorded.
    pub(super) fn clear(&mut self) {
        self.writers.clear();
        self.has_untraced_write = false;
        self.checkpoint = None;
    }

    pub(super) fn add_writer(&mut self, mut writer: TracedWriter) {
        for earlier in self.writers.extract_if(.., |other| other.author.is_same_as(&writer.author)) {
            writer.since = writer.since.min(earlier.since);
        }
        self.writers.push(writer);
    }

    /// Gives the act that accounts for the notice, if one does.
    pub(super) fn add_notice(&mut self, notice: Notice, now: Instant) -> Option<Act> {
        self.last_notice_at = now;
        let act = self.match_with_call(notice);
        if act.is_some() {
            self.last_traced_at = now;
            return act;
        }
        let is_untraced_write = match notice {
            // A folder also reports its own move.
            _ if self.is_folder => false,
            // A program sets a file's times after it has written it.
            Notice::Attributes => false,
            Notice::Closed => !self.writers.is_empty(),
            _ => true,
        };
        // Someone had the file open all along, so their writes are in the checkpoint.
        if is_untraced_write && notice == Notice::Closed && !self.has_untraced_write {
            self.checkpoint = None;
        }
        self.has_untraced_write |= is_untraced_write;
        None
    }

    fn match_with_call(&mut self, notice: Notice) -> Option<Act> {
        let mut openers = Vec::new();
        for call in &self.calls {
            if call.act == Act::Open && !call.has_last_notice() {
                openers.push(call.writer.clone());
            }
        }
        let ended = notice.ends();
        let (act, writers) =
            match self.calls.iter_mut().find(|call| call.act == ended && !call.has_last_notice()) {
                Some(call) => {
                    call.last_notice_at = Some(self.last_notice_at);
                    (ended, if ended == Act::Open { openers } else { vec![call.writer.clone()] })
                }
                None if matches!(notice, Notice::Left | Notice::Arrived) => {
                    // Whoever has the file open now writes to a file of another name, or of none.
                    for call in self.take_opens() {
                        self.add_writer(call.writer);
                    }
                    return None;
                }
                None if openers.is_empty() => return None,
                None => (Act::Open, openers),
            };
        for writer in writers {
            self.add_writer(writer);
        }
        Some(act)
    }

    /// Ends the calls that a check, which began at `began`, found to be over.
    pub(super) fn apply_check(&mut self, began: Instant, state_of: impl Fn(&Call) -> Option<CallState>) {
        let is_quiet = self.last_notice_at < began;
        let has_every_close = self.calls.iter().all(|call| call.act != Act::Open || call.has_last_notice());
        for mut call in std::mem::take(&mut self.calls) {
            let Some(state) = state_of(&call).filter(|_| call.announced_at < began) else {
                self.calls.push(call);
                continue;
            };
            call.checked_at = began;
            match state.progress {
                Progress::InCall => {}
                _ if call.act == Act::Open && state.is_open => {
                    call.status = Status::HoldsFileOpen;
                    if is_quiet {
                        call.last_notice_at = None;
                        // Each open has had a close and yet this one is left, so one close was someone else's.
                        self.has_untraced_write |= has_every_close;
                    }
                }
                Progress::Past => continue,
                // The thread was looked at before the notice came, so it is looked at again.
                Progress::Slept if call.last_notice_at.is_some_and(|at| at >= began) => {}
                Progress::Slept if call.has_last_notice() || call.status == Status::HoldsFileOpen => {
                    // A stalled call may have failed long ago, and then the notices were someone else's.
                    self.has_untraced_write |= call.status == Status::Stalled;
                    continue;
                }
                Progress::Slept => call.status = Status::Stalled,
            }
            self.calls.push(call);
        }
    }

    /// Notices were lost, so any call may have had its effect, and anyone else may have written too.
    pub(super) fn lose_notices(&mut self, now: Instant) {
        let mut writers = Vec::new();
        for call in &mut self.calls {
            call.status = Status::Announced;
            writers.push(call.writer.clone());
        }
        for writer in writers {
            self.add_writer(writer);
        }
        self.has_untraced_write = true;
        self.checkpoint = None;
        self.last_notice_at = now;
    }

    /// `None` if no traced run has written.
    pub(super) fn evidence(&self) -> Option<TracedEvidence> {
        let since = self.writers.iter().map(|writer| writer.since).min()?;
        let mut evidence: Vec<Evidence> = self.writers.iter().map(TracedWriter::evidence).collect();
        if self.has_untraced_write {
            evidence.push(Evidence::UntracedWrite);
        }
        Some(TracedEvidence { evidence, since, writers: self.writers.clone() })
    }
}

/// The evidence on a file's unrecorded writes.
#[derive(Clone)]
pub struct TracedEvidence {
    pub evidence: Vec<Evidence>,
    /// When the earliest of the writers began its work. It did not create a file that is older.
    pub since: Time,
    pub(super) writers: Vec<TracedWriter>,
}
