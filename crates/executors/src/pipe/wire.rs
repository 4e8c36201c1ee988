//! The requests that the helper serves. Each opens a stream, and gets a `Result` as its answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sidebench_store::{ChangeId, FileState, RunId, WrittenBy};

use super::transfers::Transfer;
use crate::ide::code_server::Order;
use crate::program::Program;

/// Large enough for a list of a million files.
const MAX_MESSAGE_BYTES: u32 = 256 << 20;

/// The helper's one argument.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Assignment {
    /// Sidebench's folder on the far side, as an absolute path.
    pub(crate) dir: PathBuf,
    pub(crate) run_id: RunId,
    pub(crate) tree_name: String,
    /// The PATH that its programs get.
    pub(crate) path: String,
    /// The user there has no home that can be written, so the run's programs get one in `dir`.
    pub(crate) needs_home: bool,
    pub(crate) silence_s: u64,
    pub(crate) max_file_bytes: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Answered with a [`Greeting`].
    Greet,
    /// A compressed tar archive follows, which becomes the run's copy.
    Fill {
        inherited_rules: String,
    },
    /// Answered with a [`Manifest`].
    List,
    /// Answered with a [`Seen`]: the files that changed after `since`, and those in `paths`.
    Look {
        since: ChangeId,
        paths: BTreeSet<String>,
        watch_closely: Vec<String>,
    },
    /// The files' content follows the answer.
    Fetch(Vec<Transfer>),
    /// The files' content follows the request. Answered with an outcome for each.
    Put(Vec<Transfer>),
    /// A byte follows the answer whenever something may have changed.
    Watch,
    /// The program's input follows the request, and its output follows the answer.
    Run(Program),
    Mark(crate::run_folder::SetUp),
    /// Answered with the work that an apply would not carry over.
    Leftovers {
        safe_commits: Vec<String>,
    },
    /// Answered with the commits that none of these leads to. A pack of their objects follows.
    Commits {
        known: Vec<String>,
    },
    /// Answered with git's conflicts in the copy.
    Conflicts,
    /// Removes the run's copy.
    Remove,
    /// The extension follows. Answered with the editor's socket, which lasts as long as the stream.
    Editor(Order),
    /// The stream is joined to that socket, with no answer.
    Connect(PathBuf),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Greeting {
    /// Where the run's copy is, or will be.
    pub(crate) root: String,
    pub(crate) is_filled: bool,
    pub(crate) is_set_up: bool,
    /// The `sidebench` binary there.
    pub(crate) program: String,
    /// Leads to the daemon's API.
    pub(crate) socket: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) newest_change: ChangeId,
    pub(crate) files: HashMap<String, FileState>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub(crate) newest_change: ChangeId,
    /// The states that each file went through, and who left it so. The last is its present one.
    pub(crate) files: BTreeMap<String, Vec<(Option<FileState>, WrittenBy)>>,
    /// The length of the log of HEAD, which grows with each commit.
    pub(crate) head_log_bytes: u64,
    /// Why the run is not traced there, if it was meant to be.
    pub(crate) obstacle: Option<String>,
    /// New lines for the run's transcript.
    pub(crate) warnings: Vec<String>,
}

/// Sends a message after its length, so that the reader takes nothing of what follows.
pub(crate) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = serde_json::to_vec(message)?;
    let length = u32::try_from(bytes.len()).map_err(|_| ErrorKind::FileTooLarge)?;
    to.write_all(&[&length.to_be_bytes()[..], &bytes].concat())
}

pub(crate) fn receive<T: DeserializeOwned>(mut from: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    from.take(u32::from_be_bytes(length).min(MAX_MESSAGE_BYTES).into()).read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}
