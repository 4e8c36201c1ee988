//! What the real index has to hold after a commit that is made past it: the commit's changes, and all that was staged.

use std::collections::{BTreeMap, HashMap, HashSet};

use sidebench_error::{Code, Error, Result};
use sidebench_text::{decode, reconcile};

use super::Repository;
use super::against_head::GitEntry;
use super::partial_commit::{Entries, NewFile, PartialCommit};
use crate::jail::join;

/// What is staged of a file, and cannot stay beside the commit's change.
#[derive(Clone, Copy)]
pub enum Draft<'a> {
    Lines(&'a str),
    Whole(&'a [u8]),
}

/// What was put in the index ahead of a commit, and what was there before.
pub(super) struct StagedAhead {
    entries: Entries,
    earlier: BTreeMap<String, GitEntry>,
    /// The paths that were there only as an intent to add.
    intents: Vec<String>,
}

impl Repository<'_> {
    /// Git outlives a daemon that is killed. So the index is set first, or it could be left with a revert of the commit.
    pub(super) fn stage_ahead(
        &self,
        commit: &PartialCommit,
        before: &str,
        after: &str,
    ) -> Result<StagedAhead> {
        let entries = self.index_after(commit, before, after)?;
        let earlier = self.staged_entries(&Vec::from_iter(entries.keys().map(String::as_str)))?;
        let mut intents =
            self.read(&["diff-files", "-z", "--name-only", "--relative", "--diff-filter=A"]).fields()?;
        intents.retain(|path| entries.contains_key(path));
        self.set_in_index(&entries)?;
        Ok(StagedAhead { entries, earlier, intents })
    }

    /// Leaves the entries that someone has changed since, and those that their commit has taken.
    pub(super) fn unstage_ahead(
        &self,
        StagedAhead { mut entries, earlier, mut intents }: StagedAhead,
    ) -> Result<()> {
        let now = self.staged_entries(&Vec::from_iter(entries.keys().map(String::as_str)))?;
        let uncommitted =
            ["diff-index", "--cached", "-z", "--name-only", "--relative", &self.head_or_empty()?];
        let uncommitted: HashSet<String> = HashSet::from_iter(self.read(&uncommitted).fields()?);
        entries.retain(|path, entry| now.get(path) == entry.as_ref() && uncommitted.contains(path));
        intents.retain(|path| entries.contains_key(path));
        for (path, entry) in &mut entries {
            *entry = earlier.get(path).filter(|_| !intents.contains(path)).cloned();
        }
        self.set_in_index(&entries)?;
        if !intents.is_empty() {
            let add =
                ["--literal-pathspecs", "add", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.change(&add).input(intents.join("\0")).bytes()?;
        }
        Ok(())
    }

    /// The entries to set. `before` and `after` are trees or commits.
    fn index_after(&self, commit: &PartialCommit, before: &str, after: &str) -> Result<Entries> {
        let changes = self.tree_changes(before, after)?;
        let files: HashMap<String, &NewFile> =
            commit.files.iter().map(|file| (self.within(&file.path), file)).collect();
        let on_disk = Vec::from_iter(commit.files.iter().map(|file| self.within(&file.now_at)));
        let staged =
            self.staged_entries(&Vec::from_iter(changes.keys().chain(&on_disk).map(String::as_str)))?;
        let mut entries = BTreeMap::new();
        for (path, [old, new]) in &changes {
            let file = files.get(path);
            let first =
                file.and_then(|file| file.old.as_ref()).map(|(from, entry)| (self.within(from), entry));
            let old = first.as_ref().map(|(_, entry)| *entry).or(old.as_ref());
            let now_at = file.map_or(path.clone(), |file| self.within(&file.now_at));
            // The index may have a move that the commit lacks, or lack one that the commit has.
            let place =
                if staged.contains_key(path) || !staged.contains_key(&now_at) { path } else { &now_at };
            let in_index = staged.get(place).or(first.as_ref().and_then(|(from, _)| staged.get(from)));
            let entry = match (new, in_index) {
                (Some(new), Some(in_index)) if Some(in_index) != old && in_index != new => {
                    Some(self.with_staged(commit, &join(&self.from_root, &now_at), old, new, in_index)?)
                }
                // Its removal is staged.
                (Some(_), None) if old.is_some() && first.is_some_and(|(from, _)| from == *path) => continue,
                _ => new.clone(),
            };
            entries.insert(place.clone(), entry);
        }
        Ok(entries)
    }

    /// The committed entry, with what the user had staged of the file.
    fn with_staged(
        &self,
        commit: &PartialCommit,
        path: &str,
        old: Option<&GitEntry>,
        new: &GitEntry,
        staged: &GitEntry,
    ) -> Result<GitEntry> {
        let mode = if old.is_some_and(|old| old.mode != staged.mode) { staged.mode } else { new.mode };
        match old.map(|old| &old.blob) {
            Some(blob) if *blob == new.blob => return Ok(GitEntry { mode, ..staged.clone() }),
            base if base == Some(&staged.blob) || staged.blob == new.blob => {
                return Ok(GitEntry { mode, ..new.clone() });
            }
            _ => {}
        }
        let blobs =
            self.blobs(&Vec::from_iter([new, staged].into_iter().chain(old).map(|entry| entry.blob.clone())));
        let texts: Option<Vec<_>> = blobs.iter().map(|bytes| decode(bytes.as_ref()?).ok()).collect();
        let merged = texts
            .as_ref()
            .map(|texts| reconcile(texts.get(2).map_or("", |(base, _)| base), &texts[0].0, &texts[1].0));
        let drafts = match &merged {
            Some(merged) => Vec::from_iter(merged.clashes.iter().map(|clash| Draft::Lines(&clash.dropped))),
            None => Vec::from_iter(blobs[1].as_deref().map(Draft::Whole)),
        };
        if !drafts.into_iter().all(|draft| (commit.is_own_draft)(path, draft)) {
            let message = format!("what is staged of {path} changes the same place, and would be lost");
            return Err(Error::new(Code::DependsOnOthers, message, "Commit or unstage that first."));
        }
        let bytes = merged.zip(texts).and_then(|(merged, texts)| texts[0].1.encode(&merged.text).ok());
        let Some(bytes) = bytes else { return Ok(GitEntry { mode, ..new.clone() }) };
        Ok(GitEntry {
            mode,
            blob: self.change(&["hash-object", "-w", "--stdin", "--no-filters"]).input(bytes).text()?,
        })
    }
}
