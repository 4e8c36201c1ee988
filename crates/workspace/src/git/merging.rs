//! What git knows that bears on an apply: the branch, open conflicts, merge attributes and committed content.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidebench_error::Result;

use super::Git;
use crate::jail::join;

impl Git {
    /// The branch, or `HEAD` if there is none. `None` outside a repository, and before its first commit.
    pub fn branch(&self) -> Option<String> {
        let name = self.ask_git(&["rev-parse", "--symbolic-full-name", "HEAD"]).text().ok()?;
        Some(name.strip_prefix("refs/heads/").unwrap_or(&name).into())
    }

    /// The files in which git has stopped for a conflict.
    pub fn conflicts(&self) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        let mut folders = self.watcher.repositories();
        folders.insert(String::new());
        for folder in folders {
            let entries = self
                .git_root(&folder)
                .ask_git(&["ls-files", "-z", "--unmerged"])
                .answer()?
                .unwrap_or_default();
            paths.extend(
                entries.split('\0').filter_map(|entry| Some(join(&folder, entry.split_once('\t')?.1))),
            );
        }
        Ok(paths)
    }

    /// Those of the paths that git would not merge by lines, because of their `merge` attribute.
    pub fn unmergeable_paths(&self, paths: &[&str]) -> HashSet<String> {
        let mut found = HashSet::new();
        for (git, paths) in self.by_git_root(paths.iter().copied()) {
            let paths: Vec<&str> = paths.iter().map(|path| git.within(path)).collect();
            let query = git.ask_git(&["check-attr", "-z", "--stdin", "merge"]).input(paths.join("\0"));
            for [path, _, value] in query.fields().unwrap_or_default().as_chunks().0 {
                if !matches!(value.as_str(), "unspecified" | "set" | "text" | "union") {
                    found.insert(join(&git.folder, path));
                }
            }
        }
        found
    }

    /// What `commit` holds at each of these paths, or in a nested repository what its HEAD does.
    ///
    /// A filtered file's blob says nothing of its bytes on disk, so one that git takes for unchanged is left out.
    pub fn content_at<'p>(&self, commit: &str, paths: &[&'p str]) -> HashMap<&'p str, Option<Vec<u8>>> {
        let mut found = HashMap::new();
        for (git, mut paths) in self.by_git_root(paths.iter().copied().filter(|path| !path.contains('\n'))) {
            let commit = if git.folder.is_empty() { commit } else { "HEAD" };
            let filtered = git.filtered_paths(&paths);
            if !filtered.is_empty() {
                let changed = git.changed_since(commit).unwrap_or_default();
                paths.retain(|path| {
                    !filtered.contains(*path) || changed.iter().any(|it| it == git.within(path))
                });
            }
            found.extend(git.read_files(commit, paths));
        }
        found
    }
}
