//! Collects the operating system's notices of which paths to look at.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, CreateKind, MetadataKind, ModifyKind, RemoveKind, RenameMode};
use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};
use rustix::fs::Access;
use schemars::JsonSchema;
use serde::Serialize;
use sidebench_store::Author;
use sidebench_trace::{Act, Caller, Touch};

use super::looks::LOOK_PAUSE;
use super::trail::{Sign, Tracee};
use super::trails::Trails;
use crate::feed::{Feed, Feeds};
use crate::folder::folder_id;

/// An editor's save is several calls. Waiting for a pause makes them one change.
const PAUSE: Duration = Duration::from_millis(40);
const LONGEST_WAIT: Duration = Duration::from_millis(400);
/// A file that stays open is recorded once it has not been written for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(30);
/// Most writers close their file within this time of writing to it.
pub(super) const CLOSING_GRACE: Duration = Duration::from_millis(50);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
/// No notice comes when a folder above the root is moved, or when a root that was gone is back.
const FOLDER_CHECK: Duration = Duration::from_secs(2);
/// Only inotify says when a writer closes a file.
const REPORTS_CLOSING: bool = cfg!(target_os = "linux");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WatchMode {
    /// The system reports each write.
    Watching,
    /// It cannot, so the folder is scanned every few seconds.
    Scanning,
    /// The folder is gone or cannot be read. Watching resumes when it is back.
    Waiting,
}

#[derive(Clone, Copy)]
pub(super) enum Chore {
    Record,
    LookAtCallers,
    CheckFolder,
}

#[derive(Default)]
pub(crate) struct Notices {
    /// Each path, and whether its name came or went.
    pub(crate) paths: BTreeMap<String, bool>,
    pub(crate) folder_removed: bool,
    pub(crate) git: bool,
    /// The folders of the repositories whose HEAD may have moved, beside what `git` says.
    pub(crate) repositories: BTreeSet<String>,
    /// Notices were lost, so everything has to be looked at.
    pub(crate) rescan: bool,
}

#[derive(Default)]
struct State {
    notices: Notices,
    /// When the first and the latest of the notices arrived.
    arrivals: Option<(Instant, Instant)>,
    /// The files that a program has open, and when it last wrote to each.
    being_written: HashMap<String, Instant>,
    vigils: isize,
    closely_watched: HashSet<String>,
    /// Those of them that have just been written.
    urgent: BTreeSet<String>,
    trails: Trails,
    feeds: Feeds,
    /// A watch outlives the move of a folder above it, and goes on under its old name. That is no longer in here.
    watched: BTreeSet<PathBuf>,
    git_dirs: Vec<PathBuf>,
    /// The folder of each submodule or other nested repository, by the folder that has its HEAD.
    nested: BTreeMap<PathBuf, String>,
    flushed: u64,
    scanning: bool,
    /// The folder that the watches are on; `None` while there is none to watch.
    folder_id: Option<String>,
    note: Option<String>,
    closed: bool,
}

struct Inbox {
    root: PathBuf,
    /// A watched folder in the home. Renaming its one file sends a marker down the queue of notices.
    marker_folder: PathBuf,
    state: Mutex<State>,
    has_work: Condvar,
    /// Signalled by every notice, for those who wait for a marker or a close.
    progressed: Condvar,
}

pub(crate) struct Watcher {
    inbox: Arc<Inbox>,
    system: Mutex<Option<RecommendedWatcher>>,
    /// The current name of the marker file.
    marker: Mutex<u64>,
}

impl Watcher {
    pub(crate) fn start(root: &Path, marker_folder: PathBuf) -> Self {
        let (has_work, progressed) = Default::default();
        let inbox =
            Inbox { root: root.to_owned(), marker_folder, state: Mutex::default(), has_work, progressed };
        let watcher = Self { inbox: Arc::new(inbox), system: Mutex::default(), marker: Mutex::new(0) };
        watcher.inbox.state.lock().folder_id = watchable_id(root);
        watcher.start_system(0);
        watcher
    }

