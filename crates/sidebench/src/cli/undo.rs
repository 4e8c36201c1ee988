//! `undo` and `restore`: a preview, the questions that it raises, and the deed.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Consent, Restore, Undo};
use super::client::items;
use super::naming::{Place, paths, with_prefix};
use super::terminal::{BOLD, DIM, Printer, ask, confirm, neutral, spinner, write_patch};
use super::text;
use super::worktrees::write_warnings;

const UNDO_QUESTION: &str = "Undo this?";

pub(super) fn undo(place: &Place, args: &Undo, printer: &Printer) -> Result<ExitCode> {
    let (mut request, run) = match &args.redo {
        Some(prefix) => {
            (json!({ "undo_id": earlier_undo(place, prefix)?, "paths": paths(&args.subject)? }), None)
        }
        None => place.select(&args.subject)?,
    };
    request["hunk_ids"] = json!((!args.hunk.is_empty()).then_some(&args.hunk));
    request["partial"] = args.partial.into();
    request["force"] = args.force.into();
    request["include_inferred"] = args.include_inferred.into();
    request["cancel"] = args.cancel.into();
    request["applied"] = args.applied.into();
    if run.as_ref().is_some_and(|run| run["review_root"] != run["root"] && !args.applied) {
        anstream::eprintln!("This is about the run's worktree.");
    }

    let mut question = UNDO_QUESTION.to_owned();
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
    let mut request = request.clone();
    if consent.dry_run || asks {
        let preview = place.call(operation, dry(&request))?;
        printer.print(&preview, |out| {
            write_files(out, &preview, true)?;
            if consent.dry_run && preview["held_back"] == true {
                write_ways_on(out, &preview)
            } else {
                Ok(())
            }
        })?;
        if consent.dry_run || items(&preview["files"]).is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        let mut goes_on = true;
        if preview["held_back"] == true {
            match choose(&preview)? {
                Some(choice) => request[choice] = true.into(),
                None => goes_on = false,
            }
            if request["force"] == true {
                let forced = place.call(operation, dry(&request))?;
                printer.print(&forced, |out| write_files(out, &forced, true))?;
            }
        }
        // Choosing the part that was shown is consent to it, unless more is at stake.
        let is_agreed =
            request["partial"] == true && preview["held_back"] == true && question == UNDO_QUESTION;
        if !goes_on || !is_agreed && !confirm(question)? {
            anstream::eprintln!("Nothing was changed.");
            return Ok(ExitCode::FAILURE);
        }
    }
    let working = spinner("Undoing");
    let done = place.call(operation, request)?;
    drop(working);
    printer.print(&done, |out| {
        write_files(out, &done, !asks && done["held_back"] != true)?;
        match done["undo_id"].as_str() {
            Some(id) => writeln!(out, "{DIM}To take this back: sidebench undo --redo {id}{DIM:#}"),
            None if done["complete"] == true => Ok(()),
            None if done["held_back"] == true => write_ways_on(out, &done),
            None => writeln!(out, "Nothing was changed."),
        }
    })?;
    Ok(if done["complete"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether `partial` would write anything, and whether `force` would do more.
fn ways_on(undone: &Value) -> (bool, bool) {
    let files = || items(&undone["files"]).iter().chain(items(&undone["workspace_files"]));
    let was_changed = |file: &Value| items(&file["reasons"]).contains(&json!("changed_since"));
    (files().any(|file| file["changed"] == true), files().any(was_changed))
}

/// The field of the request that the person chose.
fn choose(preview: &Value) -> io::Result<Option<&'static str>> {
    let (has_rest, can_force) = ways_on(preview);
    let answer = match (has_rest, can_force) {
        (true, true) => {
            ask("Take out only the rest (p), or all of it with what others wrote in it (f)?", "p/f/N")?
        }
        (true, false) => ask("Take out only the rest (p)?", "p/N")?,
        (false, true) => ask("Take it out with what others wrote in it (f)?", "f/N")?,
        (false, false) => return Ok(None),
    };
    Ok(match answer.as_str() {
        "p" | "partial" if has_rest => Some("partial"),
        "f" | "force" if can_force => Some("force"),
        _ => None,
    })
}

fn write_ways_on(out: &mut dyn Write, undone: &Value) -> io::Result<()> {
    let (has_rest, can_force) = ways_on(undone);
    writeln!(
        out,
        "Nothing was changed{}.",
        if has_rest { ", since only a part can be taken back" } else { "" }
    )?;
    if has_rest {
        writeln!(out, "  --partial  takes out the rest")?;
    }
    if can_force {
        writeln!(out, "  --force    takes out all of it, with what others wrote in it")?;
    }
    Ok(())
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
    let held_back = undone["held_back"] == true;
    for (field, whose) in [("files", ""), ("workspace_files", " in the workspace")] {
        for file in items(&undone[field]) {
            write_file(out, file, whose, held_back)?;
            if with_patches {
                write_patch(out, text(&file["patch"]))?;
            }
        }
    }
    write_warnings(out, undone)
}

fn write_file(out: &mut dyn Write, file: &Value, whose: &str, held_back: bool) -> io::Result<()> {
    let outcome = match text(&file["outcome"]) {
        "reverted" if file["changed"] != true => "already reverted",
        "reverted" if held_back => "could be reverted",
        "partial" if held_back => "could be reverted in part",
        other => other,
    };
    let fate = match file["moved_to"].as_str() {
        Some(to) => format!(", moved back to {}", neutral(to)),
        None if file["deleted"] == true => ", deleted".into(),
        None => String::new(),
    };
    let staging = if file["unstaged"] == true { ", unstaged" } else { "" };
    writeln!(out, "{BOLD}{}{BOLD:#}{whose}  {outcome}{fate}{staging}", neutral(text(&file["path"])))?;
    for reason in items(&file["reasons"]) {
        let why = match text(reason) {
            "changed_since" => "Someone has changed part of it since.",
            "elsewhere" => &format!("The work is not here, but in {}.", neutral(text(&file["elsewhere"]))),
            "inferred" => {
                "It is credited by timing alone, and might be your own work. --include-inferred undoes it."
            }
            "not_stored" => "Its content is not stored: it is secret, too large or forgotten.",
            "path_taken" => "Something else now has its name.",
            _ => "It could not be written.",
        };
        writeln!(out, "  {why}")?;
    }
    Ok(())
}
