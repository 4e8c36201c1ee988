//! `journal::…`

use std::path::Path;
use std::sync::Arc;

use sidebench_error::Result;
use sidebench_journal as journal;
use sidebench_journal::{
    AssignRequest, Assigned, Blame, ChangeContent, ChangeShowRequest, FileAt, FileAtRequest, ForgetRequest,
    Forgotten, Log, LogRequest, NetDiff, NetDiffRequest, RestoreRequest, RewindRequest, Timeline,
    TimelineRequest, UndoRequest, Undone,
};
use sidebench_runs::CancelRequest;
use sidebench_store::Scope::{Admin, Read, Steer};
use sidebench_store::{ChangeId, RunId, UndoId, WorkspaceId};
use sidebench_workspace::{PathRequest, Workspace};

use crate::api::Effect::Reads;
use crate::api::context::InWorkspace;
use crate::api::{Endpoint, Operation};

pub(crate) const LOG: Endpoint<LogRequest, Log> = Endpoint::new("journal::log");
pub(crate) const TIMELINE: Endpoint<TimelineRequest, Timeline> = Endpoint::new("journal::timeline");
pub(crate) const BLAME: Endpoint<PathRequest, Blame> = Endpoint::new("journal::blame");
pub(crate) const DIFF: Endpoint<NetDiffRequest, NetDiff> = Endpoint::new("journal::diff");
pub(crate) const UNDO: Endpoint<UndoRequest, Undone> = Endpoint::new("journal::undo");
pub(crate) const RESTORE: Endpoint<RestoreRequest, Undone> = Endpoint::new("journal::restore");
pub(crate) const REWIND: Endpoint<RewindRequest, Undone> = Endpoint::new("journal::rewind");
pub(crate) const READ_AT: Endpoint<FileAtRequest, FileAt> = Endpoint::new("journal::read_at");
pub(crate) const FORGET: Endpoint<ForgetRequest, Forgotten> = Endpoint::new("journal::forget");
pub(crate) const SAVED: Endpoint<PathRequest, Assigned> = Endpoint::new("journal::saved");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LOG, Read, log)
            .about("Lists uncommitted and committed changes as they happened on disk, each with its author and patch, newest first.")
            .tool(Reads),
        Operation::new(TIMELINE, Read, |at: InWorkspace, request| journal::timeline(&at.workspace, &request))
            .about("Lists changes in groups, so that a checkout of thousands of files is one entry."),
        Operation::new(BLAME, Read, |at: InWorkspace, request| journal::blame(&at.workspace, &request))
            .about("Says who wrote each line of a file: the person, which agent, or another program. Use it before changing lines that may be someone's work in progress.")
            .tool(Reads),
        Operation::new(DIFF, Read, diff)
            .about("Gives the net change of one run, or of some changes, without anyone else's. In a run's worktree, it gives all that an apply would bring. With since, it gives everyone's.")
            .tool(Reads),
        Operation::new("journal::show", Read, show)
            .about("Reads a file as it was just before or just after a change.")
            .tool(Reads),
        Operation::new(READ_AT, Read, |at: InWorkspace, request| journal::read_at(&at.workspace, &request))
            .about("Reads a file as it was at a time, or just before a change, also if it is gone now."),
        Operation::new(REWIND, Steer, rewind)
            .about("Makes every recorded file what it was at a time, or just before a change, whoever has changed it since. Undoing its undo_id takes it back."),
        Operation::new(UNDO, Steer, undo)
            .about("Takes back a run, some changes or some hunks, and keeps all later work. If others have changed some of it, nothing is written without partial or force. Undoing an undo is redo."),
        Operation::new(RESTORE, Steer, restore)
            .about("Puts back the lines of others that a change dropped by writing from an old copy, and keeps what it added. For a destroyed item, brings its files back."),
        Operation::new(SAVED, Steer, saved)
            .open_to_editors()
            .about("Credits a file's newest change to the person, unless it is exactly a run's or over ten seconds old. For an editor's save hook."),
        Operation::new("journal::assign", Steer, assign)
            .about("Corrects who made some changes."),
        Operation::new(FORGET, Admin, |at: InWorkspace, request| {
            journal::forget(&at.workspace, &request).inspect(|_| at.call.daemon.indexes.of(&at.workspace).erase(&at.workspace))
        })
            .about("Erases stored content and kept files for good. The changes stay listed, but cannot be shown or undone."),
    ]
}

/// What a request selects changes by.
enum Selector<'a> {
    Run(&'a RunId),
    Change(ChangeId),
    Undo(&'a UndoId),
}

/// The workspace that holds the selected changes: the caller's, or the worktree of one of its runs.
fn holder(at: &InWorkspace, selector: Option<Selector>) -> Result<Arc<Workspace>> {
    let own = at.workspace.id();
    let store = &at.call.daemon.store;
    let holder = match selector {
        Some(Selector::Run(id)) => at.call.daemon.runs.review_workspace(id)?,
        Some(Selector::Change(id)) => store.read(|db| db.workspace_of_change(id))?,
        Some(Selector::Undo(id)) => store.read(|db| db.workspace_of_undo(id))?,
        None => None,
    };
    let other =
        holder.filter(|holder| *holder != own && store.read(|db| db.is_within(*holder, own)) == Ok(true));
    Ok(other.and_then(|id| at.call.daemon.workspaces.by_id(id)).unwrap_or_else(|| at.workspace.clone()))
}

fn first_of(change_ids: Option<&Vec<ChangeId>>) -> Option<Selector<'static>> {
    change_ids?.first().copied().map(Selector::Change)
}

