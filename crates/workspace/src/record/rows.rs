//! The rows that one transaction adds to the journal: content, known files and changes.

use std::collections::{BTreeSet, HashMap};

use sidebench_attribution::traced::TracedEvidence;
use sidebench_error::Result;
use sidebench_store::{
    Blob, ChangeKind, Credit, Db, FileState, KnownFile, NewChange, Omitted, Settings, Step, Store, Summary,
    UndoId, WorkspaceId,
};

use super::Digest;
use crate::disk::Snapshot;
use crate::jail::split;
use crate::keep::{Lane, Spare};
use crate::secrets::is_secret;

/// A file on one side of a change.
#[derive(Clone, Copy)]
pub(crate) enum Side<'a> {
    Absent,
    /// The file may have existed, but was never looked at.
    Unseen,
    Present(FileState, Result<&'a [u8], Omitted>),
}

impl<'a> From<Option<&'a Snapshot>> for Side<'a> {
    fn from(snapshot: Option<&'a Snapshot>) -> Self {
        snapshot.map_or(Self::Absent, |file| {
            Self::Present(file.state, file.bytes.as_deref().ok_or(Omitted::TooLarge))
        })
    }
}

impl<'a> Side<'a> {
    /// A side whose content comes from the store, which may lack it.
    pub(super) fn stored(state: Option<FileState>, bytes: Option<&'a [u8]>) -> Self {
        state.map_or(Self::Absent, |state| Self::Present(state, bytes.ok_or(Omitted::Unavailable)))
    }

    pub(super) fn state(self) -> Option<FileState> {
        if let Self::Present(state, _) = self { Some(state) } else { None }
    }

    pub(super) fn bytes(self) -> Result<&'a [u8], Omitted> {
        match self {
            Self::Absent => Ok(&[]),
            Self::Unseen => Err(Omitted::Unavailable),
            Self::Present(_, bytes) => bytes,
        }
    }
}

#[derive(Default)]
pub(crate) struct Rows {
    blobs: Vec<Blob>,
    known: Vec<(String, Option<KnownFile>)>,
    changes: Vec<NewChange>,
    unwatched_paths: BTreeSet<String>,
    /// The evidence that was taken for the changes, by path. It is put back if they cannot be stored.
    pub(super) traced: Vec<(String, TracedEvidence)>,
    /// The spares that were taken for the changes, by the change's index.
    pub(super) spares: HashMap<usize, Spare>,
}

impl Rows {
    pub(crate) fn is_empty(&self) -> bool {
        self.blobs.is_empty() && self.known.is_empty() && self.changes.is_empty()
    }

    pub(super) fn append(&mut self, other: Self) {
        let Self { blobs, known, changes, unwatched_paths, traced, spares } = other;
        self.spares.extend(spares.into_iter().map(|(index, spare)| (self.changes.len() + index, spare)));
        self.blobs.extend(blobs);
        self.known.extend(known);
        self.changes.extend(changes);
        self.unwatched_paths.extend(unwatched_paths);
        self.traced.extend(traced);
    }

    /// Stores content that was at `path`, unless that is a secret file.
    pub(crate) fn keep(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        if !is_secret(path) {
            self.blobs.push(Blob::new(bytes)?);
        }
        Ok(())
    }

    /// As [`Self::keep`], but it spares the compression if the store has the content.
    pub(crate) fn keep_unless_stored(&mut self, store: &Store, path: &str, file: &Snapshot) -> Result<()> {
        match &file.bytes {
            Some(bytes) if !store.read(|db| db.has_fresh_blob(file.state.version))? => self.keep(path, bytes),
            _ => Ok(()),
        }
    }

    pub(crate) fn know(&mut self, path: &str, file: Option<KnownFile>) {
        self.known.push((path.into(), file));
    }

    /// Records a change, and stores the content after it. The content before it must be stored already.
    pub(crate) fn change(
        &mut self,
        path: &str,
        before: Side,
        after: Option<&Snapshot>,
        credit: &Credit,
        settings: &Settings,
    ) -> Result<&Summary> {
        Ok(self.add_change(path, before, after, credit, Digest::new(path, before, after.into(), settings)?))
    }

