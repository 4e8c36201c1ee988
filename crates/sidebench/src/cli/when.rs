//! Turns what a person types for a moment into a time or a change.

use jiff::civil::{self, Date, DateTime};
use jiff::{Span, Timestamp, ZonedDateTime};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ChangeId, Time};

use super::naming::{Place, SHORT_ID};

const EXAMPLES: &str =
    "Give a time such as 20m, \"2 hours ago\", 14:30, yesterday or 2030-01-31, a change's id, or a run.";

/// One of the two is set.
#[derive(Default)]
pub(super) struct When {
    pub(super) time: Option<Time>,
    pub(super) change_id: Option<ChangeId>,
}

impl Place {
    pub(super) fn when(&self, typed: &str) -> Result<When> {
        let typed = typed.trim();
        let at = |time| When { time: Some(time), change_id: None };
        // The start of a run's id may happen to read as a number or a span of time.
        let is_id_of_a_run = typed.len() >= SHORT_ID && typed.chars().all(|it| it.is_ascii_hexdigit());
        let run = || self.only_run(typed, |_| true);
        if is_id_of_a_run && let Ok(run) = run() {
            return Ok(at(run.run.created_at));
        }
        if let Ok(id) = typed.trim_start_matches('#').parse() {
            return Ok(When { time: None, change_id: Some(id) });
        }
        if let Some(time) = time_from(typed, &ZonedDateTime::now()) {
            return Ok(at(Time(time.as_millisecond())));
        }
        run().map(|run| at(run.run.created_at)).map_err(|error| match error.code {
            Code::NotFound => Error::invalid(format!("{typed:?} is neither a time nor a run"), EXAMPLES),
            _ => error,
        })
    }

    /// As [`Self::when`], for a flag that may have been left out.
    pub(super) fn since(&self, typed: Option<&str>) -> Result<When> {
        typed.map_or(Ok(When::default()), |typed| self.when(typed))
    }
}

/// A day alone means its start, except that `yesterday` is this time yesterday, as in git.
fn time_from(typed: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(exact) = typed.parse() {
        return Some(exact);
    }
    let lower = typed.to_lowercase();
    let words = lower.split_whitespace().filter(|word| *word != "at").collect::<Vec<_>>().join(" ");
    let yesterday = now.yesterday().ok()?;
    let on = |day: Date, time: civil::Time| now.time_zone().to_timestamp(day.to_datetime(time)).ok();
    match words.split_once(' ').unwrap_or((&words, "")) {
        ("now", "") => return Some(now.timestamp()),
        ("yesterday", "") => return Some(yesterday.timestamp()),
        ("yesterday", clock) => return on(yesterday.date(), clock_time(clock)?),
        ("today", "") => return on(now.date(), civil::Time::midnight()),
        ("today", clock) => return on(now.date(), clock_time(clock)?),
        (day, clock) if let (Ok(day), Some(clock)) = (day.parse(), clock_time(clock)) => {
            return on(day, clock);
        }
        _ => {}
    }
    // A time of day that is still to come today means yesterday's.
    if let Some(clock) = clock_time(&words) {
        return on(now.date(), clock).filter(|time| *time <= now.timestamp()).or(on(yesterday.date(), clock));
    }
    if let Ok(local) = typed.parse::<DateTime>() {
        return now.time_zone().to_timestamp(local).ok();
    }
    let counted = words
        .strip_prefix("an ")
        .or(words.strip_prefix("a "))
        .map_or(words.clone(), |unit| format!("1 {unit}"));
    Some(now.checked_sub(counted.parse::<Span>().ok()?.abs()).ok()?.timestamp())
}

fn clock_time(typed: &str) -> Option<civil::Time> {
    let typed = typed.replace(' ', "");
    ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"]
        .iter()
        .find_map(|format| civil::Time::strptime(format, &typed).ok())
}

#[test]
fn times_are_read_as_people_type_them() {
    let now: ZonedDateTime = "2030-03-05T15:00:00+01:00[+01:00]".parse().unwrap();
    let cases = [
        ("20m", "03-05 14:40"),
        ("2 hours ago", "03-05 13:00"),
        ("An Hour Ago", "03-05 14:00"),
        ("1h30m", "03-05 13:30"),
        ("3 days", "03-02 15:00"),
        ("14:30", "03-05 14:30"),
        ("9:05", "03-05 09:05"),
        ("23:30", "03-04 23:30"),
        ("2 PM", "03-05 14:00"),
        ("Yesterday", "03-04 15:00"),
        ("yesterday at 9:30", "03-04 09:30"),
        ("today", "03-05 00:00"),
        ("2030-03-01", "03-01 00:00"),
        ("2030-03-01 9:15", "03-01 09:15"),
        ("2030-03-01T08:15:00Z", "03-01 09:15"),
    ];
    for (typed, expected) in cases {
        let time = time_from(typed, &now)
            .map(|time| time.to_zoned_datetime(now.time_zone().clone()).strftime("%m-%d %H:%M").to_string());
        assert_eq!(time.as_deref(), Some(expected), "{typed}");
    }
    for typed in ["", "tidy", "25:00", "yesterday noonish", "2030-13-01"] {
        assert_eq!(time_from(typed, &now), None, "{typed}");
    }
}
