//! Gives a command that runs in the person's terminal a worktree of its own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_executors::NewWorktree;
use sidebench_process::Process;
use sidebench_store::{ExecutorType, RunId, RunKind, random_hex};
use sidebench_workspace::Workspace;

use crate::attach::{ensure_running, new_run_with_id, token_of};
use crate::{Attached, Runs};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommandWorktree {
    pub root: String,
    /// The executor's set-up command, which the caller runs there first.
    pub setup: Option<String>,
    /// Such as which ignored files were not copied.
    pub notice: Option<String>,
}

impl Runs {
    /// `None` for the executor `local`.
    pub fn attach_in_worktree(
        &self,
        workspace: &Workspace,
        name: &str,
        executor: &str,
        process: &Process,
    ) -> Result<Option<Attached>> {
        let (executor, settings) = sidebench_executors::find(&self.store, executor)?;
        if settings.kind == ExecutorType::Local {
            return Ok(None);
        }
        if settings.kind.is_remote() {
            let message =
                format!("{executor} is another machine, and a command of your terminal runs on this one");
            return Err(Error::invalid(
                message,
                "Use the executor worktree, or launch an agent there with sidebench run.",
            ));
        }
        let id = RunId::from(random_hex::<8>()?);
        let token_id = random_hex::<8>()?;
        let setup = settings.setup.clone();
        let worktree = NewWorktree::copy(workspace, &id, settings)?;
        let (run, token) = self.store.write(|db| {
            let mut run =
                new_run_with_id(db, &id, workspace.id(), &token_id, RunKind::Command, name, Some(process))?;
            run.executor = Some(executor);
            worktree.give_to(db, &mut run)?;
            ensure_running(db, &mut run)?;
            let token = db.issue_token(&token_of(&run, &token_id))?;
            Ok((run, token))
        })?;
        worktree.keep();
        let copy = self.executors.work_of(&run)?;
        copy.recorder().await_baseline();
        let worktree =
            CommandWorktree { root: copy.root().into(), setup, notice: self.executors.take_notice(&run) };
        Ok(Some(Attached { run_id: id, token, joined: false, trace_socket: None, worktree: Some(worktree) }))
    }
}
