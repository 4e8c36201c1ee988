//! Notices lines that a shell command or an outside program dropped, and notices when that is settled.
//!
//! Such a write may be deliberate, so the disk is left alone and the person is asked.

use std::collections::{BTreeMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{
    AttentionCause, AttentionKind, AuthorKind, Blob, Cause, Change, ChangeFilter, ChangeKind, Db, HeadMove,
    WorkspaceId,
};
use sidebench_text::{Clash, adds_own_lines, dropped_lines};
use sidebench_workspace::Workspace;

use crate::history::stored_text;
use crate::stale::Overwrite;
use crate::views::{VERSIONS_TRIED, Worker, text_of};

const LINES_QUOTED: usize = 50;
const MAX_LINE_BYTES: usize = 500;
/// How many ids one step of a sweep covers, which bounds its memory.
const PAGE: i64 = 512;

/// Looks at the changes that were recorded since the last sweep. The caller has caught up, if it needs to.
pub fn sweep(workspace: &Workspace) -> Result<()> {
    let (store, id) = (workspace.store(), workspace.id());
    let _alone = workspace.judging();
    let (judged, newest) = store.read(|db| Ok((db.judged_through(id)?, db.newest_change_id()?)))?;
    if newest == judged {
        return Ok(());
    }
    let mut touched = HashSet::new();
    for after in (judged..newest).step_by(PAGE as usize) {
        let filter = ChangeFilter {
            after: Some(after),
            before: Some(newest.min(after + PAGE) + 1),
            ..ChangeFilter::default()
        };
        for change in store.read(|db| db.changes(id, &filter, u32::MAX))?.into_iter().rev() {
            raise_for(workspace, &change)?;
            touched.insert(change.path);
        }
    }
    // Ids are shared with other workspaces, whose changes are not worth a write here each.
    if touched.is_empty() && newest - judged < PAGE {
        return Ok(());
    }
    store.write(|db| {
        let mut settled = HashSet::new();
        for item in db.attention_items(Some(id))? {
            if item.cause.path.as_ref().is_some_and(|path| touched.contains(path))
                && is_settled(db, id, &item.cause)?
            {
                settled.insert((item.cause.kind as u8, item.cause.change_id));
            }
        }
        db.withdraw(id, |cause| settled.contains(&(cause.kind as u8, cause.change_id)))?;
        db.set_judged_through(id, newest)
    })
}

/// Judges changes again whose author has been corrected.
pub(crate) fn reconsider(workspace: &Workspace, changes: &[Change]) -> Result<()> {
    let _alone = workspace.judging();
    let judged = workspace.store().write(|db| {
        let ids: HashSet<_> = changes.iter().map(|change| Some(change.id)).collect();
        db.withdraw(workspace.id(), |cause| ids.contains(&cause.change_id))?;
        db.judged_through(workspace.id())
    })?;
    changes.iter().filter(|change| change.id <= judged).try_for_each(|change| raise_for(workspace, change))
}

fn raise_for(workspace: &Workspace, change: &Change) -> Result<()> {
    let (store, id) = (workspace.store(), workspace.id());
    let Some((base, write)) = store.read(|db| stale_base(db, id, change))? else { return Ok(()) };
    store.write(|db| {
        // A tool call may have claimed it meanwhile, and a sweep that was cut off may have been here.
        let is_as_judged = db.change(change.id)?.is_some_and(|now| now.credit == change.credit);
        let is_new = db.attention_items(Some(id))?.iter().all(|item| item.cause.change_id != Some(change.id));
        let alarm =
            dropped_by(db, change, &base, &write.current, &write.written)?.filter(|_| is_as_judged && is_new);
        alarm.map_or(Ok(()), |alarm| db.raise(id, &alarm))
    })
}

/// The base of a change that was found on disk, if it dropped someone else's lines by starting from there.
fn stale_base(db: &Db, workspace: WorkspaceId, change: &Change) -> Result<Option<(String, Overwrite)>> {
    let author = &change.credit.author;
    let is_by_a_tool = author.kind == AuthorKind::Run && !change.credit.is_by_a_command();
    let is_found = matches!(change.credit.cause, Cause::Disk | Cause::Offline);
    if is_by_a_tool || !is_found || change.summary.removed == 0 {
        return Ok(None);
    }
    // The person's editor is an outside program, and taking back their own typing is no loss.
    let is_unnamed = |kind| matches!(kind, AuthorKind::Outside | AuthorKind::Ambiguous);
    let is_own = |other: &Change| {
        other.credit.author.is_surely(author)
            || author.kind != AuthorKind::Run && is_unnamed(other.credit.author.kind)
    };
    let mut earlier = db.changes_at(workspace, &change.path, 0..i64::MAX, VERSIONS_TRIED)?;
    // A checkout raises no alarm, and what was in the file before one is not expected after it.
    earlier.truncate(
        earlier.iter().position(|other| other.head_move == Some(HeadMove::Other)).unwrap_or(earlier.len()),
    );
    earlier.retain(|other| other.id < change.id);
    if earlier.iter().all(is_own) {
        return Ok(None);
    }
    let Some(write) = Overwrite::of(db, change)? else { return Ok(None) };
    let worker = Worker { author, verdicts: &BTreeMap::new() };
    let base = match worker.view(db, workspace, &change.path, change.id, &write.current)? {
        Some(view) => {
            Some(write.base_in(db, &view.cut_at_head(db, |how| how == HeadMove::Other)?.unwrap_or(view))?)
        }
        // Nothing says that whoever deleted it had not seen those lines.
        None if change.kind == ChangeKind::Deleted => None,
        None => write.closest_base(db, &earlier, is_own, false)?,
    };
    let is_a_command = matches!(author.kind, AuthorKind::Run | AuthorKind::Ambiguous);
    let is_alarming = |base: &String| {
        (is_a_command || adds_own_lines(base, &write.current, &write.written))
            && !dropped_lines(base, &write.current, &write.written).is_empty()
    };
    Ok(base.filter(is_alarming).map(|base| (base, write)))
}

/// The item for the lines that a change dropped by starting from `base`, if there are any. It stores that base.
pub(crate) fn dropped_by(
    db: &Db,
    change: &Change,
    base: &str,
    current: &str,
    written: &str,
) -> Result<Option<AttentionCause>> {
    let dropped = dropped_lines(base, current, written);
    let did = if change.kind == ChangeKind::Deleted { "deleted" } else { "overwrote" };
    let (author, path) = (&change.credit.author, &change.path);
    let who = match author.kind {
        AuthorKind::Run | AuthorKind::Ambiguous => &author.name,
        _ => "Another program",
    };
    let title = match dropped.len() {
        0 => return Ok(None),
        1 => format!("{who} {did} {path} and dropped a newer line"),
        count => format!("{who} {did} {path} and dropped {count} newer lines"),
    };
    let base = Blob::new(base.as_bytes())?;
    db.put_blob(&base)?;
    let quote = |line: &&str| line[..line.floor_char_boundary(MAX_LINE_BYTES)].to_owned();
    Ok(Some(AttentionCause {
        path: Some(path.clone()),
        change_id: Some(change.id),
        lines: dropped.iter().take(LINES_QUOTED).map(quote).collect(),
        base: Some(base.version),
        ..AttentionCause::new(AttentionKind::DroppedLines, title, author.run_id.clone())
    }))
}

/// Whether the dropped lines are back, or someone has since decided the lines of a conflict.
fn is_settled(db: &Db, workspace: WorkspaceId, cause: &AttentionCause) -> Result<bool> {
    let Some(change) = cause.change_id.map(|id| db.change(id)).transpose()?.flatten() else {
        return Ok(false);
    };
    let Some(file) = db.known_file(workspace, &db.whereabouts(workspace, &change)?.0)? else {
        return Ok(change.kind != ChangeKind::Deleted);
    };
    let Some(now) = text_of(db, file.state.version)? else { return Ok(false) };
    if cause.kind == AttentionKind::Conflict {
        let is_decided = |Clash { kept, dropped, .. }: &Clash| {
            let holds = |lines: &str| now.starts_with(lines) || now.contains(&format!("\n{lines}"));
            if kept.is_empty() { holds(dropped) } else { !holds(kept) }
        };
        return Ok(cause.conflicts.iter().all(is_decided));
    }
    let base = cause.base.map(|base| text_of(db, base)).transpose()?.flatten();
    let texts = base.zip(stored_text(db, change.before)?);
    Ok(texts.is_some_and(|(base, before)| dropped_lines(&base, &before, &now).is_empty()))
}
