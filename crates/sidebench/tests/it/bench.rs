//! A daemon with a sealed home and one workspace, and the callers that talk to it.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Child;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, committed, each, lay_out, until};
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_sidebench");

/// Used as a caller, it is the owner.
pub(crate) struct Bench {
    _scratch: TempDir,
    pub(crate) scratch: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) daemon: Option<Child>,
    /// Words that go before the daemon's own command line.
    pub(crate) binary: String,
    pub(crate) wrapper: Vec<String>,
    owner: Caller,
}

#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub(crate) url: String,
    pub(crate) token: String,
    /// The id of its run, or else of its token.
    pub(crate) id: String,
}

pub(crate) fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    config.timeout_global(Some(PATIENCE)).build().into()
}

impl Bench {
    /// Lays out the folders, runs `setup` in the workspace with `sh`, and starts nothing.
    pub(crate) fn prepare(setup: &str) -> Self {
        Self::prepare_in(tempfile::Builder::new().prefix("sb").tempdir().unwrap(), setup)
    }

    pub(crate) fn prepare_in(folder: TempDir, setup: &str) -> Self {
        let scratch = folder.path().canonicalize().unwrap();
        let (home, root) = lay_out(&scratch);
        let bench = Self {
            _scratch: folder,
            scratch,
            home,
            root,
            daemon: None,
            wrapper: vec![],
            binary: BINARY.into(),
            owner: Caller::default(),
        };
        bench.sh(setup);
        bench
    }

    pub(crate) fn new(setup: &str) -> Self {
        let mut bench = Self::prepare(setup);
        bench.start();
        bench
    }

    /// As `new`, with what `setup` made committed to a new repository.
    pub(crate) fn repository(setup: &str) -> Self {
        Self::new(&committed(setup))
    }

    pub(crate) fn start(&mut self) {
        let _ = fs::remove_file(self.home.join("daemon.json"));
        let mut words = self.wrapper.iter().map(String::as_str).chain([
            &self.binary,
            "serve",
            ".",
            "--port",
            "0",
            "--companion-port",
            "0",
        ]);
        let mut serve = self.command(words.next().unwrap());
        let log = fs::File::create(self.scratch.join("log")).unwrap();
        let daemon = self.daemon.insert(serve.args(words).stderr(log).spawn().unwrap());
        let info: Value = until("daemon.json", || {
            assert!(
                daemon.try_wait().unwrap().is_none(),
                "{}",
                fs::read_to_string(self.scratch.join("log")).unwrap()
            );
            serde_json::from_slice(&fs::read(self.home.join("daemon.json")).ok()?).ok()
        });
        self.owner = Caller {
            url: info["url"].as_str().unwrap().into(),
            token: info["token"].as_str().unwrap().into(),
            id: "owner".into(),
        };
        self.await_baselines();
    }

    pub(crate) fn await_baselines(&self) {
        let is_ready = |status: Value| {
            each(&status["workspaces"], "baseline").as_array().unwrap().iter().all(|it| it == "ready")
        };
        until("the baseline", || is_ready(self.call("daemon::status", json!({}))).then_some(()));
    }

    pub(crate) fn kill(&mut self) {
        if let Some(mut daemon) = self.daemon.take() {
            let _ = daemon.kill();
            daemon.wait().unwrap();
        }
    }

    pub(crate) fn stop(&mut self) {
        self.call("daemon::stop", json!({}));
        assert!(self.daemon.take().unwrap().wait().unwrap().success());
    }

    pub(crate) fn restart(&mut self) {
        self.kill();
        self.start();
    }

    /// Puts a shell script on the PATH that [`Self::start_with_own_path`] gives the daemon.
    pub(crate) fn install(&self, name: &str, script: &str) {
        self.sh("mkdir -p ../bin");
        fs::write(self.scratch.join("bin").join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        self.sh(&format!("chmod +x ../bin/{name}"));
    }

    /// Starts the daemon with the installed scripts first on its PATH, and with more variables.
    pub(crate) fn start_with_own_path(&mut self, variables: &[&str]) {
        let path = format!("PATH={}/bin:{}", self.scratch.display(), std::env::var("PATH").unwrap());
        self.wrapper = ["env", &path].iter().chain(variables).map(|word| (*word).into()).collect();
        self.start();
    }

    /// Opens another workspace beside the first, and gives its root.
    pub(crate) fn second_workspace(&self) -> PathBuf {
        self.sh("mkdir ../other; echo other > ../other/f");
        let other = self.scratch.join("other");
        self.call("editor::workspace::open", json!({ "root": other }));
        self.call("editor::workspace::open", json!({ "root": self.root }));
        self.await_baselines();
        other
    }

    pub(crate) fn person(&self, scopes: &[&str], root: Option<&Path>) -> Caller {
        let created = self.call(
            "tokens::create",
            json!({ "name": "guest", "scopes": scopes, "kind": "person", "root": root }),
        );
        self.caller(&created["token"], &created["id"])
    }

    pub(crate) fn attach(&self, name: &str) -> Caller {
        let attached = self.call("runs::attach", json!({ "name": name }));
        self.caller(&attached["token"], &attached["run_id"])
    }

    pub(crate) fn caller(&self, token: &Value, id: &Value) -> Caller {
        Caller {
            url: self.url.clone(),
            token: token.as_str().unwrap().into(),
            id: id.as_str().unwrap().into(),
        }
    }
}

impl Scratch for Bench {
    fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn root(&self) -> &Path {
        &self.root
    }
}

impl Calls for Caller {
    fn try_call(&self, operation: &str, request: &Value) -> Result<Value, (String, Value)> {
        match self.raw(operation, request) {
            (200, answer) => Ok(answer),
            (status, answer) => {
                Err((format!("{status} {}", answer["error"]["code"].as_str().unwrap_or("")), answer))
            }
        }
    }
}

impl Deref for Bench {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.owner
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.kill();
        // A command may have started a daemon of its own.
        if self.home.join("daemon.log").exists() {
            let _ = self.command(BINARY).current_dir("/").arg("stop").output();
        }
    }
}

impl Caller {
    /// Sends the token, unless `headers` has another `authorization`. Fails if the daemon is gone.
    pub(crate) fn try_post(
        &self,
        route: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<(u16, Value), ureq::Error> {
        let mut request =
            agent().post(format!("{}{route}", self.url)).header("content-type", "application/json");
        if !headers.iter().any(|(name, _)| *name == "authorization") {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        let mut response = headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, *value))
            .send(body)?;
        let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        Ok((response.status().as_u16(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    pub(crate) fn post(&self, route: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, Value) {
        self.try_post(route, headers, body).unwrap()
    }

    pub(crate) fn get(&self, route: &str) -> ureq::http::Response<ureq::Body> {
        agent()
            .get(format!("{}{route}", self.url))
            .header("authorization", format!("Bearer {}", self.token))
            .call()
            .unwrap()
    }

    pub(crate) fn raw(&self, operation: &str, request: &Value) -> (u16, Value) {
        self.post(&format!("/api/v1/{}", operation.replace("::", "/")), &[], request.to_string().as_bytes())
    }
}
