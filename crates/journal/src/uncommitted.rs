//! Whose work is in the difference between a file and what git has of it.

use std::collections::HashSet;

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Change, ChangeId, ChangeKind, Db, Version, WorkspaceId, Woven};
use sidebench_text::{decode, edits, lost_and_gained};
use sidebench_workspace::Workspace;

use crate::history::version_of;
use crate::weaving::FileJournal;

/// An author of uncommitted work. `None` stands for work that is older than the journal.
pub(crate) type Owner = Option<Author>;

/// `base` is what git has. An owner may come more than once. The caller has caught up.
pub(crate) fn owners(workspace: &Workspace, path: &str, mut base: Option<Vec<u8>>) -> Result<Vec<Owner>> {
    let store = workspace.store();
    let id = workspace.id();
    let history = store.read(|db| db.file_history(id, path, ChangeId::MAX))?;
    let (Some(first), Some(last)) = (history.first(), history.last()) else {
        return Ok(vec![store.read(|db| mover_from(db, id, path))?]);
    };
    let names = store.read(|db| db.file_names(id, path, ChangeId::MAX))?;
    let mut owners = Vec::new();
    // Git has a file that was moved under its old name.
    for (moved, from) in history.iter().rev().filter_map(|change| Some((change, change.from.as_deref()?))) {
        if base.is_none() {
            base = workspace.git().committed_content(&[from]).remove(from).flatten();
            owners.extend(author_of(moved).map(Some));
        }
    }
    let has_lines = last.summary.omitted.is_none() && last.after.is_some();
    let Some((base_text, _)) = decode(base.as_deref().unwrap_or_default()).ok().filter(|_| has_lines) else {
        return Ok([owners, owners_of_whole_file(&history, base.as_deref())].concat());
    };
    // Without its text, the file may have differed in any way when the journal began.
    let start = store.read(|db| db.text_in_state(first.before))?;
    let old_work = start.as_deref().map(|start| lost_and_gained(&base_text, start));
    FileJournal { store, workspace: id, names: &names }.with_weave(|woven| {
        owners.extend(
            woven.map(|woven| owners_of_lines(woven, &base_text, old_work.as_ref())).unwrap_or_default(),
        );
        Ok(())
    })?;
    // Someone who only changed the file's mode or made it empty has no lines in it.
    let is_about_the_file = |change: &&Change| {
        let is_empty = change.kind == ChangeKind::Created && change.summary.added == 0 && base.is_none();
        (is_empty || !change.changes_content() && change.from.is_none()) && change.head_mark.is_none()
    };
    owners.extend(history.iter().rev().take_while(is_about_the_file).filter_map(author_of).map(Some));
    Ok(owners)
}

/// Who moved the file away that was at `path`.
fn mover_from(db: &Db, workspace: WorkspaceId, path: &str) -> Result<Owner> {
    let Some((id, _)) = db.last_move_from(workspace, path, ChangeId::MAX)? else { return Ok(None) };
    Ok(db.change(id)?.as_ref().and_then(author_of))
}

/// The authors of the changes since the file last was as git has it.
fn owners_of_whole_file(history: &[Change], base: Option<&[u8]>) -> Vec<Owner> {
    let base = base.map(Version::of);
    let mut owners = Vec::new();
    for change in history.iter().rev() {
        if change.head_mark.is_some() {
            return owners;
        }
        owners.extend(author_of(change).map(Some));
        let began_as_base =
            version_of(change.before) == base && (base.is_some() || change.kind == ChangeKind::Created);
        // What a deleted file held is gone already.
        if began_as_base || change.kind == ChangeKind::Deleted {
            return owners;
        }
    }
    owners.push(None);
    owners
}

fn author_of(change: &Change) -> Option<Author> {
    let credit = &change.credit;
    (credit.author.kind != AuthorKind::Sidebench && !credit.is_from_commit()).then(|| credit.author.clone())
}

/// `old_work` is what the file had lost and gained against `base` when the journal began. Any other line that no
/// recorded change wrote or took out was only moved, or git brought it.
fn owners_of_lines(woven: &Woven, base: &str, old_work: Option<&[HashSet<&str>; 2]>) -> Vec<Owner> {
    let text = woven.weave.text();
    let [mut lost, gained] = lost_and_gained(base, &text);
    let mut removed = Vec::new();
    for (line, remover) in woven.weave.removals().into_iter().rev() {
        removed.extend(lost.take(line.trim_end_matches(['\r', '\n'])).map(|line| (line, remover)));
    }
    removed.extend(lost.into_iter().map(|line| (line, None)));
    let lines: Vec<&str> = text.lines().collect();
    let writers: Vec<Option<i64>> = woven.weave.authors().collect();
    let mut added = Vec::new();
    for edit in edits(&Vec::from_iter(base.lines()), &lines) {
        added.extend(edit.new.filter(|at| gained.contains(lines[*at])).map(|at| (lines[at], writers[at])));
    }

    let mut owners = Vec::new();
    for (side, differing) in [removed, added].into_iter().enumerate() {
        for (line, change) in differing {
            let owner = change.and_then(|id| woven.authors.get(&ChangeId(id))).map(|by| &by.author);
            let counts = match owner {
                Some(author) => author.kind != AuthorKind::Sidebench,
                None => old_work.is_none_or(|old_work| old_work[side].contains(line)),
            };
            if counts && !owners.contains(&owner) {
                owners.push(owner);
            }
        }
    }
    owners.into_iter().map(Option::<&Author>::cloned).collect()
}
