//! Listing changes, and showing a file as one of them found or left it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    Change, ChangeFilter, ChangeGroup, ChangeId, ChangeKind, InvocationId, Omitted, RunId, Time,
};
use sidebench_text::decode;
use sidebench_workspace::files::binary;
use sidebench_workspace::{Extent, Workspace};

use crate::past::Moment;
use crate::selection::change_in;

const MAX_LIMIT: u32 = 1000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogRequest {
    /// A file, which is followed through its moves, or a folder.
    pub path: Option<String>,
    pub run_id: Option<RunId>,
    pub invocation_id: Option<InvocationId>,
    /// One group of the timeline.
    pub group_id: Option<ChangeId>,
    /// List every file that a move of git's HEAD brought. Otherwise its first stands for it, unless `path` or `group_id` is set.
    #[serde(default)]
    pub all: bool,
    /// Only changes that were recorded after this time.
    pub since: Option<Time>,
    /// Only this change and later ones.
    pub since_change_id: Option<ChangeId>,
    /// Only changes with a lower id: the `next` of the page before.
    pub before: Option<ChangeId>,
    /// At most 1,000 are given, and 0 counts as 1.
    #[serde(default = "hundred")]
    pub limit: u32,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Log {
    /// Newest first.
    pub changes: Vec<Change>,
    /// The `before` of the next page, if there is one.
    pub next: Option<ChangeId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimelineRequest {
    /// The `next` of the page before.
    pub before: Option<ChangeId>,
    /// At most 1,000 are given, and 0 counts as 1.
    #[serde(default = "hundred")]
    pub limit: u32,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    /// Newest first.
    pub groups: Vec<ChangeGroup>,
    /// The `before` of the next page, if there is one.
    pub next: Option<ChangeId>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeSide {
    #[default]
    After,
    Before,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeShowRequest {
    pub change_id: ChangeId,
    #[serde(default)]
    pub side: ChangeSide,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangeContent {
    pub path: String,
    pub content: String,
    /// False before a file was created, and after it was deleted.
    pub exists: bool,
}

fn hundred() -> u32 {
    100
}

pub fn log(workspace: &Workspace, request: &LogRequest) -> Result<Log> {
    let path =
        request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?.unwrap_or_default();
    let run_id = request.run_id.as_ref();
    let invocation_id = request.invocation_id.as_ref();
    let LogRequest { group_id, before, .. } = *request;
    let limit = request.limit.clamp(1, MAX_LIMIT);
    workspace.recorder().catch_up(Extent::Workspace);
    let mut after = None;
    if request.since.is_some() || request.since_change_id.is_some() {
        after = Some(Moment::of(workspace, request.since, request.since_change_id)?.first_later.minus(1));
    }
    let changes = workspace.store().read(|db| {
        let of_file = db.file_history(workspace.id(), &path, ChangeId::MAX)?;
        if of_file.is_empty() {
            let filter = ChangeFilter {
                beneath: &path,
                run_id,
                invocation_id,
                undo_id: None,
                group_id,
                before,
                after,
                folds_head_moves: !request.all && path.is_empty() && group_id.is_none(),
            };
            return db.changes(workspace.id(), &filter, limit + 1);
        }
        Ok(of_file
            .into_iter()
            .rev()
            .filter(|change| passes(change, request) && Some(change.id) > after)
            .take(limit as usize + 1)
            .collect())
    })?;
    let (changes, next) = page(changes, limit, |change| change.id);
    Ok(Log { changes, next })
}

fn passes(change: &Change, request: &LogRequest) -> bool {
    let author = &change.credit.author;
    request.run_id.as_ref().is_none_or(|id| author.run_id.as_ref() == Some(id))
        && request.invocation_id.as_ref().is_none_or(|id| author.invocation_id.as_ref() == Some(id))
        && request.group_id.is_none_or(|id| change.group_id == id)
        && request.before.is_none_or(|id| change.id < id)
}

pub fn timeline(workspace: &Workspace, request: &TimelineRequest) -> Result<Timeline> {
    let limit = request.limit.clamp(1, MAX_LIMIT);
    workspace.recorder().catch_up(Extent::Workspace);
    let groups = workspace
        .store()
        .read(|db| db.groups(workspace.id(), request.before.unwrap_or(ChangeId::MAX), limit + 1))?;
    let (groups, next) = page(groups, limit, |group| group.id);
    Ok(Timeline { groups, next })
}

pub fn show(
    workspace: &Workspace,
    &ChangeShowRequest { change_id, side }: &ChangeShowRequest,
) -> Result<ChangeContent> {
    workspace.store().read(|db| {
        let Change { path, kind, before, after, summary, .. } = change_in(db, workspace, change_id)?;
        let (state, absent_in) = if side == ChangeSide::After {
            (after, ChangeKind::Deleted)
        } else {
            (before, ChangeKind::Created)
        };
        if kind == absent_in {
            return Ok(ChangeContent { path, content: String::new(), exists: false });
        }
        let state = state.filter(|_| !matches!(summary.omitted, Some(Omitted::Forgotten | Omitted::Secret)));
        let bytes = state.map(|state| db.blob(state.version)).transpose()?.flatten().ok_or_else(|| {
            let hint =
                "Secret, large and ignored files are recorded without content, and so is what was forgotten or trimmed.";
            Error::new(Code::NotStored, format!("that content of {path} is not stored"), hint)
        })?;
        let content = decode(&bytes).map_err(|why| binary(&path, why))?.0.into_owned();
        Ok(ChangeContent { path, content, exists: true })
    })
}

/// Cuts a list that was read with one item to spare, and gives the cursor of the next page.
fn page<T>(mut items: Vec<T>, limit: u32, id: impl Fn(&T) -> ChangeId) -> (Vec<T>, Option<ChangeId>) {
    let has_more = items.len() > limit as usize;
    items.truncate(limit as usize);
    let next = items.last().filter(|_| has_more).map(id);
    (items, next)
}
