//! One open folder and the state that its operations share.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard, ReentrantMutex};
use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{IoContext, Result};
use sidebench_store::{Author, Change, Origin, Settings, Store, Time, WorkspaceId, WorkspaceRow, random_hex};

use crate::Listing;
use crate::WatchMode;
use crate::files::ToldTimes;
use crate::git::KeptStatus;
use crate::jail::{Follow, Jail};
use crate::mirror::Mirror;
use crate::record::{Watcher, is_temp_name, temp_name};

/// Opening does not wait for the baseline, but most folders need no more than this to have one.
const BASELINE_GRACE: Duration = Duration::from_millis(300);
const NEWEST_CHANGES: u32 = 100;

/// Locks are taken in the order in which they stand here, and the store's after all of them.
pub struct Workspace {
    pub(crate) id: WorkspaceId,
    pub(crate) root: String,
    origin: Option<Origin>,
    pub(crate) jail: Jail,
    pub(crate) store: Arc<Store>,
    pub(crate) watcher: Watcher,
    pub(crate) temp_name: String,
    /// By the file system's clock, since it is compared with the times of files.
    pub(crate) opened_at: Time,

    /// Held during a git command that changes something, so that two do not meet at git's own lock.
    pub(crate) git_turn: Mutex<()>,
    pub(crate) kept_status: Mutex<Option<KeptStatus>>,
    pub(crate) listing: Mutex<Option<Listing>>,
    judging: Mutex<()>,
    /// Held while a traced call is made ready for.
    pub(crate) announcing: Mutex<()>,
    /// Held while the watcher's notices are being recorded.
    pub(crate) settling: Mutex<()>,
    /// Held by a [`crate::record::Ledger`].
    pub(crate) turn: ReentrantMutex<()>,

    pub(crate) scanned_at: Mutex<Option<Time>>,
    pub(crate) first_scan: Mutex<Progress>,
    pub(crate) first_scan_ended: Condvar,
    /// Whose git command is running.
    pub(crate) acting: Mutex<Option<Author>>,
    /// The agents' shell commands that are running, and when each began.
    pub(crate) commands: Mutex<Vec<(Author, Time)>>,
    /// The files that agents' edit tools have in hand.
    pub(crate) edits: Mutex<Vec<(Author, String)>>,
    pub(crate) last_warning: Mutex<Option<String>>,
    /// The folders whose last listing failed, each with the error.
    pub(crate) unlisted: Mutex<BTreeMap<String, sidebench_error::Error>>,
    /// Why a step of an undo that is on disk is not in the journal. Nothing is recorded before it.
    pub(crate) unrecorded_step: Mutex<Option<sidebench_error::Error>>,
    pub(crate) told_times: ToldTimes,
    pub(crate) mirror: Mutex<Option<Mirror>>,
    /// The last change that lost to the mirror's other side.
    pub(crate) overruled: Mutex<Option<(i64, sidebench_error::Error)>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Building,
    Ready,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct WorkspaceStatus {
    pub root: String,
    pub watcher: WatchMode,
    /// Why it scans, or has had to.
    pub watcher_note: Option<String>,
    /// Whether every file has been looked at since the workspace was opened.
    pub baseline: Progress,
    /// Why changes are not being recorded, if they are not.
    pub error: Option<String>,
}

impl Workspace {
    pub(crate) fn open(store: Arc<Store>, row: WorkspaceRow) -> Result<Arc<Self>> {
        let root = Path::new(&row.root);
        let workspace = Arc::new(Self {
            id: row.id,
            jail: Jail::new(root.to_owned(), store.home()),
            watcher: Watcher::start(root, store.home().join("watch").join(random_hex::<8>()?)),
            temp_name: temp_name(store.home()),
            // The next millisecond, because the times of files are rounded down.
            opened_at: Time::from(SystemTime::now()).plus(Duration::from_millis(1)),
            root: row.root,
            origin: row.origin,
            mirror: Mutex::default(),
            overruled: Mutex::default(),
            store,
            git_turn: Mutex::default(),
            kept_status: Mutex::default(),
            listing: Mutex::default(),
            judging: Mutex::default(),
            edits: Mutex::default(),
            commands: Mutex::default(),
            announcing: Mutex::default(),
            settling: Mutex::default(),
            turn: ReentrantMutex::default(),
            scanned_at: Mutex::new(row.scanned_at),
            first_scan: Mutex::new(Progress::Building),
            first_scan_ended: Condvar::new(),
            acting: Mutex::default(),
            last_warning: Mutex::default(),
            unlisted: Mutex::default(),
            unrecorded_step: Mutex::default(),
            told_times: ToldTimes::default(),
        });
        if let Err(error) = workspace.note_folder() {
            tracing::warn!("could not note which folder {} is: {error}", workspace.root);
        }
        if let Err(error) =
            workspace.finish_interrupted_writes().and_then(|()| workspace.ledger()?.take_pending_steps())
        {
            tracing::warn!("could not finish an interrupted save or undo in {}: {error}", workspace.root);
        }
        let recorder = workspace.clone();
        thread::Builder::new()
            .name("recorder".into())
            .spawn(move || recorder.keep_recording())
            .about("a thread")?;
        Ok(workspace)
    }

