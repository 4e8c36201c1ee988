//! Finds the work in a run's copy that an apply does not carry over, on either side of a pipe.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sidebench_error::{Code, IoContext, Result};
use sidebench_workspace::Workspace;
use sidebench_workspace::git::worktree::work_only_in_git;
use walkdir::{DirEntry, WalkDir};

use crate::nest::Nest;

/// Enough to say what kind of thing it is.
const MOST_NAMED: usize = 20;
/// What a build or a package manager makes again. A folder with a `CACHEDIR.TAG` says so itself.
const CACHE_FOLDERS: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".venv",
    "venv",
    ".tox",
    "target",
    "build",
    "dist",
    "coverage",
    ".cache",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
];
const CACHE_ENDINGS: &[&str] =
    &[".pyc", ".o", ".class", ".tsbuildinfo", ".egg-info", ".eslintcache", ".DS_Store"];

/// Each in words. `tree` is the whole copy, of which the workspace may be a part. The caller has caught up.
pub(crate) fn leftovers(
    nest: &Nest,
    tree: &Path,
    workspace: &Workspace,
    commit: Option<&str>,
) -> Result<Vec<String>> {
    let in_git = commit.map(|start| work_only_in_git(tree, start, workspace.settings().slow_git_timeout()));
    let mut found = match in_git {
        // Where there is no git, nothing was committed.
        Some(Err(error)) if error.code == Code::Unavailable && !tree.join(".git").is_file() => vec![],
        other => other.transpose()?.unwrap_or_default(),
    };
    let known = workspace.store().read(|db| db.known_states(workspace.id()))?;
    let prepared_at = nest.prepared_at().about("the note of when the copy was made")?;
    let own_git = commit.map(|_| tree.join(".git"));
    let mut entries = WalkDir::new(tree).min_depth(1).sort_by_file_name().into_iter();
    while found.len() < MOST_NAMED
        && let Some(entry) = entries.next()
    {
        let entry = entry.about("a folder of the run's copy")?;
        let shown = entry.path().strip_prefix(tree).unwrap_or(entry.path()).to_string_lossy();
        let is_folder = entry.file_type().is_dir();
        let is_skipped = Some(entry.path()) == own_git.as_deref() || is_cache(&entry);
        let is_repository = is_folder && entry.file_name() == ".git";
        if is_folder && (is_skipped || is_repository) {
            entries.skip_current_dir();
        }
        let in_workspace = entry.path().strip_prefix(workspace.root()).ok().and_then(Path::to_str);
        if is_skipped || in_workspace.is_some_and(|path| known.contains_key(path)) {
            continue;
        }
        if is_repository {
            found.push(format!("the repository {shown}"));
        } else if entry.file_type().is_file() || entry.file_type().is_symlink() {
            let metadata = entry.metadata().about(&shown)?;
            let why =
                if in_workspace.is_some() { "which is ignored" } else { "which is outside the workspace" };
            found.extend(
                ((metadata.ctime(), metadata.ctime_nsec()) > prepared_at).then(|| format!("{shown}, {why}")),
            );
        }
    }
    Ok(found)
}

fn is_cache(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    CACHE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || entry.file_type().is_dir()
            && (CACHE_FOLDERS.contains(&&*name) || entry.path().join("CACHEDIR.TAG").exists())
}
