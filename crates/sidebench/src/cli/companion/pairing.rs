//! Installing and connecting an editor, and pairing by hand.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::{editor_named, policy, status};
use crate::cli::args::ConnectEditor;
use crate::cli::terminal::{DIM, Printer, confirm, neutral, spinner};
use crate::cli::{Client, text};

const WHAT_IS_RECORDED: &str = "\
The companion records which folder and file you are in, when you save, and whether a build or test passed.
It never gets a file's text, a selection, or a task's name, command or output, and it drops secret files.
This stays on your machine for 30 days. Agents can read it, and so may show it to their models.
The journal is separate: it keeps the changes to an open workspace's files either way.";

pub(super) fn connect(
    client: &Client,
    operation: &str,
    args: &ConnectEditor,
    printer: &Printer,
) -> Result<()> {
    let editor = editor_named(&args.editor).context("that editor is not known")?;
    let waiting = spinner("Setting up the editor");
    let connected = client.call(operation, &json!({ "editor": editor, "access": args.access }))?;
    drop(waiting);
    printer.print(&connected, |out| {
        writeln!(
            out,
            "{} connects by itself if it is open, or is opened in the next five minutes.\n\
             Its Sidebench view shows runs whether or not the companion records.\n",
            editor.name()
        )
    })?;

    let allowing = policy::allowing(client, editor.app_id(), true)?;
    let is_recorded = || -> Result<bool> {
        let [status, policy] =
            ["companion::status", "companion::policy"].map(|it| client.call(it, &json!({})));
        Ok(status?["capture"] == "on"
            && policy?["apps"].as_array().is_some_and(|it| it.contains(&json!(editor.app_id()))))
    };
    let agrees = || {
        anstream::eprintln!("{WHAT_IS_RECORDED}");
        confirm(&format!("Record that from {}?", editor.name()))
    };
    if args.record || printer.can_ask() && !is_recorded()? && agrees()? {
        client.call("companion::set-policy", &allowing)?;
        client.call("companion::capture", &json!({ "state": "on" }))?;
    }
    if printer.json { Ok(()) } else { status::show(client, printer) }
}

pub(super) fn pair(client: &Client, name: &str, browser: bool, printer: &Printer) -> Result<()> {
    let kind = if browser { "browser" } else { "editor" };
    let paired = client.call("companion::pair", &json!({ "kind": kind, "name": name }))?;
    Ok(printer.print(&paired, |out| {
        // On standard error, so that `$(sidebench companion pair NAME)` is the token alone.
        anstream::eprintln!(
            "{DIM}This token is shown only now. The intake is on port {}.{DIM:#}",
            paired["port"]
        );
        writeln!(out, "{}", text(&paired["token"]))
    })?)
}

pub(super) fn unpair(client: &Client, name: &str, printer: &Printer) -> Result<()> {
    let unpaired = client.call("companion::unpair", &json!({ "name": name }))?;
    Ok(printer.print(&unpaired, |out| writeln!(out, "{} is no longer paired.", neutral(name)))?)
}

pub(super) fn write_vsix(file: &Path, printer: &Printer) -> Result<()> {
    let path = crate::cli::naming::absolute(file)?;
    sidebench_workspace::replace_file(Path::new(&path), &crate::assets::vsix()?)
        .with_context(|| format!("cannot write {path}"))?;
    Ok(printer.print(&json!({ "path": path }), |out| {
        writeln!(
            out,
            "Wrote {}. Install it in the editor, then run `sidebench companion connect`.",
            neutral(&path)
        )
    })?)
}
