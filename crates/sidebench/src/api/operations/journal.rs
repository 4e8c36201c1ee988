//! `journal::…`

use std::path::Path;
use std::sync::Arc;

use sidebench_error::{Code, Error, Result};
use sidebench_journal as journal;
use sidebench_journal::{
    AssignRequest, Assigned, Blame, BlameRequest, ChangeContent, ChangeShowRequest, FileAt, FileAtRequest,
    ForgetRequest, Forgotten, Log, LogRequest, NetDiff, NetDiffRequest, RestoreRequest, RewindRequest,
    SaveReported, SavedRequest, Timeline, TimelineRequest, UndoRequest, Undone, Why, WhyRequest,
};
use sidebench_runs::CancelRequest;
use sidebench_store::Scope::{Admin, Edit, Read, Steer};
use sidebench_store::{ChangeId, RunId, Token, TokenKind, UndoId, WorkspaceId};
use sidebench_workspace::Workspace;

use crate::api::Effect::{Destroys, Reads};
use crate::api::context::InWorkspace;
use crate::api::{Endpoint, Operation};

pub(crate) const LOG: Endpoint<LogRequest, Log> = Endpoint::new("journal::log");
pub(crate) const TIMELINE: Endpoint<TimelineRequest, Timeline> = Endpoint::new("journal::timeline");
pub(crate) const BLAME: Endpoint<BlameRequest, Blame> = Endpoint::new("journal::blame");
pub(crate) const WHY: Endpoint<WhyRequest, Why> = Endpoint::new("journal::why");
pub(crate) const DIFF: Endpoint<NetDiffRequest, NetDiff> = Endpoint::new("journal::diff");
pub(crate) const UNDO: Endpoint<UndoRequest, Undone> = Endpoint::new("journal::undo");
pub(crate) const RESTORE: Endpoint<RestoreRequest, Undone> = Endpoint::new("journal::restore");
pub(crate) const REWIND: Endpoint<RewindRequest, Undone> = Endpoint::new("journal::rewind");
pub(crate) const READ_AT: Endpoint<FileAtRequest, FileAt> = Endpoint::new("journal::read_at");
pub(crate) const FORGET: Endpoint<ForgetRequest, Forgotten> = Endpoint::new("journal::forget");
pub(crate) const SAVED: Endpoint<SavedRequest, SaveReported> = Endpoint::new("journal::saved");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LOG, Read, log)
            .about("Lists uncommitted and committed changes as they happened on disk, each with its author and patch, newest first.")
            .tool(Reads),
        Operation::new(TIMELINE, Read, |at: InWorkspace, request| journal::timeline(&at.workspace, &request))
            .about("Lists changes in groups, so that a checkout of thousands of files is one entry."),
        Operation::new(BLAME, Read, |at: InWorkspace, request| journal::blame(&at.workspace, &request))
            .about("Says who wrote each line of a file: the person, which agent, or another program. Use it before changing lines that may be someone's work in progress.")
            .tool(Reads).listed(),
        Operation::new(WHY, Read, why)
            .about("Says why one line is as it is: who wrote it, on which prompt, and which commit holds it.")
            .tool(Reads).listed(),
        Operation::new(DIFF, Read, diff)
            .about("Gives the net change of one run, or of some changes, without anyone else's. An agent's default is its own. In a run's worktree, it gives all that an apply would bring.")
            .tool(Reads).listed_without(&["invocation_id", "change_ids", "since_change_id", "texts"]),
        Operation::new("journal::show", Read, show)
            .about("Reads a file as it was just before or just after a change.")
            .tool(Reads),
        Operation::new(READ_AT, Read, |at: InWorkspace, request| journal::read_at(&at.workspace, &request))
            .about("Reads a file as it was at a time, or just before a change, also if it is gone now."),
        Operation::new(REWIND, Steer, rewind)
            .about("Makes every recorded file what it was at a time, or just before a change, whoever has changed it since. Undoing its undo_id takes it back."),
        Operation::new(UNDO, Steer, undo)
            .about("Takes back a run, some changes or some hunks, and keeps all later work. If others have changed some of it, nothing is written without partial or force. An agent can take back only its own changes, which is its default.")
            .also_for(is_a_run_that_edits)
            .tool(Destroys)
            .listed_without(&["run_id", "invocation_id", "more_runs", "change_ids", "undo_id", "force", "include_inferred", "applied", "cancel"]),
        Operation::new(RESTORE, Steer, restore)
            .about("Puts back the lines of others that a change dropped by writing from an old copy, and keeps what it added. For a destroyed item, brings its files back."),
        Operation::new(SAVED, Steer, saved)
            .also_for(Token::is_embedded_editor)
            .about("Credits a file's newest change to the person, unless it is exactly a run's or over ten seconds old. For an editor's save hook. With `buffer`, a save from a stale one is merged."),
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

