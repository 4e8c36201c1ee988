//! `undo`, `restore` and `rewind`: a preview, the questions that it raises, and then the real thing.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use sidebench_error::Error;
use sidebench_journal::{
    KeptReason, Outcome, RestoreRequest, RewindRequest, RunWork, TimelineRequest, UndoRequest, Undone,
    UndoneFile,
};
use sidebench_runs::{RestoreStashRequest, RunDetails};
use sidebench_store::{KeptState, UndoId, size_in_words};

use super::args::{Consent, Restore, Rewind, Undo};
use super::naming::{Place, absolute_paths, is_in_worktree, with_prefix};
use super::terminal::{
    BOLD, DIM, Printer, ask, confirm, local_time, neutral, spinner, write_patch, write_warnings,
};
use super::which_run::{RunPart, has_work_left, has_work_to_apply, is_in_the_files, part_named};
use crate::api::operations::journal;
use crate::api::operations::runs::RESTORE_STASH;

const UNDO_QUESTION: &str = "Undo this?";
/// An earlier undo is looked for among this many of the newest groups of changes.
const GROUPS_SEARCHED: u32 = 1000;

/// How to go on when others have changed some of what is to be taken back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Partial,
    Force,
}

/// Makes the call, as a dry run or not, with the person's choice if there is one.
type Call<'a> = &'a dyn Fn(bool, Option<Choice>) -> sidebench_error::Result<Undone>;

pub(super) fn undo(place: &Place, args: &Undo, printer: &Printer) -> Result<ExitCode> {
    let own = place.own_run()?;
    let is_in_a_run = own.is_some();
    let parts = parts_to_undo(place, args, own)?;
    for part in &parts {
        part.announce(printer);
    }
    let more_runs = parts
        .iter()
        .skip(1)
        .map(|part| RunWork { run_id: part.run_id(), invocation_id: part.invocation_id() });
    let mut request = UndoRequest {
        run_id: parts.first().map(RunPart::run_id),
        invocation_id: parts.first().and_then(RunPart::invocation_id),
        more_runs: more_runs.collect(),
        change_ids: (!args.subject.change.is_empty()).then(|| args.subject.change.clone()),
        undo_id: args.redo.as_deref().map(|prefix| earlier_undo(place, prefix)).transpose()?,
        paths: absolute_paths(&args.subject.path)?,
        hunk_ids: (!args.hunk.is_empty()).then(|| args.hunk.clone()),
        partial: args.partial,
        force: args.force,
        include_inferred: args.include_inferred,
        cancel: args.cancel,
        applied: args.applied,
        ..UndoRequest::default()
    };
    if parts.iter().any(|part| is_in_worktree(&part.details)) && !args.applied && !is_in_a_run {
        anstream::eprintln!("This is about the run's worktree.");
    }

    let mut question = UNDO_QUESTION.to_owned();
    if args.consent.asks(printer) && !is_in_a_run {
        let preview = place.call(journal::UNDO, &UndoRequest { dry_run: true, ..request.clone() })?;
        if preview.files.iter().any(|file| file.reasons.contains(&KeptReason::Inferred)) {
            request.include_inferred = true;
            question =
                "Some of this is credited by timing alone, and might be your own work. Undo it all?".into();
        }
        for run in
            parts.iter().map(|part| &part.details.run).filter(|run| run.ended_at.is_none() && !args.cancel)
        {
            request.cancel = true;
            question = format!("{} is still running, and will be ended first. {question}", run.title);
        }
    }
    let call = |dry_run, choice| {
        let partial = request.partial || choice == Some(Choice::Partial);
        let force = request.force || choice == Some(Choice::Force);
        place.call(journal::UNDO, &UndoRequest { dry_run, partial, force, ..request.clone() })
    };
    carry_out(&call, &args.consent, &question, printer)
}

fn parts_to_undo(place: &Place, args: &Undo, own: Option<RunDetails>) -> Result<Vec<RunPart>> {
    let last = args.subject.last;
    if !args.run.is_empty() || args.redo.is_some() || !args.subject.change.is_empty() {
        let find = |name: &str| place.only_run(name, has_work_left);
        return Ok(args.run.iter().map(|typed| part_named(typed, last, find)).collect::<Result<_, _>>()?);
    }
    let is_never_applied = |it: &RunDetails| has_work_to_apply(it) && it.work.is_none();
    let mut found = own;
    // A hunk's id comes from a diff, so it means the run that a bare diff shows.
    if found.is_none() && args.hunk.is_empty() {
        found = place.newest_run(is_in_the_files)?;
    }
    if found.is_none() && args.hunk.is_empty() {
        found = place.newest_run(is_never_applied)?;
    }
    let details = found.map_or_else(|| place.run_to_review(), Ok)?;
    if args.hunk.is_empty()
        && details.work.is_some()
        && !is_in_the_files(&details)
        && is_in_worktree(&details)
    {
        bail!("no run has work left in the workspace; to take a run's out of its worktree too, name it");
    }
    Ok(vec![RunPart::of(details, last)])
}

