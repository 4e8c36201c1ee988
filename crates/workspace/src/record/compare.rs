//! Compares files with what the journal knows of them, and gives each difference its credit.

use std::collections::HashMap;
use std::time::Duration;

use sidebench_attribution::traced::TracedEvidence;
use sidebench_attribution::{Cause, Credit, Evidence, Write, attribute};
use sidebench_error::Result;
use sidebench_store::{ChangeId, FileState, KnownFile, Omitted, Time};

use super::moves::Vanished;
use super::write_lock::Found;
use super::{Recorder, Rows, Side, WriteLock};
use crate::disk::{Identity, Snapshot};
use crate::git::HeadObjects;
use crate::ignore_rules::IgnoreRules;
use crate::jail::split;

/// The times of files lag behind the clock by up to this much.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(10);

/// How to read the differences that one pass over some files finds.
pub(crate) struct Pass {
    pub(super) cause: Cause,
    /// The evidence that holds for all of the files.
    pub(super) evidence: Vec<Evidence>,
    /// When the earliest command among that evidence began. It did not create a file that is older.
    pub(super) commands_since: Option<Time>,
    /// An unknown file that last changed before this was always there, and is no change.
    pub(super) adopt_before: Option<Time>,
    /// The baseline is incomplete, so an unknown file that changed since may not be new.
    pub(super) in_baseline: bool,
    /// The files were named, so one that is ignored is recorded all the same.
    pub(super) takes_ignored: bool,
    /// The files come from notices that have been taken, so any notice that is waiting is newer.
    pub(super) follows_notices: bool,
    /// Content that need not be copied, because git has it.
    pub(super) head: Option<HeadObjects>,
}

impl Recorder {
    /// A pass for writes by other programs that are found now.
    pub(crate) fn pass(&self) -> Pass {
        let in_baseline = self.health.lock().scanned_at.is_none();
        let commands = self.activity.untraced_commands();
        Pass {
            cause: Cause::Disk,
            commands_since: commands.iter().map(|(_, began)| *began).min(),
            evidence: commands.into_iter().map(|(span, _)| Evidence::Command(span)).collect(),
            adopt_before: in_baseline.then_some(self.opened_at),
            in_baseline,
            takes_ignored: false,
            follows_notices: false,
            head: None,
        }
    }

    /// A pass for files that Sidebench itself has just written or removed.
    pub(crate) fn own_pass(&self, cause: Cause, evidence: Option<Evidence>) -> Pass {
        let mut pass = Pass { cause, takes_ignored: true, commands_since: None, ..self.pass() };
        pass.evidence.extend(evidence);
        pass
    }

    pub(super) fn credit(&self, path: &str, pass: &Pass, traced: Option<&TracedEvidence>) -> Credit {
        self.credit_with(path, pass, traced.map_or(&[], |traced| &traced.evidence))
    }

    pub(super) fn credit_with(&self, path: &str, pass: &Pass, evidence: &[Evidence]) -> Credit {
        let file = self.jail.root().join(path);
        let write = Write {
            file: &file,
            recorded_at: self.store.now(),
            cause: pass.cause,
            is_newest: true,
            earlier: None,
        };
        attribute(&write, &[evidence, &pass.evidence].concat())
    }
}

