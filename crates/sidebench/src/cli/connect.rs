//! `connect`: shows what it would change in an agent's settings, asks, and changes it.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;
use sidebench_text::{Labels, unified_diff};

use super::args::Connect;
use super::terminal::{BOLD, Printer, confirm, neutral, write_patch};
use crate::connect::{Connectable, Installation, SettingsFile};
use crate::daemon::Home;

#[derive(Serialize)]
struct FileChange {
    path: String,
    patch: String,
}

pub(super) fn run(home: &Home, args: &Connect, printer: &Printer) -> Result<ExitCode> {
    let name = args.agent.name();
    let connected = !args.remove;
    let files = files_of(home, args.agent)?;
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
            args.agent.next_step()
        ),
        false => anstream::println!("\n{name} is no longer connected."),
    }
    if connected && which::which(args.agent.program()).is_err() {
        anstream::eprintln!("{} is not on the PATH yet.", args.agent.program());
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn files_of(home: &Home, agent: Connectable) -> Result<Vec<SettingsFile>> {
    let user_home = env::home_dir().context("there is no home folder")?;
    let own = env::current_exe()?.canonicalize()?;
    // A link on the PATH outlasts an upgrade that moves the binary.
    let linked = which::which("sidebench")
        .ok()
        .filter(|link| link.is_absolute() && link.canonicalize().is_ok_and(|real| real == own));
    let installation = Installation {
        program: linked.unwrap_or(own).to_string_lossy().into_owned(),
        home: (home.path() != user_home.join(".sidebench"))
            .then(|| home.path().to_string_lossy().into_owned()),
    };
    Ok(agent.files(&user_home, &installation))
}
