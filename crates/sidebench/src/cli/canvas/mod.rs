//! `canvas`.

mod new;
mod show;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::args::Canvas;
use super::client::items;
use super::naming::{Place, short, with_prefix};
use super::terminal::{BAD, DIM, Printer, json_text, neutral, spinner};
use super::{text, trust};
use crate::daemon::Home;

pub(super) fn run(home: &Home, command: Canvas, printer: &Printer) -> Result<()> {
    if let Canvas::New { name, board, home: in_home } = &command {
        return new::write(home, name, *board, *in_home, printer);
    }
    let place = &Place::here(home)?;
    let starting = |operation, request: Value| {
        trust::offering(place, printer, || {
            let _waiting = spinner("Starting");
            place.call(operation, request.clone())
        })
    };
    let run_id = |run: Option<String>| {
        anyhow::Ok(run.map(|it| place.run(Some(&it))).transpose()?.map(|it| it["id"].clone()))
    };
    match command {
        Canvas::List | Canvas::New { .. } => {
            let listed = place.call("canvas::list", json!({}))?;
            printer.print(&listed, |out| show::listing(out, &listed))?;
        }
        Canvas::Describe { extension } => {
            let described = starting("canvas::describe", json!({ "extension_id": extension }))?;
            printer.print(&described, |out| show::declarations(out, &described))?;
        }
        Canvas::Reload { extension } => {
            let described = starting("canvas::reload", json!({ "extension_id": extension }))?;
            printer.print(&described, |out| show::declarations(out, &described))?;
        }
        Canvas::Open { extension, canvas, input } => {
            let request = json!({ "extension_id": extension, "canvas_id": canvas, "input": parse(input)? });
            let opened = starting("canvas::open", request)?;
            printer.print(&opened, |out| {
                show::instance(out, &opened)?;
                items(&opened["actions"])
                    .iter()
                    .try_for_each(|action| show::callable(out, action, "inputSchema"))?;
                writeln!(out, "{DIM}It is a tab in the page, which `sidebench open` shows.{DIM:#}")
            })?;
        }
        Canvas::Invoke { instance, action, input } => {
            let request = json!({ "instance_id": instance_id(place, &instance)?, "action": action, "input": parse(input)? });
            let invoked = place.call("canvas::invoke", request)?;
            printer.print(&invoked, |out| writeln!(out, "{}", json_text(&invoked["result"])))?;
        }
        Canvas::Close { instance } => {
            let done =
                place.call("canvas::close", json!({ "instance_id": instance_id(place, &instance)? }))?;
            printer.print(&done, |out| match done["warning"].as_str() {
                Some(warning) => writeln!(out, "It is closed.\n{BAD}warning:{BAD:#} {}", neutral(warning)),
                None => writeln!(out, "It is closed."),
            })?;
        }
        Canvas::Logs { extension } => {
            let logs = place.call("canvas::logs", json!({ "extension_id": extension }))?;
            printer.print(&logs, |out| show::logs(out, &logs))?;
        }
        Canvas::Send { item, run, agent } => {
            let queue = place.call("attention::list", json!({ "all": true }))?;
            let prompts = items(&queue["items"]).iter().filter(|item| item["kind"] == "canvas_prompt");
            let ids: Vec<&str> = prompts.map(|item| text(&item["id"])).collect();
            let item_id = with_prefix("prompt", &ids, &item, "sidebench attention lists them.")?;
            let sent = starting(
                "canvas::send",
                json!({ "item_id": item_id, "run_id": run_id(run)?, "agent": agent }),
            )?;
            printer.print(&sent, |out| {
                writeln!(out, "Sent. Follow it with `sidebench runs --follow {}`.", short(&sent["run_id"]))
            })?;
        }
        Canvas::Link { instance, run } => {
            let request = json!({ "instance_id": instance_id(place, &instance)?, "run_id": run_id(run)? });
            let linked = place.call("canvas::link", request)?;
            printer.print(&linked, |out| show::instance(out, &linked))?;
        }
    }
    Ok(())
}

fn parse(input: Option<String>) -> Result<Option<Value>> {
    let parsed = input.map(|text| serde_json::from_str(text.trim_start_matches('\u{feff}'))).transpose();
    parsed.context(r#"the input is not JSON, which needs quotes for the shell, as in '{"text": "hello"}'"#)
}

fn instance_id(place: &Place, name: &str) -> Result<String> {
    let listed = place.call("canvas::list", json!({}))?;
    let all = items(&listed["instances"]).iter();
    let of_extension: Vec<&Value> =
        all.clone().filter(|it| text(&it["extension_id"]).eq_ignore_ascii_case(name)).collect();
    Ok(match of_extension[..] {
        [] => {
            let ids: Vec<&str> = all.map(|instance| text(&instance["instance_id"])).collect();
            with_prefix(
                "open instance",
                &ids,
                name,
                "sidebench canvas lists them, and sidebench canvas open makes one.",
            )?
        }
        [only] => text(&only["instance_id"]),
        _ => anyhow::bail!(
            "{name} has several instances; name one by its id, as `sidebench canvas` lists them"
        ),
    }
    .into())
}
