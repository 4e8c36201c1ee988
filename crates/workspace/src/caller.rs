//! Who is reading or writing, which the daemon derives from the credential, and the path that they name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_attribution::{Author, Cause, Credit};
use sidebench_store::viewer_of;

#[derive(Debug, Clone)]
pub struct Viewer {
    /// What this caller has seen is stored under this id: its run's, or else its token's.
    pub id: String,
    /// Which of the run's subagents is calling, if one is.
    pub subagent: Option<String>,
    pub is_agent: bool,
    /// The most text that the caller can be given at once, if its surface has such a bound.
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Writer {
    pub viewer: Viewer,
    pub author: Author,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
}

impl Writer {
    pub(crate) fn credit(&self, cause: Cause) -> Credit {
        Credit::of_operation(self.author.clone(), cause)
    }
}

impl Viewer {
    /// The name under which its views are stored.
    pub(crate) fn name(&self) -> String {
        viewer_of(&self.id, self.subagent.as_deref())
    }
}
