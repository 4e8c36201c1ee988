//! What the daemon holds for its executors: the connections to far sides, and the embedded editors.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ExecutorSettings, Run, Store, Worktree};
use sidebench_workspace::{OpenWorkspaces, Workspace};

use crate::ide::Editors;
use crate::leftovers::leftovers;
use crate::nest::tree_name;
use crate::pipe::wire::{Assignment, Greeting, Request};
use crate::program::Launcher;
use crate::remote::link::{Link, Pipe};
use crate::remote::transport::Transport;
use crate::site::{Place, Site};
use crate::worktree::{self, nest_of, tree_of};

/// A review is many small writes, and each would otherwise connect anew, or wait for a host that is down.
const LINGER: Duration = Duration::from_secs(30);

/// For a connection that was being made to be given up, and its container stopped.
const STOP_PATIENCE: Duration = Duration::from_secs(15);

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
    workspaces: Arc<OpenWorkspaces>,
    /// By run. Each has a lock of its own, which is held while it connects.
    remotes: Mutex<HashMap<String, Arc<Mutex<Remote>>>>,
    /// By run, what cancels the connection that is being made.
    connecting: Mutex<HashMap<String, Arc<AtomicBool>>>,
}

struct Remote {
    link: Option<Arc<Link>>,
    /// When it was last used, or failed to connect.
    used_at: Instant,
    has_failed: bool,
}

impl Executors {
    pub fn new(store: Arc<Store>, workspaces: Arc<OpenWorkspaces>, host: Host) -> Result<Arc<Self>> {
        if let Err(error) = worktree::remove_unfinished(&store) {
            tracing::warn!("an unfinished worktree could not be removed: {error}");
        }
        Ok(Arc::new(Self {
            editors: Editors::new(&store)?,
            store,
            host,
            workspaces,
            remotes: Mutex::default(),
            connecting: Mutex::default(),
        }))
    }

    /// The workspace whose files a run changes.
    pub fn work_of(&self, run: &Run) -> Result<Arc<Workspace>> {
        if run.is_discarded() {
            let message = format!("the worktree of the run {:?} was discarded", run.title);
            return Err(Error::new(Code::Discarded, message, "Launch a new run."));
        }
        self.workspaces.by_id(run.work_workspace()).ok_or_else(|| match &run.work_root {
            Some(root) => Error::new(
                Code::NotFound,
                format!("the worktree {root} is gone"),
                "Discard the run with force.",
            ),
            None => Error::new(
                Code::NotFound,
                format!("{} is not an open workspace", run.root),
                "Run sidebench open in that folder.",
            ),
        })
    }

    /// Where a run's processes start. A remote executor is connected, and made if need be, which can take minutes.
    pub fn site(&self, run: &Run) -> Result<Site> {
        let workspace = self.work_of(run)?;
        let Some(worktree) = &run.worktree else { return Ok(self.local_site(&workspace)) };
        let place = match run.is_remote() {
            true => Place::There(
                self.link(run, true)?.ok_or_else(|| Error::internal("the executor was not made"))?,
            ),
            false => {
                Place::Here { launcher: self.launcher(&workspace), nest: Some(nest_of(&self.store, &run.id)) }
            }
        };
        Ok(Site { place, setup: self.settings_of(run, worktree).setup })
    }

    pub(crate) fn local_site(&self, workspace: &Workspace) -> Site {
        Site { place: Place::Here { launcher: self.launcher(workspace), nest: None }, setup: None }
    }

    fn launcher(&self, workspace: &Workspace) -> Launcher {
        Launcher {
            supervisor: self.host.program.clone(),
            folder: workspace.root().into(),
            trace_socket: Some(self.store.home().join(crate::TRACE_SOCKET)),
            environment: None,
            variables: [("SIDEBENCH_HOME".into(), self.store.home().to_string_lossy().into_owned())].into(),
        }
    }

    /// Before a write to a worktree: connects to its far side, if it has one and that can be reached.
    pub fn reach(&self, workspace: &Workspace) -> Result<()> {
        let Some(origin) = workspace.origin() else { return Ok(()) };
        let run = self.store.read(|db| db.stored_run(&origin.run_id))?;
        let remote = self.remotes.lock().get(&run.id).cloned();
        // Whoever holds the lock is connecting, and will level the files when that is done.
        let is_pointless = remote
            .is_some_and(|it| it.try_lock().is_none_or(|it| it.has_failed && it.used_at.elapsed() < LINGER));
        if run.is_remote()
            && !is_pointless
            && let Err(error) = self.link(&run, false)
        {
            tracing::warn!(
                "a write to {} reaches its executor at the next connection: {error}",
                workspace.root()
            );
        }
        Ok(())
    }

