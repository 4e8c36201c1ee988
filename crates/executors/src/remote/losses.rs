//! Says in a run's transcript what went with its far side's copy, as when a container is pruned.
#![expect(clippy::disallowed_methods, reason = "the notes are in no workspace")]

use std::fs;

use sidebench_error::Result;
use sidebench_store::{MessageBody, RunId, Store};

use crate::worktree::run_folder_of;

const NOTE: &str = "only-there";

/// Notes what the far side alone has, in words. That is not known while it is connected.
pub(crate) fn note_what_is_there(store: &Store, run_id: &RunId, work: Option<&[String]>) {
    if let Err(error) =
        fs::write(run_folder_of(store, run_id).note(NOTE), serde_json::json!(work).to_string())
    {
        tracing::warn!("what run {run_id} has on its executor could not be noted: {error}");
    }
}

/// For a far side that has turned out to have no copy. It says nothing if there never was one.
pub(crate) fn report_loss(store: &Store, run_id: &RunId, executor: &str) -> Result<()> {
    let note = run_folder_of(store, run_id).note(NOTE);
    let Ok(noted) = fs::read(&note) else { return Ok(()) };
    let _ = fs::remove_file(note);
    let lost = match serde_json::from_slice::<Vec<String>>(&noted) {
        Ok(work) if work.is_empty() => return Ok(()),
        Ok(work) => format!("This went with it: {}.", work.join("; ")),
        Err(_) => "Any ignored files that the run made there went with it.".into(),
    };
    let text = format!(
        "The run's copy on {executor} is gone. {lost} The worktree has its other files and its commits."
    );
    store.write(|db| db.add_message(&db.stored_run(run_id)?, &MessageBody::Notice { text })).map(drop)
}
