//! A file that a command typed from memory is a whole-file write, and is repaired like an edit tool's.

use std::collections::BTreeMap;
use std::path::Path;

use sidebench_error::Result;
use sidebench_shell::Script;
use sidebench_store::{
    Author, Basis, Cause, Certainty, Change, ChangeFilter, ChangeId, ChangeKind, Db, Evidence, MessageBody,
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
        for own in changes.split(|change| !may_be_typed_by(change, author)) {
            if let Some(pieces) = store.read(|db| typed_write_among(db, own, &typed))? {
                let credited = credit(workspace, pieces, author)?;
                repairs.extend(repair_write(workspace, agent, pieces[0].id, &as_one_change(&credited), &[])?);
            }
        }
    }
    Ok(repairs)
}

/// The pieces of the first typed write among changes to one file that may all be the command's.
fn typed_write_among<'a>(db: &Db, mut changes: &'a [Change], typed: &str) -> Result<Option<&'a [Change]>> {
    while !changes.is_empty() {
        // A file may be emptied or removed, and then filled piece by piece.
        let mut end = 1;
        while end < changes.len() && appends_typed_text(db, &changes[end], typed)? {
            end += 1;
        }
        let is_sure = changes[..end].iter().all(is_surely_the_commands);
        let write = Overwrite::of(db, &as_one_change(&changes[..end]))?;
        if write.is_some_and(|write| is_typed_out(typed, &write.current, &write.written, is_sure)) {
            // What the command went on to do, such as formatting, started from the same old copy.
            let later =
                changes[end..].iter().take_while(|it| is_surely_the_commands(it) && it.after.is_some());
            return Ok(Some(&changes[..end + later.count()]));
        }
        changes = &changes[end..];
    }
    Ok(None)
}

fn appends_typed_text(db: &Db, change: &Change, typed: &str) -> Result<bool> {
    let Some(Overwrite { current, written, .. }) = Overwrite::of(db, change)? else { return Ok(false) };
    let is_typed = |more: &str| !more.contains(char::is_alphanumeric) || is_typed_out(typed, "", more, false);
    Ok(written.strip_prefix(&current).is_some_and(|more| is_surely_the_commands(change) || is_typed(more)))
}

/// Any other change may be a save that the person made while the command ran, or waited for permission.
fn is_surely_the_commands(change: &Change) -> bool {
    change.credit.certainty == Certainty::Exact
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
