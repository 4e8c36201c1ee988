//! `canvas`.

mod new;
mod show;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sidebench_canvas::{InvokeRequest, OpenRequest};
use sidebench_store::AttentionKind;

use super::args::Canvas;
use super::naming::{Place, short, with_prefix};
use super::terminal::{DIM, Printer, json_text, spinner, write_warnings};
use super::trust;
use crate::api::operations::attention::{self, ListItems};
use crate::api::operations::canvas::{self as api, LinkInstance, OfExtension, OfInstance, SendPrompt};
use crate::api::{Endpoint, Nothing};
use crate::daemon::Home;

pub(super) fn run(home: &Home, command: Canvas, printer: &Printer) -> Result<()> {
    if let Canvas::New { name, board, home: in_home } = &command {
        return new::write(home, name, *board, *in_home, printer);
    }
    let place = &Place::here(home)?;
    match command {
        Canvas::List | Canvas::New { .. } => {
            let listed = place.call(api::LIST, &Nothing {})?;
            printer.print(&listed, |out| show::listing(out, &listed))?;
        }
        Canvas::Describe { extension } => {
            let described = start(place, printer, api::DESCRIBE, &OfExtension { extension_id: extension })?;
            printer.print(&described, |out| show::declarations(out, &described))?;
        }
        Canvas::Reload { extension } => {
            let described = start(place, printer, api::RELOAD, &OfExtension { extension_id: extension })?;
            printer.print(&described, |out| show::declarations(out, &described))?;
        }
        Canvas::Open { extension, canvas, input } => {
            let request = OpenRequest { extension_id: extension, canvas_id: canvas, input: parse(input)? };
            let opened = start(place, printer, api::OPEN, &request)?;
            printer.print(&opened, |out| {
                show::instance(out, &opened.instance)?;
                show::actions(out, &opened.actions)?;
                writeln!(out, "{DIM}It is a tab in the page, which `sidebench open` shows.{DIM:#}")
            })?;
        }
        Canvas::Invoke { instance, action, input } => {
            let request =
                InvokeRequest { instance_id: instance_id(place, &instance)?, action, input: parse(input)? };
            let invoked = place.call(api::INVOKE, &request)?;
            printer.print(&invoked, |out| writeln!(out, "{}", json_text(&invoked.result)))?;
        }
        Canvas::Close { instance } => {
            let closed =
                place.call(api::CLOSE, &OfInstance { instance_id: instance_id(place, &instance)? })?;
            printer.print(&closed, |out| {
                writeln!(out, "It is closed.")?;
                write_warnings(out, closed.warning.as_slice())
            })?;
        }
        Canvas::Logs { extension } => {
            let logs = place.call(api::LOGS, &OfExtension { extension_id: extension })?;
            printer.print(&logs, |out| show::logs(out, &logs))?;
        }
        Canvas::Send { item, run, agent } => {
            let request = SendPrompt {
                item_id: prompt_id(place, &item)?,
                run_id: place.run_id(run.as_deref())?,
                agent,
            };
            let sent = start(place, printer, api::SEND, &request)?;
            printer.print(&sent, |out| {
                writeln!(out, "Sent. Follow it with `sidebench runs --follow {}`.", short(&sent.run_id))
            })?;
        }
        Canvas::Link { instance, run } => {
            let request = LinkInstance {
                instance_id: instance_id(place, &instance)?,
                run_id: place.run_id(run.as_deref())?,
            };
            let linked = place.call(api::LINK, &request)?;
            printer.print(&linked, |out| show::instance(out, &linked))?;
        }
    }
    Ok(())
}

/// Makes a call that may start an extension or an agent, which takes time and needs trust.
fn start<Request: Serialize, Response: DeserializeOwned>(
    place: &Place,
    printer: &Printer,
    endpoint: Endpoint<Request, Response>,
    request: &Request,
) -> Result<Response> {
    trust::offering(place, printer, || {
        let _waiting = spinner("Starting");
        place.call(endpoint, request)
    })
}

fn parse(input: Option<String>) -> Result<Option<Value>> {
    let parsed = input.map(|text| serde_json::from_str(text.trim_start_matches('\u{feff}'))).transpose();
    parsed.context(r#"the input is not JSON, which needs quotes for the shell, as in '{"text": "hello"}'"#)
}

fn prompt_id(place: &Place, prefix: &str) -> Result<String> {
    let mut prompts = place.call(attention::LIST, &ListItems { all: true })?.items;
    prompts.retain(|item| item.cause.kind == AttentionKind::CanvasPrompt);
    Ok(with_prefix("prompt", prompts, |item| &item.id, prefix, "sidebench attention lists them.")?.id)
}

/// `name` is an extension with one open instance, or the start of an instance's id.
fn instance_id(place: &Place, name: &str) -> Result<String> {
    let all = place.call(api::LIST, &Nothing {})?.instances;
    let of_extension: Vec<_> =
        all.iter().filter(|instance| instance.extension_id.eq_ignore_ascii_case(name)).collect();
    ensure!(
        of_extension.len() < 2,
        "{name} has several instances; name one by its id, as `sidebench canvas` lists them"
    );
    if let Some(only) = of_extension.first() {
        return Ok(only.instance_id.clone());
    }
    let hint = "sidebench canvas lists them, and sidebench canvas open makes one.";
    Ok(with_prefix("open instance", all, |instance| &instance.instance_id, name, hint)?.instance_id)
}
