//! Keeps the journal level with the disk: the first scan, the watcher's thread, and catching up on demand.

use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime};

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{IoContext, Result};
use sidebench_store::{Cause, Credit, Event, PathList, Time};

use super::watcher::{Chore, Notices};
use super::{IgnoreRules, Pass, WatchMode, is_temp_name};
use crate::disk::stat;
use crate::jail::split;
use crate::{Progress, Urgency, Workspace, WorkspaceUpdated, Writer};

const SHORTEST_SCAN_INTERVAL: Duration = Duration::from_secs(2);
/// Scanning in place of watching takes at most about one part in this many of a core.
const SCAN_REST_FACTOR: u32 = 10;

/// A folder or an ignored file came or went.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TreeUpdated {
    pub root: String,
}

impl Event for TreeUpdated {
    const TYPE: &str = "editor::tree::updated";
}

/// The repository's HEAD, index or refs changed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct GitUpdated {
    pub root: String,
}

impl Event for GitUpdated {
    const TYPE: &str = "editor::git::updated";
}

impl Workspace {
    /// The body of the workspace's thread. It sleeps until the system reports a write.
    pub(crate) fn keep_recording(&self) {
        self.watcher.watch(self.jail.root());
        self.watcher.watch_git(self.git_dirs());
        if let Err(error) = self.first_scan() {
            self.warn(&error);
            self.watcher.ask_for_rescan();
        }
        sidebench_process::memory::give_back();
        *self.first_scan.lock() = Progress::Ready;
        self.first_scan_ended.notify_all();

        let mut interval = SHORTEST_SCAN_INTERVAL;
        let mut mode = self.watcher.mode().0;
        while let Some(chore) = self.watcher.wait(interval) {
            self.watcher.check_folder();
            let earlier = std::mem::replace(&mut mode, self.watcher.mode().0);
            if earlier != mode && self.origin().is_none() && !self.is_closed() {
                let _ = self.announce(&WorkspaceUpdated { root: self.root.clone(), open: true });
            }
            if matches!(chore, Chore::CheckFolder) {
                continue;
            }
            if !self.look_at_callers() && (matches!(chore, Chore::LookAtCallers) || self.record_urgent()) {
                continue;
            }
            let started = Instant::now();
            self.settle(true);
            self.follow_mirror(Urgency::Soon);
            interval = SHORTEST_SCAN_INTERVAL.max(started.elapsed() * SCAN_REST_FACTOR);
        }
    }

    /// Records every write that has finished, as far as the watcher can tell. Call it before taking a ledger.
    ///
    /// A failure is logged and no more: answers come from the disk, and a write looks at its own file again.
    pub(crate) fn catch_up(&self) {
        self.watcher.flush();
        self.settle(false);
        self.follow_mirror(Urgency::Now);
    }

    /// Catches up before looking at one file, which should not be caught half written.
    pub(crate) fn catch_up_on(&self, path: &str) {
        self.watcher.flush();
        self.watcher.await_closing(|open| open == path);
        self.settle(false);
        self.follow_mirror(Urgency::Now);
    }

    /// The same for a caller who will record that file itself. It saves reading a file twice when saves follow each other.
    pub(crate) fn catch_up_but_for(&self, path: &str) {
        self.watcher.flush();
        self.watcher.await_closing(|open| open == path);
        let settling = self.settling.lock();
        let is_all = self.origin().is_none()
            && self.watcher.has_heard_only(|heard| heard == path || is_temp_name(split(heard).1));
        drop(settling);
        if !is_all {
            self.settle(false);
            self.follow_mirror(Urgency::Now);
        }
    }

    /// Catches up for an answer that comes from the journal, scanning if it has to.
    pub fn catch_up_fully(&self) {
        self.settle_fully();
        self.follow_mirror(Urgency::Now);
    }

    /// Looks at every file, for a decision that must not rest on a watcher.
    pub fn rescan(&self) {
        self.watcher.ask_for_rescan();
        self.settle_fully();
        self.follow_mirror(Urgency::Thorough);
    }

