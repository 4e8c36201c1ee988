//! The part of a workspace that asks git about it.

use std::sync::Arc;

use parking_lot::Mutex;
use sidebench_store::{Settings, Store, WorkspaceId};

use super::kept_status::KeptStatus;
use super::listing::Listing;
use crate::jail::Jail;
use crate::watcher::Watcher;

/// Its locks are taken in the order in which they stand here.
pub struct Git {
    pub(super) id: WorkspaceId,
    pub(super) store: Arc<Store>,
    pub(crate) jail: Arc<Jail>,
    pub(super) watcher: Arc<Watcher>,
    /// Serialises the git commands that change something, so that two do not meet at git's own lock.
    pub(crate) command_lock: Mutex<()>,
    pub(super) kept_status: Mutex<Option<KeptStatus>>,
    pub(super) listing: Mutex<Option<Listing>>,
}

impl Git {
    pub(crate) fn new(id: WorkspaceId, store: Arc<Store>, jail: Arc<Jail>, watcher: Arc<Watcher>) -> Self {
        Self {
            id,
            store,
            jail,
            watcher,
            command_lock: Mutex::default(),
            kept_status: Mutex::default(),
            listing: Mutex::default(),
        }
    }

    pub(super) fn settings(&self) -> Arc<Settings> {
        self.store.settings()
    }
}
