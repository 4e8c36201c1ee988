//! `trust`, and the offer to trust a workspace at its first launch.

use anyhow::Result;
use sidebench_error::Code;

use super::Client;
use super::args::Trust;
use super::client::canonical;
use super::naming::{Place, absolute};
use super::terminal::{DIM, Printer, confirm, local_time, neutral};
use crate::api::Nothing;
use crate::api::operations::trust::{self as api, Folder};

pub(super) fn run(client: &Client, args: &Trust, printer: &Printer) -> Result<()> {
    if args.list {
        let listed = client.call(api::LIST, &Nothing {})?;
        return Ok(printer.print(&listed, |out| {
            if listed.workspaces.is_empty() {
                writeln!(out, "No workspace is trusted.")?;
            }
            for trust in &listed.workspaces {
                writeln!(
                    out,
                    "{}  {DIM}since {}{DIM:#}",
                    neutral(&trust.root),
                    local_time(trust.granted_at)
                )?;
            }
            Ok(())
        })?);
    }
    let root = match &args.dir {
        Some(dir) => canonical(dir).or_else(|_| absolute(dir))?,
        None => client.current_workspace()?,
    };
    let done = client.call(if args.revoke { api::REVOKE } else { api::GRANT }, &Folder { root })?;
    let may = if done.trusted { "can now" } else { "can no longer" };
    Ok(printer.print(&done, |out| writeln!(out, "Agents {may} be launched in {}.", neutral(&done.root)))?)
}

/// Makes a call that needs trust. On a terminal, it offers that trust if the call is refused for the lack of it.
pub(super) fn offering<T>(
    place: &Place,
    printer: &Printer,
    call: impl Fn() -> sidebench_error::Result<T>,
) -> Result<T> {
    match call() {
        Err(error) if error.code == Code::Untrusted && printer.can_ask() => {
            anstream::eprintln!("{}.", neutral(&error.message));
            if !confirm("Trust this folder?")? {
                return Err(error.into());
            }
            place.client.call(api::GRANT, &Folder { root: place.root.clone() })?;
            Ok(call()?)
        }
        answer => Ok(answer?),
    }
}
