//! Takes the stored steps of an undo or an apply. They are stored first, so that the next start finishes what a crash
//! cut off.
//!
//! Steps go in groups. A group's content is written, synced and diffed without the write lock. Under the lock, its
//! files only change names, and one transaction records them.

use std::collections::HashSet;
use std::fs::File;
use std::panic::resume_unwind;
use std::thread;

use cap_std::fs::{Dir, MetadataExt};
use sidebench_attribution::{Author, Cause, Credit};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{AttentionCause, AttentionKind, Db, FileState, PATHS_LISTED, PendingStep, Step};

use super::steps::{Prepared, Taken, changed_meanwhile};
use super::write_lock::BATCH_BYTES;
use super::{Digest, Recorder, Rows, Side, WriteLock};
use crate::disk::{Attributes, Disk, Placed, Staged, stat, sync_files};

/// Each staged file is open until its group is synced.
const GROUP_STEPS: usize = 64;

/// A step that was not taken.
pub struct SkippedStep {
    pub step: Step,
    /// Someone changed its file meanwhile. Otherwise that cannot be written.
    pub is_changed: bool,
}

/// The names that a group's steps touch. No two are the same or lie in one another, so after a crash each step can
/// tell by itself whether it was taken.
#[derive(Default)]
struct Names<'a> {
    files: HashSet<&'a str>,
    folders: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    /// Says whether the step is independent of those before it.
    fn add(&mut self, step: &'a Step) -> bool {
        for path in step.from.iter().chain([&step.path]) {
            let folders = || path.match_indices('/').map(|(end, _)| &path[..end]);
            if self.folders.contains(path.as_str())
                || folders().any(|folder| self.files.contains(folder))
                || !self.files.insert(path)
            {
                return false;
            }
            self.folders.extend(folders());
        }
        true
    }
}

impl Recorder {
    /// Finishes an undo or an apply that a crash or an error cut off. Its caller is gone, so an item names what is
    /// skipped. The caller has the turn or the write lock.
    pub(crate) fn finish_steps(&self) -> Result<()> {
        self.take_stored_steps(true).map(drop)
    }

    /// Takes the steps that the holder of the turn has just stored.
    pub(crate) fn take_steps(&self) -> Result<Vec<SkippedStep>> {
        self.take_stored_steps(false)
    }

    fn take_stored_steps(&self, was_cut_off: bool) -> Result<Vec<SkippedStep>> {
        let skipped = match self.take_groups(was_cut_off, GROUP_STEPS) {
            // Groups need room for all their files at once.
            Err(_) if self.is_only_short_of_room() => self.take_groups(was_cut_off, 1)?,
            other => other?,
        };
        if skipped.is_empty() {
            return Ok(vec![]);
        }
        // Skipped steps are stored until now, so that the item has those from before a crash too.
        self.store.write(|db| {
            for (pending, _) in &skipped {
                db.end_step(pending.id)?;
            }
            if was_cut_off { self.report_skipped(db, &skipped) } else { Ok(()) }
        })?;
        let to_skipped = |(pending, error): (PendingStep, Error)| SkippedStep {
            step: pending.step,
            is_changed: matches!(error.code, Code::Stale | Code::AlreadyExists),
        };
        Ok(skipped.into_iter().map(to_skipped).collect())
    }

    fn is_only_short_of_room(&self) -> bool {
        let health = self.health.lock();
        health.has_waiting_step && health.unrecorded_step.is_none()
    }

    /// Each group is prepared while the one before it is taken. Gives the steps that are skipped, each with the reason.
    fn take_groups(&self, was_cut_off: bool, most_steps: usize) -> Result<Vec<(PendingStep, Error)>> {
        // Nobody may look at a step that is on disk and not in the journal. So this is held from a failure until the
        // staged files are gone, and throughout the next attempt.
        let mut held = Some(self.write_lock.lock());
        let is_unrecorded = self.health.lock().unrecorded_step.take().is_some();
        self.health.lock().has_waiting_step = false;
        held.take_if(|_| !is_unrecorded);
        let pending = self.store.read(|db| db.pending_steps(self.id))?;
        let mut skipped = Vec::new();
        if pending.is_empty() {
            return Ok(skipped);
        }
        let root = self.jail.dir()?;
        if was_cut_off {
            self.clear_staged(&root, &pending);
        }
        let mut rest = pending.as_slice();
        let mut group = self.prepare_group(&root, &mut rest, most_steps)?;
        while let Some((first, _)) = group.first() {
            // An unwatched step may remove the very folder that a file would be staged in.
            let may_work_ahead = !rest.is_empty() && !first.step.is_unwatched && most_steps > 1;
            let next = thread::scope(|scope| {
                let ahead =
                    may_work_ahead.then(|| scope.spawn(|| self.prepare_group(&root, &mut rest, most_steps)));
                let lock = self.write_lock()?;
                let taken = lock.take_group(&mut group).inspect_err(|_| held = Some(self.write_lock.lock()));
                // Removing the files that were pushed aside is slow, and needs no lock.
                drop(lock);
                group.clear();
                let next = ahead.map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
                skipped.extend(taken?);
                next.transpose()
            })?;
            group = next.map_or_else(|| self.prepare_group(&root, &mut rest, most_steps), Ok)?;
        }
        Ok(skipped)
    }

