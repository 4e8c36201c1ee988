//! `open`, `serve`, `status` and `stop`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};
use serde_json::json;
use sidebench_workspace::git::enclosing_repository;

use super::args::{Open, Serve};
use super::client::{POLL, canonical, items};
use super::terminal::{BAD, BOLD, DIM, Printer, neutral, spinner};
use super::{Client, text};
use crate::daemon::Home;

const STOP_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) fn open(home: &Home, args: &Open, printer: &Printer) -> Result<()> {
    let folder = canonical(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let client = Client::connect(home)?;
    let root = match args.dir.is_none() && client.workspace_here()?.is_none() {
        true => enclosing_repository(Path::new(&folder)).map_or(Ok(folder), |top| canonical(&top))?,
        false => folder,
    };
    let view = client.call("editor::workspace::open", &json!({ "root": root }))?;
    let code = client.call("tokens::create-code", &json!({}))?;
    let root = text(&view["root"]);
    let query: String = form_urlencoded::byte_serialize(root.as_bytes()).collect();
    let link = format!("{}/?root={query}#code={}", client.info.url, text(&code["code"]));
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

pub(super) fn status(home: &Home, printer: &Printer) -> Result<()> {
    let client = Client::connect(home)?;
    let mut status = client.call("daemon::status", &json!({}))?;
    status["url"] = client.info.url.into();
    Ok(printer.print(&status, |out| {
        writeln!(
            out,
            "Sidebench {} at {} {DIM}(process {}){DIM:#}",
            text(&status["version"]),
            text(&status["url"]),
            status["pid"]
        )?;
        if let Some(error) = status["settings_error"].as_str() {
            writeln!(out, "{BAD}Settings not in force:{BAD:#} {}", neutral(error))?;
        }
        if items(&status["workspaces"]).is_empty() {
            writeln!(out, "No workspace is open. Run `sidebench open` in a folder.")?;
        }
        for workspace in items(&status["workspaces"]) {
            let reading = if workspace["baseline"] == "ready" { "" } else { ", still reading its files" };
            let indexing = match (&workspace["indexed_files"], &workspace["searched_files"]) {
                (done, all) if workspace["index"] != "ready" && all != 0 => {
                    format!(", indexing for search ({done} of {all} files)")
                }
                _ => String::new(),
            };
            writeln!(
                out,
                "  {BOLD}{}{BOLD:#}  {}{reading}{indexing}",
                neutral(text(&workspace["root"])),
                text(&workspace["watcher"])
            )?;
            for note in
                [&workspace["watcher_note"], &workspace["error"]].into_iter().filter_map(|note| note.as_str())
            {
                writeln!(out, "    {}", neutral(note))?;
            }
            if let Some(error) = workspace["index_error"].as_str() {
                writeln!(out, "    Search is slow, since its index cannot be stored: {}", neutral(error))?;
            }
        }
        Ok(())
    })?)
}

pub(super) fn stop(home: &Home, printer: &Printer) -> Result<()> {
    let running = Client::running(home);
    if let Some(client) = &running {
        client.call("daemon::stop", &json!({}))?;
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
