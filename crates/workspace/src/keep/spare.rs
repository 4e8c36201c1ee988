//! What is noted of one path while something may be about to destroy what is there.

use serde::{Deserialize, Serialize};
use sidebench_attribution::Evidence;
use sidebench_attribution::traced::{Thread, TracedWriter};
use sidebench_store::{FileState, KeptState};

use super::Lane;
use crate::disk::Identity;

#[derive(Clone)]
pub(crate) struct Spare {
    /// `None` if nothing was there, and it matters whether something comes.
    pub(crate) original: Option<Original>,
    pub(crate) lane: Lane,
    /// The newest traced call on the path, until that is known to have ended without effect.
    pub(crate) call: Option<TracedCall>,
    /// Who is known to have been about to change it.
    pub(crate) evidence: Vec<Evidence>,
    /// Where a rename takes the file.
    pub(crate) destination: Option<String>,
    /// It stays while any untraced invocation lasts.
    pub(crate) is_held: bool,
    /// It stays while this tracer lives, so that a database which is opened again and again is copied once.
    pub(crate) tracer: Option<i32>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Original {
    pub(crate) identity: Identity,
    pub(crate) copy: Copy,
    /// What the copy takes of the budget. For a repository, it is the size of all its files.
    pub(crate) size: u64,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Copy {
    /// A file of this name, which no write in the workspace can reach.
    Separate(String),
    /// Another name for the file itself. It survives a deletion, but not a write in place.
    Link(String),
    /// Why there is none, and the state that the file had.
    Missing(KeptState, FileState),
    /// An empty folder needs none.
    Needless,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct TracedCall {
    pub(crate) writer: TracedWriter,
    pub(crate) thread: Thread,
}

impl Spare {
    pub(crate) fn new(original: Option<Original>, lane: Lane) -> Self {
        Self { original, lane, call: None, evidence: vec![], destination: None, is_held: false, tracer: None }
    }

    pub(crate) fn identity(&self) -> Option<Identity> {
        self.original.as_ref().map(|original| original.identity)
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.original.as_ref()?.name()
    }

    /// Whether a change to the path may be a run's or an operation's, and so is to be recorded.
    pub(crate) fn expects_change(&self) -> bool {
        self.is_held || !self.evidence.is_empty()
    }

    pub(crate) fn add_evidence(&mut self, evidence: Evidence) {
        if !self.evidence.contains(&evidence) {
            self.evidence.push(evidence);
        }
    }
}

impl Original {
    pub(crate) fn not_copied(identity: Identity, why: KeptState, state: FileState) -> Self {
        Self { identity, copy: Copy::Missing(why, state), size: identity.size }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match &self.copy {
            Copy::Separate(name) | Copy::Link(name) => Some(name),
            Copy::Missing(..) | Copy::Needless => None,
        }
    }
}
