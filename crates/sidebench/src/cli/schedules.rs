//! `schedule`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, SpanRelativeTo, Timestamp};
use serde_json::{Value, json};

use super::args::{Schedule, ScheduleSettings, When};
use super::client::items;
use super::definitions::typed;
use super::follow::{Following, follow};
use super::naming::{Place, short, with_prefix};
use super::terminal::{BAD, BOLD, DIM, Printer, local_time, neutral};
use super::{text, trust};

pub(super) fn run(place: &Place, command: Option<Schedule>, printer: &Printer) -> Result<ExitCode> {
    let listed = place.call("schedules::list", json!({}))?;
    let all = items(&listed["schedules"]);
    let call = |verb: &str, name: &str, mut request: Value| {
        request["schedule_id"] = find(all, name)?["id"].clone();
        place.client.call(&format!("schedules::{verb}"), &request)
    };
    let answer = match command.unwrap_or(Schedule::List) {
        Schedule::List => listed.clone(),
        Schedule::Add { name, settings } => {
            let mut request = request(place, settings, json!({}))?;
            ensure!(!request["trigger"].is_null(), "say when, with --cron, --every or --at");
            request["name"] = name.into();
            place.call("schedules::create", request)?
        }
        Schedule::Update { schedule, name, settings } => {
            let mut request = request(place, settings, find(all, &schedule)?["launch"].clone())?;
            request["name"] = name.into();
            call("update", &schedule, request)?
        }
        Schedule::Enable { schedule } => call("enable", &schedule, json!({}))?,
        Schedule::Disable { schedule } => call("disable", &schedule, json!({}))?,
        Schedule::Delete { schedule } => call("delete", &schedule, json!({}))?,
        Schedule::History { schedule } => call("history", &schedule, json!({}))?,
        Schedule::Preview(when) => {
            let trigger = trigger(when)?.context("say when, with --cron, --every or --at")?;
            place.client.call("schedules::preview", &json!({ "trigger": trigger }))?
        }
        Schedule::Run { schedule } => {
            let run = trust::offering(place, printer, || call("trigger", &schedule, json!({})))?;
            return follow(place, &run, Following::Own, printer);
        }
    };
    printer.print(&answer, |out| write_answer(out, &answer))?;
    Ok(ExitCode::SUCCESS)
}

fn find<'a>(all: &'a [Value], name: &str) -> sidebench_error::Result<&'a Value> {
    let named: Vec<&Value> = all.iter().filter(|each| each["name"] == name).collect();
    if let [only] = named[..] {
        return Ok(only);
    }
    let ids: Vec<&str> = all.iter().map(|each| text(&each["id"])).collect();
    let id = with_prefix(
        "schedule",
        &ids,
        name,
        "Give a name that only one has, or an id. sidebench schedule lists them.",
    )?;
    Ok(all.iter().find(|each| each["id"] == id).unwrap_or(&Value::Null))
}

/// `launch` is what the schedule launches so far.
fn request(place: &Place, settings: ScheduleSettings, mut launch: Value) -> Result<Value> {
    let ScheduleSettings { when, agent, playbook, prompt, arg, limits, missed, overlap, max_runs } = settings;
    if agent.is_some() || playbook.is_some() {
        (launch["agent"], launch["playbook"], launch["args"]) = (json!(agent), json!(playbook), Value::Null);
    }
    for (name, value) in typed(place, text(&launch["playbook"]), &arg)? {
        launch["args"][name] = value;
    }
    let mut request = json!({ "trigger": trigger(when)? });
    let set = |object: &mut Value, fields: &[(&str, Value)]| {
        fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(name, value)| object[name] = value.clone());
    };
    set(
        &mut launch,
        &[
            ("prompt", json!(prompt)),
            ("permissions", json!(limits.permissions)),
            ("timeout_s", json!(limits.timeout)),
        ],
    );
    set(
        &mut request,
        &[
            ("launch", launch),
            ("missed", json!(missed)),
            ("overlap", json!(overlap)),
            ("max_runs", json!(max_runs)),
        ],
    );
    Ok(request)
}

