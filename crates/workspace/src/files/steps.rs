//! Carries out the steps of an undo. They are stored first, so that the next start finishes what a crash cut off.

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Cause, Credit, FileState, Omitted, PendingStep, Step, Time};

use crate::Workspace;
use crate::disk::{Placed, Snapshot, is_read_only, stat};
use crate::jail::{Follow, split};
use crate::record::{Entries, Ledger, Side};

/// The turn to change several files as one: nobody else writes or records until it is dropped.
pub struct Turn<'a>(pub(super) Ledger<'a>);

/// What is at a path.
pub enum Looked {
    Nothing,
    /// A folder, or something that cannot be read or reached.
    Obstacle,
    /// `bytes` is `None` past `max_file_bytes`. A symlink's bytes are its target.
    File {
        state: FileState,
        bytes: Option<Vec<u8>>,
        read_only: bool,
    },
}

impl Workspace {
    /// Catches up, finishes any undo that an error cut off, and takes the turn.
    pub fn take_turn(&self) -> Result<Turn<'_>> {
        self.catch_up_fully();
        let ledger = self.ledger()?;
        ledger.take_pending_steps()?;
        Ok(Turn(ledger))
    }
}

impl Turn<'_> {
    /// Only looks.
    pub fn peek(&self, path: &str) -> Looked {
        self.describe(path, self.0.reachable_snapshot(path))
    }

    /// Looks, and has the file recorded and its bytes stored, as they must be before it is changed.
    pub fn secure(&self, path: &str) -> Result<Looked> {
        let Ok(file) = self.0.reachable_snapshot(path) else { return Ok(Looked::Obstacle) };
        let looked = [(path, file)];
        self.0.secure_all(&looked)?;
        let [(_, file)] = looked;
        Ok(self.describe(path, Ok(file)))
    }

    /// Whether `path` is a folder with recorded files, of which each `goes`.
    pub fn is_vacated(&self, path: &str, goes: impl Fn(&String) -> bool) -> bool {
        let workspace = self.0.workspace;
        let inside = workspace.store.read(|db| db.known_stamps(workspace.id, path)).unwrap_or_default();
        !inside.is_empty() && inside.iter().all(|(file, _)| file != path && goes(file))
    }

    /// Takes the steps in order, and gives those that could not be taken. `contents` holds what they write.
    pub fn carry_out(
        &self,
        undo_id: &str,
        cause: Cause,
        steps: &[Step],
        contents: &[(&str, &[u8])],
    ) -> Result<Vec<Step>> {
        let mut entries = Entries::default();
        contents.iter().try_for_each(|(path, bytes)| entries.keep(path, bytes))?;
        self.0.commit(&entries, |db| {
            steps.iter().try_for_each(|step| db.plan_step(self.0.workspace.id, undo_id, cause, step))
        })?;
        self.0.take_pending_steps().map_err(|error| Error {
            hint: format!(
                "The undo is not finished. It will be, at the latest at the next blame, undo or start. {}",
                error.hint
            ),
            ..error
        })
    }

    /// Removes the folders around `path` that are empty and were made since `time`.
    pub fn remove_new_folders(&self, path: &str, time: Time) {
        let is_new = |folder: &&str| {
            let made = stat(&self.0.root, folder)
                .ok()
                .flatten()
                .filter(|found| found.is_dir())
                .and_then(|folder| folder.created().ok());
            !folder.is_empty() && made.is_some_and(|made| Time::from(made.into_std()) >= time)
        };
        let folders = std::iter::successors(Some(split(path).0), |folder| Some(split(folder).0));
        // The first that is not empty refuses.
        let _ = folders.take_while(is_new).try_for_each(|folder| self.0.disk().remove(folder, false));
    }

    fn describe(&self, path: &str, snapshot: Result<Option<Snapshot>>) -> Looked {
        match snapshot {
            Ok(Some(Snapshot { state, bytes, metadata, .. })) => Looked::File {
                state,
                bytes,
                read_only: !state.is_symlink() && is_read_only(&self.0.root, path, &metadata),
            },
            Ok(None) if stat(&self.0.root, path).is_ok_and(|found| found.is_none()) => Looked::Nothing,
            _ => Looked::Obstacle,
        }
    }
}

