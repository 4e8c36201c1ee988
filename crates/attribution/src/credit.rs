//! The answer to "who made this change, and how is that known?".

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Author, AuthorKind};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Credit {
    pub author: Author,
    pub certainty: Certainty,
    pub basis: Basis,
    pub cause: Cause,
    /// The author's edit tool made the write, and not a shell command. A stale write by a tool is repaired.
    #[serde(skip)]
    pub is_by_tool: bool,
}

/// `inferred` means that someone else may have made the change, so an undo asks first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Exact,
    Inferred,
}

/// How the author is known. `token`: it called an operation. `traced`: its process was seen to write the file.
/// `tool_call`: its tool reported the edit. `editor`: an editor reported the save. `timing`: the change appeared while
/// its command or tool was running, which is never `exact`. `assigned`: `journal::assign` said so. `none`: nothing names
/// an author.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    // Stored weaves number these by their order, so a new one goes last.
    Token,
    Traced,
    ToolCall,
    Editor,
    Timing,
    Assigned,
    None,
}

/// The operation that made a change; `git` if that wrote it, and else `disk` if it was found there, or `offline` if it
/// was found on opening.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Save,
    Edit,
    Create,
    Delete,
    Move,
    Git,
    Undo,
    Restore,
    Repair,
    Apply,
    Disk,
    Offline,
}

impl Cause {
    /// Whether a program wrote the change, as opposed to one of Sidebench's operations.
    pub fn is_found(self) -> bool {
        matches!(self, Self::Git | Self::Disk | Self::Offline)
    }
}

impl Credit {
    /// Reads back a credit that [`crate::attribute`] gave earlier. Only the store calls this.
    pub fn from_stored(
        author: Author,
        certainty: Certainty,
        basis: Basis,
        cause: Cause,
        is_by_tool: bool,
    ) -> Self {
        Self { author, certainty, basis, cause, is_by_tool }
    }

    /// Whether a move of git's HEAD brought all of the change, which makes it nobody's edit.
    pub fn is_from_commit(&self) -> bool {
        self.author == Author::git()
    }

    /// Whether a shell command made the change, as opposed to a save or an edit tool.
    pub fn is_by_command(&self) -> bool {
        matches!(self.basis, Basis::Traced | Basis::Timing) && !self.is_by_tool
    }

    /// Whether a tool call of another author may still account for the change.
    pub(crate) fn is_uncertain(&self) -> bool {
        let is_unknown = self.author.kind == AuthorKind::Outside && !self.is_from_commit();
        is_unknown || self.certainty == Certainty::Inferred
    }
}
