//! The daemon's end of its runs' tracers.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_attribution::CommandSpan;
use sidebench_attribution::traced::TracedWriter;
use sidebench_error::Result;
use sidebench_executors::TRACE_SOCKET;
use sidebench_store::{MessageBody, Run, RunId, RunKind, Time};
use sidebench_trace::{Answer, Request, Wire};
use sidebench_workspace::{Extent, TracedRun, Workspace};

use crate::Runs;
use crate::stashes::StashWatch;

const EXIT_POLL: Duration = Duration::from_millis(10);
const NOT_WANTED: &str = "it was started with --no-trace, or with trace: false";

/// One tracer's connection.
pub(crate) struct Connection {
    workspace: Arc<Workspace>,
    id: RunId,
    tracer: i32,
    /// The workspace is the one that the run has a copy of, and is to stay out of.
    is_original: bool,
    runs: Arc<Runs>,
    /// For a command in a worktree. A launched run's driver has its own.
    stash: Option<Arc<Mutex<Option<StashWatch>>>>,
    /// With the store's count of commits when it was read. Each traced call asks for it.
    writer: Mutex<Option<(u64, TracedWriter)>>,
}

impl Runs {
    pub(crate) fn listen_to_tracers(self: &Arc<Self>) {
        let runs = Arc::downgrade(self);
        let listening = sidebench_trace::listen(&self.trace_socket(), move |wire, tracer| {
            if let Some(Err(error)) = runs.upgrade().map(|runs| runs.serve_tracer(wire, tracer)) {
                tracing::warn!("a run is not being traced: {error}");
            }
        });
        if let Some(error) = listening.err() {
            let _ = self.trace_fault.set(error.to_string());
        }
    }

    fn trace_socket(&self) -> PathBuf {
        self.store.home().join(TRACE_SOCKET)
    }

    /// Why no run that starts here now would be traced, if that is known before it starts.
    pub fn trace_obstacle(&self) -> Option<String> {
        self.trace_refusal().or(self.trace_fault.get().cloned())
    }

    /// As [`Self::trace_obstacle`], for a launched run, which may be on another machine.
    pub(crate) fn trace_obstacle_of(&self, run: &Run) -> Option<String> {
        if run.refuses_tracing {
            return Some(NOT_WANTED.into());
        }
        if run.is_remote() { self.trace_refusal() } else { self.trace_obstacle() }
    }

    fn trace_refusal(&self) -> Option<String> {
        (!self.store.settings().trace).then(|| "trace is false in config.toml".into())
    }

    /// For a command that is about to start beneath a tracer, if that `is_wanted`. Gives where it is to report, if anywhere.
    pub fn expect_tracer(&self, run_id: &RunId, is_wanted: bool) -> Result<Option<PathBuf>> {
        let obstacle = if is_wanted { self.trace_obstacle() } else { Some(NOT_WANTED.into()) };
        self.store.write(|db| db.set_attribution(run_id, obstacle.as_deref()))?;
        Ok(obstacle.is_none().then(|| self.trace_socket()))
    }

    fn serve_tracer(self: Arc<Self>, mut wire: Wire, tracer: i32) -> Result<()> {
        let Ok(Request::Hello { token, root, is_original }) = wire.receive(None) else { return Ok(()) };
        let Some(token) = token else { return self.serve_proxy_tracer(wire, tracer, &root) };
        let run_id = self.store.read(|db| db.token_by_secret(&token))?.and_then(|token| token.run_id);
        let run = run_id.map(|id| self.store.read(|db| db.stored_run(&id))).transpose()?;
        let Some(run) = run.filter(|run| !run.is_remote()) else {
            let _ = wire.send(&Answer::Unwanted);
            return Ok(());
        };
        let workspace = if is_original { self.workspace_of(&run)? } else { self.executors.work_of(&run)? };
        let mut stash = None;
        if run.kind == RunKind::Command && run.worktree.is_some() {
            let watch =
                StashWatch::start(self.workspace_of(&run)?, self.executors.work_of(&run)?, run.clone());
            stash = Some(Arc::new(Mutex::new(watch.ok())));
        }
        let traced = Connection { is_original, stash, ..Connection::new(self, workspace, run.id, tracer) };
        if traces_the_daemon(tracer) {
            let _ = wire.send(&Answer::Unwanted);
            return traced.fall_back("Sidebench itself was started from within it");
        }
        traced.workspace.recorder().serve_tracer(wire, &traced)
    }
}

/// The daemon's own writes would wait for such a tracer, and would pass for the run's.
pub(crate) fn traces_the_daemon(tracer: i32) -> bool {
    sidebench_process::lineage(std::process::id().cast_signed()).iter().any(|process| process.pid == tracer)
}

impl Connection {
    pub(crate) fn new(runs: Arc<Runs>, workspace: Arc<Workspace>, id: RunId, tracer: i32) -> Self {
        Self { workspace, id, tracer, is_original: false, runs, stash: None, writer: Mutex::default() }
    }

    fn run(&self) -> Result<Run> {
        self.workspace.store().read(|db| db.stored_run(&self.id))
    }
}

impl TracedRun for Connection {
    fn writer(&self) -> Result<TracedWriter> {
        let commits = self.workspace.store().commit_count();
        let mut known = self.writer.lock();
        if let Some((_, writer)) = known.as_ref().filter(|(read_at, _)| *read_at == commits) {
            return Ok(writer.clone());
        }
        let run = self.run()?;
        let began = self.workspace.store().read(|db| db.invocation_start(&run.invocation_id))?;
        let writer = TracedWriter {
            author: run.author(),
            since: began.unwrap_or(run.created_at),
            tracer: self.tracer,
            is_git: false,
        };
        *known = Some((commits, writer.clone()));
        Ok(writer)
    }

    fn fall_back(&self, why: &str) -> Result<()> {
        if self.is_original {
            return Ok(());
        }
        self.workspace.store().write(|db| db.set_attribution(&self.id, Some(why)))
    }

    fn warn(&self, text: &str) -> Result<()> {
        let run = self.run()?;
        self.workspace
            .store()
            .write(|db| db.add_message(&run, &MessageBody::Notice { text: text.into() }).map(drop))
    }

    fn uses_stash(&self, pid: i32) {
        let Some(watch) = self.stash.clone().or_else(|| self.runs.active.lock().stash_watch(&self.id)) else {
            return;
        };
        watch.lock().as_mut().map(StashWatch::before_traced_change);
        thread::spawn(move || {
            while sidebench_process::find(pid).is_some() {
                thread::sleep(EXIT_POLL);
            }
            watch.lock().as_mut().map(StashWatch::after_traced_change);
        });
    }

    /// Credits writes that the tracer could not report. Someone else may have written to those files too, so the credit
    /// is inferred.
    fn missed(&self, since: Time, paths: &[String]) -> Result<()> {
        self.workspace.recorder().catch_up(Extent::Workspace);
        let after = self.workspace.store().read(|db| db.newest_change_before(since))?;
        let paths: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let was_touched = |path: &str| {
            paths.contains(path) || path.match_indices('/').any(|(end, _)| paths.contains(&path[..end]))
        };
        let span = CommandSpan::throughout(self.run()?.author());
        sidebench_journal::report_command(&self.workspace, span, after, was_touched).map(drop)
    }
}
