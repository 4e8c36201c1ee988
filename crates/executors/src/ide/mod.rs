//! The editors that can open a workspace or a run: `list` says which, `desktop` starts the user's own, and
//! `embedded` keeps a `code_server` running wherever the run executes.

pub(crate) mod code_server;
mod desktop;
mod embedded;
mod list;
mod starting;

pub use embedded::IdeUpdated;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use embedded::Editors;
pub use embedded::Embedded;
pub use list::EditorList;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sidebench_store::Run;
use sidebench_workspace::Workspace;

/// What an editor is opened on.
pub struct Subject {
    /// The run's worktree, if it has one.
    pub workspace: Arc<Workspace>,
    pub run: Option<Run>,
}

/// A file in the workspace, and a line of it.
#[derive(Debug, Clone, Default)]
pub struct FilePosition {
    /// Relative to the root.
    pub path: Option<String>,
    pub line: Option<u32>,
}

pub enum Opened {
    /// A program on the daemon's machine has been started.
    Started,
    /// A URL for the caller to open.
    Link(String),
    /// An editor that the caller must give an address.
    Embedded(Arc<Embedded>),
}

/// A program of the settings, which may be spelt with `~/`.
pub(crate) fn from_home(program: &str) -> PathBuf {
    program
        .strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(program.into(), |(rest, home)| home.join(rest))
}

/// Text as a path or a value in a URL.
fn in_url(text: &str) -> String {
    const SPECIAL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(text, SPECIAL).to_string()
}
