//! `continue`: the brief, and an agent that goes on from it.

use std::process::ExitCode;

use anyhow::Result;
use sidebench_runs::LaunchRequest;

use crate::api::operations::episodes;
use crate::cli::args::Continue;
use crate::cli::naming::Place;
use crate::cli::terminal::{DIM, Printer, neutral};
use crate::cli::{Client, runs};
use crate::daemon::Home;

/// Outside any workspace, it is about the one that the person was in last.
pub(in crate::cli) fn continue_work(home: &Home, args: Continue, printer: &Printer) -> Result<ExitCode> {
    let client = Client::connect(home)?;
    let brief =
        client.call(episodes::CONTINUE, &episodes::Continue { root: client.current_workspace_if_any()? })?;
    if let Some(agent) = args.agent {
        let task = if args.prompt.is_empty() {
            "Continue what I was doing.".into()
        } else {
            runs::prompt(&args.prompt)?
        };
        let prompt = format!("{task}\n\n{}", brief.text);
        let request = LaunchRequest { agent: Some(agent), prompt: Some(prompt), ..LaunchRequest::default() };
        return runs::launch_with(
            &Place { client, root: brief.root },
            request,
            &args.limits,
            args.detach,
            printer,
        );
    }
    printer.print(&brief, |out| {
        for line in brief.text.lines() {
            let style = if line.starts_with('[') { DIM } else { anstyle::Style::new() };
            writeln!(out, "{style}{}{style:#}", neutral(line))?;
        }
        Ok(())
    })?;
    if printer.can_ask() {
        let setup =
            if brief.last_active_at.is_none() { " `sidebench companion` sets up your editor." } else { "" };
        anstream::eprintln!("\n{DIM}`sidebench continue AGENT` has an agent go on from here.{setup}{DIM:#}");
    }
    Ok(ExitCode::SUCCESS)
}
