//! A file that changed in the worktree and on the far side at once, or while they were apart.

use std::collections::BTreeSet;
use std::io::Read;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{AttentionCause, AttentionKind, Cause, ChangeId, FileState, Moment, random_hex};
use sidebench_text::{Clash, decode, reconcile};
use sidebench_workspace::is_secret;

use super::link::Link;
use crate::pipe::transfers::{self, Transfer};
use crate::pipe::wire::{self, Request};

const MAX_CLASHES: usize = 20;
const MAX_CLASH_BYTES: usize = 16 << 10;

impl Link {
    /// Leaves the file changed on one side only, for the next pass to send. Only the write here is guarded, so the far
    /// side's version stays if the two cannot be merged.
    pub(super) fn resolve(&self, clash: &Transfer) -> Result<()> {
        let Transfer { path, expected: here, new: there, evidence } = clash;
        let as_agreed = |state| self.agree(vec![(path.clone(), state)]);
        // A change outweighs a deletion.
        let (Some(here), Some(there)) = (*here, *there) else { return as_agreed(None) };
        let store = self.worktree.store();
        let id = self.worktree.id();
        let own_change =
            store.read(|db| db.changes_at(id, path, ChangeId::ALL, 1))?.pop().map(|change| change.id);
        let base = store.read(|db| db.base(id, Moment::Mirrored, path))?;
        let batch = self.worktree.files().begin_exclusive_batch();
        batch.preserve_all(&[path])?;
        let mut kept = "Its own version is in the worktree's history.".to_owned();
        let clashes = match self.merge(clash, base, here, there)? {
            Some((bytes, clashes)) => {
                let mode =
                    if base.is_some_and(|base| base.mode == there.mode) { here.mode } else { there.mode };
                if !batch.put(path, Some(here), Some((mode, bytes.into())))? {
                    return Ok(());
                }
                batch.record(&BTreeSet::from([path.clone()]), Cause::Disk, evidence.clone())?;
                as_agreed(Some(there))?;
                if clashes.is_empty() {
                    return Ok(());
                }
                clashes
            }
            None if store.read(|db| db.blob(here.version))?.is_some() => {
                as_agreed(Some(here)).map(|()| vec![])?
            }
            None => {
                let aside = format!("{path}.{}.conflict", random_hex::<3>()?);
                batch.rename(path, &aside)?;
                batch.record(&BTreeSet::from([path.clone(), aside.clone()]), Cause::Disk, None)?;
                kept = format!("Its own version is now {aside}.");
                as_agreed(None).map(|()| vec![])?
            }
        };
        let name = &self.pipe.transport.name;
        let title = format!("{path} was changed both in the worktree and on {name}, whose version stays");
        let is_short = |it: &Clash| it.base.len() + it.kept.len() + it.dropped.len() <= MAX_CLASH_BYTES;
        let cause = AttentionCause {
            path: Some(path.clone()),
            change_id: own_change.filter(|_| !clashes.is_empty()),
            conflicts: clashes.into_iter().filter(is_short).take(MAX_CLASHES).collect(),
            ..AttentionCause::new(
                AttentionKind::Conflict,
                title.clone(),
                Some(self.pipe.transport.run_id.clone()),
            )
        };
        store.write(|db| db.raise(id, &cause))?;
        let error = Error::new(Code::Stale, title, format!("Read it again and redo your change. {kept}"));
        if let Some(change) = own_change {
            self.worktree.recorder().mirror().note_overruled(change, error.clone());
        }
        Ok(())
    }

    /// Gives `None` unless all three states are text.
    fn merge(
        &self,
        clash: &Transfer,
        base: Option<FileState>,
        here: FileState,
        there: FileState,
    ) -> Result<Option<(Vec<u8>, Vec<Clash>)>> {
        if is_secret(&clash.path) || here.is_symlink() || there.is_symlink() {
            return Ok(None);
        }
        let bytes =
            |state: Option<FileState>| state.map_or(Ok(None), |state| self.bytes_of(&clash.path, state));
        let (Some(base), Some(mine), Some(theirs)) = (bytes(base)?, bytes(Some(here))?, bytes(Some(there))?)
        else {
            return Ok(None);
        };
        let [Ok((base, _)), Ok((mine, _)), Ok((theirs, encoding))] =
            [&base, &mine, &theirs].map(|it| decode(it))
        else {
            return Ok(None);
        };
        let merged = reconcile(&base, &theirs, &mine);
        Ok(encoding.encode(&merged.text).ok().map(|bytes| (bytes, merged.clashes)))
    }

    /// Gets the bytes from whichever side has them. A state that was merged or overwritten at once is stored on one
    /// side only.
    fn bytes_of(&self, path: &str, state: FileState) -> Result<Option<Vec<u8>>> {
        let limit = self.worktree.settings().max_file_bytes as u64;
        let whole = |length: u64, from: &mut dyn Read| {
            let mut bytes = vec![0; usize::try_from(length).ok().filter(|_| length <= limit)?];
            from.read_exact(&mut bytes).ok().map(|()| bytes)
        };
        if let Some(mut own) = transfers::content(&self.worktree, path, state) {
            return Ok(whole(own.length, &mut own.bytes));
        }
        let wanted = Transfer { path: path.into(), expected: None, new: Some(state), evidence: None };
        let stream = self.pipe.send(&Request::Fetch(vec![wanted]))?;
        self.pipe.answer::<()>(&stream)?;
        let length: Option<u64> = wire::receive(&stream).map_err(|error| self.pipe.broken(&error))?;
        let bytes = length.and_then(|length| whole(length, &mut &stream));
        self.pipe.loss().map_or(Ok(bytes), Err)
    }
}
