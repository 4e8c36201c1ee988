//! Starts and stops the system's watches, and waits for their notices to arrive.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use rustix::fs::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inbox::{Inbox, State};
use super::reach::is_shared;
use super::{Backend, Feed};
use crate::folder_id::folder_id;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchMode {
    /// The system reports each write.
    Watching,
    /// It cannot, as on a network file system, so the folder is scanned every few seconds.
    Scanning,
    /// The folder is gone or cannot be read. Watching resumes when it is back.
    Waiting,
}

pub(crate) struct Watcher {
    pub(super) inbox: Arc<Inbox>,
    system: Mutex<Option<RecommendedWatcher>>,
    /// The current name of the marker file.
    marker: Mutex<u64>,
}

impl Watcher {
    pub(crate) fn start(root: &Path, marker_folder: PathBuf, backend: Backend) -> Self {
        let inbox = Inbox::new(root.to_owned(), marker_folder, backend);
        inbox.state.lock().folder_id = watchable_id(root);
        let watcher = Self { inbox: Arc::new(inbox), system: Mutex::default(), marker: Mutex::new(0) };
        watcher.restart_system(0);
        watcher
    }

    fn restart_system(&self, marker: u64) {
        match self.new_system(marker) {
            Ok(system) => *self.system.lock() = Some(system),
            Err(error) => self.inbox.fall_back_to_scanning(&format!("watching could not start: {error}")),
        }
    }

    /// Makes a system watcher with one watch: on the whole tree, or else on the marker file, which has this number.
    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    fn new_system(&self, marker: u64) -> notify::Result<RecommendedWatcher> {
        let inbox = self.inbox.clone();
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        let mut system = RecommendedWatcher::new(move |event| inbox.receive(event), config)?;
        if self.inbox.backend == Backend::WholeTree {
            // A root that is gone is watched when it is back.
            if self.inbox.root.is_dir() {
                system.watch(&self.inbox.root, RecursiveMode::Recursive)?;
            }
            return Ok(system);
        }
        fs::create_dir_all(&self.inbox.marker_folder)?;
        fs::write(self.inbox.marker_file(marker), "")?;
        system.watch(&self.inbox.marker_folder, RecursiveMode::NonRecursive)?;
        Ok(system)
    }

    /// Starts over if the root is not the folder that is being watched: it has gone, come back or been replaced.
    pub(crate) fn check_folder(&self) {
        let marker = self.marker.lock();
        let now = watchable_id(&self.inbox.root);
        let mut state = self.inbox.state.lock();
        if state.folder_id == now || state.closed {
            return;
        }
        state.folder_id = now;
        state.scanning = false;
        state.is_shared = false;
        state.note = None;
        state.watched.clear();
        state.nested.clear();
        drop(state);
        self.restart_system(*marker);
        let mut state = self.inbox.state.lock();
        state.lose_notices();
        state.notices.git = true;
        state.notice_times = Some((Instant::now(), Instant::now()));
        self.inbox.has_work.notify_all();
    }

    /// Watches one folder without the folders in it, so that ignored ones cost nothing.
    pub(crate) fn watch(&self, folder: &str) {
        let folder = self.inbox.root.join(folder);
        let is_new = self.inbox.state.lock().watched.insert(folder.clone());
        if is_new && is_shared(&folder) {
            self.inbox.state.lock().is_shared = true;
            self.inbox.has_work.notify_all();
        }
        self.add_watch(&folder, RecursiveMode::NonRecursive);
    }

    /// Watches HEAD, the index and the refs of the repository around the root.
    pub(crate) fn watch_git(&self, git_dirs: Vec<PathBuf>) {
        // An empty list may only mean that git failed for a moment.
        if !git_dirs.is_empty() {
            self.inbox.state.lock().git_dirs.clone_from(&git_dirs);
        }
        for folder in git_dirs {
            self.add_watch(&folder, RecursiveMode::NonRecursive);
            self.add_watch(&folder.join("refs"), RecursiveMode::Recursive);
            self.add_watch(&folder.join("reftable"), RecursiveMode::NonRecursive);
        }
    }

