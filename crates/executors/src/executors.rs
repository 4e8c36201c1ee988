//! Where a run's processes start, what work is left there, and removing it all.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::{Mutex, RwLock};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ExecutorSettings, Run, RunId, Store, Worktree};
use sidebench_workspace::{OpenWorkspaces, Workspace};
use std::time::Instant;

use crate::ide::Editors;
use crate::leftovers::leftovers;
use crate::pipe::wire::Request;
use crate::program::Launcher;
use crate::remote::link::Link;
use crate::site::{Place, Site};
use crate::worktree::{self, run_folder_of, tree_of};

/// The daemon, as a run's processes reach it.
pub struct Host {
    /// The `sidebench` binary, which is also the supervisor and the helper.
    pub program: PathBuf,
    pub api: SocketAddr,
}

pub struct Executors {
    pub(crate) store: Arc<Store>,
    pub(crate) host: Host,
    pub(crate) editors: Editors,
    pub(crate) workspaces: Arc<OpenWorkspaces>,
    /// Each run's connection. Each has a lock of its own, which is held while it connects.
    pub(crate) remotes: Mutex<HashMap<RunId, Arc<Mutex<Remote>>>>,
    /// Read-locked by each check, whose container must not be taken for abandoned.
    pub(crate) checking: RwLock<()>,
    /// For each run that is connecting, the flag that cancels that.
    pub(crate) connecting: Mutex<HashMap<RunId, Arc<AtomicBool>>>,
}

impl Executors {
    pub fn new(store: Arc<Store>, workspaces: Arc<OpenWorkspaces>, host: Host) -> Result<Arc<Self>> {
        if let Err(error) = worktree::remove_unfinished(&store) {
            tracing::warn!("an unfinished worktree could not be removed: {error}");
        }
        let executors = Arc::new(Self {
            editors: Editors::new(&store)?,
            store,
            host,
            workspaces,
            remotes: Mutex::default(),
            connecting: Mutex::default(),
            checking: RwLock::default(),
        });
        executors.stop_abandoned_containers()?;
        executors.remove_abandoned_containers();
        Ok(executors)
    }

    /// The workspace whose files a run changes.
    pub fn work_of(&self, run: &Run) -> Result<Arc<Workspace>> {
        if run.is_discarded() {
            let message = format!("the worktree of the run {:?} was discarded", run.title);
            return Err(Error::new(Code::Discarded, message, "Launch a new run."));
        }
        let is_there =
            |workspace: &Arc<Workspace>| run.work_root.is_none() || Path::new(workspace.root()).is_dir();
        self.workspaces.by_id(run.work_workspace()).filter(is_there).ok_or_else(|| match &run.work_root {
            Some(root) => Error::new(
                Code::NotFound,
                format!("the worktree {root} is gone"),
                "Discard the run with force.",
            )
            .for_people("Discard the run anyway, as with `sidebench discard --force`."),
            None => sidebench_workspace::not_open(&run.root),
        })
    }

    /// Where a run's processes start. A remote executor is connected, and made if need be, which can take minutes.
    pub fn site(&self, run: &Run) -> Result<Site> {
        let workspace = self.work_of(run)?;
        let Some(worktree) = &run.worktree else { return Ok(self.local_site(&workspace)) };
        let place = if run.is_remote() {
            Place::There(self.link(run, true)?.ok_or_else(|| Error::internal("the executor was not made"))?)
        } else {
            Place::Here {
                launcher: Launcher { original: Some(run.root.clone().into()), ..self.launcher(&workspace) },
                run_folder: Some(run_folder_of(&self.store, &run.id)),
            }
        };
        Ok(Site {
            place,
            setup: self.settings_of(run, worktree).setup,
            original: run.root.clone(),
            home: self.store.home().into(),
        })
    }

    pub fn local_site(&self, workspace: &Workspace) -> Site {
        Site {
            place: Place::Here { launcher: self.launcher(workspace), run_folder: None },
            setup: None,
            original: workspace.root().into(),
            home: self.store.home().into(),
        }
    }

    fn launcher(&self, workspace: &Workspace) -> Launcher {
        Launcher {
            supervisor: self.host.program.clone(),
            folder: workspace.root().into(),
            trace_socket: Some(self.store.home().join(crate::TRACE_SOCKET)),
            environment: None,
            original: None,
            variables: [("SIDEBENCH_HOME".into(), self.store.home().to_string_lossy().into_owned())].into(),
        }
    }

