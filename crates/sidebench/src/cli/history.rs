//! `log`, `blame`, `diff` and `saved`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use sidebench_journal::{Assigned, BlameRange, Landing, LogRequest, NetDiffRequest, NetFile};
use sidebench_store::{Author, AuthorKind, Basis, Certainty, Change, Kept, KeptState, size_in_words};
use sidebench_text::HunkState;
use sidebench_workspace::PathRequest;
use sidebench_workspace::files::ReadRequest;

use super::Client;
use super::args::{Diff, Log};
use super::client::canonical;
use super::naming::{Place, Selection, absolute, absolute_paths, short_if_any};
use super::terminal::{
    ADDED, BOLD, DIM, PATH, Printer, REMOVED, column_width, local_time, name_of, neutral, words_for,
    write_lines, write_patch,
};
use crate::api::operations::{editor, journal};
use crate::daemon::Home;

pub(super) fn log(place: &Place, args: &Log, printer: &Printer) -> Result<()> {
    let since = place.since(args.since.as_deref())?;
    let request = LogRequest {
        since: since.time,
        since_change_id: since.change_id,
        path: args.path.as_deref().map(absolute).transpose()?,
        run_id: place.run_id(args.run.as_deref())?,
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
    Ok(printer.print(&log, |out| {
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
fn words_for_kept(kept: Option<&Kept>) -> String {
    match kept {
        None => String::new(),
        Some(Kept { size, state: KeptState::Kept, .. }) => format!(", {} kept", size_in_words(*size)),
        Some(Kept { size, state, .. }) => format!(", {} not kept: {}", size_in_words(*size), state.reason()),
    }
}

/// How the author is known. That goes without saying for a change that was made through Sidebench, or has no author.
fn words_for_basis(basis: Basis) -> Option<&'static str> {
    match basis {
        Basis::Token | Basis::None => None,
        Basis::Traced => Some("traced"),
        Basis::ToolCall => Some("by its tool call"),
        Basis::Editor => Some("by the editor's report"),
        Basis::Timing => Some("by timing"),
        Basis::Assigned => Some("assigned"),
    }
}

pub(super) fn blame(place: &Place, file: &Path, printer: &Printer) -> Result<()> {
    let path = absolute(file)?;
    let blame = place.call(journal::BLAME, &PathRequest { path: path.clone() })?;
    let file = place
        .call(editor::READ, &ReadRequest { path, start_line: None, line_count: None, max_bytes: None })?;
    ensure!(blame.version == file.version, "the file changed while it was being read; try again");
    let id_width = column_width(blame.ranges.iter().map(id_of_range));
    let author_width = column_width(blame.ranges.iter().map(author_of_range));
    let number_width = file.total_lines.to_string().len();
    Ok(printer.print(&blame, |out| {
        let mut lines = (1..).zip(file.content.lines());
        for range in &blame.ranges {
            let label = format!(
                "{DIM}{:>id_width$}{DIM:#} {:author_width$}",
                id_of_range(range),
                author_of_range(range)
            );
            for (number, line) in lines.by_ref().take(range.lines) {
                writeln!(out, "{label} {DIM}{number:>number_width$}|{DIM:#} {}", neutral(line))?;
            }
        }
        Ok(())
    })?)
}

pub(super) fn diff(place: &Place, Diff { subject, since }: &Diff, printer: &Printer) -> Result<()> {
    let selection = match since {
        Some(_) => Selection { paths: absolute_paths(&subject.path)?, ..Selection::default() },
        None => place.select(subject)?,
    };
    let since = place.since(since.as_deref())?;
    let request = NetDiffRequest {
        since: since.time,
        since_change_id: since.change_id,
        run_id: selection.run.map(|run| run.run.id),
        invocation_id: None,
        change_ids: selection.change_ids,
        paths: selection.paths,
        texts: false,
    };
    let diff = place.call(journal::DIFF, &request)?;
    Ok(printer.print(&diff, |out| {
        if diff.files.is_empty() {
            writeln!(out, "That comes to no change.")?;
        }
        for file in &diff.files {
            write_hunks(out, file)?;
        }
        Ok(())
    })?)
}

/// An editor calls this for every file, so one that is in no workspace is no error, and no daemon is started.
pub(super) fn saved(home: &Home, file: &Path, printer: &Printer) -> Result<()> {
    let path = canonical(file)?;
    let mut answer = Assigned { changes: vec![] };
    if let Some(client) = Client::running(home)
        && let Some(root) = client.workspace_around(&path)?
    {
        answer = client.call_in(Some(&root), journal::SAVED, &PathRequest { path })?;
    }
    Ok(printer.print(&answer, |_| Ok(()))?)
}

fn write_hunks(out: &mut dyn Write, file: &NetFile) -> io::Result<()> {
    let inferred = if file.inferred { ", credited by timing" } else { "" };
    write!(out, "{BOLD}{}{BOLD:#}  {}", neutral(&file.path), name_of(file.kind))?;
    match file.landing {
        Some(Landing::Applied) => write!(out, ", applied")?,
        Some(Landing::Ignored) => write!(out, ", ignored and so not applied")?,
        Some(Landing::ToApply) | None => {}
    }
    // Everyone's change has no hunks, since none of it can be undone apart.
    if file.hunks.is_empty() {
        if let Some(from) = &file.from {
            write!(out, " from {}", neutral(from))?;
        }
        let omitted =
            file.omitted.map(|why| format!(" ({}{})", words_for(why), words_for_kept(file.kept.as_ref())));
        writeln!(out, "{DIM}{}{DIM:#}", omitted.unwrap_or_default() + &by_others(&file.authors))?;
        return write_patch(out, &file.patch);
    }
    writeln!(out, "{}{inferred}", words_for_kept(file.kept.as_ref()))?;
    for hunk in &file.hunks {
        let state = match hunk.state {
            HunkState::Applied => "",
            HunkState::Changed => ", changed since",
            HunkState::Undone => ", undone",
            HunkState::Elsewhere => ", in a stash or on another branch",
        };
        let what = hunk.note.as_deref().map_or_else(|| format!("line {}", hunk.text.line), neutral);
        writeln!(out, "{DIM}@@ hunk {}: {what}{state}{}{DIM:#}", hunk.id, by_others(&hunk.authors))?;
        write_lines(out, REMOVED, "-", &hunk.text.removed_text)?;
        write_lines(out, ADDED, "+", &hunk.text.added_text)?;
    }
    Ok(())
}

/// Names the authors in a worktree's review, unless that is only the run.
fn by_others(authors: &[Author]) -> String {
    if authors.iter().all(|author| author.kind == AuthorKind::Run) {
        return String::new();
    }
    format!(
        ", by {}",
        Vec::from_iter(authors.iter().map(|author| label(author, Certainty::Exact))).join(" and ")
    )
}

fn id_of_range(range: &BlameRange) -> String {
    range.change_id.map(|id| id.to_string()).unwrap_or_default()
}

fn author_of_range(range: &BlameRange) -> String {
    range
        .author
        .as_ref()
        .zip(range.certainty)
        .map(|(author, certainty)| label(author, certainty))
        .unwrap_or_default()
}

fn author_of_change(Change { credit, undo_id, .. }: &Change) -> String {
    match credit.author.kind {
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
