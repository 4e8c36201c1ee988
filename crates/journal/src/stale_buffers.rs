//! Merges an editor's save with the changes that its buffer had not seen. Where both changed a line, the person's stays.

use std::cmp::min_by_key;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{
    Author, AuthorKind, Cause, Change, ChangeId, ChangeKind, Db, Evidence, HeadAction, UndoId, Version,
    WorkspaceId,
};
use sidebench_text::{Clash, decode, edits, first_join, have_same_lines, mend, reconcile};
use sidebench_workspace::Workspace;
use sidebench_workspace::views::VERSIONS_TRIED;

use crate::alarms::{Collision, raise_for_tool};
use crate::editor_saves::SavedBuffer;
use crate::history::version_of;
use crate::repair::{bounded_clashes, note_meant};
use crate::restore::put_back;
use crate::stale::{Overwrite, without_detours};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MergedSave {
    /// Whose changes the buffer had not seen.
    pub with: Vec<Author>,
    /// Undoing this leaves the file as it was saved. Null if that is how it is.
    pub undo_id: Option<UndoId>,
    /// Where both changed a line, the person's is `kept`. A `conflict` item holds these too.
    pub conflicts: Vec<Clash>,
    /// False if not all could be put back. A `dropped_lines` item then holds the lines.
    pub complete: bool,
}

/// A save, and what lay between it and its buffer's base.
struct Assessment {
    /// It stands for all the pieces of the write.
    save: Change,
    write: Overwrite,
    base: String,
    /// Oldest first.
    unseen: Vec<Change>,
}

/// The text that a buffer started from.
struct Base {
    text: String,
    changes_since: usize,
    /// In lines, from the closest version of the file.
    distance: usize,
}

pub(crate) fn merge_if_stale(
    workspace: &Workspace,
    save_id: ChangeId,
    buffer: &SavedBuffer,
) -> Result<Option<MergedSave>> {
    let store = workspace.store();
    // Repairs are serialised, since each assessment has to know of the repairs before it.
    let _one_at_a_time = workspace.sweep_lock();
    let Some(save) = store.write(|db| whole_save(db, workspace.id(), save_id))? else { return Ok(None) };
    let Some(mut found) = store.read(|db| assess(db, workspace.id(), save, buffer))? else { return Ok(None) };
    if found.unseen.is_empty() {
        return leave_as_saved(workspace, &found, None);
    }
    let committed = committed_text(workspace, &found.save.path).unwrap_or_default();
    let mut steps = found.unseen.iter().flat_map(|change| &change.git_steps);
    // Two branches' texts must not be mixed, and a save is how people get their text back after a reset.
    if steps.any(|step| matches!(step.action, HeadAction::Switch | HeadAction::Reset)) {
        return leave_as_saved(workspace, &found, Some(&committed));
    }
    // What a stash or a restore took away is no edit to merge in, so the buffer's copy of it stays.
    if let Some(restored) = store.read(|db| restored_text(db, &found.unseen, &committed))? {
        found.write.current = reconcile(&restored, &found.write.current, &found.base).text;
    }
    merge(workspace, &found)
}

/// With `committed`, an item holds the uncommitted lines that the save dropped.
fn leave_as_saved(
    workspace: &Workspace,
    found: &Assessment,
    committed: Option<&str>,
) -> Result<Option<MergedSave>> {
    let Assessment { save, write, .. } = found;
    workspace.store().write(|db| {
        note_meant(db, save.id, &write.written)?;
        db.drop_loss(save.id)?;
        if let Some(committed) = committed {
            raise_for_tool(db, workspace.id(), save, committed, &write.current, &write.written)?;
        }
        Ok(None)
    })
}

/// The save with the truncation that began it, if that was recorded apart. Gives the first piece's id with it, and
/// `None` if the save has been checked before.
fn whole_save(db: &Db, workspace: WorkspaceId, id: ChangeId) -> Result<Option<(ChangeId, Change)>> {
    let Some(save) = db.change(id)?.filter(|save| save.kind == ChangeKind::Modified && save.meant.is_none())
    else {
        return Ok(None);
    };
    let is_truncation = |change: &Change| {
        (change.kind, change.credit.author.kind) == (ChangeKind::Modified, AuthorKind::Outside)
            && version_of(change.after) == Some(Version::of(b""))
    };
    let Some(first) =
        db.changes_at(workspace, &save.path, ChangeId::ZERO..id, 1)?.pop().filter(is_truncation)
    else {
        return Ok(Some((id, save)));
    };
    let author = save.credit.author.clone();
    if db.add_evidence(&first, true, &Evidence::EditorSave { author, reported_at: save.at })?.credit
        == first.credit
    {
        return Ok(Some((id, save)));
    }
    db.join_pieces(workspace, first.id, &save)?;
    Ok(Some((first.id, Change { before: first.before, ..save })))
}

