//! `attention`: the queue, and decisions about its items.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::Result;
use jiff::{SpanRelativeTo, Timestamp};
use serde_json::{Value, json};

use super::args::{Attention, Decision, Item, TimedItem};
use super::client::items;
use super::naming::{short, with_prefix};
use super::terminal::{BOLD, DIM, Printer, REMOVED, local_time, neutral, write_lines};
use super::transcript::write_conflicts;
use super::{Client, text};

const LINES_SHOWN: usize = 5;
const PATHS_SHOWN: usize = 10;

/// Outside any workspace it is about all of them.
pub(super) fn run(client: &Client, Attention { decision, all }: Attention, printer: &Printer) -> Result<()> {
    let list = |all| client.call("attention::list", &json!({ "root": client.workspace_here()?, "all": all }));
    let Some(decision) = decision else {
        let queue = list(all)?;
        return Ok(printer.print(&queue, |out| match items(&queue["items"]) {
            [] => writeln!(out, "Nothing needs you."),
            all => all.iter().try_for_each(|item| write_item(out, item)),
        })?);
    };
    let timed = |state, TimedItem { item, span }| -> Result<_> {
        let until = Timestamp::now().checked_add(span.to_duration(SpanRelativeTo::days_are_24_hours())?)?;
        Ok(("attention::set", item.item, json!({ "state": state, "note": item.note, "until": until })))
    };
    let untimed =
        |state, Item { item, note }| ("attention::set", item, json!({ "state": state, "note": note }));
    let (operation, prefix, mut request) = match decision {
        Decision::Acknowledge(item) => untimed("acknowledged", item),
        Decision::Resolve(item) => untimed("resolved", item),
        Decision::Snooze(item) => timed("snoozed", item)?,
        Decision::Expect(item) => timed("expected", item)?,
        Decision::Undo { item } => ("attention::undo", item, json!({})),
        Decision::History { item } => ("attention::history", item, json!({})),
    };
    let queue = list(true)?;
    let ids: Vec<&str> = items(&queue["items"]).iter().map(|item| text(&item["id"])).collect();
    request["item_id"] = with_prefix("item", &ids, &prefix, "sidebench attention --all lists them.")?.into();
    let answer = client.call(operation, &request)?;
    Ok(printer.print(&answer, |out| match answer["steps"].as_array().map(Vec::as_slice) {
        None => writeln!(out, "{} is {}.", short(&answer["id"]), disposition(&answer)),
        Some([]) => writeln!(out, "Nothing has been decided about it."),
        Some(steps) => steps.iter().try_for_each(|step| {
            writeln!(
                out,
                "{DIM}{}{DIM:#}  {}  {}",
                local_time(&step["at"]),
                neutral(text(&step["by"])),
                disposition(step)
            )
        }),
    })?)
}

fn disposition(item: &Value) -> String {
    let until =
        item["until"].as_str().map(|_| format!(" until {}", local_time(&item["until"]))).unwrap_or_default();
    let note = item["note"].as_str().map(|note| format!(" ({})", neutral(note))).unwrap_or_default();
    format!("{}{until}{note}", text(&item["state"]))
}

fn write_item(out: &mut dyn Write, item: &Value) -> io::Result<()> {
    let (id, run) = (short(&item["id"]), short(&item["run_id"]));
    let state =
        if item["state"] == "open" { String::new() } else { format!("  {DIM}{}{DIM:#}", disposition(item)) };
    writeln!(
        out,
        "{id}  {BOLD}{}{BOLD:#}  {}{state}",
        text(&item["kind"]).replace('_', " "),
        neutral(text(&item["title"]))
    )?;
    let paths: Vec<String> =
        items(&item["paths"]).iter().take(PATHS_SHOWN).map(|path| neutral(text(path))).collect();
    if paths.len() > 1 {
        let more = if items(&item["paths"]).len() > paths.len() { ", …" } else { "" };
        writeln!(out, "  {}{more}", paths.join(", "))?;
    }
    write_conflicts(out, &item["conflicts"])?;
    items(&item["lines"])
        .iter()
        .take(LINES_SHOWN)
        .try_for_each(|line| write_lines(out, REMOVED, "  -", text(line)))?;
    // All of it, since this is what sending approves.
    item["canvas"]["prompt"]
        .as_str()
        .into_iter()
        .try_for_each(|it| write_lines(out, Style::new(), "  > ", it))?;
    let remedy = match text(&item["kind"]) {
        "permission" => format!("sidebench runs --follow {run}"),
        "dropped_lines" => format!("sidebench restore {}", item["change_id"]),
        "failed" => format!("sidebench resume {run}"),
        "schedule_failing" => format!("sidebench schedule history {}", short(&item["schedule_id"])),
        "canvas_prompt" => format!("sidebench canvas send {id} RUN, or sidebench attention resolve {id}"),
        "stuck" => format!("sidebench cancel {run}"),
        _ => format!("edit those lines, or sidebench attention resolve {id}"),
    };
    writeln!(out, "  {DIM}Next: {remedy}{DIM:#}")
}
