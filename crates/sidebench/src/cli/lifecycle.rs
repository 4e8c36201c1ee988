//! `open`, `serve` and `stop`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};
use serde_json::json;
use sidebench_workspace::git::enclosing_repository;

use super::Client;
use super::args::{Open, Serve};
use super::client::{POLL, canonical};
use super::terminal::{BOLD, DIM, Printer, neutral, spinner};
use crate::api::Nothing;
use crate::api::operations::daemon;
use crate::api::operations::tokens;
use crate::api::operations::workspaces::{self, OpenWorkspace};
use crate::daemon::Home;

const STOP_TIMEOUT: Duration = Duration::from_secs(30);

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
    if client.info.version != crate::VERSION {
        anstream::eprintln!(
            "The daemon is still version {}. Run `sidebench stop` to switch.",
            neutral(&client.info.version)
        );
    }
    if forward.is_none() && !args.no_browser {
        open_browser(&link);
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

/// The link is printed, so it does not matter if there is no browser to be had.
pub(super) fn open_browser(link: &str) {
    let chosen = env::var("BROWSER")
        .ok()
        .filter(|browser| !browser.is_empty())
        .map(|browser| open::with_command(link, browser));
    let starts = |mut command: Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        sidebench_process::detach(command).is_ok()
    };
    chosen.into_iter().chain(open::commands(link)).any(starts);
}

pub(super) fn serve(home: &Home, args: &Serve) -> Result<()> {
    use tracing_subscriber::prelude::*;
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
        client.call(daemon::STOP, &Nothing {})?;
        let _spinner = spinner("Stopping Sidebench");
        let deadline = Instant::now() + STOP_TIMEOUT;
        // It removes daemon.json and then lets go of the lock. A new daemon may have started by then.
        while home.info().map_or_else(|| home.lock().is_err(), |info| info.pid == client.info.pid) {
            ensure!(Instant::now() < deadline, "the daemon (process {}) has not stopped", client.info.pid);
            thread::sleep(POLL);
        }
    }
    let said = if running.is_some() { "Sidebench has stopped." } else { "Sidebench is not running." };
    Ok(printer.print(&json!({ "stopped": running.is_some() }), |out| writeln!(out, "{said}"))?)
}
