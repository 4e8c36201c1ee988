//! Creating, changing, listing and deleting schedules, and firing one by hand.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    Firing, MissedPolicy, OverlapPolicy, RunId, ScheduleRow, Time, Token, Trigger, Version, WorkspaceId,
    random_hex,
};
use sidebench_workspace::Workspace;

use super::firing::{launch_of, outcome};
use super::times::Times;
use crate::definitions::Catalog;
use crate::{LaunchRequest, Runs};

const MAX_SCHEDULES: usize = 200;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    #[serde(flatten)]
    pub row: ScheduleRow,
    pub launch: LaunchRequest,
    /// The newest entry in its history.
    pub last: Option<Firing>,
    /// Why it could not start a run now.
    pub problem: Option<Error>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleHistory {
    /// The newest 500, newest first.
    pub firings: Vec<Firing>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateSchedule {
    pub name: String,
    pub trigger: Trigger,
    /// As for `runs::launch`, but with no `env` or `idempotency_key`.
    pub launch: LaunchRequest,
    /// The workspace's absolute path, if `launch` does not give it.
    pub root: Option<String>,
    #[serde(default)]
    pub missed: MissedPolicy,
    #[serde(default)]
    pub overlap: OverlapPolicy,
    /// It stops after starting this many runs.
    pub max_runs: Option<u32>,
    /// Repeating it in one workspace gives the first schedule, and makes no other.
    pub idempotency_key: Option<String>,
}

/// What is left out stays as it is.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateSchedule {
    pub schedule_id: String,
    pub name: Option<String>,
    pub trigger: Option<Trigger>,
    pub launch: Option<LaunchRequest>,
    pub missed: Option<MissedPolicy>,
    pub overlap: Option<OverlapPolicy>,
    /// 0 removes the cap.
    pub max_runs: Option<u32>,
    #[serde(skip)]
    pub enabled: Option<bool>,
}

impl Runs {
    pub fn create_schedule(&self, workspace: &Workspace, request: CreateSchedule) -> Result<Schedule> {
        let _alone = self.timetable.lock();
        let keyed = |key: &String| {
            Version::of(format!("{}:{key}", workspace.root()).as_bytes()).to_string()[..16].to_owned()
        };
        let id = request.idempotency_key.as_ref().map_or_else(random_hex::<8>, |key| Ok(keyed(key)))?;
        if let Some(first) = self.store.read(|db| db.schedules())?.into_iter().find(|row| row.id == id) {
            return self.describe(first);
        }
        if request.max_runs == Some(0) {
            return Err(Error::invalid("the most runs cannot be 0", "Leave max_runs out for no cap.")
                .for_people("Leave it empty for no cap."));
        }
        if self.store.read(|db| db.schedules())?.len() >= MAX_SCHEDULES {
            return Err(Error::new(
                Code::LimitReached,
                format!("there are {MAX_SCHEDULES} schedules already"),
                "Delete one.",
            ));
        }
        let now = self.store.now();
        let row = ScheduleRow {
            id,
            root: workspace.root().into(),
            name: request.name,
            next_fire_at: Some(first_time(&request.trigger, now)?),
            trigger: request.trigger,
            missed: request.missed,
            overlap: request.overlap,
            max_runs: request.max_runs,
            fired: 0,
            enabled: true,
            created_at: now,
            handled_through: now,
            launch: checked(workspace, request.launch)?,
            workspace: workspace.id(),
        };
        self.store.write(|db| db.save_schedule(&row))?;
        self.describe(row)
    }

    /// The times that pass while a schedule is disabled or capped are not missed.
    pub fn update_schedule(&self, token: &Token, request: UpdateSchedule) -> Result<Schedule> {
        let _alone = self.timetable.lock();
        let mut row = self.find_schedule(token, &request.schedule_id)?;
        let from = self.store.now().max(row.handled_through);
        if let Some(launch) = request.launch {
            row.launch = checked(&*self.workspace(row.workspace, &row.root)?, launch)?;
        }
        if let Some(trigger) = request.trigger.filter(|trigger| *trigger != row.trigger) {
            (row.next_fire_at, row.trigger) = (Some(first_time(&trigger, from)?), trigger);
        }
        row.name = request.name.unwrap_or(row.name);
        row.missed = request.missed.unwrap_or(row.missed);
        row.overlap = request.overlap.unwrap_or(row.overlap);
        row.max_runs = request.max_runs.or(row.max_runs).filter(|most| *most > 0);
        row.enabled = request.enabled.unwrap_or(row.enabled);
        row.next_fire_at = if row.enabled && row.max_runs.is_none_or(|most| row.fired < most) {
            row.next_fire_at.or(Times::of(&row.trigger, from)?.next_after(from))
        } else {
            None
        };
        self.store.write(|db| db.save_schedule(&row))?;
        self.describe(row)
    }

