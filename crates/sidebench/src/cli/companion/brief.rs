//! `continue`: the brief, and an agent that goes on from it.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use sidebench_error::Code;

use crate::cli::args::Continue;
use crate::cli::naming::Place;
use crate::cli::terminal::{DIM, Printer, neutral};
use crate::cli::{Client, runs, text};
use crate::daemon::Home;

/// Outside any workspace it is about the one that the person was in last.
pub(in crate::cli) fn continue_work(home: &Home, args: Continue, printer: &Printer) -> Result<ExitCode> {
    let client = Client::connect(home)?;
    let root = match client.current_workspace() {
        Err(error) if error.code == Code::RootRequired => None,
        root => Some(root?),
    };
    let brief = client.call("episodes::continue", &json!({ "root": root }))?;
    if let Some(agent) = args.agent {
        let task = if args.prompt.is_empty() {
            "Continue what I was doing.".into()
        } else {
            runs::prompt(&args.prompt)?
        };
        let request = json!({ "agent": agent, "prompt": format!("{task}\n\n{}", text(&brief["text"])) });
        let place = Place { client, root: text(&brief["root"]).into() };
        return runs::launch_with(&place, request, &args.limits, args.detach, printer);
    }
    printer.print(&brief, |out| {
        text(&brief["text"]).lines().try_for_each(|line| {
            let style = if line.starts_with('[') { DIM } else { anstyle::Style::new() };
            writeln!(out, "{style}{}{style:#}", neutral(line))
        })
    })?;
    if printer.can_ask() {
        let recording = if brief["last_active_at"].is_null() {
            " `sidebench companion` sets up your editor."
        } else {
            ""
        };
        anstream::eprintln!(
            "\n{DIM}`sidebench continue AGENT` has an agent go on from here.{recording}{DIM:#}"
        );
    }
    Ok(ExitCode::SUCCESS)
}
