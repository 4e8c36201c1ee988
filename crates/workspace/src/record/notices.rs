//! Records what the watcher has reported.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Instant;

use parking_lot::MutexGuard;
use sidebench_error::Result;
use sidebench_store::PathList;

use super::compare::Pass;
use super::write_lock::is_much;
use super::{GitUpdated, Progress, Recorder, TreeUpdated};
use crate::disk::stat;
use crate::folder_id::folder_id;
use crate::ignore_rules::IgnoreRules;
use crate::watcher::Notices;

impl Recorder {
    pub(super) fn record_notices(&self) {
        self.record_notices_holding(&self.notices_lock.lock());
    }

    pub(super) fn record_notices_holding(&self, _notices_lock: &MutexGuard<()>) {
        let taken_at = Instant::now();
        let notices = self.watcher.take_notices();
        self.is_recording_much.store(is_much(notices.paths.len(), 0), Ordering::Relaxed);
        let recorded = self.record_taken(notices);
        self.is_recording_much.store(false, Ordering::Relaxed);
        match recorded {
            Ok(()) => {
                self.watcher.forget_recorded(taken_at);
                self.health.lock().last_failure = None;
            }
            Err(error) => {
                self.warn(&error);
                self.watcher.ask_for_rescan();
            }
        }
    }

    fn record_taken(&self, mut notices: Notices) -> Result<()> {
        if notices.git || notices.rescan {
            notices.repositories.insert(String::new());
        }
        if notices.rescan {
            notices.repositories.extend(self.watcher.repositories());
        }
        let mut git_news = Vec::new();
        if self.baseline() == Progress::Building {
            // What a move of HEAD wrote may not be recorded before the first scan ends, so those notices go back.
            for folder in &notices.repositories {
                self.watcher.ask_for_repository(folder);
            }
        } else if !notices.repositories.is_empty() {
            git_news = self.read_reflogs(&notices.repositories)?;
            // The last files of a move that has only just ended are recorded with the rest.
            self.watcher.flush();
            self.watcher.take_paths_into(&mut notices);
        }
        if notices.git || notices.rescan {
            self.note_folder_id()?;
        }
        if notices.git {
            let git_dirs = self.git.git_dirs();
            if git_dirs.is_empty() {
                self.write_lock()?.store_files_left_to_git()?;
            }
            self.watcher.watch_git(git_dirs);
            self.adopt_tracked_but_ignored()?;
            self.announce(&GitUpdated { root: self.root() })?;
        }
        if !notices.paths.is_empty() {
            self.record_paths(&notices)?;
        }
        if notices.rescan {
            self.scan(self.pass(), None)?;
        }
        self.account_for_git(git_news)
    }

    fn record_paths(&self, notices: &Notices) -> Result<()> {
        let root = self.jail.dir()?;
        let tabs = self.store.read(|db| db.listed(self.id, PathList::Tabs, ""))?;
        let mut rules = IgnoreRules::new(&self.jail);
        let mut files = BTreeSet::new();
        let mut tree_changed = notices.folder_removed;
        let mut tab_changed = false;
        for (path, came_or_went) in &notices.paths {
            let mut found = self.files_to_read(&root, path, &mut rules)?;
            // A notice may name a file as its writer spelled it.
            let on_disk = rules.spelling_of(path);
            if on_disk != *path {
                found.extend(self.files_to_read(&root, &on_disk, &mut rules)?);
            }
            // No change will be recorded for this path, so the page has to hear of it another way.
            if found.is_empty() && !rules.hides(path) {
                let is_folder = stat(&root, path).ok().flatten().is_some_and(|entry| entry.is_dir());
                tree_changed |= *came_or_went && (is_folder || rules.git_ignores(path, false));
                tab_changed |= tabs.contains(path);
            }
            files.extend(found.into_iter().filter(|path| !self.watcher.is_being_written(path)));
        }
        let rules_changed_at = self.ignore_rules_changed_at(&files)?;
        self.record(&files, &Pass { follows_notices: true, ..self.pass() })?;
        if rules_changed_at.is_some() {
            self.scan(self.pass(), rules_changed_at)?;
        }
        if tree_changed || rules_changed_at.is_some() {
            self.announce(&TreeUpdated { root: self.root() })?;
        }
        if tab_changed {
            self.store.write(|db| self.tabs.announce(db, None, None, None))?;
        }
        Ok(())
    }

    /// Stores which folder is at the root, so that its history is found after a rename.
    pub(super) fn note_folder_id(&self) -> Result<()> {
        let root = self.jail.root();
        let Some(now) = folder_id(root) else { return Ok(()) };
        if let Some(noted) = self.store.read(|db| db.folder_id(self.id))? {
            // A worktree keeps its first id, so that a folder which takes its place does not pass for it.
            if noted == now || self.is_worktree {
                return Ok(());
            }
            // An empty folder may only stand where the real one was moved from.
            if root.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
                return Ok(());
            }
        }
        self.store.write(|db| db.set_folder_id(self.id, &now))
    }
}