    fn settle_fully(&self) {
        if self.scanned_at.lock().is_some() {
            self.await_baseline();
        }
        self.watcher.flush();
        self.watcher.await_closing(|_| true);
        self.settle(true);
    }

    /// A failure is not the concern of whoever is catching up, and the mirror has logged it.
    fn follow_mirror(&self, urgency: Urgency) {
        let _ = self.urge_mirror(urgency);
    }

    /// Runs a git command that may rewrite files, and credits what changes meanwhile to `writer`.
    pub(crate) fn crediting<T>(&self, writer: &Writer, command: impl FnOnce() -> T) -> T {
        self.catch_up_fully();
        *self.acting.lock() = Some(writer.author.clone());
        let result = command();
        self.catch_up_fully();
        *self.acting.lock() = None;
        result
    }

    /// How to read a difference that is found now.
    pub(crate) fn pass(&self) -> Pass {
        let in_baseline = self.scanned_at.lock().is_none();
        let (mut running, began): (Vec<_>, Vec<_>) = self.running_commands().into_iter().unzip();
        let git = self.acting.lock().clone();
        let cause = if git.is_some() { Cause::Git } else { Cause::Disk };
        running.extend(git);
        Pass {
            credit: Credit::inferred(running, cause),
            commands_since: began.into_iter().min(),
            adopt_before: in_baseline.then_some(self.opened_at),
            in_baseline,
            takes_ignored: false,
            head: None,
        }
    }

    /// Returns once every file has been looked at, so that any later write can be undone.
    pub fn await_baseline(&self) {
        self.first_scan_ended.wait_while(&mut self.first_scan.lock(), |scan| *scan == Progress::Building);
    }

    /// Takes the baseline of a new workspace, or records what changed while a known one was not open.
    fn first_scan(&self) -> Result<()> {
        let news = self.look_at_git(&[String::new()].into())?;
        self.scan(Pass { credit: Credit::outside(Cause::Offline), ..self.pass() }, None)?;
        self.adopt_tracked_but_ignored()?;
        self.account_for_git(news)?;
        // The scan has found the nested ones.
        let mut nested = self.watcher.repositories();
        nested.remove("");
        self.account_for_git(self.look_at_git(&nested)?)
    }

    /// Looks at the whole workspace. Files that new ignore rules reveal were there before `revealed_before`.
    fn scan(&self, mut pass: Pass, revealed_before: Option<Time>) -> Result<()> {
        let started = SystemTime::now().into();
        let root = self.jail.dir()?;
        root.entries().about(&self.root)?;
        let mut suspects =
            BTreeSet::from_iter(self.suspects(&root, "", &mut IgnoreRules::new(&self.jail))?);
        suspects.retain(|path| !self.watcher.is_being_written(path));
        if pass.in_baseline {
            pass.head = self.head_objects();
        } else if revealed_before.is_some() || self.ignore_rules_differ(&suspects)? {
            pass.adopt_before = revealed_before.or(*self.scanned_at.lock());
        }
        self.record(&suspects, &pass)?;
        if !self.is_closed() && (pass.in_baseline || !suspects.is_empty()) {
            self.store.write(|db| db.set_scanned_at(self.id, started))?;
            *self.scanned_at.lock() = Some(started);
        }
        Ok(())
    }

    /// Git follows a file that was added by force, whatever `.gitignore` says.
    fn adopt_tracked_but_ignored(&self) -> Result<()> {
        let mut paths = self.tracked_but_ignored();
        paths.retain(|path| {
            self.store.read(|db| db.known_file(self.id, path)).is_ok_and(|known| known.is_none())
        });
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        let mut rest = paths.as_slice();
        while !rest.is_empty() && !self.is_closed() {
            let ledger = self.ledger()?;
            ledger.secure_all(&ledger.next_batch(&mut rest))?;
        }
        Ok(())
    }