    /// Another program may have written to a file that was pushed aside just before a crash.
    fn clear_staged(&self, root: &Dir, pending: &[PendingStep]) {
        for PendingStep { id, step, .. } in pending {
            let name = self.jail.temp_name_of_step(*id);
            if let Err(error) =
                self.staging_disk(root).clear_staged(&step.path, &name, step.before.zip(step.after))
            {
                tracing::debug!("what was staged for {} stays: {error}", step.path);
            }
        }
    }

    fn staging_disk<'d>(&'d self, root: &'d Dir) -> Disk<'d> {
        let max_bytes = self.store.settings().max_file_bytes;
        Disk { root, temp_name: self.jail.temp_name(), max_bytes, unsynced: None }
    }

    /// Takes a group off the front of `rest`.
    fn prepare_group<'d, 's>(
        &'d self,
        root: &'d Dir,
        rest: &mut &'s [PendingStep],
        most_steps: usize,
    ) -> Result<Vec<(&'s PendingStep, Prepared<'d>)>> {
        let disk = &self.staging_disk(root);
        let mut group = Vec::new();
        let mut names = Names::default();
        let mut files = Vec::new();
        let mut bytes = 0;
        while group.len() < most_steps
            && bytes < BATCH_BYTES
            && let Some(pending) = rest.first()
        {
            let step = &pending.step;
            // These steps copy a file of any size under the lock, or remove a folder that a staged file may be in.
            let goes_alone = step.is_unwatched || step.kept_name.is_some() || step.source.is_some();
            if (goes_alone || !names.add(step)) && !group.is_empty() {
                break;
            }
            *rest = &rest[1..];
            if goes_alone {
                return Ok(vec![(pending, Prepared::default())]);
            }
            group.push((pending, self.prepare_step(disk, pending, &mut files, &mut bytes)?));
        }
        // A step without a staged file writes its own, and so meets the error again.
        if sync_files(&files).is_err() {
            for (_, prepared) in &mut group {
                prepared.staged = None;
            }
        }
        Ok(group)
    }

    /// Adds what it stages to `files`, and what it reads to `bytes`.
    fn prepare_step<'d>(
        &self,
        disk: &Disk<'d>,
        pending: &PendingStep,
        files: &mut Vec<File>,
        bytes: &mut usize,
    ) -> Result<Prepared<'d>> {
        let Step { path, from, before, after, .. } = &pending.step;
        if from.is_some() {
            // A move reads its file, to check it.
            let moved = from.as_ref().and_then(|from| stat(disk.root, from).ok()?);
            *bytes += moved.map_or(0, |file| file.len() as usize);
            return Ok(Prepared::default());
        }
        let content = |state: &Option<FileState>| {
            state.map_or(Ok(None), |state| self.store.read(|db| db.blob(state.version)))
        };
        let old = content(before)?;
        let new = content(after)?;
        *bytes += old.as_ref().map_or(0, Vec::len).max(new.as_ref().map_or(0, Vec::len));
        let mut prepared = Prepared::default();
        if after.is_some() && new.as_ref().is_none_or(|new| new.len() > disk.max_bytes) {
            return Ok(prepared);
        }
        let sides = [Side::stored(*before, old.as_deref()), Side::stored(*after, new.as_deref())];
        prepared.digest = Some(Digest::of_stored(path, sides[0], sides[1], &self.store.settings()));
        if let Some((new, after)) = new.zip(*after)
            && !after.is_symlink()
            && before.is_none_or(|before| before.version != after.version)
            && let Some((staged, file)) = self.stage_step(disk, pending, &new, after.mode)
        {
            prepared.staged = Some(staged);
            files.push(file);
        }
        Ok(prepared)
    }

    fn stage_step<'d>(
        &self,
        disk: &Disk<'d>,
        PendingStep { id, step, .. }: &PendingStep,
        new: &[u8],
        mode: u32,
    ) -> Option<(Staged<'d>, File)> {
        let replaced = stat(disk.root, &step.path).ok()?;
        let attributes = match (step.before, &replaced) {
            (None, _) => Attributes::Mode(Some(mode)),
            (Some(_), Some(file)) if file.mode() == mode => Attributes::Replaced(file),
            (Some(_), _) => return None,
        };
        let name = self.jail.temp_name_of_step(*id);
        disk.stage(&step.path, &name, (new, new.len() as u64), attributes).ok()
    }

    fn report_skipped(&self, db: &Db, skipped: &[(PendingStep, Error)]) -> Result<()> {
        let mut paths = Vec::new();
        for (PendingStep { step, .. }, _) in skipped {
            paths.push(step.from.as_ref().unwrap_or(&step.path).clone());
        }
        paths.sort();
        paths.dedup();
        let (first, error) = &skipped[0];
        let work = if first.cause == Cause::Apply { "An apply" } else { "An undo" };
        let left = match &paths[..] {
            [path] => format!("left {path} as it is: {}", error.message),
            _ => format!(
                "left {} files as they are, since they had changed or could not be written",
                paths.len()
            ),
        };
        let cause = AttentionCause {
            paths: paths.into_iter().take(PATHS_LISTED).collect(),
            ..AttentionCause::new(
                AttentionKind::FilesSkipped,
                format!("{work} was cut off, and {left}"),
                None,
            )
        };
        db.raise(self.id, &cause)
    }
}

