//! A run's copy of the workspace on this machine: a git worktree, or a plain copy of a plain folder.
#![expect(clippy::disallowed_methods, reason = "the copy is no workspace until it is complete")]

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::{ChangeId, Db, ExecutorSettings, FileState, Moment, Run, RunId, Store, Worktree};
use sidebench_workspace::git::worktree::{refresh_index, remove_worktree};
use sidebench_workspace::{Extent, WORKTREES, Workspace, is_in_vcs_dir, state_of};
use walkdir::WalkDir;

use crate::environment::Redirection;
use crate::ignored_files::IgnoredFiles;
use crate::python::relocate_venvs;
use crate::run_folder::{self, RunFolder, tree_name};

/// A copy that no run has yet. Dropping it removes it, unless it has been [kept](Self::keep).
pub struct NewWorktree<'a> {
    store: &'a Store,
    run_folder: Option<RunFolder>,
    root: String,
    executor: ExecutorSettings,
    start_commit: Option<String>,
    start_branch: Option<String>,
    start_change: ChangeId,
    files: Vec<(String, FileState)>,
}

pub(crate) fn run_folder_of(store: &Store, run_id: &RunId) -> RunFolder {
    run_folder_in(store.home(), run_id)
}

pub(crate) fn run_folder_in(home: &Path, run_id: &RunId) -> RunFolder {
    RunFolder(home.join(WORKTREES).join(run_id.as_str()))
}

/// The top of a run's copy. Its workspace is that, or a folder in it.
pub(crate) fn tree_of(run_folder: &RunFolder, work_root: &str) -> PathBuf {
    run_folder.0.join(
        Path::new(work_root)
            .strip_prefix(&run_folder.0)
            .ok()
            .and_then(|rest| rest.iter().next())
            .unwrap_or_default(),
    )
}

impl<'a> NewWorktree<'a> {
    /// Copies the workspace as it is, uncommitted changes included.
    pub fn copy(workspace: &'a Workspace, run_id: &RunId, executor: ExecutorSettings) -> Result<Self> {
        if workspace.origin().is_some() {
            let hint = "Launch it in the workspace itself, or here with the executor local.";
            return Err(Error::invalid(format!("{} is a run's worktree already", workspace.root()), hint));
        }
        let store = workspace.store();
        let source = Path::new(workspace.root());
        let checkout = workspace.git().checkout()?;
        let run_folder = run_folder_of(store, run_id);
        let tree = run_folder.0.join(tree_name(checkout.as_ref().map_or(source, |checkout| &checkout.top)));
        let root: PathBuf =
            tree.components().chain(checkout.iter().flat_map(|it| it.prefix.components())).collect();
        workspace.recorder().catch_up(Extent::Workspace);
        let mut new = Self {
            store,
            run_folder: Some(run_folder.clone()),
            root: root.to_string_lossy().into_owned(),
            executor,
            start_commit: checkout.as_ref().map(|checkout| checkout.commit.clone()),
            start_branch: checkout.as_ref().and_then(|_| workspace.git().branch()),
            start_change: store.read(|db| db.newest_change_id())?,
            files: vec![],
        };
        let settings = store.settings();
        let subject = "the run's worktree";
        run_folder.create().about(subject)?;
        let mut work_trees = Vec::new();
        if let Some(checkout) = &checkout {
            work_trees = checkout.add_worktree(&tree, settings.slow_git_timeout())?;
            work_trees.push(tree);
        }
        fs::create_dir_all(&root).about(subject)?;

        let copy = Dir::open_ambient_dir(&root, cap_std::ambient_authority()).about(subject)?;
        let followed = workspace.git().paths_on_disk()?;
        let ignored = IgnoredFiles::find(workspace, &followed, &new.executor.copy)?;
        for path in followed {
            copy_entry(&source.join(&path), &root.join(&path)).about(&path)?;
            let state = state_of(&copy, &path, settings.max_file_bytes).about(&path)?;
            new.files.extend(state.map(|state| (path, state.portable())));
        }
        let mut brought = &named_files(source, &new.executor.copy)? | &ignored.included;
        brought.retain(|path| {
            root.join(path).symlink_metadata().is_err() && !workspace.hides(&source.join(path))
        });
        for path in &brought {
            copy_ignored(source, &root, path).about(&path.to_string_lossy())?;
        }
        let redirection = Redirection { original: workspace.root(), copy: &new.root, home: store.home() };
        relocate_venvs(&root, &brought, redirection).about(subject)?;
        for folder in &work_trees {
            refresh_index(folder, settings.slow_git_timeout())?;
        }
        if let Some(notice) = ignored.notice() {
            run_folder.leave_notice(&notice).about(subject)?;
        }
        run_folder.mark_copied().about(subject)?;
        Ok(new)
    }

