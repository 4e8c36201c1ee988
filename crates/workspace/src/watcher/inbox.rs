//! Sorts the system's notices, on the system watcher's thread, into what the recorder has to look at.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use notify::EventKind;
use notify::event::{
    AccessKind, AccessMode, CreateKind, Flag, MetadataKind, ModifyKind, RemoveKind, RenameMode,
};
use parking_lot::{Condvar, Mutex};
use sidebench_attribution::traced::{Act, Notice, TracedWrites};

use super::Backend;
use super::feed::Feeds;
use crate::disk::Snapshot;
use crate::jail::is_temp_name;

/// What has happened since the recorder last looked.
#[derive(Default)]
pub(crate) struct Notices {
    /// Each path, and whether its name came or went.
    pub(crate) paths: BTreeMap<String, bool>,
    pub(crate) folder_removed: bool,
    /// HEAD, the index or a ref of the repository around the root has changed.
    pub(crate) git: bool,
    /// The folders of the other repositories whose HEAD may have moved.
    pub(crate) repositories: BTreeSet<String>,
    /// Notices were lost, so everything has to be looked at.
    pub(crate) rescan: bool,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) notices: Notices,
    /// When the first and the latest of those notices came.
    pub(super) notice_times: Option<(Instant, Instant)>,
    /// The notices that the recorder is working on include one from git.
    pub(super) is_recording_git: bool,
    /// The files that a program has open, and when it last wrote to each.
    pub(super) being_written: HashMap<String, Instant>,
    /// How many runs want files recorded without the usual pause.
    pub(super) close_watchers: usize,
    pub(super) closely_watched: HashSet<String>,
    /// The closely watched files that have just been written.
    pub(super) urgent: BTreeSet<String>,
    pub(super) traced: TracedWrites<Option<Snapshot>>,
    /// When the recorder's thread will wake by itself. `None` while it is awake.
    pub(super) sleeps_until: Option<Instant>,
    pub(super) feeds: Feeds,
    /// A watch outlives the move of a folder above it and keeps its old name, which is then removed from here.
    pub(super) watched: BTreeSet<PathBuf>,
    pub(super) git_dirs: Vec<PathBuf>,
    /// The folder of each submodule or other nested repository, by the folder that has its HEAD.
    pub(super) nested: BTreeMap<PathBuf, String>,
    /// The number of the newest marker whose notice has come.
    pub(super) flushed: u64,
    pub(super) scanning: bool,
    /// Some watched folder is on a file system that others write to unreported.
    pub(super) is_shared: bool,
    /// The folder that the watches are on; `None` while there is none to watch.
    pub(super) folder_id: Option<String>,
    pub(super) note: Option<String>,
    pub(super) closed: bool,
}

pub(super) struct Inbox {
    pub(super) root: PathBuf,
    pub(super) backend: Backend,
    /// A watched folder in the home. Renaming its one file sends a marker down the queue of notices.
    pub(super) marker_folder: PathBuf,
    pub(super) state: Mutex<State>,
    /// Wakes the recorder's thread.
    pub(super) has_work: Condvar,
    /// Signalled by every notice, for those who wait for a marker or a close.
    pub(super) progressed: Condvar,
}

impl Inbox {
    pub(super) fn new(root: PathBuf, marker_folder: PathBuf, backend: Backend) -> Self {
        Self {
            root,
            backend,
            marker_folder,
            state: Mutex::default(),
            has_work: Condvar::new(),
            progressed: Condvar::new(),
        }
    }

    pub(super) fn marker_file(&self, number: u64) -> PathBuf {
        self.marker_folder.join(number.to_string())
    }

    pub(super) fn fall_back_to_scanning(&self, why: &str) {
        tracing::warn!("scanning {} instead of watching it: {why}", self.root.display());
        let mut state = self.state.lock();
        state.scanning = true;
        state.note = Some(why.into());
        self.has_work.notify_all();
    }

    pub(super) fn receive(&self, event: notify::Result<notify::Event>) {
        let event = event.unwrap_or_else(|_| notify::Event::default().set_flag(Flag::Rescan));
        let is_unlinked = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let mut state = self.state.lock();
        if is_unlinked && event.paths.contains(&self.root) {
            // The root's watches are void, even if it is back before the next check.
            state.folder_id = None;
            state.notices.rescan = true;
            self.has_work.notify_all();
            return;
        }
        let mut has_work = event.need_rescan();
        if event.need_rescan() {
            state.lose_notices();
            state.note.get_or_insert_with(|| "too many writes at once were noticed by rescanning".into());
        }
        for path in &event.paths {
            has_work |= self.sort(&mut state, path, event.kind);
        }
        self.progressed.notify_all();
        if has_work {
            let now = Instant::now();
            match &mut state.notice_times {
                Some((_, latest)) => *latest = now,
                None => {
                    state.notice_times = Some((now, now));
                    self.has_work.notify_all();
                }
            }
        }
    }