fn diff(at: InWorkspace, mut request: NetDiffRequest) -> Result<NetDiff> {
    if request.run_id.is_none()
        && request.change_ids.is_none()
        && request.since.is_none()
        && request.since_change_id.is_none()
    {
        request.run_id = at.own_run()?;
        if request.run_id.is_none() && at.call.token.kind == TokenKind::Agent {
            return Ok(NetDiff { root: at.workspace.root().into(), files: vec![] });
        }
    }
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

fn why(InWorkspace { call, workspace }: InWorkspace, request: WhyRequest) -> Result<Why> {
    let token = &call.token;
    let is_a_person = token.kind == TokenKind::Person && !token.may_be_an_agents();
    journal::why(&workspace, &request, |run_id| is_a_person || token.run_id.as_ref() == Some(run_id))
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

fn is_a_run_that_edits(token: &Token) -> bool {
    token.kind == TokenKind::Agent && token.scopes.contains(&Edit)
}

/// Refuses all that could take out a line of someone else's, or reverse what the person has decided.
fn undo_own(at: &InWorkspace, mut request: UndoRequest) -> Result<Undone> {
    let own = at.writer()?.author.run_id;
    let refusal = |what: &str| {
        Error::new(
            Code::Forbidden,
            format!("a run can undo only its own changes, so {what}"),
            "Leave that out, or ask the person.",
        )
    };
    let beyond = [
        ("force", request.force),
        ("include_inferred", request.include_inferred),
        ("undo_id", request.undo_id.is_some()),
        ("applied", request.applied),
        ("cancel", request.cancel),
    ];
    if let Some((field, _)) = beyond.iter().find(|(_, is_set)| *is_set) {
        return Err(refusal(&format!("it cannot use {field}")));
    }
    if let Some(other) = request.run_ids().find(|id| Some(*id) != own.as_ref()) {
        return Err(refusal(&format!("not those of run {other}")));
    }
    for id in request.change_ids.iter().flatten() {
        if at
            .call
            .daemon
            .store
            .read(|db| db.change(*id))?
            .is_some_and(|change| change.credit.author.run_id != own)
        {
            return Err(refusal(&format!("not change {id}")));
        }
    }
    request.run_id = request.run_id.or(own.filter(|_| request.change_ids.is_none()));
    request.is_by_the_run = true;
    at.call.writing_to(Some(&*at.workspace).filter(|_| !request.dry_run), || {
        journal::undo(&at.workspace, None, &request)
    })
}

fn undo(at: InWorkspace, mut request: UndoRequest) -> Result<Undone> {
    if !at.call.token.scopes.contains(&Steer) {
        return undo_own(&at, request);
    }
    if request.run_id.is_none()
        && request.change_ids.is_none()
        && request.undo_id.is_none()
        && at.own_run()?.is_some()
    {
        return undo_own(&at, request);
    }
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
    let mut live = Vec::new();
    for run_id in request.run_ids() {
        let run = runs.find(&call.token, run_id)?;
        if !request.more_runs.is_empty()
            && !request.applied
            && runs.review_workspace(run_id)? != Some(run.workspace)
        {
            let message = format!(
                "the run {:?} has work in its worktree, so it cannot be undone with others",
                run.title
            );
            return Err(Error::invalid(message, "Undo it by itself."));
        }
        live.extend((!run.status.has_ended()).then_some(run.id));
    }
    if request.cancel && !request.dry_run && !live.is_empty() {
        // A request that would be refused must not end a run.
        let preview =
            journal::undo(&workspace, main.as_deref(), &UndoRequest { dry_run: true, ..request.clone() })?;
        if preview.held_back {
            return Ok(preview);
        }
        for run_id in live {
            runs.cancel(&call.token, CancelRequest { run_id: run_id.clone(), invocation_id: None })?;
            runs.await_cancellation(&run_id)?;
        }
    }
    call.writing_to(Some(&*workspace).filter(|_| !request.dry_run), || {
        journal::undo(&workspace, main.as_deref(), &request)
    })
}

fn saved(InWorkspace { call, workspace }: InWorkspace, request: SavedRequest) -> Result<SaveReported> {
    // A merge writes, which the embedded editor's token must not lead to.
    if request.buffer.is_some() {
        call.require(Steer, "sending buffer")?;
    }
    // An embedded editor may have saved on a remote run's far side.
    if workspace.origin().is_some() {
        call.daemon.executors.reach(&workspace)?;
    }
    journal::saved(&workspace, &call.token.name, &request)
}
