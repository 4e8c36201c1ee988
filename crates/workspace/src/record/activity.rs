//! What runs are doing in the workspace right now: their commands, their edits, and the files that they have read.

use std::sync::Arc;

use parking_lot::Mutex;
use sidebench_attribution::{Author, CommandSpan};
use sidebench_store::{Attribution, RunKind, Store, Time, WorkspaceId};

use crate::watcher::Watcher;

pub struct Activity {
    id: WorkspaceId,
    store: Arc<Store>,
    watcher: Arc<Watcher>,
    /// Each with the earliest time at which it may have begun.
    commands: SharedList<(CommandSpan, Time)>,
    /// Each with the path of its file.
    edits: SharedList<(Author, String)>,
}

type SharedList<T> = Arc<Mutex<Vec<T>>>;

/// Keeps an item in a list until it is dropped.
pub struct Listed<T: PartialEq> {
    list: SharedList<T>,
    item: T,
}

/// While it lives, the command is evidence for each write that is recorded.
pub type RunningCommand = Listed<(CommandSpan, Time)>;
/// While it lives, its run has an unfinished edit call on the file.
pub type RunningEdit = Listed<(Author, String)>;

/// While any lives, the files named to [`Activity::watch_closely`] are recorded as soon as they are closed.
pub struct CloseWatch(Arc<Watcher>);

impl Activity {
    pub(super) fn new(id: WorkspaceId, store: Arc<Store>, watcher: Arc<Watcher>) -> Self {
        Self { id, store, watcher, commands: Arc::default(), edits: Arc::default() }
    }

    /// The command began at `earliest` or later, so it did not create a file that is older.
    pub fn command_started(&self, span: CommandSpan, earliest: Time) -> RunningCommand {
        Listed::new(&self.commands, (span, earliest))
    }

    pub fn edit_started(&self, author: Author, path: &str) -> RunningEdit {
        Listed::new(&self.edits, (author, path.into()))
    }

    pub fn is_edited_by_another(&self, path: &str, author: &Author) -> bool {
        self.edits.lock().iter().any(|(other, edited)| edited == path && !other.is_same_as(author))
    }

    pub fn start_close_watch(&self) -> CloseWatch {
        self.watcher.add_close_watcher();
        CloseWatch(self.watcher.clone())
    }

    /// An agent may overwrite this file within the recorder's usual pause, and the bytes before that must be recorded.
    pub fn watch_closely(&self, path: &str) {
        self.watcher.watch_closely(path);
    }

    pub fn closely_watched(&self) -> Vec<String> {
        self.watcher.closely_watched()
    }

    /// The commands that may be writing unseen, each with its earliest start. A traced run's writes are all seen.
    pub(super) fn untraced_commands(&self) -> Vec<(CommandSpan, Time)> {
        let mut commands = Vec::new();
        let mut reported = self.commands.lock().clone();
        for run in self.store.read(|db| db.live_runs()).unwrap_or_default() {
            if run.attribution == Attribution::Traced {
                // Git that Sidebench runs for it is not among its processes.
                reported.retain(|(span, _)| span.is_git || span.author.run_id.as_ref() != Some(&run.id));
            } else if run.kind == RunKind::Command
                && run.workspace == self.id
                && run.process.is_some_and(|process| sidebench_process::is_alive(process.pid))
            {
                commands.push((CommandSpan::throughout(run.author()), run.created_at));
            }
        }
        commands.extend(reported);
        commands
    }
}

impl<T: PartialEq + Clone> Listed<T> {
    fn new(list: &SharedList<T>, item: T) -> Self {
        list.lock().push(item.clone());
        Self { list: list.clone(), item }
    }
}

impl<T: PartialEq> Drop for Listed<T> {
    fn drop(&mut self) {
        let mut list = self.list.lock();
        if let Some(index) = list.iter().position(|other| *other == self.item) {
            list.remove(index);
        }
    }
}

impl Drop for CloseWatch {
    fn drop(&mut self) {
        self.0.remove_close_watcher();
    }
}
