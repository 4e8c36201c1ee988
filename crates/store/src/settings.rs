//! `config.toml`: the limits and settings, and the last good ones when the file is broken.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{EditorSettings, Event, ExecutorSettings};

const REBUILDABLE: &str = "node_modules bower_components target build dist __pycache__ *.egg-info .tox .nox .mypy_cache
    .pytest_cache .ruff_cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .dart_tool .zig-cache zig-out _build
    .build cmake-build-* CMakeFiles obj Pods DerivedData coverage htmlcov .coverage .eslintcache .DS_Store *.o *.a *.so
    *.dylib *.class *.pyc *.pyo *.tsbuildinfo";

// The comments on the fields become those of a new `config.toml`, and the table in the docs.
/// The settings in force: those of `config.toml`, and the defaults for the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The largest file that can be edited, and whose content is kept in the history.
    #[serde(deserialize_with = "positive")]
    pub max_file_bytes: usize,
    /// The largest request body, over HTTP and MCP.
    #[serde(deserialize_with = "positive")]
    pub max_request_bytes: usize,
    /// The largest side of a diff that gets a patch.
    #[serde(deserialize_with = "positive")]
    pub max_diff_bytes: usize,
    /// The unchanged lines shown around a change in a patch.
    pub diff_context_lines: usize,
    /// The matches that find returns unless it is given a limit.
    #[serde(deserialize_with = "positive")]
    pub find_limit: usize,
    /// The paths that find considers.
    #[serde(deserialize_with = "positive")]
    pub max_find_candidates: usize,
    /// The matching lines that one search can return.
    #[serde(deserialize_with = "positive")]
    pub search_max_matches: usize,
    /// Search scans files until this much of them is not in its index. A smaller workspace gets no index.
    #[serde(deserialize_with = "positive")]
    pub index_after_bytes: usize,
    /// How long a git command may take. Commit and sync get eight times as long.
    #[serde(deserialize_with = "positive")]
    pub git_timeout_ms: usize,
    /// Give each commit that is made through Sidebench a note of who wrote its lines, under `refs/notes/ai`.
    pub git_notes: bool,
    /// `"all"` lists every tool over MCP, and not only those that an agent lacks.
    pub mcp_tools: ToolSet,
    /// The launched runs that work at once. More are queued.
    #[serde(deserialize_with = "positive")]
    pub max_concurrent_runs: usize,
    /// How long an agent may take to get ready.
    #[serde(deserialize_with = "positive")]
    pub agent_start_s: usize,
    /// How long an agent's process is kept for a follow-up. After that a resume loads it again.
    #[serde(deserialize_with = "positive")]
    pub agent_idle_s: usize,
    /// How long a running agent may be silent before it is listed as stuck.
    #[serde(deserialize_with = "positive")]
    pub agent_stuck_s: usize,
    /// A command line, or a program and its arguments, to run when a launched run ends or something needs you. It gets the item as JSON on standard input.
    #[serde(deserialize_with = "command", serialize_with = "program_alone")]
    pub notify_command: Vec<String>,
    /// The transcript of one invocation. An agent that exceeds it, or prints eight times as much, is ended.
    #[serde(deserialize_with = "positive")]
    pub max_transcript_bytes: usize,
    /// How long changes, events and earlier versions of files are kept.
    #[serde(deserialize_with = "positive")]
    pub journal_days: usize,
    /// The size of the history past which the bulkiest is dropped. The copy of the files as they are now does not count.
    #[serde(deserialize_with = "positive")]
    pub journal_max_bytes: usize,
    /// How long the earlier bytes of secret, large and ignored files are kept.
    #[serde(deserialize_with = "positive")]
    pub kept_days: usize,
    /// The size of those kept files, past which the largest are dropped.
    #[serde(deserialize_with = "positive")]
    pub kept_max_bytes: usize,
    /// The ignored files that a build makes again, and that are therefore not kept, as gitignore patterns.
    #[serde(deserialize_with = "patterns")]
    pub rebuildable: Vec<String>,
    /// How long after its run a worktree is removed, if it holds no work that has not been applied.
    #[serde(deserialize_with = "positive")]
    pub worktree_days: usize,
    /// How long a remote executor may be silent before its connection counts as lost.
    #[serde(deserialize_with = "positive")]
    pub executor_silence_s: usize,
    /// Whether launched runs and `sidebench exec` are traced on Linux, for exact authorship. `sudo` fails in a traced run.
    pub trace: bool,
    /// The program that serves the embedded VS Code on this machine: a name on the PATH, or a path.
    pub code_server: String,
    /// The names of the daemon's environment variables that canvas extensions get, beside `PATH`, `HOME`, `LANG` and `TMPDIR`.
    pub canvas_env: Vec<String>,
    #[serde(deserialize_with = "crate::executors::executors", skip_serializing)]
    #[schemars(skip)]
    pub executors: BTreeMap<String, ExecutorSettings>,
    #[serde(deserialize_with = "crate::executors::editors", skip_serializing)]
    #[schemars(skip)]
    pub editors: BTreeMap<String, EditorSettings>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolSet {
    Few,
    All,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_file_bytes: 16 << 20,
            max_request_bytes: 64 << 20,
            max_diff_bytes: 2_000_000,
            diff_context_lines: 3,
            find_limit: 50,
            max_find_candidates: 2_000_000,
            search_max_matches: 2_000,
            index_after_bytes: 2 << 20,
            git_timeout_ms: 15_000,
            git_notes: true,
            mcp_tools: ToolSet::Few,
            max_concurrent_runs: 8,
            agent_start_s: 45,
            agent_idle_s: 120,
            agent_stuck_s: 600,
            notify_command: vec![],
            max_transcript_bytes: 32 << 20,
            journal_days: 30,
            journal_max_bytes: 2 << 30,
            kept_days: 7,
            kept_max_bytes: 10 << 30,
            rebuildable: REBUILDABLE.split_whitespace().map(Into::into).collect(),
            worktree_days: 7,
            executor_silence_s: 45,
            trace: true,
            code_server: "code-server".into(),
            canvas_env: vec![],
            executors: BTreeMap::new(),
            editors: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn git_timeout(&self) -> Duration {
        Duration::from_millis(self.git_timeout_ms as u64)
    }

    /// For commands that wait on hooks or the network.
    pub fn slow_git_timeout(&self) -> Duration {
        self.git_timeout().saturating_mul(8)
    }
}

