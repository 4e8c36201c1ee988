//! A release daemon in a throwaway home, for benchmarks.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shell::target_dir;

pub(crate) struct Daemon {
    home: TempDir,
    root: PathBuf,
    process: Child,
    agent: ureq::Agent,
    info: Value,
}

fn binary() -> PathBuf {
    target_dir().join("release/sidebench")
}

fn serve(home: &Path, root: &Path) -> Result<(Child, Value)> {
    let mut serve = Command::new(binary());
    serve.args(["serve", "--port", "0", "--companion-port", "0"]).arg(root).env("SIDEBENCH_HOME", home);
    let mut process = serve.stderr(Stdio::null()).spawn()?;
    loop {
        ensure!(process.try_wait()?.is_none(), "the daemon did not start");
        thread::sleep(Duration::from_millis(2));
        if let Ok(json) = fs::read(home.join("daemon.json")) {
            return Ok((process, serde_json::from_slice(&json)?));
        }
    }
}

impl Daemon {
    pub(crate) fn start(root: &Path) -> Result<Self> {
        let home = tempfile::tempdir()?;
        fs::write(home.path().join("config.toml"), "search_max_matches = 1000000\n")?;
        let (process, info) = serve(home.path(), root)?;
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        Ok(Self { home, root: root.into(), process, agent, info })
    }

    /// `meanwhile` is given the home. Gives the time of the new start.
    pub(crate) fn restart(&mut self, meanwhile: impl FnOnce(&Path) -> Result<()>) -> Result<Instant> {
        self.call("daemon::stop", json!({}))?;
        self.process.wait()?;
        meanwhile(self.home.path())?;
        let started = Instant::now();
        (self.process, self.info) = serve(self.home.path(), &self.root)?;
        Ok(started)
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
        let mut command = Command::new(binary());
        command.env("SIDEBENCH_HOME", self.home.path());
        command
    }

    pub(crate) fn call(&self, operation: &str, request: Value) -> Result<Value> {
        self.call_as(&self.info["token"], operation, request)
    }

    pub(crate) fn call_as(&self, token: &Value, operation: &str, request: Value) -> Result<Value> {
        Ok(self.exchange(token, operation, &request)?.1)
    }

    /// From sending the request to having the answer's bytes, so that this program's own JSON does not count.
    pub(crate) fn timed(&self, operation: &str, request: Value) -> Result<(Duration, Value)> {
        self.exchange(&self.info["token"], operation, &request)
    }

    fn exchange(&self, token: &Value, operation: &str, request: &Value) -> Result<(Duration, Value)> {
        let url = format!(
            "{}/api/v1/{}",
            self.info["url"].as_str().unwrap_or_default(),
            operation.replace("::", "/")
        );
        let post = self
            .agent
            .post(url)
            .header("authorization", format!("Bearer {}", token.as_str().unwrap_or_default()));
        let (body, started) = (request.to_string(), Instant::now());
        let answer = post
            .send(body)
            .context(operation.to_owned())?
            .body_mut()
            .with_config()
            .limit(u64::MAX)
            .read_to_vec()?;
        Ok((started.elapsed(), serde_json::from_slice(&answer)?))
    }

    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        bytes_in(self.home.path())
    }

    pub(crate) fn index_bytes(&self) -> Result<u64> {
        fs::read_dir(self.home.path().join("index"))?.map(|entry| bytes_in(&entry?.path())).sum()
    }

    /// Since it started, to a hundredth.
    pub(crate) fn cpu_seconds(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        stat.split(' ').skip(13).take(2).map(|ticks| Ok(ticks.parse::<f64>()? / 100.0)).sum()
    }

    /// A field of /proc/PID/status.
    pub(crate) fn megabytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
        Ok(kibibytes.context(field.to_owned())?.parse::<f64>()? * 1024.0 / 1e6)
    }
}

fn bytes_in(folder: &Path) -> Result<u64> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.metadata()?.len())).sum()
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
