//! What an editor shows in one file: the runs' uncommitted work, and the attention items at their lines.

mod items;

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Author, Certainty, ChangeId, Db, RunId, Time};
use sidebench_text::{Edit, HunkState, decode, edits};
use sidebench_workspace::{PathRequest, Workspace};

pub use self::items::ItemMark;
use self::items::items;
use crate::blame::{Blame, blame_with_bytes};
use crate::diff::net_file;
use crate::selection::Selection;
use crate::uncommitted::owners;

const MAX_PROMPT_BYTES: usize = 1000;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Marks {
    pub root: String,
    pub path: String,
    /// The file's text, whose lines the marks count from 1.
    pub content: String,
    /// One for each invocation that has uncommitted lines here.
    pub work: Vec<WorkMark>,
    /// The runs' uncommitted hunks.
    pub hunks: Vec<HunkMark>,
    pub items: Vec<ItemMark>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WorkMark {
    pub author: Author,
    /// The run's.
    pub title: String,
    /// The start of the invocation's prompt, or the command line of a `sidebench exec`.
    pub prompt: Option<String>,
    pub ranges: Vec<LinesMark>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LinesMark {
    pub start: usize,
    pub lines: usize,
    pub at: Time,
    pub certainty: Certainty,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HunkMark {
    /// For `hunk_ids` in an undo.
    pub id: String,
    pub run_id: RunId,
    pub title: String,
    pub start: usize,
    /// 0 for a hunk that only removes lines.
    pub lines: usize,
}

pub fn marks(workspace: &Workspace, request: &PathRequest) -> Result<Marks> {
    let (blame, bytes) = blame_with_bytes(workspace, &request.path)?;
    let content = decode(&bytes).map(|(text, _)| text.into_owned()).unwrap_or_default();
    let mut marks =
        Marks { root: workspace.root().into(), path: blame.path.clone(), content, ..Marks::default() };
    let store = workspace.store();
    marks.items = store.read(|db| items(db, workspace.id(), &marks.path, &marks.content))?;
    if store.read(|db| db.file_history(workspace.id(), &blame.path, ChangeId::MAX))?.is_empty() {
        return Ok(marks);
    }
    let committed = committed_bytes(workspace, &blame.path)?;
    let old = committed.as_deref().and_then(|bytes| decode(bytes).ok()).unwrap_or_default().0;
    let uncommitted = edits(&Vec::from_iter(old.lines()), &Vec::from_iter(marks.content.lines()));
    marks.work = store.read(|db| work(db, &blame, &uncommitted))?;
    for run_id in runs_with_uncommitted_work(workspace, &blame.path)? {
        marks.hunks.extend(hunks(workspace, &run_id, &blame.path, &uncommitted)?);
    }
    marks.hunks.sort_by_key(|hunk| hunk.start);
    Ok(marks)
}

/// Outside a repository, all work is uncommitted. The caller has caught up.
pub fn runs_with_uncommitted_work(workspace: &Workspace, path: &str) -> Result<Vec<RunId>> {
    let committed = workspace.git().committed_content(&[path]).remove(path).flatten();
    let mut runs =
        Vec::from_iter(owners(workspace, path, committed)?.into_iter().filter_map(|it| it?.run_id));
    runs.sort();
    runs.dedup();
    Ok(runs)
}

/// HEAD's bytes of the file, under its name or an earlier one.
fn committed_bytes(workspace: &Workspace, path: &str) -> Result<Option<Vec<u8>>> {
    let earlier = workspace.store().read(|db| db.file_names(workspace.id(), path, ChangeId::MAX))?;
    let names = Vec::from_iter(earlier.iter().map(|name| name.path.as_str()));
    let mut found = workspace.git().committed_content(&names);
    Ok(names.iter().find_map(|name| found.remove(name).flatten()))
}

/// The edits whose new lines, counted from 0, overlap or touch `lines`.
fn meeting<'a>(edits: &'a [Edit], lines: &Range<usize>) -> &'a [Edit] {
    let later = &edits[edits.partition_point(|edit| edit.new.end < lines.start)..];
    &later[..later.partition_point(|edit| edit.new.start <= lines.end)]
}

fn work(db: &Db, blame: &Blame, uncommitted: &[Edit]) -> Result<Vec<WorkMark>> {
    let mut marks: Vec<WorkMark> = Vec::new();
    let mut places = HashMap::new();
    for range in &blame.ranges {
        let Some(author @ Author { run_id: Some(run_id), .. }) = &range.author else { continue };
        let Some((at, certainty)) = range.at.zip(range.certainty) else { continue };
        let lines = range.start - 1..range.start - 1 + range.lines;
        for edit in meeting(uncommitted, &lines) {
            let shared = lines.start.max(edit.new.start)..lines.end.min(edit.new.end);
            if shared.is_empty() {
                continue;
            }
            let place = *places.entry((run_id, &author.invocation_id)).or_insert(marks.len());
            if place == marks.len() {
                marks.push(describe(db, run_id, author)?);
            }
            marks[place].ranges.push(LinesMark {
                start: shared.start + 1,
                lines: shared.len(),
                at,
                certainty,
            });
        }
    }
    Ok(marks)
}

fn describe(db: &Db, run_id: &RunId, author: &Author) -> Result<WorkMark> {
    let run = db.stored_run(run_id)?;
    let invocation =
        db.invocations(run_id)?.into_iter().find(|it| author.invocation_id.as_ref() == Some(&it.id));
    let mut prompt = invocation.and_then(|invocation| invocation.prompt).or(run.command);
    if let Some(text) = prompt.as_mut().filter(|text| text.len() > MAX_PROMPT_BYTES) {
        text.replace_range(text.floor_char_boundary(MAX_PROMPT_BYTES).., "…");
    }
    Ok(WorkMark { author: author.clone(), title: run.title, prompt, ranges: vec![] })
}

fn hunks(workspace: &Workspace, run_id: &RunId, path: &str, uncommitted: &[Edit]) -> Result<Vec<HunkMark>> {
    let title = workspace.store().read(|db| db.stored_run(run_id))?.title;
    let paths = [path.to_owned()];
    let mut marks = Vec::new();
    for file in
        (Selection { run_id: Some(run_id), paths: Some(&paths), ..Selection::default() }).files(workspace)?
    {
        let Some(net) =
            net_file(workspace, &file, &workspace.settings(), false)?.filter(|it| it.path == path)
        else {
            continue;
        };
        for hunk in
            net.hunks.into_iter().filter(|hunk| hunk.note.is_none() && !hunk.is_replaced && !hunk.is_wiped)
        {
            let start = hunk.text.line.max(1);
            let lines = start - 1..start - 1 + hunk.text.numbers.new_lines;
            let is_part_of = |edit: &Edit| {
                let overlaps = edit.new.start < lines.end && lines.start < edit.new.end;
                if lines.is_empty() { !edit.old.is_empty() } else { overlaps }
            };
            if matches!(hunk.state, HunkState::Applied | HunkState::Changed)
                && meeting(uncommitted, &lines).iter().any(is_part_of)
            {
                let (run_id, title) = (run_id.clone(), title.clone());
                marks.push(HunkMark { id: hunk.id, run_id, title, start, lines: lines.len() });
            }
        }
    }
    Ok(marks)
}
