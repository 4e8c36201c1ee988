//! `log` and `saved`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use sidebench_journal::{LogRequest, SaveReported, SavedRequest};
use sidebench_store::{Author, AuthorKind, Basis, Certainty, Change, Kept, KeptState, size_in_words};

use super::Client;
use super::args::Log;
use super::client::canonical;
use super::naming::{Place, absolute, short_if_any};
use super::terminal::{
    ADDED, DIM, PATH, Printer, REMOVED, column_width, local_time, name_of, neutral, words_for, write_patch,
};
use super::which_run::announce;
use crate::api::operations::journal;
use crate::daemon::Home;

pub(super) fn log(place: &Place, args: &Log, printer: &Printer) -> Result<()> {
    let since = place.since(args.since.as_deref())?;
    let run = args.run.as_deref().map(|name| place.run(name)).transpose()?;
    let request = LogRequest {
        since: since.time,
        since_change_id: since.change_id,
        path: args.path.as_deref().map(absolute).transpose()?,
        run_id: run.inspect(|run| announce(run, printer)).map(|run| run.run.id),
        invocation_id: None,
        group_id: None,
        all: args.all,
        before: args.before,
        limit: args.limit,
    };
    let log = place.call(journal::LOG, &request)?;
    let folds_head_moves = !args.all && request.path.is_none();
    let id_width = column_width(log.changes.iter().map(|change| change.id.to_string()));
    let author_width = column_width(log.changes.iter().map(author_of_change));
    Ok(printer.page(&log, |out| {
        for change in &log.changes {
            let author = author_of_change(change);
            write!(
                out,
                "{DIM}{:>id_width$}  {}{DIM:#}  {author:author_width$}  ",
                change.id,
                local_time(change.at)
            )?;
            match &change.head_move {
                Some(head_move) if folds_head_moves && change.credit.is_from_commit() => {
                    let files = if head_move.files == 1 { "file" } else { "files" };
                    writeln!(out, "{}, {} {files}", neutral(&head_move.summary), head_move.files)?;
                }
                _ => write_change(out, change, args.patch)?,
            }
        }
        match log.next {
            _ if log.changes.is_empty() => writeln!(out, "No changes are recorded."),
            Some(next) => writeln!(out, "{DIM}For older ones, add --before {next}.{DIM:#}"),
            None => Ok(()),
        }
    })?)
}

fn write_change(out: &mut dyn Write, change: &Change, with_patch: bool) -> io::Result<()> {
    write!(out, "{:8}  {PATH}{}{PATH:#}", name_of(change.kind), neutral(&change.path))?;
    if let Some(from) = &change.from {
        write!(out, " from {}", neutral(from))?;
    }
    let summary = &change.summary;
    match summary.omitted {
        Some(why) => {
            write!(out, "  {DIM}({}{}){DIM:#}", words_for(why), words_for_kept(change.kept.as_ref()))?
        }
        None => write!(out, "  {ADDED}+{}{ADDED:#} {REMOVED}-{}{REMOVED:#}", summary.added, summary.removed)?,
    }
    if let Some(basis) = words_for_basis(change.credit.basis) {
        write!(out, "  {DIM}{basis}{DIM:#}")?;
    }
    if let Some(head_move) = &change.head_move {
        let part = if change.credit.is_from_commit() { "" } else { "in part by " };
        write!(out, "  {DIM}{part}{}{DIM:#}", neutral(&head_move.summary))?;
    }
    writeln!(out)?;
    if with_patch { write_patch(out, &summary.patch) } else { Ok(()) }
}

/// Words that follow the reason why a change has no patch.
pub(super) fn words_for_kept(kept: Option<&Kept>) -> String {
    match kept {
        None => String::new(),
        Some(Kept { size, state: KeptState::Kept, .. }) => format!(", {} kept", size_in_words(*size)),
        Some(Kept { size, state, .. }) => format!(", {} not kept: {}", size_in_words(*size), state.reason()),
    }
}

/// How the author is known. That goes without saying for a change that was made through Sidebench, or has no author.
pub(super) fn words_for_basis(basis: Basis) -> Option<&'static str> {
    match basis {
        Basis::Token | Basis::None => None,
        Basis::Traced => Some("traced"),
        Basis::ToolCall => Some("by its tool call"),
        Basis::Editor => Some("by the editor's report"),
        Basis::Timing => Some("by timing"),
        Basis::Assigned => Some("assigned"),
    }
}

/// An editor calls this for every file, so one that is in no workspace is no error, and no daemon is started.
pub(super) fn saved(home: &Home, file: &Path, printer: &Printer) -> Result<()> {
    let path = canonical(file)?;
    let mut answer = SaveReported::default();
    if let Some(client) = Client::running(home)
        && let Some(root) = client.workspace_around(&path)?
    {
        answer = client.call_in(Some(&root), journal::SAVED, &SavedRequest { path, buffer: None })?;
    }
    Ok(printer.print(&answer, |_| Ok(()))?)
}

fn author_of_change(Change { credit, undo_id, is_redo, .. }: &Change) -> String {
    match credit.author.kind {
        AuthorKind::Sidebench if *is_redo => format!("redo ({})", short_if_any(undo_id.as_ref())),
        AuthorKind::Sidebench => format!("{} ({})", name_of(credit.cause), short_if_any(undo_id.as_ref())),
        _ => label(&credit.author, credit.certainty),
    }
}

/// `?` marks an author that is not certain.
pub(super) fn label(author: &Author, certainty: Certainty) -> String {
    let doubt = if certainty == Certainty::Inferred { "?" } else { "" };
    match author.kind {
        AuthorKind::Person => format!("you{doubt}"),
        AuthorKind::Run => {
            format!("{}{doubt} ({})", neutral(&author.name), short_if_any(author.run_id.as_ref()))
        }
        _ => format!("{}{doubt}", neutral(&author.name)),
    }
}