impl WriteLock<'_> {
    /// Gives the steps that are skipped, each with the reason.
    fn take_group(&self, group: &mut [(&PendingStep, Prepared)]) -> Result<Vec<(PendingStep, Error)>> {
        let recorder = self.recorder;
        let (outcomes, synced) = self.unsynced.sync_after(&self.root, || self.take_until_full(group));
        let mut rows = Rows::default();
        let mut done = Vec::new();
        let mut skipped = Vec::new();
        let mut full = None;
        for ((pending, prepared), outcome) in group.iter().zip(outcomes) {
            match self.confirm(&pending.step, prepared, outcome) {
                Ok(mut own) => {
                    if pending.step.applying.is_none() {
                        own.mark_as_undo(&pending.undo_id, &pending.step);
                    }
                    rows.append(own);
                    done.push(*pending);
                }
                // A full disk will pass, so the step stays.
                Err(error) if error.code == Code::DiskFull => full = Some(error),
                Err(error) => {
                    tracing::warn!("an undo or an apply left {} as it is: {error}", pending.step.path);
                    skipped.push((PendingStep::clone(pending), error));
                }
            }
        }
        let recorded = synced.about("the folders that were written to").and_then(|()| {
            self.commit(&rows, |db| {
                self.follow_moves(db, &rows)?;
                for PendingStep { id, step, .. } in &done {
                    db.end_write(recorder.id, &step.path)?;
                    if let Some(applying) = &step.applying {
                        db.mark_as_applied(applying)?;
                    }
                    db.end_step(*id)?;
                }
                Ok(())
            })
        });
        let mut health = recorder.health.lock();
        health.unrecorded_step = recorded.clone().err();
        health.has_waiting_step = full.is_some();
        recorded.and(full.map_or(Ok(skipped), Err))
    }

    fn take_until_full(&self, group: &mut [(&PendingStep, Prepared)]) -> Vec<Taken> {
        let mut outcomes = Vec::new();
        for (PendingStep { cause, step, .. }, prepared) in group {
            let author = step.applying.as_ref().map_or_else(Author::sidebench, |it| it.author.clone());
            let outcome =
                outcomes.push_mut(self.take_step(step, prepared, &Credit::of_operation(author, *cause)));
            if outcome.rows.as_ref().is_err_and(|error| error.code == Code::DiskFull) {
                break;
            }
        }
        outcomes
    }

    fn confirm(&self, step: &Step, prepared: &Prepared, Taken { rows, pushed_aside }: Taken) -> Result<Rows> {
        let (Some(old), Some(staged), Some(after)) = (pushed_aside, &prepared.staged, step.after) else {
            return rows;
        };
        match self.disk().confirm(staged, &step.path, old.state, after.version).about(&step.path)? {
            Placed::Written => rows,
            Placed::Raced(displaced) => {
                self.record_displaced(&step.path, Some(&old), displaced)?;
                Err(changed_meanwhile())
            }
        }
    }
}
