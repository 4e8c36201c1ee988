//! `attention`: the queue, and decisions about its items.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::Result;
use jiff::{Span, SpanRelativeTo, Timestamp};
use sidebench_runs::RunDetails;
use sidebench_runs::attention::{AttentionQueue, DisposeRequest, ReopenRequest};
use sidebench_store::{
    AttentionItem, AttentionKind, AttentionState, AttentionStep, Attribution, Disposition, Time,
    destroyed_item_id,
};

use super::Client;
use super::args::{Attention, Decision, Item, TimedItem};
use super::naming::{files_written, short, short_if_any, with_prefix};
use super::terminal::{
    BAD, BOLD, DIM, Printer, REMOVED, local_time, name_of, neutral, words_for, write_lines,
};
use super::transcript::write_conflicts;
use crate::api::operations::attention::{self as api, GetHistory, ListItems};

const LINES_SHOWN: usize = 5;
const PATHS_SHOWN: usize = 10;

pub(super) fn run(client: &Client, Attention { decision, all }: Attention, printer: &Printer) -> Result<()> {
    let item = match decision {
        None => {
            let queue = list(client, all)?;
            return Ok(printer.print(&queue, |out| write_queue(out, &queue.items))?);
        }
        Some(Decision::History { item }) => {
            let history = client.call(api::HISTORY, &GetHistory { item_id: item_id(client, &item)? })?;
            return Ok(printer.print(&history, |out| write_history(out, &history.steps))?);
        }
        Some(Decision::Undo { item }) => client
            .call(api::UNDO, &ReopenRequest { item_id: item_id(client, &item)?, expected_revision: None })?,
        Some(Decision::Acknowledge(item)) => decide(client, item, AttentionState::Acknowledged, None)?,
        Some(Decision::Resolve(item)) => decide(client, item, AttentionState::Resolved, None)?,
        Some(Decision::Snooze(TimedItem { item, span })) => {
            decide(client, item, AttentionState::Snoozed, Some(span))?
        }
        Some(Decision::Expect(TimedItem { item, span })) => {
            decide(client, item, AttentionState::Expected, Some(span))?
        }
    };
    Ok(printer
        .print(&item, |out| writeln!(out, "{} is {}.", short(&item.id), describe(&item.disposition)))?)
}

/// Tells, on standard error, what a run's newest invocation destroyed, or took from outside its worktree.
pub(super) fn warn_of_destroyed(client: &Client, run: &RunDetails) -> Result<()> {
    // What an untraced run destroys while another is at work is not among its files.
    let may_have =
        files_written(run) > 0 || run.run.attribution != Attribution::Traced || run.run.worktree.is_some();
    let Some(invocation) = run.invocations.last().filter(|_| may_have) else { return Ok(()) };
    let queue = client.call_in(Some(&run.run.root), api::LIST, &ListItems { all: false })?;
    let id = destroyed_item_id(&invocation.id);
    let is_its_own = |item: &&AttentionItem| match item.cause.kind {
        AttentionKind::Destroyed => {
            item.id == id || item.cause.run_id.is_none() && item.created_at >= run.run.created_at
        }
        AttentionKind::StashTaken | AttentionKind::LeftWorktree => {
            item.cause.run_id.as_ref() == Some(&run.run.id)
        }
        _ => false,
    };
    for item in queue.items.iter().filter(is_its_own) {
        let out = &mut anstream::stderr();
        writeln!(out, "{BAD}sidebench:{BAD:#} {}", neutral(&item.cause.title))?;
        write_paths(out, &item.cause.paths, &item.cause.title)?;
        let aim = match item.cause.kind {
            AttentionKind::StashTaken => "put it back",
            AttentionKind::LeftWorktree => "take that back",
            _ => "bring back what is kept",
        };
        writeln!(out, "  To {aim}: {}", next_step(item))?;
    }
    Ok(())
}

/// Lists the paths, unless the title has them all.
fn write_paths(out: &mut dyn Write, paths: &[String], title: &str) -> io::Result<()> {
    if paths.len() <= PATHS_SHOWN && paths.iter().all(|path| title.contains(path)) {
        return Ok(());
    }
    let more = if paths.len() > PATHS_SHOWN { ", …" } else { "" };
    writeln!(out, "  {}{more}", neutral(&paths[..paths.len().min(PATHS_SHOWN)].join(", ")))
}

/// Outside any workspace, it lists the items of all of them.
fn list(client: &Client, all: bool) -> Result<AttentionQueue> {
    Ok(client.call_in(client.workspace_here()?.as_deref(), api::LIST, &ListItems { all })?)
}

