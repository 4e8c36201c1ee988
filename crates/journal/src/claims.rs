//! Gives a run the changes that its tool calls account for. The evidence can come before or after the write.

use sidebench_error::Result;
use sidebench_store::{Author, Cause, Certainty, Change, ChangeFilter, ChangeKind, Db, Time};
use sidebench_workspace::Workspace;

use crate::alarms;
use crate::correct::announce;
use crate::history::stored_text;

/// How many of a file's newest changes one tool call is compared with.
const CANDIDATES: u32 = 16;

/// What is known of a finished tool call that wrote a file.
pub struct Edit<'a> {
    pub author: &'a Author,
    /// No change up to this id is the call's.
    pub after: i64,
    /// When it was first heard of. It may have written a little earlier.
    pub reported_at: Time,
    /// Pieces of text that it says the file now holds.
    pub wrote: &'a [String],
}

/// Credits the change to `path` that the call made, and gives it. The caller has caught up.
pub fn claim(workspace: &Workspace, path: &str, edit: &Edit) -> Result<Option<Change>> {
    let store = workspace.store();
    let Some(mut change) = store.read(|db| made_by(db, workspace, path, edit))? else { return Ok(None) };
    store.write(|db| {
        db.assign_change(change.id, edit.author)?;
        db.withdraw(workspace.id(), |cause| cause.change_id == Some(change.id))?;
        announce(db, workspace)
    })?;
    (change.credit.author, change.credit.certainty) = (edit.author.clone(), Certainty::Exact);
    Ok(Some(change))
}

fn made_by(db: &Db, workspace: &Workspace, path: &str, edit: &Edit) -> Result<Option<Change>> {
    let mut recent = db.changes_at(workspace.id(), path, edit.after + 1..i64::MAX, CANDIDATES)?;
    let is_own = |change: &Change| {
        change.credit.certainty == Certainty::Exact && change.credit.author.run_id == edit.author.run_id
    };
    // What came before the run's last known write is not this call's, unless two calls wrote in one breath.
    if let Some(last) = recent.iter().position(is_own) {
        let in_one_breath = |change: &Change| edit.wrote.is_empty() && change.at >= edit.reported_at;
        let older: Vec<_> = recent.drain(last..).filter(in_one_breath).collect();
        recent.extend(older);
    }
    recent.retain(|change| change.credit.cause == Cause::Disk && change.credit.is_open_to_claim());

    let holds_it = |state| -> Result<bool> {
        let Some(text) = stored_text(db, state)? else { return Ok(false) };
        let text = without_layout(&text);
        Ok(edit.wrote.iter().all(|piece| text.contains(&without_layout(piece))))
    };
    let mut fitting = None;
    for change in recent.iter().filter(|_| !edit.wrote.is_empty()) {
        if change.kind != ChangeKind::Deleted && holds_it(change.after)? {
            if !holds_it(change.before)? {
                return Ok(Some(change.clone()));
            }
            fitting = fitting.or(Some(change));
        }
    }
    // Text that is not found may have been reformatted, but then only timing speaks for the change.
    let timely = || recent.iter().find(|change| edit.wrote.is_empty() || change.at >= edit.reported_at);
    Ok(fitting.or_else(timely).cloned())
}

fn without_layout(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Infers that the writes after the change `after` which nobody announced are from a shell command of `author`.
/// `may_be_its_own` sees them newest first. Gives those that are now credited to it. The caller has caught up.
pub fn infer(
    workspace: &Workspace,
    author: &Author,
    after: i64,
    may_be_its_own: impl FnMut(&Change) -> bool,
) -> Result<Vec<Change>> {
    let store = workspace.store();
    let filter = ChangeFilter { after: Some(after), ..ChangeFilter::default() };
    let mut changes = store.read(|db| db.changes(workspace.id(), &filter, u32::MAX))?;
    changes.retain(may_be_its_own);
    changes.retain(|change| change.credit.cause == Cause::Disk && change.credit.is_open_to_claim());
    let mut corrected = Vec::new();
    for change in changes.iter_mut().rev() {
        let credit = change.credit.clone().or_else(author.clone());
        if std::mem::replace(&mut change.credit, credit) != change.credit {
            corrected.push(change.clone());
        }
    }
    if !corrected.is_empty() {
        store.write(|db| {
            corrected.iter().try_for_each(|it| db.recredit(it.id, &it.credit.author, it.credit.certainty))?;
            announce(db, workspace)
        })?;
        alarms::reconsider(workspace, &corrected)?;
    }
    changes.retain(|change| change.credit.author.run_id == author.run_id);
    Ok(changes)
}