    /// Starts with no watch but that of the marker, which has this number.
    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    fn start_system(&self, marker: u64) {
        let start = || -> notify::Result<_> {
            let inbox = self.inbox.clone();
            fs::create_dir_all(&inbox.marker_folder)?;
            fs::write(inbox.marker_folder.join(marker.to_string()), "")?;
            let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
            let config = notify::Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
            let mut system = RecommendedWatcher::new(move |event| inbox.receive(event), config)?;
            system.watch(&self.inbox.marker_folder, RecursiveMode::NonRecursive)?;
            Ok(system)
        };
        match start() {
            Ok(system) => *self.system.lock() = Some(system),
            Err(error) => self.inbox.fall_back(&format!("watching could not start: {error}")),
        }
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
        state.note = None;
        state.watched.clear();
        state.nested.clear();
        drop(state);
        self.start_system(*marker);
        let mut state = self.inbox.state.lock();
        state.lose_track();
        state.notices.git = true;
        state.arrivals = Some((Instant::now(), Instant::now()));
        self.inbox.has_work.notify_all();
    }

    /// Watches one folder, and not those in it, so that ignored ones cost nothing.
    pub(crate) fn watch(&self, folder: &Path) {
        self.inbox.state.lock().watched.insert(folder.into());
        self.add(folder, RecursiveMode::NonRecursive);
    }

    pub(crate) fn watch_git(&self, git_dirs: Vec<PathBuf>) {
        // Git may have failed for a moment.
        if !git_dirs.is_empty() {
            self.inbox.state.lock().git_dirs.clone_from(&git_dirs);
        }
        for folder in git_dirs {
            self.add(&folder, RecursiveMode::NonRecursive);
            self.add(&folder.join("refs"), RecursiveMode::Recursive);
            self.add(&folder.join("reftable"), RecursiveMode::NonRecursive);
        }
    }

    fn add(&self, folder: &Path, mode: RecursiveMode) {
        let mut system = self.system.lock();
        // Any other failure means that the folder is gone or unreadable, and has nothing to report.
        if let Some(Err(error)) = system.as_mut().map(|system| system.watch(folder, mode))
            && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
        {
            // Giving the watches back lets other programs have them.
            *system = None;
            self.inbox.fall_back("the system has no watches left; raise fs.inotify.max_user_watches");
        }
    }

    /// Returns once the notices of every write that has finished are in the inbox. Says whether that is sure.
    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    pub(crate) fn flush(&self) -> bool {
        self.check_folder();
        if self.mode().0 != WatchMode::Watching {
            return false;
        }
        let mut marker = self.marker.lock();
        let file = |number: u64| self.inbox.marker_folder.join(number.to_string());
        let sent = fs::rename(file(*marker), file(*marker + 1)).is_ok();
        *marker += u64::from(sent);
        let mut state = self.inbox.state.lock();
        let waiting = |state: &mut State| state.flushed < *marker && !state.notices.rescan && !state.closed;
        if !sent || self.inbox.progressed.wait_while_for(&mut state, waiting, FLUSH_TIMEOUT).timed_out() {
            state.notices.rescan = true;
        }
        sent && state.flushed >= *marker
    }

    pub(crate) fn subscribe(&self) -> Feed {
        let State { feeds, closed, .. } = &mut *self.inbox.state.lock();
        feeds.subscribe(*closed)
    }

    /// Gives files that were written a moment ago the chance to be closed.
    pub(crate) fn await_closing(&self, matters: impl Fn(&str) -> bool) {
        let just_written = |state: &mut State| {
            state.being_written.iter().any(|(path, at)| matters(path) && at.elapsed() < CLOSING_GRACE)
        };
        self.inbox.progressed.wait_while_for(&mut self.inbox.state.lock(), just_written, CLOSING_GRACE);
    }

    pub(crate) fn take(&self) -> Notices {
        let mut state = self.inbox.state.lock();
        let State { being_written, notices, .. } = &mut *state;
        let abandoned = being_written.extract_if(|_, written| written.elapsed() >= ABANDONED_AFTER);
        notices.paths.extend(abandoned.map(|(path, _)| (path, true)));
        state.arrivals = None;
        std::mem::take(&mut state.notices)
    }

    /// Adds the paths that have been heard of since `notices` was taken.
    pub(super) fn take_paths_into(&self, notices: &mut Notices) {
        for (path, came_or_went) in std::mem::take(&mut self.inbox.state.lock().notices.paths) {
            *notices.paths.entry(path).or_default() |= came_or_went;
        }
    }

    /// Has a repository looked at with the next notices.
    pub(super) fn look_at_repository(&self, folder: &str) {
        self.inbox.state.lock().notices.repositories.insert(folder.into());
    }

