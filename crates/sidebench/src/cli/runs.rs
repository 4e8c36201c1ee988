//! `run`, `resume`, `runs` and `cancel`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::args::{Limits, Resume, Run, Runs};
use super::client::{POLL, items};
use super::follow::{Following, follow};
use super::naming::{Place, absolute, short};
use super::terminal::{DIM, Printer, local_time, neutral, spinner};
use super::transcript::{status_of, write_ending};
use super::{text, trust};

pub(super) fn launch(place: &Place, args: Run, printer: &Printer) -> Result<ExitCode> {
    let request = json!({ "agent": args.agent, "prompt": prompt(&args.prompt)? });
    launch_with(place, request, &args.limits, args.detach, printer)
}

pub(super) fn launch_with(
    place: &Place,
    mut request: Value,
    limits: &Limits,
    detach: bool,
    printer: &Printer,
) -> Result<ExitCode> {
    (request["permissions"], request["timeout_s"], request["env"]) =
        (json!(limits.permissions), json!(limits.timeout), environment());
    request["executor"] = json!(limits.executor);
    let launch = || {
        let _copying = limits.executor.as_ref().map(|_| spinner("Copying the workspace"));
        place.call("runs::launch", request.clone())
    };
    let run = trust::offering(place, printer, launch)?;
    started(place, &run, detach, printer)
}

pub(super) fn resume(place: &Place, args: Resume, printer: &Printer) -> Result<ExitCode> {
    let run = place.run(Some(&args.run))?;
    let has_steps_left = items(&run["steps"]).iter().any(|step| step["status"] != "completed");
    let prompt =
        if args.prompt.is_empty() && !has_steps_left { "Go on.".into() } else { prompt(&args.prompt)? };
    let request = json!({ "run_id": run["id"], "prompt": prompt, "env": environment() });
    let run = trust::offering(place, printer, || place.client.call("runs::resume", &request))?;
    started(place, &run, args.detach, printer)
}

pub(super) fn list(place: &Place, args: &Runs, printer: &Printer) -> Result<ExitCode> {
    if let Some(name) = &args.run {
        return follow(
            place,
            &place.run(Some(name))?,
            if args.follow { Following::Watch } else { Following::Glance },
            printer,
        );
    }
    let path = args.path.as_deref().map(absolute).transpose()?;
    let listed = place.call("runs::list", json!({ "path": path, "limit": args.limit }))?;
    printer.print(&listed, |out| match items(&listed["runs"]) {
        [] => writeln!(out, "There are no runs here. Start one with `sidebench run AGENT PROMPT`."),
        runs => write_table(out, runs),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn cancel(place: &Place, name: Option<&str>, printer: &Printer) -> Result<()> {
    let listed = place.call("runs::list", json!({ "limit": 500 }))?;
    let live: Vec<&Value> = items(&listed["runs"]).iter().filter(|run| run["ended_at"].is_null()).collect();
    let titled: Vec<&Value> = live
        .iter()
        .copied()
        .filter(|run| name.is_none_or(|name| run["title"] == name || run["agent"] == name))
        .collect();
    let run = match (&titled[..], name) {
        ([only], _) => (*only).clone(),
        ([], Some(name)) => place.run(Some(name))?,
        ([], None) => bail!("no run is under way here"),
        (several, _) => bail!(
            "that could be {}; give one of those ids",
            several.iter().map(|run| short(&run["id"])).collect::<Vec<_>>().join(" or ")
        ),
    };
    let request = json!({ "run_id": run["id"] });
    let mut run = place.client.call("runs::cancel", &request)?;
    let waiting = spinner("Waiting for it to stop");
    while run["status"] == "cancelling" {
        std::thread::sleep(POLL * 5);
        run = place.client.call("runs::get", &request)?;
    }
    drop(waiting);
    Ok(printer.print(&run, |out| write_ending(out, &run))?)
}

fn started(place: &Place, run: &Value, detach: bool, printer: &Printer) -> Result<ExitCode> {
    if !detach {
        return follow(place, run, Following::Own, printer);
    }
    printer.print(run, |out| writeln!(out, "{}", text(&run["id"])))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn prompt(words: &[String]) -> io::Result<String> {
    if words == ["-"] { io::read_to_string(io::stdin()) } else { Ok(words.join(" ")) }
}

/// The agent gets this terminal's keys and PATH, and not those that the daemon happened to start with.
fn environment() -> Value {
    let unicode = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(unicode).collect()
}

fn write_table(out: &mut dyn Write, runs: &[Value]) -> io::Result<()> {
    let who = |run: &Value| neutral(run["agent"].as_str().unwrap_or(text(&run["kind"])));
    let width = runs.iter().map(|run| who(run).chars().count()).max().unwrap_or(0);
    runs.iter().try_for_each(|run| {
        let (style, status) = status_of(run);
        let written = items(&run["files"]).iter().filter(|file| file["access"] == "write").count();
        let files = match written {
            0 => String::new(),
            1 => "  1 file".into(),
            _ => format!("  {written} files"),
        };
        let files = files + &super::worktrees::whereabouts(run);
        write!(
            out,
            "{}  {DIM}{}{DIM:#}  {style}{status:11}{style:#}  ",
            short(&run["id"]),
            local_time(&run["created_at"])
        )?;
        writeln!(out, "{:width$}  {}{DIM}{files}{DIM:#}", who(run), neutral(text(&run["title"])))
    })
}