    /// The executor's current settings, so that a correction counts. If it is no longer configured, those that the run
    /// last had.
    pub(crate) fn settings_of(&self, run: &Run, worktree: &Worktree) -> ExecutorSettings {
        let now =
            crate::find(&self.store, run.executor.as_deref().unwrap_or_default()).ok().map(|(_, it)| it);
        now.filter(|now| now.kind == worktree.executor.kind).unwrap_or_else(|| worktree.executor.clone())
    }

    /// The commit that the far side gets. It gets only the workspace, so it has a repository only if the workspace is a
    /// whole one.
    pub(crate) fn shared_commit(&self, run: &Run) -> Option<String> {
        let root = run.work_root.as_deref()?;
        run.worktree
            .as_ref()?
            .start_commit
            .clone()
            .filter(|_| tree_of(&run_folder_of(&self.store, &run.id), root) == Path::new(root))
    }

    /// What a new copy's run is to be told first. It is given once.
    pub fn take_notice(&self, run: &Run) -> Option<String> {
        run_folder_of(&self.store, &run.id).take_notice()
    }

    /// Whether the folder of a run's worktree is gone, or another is in its place.
    pub fn is_worktree_removed(&self, run: &Run) -> bool {
        let Some(root) = &run.work_root else { return false };
        // A home that was restored from a backup has other folders too, but they are whole.
        let is_registered = || tree_of(&run_folder_of(&self.store, &run.id), root).join(".git").is_file();
        self.work_of(run).map_or(true, |worktree| worktree.is_replaced() == Ok(true) && !is_registered())
    }

    /// Git's conflicts in the copy that a run works in. Those on a far side are known only while it is connected.
    pub fn git_conflicts(&self, run: &Run) -> Result<BTreeSet<String>> {
        if run.is_remote() {
            return Ok(self
                .open_link(&run.id)
                .and_then(|link| link.pipe.ask(&Request::Conflicts).ok())
                .unwrap_or_default());
        }
        self.work_of(run)?.git().conflicts()
    }

    /// The work in a run's worktree that an apply does not carry over, each in words.
    pub fn leftovers_here(&self, run: &Run) -> Result<Vec<String>> {
        let workspace = self.work_of(run)?;
        let run_folder = run_folder_of(&self.store, &run.id);
        let commit = run.worktree.as_ref().and_then(|worktree| worktree.start_commit.clone());
        leftovers(&run_folder, &tree_of(&run_folder, workspace.root()), &workspace, commit.as_slice())
    }

    /// As [`Self::leftovers_here`], for the far side. Its other changes are in the worktree when this returns.
    pub fn leftovers_there(&self, run: &Run) -> Result<Vec<String>> {
        let Some(link) = run.is_remote().then(|| self.link(run, false)).transpose()?.flatten() else {
            return Ok(vec![]);
        };
        link.synchronise_every_file()?;
        let mut found = link.leftovers()?;
        found.extend(
            (!link.is_level()).then(|| "files that are still changing, or could not be copied,".into()),
        );
        Ok(found.into_iter().map(|work| format!("{work} on {}", link.pipe.transport.name)).collect())
    }

    /// Removes the files of a run that is stored as discarded. Gives what could not be removed, and why.
    pub fn remove(&self, run: &Run) -> Vec<String> {
        self.editors.stop(run.work_workspace());
        let there = self.transport(run).map(|transport| {
            let removed = self.remove_there(run, &transport);
            removed.map_err(|error| format!("Its files on {} are still there: {error}.", transport.name))
        });
        self.workspaces.close_worktree(run.work_workspace());
        let here = worktree::remove(&self.store, &run_folder_of(&self.store, &run.id))
            .and_then(|()| self.store.write(|db| db.drop_worktree_files(run.work_workspace())))
            .map_err(|error| format!("Its worktree is still there: {error}."));
        there.into_iter().chain([here]).filter_map(Result::err).collect()
    }
}

pub(crate) struct Remote {
    pub(crate) link: Option<Arc<Link>>,
    /// When it was last used, or failed to connect.
    pub(crate) used_at: Instant,
    pub(crate) has_failed: bool,
}
