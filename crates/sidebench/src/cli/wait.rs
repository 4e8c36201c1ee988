//! `wait`.

use std::collections::HashSet;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use sidebench_store::{RunKind, RunStatus};

use super::naming::{Place, short};
use super::terminal::Printer;
use super::transcript::write_ending;
use super::which_run::announce;
use crate::api::operations::runs::{self, GetRun, ListRuns};

/// A command that is killed ends its run without an event, so this asks, and does not listen.
const PAUSE: Duration = Duration::from_millis(200);

pub(super) fn run(place: &Place, names: &[String], printer: &Printer) -> Result<ExitCode> {
    let mut awaited = Vec::new();
    for name in names {
        let named = place.runs(ListRuns { named: Some(name.clone()), ..ListRuns::default() })?;
        let live = Vec::from_iter(named.into_iter().filter(|details| !details.run.status.has_ended()));
        awaited.extend(if live.is_empty() { vec![place.run(name)?] } else { live });
    }
    let own = place.own_run()?.map(|details| details.run.id);
    if names.is_empty() {
        awaited = place.open_runs()?;
        // An MCP connection is a run for as long as its client is open.
        awaited.retain(|details| !details.run.status.has_ended() && details.run.kind != RunKind::Attached);
    }
    let mut seen = HashSet::new();
    awaited.retain(|details| Some(&details.run.id) != own.as_ref() && seen.insert(details.run.id.clone()));
    for details in &awaited {
        announce(details, printer);
    }
    let mut asking = HashSet::new();
    while awaited.iter().any(|details| !details.run.status.has_ended()) {
        thread::sleep(PAUSE);
        for details in awaited.iter_mut().filter(|details| !details.run.status.has_ended()) {
            *details = place.client.call(runs::GET, &GetRun::of(&details.run.id))?;
            let permission = details.pending_permission.as_ref().map(|it| &it.request_id);
            let request_id = permission.or(details.pending_question.as_ref().map(|it| &it.request_id));
            let is_new_question = request_id.is_some_and(|id| asking.insert(id.clone()));
            if is_new_question && !printer.json {
                anstream::eprintln!(
                    "Run {0} waits for your answer: sidebench runs --follow {0}",
                    short(&details.run.id)
                );
            }
        }
    }
    printer.print(&json!({ "runs": awaited }), |out| {
        if awaited.is_empty() {
            writeln!(out, "No run is at work.")?;
        }
        awaited.iter().try_for_each(|details| write_ending(out, details))
    })?;
    let have_completed = awaited.iter().all(|details| details.run.status == RunStatus::Completed);
    Ok(if have_completed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
