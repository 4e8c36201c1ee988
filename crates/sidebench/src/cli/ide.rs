//! `ide`.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Context, Result};
use sidebench_executors::ide::EditorList;

use super::args::{Editors, Ide};
use super::browser::open_browser;
use super::naming::{Place, absolute};
use super::terminal::{BOLD, DIM, Printer, column_width, neutral, spinner};
use crate::api::operations::ide::{self as api, ChooseEditor, OfRun, OpenEditor};
use crate::daemon::Home;

pub(super) fn run(
    home: &Home,
    place: &Place,
    Editors { command, of }: Editors,
    printer: &Printer,
) -> Result<()> {
    match command.unwrap_or(Ide::List(of)) {
        Ide::List(of) => {
            let listed = place.call(api::LIST, &OfRun { run_id: place.run_id(of.run.as_deref())? })?;
            printer.print(&listed, |out| write_list(out, &listed))?;
        }
        Ide::Default { editor } => {
            let chosen = place.call(api::SET_DEFAULT, &ChooseEditor { editor_id: editor })?;
            printer.print(&chosen, |out| writeln!(out, "The default editor is {}.", chosen.preferred))?;
        }
        Ide::Stop(of) => {
            let done = place.call(api::STOP, &OfRun { run_id: place.run_id(of.run.as_deref())? })?;
            let outcome = if done.stopped { "has stopped" } else { "was not running" };
            printer.print(&done, |out| writeln!(out, "The embedded editor {outcome}."))?;
        }
        Ide::Open { file, of, editor, no_browser } => {
            let (path, line) = file.as_deref().map(path_and_line).unzip();
            let request = OpenEditor {
                run_id: place.run_id(of.run.as_deref())?,
                editor_id: editor,
                path: path.map(|path| absolute(Path::new(path))).transpose()?,
                line: line
                    .flatten()
                    .map(|line| NonZeroU32::new(line).context("lines count from 1"))
                    .transpose()?,
            };
            let waiting = spinner("Starting the editor");
            let opened = place.call(api::OPEN, &request)?;
            drop(waiting);
            printer.print(&opened, |out| match &opened.url {
                Some(url) => writeln!(out, "{}", neutral(url)),
                None => writeln!(out, "Opened in {}.", opened.editor_id),
            })?;
            if let Some(url) = opened.url.filter(|_| !no_browser) {
                open_browser(home, &url);
            }
        }
    }
    Ok(())
}

/// Splits `path:line` as compilers print it, with or without a column. A file that really has such a name wins.
fn path_and_line(typed: &str) -> (&str, Option<u32>) {
    let split = typed.rsplit_once(':').filter(|_| !Path::new(typed).exists());
    match split.and_then(|(rest, number)| Some((path_and_line(rest), number.parse().ok()?))) {
        Some(((path, line), number)) => (path, line.or(Some(number))),
        None => (typed, None),
    }
}

fn write_list(out: &mut dyn Write, listed: &EditorList) -> io::Result<()> {
    let width = column_width(listed.editors.iter().map(|editor| &editor.id));
    for editor in &listed.editors {
        let mut notes = Vec::new();
        if listed.default.as_ref() == Some(&editor.id) {
            notes.push("the default here");
        } else if listed.preferred.as_ref() == Some(&editor.id) {
            notes.push("your choice");
        }
        if !editor.enabled {
            notes.extend(editor.reason.as_deref());
        } else if !editor.installed {
            notes.push("not installed");
        }
        if editor.running {
            notes.push("running");
        }
        write!(out, "{BOLD}{:width$}{BOLD:#}  {}", editor.id, neutral(&editor.name))?;
        if !notes.is_empty() {
            write!(out, "  {DIM}{}{DIM:#}", notes.join("; "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
