//! The companion on real SQLite files, with a clock that the tests set.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests")]

mod brief;
mod capture;
mod episodes;
mod erasing;
mod handover;
mod policy;
mod wire;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::{Value, from_value, json};
use sidebench_companion::{Companion, Outcome, Refusal, Surroundings};
use sidebench_store::{CaptureState, Clock, Source, Store};
use tempfile::TempDir;

const APP: &str = "com.example.editor";
/// 2027-01-15T08:00:00Z.
const START: i64 = 1_800_000_000_000;
const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

struct Fixture {
    companion: Companion,
    store: Arc<Store>,
    /// The user's home folder, which holds Sidebench's.
    user_home: PathBuf,
    now: Arc<AtomicI64>,
    seq: AtomicI64,
    editor_token: String,
    browser_token: String,
    _folder: TempDir,
}

fn open(store: &Arc<Store>, user_home: &Path) -> Companion {
    let surroundings = Surroundings {
        user_home: user_home.into(),
        api_port: 1111,
        intake_port: Some(2222),
        port_note: None,
        revoke_token: |db, id| db.revoke_token(id),
    };
    Companion::open(store.clone(), surroundings).unwrap()
}

/// `fields` replace those of `body`, and a null takes one out.
fn with(mut body: Value, fields: Value) -> Value {
    let all = body.as_object_mut().unwrap();
    all.extend(fields.as_object().unwrap().clone());
    all.retain(|_, value| !value.is_null());
    body
}

impl Fixture {
    /// Paired, and otherwise as at first.
    fn untouched() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let now = Arc::new(AtomicI64::new(START));
        let user_home = folder.path().canonicalize().unwrap();
        let clock = now.clone();
        let clock = Clock::new(move || {
            SystemTime::UNIX_EPOCH + Duration::from_millis(clock.load(Ordering::SeqCst) as u64)
        });
        fs::create_dir(user_home.join("state")).unwrap();
        let store = Arc::new(Store::open(&user_home.join("state"), clock).unwrap());
        let companion = open(&store, &user_home);
        let editor_token = companion.pair(Source::Editor, "editor").unwrap().token;
        let browser_token = companion.pair(Source::Browser, "browser").unwrap().token;
        Self { companion, store, user_home, now, seq: 1.into(), editor_token, browser_token, _folder: folder }
    }

    /// Recording the editor and the browser.
    fn new() -> Self {
        let fixture = Self::untouched();
        fixture.set_policy(json!({ "apps": [APP, "com.example.other", "companion.browser"] }));
        fixture.companion.set_capture(CaptureState::On).unwrap();
        fixture
    }

    fn restart(self) -> Self {
        drop(self.companion);
        Self { companion: open(&self.store, &self.user_home), ..self }
    }

    fn pass(&self, milliseconds: i64) -> i64 {
        self.now.fetch_add(milliseconds, Ordering::SeqCst) + milliseconds
    }

    #[track_caller]
    fn set_policy(&self, change: Value) -> Value {
        json!(self.companion.set_policy(from_value(change).unwrap()).unwrap())
    }

    fn status(&self) -> Value {
        json!(self.companion.status().unwrap())
    }

    fn sql(&self, database: &str, statement: &str) {
        rusqlite::Connection::open(self.store.home().join(database))
            .unwrap()
            .execute_batch(statement)
            .unwrap();
    }

    fn sh(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        assert!(shell.args(["-ec", script]).current_dir(&self.user_home).status().unwrap().success());
    }

    /// A path beneath the user's home folder.
    fn path(&self, relative: &str) -> String {
        self.user_home.join(relative).to_str().unwrap().into()
    }

    fn editor_body(&self, fields: Value) -> Value {
        let body = json!({
            "source": "editor", "app": { "bundleId": APP, "name": "Example" }, "workspaceRoot": "/w",
            "editorSession": "one", "seq": self.seq.fetch_add(1, Ordering::SeqCst), "observedAtMs": self.pass(0),
        });
        with(body, fields)
    }

    fn post(&self, token: &str, body: &[u8]) -> Result<Outcome, Refusal> {
        self.companion.observe(Some(token), body)
    }

    fn send(&self, fields: Value) -> Result<Outcome, Refusal> {
        self.post(&self.editor_token, self.editor_body(fields).to_string().as_bytes())
    }

    fn browse(&self, fields: Value) -> Result<Outcome, Refusal> {
        let body = json!({
            "source": "browser", "origin": "https://example.org", "path": "/docs", "incognito": false,
            "browserSession": "one", "seq": self.seq.fetch_add(1, Ordering::SeqCst), "observedAtMs": self.pass(0),
        });
        self.post(&self.browser_token, with(body, fields).to_string().as_bytes())
    }

    /// What becomes of a look at a file. An empty `path` is no file.
    fn view(&self, root: &str, path: &str) -> Outcome {
        let file = (!path.is_empty()).then(|| format!("{root}/{path}"));
        self.send(json!({ "workspaceRoot": root, "filePath": file })).unwrap()
    }

    #[track_caller]
    fn store(&self, fields: Value) {
        assert_eq!(self.send(fields), Ok(Outcome::Stored));
    }

    fn episodes(&self, request: Value) -> Vec<Value> {
        from_value(json!(self.companion.recent(&from_value(request).unwrap()).unwrap().episodes)).unwrap()
    }

    /// Each episode as its root and its files, the latest first.
    fn outline(&self) -> Vec<String> {
        self.episodes(json!({ "limit": 1000 })).iter().map(outline).collect()
    }

    fn rows(&self) -> Value {
        json!(self.companion.observations(1000).unwrap().observations)
    }

    /// Whether any file in Sidebench's home holds the text.
    fn is_on_disk(&self, text: &str) -> bool {
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqaF", text]).arg(self.store.home()).status().unwrap().success()
    }
}

fn outline(episode: &Value) -> String {
    let paths = episode["resources"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap());
    [episode["root"].as_str().unwrap()].into_iter().chain(paths).collect::<Vec<_>>().join(" ")
}
