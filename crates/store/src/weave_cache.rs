//! The weaves that are in memory, within a budget.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use sidebench_text::Weave;

use crate::{Author, Basis, Certainty, ChangeId, Time, WorkspaceId};

pub(crate) const CACHE_BYTES: usize = 48 << 20;

/// About what a [`LineAuthor`] takes in memory.
const AUTHOR_BYTES: usize = 256;

/// What blame says of a change. It outlives the change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LineAuthor {
    pub author: Author,
    pub at: Time,
    pub certainty: Certainty,
    pub basis: Basis,
}

/// A weave, and how much of the journal is in it. Its serialised form is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Woven {
    pub weave: Weave,
    pub authors: BTreeMap<ChangeId, LineAuthor>,
    /// Changes with a lower id have been pruned.
    pub first: ChangeId,
    pub through: ChangeId,
    /// The workspace's count of corrections when the weave was last brought up to date.
    pub revision: i64,
    /// How many changes have been woven in since the weave was stored.
    #[serde(skip)]
    pub unsaved: usize,
}

#[derive(Default)]
pub(crate) struct WeaveCache {
    /// Each weave with a counter of its last use, by which the least recently used is found.
    pub(crate) entries: HashMap<(WorkspaceId, String), (Woven, u64)>,
    pub(crate) turns: BTreeMap<u64, (WorkspaceId, String)>,
    pub(crate) bytes: usize,
}

impl Woven {
    pub(crate) fn bytes(&self) -> usize {
        self.weave.bytes() + self.authors.len() * AUTHOR_BYTES
    }
}

impl WeaveCache {
    pub(crate) fn remove(&mut self, key: &(WorkspaceId, String)) -> Option<Woven> {
        let (woven, turn) = self.entries.remove(key)?;
        self.turns.remove(&turn);
        self.bytes -= woven.bytes();
        Some(woven)
    }
}
