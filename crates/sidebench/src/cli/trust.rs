//! `trust`, and the offer to trust a workspace at its first launch.

use anyhow::Result;
use serde_json::{Value, json};
use sidebench_error::Code;

use super::args::Trust;
use super::client::{canonical, items};
use super::naming::{Place, absolute};
use super::terminal::{DIM, Printer, confirm, local_time, neutral};
use super::{Client, text};

pub(super) fn run(client: &Client, args: &Trust, printer: &Printer) -> Result<()> {
    if args.list {
        let listed = client.call("trust::list", &json!({}))?;
        return Ok(printer.print(&listed, |out| match items(&listed["workspaces"]) {
            [] => writeln!(out, "No workspace is trusted."),
            all => all.iter().try_for_each(|each| {
                writeln!(
                    out,
                    "{}  {DIM}since {}{DIM:#}",
                    neutral(text(&each["root"])),
                    local_time(&each["granted_at"])
                )
            }),
        })?);
    }
    let root = match &args.dir {
        Some(dir) => canonical(dir).or_else(|_| absolute(dir))?,
        None => client.current_workspace()?,
    };
    let done =
        client.call(if args.revoke { "trust::revoke" } else { "trust::grant" }, &json!({ "root": root }))?;
    let may = if args.revoke { "can no longer" } else { "can now" };
    Ok(printer
        .print(&done, |out| writeln!(out, "Agents {may} be launched in {}.", neutral(text(&done["root"]))))?)
}

/// Makes a call that needs trust. On a terminal, it offers that trust if the call is refused for the lack of it.
pub(super) fn offering(
    place: &Place,
    printer: &Printer,
    call: impl Fn() -> sidebench_error::Result<Value>,
) -> Result<Value> {
    match call() {
        Err(error) if error.code == Code::Untrusted && printer.can_ask() => {
            anstream::eprintln!("{}.", neutral(&error.message));
            if !confirm("Trust this folder?")? {
                return Err(error.into());
            }
            place.call("trust::grant", json!({}))?;
            Ok(call()?)
        }
        answer => Ok(answer?),
    }
}