    /// Watches a nested repository, whose HEAD is in `git_dir`. Says whether it was unknown.
    pub(crate) fn watch_repository(&self, folder: &str, git_dir: &Path) -> bool {
        for watched in [git_dir, &git_dir.join("logs"), &git_dir.join("reftable")] {
            self.add_watch(watched, RecursiveMode::NonRecursive);
        }
        self.inbox.state.lock().nested.insert(git_dir.into(), folder.into()).is_none()
    }

    fn add_watch(&self, folder: &Path, mode: RecursiveMode) {
        let mode = match self.inbox.backend {
            Backend::EachFolder => mode,
            Backend::WholeTree if folder.starts_with(&self.inbox.root) => return,
            // A recursive watch covers those that are added beneath it, so they do not count against the limit.
            Backend::WholeTree => RecursiveMode::Recursive,
        };
        let mut system = self.system.lock();
        // Any other failure means that the folder is gone or unreadable, and so has nothing to report.
        if let Some(Err(error)) = system.as_mut().map(|system| system.watch(folder, mode))
            && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
        {
            // Giving the watches back lets other programs have them.
            *system = None;
            let limit = if cfg!(target_os = "linux") { "fs.inotify.max_user_watches" } else { "ulimit -n" };
            self.inbox.fall_back_to_scanning(&format!("the system has no watches left; raise {limit}"));
        }
    }

    /// Returns once the notices of every finished write are in the inbox. Says whether that is sure.
    ///
    /// It renames the marker file. Notices come in order, so all earlier ones have come when the marker's has.
    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    pub(crate) fn flush(&self) -> bool {
        self.check_folder();
        if self.mode() != WatchMode::Watching || self.inbox.backend == Backend::WholeTree {
            return false;
        }
        let mut marker = self.marker.lock();
        let is_sent =
            fs::rename(self.inbox.marker_file(*marker), self.inbox.marker_file(*marker + 1)).is_ok();
        *marker += u64::from(is_sent);
        let mut state = self.inbox.state.lock();
        let is_awaited =
            |state: &mut State| state.flushed < *marker && !state.notices.rescan && !state.closed;
        if !is_sent || self.inbox.progressed.wait_while_for(&mut state, is_awaited, FLUSH_TIMEOUT).timed_out()
        {
            state.notices.rescan = true;
        }
        is_sent && state.flushed >= *marker
    }

    pub(crate) fn subscribe(&self) -> Feed {
        let State { feeds, closed, .. } = &mut *self.inbox.state.lock();
        feeds.subscribe(*closed)
    }

    pub(crate) fn mode(&self) -> WatchMode {
        let state = self.inbox.state.lock();
        match state.folder_id {
            None => WatchMode::Waiting,
            Some(_) if state.scanning => WatchMode::Scanning,
            Some(_) => WatchMode::Watching,
        }
    }

    /// Whether every finished write has been reported once [`Self::flush`] returns.
    pub(crate) fn is_reliable(&self) -> bool {
        self.inbox.backend == Backend::EachFolder && self.mode() == WatchMode::Watching && !self.is_shared()
    }

    /// Whether some writes are never reported, although this machine's are.
    pub(crate) fn is_shared(&self) -> bool {
        self.inbox.state.lock().is_shared
    }

    /// Why the folder is not watched, or has had to be scanned.
    pub(crate) fn note(&self) -> Option<String> {
        let state = self.inbox.state.lock();
        match state.folder_id {
            None => Some("the folder is gone, or cannot be read".into()),
            Some(_) if state.is_shared && !state.scanning => {
                Some("it is on a network or FUSE file system, which does not report every write".into())
            }
            Some(_) => state.note.clone(),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.inbox.state.lock().closed
    }

    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    pub(crate) fn close(&self) {
        let mut state = self.inbox.state.lock();
        state.closed = true;
        state.feeds.close();
        drop(state);
        self.inbox.has_work.notify_all();
        self.system.lock().take();
        // If this fails, the next start removes the folder.
        let _ = fs::remove_dir_all(&self.inbox.marker_folder);
    }
}

fn watchable_id(root: &Path) -> Option<String> {
    folder_id(root).filter(|_| rustix::fs::access(root, Access::READ_OK | Access::EXEC_OK).is_ok())
}
