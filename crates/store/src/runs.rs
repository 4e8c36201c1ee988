//! The rows of runs. Each change to one is announced by a `runs::updated` event.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use crate::db::{Json, Named};
use crate::worktrees::{worktree, worktree_columns};
use crate::{
    Author, ChangeId, Db, DefinitionRef, Event, InvocationId, Options, PermissionRequest, Plan, Question,
    RunId, Time, WorkspaceId, Worktree,
};

const FILES_LISTED: u32 = 1000;

/// `waiting` is on the person, and `interrupted` means that the daemon stopped. Later releases may add states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Running,
    Waiting,
    Cancelling,
    Completed,
    Failed,
    Cancelled,
    TimedOut,
    Interrupted,
}

/// `launched` is an agent that Sidebench started, `connected` one whose hooks report to it, `proxied` one that an editor
/// talks to through `sidebench acp`, `command` a `sidebench exec`, and `attached` any other program with a run's token.
/// Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    Launched,
    Connected,
    Command,
    Attached,
    Proxied,
}

impl RunKind {
    pub fn is_heard_over_acp(self) -> bool {
        matches!(self, Self::Launched | Self::Proxied)
    }
}

/// How the writes of its processes are credited: `traced` by seeing each, `inferred` by tool calls and timing. Later releases may add ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attribution {
    Traced,
    Inferred,
}

/// What an agent may do unasked: nothing, read and edit files in the workspace, or everything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permissions {
    #[default]
    Ask,
    Edits,
    All,
}

/// One agent's or command's work in one workspace.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunSummary")]
pub struct Run {
    pub id: RunId,
    pub title: String,
    pub root: String,
    /// The worktree of a run outside `local`. Operations take it as `root`, until it is discarded.
    pub work_root: Option<String>,
    /// Set when `work_root` is.
    pub worktree: Option<Worktree>,
    pub kind: RunKind,
    /// Set for launched and connected runs. In a playbook it is the one that was last prompted.
    pub agent: Option<String>,
    pub playbook: Option<String>,
    /// The command line of a `sidebench exec`.
    pub command: Option<String>,
    /// The schedule that started it.
    pub schedule_id: Option<String>,
    /// The versions that it has used.
    pub definitions: Vec<DefinitionRef>,
    /// Set for launched runs, and for a command that has a worktree.
    pub executor: Option<String>,
    /// Set for launched runs.
    pub permissions: Option<Permissions>,
    /// How long each invocation may take.
    pub timeout_s: Option<u32>,
    /// The agent's options that the person has chosen, by their ids.
    #[serde(default)]
    pub options: Options,
    /// What its agent has at work in the background. That goes on after the run has completed, until `runs::cancel`.
    #[serde(default)]
    pub background: Vec<String>,
    pub status: RunStatus,
    /// Why it ended or is ending, unless it simply finished.
    pub reason: Option<RunReason>,
    /// Of a command that has ended.
    pub exit_code: Option<i32>,
    pub usage: Option<Usage>,
    pub attribution: Attribution,
    /// Why a run that Sidebench started is not traced.
    pub attribution_note: Option<String>,
    /// The invocation that is under way, or the last one.
    pub invocation_id: InvocationId,
    pub created_at: Time,
    pub ended_at: Option<Time>,
    /// Its launch or a definition has said `trace: false`.
    #[serde(skip)]
    pub refuses_tracing: bool,
    #[serde(skip)]
    pub plan: Option<Plan>,
    #[serde(skip)]
    pub pending_permission: Option<PermissionRequest>,
    #[serde(skip)]
    pub pending_question: Option<Question>,
    /// Its agent is not offered questions.
    #[serde(skip)]
    pub is_unattended: bool,
    /// What could not go with a slash command, and goes with the next prompt.
    #[serde(skip)]
    pub untold: Vec<String>,
    #[serde(skip)]
    pub workspace: WorkspaceId,
    /// The token that it was started with.
    #[serde(skip)]
    pub token_id: String,
    #[serde(skip)]
    pub process: Option<ProcessId>,
    /// What the agent calls this conversation.
    #[serde(skip)]
    pub session_id: Option<String>,
}

/// A process on this machine. Its start, in Unix seconds, tells it from a later one with the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProcessId {
    pub pid: i32,
    pub started: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunReason {
    /// Such as `agent_missing` or `not_logged_in`. Later releases may add codes.
    pub code: String,
    pub message: String,
    /// The end of what the agent wrote to its standard error.
    pub stderr: Option<String>,
}

