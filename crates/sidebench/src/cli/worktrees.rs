//! `apply`, `discard` and `path`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sidebench_journal::{Applied, AppliedFile, ApplyRequest, ConflictReason, Settlement, Side};
use sidebench_runs::{DiscardRequest, RunDetails};
use sidebench_store::Run;

use super::args::{Apply, Discard};
use super::naming::{Place, absolute_paths, short};
use super::terminal::{
    BAD, BOLD, DIM, Printer, confirm, name_of, neutral, spinner, write_patch, write_warnings,
};
use super::which_run::{announce, has_work_to_apply};
use crate::api::operations::runs as api;

pub(super) fn apply(place: &Place, args: &Apply, printer: &Printer) -> Result<ExitCode> {
    let none = "no run here has changes to apply; start one with `sidebench run --executor worktree`";
    let chosen = match &args.run {
        Some(name) => place.only_run(name, has_work_to_apply)?,
        None => place.only_open_run(has_work_to_apply)?.context(none)?,
    };
    announce(&chosen, printer);
    let run_id = chosen.run.id;
    let mut request = ApplyRequest {
        run_id,
        paths: absolute_paths(&args.path)?,
        join: args.join,
        settlements: settlements(args)?,
        dry_run: true,
        as_reported: false,
        expected_stamps: None,
        texts: false,
    };
    let is_narrowed = request.paths.is_some();
    if args.consent.dry_run || !args.consent.yes {
        let mut preview = place.call(api::APPLY, &request)?;
        let asks = args.consent.asks(printer);
        if asks && only_touches(&preview) {
            printer.print(&preview, |out| {
                write_files(out, &Applied { hint: None, ..preview.clone() }, true, is_narrowed)
            })?;
            if !confirm("Keep both?")? {
                anstream::eprintln!("Nothing was changed.");
                return Ok(ExitCode::FAILURE);
            }
            request.join = true;
            preview = place.call(api::APPLY, &request)?;
        }
        let needs_consent = asks || preview.branch_change.is_some();
        if args.consent.dry_run || needs_consent {
            printer.print(&preview, |out| write_files(out, &preview, true, is_narrowed))?;
            if args.consent.dry_run || preview.conflict || preview.files.is_empty() {
                return Ok(exit_code(&preview));
            }
            let question = match &preview.branch_change {
                Some(change) => format!("Apply this on {}?", change.to),
                None => "Apply this?".into(),
            };
            if !asks || !confirm(&question)? {
                let advice = if asks { "" } else { " To apply on this branch, add --yes." };
                anstream::eprintln!("Nothing was changed.{advice}");
                return Ok(ExitCode::FAILURE);
            }
            request.expected_stamps = Some(preview.files.into_iter().map(|file| file.stamp).collect());
        }
    }
    let working = spinner("Applying");
    let done = place.call(api::APPLY, &ApplyRequest { dry_run: false, ..request })?;
    drop(working);
    printer.print(&done, |out| {
        write_files(out, &done, false, is_narrowed)?;
        if !done.applied || done.files.iter().all(is_left_as_it_is) {
            return Ok(());
        }
        if is_narrowed {
            return writeln!(out, "{DIM}Any other changes stay in the worktree.{DIM:#}");
        }
        let id = short(&done.run_id);
        writeln!(
            out,
            "{DIM}Take it back with `sidebench undo {id}`, or remove the worktree with `sidebench discard {id}`.{DIM:#}"
        )
    })?;
    Ok(exit_code(&done))
}

fn settlements(args: &Apply) -> Result<Vec<Settlement>> {
    let mut settlements = Vec::new();
    for (side, files) in [(Side::Workspace, &args.keep_mine), (Side::Run, &args.take_theirs)] {
        for path in absolute_paths(files)?.unwrap_or_default() {
            settlements.push(Settlement { path, keep: Some(side), content: None });
        }
    }
    Ok(settlements)
}

fn only_touches(answer: &Applied) -> bool {
    let mut reasons = answer.files.iter().filter_map(|file| file.reason).peekable();
    reasons.peek().is_some() && reasons.all(|reason| reason == ConflictReason::Touching)
}

