//! The recorder's state. Its work is in the other files of this folder.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, SystemTime};

use parking_lot::{Condvar, Mutex, ReentrantMutex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Event, Store, Time, WorkspaceId, WorkspaceRow};

use super::claims::Claims;
use super::{Activity, Mirror};
use crate::git::Git;
use crate::jail::Jail;
use crate::keep::Keeper;
use crate::tabs::Tabs;
use crate::watcher::Watcher;

/// Opening does not wait for the baseline, but most folders need no more than this to have one.
const BASELINE_GRACE: Duration = Duration::from_millis(300);

/// Its locks are taken in the order in which they stand here.
pub struct Recorder {
    pub(crate) id: WorkspaceId,
    pub(crate) store: Arc<Store>,
    pub(crate) jail: Arc<Jail>,
    pub(super) watcher: Arc<Watcher>,
    pub(super) git: Arc<Git>,
    pub(super) tabs: Arc<Tabs>,
    pub(super) activity: Activity,
    pub(super) mirror: Mirror,
    pub(crate) keeper: Keeper,
    pub(super) is_worktree: bool,
    /// By the file system's clock, since it is compared with the times of files.
    pub(super) opened_at: Time,

    /// Held from start to end of what changes several files: an undo, an apply, a move, a deletion, a command of git.
    pub(crate) turn: ReentrantMutex<()>,
    pub(crate) claims: Claims,
    /// Serialises the snapshots that are taken before a traced process writes.
    pub(super) traced_call_lock: Mutex<()>,
    /// Held while the watcher's notices are recorded, so that a second caller also returns with all recorded.
    pub(super) notices_lock: Mutex<()>,
    /// The notices that are being recorded are more than one batch.
    pub(super) is_recording_much: AtomicBool,
    /// Held by a [`super::WriteLock`].
    pub(crate) write_lock: ReentrantMutex<()>,
    /// Counts up before and after each overwrite in place, so that a reader needs no lock to notice one.
    pub(super) overwrites: AtomicU64,

    pub(super) health: Mutex<Health>,
    pub(super) first_scan_ended: Condvar,
}

/// How far the journal can be relied on to know the files.
pub(super) struct Health {
    pub(super) first_scan: Progress,
    /// When the last complete scan began. `None` until a new workspace has its baseline.
    pub(super) scanned_at: Option<Time>,
    /// Why the last attempt to record failed.
    pub(super) last_failure: Option<String>,
    /// The folders whose last listing failed.
    pub(super) unlisted: BTreeMap<String, Error>,
    /// Why a step of an undo is on disk and not in the journal. Nothing else is recorded before that step.
    pub(super) unrecorded_step: Option<Error>,
    /// A step of an undo waits for room on the disk.
    pub(super) has_waiting_step: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Building,
    Ready,
}

impl Recorder {
    pub(crate) fn new(
        row: &WorkspaceRow,
        store: Arc<Store>,
        jail: Arc<Jail>,
        watcher: Arc<Watcher>,
        git: Arc<Git>,
        tabs: Arc<Tabs>,
    ) -> Result<Self> {
        let health = Health {
            first_scan: Progress::Building,
            scanned_at: row.scanned_at,
            last_failure: None,
            unlisted: BTreeMap::new(),
            unrecorded_step: None,
            has_waiting_step: false,
        };
        Ok(Self {
            id: row.id,
            keeper: Keeper::open(store.clone(), row.id)?,
            activity: Activity::new(row.id, store.clone(), watcher.clone()),
            mirror: Mirror::new(jail.clone()),
            store,
            jail,
            watcher,
            git,
            tabs,
            is_worktree: row.origin.is_some(),
            // The next millisecond, because the times of files are rounded down.
            opened_at: Time::from(SystemTime::now()).plus(Duration::from_millis(1)),
            turn: ReentrantMutex::default(),
            claims: Claims::default(),
            is_recording_much: AtomicBool::new(false),
            traced_call_lock: Mutex::default(),
            notices_lock: Mutex::default(),
            write_lock: ReentrantMutex::default(),
            overwrites: AtomicU64::new(0),
            health: Mutex::new(health),
            first_scan_ended: Condvar::new(),
        })
    }

    pub fn activity(&self) -> &Activity {
        &self.activity
    }

    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Stops watching, and waits for a write that is under way.
    pub(crate) fn close(&self) {
        self.watcher.close();
        let _turn = self.turn.lock();
        drop(self.write_lock.lock());
    }

    pub(crate) fn baseline(&self) -> Progress {
        self.health.lock().first_scan
    }

    /// Returns once every file has been looked at, so that any later write can be undone.
    pub fn await_baseline(&self) {
        self.first_scan_ended.wait_while(&mut self.health.lock(), is_building);
    }

    pub(crate) fn give_baseline_a_moment(&self) {
        self.first_scan_ended.wait_while_for(&mut self.health.lock(), is_building, BASELINE_GRACE);
    }

    /// Fails while some folder cannot be listed, and so may hold files that the journal does not know.
    pub fn require_listed(&self) -> Result<()> {
        self.health.lock().unlisted.values().next().cloned().map_or(Ok(()), Err)
    }

    /// Why changes are not being recorded, if they are not.
    pub(crate) fn fault(&self) -> Option<String> {
        let failure = self.health.lock().last_failure.clone();
        failure.or(self.require_listed().err().map(|error| error.message))
    }

    /// Logs a failure once, however often the retries meet it.
    pub(super) fn warn(&self, error: &Error) {
        let earlier = self.health.lock().last_failure.replace(error.message.clone());
        if earlier.as_ref() != Some(&error.message) {
            tracing::warn!("changes in {} are not being recorded: {error}", self.root());
        }
    }

    pub(super) fn root(&self) -> String {
        self.jail.root_name().into()
    }

    pub(super) fn announce(&self, event: &impl Event) -> Result<()> {
        self.store.write(|db| db.emit(Some(self.id), None, event))
    }

    /// Watches the folder of a known file, even if that folder is ignored.
    pub(super) fn watch_folder_of(&self, file: &str) {
        self.watcher.watch(crate::jail::split(file).0);
    }
}

fn is_building(health: &mut Health) -> bool {
    health.first_scan == Progress::Building
}
