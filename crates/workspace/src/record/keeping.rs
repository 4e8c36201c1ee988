//! Turns spares into kept files, in the transaction that records the changes which they belong to.

use std::collections::HashMap;

use sidebench_store::{FileState, NewChange, Omitted, Version};

use super::{Recorder, Rows, WriteLock};
use crate::disk::{FULLY_HASHED_BYTES, Identity, Snapshot};
use crate::keep::{Copy, Original, Spare};

/// The spares that some rows use up, and the changes as they are to be stored.
#[derive(Default)]
pub(super) struct Keeping {
    /// By their index in the rows.
    pub(super) changes: HashMap<usize, NewChange>,
    /// Each with its path, and whether a change refers to it.
    spares: Vec<(String, Spare, bool)>,
}

impl WriteLock<'_> {
    pub(super) fn begin_keeping(&self, rows: &Rows) -> Keeping {
        let keeper = &self.recorder.keeper;
        let mut keeping = Keeping::default();
        for (index, change) in rows.changes().iter().enumerate() {
            let path = change.from.as_ref().unwrap_or(&change.path);
            let (spare, before) = match rows.spares.get(&index) {
                Some(spare) => (spare.clone(), change.before),
                None => {
                    let Some((spare, before)) = self.take_spare(path, change) else { continue };
                    (spare, Some(before))
                }
            };
            let is_stored =
                before == change.before && matches!(change.summary.omitted, None | Some(Omitted::Binary));
            if !is_stored {
                let kept = spare.original.as_ref().and_then(|original| keeper.finish(original));
                let mut change = NewChange { before, kept, ..change.clone() };
                if spare.identity().is_some_and(|file| file.size > self.settings.max_file_bytes as u64)
                    && change.summary.omitted == Some(Omitted::Unavailable)
                {
                    change.summary.omitted = Some(Omitted::TooLarge);
                }
                keeping.changes.insert(index, change);
            }
            keeping.spares.push((path.clone(), spare, !is_stored));
        }
        keeping
    }

    /// If the rows were not stored, the spares go back to wait for another attempt.
    pub(super) fn end_keeping(&self, keeping: Keeping, is_committed: bool) {
        let keeper = &self.recorder.keeper;
        for (path, spare, is_kept) in keeping.spares {
            if !is_committed {
                let newer = keeper.spares().insert(&path, spare);
                newer.inspect(|newer| keeper.discard(newer));
            } else if !is_kept {
                keeper.discard(&spare);
            }
        }
    }

    /// The spare of a file that the recorder has found changed, with the state of which it is a copy.
    fn take_spare(&self, path: &str, change: &NewChange) -> Option<(Spare, FileState)> {
        let keeper = &self.recorder.keeper;
        let recorded = change.before.filter(|_| !change.is_unwatched)?;
        let original = keeper.spares().by_path.get(path)?.original.clone()?;
        let is_plain_move =
            change.from.is_some() && change.after.map(|it| it.version) == Some(recorded.version);
        // A spare of the file as it is now is for a write that is still to come.
        if is_plain_move
            || original.identity.is_folder()
            || Identity::at(&self.root, path) == Some(original.identity)
        {
            return None;
        }
        let is_spoilt = matches!(original.copy, Copy::Link(_))
            && Identity::at(&self.root, path).is_some_and(|now| now.is_same_file(original.identity));
        let before = match (self.state_of_copy(&original).filter(|_| !is_spoilt), change.after) {
            (Some(copied), Some(after)) if copied.version == after.version => {
                // Only its time shows that a huge file was written to in the middle.
                let is_unseen = original.size > FULLY_HASHED_BYTES && recorded.version == after.version;
                let has_new_time = Identity::at(&self.root, path)
                    .is_some_and(|now| now.modified != original.identity.modified);
                (is_unseen && has_new_time).then(|| original.identity.state_by_time())?
            }
            (Some(copied), _) => FileState { version: copied.version, ..recorded },
            (None, _) => recorded,
        };
        Some((keeper.spares().remove(path)?, before))
    }

    /// The state that the recorder would give the copied file.
    fn state_of_copy(&self, original: &Original) -> Option<FileState> {
        let folder = self.recorder.keeper.folder().ok()?;
        let copy = Snapshot::take(&folder, original.name()?, self.settings.max_file_bytes).ok()??;
        Some(FileState { mode: original.identity.mode, ..copy.state })
    }

    /// The earlier state of a watched file whose change the recorder has missed. It differs from `after`.
    pub(super) fn watched_state(&self, original: &Original, after: FileState) -> FileState {
        let copied = self.state_of_copy(original).filter(|copied| copied.version != after.version);
        copied.unwrap_or(original.identity.state_by_time())
    }

    pub(super) fn unwatched_state(&self, original: &Original) -> FileState {
        match (&original.copy, self.recorder.keeper.folder()) {
            (Copy::Missing(_, state), _) => *state,
            (Copy::Separate(name), Ok(folder)) => original.identity.state(&folder, name),
            // What was written into the file has changed its link too.
            (Copy::Link(name), Ok(folder))
                if Identity::at(&folder, name)
                    .is_some_and(|link| link.modified == original.identity.modified) =>
            {
                original.identity.state(&folder, name)
            }
            _ => original.identity.state_by_time(),
        }
    }
}

impl Recorder {
    /// The content of git's blobs, by version. If the repository has just been removed, its mirror has them.
    pub(super) fn read_git_objects(&self, ids: &[&[u8]]) -> HashMap<Version, Vec<u8>> {
        let mut found = self.git.read_git_objects(ids);
        if found.len() < ids.len() {
            let mirror = self
                .keeper
                .spares()
                .by_path
                .get(".git")
                .and_then(|spare| Some(self.keeper.path_of(spare.name()?)));
            found.extend(mirror.into_iter().flat_map(|mirror| self.git.read_objects_of(&mirror, ids)));
        }
        found
    }
}
