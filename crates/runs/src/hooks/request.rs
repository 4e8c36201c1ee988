//! What a hook sends, and what it gets back.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_store::{RunId, ToolKind, Version};

use crate::evidence::{HOOK_ID_PREFIX, Patch, Report, Rewrite};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookRequest {
    /// The agent's name.
    pub agent: String,
    /// The agent's process. A run's own token needs none.
    pub pid: Option<i32>,
    /// What the agent calls its conversation. Each is a run. Without it, all that one process reports is one.
    pub session_id: Option<String>,
    /// What the agent calls the subagent that this comes from, if it comes from one. Each has views of its own.
    pub subagent_id: Option<String>,
    pub event: HookEvent,
    /// The agent escapes `<` and `>` in `context`, so lines that have them are not quoted there.
    #[serde(default)]
    pub escapes_context: bool,
    /// For `prompt`.
    pub prompt: Option<String>,
    /// For `before_tool` and `after_tool`.
    pub tool: Option<HookTool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    Prompt,
    BeforeTool,
    AfterTool,
    /// The work on a prompt has ended.
    Stop,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookTool {
    /// Without one, a call is recognised by its title and input.
    pub id: Option<String>,
    pub title: String,
    pub kind: ToolKind,
    /// The files that it reads or writes.
    pub paths: Vec<String>,
    /// By path, the text of each file that it replaces as a whole.
    pub contents: std::collections::BTreeMap<String, String>,
    /// The text that an edit of one file replaces, and its replacement.
    pub old_text: Option<String>,
    pub new_text: Option<String>,
    /// Where a command starts, unless `input` says.
    pub cwd: Option<PathBuf>,
    /// As the model sent it. A shell command is its field `command`.
    pub input: Value,
    pub output: Option<String>,
    pub failed: bool,
    /// How long it ran, not counting the wait for its user's permission.
    pub duration_ms: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// Null if there was nothing to stop.
    pub run_id: Option<RunId>,
    /// The tool must not run, for this reason, which is written for the model.
    pub deny: Option<String>,
    /// Something that the model should be told.
    pub context: Option<String>,
}

impl Verdict {
    pub fn add_context(&mut self, more: impl IntoIterator<Item = String>) {
        self.context = self.context.take().into_iter().chain(more).reduce(|all, more| all + "\n\n" + &more);
    }
}

impl HookTool {
    /// `subagent` is whose call it is.
    pub(super) fn into_report(self, subagent: Option<&str>) -> Report {
        let id = self
            .id
            .unwrap_or_else(|| Version::of(format!("{}{}", self.title, self.input).as_bytes()).to_string());
        let mut rewrites =
            Vec::from_iter(self.contents.into_iter().map(|(path, new)| Rewrite { path, old: None, new }));
        if let Some((path, new)) = self.paths.first().cloned().zip(self.new_text) {
            rewrites.push(Rewrite { path, old: self.old_text, new });
        }
        let hunks =
            Patch::among(&self.input).filter(|_| self.kind.writes_files()).unwrap_or_default().rewrites;
        for hunk in hunks.into_iter().filter(|hunk| hunk.old.is_some()) {
            // The patch may name its files from another folder than the workspace's root.
            let path = self.paths.iter().find(|path| path.ends_with(hunk.path.trim_start_matches("./")));
            rewrites.extend(path.map(|path| Rewrite { path: path.clone(), ..hunk }));
        }
        Report {
            id: format!("{HOOK_ID_PREFIX}{id}"),
            subagent: subagent.map(Into::into),
            name: (self.kind == ToolKind::Other).then(|| self.title.clone()),
            title: Some(self.title),
            kind: Some(self.kind),
            paths: self.paths,
            rewrites,
            input: Some(self.input),
            output: self.output,
            cwd: self.cwd,
            ..Report::default()
        }
    }
}
