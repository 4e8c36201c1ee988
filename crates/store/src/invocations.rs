//! The invocations of runs: each is one prompt and the work that follows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::{Attachment, Db, InvocationId, Options, RunId, RunStatus, Time, WorkspaceId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Invocation {
    pub id: InvocationId,
    /// Null if Sidebench was not told it.
    pub prompt: Option<String>,
    pub status: RunStatus,
    /// Those of a review, which went with the prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// Those that are set before its prompt.
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    /// The agent took up this work by itself, after its turn had ended. There is no prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// If it has ended and this is false, its prompt was never sent.
    pub has_started: bool,
    /// It leaves the steps that a playbook has left as they are.
    #[serde(skip)]
    pub prompt_only: bool,
}

/// A reviewer's remark on one line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    pub path: String,
    /// Counted from 1.
    pub line: u32,
    pub text: String,
}

impl Db<'_> {
    /// Adds a queued invocation, and gives its id.
    pub fn add_invocation(
        &self,
        run_id: &RunId,
        prompt: Option<&str>,
        comments: &[Comment],
    ) -> Result<InvocationId> {
        self.value(
            "INSERT INTO invocations (id, run_id, prompt, comments, status)
             SELECT ?1 || '.' || (count(*) + 1), ?1, ?2, ?3, 'queued' FROM invocations WHERE run_id = ?1 RETURNING id",
            (run_id, prompt, Json(comments)),
        )
    }

    pub fn set_prompt_only(&self, id: &InvocationId) -> Result<()> {
        self.execute("UPDATE invocations SET prompt_only = 1 WHERE id = ?1", [id]).map(drop)
    }

    pub fn set_extras(&self, id: &InvocationId, attachments: &[Attachment], options: &Options) -> Result<()> {
        let sql = "UPDATE invocations SET attachments = ?2, options = ?3 WHERE id = ?1";
        self.execute(sql, (id, Json(attachments), Json(options))).map(drop)
    }

    pub fn set_background(&self, id: &InvocationId) -> Result<()> {
        self.execute("UPDATE invocations SET is_background = 1, prompt_only = 1 WHERE id = ?1", [id])
            .map(drop)
    }

    pub fn set_prompt(&self, invocation_id: &InvocationId, prompt: &str) -> Result<()> {
        self.execute("UPDATE invocations SET prompt = ?2 WHERE id = ?1", (invocation_id, prompt)).map(drop)
    }

    pub fn set_invocation_status(&self, id: &InvocationId, status: RunStatus) -> Result<()> {
        self.execute(
            "UPDATE invocations SET status = ?2, started_at = coalesce(started_at, ?3), ended_at = ?4 WHERE id = ?1",
            (
                id,
                Named(status),
                (status == RunStatus::Running).then_some(self.now),
                status.has_ended().then_some(self.now),
            ),
        )
        .map(drop)
    }

    /// Oldest first.
    pub fn invocations(&self, run_id: &RunId) -> Result<Vec<Invocation>> {
        self.all(
            "SELECT id, prompt, status, comments, started_at NOTNULL, prompt_only, attachments, options, is_background
             FROM invocations WHERE run_id = ?1 ORDER BY rowid",
            [run_id],
            |row| {
                Ok(Invocation {
                    id: row.get(0)?,
                    prompt: row.get(1)?,
                    status: row.get::<_, Named<_>>(2)?.0,
                    comments: row.get::<_, Json<_>>(3)?.0,
                    has_started: row.get(4)?,
                    prompt_only: row.get(5)?,
                    attachments: row.get::<_, Json<_>>(6)?.0,
                    options: row.get::<_, Json<_>>(7)?.0,
                    background: row.get(8)?,
                })
            },
        )
    }

    pub fn invocation_start(&self, id: &InvocationId) -> Result<Option<Time>> {
        self.value("SELECT max(started_at) FROM invocations WHERE id = ?1", [id])
    }

    /// The title of a run that was at work in the workspace at that time, if any was.
    pub fn run_at_work(&self, workspace: WorkspaceId, time: Time) -> Result<Option<String>> {
        self.optional(
            "SELECT title FROM invocations JOIN runs ON runs.id = run_id
             WHERE workspace_id = ?1 AND started_at <= ?2 AND coalesce(invocations.ended_at, ?2) >= ?2",
            (workspace, time),
            |row| row.get(0),
        )
    }
}
