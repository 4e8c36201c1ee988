//! The command line. Apart from `serve`, every command is a client of the daemon.

mod acp;
mod args;
mod attention;
mod blame;
mod browser;
mod call;
mod canvas;
mod client;
mod commits;
mod companion;
mod connect;
mod definitions;
mod diff;
mod doctor;
mod drafts;
mod exec;
mod exec_launch;
mod executors;
mod follow;
mod history;
mod hook;
mod ide;
mod lifecycle;
mod lookup;
mod lsp;
mod naming;
mod options;
mod pager;
mod past;
mod patch;
mod question;
mod runs;
mod schedules;
mod service;
mod socket;
mod starting;
mod status;
mod supervise;
mod terminal;
mod token;
mod transcript;
mod trust;
mod undo;
mod wait;
mod when;
mod which_run;
mod worktrees;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
pub(crate) use args::Cli;
use args::Command;
use clap::{CommandFactory, Parser};
pub(crate) use client::Client;
pub(crate) use hook::agent_pid;
use serde_json::json;
use sidebench_error::Error;
use sidebench_store::DefinitionKind;

use self::naming::Place;
use self::terminal::{Printer, neutral_lines};
use crate::daemon::Home;

pub fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    match run(command, &Printer { json }) {
        Ok(code) => code,
        // The reader, such as `head`, has seen enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report(&error, json);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command, printer: &Printer) -> Result<ExitCode> {
    let home = Home::from_env()?;
    match command {
        Command::Open(args) => lifecycle::open(&home, &args, printer)?,
        Command::Serve(args) => lifecycle::serve(&home, &args)?,
        Command::Status => status::run(&home, printer)?,
        Command::Stop => lifecycle::stop(&home, printer)?,
        Command::Find(args) => return lookup::find(&Client::connect(&home)?, &args, printer),
        Command::Search(args) => return lookup::search(&Client::connect(&home)?, &args, printer),
        Command::Run(args) => return runs::launch(&Place::here(&home)?, args, printer),
        Command::Resume(args) => return runs::resume(&Place::here(&home)?, args, printer),
        Command::Answer(args) => question::answer(&Place::here(&home)?, &args, printer)?,
        Command::Options(args) => options::list(&Place::here(&home)?, args, printer)?,
        Command::Runs(args) => return runs::list(&Place::here(&home)?, &args, printer),
        Command::Cancel { run } => runs::cancel(&Place::here(&home)?, run.as_deref(), printer)?,
        Command::Wait { runs } => return wait::run(&Place::here(&home)?, &runs, printer),
        Command::Path { run } => worktrees::path(&Place::here(&home)?, &run, printer)?,
        Command::Apply(args) => return worktrees::apply(&Place::here(&home)?, &args, printer),
        Command::Discard(args) => worktrees::discard(&Place::here(&home)?, &args, printer)?,
        Command::Executors { command } => return executors::run(&Client::connect(&home)?, command, printer),
        Command::Ide(args) => ide::run(&home, &Place::here(&home)?, args, printer)?,
        Command::Canvas { command } => canvas::run(&home, command.unwrap_or(args::Canvas::List), printer)?,
        Command::Helper { assignment } => sidebench_executors::helper::serve(&assignment)?,
        Command::Attention(args) => attention::run(&Client::connect(&home)?, args, printer)?,
        Command::Playbook { command } => return definitions::playbook(&home, command, printer),
        Command::Agent { command } => {
            return definitions::run(&home, DefinitionKind::Agent, command, printer);
        }
        Command::Skill { command } => {
            return definitions::run(&home, DefinitionKind::Skill, command, printer);
        }
        Command::Schedule { command } => {
            return schedules::run(&Place::here(&home)?, command.map(|command| *command), printer);
        }
        Command::Companion { command } => companion::run(&home, command.map(|command| *command), printer)?,
        Command::Continue(args) => return companion::continue_work(&home, args, printer),
        Command::Connect(args) => return connect::run(&home, &args, printer),
        Command::Trust(args) => trust::run(&Client::connect(&home)?, &args, printer)?,
        Command::Service { command } => service::run(&home, command, printer)?,
        Command::Doctor => doctor::run(&home, printer)?,
        Command::Hook { agent, event } => hook::run(&home, agent, &event),
        Command::Supervise(args) => return Ok(supervise::run(args)),
        Command::Exec(args) => return exec::run(&home, args, printer),
        Command::Log(args) => history::log(&Place::here(&home)?, &args, printer)?,
        Command::Blame(args) => blame::run(&Place::here(&home)?, &args, printer)?,
        Command::Diff(args) => diff::run(&Place::here(&home)?, &args, printer)?,
        Command::Why { place } => commits::why(&Place::here(&home)?, &place, printer)?,
        Command::Commit(args) => return commits::commit(&Place::here(&home)?, &args, printer),
        Command::Notes { revisions } => commits::notes(&Place::here(&home)?, revisions, printer)?,
        Command::Show(args) => past::show(&Place::here(&home)?, &args, printer)?,
        Command::Rewind(args) => return undo::rewind(&Place::here(&home)?, &args, printer),
        Command::Forget(args) => return past::forget(&Place::here(&home)?, &args, printer),
        Command::Saved { file } => history::saved(&home, &file, printer)?,
        Command::Undo(args) => return undo::undo(&Place::here(&home)?, &args, printer),
        Command::Restore(args) => return undo::restore(&Place::here(&home)?, &args, printer),
        Command::Mcp { all } => crate::mcp::serve_stdio(home, all)?,
        Command::Lsp { .. } => return lsp::run(&home),
        Command::Acp(args) => return acp::run(&home, args),
        Command::Token(command) => token::run(&Client::connect(&home)?, command, printer)?,
        Command::Call(args) => call::run(&home, args, printer)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sidebench", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn report(error: &anyhow::Error, json: bool) {
    let coded = error.downcast_ref::<Error>();
    if json {
        let error =
            coded.cloned().unwrap_or_else(|| Error::invalid(format!("{error:#}"), "See sidebench --help."));
        anstream::eprintln!("{}", terminal::json_text(&json!({ "error": error })));
        return;
    }
    let bad = terminal::BAD;
    let dim = terminal::DIM;
    let code = coded.map(|error| format!("[{}]", terminal::name_of(&error.code))).unwrap_or_default();
    anstream::eprintln!("{bad}error{code}:{bad:#} {}", neutral_lines(&format!("{error:#}")));
    if let Some(hint) = coded.map(Error::advice).filter(|advice| !advice.is_empty()) {
        anstream::eprintln!("{dim}hint:{dim:#} {}", neutral_lines(hint));
    }
}