impl Ledger<'_> {
    /// Gives the steps that were passed over, because their file has changed or cannot be written.
    pub(crate) fn take_pending_steps(&self) -> Result<Vec<Step>> {
        let workspace = self.workspace;
        let mut passed_over = Vec::new();
        workspace.unrecorded_step.lock().take();
        for PendingStep { id, undo_id, cause, step } in
            workspace.store.read(|db| db.pending_steps(workspace.id))?
        {
            let taken = self.take_step(&step, &Credit::sidebench(cause));
            let mut entries = match taken {
                Ok(entries) => entries,
                // That will pass, so the step stays.
                Err(error) if error.code == Code::DiskFull => return Err(error),
                Err(error) => {
                    tracing::warn!("an undo left {} as it is: {error}", step.path);
                    passed_over.push(step.clone());
                    Entries::default()
                }
            };
            entries.mark_as_undo(&undo_id, &step);
            self.commit(&entries, |db| {
                entries
                    .moves()
                    .try_for_each(|(from, to)| workspace.follow_move(db, from, to, None).map(drop))?;
                db.end_write(workspace.id, &step.path).and_then(|()| db.end_step(id))
            })
            .inspect_err(|error| *workspace.unrecorded_step.lock() = Some(error.clone()))?;
        }
        Ok(passed_over)
    }

    /// A step that a crash cut off may have been taken already, and then only has to be recorded.
    fn take_step(&self, Step { path, from, before, after, .. }: &Step, credit: &Credit) -> Result<Entries> {
        let state = |file: &Option<Snapshot>| file.as_ref().map(|file| file.state);
        let changed = || Error::internal("it has changed meanwhile");
        let mut entries = Entries::default();
        let mut file = self.reachable_snapshot(path)?;
        if let (Some(from), Some(before)) = (from, before) {
            let source = self.reachable_snapshot(from)?;
            if state(&source) == Some(*before) {
                self.disk().rename(from, path).about(path)?;
                file = source;
            }
            let file = file.filter(|file| file.state == *before).ok_or_else(changed)?;
            entries.moved(from, path, *before, file.to_known(None), credit);
            return Ok(entries);
        }
        if state(&file) == *before {
            self.change_to(path, file.as_ref(), *after)?;
            file = self.snapshot(path)?;
        }
        if state(&file) != *after {
            return Err(changed());
        }
        let old = before
            .map(|before| self.workspace.store.read(|db| db.blob(before.version)))
            .transpose()?
            .flatten();
        let before = before
            .map_or(Side::Absent, |before| Side::Present(before, old.as_deref().ok_or(Omitted::Unavailable)));
        entries.change(path, before, file.as_ref(), credit, &self.settings)?;
        Ok(entries)
    }

    fn change_to(&self, path: &str, file: Option<&Snapshot>, after: Option<FileState>) -> Result<()> {
        let disk = self.disk();
        let Some(after) = after else { return disk.remove(path, false).about(path) };
        if file.is_some_and(|file| file.state.version == after.version) {
            return disk.set_mode(path, after.mode).about(path);
        }
        let bytes = self.workspace.store.read(|db| db.blob(after.version))?;
        let bytes = bytes.ok_or_else(|| Error::internal("its earlier content is not stored"))?;
        file.map_or_else(|| disk.remove_empty_tree(path), |_| Ok(())).about(path)?;
        let placed = match file {
            None if after.is_symlink() => return disk.create_symlink(path, &bytes).about(path),
            None => disk.create(path, &bytes, Some(after.mode)).about(path)?,
            Some(_) => self.place(&self.workspace.jail.resolve(path, Follow::Folders)?, file, &bytes)?,
        };
        if let Placed::Raced(displaced) = placed {
            self.record_displaced(path, file, displaced)?;
        }
        Ok(())
    }

    /// A recorded path can have come to lead elsewhere, if a symlink took the place of one of its folders.
    pub(super) fn is_reachable(&self, path: &str) -> bool {
        self.workspace.jail.resolve_for_writing(path, Follow::Folders).is_ok_and(|it| it.entry == path)
    }

    pub(super) fn reachable_snapshot(&self, path: &str) -> Result<Option<Snapshot>> {
        match self.is_reachable(path) {
            true => self.snapshot(path),
            false => Err(Error::new(
                Code::OutsideWorkspace,
                format!("{path} leads through a symlink, or out of the workspace's files"),
                "Check each part of the path.",
            )),
        }
    }
}
