//! `exec`: runs a command as a run, with its terminal, its signals and its exit status passed on.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, ExitCode};
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, Signal, getpgrp, kill_process};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::args::Exec;
use super::naming::Place;
use super::terminal::{neutral, spinner};
use super::{Client, text};
use crate::daemon::Home;

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// How long a cancelled command has between SIGTERM and SIGKILL.
const CANCEL_GRACE: Duration = Duration::from_secs(5);
/// The terminal sends the first two to the command by itself.
const PASSED_ON: [Signal; 6] =
    [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP, Signal::USR1, Signal::USR2];

pub(super) fn run(home: &Home, Exec { name, command: words }: Exec) -> Result<ExitCode> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    let place = Place::here(home)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // Inside a run, the command is part of that run.
    if place.client.is_in_run() {
        return Ok(runtime.block_on(supervise(command, None))?.into());
    }
    let name = name.unwrap_or_else(|| {
        Path::new(&words[0]).file_name().unwrap_or(&words[0]).to_string_lossy().into_owned()
    });
    // Codex's sandbox hides which process started this one.
    let session_id = std::env::var("CODEX_SESSION_ID").ok();
    let waiting = spinner("Reading the workspace's files, so that this can be undone");
    let attached = place
        .call("runs::attach", json!({ "name": name, "pid": std::process::id(), "session_id": session_id }))?;
    drop(waiting);
    let run_id = text(&attached["run_id"]);
    command.env("SIDEBENCH_TOKEN", text(&attached["token"]));
    if attached["joined"] == true {
        return Ok(runtime.block_on(supervise(command, None))?.into());
    }
    let code = runtime.block_on(supervise(command, Some((home.clone(), run_id.into()))))?;
    let detached = Client::connect(home)
        .and_then(|client| client.call("runs::detach", &json!({ "run_id": run_id, "exit_code": code })));
    if let Err(error) = detached {
        anstream::eprintln!("sidebench: the end of the run was not recorded: {}", neutral(&error.message));
    }
    Ok(code.into())
}

/// `supervise`, which the daemon puts between itself and each agent or playbook command.
pub(super) fn supervise_for_the_daemon(words: &[OsString], passes_input: bool) -> ExitCode {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    let status = sidebench_process::supervise(command, passes_input);
    status.unwrap_or_else(|error| cannot_run(&words[0].to_string_lossy(), &error)).into()
}

fn cannot_run(program: &str, error: &std::io::Error) -> u8 {
    anstream::eprintln!("sidebench: cannot run {}: {error}", neutral(program));
    if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }
}

/// Gives the command's exit status as a shell would.
async fn supervise(command: Command, run: Option<(Home, String)>) -> Result<u8> {
    let (sender, mut to_pass_on) = mpsc::unbounded_channel();
    for kind in PASSED_ON {
        let (mut arrivals, sender) = (signal(SignalKind::from_raw(kind.as_raw()))?, sender.clone());
        tokio::spawn(async move { while arrivals.recv().await.is_some() && sender.send(kind).is_ok() {} });
    }
    let mut exits = signal(SignalKind::child())?;
    let program = command.get_program().to_string_lossy().into_owned();
    let mut child = match sidebench_process::start_in_foreground(command) {
        Ok(child) => child,
        Err(error) => return Ok(cannot_run(&program, &error)),
    };
    if let Some((home, run_id)) = run {
        std::thread::spawn(move || end_when_cancelled(&home, &run_id, &sender));
    }
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(sidebench_process::shell_status(status) as u8);
        }
        tokio::select! {
            _ = exits.recv() => {}
            Some(kind) = to_pass_on.recv() => pass_on(&child, kind),
        }
    }
}

fn pass_on(child: &Child, kind: Signal) {
    let has_the_terminal =
        || std::fs::File::open("/dev/tty").is_ok_and(|tty| rustix::termios::tcgetpgrp(tty) == Ok(getpgrp()));
    if !(PASSED_ON[..2].contains(&kind) && has_the_terminal()) {
        // It fails only if the command has just ended.
        let _ = kill_process(Pid::from_child(child), kind);
    }
}

/// The daemon may come and go meanwhile; the command is never ended for that.
fn end_when_cancelled(home: &Home, run_id: &str, signals: &mpsc::UnboundedSender<Signal>) {
    let is_cancelled = |client: Client| {
        let mut updates = client.follow(&format!("after=0&type=runs::updated&run_id={run_id}"));
        updates.any(|run| run["status"] == "cancelling")
    };
    while !Client::running(home).is_some_and(is_cancelled) {
        std::thread::sleep(RECONNECT_PAUSE);
    }
    for kind in [Signal::TERM, Signal::KILL] {
        let _ = signals.send(kind);
        std::thread::sleep(CANCEL_GRACE);
    }
}
