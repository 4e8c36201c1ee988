//! The connections to runs' far sides: made on demand, shared, and closed when idle.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sidebench_error::Result;
use sidebench_store::{Run, RunId};
use sidebench_workspace::Workspace;

use crate::Executors;
use crate::executors::Remote;
use crate::pipe::wire::{Assignment, Greeting, Request};
use crate::remote::bootstrap::Probe;
use crate::remote::link::{Link, Pipe};
use crate::remote::losses;
use crate::remote::transport::Transport;
use crate::run_folder::tree_name;

/// How long an unused connection stays open. A review is many small writes, and each would otherwise connect anew.
const LINGER: Duration = Duration::from_secs(30);

/// How long to wait for a cancelled connection attempt to end, and for its container to stop.
const STOP_PATIENCE: Duration = Duration::from_secs(15);

impl Executors {
    /// Before a write to a worktree: connects to its far side, if it has one and that can be reached.
    pub fn reach(&self, workspace: &Workspace) -> Result<()> {
        let Some(origin) = workspace.origin() else { return Ok(()) };
        let run = self.store.read(|db| db.stored_run(&origin.run_id))?;
        let remote = self.remotes.lock().get(&run.id).cloned();
        // Whoever holds the lock is connecting, and will synchronise the files afterwards.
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

    pub(crate) fn transport(&self, run: &Run) -> Option<Transport> {
        let settings = self.settings_of(run, run.worktree.as_ref().filter(|_| run.is_remote())?);
        Some(Transport {
            name: run.executor.clone()?,
            settings,
            run_id: run.id.clone(),
            home: self.store.home().into(),
            is_cancelled: Arc::default(),
        })
    }

    pub(crate) fn remote(&self, run_id: &RunId) -> Arc<Mutex<Remote>> {
        let new = || Arc::new(Mutex::new(Remote { link: None, used_at: Instant::now(), has_failed: false }));
        self.remotes.lock().entry(run_id.clone()).or_insert_with(new).clone()
    }

    /// Gives `None` if the far side has no copy for the run and `may_create` is false.
    pub(crate) fn link(&self, run: &Run, may_create: bool) -> Result<Option<Arc<Link>>> {
        let remote = self.remote(&run.id);
        let mut remote = remote.lock();
        // The far side is asked before anything starts there, since its copy may have been removed meanwhile.
        let is_there = |link: &Link| link.pipe.ask::<Greeting>(&Request::Greet).is_ok_and(|it| it.is_filled);
        if let Some(link) = &remote.link.take_if(|link| may_create && !is_there(link)) {
            link.pipe.close();
        }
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
        self.note_awake(&transport, true);
        let is_awake = attempt.wake(may_create);
        let link = is_awake.clone().and_then(|is_awake| {
            let pipe = is_awake.then(|| self.open_pipe(run, &attempt)).transpose()?;
            let greeting = pipe.as_ref().map(|pipe| pipe.ask::<Greeting>(&Request::Greet)).transpose()?;
            if greeting.as_ref().is_none_or(|greeting| !greeting.is_filled) {
                losses::report_loss(&self.store, &run.id, &transport.name)?;
            }
            let Some((pipe, greeting)) = pipe.zip(greeting).filter(|(_, it)| it.is_filled || may_create)
            else {
                return Ok(None);
            };
            losses::note_what_is_there(&self.store, &run.id, None);
            Link::establish(pipe, greeting, worktree, self.shared_commit(run)).map(Some)
        });
        self.connecting.lock().remove(&run.id);
        let was_cancelled = attempt.is_cancelled.swap(false, Ordering::SeqCst);
        if !matches!(link, Ok(Some(_))) && (is_awake == Ok(true) || was_cancelled) {
            self.rest(&transport);
        }
        link
    }

    /// Ends the command by which a run's executor is being made or reached, if there is one.
    pub fn stop_connecting(&self, run_id: &RunId) {
        if let Some(it) = &self.connecting.lock().get(run_id) {
            it.store(true, Ordering::SeqCst);
        }
    }

    /// Whether a run has a far side that cannot be asked now for what it has not reported.
    pub fn is_out_of_reach(&self, run: &Run) -> bool {
        has_answered(run) && self.open_link(&run.id).is_none()
    }

    fn open_pipe(&self, run: &Run, transport: &Transport) -> Result<Pipe> {
        let probe = transport.probe(&self.host.program, &[])?;
        self.store.write(|db| {
            let mut run = db.stored_run(&run.id)?;
            if let Some(worktree) = &mut run.worktree {
                (worktree.far_side, worktree.executor) =
                    (Some(transport.far_side(&probe)), transport.settings.clone());
            }
            db.save_run(&run)
        })?;
        self.start_helper(transport, &probe, tree_name(Path::new(&run.root)))
    }

    pub(crate) fn start_helper(&self, transport: &Transport, probe: &Probe, tree_name: &str) -> Result<Pipe> {
        let settings = self.store.settings();
        let helper = transport.helper(&self.host.program, probe)?;
        let assignment = Assignment {
            dir: probe.dir.clone(),
            run_id: transport.run_id.clone(),
            tree_name: tree_name.into(),
            path: probe.path.clone(),
            needs_home: probe.needs_home,
            silence_s: settings.executor_silence_s as u64,
            max_file_bytes: settings.max_file_bytes,
        };
        Pipe::open(transport.clone(), &helper, &assignment, self.host.api)
    }

    pub(crate) fn remove_there(&self, run: &Run, transport: &Transport) -> Result<()> {
        let remote = self.remote(&run.id);
        let mut remote = remote.lock();
        // The link is closed first, or each file that is removed there would be removed here too.
        if let Some(link) = &remote.link.take() {
            link.pipe.close();
        }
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
            if let Some(link) = &remote.link.take_if(is_over) {
                self.close(link);
            }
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
        for it in self.connecting.lock().values() {
            it.store(true, Ordering::SeqCst);
        }
        let remotes: Vec<_> = self.remotes.lock().drain().map(|(_, remote)| remote).collect();
        let links: Vec<_> =
            remotes.iter().filter_map(|remote| remote.try_lock_for(STOP_PATIENCE)?.link.take()).collect();
        thread::scope(|scope| {
            for link in &links {
                scope.spawn(|| self.close(link));
            }
        });
    }

    /// Changes that have not been fetched stay on the far side until the next connection.
    fn close(&self, link: &Link) {
        let _ = link.synchronise_every_file();
        let transport = &link.pipe.transport;
        losses::note_what_is_there(&self.store, &transport.run_id, link.leftovers().ok().as_deref());
        link.pipe.close();
        self.rest(transport);
        if transport.goes_when_stopped()
            && let Err(error) = losses::report_loss(&self.store, &transport.run_id, &transport.name)
        {
            tracing::warn!(
                "what went with the container of run {} could not be noted: {error}",
                transport.run_id
            );
        }
    }

    /// A run's connection, if it is open. It does not wait for one that is being made.
    pub(crate) fn open_link(&self, run_id: &RunId) -> Option<Arc<Link>> {
        let remote = self.remotes.lock().get(run_id).cloned()?;
        remote.try_lock()?.link.clone().filter(|link| !link.pipe.is_lost())
    }

    /// Whether the copy on a run's far side has been removed while it was connected. The connection is closed then.
    pub fn take_loss_of_copy(&self, run: &Run) -> bool {
        let Some(link) = self.open_link(&run.id).filter(|link| link.is_copy_gone.load(Ordering::SeqCst))
        else {
            return false;
        };
        link.pipe.close();
        true
    }
}

fn has_answered(run: &Run) -> bool {
    run.worktree.as_ref().is_some_and(|worktree| worktree.far_side.is_some())
}