/// As the agent last reported it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub context_tokens: u64,
    pub context_size: u64,
    pub cost: Option<f64>,
    pub currency: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunFile {
    pub path: String,
    pub access: Access,
    /// Where the lines that it wrote are in the text file now. Only from `runs::get` with `lines`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<LineRange>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    /// Counted from 1.
    pub start: usize,
    pub lines: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
}

pub struct NewRun<'a> {
    pub id: &'a RunId,
    pub workspace: WorkspaceId,
    pub token_id: &'a str,
    pub kind: RunKind,
    pub title: &'a str,
    pub idempotency_key: Option<&'a str>,
}

/// Each part that is set narrows the list.
#[derive(Debug, Default)]
pub struct RunFilter<'a> {
    pub workspace: Option<WorkspaceId>,
    pub status: Option<RunStatus>,
    /// A file that the run read or wrote.
    pub path: Option<&'a str>,
    /// Only runs whose id or title starts so, in any letter case, or whose agent or playbook has this name.
    pub named: Option<&'a str>,
    /// Only runs that have not ended, or that have a worktree or work in the background.
    pub open: bool,
    /// Only runs older than the one with this id.
    pub before: Option<&'a RunId>,
}

impl Event for Run {
    const TYPE: &str = "runs::updated";
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Waiting | Self::Cancelling)
    }
}

impl RunReason {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), stderr: None }
    }
}

impl From<Error> for RunReason {
    fn from(error: Error) -> Self {
        let code = serde_json::to_value(&error.code).unwrap_or_default();
        Self::new(
            code.as_str().unwrap_or_default(),
            format!("It could not go on: {error}. {}", error.advice()),
        )
    }
}

impl Run {
    /// The name that the run's changes are credited to.
    pub fn name(&self) -> &str {
        self.playbook.as_ref().or(self.agent.as_ref()).unwrap_or(&self.title)
    }

    /// As [`Self::name`], but a playbook's run is called after the agent that is at work in it.
    pub fn agent_name(&self) -> &str {
        self.agent.as_deref().unwrap_or(self.name())
    }

    /// The workspace whose files it changes: its worktree, if it has one.
    pub fn work_workspace(&self) -> WorkspaceId {
        self.worktree.as_ref().map_or(self.workspace, |worktree| worktree.workspace)
    }

    pub fn belongs_to(&self, workspace: WorkspaceId) -> bool {
        [self.workspace, self.work_workspace()].contains(&workspace)
    }

    pub fn is_remote(&self) -> bool {
        self.worktree.as_ref().is_some_and(|worktree| worktree.executor.kind.is_remote())
    }

    pub fn is_discarded(&self) -> bool {
        self.worktree.as_ref().is_some_and(|worktree| worktree.discarded_at.is_some())
    }

    pub fn has_steps_left(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| !plan.remaining().is_empty())
    }

    pub fn author(&self) -> Author {
        Author::run(self.name(), self.id.clone(), self.invocation_id.clone())
    }
}

macro_rules! select_runs {
    () => {
        concat!(
            "SELECT runs.id, title, main.root, kind, agent, runs.executor, permissions, timeout_s, status, reason, exit_code,
                usage, invocation_id, created_at, ended_at, pending_permission, runs.workspace_id, token_id, pid, pid_started,
                session_id, playbook, schedule_id, definitions, plan, own.root, attribution, attribution_note,
                refuses_tracing, command, pending_question, options, background, untold, is_unattended, ",
            worktree_columns!(),
            " FROM runs JOIN workspaces AS main ON main.id = runs.workspace_id
              LEFT JOIN worktrees ON worktrees.run_id = runs.id LEFT JOIN workspaces AS own ON own.id = worktrees.workspace_id "
        )
    };
}

