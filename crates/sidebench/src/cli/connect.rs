//! `connect`: shows what it would change in an agent's settings, asks, and changes it. An editor's it only prints.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;
use sidebench_text::{Labels, unified_diff};

use super::args::Connect;
use super::terminal::{BOLD, Printer, confirm, neutral, write_patch};
use crate::connect::{ConnectTarget, Connectable, Installation, SettingsFile};
use crate::daemon::Home;

#[derive(Serialize)]
struct FileChange {
    path: String,
    patch: String,
}

pub(super) fn run(home: &Home, args: &Connect, printer: &Printer) -> Result<ExitCode> {
    match args.agent {
        ConnectTarget::Agent(agent) => connect_agent(home, agent, args, printer),
        ConnectTarget::Editor(editor) => {
            ensure!(!args.remove, "an editor's settings are only printed, so take them out by hand");
            let settings = editor.settings(&installation(home)?);
            printer.print(&json!({ "settings": settings }), |out| write!(out, "{settings}"))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn connect_agent(home: &Home, agent: Connectable, args: &Connect, printer: &Printer) -> Result<ExitCode> {
    let name = agent.name();
    let connected = !args.remove;
    let files = files_of(home, agent)?;
    let mut changes: Vec<FileChange> = Vec::new();
    for file in &files {
        let revision = file.revise(connected)?;
        if revision.before != revision.after {
            let path = file.path.to_string_lossy();
            let [before, after] =
                [&revision.before, &revision.after].map(|text| text.as_deref().unwrap_or_default());
            let patch = unified_diff(before, after, Labels::same(&path), 1).text;
            changes.push(FileChange { path: path.into_owned(), patch });
        }
    }
    let state = if connected { "connected" } else { "not connected" };
    printer.print(&json!({ "agent": name, "connected": connected, "files": changes }), |out| {
        if changes.is_empty() {
            return writeln!(out, "Nothing to change: {name} is {state}.");
        }
        for change in &changes {
            writeln!(out, "{BOLD}{}{BOLD:#}", neutral(&change.path))?;
            write_patch(out, &change.patch)?;
        }
        Ok(())
    })?;
    if changes.is_empty() || args.consent.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    if args.consent.asks(printer) && !confirm("Make these changes?")? {
        anstream::eprintln!("Nothing was changed.");
        return Ok(ExitCode::FAILURE);
    }
    for file in &files {
        // The agent may have rewritten its file while the question was open.
        let revision = file.revise(connected)?;
        if revision.before != revision.after {
            file.write(&revision)?;
        }
    }
    match connected {
        _ if printer.json => {}
        true => anstream::println!(
            "\n{name} is connected. {}\nIt is protected in every folder that `sidebench open` has opened.",
            agent.next_step()
        ),
        false => anstream::println!("\n{name} is no longer connected."),
    }
    if connected && which::which(agent.program()).is_err() {
        anstream::eprintln!("{} is not on the PATH yet.", agent.program());
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn files_of(home: &Home, agent: Connectable) -> Result<Vec<SettingsFile>> {
    Ok(agent.files(&env::home_dir().context("there is no home folder")?, &installation(home)?))
}

/// This program's path. A link on the PATH is preferred, since it outlasts an upgrade that moves the binary.
pub(super) fn lasting_program() -> Result<String> {
    let own = env::current_exe()?.canonicalize()?;
    let linked = which::which("sidebench")
        .ok()
        .filter(|link| link.is_absolute() && link.canonicalize().is_ok_and(|real| real == own));
    Ok(linked.unwrap_or(own).to_string_lossy().into_owned())
}

fn installation(home: &Home) -> Result<Installation> {
    Ok(Installation {
        program: lasting_program()?,
        home: env::home_dir()
            .is_none_or(|user_home| home.path() != user_home.join(".sidebench"))
            .then(|| home.path().to_string_lossy().into_owned()),
    })
}
