//! Installing and connecting an editor, and pairing by hand.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use sidebench_companion::{ConnectRequest, Connected, Editor};
use sidebench_store::{CaptureState, Source};

use super::apps::editor_named;
use super::{policy, status};
use crate::api::operations::companion::{self as api, Pair, SetCapture, Unpair};
use crate::api::{Endpoint, Nothing};
use crate::cli::Client;
use crate::cli::args::ConnectEditor;
use crate::cli::naming::variant;
use crate::cli::terminal::{DIM, Printer, confirm, neutral, spinner};

const WHAT_IS_RECORDED: &str = "\
The companion records which folder and file you are in, when you save, and whether a build or test passed.
It never gets a file's text, a selection, or a task's name, command or output, and it drops secret files.
This stays on your machine for 30 days. Agents can read it, and so may show it to their models.
The journal is separate: it keeps the changes to an open workspace's files either way.";

pub(super) fn connect(
    client: &Client,
    endpoint: Endpoint<ConnectRequest, Connected>,
    args: &ConnectEditor,
    printer: &Printer,
) -> Result<()> {
    let editor = editor_named(&args.editor).context("that editor is not known")?;
    let waiting = spinner("Setting up the editor");
    let access = args.access.as_deref().map(variant).transpose()?;
    let connected = client.call(endpoint, &ConnectRequest { editor, access })?;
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
    if args.record || printer.can_ask() && !is_recorded(client, editor)? && agrees_to_record(editor)? {
        client.call(api::SET_POLICY, &allowing)?;
        client.call(api::CAPTURE, &SetCapture { state: CaptureState::On })?;
    }
    if printer.json { Ok(()) } else { status::show(client, printer) }
}

fn is_recorded(client: &Client, editor: Editor) -> Result<bool> {
    Ok(client.call(api::STATUS, &Nothing {})?.capture == CaptureState::On
        && client.call(api::POLICY, &Nothing {})?.apps.iter().any(|app| app == editor.app_id()))
}

fn agrees_to_record(editor: Editor) -> Result<bool> {
    anstream::eprintln!("{WHAT_IS_RECORDED}");
    Ok(confirm(&format!("Record that from {}?", editor.name()))?)
}

pub(super) fn pair(client: &Client, name: String, browser: bool, printer: &Printer) -> Result<()> {
    let kind = if browser { Source::Browser } else { Source::Editor };
    let paired = client.call(api::PAIR, &Pair { kind, name })?;
    Ok(printer.print(&paired, |out| {
        // The remark goes to standard error, so that `$(sidebench companion pair NAME)` is the token alone.
        anstream::eprintln!(
            "{DIM}This token is shown only now. The intake is on port {}.{DIM:#}",
            paired.port
        );
        writeln!(out, "{}", paired.token)
    })?)
}

pub(super) fn unpair(client: &Client, name: String, printer: &Printer) -> Result<()> {
    let unpaired = client.call(api::UNPAIR, &Unpair { name })?;
    Ok(printer.print(&unpaired, |out| writeln!(out, "{} is no longer paired.", neutral(&unpaired.name)))?)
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