impl Db<'_> {
    /// Adds a run that has no invocation yet. [`Self::save_run`] announces it.
    pub fn add_run(&self, new: &NewRun) -> Result<Run> {
        let NewRun { id, workspace, token_id, kind, title, idempotency_key } = new;
        self.execute(
            "INSERT INTO runs (id, workspace_id, token_id, kind, title, idempotency_key, status, created_at, ended_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'completed', ?7, ?7)",
            (id, workspace, token_id, Named(kind), title, idempotency_key, self.now),
        )?;
        self.stored_run(id)
    }

    pub fn save_run(&self, run: &Run) -> Result<()> {
        self.execute(
            "UPDATE runs SET title = ?, kind = ?, agent = ?, executor = ?, permissions = ?, timeout_s = ?, status = ?,
                reason = ?, exit_code = ?, usage = ?, invocation_id = ?, ended_at = ?, pending_permission = ?, pid = ?,
                pid_started = ?, session_id = ?, playbook = ?, schedule_id = ?, definitions = ?, plan = ?,
                refuses_tracing = ?, command = ?, pending_question = ?, options = ?, background = ?, untold = ?,
                is_unattended = ? WHERE id = ?",
            params![
                run.title,
                Named(run.kind),
                run.agent,
                run.executor,
                Named(run.permissions),
                run.timeout_s,
                Named(run.status),
                Json(&run.reason),
                run.exit_code,
                Json(&run.usage),
                run.invocation_id,
                run.ended_at,
                Json(&run.pending_permission),
                run.process.map(|process| process.pid),
                run.process.map(|process| process.started),
                run.session_id,
                run.playbook,
                run.schedule_id,
                Json(&run.definitions),
                Json(&run.plan),
                run.refuses_tracing,
                run.command,
                Json(&run.pending_question),
                Json(&run.options),
                Json(&run.background),
                Json(&run.untold),
                run.is_unattended,
                run.id,
            ],
        )?;
        if let Some(worktree) = &run.worktree {
            self.save_worktree(&run.id, worktree)?;
        }
        self.emit(Some(run.workspace), Some(&run.id), run)
    }

    /// Marks a run as traced, or as inferred if there is an `obstacle`. [`Self::save_run`] does not change this.
    pub fn set_attribution(&self, id: &RunId, obstacle: Option<&str>) -> Result<()> {
        let attribution = if obstacle.is_some() { Attribution::Inferred } else { Attribution::Traced };
        let changed = self.execute(
            "UPDATE runs SET attribution = ?2, attribution_note = ?3 WHERE id = ?1 AND (attribution != ?2 OR attribution_note IS NOT ?3)",
            (id, Named(attribution), obstacle),
        )?;
        let run = self.stored_run(id)?;
        if changed > 0 { self.emit(Some(run.workspace), Some(id), &run) } else { Ok(()) }
    }

    pub fn run(&self, id: &RunId) -> Result<Option<Run>> {
        self.optional(concat!(select_runs!(), "WHERE runs.id = ?1"), [id], run)
    }

    /// A run that is known to exist. Runs are never deleted.
    pub fn stored_run(&self, id: &RunId) -> Result<Run> {
        self.run(id)?.ok_or_else(|| Error::internal(format_args!("run {id} is not stored")))
    }

    pub fn run_by_key(&self, workspace: WorkspaceId, key: &str) -> Result<Option<Run>> {
        self.optional(
            concat!(select_runs!(), "WHERE runs.workspace_id = ?1 AND idempotency_key = ?2"),
            (workspace, key),
            run,
        )
    }

    /// Newest first.
    pub fn runs(&self, filter: &RunFilter, limit: u32) -> Result<Vec<Run>> {
        self.all(
            concat!(
                select_runs!(),
                "WHERE (?1 IS NULL OR ?1 IN (runs.workspace_id, worktrees.workspace_id)) AND (?2 IS NULL OR status = ?2)
                   AND (?3 IS NULL OR EXISTS (SELECT 1 FROM changes WHERE run_id = runs.id AND path = ?3)
                                   OR EXISTS (SELECT 1 FROM run_reads WHERE run_id = runs.id AND path = ?3))
                   AND (?4 IS NULL OR runs.rowid < (SELECT rowid FROM runs WHERE id = ?4))
                   AND (?6 IS NULL OR instr(runs.id, lower(?6)) = 1 OR instr(lower(title), lower(?6)) = 1 OR ?6 IN (agent, playbook))
                   AND (NOT ?7 OR ended_at IS NULL OR background != '[]' OR worktrees.run_id IS NOT NULL AND discarded_at IS NULL)
                 ORDER BY runs.rowid DESC LIMIT ?5"
            ),
            (filter.workspace, Named(filter.status), filter.path, filter.before, limit, filter.named, filter.open),
            run,
        )
    }

    /// The runs, in all workspaces, that have not ended, in the order in which their invocations were asked for.
    pub fn live_runs(&self) -> Result<Vec<Run>> {
        self.all(
            concat!(
                select_runs!(),
                "WHERE ended_at IS NULL ORDER BY (SELECT rowid FROM invocations WHERE id = invocation_id)"
            ),
            [],
            run,
        )
    }

    pub fn runs_with_background(&self) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE background != '[]'"), [], run)
    }

    /// The runs, ended or not, whose agent calls its conversation this. Newest first.
    pub fn runs_of_session(&self, session_id: &str) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE session_id = ?1 ORDER BY runs.rowid DESC"), [session_id], run)
    }

    /// The runs, ended or not, of any process that has had this id. Newest first.
    pub fn runs_of_pid(&self, pid: i32) -> Result<Vec<Run>> {
        self.all(concat!(select_runs!(), "WHERE pid = ?1 ORDER BY runs.rowid DESC"), [pid], run)
    }

    /// The files that a run wrote, and then those that it only read.
    pub fn run_files(&self, id: &RunId) -> Result<Vec<RunFile>> {
        self.all(
            "SELECT path, max(access) AS most FROM (
                SELECT DISTINCT path, 'write' AS access FROM changes WHERE run_id = ?1
                UNION ALL SELECT path, 'read' FROM run_reads WHERE run_id = ?1)
             GROUP BY path ORDER BY most DESC, path LIMIT ?2",
            (id, FILES_LISTED),
            |row| Ok(RunFile { path: row.get(0)?, access: row.get::<_, Named<_>>(1)?.0, lines: None }),
        )
    }

    /// Each path that a run has changed in a workspace, with when it first did.
    pub fn first_writes(&self, id: &RunId, workspace: WorkspaceId) -> Result<Vec<(String, Time)>> {
        self.all(
            "SELECT path, min(at) FROM changes INDEXED BY changes_by_run WHERE run_id = ?1 AND workspace_id = ?2 GROUP BY path",
            (id, workspace),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// Whether a change above the id `after` may have added to a run's work in a workspace, or taken from it.
    pub fn may_have_touched_work(&self, id: &RunId, workspace: WorkspaceId, after: ChangeId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM changes AS later NOT INDEXED WHERE id > ?3 AND workspace_id = ?2
               AND (undo_id IS NOT NULL OR EXISTS (SELECT 1 FROM changes WHERE run_id = ?1 AND path IN (later.path, later.from_path))))",
            (id, workspace, after),
        )
    }

    pub fn has_read(&self, run_id: &RunId, path: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM run_reads WHERE run_id = ?1 AND path = ?2)", (run_id, path))
    }

    /// `viewer` is a run's id, or the id of a token, which may have a run in this workspace.
    /// A first read lengthens the run's `files`, so it is announced.
    pub fn note_read(&self, workspace: WorkspaceId, viewer: &str, path: &str) -> Result<()> {
        let readers: Vec<RunId> = self.all(
            "INSERT OR IGNORE INTO run_reads (run_id, path)
             SELECT id, ?3 FROM runs WHERE (id = ?2 OR token_id = ?2) AND ended_at IS NULL
               AND ?1 = coalesce((SELECT workspace_id FROM worktrees WHERE run_id = runs.id), workspace_id)
             RETURNING run_id",
            (workspace, viewer, path),
            |row| row.get(0),
        )?;
        for id in &readers {
            let run = self.stored_run(id)?;
            self.emit(Some(run.workspace), Some(id), &run)?;
        }
        Ok(())
    }
}

