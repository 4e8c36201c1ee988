//! What is known of one tool call, put together from the agent's reports of it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sidebench_store::{ToolCall, ToolDiff, ToolKind, WorkStatus};
use sidebench_text::{Labels, edits, split_lines, unified_diff};
use sidebench_workspace::{Workspace, is_secret};

use super::patch::Patch;

const MAX_TITLE_BYTES: usize = 500;
const MAX_PATHS: usize = 200;
const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_PATCH_BYTES: usize = 64 << 10;
/// Of a command that prints more, only the end is held.
const MAX_TERMINAL_BYTES: usize = 32 << 20;
/// A few pieces of a write are enough to recognise it.
const PIECES: usize = 16;
/// Inside a launched run, a call may be reported both by a hook and over ACP.
pub(crate) const HOOK_ID_PREFIX: &str = "hook-";
/// What each agent puts before the names of Sidebench's own tools.
const OWN_TOOL_PREFIXES: [&str; 4] = ["mcp__sidebench__", "mcp_sidebench_", "sidebench_", "sidebench-"];

/// One report of a tool call. What it leaves out stays as it was.
#[derive(Debug, Clone, Default)]
pub(crate) struct Report {
    pub(crate) id: String,
    /// This report announces the call, so an earlier call with the same id is a different one.
    pub(crate) is_first: bool,
    /// Whose call it is, unless it is that of the run's main conversation.
    pub(crate) subagent: Option<String>,
    /// A playbook or an executor gave the command, and no model wrote it.
    pub(crate) is_scripted: bool,
    /// The agent's editor carries the call out, so no tracer sees it.
    pub(crate) is_by_editor: bool,
    /// The tool's name, which the model cannot choose as it can a title.
    pub(crate) name: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) kind: Option<ToolKind>,
    pub(crate) status: Option<WorkStatus>,
    pub(crate) paths: Vec<String>,
    pub(crate) rewrites: Vec<Rewrite>,
    pub(crate) input: Option<Value>,
    pub(crate) output: Option<String>,
    /// More of what a command has printed.
    pub(crate) terminal: Option<String>,
    /// Where the agent was when it made the call.
    pub(crate) cwd: Option<PathBuf>,
}

/// A whole file, a hunk or a fragment, before and after. No `old` text does not mean that the file is new.
#[derive(Debug, Clone)]
pub struct Rewrite {
    pub path: String,
    pub old: Option<String>,
    pub new: String,
}

/// Every string in a JSON value.
pub fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => vec![],
    }
}

impl Report {
    /// Paths become relative to the root, or stay absolute if they lead outside it.
    pub(super) fn absorb(&mut self, mut later: Self, workspace: &Workspace) {
        let place = |path: &String| {
            workspace
                .recorded_path(path)
                .unwrap_or_else(|_| Path::new(workspace.root()).join(path).to_string_lossy().into_owned())
        };
        self.cwd = self.cwd.take().or(later.cwd.take());
        self.subagent = self.subagent.take().or(later.subagent.take());
        self.name = self.name.take().or(later.name.take());
        self.is_scripted |= later.is_scripted;
        self.is_by_editor |= later.is_by_editor;
        // Codex calls every MCP tool a command.
        self.kind = if self.own_tool().is_some() { Some(ToolKind::Other) } else { later.kind.or(self.kind) };
        if self.kind().writes_files() && self.paths.is_empty() && later.paths.is_empty() {
            later.take_files_from_patch();
        }
        later.rewrites.truncate(MAX_PATHS);
        for rewrite in &mut later.rewrites {
            rewrite.path = place(&rewrite.path);
        }
        for path in later
            .paths
            .iter()
            .take(MAX_PATHS)
            .map(place)
            .chain(later.rewrites.iter().map(|rewrite| rewrite.path.clone()))
        {
            if self.paths.len() < MAX_PATHS && !self.paths.contains(&path) {
                self.paths.push(path);
            }
        }
        if !later.rewrites.is_empty() {
            self.rewrites = later.rewrites;
        }
        self.title = later.title.or(self.title.take());
        self.status = later.status.or(self.status);
        self.input = later.input.filter(|input| !texts_in(input).is_empty()).or(self.input.take());
        self.output = later.output.or(self.output.take());
        if let Some(more) = later.terminal {
            let terminal = self.terminal.get_or_insert_default();
            terminal.push_str(&more);
            if terminal.len() > MAX_TERMINAL_BYTES {
                terminal.drain(..terminal.ceil_char_boundary(terminal.len() - MAX_TERMINAL_BYTES / 2));
            }
        }
    }

    fn take_files_from_patch(&mut self) {
        if let Some(patch) = self.input.as_ref().and_then(Patch::among).filter(|_| self.rewrites.is_empty()) {
            (self.paths, self.rewrites) = (patch.paths, patch.rewrites);
        }
    }

    /// The name of Sidebench's own MCP tool, if the call is of one.
    pub(crate) fn own_tool(&self) -> Option<&str> {
        OWN_TOOL_PREFIXES.iter().find_map(|prefix| self.name.as_ref()?.strip_prefix(prefix))
    }

