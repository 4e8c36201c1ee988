//! `ide`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::{Editors, Ide, OfRun};
use super::client::items;
use super::lifecycle::open_browser;
use super::naming::{Place, absolute};
use super::terminal::{BOLD, DIM, Printer, neutral, spinner};
use super::text;

pub(super) fn run(place: &Place, Editors { command, of }: Editors, printer: &Printer) -> Result<()> {
    let about = |OfRun { run }: OfRun| {
        let run = run.map(|name| place.run(Some(&name))).transpose()?.unwrap_or_default();
        anyhow::Ok(json!({ "run_id": run["id"] }))
    };
    match command.unwrap_or(Ide::List(of)) {
        Ide::List(of) => {
            let listed = place.call("ide::list", about(of)?)?;
            printer.print(&listed, |out| write_list(out, &listed))?;
        }
        Ide::Default { editor } => {
            let chosen = place.call("ide::set-default", json!({ "editor_id": editor }))?;
            printer.print(&chosen, |out| {
                writeln!(out, "The default editor is {}.", text(&chosen["preferred"]))
            })?;
        }
        Ide::Stop(of) => {
            let done = place.call("ide::stop", about(of)?)?;
            let fate = if done["stopped"] == true { "has stopped" } else { "was not running" };
            printer.print(&done, |out| writeln!(out, "The embedded editor {fate}."))?;
        }
        Ide::Open { file, of, editor, no_browser } => {
            let (mut request, (path, line)) = (about(of)?, file.as_deref().map(path_and_line).unzip());
            (request["editor_id"], request["line"]) = (json!(editor), json!(line.flatten()));
            request["path"] = json!(path.map(|path| absolute(Path::new(path))).transpose()?);
            let waiting = spinner("Starting the editor");
            let opened = place.call("ide::open", request)?;
            drop(waiting);
            printer.print(&opened, |out| match opened["url"].as_str() {
                Some(url) => writeln!(out, "{}", neutral(url)),
                None => writeln!(out, "Opened in {}.", text(&opened["editor_id"])),
            })?;
            opened["url"].as_str().filter(|_| !no_browser).into_iter().for_each(open_browser);
        }
    }
    Ok(())
}

/// As compilers print them, with or without a column. A file that really has such a name wins.
fn path_and_line(typed: &str) -> (&str, Option<u32>) {
    let split = typed.rsplit_once(':').filter(|_| !Path::new(typed).exists());
    match split.and_then(|(rest, number)| Some((path_and_line(rest), number.parse().ok()?))) {
        Some(((path, line), number)) => (path, line.or(Some(number))),
        None => (typed, None),
    }
}

fn write_list(out: &mut dyn Write, listed: &Value) -> io::Result<()> {
    let editors = items(&listed["editors"]);
    let width = editors.iter().map(|editor| text(&editor["id"]).len()).max().unwrap_or(0);
    editors.iter().try_for_each(|editor| {
        let notes = [
            (editor["id"] == listed["default"], "the default here"),
            (editor["id"] == listed["preferred"] && listed["preferred"] != listed["default"], "your choice"),
            (editor["enabled"] == false, text(&editor["reason"])),
            (editor["enabled"] == true && editor["installed"] == false, "not installed"),
            (editor["running"] == true, "running"),
        ];
        let notes: Vec<&str> = notes.into_iter().filter(|(is_so, _)| *is_so).map(|(_, note)| note).collect();
        let line =
            format!("{BOLD}{:width$}{BOLD:#}  {}", text(&editor["id"]), neutral(text(&editor["name"])));
        if notes.is_empty() {
            writeln!(out, "{line}")
        } else {
            writeln!(out, "{line}  {DIM}{}{DIM:#}", notes.join("; "))
        }
    })
}
