//! Compares files with what the journal knows of them, and records the difference.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use parking_lot::ReentrantMutexGuard;
use sidebench_error::{IoContext, Result};
use sidebench_store::{Credit, Db, FileState, KnownFile, Omitted, Settings, Time};

use super::origins::Vanished;
use super::trails::Landed;
use super::{Entries, IgnoreRules, Side};
use crate::Workspace;
use crate::disk::{Disk, Snapshot};
use crate::git::HeadObjects;
use crate::jail::split;

/// The times of files lag behind the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The turn to write and record in a workspace. A check and a write under one ledger are one step.
pub(crate) struct Ledger<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) root: Dir,
    pub(crate) settings: Arc<Settings>,
    /// Every file that it looks at is read after this.
    began: Instant,
    _turn: ReentrantMutexGuard<'a, ()>,
}

/// How to read the differences that one look at the disk finds.
pub(crate) struct Pass {
    pub(crate) credit: Credit,
    /// An unknown file that last changed before this was always there, and is no change.
    pub(crate) adopt_before: Option<Time>,
    /// The baseline is incomplete, so an unknown file that changed since may not be new.
    pub(crate) in_baseline: bool,
    /// When the commands that are credited began. They did not create a file that is older.
    pub(crate) commands_since: Option<Time>,
    /// The files were named, so one that is ignored is recorded all the same.
    pub(crate) takes_ignored: bool,
    /// Content that need not be copied, because git has it.
    pub(crate) head: Option<HeadObjects>,
}

impl Workspace {
    pub(crate) fn ledger(&self) -> Result<Ledger<'_>> {
        let turn = self.turn.lock();
        let ledger = Ledger {
            workspace: self,
            root: self.jail.dir()?,
            settings: self.store.settings(),
            began: Instant::now(),
            _turn: turn,
        };
        if self.unrecorded_step.lock().is_some() {
            // If it still cannot be recorded, that stops only those who record.
            let _ = ledger.take_pending_steps();
        }
        Ok(ledger)
    }
}

