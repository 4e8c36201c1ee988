//! What a brief holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::{RunId, RunStatus, Time};
use sidebench_workspace::git::GitState;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// Says that all this is data.
    pub notice: String,
    pub root: String,
    /// All of the following in words, ready to be added to a prompt.
    pub text: String,
    /// When the editor last reported from this workspace. Null if it has not.
    pub last_active_at: Option<Time>,
    /// The file that the person was in last.
    pub last_file: Option<BriefFile>,
    /// What they saved: the latest episode's files first, and within an episode those saved most often.
    pub saved: Vec<BriefFile>,
    /// What they only looked at, ranked in the same way.
    pub viewed: Vec<BriefFile>,
    /// The last build or test, or else the last task of another kind.
    pub verification: Option<LastVerification>,
    /// If that is a build, the last test if it failed; and the other way round.
    pub still_failing: Option<LastVerification>,
    /// The runs that changed files since the last save. Those that touched the person's files come first.
    pub runs: Vec<BriefRun>,
    /// Null if the folder is in no repository, or is not an open workspace.
    pub git: Option<BriefGit>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BriefFile {
    pub path: String,
    pub count: u32,
    pub last_at: Time,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LastVerification {
    pub kind: String,
    pub result: String,
    pub at: Time,
    /// Whether the person or a run has changed a file since.
    pub outdated: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefRun {
    pub run_id: RunId,
    pub name: String,
    pub title: String,
    pub status: RunStatus,
    pub last_at: Time,
    /// How many files it changed.
    pub file_count: usize,
    /// The first few, beginning with those that the person saved.
    pub paths: Vec<String>,
    /// Whether the person had saved any of them.
    pub overlaps: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefGit {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    pub ahead: u32,
    pub behind: u32,
    /// The subject of the last commit.
    pub head: Option<String>,
    /// How many files are not committed.
    pub uncommitted: usize,
    /// The first few, beginning with conflicts and with those that the person saved.
    pub entries: Vec<BriefEntry>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefEntry {
    pub path: String,
    pub state: GitState,
}
