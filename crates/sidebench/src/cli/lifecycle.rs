//! `open`, `serve` and `stop`.

use std::env;
use std::path::Path;

use anyhow::Result;
use serde_json::json;
use sidebench_workspace::git::enclosing_repository;

use super::args::{Open, Serve};
use super::browser::open_browser;
use super::client::canonical;
use super::terminal::{BOLD, DIM, Printer, neutral};
use super::{Client, starting};
use crate::api::Nothing;
use crate::api::operations::tokens;
use crate::api::operations::workspaces::{self, OpenWorkspace};
use crate::daemon::Home;

pub(super) fn open(home: &Home, args: &Open, printer: &Printer) -> Result<()> {
    let folder = canonical(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let client = Client::connect(home)?;
    let root = if args.dir.is_none() && client.workspace_here()?.is_none() {
        enclosing_repository(Path::new(&folder)).map_or(Ok(folder), |top| canonical(&top))?
    } else {
        folder
    };
    let view = client.call(workspaces::OPEN, &OpenWorkspace { root })?;
    let root = &view.tabs.root;
    let link = page_link(&client, &[("root", root)])?;
    let forward = ssh_forward(&client.info.url);

    printer.print(&json!({ "root": root, "url": link, "ssh": forward }), |out| {
        writeln!(out, "Sidebench has {BOLD}{}{BOLD:#} open.\n", neutral(root))?;
        if let Some(forward) = &forward {
            writeln!(out, "On your own machine, run\n\n  {}\n\nand then open\n", neutral(forward))?;
        }
        writeln!(out, "  {link}\n")?;
        writeln!(out, "{DIM}The link works once. `sidebench doctor` says how to bring in your agents.")?;
        writeln!(out, "The daemon keeps running until `sidebench stop`.{DIM:#}")
    })?;
    if starting::is_outdated(&client) {
        anstream::eprintln!(
            "The daemon is still version {}. It is replaced once no run is at work, or after `sidebench stop`.",
            neutral(&client.info.version)
        );
    }
    if forward.is_none() && !args.no_browser {
        open_browser(home, &link);
    }
    Ok(())
}

/// A link that signs in once.
pub(super) fn page_link(client: &Client, query: &[(&str, &str)]) -> sidebench_error::Result<String> {
    let code = client.call(tokens::CREATE_CODE, &Nothing {})?.code;
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
    Ok(format!("{}/?{query}#code={code}", client.info.url))
}

/// The command that brings the daemon's port to the machine that this SSH login came from.
fn ssh_forward(url: &str) -> Option<String> {
    let connection = env::var("SSH_CONNECTION").ok()?;
    let [_, _, host, ssh_port] = connection.split(' ').collect::<Vec<_>>()[..] else { return None };
    let port = url.rsplit(':').next()?;
    let user = env::var("USER").map(|user| format!("{user}@")).unwrap_or_default();
    let ssh_port = if ssh_port == "22" { String::new() } else { format!(" -p {ssh_port}") };
    Some(format!("ssh -L {port}:127.0.0.1:{port} -N{ssh_port} {user}{host}"))
}

pub(super) fn serve(home: &Home, args: &Serve) -> Result<()> {
    use tracing_subscriber::prelude::*;
    if args.log {
        rustix::stdio::dup2_stderr(home.prepare()?.open_log()?)?;
    }
    let own_logs = tracing_subscriber::filter::Targets::new().with_target("sidebench", tracing::Level::INFO);
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(log).with(own_logs).init();
    crate::daemon::serve(
        home,
        args.dir.as_deref().map(canonical).transpose()?.as_deref(),
        args.port,
        args.companion_port,
    )
}

pub(super) fn stop(home: &Home, printer: &Printer) -> Result<()> {
    let running = Client::running(home);
    if let Some(client) = &running {
        starting::stop(home, client)?;
    }
    let said = if running.is_some() { "Sidebench has stopped." } else { "Sidebench is not running." };
    Ok(printer.print(&json!({ "stopped": running.is_some() }), |out| writeln!(out, "{said}"))?)
}
