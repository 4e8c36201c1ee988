//! The companion's state, and what to do next.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use sidebench_companion::{CompanionStatus, Mode, Policy, Reason};
use sidebench_error::Code;
use sidebench_store::{CaptureState, Pairing, Source};

use super::apps::editor_named;
use super::policy::{self, write_row};
use crate::api::Nothing;
use crate::api::operations::companion as api;
use crate::cli::Client;
use crate::cli::terminal::{BAD, BOLD, DIM, Printer, local_time, name_of, neutral, words_for};

#[derive(Serialize)]
struct Overview {
    #[serde(flatten)]
    status: CompanionStatus,
    policy: Option<Policy>,
}

pub(super) fn show(client: &Client, printer: &Printer) -> Result<()> {
    print(client, client.call(api::STATUS, &Nothing {})?, printer)
}

pub(super) fn print(client: &Client, status: CompanionStatus, printer: &Printer) -> Result<()> {
    let policy = match client.call(api::POLICY, &Nothing {}) {
        // An agent may not read the policy, and the status itself tells of a damaged one.
        Err(error) if matches!(error.code, Code::Forbidden | Code::Unavailable) => None,
        policy => Some(policy?),
    };
    let overview = Overview { status, policy };
    Ok(printer.print(&overview, |out| write_overview(out, &overview))?)
}

fn write_overview(out: &mut dyn Write, Overview { status, policy }: &Overview) -> io::Result<()> {
    writeln!(out, "{BOLD}The companion is {}.{BOLD:#}", summary(status))?;
    for trouble in status.error.iter().chain(&status.port_note) {
        writeln!(out, "{BAD}Note:{BAD:#} {}", neutral(trouble))?;
    }
    write_row(out, "Paired", &Vec::from_iter(status.pairings.iter().map(describe_pairing)), "nothing")?;
    if let Some(policy) = policy {
        policy::write(out, policy)?;
    }
    if !status.unknown_apps.is_empty() {
        write_row(out, "Refused", &Vec::from_iter(status.unknown_apps.iter().map(|app| app.id.clone())), "")?;
    }
    if status.stored > 0 || !status.dropped.is_empty() {
        write_row(out, "Stored", &[format!("{} since the daemon started", status.stored)], "")?;
        let dropped = status.dropped.iter().map(|(cause, count)| format!("{count} {}", words_for(cause)));
        write_row(out, "Dropped", &Vec::from_iter(dropped), "none")?;
    }
    match next_step(status, policy.as_ref()) {
        Some(next) => writeln!(out, "{DIM}Next: {}{DIM:#}", neutral(&next)),
        None => Ok(()),
    }
}

/// The words that follow "The companion is".
pub(in crate::cli) fn summary(status: &CompanionStatus) -> &'static str {
    match status.reason {
        Some(Reason::CaptureDisabled) => "off",
        Some(Reason::CapturePaused) => "paused",
        Some(Reason::CaptureNotOwned) => "not recording, because another daemon of yours does",
        None if status.error.is_none() => "on",
        _ => "on, but cannot record",
    }
}

/// The command that brings the companion closer to recording.
pub(in crate::cli) fn next_step(status: &CompanionStatus, policy: Option<&Policy>) -> Option<String> {
    let allows_no_app = policy.is_some_and(|policy| policy.apps.is_empty());
    let allows_no_workspace = policy
        .is_some_and(|policy| policy.workspaces.mode == Mode::Selected && policy.workspaces.roots.is_empty());
    let command = match (status.pairings.first(), status.unknown_apps.first()) {
        (None, _) => "install".into(),
        (_, Some(app)) if allows_no_app => format!("allow {}", app.id),
        (Some(pairing), _) if allows_no_app => match editor_named(&pairing.name) {
            Some(editor) => format!("allow {}", editor.command()),
            None if pairing.kind == Source::Browser => "allow browser".into(),
            None => "allow APP".into(),
        },
        _ if status.capture != CaptureState::On => "on".into(),
        _ if allows_no_workspace => "workspaces DIR".into(),
        _ => return None,
    };
    Some(format!("sidebench companion {command}"))
}

fn describe_pairing(pairing: &Pairing) -> String {
    let state = match pairing.waiting_until {
        Some(until) => format!("waiting for the editor until {}", local_time(until)),
        None if pairing.scopes.is_empty() => name_of(pairing.kind),
        None => Vec::from_iter(pairing.scopes.iter().map(name_of)).join(", "),
    };
    format!("{} ({state})", pairing.name)
}