    /// The settings as they are now, so that a mended one counts, or else as they last were.
    fn settings_of(&self, run: &Run, worktree: &Worktree) -> ExecutorSettings {
        let now =
            crate::find(&self.store, run.executor.as_deref().unwrap_or_default()).ok().map(|(_, it)| it);
        now.filter(|now| now.kind == worktree.executor.kind).unwrap_or_else(|| worktree.executor.clone())
    }

    fn transport(&self, run: &Run) -> Option<Transport> {
        let settings = self.settings_of(run, run.worktree.as_ref().filter(|_| run.is_remote())?);
        Some(Transport {
            name: run.executor.clone()?,
            settings,
            run_id: run.id.clone(),
            is_cancelled: Arc::default(),
        })
    }

    fn remote(&self, run_id: &str) -> Arc<Mutex<Remote>> {
        let new = || Arc::new(Mutex::new(Remote { link: None, used_at: Instant::now(), has_failed: false }));
        self.remotes.lock().entry(run_id.into()).or_insert_with(new).clone()
    }

    /// `None` if the far side has nothing of the run, unless it `may_create` that.
    fn link(&self, run: &Run, may_create: bool) -> Result<Option<Arc<Link>>> {
        let remote = self.remote(&run.id);
        let mut remote = remote.lock();
        // Before anything starts there, since its copy may have been removed meanwhile.
        let is_there = |link: &Link| link.pipe.ask::<Greeting>(&Request::Greet).is_ok_and(|it| it.is_filled);
        remote.link.take_if(|link| may_create && !is_there(link)).iter().for_each(|link| link.pipe.close());
        let link = match remote.link.take().filter(|link| !link.pipe.is_lost()) {
            Some(link) => Ok(Some(link)),
            None => self.connect(&self.store.read(|db| db.stored_run(&run.id))?, may_create),
        };
        let held = link.clone().ok().flatten();
        *remote = Remote { has_failed: held.is_none(), link: held, used_at: Instant::now() };
        link
    }

    fn connect(&self, run: &Run, may_create: bool) -> Result<Option<Arc<Link>>> {
        let worktree = self.work_of(run)?;
        let Some(transport) = self.transport(run).filter(|_| may_create || has_answered(run)) else {
            return Ok(None);
        };
        let attempt = Transport { is_cancelled: Arc::default(), ..transport.clone() };
        self.connecting.lock().insert(run.id.clone(), attempt.is_cancelled.clone());
        let is_awake = attempt.wake(may_create);
        let link = is_awake.clone().and_then(|is_awake| {
            let Some(pipe) = is_awake.then(|| self.open_pipe(run, &attempt)).transpose()? else {
                return Ok(None);
            };
            let greeting: Greeting = pipe.ask(&Request::Greet)?;
            let has_commit = self.shared_commit(run).is_some();
            (greeting.is_filled || may_create)
                .then(|| Link::establish(pipe, greeting, worktree, has_commit))
                .transpose()
        });
        self.connecting.lock().remove(&run.id);
        let was_cancelled = attempt.is_cancelled.swap(false, Ordering::SeqCst);
        if !matches!(link, Ok(Some(_))) && (is_awake == Ok(true) || was_cancelled) {
            rest(&transport);
        }
        link
    }

    /// Ends the command by which a run's executor is being made or reached, if there is one.
    pub fn stop_connecting(&self, run_id: &str) {
        self.connecting.lock().get(run_id).iter().for_each(|it| it.store(true, Ordering::SeqCst));
    }

    /// Whether a run has a far side that cannot be asked now for what it has not reported.
    pub fn is_out_of_reach(&self, run: &Run) -> bool {
        let remote = self.remotes.lock().get(&run.id).cloned();
        let is_linked = |remote: &Remote| remote.link.as_ref().is_some_and(|link| !link.pipe.is_lost());
        has_answered(run) && !remote.is_some_and(|it| it.try_lock().is_some_and(|it| is_linked(&it)))
    }

    fn open_pipe(&self, run: &Run, transport: &Transport) -> Result<Pipe> {
        let (probe, settings) = (transport.probe(&self.host.program, &[])?, self.store.settings());
        self.store.write(|db| {
            let mut run = db.stored_run(&run.id)?;
            for worktree in run.worktree.iter_mut() {
                (worktree.far_side, worktree.executor) =
                    (Some(transport.far_side(&probe)), transport.settings.clone());
            }
            db.save_run(&run)
        })?;
        let helper = transport.helper(&self.host.program, &probe)?;
        let assignment = Assignment {
            dir: probe.dir,
            run_id: run.id.clone(),
            tree_name: tree_name(Path::new(&run.root)).into(),
            path: probe.path,
            silence_s: settings.executor_silence_s as u64,
            max_file_bytes: settings.max_file_bytes,
        };
        Pipe::open(transport.clone(), &helper, &assignment, self.host.api)
    }

