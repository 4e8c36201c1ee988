//! Schedules, and what came of each time that one was due.

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::{Db, Event, RunId, RunReason, RunStatus, Time, WorkspaceId};

const FIRINGS_KEPT: u32 = 500;

/// Exactly one of `cron`, `every_s` and `at`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    /// Minute, hour, day of the month, month and day of the week.
    pub cron: Option<String>,
    /// For `cron`: an IANA name. The default is the daemon's.
    pub timezone: Option<String>,
    pub every_s: Option<u32>,
    pub at: Option<Time>,
}

/// What becomes of the times that passed while the daemon was down or the machine asleep.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissedPolicy {
    #[default]
    Skip,
    RunOnce,
}

/// Whether it fires while its last run has not ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OverlapPolicy {
    #[default]
    Skip,
    Allow,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleRow {
    pub id: String,
    pub root: String,
    pub name: String,
    pub trigger: Trigger,
    pub missed: MissedPolicy,
    pub overlap: OverlapPolicy,
    pub max_runs: Option<u32>,
    /// The runs that it has started, apart from those fired by hand.
    pub fired: u32,
    pub enabled: bool,
    /// Null if it is disabled, has reached `max_runs`, or has no time left.
    pub next_fire_at: Option<Time>,
    pub created_at: Time,
    /// No time up to this one is due again, whatever the clock is set to.
    #[serde(skip)]
    pub handled_through: Time,
    #[serde(skip)]
    pub launch: Value,
    #[serde(skip)]
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Firing {
    pub at: Time,
    /// Null if it was fired by hand. For missed times, the first of them.
    pub due_at: Option<Time>,
    pub outcome: FiringOutcome,
    /// Why it was skipped, or could not start.
    pub reason: Option<RunReason>,
    pub run_id: Option<RunId>,
    pub run_status: Option<RunStatus>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FiringOutcome {
    Fired,
    Skipped,
    Failed,
}

/// A schedule was created, changed or deleted, or was due.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ScheduleUpdated {
    pub schedule_id: String,
    pub root: String,
}

impl Event for ScheduleUpdated {
    const TYPE: &str = "schedules::updated";
}

impl Db<'_> {
    pub fn save_schedule(&self, schedule: &ScheduleRow) -> Result<()> {
        self.execute(
            "INSERT INTO schedules (id, workspace_id, created_at, name, trigger, launch, missed, overlap, max_runs, fired,
                enabled, next_fire_at, settled_through) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
             ON CONFLICT DO UPDATE SET name = ?4, trigger = ?5, launch = ?6, missed = ?7, overlap = ?8, max_runs = ?9,
                fired = ?10, enabled = ?11, next_fire_at = ?12, settled_through = ?13",
            params![
                schedule.id,
                schedule.workspace,
                schedule.created_at,
                schedule.name,
                Json(&schedule.trigger),
                Json(&schedule.launch),
                Named(schedule.missed),
                Named(schedule.overlap),
                schedule.max_runs,
                schedule.fired,
                schedule.enabled,
                schedule.next_fire_at,
                schedule.handled_through,
            ],
        )?;
        self.announce_schedule(schedule)
    }

    pub fn delete_schedule(&self, schedule: &ScheduleRow) -> Result<()> {
        self.execute("DELETE FROM schedules WHERE id = ?1", [&schedule.id])?;
        self.announce_schedule(schedule)
    }

    /// Oldest first.
    pub fn schedules(&self) -> Result<Vec<ScheduleRow>> {
        self.all(
            "SELECT schedules.id, root, name, trigger, missed, overlap, max_runs, fired, enabled, next_fire_at, created_at,
                    settled_through, launch, workspace_id
             FROM schedules JOIN workspaces ON workspaces.id = workspace_id ORDER BY schedules.rowid",
            [],
            schedule,
        )
    }

    pub fn add_firing(&self, schedule: &ScheduleRow, firing: &Firing) -> Result<()> {
        self.execute(
            "INSERT INTO firings (schedule_id, at, due_at, outcome, reason, run_id) VALUES (?, ?, ?, ?, ?, ?)",
            (&schedule.id, firing.at, firing.due_at, Named(firing.outcome), Json(&firing.reason), &firing.run_id),
        )?;
        self.execute(
            "DELETE FROM firings WHERE id IN (SELECT id FROM firings WHERE schedule_id = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2)",
            (&schedule.id, FIRINGS_KEPT),
        )?;
        self.announce_schedule(schedule)
    }

    /// Newest first.
    pub fn firings(&self, schedule_id: &str, limit: u32) -> Result<Vec<Firing>> {
        self.all(
            "SELECT at, due_at, outcome, firings.reason, run_id, status FROM firings LEFT JOIN runs ON runs.id = run_id
             WHERE firings.schedule_id = ?1 ORDER BY firings.id DESC LIMIT ?2",
            (schedule_id, limit),
            |row| {
                Ok(Firing {
                    at: row.get(0)?,
                    due_at: row.get(1)?,
                    outcome: row.get::<_, Named<_>>(2)?.0,
                    reason: row.get::<_, Json<_>>(3)?.0,
                    run_id: row.get(4)?,
                    run_status: row.get::<_, Named<_>>(5)?.0,
                })
            },
        )
    }

    /// Counts the failures among a schedule's newest firings. Skips, cancels and runs that have not ended are passed
    /// over.
    pub fn failures_among_newest(&self, schedule_id: &str, count: u32) -> Result<u32> {
        self.value(
            "SELECT count(*) FROM (
                SELECT status FROM firings LEFT JOIN runs ON runs.id = run_id
                WHERE firings.schedule_id = ?1
                  AND (status IN ('completed', 'failed', 'timed_out', 'interrupted') OR outcome = 'failed')
                ORDER BY firings.id DESC LIMIT ?2
             ) WHERE status IS NOT 'completed'",
            (schedule_id, count),
        )
    }

    fn announce_schedule(&self, schedule: &ScheduleRow) -> Result<()> {
        self.emit(
            Some(schedule.workspace),
            None,
            &ScheduleUpdated { schedule_id: schedule.id.clone(), root: schedule.root.clone() },
        )
    }
}

fn schedule(row: &Row) -> rusqlite::Result<ScheduleRow> {
    Ok(ScheduleRow {
        id: row.get(0)?,
        root: row.get(1)?,
        name: row.get(2)?,
        trigger: row.get::<_, Json<_>>(3)?.0,
        missed: row.get::<_, Named<_>>(4)?.0,
        overlap: row.get::<_, Named<_>>(5)?.0,
        max_runs: row.get(6)?,
        fired: row.get(7)?,
        enabled: row.get(8)?,
        next_fire_at: row.get(9)?,
        created_at: row.get(10)?,
        handled_through: row.get(11)?,
        launch: row.get::<_, Json<_>>(12)?.0,
        workspace: row.get(13)?,
    })
}
