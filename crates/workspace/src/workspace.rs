//! One open folder: its parts, and what they all know of it.

use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Change, Origin, Settings, Store, WorkspaceId, WorkspaceRow, random_hex};

use crate::files::Files;
use crate::folder_id::folder_id;
use crate::git::Git;
use crate::jail::{Follow, Jail, is_temp_name};
use crate::record::{Extent, Progress, Recorder};
use crate::tabs::{Tabs, View};
use crate::watcher::{Backend, WatchMode, Watcher};

const NEWEST_CHANGES: u32 = 100;

/// Locks are taken in this order: git's, the sweep's, the recorder's, the watcher's and the store's.
pub struct Workspace {
    id: WorkspaceId,
    origin: Option<Origin>,
    store: Arc<Store>,
    jail: Arc<Jail>,
    watcher: Arc<Watcher>,
    tabs: Arc<Tabs>,
    git: Arc<Git>,
    recorder: Arc<Recorder>,
    files: Files,
    sweep_lock: Mutex<()>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceStatus {
    pub root: String,
    pub watcher: WatchMode,
    /// Why it scans, or has had to.
    pub watcher_note: Option<String>,
    /// Whether every file has been looked at since the workspace was opened.
    pub baseline: Progress,
    /// The size of its kept files: the earlier bytes of secret, large and ignored files.
    pub kept_bytes: u64,
    /// Why changes are not being recorded, if they are not.
    pub error: Option<String>,
}

impl Workspace {
    pub(crate) fn open(store: Arc<Store>, row: WorkspaceRow, backend: Backend) -> Result<Arc<Self>> {
        let jail = Arc::new(Jail::new(row.root.clone(), store.home()));
        let marker_folder = store.home().join("watch").join(random_hex::<8>()?);
        let watcher = Arc::new(Watcher::start(jail.root(), marker_folder, backend));
        let tabs = Arc::new(Tabs::new(row.id, store.clone(), jail.clone()));
        let git = Arc::new(Git::new(row.id, store.clone(), jail.clone(), watcher.clone()));
        let recorder =
            Recorder::new(&row, store.clone(), jail.clone(), watcher.clone(), git.clone(), tabs.clone());
        let recorder = recorder?.start()?;
        let files = Files::new(row.id, store.clone(), jail.clone(), recorder.clone(), tabs.clone());
        Ok(Arc::new(Self {
            id: row.id,
            origin: row.origin,
            store,
            jail,
            watcher,
            tabs,
            git,
            recorder,
            files,
            sweep_lock: Mutex::default(),
        }))
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn tabs(&self) -> &Tabs {
        &self.tabs
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.store.settings()
    }

    pub fn id(&self) -> WorkspaceId {
        self.id
    }

    /// The root is absolute, and free of symlinks.
    pub fn root(&self) -> &str {
        self.jail.root_name()
    }

    /// Set for a run's worktree.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// The root or, for a worktree, the root of the workspace whose trust it inherits.
    pub fn main_root(&self) -> &str {
        self.origin.as_ref().map_or(self.root(), |origin| &origin.root)
    }

    /// A caller's path from the root, with every symlink followed.
    pub fn target_path(&self, path: &str) -> Result<String> {
        Ok(self.jail.resolve(path, Follow::Links)?.target)
    }

    /// A caller's path from the root, where a final symlink stands for itself.
    pub fn entry_path(&self, path: &str) -> Result<String> {
        Ok(self.jail.resolve(path, Follow::Folders)?.entry)
    }

    /// The path under which a file's changes are recorded. A symlink that leads outside has only its own.
    pub fn recorded_path(&self, path: &str) -> Result<String> {
        self.target_path(path).or_else(|_| self.entry_path(path))
    }

    /// Whether a path is Sidebench's own, and so is not to be shown or searched.
    pub fn hides(&self, absolute: &Path) -> bool {
        self.jail.hides(absolute)
            || absolute.file_name().and_then(|name| name.to_str()).is_some_and(is_temp_name)
    }

    /// Serialises the checks for dropped lines, so that each change is checked once.
    pub fn sweep_lock(&self) -> MutexGuard<'_, ()> {
        self.sweep_lock.lock()
    }

    pub fn is_closed(&self) -> bool {
        self.watcher.is_closed()
    }

    /// Whether another folder, or none, is where the workspace was.
    pub fn is_replaced(&self) -> Result<bool> {
        Ok(self.store.read(|db| db.folder_id(self.id))? != folder_id(self.jail.root()))
    }

    pub fn status(&self) -> WorkspaceStatus {
        self.watcher.check_folder();
        WorkspaceStatus {
            root: self.root().into(),
            watcher: if self.watcher.is_shared() { WatchMode::Scanning } else { self.watcher.mode() },
            watcher_note: self.watcher.note(),
            baseline: self.recorder.baseline(),
            kept_bytes: self
                .store
                .read(|db| db.with_worktrees(self.id)?.into_iter().map(|id| db.kept_bytes(Some(id))).sum())
                .unwrap_or(0),
            error: self.recorder.fault(),
        }
    }

    /// The tabs and expanded folders, once they have followed the files that moved.
    pub fn view(&self) -> Result<View> {
        self.recorder.catch_up(Extent::Reported);
        self.tabs.view()
    }

    /// The newest change of each path, newest first.
    pub fn newest_changes(&self, limit: Option<u32>) -> Result<Vec<Change>> {
        self.recorder.catch_up(Extent::Workspace);
        self.store
            .read(|db| db.newest_changes(self.id, limit.unwrap_or(NEWEST_CHANGES).clamp(1, NEWEST_CHANGES)))
    }
}
