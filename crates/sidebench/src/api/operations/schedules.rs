//! `schedules::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_runs::RunDetails;
use sidebench_runs::schedules::{
    self, CreateSchedule, Preview, PreviewRequest, Schedule, ScheduleHistory, UpdateSchedule,
};
use sidebench_store::Scope::{Launch, Read};

use super::{Nothing, checked_name};
use crate::api::context::Across;
use crate::api::{Call, Endpoint, Operation};

pub(crate) const CREATE: Endpoint<CreateSchedule, Schedule> = Endpoint::new("schedules::create");
pub(crate) const LIST: Endpoint<Nothing, Schedules> = Endpoint::new("schedules::list");
pub(crate) const UPDATE: Endpoint<UpdateSchedule, Schedule> = Endpoint::new("schedules::update");
pub(crate) const ENABLE: Endpoint<Named, Schedule> = Endpoint::new("schedules::enable");
pub(crate) const DISABLE: Endpoint<Named, Schedule> = Endpoint::new("schedules::disable");
pub(crate) const DELETE: Endpoint<Named, DeletedSchedule> = Endpoint::new("schedules::delete");
pub(crate) const TRIGGER: Endpoint<Named, RunDetails> = Endpoint::new("schedules::trigger");
pub(crate) const HISTORY: Endpoint<Named, ScheduleHistory> = Endpoint::new("schedules::history");
pub(crate) const PREVIEW: Endpoint<PreviewRequest, Preview> = Endpoint::new("schedules::preview");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(CREATE, Launch, create)
            .about("Has a launch repeated by cron or at an interval, or made once at a later time."),
        Operation::new(LIST, Read, list).about("Lists schedules, oldest first."),
        Operation::new("schedules::get", Read, |call: Call, Named { schedule_id }| {
            Ok(shown(&call, call.daemon.runs.get_schedule(&call.token, &schedule_id)?))
        })
        .about("Gives a schedule."),
        Operation::new(UPDATE, Launch, update).about("Changes a schedule. What is left out stays."),
        Operation::new(ENABLE, Launch, |call: Call, named| switch(call, named, true))
            .about("Lets a schedule fire again, from its next time."),
        Operation::new(DISABLE, Launch, |call: Call, named| switch(call, named, false))
            .about("Keeps a schedule from firing. Its runs go on."),
        Operation::new(DELETE, Launch, delete).about("Deletes a schedule and its history. Its runs stay."),
        Operation::new(TRIGGER, Launch, trigger)
            .about("Fires a schedule now, even if it is disabled. Its times and its cap are not affected."),
        Operation::new(HISTORY, Read, |call: Call, Named { schedule_id }| {
            call.daemon.runs.schedule_history(&call.token, &schedule_id)
        })
        .about(
            "Lists the times at which a schedule fired, was skipped or could not start, with the reasons.",
        ),
        Operation::new(PREVIEW, Read, |call: Call, request| {
            schedules::preview(call.daemon.store.now(), &request)
        })
        .about("Gives the next times of a trigger."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Named {
    pub(crate) schedule_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Schedules {
    pub(crate) schedules: Vec<Schedule>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct DeletedSchedule {
    pub(crate) id: String,
    pub(crate) deleted: bool,
}

fn create(call: Call, request: CreateSchedule) -> Result<Schedule> {
    let workspace = call.workspace(request.root.as_deref().or(request.launch.root.as_deref()))?;
    let name = checked_name(&request.name)?.into();
    let created = call.daemon.runs.create_schedule(&workspace, CreateSchedule { name, ..request });
    call.daemon.rescheduled.notify_one();
    created
}

fn list(across: Across, _: Nothing) -> Result<Schedules> {
    let all = across.call.daemon.runs.list_schedules(across.filter())?;
    Ok(Schedules { schedules: all.into_iter().map(|schedule| shown(&across.call, schedule)).collect() })
}

fn update(call: Call, request: UpdateSchedule) -> Result<Schedule> {
    let name = request.name.as_deref().map(checked_name).transpose()?.map(Into::into);
    let updated = call.daemon.runs.update_schedule(&call.token, UpdateSchedule { name, ..request });
    call.daemon.rescheduled.notify_one();
    updated
}

fn switch(call: Call, Named { schedule_id }: Named, enabled: bool) -> Result<Schedule> {
    update(call, UpdateSchedule { schedule_id, enabled: Some(enabled), ..UpdateSchedule::default() })
}

fn delete(call: Call, Named { schedule_id }: Named) -> Result<DeletedSchedule> {
    call.daemon.runs.delete_schedule(&call.token, &schedule_id)?;
    Ok(DeletedSchedule { id: schedule_id, deleted: true })
}

fn trigger(call: Call, Named { schedule_id }: Named) -> Result<RunDetails> {
    call.daemon.runs.details(&call.token, &call.daemon.runs.trigger_schedule(&call.token, &schedule_id)?)
}

/// Hides from a run's token what other runs are told, and what is wrong in a definition.
fn shown(call: &Call, mut schedule: Schedule) -> Schedule {
    if call.token.may_be_an_agents() {
        (schedule.launch.prompt, schedule.launch.args, schedule.problem) = (None, None, None);
    }
    schedule
}
