//! `executors`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::Executors;
use super::client::items;
use super::terminal::{ADDED, BAD, BOLD, DIM, Printer, neutral, neutral_lines, spinner};
use super::{Client, text};

pub(super) fn run(client: &Client, command: Option<Executors>, printer: &Printer) -> Result<ExitCode> {
    let Some(Executors::Check { name }) = command else {
        let listed = client.call("executors::list", &json!({}))?;
        printer.print(&listed, |out| write_list(out, items(&listed["executors"])))?;
        return Ok(ExitCode::SUCCESS);
    };
    let waiting = spinner("Checking");
    let checked =
        client.call("executors::check", &json!({ "name": name, "root": client.workspace_here()? }))?;
    drop(waiting);
    printer.print(&checked, |out| write_check(out, &checked))?;
    Ok(if checked["ok"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_list(out: &mut dyn Write, executors: &[Value]) -> io::Result<()> {
    let width = executors.iter().map(|executor| text(&executor["name"]).len()).max().unwrap_or(0);
    for executor in executors {
        writeln!(
            out,
            "{BOLD}{:width$}{BOLD:#}  {}",
            text(&executor["name"]),
            neutral(text(&executor["description"]))
        )?;
    }
    writeln!(
        out,
        "{DIM}Choose one with `sidebench run --executor NAME`. Add others in config.toml, as [executors.NAME].{DIM:#}"
    )
}

fn write_check(out: &mut dyn Write, checked: &Value) -> io::Result<()> {
    let (name, problem) = (text(&checked["name"]), &checked["problem"]);
    match problem["message"].as_str() {
        None => writeln!(out, "{ADDED}Runs can start on {name}.{ADDED:#}")?,
        Some(message) => {
            writeln!(out, "{BAD}Runs cannot start on {name}:{BAD:#} {}", neutral_lines(message))?;
            writeln!(out, "{DIM}{}{DIM:#}", neutral(text(&problem["hint"])))?;
        }
    }
    for each in items(&checked["programs"]) {
        let (style, state) = if each["found"] == true { (ADDED, "found  ") } else { (DIM, "missing") };
        let install = each["install"]
            .as_str()
            .filter(|_| each["found"] == false)
            .map(|it| format!(": {}", neutral(it)));
        let [program, purpose] = ["program", "needed_for"].map(|field| neutral(text(&each[field])));
        writeln!(
            out,
            "  {style}{state}{style:#}  {program}, for {purpose}{DIM}{}{DIM:#}",
            install.unwrap_or_default()
        )?;
    }
    Ok(())
}