impl WriteLock<'_> {
    /// Records files and stores their bytes, as must be done before they are overwritten or deleted.
    pub(crate) fn preserve(&self, files: &[Found]) -> Result<()> {
        self.preserve_in(&self.recorder.pass(), files)
    }

    pub(super) fn preserve_in(&self, pass: &Pass, files: &[Found]) -> Result<()> {
        let mut rows = self.compare(files, pass, &mut Vanished::default())?;
        let Recorder { store, id, .. } = self.recorder;
        for (path, file) in files {
            let Some(file) = file else { continue };
            let (known, is_stored) =
                store.read(|db| Ok((db.known_file(*id, path)?, db.has_fresh_blob(file.state.version)?)))?;
            if let Some(bytes) = file.bytes.as_ref().filter(|_| !is_stored) {
                rows.keep(path, bytes)?;
            }
            // From here on an ignored file is known too, and no file's content is left to git.
            if known.is_none() {
                self.recorder.watch_folder_of(path);
            }
            if known.is_none_or(|known| known.git_object.is_some()) {
                rows.know(path, Some(file.to_known(None)));
            }
        }
        if rows.is_empty() { Ok(()) } else { self.commit(&rows, |_| Ok(())) }
    }

    /// As [`Self::preserve`], for any number of files.
    pub(crate) fn preserve_paths(&self, mut paths: &[&str]) -> Result<()> {
        while !paths.is_empty() {
            self.preserve(&self.next_batch(&mut paths))?;
        }
        Ok(())
    }

    /// The rows that bring the journal up to date with `files`.
    pub(super) fn compare(&self, files: &[Found], pass: &Pass, vanished: &mut Vanished) -> Result<Rows> {
        if let Some(error) = &self.recorder.health.lock().unrecorded_step {
            return Err(error.clone());
        }
        if !self.await_traced_evidence(files, pass) {
            return self.differences(files, pass, &HashMap::new(), vanished);
        }
        // A traced write that an untraced one has followed is recorded first, as a change of its own.
        let mut checkpoints = Vec::new();
        let mut checkpoint_evidence = HashMap::new();
        let mut evidence = HashMap::new();
        self.recorder.watcher.traced(|traced| {
            for (path, file) in files {
                if let Some((content, found)) = traced.take_checkpoint(path, self.taken_at) {
                    checkpoints.push((*path, content));
                    checkpoint_evidence.insert(*path, found);
                }
                if let Some(found) = traced.take_evidence(path, file.is_some(), self.taken_at) {
                    evidence.insert(*path, found);
                }
            }
        });
        self.commit_found(&self.differences(&checkpoints, pass, &checkpoint_evidence, vanished)?)?;
        self.differences(files, pass, &evidence, vanished)
    }

    /// Who wrote what has been read is known only once its notices have come. Says whether any file is traced.
    fn await_traced_evidence(&self, files: &[Found], pass: &Pass) -> bool {
        let watcher = &self.recorder.watcher;
        let paths: Vec<&str> = files.iter().map(|(path, _)| *path).collect();
        let is_traced =
            pass.cause.is_found() && watcher.traced(|traced| paths.iter().any(|path| traced.concerns(path)));
        if is_traced {
            watcher.flush();
            self.recorder.await_known_writers(&paths);
        }
        is_traced
    }

    /// Leaves out the traced files that were written to as they were read. Their notices have them read again.
    pub(super) fn drop_overtaken(&self, files: &mut Vec<Found>, pass: &Pass) {
        if self.await_traced_evidence(files, pass) {
            let watcher = &self.recorder.watcher;
            watcher.traced(|traced| files.retain(|(path, _)| !traced.has_notice_since(path, self.taken_at)));
        }
    }

    fn differences(
        &self,
        files: &[Found],
        pass: &Pass,
        traced: &HashMap<&str, TracedEvidence>,
        vanished: &mut Vanished,
    ) -> Result<Rows> {
        let Recorder { store, id, .. } = self.recorder;
        let known: Vec<_> =
            store.read(|db| files.iter().map(|(path, _)| db.known_file(*id, path)).collect())?;
        let mut needed_from_git = Vec::new();
        for ((_, file), known) in files.iter().zip(&known) {
            if let Some(known) = known.as_ref().filter(|known| is_changed(known, file.as_ref())) {
                needed_from_git.extend(known.git_object.as_deref());
            }
        }
        let from_git = self.recorder.read_git_objects(&needed_from_git);

        let mut rules = IgnoreRules::new(&self.recorder.jail);
        let mut rows = Rows::default();
        rows.traced.extend(traced.iter().map(|(path, evidence)| ((*path).to_owned(), evidence.clone())));
        for ((path, file), known) in files.iter().zip(known) {
            let traced = traced.get(path);
            match (known, file) {
                (Some(known), _) if is_changed(&known, file.as_ref()) => {
                    let version = known.state.version;
                    let stored = self.recorder.store.read(|db| db.blob(version))?;
                    let before = stored.as_ref().or(from_git.get(&version));
                    if let (None, Some(bytes)) = (&stored, before) {
                        rows.keep(path, bytes)?;
                    }
                    let before =
                        Side::Present(known.state, before.map(Vec::as_slice).ok_or(Omitted::Unavailable));
                    let credit = self.recorder.credit(path, pass, traced);
                    if file.is_some() || !self.record_as_moved_away(&mut rows, path, before, &credit)? {
                        let digest = self.digest(path, before, file.as_ref().into())?;
                        rows.add_change(path, before, file.as_ref(), &credit, digest);
                    }
                }
                (Some(known), Some(file)) => {
                    let restamped = file.to_known(known.git_object);
                    if restamped.stamp.is_some() && restamped.stamp != known.stamp {
                        rows.know(path, Some(restamped));
                    }
                }
                (None, Some(file)) if pass.takes_ignored || !rules.ignores(path, false) => {
                    self.add_unknown_file(&mut rows, path, file, pass, traced, vanished)?;
                }
                _ => {}
            }
        }
        Ok(rows)
    }

    fn add_unknown_file(
        &self,
        rows: &mut Rows,
        path: &str,
        file: &Snapshot,
        pass: &Pass,
        traced: Option<&TracedEvidence>,
        vanished: &mut Vanished,
    ) -> Result<()> {
        let credit = self.recorder.credit(path, pass, traced);
        if self.record_as_moved_here(rows, path, file, &credit, vanished)? {
            return Ok(());
        }
        if pass.adopt_before.is_some_and(|limit| file.changed_at() < limit) {
            return self.adopt(rows, path, file, pass);
        }
        let writers_since = traced.map(|traced| traced.since).or(pass.commands_since);
        let is_unseen = match writers_since {
            _ if pass.in_baseline => true,
            // The file was ignored until now, or was moved here from where nothing is recorded.
            Some(since) => {
                is_born_before(file, since)
                    && !self.is_backup(path, file, since)?
                    && !self.recorder.keeper.has_copy_from_elsewhere(path, Identity::of(&file.metadata))
            }
            None => false,
        };
        let before = if is_unseen { Side::Unseen } else { Side::Absent };
        rows.change(path, before, Some(file), &credit, &self.settings).map(drop)
    }

    /// Makes a file known without a change.
    fn adopt(&self, rows: &mut Rows, path: &str, file: &Snapshot, pass: &Pass) -> Result<()> {
        let git_object =
            pass.head.as_ref().zip(file.bytes.as_ref()).and_then(|(head, bytes)| head.find(bytes));
        if let (None, Some(bytes)) = (&git_object, &file.bytes) {
            // A huge folder must leave room for its history.
            if self.recorder.store.read(|db| db.stored_bytes())? < self.settings.journal_max_bytes / 2 {
                rows.keep(path, bytes)?;
            }
        }
        rows.know(path, Some(file.to_known(git_object)));
        Ok(())
    }

    /// `sed -i.bak` and many editors keep the old file under a longer name. That file is old, but its name is new.
    fn is_backup(&self, path: &str, file: &Snapshot, writers_since: Time) -> Result<bool> {
        if file.changed_at().plus(CLOCK_TICK) < writers_since {
            return Ok(false);
        }
        let is_same =
            |state: Option<FileState>| state.is_some_and(|state| state.version == file.state.version);
        let name_start = path.len() - split(path).1.len();
        for (end, _) in path.char_indices().filter(|(end, _)| *end > name_start) {
            let original = &path[..end];
            let Some(known) = self.known(original)? else { continue };
            let history =
                self.recorder.store.read(|db| db.file_history(self.recorder.id, original, ChangeId::MAX))?;
            if is_same(Some(known.state)) || history.iter().any(|change| is_same(change.before)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_changed(known: &KnownFile, file: Option<&Snapshot>) -> bool {
    file.is_none_or(|now| now.state != known.state)
}

fn is_born_before(file: &Snapshot, time: Time) -> bool {
    file.metadata.created().is_ok_and(|born| Time::from(born.into_std()).plus(CLOCK_TICK) < time)
}
