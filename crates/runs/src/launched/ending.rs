//! How an invocation ends, and why.

use sidebench_error::Error;
use sidebench_store::{Run, RunReason};

use crate::state::Step;

/// How an invocation ended.
pub(super) struct Ending {
    pub(super) step: Step,
    pub(super) reason: Option<RunReason>,
}

impl Ending {
    pub(super) fn failure(code: &str, message: impl Into<String>) -> Self {
        Self { step: Step::Fail, reason: Some(RunReason::new(code, message)) }
    }

    pub(super) fn worktree_removed(run: &Run) -> Self {
        let root = run.work_root.as_deref().unwrap_or_default();
        Self::failure("worktree_removed", format!("Its worktree {root} was removed."))
    }

    pub(super) fn with_output(mut self, output: String) -> Self {
        if let Some(reason) = &mut self.reason {
            reason.stderr = Some(output).filter(|output| !output.is_empty());
        }
        self
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self { step: Step::Fail, reason: Some(error.into()) }
    }
}
