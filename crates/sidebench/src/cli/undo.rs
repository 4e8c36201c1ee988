//! `undo` and `restore`: a preview, the questions that it raises, and the deed.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Consent, Restore, Undo};
use super::client::items;
use super::naming::{Place, paths, with_prefix};
use super::terminal::{BOLD, DIM, Printer, confirm, neutral, spinner, write_patch};
use super::text;

pub(super) fn undo(place: &Place, args: &Undo, printer: &Printer) -> Result<ExitCode> {
    let (mut request, run) = match &args.redo {
        Some(prefix) => {
            (json!({ "undo_id": earlier_undo(place, prefix)?, "paths": paths(&args.subject)? }), None)
        }
        None => place.select(&args.subject)?,
    };
    request["hunk_ids"] = json!((!args.hunk.is_empty()).then_some(&args.hunk));
    request["force"] = args.force.into();
    request["include_inferred"] = args.include_inferred.into();
    request["cancel"] = args.cancel.into();
    request["applied"] = args.applied.into();
    if let Some(run) = run.as_ref().filter(|run| run["review_root"] != run["root"] && !args.applied) {
        let rest = match run["worktree"]["applied_at"].is_null() {
            true => "",
            false => " What has been applied stays in the workspace; --applied takes that back.",
        };
        anstream::eprintln!("This is about the run's worktree.{rest}");
    }

    let mut question = "Undo this?".to_owned();
    if args.consent.asks(printer) {
        let preview = place.call("journal::undo", dry(&request))?;
        if items(&preview["files"]).iter().any(|file| items(&file["reasons"]).contains(&json!("inferred"))) {
            request["include_inferred"] = true.into();
            question =
                "Some of this is credited by timing alone, and might be your own work. Undo it all?".into();
        }
        if let Some(run) = run.filter(|run| run["ended_at"].is_null() && !args.cancel) {
            request["cancel"] = true.into();
            question =
                format!("{} is still running, and will be ended first. {question}", text(&run["title"]));
        }
    }
    carry_out(place, "journal::undo", &request, &args.consent, &question, printer)
}

pub(super) fn restore(place: &Place, args: &Restore, printer: &Printer) -> Result<ExitCode> {
    carry_out(
        place,
        "journal::restore",
        &json!({ "change_id": args.change }),
        &args.consent,
        "Restore this?",
        printer,
    )
}

impl Consent {
    pub(super) fn asks(&self, printer: &Printer) -> bool {
        !self.yes && !self.dry_run && printer.can_ask()
    }
}

fn carry_out(
    place: &Place,
    operation: &str,
    request: &Value,
    consent: &Consent,
    question: &str,
    printer: &Printer,
) -> Result<ExitCode> {
    let asks = consent.asks(printer);
    if consent.dry_run || asks {
        let preview = place.call(operation, dry(request))?;
        printer.print(&preview, |out| write_files(out, &preview, true))?;
        if consent.dry_run || items(&preview["files"]).is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        if !confirm(question)? {
            anstream::eprintln!("Nothing was changed.");
            return Ok(ExitCode::FAILURE);
        }
    }
    let working = spinner("Undoing");
    let done = place.call(operation, request.clone())?;
    drop(working);
    printer.print(&done, |out| {
        write_files(out, &done, !asks)?;
        match done["undo_id"].as_str() {
            Some(id) => writeln!(out, "{DIM}To take this back: sidebench undo --redo {id}{DIM:#}"),
            None if done["complete"] == true => Ok(()),
            None => writeln!(out, "Nothing was changed."),
        }
    })?;
    Ok(if done["complete"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn dry(request: &Value) -> Value {
    let mut request = request.clone();
    request["dry_run"] = true.into();
    request
}

/// The id of the undo that starts so, or of the newest.
fn earlier_undo(place: &Place, prefix: &str) -> Result<String> {
    let timeline = place.call("journal::timeline", json!({ "limit": 1000 }))?;
    let mut ids: Vec<&str> =
        items(&timeline["groups"]).iter().filter_map(|group| group["undo_id"].as_str()).collect();
    ids.dedup();
    match ids.first() {
        Some(newest) if prefix.is_empty() => Ok((*newest).into()),
        None => anyhow::bail!("nothing has been undone here lately"),
        Some(_) => Ok(with_prefix("undo", &ids, prefix, "sidebench log shows them.")?.into()),
    }
}

fn write_files(out: &mut dyn Write, undone: &Value, with_patches: bool) -> io::Result<()> {
    if items(&undone["files"]).is_empty() {
        writeln!(out, "There is nothing to take back.")?;
    }
    for file in items(&undone["files"]) {
        let fate = match file["moved_to"].as_str() {
            Some(to) => format!(", moved back to {}", neutral(to)),
            None if file["deleted"] == true => ", deleted".into(),
            None => String::new(),
        };
        writeln!(out, "{BOLD}{}{BOLD:#}  {}{fate}", neutral(text(&file["path"])), text(&file["outcome"]))?;
        for reason in items(&file["reasons"]) {
            let why = match text(reason) {
                "changed_since" => {
                    "Someone has changed part of it since, and that part stays. --force takes it out too."
                }
                "inferred" => {
                    "It is credited by timing alone, and might be your own work. --include-inferred undoes it."
                }
                "not_stored" => "Its content is not stored: it is secret, too large or forgotten.",
                "path_taken" => "Something else now has its name.",
                _ => "It could not be written.",
            };
            writeln!(out, "  {why}")?;
        }
        if with_patches {
            write_patch(out, text(&file["patch"]))?;
        }
    }
    Ok(())
}