    /// Gives the worktree to a run, which the caller saves.
    pub fn give_to(&self, db: &Db, run: &mut Run) -> Result<()> {
        let workspace = db.add_worktree_workspace(&self.root)?;
        for (path, state) in &self.files {
            db.set_base(workspace, Moment::Start, path, Some(*state))?;
        }
        run.work_root = Some(self.root.clone());
        run.worktree = Some(Worktree {
            workspace,
            executor: self.executor.clone(),
            start_commit: self.start_commit.clone(),
            start_change: self.start_change,
            far_side: None,
            applied_at: None,
            to_apply: None,
            start_branch: self.start_branch.clone(),
            discarded_at: None,
            checked_at: None,
            kept_because: None,
        });
        Ok(())
    }

    pub fn keep(mut self) {
        self.run_folder = None;
    }
}

impl Drop for NewWorktree<'_> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.run_folder.as_ref().map(|run_folder| remove(self.store, run_folder)) {
            tracing::warn!("an unused worktree could not be removed: {error}");
        }
    }
}

/// The files at or beneath these paths. An executor serves many projects, so a path that is missing is no fault.
pub(crate) fn named_files(root: &Path, named: &[String]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in named {
        for entry in
            WalkDir::new(root.join(path)).into_iter().filter_entry(|it| !is_in_vcs_dir(it.file_name()))
        {
            let entry = match entry.map_err(io::Error::from) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                other => other.about(path)?,
            };
            if !entry.path().is_dir() || entry.depth() > 0 && entry.path_is_symlink() {
                files.extend(entry.path().strip_prefix(root).map(Path::to_owned));
            }
        }
    }
    Ok(files)
}

/// A symlink that leads into the workspace comes to lead into the copy. One that leads out, as to a `.env` that projects
/// share, would lead nowhere from there, so it becomes a copy of its file, or an absolute link to its folder.
fn copy_ignored(source: &Path, root: &Path, path: &Path) -> io::Result<()> {
    let (from, to) = (source.join(path), root.join(path));
    let (Ok(link), Ok(real)) = (fs::read_link(&from), from.canonicalize()) else {
        return copy_entry(&from, &to);
    };
    let mut climbed = link.components().take_while(|part| *part == Component::ParentDir);
    let climbs_out = climbed.nth(path.components().count() - 1).is_some();
    let target = match link.strip_prefix(source) {
        Ok(inside) => root.join(inside),
        Err(_) if climbs_out && real.is_file() => return copy_entry(&real, &to),
        Err(_) if climbs_out => real,
        Err(_) => link,
    };
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    std::os::unix::fs::symlink(target, to)
}

fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    // A file may be deleted after it was listed.
    copy_file_or_link(from, to)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn copy_file_or_link(from: &Path, to: &Path) -> io::Result<()> {
    let kind = fs::symlink_metadata(from)?.file_type();
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    match kind.is_symlink() {
        true => std::os::unix::fs::symlink(fs::read_link(from)?, to),
        false if kind.is_file() => fs::copy(from, to).map(drop),
        false => Ok(()),
    }
}

/// Removes a run's copy, whatever it holds, and its registration with git.
pub(crate) fn remove(store: &Store, run_folder: &RunFolder) -> Result<()> {
    let trees = fs::read_dir(&run_folder.0).into_iter().flatten().flatten().map(|entry| entry.path());
    for tree in trees.filter(|tree| tree.join(".git").is_file()) {
        // Git fails if the repository has gone. After any other failure, git prunes the entry in time.
        if let Err(error) = remove_worktree(&tree, &tree, store.settings().slow_git_timeout()) {
            tracing::warn!("{} stays in git's list of worktrees: {error}", tree.display());
        }
    }
    run_folder::remove(&run_folder.0).about(&run_folder.0.to_string_lossy())
}

/// Removes what a crash left: a copy that was never finished, and one whose removal was not.
pub(crate) fn remove_unfinished(store: &Store) -> Result<()> {
    for entry in fs::read_dir(store.home().join(WORKTREES)).into_iter().flatten().flatten() {
        let run_folder = RunFolder(entry.path());
        let run = store.read(|db| db.run(&entry.file_name().to_string_lossy().as_ref().into()))?;
        if run.as_ref().map_or(run_folder.note("").is_dir() && !run_folder.is_copied(), Run::is_discarded) {
            if let Some(run) = &run {
                store.write(|db| db.drop_worktree_files(run.work_workspace()))?;
            }
            remove(store, &run_folder)?;
        }
    }
    Ok(())
}
