//! The events that tell clients of changes which are not in the journal.

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_store::Event;

/// A workspace was opened or closed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WorkspaceUpdated {
    pub root: String,
    pub open: bool,
}

impl Event for WorkspaceUpdated {
    const TYPE: &str = "editor::workspace::updated";
}

/// A folder or an ignored file came or went.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TreeUpdated {
    pub root: String,
}

impl Event for TreeUpdated {
    const TYPE: &str = "editor::tree::updated";
}

/// The repository's HEAD, index or refs changed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct GitUpdated {
    pub root: String,
}

impl Event for GitUpdated {
    const TYPE: &str = "editor::git::updated";
}
