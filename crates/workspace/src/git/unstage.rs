//! Takes out of git's index what an undo has taken out of the files.

use std::collections::HashMap;

use sidebench_error::{Code, Result};
use sidebench_store::Version;

use super::Git;
use super::GitRoot;
use super::objects::is_checked_out_as;
use super::trees::TreeContent;

/// An entry that differs from HEAD.
struct Staged {
    path: String,
    content: TreeContent,
    /// The line for `update-index --index-info` that makes it HEAD's again.
    reset: String,
}

impl Git {
    /// Unstages each path whose entry is one of the versions given for it, where `None` is a deletion. Gives those paths.
    pub fn unstage_versions(&self, undone: &HashMap<String, Vec<Option<Version>>>) -> Result<Vec<String>> {
        let mut unstaged = Vec::new();
        for (git, _) in self.by_git_root(undone.keys().map(String::as_str)) {
            unstaged.extend(git.unstage_versions(undone)?);
        }
        Ok(unstaged)
    }
}

impl GitRoot<'_> {
    fn unstage_versions(&self, undone: &HashMap<String, Vec<Option<Version>>>) -> Result<Vec<String>> {
        // During a merge, the index holds the other side's work too.
        if self.git.store.read(|db| db.git_position(self.git.id, &self.folder))?.incoming.is_some() {
            return Ok(vec![]);
        }
        let repository = match self.git.repository(Some(&self.folder)) {
            Err(error) if matches!(error.code, Code::NotARepository | Code::NotFound) => return Ok(vec![]),
            other => other?,
        };
        let diff = ["diff-index", "--cached", "-z", "--no-renames", &repository.head_or_empty()?, "--"];
        let mut staged = Vec::new();
        for [facts, from_top] in repository.read(&diff).fields()?.as_chunks().0 {
            let facts: Vec<&str> = facts.trim_start_matches(':').split(' ').collect();
            let path = repository.in_workspace(from_top).filter(|path| undone.contains_key(path));
            if let (Some(path), [old_mode, _, old_id, new_id, status @ ("A" | "D" | "M" | "T")]) =
                (path, &facts[..])
            {
                let content = TreeContent::Blob(hex::decode(new_id).ok().filter(|_| *status != "D"));
                staged.push(Staged { path, content, reset: format!("{old_mode} {old_id}\t{from_top}\0") });
            }
        }
        let blobs = self.read_blobs(staged.iter().flat_map(|entry| entry.content.blob_ids()));
        staged.retain(|entry| {
            let Some(bytes) = blobs.bytes(&entry.content) else { return false };
            undone[&entry.path].iter().any(|version| match (&bytes, version) {
                (Some(bytes), Some(version)) => is_checked_out_as(bytes, *version),
                (bytes, version) => bytes.is_none() && version.is_none(),
            })
        });
        if !staged.is_empty() {
            let lines: String = staged.iter().map(|entry| entry.reset.as_str()).collect();
            repository.read(&["update-index", "-z", "--index-info"]).input(lines).bytes()?;
        }
        Ok(staged.into_iter().map(|entry| entry.path).collect())
    }
}