    pub(crate) fn kind(&self) -> ToolKind {
        self.kind.unwrap_or_default()
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.status, Some(WorkStatus::Completed | WorkStatus::Failed))
    }

    pub(super) fn own_paths(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().filter(|path| !path.is_empty() && !path.starts_with('/'))
    }

    /// The pieces of text that the call says it removed from a file, and those that it added.
    pub(super) fn pieces(&self, path: &str) -> [Vec<String>; 2] {
        let mut pieces = [vec![], vec![]];
        for rewrite in self.rewrites.iter().filter(|rewrite| rewrite.path == path) {
            let [old, new] = [rewrite.old.as_deref().unwrap_or_default(), &rewrite.new].map(split_lines);
            for edit in edits(&old, &new) {
                for (side, piece) in pieces.iter_mut().zip([old[edit.old].concat(), new[edit.new].concat()]) {
                    side.extend(
                        (side.len() < PIECES && piece.contains(char::is_alphanumeric)).then_some(piece),
                    );
                }
            }
        }
        pieces
    }

    /// The shell command of a call that runs one, if the agent says what it is.
    pub(crate) fn command(&self) -> Option<String> {
        self.given_command().or(self.title.clone().filter(|title| title.contains(' ')))
    }

    /// The shell command in the input.
    pub(super) fn given_command(&self) -> Option<String> {
        let input = self.input.as_ref()?;
        match input.get("command").or(input.get("cmd"))? {
            Value::String(command) => Some(command.clone()),
            words => shlex::try_join(texts_in(words).iter().map(String::as_str)).ok(),
        }
    }

    /// Where a command starts, if the agent says. A relative path starts at the root.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        let named =
            ["workdir", "cwd", "dir_path"].iter().find_map(|name| self.input.as_ref()?[name].as_str());
        match named {
            Some(named) => Some(self.cwd.clone().unwrap_or_default().join(named)),
            None => self.cwd.clone(),
        }
    }

    /// The call's entry in the transcript, which quotes nothing of a secret file.
    pub(crate) fn describe(&self, workspace: &Workspace) -> ToolCall {
        let kind = self.kind();
        let is_open = !self.paths.iter().any(|path| is_secret(path));
        let as_json = || {
            self.input
                .as_ref()
                .filter(|_| kind != ToolKind::Read && self.rewrites.is_empty())
                .map(|input| format!("{input:#}"))
        };
        let input = if kind == ToolKind::Execute {
            self.command().or_else(as_json)
        } else {
            as_json().filter(|_| is_open)
        };
        let has_output = self.has_ended()
            && is_open
            && (kind != ToolKind::Read || self.status == Some(WorkStatus::Failed));
        let end_of = |text: &String| {
            text[text.ceil_char_boundary(text.len().saturating_sub(MAX_TEXT_BYTES))..].to_owned()
        };
        let root = workspace.recorder().mirror().far_root().unwrap_or(workspace.root().into());
        let title = self.title.as_deref().unwrap_or("Tool call").replace(&format!("{}/", root.display()), "");
        ToolCall {
            tool_call_id: self.id.clone(),
            title: cut(title, MAX_TITLE_BYTES),
            tool_kind: kind,
            status: self.status.unwrap_or_default(),
            paths: self.paths.iter().filter(|path| !path.is_empty()).cloned().collect(),
            diffs: self.rewrites.iter().map(|rewrite| rewrite.describe(workspace)).collect(),
            input: input.map(|input| cut(input, MAX_TEXT_BYTES)),
            output: self
                .terminal
                .as_ref()
                .or(self.output.as_ref())
                .filter(|text| has_output && !text.trim().is_empty())
                .map(end_of),
        }
    }
}

impl Rewrite {
    /// Turns a fragment's rewrite into one of the whole file, if it is clear where the fragment goes.
    pub(super) fn widen_to(&mut self, file: String) {
        match self.old.as_deref().filter(|old| !old.is_empty()) {
            None => self.old = Some(file),
            Some(old) if file.matches(old).count() == 1 => {
                (self.new, self.old) = (file.replacen(old, &self.new, 1), Some(file))
            }
            Some(_) => {}
        }
    }

    fn describe(&self, workspace: &Workspace) -> ToolDiff {
        let settings = workspace.settings();
        let old = self.old.as_deref().unwrap_or_default();
        if is_secret(&self.path) || old.len().max(self.new.len()) > settings.max_diff_bytes {
            return ToolDiff { path: self.path.clone(), patch: String::new(), truncated: true };
        }
        // A fragment's missing line end says nothing about the file's.
        let ended = |text: &str| {
            if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") }
        };
        let mut patch = unified_diff(
            &ended(old),
            &ended(&self.new),
            Labels::same(&self.path),
            settings.diff_context_lines,
        )
        .text;
        let truncated = patch.len() > MAX_PATCH_BYTES;
        if truncated {
            patch.truncate(
                patch[..patch.floor_char_boundary(MAX_PATCH_BYTES)].rfind('\n').map_or(0, |end| end + 1),
            );
        }
        ToolDiff { path: self.path.clone(), patch, truncated }
    }
}

/// Shortens a text and marks the cut, since someone may be about to approve it.
fn cut(mut text: String, most: usize) -> String {
    if text.len() > most {
        let left_out = text.split_off(text.floor_char_boundary(most)).len();
        text += &format!("… [{left_out} more bytes]");
    }
    text
}
