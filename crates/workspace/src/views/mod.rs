//! An agent's *view* of a file: the text that it believes the file to hold. That is what it read, plus its own changes.
//!
//! There is one view for each conversation or subagent and each file, whether it reads and writes through MCP, or reports its own tools
//! through hooks or ACP. A save is guarded by it, and a write by the agent's own tool is repaired by it.
//! Writing a file is not reading it, so lines that a merge kept stay protected until the agent reads them.

mod loading;
mod partial;
mod updating;

pub use loading::{Agent, CommandWrite, VERSIONS_TRIED, View};
pub(crate) use partial::unread_and_touched;
pub(crate) use updating::TextFile;
pub use updating::{OwnRead, ViewUpdate};
