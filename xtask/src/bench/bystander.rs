//! Someone who reads and saves a small file of their own while heavy work goes on.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use crate::daemon::Daemon;
use crate::shell::joined;

const OWN_FILE: &str = "bystander";
const PAUSE: Duration = Duration::from_millis(50);

/// A daemon on a new folder, which `fill` has filled.
pub(super) fn open_folder(fill: impl FnOnce(&Path) -> Result<()>) -> Result<(Daemon, TempDir)> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(OWN_FILE), "")?;
    fill(folder.path())?;
    let daemon = Daemon::start(folder.path())?;
    daemon.await_ready("baseline")?;
    daemon.await_ready("index")?;
    Ok((daemon, folder))
}

/// Gives what `work` gave, and the longest that a read or a save took meanwhile, in milliseconds.
pub(super) fn longest_wait_during<T: Send>(
    daemon: &Daemon,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, f64)> {
    let client = daemon.with_token(&daemon.token);
    thread::scope(|scope| {
        let working = scope.spawn(work);
        let mut longest = Duration::ZERO;
        while !working.is_finished() {
            let (read, file) = client.timed("editor::read", json!({ "path": OWN_FILE }))?;
            let content = format!("{}\n", fastrand::u64(..));
            let request =
                json!({ "path": OWN_FILE, "content": content, "expected_version": file["version"] });
            longest = longest.max(read).max(client.timed("editor::save", request)?.0);
            thread::sleep(PAUSE);
        }
        Ok((joined(working.join())?, longest.as_secs_f64() * 1e3))
    })
}
