//! One system call of a traced process, and what the watcher and /proc can say about it.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use sidebench_types::Time;

use crate::windows::WAIT_FOR_CALL;
use crate::{Author, Evidence};

/// The traced run that makes a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TracedWriter {
    pub author: Author,
    /// When the run's invocation began. It did not create a file that is older.
    pub since: Time,
    /// The id of the tracer's process, beneath which all of the run's processes are.
    pub tracer: i32,
    /// The process that makes the call is git.
    pub is_git: bool,
}

/// What a call is about to do to one path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Touch {
    /// From the workspace's root.
    pub path: String,
    pub act: Act,
    pub is_folder: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Act {
    /// The file is opened for writing.
    Open,
    /// The file is opened only to add to its end. For authorship, the recorder reports that as `Open`.
    Append,
    /// The command was started with the file open, as by `> file`.
    Inherit,
    /// The name is removed, or renamed.
    Leave,
    /// The name is renamed, perhaps out of the workspace. For authorship, the recorder reports that as `Leave`.
    Move,
    /// A file is renamed to this name, or linked to it.
    Arrive,
    Truncate,
    SetMode,
    /// An empty folder is removed. That has no bearing on authorship.
    RemoveFolder,
}

/// What the watcher says has happened to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Created,
    Written,
    Closed,
    Attributes,
    Left,
    Arrived,
}

/// A thread, with its counters from when its call was announced. A later check compares them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Thread {
    pub id: u32,
    pub sleeps: u64,
    pub reads_and_writes: u64,
    pub user_ticks: u64,
}

/// How far a thread has got since its call was announced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// Nothing shows that it has left the call.
    InCall,
    /// It has run and slept again. That is usually after the call, but a slow call sleeps too.
    Slept,
    /// It has surely left the call.
    Past,
}

/// What a check found out about a call.
#[derive(Debug, Clone, Copy)]
pub struct CallState {
    pub progress: Progress,
    /// A process of the call's run has the file open for writing.
    pub is_open: bool,
}

/// A call that was announced, and is not known to have ended.
pub(super) struct Call {
    pub(super) writer: TracedWriter,
    pub(super) act: Act,
    pub(super) thread: Thread,
    pub(super) announced_at: Instant,
    /// When the last notice that the call would cause came, if it has.
    pub(super) last_notice_at: Option<Instant>,
    pub(super) status: Status,
    pub(super) checked_at: Instant,
}

/// What the checks of a call have found so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Announced,
    /// The file is open, so nothing changes before a notice of its closing.
    HoldsFileOpen,
    /// The thread sleeps and the call has had no effect. It has failed, or it is slow.
    Stalled,
}

impl TracedWriter {
    pub fn evidence(&self) -> Evidence {
        Evidence::TracedCall { author: self.author.clone(), is_git: self.is_git }
    }
}

impl Notice {
    /// The act whose last notice this is.
    pub(super) fn ends(self) -> Act {
        match self {
            Self::Created | Self::Arrived => Act::Arrive,
            Self::Written => Act::Truncate,
            Self::Attributes => Act::SetMode,
            Self::Left => Act::Leave,
            Self::Closed => Act::Open,
        }
    }
}

impl Call {
    pub(super) fn new(writer: TracedWriter, act: Act, thread: Thread, now: Instant) -> Self {
        let act = if act == Act::Inherit { Act::Open } else { act };
        Self {
            writer,
            act,
            thread,
            announced_at: now,
            last_notice_at: None,
            status: Status::Announced,
            checked_at: now,
        }
    }

    pub(super) fn has_last_notice(&self) -> bool {
        self.last_notice_at.is_some()
    }

    /// When to check whether the call has ended.
    pub(super) fn next_check(&self) -> Option<Instant> {
        if self.has_last_notice() {
            return Some(self.announced_at);
        }
        self.latest_check()
    }

    /// When to check at the latest. A file that stays open needs no check.
    pub(super) fn latest_check(&self) -> Option<Instant> {
        (self.has_last_notice() || self.status != Status::HoldsFileOpen)
            .then(|| self.checked_at + WAIT_FOR_CALL)
    }
}
