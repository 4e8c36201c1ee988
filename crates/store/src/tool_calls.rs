//! An agent's tool calls and its requests for permission, as a transcript shows them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_attribution::Author;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
    Failed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Think,
    Fetch,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ToolCall {
    pub tool_call_id: String,
    pub title: String,
    pub tool_kind: ToolKind,
    pub status: WorkStatus,
    /// Relative to the root, or absolute if they lie outside it.
    pub paths: Vec<String>,
    pub diffs: Vec<ToolDiff>,
    /// Its command, or its other input as JSON.
    pub input: Option<String>,
    /// The end of it. What a read returned is not kept.
    pub output: Option<String>,
}

/// A change as the agent describes it, which may be of a fragment of the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolDiff {
    pub path: String,
    pub patch: String,
    /// The patch was cut for its size, or left out because the file is secret.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PermissionRequest {
    pub request_id: String,
    pub title: String,
    pub kind: ToolKind,
    pub paths: Vec<String>,
    pub diffs: Vec<ToolDiff>,
    pub input: Option<String>,
    /// The answers that the agent offers.
    pub options: Vec<PermissionOption>,
    /// Others' uncommitted work that its git command would discard, stash or stage. At most 50 are listed.
    #[serde(default)]
    #[schemars(!default)]
    pub endangers: Vec<Endangered>,
}

/// One author's uncommitted work in one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Endangered {
    /// It is absolute if it lies outside the folder that the run works in.
    pub path: String,
    pub author: Author,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PermissionOption {
    pub id: String,
    pub name: String,
    pub kind: OptionKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OptionKind {
    AllowOnce,
    AllowAlways,
    RejectOnce,
    RejectAlways,
}

impl ToolKind {
    pub fn writes_files(self) -> bool {
        matches!(self, Self::Edit | Self::Delete | Self::Move)
    }
}

impl OptionKind {
    pub fn allows(self) -> bool {
        matches!(self, Self::AllowOnce | Self::AllowAlways)
    }
}
