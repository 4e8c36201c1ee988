//! The times at which a trigger is due.

use croner::Cron;
use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Time, Trigger};

const MAX_PREVIEWED: usize = 100;
const MAX_CRON_BYTES: usize = 500;

pub(super) enum Times {
    Cron(Box<Cron>, TimeZone),
    /// Counted in milliseconds from a time that is one of them.
    Every {
        step: i64,
        from: Time,
    },
    At(Time),
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    pub trigger: Trigger,
    /// The default is now.
    pub after: Option<Time>,
    /// The default is 5, and the most 100.
    pub count: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Preview {
    pub times: Vec<Time>,
}

pub fn preview(now: Time, PreviewRequest { trigger, after, count }: &PreviewRequest) -> Result<Preview> {
    let after = after.unwrap_or(now);
    let times = Times::of(trigger, after)?;
    let upcoming = std::iter::successors(times.next_after(after), |last| times.next_after(*last));
    Ok(Preview { times: upcoming.take(count.unwrap_or(5).min(MAX_PREVIEWED)).collect() })
}

impl Times {
    /// An interval is counted from `start`.
    pub(super) fn of(trigger: &Trigger, start: Time) -> Result<Self> {
        match trigger {
            Trigger { cron: Some(pattern), timezone, every_s: None, at: None } => {
                let zone = timezone
                    .as_deref()
                    .map_or(Ok(TimeZone::system()), |name| TimeZone::get(name.trim()))
                    .map_err(|_| {
                        Error::invalid(
                            format!("there is no time zone {:?}", timezone.as_deref().unwrap_or_default()),
                            "Use an IANA name, such as Europe/Berlin.",
                        )
                    })?;
                let cron = if pattern.len() <= MAX_CRON_BYTES {
                    parse(pattern.trim()).map_err(|error| match error {
                        CronError::ComponentError(why) | CronError::InvalidPattern(why) => why,
                        other => other.to_string(),
                    })
                } else {
                    Err(format!("it is over {MAX_CRON_BYTES} bytes"))
                };
                let hint = "Give the minute, hour, day of the month, month and day of the week, as in \"30 2 * * 1-5\".";
                Ok(Self::Cron(
                    Box::new(cron.map_err(|why| Error::invalid(format!("cron: {why}"), hint))?),
                    zone,
                ))
            }
            Trigger { cron: None, timezone: None, every_s: Some(seconds @ 1..), at: None } => {
                Ok(Self::Every { step: i64::from(*seconds) * 1000, from: start })
            }
            Trigger { cron: None, timezone: None, every_s: None, at: Some(at) } => Ok(Self::At(*at)),
            _ => Err(Error::invalid(
                "the trigger is not clear",
                "Send one of cron (with or without timezone), every_s (1 or more) and at.",
            )
            .for_people("Give a cron expression, an interval of at least a second, or one time.")),
        }
    }

    pub(super) fn next_after(&self, time: Time) -> Option<Time> {
        let next = match self {
            Self::Cron(cron, zone) => {
                let whole_second = Timestamp::from_second(time.0.div_euclid(1000)).ok()?;
                let next =
                    cron.find_next_occurrence(&whole_second.to_zoned_datetime(zone.clone()), false).ok()?;
                Time(next.timestamp().as_millisecond())
            }
            Self::Every { step, from } => Time(time.0 + step - (time.0 - from.0).rem_euclid(*step)),
            Self::At(at) => *at,
        };
        (next > time && Timestamp::from_millisecond(next.0).is_ok()).then_some(next)
    }
}

/// A pattern fires a repeated hour once, and a skipped one when it is over. One that fires more often than hourly keeps
/// its pace instead, unless it names each of its times.
fn parse(pattern: &str) -> Result<Cron, CronError> {
    let with = |rule| CronParser::builder().fixed_time_rule(rule).build().parse(pattern);
    let cron = with(FixedTimeRule::All)?;
    let times_an_hour = cron.pattern.minutes.values().len() * cron.pattern.seconds.values().len();
    if times_an_hour > 1 { with(FixedTimeRule::NoWildcard) } else { Ok(cron) }
}
