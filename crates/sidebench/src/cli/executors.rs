//! `executors`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use sidebench_executors::{Checked, ListedExecutor};

use super::Client;
use super::args::Executors;
use super::terminal::{ADDED, BAD, BOLD, DIM, Printer, column_width, neutral, neutral_lines, spinner};
use crate::api::Nothing;
use crate::api::operations::executors::{self as api, CheckExecutor};

pub(super) fn run(client: &Client, command: Option<Executors>, printer: &Printer) -> Result<ExitCode> {
    let Some(Executors::Check { name }) = command else {
        let listed = client.call(api::LIST, &Nothing {})?;
        printer.print(&listed, |out| write_list(out, &listed.executors))?;
        return Ok(ExitCode::SUCCESS);
    };
    let waiting = spinner("Checking");
    let checked = client.call_in(client.workspace_here()?.as_deref(), api::CHECK, &CheckExecutor { name })?;
    drop(waiting);
    printer.print(&checked, |out| write_check(out, &checked))?;
    Ok(if checked.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_list(out: &mut dyn Write, executors: &[ListedExecutor]) -> io::Result<()> {
    let width = column_width(executors.iter().map(|executor| &executor.name));
    for executor in executors {
        writeln!(out, "{BOLD}{:width$}{BOLD:#}  {}", executor.name, neutral(&executor.description))?;
    }
    writeln!(
        out,
        "{DIM}Choose one with `sidebench run --executor NAME`. Add others in config.toml, as [executors.NAME].{DIM:#}"
    )
}

fn write_check(out: &mut dyn Write, Checked { name, problem, programs, .. }: &Checked) -> io::Result<()> {
    match problem {
        None => writeln!(out, "{ADDED}Runs can start on {name}.{ADDED:#}")?,
        Some(problem) => {
            writeln!(out, "{BAD}Runs cannot start on {name}:{BAD:#} {}", neutral_lines(&problem.message))?;
            writeln!(out, "{DIM}{}{DIM:#}", neutral(problem.advice()))?;
        }
    }
    for program in programs {
        let (style, state) = if program.found { (ADDED, "found  ") } else { (DIM, "missing") };
        write!(
            out,
            "  {style}{state}{style:#}  {}, for {}",
            neutral(&program.program),
            neutral(&program.needed_for)
        )?;
        match &program.install {
            Some(install) if !program.found => writeln!(out, "{DIM}: {}{DIM:#}", neutral(install))?,
            _ => writeln!(out)?,
        }
    }
    Ok(())
}
