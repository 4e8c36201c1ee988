//! The workspaces that are open. No file belongs to two of them.
//!
//! The worktrees of runs are workspaces too, but each is open only while it is in use.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Store, WorkspaceId, WorkspaceRow};

use crate::Workspace;
use crate::folder_id::folder_id;
use crate::git::worktree::repair_worktree;
use crate::jail::is_in_vcs_dir;
use crate::record::{Extent, WorkspaceUpdated};
use crate::spelling::canonical;
use crate::watcher::Backend;

/// The folder of the home that holds a folder for each run with a worktree.
pub const WORKTREES: &str = "worktrees";
const WORKTREE_IDLE: Duration = Duration::from_mins(5);
/// How many unused worktrees stay open. Each has a watcher, and a user gets 128 of those for all programs.
const IDLE_WORKTREES: usize = 12;

pub struct OpenWorkspaces {
    store: Arc<Store>,
    backend: Backend,
    /// Serialises opening and closing, which can be slow. Requests to other workspaces need only the lists.
    change_lock: Mutex<()>,
    open: Mutex<Vec<Arc<Workspace>>>,
    /// Each with when it was last asked for.
    worktrees: Mutex<Vec<(Arc<Workspace>, Instant)>>,
}

impl OpenWorkspaces {
    /// Opens again what was open when the daemon stopped. A folder that is gone is closed, and keeps its history.
    #[expect(clippy::disallowed_methods, reason = "clears the watchers' markers, which are in the home")]
    pub fn resume(store: Arc<Store>, backend: Backend) -> Result<Self> {
        let _ = fs::remove_dir_all(store.home().join("watch"));
        // Format 1 did not note which folder a workspace is.
        for row in store.read(|db| db.workspaces_in_folder(None))? {
            if let Some(id) = folder_id(Path::new(&row.root)) {
                store.write(|db| db.set_folder_id(row.id, &id))?;
            }
        }
        let mut open = Vec::new();
        for row in store.read(|db| db.open_workspaces())? {
            if fs::canonicalize(&row.root).is_ok_and(|real| real == Path::new(&row.root) && real.is_dir()) {
                open.push(Workspace::open(store.clone(), row, backend)?);
            } else {
                tracing::warn!("closing the workspace {}: the folder is gone", row.root);
                mark_closed(&store, row.id, row.root)?;
            }
        }
        Ok(Self {
            store,
            backend,
            change_lock: Mutex::default(),
            open: Mutex::new(open),
            worktrees: Mutex::default(),
        })
    }

    /// The open workspaces, without the worktrees.
    pub fn all(&self) -> Vec<Arc<Workspace>> {
        self.open.lock().clone()
    }

    pub fn by_id(&self, id: WorkspaceId) -> Option<Arc<Workspace>> {
        let open = self.open.lock().iter().find(|workspace| workspace.id() == id).cloned();
        open.or_else(|| {
            self.worktree(|own, _| own == id).inspect_err(|error| tracing::warn!("{error}")).ok()?
        })
    }

    /// The worktrees that are in use, or were a moment ago.
    pub fn open_worktrees(&self) -> Vec<Arc<Workspace>> {
        self.worktrees.lock().iter().map(|(worktree, _)| worktree.clone()).collect()
    }

    /// The worktree whose id and root are meant, unless it has been discarded.
    fn worktree(&self, is_meant: impl Fn(WorkspaceId, &str) -> bool) -> Result<Option<Arc<Workspace>>> {
        if let Some(worktree) = self.open_worktree(&is_meant) {
            return Ok(Some(worktree));
        }
        let _one_at_a_time = self.change_lock.lock();
        if let Some(worktree) = self.open_worktree(&is_meant) {
            return Ok(Some(worktree));
        }
        let is_there = |row: &WorkspaceRow| is_meant(row.id, &row.root) && Path::new(&row.root).is_dir();
        let Some(row) = self.store.read(|db| db.worktrees())?.into_iter().find(is_there) else {
            return Ok(None);
        };
        let worktree = Workspace::open(self.store.clone(), row, self.backend)?;
        self.worktrees.lock().push((worktree.clone(), Instant::now()));
        Ok(Some(worktree))
    }

    fn open_worktree(&self, is_meant: impl Fn(WorkspaceId, &str) -> bool) -> Option<Arc<Workspace>> {
        let mut open = self.worktrees.lock();
        let (worktree, used) =
            open.iter_mut().find(|(worktree, _)| is_meant(worktree.id(), worktree.root()))?;
        *used = Instant::now();
        Some(worktree.clone())
    }

    /// Stops watching the worktrees that nothing holds and nobody has asked for lately. Says whether any is left.
    pub fn close_idle_worktrees(&self) -> bool {
        let mut open = self.worktrees.lock();
        open.sort_by_key(|(_, used)| used.elapsed());
        let mut idle = 0;
        open.retain(|(worktree, used)| {
            let is_held = Arc::strong_count(worktree) > 1;
            idle += usize::from(!is_held);
            let stays = is_held || idle <= IDLE_WORKTREES && used.elapsed() < WORKTREE_IDLE;
            if !stays {
                worktree.recorder().close();
            }
            stays
        });
        !open.is_empty()
    }

    /// Closes a worktree that is stored as discarded, and so will not be opened again.
    pub fn close_worktree(&self, id: WorkspaceId) {
        let lock = self.change_lock.lock();
        let closing: Vec<_> =
            self.worktrees.lock().extract_if(.., |(worktree, _)| worktree.id() == id).collect();
        drop(lock);
        for (worktree, _) in closing {
            worktree.recorder().close();
        }
    }

