//! The companion's state, and what to do next.

use anyhow::Result;
use serde_json::{Value, json};
use sidebench_error::Code;

use super::{listed, policy};
use crate::cli::client::items;
use crate::cli::terminal::{BAD, BOLD, DIM, Printer, local_time, neutral};
use crate::cli::{Client, text};

pub(super) fn show(client: &Client, printer: &Printer) -> Result<()> {
    print(client, client.call("companion::status", &json!({}))?, printer)
}

pub(super) fn print(client: &Client, mut status: Value, printer: &Printer) -> Result<()> {
    status["policy"] = match client.call("companion::policy", &json!({})) {
        // An agent may not read it, and the status itself tells of a damaged one.
        Err(error) if matches!(error.code, Code::Forbidden | Code::Unavailable) => Value::Null,
        policy => policy?,
    };
    Ok(printer.print(&status, |out| {
        writeln!(out, "{BOLD}The companion is {}.{BOLD:#}", summary(&status))?;
        for trouble in [&status["error"], &status["port_note"]].into_iter().filter_map(Value::as_str) {
            writeln!(out, "{BAD}Note:{BAD:#} {}", neutral(trouble))?;
        }
        let pairings: Vec<Value> = items(&status["pairings"]).iter().map(pairing).collect();
        policy::write_row(out, "Paired", &listed(&pairings), "nothing")?;
        if status["policy"].is_object() {
            policy::write(out, &status["policy"])?;
        }
        if !items(&status["unknown_apps"]).is_empty() {
            policy::write_row(
                out,
                "Refused",
                &listed(items(&status["unknown_apps"]).iter().map(|app| &app["id"])),
                "",
            )?;
        }
        let dropped = status["dropped"].as_object().into_iter().flatten();
        let dropped: Vec<String> =
            dropped.map(|(cause, count)| format!("{count} {}", cause.replace('_', " "))).collect();
        if status["stored"] != 0 || !dropped.is_empty() {
            policy::write_row(out, "Stored", &format!("{} since the daemon started", status["stored"]), "")?;
            policy::write_row(out, "Dropped", &dropped.join(", "), "none")?;
        }
        next_step(&status).map_or(Ok(()), |next| writeln!(out, "{DIM}Next: {}{DIM:#}", neutral(&next)))
    })?)
}

/// It follows "The companion is".
pub(in crate::cli) fn summary(status: &Value) -> &'static str {
    match text(&status["reason"]) {
        "capture-disabled" => "off",
        "capture-paused" => "paused",
        "capture-not-owned" => "not recording, because another daemon of yours does",
        "" if status["error"].is_null() => "on",
        _ => "on, but cannot record",
    }
}

/// The command that brings it closer to recording.
pub(in crate::cli) fn next_step(status: &Value) -> Option<String> {
    let allows_none = status["policy"]["apps"].as_array().is_some_and(Vec::is_empty);
    let command = match (items(&status["pairings"]), items(&status["unknown_apps"])) {
        ([], _) => "install".into(),
        (_, [app, ..]) if allows_none => format!("allow {}", text(&app["id"])),
        ([first, ..], _) if allows_none => match super::editor_named(text(&first["name"])) {
            Some(editor) => format!("allow {}", editor.command()),
            None if first["kind"] == "browser" => "allow browser".into(),
            None => "allow APP".into(),
        },
        _ if status["capture"] != "on" => "on".into(),
        _ if status["policy"]["workspaces"] == json!({ "mode": "selected", "roots": [] }) => {
            "workspaces DIR".into()
        }
        _ => return None,
    };
    Some(format!("sidebench companion {command}"))
}

fn pairing(pairing: &Value) -> Value {
    let state = match &pairing["waiting_until"] {
        Value::Null if items(&pairing["scopes"]).is_empty() => text(&pairing["kind"]).into(),
        Value::Null => listed(items(&pairing["scopes"])),
        until => format!("waiting for the editor until {}", local_time(until)),
    };
    format!("{} ({state})", text(&pairing["name"])).into()
}
