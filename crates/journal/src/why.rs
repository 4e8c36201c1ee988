//! Why one line is as it is: who wrote it, on which prompt, and which commit holds it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{
    Author, Basis, Certainty, Db, InvocationId, Message, MessageBody, RunId, Time, ToolKind,
};
use sidebench_workspace::Workspace;
use sidebench_workspace::git::LineCommit;

use crate::blame::{blame_with_bytes, commits_of};

const MAX_QUOTE_BYTES: usize = 4000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhyRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// Counted from 1.
    #[schemars(range(min = 1))]
    pub line: usize,
}

/// All but `commit` is null for a line that is older than the journal, or that git brought.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Why {
    pub author: Option<Author>,
    pub at: Option<Time>,
    pub certainty: Option<Certainty>,
    pub basis: Option<Basis>,
    pub run: Option<WhyRun>,
    /// The start of the prompt of the invocation that wrote the line. A run gets only its own.
    pub prompt: Option<String>,
    /// The end of what the agent said just before. A run gets only its own.
    pub message: Option<String>,
    /// Null until the line is committed.
    pub commit: Option<LineCommit>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyRun {
    pub id: RunId,
    /// A run gets only the name of another run's agent, since a title comes from a prompt.
    pub title: String,
    /// The command line of a `sidebench exec`. A run gets only its own.
    pub command: Option<String>,
    /// Which of its invocations wrote the line, counted from 1.
    pub invocation: Option<usize>,
}

/// `may_read` says whether the caller may know what a run was asked.
pub fn why(workspace: &Workspace, request: &WhyRequest, may_read: impl Fn(&RunId) -> bool) -> Result<Why> {
    let (blame, bytes) = blame_with_bytes(workspace, &request.path)?;
    let count: usize = blame.ranges.iter().map(|range| range.lines).sum();
    let range = blame
        .ranges
        .into_iter()
        .find(|range| (range.start..range.start + range.lines).contains(&request.line));
    let range = range.ok_or_else(|| {
        Error::invalid(
            format!("{} has no line {}", blame.path, request.line),
            format!("Its lines go from 1 to {count}."),
        )
    })?;
    let commit = commits_of(workspace, &blame.path, &bytes, Some(request.line))?.remove(&request.line);
    let mut why =
        Why { at: range.at, certainty: range.certainty, basis: range.basis, commit, ..Why::default() };
    if let Some(author @ Author { run_id: Some(run_id), .. }) = &range.author {
        workspace.store().read(|db| add_run(db, &mut why, author, &blame.path, may_read(run_id)))?;
    }
    Ok(Why { author: range.author, ..why })
}

fn add_run(db: &Db, why: &mut Why, author: &Author, path: &str, may_read: bool) -> Result<()> {
    let Some(run) = author.run_id.as_ref().map(|id| db.run(id)).transpose()?.flatten() else { return Ok(()) };
    let mut invocations = (1..).zip(db.invocations(&run.id)?);
    let (number, invocation) =
        invocations.find(|(_, it)| author.invocation_id.as_ref() == Some(&it.id)).unzip();
    if let Some(invocation) = invocation.filter(|_| may_read) {
        why.message = said_before(db, &run.id, &invocation.id, path, why.at.unwrap_or_default())?;
        why.prompt =
            invocation.prompt.map(|prompt| prompt[..prompt.floor_char_boundary(MAX_QUOTE_BYTES)].into());
    }
    let title = if may_read { run.title } else { author.name.clone() };
    why.run =
        Some(WhyRun { id: run.id, title, command: run.command.filter(|_| may_read), invocation: number });
    Ok(())
}

/// The agent's last words before the call that is nearest to `at`, of those that may have written `path`.
fn said_before(
    db: &Db,
    run_id: &RunId,
    invocation_id: &InvocationId,
    path: &str,
    at: Time,
) -> Result<Option<String>> {
    let mut said = String::new();
    let mut is_speaking = false;
    let mut nearest: Option<(u64, String)> = None;
    for Message { body, at: reported, .. } in db.words_and_calls(run_id, invocation_id)? {
        match body {
            MessageBody::Text { text } if std::mem::replace(&mut is_speaking, true) => said += &text,
            MessageBody::Text { text } => said = text,
            MessageBody::ToolCall(call) => {
                is_speaking = false;
                let distance = reported.0.abs_diff(at.0);
                let may_write = matches!(call.tool_kind, ToolKind::Execute | ToolKind::Other)
                    || call.tool_kind.writes_files() && call.paths.iter().any(|named| named == path);
                if may_write && nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                    nearest = Some((
                        distance,
                        said[said.ceil_char_boundary(said.len().saturating_sub(MAX_QUOTE_BYTES))..]
                            .trim()
                            .into(),
                    ));
                }
            }
            _ => {}
        }
    }
    Ok(nearest.map(|(_, said)| said).filter(|said| !said.is_empty()))
}