fn run(row: &Row) -> rusqlite::Result<Run> {
    let process: (Option<_>, Option<_>) = (row.get(18)?, row.get(19)?);
    Ok(Run {
        id: row.get(0)?,
        title: row.get(1)?,
        root: row.get(2)?,
        work_root: row.get(25)?,
        worktree: worktree(row, 35)?,
        pending_question: row.get::<_, Json<_>>(30)?.0,
        options: row.get::<_, Json<_>>(31)?.0,
        background: row.get::<_, Json<_>>(32)?.0,
        untold: row.get::<_, Json<_>>(33)?.0,
        is_unattended: row.get(34)?,
        command: row.get(29)?,
        refuses_tracing: row.get(28)?,
        attribution: row.get::<_, Named<_>>(26)?.0,
        attribution_note: row.get(27)?,
        kind: row.get::<_, Named<_>>(3)?.0,
        agent: row.get(4)?,
        executor: row.get(5)?,
        permissions: row.get::<_, Named<_>>(6)?.0,
        timeout_s: row.get(7)?,
        status: row.get::<_, Named<_>>(8)?.0,
        reason: row.get::<_, Json<_>>(9)?.0,
        exit_code: row.get(10)?,
        usage: row.get::<_, Json<_>>(11)?.0,
        invocation_id: row.get(12)?,
        created_at: row.get(13)?,
        ended_at: row.get(14)?,
        pending_permission: row.get::<_, Json<_>>(15)?.0,
        workspace: row.get(16)?,
        token_id: row.get(17)?,
        process: process.0.zip(process.1).map(|(pid, started)| ProcessId { pid, started }),
        session_id: row.get(20)?,
        playbook: row.get(21)?,
        schedule_id: row.get(22)?,
        definitions: row.get::<_, Json<_>>(23)?.0,
        plan: row.get::<_, Json<_>>(24)?.0,
    })
}
