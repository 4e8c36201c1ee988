//! Keeps the status current from the watcher. Git is asked only about what has changed.

use std::path::Path;

use sidebench_error::Result;

use super::baseline::blob_id;
use super::command::GitCommand;
use super::kept_status::{KeptStatus, LastStatus};
use super::{Git, GitStatus, Repository};
use crate::disk::Snapshot;
use crate::watcher::FeedChanges;

/// Git tries every pathspec on every tracked file.
const MOST_PATHSPECS: usize = 50;

impl Git {
    /// The status of the repository around `cwd`, a folder of the workspace. The default is the root.
    pub fn status(&self, cwd: Option<&str>) -> Result<GitStatus> {
        if !matches!(cwd, None | Some("" | ".")) && cwd != Some(self.jail.root_name()) {
            return self.repository(cwd)?.status();
        }
        let mut kept = self.kept_status.lock();
        let kept = kept.get_or_insert_with(|| KeptStatus { feed: self.new_feed(), last: None });
        let changes = self.take_changes(&mut kept.feed);
        let last = kept.last.take().filter(|_| !changes.git);
        let last = match last.map(|last| self.revised(last, changes)).transpose()?.flatten() {
            Some(last) => last,
            None => {
                let repository = self.repository(None)?;
                let submodules = self.listing()?.submodules().to_vec();
                let status = repository.status()?;
                LastStatus { from_top: repository.from_top, submodules, status }
            }
        };
        Ok(kept.last.insert(last).status.clone())
    }

    /// The last status, revised for these changes. `None` if a whole status is needed.
    fn revised(&self, mut last: LastStatus, changes: FeedChanges) -> Result<Option<LastStatus>> {
        let Some(mut paths) = self.pathspecs(changes, &last.submodules) else { return Ok(None) };
        if paths.is_empty() || last.expects_additions() {
            return Ok(paths.is_empty().then_some(last));
        }
        let (listing, repository) = (self.listing()?, self.repository_at_root(last.from_top.clone()));
        let staged: Vec<_> =
            paths.iter().filter_map(|path| Some((path.clone(), listing.staged_id(path)?.to_vec()))).collect();
        let are_tracked = paths.iter().all(|path| listing.is_tracked_file(path));
        drop(listing);
        for path in repository.surely_modified(staged)? {
            paths.retain(|other| *other != path);
            last.mark_modified(path);
        }
        if !paths.is_empty() {
            last.revise(&paths, repository.entries_of(&paths, are_tracked)?);
        }
        Ok((!last.expects_additions()).then_some(last))
    }

    /// The paths to ask git about. `None` if a whole status is needed.
    fn pathspecs(&self, changes: FeedChanges, submodules: &[String]) -> Option<Vec<String>> {
        if changes.paths.len() > MOST_PATHSPECS {
            return None;
        }
        // To git, a repository inside this one is a single entry.
        let is_nested =
            |folder: &&Path| *folder != Path::new("") && self.jail.root().join(folder).join(".git").exists();
        let paths =
            changes.paths.iter().map(|path| path.ancestors().filter(is_nested).last().unwrap_or(path));
        paths.chain(submodules.iter().map(Path::new)).map(|path| path.to_str().map(Into::into)).collect()
    }

    fn repository_at_root(&self, from_top: String) -> Repository<'_> {
        let (folder, settings) = (self.jail.root().to_owned(), self.settings());
        Repository {
            git: self,
            folder,
            from_top,
            from_root: String::new(),
            settings,
            may_run_filters: false,
            environment: None,
        }
    }
}

impl Repository<'_> {
    /// Those of the files whose content is not what is staged, with or without git's filters. A status would have to read
    /// the whole index to say so.
    fn surely_modified(&self, mut staged: Vec<(String, Vec<u8>)>) -> Result<Vec<String>> {
        let root = self.git.jail.dir()?;
        staged.retain(|(path, id)| {
            let file = Snapshot::take(&root, path, self.settings.max_file_bytes).ok().flatten();
            let bytes = file.filter(|file| file.metadata.is_file()).and_then(|file| file.bytes);
            // A file that is only meant to be added is staged as empty.
            bytes.is_some_and(|bytes| [&bytes[..], b""].iter().all(|it| blob_id(it, id.len() == 32) != *id))
        });
        if staged.is_empty() {
            return Ok(vec![]);
        }
        let args: Vec<&str> =
            ["hash-object", "--"].into_iter().chain(staged.iter().map(|(path, _)| path.as_str())).collect();
        let hashing = Some(self.read_files(&args)?).filter(|git| !git.lacks_a_filter());
        let filtered = hashing.map(GitCommand::answer).transpose()?.flatten().unwrap_or_default();
        let differing =
            staged.into_iter().zip(filtered.lines()).filter(|((_, id), now)| hex::encode(id) != *now);
        Ok(differing.map(|((path, _), _)| path).collect())
    }
}