    /// The far side gets only the workspace, so it gets a repository only if that is the whole of one.
    fn shared_commit(&self, run: &Run) -> Option<String> {
        let root = run.work_root.as_deref()?;
        run.worktree
            .as_ref()?
            .start_commit
            .clone()
            .filter(|_| tree_of(&nest_of(&self.store, &run.id), root) == Path::new(root))
    }

    /// The work in a run's worktree that an apply does not carry over, each in words.
    pub fn leftovers_here(&self, run: &Run) -> Result<Vec<String>> {
        let (workspace, nest) = (self.work_of(run)?, nest_of(&self.store, &run.id));
        let commit = run.worktree.as_ref().and_then(|worktree| worktree.start_commit.as_deref());
        leftovers(&nest, &tree_of(&nest, workspace.root()), &workspace, commit)
    }

    /// The same for its far side. All else that is there is in the worktree when this returns.
    pub fn leftovers_there(&self, run: &Run) -> Result<Vec<String>> {
        let Some(link) = run.is_remote().then(|| self.link(run, false)).transpose()?.flatten() else {
            return Ok(vec![]);
        };
        link.level_every_file()?;
        let mut found: Vec<String> =
            link.pipe.ask(&Request::Leftovers { commit: self.shared_commit(run) })?;
        found.extend(
            (!link.is_level()).then(|| "files that are still changing, or could not be copied,".into()),
        );
        Ok(found.into_iter().map(|work| format!("{work} on {}", link.pipe.transport.name)).collect())
    }

    /// Removes all that a run has, which is stored as discarded. Gives what could not be removed, and why.
    pub fn remove(&self, run: &Run) -> Vec<String> {
        self.editors.stop(run.work_workspace());
        let there = self.transport(run).map(|transport| {
            let remote = self.remote(&run.id);
            let mut remote = remote.lock();
            let removed = self.remove_there(run, &transport, remote.link.take());
            removed.map_err(|error| format!("Its files on {} are still there: {error}.", transport.name))
        });
        self.workspaces.close_worktree(run.work_workspace());
        let here = worktree::remove(&self.store, &nest_of(&self.store, &run.id))
            .and_then(|()| self.store.write(|db| db.drop_worktree_files(run.work_workspace())))
            .map_err(|error| format!("Its worktree is still there: {error}."));
        there.into_iter().chain([here]).filter_map(Result::err).collect()
    }

    fn remove_there(&self, run: &Run, transport: &Transport, link: Option<Arc<Link>>) -> Result<()> {
        // The link is closed first, or the files that go there would go here too, one by one.
        link.iter().for_each(|link| link.pipe.close());
        if transport.owns_the_machine() {
            return transport.destroy().or_else(|error| if has_answered(run) { Err(error) } else { Ok(()) });
        }
        let pipe = has_answered(run).then(|| self.open_pipe(run, transport)).transpose()?;
        pipe.map_or(Ok(()), |pipe| pipe.ask(&Request::Remove).map(|()| pipe.close()))
    }

    /// Closes what nothing has used for a while. Says whether anything is still open.
    pub fn close_idle(&self) -> bool {
        let remotes: Vec<_> = self.remotes.lock().values().cloned().collect();
        for remote in remotes {
            let Some(mut remote) = remote.try_lock() else { continue };
            let has_lingered = remote.used_at.elapsed() >= LINGER;
            let is_over =
                |link: &mut Arc<Link>| link.pipe.is_lost() || has_lingered && Arc::strong_count(link) == 1;
            remote.link.take_if(is_over).iter().for_each(|link| close(link));
        }
        let is_in_use = |remote: &Remote| remote.link.is_some() || remote.used_at.elapsed() < LINGER;
        let mut remotes = self.remotes.lock();
        remotes.retain(|_, remote| Arc::strong_count(remote) > 1 || is_in_use(&remote.lock()));
        let any_remote = !remotes.is_empty();
        drop(remotes);
        self.workspaces.close_idle_worktrees() || any_remote
    }

    /// Returns once the editors and the helpers are gone.
    pub fn shut_down(&self) {
        self.editors.stop_all();
        self.connecting.lock().values().for_each(|it| it.store(true, Ordering::SeqCst));
        let remotes: Vec<_> = self.remotes.lock().drain().map(|(_, remote)| remote).collect();
        let links: Vec<_> =
            remotes.iter().filter_map(|it| it.try_lock_for(STOP_PATIENCE)?.link.take()).collect();
        thread::scope(|scope| links.iter().for_each(|link| drop(scope.spawn(|| close(link)))));
    }
}

fn has_answered(run: &Run) -> bool {
    run.worktree.as_ref().is_some_and(|worktree| worktree.far_side.is_some())
}

/// What has not come over stays on the far side until the next connection.
fn close(link: &Link) {
    let _ = link.level_every_file();
    link.pipe.close();
    rest(&link.pipe.transport);
}

fn rest(transport: &Transport) {
    if let Err(error) = transport.rest() {
        tracing::warn!("the container of run {} could not be stopped: {error}", transport.run_id);
    }
}
