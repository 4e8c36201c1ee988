//! Lets a model name a run as a person does: by the start of its id or title.

use serde_json::Value;
use sidebench_error::Result;
use sidebench_runs::{RunDetails, no_run_named, several_runs};
use sidebench_store::{Access, RunFilter, RunId};

use crate::api::{Call, Effect, Operation};

const RUNS_CONSIDERED: u32 = 50;

/// Makes the request's `run_id` a whole id. Gives that if it was none, so that the result can say which run was chosen.
pub(super) fn resolve(call: &Call, operation: &Operation, request: &mut Value) -> Result<Option<RunId>> {
    let Some(name) = request["run_id"].as_str() else { return Ok(None) };
    if call.daemon.store.read(|db| db.run(&name.into()))?.is_some() {
        return Ok(None);
    }
    let workspace = call.workspace(request["root"].as_str())?;
    let filter = RunFilter { workspace: Some(workspace.id()), named: Some(name), ..RunFilter::default() };
    let runs = call.daemon.runs.list(&call.token, &filter, RUNS_CONSIDERED)?.runs;
    if runs.len() > 1 && operation.tool != Some(Effect::Reads) {
        return Err(several_runs(&format!("{name:?}"), runs.iter().map(|details| &details.run)));
    }
    let has_written =
        |details: &&RunDetails| details.files.iter().any(|file| matches!(file.access, Access::Write));
    let chosen =
        runs.iter().find(has_written).or(runs.first()).ok_or_else(|| no_run_named(name))?.run.id.clone();
    request["run_id"] = chosen.as_str().into();
    Ok(Some(chosen))
}
