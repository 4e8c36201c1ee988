//! Finds the work in a run's copy that an apply does not carry over, on either side of a pipe.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sidebench_error::{Code, IoContext, Result};
use sidebench_workspace::git::submodules;
use sidebench_workspace::git::worktree::{unignored_files, work_only_in_git};
use sidebench_workspace::{Workspace, is_in_vcs_dir};
use walkdir::{DirEntry, WalkDir};

use crate::run_folder::RunFolder;

/// How many leftovers are named in a message.
const MOST_NAMED: usize = 20;
/// How far into a cache a repository is looked for.
const CACHE_DEPTH: usize = 3;
/// Folders that a build or a package manager makes again, if all in them is ignored. Any folder with a `CACHEDIR.TAG`
/// or a `pyvenv.cfg` counts too.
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

/// Describes each leftover in words. `tree` is the whole copy, of which the workspace may be a part. `safe_commits` are
/// elsewhere too, and there are none if it has no repository. The caller has caught up.
pub(crate) fn leftovers(
    run_folder: &RunFolder,
    tree: &Path,
    workspace: &Workspace,
    safe_commits: &[String],
) -> Result<Vec<String>> {
    let timeout = workspace.settings().slow_git_timeout();
    let safe = Vec::from_iter(safe_commits.iter().map(String::as_str));
    let in_git = (!safe.is_empty()).then(|| work_only_in_git(tree, &safe, timeout));
    let mut found = match in_git {
        // Where there is no git, nothing was committed.
        Some(Err(error)) if error.code == Code::Unavailable && !tree.join(".git").is_file() => vec![],
        other => other.transpose()?.unwrap_or_default(),
    };
    let known = workspace.store().read(|db| db.known_states(workspace.id()))?;
    let was_prepared = run_folder.preparation().about("the note of when the copy was made")?;
    let is_new = |entry: &DirEntry| !entry.metadata().is_ok_and(|it| was_prepared(&it));
    let root = Path::new(workspace.root());
    let mut sources: Vec<PathBuf> = known.keys().map(|path| root.join(path)).collect();
    if root != tree {
        sources.extend(unignored_files(tree, timeout)?.iter().map(|path| tree.join(path)));
    }
    let with_sources: HashSet<&Path> = sources.iter().flat_map(|file| file.ancestors()).collect();
    let shown =
        |entry: &DirEntry| entry.path().strip_prefix(tree).unwrap_or(entry.path()).display().to_string();

    let own_git = safe.first().map(|_| tree.join(".git"));
    let mut entries = WalkDir::new(tree).min_depth(1).sort_by_file_name().into_iter();
    while found.len() < MOST_NAMED
        && let Some(entry) = entries.next()
    {
        let entry = entry.about("a folder of the run's copy")?;
        let is_cache = !with_sources.contains(entry.path()) && looks_like_a_cache(&entry);
        if entry.file_type().is_dir() && (is_cache || is_repository(&entry)) {
            entries.skip_current_dir();
        }
        let in_workspace = entry.path().strip_prefix(root).ok();
        if Some(entry.path()) == own_git.as_deref()
            || in_workspace.and_then(Path::to_str).is_some_and(|path| known.contains_key(path))
        {
            continue;
        }
        let folder = entry
            .path()
            .parent()
            .filter(|it| entry.file_name() == ".git" && submodules::is_clone(it, timeout));
        if let Some(folder) = folder {
            let name = folder.strip_prefix(tree).unwrap_or(folder).display();
            let work = work_only_in_git(folder, &[submodules::START], timeout)?;
            found.extend(work.into_iter().map(|work| format!("{work} in {name}")));
        } else if is_cache || is_repository(&entry) {
            let inside = WalkDir::new(entry.path()).max_depth(if is_cache { CACHE_DEPTH } else { 0 });
            for inner in inside {
                let inner = inner.about("a folder of the run's copy")?;
                if is_repository(&inner) && (!is_cache || is_new(&inner)) {
                    found.push(format!("the repository {}", shown(&inner)));
                }
            }
        } else if (entry.file_type().is_file() || entry.file_type().is_symlink()) && is_new(&entry) {
            let why = match in_workspace.map(Path::to_str) {
                Some(Some(_)) => "which is ignored",
                Some(None) => "whose name is not UTF-8",
                None => "which is outside the workspace",
            };
            found.push(format!("{}, {why}", shown(&entry)));
        }
    }
    Ok(found)
}

fn is_repository(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && is_in_vcs_dir(entry.file_name())
}

fn looks_like_a_cache(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    CACHE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || entry.file_type().is_dir()
            && (CACHE_FOLDERS.contains(&&*name)
                || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| entry.path().join(mark).exists()))
}
