//! One file's changes, woven into lines with identities.

use std::collections::{BTreeSet, HashSet};

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Cause, Change, Credit, Db, FileState, Omitted, Version};
use sidebench_text::{AtomId, ChangeId, Encoding, Splice, Weave, decode};

pub(crate) struct History {
    /// Oldest first, under all the file's names.
    pub(crate) changes: Vec<Change>,
    /// Missing if the file is not text now, or its lines never changed.
    pub(crate) weave: Option<Weave>,
    /// Changes with a lower id are not in the weave: something that was not stored text came after them.
    pub(crate) woven_from: ChangeId,
}

/// The text of a file in some state. One that does not exist is empty.
pub(crate) fn stored_text(db: &Db, state: Option<FileState>) -> Result<Option<String>> {
    Ok(stored_file(db, state)?.map(|(text, _)| text))
}

pub(crate) fn stored_file(db: &Db, state: Option<FileState>) -> Result<Option<(String, Encoding)>> {
    let Some(state) = state else { return Ok(Some(Default::default())) };
    let bytes = db.blob(state.version)?.filter(|_| !state.is_symlink());
    Ok(bytes.and_then(|bytes| decode(&bytes).ok().map(|(text, encoding)| (text.into_owned(), encoding))))
}

/// Not a move or a change of mode.
pub(crate) fn changes_content(change: &Change) -> bool {
    change.before.map(|state| state.version) != change.after.map(|state| state.version)
}

impl History {
    /// A stale write and its repair become one change, unless the repair is among the `selected` without it.
    pub(crate) fn weave(db: &Db, changes: Vec<Change>, selected: &BTreeSet<i64>) -> Result<Self> {
        let changes = with_repairs_folded(changes, selected);
        let edits: Vec<&Change> = changes.iter().filter(|change| changes_content(change)).collect();
        let is_break = |at: usize| {
            let Change { summary, before, after, .. } = edits[at];
            summary.omitted.is_some() || [before, after].into_iter().flatten().any(|state| state.is_symlink())
        };
        let follows =
            |at: usize| at == 0 || edits[at - 1].version == edits[at].before.map(|state| state.version);
        let last_start = |at: usize| if is_break(at) { Some(at + 1) } else { (!follows(at)).then_some(at) };
        let mut start = (0..edits.len()).rev().find_map(last_start).unwrap_or(0);
        loop {
            let previous = start.checked_sub(1).map(|at| edits[at]);
            let Some(base) = edits.get(start).map(|first| first.before).or(previous.map(|last| last.after))
            else {
                return Ok(Self { changes, weave: None, woven_from: 0 });
            };
            // Whoever turned a binary file into text wrote all of it.
            let origin = previous
                .filter(|change| change.summary.omitted == Some(Omitted::Binary) && change.after == base);
            let woven_from = previous.map_or(0, |change| change.id + 1);
            let mut weave =
                stored_text(db, base)?.map(|text| Weave::new(&text, origin.map(|change| change.id)));
            let mut applied = 0;
            while let (Some(weave), Some(change)) = (&mut weave, edits.get(start + applied))
                && replay(db, weave, change, &changes)?
            {
                applied += 1;
            }
            if start + applied == edits.len() {
                return Ok(Self { changes, weave, woven_from });
            }
            start += applied + 1;
        }
    }

    pub(crate) fn change(&self, id: ChangeId) -> Option<&Change> {
        find(&self.changes, id)
    }
}

/// A repair that has been reversed stays a change of its own, because the reversal names its lines.
fn with_repairs_folded(changes: Vec<Change>, selected: &BTreeSet<i64>) -> Vec<Change> {
    let reverted = changes.iter().flat_map(|change| change.reverts.iter().flatten());
    let reverted: HashSet<ChangeId> = reverted.map(|AtomId(change, _)| *change).collect();
    let mut folded: Vec<Change> = Vec::with_capacity(changes.len());
    for change in changes {
        let stands_alone = |stale: &Change| {
            reverted.contains(&change.id) || selected.contains(&change.id) && !selected.contains(&stale.id)
        };
        match folded.last_mut().filter(|last| change.repairs == Some(last.id) && !stands_alone(last)) {
            Some(stale) => {
                (stale.after, stale.version) = (change.after, change.version);
                // Neither patch describes the pair, so it is diffed anew.
                stale.summary.truncated = true;
            }
            None => folded.push(change),
        }
    }
    folded
}

fn find(changes: &[Change], id: ChangeId) -> Option<&Change> {
    changes.binary_search_by_key(&id, |change| change.id).ok().map(|at| &changes[at])
}

fn was_typed(credit: &Credit) -> bool {
    !credit.is_by_a_command() && matches!(credit.author.kind, AuthorKind::Person | AuthorKind::Run)
}

/// Returns false if the change cannot be replayed, because its content is not stored.
fn replay(db: &Db, weave: &mut Weave, change: &Change, all: &[Change]) -> Result<bool> {
    // The hash spares reading the content, except for a file whose bytes are not its text.
    let is_its_result = |text: &str| {
        change.version == Some(Version::of(text.as_bytes()))
            || stored_text(db, change.after).is_ok_and(|stored| stored.as_deref() == Some(text))
    };
    if !change.reverts.is_empty() && weave.apply_undo(change.id, &change.reverts, is_its_result) {
        return Ok(true);
    }
    let after;
    let splices = if change.summary.truncated {
        let Some(text) = stored_text(db, change.after)? else { return Ok(false) };
        after = text;
        Splice::between(&weave.text(), &after)
    } else {
        Splice::from_patch(&change.summary.patch)
    };
    // Someone who types a line has written it, unless they are taking back their own deletion. A stash, a
    // checkout or a restore brings lines back, though a command does not overrule a known author's deletion.
    let Credit { author, cause, .. } = &change.credit;
    let may_return = |hidden_by| {
        find(all, hidden_by).is_some_and(|earlier| match author.kind {
            _ if earlier.credit.author.is_surely(author) || *cause == Cause::Git => true,
            AuthorKind::Person | AuthorKind::Run => {
                change.credit.is_by_a_command() && !was_typed(&earlier.credit)
            }
            _ => true,
        })
    };
    Ok(weave.apply(change.id, &splices, &may_return))
}
