//! Which conversation is calling, when the caller's token does not say.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_error::Result;
use sidebench_store::{Run, RunKind, Token, TokenKind};

use crate::Runs;
use crate::attach::{enclosing_runs, token_of};

/// What a `sidebench` command without a token says of itself. It can only give up rights by that.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CommandOrigin {
    pub pid: i32,
    pub folder: String,
    /// What its agent's environment calls the conversation.
    pub session_id: Option<String>,
}

impl Runs {
    /// The token as it counts for a command: that of a run, if the command is in the shell of a run's agent.
    pub fn token_for_command(&self, token: Token, origin: &CommandOrigin) -> Result<Token> {
        if token.kind != TokenKind::Person || token.confinement.is_some() {
            return Ok(token);
        }
        let lineage = sidebench_process::lineage(origin.pid);
        let mut runs = self.store.read(|db| enclosing_runs(db, None, &lineage))?;
        // Codex's sandbox hides which process started the command.
        if let Some(session_id) = origin.session_id.as_ref().filter(|_| runs.is_empty()) {
            runs = self.store.read(|db| db.runs_of_session(session_id))?;
            runs.retain(|run| !run.status.has_ended());
        }
        let is_elsewhere = |run: &Run| !Path::new(&origin.folder).starts_with(&run.root);
        let best = runs.iter().min_by_key(|run| {
            (origin.session_id.is_some() && run.session_id != origin.session_id, is_elsewhere(run))
        });
        Ok(best.map_or(token.clone(), |run| narrowed(token, run)))
    }

    /// The token and the subagent that a call of an MCP tool counts for. One connection may serve all the conversations
    /// and subagents of a process, but each announces its calls.
    pub fn caller_of_tool(
        &self,
        token: Token,
        tool: &str,
        arguments: &Value,
    ) -> Result<(Token, Option<String>)> {
        let Some(run_id) = &token.run_id else { return Ok((token, None)) };
        let own = self.store.read(|db| db.stored_run(run_id))?;
        let mut runs = Vec::new();
        if let Some(process) =
            own.process.filter(|_| matches!(own.kind, RunKind::Connected | RunKind::Proxied))
        {
            runs = self.store.read(|db| db.runs_of_pid(process.pid))?;
            runs.retain(|run| {
                run.id != own.id
                    && (run.kind, run.process, run.workspace) == (own.kind, own.process, own.workspace)
            });
        }
        for run in [&own].into_iter().chain(&runs) {
            let Some(tracker) = self.existing_tracker(&run.id) else { continue };
            if let Some(report) = tracker.lock().announced(tool, arguments) {
                return Ok((Token { run_id: Some(run.id.clone()), ..token }, report.subagent.clone()));
            }
        }
        Ok((token, None))
    }
}

/// `token` with no more rights than the run's own.
fn narrowed(mut token: Token, run: &Run) -> Token {
    let own = token_of(run, &run.token_id);
    token.scopes.retain(|scope| own.scopes.contains(scope));
    Token {
        name: own.name.into(),
        kind: own.kind,
        root: Some(run.work_root.clone().unwrap_or_else(|| run.root.clone())),
        run_id: Some(run.id.clone()),
        confinement: own.confinement,
        ..token
    }
}