    /// Follows a nested repository, whose HEAD is in `git_dir`. Says whether that is new.
    pub(super) fn watch_repository(&self, folder: &str, git_dir: &Path) -> bool {
        for watched in [git_dir, &git_dir.join("logs"), &git_dir.join("reftable")] {
            self.add(watched, RecursiveMode::NonRecursive);
        }
        self.inbox.state.lock().nested.insert(git_dir.into(), folder.into()).is_none()
    }

    /// The folders of the nested repositories, and the empty one if the root is in a repository.
    pub(crate) fn repositories(&self) -> BTreeSet<String> {
        let state = self.inbox.state.lock();
        state.nested.values().cloned().chain((!state.git_dirs.is_empty()).then(String::new)).collect()
    }

    /// Whether HEAD, the index or a ref has changed, and the files have not been recorded since.
    pub(super) fn has_heard_of_git(&self) -> bool {
        let notices = &self.inbox.state.lock().notices;
        notices.git || !notices.repositories.is_empty()
    }

    pub(super) fn has_heard_only(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        let Notices { paths, git, rescan, repositories, .. } = &self.inbox.state.lock().notices;
        !git && !rescan && repositories.is_empty() && paths.keys().all(|path| is_meant(path))
    }

    pub(crate) fn take_urgent(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.inbox.state.lock().urgent)
    }

    pub(crate) fn watch_closely(&self, path: &str) {
        let mut state = self.inbox.state.lock();
        if state.vigils > 0 {
            state.closely_watched.insert(path.into());
        }
    }

    pub(crate) fn closely_watched(&self) -> Vec<String> {
        self.inbox.state.lock().closely_watched.iter().cloned().collect()
    }

    pub(crate) fn count_vigil(&self, step: isize) {
        let mut state = self.inbox.state.lock();
        state.vigils += step;
        if state.vigils == 0 {
            state.closely_watched.clear();
        }
    }

    /// Recording such a file now would record a truncation, or half of what its writer means.
    pub(crate) fn is_being_written(&self, path: &str) -> bool {
        self.inbox.state.lock().being_written.contains_key(path)
    }

    /// The files that are being written, or have been since the notices were taken.
    pub(super) fn unrecorded(&self) -> HashSet<String> {
        let state = self.inbox.state.lock();
        state.being_written.keys().chain(state.notices.paths.keys()).cloned().collect()
    }

    /// Has the file, or those in the folder, recorded as they are, though a program holds them open.
    pub(super) fn take_as_closed(&self, path: &str) {
        let State { being_written, notices, .. } = &mut *self.inbox.state.lock();
        for (open, _) in being_written.extract_if(|open, _| open == path || is_inside(open, path)) {
            notices.paths.entry(open).or_default();
        }
    }

    /// Runs a write of our own, whose close must not pass for that of a program which has the file open.
    pub(crate) fn overlooking_own_close<T>(&self, path: &str, write: impl FnOnce() -> T) -> T {
        let written_at = self.inbox.state.lock().being_written.get(path).copied();
        let result = write();
        if let Some(written_at) = written_at {
            self.flush();
            self.inbox.state.lock().being_written.insert(path.into(), written_at);
        }
        result
    }

    pub(super) fn trails<T>(&self, work: impl FnOnce(&mut Trails) -> T) -> T {
        work(&mut self.inbox.state.lock().trails)
    }

    pub(super) fn await_calls_of_others(&self, touches: &[Touch], author: &Author, patience: Duration) {
        let is_busy = |state: &mut State| {
            touches.iter().any(|touch| state.trails.is_busy(&touch.path, author, patience))
        };
        self.inbox.progressed.wait_while_for(&mut self.inbox.state.lock(), is_busy, patience);
    }

    pub(super) fn expect(&self, by: &Tracee, caller: Caller, touches: &[Touch]) {
        let State { trails, being_written, .. } = &mut *self.inbox.state.lock();
        trails.expect(by, caller, touches, |path| being_written.contains_key(path));
        // If the call fails, no notice will wake the recorder.
        self.inbox.has_work.notify_all();
    }

    pub(super) fn forget_recorded(&self, taken: Instant) {
        let State { trails, being_written, .. } = &mut *self.inbox.state.lock();
        trails.forget_recorded(taken, |path| being_written.contains_key(path));
    }

    /// Has everything looked at again, after the notices that were taken could not be recorded.
    pub(crate) fn ask_for_rescan(&self) {
        self.inbox.state.lock().notices.rescan = true;
    }

    /// Sleeps until there is something to do, and gives `None` once the workspace is closed.
    /// A rescan waits for `scan_interval`, so that one which keeps failing does not spin.
    pub(super) fn wait(&self, scan_interval: Duration) -> Option<Chore> {
        let (next_scan, next_look) = (Instant::now() + scan_interval, Instant::now() + LOOK_PAUSE);
        let check = (Instant::now() + FOLDER_CHECK, Chore::CheckFolder);
        let mut state = self.inbox.state.lock();
        while !state.closed {
            let due = [
                (!state.urgent.is_empty()).then(Instant::now),
                state.arrivals.map(|(first, latest)| (latest + PAUSE).min(first + LONGEST_WAIT)),
                state.being_written.values().min().map(|written| *written + ABANDONED_AFTER),
                (state.scanning || state.notices.rescan).then_some(next_scan),
            ];
            let record = due.into_iter().flatten().min().map(|due| (due, Chore::Record));
            let look = state.trails.look_due().map(|due| (due.max(next_look), Chore::LookAtCallers));
            // Every chore checks the folder, so that is one of its own only when there is no other.
            let (due, chore) = record.into_iter().chain(look).min_by_key(|(due, _)| *due).unwrap_or(check);
            if due <= Instant::now() {
                return Some(chore);
            }
            self.inbox.has_work.wait_until(&mut state, due);
        }
        None
    }

    pub(crate) fn mode(&self) -> (WatchMode, Option<String>) {
        let state = self.inbox.state.lock();
        match state.folder_id {
            None => (WatchMode::Waiting, Some("the folder is gone, or cannot be read".into())),
            Some(_) if state.scanning => (WatchMode::Scanning, state.note.clone()),
            Some(_) => (WatchMode::Watching, state.note.clone()),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.inbox.state.lock().closed
    }

    #[expect(clippy::disallowed_methods, reason = "the marker is in the home")]
    pub(crate) fn close(&self) {
        self.inbox.state.lock().closed = true;
        self.inbox.state.lock().feeds.close();
        self.inbox.has_work.notify_all();
        self.system.lock().take();
        // The next start clears it otherwise.
        let _ = fs::remove_dir_all(&self.inbox.marker_folder);
    }
}