    /// As [`Self::change`], with a digest that is already made.
    pub(crate) fn add_change(
        &mut self,
        path: &str,
        before: Side,
        after: Option<&Snapshot>,
        credit: &Credit,
        Digest { blob, summary }: Digest,
    ) -> &Summary {
        self.blobs.extend(blob);
        self.know(path, after.map(|file| file.to_known(None)));
        let mut change = NewChange::new(path, before.state(), after.map(|file| file.state), credit);
        if matches!(before, Side::Unseen) {
            change.kind = ChangeKind::Modified;
        }
        change.summary = summary;
        &self.changes.push_mut(change).summary
    }

    pub(crate) fn moved(
        &mut self,
        from: &str,
        to: &str,
        before: FileState,
        after: KnownFile,
        credit: &Credit,
    ) {
        self.changes.push(NewChange::moved(from, to, before, after.state, credit));
        self.know(from, None);
        self.know(to, Some(after));
    }

    /// The content before the change must be stored already.
    pub(super) fn moved_with_edit(
        &mut self,
        from: &str,
        to: &str,
        before: Side,
        after: &Snapshot,
        credit: &Credit,
        settings: &Settings,
    ) -> Result<()> {
        self.change(to, before, Some(after), credit, settings)?;
        if let Some(change) = self.changes.last_mut() {
            change.kind = ChangeKind::Moved;
            change.from = Some(from.into());
        }
        self.know(from, None);
        Ok(())
    }

    /// Records a change to a file that stays unknown. It has no patch.
    pub(super) fn add_unwatched(&mut self, change: NewChange, spare: Option<Spare>) {
        self.unwatched_paths.extend(change.from.iter().chain([&change.path]).cloned());
        let state = change.before.or(change.after);
        let omitted = match state.is_some_and(FileState::is_folder) {
            true if split(&change.path).1 == ".git" => Omitted::Repository,
            true => Omitted::Folder,
            false if is_secret(&change.path) => Omitted::Secret,
            false => Omitted::Ignored,
        };
        self.add_without_patch(NewChange { is_unwatched: true, ..change }, omitted, spare);
    }

    /// Records a change to a known file that only its spare shows.
    pub(super) fn add_unseen(&mut self, change: NewChange, spare: Spare) {
        let omitted = match spare.lane {
            _ if is_secret(&change.path) => Omitted::Secret,
            Lane::Watched => Omitted::TooLarge,
            Lane::Unwatched => Omitted::Ignored,
        };
        self.add_without_patch(change, omitted, Some(spare));
    }

    fn add_without_patch(&mut self, mut change: NewChange, omitted: Omitted, spare: Option<Spare>) {
        change.summary.omitted = Some(omitted);
        self.spares.extend(spare.map(|spare| (self.changes.len(), spare)));
        self.changes.push(change);
    }

    pub(super) fn changes(&self) -> &[NewChange] {
        &self.changes
    }

    /// Whether any of the unwatched changes is beneath this folder.
    pub(super) fn has_changes_beneath(&self, folder: &str) -> bool {
        self.unwatched_paths.range(format!("{folder}/")..format!("{folder}0")).next().is_some()
    }

    pub(super) fn has_moved(&self, path: &str) -> bool {
        self.moves().any(|(from, _)| from == path)
    }

    /// Marks the changes as a step of an undo.
    pub(crate) fn mark_as_undo(&mut self, undo_id: &UndoId, step: &Step) {
        for change in &mut self.changes {
            change.undo_id = Some(undo_id.clone());
            (change.reverts, change.repairs) = (step.reverts.clone(), step.repairs);
        }
    }

    /// The paths whose known state these rows change.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|(path, _)| path.as_str())
    }

    pub(crate) fn created(&self) -> Vec<&str> {
        self.changes
            .iter()
            .filter(|change| change.kind == ChangeKind::Created)
            .map(|change| change.path.as_str())
            .collect()
    }

    /// The files that were moved, as their old and new paths.
    pub(crate) fn moves(&self) -> impl Iterator<Item = (&str, &str)> {
        self.changes.iter().filter_map(|change| Some((change.from.as_deref()?, change.path.as_str())))
    }

    pub(crate) fn write(
        &self,
        db: &Db,
        workspace: WorkspaceId,
        with_kept: &HashMap<usize, NewChange>,
    ) -> Result<()> {
        for blob in &self.blobs {
            db.put_blob(blob)?;
        }
        for (path, file) in &self.known {
            db.set_known_file(workspace, path, file.as_ref())?;
        }
        for (index, change) in self.changes.iter().enumerate() {
            db.record_change(workspace, with_kept.get(&index).unwrap_or(change))?;
        }
        Ok(())
    }
}
