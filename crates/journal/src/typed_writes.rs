//! A file that a command typed from memory is a whole-file write, and is repaired like an edit tool's.

use std::collections::BTreeMap;
use std::path::Path;

use sidebench_error::Result;
use sidebench_shell::Script;
use sidebench_store::{
    Author, Basis, Cause, Change, ChangeFilter, ChangeId, ChangeKind, Db, Evidence, MessageBody,
};
use sidebench_text::is_typed_out;
use sidebench_workspace::Workspace;
use sidebench_workspace::views::Agent;

use crate::evidence::announce;
use crate::repair::repair_write;
use crate::stale::Overwrite;

/// Goes over what a command of `author` wrote after the change `after`. Gives the transcript's entries for the repairs.
///
/// The caller has caught up, and has reported the command.
pub fn repair_typed_files(
    workspace: &Workspace,
    agent: Agent,
    author: &Author,
    script: &Script,
    after: ChangeId,
) -> Result<Vec<MessageBody>> {
    let typed = script.typed_text();
    if typed.is_empty() {
        return Ok(vec![]);
    }
    let store = workspace.store();
    let filter = ChangeFilter { after: Some(after), ..ChangeFilter::default() };
    let mut by_path: BTreeMap<String, Vec<Change>> = BTreeMap::new();
    for change in store.read(|db| db.changes(workspace.id(), &filter, u32::MAX))?.into_iter().rev() {
        if script.mentions(Path::new(&change.path)) {
            by_path.entry(change.path.clone()).or_default().push(change);
        }
    }
    let mut repairs = Vec::new();
    for changes in by_path.values() {
        for pieces in store.read(|db| writes_among(db, changes, author))? {
            let whole = as_one_change(pieces);
            let write = store.read(|db| Overwrite::of(db, &whole))?;
            if write.is_some_and(|write| is_typed_out(&typed, &write.current, &write.written)) {
                let credited = credit(workspace, pieces, author)?;
                repairs.extend(repair_write(workspace, agent, pieces[0].id, &as_one_change(&credited), &[])?);
            }
        }
    }
    Ok(repairs)
}

/// The command's writes among one file's changes. A file that is emptied or removed and then filled piece by piece has
/// one write.
fn writes_among<'a>(db: &Db, changes: &'a [Change], author: &Author) -> Result<Vec<&'a [Change]>> {
    let mut writes = Vec::new();
    for own in changes.split(|change| !may_be_typed_by(change, author)).filter(|own| !own.is_empty()) {
        let mut start = 0;
        for (index, change) in own.iter().enumerate().skip(1) {
            let write = Overwrite::of(db, change)?;
            if !write.is_some_and(|write| write.written.starts_with(&write.current)) {
                writes.push(&own[start..index]);
                start = index;
            }
        }
        writes.push(&own[start..]);
    }
    Ok(writes)
}

fn may_be_typed_by(change: &Change, author: &Author) -> bool {
    let credit = &change.credit;
    // Without a tracer, all that a command wrote counts as git's if git is part of it.
    let is_gits = credit.cause == Cause::Git && credit.basis == Basis::Traced || !change.git_steps.is_empty();
    credit.is_by_command() && credit.author.may_be(author) && !is_gits
}

/// The last of the pieces, as if it had started from what the first replaced.
fn as_one_change(pieces: &[Change]) -> Change {
    let (first, last) = (&pieces[0], &pieces[pieces.len() - 1]);
    let kind = if first.before.is_some() && last.after.is_some() { ChangeKind::Modified } else { first.kind };
    Change { before: first.before, kind, ..last.clone() }
}

/// The command's text accounts for the write as an edit tool's diff would.
fn credit(workspace: &Workspace, pieces: &[Change], author: &Author) -> Result<Vec<Change>> {
    let evidence = Evidence::ToolCall { author: author.clone(), is_guess: false };
    workspace.store().write(|db| {
        let mut credited = Vec::new();
        for piece in pieces {
            credited.push(db.add_evidence(piece, false, &evidence)?);
        }
        announce(db, workspace, &credited, author)?;
        Ok(credited)
    })
}
