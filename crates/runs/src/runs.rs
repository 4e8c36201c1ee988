//! What the daemon holds in memory for its runs, from its start to its stop.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use sidebench_error::Result;
use sidebench_executors::Executors;
use sidebench_store::{Run, RunId, RunKind, RunReason, Store, Time, ToolKind, WorkspaceId};
use sidebench_workspace::{OpenWorkspaces, Workspace};

use crate::attach::{end_runs_without_process, process_lives};
use crate::evidence::ToolCallTracker;
use crate::launched::ActiveRuns;
use crate::presence::{AnnouncedPresence, ToldOfOthers, UnsavedFiles};
use crate::proxied::ProxyTracers;
use crate::state::{Step, advance, change};
use crate::work_state::KnownPresences;

/// Gives what else an agent is to be told with a prompt.
type Adviser = Box<dyn Fn(&Run, &str) -> Vec<String> + Send + Sync>;

/// The MCP server that launched agents are given.
#[derive(Default)]
pub struct OwnTools {
    pub url: String,
    /// By name, the tools that only read, or only write files that they name.
    pub kinds: HashMap<String, ToolKind>,
}

pub struct Runs {
    pub(crate) store: Arc<Store>,
    pub(crate) executors: Arc<Executors>,
    pub(crate) own_tools: OwnTools,
    pub(crate) active: Mutex<ActiveRuns>,
    /// Held while a schedule is fired or changed.
    pub(crate) timetable: Mutex<()>,
    /// Held while what is left to apply is counted, so that an older count never replaces a newer one.
    pub(crate) counting: Mutex<()>,
    pub(crate) presences: Mutex<KnownPresences>,
    pub unsaved: UnsavedFiles,
    pub(crate) announced_presence: Mutex<AnnouncedPresence>,
    pub(crate) told_of_others: Mutex<ToldOfOthers>,
    pub(crate) proxy_tracers: Mutex<ProxyTracers>,
    pub(crate) started_at: Time,
    pub(crate) adviser: OnceLock<Adviser>,
    /// Why the daemon cannot listen for tracers, if it cannot.
    pub(crate) trace_fault: OnceLock<String>,
    workspaces: Arc<OpenWorkspaces>,
    trackers: Mutex<HashMap<RunId, Arc<Mutex<ToolCallTracker>>>>,
}

impl Runs {
    /// Launched agents died with the last daemon, so their runs are marked as interrupted.
    pub fn recover(
        store: Arc<Store>,
        workspaces: Arc<OpenWorkspaces>,
        executors: Arc<Executors>,
        own_tools: OwnTools,
    ) -> Result<Arc<Self>> {
        let runs = Self {
            started_at: store.now(),
            timetable: Mutex::default(),
            counting: Mutex::default(),
            presences: Mutex::default(),
            unsaved: UnsavedFiles::default(),
            announced_presence: Mutex::default(),
            told_of_others: Mutex::default(),
            proxy_tracers: Mutex::default(),
            adviser: OnceLock::new(),
            trace_fault: OnceLock::new(),
            store,
            executors,
            own_tools,
            active: Mutex::default(),
            workspaces,
            trackers: Mutex::default(),
        };
        runs.interrupt_launched()?;
        for run in runs.store.read(|db| db.runs_with_background())? {
            runs.store.write(|db| db.save_run(&Run { background: vec![], ..run }))?;
        }
        let runs = Arc::new(runs);
        runs.listen_to_tracers();
        Ok(runs)
    }

    pub fn add_to_prompts(&self, adviser: impl Fn(&Run, &str) -> Vec<String> + Send + Sync + 'static) {
        self.adviser.get_or_init(|| Box::new(adviser));
    }

    /// Ends every launched agent, and returns once they are gone.
    pub fn shut_down(&self) {
        let drivers = self.active.lock().stop_all();
        for driver in drivers {
            let _ = driver.join();
        }
        if let Err(error) = self.interrupt_launched() {
            tracing::warn!("the queued runs could not be marked as interrupted: {error}");
        }
    }

    /// Ends the runs whose process is gone, and looks for failing schedules and for lines that were dropped.
    pub fn tidy(&self) -> Result<()> {
        end_runs_without_process(&self.store)?;
        let followed: Vec<RunId> = self.trackers.lock().keys().cloned().collect();
        for id in followed {
            let run = self.store.read(|db| db.stored_run(&id))?;
            if run.status.has_ended() && !process_lives(&run) {
                self.trackers.lock().retain(|other, tracker| *other != id || Arc::strong_count(tracker) > 1);
            }
        }
        let live = self.store.read(|db| db.live_runs())?;
        self.told_of_others.lock().retain(|id, _| live.iter().any(|run| run.id == *id));
        // A failure in one workspace, or in the schedules, must not leave the others unchecked.
        let mut outcome = self.review_schedules();
        for workspace in self.open_workspaces() {
            outcome = outcome.and(workspace.recorder().record_destroyed());
            outcome = outcome.and(sidebench_journal::sweep(&workspace));
            if let Some(origin) = workspace.origin() {
                let run = self.store.read(|db| db.stored_run(&origin.run_id))?;
                // A run that is at work has to find this itself, and fail.
                if run.status.has_ended() {
                    outcome = outcome.and(self.mend_lost_copy(&run).map(drop));
                }
            }
        }
        self.count_what_is_left(None);
        outcome
    }

    /// With the worktrees.
    pub(crate) fn open_workspaces(&self) -> Vec<Arc<Workspace>> {
        [self.workspaces.all(), self.workspaces.open_worktrees()].concat()
    }

    /// The workspace that the run was launched in, which has its definitions and its trust.
    pub(crate) fn workspace_of(&self, run: &Run) -> Result<Arc<Workspace>> {
        self.workspace(run.workspace, &run.root)
    }

    pub(crate) fn workspace(&self, id: WorkspaceId, root: &str) -> Result<Arc<Workspace>> {
        self.workspaces.by_id(id).ok_or_else(|| sidebench_workspace::not_open(root))
    }

    /// One tracker hears a run's tool calls, whether its agent reports them over ACP, through hooks or both ways.
    pub(crate) fn tracker(&self, run: &Run) -> Result<Arc<Mutex<ToolCallTracker>>> {
        let workspace = self.executors.work_of(run)?;
        let original = self.workspace_of(run).ok().filter(|_| run.worktree.is_some() && !run.is_remote());
        let tracker = (self.trackers.lock().entry(run.id.clone()))
            .or_insert_with(|| {
                Arc::new(Mutex::new(ToolCallTracker::new(workspace.clone(), original.clone(), run)))
            })
            .clone();
        // The workspace was closed and opened again.
        if !Arc::ptr_eq(&tracker.lock().workspace, &workspace) {
            *tracker.lock() = ToolCallTracker::new(workspace, original, run);
        }
        Ok(tracker)
    }

    pub(crate) fn existing_tracker(&self, id: &RunId) -> Option<Arc<Mutex<ToolCallTracker>>> {
        self.trackers.lock().get(id).cloned()
    }

    fn interrupt_launched(&self) -> Result<()> {
        let live = self.store.read(|db| db.live_runs())?;
        for run in live.iter().filter(|run| run.kind == RunKind::Launched) {
            change(&self.store, &run.id, |db, run| {
                run.reason.get_or_insert_with(daemon_stopped);
                advance(db, run, Step::Interrupt).map(drop)
            })?;
        }
        Ok(())
    }
}

pub(crate) fn daemon_stopped() -> RunReason {
    RunReason::new("daemon_stopped", "Sidebench stopped before the run ended. It can be resumed.")
}