    /// The open workspace that is, or contains, an absolute path.
    pub fn containing(&self, path: &str) -> Result<Option<Arc<Workspace>>> {
        // A workspace whose folder is gone can still be named, to close it.
        let real = canonical(&absolute(path)?).ok();
        let holds = |root: &str| {
            real.as_ref().map_or(Path::new(root) == Path::new(path), |real| real.starts_with(root))
        };
        // A workspace may hold the home, but not the worktrees that lie there.
        if real.as_deref().unwrap_or(Path::new(path)).starts_with(self.store.home().join(WORKTREES)) {
            return self.worktree(|_, root| holds(root));
        }
        Ok(self.open.lock().iter().find(|workspace| holds(workspace.root())).cloned())
    }

    /// Opens a folder, or returns the open workspace that contains it.
    pub fn open(&self, path: &str) -> Result<Arc<Workspace>> {
        let root = self.checked_root(path)?;
        self.follow_renamed_folder(&root)?;
        let workspace = self.find_or_open(&root)?;
        workspace.recorder().give_baseline_a_moment();
        Ok(workspace)
    }

    fn find_or_open(&self, root: &str) -> Result<Arc<Workspace>> {
        let _one_at_a_time = self.change_lock.lock();
        for workspace in self.all() {
            if Path::new(root).starts_with(workspace.root()) {
                return Ok(workspace);
            }
            if Path::new(workspace.root()).starts_with(root) {
                return Err(Error::new(
                    Code::OverlappingWorkspace,
                    format!("{root} contains the open workspace {}", workspace.root()),
                    "Close that one first with editor::workspace::close. Its history is kept.",
                )
                .for_people("Close that one first. Its history is kept."));
            }
        }
        // A client that hears of the event must find the workspace, so the event comes last.
        let row = self.store.write(|db| db.open_workspace(root))?;
        let workspace = Workspace::open(self.store.clone(), row, self.backend)?;
        self.open.lock().push(workspace.clone());
        let event = WorkspaceUpdated { root: root.into(), open: true };
        self.store.write(|db| db.emit(Some(workspace.id()), None, &event))?;
        Ok(workspace)
    }

    /// Gives a folder the history that it had under another path.
    fn follow_renamed_folder(&self, root: &str) -> Result<()> {
        let Some(id) = folder_id(Path::new(root)) else { return Ok(()) };
        let mut rows = self.store.read(|db| db.workspaces_in_folder(Some(&id)))?;
        // A bind mount shows one folder under two paths.
        let is_here = rows.iter().any(|row| row.root == root);
        rows.retain(|row| {
            !Path::new(&row.root)
                .canonicalize()
                .is_ok_and(|real| real == Path::new(&row.root) && folder_id(&real).as_ref() == Some(&id))
        });
        let Some(row) = rows.pop().filter(|_| !is_here) else { return Ok(()) };
        for workspace in self.all().iter().filter(|it| it.id() == row.id || it.root() == root) {
            self.close(workspace)?;
        }
        self.store.write(|db| db.move_workspace(&row.root, root))?;
        for worktree in self.store.read(|db| db.worktrees())? {
            if worktree.origin.is_some_and(|origin| origin.workspace == row.id) {
                self.close_worktree(worktree.id);
                let timeout = self.store.settings().git_timeout();
                if let Err(error) = repair_worktree(Path::new(root), Path::new(&worktree.root), timeout) {
                    tracing::warn!("git does not know where {} belongs: {error}", worktree.root);
                }
            }
        }
        Ok(())
    }

    /// Stops watching a workspace. Its history and tabs are kept.
    pub fn close(&self, workspace: &Workspace) -> Result<()> {
        workspace.recorder().catch_up(Extent::Reported);
        let _one_at_a_time = self.change_lock.lock();
        let mut open = self.open.lock();
        mark_closed(&self.store, workspace.id(), workspace.root().into())?;
        open.retain(|other| other.id() != workspace.id());
        drop(open);
        workspace.recorder().close();
        Ok(())
    }

    /// Stops watching everything, and leaves it to be opened again at the next start.
    pub fn shut_down(&self) {
        for workspace in self.open.lock().drain(..) {
            workspace.recorder().close();
        }
        for (worktree, _) in self.worktrees.lock().drain(..) {
            worktree.recorder().close();
        }
    }

    fn checked_root(&self, path: &str) -> Result<String> {
        let real = canonical(&absolute(path)?)
            .about(path)
            .map_err(|error| error.with_hint("Give the absolute path of a folder that exists."))?;
        let refuse = |why: &str| Err(Error::invalid(format!("{path} {why}"), "Open a project's folder."));
        match real.to_str() {
            _ if !real.is_dir() => refuse("is not a folder"),
            _ if real.parent().is_none() => refuse("is the whole file system"),
            _ if real.starts_with(canonical(self.store.home()).about("the home")?) => {
                refuse("is in Sidebench's own home")
            }
            Some(root) if is_in_vcs_dir(root) => refuse("is version control's own data"),
            Some(root) => Ok(root.to_owned()),
            None => refuse("leads to a name that is not UTF-8"),
        }
    }
}

pub fn not_open(root: &str) -> Error {
    Error::new(
        Code::NotFound,
        format!("{root} is not an open workspace"),
        "Run sidebench open in that folder.",
    )
}

fn mark_closed(store: &Store, id: WorkspaceId, root: String) -> Result<()> {
    store.write(|db| {
        db.close_workspace(id)?;
        db.emit(Some(id), None, &WorkspaceUpdated { root, open: false })
    })
}

fn absolute(path: &str) -> Result<PathBuf> {
    if Path::new(path).is_absolute() && !path.contains('\0') {
        Ok(path.into())
    } else {
        Err(Error::invalid(
            format!("root {path:?} is not an absolute path"),
            "Give the folder's full path, from /.",
        ))
    }
}