fn assess(
    db: &Db,
    workspace: WorkspaceId,
    (first, save): (ChangeId, Change),
    buffer: &SavedBuffer,
) -> Result<Option<Assessment>> {
    let Some(write) = Overwrite::of(db, &save)? else { return Ok(None) };
    let mut earlier = db.changes_at(workspace, &save.path, ChangeId::ZERO..first, VERSIONS_TRIED)?;
    earlier.retain(Change::changes_content);
    let mut found = Base::find(db, &earlier, &write.current, &buffer.base, buffer.base_differed)?;
    if let Some(text) = &buffer.earlier_base {
        let other = Base::find(db, &earlier, &write.current, text, true)?;
        if found.distance > 0 || (other.distance, other.changes_since) < (0, found.changes_since) {
            found = other;
        }
    }
    earlier.truncate(found.changes_since);
    earlier.reverse();
    let mut write = write.after_repairs(db, &save, &earlier)?;
    put_back_open_losses(db, workspace, &earlier, &mut write.current)?;
    // The person's choice of encoding stays, as do their line ends.
    write.encodings.reverse();
    Ok(Some(Assessment { save, write, base: found.text, unseen: without_detours(earlier) }))
}

impl Base {
    /// Finds `text` among the versions before `earlier`, which is newest first. If it `is_doubtful`, or the same but for
    /// its line ends, the closest version stands for it.
    fn find(db: &Db, earlier: &[Change], current: &str, text: &str, is_doubtful: bool) -> Result<Self> {
        let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
        let compare = |version: String, changes_since| {
            let differences = edits(&lines, &Vec::from_iter(version.lines()));
            let distance = differences.iter().map(|edit| edit.old.len() + edit.new.len()).sum();
            Self { text: version, changes_since, distance }
        };
        let mut closest = compare(current.into(), 0);
        for (count, change) in (1..).zip(earlier) {
            if closest.distance == 0 {
                break;
            }
            let Some(version) = db.text_in_state(change.before)? else { break };
            closest = min_by_key(closest, compare(version, count), |base| base.distance);
        }
        if closest.distance > 0 && !is_doubtful {
            closest.text = text.into();
        }
        Ok(closest)
    }
}

/// Lines that one of the changes dropped by accident are no edit to merge in, so the buffer's copy of them stays.
fn put_back_open_losses(
    db: &Db,
    workspace: WorkspaceId,
    changes: &[Change],
    text: &mut String,
) -> Result<()> {
    for loss in db.losses(workspace)?.into_iter().filter(|loss| loss.is_open) {
        if let Some((change, base)) = changes.iter().find(|change| change.id == loss.change_id).zip(loss.base)
            && let Some((write, base)) = Overwrite::of(db, change)?.zip(db.text(base)?)
        {
            *text = reconcile(&write.written, text, &mend(&base, &write.current, &write.written).text).text;
        }
    }
    Ok(())
}

fn committed_text(workspace: &Workspace, path: &str) -> Option<String> {
    let bytes = workspace.git().committed_content(&[path]).into_values().flatten().next()?;
    Some(decode(&bytes).ok()?.0.into_owned())
}

/// The committed text to which one of the changes took the file back, if any did.
fn restored_text(db: &Db, changes: &[Change], committed: &str) -> Result<Option<String>> {
    for change in changes {
        if change.stash.is_some() {
            return db.text_in_state(change.git_steps.first().map_or(change.after, |step| step.before));
        }
        // `git restore` in the person's own terminal leaves no trace but the committed text.
        let may_be_git =
            change.credit.cause == Cause::Git || change.credit.author.kind == AuthorKind::Outside;
        if may_be_git
            && change.git_steps.is_empty()
            && db.text_in_state(change.after)?.is_some_and(|text| have_same_lines(&text, committed))
        {
            return Ok(Some(committed.into()));
        }
    }
    Ok(None)
}

fn merge(workspace: &Workspace, found: &Assessment) -> Result<Option<MergedSave>> {
    let Assessment { save, write, base, unseen } = found;
    let store = workspace.store();
    let mended = mend(base, &write.written, &write.current);
    store.write(|db| note_meant(db, save.id, &mended.text).and_then(|()| db.drop_loss(save.id)))?;
    let mut merged = MergedSave {
        with: store.read(|db| authors_of(db, unseen))?,
        undo_id: None,
        conflicts: bounded_clashes(mended.clashes),
        complete: true,
    };
    if mended.text != write.written {
        let done = put_back(workspace, save, write, &mended.text)?;
        (merged.undo_id, merged.complete) = (done.undo_id, done.complete);
    } else if merged.conflicts.is_empty() {
        return Ok(None);
    }
    let other = merged.with.iter().rfind(|author| author.run_id.is_some());
    let collision = Collision {
        workspace: workspace.id(),
        write: save,
        who: format!("You and {}", other.map_or("another writer", |run| &run.name)),
        run_id: other.and_then(|run| run.run_id.clone()),
    };
    store.write(|db| {
        if !merged.complete {
            raise_for_tool(db, workspace.id(), save, base, &write.current, &write.written)?;
        }
        if let Some(join) =
            first_join(base, &write.written, &write.current).filter(|_| merged.undo_id.is_some())
        {
            collision.raise_join(db, &join)?;
        }
        collision.raise_conflict(db, &merged.conflicts)
    })?;
    Ok(Some(merged))
}

/// The merge of an earlier save from the same buffer stands for nobody.
fn authors_of(db: &Db, changes: &[Change]) -> Result<Vec<Author>> {
    let mut authors = Vec::new();
    for change in changes {
        let repaired = change.repairs.map(|id| db.change(id)).transpose()?.flatten();
        let author =
            Author { invocation_id: None, ..repaired.as_ref().unwrap_or(change).credit.author.clone() };
        let is_earlier_merge = repaired.is_some() && author.kind == AuthorKind::Person;
        if !is_earlier_merge && !authors.contains(&author) {
            authors.push(author);
        }
    }
    Ok(authors)
}