/// A hunk's id starts with a change's, so a hunk is found where it was shown, whatever has been applied since.
fn change_of_hunk(hunk_ids: Option<&Vec<String>>) -> Option<Selector<'static>> {
    hunk_ids?.first()?.split('.').next()?.parse().ok().map(Selector::Change)
}

/// An absolute path in the workspace means the same file of a worktree.
pub(super) fn from_main(workspace: &Workspace, path: String) -> String {
    let is_own = Path::new(&path).starts_with(workspace.root());
    let rest = Path::new(&path).strip_prefix(workspace.main_root()).ok().filter(|_| !is_own);
    rest.map(|rest| rest.to_string_lossy().into_owned()).unwrap_or(path)
}

fn all_from_main(workspace: &Workspace, paths: Option<Vec<String>>) -> Option<Vec<String>> {
    paths.map(|paths| paths.into_iter().map(|path| from_main(workspace, path)).collect())
}

fn log(at: InWorkspace, request: LogRequest) -> Result<Log> {
    let workspace =
        holder(&at, request.group_id.map(Selector::Change).or(request.run_id.as_ref().map(Selector::Run)))?;
    journal::log(
        &workspace,
        &LogRequest { path: request.path.map(|path| from_main(&workspace, path)), ..request },
    )
}

fn diff(at: InWorkspace, request: NetDiffRequest) -> Result<NetDiff> {
    let workspace =
        holder(&at, request.run_id.as_ref().map(Selector::Run).or(first_of(request.change_ids.as_ref())))?;
    let request = NetDiffRequest { paths: all_from_main(&workspace, request.paths), ..request };
    let daemon = &at.call.daemon;
    if let Some(origin) = workspace.origin().filter(|origin| request.is_all_of(&origin.run_id))
        && let Some(main) = daemon.workspaces.by_id(origin.workspace)
    {
        let run = daemon.store.read(|db| db.stored_run(&origin.run_id))?;
        return journal::review(journal::Copies { main: &main, worktree: &workspace, run: &run }, &request);
    }
    journal::diff(&workspace, &request)
}

fn show(at: InWorkspace, request: ChangeShowRequest) -> Result<ChangeContent> {
    journal::show(&*holder(&at, Some(Selector::Change(request.change_id)))?, &request)
}

fn assign(at: InWorkspace, request: AssignRequest) -> Result<Assigned> {
    journal::assign(&*holder(&at, first_of(Some(&request.change_ids)))?, &at.call.token.name, &request)
}

fn restore(at: InWorkspace, request: RestoreRequest) -> Result<Undone> {
    let workspace = holder(&at, Some(Selector::Change(request.change_id)))?;
    at.call
        .writing_to(Some(&*workspace).filter(|_| !request.dry_run), || journal::restore(&workspace, &request))
}

fn rewind(at: InWorkspace, request: RewindRequest) -> Result<Undone> {
    at.call.writing_to(Some(&*at.workspace).filter(|_| !request.dry_run), || {
        journal::rewind(&at.workspace, &request)
    })
}

fn undo(at: InWorkspace, mut request: UndoRequest) -> Result<Undone> {
    let selectors = [
        change_of_hunk(request.hunk_ids.as_ref()),
        request.run_id.as_ref().filter(|_| !request.applied).map(Selector::Run),
        first_of(request.change_ids.as_ref()),
        request.undo_id.as_ref().map(Selector::Undo),
    ];
    let workspace = holder(&at, selectors.into_iter().flatten().next())?;
    let call = &at.call;
    request.paths = all_from_main(&workspace, request.paths);
    let runs = &call.daemon.runs;
    // A token that is confined to a worktree changes nothing in its workspace.
    let may_reach = |main: &WorkspaceId| call.token.confinement.is_none_or(|only| only == *main);
    let main = workspace
        .origin()
        .map(|origin| origin.workspace)
        .filter(may_reach)
        .and_then(|id| call.daemon.workspaces.by_id(id));
    if let Some(run_id) = request.run_id.clone() {
        let run = runs.find(&call.token, &run_id)?;
        if request.cancel && !request.dry_run && !run.status.has_ended() {
            // A request that would be refused must not end the run.
            request.dry_run = true;
            let preview = journal::undo(&workspace, main.as_deref(), &request)?;
            if preview.held_back {
                return Ok(preview);
            }
            request.dry_run = false;
            runs.cancel(&call.token, CancelRequest { run_id, invocation_id: None })?;
            runs.await_cancellation(&run.id)?;
        }
    }
    call.writing_to(Some(&*workspace).filter(|_| !request.dry_run), || {
        journal::undo(&workspace, main.as_deref(), &request)
    })
}

fn saved(InWorkspace { call, workspace }: InWorkspace, request: PathRequest) -> Result<Assigned> {
    // An embedded editor may have saved on a remote run's far side.
    if workspace.origin().is_some() {
        call.daemon.executors.reach(&workspace)?;
    }
    journal::saved(&workspace, &call.token.name, &request)
}