impl Inbox {
    fn fall_back(&self, why: &str) {
        tracing::warn!("scanning {} instead of watching it: {why}", self.root.display());
        let mut state = self.state.lock();
        (state.scanning, state.note) = (true, Some(why.into()));
        self.has_work.notify_all();
    }

    fn receive(&self, event: notify::Result<notify::Event>) {
        let event = event.unwrap_or_else(|_| notify::Event::default().set_flag(notify::event::Flag::Rescan));
        let is_unlinked = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let mut state = self.state.lock();
        if is_unlinked && event.paths.contains(&self.root) {
            // Its watches are void, even if it is back before the next check.
            state.folder_id = None;
            state.notices.rescan = true;
            self.has_work.notify_all();
            return;
        }
        let (mut has_work, mut has_doubt) = (event.need_rescan(), false);
        if event.need_rescan() {
            state.lose_track();
            state.note.get_or_insert_with(|| "too many writes at once were noticed by rescanning".into());
        }
        for path in &event.paths {
            if let Ok(marker) = path.strip_prefix(&self.marker_folder).map(Path::to_string_lossy) {
                state.flushed = state.flushed.max(marker.parse().unwrap_or(0));
            } else if let Some(folder) = path.ancestors().find_map(|it| state.nested.get(it)).cloned() {
                if path.extension().is_none_or(|extension| extension != "lock") {
                    has_work = true;
                    state.notices.repositories.insert(folder);
                }
                if path.ends_with(".git") {
                    state.feeds.tell(Path::new(""));
                }
            } else if state.git_dirs.iter().any(|folder| path.starts_with(folder))
                || *path == self.root.join(".git")
            {
                has_work |= path.extension().is_none_or(|extension| extension != "lock");
                state.notices.git |= has_work;
                match path.file_name().is_some_and(|name| name == ".git") {
                    true => state.feeds.tell(Path::new("")),
                    false if has_work => state.feeds.tell_of_git(),
                    false => {}
                }
            } else if let Ok(relative) = path.strip_prefix(&self.root)
                && path.ancestors().take(2).any(|folder| state.watched.contains(folder))
            {
                if matches!(
                    event.kind,
                    EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From))
                ) {
                    state.forget_watches_at(path);
                }
                state.feeds.tell(relative);
                let Some(relative) = relative.to_str() else { continue };
                let kind = state.true_kind(relative, path, event.kind);
                state.note_path(relative, path, kind);
                has_work = true;
                // No close follows a truncation by name.
                if sign_of(kind).and_then(|sign| state.trails.hear(relative, sign)) == Some(Act::Truncate) {
                    state.being_written.remove(relative);
                }
                has_doubt |= state.trails.is_doubted(relative);
            }
        }
        self.progressed.notify_all();
        if has_doubt || !state.urgent.is_empty() {
            self.has_work.notify_all();
        }
        if has_work {
            let now = Instant::now();
            match &mut state.arrivals {
                Some((_, latest)) => *latest = now,
                None => {
                    state.arrivals = Some((now, now));
                    self.has_work.notify_all();
                }
            }
        }
    }
}

