//! Sorts a workspace's ignored files into those that a run's copy gets, by `.worktreeinclude`, and those that it lacks.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use sidebench_error::{Error, Result};
use sidebench_workspace::git::enclosing_repository;
use sidebench_workspace::{Workspace, is_in_vcs_dir};
use walkdir::WalkDir;

const INCLUDE_FILE: &str = ".worktreeinclude";
const MOST_NAMED: usize = 12;
/// Nobody misses these.
const LITTER: &[&str] = &["__pycache__", ".DS_Store", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// All paths are relative to the workspace.
#[derive(Default)]
pub(crate) struct IgnoredFiles {
    pub(crate) included: BTreeSet<PathBuf>,
    /// The outermost files and folders of which nothing is included. A folder ends in a slash.
    left_behind: Vec<String>,
}

impl IgnoredFiles {
    /// `followed` are the files that are not ignored. `copied` are paths that the copy gets anyway.
    pub(crate) fn find(workspace: &Workspace, followed: &[String], copied: &[String]) -> Result<Self> {
        let root = Path::new(workspace.root());
        let patterns = patterns(root)?;
        let not_ignored: HashSet<&Path> =
            followed.iter().flat_map(|path| Path::new(path).ancestors()).collect();
        let is_ours =
            |entry: &walkdir::DirEntry| is_in_vcs_dir(entry.file_name()) || workspace.hides(entry.path());
        let mut found = Self::default();
        let mut entries =
            WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().filter_entry(|it| !is_ours(it));
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            if not_ignored.contains(path) {
                continue;
            }
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
            let inside = WalkDir::new(entry.path())
                .follow_root_links(false)
                .into_iter()
                .filter_entry(|it| !is_ours(it));
            let mut files = inside.flatten().filter(|it| !it.file_type().is_dir()).peekable();
            if files.peek().is_none() {
                continue;
            }
            let count = found.included.len();
            for file in files.take_while(|_| !patterns.is_empty()) {
                if file.file_name() == INCLUDE_FILE
                    || patterns.matched_path_or_any_parents(file.path(), false).is_ignore()
                {
                    found.included.extend(file.path().strip_prefix(root).map(Path::to_owned));
                }
            }
            let is_copied = |named: &String| path.starts_with(named) || Path::new(named).starts_with(path);
            if found.included.len() == count && !copied.iter().any(is_copied) && !is_litter(entry.file_name())
            {
                found.left_behind.push(format!(
                    "{}{}",
                    path.display(),
                    if entry.file_type().is_dir() { "/" } else { "" }
                ));
            }
        }
        found.left_behind.sort_by_key(|path| path.trim_end_matches('/').matches('/').count());
        Ok(found)
    }

    /// What a run's first lines say, if anything is left behind.
    pub(crate) fn notice(&self) -> Option<String> {
        let (named, rest) = self.left_behind.split_at(self.left_behind.len().min(MOST_NAMED));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        (!named.is_empty()).then(|| {
            format!(
                "This run's copy lacks what is ignored: {}{more}. To bring any of that to later runs, list it in {INCLUDE_FILE}.",
                named.join(", ")
            )
        })
    }
}

/// The workspace's own file counts, or else the one at the top of its repository.
fn patterns(root: &Path) -> Result<Gitignore> {
    let top = enclosing_repository(root).filter(|top| root.starts_with(top));
    let Some(folder) = [root].into_iter().chain(top.as_deref()).find(|it| it.join(INCLUDE_FILE).is_file())
    else {
        return Ok(Gitignore::empty());
    };
    let mut builder = GitignoreBuilder::new(folder);
    let fault = builder.add(folder.join(INCLUDE_FILE));
    fault.map_or_else(|| builder.build(), Err).map_err(|error| {
        Error::invalid(
            format!("{INCLUDE_FILE} cannot be used: {error}"),
            "Give one gitignore pattern a line, in UTF-8.",
        )
    })
}

fn is_litter(name: &OsStr) -> bool {
    LITTER.iter().any(|litter| name == *litter) || Path::new(name).extension().is_some_and(|it| it == "pyc")
}
