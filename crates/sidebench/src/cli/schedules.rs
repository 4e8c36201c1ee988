//! `schedule`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, SpanRelativeTo};
use serde_json::{Value, json};
use sidebench_error::Error;

use super::args::{Schedule, ScheduleSettings, When};
use super::client::items;
use super::definitions::typed;
use super::follow::{Following, follow};
use super::naming::{Place, short, time_in, with_prefix};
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
            let mut request = request(place, settings, &Value::Null)?;
            ensure!(!request["trigger"].is_null(), "say when, with --cron, --every or --at");
            request["name"] = name.into();
            place.call("schedules::create", request)?
        }
        Schedule::Update { schedule, name, settings } => {
            let mut request = request(place, settings, find(all, &schedule)?)?;
            request["name"] = name.into();
            call("update", &schedule, request)?
        }
        Schedule::Enable { schedule } => call("enable", &schedule, json!({}))?,
        Schedule::Disable { schedule } => call("disable", &schedule, json!({}))?,
        Schedule::Delete { schedule } => call("delete", &schedule, json!({}))?,
        Schedule::History { schedule } => call("history", &schedule, json!({}))?,
        Schedule::Preview(when) => {
            let trigger = trigger(when, &Value::Null)?.context("say when, with --cron, --every or --at")?;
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
    match named[..] {
        [] => {}
        [only] => return Ok(only),
        _ => {
            let ids: Vec<_> = named.iter().map(|each| short(&each["id"])).collect();
            return Err(Error::invalid(
                format!("{} schedules are called {name:?}", ids.len()),
                format!("Give an id: {}.", ids.join(", ")),
            ));
        }
    }
    let ids: Vec<&str> = all.iter().map(|each| text(&each["id"])).collect();
    let id = with_prefix("schedule", &ids, name, "Give a name or an id. sidebench schedule lists them.")?;
    Ok(all.iter().find(|each| each["id"] == id).unwrap_or(&Value::Null))
}

/// `earlier` is the schedule so far.
fn request(place: &Place, settings: ScheduleSettings, earlier: &Value) -> Result<Value> {
    let ScheduleSettings { when, agent, playbook, prompt, args, limits, missed, overlap, max_runs } =
        settings;
    let mut launch = Value::from(earlier["launch"].as_object().cloned().unwrap_or_default());
    if agent.is_some() || playbook.is_some() {
        // A prompt suits any agent, but neither it nor arguments suit another playbook.
        if !playbook.as_deref().unwrap_or_default().eq_ignore_ascii_case(text(&launch["playbook"])) {
            (launch["prompt"], launch["args"]) = (Value::Null, Value::Null);
        }
        (launch["agent"], launch["playbook"]) = (json!(agent), json!(playbook));
    }
    for (name, value) in typed(place, text(&launch["playbook"]), &args)? {
        launch["args"][name] = value;
    }
    let mut request = json!({ "trigger": trigger(when, &earlier["trigger"])? });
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
            ("executor", json!(limits.executor)),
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

fn trigger(When { cron, timezone, every, at }: When, earlier: &Value) -> Result<Option<Value>> {
    if let Some(span) = every {
        let seconds = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_or(0, |it| it.as_secs());
        ensure!(seconds > 0, "--every takes a second or more, in units up to weeks. For months, use --cron");
        return Ok(Some(json!({ "every_s": seconds })));
    }
    if let Some(time) = at {
        let zone = timezone.as_deref().map_or(Ok(TimeZone::system()), TimeZone::get)?;
        return Ok(Some(json!({ "at": time_in(&zone, &time)? })));
    }
    if cron.is_none() && timezone.is_none() {
        return Ok(None);
    }
    let cron = cron.as_deref().or(earlier["cron"].as_str()).context("--timezone goes with --cron or --at")?;
    Ok(Some(json!({ "cron": cron, "timezone": timezone.as_deref().or(earlier["timezone"].as_str()) })))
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
        Some((_, times)) => {
            times.iter().try_for_each(|time| writeln!(out, "{}", local_time(time)))?;
            writeln!(out, "{DIM}By this machine's clock.{DIM:#}")
        }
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
        true if schedule["max_runs"]
            .as_u64()
            .is_some_and(|most| schedule["fired"].as_u64() >= Some(most)) =>
        {
            "at its cap".into()
        }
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
    let settings = settings_of(schedule);
    if !settings.is_empty() {
        writeln!(out, "  {DIM}{}{DIM:#}", neutral(&settings.join(" ")))?;
    }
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

/// What differs from the defaults, as it would be typed.
fn settings_of(schedule: &Value) -> Vec<String> {
    let launch = &schedule["launch"];
    let flags = [
        ("prompt", &launch["prompt"]),
        ("permissions", &launch["permissions"]),
        ("timeout", &launch["timeout_s"]),
        ("missed", &schedule["missed"]),
        ("overlap", &schedule["overlap"]),
        ("max-runs", &schedule["max_runs"]),
    ];
    let set =
        flags.into_iter().filter(|(flag, value)| !value.is_null() && (*flag == "prompt" || *value != "skip"));
    let args =
        launch["args"].as_object().into_iter().flatten().map(|(name, value)| format!("{name}={value}"));
    args.chain(set.map(|(flag, value)| format!("--{flag} {value}"))).collect()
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
