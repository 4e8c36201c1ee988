//! A daemon with a sealed home and one workspace, and the callers that talk to it.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_sidebench");
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Used as a caller, it is the owner.
pub(crate) struct Bench {
    _scratch: TempDir,
    pub(crate) scratch: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) daemon: Option<Child>,
    /// Words that go before the daemon's own command line.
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

#[track_caller]
pub(crate) fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// One field of each object in a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// Several fields of one object, as a list.
pub(crate) fn pick(object: &Value, fields: &str) -> Value {
    fields
        .split(' ')
        .map(|field| {
            object.pointer(&format!("/{field}")).unwrap_or_else(|| panic!("no {field} in {object}")).clone()
        })
        .collect()
}

impl Bench {
    /// Lays out the folders, runs `setup` in the workspace with `sh`, and starts nothing.
    pub(crate) fn prepare(setup: &str) -> Self {
        Self::prepare_in(tempfile::Builder::new().prefix("sb").tempdir().unwrap(), setup)
    }

    pub(crate) fn prepare_in(folder: TempDir, setup: &str) -> Self {
        let scratch = folder.path().canonicalize().unwrap();
        let home = scratch.join("home/.sidebench");
        let root = scratch.join("ws");
        fs::create_dir_all(&home).unwrap();
        fs::create_dir(&root).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";
        fs::write(scratch.join("home/.gitconfig"), config).unwrap();
        let bench = Self {
            _scratch: folder,
            scratch,
            home,
            root,
            daemon: None,
            wrapper: vec![],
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
        Self::new(&format!("git init -q\n{setup}\ngit add -A; git commit -qm first --allow-empty"))
    }

    pub(crate) fn start(&mut self) {
        let _ = fs::remove_file(self.home.join("daemon.json"));
        let mut words = self.wrapper.iter().map(String::as_str).chain([
            BINARY,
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

    /// A command in the workspace, with nothing of the test's environment but its PATH.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", self.scratch.join("home")).env("SIDEBENCH_HOME", &self.home);
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        self.sh_in(&self.root, script)
    }

    #[track_caller]
    pub(crate) fn sh_in(&self, folder: &Path, script: &str) -> String {
        let output = self.command("sh").current_dir(folder).args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.root.join(path), bytes).unwrap();
    }

    pub(crate) fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.root.join(path)).unwrap()
    }

    pub(crate) fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub(crate) fn configure(&self, text: &str) {
        fs::write(self.home.join("config.toml"), text).unwrap();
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

    #[track_caller]
    pub(crate) fn call(&self, operation: &str, request: Value) -> Value {
        let (status, answer) = self.raw(operation, &request);
        assert_eq!(status, 200, "{operation} {request}: {answer}");
        answer
    }

    /// `expected` is a status and a code, such as `404 not_found`. Gives the message.
    #[track_caller]
    pub(crate) fn refused(&self, expected: &str, operation: &str, request: Value) -> String {
        let (status, answer) = self.raw(operation, &request);
        let error = &answer["error"];
        assert_eq!(
            format!("{status} {}", error["code"].as_str().unwrap_or("")),
            expected,
            "{operation}: {answer}"
        );
        assert_ne!(error["hint"].as_str().unwrap(), "");
        error["message"].as_str().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> Value {
        self.call("editor::read", json!({ "path": path }))
    }

    /// A save with no guard of its own.
    #[track_caller]
    pub(crate) fn save(&self, path: &str, content: &str) -> Value {
        self.call("editor::save", json!({ "path": path, "content": content }))
    }

    /// A read, and a guarded save of the text with one replacement.
    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let file = self.read(path);
        let content = file["content"].as_str().unwrap().replacen(old, new, 1);
        assert_ne!(file["content"], content);
        let saved = self.call(
            "editor::save",
            json!({ "path": path, "content": content, "expected_version": file["version"] }),
        );
        assert_eq!(saved["saved"], true);
    }

    /// The newest change of each path, oldest first, each as `kind path by author`.
    pub(crate) fn changes(&self) -> Vec<String> {
        let describe = |change: &Value| {
            let words = pick(change, "kind path author/name");
            let from = change["from"].as_str().map(|from| format!(" from {from}")).unwrap_or_default();
            format!(
                "{} {}{from} by {}",
                words[0].as_str().unwrap(),
                words[1].as_str().unwrap(),
                words[2].as_str().unwrap()
            )
        };
        self.call("editor::changes", json!({}))["changes"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(describe)
            .collect()
    }

    pub(crate) fn newest_change(&self) -> Value {
        self.call("editor::changes", json!({}))["changes"][0].clone()
    }

    pub(crate) fn tabs(&self) -> Value {
        each(&self.call("editor::buffers::list", json!({}))["buffers"], "path")
    }
}
