//! Whose work is in the difference between a file and what git has of it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Change, ChangeId, ChangeKind, Db, Version, WorkspaceId, Woven};
use sidebench_text::{LineReason, Reason, decode, edits, gained_lines};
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
    // This spares most files of a run their weave.
    let author = &first.credit.author;
    if began_as(first, base.as_deref())
        && history.iter().all(|change| change.credit.author.is_same_as(author))
    {
        return Ok(vec![Some(author.clone())]);
    }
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
    let start = store.read(|db| db.text_in_state(first.before))?;
    FileJournal { store, workspace: id, names: &names }.with_weave(|woven| {
        owners.extend(
            woven.map(|woven| owners_of_lines(woven, &base_text, start.as_deref())).unwrap_or_default(),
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

/// Whether the file was as git has it before this change.
fn began_as(change: &Change, base: Option<&[u8]>) -> bool {
    version_of(change.before) == base.map(Version::of)
        && (base.is_some() || change.kind == ChangeKind::Created)
}

/// The changes since the file last was as git has it, newest first. `None` stands for work that is older than the journal.
pub(crate) fn changes_since<'a>(history: Vec<&'a Change>, base: Option<&[u8]>) -> Vec<Option<&'a Change>> {
    let mut changes = Vec::new();
    for change in history.into_iter().rev() {
        if change.head_mark.is_some() {
            return changes;
        }
        changes.push(Some(change));
        // What a deleted file held is gone already.
        if began_as(change, base) || change.kind == ChangeKind::Deleted {
            return changes;
        }
    }
    changes.push(None);
    changes
}

fn owners_of_whole_file(history: &[Change], base: Option<&[u8]>) -> Vec<Owner> {
    let owner = |change: Option<&Change>| change.map_or(Some(None), |change| author_of(change).map(Some));
    changes_since(history.iter().collect(), base).into_iter().filter_map(owner).collect()
}

fn author_of(change: &Change) -> Option<Author> {
    Some(&change.credit.author).filter(|author| can_own_work(author)).cloned()
}

fn can_own_work(author: &Author) -> bool {
    author.kind != AuthorKind::Sidebench && *author != Author::git()
}

/// How many copies of each line `now` has lost from `base`, and how many it has gained.
fn differing_lines<'a>(base: &'a str, now: &'a str) -> [HashMap<&'a str, usize>; 2] {
    let [base, now] = [base, now].map(|text| Vec::from_iter(text.lines()));
    let mut sides = [HashMap::new(), HashMap::new()];
    for edit in edits(&base, &now) {
        for (side, lines) in sides.iter_mut().zip([&base[edit.old], &now[edit.new]]) {
            for line in lines {
                *side.entry(*line).or_default() += 1;
            }
        }
    }
    sides
}

/// `start` is the file's text when the journal began, if that is stored.
fn owners_of_lines(woven: &Woven, base: &str, start: Option<&str>) -> Vec<Owner> {
    let text = woven.weave.text();
    let mut differing = differing_lines(base, &text);
    let old_work = start.map(|start| differing_lines(base, start));
    let is_old_work =
        |side: usize, line: &str| old_work.as_ref().is_none_or(|old| old[side].contains_key(line));
    let written = gained_lines(base, &text);
    // A diff cannot tell equal lines apart. The one that changed last is the likeliest to differ from git's.
    let mut lines = Vec::from_iter(
        woven.weave.reasons().filter(|it| differing[usize::from(it.is_visible)].contains_key(it.text)),
    );
    lines.sort_by_key(|line| Reverse(line.recency));

    let mut changes = BTreeSet::new();
    let mut has_old_work = false;
    for LineReason { text, is_visible, reason, author, .. } in lines {
        let side = usize::from(is_visible);
        let Some(left) = differing[side].get_mut(text).filter(|left| **left > 0) else { continue };
        *left -= 1;
        match reason {
            Reason::Git => continue,
            Reason::Change(id) => _ = changes.insert(id),
            Reason::Old => has_old_work |= is_old_work(side, text),
        }
        // A line stays its author's when someone else reformats it.
        if is_visible && written.contains(text) {
            changes.extend(author);
            has_old_work |= author.is_none() && is_old_work(side, text);
        }
    }
    // The file has never had these lines of git's.
    has_old_work |= differing[0].iter().any(|(line, left)| *left > 0 && is_old_work(0, line));

    let authors = changes.into_iter().filter_map(|id| woven.authors.get(&ChangeId(id))).map(|by| &by.author);
    let authors = authors.filter(|author| can_own_work(author)).map(|author| Some(author.clone()));
    authors.chain(has_old_work.then_some(None)).collect()
}