pub(super) fn item_id(client: &Client, prefix: &str) -> Result<String> {
    let hint = "sidebench attention --all lists them.";
    Ok(with_prefix("item", list(client, true)?.items, |item| &item.id, prefix, hint)?.id)
}

fn decide(
    client: &Client,
    Item { item, note }: Item,
    state: AttentionState,
    span: Option<Span>,
) -> Result<AttentionItem> {
    let until = span.map(time_after).transpose()?;
    let request =
        DisposeRequest { item_id: item_id(client, &item)?, state, note, until, expected_revision: None };
    Ok(client.call(api::SET, &request)?)
}

fn time_after(span: Span) -> Result<Time> {
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours())?;
    Ok(Time(Timestamp::now().checked_add(length)?.as_millisecond()))
}

fn describe(Disposition { state, note, until }: &Disposition) -> String {
    let until = until.map(|until| format!(" until {}", local_time(until))).unwrap_or_default();
    let note = note.as_ref().map(|note| format!(" ({})", neutral(note))).unwrap_or_default();
    format!("{}{until}{note}", name_of(state))
}

fn write_history(out: &mut dyn Write, steps: &[AttentionStep]) -> io::Result<()> {
    if steps.is_empty() {
        writeln!(out, "Nothing has been decided about it.")?;
    }
    for step in steps {
        writeln!(
            out,
            "{DIM}{}{DIM:#}  {}  {}",
            local_time(step.at),
            neutral(&step.by),
            describe(&step.disposition)
        )?;
    }
    Ok(())
}

fn write_queue(out: &mut dyn Write, items: &[AttentionItem]) -> io::Result<()> {
    if items.is_empty() {
        writeln!(out, "Nothing needs you.")?;
    }
    for item in items {
        write_item(out, item)?;
    }
    Ok(())
}

fn write_item(out: &mut dyn Write, item: &AttentionItem) -> io::Result<()> {
    let cause = &item.cause;
    write!(out, "{}  {BOLD}{}{BOLD:#}  {}", short(&item.id), words_for(cause.kind), neutral(&cause.title))?;
    if item.disposition.state != AttentionState::Open {
        write!(out, "  {DIM}{}{DIM:#}", describe(&item.disposition))?;
    }
    writeln!(out)?;
    write_paths(out, &cause.paths, &cause.title)?;
    write_conflicts(out, &cause.conflicts)?;
    for line in cause.lines.iter().take(LINES_SHOWN) {
        let (style, sign) =
            if cause.kind == AttentionKind::Joined { (Style::new(), "   ") } else { (REMOVED, "  -") };
        write_lines(out, style, sign, line)?;
    }
    // The prompt is shown whole, since sending it approves all of it.
    if let Some(canvas) = &cause.canvas {
        write_lines(out, Style::new(), "  > ", &canvas.prompt)?;
    }
    writeln!(out, "  {DIM}Next: {}{DIM:#}", next_step(item))
}

pub(super) fn next_step(AttentionItem { id, cause, .. }: &AttentionItem) -> String {
    let id = short(id);
    let run = short_if_any(cause.run_id.as_ref());
    match cause.kind {
        AttentionKind::Permission | AttentionKind::Question => format!("sidebench runs --follow {run}"),
        AttentionKind::NotifyFailed => "mend notify_command in config.toml".into(),
        AttentionKind::StashTaken => format!("sidebench restore --stash {id}"),
        AttentionKind::Joined => format!("check those lines, then sidebench attention resolve {id}"),
        AttentionKind::FilesSkipped => format!("undo or apply it again, or sidebench attention resolve {id}"),
        AttentionKind::Conflict => format!("edit those lines, or sidebench attention resolve {id}"),
        AttentionKind::HistoryTrimmed => {
            format!("raise the limit in config.toml, or sidebench attention resolve {id}")
        }
        AttentionKind::DroppedLines | AttentionKind::Destroyed | AttentionKind::LeftWorktree => {
            format!("sidebench restore {}", cause.change_id.unwrap_or_default())
        }
        AttentionKind::CanvasPrompt => {
            format!("sidebench canvas send {id} RUN, or sidebench attention resolve {id}")
        }
        AttentionKind::ScheduleFailing => {
            format!("sidebench schedule history {}", short_if_any(cause.schedule_id.as_ref()))
        }
        AttentionKind::Failed => format!("sidebench resume {run}"),
        AttentionKind::Stuck => format!("sidebench cancel {run}"),
    }
}
