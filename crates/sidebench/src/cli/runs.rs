//! `run`, `resume`, `runs` and `cancel`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use sidebench_executors::own_environment;
use sidebench_runs::{CancelRequest, LaunchRequest, ResumeRequest, RunDetails, WorkState};
use sidebench_store::{Permissions, RunKind, RunStatus, WorkStatus};

use super::args::{Limits, Resume, Run, Runs};
use super::client::POLL;
use super::follow::{Following, follow};
use super::naming::{Place, absolute, files_written, short, variant};
use super::terminal::{
    DIM, PATH, Printer, column_width, local_time, name_of, neutral, neutral_lines, spinner, words_for,
};
use super::transcript::{count_of_files, style_of, write_ending};
use super::which_run::{RunPart, announce, part_named};
use super::{trust, worktrees};
use crate::api::operations::runs::{self as api, GetRun, ListRuns};

pub(super) fn launch(place: &Place, args: Run, printer: &Printer) -> Result<ExitCode> {
    let request = LaunchRequest {
        agent: Some(args.agent),
        prompt: Some(prompt(&args.prompt)?),
        name: args.name,
        images: args.extras.images()?,
        options: args.extras.options()?,
        unattended: args.unattended,
        ..LaunchRequest::default()
    };
    launch_with(place, request, &args.limits, args.detach, printer)
}

pub(super) fn launch_with(
    place: &Place,
    mut request: LaunchRequest,
    limits: &Limits,
    detach: bool,
    printer: &Printer,
) -> Result<ExitCode> {
    set_limits(&mut request, limits)?;
    request.cwd = place.cwd()?;
    // A script that allows everything expects never to be waited for.
    request.unattended |= request.permissions == Some(Permissions::All) && !io::stdin().is_terminal();
    // The agent gets this terminal's keys and PATH, and not those that the daemon happened to start with.
    request.env = Some(own_environment());
    let run = trust::offering(place, printer, || {
        let _copying = limits.executor.as_ref().map(|_| spinner("Copying the workspace"));
        place.call(api::LAUNCH, &request)
    })?;
    started(place, &run, detach, printer)
}

/// A limit that was not given stays as it is.
pub(super) fn set_limits(request: &mut LaunchRequest, limits: &Limits) -> Result<()> {
    request.permissions = limits.permissions.as_deref().map(variant).transpose()?.or(request.permissions);
    request.executor = limits.executor.clone().or(request.executor.take());
    request.timeout_s = limits.timeout.or(request.timeout_s);
    request.trace = limits.no_trace.then_some(false).or(request.trace);
    Ok(())
}

pub(super) fn resume(place: &Place, args: Resume, printer: &Printer) -> Result<ExitCode> {
    let run = place.only_run(&args.run, |it| it.run.kind == RunKind::Launched && !it.run.is_discarded())?;
    announce(&run, printer);
    let has_steps_left = run.steps.iter().any(|step| step.status != WorkStatus::Completed);
    let prompt =
        if args.prompt.is_empty() && !has_steps_left { "Go on.".into() } else { prompt(&args.prompt)? };
    let request = ResumeRequest {
        images: args.extras.images()?,
        options: args.extras.options()?,
        cwd: place.cwd()?,
        steer: args.steer,
        prompt_only: args.prompt_only,
        env: Some(own_environment()),
        ..ResumeRequest::of(run.run.id, prompt)
    };
    let run = trust::offering(place, printer, || place.client.call(api::RESUME, &request))?;
    if args.steer {
        let id = short(&run.run.id);
        printer.print(&run, |out| {
            writeln!(out, "Run {id} has it. Follow it with `sidebench runs --follow {id}`.")
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    started(place, &run, args.detach, printer)
}

pub(super) fn list(place: &Place, args: &Runs, printer: &Printer) -> Result<ExitCode> {
    if let Some(name) = &args.run {
        let how = if args.follow { Following::Watch } else { Following::Glance };
        let run = place.run(name)?;
        announce(&run, printer);
        if let Some(command) = run.run.command.as_ref().filter(|_| !printer.json) {
            anstream::println!("{PATH}${PATH:#} {}", neutral_lines(command));
        }
        return follow(place, &run, how, printer);
    }
    let path = args.path.as_deref().map(absolute).transpose()?;
    let listed = place
        .call(api::LIST, &ListRuns { path, work: true, limit: Some(args.limit), ..ListRuns::default() })?;
    printer.print(&listed, |out| write_table(out, &listed.runs))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn cancel(place: &Place, name: Option<&str>, printer: &Printer) -> Result<()> {
    let is_live =
        |details: &RunDetails| !details.run.status.has_ended() || !details.run.background.is_empty();
    let chosen = match name {
        Some(name) => part_named(name, false, |name| place.only_run(name, is_live))?,
        None => RunPart::of(place.only_open_run(is_live)?.context("no run is under way here")?, false),
    };
    chosen.announce(printer);
    let request = CancelRequest { run_id: chosen.run_id(), invocation_id: chosen.invocation_id() };
    let mut run = place.client.call(api::CANCEL, &request)?;
    let waiting = spinner("Waiting for it to stop");
    while run.run.status == RunStatus::Cancelling {
        std::thread::sleep(POLL * 5);
        run = place.client.call(api::GET, &GetRun::of(&run.run.id))?;
    }
    drop(waiting);
    Ok(printer.print(&run, |out| write_ending(out, &run))?)
}

fn started(place: &Place, run: &RunDetails, detach: bool, printer: &Printer) -> Result<ExitCode> {
    if !detach {
        return follow(place, run, Following::Own, printer);
    }
    printer.print(run, |out| writeln!(out, "{}", run.run.id))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn prompt(words: &[String]) -> io::Result<String> {
    if words == ["-"] { io::read_to_string(io::stdin()) } else { Ok(words.join(" ")) }
}

fn write_table(out: &mut dyn Write, runs: &[RunDetails]) -> io::Result<()> {
    if runs.is_empty() {
        return writeln!(out, "There are no runs here. Start one with `sidebench run AGENT PROMPT`.");
    }
    write_rows(out, "", runs)
}

pub(super) fn write_rows(out: &mut dyn Write, indent: &str, runs: &[RunDetails]) -> io::Result<()> {
    let width = column_width(runs.iter().map(agent_or_kind));
    for details @ RunDetails { run, .. } in runs {
        let style = style_of(run.status);
        let files = match files_written(details) {
            0 => String::new(),
            count => format!("  {}", count_of_files(count)),
        };
        let work = match details.work {
            Some(WorkState::Committed) => ", committed",
            Some(WorkState::Undone) => ", undone",
            Some(WorkState::Elsewhere) => ", no longer in the files",
            Some(WorkState::Uncommitted) | None => "",
        };
        let background = if run.background.is_empty() { "" } else { "  at work in the background" };
        write!(out, "{indent}{}  {DIM}{}{DIM:#}  ", short(&run.id), local_time(run.created_at))?;
        write!(out, "{style}{:11}{style:#}  {:width$}  ", words_for(run.status), agent_or_kind(details))?;
        writeln!(
            out,
            "{}{DIM}{files}{work}{background}{}{DIM:#}",
            neutral(&run.title),
            worktrees::label(details)
        )?;
    }
    Ok(())
}

fn agent_or_kind(RunDetails { run, .. }: &RunDetails) -> String {
    run.agent.as_deref().map_or_else(|| name_of(run.kind), neutral)
}