    pub(crate) fn give_baseline_a_moment(&self) {
        let building = |scan: &mut Progress| *scan == Progress::Building;
        self.first_scan_ended.wait_while_for(&mut self.first_scan.lock(), building, BASELINE_GRACE);
    }

    /// Stops watching, and waits for a write that is under way.
    pub(crate) fn close(&self) {
        self.watcher.close();
        drop(self.turn.lock());
    }

    /// Held while recorded changes are checked for dropped lines, so that each is checked once.
    pub fn judging(&self) -> MutexGuard<'_, ()> {
        self.judging.lock()
    }

    pub fn is_closed(&self) -> bool {
        self.watcher.is_closed()
    }

    pub fn id(&self) -> WorkspaceId {
        self.id
    }

    /// Absolute, and free of symlinks.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// Set for a run's worktree.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// Its own root or, for a worktree, that of the workspace whose trust it inherits.
    pub fn main_root(&self) -> &str {
        self.origin.as_ref().map_or(&self.root, |origin| &origin.root)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A caller's path from the root, with every symlink followed.
    pub fn target_path(&self, path: &str) -> Result<String> {
        Ok(self.jail.resolve(path, Follow::Links)?.target)
    }

    /// A caller's path from the root, where a final symlink stands for itself.
    pub fn entry_path(&self, path: &str) -> Result<String> {
        Ok(self.jail.resolve(path, Follow::Folders)?.entry)
    }

    /// The path under which changes to it are recorded. A symlink that leads outside has only its own.
    pub fn recorded_path(&self, path: &str) -> Result<String> {
        self.target_path(path).or_else(|_| self.entry_path(path))
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.store.settings()
    }

    /// Whether a path is Sidebench's own, and so is not to be shown or searched.
    pub fn hides(&self, absolute: &Path) -> bool {
        self.jail.hides(absolute)
            || absolute.file_name().and_then(|name| name.to_str()).is_some_and(is_temp_name)
    }

    pub fn status(&self) -> WorkspaceStatus {
        self.watcher.check_folder();
        let (watcher, watcher_note) = self.watcher.mode();
        let baseline = *self.first_scan.lock();
        let error =
            self.last_warning.lock().clone().or(self.require_listed().err().map(|error| error.message));
        WorkspaceStatus { root: self.root.clone(), watcher, watcher_note, baseline, error }
    }

    /// The newest change of each path, newest first.
    pub fn newest_changes(&self) -> Result<Vec<Change>> {
        self.catch_up_fully();
        self.store.read(|db| db.newest_changes(self.id, NEWEST_CHANGES))
    }
}
