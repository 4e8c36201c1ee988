//! Whose work is in the difference between a file and what git has of it.

use std::collections::HashSet;

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Change, ChangeId, ChangeKind, Version, Woven};
use sidebench_text::{decode, edits, lost_and_gained};
use sidebench_workspace::Workspace;

use crate::history::version_of;
use crate::weaving::FileJournal;

/// An author of uncommitted work. `None` stands for work that is older than the journal.
pub(crate) type Owner = Option<Author>;

/// `base` is what git has. An owner may come more than once. The caller has caught up.
pub(crate) fn owners(workspace: &Workspace, path: &str, base: Option<&[u8]>) -> Result<Vec<Owner>> {
    let store = workspace.store();
    let history = store.read(|db| db.file_history(workspace.id(), path, ChangeId::MAX))?;
    let Some(first) = history.first() else { return Ok(vec![None]) };
    let has_lines = history.last().is_some_and(|last| last.summary.omitted.is_none() && last.after.is_some());
    let Some((base_text, _)) = decode(base.unwrap_or_default()).ok().filter(|_| has_lines) else {
        return Ok(owners_of_whole_file(&history, base));
    };
    let names = store.read(|db| db.file_names(workspace.id(), path, ChangeId::MAX))?;
    let found = FileJournal { store, workspace: workspace.id(), names: &names }
        .with_weave(|woven| Ok(woven.map(|woven| differences(woven, &base_text))))?;
    let Some(Differences { mut owners, unexplained }) = found else {
        return Ok(owners_of_whole_file(&history, base));
    };
    if !unexplained.is_empty() && differed_from_the_start(workspace, first, &unexplained)? {
        owners.push(None);
    }
    // Someone who only moved the file or changed its mode has no lines in it.
    let is_about_the_file = |change: &&Change| !change.changes_content() && change.head_mark.is_none();
    owners.extend(history.iter().rev().take_while(is_about_the_file).filter_map(author_of).map(Some));
    Ok(owners)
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
        // What a deleted file held is gone already, and a file that was moved is in git under its old name.
        if version_of(change.before) == base && (base.is_some() || change.kind == ChangeKind::Created)
            || change.kind == ChangeKind::Deleted
            || change.from.is_some()
        {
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

struct Differences {
    owners: Vec<Owner>,
    /// The lines that differ, and that no recorded change wrote or took out.
    unexplained: HashSet<String>,
}

fn differences(woven: &Woven, base: &str) -> Differences {
    let text = woven.weave.text();
    let [mut lost, gained] = lost_and_gained(base, &text);
    let lines: Vec<&str> = text.lines().collect();
    let writers: Vec<Option<i64>> = woven.weave.authors().collect();
    let mut differing = Vec::new();
    for edit in edits(&Vec::from_iter(base.lines()), &lines) {
        differing
            .extend(edit.new.filter(|at| gained.contains(lines[*at])).map(|at| (lines[at], writers[at])));
    }
    for (line, remover) in woven.weave.removals().into_iter().rev() {
        differing.extend(lost.take(line.trim_end_matches(['\r', '\n'])).map(|line| (line, remover)));
    }
    differing.extend(lost.into_iter().map(|line| (line, None)));

    let mut found = Differences { owners: vec![], unexplained: HashSet::new() };
    let mut seen = HashSet::new();
    for (line, change) in differing {
        match change.and_then(|id| woven.authors.get(&ChangeId(id))) {
            Some(by) if seen.insert(change) && by.author.kind != AuthorKind::Sidebench => {
                found.owners.push(Some(by.author.clone()));
            }
            Some(_) => {}
            None => _ = found.unexplained.insert(line.into()),
        }
    }
    found
}

/// Whether any of these lines differed from git's before the file's `first` change. Otherwise they were only moved, or
/// git brought them.
fn differed_from_the_start(workspace: &Workspace, first: &Change, lines: &HashSet<String>) -> Result<bool> {
    let Some(start) = workspace.store().read(|db| db.text_in_state(first.before))? else { return Ok(true) };
    let path = first.from.as_deref().unwrap_or(&first.path);
    let committed = workspace.git().committed_content(&[path]).remove(path).flatten().unwrap_or_default();
    let Ok((committed, _)) = decode(&committed) else { return Ok(true) };
    Ok(first.before.is_some()
        && lost_and_gained(&committed, &start).iter().flatten().any(|line| lines.contains(*line)))
}
