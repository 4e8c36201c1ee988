//! One process can hold many conversations, and a tracer cannot tell them apart. Its calls count for the one that is at
//! work, or was last. While several are, each is credited by its tool calls, as an untraced run is.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use sidebench_attribution::traced::TracedWriter;
use sidebench_error::Result;
use sidebench_store::{Attribution, Author, Run, RunKind, Time};
use sidebench_trace::{Answer, Wire};
use sidebench_workspace::{TracedRun, Workspace};

use super::RelayRequest;
use crate::Runs;
use crate::attach::is_run_of;
use crate::traced::{Connection, traces_the_daemon};

const SHARED: &str = "another conversation was at work in the same process";
const NO_TRACER: &str =
    "Sidebench was not running, or did not have this folder open, all the time since its agent was started";
const ELSEWHERE: &str = "its agent was started in another folder";

/// The tracers that are connected, by the process id of their proxy.
pub(crate) type ProxyTracers = HashMap<i32, TracerState>;

pub(crate) struct TracerState {
    workspace: Weak<Workspace>,
    /// Why it cannot see all writes.
    obstacle: Option<String>,
}

struct ProxyTracer {
    runs: Arc<Runs>,
    workspace: Arc<Workspace>,
    proxy: sidebench_process::Process,
    tracer: i32,
}

impl Runs {
    pub(crate) fn serve_proxy_tracer(
        self: Arc<Self>,
        mut wire: Wire,
        tracer: i32,
        root: &Path,
    ) -> Result<()> {
        let workspace = self.open_workspaces().into_iter().find(|it| Path::new(it.root()) == root);
        let proxy = sidebench_process::lineage(tracer).into_iter().nth(1);
        let is_wanted = self.trace_obstacle().is_none() && !traces_the_daemon(tracer);
        let Some((workspace, proxy)) = workspace.zip(proxy).filter(|_| is_wanted) else {
            let _ = wire.send(&Answer::Unwanted);
            return Ok(());
        };
        let state = TracerState { workspace: Arc::downgrade(&workspace), obstacle: None };
        self.proxy_tracers.lock().insert(proxy.pid, state);
        let traced = ProxyTracer { runs: self, workspace, proxy, tracer };
        let served = traced.workspace.recorder().serve_tracer(wire, &traced);
        traced.runs.proxy_tracers.lock().remove(&traced.proxy.pid);
        served
    }

    /// Decides how the invocation that has just begun is credited, and with it those that it overlaps.
    pub(super) fn choose_attribution(&self, run: &Run, request: &RelayRequest) -> Result<()> {
        let mut at_work = self.store.read(|db| db.runs_of_pid(request.pid))?;
        at_work.retain(|other| {
            (other.kind, other.process, other.workspace) == (run.kind, run.process, run.workspace)
                && !other.status.has_ended()
        });
        let workspace = self.workspace_of(run)?;
        let of_tracer = match self.proxy_tracers.lock().get(&request.pid) {
            None => Some(NO_TRACER.into()),
            Some(state) if state.workspace.as_ptr() != Arc::as_ptr(&workspace) => Some(ELSEWHERE.into()),
            Some(state) => state.obstacle.clone(),
        };
        let shared = (at_work.len() > 1).then(|| SHARED.into());
        let obstacle = request.untraced.clone().or_else(|| self.trace_obstacle()).or(of_tracer).or(shared);
        for each in at_work.iter().filter(|each| each.id == run.id || each.attribution == Attribution::Traced)
        {
            self.store.write(|db| db.set_attribution(&each.id, obstacle.as_deref()))?;
            if obstacle.is_some() {
                self.tracker(each)?.lock().protect_throughout();
            }
        }
        Ok(())
    }
}

impl ProxyTracer {
    /// The conversation that is at work, or was last.
    fn current(&self) -> Option<Run> {
        let mut runs = self.workspace.store().read(|db| db.runs_of_pid(self.proxy.pid)).ok()?;
        runs.retain(|run| {
            (run.kind, run.workspace) == (RunKind::Proxied, self.workspace.id())
                && is_run_of(run, &self.proxy)
        });
        runs.into_iter().max_by_key(|run| (run.ended_at.is_none(), run.ended_at))
    }

    fn connection(&self) -> Option<Connection> {
        let run = self.current()?;
        Some(Connection::new(self.runs.clone(), self.workspace.clone(), run.id, self.tracer))
    }
}

impl TracedRun for ProxyTracer {
    fn is_muted(&self) -> bool {
        self.current().is_none_or(|run| run.attribution != Attribution::Traced)
    }

    fn writer(&self) -> Result<TracedWriter> {
        let nobody =
            TracedWriter { author: Author::outside(), since: Time::MIN, tracer: self.tracer, is_git: false };
        self.connection().map_or(Ok(nobody), |connection| connection.writer())
    }

    fn fall_back(&self, why: &str) -> Result<()> {
        if let Some(state) = self.runs.proxy_tracers.lock().get_mut(&self.proxy.pid) {
            state.obstacle = Some(why.into());
        }
        self.connection().map_or(Ok(()), |connection| connection.fall_back(why))
    }

    fn missed(&self, since: Time, paths: &[String]) -> Result<()> {
        self.connection().map_or(Ok(()), |connection| connection.missed(since, paths))
    }

    fn warn(&self, text: &str) -> Result<()> {
        self.connection().map_or(Ok(()), |connection| connection.warn(text))
    }
}
