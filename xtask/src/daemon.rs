//! A daemon in a throwaway home, for benchmarks and faults.

use std::fs::File;
use std::io::{self, Seek};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, text};
use crate::shell::{cargo, run, target_dir};

/// Used as a client, it is the owner.
pub(crate) struct Daemon {
    pub(crate) root: PathBuf,
    binary: PathBuf,
    home: TempDir,
    process: Option<Child>,
    log: File,
    owner: Client,
}

pub(crate) fn release_binary() -> PathBuf {
    target_dir().join("release/sidebench")
}

/// Without the page, which neither benchmarks nor faults use.
pub(crate) fn build_release() -> Result<()> {
    run(&mut cargo("build --release --locked --no-default-features"))
}

impl Deref for Daemon {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.owner
    }
}

impl Daemon {
    pub(crate) fn start(root: &Path) -> Result<Self> {
        Self::start_with(&release_binary(), tempfile::tempdir()?, root, "search_max_matches = 1000000")
    }

    pub(crate) fn start_with(binary: &Path, home: TempDir, root: &Path, settings: &str) -> Result<Self> {
        fs::write(home.path().join("config.toml"), settings)?;
        let log = tempfile::tempfile()?;
        let owner = Client::new("", "");
        let mut daemon = Self { root: root.into(), binary: binary.into(), home, process: None, log, owner };
        daemon.serve().map(|()| daemon)
    }

    /// Does not wait for it to answer.
    pub(crate) fn spawn(&mut self) -> Result<()> {
        self.kill();
        self.log = tempfile::tempfile()?;
        let mut serve = self.command();
        serve.args(["serve", "--port", "0", "--companion-port", "0"]).stderr(self.log.try_clone()?);
        self.process = Some(serve.args(Some(&self.root).filter(|root| root.exists())).spawn()?);
        Ok(())
    }

    /// If it does not start, the error is what it printed.
    pub(crate) fn serve(&mut self) -> Result<()> {
        self.spawn()?;
        while self.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
            let json = fs::read(self.home().join("daemon.json")).unwrap_or_default();
            let info: Value = serde_json::from_slice(&json).unwrap_or_default();
            if info["pid"] == self.pid() {
                self.owner = Client::new(text(&info["url"]), text(&info["token"]));
                return Ok(());
            }
            thread::sleep(Duration::from_millis(2));
        }
        self.log.rewind()?;
        bail!("{}", io::read_to_string(&self.log)?.trim())
    }

    pub(crate) fn stop(&mut self) -> Result<()> {
        self.call("daemon::stop", json!({}))?;
        self.process.take().map_or(Ok(()), |mut process| Ok(process.wait().map(drop)?))
    }

    /// As `kill -9`.
    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    fn pid(&self) -> u32 {
        self.process.as_ref().map_or(0, Child::id)
    }

    /// `meanwhile` is given the home. Gives the time of the new start.
    pub(crate) fn restart(&mut self, meanwhile: impl FnOnce(&Path) -> Result<()>) -> Result<Instant> {
        self.stop()?;
        meanwhile(self.home.path())?;
        let started = Instant::now();
        self.serve().map(|()| started)
    }

    /// `work` is a field of the workspace's status.
    pub(crate) fn await_ready(&self, work: &str) -> Result<()> {
        while self.call("daemon::status", json!({}))?["workspaces"][0][work] != "ready" {
            thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    /// The command line, with this daemon's home.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("SIDEBENCH_HOME", self.home.path());
        command
    }

    /// A shell that is a traced run.
    pub(crate) fn traced_shell(&self) -> Command {
        let mut shell = self.command();
        shell.args(["exec", "sh"]);
        shell
    }

    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        bytes_in(self.home.path())
    }

    pub(crate) fn index_bytes(&self) -> Result<u64> {
        fs::read_dir(self.home.path().join("index"))?.map(|entry| bytes_in(&entry?.path())).sum()
    }

    /// Since it started, to a hundredth.
    pub(crate) fn cpu_seconds(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid()))?;
        stat.split(' ').skip(13).take(2).map(|ticks| Ok(ticks.parse::<f64>()? / 100.0)).sum()
    }

    /// Of the entries in a folder of /proc/PID, such as `fd` or `task`.
    pub(crate) fn count(&self, folder: &str) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/{folder}", self.pid()))?.count())
    }

    /// A field of /proc/PID/status.
    pub(crate) fn megabytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid()))?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
        Ok(kibibytes.context(field.to_owned())?.parse::<f64>()? * 1024.0 / 1e6)
    }
}

fn bytes_in(folder: &Path) -> Result<u64> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.metadata()?.len())).sum()
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}