fn watchable_id(root: &Path) -> Option<String> {
    folder_id(root).filter(|_| rustix::fs::access(root, Access::READ_OK | Access::EXEC_OK).is_ok())
}

fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn sign_of(kind: EventKind) -> Option<Sign> {
    Some(match kind {
        // An empty folder is not recorded, so the calls that make and remove one are not stopped.
        EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder) => return None,
        EventKind::Create(_) => Sign::Created,
        EventKind::Modify(ModifyKind::Data(_)) => Sign::Written,
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Sign::Closed,
        EventKind::Modify(ModifyKind::Metadata(_)) => Sign::Attributes,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => Sign::Left,
        EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Sign::Arrived,
        _ => return None,
    })
}

impl State {
    fn lose_track(&mut self) {
        self.notices.rescan = true;
        self.being_written.clear();
        self.trails.lose_track();
        self.feeds.tell(Path::new(""));
    }

    /// If a new folder has the name already, the notice of that is yet to come, and has it watched again.
    fn forget_watches_at(&mut self, folder: &Path) {
        let after = self.watched.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        let beneath: Vec<PathBuf> = after.take_while(|other| other.starts_with(folder)).cloned().collect();
        beneath.iter().for_each(|other| _ = self.watched.remove(other));
    }

    /// Setting only a file's time of writing is reported as a write, and no close follows. `tar` does it to each symlink.
    /// Nor does one follow under a name that is gone.
    fn true_kind(&self, path: &str, absolute: &Path, kind: EventKind) -> EventKind {
        let is_write = matches!(kind, EventKind::Modify(ModifyKind::Data(_)));
        match is_write
            && !self.being_written.contains_key(path)
            && !absolute.symlink_metadata().is_ok_and(|it| it.is_file())
        {
            true => EventKind::Modify(ModifyKind::Metadata(MetadataKind::WriteTime)),
            false => kind,
        }
    }

    fn note_path(&mut self, path: &str, absolute: &Path, kind: EventKind) {
        use std::os::unix::fs::MetadataExt;
        // A new link is made without opening anything, so no close follows. Its other name may be gone by now,
        // but a file that was opened and is not empty has a notice of that write coming.
        let was_opened = || {
            fs::symlink_metadata(absolute).is_ok_and(|it| it.is_file() && it.nlink() == 1 && it.len() == 0)
        };
        let (is_open, renamed) = match kind {
            EventKind::Create(CreateKind::File) => (Some(was_opened()), true),
            EventKind::Modify(ModifyKind::Data(_)) => (Some(true), false),
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => (Some(false), false),
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => {
                (Some(false), true)
            }
            _ => (None, false),
        };
        match is_open {
            Some(true) if REPORTS_CLOSING => drop(self.being_written.insert(path.into(), Instant::now())),
            Some(_) => drop(self.being_written.remove(path)),
            None => {}
        }
        if kind == EventKind::Modify(ModifyKind::Name(RenameMode::From)) {
            // Their closes will come under other names.
            self.being_written.retain(|open, _| !is_inside(open, path));
        }
        if is_open == Some(false) && self.closely_watched.contains(path) {
            self.urgent.insert(path.into());
        }
        self.notices.folder_removed |= kind == EventKind::Remove(RemoveKind::Folder);
        *self.notices.paths.entry(path.into()).or_default() |= renamed;
    }
}