fn trigger(When { cron, timezone, every, at }: When) -> Result<Option<Value>> {
    Ok(match (cron, every, at) {
        (Some(cron), ..) => Some(json!({ "cron": cron, "timezone": timezone })),
        (_, Some(span), _) => {
            Some(json!({ "every_s": span.to_duration(SpanRelativeTo::days_are_24_hours())?.as_secs() }))
        }
        (_, _, Some(time)) => {
            let local = |_| TimeZone::system().to_timestamp(time.parse::<DateTime>()?);
            let at = time
                .parse::<Timestamp>()
                .or_else(local)
                .with_context(|| format!("{time:?} is not a time such as \"2030-01-31 09:00\""))?;
            Some(json!({ "at": at }))
        }
        _ => None,
    })
}

fn write_answer(out: &mut dyn Write, answer: &Value) -> io::Result<()> {
    let list = ["schedules", "firings", "times"]
        .into_iter()
        .find_map(|name| Some((name, answer[name].as_array()?.as_slice())));
    match list {
        Some(("schedules", [])) => {
            writeln!(out, "There are no schedules here. Make one with `sidebench schedule add`.")
        }
        Some(("schedules", all)) => all.iter().try_for_each(|schedule| write_schedule(out, schedule)),
        Some(("firings", [])) => writeln!(out, "It has not been due yet."),
        Some(("firings", all)) => all.iter().try_for_each(|firing| writeln!(out, "{}", describe(firing))),
        Some((_, [])) => writeln!(out, "That is never due."),
        Some((_, times)) => times.iter().try_for_each(|time| writeln!(out, "{}", local_time(time))),
        None if answer["deleted"] == true => writeln!(out, "Deleted."),
        None => write_schedule(out, answer),
    }
}

fn write_schedule(out: &mut dyn Write, schedule: &Value) -> io::Result<()> {
    let (trigger, launch) = (&schedule["trigger"], &schedule["launch"]);
    let when = match (trigger["cron"].as_str(), trigger["every_s"].as_i64()) {
        (Some(cron), _) => format!("{cron} {}", text(&trigger["timezone"])).trim_end().into(),
        (_, Some(seconds)) => format!("every {:#}", SignedDuration::from_secs(seconds)),
        _ => "once".into(),
    };
    let next = match schedule["next_fire_at"].is_null() {
        false => format!("next at {}", local_time(&schedule["next_fire_at"])),
        true if schedule["enabled"] == false => "disabled".into(),
        true => "finished".into(),
    };
    let (name, what) =
        (text(&schedule["name"]), launch["playbook"].as_str().unwrap_or(text(&launch["agent"])));
    writeln!(
        out,
        "{}  {BOLD}{}{BOLD:#}  {}, {}  {next}",
        short(&schedule["id"]),
        neutral(name),
        neutral(what),
        neutral(&when)
    )?;
    if !schedule["last"].is_null() {
        writeln!(out, "  {DIM}Last:{DIM:#} {}", describe(&schedule["last"]))?;
    }
    let problem = &schedule["problem"];
    problem["message"].as_str().map_or(Ok(()), |message| {
        writeln!(
            out,
            "  {BAD}It cannot start:{BAD:#} {}. {}",
            neutral(message),
            neutral(text(&problem["hint"]))
        )
    })
}

fn describe(firing: &Value) -> String {
    let time = local_time(if firing["due_at"].is_null() { &firing["at"] } else { &firing["due_at"] });
    match firing["run_status"].as_str() {
        Some(status) => format!("{time}  run {}, {}", short(&firing["run_id"]), status.replace('_', " ")),
        None => {
            format!("{time}  {}: {}", text(&firing["outcome"]), neutral(text(&firing["reason"]["message"])))
        }
    }
}
