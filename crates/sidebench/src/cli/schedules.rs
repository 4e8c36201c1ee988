//! `schedule`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, SpanRelativeTo};
use serde_json::json;
use sidebench_error::Error;
use sidebench_runs::LaunchRequest;
use sidebench_runs::schedules::{CreateSchedule, PreviewRequest, Schedule, UpdateSchedule};
use sidebench_store::{Firing, Time, Trigger};

use super::args::{self, ScheduleSettings, When};
use super::definitions::playbook_arguments;
use super::follow::{Following, follow};
use super::naming::{Place, short, short_if_any, time_in, variant, with_prefix};
use super::runs::set_limits;
use super::terminal::{BAD, BOLD, DIM, Printer, local_time, name_of, neutral, words_for};
use super::trust;
use crate::api::Nothing;
use crate::api::operations::schedules::{self as api, Named};

const NO_TRIGGER: &str = "say when, with --cron, --every or --at";

pub(super) fn run(place: &Place, command: Option<args::Schedule>, printer: &Printer) -> Result<ExitCode> {
    let client = &place.client;
    match command.unwrap_or(args::Schedule::List) {
        args::Schedule::List => {
            let listed = place.call(api::LIST, &Nothing {})?;
            printer.print(&listed, |out| write_list(out, &listed.schedules))?;
        }
        args::Schedule::Add { name, settings } => {
            let settings = read_settings(place, settings, None)?;
            let request = CreateSchedule {
                idempotency_key: None,
                name,
                trigger: settings.trigger.context(NO_TRIGGER)?,
                launch: settings.launch.unwrap_or_default(),
                root: None,
                missed: settings.missed.unwrap_or_default(),
                overlap: settings.overlap.unwrap_or_default(),
                max_runs: settings.max_runs,
            };
            print(printer, &place.call(api::CREATE, &request)?)?;
        }
        args::Schedule::Update { schedule, name, settings } => {
            let earlier = find(place, &schedule)?;
            let settings = read_settings(place, settings, Some(&earlier))?;
            print(
                printer,
                &client
                    .call(api::UPDATE, &UpdateSchedule { schedule_id: earlier.row.id, name, ..settings })?,
            )?;
        }
        args::Schedule::Enable { schedule } => {
            print(printer, &client.call(api::ENABLE, &named(place, &schedule)?)?)?
        }
        args::Schedule::Disable { schedule } => {
            print(printer, &client.call(api::DISABLE, &named(place, &schedule)?)?)?
        }
        args::Schedule::Delete { schedule } => {
            printer.print(&client.call(api::DELETE, &named(place, &schedule)?)?, |out| {
                writeln!(out, "Deleted.")
            })?;
        }
        args::Schedule::History { schedule } => {
            let history = client.call(api::HISTORY, &named(place, &schedule)?)?;
            printer.print(&history, |out| write_history(out, &history.firings))?;
        }
        args::Schedule::Preview(when) => {
            let request = PreviewRequest {
                trigger: trigger(when, None)?.context(NO_TRIGGER)?,
                after: None,
                count: None,
            };
            let preview = client.call(api::PREVIEW, &request)?;
            printer.print(&preview, |out| write_times(out, &preview.times))?;
        }
        args::Schedule::Run { schedule } => {
            let request = named(place, &schedule)?;
            let run = trust::offering(place, printer, || client.call(api::TRIGGER, &request))?;
            return follow(place, &run, Following::Own, printer);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn named(place: &Place, name: &str) -> Result<Named> {
    Ok(Named { schedule_id: find(place, name)?.row.id })
}

/// The schedule with this name, or whose id starts so.
fn find(place: &Place, name: &str) -> sidebench_error::Result<Schedule> {
    let all = place.call(api::LIST, &Nothing {})?.schedules;
    let (mut same_name, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|schedule| schedule.row.name == name);
    if same_name.len() > 1 {
        let ids: Vec<String> = same_name.iter().map(|schedule| short(&schedule.row.id)).collect();
        let message = format!("{} schedules are called {name:?}", ids.len());
        return Err(Error::invalid(message, format!("Give an id: {}.", ids.join(", "))));
    }
    let hint = "Give a name or an id. sidebench schedule lists them.";
    same_name
        .pop()
        .map_or_else(|| with_prefix("schedule", others, |schedule| &schedule.row.id, name, hint), Ok)
}

/// The flags as an update of `earlier`, with no id or name.
fn read_settings(
    place: &Place,
    settings: ScheduleSettings,
    earlier: Option<&Schedule>,
) -> Result<UpdateSchedule> {
    let ScheduleSettings { when, agent, playbook, prompt, args, limits, missed, overlap, max_runs } =
        settings;
    let mut launch = earlier.map(|earlier| earlier.launch.clone()).unwrap_or_default();
    if agent.is_some() || playbook.is_some() {
        // A prompt suits any agent, but neither it nor arguments suit another playbook.
        if !playbook.as_deref().unwrap_or_default().eq_ignore_ascii_case(playbook_of(&launch)) {
            launch.prompt = None;
            launch.args = None;
        }
        launch.agent = agent;
        launch.playbook = playbook;
    }
    if !args.is_empty() {
        let arguments = playbook_arguments(place, playbook_of(&launch), &args)?;
        launch.args.get_or_insert_default().extend(arguments);
    }
    launch.prompt = prompt.or(launch.prompt);
    set_limits(&mut launch, &limits)?;
    Ok(UpdateSchedule {
        trigger: trigger(when, earlier.map(|earlier| &earlier.row.trigger))?,
        launch: Some(launch),
        missed: missed.as_deref().map(variant).transpose()?,
        overlap: overlap.as_deref().map(variant).transpose()?,
        max_runs,
        ..UpdateSchedule::default()
    })
}

fn playbook_of(launch: &LaunchRequest) -> &str {
    launch.playbook.as_deref().unwrap_or_default()
}

fn trigger(When { cron, timezone, every, at }: When, earlier: Option<&Trigger>) -> Result<Option<Trigger>> {
    if let Some(span) = every {
        let seconds =
            span.to_duration(SpanRelativeTo::days_are_24_hours()).map_or(0, |length| length.as_secs());
        ensure!(seconds > 0, "--every takes a second or more, in units up to weeks. For months, use --cron");
        let seconds = seconds.try_into().ok().context("--every is too long")?;
        return Ok(Some(Trigger { every_s: Some(seconds), ..Trigger::default() }));
    }
    if let Some(time) = at {
        let zone = timezone.as_deref().map_or(Ok(TimeZone::system()), TimeZone::get)?;
        return Ok(Some(Trigger { at: Some(time_in(&zone, &time)?), ..Trigger::default() }));
    }
    if cron.is_none() && timezone.is_none() {
        return Ok(None);
    }
    let earlier = earlier.cloned().unwrap_or_default();
    let cron = cron.or(earlier.cron).context("--timezone goes with --cron or --at")?;
    Ok(Some(Trigger { cron: Some(cron), timezone: timezone.or(earlier.timezone), ..Trigger::default() }))
}

fn print(printer: &Printer, schedule: &Schedule) -> io::Result<()> {
    printer.print(schedule, |out| write_schedule(out, schedule))
}

fn write_list(out: &mut dyn Write, schedules: &[Schedule]) -> io::Result<()> {
    if schedules.is_empty() {
        writeln!(out, "There are no schedules here. Make one with `sidebench schedule add`.")?;
    }
    for schedule in schedules {
        write_schedule(out, schedule)?;
    }
    Ok(())
}

fn write_history(out: &mut dyn Write, firings: &[Firing]) -> io::Result<()> {
    if firings.is_empty() {
        writeln!(out, "It has not been due yet.")?;
    }
    for firing in firings {
        writeln!(out, "{}", describe(firing))?;
    }
    Ok(())
}

fn write_times(out: &mut dyn Write, times: &[Time]) -> io::Result<()> {
    if times.is_empty() {
        return writeln!(out, "That is never due.");
    }
    for time in times {
        writeln!(out, "{}", local_time(*time))?;
    }
    writeln!(out, "{DIM}By this machine's clock.{DIM:#}")
}

fn write_schedule(out: &mut dyn Write, schedule: &Schedule) -> io::Result<()> {
    let Schedule { row, launch, last, problem } = schedule;
    let when = match &row.trigger {
        Trigger { cron: Some(cron), timezone: Some(zone), .. } => format!("{cron} {zone}"),
        Trigger { cron: Some(cron), .. } => cron.clone(),
        Trigger { every_s: Some(seconds), .. } => {
            format!("every {:#}", SignedDuration::from_secs((*seconds).into()))
        }
        _ => "once".into(),
    };
    let next = match row.next_fire_at {
        Some(time) => format!("next at {}", local_time(time)),
        None if !row.enabled => "disabled".into(),
        None if row.max_runs.is_some_and(|most| row.fired >= most) => "at its cap".into(),
        None => "finished".into(),
    };
    let what = neutral(launch.playbook.as_deref().or(launch.agent.as_deref()).unwrap_or_default());
    writeln!(
        out,
        "{}  {BOLD}{}{BOLD:#}  {what}, {}  {next}",
        short(&row.id),
        neutral(&row.name),
        neutral(&when)
    )?;
    let settings = settings_of(schedule);
    if !settings.is_empty() {
        writeln!(out, "  {DIM}{}{DIM:#}", neutral(&settings.join(" ")))?;
    }
    if let Some(last) = last {
        writeln!(out, "  {DIM}Last:{DIM:#} {}", describe(last))?;
    }
    if let Some(problem) = problem {
        writeln!(
            out,
            "  {BAD}It cannot start:{BAD:#} {}. {}",
            neutral(&problem.message),
            neutral(problem.advice())
        )?;
    }
    Ok(())
}

/// What differs from the defaults, as it would be typed.
fn settings_of(Schedule { row, launch, .. }: &Schedule) -> Vec<String> {
    let mut words = Vec::new();
    for (name, value) in launch.args.iter().flatten() {
        words.push(format!("{name}={value}"));
    }
    // As JSON, a text gets quotes.
    let flags = [
        ("prompt", json!(launch.prompt)),
        ("permissions", json!(launch.permissions)),
        ("timeout", json!(launch.timeout_s)),
        ("missed", json!((row.missed != Default::default()).then_some(row.missed))),
        ("overlap", json!((row.overlap != Default::default()).then_some(row.overlap))),
        ("max-runs", json!(row.max_runs)),
    ];
    words.extend((launch.trace == Some(false)).then(|| "--no-trace".into()));
    for (flag, value) in flags {
        if !value.is_null() {
            words.push(format!("--{flag} {value}"));
        }
    }
    words
}

fn describe(firing: &Firing) -> String {
    let time = local_time(firing.due_at.unwrap_or(firing.at));
    match firing.run_status {
        Some(status) => {
            format!("{time}  run {}, {}", short_if_any(firing.run_id.as_ref()), words_for(status))
        }
        None => {
            let why = firing.reason.as_ref().map_or("", |reason| &reason.message);
            format!("{time}  {}: {}", name_of(firing.outcome), neutral(why))
        }
    }
}
