//! `journal::…`

use sidebench_error::Result;
use sidebench_journal as journal;
use sidebench_journal::{UndoRequest, Undone};
use sidebench_runs::CancelRequest;
use sidebench_store::Scope::{Admin, Read, Steer};

use crate::api::Effect::Reads;
use crate::api::Operation;
use crate::api::context::InWorkspace;

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("journal::log", Read, |at: InWorkspace, request| journal::log(&at.workspace, &request))
            .about("Lists uncommitted and committed changes as they happened on disk, each with its author and patch, newest first.")
            .tool(Reads),
        Operation::new("journal::timeline", Read, |at: InWorkspace, request| journal::timeline(&at.workspace, &request))
            .about("Lists changes in groups, so that a checkout of thousands of files is one entry."),
        Operation::new("journal::blame", Read, |at: InWorkspace, request| journal::blame(&at.workspace, &request))
            .about("Says who wrote each line of a file: the person, which agent, or another program. Use it before changing lines that may be someone's work in progress.")
            .tool(Reads),
        Operation::new("journal::diff", Read, |at: InWorkspace, request| journal::diff(&at.workspace, &request))
            .about("Gives the net change of one run, or of some changes, without anyone else's.")
            .tool(Reads),
        Operation::new("journal::show", Read, |at: InWorkspace, request| journal::show(&at.workspace, &request))
            .about("Reads a file as it was just before or just after a change.")
            .tool(Reads),
        Operation::new("journal::undo", Steer, undo)
            .about("Takes back a run, some changes or some hunks, and keeps all later work. Undoing an undo is redo."),
        Operation::new("journal::restore", Steer, |at: InWorkspace, request| journal::restore(&at.workspace, &request))
            .about("Puts back the lines of others that a change dropped by writing from an old copy, and keeps what it added."),
        Operation::new("journal::saved", Steer, |at: InWorkspace, request| journal::saved(&at.workspace, &at.call.token.name, &request))
            .about("Credits a file's newest change to the person, unless it is exactly a run's. For an editor's save hook."),
        Operation::new("journal::assign", Steer, |at: InWorkspace, request| journal::assign(&at.workspace, &at.call.token.name, &request))
            .about("Corrects who made some changes."),
        Operation::new("journal::forget", Admin, |at: InWorkspace, request| journal::forget(&at.workspace, &request))
            .about("Erases stored content for good. The changes stay listed, but cannot be shown or undone."),
    ]
}

fn undo(InWorkspace { call, workspace }: InWorkspace, mut request: UndoRequest) -> Result<Undone> {
    let runs = &call.daemon.runs;
    if let Some(run_id) = request.run_id.clone() {
        let run = runs.find(&call.token, &run_id)?;
        if request.cancel && !request.dry_run && !run.status.has_ended() {
            // A request that would be refused must not end the run.
            request.dry_run = true;
            journal::undo(&workspace, &request)?;
            request.dry_run = false;
            runs.cancel(&call.token, CancelRequest { run_id, invocation_id: None })?;
            runs.await_cancellation(&run.id)?;
        }
    }
    journal::undo(&workspace, &request)
}
