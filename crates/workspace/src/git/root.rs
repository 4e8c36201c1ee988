//! One of the repositories whose files a workspace holds: the one around its root, a submodule, or a clone inside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Git;
use super::command::GitCommand;

/// All paths that it takes and gives are from the workspace's root.
pub(crate) struct GitRoot<'a> {
    pub(crate) git: &'a Git,
    /// Empty for the repository around the workspace's root.
    pub(crate) folder: String,
}

impl Git {
    pub(crate) fn git_root(&self, folder: &str) -> GitRoot<'_> {
        GitRoot { git: self, folder: folder.into() }
    }

    /// Each innermost repository around any of these paths, with those paths.
    pub(super) fn by_git_root<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> Vec<(GitRoot<'_>, Vec<&'p str>)> {
        let known = self.watcher.repositories();
        let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for path in paths {
            // A folder sorts after those around it.
            if let Some(folder) = known.iter().rfind(|folder| Path::new(path).starts_with(folder)) {
                groups.entry(folder).or_default().push(path);
            }
        }
        groups.into_iter().map(|(folder, paths)| (self.git_root(folder), paths)).collect()
    }
}

impl GitRoot<'_> {
    pub(super) fn ask_git(&self, args: &[&str]) -> GitCommand {
        GitCommand::reading(&self.git.jail.root().join(&self.folder), args, self.git.settings().git_timeout())
    }

    /// The files whose content on disk differs from a commit's, as git names them here.
    pub(super) fn changed_since(&self, commit: &str) -> sidebench_error::Result<Vec<String>> {
        let query =
            ["diff", "-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff", commit, "--"];
        let folder = self.git.jail.root().join(&self.folder);
        GitCommand::reading_files(&folder, &query, self.git.settings().git_timeout())?.fields()
    }

    /// A path as git takes it in [`Self::ask_git`].
    pub(super) fn within<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.folder).unwrap_or(path).trim_start_matches('/')
    }

    /// The folder with a nested repository's HEAD. `None` while it is being made, or once it is gone.
    pub(crate) fn own_git_dir(&self) -> Option<PathBuf> {
        let answer = self.ask_git(&["rev-parse", "--show-prefix", "--absolute-git-dir"]).text().ok()?;
        answer.strip_prefix('\n').map(PathBuf::from)
    }
}
