//! Asks git which files a command that sweeps up uncommitted work would touch.

use std::collections::HashMap;
use std::path::Path;

use sidebench_error::{Code, Result};
use sidebench_shell::{Action, Taking, Tracked};
use sidebench_store::Time;

use super::command::GitCommand;
use super::{Git, Repository};
use crate::keep::Selector;
use crate::secrets::is_secret;

/// Paths are from the workspace's root.
#[derive(Default)]
pub struct TakenFiles {
    /// Files that are changed, deleted or new.
    pub unignored: Vec<String>,
    /// The command leaves what the index has of those, and so takes only the rest.
    pub spares_index: bool,
    /// Such files of a repository that is larger than the workspace, outside that. These paths are absolute.
    pub beyond: Vec<String>,
    /// Ignored files that no build makes again.
    pub ignored: Vec<IgnoredFile>,
}

pub struct IgnoredFile {
    pub path: String,
    /// Not given for a secret, which is someone's work whenever it was made.
    pub born_at: Option<Time>,
}

/// One command, and where it runs.
struct Query<'a> {
    repository: Repository<'a>,
    folder: &'a Path,
    pathspecs: &'a [String],
}

impl Git {
    /// `folder` is absolute. Nothing of the workspace is taken by git that runs in another repository.
    pub fn taken_by(&self, taking: &Taking, folder: &Path) -> Result<TakenFiles> {
        let Some(repository) = self.repository_reached_from(folder)? else {
            return Ok(TakenFiles::default());
        };
        let mut pathspecs = &taking.pathspecs[..];
        let mut tracked = taking.tracked;
        if taking.may_start_with_revision && repository.commit_id(&pathspecs[0])?.is_some() {
            (pathspecs, tracked) = (&pathspecs[1..], Tracked::All);
        }
        if pathspecs.is_empty() {
            return Ok(TakenFiles::default());
        }
        let query = Query { repository, folder, pathspecs };
        let mut taken = TakenFiles {
            unignored: query.changed(tracked)?,
            spares_index: tracked == Tracked::Unstaged,
            ..TakenFiles::default()
        };
        let untracked = taking.untracked;
        if untracked.unignored {
            let mut paths = query.untracked(if untracked.spares_folders { &["--directory"] } else { &[] })?;
            // A folder here is spared, or is a repository, which git leaves alone.
            paths.retain(|path| !self.jail.root().join(path).is_dir());
            taken.unignored.extend(paths);
        }
        if untracked.ignored {
            let mut paths = query.untracked(&["--ignored", "--directory"])?;
            paths.retain(|path| !untracked.spares_folders || !self.jail.root().join(path).is_dir());
            paths.retain(|path| !path.starts_with('/'));
            taken.ignored = self.worth_keeping(&paths)?;
        }
        if taking.action == Action::Stage {
            let is_named = |path: &String| {
                pathspecs.iter().any(|named| folder.join(named) == self.jail.root().join(path))
            };
            taken.unignored.retain(|path| !is_named(path));
        }
        taken.beyond = taken.unignored.extract_if(.., |path| path.starts_with('/')).collect();
        Ok(taken)
    }

    /// What the index holds at each of these paths, as [`Self::committed_content`] says what HEAD does.
    pub fn staged_content<'p>(&self, paths: &[&'p str]) -> HashMap<&'p str, Option<Vec<u8>>> {
        self.content_in("", paths)
    }

    fn repository_reached_from(&self, folder: &Path) -> Result<Option<Repository<'_>>> {
        let root = self.jail.root();
        // From above the root, git reaches the workspace only if both are in one repository.
        let is_around = root.starts_with(folder)
            && super::enclosing_repository(folder) == super::enclosing_repository(root);
        let within = if is_around { Some(Path::new("")) } else { folder.strip_prefix(root).ok() };
        match within.map(|within| self.repository(within.to_str())).transpose() {
            Err(error) if error.code == Code::NotARepository => Ok(None),
            found => found,
        }
    }

    fn worth_keeping(&self, ignored: &[String]) -> Result<Vec<IgnoredFile>> {
        let root = self.jail.dir()?;
        let mut selector = Selector::new(&self.store, self.id, &self.jail);
        let mut files = Vec::new();
        for path in ignored {
            for found in selector.candidates(&root, path)? {
                if !found.identity.is_folder() {
                    let born_at = found.identity.born_at.filter(|_| !is_secret(&found.path));
                    files.push(IgnoredFile { path: found.path, born_at });
                }
            }
        }
        Ok(files)
    }
}

impl Query<'_> {
    fn changed(&self, tracked: Tracked) -> Result<Vec<String>> {
        let head = self.repository.head_or_empty()?;
        let sides: &[&str] = match tracked {
            Tracked::None => return Ok(vec![]),
            Tracked::Staged => &["--cached", &head],
            Tracked::Unstaged => &[],
            Tracked::All => &[&head],
        };
        let diff = [
            "diff",
            "-z",
            "--name-only",
            "--no-relative",
            "--no-renames",
            "--no-ext-diff",
            "--ignore-submodules",
        ];
        self.paths(&[&diff, sides].concat())
    }

    fn untracked(&self, more: &[&str]) -> Result<Vec<String>> {
        self.paths(&[&["ls-files", "-z", "--full-name", "--others", "--exclude-standard"], more].concat())
    }

    fn paths(&self, query: &[&str]) -> Result<Vec<String>> {
        let mut arguments = [query, &["--"]].concat();
        arguments.extend(self.pathspecs.iter().map(String::as_str));
        let git = GitCommand::reading_files(self.folder, &arguments, self.repository.settings.git_timeout())?;
        let Repository { folder, from_top, .. } = &self.repository;
        let top = folder.ancestors().nth(Path::new(from_top).components().count()).unwrap_or(folder);
        let place = |path: &String| {
            self.repository
                .in_workspace(path)
                .unwrap_or_else(|| top.join(path).to_string_lossy().into_owned())
        };
        let mut paths = Vec::from_iter(git.fields()?.iter().map(place));
        // A file with a conflict is listed once for each side.
        paths.dedup();
        Ok(paths)
    }
}
