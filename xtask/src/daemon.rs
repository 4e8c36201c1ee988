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
    process: Child,
    agent: ureq::Agent,
    info: Value,
}

fn binary() -> PathBuf {
    target_dir().join("release/sidebench")
}

impl Daemon {
    pub(crate) fn start(root: &Path) -> Result<Self> {
        let home = tempfile::tempdir()?;
        let mut serve = Command::new(binary());
        serve
            .args(["serve", "--port", "0", "--companion-port", "0"])
            .arg(root)
            .env("SIDEBENCH_HOME", home.path())
            .stderr(Stdio::null());
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        let mut daemon = Self { process: serve.spawn()?, home, agent, info: Value::Null };
        while daemon.info.is_null() {
            ensure!(daemon.process.try_wait()?.is_none(), "the daemon did not start");
            thread::sleep(Duration::from_millis(2));
            daemon.info = fs::read(daemon.home.path().join("daemon.json"))
                .map_or(Ok(Value::Null), |json| serde_json::from_slice(&json))?;
        }
        Ok(daemon)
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
        let answer = post.send(body).context(operation.to_owned())?.body_mut().read_to_vec()?;
        Ok((started.elapsed(), serde_json::from_slice(&answer)?))
    }

    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        fs::read_dir(self.home.path())?.map(|entry| Ok(entry?.metadata()?.len())).sum()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