fn exit_code(answer: &Applied) -> ExitCode {
    if answer.conflict { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub(super) fn discard(place: &Place, args: &Discard, printer: &Printer) -> Result<()> {
    let run_id = place.only_run(&args.run, |it| it.run.worktree.is_some() && !it.run.is_discarded())?.run.id;
    let working = spinner("Discarding");
    let done = place.call(api::DISCARD, &DiscardRequest { run_id, force: args.force })?;
    drop(working);
    Ok(printer.print(&done, |out| {
        writeln!(out, "Run {} is discarded. Its transcript stays.", short(&done.run_id))?;
        write_warnings(out, &done.warnings)
    })?)
}

pub(super) fn path(place: &Place, name: &str, printer: &Printer) -> Result<()> {
    let details = place.run(name)?;
    announce(&details, printer);
    let folder = folder_of(&details.run)?;
    Ok(printer.print(&json!({ "run_id": details.run.id, "path": folder }), |out| {
        writeln!(out, "{}", neutral(folder))
    })?)
}

pub(super) fn folder_of(run: &Run) -> Result<&str> {
    ensure!(!run.is_discarded(), "the worktree of run {} was discarded", short(&run.id));
    Ok(run.work_root.as_ref().unwrap_or(&run.root))
}

/// A run's executor and the state of its worktree, for a list of runs. Empty for one that has no worktree.
pub(super) fn label(details: &RunDetails) -> String {
    let Some(worktree) = &details.run.worktree else { return String::new() };
    let state = match &worktree.kept_because {
        _ if worktree.discarded_at.is_some() => ", discarded".into(),
        Some(why) => format!(", kept: {}", neutral(why)),
        None if worktree.to_apply > Some(0) => ", to apply".into(),
        None if worktree.to_apply == Some(0) && worktree.applied_at.is_some() => ", applied".into(),
        None => String::new(),
    };
    format!("  [{}{state}]", neutral(details.run.executor.as_deref().unwrap_or_default()))
}

/// If there is a conflict, only the files that have one are written.
fn write_files(
    out: &mut dyn Write,
    answer: &Applied,
    with_patches: bool,
    is_narrowed: bool,
) -> io::Result<()> {
    write_warnings(out, &answer.warnings)?;
    if answer.files.is_empty() {
        writeln!(out, "There is nothing to apply{}.", if is_narrowed { " at those paths" } else { "" })?;
    }
    for file in answer.files.iter().filter(|file| file.conflict == answer.conflict) {
        write_file(out, file, with_patches)?;
    }
    if answer.hint.is_some() {
        let touches = answer.files.iter().any(|file| file.reason == Some(ConflictReason::Touching));
        let join = if touches { "Keep both of two neighbouring changes with --join. " } else { "" };
        writeln!(
            out,
            "{DIM}Nothing was written. {join}Settle a file with --keep-mine or --take-theirs, by editing either side, or in the page. \
             --path applies only other files.{DIM:#}"
        )?;
    }
    Ok(())
}

fn write_file(out: &mut dyn Write, file: &AppliedFile, with_patch: bool) -> io::Result<()> {
    write!(out, "{BOLD}{}{BOLD:#}  ", neutral(&file.path))?;
    if let Some(reason) = file.reason {
        writeln!(out, "{BAD}conflict:{BAD:#} {}", explain(reason))?;
        return write_patch(
            out,
            file.joined_patch.as_deref().or(file.conflict_patch.as_deref()).unwrap_or_default(),
        );
    }
    if is_left_as_it_is(file) {
        return writeln!(out, "settled");
    }
    let from = file.from.as_ref().map(|from| format!(" from {}", neutral(from))).unwrap_or_default();
    let merged = if file.merged { ", merged with the workspace's changes" } else { "" };
    let finality = if file.undoable { "" } else { ", which cannot be undone" };
    writeln!(out, "{}{from}{merged}{finality}", name_of(file.kind))?;
    if with_patch { write_patch(out, &file.patch) } else { Ok(()) }
}

fn is_left_as_it_is(file: &AppliedFile) -> bool {
    file.settled && file.from.is_none() && file.added + file.removed == 0 && file.patch.is_empty()
}

fn explain(reason: ConflictReason) -> &'static str {
    match reason {
        ConflictReason::SameLines => "both changed the same lines",
        ConflictReason::Touching => "the two sides changed neighbouring lines. Keeping both gives:",
        ConflictReason::MergeAttribute => "both changed it, and .gitattributes says not to merge it",
        ConflictReason::ResetByRun => "the run reset it, so this would take out your uncommitted work",
        ConflictReason::Unresolved => "the run ended in the middle of a git conflict in it",
        ConflictReason::BothCreated => "both created it",
        ConflictReason::BothMoved => "both moved it",
        ConflictReason::DeletedInWorkspace => "it was deleted in the workspace",
        ConflictReason::DeletedByRun => "the run deleted it, and it was changed in the workspace",
        ConflictReason::NotMergeable => "both changed it, and it cannot be merged",
        ConflictReason::PathTaken => "something else has its name",
        ConflictReason::ReadOnly => "it is read-only in the workspace",
    }
}
