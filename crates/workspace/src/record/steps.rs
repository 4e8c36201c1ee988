//! Takes the stored steps of an undo or an apply. They are stored first, so that the next start finishes what a crash cut off.

use cap_std::fs::Dir;
use sidebench_attribution::{Author, Credit};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{FileState, Omitted, PendingStep, Step};

use super::{Rows, Side, WriteLock};
use crate::disk::{Identity, Placed, Snapshot};
use crate::jail::{Follow, split};
use crate::keep::Need;

impl WriteLock<'_> {
    /// Gives the steps that were skipped, because their file has changed or cannot be written.
    pub(crate) fn take_pending_steps(&self) -> Result<Vec<Step>> {
        let recorder = self.recorder;
        let mut skipped = Vec::new();
        recorder.health.lock().unrecorded_step = None;
        recorder.health.lock().has_waiting_step = false;
        for PendingStep { id, undo_id, cause, step } in
            recorder.store.read(|db| db.pending_steps(recorder.id))?
        {
            let author = step.applying.as_ref().map_or_else(Author::sidebench, |it| it.author.clone());
            let mut applying = step.applying.as_ref();
            let mut rows = match self.take_step(&step, &Credit::of_operation(author, cause)) {
                Ok(rows) => rows,
                // A full disk will pass, so the step stays.
                Err(error) if error.code == Code::DiskFull => {
                    recorder.health.lock().has_waiting_step = true;
                    return Err(error);
                }
                Err(error) => {
                    tracing::warn!("an undo or an apply left {} as it is: {error}", step.path);
                    applying = None;
                    skipped.push(step.clone());
                    Rows::default()
                }
            };
            if step.applying.is_none() {
                rows.mark_as_undo(&undo_id, &step);
            }
            let recorded = self.commit(&rows, |db| {
                self.follow_moves(db, &rows)?;
                db.end_write(recorder.id, &step.path)?;
                if let Some(applying) = applying {
                    db.mark_as_applied(applying)?;
                }
                db.end_step(id)
            });
            if let Err(error) = recorded {
                recorder.health.lock().unrecorded_step = Some(error.clone());
                return Err(error);
            }
        }
        Ok(skipped)
    }

    /// A step that a crash cut off may have been taken already, and then only has to be recorded.
    fn take_step(&self, step: &Step, credit: &Credit) -> Result<Rows> {
        if step.is_unwatched {
            return self.take_unwatched_step(step, credit);
        }
        let Step { path, from, before, after, .. } = step;
        let mut rows = Rows::default();
        let mut file = self.reachable_snapshot(path)?;
        if let (Some(from), Some(before)) = (from, before) {
            let source = self.reachable_snapshot(from)?;
            if state_of(source.as_ref()) == Some(*before) {
                self.disk().rename(from, path).about(path)?;
                file = source;
            }
            let file = file.filter(|file| file.state == *before).ok_or_else(changed_meanwhile)?;
            rows.moved(from, path, *before, file.to_known(None), credit);
            return Ok(rows);
        }
        let mut is_put_back = false;
        if state_of(file.as_ref()) == *before {
            if let Some(file) =
                file.as_ref().filter(|file| after.is_none_or(|it| it.version != file.state.version))
            {
                self.protect_known(&credit.author, path, file.metadata.len(), Need::Removal)?;
            }
            is_put_back = step.kept_name.is_some();
            let identity = Identity::at(&self.root, path);
            match (*after, &step.source) {
                (Some(after), _) if is_put_back => self.put_back(step, identity, after)?,
                (Some(after), Some(source)) => self.copy_from(source, path, identity, after)?,
                _ => self.change_to(path, file.as_ref(), *after)?,
            }
            file = self.snapshot(path)?;
        }
        // A file that was kept while it was ignored may have another version now that it is not.
        if state_of(file.as_ref()) != *after && !is_put_back {
            return Err(changed_meanwhile());
        }
        let old_bytes;
        let before = match before {
            Some(state) => {
                old_bytes = self.recorder.store.read(|db| db.blob(state.version))?;
                Side::Present(*state, old_bytes.as_deref().ok_or(Omitted::Unavailable))
            }
            None => Side::Absent,
        };
        rows.change(path, before, file.as_ref(), credit, &self.settings)?;
        Ok(rows)
    }

    fn change_to(&self, path: &str, file: Option<&Snapshot>, after: Option<FileState>) -> Result<()> {
        let disk = self.disk();
        let placed = match (file, after) {
            (None, None) => return Ok(()),
            (Some(file), None) => disk.remove_if_unchanged(path, file).about(path)?,
            (Some(file), Some(after)) if file.state.version == after.version => {
                return disk.set_mode(path, after.mode).about(path);
            }
            (Some(large), Some(after)) if large.bytes.is_none() => {
                let bytes = self.stored_bytes(after)?;
                disk.copy_into(path, file, bytes.as_slice(), bytes.len() as u64, after.mode).about(path)?
            }
            (Some(_), Some(after)) => self.place(
                &self.recorder.jail.resolve(path, Follow::Folders)?,
                file,
                &self.stored_bytes(after)?,
            )?,
            (None, Some(after)) => {
                let bytes = self.stored_bytes(after)?;
                disk.remove_empty_tree(path).about(path)?;
                if after.is_symlink() {
                    return disk.create_symlink(path, &bytes).about(path);
                }
                disk.create(path, &bytes, Some(after.mode)).about(path)?
            }
        };
        if let Placed::Raced(displaced) = placed {
            self.record_displaced(path, file, displaced)?;
        }
        Ok(())
    }

    /// Copies a file of a worktree, if that still is what the step was planned for.
    fn copy_from(
        &self,
        source: &str,
        path: &str,
        expected: Option<Identity>,
        state: FileState,
    ) -> Result<()> {
        let (folder, name) = split(source);
        let folder = Dir::open_ambient_dir(folder, cap_std::ambient_authority()).about(source)?;
        let found = Snapshot::take(&folder, name, self.settings.max_file_bytes).about(source)?;
        if found.is_none_or(|found| found.state.version != state.version) {
            return Err(changed_meanwhile());
        }
        match self.disk().put_back(path, expected, Some((&folder, name)), state).about(path)? {
            Placed::Written => Ok(()),
            Placed::Raced(_) => Err(changed_meanwhile()),
        }
    }

    fn stored_bytes(&self, state: FileState) -> Result<Vec<u8>> {
        let bytes = self.recorder.store.read(|db| db.blob(state.version))?;
        bytes.ok_or_else(|| Error::internal("its earlier content is not stored"))
    }

    pub(crate) fn reachable_snapshot(&self, path: &str) -> Result<Option<Snapshot>> {
        self.recorder.jail.require_reachable(path)?;
        self.snapshot(path)
    }
}

fn state_of(file: Option<&Snapshot>) -> Option<FileState> {
    file.map(|file| file.state)
}

pub(super) fn changed_meanwhile() -> Error {
    Error::internal("it has changed meanwhile")
}
