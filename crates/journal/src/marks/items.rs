//! Finds the lines of a file that attention items are about.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{AttentionCause, AttentionKind, AttentionState, ChangeId, Db, WorkspaceId};
use sidebench_text::{Clash, dropped_lines, edits};

use super::meeting;

const LINES_QUOTED: usize = 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ItemMark {
    pub item_id: String,
    /// `conflict`, `joined` or `dropped_lines`.
    pub kind: AttentionKind,
    pub title: String,
    /// The write that the item is about in this file, which `journal::restore` takes.
    pub change_id: Option<ChangeId>,
    pub start: usize,
    /// 0 where lines are missing.
    pub lines: usize,
    /// The first of the lines that are not in the file.
    pub left_out: Vec<String>,
}

/// Where an item shows, counted from 0, and the lines that it says are missing there.
type Spot = (Range<usize>, Vec<String>);

pub(super) fn items(db: &Db, workspace: WorkspaceId, path: &str, content: &str) -> Result<Vec<ItemMark>> {
    let now = Vec::from_iter(content.lines());
    let mut marks = Vec::new();
    for item in db.attention_queue(Some(workspace))? {
        if !matches!(item.disposition.state, AttentionState::Open | AttentionState::Acknowledged) {
            continue;
        }
        let mut mark = |change_id, (lines, mut left_out): Spot| {
            let AttentionCause { kind, title, .. } = &item.cause;
            left_out.truncate(LINES_QUOTED);
            let (item_id, title) = (item.id.clone(), title.clone());
            marks.push(ItemMark {
                item_id,
                kind: *kind,
                title,
                change_id,
                start: lines.start + 1,
                lines: lines.len(),
                left_out,
            });
        };
        if item.cause.kind == AttentionKind::DroppedLines {
            for loss in
                db.losses(workspace)?.into_iter().filter(|loss| loss.is_open && loss.item_id == item.id)
            {
                if db.whereabouts_since(workspace, &loss.path, loss.change_id)?.0 == path {
                    let before =
                        db.text_in_state(db.change(loss.change_id)?.and_then(|change| change.before))?;
                    let base = loss.base.map(|base| db.text(base)).transpose()?.flatten();
                    for spot in gaps(&base.unwrap_or_default(), &before.unwrap_or_default(), content) {
                        mark(Some(loss.change_id), spot);
                    }
                }
            }
        } else if matches!(item.cause.kind, AttentionKind::Conflict | AttentionKind::Joined)
            && let Some(change) = item.cause.change_id.map(|id| db.change(id)).transpose()?.flatten()
            && db.whereabouts(workspace, &change)?.0 == path
        {
            let sides = [db.text_in_state(change.before)?, db.text_in_state(change.after)?]
                .map(Option::unwrap_or_default);
            for spot in collisions(&item.cause, &sides, &now) {
                mark(Some(change.id), spot);
            }
        }
    }
    Ok(marks)
}

/// The places where lines that `before` had gained over `base` are missing now.
fn gaps(base: &str, before: &str, now: &str) -> Vec<Spot> {
    let mut dropped = dropped_lines(base, before, now);
    dropped.sort_unstable();
    let old = Vec::from_iter(before.lines());
    let mut spots = Vec::new();
    for edit in edits(&old, &Vec::from_iter(now.lines())) {
        let missing = old[edit.old].iter().filter(|line| dropped.binary_search(line).is_ok());
        let missing = Vec::from_iter(missing.map(|line| (*line).to_owned()));
        spots.extend((!missing.is_empty()).then_some((edit.new.start..edit.new.start, missing)));
    }
    spots
}

/// `sides` are the texts before and after the stale write.
fn collisions(cause: &AttentionCause, sides: &[String; 2], now: &[&str]) -> Vec<Spot> {
    let mut spots = Vec::new();
    if let Some(line) = cause.line {
        let near = (line as usize).saturating_sub(1);
        let joined = Vec::from_iter(cause.lines.iter().map(String::as_str));
        spots.push((nearest(now, &joined, near).unwrap_or(near..near), vec![]));
    }
    for Clash { kept, dropped, .. } in &cause.conflicts {
        let [kept, dropped] = [kept, dropped].map(|text| Vec::from_iter(text.lines()));
        // The same lines may stand elsewhere too, so the search starts where the other side was.
        let near = sides.iter().find_map(|side| {
            let side = Vec::from_iter(side.lines());
            let was = nearest(&side, &dropped, 0)?;
            meeting(&edits(now, &side), &was).first().map(|edit| edit.old.start)
        });
        let near = near.unwrap_or(0);
        let left_out = dropped.iter().map(|line| (*line).to_owned()).collect();
        spots.push((nearest(now, &kept, near).unwrap_or(near..near), left_out));
    }
    spots
}

/// Where `part` stands in `lines`, as near to `near` as it does.
fn nearest(lines: &[&str], part: &[&str], near: usize) -> Option<Range<usize>> {
    let starts = lines.windows(part.len().max(1)).enumerate().filter(|(_, window)| *window == part);
    starts.map(|(start, _)| start..start + part.len()).min_by_key(|found| found.start.abs_diff(near))
}