impl Ledger<'_> {
    pub(crate) fn disk(&self) -> Disk<'_> {
        Disk {
            root: &self.root,
            temp_name: &self.workspace.temp_name,
            max_bytes: self.settings.max_file_bytes,
        }
    }

    pub(crate) fn snapshot(&self, path: &str) -> Result<Option<Snapshot>> {
        Snapshot::take(&self.root, path, self.settings.max_file_bytes).about(path)
    }

    pub(crate) fn known(&self, path: &str) -> Result<Option<KnownFile>> {
        self.workspace.store.read(|db| db.known_file(self.workspace.id, path))
    }

    /// Commits `entries`, and whatever else belongs with them.
    pub(crate) fn commit<T>(&self, entries: &Entries, also: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.workspace.watcher.trails(|trails| entries.paths().for_each(|path| trails.drop_landing(path)));
        self.workspace.store.write(|db| entries.write(db, self.workspace.id).and_then(|()| also(db)))
    }

    /// Adds content to `entries`, unless the store has it.
    pub(crate) fn keep_once(&self, entries: &mut Entries, path: &str, file: &Snapshot) -> Result<()> {
        match &file.bytes {
            Some(bytes) if !self.workspace.store.read(|db| db.has_fresh_blob(file.state.version))? => {
                entries.keep(path, bytes)
            }
            _ => Ok(()),
        }
    }

    /// Records and stores files that are about to be overwritten or deleted.
    pub(crate) fn secure_all(&self, files: &[(&str, Option<Snapshot>)]) -> Result<()> {
        let mut entries = self.compare(files, &self.workspace.pass(), &mut Vanished::default())?;
        for (path, file) in files {
            let Some(file) = file else { continue };
            self.keep_once(&mut entries, path, file)?;
            // From here on an ignored file is known too, and no file leans on git.
            let known = self.known(path)?;
            if known.is_none() {
                self.workspace.watch_folder_of(path);
            }
            if known.is_none_or(|known| known.git_object.is_some()) {
                entries.know(path, Some(file.to_known(None)));
            }
        }
        if entries.is_empty() { Ok(()) } else { self.commit(&entries, |_| Ok(())) }
    }

    /// The entries that bring the journal up to date with `files`.
    pub(crate) fn compare(
        &self,
        files: &[(&str, Option<Snapshot>)],
        pass: &Pass,
        vanished: &mut Vanished,
    ) -> Result<Entries> {
        self.workspace.unrecorded_step.lock().clone().map_or(Ok(()), Err)?;
        let watcher = &self.workspace.watcher;
        if !self.hear_out_trails(files, pass) {
            return self.differences(files, pass, &HashMap::new(), vanished);
        }
        let (mut landed, mut landers, mut writers) = (Vec::new(), HashMap::new(), HashMap::new());
        watcher.trails(|trails| {
            for (path, now) in files {
                if let Some(Landed { by, file }) = trails.take_landed(path, self.began) {
                    landers.insert(*path, (by.credit(), by.since));
                    landed.push((*path, file));
                }
                writers.extend(
                    trails
                        .credit(path, now.is_some(), &pass.credit, self.began)
                        .map(|credit| (*path, credit)),
                );
            }
        });
        self.commit_found(&self.differences(&landed, pass, &landers, vanished)?)?;
        self.differences(files, pass, &writers, vanished)
    }

    /// Says whether a traced run has touched any. Who wrote what has been read is known only once its notices are in.
    fn hear_out_trails(&self, files: &[(&str, Option<Snapshot>)], pass: &Pass) -> bool {
        let (watcher, paths) = (&self.workspace.watcher, files.iter().map(|(path, _)| *path));
        let is_traced = pass.credit.cause.is_found()
            && watcher.trails(|trails| paths.clone().any(|path| trails.concerns(path)));
        if is_traced {
            watcher.flush();
            self.workspace.resolve_doubts(paths);
        }
        is_traced
    }

    /// Leaves out the traced files that were written to as they were read. A notice has them read again.
    pub(super) fn drop_overtaken(&self, files: &mut Vec<(&str, Option<Snapshot>)>, pass: &Pass) {
        if self.hear_out_trails(files, pass) {
            self.workspace
                .watcher
                .trails(|trails| files.retain(|(path, _)| !trails.is_heard_since(path, self.began)));
        }
    }

    /// What refers to a file that has moved follows it.
    pub(crate) fn commit_found(&self, entries: &Entries) -> Result<()> {
        let follow = |db: &Db| {
            entries
                .moves()
                .try_for_each(|(from, to)| self.workspace.follow_move(db, from, to, None).map(drop))
        };
        if entries.is_empty() { Ok(()) } else { self.commit(entries, follow) }
    }

    /// `traced` has the files whose credit, and whose author's start, are not the pass's.
    fn differences(
        &self,
        files: &[(&str, Option<Snapshot>)],
        pass: &Pass,
        traced: &HashMap<&str, (Credit, Time)>,
        vanished: &mut Vanished,
    ) -> Result<Entries> {
        let known: Vec<_> = files.iter().map(|(path, _)| self.known(path)).collect::<Result<_>>()?;
        let is_changed = |known: &KnownFile, file: &Option<Snapshot>| {
            file.as_ref().is_none_or(|now| now.state != known.state)
        };
        let in_git = files.iter().zip(&known).filter_map(|((_, file), known)| {
            known.as_ref().filter(|known| is_changed(known, file))?.git_object.as_deref()
        });
        let from_git = self.workspace.read_git_objects(&in_git.collect::<Vec<_>>());

        let mut rules = IgnoreRules::new(&self.workspace.jail);
        let mut entries = Entries::default();
        for ((path, file), known) in files.iter().zip(known) {
            let (credit, since) = traced
                .get(path)
                .map_or((&pass.credit, pass.commands_since), |(credit, since)| (credit, Some(*since)));
            match (known, file) {
                (Some(known), _) if is_changed(&known, file) => {
                    let version = known.state.version;
                    let stored = self.workspace.store.read(|db| db.blob(version))?;
                    let before = stored.as_ref().or(from_git.get(&version));
                    if let (None, Some(bytes)) = (&stored, before) {
                        entries.keep(path, bytes)?;
                    }
                    let before =
                        Side::Present(known.state, before.map(Vec::as_slice).ok_or(Omitted::Unavailable));
                    if file.is_some() || !self.record_departure(&mut entries, path, before, credit)? {
                        entries.change(path, before, file.as_ref(), credit, &self.settings)?;
                    }
                }
                (Some(known), Some(file)) => {
                    let restamped = file.to_known(known.git_object);
                    if restamped.stamp.is_some() && restamped.stamp != known.stamp {
                        entries.know(path, Some(restamped));
                    }
                }
                (None, Some(file)) if pass.takes_ignored || !rules.ignores(path, false) => {
                    self.newcomer(&mut entries, path, file, pass, (credit, since), vanished)?;
                }
                _ => {}
            }
        }
        Ok(entries)
    }

    fn newcomer(
        &self,
        entries: &mut Entries,
        path: &str,
        file: &Snapshot,
        pass: &Pass,
        (credit, commands_since): (&Credit, Option<Time>),
        vanished: &mut Vanished,
    ) -> Result<()> {
        if self.record_arrival(entries, path, file, credit, vanished)? {
            return Ok(());
        }
        if pass.adopt_before.is_some_and(|limit| file.changed_at() < limit) {
            let git_object =
                pass.head.as_ref().zip(file.bytes.as_ref()).and_then(|(head, bytes)| head.find(bytes));
            if let (None, Some(bytes)) = (&git_object, &file.bytes) {
                // A huge folder must leave room for its history.
                if self.workspace.store.read(|db| db.stored_bytes())? < self.settings.journal_max_bytes / 2 {
                    entries.keep(path, bytes)?;
                }
            }
            entries.know(path, Some(file.to_known(git_object)));
        } else {
            // It was ignored until now, or was moved here from where nothing is recorded.
            let born = file.metadata.created().ok().map(|born| Time::from(born.into_std()).plus(CLOCK_TICK));
            let is_old = born.zip(commands_since).is_some_and(|(born, since)| born < since);
            let is_unseen = pass.in_baseline || is_old && !self.is_backup(path, file, commands_since)?;
            let before = if is_unseen { Side::Unseen } else { Side::Absent };
            entries.change(path, before, Some(file), credit, &self.settings)?;
        }
        Ok(())
    }

    /// `sed -i.bak` and many editors keep the old file under a longer name. It is old, but its name is new.
    fn is_backup(&self, path: &str, file: &Snapshot, commands_since: Option<Time>) -> Result<bool> {
        if commands_since.is_none_or(|since| file.changed_at().plus(CLOCK_TICK) < since) {
            return Ok(false);
        }
        let is_this =
            |state: Option<FileState>| state.is_some_and(|state| state.version == file.state.version);
        let name_at = path.len() - split(path).1.len();
        for (end, _) in path.char_indices().filter(|(end, _)| *end > name_at) {
            let Some(known) = self.known(&path[..end])? else { continue };
            let history =
                self.workspace.store.read(|db| db.file_history(self.workspace.id, &path[..end], i64::MAX))?;
            if is_this(Some(known.state)) || history.iter().any(|change| is_this(change.before)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
