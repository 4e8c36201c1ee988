//! Makes every recorded file what it was at a moment, whoever has changed it since.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Cause, ChangeId, RunStatus, Time, random_hex};
use sidebench_workspace::files::Batch;
use sidebench_workspace::{Workspace, is_secret};

use super::Moment;
use super::files::{Past, PastFile, Then};
use crate::plan::{FilePlan, KeptReason, Undone, Writing, carry_out};
use crate::selection::entry_paths;
use crate::undo::hold_back_unsafe;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RewindRequest {
    /// The time to go back to.
    pub at: Option<Time>,
    /// In place of `at`: just before this change.
    pub before_change_id: Option<ChangeId>,
    /// Only these files and folders, under their names of then or of now.
    pub paths: Option<Vec<String>>,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
}

pub fn rewind(workspace: &Workspace, request: &RewindRequest) -> Result<Undone> {
    let paths = entry_paths(workspace, request.paths.as_deref())?;
    let batch = workspace.files().begin_batch(request.dry_run)?;
    let moment = Moment::of(workspace, request.at, request.before_change_id)?.require_known(workspace)?;
    let at_work = run_at_work(workspace)?;
    if let Some(title) = at_work.as_ref().filter(|_| !request.dry_run) {
        let hint = "Wait for it to end, or cancel it, and then rewind.";
        return Err(Error::new(Code::RunActive, format!("the run {title:?} is at work here"), hint));
    }
    let past = Past::at(workspace, moment, paths.as_deref())?;
    let is_unknown = |path: &&String| {
        workspace.files().size_and_time(path).is_none()
            && past.files(Some(std::slice::from_ref(path))).is_empty()
    };
    if let Some(path) = paths.iter().flatten().filter(|path| !path.is_empty()).find(is_unknown) {
        return Err(Error::new(
            Code::NotFound,
            format!("there is no {path}, and was none then"),
            "Check the path.",
        ));
    }
    let mut plans = Vec::new();
    let files = past.files(paths.as_deref());
    batch.preserve_known(files.iter().map(|file| &file.path))?;
    for file in files {
        let plan = plan_file(workspace, &batch, &past, file)?;
        if plan.is_concerned() {
            plans.push(plan.shelved(&batch, &workspace.settings())?);
        }
    }
    hold_back_unsafe(workspace, &batch, &mut plans, moment.time, true)?;

    let writing = Writing {
        id: random_hex::<8>()?.into(),
        cause: (!request.dry_run).then_some(Cause::Undo),
        made_since: Some(moment.time.minus(crate::undo::RECORDING_LAG)),
    };
    let mut undone = carry_out(workspace, &batch, plans, &writing)?;

    if let Some(path) = past.written_unseen.first() {
        undone.warnings.push(format!("What ignored files such as {path} held then is not known, since they were written to later. Undoing the run that destroyed them gives what it found."));
    }
    if workspace.git().has_head_moved_since(moment.time) {
        undone.warnings.push(
            "Git's HEAD has moved since then. It stays where it is, so git will show these files as changed."
                .into(),
        );
    }
    if let Some(start) =
        workspace.store().read(|db| db.history_start(workspace.id()))?.filter(|start| *start > moment.time)
    {
        undone
            .warnings
            .push(format!("The history begins only at {start}, so that is how far back this goes."));
    }
    undone
        .warnings
        .extend(at_work.map(|title| format!("The run {title:?} is at work here, and has to end first.")));
    Ok(undone)
}

fn run_at_work(workspace: &Workspace) -> Result<Option<String>> {
    let live = workspace.store().read(|db| db.live_runs())?;
    let here = live
        .into_iter()
        .find(|run| run.work_workspace() == workspace.id() && run.status != RunStatus::Queued);
    Ok(here.map(|run| run.title))
}

fn plan_file(workspace: &Workspace, batch: &Batch, past: &Past, file: PastFile) -> Result<FilePlan> {
    let PastFile { path, earlier_path, then, is_displaced, unwatched } = file;
    let mut plan = if is_displaced {
        FilePlan::displaced(path, unwatched.is_some())
    } else {
        FilePlan::look(workspace, batch, path, unwatched)?
    };
    let state = match then {
        Then::File(state) => Some(state),
        Then::Nothing => None,
        Then::Unknown => {
            plan.hold_back(KeptReason::NotStored);
            return Ok(plan);
        }
    };
    if plan.is_blocked {
        if state.is_some() {
            plan.hold_back(KeptReason::PathTaken);
        }
        return Ok(plan);
    }
    plan.destination = (state.is_some() && earlier_path != plan.path).then(|| earlier_path.clone());
    // A rewind never takes a repository away, nor puts one in the place of another.
    if plan.now.map(|now| now.version) == state.map(|then| then.version)
        || plan.is_repository() && plan.now.is_some()
    {
        plan.target = if plan.is_unwatched { plan.now } else { state };
    } else if let Some(why) = plan.obstacle_to_keeping(workspace) {
        plan.kept = Some(why);
        plan.give_up_all(KeptReason::NotStored);
    } else if let Some(state) = state {
        plan.kept = past.kept(state);
        plan.holds_a_secret = is_secret(&earlier_path);
        match past.content(workspace, &earlier_path, state)? {
            Some(earlier) => plan.bring_back(earlier, state),
            None => plan.give_up_all(KeptReason::NotStored),
        }
    } else {
        plan.remove();
    }
    plan.any_taken = plan.changes_the_file();
    Ok(plan)
}
