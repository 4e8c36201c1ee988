//! Runs as callers see them.

use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::Result;
use sidebench_store::{Db, Run, RunFile, RunFilter, RunStatus, Store};

use crate::attach::end_dead_commands;

const MAX_LIMIT: u32 = 500;

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunDetails {
    #[serde(flatten)]
    pub run: Run,
    /// Null for an attached run.
    pub agent: Option<String>,
    /// Null for an attached run.
    pub executor: Option<String>,
    /// Why it failed, if it did.
    pub reason: Option<RunReason>,
    pub invocations: Vec<Invocation>,
    /// What it wrote, and then what it only read; at most 1,000.
    pub files: Vec<RunFile>,
    pub attribution: Attribution,
    pub capabilities: Capabilities,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunReason {
    pub code: &'static str,
    pub message: String,
}

/// An attached run has one, with no prompt.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Invocation {
    pub id: String,
    pub prompt: Option<String>,
    pub status: RunStatus,
}

/// How the writes that it makes straight to disk are credited. Later releases may add ways.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attribution {
    Inferred,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Capabilities {
    /// An attached run has no executor to embed an editor in.
    pub embedded_vscode: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RunList {
    /// Newest first.
    pub runs: Vec<RunDetails>,
    /// The `before` of the next page, if there is one.
    pub next: Option<String>,
}

pub fn get(store: &Store, run: Run) -> Result<RunDetails> {
    store.read(|db| details(db, run))
}

pub fn list(store: &Store, filter: &RunFilter, limit: u32) -> Result<RunList> {
    end_dead_commands(store)?;
    let limit = limit.clamp(1, MAX_LIMIT);
    store.read(|db| {
        let mut runs = db.runs(filter, limit + 1)?;
        let has_more = runs.len() > limit as usize;
        runs.truncate(limit as usize);
        let next = runs.last().filter(|_| has_more).map(|last| last.id.clone());
        Ok(RunList { runs: runs.into_iter().map(|run| details(db, run)).collect::<Result<_>>()?, next })
    })
}

fn details(db: &Db, run: Run) -> Result<RunDetails> {
    let reason = (run.status == RunStatus::Failed).then(|| match run.exit_code {
        Some(code) => {
            RunReason { code: "exit_status", message: format!("The command exited with status {code}.") }
        }
        None => {
            RunReason { code: "killed", message: "The command was killed before it could report.".into() }
        }
    });
    let invocations =
        run.author().invocation_id.map(|id| Invocation { id, prompt: None, status: run.status });
    Ok(RunDetails {
        agent: None,
        executor: None,
        reason,
        invocations: invocations.into_iter().collect(),
        files: db.run_files(&run.id)?,
        attribution: Attribution::Inferred,
        capabilities: Capabilities { embedded_vscode: false },
        run,
    })
}
