//! Starts the daemon, stops it, and replaces one that an upgrade has left behind.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::client::{Client, POLL};
use super::service::Service;
use super::terminal::spinner;
use crate::api::operations::{daemon, runs};
use crate::api::{Nothing, route_of};
use crate::daemon::{DaemonInfo, Home};

const START_TIMEOUT: Duration = Duration::from_secs(60);
/// Of two commands that start a daemon at once, the loser waits this long for the winner's.
const RIVAL_TIMEOUT: Duration = Duration::from_secs(2);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const AT_WORK: [&str; 4] = ["queued", "running", "waiting", "cancelling"];

/// The new daemon takes the ports of the one that it `replaces`, so that open pages find it.
pub(super) fn start(home: &Home, replaces: Option<&DaemonInfo>) -> Result<Client> {
    let _spinner = spinner("Starting Sidebench");
    let home = home.prepare()?;
    let log = home.open_log()?;
    let logged_before = log.metadata()?.len() as usize;
    let mut child = None;
    if !Service::of(&home).start_if_it_runs_this_program() {
        let mut command = Command::new(env::current_exe()?);
        command.arg("serve").env("SIDEBENCH_HOME", home.path()).current_dir("/");
        command.args(replaces.map(port_flags).unwrap_or_default()).stdout(log.try_clone()?).stderr(log);
        child = Some(sidebench_process::detach(command)?);
    }
    let mut deadline = Instant::now() + START_TIMEOUT;
    while Instant::now() < deadline {
        if let Some(client) = Client::running(&home) {
            return Ok(client);
        }
        if child.as_mut().map_or(Ok(false), |child| child.has_exited())? {
            deadline = deadline.min(Instant::now() + RIVAL_TIMEOUT);
        }
        thread::sleep(POLL);
    }
    let log = fs::read(home.log_path())?;
    bail!("{}", String::from_utf8_lossy(log.get(logged_before..).unwrap_or_default()).trim())
}

fn port_flags(info: &DaemonInfo) -> Vec<String> {
    let mut flags = Vec::new();
    for (flag, url) in [("port", Some(&info.url)), ("companion-port", info.companion_url.as_ref())] {
        flags.extend(url.and_then(|url| url.rsplit(':').next()).map(|port| format!("--{flag}={port}")));
    }
    flags
}

/// Returns once the daemon has let go of the home.
pub(super) fn stop(home: &Home, client: &Client) -> Result<()> {
    client.call(daemon::STOP, &Nothing {})?;
    let _spinner = spinner("Stopping Sidebench");
    let deadline = Instant::now() + STOP_TIMEOUT;
    // It removes daemon.json and then lets go of the lock. A new daemon may have started by then.
    while home.info().map_or_else(|| home.lock().is_err(), |info| info.pid == client.info.pid) {
        ensure!(Instant::now() < deadline, "the daemon (process {}) has not stopped", client.info.pid);
        thread::sleep(POLL);
    }
    Ok(())
}

/// Whether no run would be cut off by a stop. The answers are not parsed whole, since they may be an older release's.
pub(super) fn is_idle(client: &Client) -> bool {
    let list = |request: Value| -> Option<Vec<Value>> {
        let answer = client.post(&route_of(runs::LIST.id), &request).ok()?;
        serde_json::from_value(serde_json::from_slice::<Value>(&answer).ok()?["runs"].take()).ok()
    };
    let has_none =
        |status: &&str| list(json!({ "status": status, "limit": 1 })).is_some_and(|it| it.is_empty());
    let is_in_background = |run: &Value| run["background"].as_array().is_some_and(|tasks| !tasks.is_empty());
    AT_WORK.iter().all(has_none) && !list(json!({})).unwrap_or_default().iter().any(is_in_background)
}

pub(super) fn is_outdated(client: &Client) -> bool {
    is_older(&client.info.version, crate::VERSION)
}

/// Compares versions such as `2.39.5`. What follows the numbers does not count.
pub(super) fn is_older(version: &str, than: &str) -> bool {
    let numbers = |version: &str| -> Vec<u32> {
        version.split(['.', ' ', '-']).map_while(|number| number.parse().ok()).collect()
    };
    numbers(version) < numbers(than)
}

#[test]
fn versions_are_compared_by_their_numbers() {
    assert!(is_older("0.9.0", "0.10.0") && is_older("2.30.1 (Apple Git-130)", "2.31"));
    assert!(
        !is_older("0.2.0", "0.2.0") && !is_older("2.31.0.windows.1", "2.31") && !is_older("1.0.0", "0.2.0")
    );
}