    /// Says whether the notice gives the recorder something to do.
    fn sort(&self, state: &mut State, path: &Path, kind: EventKind) -> bool {
        if let Ok(marker) = path.strip_prefix(&self.marker_folder) {
            state.flushed = state.flushed.max(marker.to_string_lossy().parse().unwrap_or(0));
            return false;
        }
        let is_lock = path.extension().is_some_and(|extension| extension == "lock");
        // A watch on the whole tree also reports git's objects, which say nothing of HEAD.
        let holds_it = |git_dir: &PathBuf| path.starts_with(git_dir.join("objects"));
        if self.backend == Backend::WholeTree
            && state.git_dirs.iter().chain(state.nested.keys()).any(holds_it)
        {
            return false;
        }
        if let Some(folder) = path.ancestors().find_map(|folder| state.nested.get(folder)).cloned() {
            if !is_lock {
                state.notices.repositories.insert(folder);
            }
            if path.ends_with(".git") {
                state.feeds.tell(Path::new(""));
            }
            return !is_lock;
        }
        if state.git_dirs.iter().any(|folder| path.starts_with(folder)) || *path == self.root.join(".git") {
            state.notices.git |= !is_lock;
            if path.ends_with(".git") {
                state.feeds.tell(Path::new(""));
            } else if !is_lock {
                state.feeds.tell_of_git();
            }
            return !is_lock;
        }

        let Ok(relative) = path.strip_prefix(&self.root) else { return false };
        if relative.file_name().and_then(|name| name.to_str()).is_some_and(is_temp_name) {
            return false;
        }
        if !path.parent().is_some_and(|folder| state.watched.contains(folder))
            && !state.watched.contains(path)
        {
            return false;
        }
        if matches!(kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From))) {
            state.forget_watches_at(path);
        }
        state.feeds.tell(relative);
        let Some(relative) = relative.to_str() else { return false };
        state.note_file(relative, path, kind, self.backend);
        if state.needs_earlier_check(relative) || !state.urgent.is_empty() || state.is_flooded() {
            self.has_work.notify_all();
        }
        true
    }
}

impl State {
    pub(super) fn lose_notices(&mut self) {
        self.notices.rescan = true;
        self.being_written.clear();
        self.traced.lose_notices(Instant::now());
        self.feeds.tell(Path::new(""));
    }

    pub(super) fn needs_earlier_check(&self, path: &str) -> bool {
        self.sleeps_until
            .is_some_and(|waking| self.traced.next_check_of(path).is_some_and(|due| due < waking))
    }

    /// If a new folder has the name already, the notice of that is yet to come, and has it watched again.
    fn forget_watches_at(&mut self, folder: &Path) {
        let after = self.watched.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        let beneath: Vec<PathBuf> = after.take_while(|other| other.starts_with(folder)).cloned().collect();
        for other in beneath {
            self.watched.remove(&other);
        }
    }

    fn note_file(&mut self, path: &str, absolute: &Path, kind: EventKind, backend: Backend) {
        let kind = self.true_kind(path, absolute, kind);
        let is_open = is_open_after(kind, absolute);
        match is_open {
            Some(true) if backend == Backend::EachFolder => {
                self.being_written.insert(path.into(), Instant::now());
            }
            Some(_) => {
                self.being_written.remove(path);
            }
            None => {}
        }
        if kind == EventKind::Modify(ModifyKind::Name(RenameMode::From)) {
            // The files in a moved folder are closed under other names.
            self.being_written.retain(|open, _| !is_inside(open, path));
        }
        if is_open == Some(false) && self.closely_watched.contains(path) {
            self.urgent.insert(path.into());
        }
        self.notices.folder_removed |= kind == EventKind::Remove(RemoveKind::Folder);
        let came_or_went = matches!(
            kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        *self.notices.paths.entry(path.into()).or_default() |= came_or_went;

        let act = notice_of(kind).and_then(|notice| self.traced.add_notice(path, notice, Instant::now()));
        // No close follows a truncation by name.
        if act == Some(Act::Truncate) {
            self.being_written.remove(path);
        }
    }

    /// Setting only a file's time is reported as a write, as `tar` does to each symlink, and no close follows that.
    /// Nor does a close follow under a name that is gone.
    fn true_kind(&self, path: &str, absolute: &Path, kind: EventKind) -> EventKind {
        let is_first_write =
            matches!(kind, EventKind::Modify(ModifyKind::Data(_))) && !self.being_written.contains_key(path);
        if is_first_write && !absolute.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return EventKind::Modify(ModifyKind::Metadata(MetadataKind::WriteTime));
        }
        kind
    }
}

/// Whether a writer has the file open after this event. `None` if the event does not say.
fn is_open_after(kind: EventKind, file: &Path) -> Option<bool> {
    match kind {
        // A new link is made without opening anything, so no close follows. Its other name may be gone by now,
        // but a file that was opened and is not empty has the notice of a write coming.
        EventKind::Create(CreateKind::File) => Some(
            fs::symlink_metadata(file).is_ok_and(|new| new.is_file() && new.nlink() == 1 && new.len() == 0),
        ),
        EventKind::Modify(ModifyKind::Data(_)) => Some(true),
        EventKind::Access(AccessKind::Close(AccessMode::Write))
        | EventKind::Create(_)
        | EventKind::Remove(_)
        | EventKind::Modify(ModifyKind::Name(_)) => Some(false),
        _ => None,
    }
}

fn notice_of(kind: EventKind) -> Option<Notice> {
    Some(match kind {
        // An empty folder is not recorded, so the calls that make and remove one are not traced.
        EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder) => return None,
        EventKind::Create(_) => Notice::Created,
        EventKind::Modify(ModifyKind::Data(_)) => Notice::Written,
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Notice::Closed,
        EventKind::Modify(ModifyKind::Metadata(_)) => Notice::Attributes,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => Notice::Left,
        EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Notice::Arrived,
        _ => return None,
    })
}

pub(super) fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