pub(super) fn restore(place: &Place, args: &Restore, printer: &Printer) -> Result<ExitCode> {
    if let Some(item) = &args.stash {
        let entry = place.call(
            RESTORE_STASH,
            &RestoreStashRequest { item_id: super::attention::item_id(&place.client, item)? },
        )?;
        printer.print(&entry, |out| writeln!(out, "“{}” is on the stash again.", neutral(&entry.message)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let typed = args.change.as_deref().unwrap_or_default();
    let change_id = typed.trim_start_matches('#').parse().map_err(|_| {
        let message = format!("restore takes a change's id from the log, and puts back the lines that it dropped or the files that it destroyed; {typed:?} is none");
        let file = shlex::try_quote(typed).unwrap_or_default();
        Error::invalid(message, format!("To make a file what it was earlier: sidebench rewind 20m {file}. To see its changes: sidebench log {file}"))
    })?;
    let call = |dry_run, _| place.call(journal::RESTORE, &RestoreRequest { change_id, dry_run });
    carry_out(&call, &args.consent, "Restore this?", printer)
}

pub(super) fn rewind(place: &Place, args: &Rewind, printer: &Printer) -> Result<ExitCode> {
    let when = place.when(&args.when)?;
    let request = RewindRequest {
        at: when.time,
        before_change_id: when.change_id,
        paths: absolute_paths(&args.path)?,
        dry_run: false,
    };
    let moment = match when.change_id {
        Some(id) => format!("just before change {id}"),
        None => local_time(when.time.unwrap_or_default()),
    };
    let call = |dry_run, _| place.call(journal::REWIND, &RewindRequest { dry_run, ..request.clone() });
    carry_out(&call, &args.consent, &format!("Rewind to {moment}?"), printer)
}

impl Consent {
    pub(super) fn asks(&self, printer: &Printer) -> bool {
        !self.yes && !self.dry_run && printer.can_ask()
    }
}

fn carry_out(call: Call, consent: &Consent, question: &str, printer: &Printer) -> Result<ExitCode> {
    let asks = consent.asks(printer);
    let mut choice = None;
    if consent.dry_run || asks {
        let preview = call(true, None)?;
        printer.print(&preview, |out| {
            write_files(out, &preview, true)?;
            if consent.dry_run && preview.held_back { write_choices(out, &preview) } else { Ok(()) }
        })?;
        if consent.dry_run || is_already_undone(&preview) {
            return Ok(ExitCode::SUCCESS);
        }
        if preview.held_back {
            choice = choose(&preview)?;
        }
        if choice == Some(Choice::Force) {
            let forced = call(true, choice)?;
            printer.print(&forced, |out| write_files(out, &forced, true))?;
        }
        let is_agreed = match choice {
            None if preview.held_back => false,
            // Choosing the part that was shown is consent to it, unless more is at stake.
            Some(Choice::Partial) if question == UNDO_QUESTION => true,
            _ => confirm(question)?,
        };
        if !is_agreed {
            anstream::eprintln!("Nothing was changed.");
            return Ok(ExitCode::FAILURE);
        }
    }
    let working = spinner("Undoing");
    let done = call(false, choice)?;
    drop(working);
    printer.print(&done, |out| {
        write_files(out, &done, !asks && !done.held_back)?;
        match &done.undo_id {
            Some(id) => writeln!(out, "{DIM}To take this back: sidebench undo --redo {id}{DIM:#}"),
            None if done.complete => Ok(()),
            None if done.held_back => write_choices(out, &done),
            None => writeln!(out, "Nothing was changed."),
        }
    })?;
    Ok(if done.complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Whether the choice would write anything that is not written without it.
fn is_offered(choice: Choice, undone: &Undone) -> bool {
    undone.files.iter().chain(&undone.workspace_files).any(|file| match choice {
        Choice::Partial => file.changed,
        Choice::Force => file.reasons.contains(&KeptReason::ChangedSince),
    })
}

fn choose(preview: &Undone) -> io::Result<Option<Choice>> {
    let has_rest = is_offered(Choice::Partial, preview);
    let can_force = is_offered(Choice::Force, preview);
    let answer = match (has_rest, can_force) {
        (true, true) => {
            ask("Take out only the rest (p), or all of it with what others wrote in it (f)?", "p/f/N")?
        }
        (true, false) => ask("Take out only the rest (p)?", "p/N")?,
        (false, true) => ask("Take it out with what others wrote in it (f)?", "f/N")?,
        (false, false) => return Ok(None),
    };
    Ok(match answer.as_str() {
        "p" | "partial" if has_rest => Some(Choice::Partial),
        "f" | "force" if can_force => Some(Choice::Force),
        _ => None,
    })
}

fn write_choices(out: &mut dyn Write, undone: &Undone) -> io::Result<()> {
    if is_offered(Choice::Partial, undone) {
        writeln!(out, "Nothing was changed, since only a part can be taken back.")?;
        writeln!(out, "  --partial  takes out the rest")?;
    } else {
        writeln!(out, "Nothing was changed.")?;
    }
    if is_offered(Choice::Force, undone) {
        writeln!(out, "  --force    takes out all of it, with what others wrote in it")?;
    }
    Ok(())
}

/// The id of the undo that starts so, or of the newest if `prefix` is empty.
fn earlier_undo(place: &Place, prefix: &str) -> Result<UndoId> {
    let groups =
        place.call(journal::TIMELINE, &TimelineRequest { before: None, limit: GROUPS_SEARCHED })?.groups;
    let mut ids: Vec<UndoId> = groups.into_iter().filter_map(|group| group.undo_id).collect();
    ids.dedup();
    let newest = ids.first().context("nothing has been undone here lately")?;
    if prefix.is_empty() {
        return Ok(newest.clone());
    }
    Ok(with_prefix("undo", ids, UndoId::as_str, prefix, "sidebench log shows them.")?)
}

fn is_already_undone(undone: &Undone) -> bool {
    undone
        .files
        .iter()
        .chain(&undone.workspace_files)
        .all(|file| file.outcome == Outcome::Reverted && !file.changed && !file.unstaged)
}

fn write_files(out: &mut dyn Write, undone: &Undone, with_patches: bool) -> io::Result<()> {
    if undone.files.is_empty() {
        writeln!(out, "There is nothing to take back.")?;
    } else if is_already_undone(undone) {
        return writeln!(out, "That is already undone.");
    }
    for (files, place) in [(&undone.files, ""), (&undone.workspace_files, " in the workspace")] {
        for file in files {
            write_file(out, file, place, undone.held_back)?;
            if with_patches {
                write_patch(out, &file.patch)?;
            }
        }
    }
    write_warnings(out, &undone.warnings)
}

fn write_file(out: &mut dyn Write, file: &UndoneFile, place: &str, held_back: bool) -> io::Result<()> {
    let outcome = match file.outcome {
        Outcome::Reverted if !file.changed => "already reverted",
        Outcome::Reverted if held_back => "could be reverted",
        Outcome::Reverted => "reverted",
        Outcome::Partial if held_back => "could be reverted in part",
        Outcome::Partial => "partial",
        Outcome::Kept => "kept",
        Outcome::Unavailable => "unavailable",
    };
    write!(out, "{BOLD}{}{BOLD:#}{place}  {outcome}", neutral(&file.path))?;
    match &file.moved_to {
        Some(to) => write!(out, ", moved back to {}", neutral(to))?,
        None if file.deleted => write!(out, ", deleted")?,
        None => {}
    }
    if let Some(kept) = file.kept.as_ref().filter(|_| file.changed && !file.deleted) {
        write!(out, ", {}", size_in_words(kept.size))?;
    }
    writeln!(out, "{}", if file.unstaged { ", unstaged" } else { "" })?;
    for reason in &file.reasons {
        writeln!(out, "  {}", reason_in_words(file, *reason))?;
    }
    Ok(())
}

pub(super) fn reason_in_words(file: &UndoneFile, reason: KeptReason) -> String {
    let why = match reason {
        KeptReason::ChangedSince => "Someone has changed part of it since.",
        KeptReason::Elsewhere => &format!(
            "The work is not here, but in {}.",
            neutral(file.elsewhere.as_deref().unwrap_or_default())
        ),
        KeptReason::Inferred => {
            "It is credited by timing alone, and might be your own work. --include-inferred undoes it."
        }
        KeptReason::InUse => "A program has it open. Stop that program, and try again.",
        KeptReason::NotStored => match file.kept.as_ref().map(|kept| kept.state) {
            Some(state @ (KeptState::OverBudget | KeptState::DiskFull)) => {
                &format!("Its earlier or present content could not be kept: {}.", state.reason())
            }
            Some(state) => &format!("Its earlier content is not kept: {}.", state.reason()),
            None => "Its earlier content is not stored.",
        },
        KeptReason::PathTaken => "Something else now has its name.",
        KeptReason::NotWritable => "It could not be written.",
    };
    why.into()
}
