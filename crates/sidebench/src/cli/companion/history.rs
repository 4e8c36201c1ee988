//! Listing, searching and deleting what the companion recorded.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SpanRelativeTo, Timestamp};
use serde_json::{Value, json};

use super::app_id;
use crate::cli::args::{Delete, History};
use crate::cli::client::items;
use crate::cli::naming::{absolute, short, time_in, with_prefix};
use crate::cli::terminal::{ADDED, BOLD, DIM, PATH, Printer, REMOVED, confirm, local_time, neutral};
use crate::cli::{Client, text};

const FILES_SHOWN: usize = 6;

pub(super) fn run(client: &Client, command: History, printer: &Printer) -> Result<()> {
    match command {
        History::Episodes { words, all, limit } => {
            let root = if all { None } else { client.workspace_here()? };
            let found = match words.join(" ") {
                query if query.is_empty() => {
                    client.call("episodes::recent", &json!({ "root": root, "limit": limit }))
                }
                query => {
                    client.call("episodes::search", &json!({ "query": query, "root": root, "limit": limit }))
                }
            }?;
            let place = if root.is_some() { " in this workspace" } else { "" };
            Ok(printer.print(&found, |out| match items(&found["episodes"]) {
                [] if words.is_empty() => {
                    writeln!(out, "Nothing is recorded{place}. `sidebench companion` says why.")
                }
                [] => writeln!(out, "No episode{place} matches."),
                episodes => {
                    episodes.iter().try_for_each(|episode| write_episode(out, episode))?;
                    write_notice(out, &found)
                }
            })?)
        }
        History::Log { limit } => {
            let stored = client.call("companion::observations", &json!({ "limit": limit }))?;
            Ok(printer.print(&stored, |out| match items(&stored["observations"]) {
                [] => writeln!(out, "Nothing is stored."),
                rows => {
                    rows.iter().try_for_each(|row| write_observation(out, row))?;
                    write_notice(out, &stored)
                }
            })?)
        }
        History::Delete(args) => delete(client, &args, printer),
    }
}

fn delete(client: &Client, args: &Delete, printer: &Printer) -> Result<()> {
    let between = |from: Timestamp, to: Timestamp| {
        let request = json!({ "from": from, "to": to });
        (
            format!("all activity from {} to {}", local_time(&request["from"]), local_time(&request["to"])),
            request,
        )
    };
    let (what, request) = match args {
        Delete { root: Some(root), .. } => {
            let is_elsewhere = root.contains("://") || root.contains('\\');
            let root =
                if is_elsewhere { root.trim_end_matches('/').into() } else { absolute(Path::new(root))? };
            (format!("all activity in {root}"), json!({ "root": root }))
        }
        Delete { app: Some(app), .. } => (format!("all activity of {app}"), json!({ "app": app_id(app) })),
        Delete { episode: Some(prefix), .. } => {
            let listed = client.call("episodes::recent", &json!({ "limit": 1000 }))?;
            let ids: Vec<&str> =
                items(&listed["episodes"]).iter().map(|episode| text(&episode["id"])).collect();
            let id = with_prefix("episode", &ids, prefix, "sidebench companion episodes shows them.")?;
            (format!("the episode {id}"), json!({ "episode_id": id }))
        }
        Delete { last: Some(span), .. } => {
            let (now, length) = (Timestamp::now(), span.to_duration(SpanRelativeTo::days_are_24_hours())?);
            between(now.checked_sub(length.abs())?, now)
        }
        Delete { from: Some(from), to: Some(to), .. } => {
            let through = if to.contains(':') { to.clone() } else { format!("{to} 23:59:59.999") };
            between(time_in(&TimeZone::system(), from)?, time_in(&TimeZone::system(), &through)?)
        }
        _ => ("all recorded activity".into(), json!({ "all": args.all })),
    };
    ensure!(
        args.yes || !io::stdin().is_terminal() || confirm(&format!("Delete {what}, for good?"))?,
        "nothing was deleted"
    );
    let deleted = client.call("episodes::delete", &request)?;
    Ok(printer.print(&deleted, |out| match deleted["deleted"].as_u64() {
        Some(0) => {
            writeln!(out, "Nothing matched. `sidebench companion episodes --all` lists what there is.")
        }
        Some(1) => writeln!(out, "Deleted 1 observation."),
        _ => writeln!(out, "Deleted {} observations.", deleted["deleted"]),
    })?)
}

fn write_episode(out: &mut dyn Write, episode: &Value) -> io::Result<()> {
    let [started, ended] =
        ["started_at", "ended_at"].map(|end| text(&episode[end]).parse::<Timestamp>().unwrap_or_default());
    writeln!(
        out,
        "{}  {DIM}{}{DIM:#}  {:3} min  {BOLD}{}{BOLD:#}",
        short(&episode["id"]),
        local_time(&episode["started_at"]),
        ended.duration_since(started).as_mins().max(1),
        neutral(text(&episode["root"]))
    )?;
    let saved = items(&episode["changed_resources"]);
    let is_saved = |file: &&Value| saved.iter().any(|it| it["path"] == file["path"]);
    let viewed = items(&episode["resources"]).iter().filter(|file| !is_saved(file));
    let name = |file: &Value| format!("{PATH}{}{PATH:#}", neutral(text(&file["path"])));
    write_list(out, "saved", saved.iter().map(|file| name(file) + &times(file)).collect())?;
    write_list(out, "viewed", viewed.map(name).collect())?;
    let result = |task: &Value| {
        let (style, word) = if task["result"] == "success" { (ADDED, "passed") } else { (REMOVED, "failed") };
        format!("{} {style}{word}{style:#}{}", text(&task["kind"]), times(task))
    };
    write_list(out, "tasks", items(&episode["verifications"]).iter().map(result).collect())
}

fn write_list(out: &mut dyn Write, label: &str, mut entries: Vec<String>) -> io::Result<()> {
    if entries.len() > FILES_SHOWN {
        let more = entries.drain(FILES_SHOWN..).count();
        entries.push(format!("and {more} more"));
    }
    if entries.is_empty() {
        Ok(())
    } else {
        writeln!(out, "        {DIM}{label:6}{DIM:#}  {}", entries.join(", "))
    }
}

fn write_observation(out: &mut dyn Write, row: &Value) -> io::Result<()> {
    let details: Vec<&str> =
        ["event", "language", "surface", "app_id"].iter().filter_map(|it| row[it].as_str()).collect();
    writeln!(
        out,
        "{DIM}{}{DIM:#}  {}  {PATH}{}{PATH:#}{}  {DIM}{}{DIM:#}",
        local_time(&row["last_at"]),
        neutral(text(&row["root"])),
        neutral(row["path"].as_str().unwrap_or("-")),
        times(row),
        neutral(&details.join(", "))
    )
}

/// An agent may have run the command.
fn write_notice(out: &mut dyn Write, answer: &Value) -> io::Result<()> {
    let more = if answer["truncated"] == true { "There are more; -n shows them. " } else { "" };
    writeln!(out, "{DIM}{more}[{}]{DIM:#}", text(&answer["notice"]))
}

fn times(counted: &Value) -> String {
    if counted["count"] == 1 { String::new() } else { format!(" ×{}", counted["count"]) }
}
