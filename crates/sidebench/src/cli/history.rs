//! `log`, `blame`, `diff` and `saved`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Log, Subject};
use super::client::items;
use super::naming::{Place, absolute, short};
use super::terminal::{
    ADDED, BOLD, DIM, PATH, Printer, REMOVED, local_time, neutral, write_lines, write_patch,
};
use super::{Client, text};
use crate::daemon::Home;

pub(super) fn log(place: &Place, args: &Log, printer: &Printer) -> Result<()> {
    let run = args.run.as_deref().map(|name| place.run(Some(name))).transpose()?.unwrap_or_default();
    let path = args.path.as_deref().map(absolute).transpose()?;
    let log = place.call(
        "journal::log",
        json!({ "path": path, "run_id": run["id"], "limit": args.limit, "before": args.before, "all": args.all }),
    )?;
    let changes = items(&log["changes"]);
    let id_width = changes.first().map_or(0, |newest| newest["id"].to_string().len());
    let who_width = changes.iter().map(|change| who(change).chars().count()).max().unwrap_or(0);
    Ok(printer.print(&log, |out| {
        for change in changes {
            let from =
                change["from"].as_str().map(|from| format!(" from {}", neutral(from))).unwrap_or_default();
            write!(
                out,
                "{DIM}{:>id_width$}  {}{DIM:#}  {:who_width$}  ",
                change["id"].to_string(),
                local_time(&change["at"]),
                who(change)
            )?;
            let head_move = &change["head_move"];
            let is_brought = !head_move.is_null() && change["author"]["name"] == "git";
            if is_brought && !args.all && path.is_none() {
                let files = if head_move["files"] == 1 { "file" } else { "files" };
                writeln!(out, "{}, {} {files}", neutral(text(&head_move["summary"])), head_move["files"])?;
                continue;
            }
            write!(
                out,
                "{:8}  {PATH}{}{PATH:#}{from}",
                text(&change["kind"]),
                neutral(text(&change["path"]))
            )?;
            match change["omitted"].as_str() {
                Some(why) => write!(out, "  {DIM}({}){DIM:#}", why.replace('_', " "))?,
                None => write!(
                    out,
                    "  {ADDED}+{}{ADDED:#} {REMOVED}-{}{REMOVED:#}",
                    change["added"], change["removed"]
                )?,
            }
            match head_move["summary"].as_str().map(neutral) {
                Some(summary) if is_brought => writeln!(out, "  {DIM}{summary}{DIM:#}")?,
                Some(summary) => writeln!(out, "  {DIM}in part by {summary}{DIM:#}")?,
                None => writeln!(out)?,
            }
            if args.patch {
                write_patch(out, text(&change["patch"]))?;
            }
        }
        match log["next"].as_i64() {
            _ if changes.is_empty() => writeln!(out, "No changes are recorded."),
            Some(next) => writeln!(out, "{DIM}For older ones, add --before {next}.{DIM:#}"),
            None => Ok(()),
        }
    })?)
}

pub(super) fn blame(place: &Place, file: &Path, printer: &Printer) -> Result<()> {
    let request = json!({ "path": absolute(file)? });
    let (blame, file) =
        (place.call("journal::blame", request.clone())?, place.call("editor::read", request)?);
    anyhow::ensure!(
        blame["version"] == file["version"],
        "the file changed while it was being read; try again"
    );
    let labels: Vec<(String, String)> = (items(&blame["ranges"]).iter())
        .flat_map(|range| {
            let label =
                (range["change_id"].as_i64().map(|id| id.to_string()).unwrap_or_default(), who(range));
            std::iter::repeat_n(label, range["lines"].as_u64().unwrap_or(0) as usize)
        })
        .collect();
    let id_width = labels.iter().map(|(id, _)| id.len()).max().unwrap_or(0);
    let who_width = labels.iter().map(|(_, who)| who.chars().count()).max().unwrap_or(0);
    let line_width = labels.len().to_string().len();
    Ok(printer.print(&blame, |out| {
        (1..).zip(labels.iter().zip(text(&file["content"]).lines())).try_for_each(
            |(number, ((id, who), line))| {
                writeln!(
                    out,
                    "{DIM}{id:>id_width$}{DIM:#} {who:who_width$} {DIM}{number:>line_width$}|{DIM:#} {}",
                    neutral(line)
                )
            },
        )
    })?)
}

pub(super) fn diff(place: &Place, subject: &Subject, printer: &Printer) -> Result<()> {
    let diff = place.call("journal::diff", place.select(subject)?.0)?;
    Ok(printer.print(&diff, |out| match items(&diff["files"]) {
        [] => writeln!(out, "That comes to no change."),
        files => files.iter().try_for_each(|file| write_hunks(out, file)),
    })?)
}

/// An editor calls this for every file, so one that is in no workspace is no error, and no daemon is started.
pub(super) fn saved(home: &Home, file: &Path, printer: &Printer) -> Result<()> {
    let path = super::client::canonical(file)?;
    let mut answer = json!({ "changes": [] });
    if let Some(client) = Client::running(home)
        && let Some(root) = client.workspace_around(&path)?
    {
        answer = client.call("journal::saved", &json!({ "root": root, "path": path }))?;
    }
    Ok(printer.print(&answer, |_| Ok(()))?)
}

fn write_hunks(out: &mut dyn Write, file: &Value) -> io::Result<()> {
    let inferred = if file["inferred"] == true { ", credited by timing" } else { "" };
    writeln!(out, "{BOLD}{}{BOLD:#}  {}{inferred}", neutral(text(&file["path"])), text(&file["kind"]))?;
    for hunk in items(&file["hunks"]) {
        let state = match text(&hunk["state"]) {
            "changed" => ", changed since",
            "undone" => ", undone",
            "elsewhere" => ", in a stash or on another branch",
            _ => "",
        };
        let what = hunk["note"].as_str().map_or_else(|| format!("line {}", hunk["line"]), neutral);
        writeln!(out, "{DIM}@@ hunk {}: {what}{state}{DIM:#}", text(&hunk["id"]))?;
        write_lines(out, REMOVED, "-", text(&hunk["removed_text"]))?;
        write_lines(out, ADDED, "+", text(&hunk["added_text"]))?;
    }
    Ok(())
}

/// The author of a change or of a range of lines. `?` marks a credit that rests on timing.
fn who(credited: &Value) -> String {
    let author = &credited["author"];
    let doubt = if credited["certainty"] == "inferred" { "?" } else { "" };
    match text(&author["kind"]) {
        "person" => format!("you{doubt}"),
        "run" => format!("{}{doubt} ({})", neutral(text(&author["name"])), short(&author["run_id"])),
        "sidebench" => format!("{} ({})", text(&credited["cause"]), short(&credited["undo_id"])),
        _ => format!("{}{doubt}", neutral(text(&author["name"]))),
    }
}
