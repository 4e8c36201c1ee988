//! A file that a command typed from memory is a whole-file write, and is repaired like an edit tool's.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use sidebench_error::Result;
use sidebench_shell::{Script, Typed};
use sidebench_store::{
    Author, Basis, Cause, Certainty, Change, ChangeFilter, ChangeId, ChangeKind, Db, Evidence, MessageBody,
};
use sidebench_text::{is_typed_out, line_distance};
use sidebench_workspace::Workspace;
use sidebench_workspace::views::Agent;

use crate::evidence::announce;
use crate::repair::repair_write;
use crate::stale::Overwrite;

/// A finished command that may have typed files out.
pub struct TypingCommand<'a> {
    pub author: &'a Author,
    pub script: &'a Script,
    /// The folders in which it may have started.
    pub starts: &'a [PathBuf],
    /// No change up to this id is the command's.
    pub after: ChangeId,
}

/// The text that a command has for one file.
struct Source<'a> {
    typed: &'a Typed,
    /// What goes to the file by its path.
    own: Option<&'a str>,
}

/// Gives the transcript's entries for the repairs. The caller has caught up, and has reported the command.
pub fn repair_typed_files(
    workspace: &Workspace,
    agent: Agent,
    command: &TypingCommand,
) -> Result<Vec<MessageBody>> {
    let &TypingCommand { author, script, starts, after } = command;
    let typed = script.typed();
    if typed.is_empty() {
        return Ok(vec![]);
    }
    let mut texts = HashMap::new();
    for (path, text) in &typed.files {
        let places =
            starts.iter().filter_map(|start| workspace.target_path(&start.join(path).to_string_lossy()).ok());
        texts.extend(places.map(|place| (place, text.as_str())));
    }
    let store = workspace.store();
    let filter = ChangeFilter { after: Some(after), ..ChangeFilter::default() };
    let mut by_path: BTreeMap<String, Vec<Change>> = BTreeMap::new();
    for change in store.read(|db| db.changes(workspace.id(), &filter, u32::MAX))?.into_iter().rev() {
        if texts.contains_key(&change.path) || script.mentions(Path::new(&change.path)) {
            by_path.entry(change.path.clone()).or_default().push(change);
        }
    }
    let mut repairs = Vec::new();
    for (path, changes) in &by_path {
        let source = Source { typed: &typed, own: texts.get(path).copied() };
        for own in changes.split(|change| !may_be_typed_by(change, author)) {
            if let Some(pieces) = store.read(|db| typed_write_among(db, own, &source))? {
                let credited = credit(workspace, pieces, author)?;
                repairs.extend(repair_write(workspace, agent, pieces[0].id, &as_one_change(&credited), &[])?);
            }
        }
    }
    Ok(repairs)
}

impl Source<'_> {
    fn has(&self, before: &str, after: &str, surely_wrote: bool) -> bool {
        let mut texts = self.own.into_iter().chain(self.typed.for_any_file(after));
        texts.any(|text| is_typed_out(text, before, after, surely_wrote))
    }
}

/// The pieces of the first typed write among changes to one file that may all be the command's.
fn typed_write_among<'a>(
    db: &Db,
    mut changes: &'a [Change],
    source: &Source,
) -> Result<Option<&'a [Change]>> {
    while !changes.is_empty() {
        // A file may be emptied or removed, and then filled piece by piece.
        let mut end = 1;
        while end < changes.len() && appends_typed_text(db, &changes[end], source)? {
            end += 1;
        }
        let is_sure = changes[..end].iter().all(is_surely_the_commands);
        let write = Overwrite::of(db, &as_one_change(&changes[..end]))?;
        if write.is_some_and(|write| source.has(&write.current, &write.written, is_sure)) {
            // What the command went on to do, such as formatting, started from the same old copy.
            while end < changes.len() && carries_on(db, &changes[end])? {
                end += 1;
            }
            return Ok(Some(&changes[..end]));
        }
        changes = &changes[end..];
    }
    Ok(None)
}

fn appends_typed_text(db: &Db, change: &Change, source: &Source) -> Result<bool> {
    let Some(Overwrite { current, written, .. }) = Overwrite::of(db, change)? else { return Ok(false) };
    let is_typed = |more: &str| !more.contains(char::is_alphanumeric) || source.has("", more, false);
    Ok(written.strip_prefix(&current).is_some_and(|more| is_surely_the_commands(change) || is_typed(more)))
}

fn carries_on(db: &Db, change: &Change) -> Result<bool> {
    let write = Overwrite::of(db, change)?.filter(|_| change.after.is_some());
    Ok(write.is_some_and(|write| {
        is_surely_the_commands(change) || line_distance(&write.current, &write.written) == 0
    }))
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