fn positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let number = i64::deserialize(deserializer).ok().and_then(|number| usize::try_from(number).ok());
    number
        .filter(|number| *number > 0)
        .ok_or_else(|| serde::de::Error::custom("expected a whole number above 0"))
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a command line, or a list of a program and its arguments")]
    enum Command {
        Line(String),
        Words(Vec<String>),
    }
    Ok(match Command::deserialize(deserializer)? {
        Command::Line(line) if line.trim().is_empty() => vec![],
        Command::Line(line) => vec!["sh".into(), "-c".into(), line],
        Command::Words(words) => words,
    })
}

/// The arguments may hold a secret, such as a web hook's address, and agents can read the settings.
fn program_alone<S: Serializer>(command: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(command.first())
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    let mut builder = ignore::gitignore::GitignoreBuilder::new("");
    for pattern in &patterns {
        builder.add_line(None, pattern).map_err(serde::de::Error::custom)?;
    }
    Ok(patterns)
}

/// `config.toml` was edited.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SettingsUpdated {
    /// Why the file is not in force, if it is not.
    pub error: Option<String>,
}

impl Event for SettingsUpdated {
    const TYPE: &str = "daemon::settings::updated";
}

pub(crate) struct LiveSettings {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    source: Option<Result<Vec<u8>, ErrorKind>>,
    good: Arc<Settings>,
    error: Option<String>,
}

impl LiveSettings {
    pub(crate) fn new(path: PathBuf) -> Self {
        let settings = Self { path, state: Mutex::default() };
        settings.reload();
        settings
    }

    pub(crate) fn current(&self) -> Arc<Settings> {
        self.state.lock().good.clone()
    }

    pub(crate) fn error(&self) -> Option<String> {
        self.state.lock().error.clone()
    }

    /// Returns whether the file changed.
    pub(crate) fn reload(&self) -> bool {
        let mut state = self.state.lock();
        let source = fs::read(&self.path).map_err(|error| error.kind());
        if state.source.as_ref() == Some(&source) {
            return false;
        }
        let parsed = match &source {
            Ok(bytes) => parse(bytes),
            Err(ErrorKind::NotFound) => Ok(Settings::default()),
            Err(kind) => Err(format!("config.toml cannot be read: {kind}")),
        };
        match parsed {
            Ok(settings) => (state.good, state.error) = (Arc::new(settings), None),
            Err(error) => state.error = Some(error),
        }
        state.source = Some(source);
        true
    }
}

fn parse(bytes: &[u8]) -> Result<Settings, String> {
    let (text, _) = sidebench_text::decode(bytes).map_err(|why| format!("config.toml is not text: {why}"))?;
    toml::from_str(&text).map_err(|error| {
        let at = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let index = text[..at].matches('\n').count();
        let line = text.lines().nth(index).unwrap_or_default().trim();
        format!("config.toml, line {} (`{line}`): {}", index + 1, error.message())
    })
}