    fn ignore_rules_differ(&self, suspects: &BTreeSet<String>) -> Result<bool> {
        for path in suspects.iter().filter(|path| split(path).1 == ".gitignore") {
            let ledger = self.ledger()?;
            let on_disk = ledger.snapshot(path).ok().flatten().map(|file| file.state.version);
            if ledger.known(path)?.map(|known| known.state.version) != on_disk {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Records only the closely watched files, since an editor's backup beside one is about to go again.
    /// Their notices stay, so a failure here is met again.
    fn record_urgent(&self) -> bool {
        let mut paths = self.watcher.take_urgent();
        let had_any = !paths.is_empty();
        paths.retain(|path| !self.watcher.is_being_written(path) && self.jail.root().join(path).is_file());
        if !paths.is_empty() {
            let _ = self.record(&paths, &self.pass());
        }
        had_any
    }

    pub(super) fn settle(&self, may_scan: bool) {
        // Whoever comes second waits, so that it too returns with everything recorded.
        let _settling = self.settling.lock();
        let taken = Instant::now();
        match self.record_notices(may_scan) {
            Ok(()) => {
                self.watcher.forget_recorded(taken);
                *self.last_warning.lock() = None;
            }
            Err(error) => {
                self.warn(&error);
                self.watcher.ask_for_rescan();
            }
        }
    }

    fn record_notices(&self, may_scan: bool) -> Result<()> {
        let mut notices = self.watcher.take();
        notices.rescan |= may_scan && self.watcher.mode().0 == WatchMode::Scanning;
        if notices.git {
            notices.repositories.insert(String::new());
        }
        if notices.rescan {
            notices.repositories.extend(self.watcher.repositories().into_iter().chain([String::new()]));
        }
        let mut git_news = Vec::new();
        if *self.first_scan.lock() == Progress::Building {
            // What a move wrote may not be recorded before that scan ends.
            notices.repositories.iter().for_each(|folder| self.watcher.look_at_repository(folder));
        } else if !notices.repositories.is_empty() {
            git_news = self.look_at_git(&notices.repositories)?;
            // The last files of a move that has only just ended are recorded with the rest.
            self.watcher.flush();
            self.watcher.take_paths_into(&mut notices);
        }
        if notices.rescan || notices.git {
            self.note_folder()?;
        }
        if notices.git {
            self.watcher.watch_git(self.git_dirs());
            self.adopt_tracked_but_ignored()?;
            self.announce(&GitUpdated { root: self.root.clone() })?;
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
        let started = SystemTime::now().into();
        let root = self.jail.dir()?;
        let mut rules = IgnoreRules::new(&self.jail);
        let mut suspects = BTreeSet::new();
        let (mut tree_changed, mut tab_changed) = (notices.folder_removed, false);
        let tabs = self.store.read(|db| db.listed(self.id, PathList::Tabs, ""))?;
        for (path, came_or_went) in notices.paths.iter().filter(|(path, _)| !is_temp_name(split(path).1)) {
            let found = self.suspects(&root, path, &mut rules)?;
            // No change will be recorded for these, so the page has to hear of them another way.
            if found.is_empty() && !rules.hides(path) {
                let is_folder = stat(&root, path).is_ok_and(|it| it.is_some_and(|it| it.is_dir()));
                tree_changed |= *came_or_went && (is_folder || rules.git_ignores(path, false));
                tab_changed |= tabs.contains(path);
            }
            suspects.extend(found.into_iter().filter(|path| !self.watcher.is_being_written(path)));
        }
        let rules_changed = self.ignore_rules_differ(&suspects)?;
        self.record(&suspects, &self.pass())?;
        if rules_changed {
            self.scan(self.pass(), Some(started))?;
        }
        if tree_changed || rules_changed {
            self.announce(&TreeUpdated { root: self.root.clone() })?;
        }
        if tab_changed {
            self.store.write(|db| self.announce_view(db, None, None, None))?;
        }
        Ok(())
    }

    fn announce(&self, event: &impl Event) -> Result<()> {
        self.store.write(|db| db.emit(Some(self.id), None, event))
    }

    /// Logs a failure once, however often the retries meet it.
    pub(super) fn warn(&self, error: &sidebench_error::Error) {
        if self.last_warning.lock().replace(error.message.clone()).as_ref() != Some(&error.message) {
            tracing::warn!("changes in {} are not being recorded: {error}", self.root);
        }
    }
}
