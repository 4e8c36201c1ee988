//! Connects canvases to runs, neither of which knows of the other.

use std::sync::Arc;

use sidebench_canvas::{Canvases, Sent};
use sidebench_error::{Error, Result};
use sidebench_runs::{ResumeRequest, Runs};
use sidebench_store::{RunId, Token};

pub(super) fn connect(canvases: &Arc<Canvases>, runs: &Arc<Runs>) {
    let advisers = canvases.clone();
    let prompted = Arc::downgrade(runs);
    runs.add_to_prompts(move |run, prompt| advisers.context_for(run, prompt));
    canvases.send_linked_prompts_by(move |token, run_id, prompt| {
        prompt_run(
            &prompted.upgrade().ok_or_else(|| Error::internal("Sidebench is stopping"))?,
            token,
            run_id,
            prompt,
        )
    });
}

pub(crate) fn prompt_run(runs: &Arc<Runs>, token: &Token, run_id: &RunId, prompt: String) -> Result<Sent> {
    let request = ResumeRequest { prompt_only: true, ..ResumeRequest::of(run_id.clone(), prompt) };
    Ok(Sent { run_id: run_id.clone(), invocation_id: runs.resume(token, request)? })
}
