//! Fires the schedules that are due, each time once, and notices one that keeps failing.

use std::sync::Arc;
use std::time::Duration;

use sidebench_error::{Error, Result};
use sidebench_store::{
    AttentionCause, AttentionKind, Db, Firing, FiringOutcome, MissedPolicy, OverlapPolicy, RunId, RunReason,
    ScheduleRow, Time,
};

use super::times::Times;
use crate::{LaunchRequest, Runs};

/// A time that is noticed later than this was missed: the machine slept, or its clock jumped.
const GRACE: Duration = Duration::from_secs(90);
const FAILURES_IN_A_ROW: u32 = 3;

impl Runs {
    /// Fires what is due, and gives the time at which the next is.
    pub fn fire_due(self: &Arc<Self>) -> Result<Option<Time>> {
        let _alone = self.timetable.lock();
        let now = self.store.now();
        for schedule in self.store.read(|db| db.schedules())? {
            if let Some(due) = schedule.next_fire_at.filter(|due| *due <= now) {
                self.take_turn(schedule, due, now)?;
            }
        }
        Ok(self.store.read(|db| db.schedules())?.iter().filter_map(|schedule| schedule.next_fire_at).min())
    }

    /// `first` is the earliest of the times that have come since the schedule was last looked at.
    fn take_turn(self: &Arc<Self>, mut schedule: ScheduleRow, first: Time, now: Time) -> Result<()> {
        let times = Times::of(&schedule.trigger, first);
        let after = |time| times.as_ref().ok().and_then(|times| times.next_after(time));
        let horizon = self.started_at.max(now.minus(GRACE));
        let timely = if first >= horizon { Some(first) } else { after(Time(horizon.0 - 1)) };
        let latest =
            std::iter::successors(timely, |last| after(*last)).take_while(|time| *time <= now).last();
        let is_launched =
            self.store.read(|db| db.run_by_key(schedule.workspace, &key_of(&schedule, first)))?.is_some();

        // A crash may have come between the launch and its record. Launching again then gives the same run.
        let makes_up = is_launched || latest.is_none() && schedule.missed == MissedPolicy::RunOnce;
        let mut firings = Vec::new();
        if latest != Some(first) && !makes_up {
            let why = RunReason::new("missed", "Sidebench was not running, or the machine was asleep.");
            firings.push(firing(now, Some(first), FiringOutcome::Skipped, Some(why), None));
        }
        if let Some(due) = makes_up.then_some(first).or(latest) {
            let is_busy = self.is_busy(&schedule)?;
            firings.push(if is_busy && schedule.overlap == OverlapPolicy::Skip && !is_launched {
                let why = RunReason::new("overlap", "Its last run had not ended.");
                firing(now, Some(due), FiringOutcome::Skipped, Some(why), None)
            } else {
                let launched =
                    times.as_ref().map_err(Clone::clone).and_then(|_| self.launch_for(&schedule, Some(due)));
                schedule.fired += u32::from(launched.is_ok());
                outcome(now, Some(due), launched)
            });
        }
        let is_capped = schedule.max_runs.is_some_and(|most| schedule.fired >= most);
        (schedule.next_fire_at, schedule.handled_through) = (after(now).filter(|_| !is_capped), now);
        self.store.write(|db| {
            for firing in &firings {
                db.add_firing(&schedule, firing)?;
            }
            db.save_schedule(&schedule)
        })
    }

    pub(super) fn is_busy(&self, schedule: &ScheduleRow) -> Result<bool> {
        Ok(self
            .store
            .read(|db| db.live_runs())?
            .iter()
            .any(|run| run.schedule_id.as_ref() == Some(&schedule.id)))
    }

    pub(super) fn launch_for(self: &Arc<Self>, schedule: &ScheduleRow, due: Option<Time>) -> Result<RunId> {
        let request =
            LaunchRequest { idempotency_key: due.map(|due| key_of(schedule, due)), ..launch_of(schedule)? };
        self.launch(&*self.workspace(schedule.workspace, &schedule.root)?, request, Some(&schedule.id))
    }

    /// Raises an item for each schedule whose last three runs failed or could not start, and withdraws the others.
    pub fn review_schedules(&self) -> Result<()> {
        if self.store.read(with_outdated_items)?.is_empty() {
            return Ok(());
        }
        self.store.write(|db| {
            for (schedule, is_failing) in with_outdated_items(db)? {
                if !is_failing {
                    db.withdraw(schedule.workspace, |cause| is_about(cause, &schedule))?;
                    continue;
                }
                let title = format!("The schedule {} has failed three times in a row", schedule.name);
                let cause = AttentionCause::new(AttentionKind::ScheduleFailing, title, None);
                db.raise(schedule.workspace, &AttentionCause { schedule_id: Some(schedule.id), ..cause })?;
            }
            Ok(())
        })
    }
}

/// The schedules whose attention item must be raised or withdrawn, each with whether it is failing.
fn with_outdated_items(db: &Db) -> Result<Vec<(ScheduleRow, bool)>> {
    let items = db.attention_items(None)?;
    let mut outdated = Vec::new();
    for schedule in db.schedules()? {
        let is_failing = keeps_failing(db, &schedule)?;
        if is_failing != items.iter().any(|item| is_about(&item.cause, &schedule)) {
            outdated.push((schedule, is_failing));
        }
    }
    Ok(outdated)
}

fn is_about(cause: &AttentionCause, schedule: &ScheduleRow) -> bool {
    cause.kind == AttentionKind::ScheduleFailing && cause.schedule_id.as_ref() == Some(&schedule.id)
}

pub(super) fn launch_of(schedule: &ScheduleRow) -> Result<LaunchRequest> {
    serde_json::from_value(schedule.launch.clone()).map_err(Error::internal)
}

pub(super) fn outcome(at: Time, due_at: Option<Time>, launched: Result<RunId>) -> Firing {
    match launched {
        Ok(run_id) => firing(at, due_at, FiringOutcome::Fired, None, Some(run_id)),
        Err(error) => {
            let message = format!("It could not start: {}. {}", error.message, error.advice());
            firing(at, due_at, FiringOutcome::Failed, Some(RunReason { message, ..error.into() }), None)
        }
    }
}

fn firing(
    at: Time,
    due_at: Option<Time>,
    outcome: FiringOutcome,
    reason: Option<RunReason>,
    run_id: Option<RunId>,
) -> Firing {
    Firing { at, due_at, outcome, reason, run_id, run_status: None }
}

fn key_of(schedule: &ScheduleRow, due: Time) -> String {
    format!("schedule:{}:{}", schedule.id, due.0)
}

fn keeps_failing(db: &Db, schedule: &ScheduleRow) -> Result<bool> {
    Ok(schedule.enabled && db.failures_among_newest(&schedule.id, FAILURES_IN_A_ROW)? == FAILURES_IN_A_ROW)
}