    pub fn delete_schedule(&self, token: &Token, id: &str) -> Result<()> {
        let _alone = self.timetable.lock();
        let row = self.find_schedule(token, id)?;
        self.store.write(|db| {
            db.withdraw(row.workspace, |cause| cause.schedule_id.as_ref() == Some(&row.id))?;
            db.delete_schedule(&row)
        })
    }

    /// Fires it now, even if it is disabled, and gives the run's id. Its times and its cap are not affected.
    pub fn trigger_schedule(self: &Arc<Self>, token: &Token, id: &str) -> Result<RunId> {
        let _alone = self.timetable.lock();
        let row = self.find_schedule(token, id)?;
        if row.overlap == OverlapPolicy::Skip && self.is_busy(&row)? {
            let message = format!("the last run of {} has not ended, and it does not overlap", row.name);
            return Err(Error::new(Code::RunActive, message, "Wait for that run to end, or cancel it."));
        }
        let run_id = self.launch_for(&row, None)?;
        self.store.write(|db| db.add_firing(&row, &outcome(db.now, None, Ok(run_id.clone()))))?;
        Ok(run_id)
    }

    pub fn get_schedule(&self, token: &Token, id: &str) -> Result<Schedule> {
        self.describe(self.find_schedule(token, id)?)
    }

    pub fn list_schedules(&self, workspace: Option<WorkspaceId>) -> Result<Vec<Schedule>> {
        let rows = self.store.read(|db| db.schedules())?.into_iter();
        rows.filter(|row| workspace.is_none_or(|only| only == row.workspace))
            .map(|row| self.describe(row))
            .collect()
    }

    pub fn schedule_history(&self, token: &Token, id: &str) -> Result<ScheduleHistory> {
        let row = self.find_schedule(token, id)?;
        Ok(ScheduleHistory { firings: self.store.read(|db| db.firings(&row.id, u32::MAX))? })
    }

    fn find_schedule(&self, token: &Token, id: &str) -> Result<ScheduleRow> {
        let mut all = self.store.read(|db| db.schedules())?.into_iter();
        all.find(|row| row.id == id && token.confinement.is_none_or(|only| only == row.workspace)).ok_or_else(
            || {
                Error::new(
                    Code::NotFound,
                    format!("there is no schedule {id}"),
                    "schedules::list gives the ids.",
                )
                .for_people("It may have been deleted.")
            },
        )
    }

    fn describe(&self, row: ScheduleRow) -> Result<Schedule> {
        let launch = launch_of(&row)?;
        let check = |workspace: Arc<Workspace>| {
            Catalog::approved(&workspace, |catalog| launch.check_installed(catalog, workspace.root()))
                .map(drop)
        };
        let problem = self.workspace(row.workspace, &row.root).and_then(check).err();
        Ok(Schedule { last: self.store.read(|db| db.firings(&row.id, 1))?.pop(), launch, problem, row })
    }
}

fn first_time(trigger: &Trigger, after: Time) -> Result<Time> {
    Times::of(trigger, after)?.next_after(after).ok_or_else(|| {
        Error::invalid("the trigger has no time in the future", "schedules::preview shows a trigger's times.")
            .for_people("Choose a time that is still to come.")
    })
}

/// Checks a launch, and gives it as it is stored. Trust may be given later, so its lack is only reported as the
/// schedule's `problem`.
fn checked(workspace: &Workspace, launch: LaunchRequest) -> Result<serde_json::Value> {
    if !launch.images.is_empty() || !launch.selections.is_empty() {
        return Err(Error::invalid(
            "a schedule's launch takes no images or selections",
            "Mention a file with @.",
        ));
    }
    if launch.env.is_some() || launch.idempotency_key.is_some() {
        let hint = "A scheduled agent gets the daemon's environment, and the env of its definition.";
        return Err(Error::invalid("a schedule's launch takes no env or idempotency_key", hint));
    }
    if launch.root.as_ref().is_some_and(|root| workspace.target_path(root).is_err()) {
        return Err(Error::invalid(
            format!("this schedule belongs to {}", workspace.root()),
            "Leave the launch's root out.",
        ));
    }
    launch.check()?;
    launch.resolve(&mut Catalog::new(workspace.store(), Some(workspace)).assuming_trust())?;
    Ok(json!(LaunchRequest { root: None, ..launch }))
}
