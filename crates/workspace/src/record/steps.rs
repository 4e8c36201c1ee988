//! Takes one step of an undo or an apply.

use cap_std::fs::Dir;
use sidebench_attribution::Credit;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{FileState, Step};

use super::{Digest, Rows, Side, WriteLock};
use crate::disk::{Identity, Placed, Snapshot, Staged};
use crate::jail::{Follow, split};
use crate::keep::Need;

/// What was done for a step without the lock. The step does by itself whatever is missing here.
#[derive(Default)]
pub(super) struct Prepared<'a> {
    pub(super) digest: Option<Digest>,
    pub(super) staged: Option<Staged<'a>>,
}

pub(super) struct Taken {
    pub(super) rows: Result<Rows>,
    /// The file that has traded places with the staged one. That trade is yet to be confirmed.
    pub(super) pushed_aside: Option<Snapshot>,
}

impl WriteLock<'_> {
    /// A step that a crash cut off may have been taken already, and then only has to be recorded.
    pub(super) fn take_step(&self, step: &Step, prepared: &mut Prepared, credit: &Credit) -> Taken {
        let mut pushed_aside = None;
        let rows = match (&step.from, step.before) {
            _ if step.is_unwatched => self.take_unwatched_step(step, credit),
            (Some(from), Some(state)) => self.take_move(from, &step.path, state, credit),
            _ => self.take_write(step, prepared, credit, &mut pushed_aside),
        };
        Taken { rows, pushed_aside }
    }

    fn take_move(&self, from: &str, path: &str, state: FileState, credit: &Credit) -> Result<Rows> {
        let mut file = self.reachable_snapshot(path)?;
        let source = self.reachable_snapshot(from)?;
        if state_of(source.as_ref()) == Some(state) {
            self.disk().rename(from, path).about(path)?;
            file = source;
        } else if self.known(from)?.is_none() {
            // Whatever became of the file is someone else's change, and is recorded.
            return Err(changed_meanwhile());
        }
        let file = file.filter(|file| file.state == state).ok_or_else(changed_meanwhile)?;
        let mut rows = Rows::default();
        rows.moved(from, path, state, file.to_known(None), credit);
        Ok(rows)
    }

    fn take_write(
        &self,
        step: &Step,
        prepared: &mut Prepared,
        credit: &Credit,
        pushed_aside: &mut Option<Snapshot>,
    ) -> Result<Rows> {
        let Step { path, before, after, .. } = step;
        let mut rows = Rows::default();
        let mut file = self.reachable_snapshot(path)?;
        let mut is_put_back = false;
        if state_of(file.as_ref()) == *before {
            if let Some(file) =
                file.as_ref().filter(|file| after.is_none_or(|it| it.version != file.state.version))
            {
                self.protect_known(&credit.author, path, file.metadata.len(), Need::Removal)?;
            }
            is_put_back = step.kept_name.is_some();
            let identity = Identity::at(&self.root, path);
            match (*after, &step.source, &prepared.staged) {
                (Some(after), ..) if is_put_back => self.put_back(step, identity, after)?,
                (Some(after), Some(source), _) => self.copy_from(source, path, identity, after)?,
                (.., Some(staged)) if self.can_place(staged, path, file.as_ref()) => {
                    *pushed_aside = self.place_staged(staged, path, file)?;
                }
                _ => self.change_to(path, file.as_ref(), *after)?,
            }
            file = Snapshot::take(&self.root, path, self.settings.max_file_bytes).about(path)?;
        } else if state_of(file.as_ref()) == *after && self.known(path)?.map(|known| known.state) == *after {
            // Someone else has made the same change meanwhile, and it is recorded as theirs.
            return Ok(rows);
        }
        let is_as_planned = state_of(file.as_ref()) == *after;
        // A file that was kept while it was ignored may have another version now that it is not.
        if !is_as_planned && !is_put_back {
            return Err(changed_meanwhile());
        }
        let digest = match prepared.digest.take().filter(|_| is_as_planned) {
            Some(digest) => digest,
            None => {
                let old = before.map(|state| self.recorder.store.read(|db| db.blob(state.version)));
                let old = old.transpose()?.flatten();
                Digest::new(
                    path,
                    Side::stored(*before, old.as_deref()),
                    file.as_ref().into(),
                    &self.settings,
                )?
            }
        };
        rows.add_change(path, Side::stored(*before, None), file.as_ref(), credit, digest);
        Ok(rows)
    }

    fn can_place(&self, staged: &Staged, path: &str, file: Option<&Snapshot>) -> bool {
        staged.is_ready_for(file)
            && file.is_none_or(|file| file.bytes.is_some() && !self.must_write_in_place(path, file))
    }

    /// Gives back the file that it has pushed aside, if there was one.
    fn place_staged(&self, staged: &Staged, path: &str, file: Option<Snapshot>) -> Result<Option<Snapshot>> {
        let disk = self.disk();
        let placed = match file {
            Some(_) => disk.trade(staged, path),
            None => disk.remove_empty_tree(path).and_then(|()| disk.place_new(staged, path)),
        };
        match placed.about(path)? {
            Placed::Written => Ok(file),
            Placed::Raced(_) => Err(changed_meanwhile()),
        }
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
    Error::new(Code::Stale, "it has changed meanwhile", "Look at the file, and try again.")
}
