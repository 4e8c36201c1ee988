//! `apply` and `discard`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::args::{Apply, Discard};
use super::client::items;
use super::naming::{Place, absolute, short};
use super::terminal::{BAD, BOLD, DIM, Printer, confirm, neutral, spinner, write_patch};
use super::text;

pub(super) fn apply(place: &Place, args: &Apply, printer: &Printer) -> Result<ExitCode> {
    let run = match &args.run {
        Some(name) => place.run(Some(name))?,
        None => {
            let listed = place.call("runs::list", json!({ "limit": 500 }))?;
            // Only a dry run knows of an apply that was undone, or of the person's own edits there.
            let has_more = |run: &&Value| {
                let preview = || {
                    place.call(
                        "runs::apply",
                        json!({ "run_id": run["id"], "dry_run": true, "as_reported": true }),
                    )
                };
                run["worktree"].is_object() && preview().is_ok_and(|it| !items(&it["files"]).is_empty())
            };
            let newest = items(&listed["runs"]).iter().find(has_more);
            newest.cloned().context(
                "no run here has changes to apply; start one with `sidebench run --executor worktree`",
            )?
        }
    };
    let paths = (!args.path.is_empty())
        .then(|| args.path.iter().map(|path| absolute(path)).collect::<Result<Vec<_>, _>>());
    let paths = paths.transpose()?;
    let call = |dry_run: bool| {
        place.call("runs::apply", json!({ "run_id": run["id"], "paths": paths, "dry_run": dry_run }))
    };
    let status =
        |answer: &Value| if answer["conflict"] == true { ExitCode::FAILURE } else { ExitCode::SUCCESS };

    let asks = args.consent.asks(printer);
    if args.consent.dry_run || asks {
        let preview = call(true)?;
        printer.print(&preview, |out| write_files(out, &preview, true, paths.is_some()))?;
        if args.consent.dry_run || preview["conflict"] == true || items(&preview["files"]).is_empty() {
            return Ok(status(&preview));
        }
        if !confirm("Apply this?")? {
            anstream::eprintln!("Nothing was changed.");
            return Ok(ExitCode::FAILURE);
        }
    }
    let working = spinner("Applying");
    let done = call(false)?;
    drop(working);
    printer.print(&done, |out| {
        write_files(out, &done, false, paths.is_some())?;
        if done["applied"] != true || items(&done["files"]).is_empty() {
            return Ok(());
        }
        let id = short(&run["id"]);
        match paths {
            None => writeln!(out, "{DIM}Take it back with `sidebench undo {id}`, or remove the worktree with `sidebench discard {id}`.{DIM:#}"),
            Some(_) => writeln!(out, "{DIM}Any other changes stay in the worktree.{DIM:#}"),
        }
    })?;
    Ok(status(&done))
}

pub(super) fn discard(place: &Place, args: &Discard, printer: &Printer) -> Result<()> {
    let run = place.only_run(&args.run)?;
    let working = spinner("Discarding");
    let done = place.call("runs::discard", json!({ "run_id": run["id"], "force": args.force }))?;
    drop(working);
    Ok(printer.print(&done, |out| {
        writeln!(out, "Run {} is discarded. Its transcript stays.", short(&run["id"]))?;
        write_warnings(out, &done)
    })?)
}

pub(super) fn write_warnings(out: &mut dyn Write, answer: &Value) -> io::Result<()> {
    items(&answer["warnings"])
        .iter()
        .try_for_each(|it| writeln!(out, "{BAD}warning:{BAD:#} {}", neutral(text(it))))
}

fn awaits_apply(run: &Value) -> bool {
    run["review_root"] != run["root"] && run["files"][0]["access"] == "write"
}

/// For a list of runs. Empty for one that works in the workspace itself.
pub(super) fn whereabouts(run: &Value) -> String {
    let worktree = &run["worktree"];
    let state = match worktree {
        Value::Null => return String::new(),
        _ if !worktree["discarded_at"].is_null() => ", discarded".into(),
        _ if worktree["kept_because"].is_string() => {
            format!(", kept: {}", neutral(text(&worktree["kept_because"])))
        }
        _ if awaits_apply(run) => ", to apply".into(),
        _ if !worktree["applied_at"].is_null() => ", applied".into(),
        _ => String::new(),
    };
    format!("  [{}{state}]", neutral(text(&run["executor"])))
}

fn write_files(out: &mut dyn Write, answer: &Value, with_patches: bool, is_narrowed: bool) -> io::Result<()> {
    write_warnings(out, answer)?;
    if items(&answer["files"]).is_empty() {
        writeln!(out, "There is nothing to apply{}.", if is_narrowed { " at those paths" } else { "" })?;
    }
    for file in items(&answer["files"]).iter().filter(|file| answer["conflict"] == file["conflict"]) {
        write!(out, "{BOLD}{}{BOLD:#}  ", neutral(text(&file["path"])))?;
        if let Some(reason) = file["reason"].as_str() {
            writeln!(out, "{BAD}conflict:{BAD:#} {}", explain(reason))?;
            write_patch(out, text(&file["conflict_patch"]))?;
            continue;
        }
        let from = file["from"].as_str().map(|from| format!(" from {}", neutral(from))).unwrap_or_default();
        let merged = if file["merged"] == true { ", merged with the workspace's changes" } else { "" };
        let last = if file["undoable"] == false { ", which cannot be undone" } else { "" };
        writeln!(out, "{}{from}{merged}{last}", text(&file["kind"]))?;
        write_patch(out, if with_patches { text(&file["patch"]) } else { "" })?;
    }
    answer["hint"].as_str().map_or(Ok(()), |hint| writeln!(out, "{DIM}{hint}{DIM:#}"))
}

fn explain(reason: &str) -> &'static str {
    match reason {
        "same_lines" => "both changed the same lines",
        "both_created" => "both created it",
        "both_moved" => "both moved it",
        "deleted_in_workspace" => "it was deleted in the workspace",
        "deleted_by_run" => "the run deleted it, and it was changed in the workspace",
        "path_taken" => "something else has its name",
        "read_only" => "it is read-only in the workspace",
        _ => "both changed it, and it cannot be merged",
    }
}
