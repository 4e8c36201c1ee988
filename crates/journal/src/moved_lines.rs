//! Finds blocks that one invocation took out of one file and put into another. They keep their authors.

use std::collections::{BTreeMap, BTreeSet};

use sidebench_error::Result;
use sidebench_store::{Change, ChangeFilter, Db, JournalUpdated};
use sidebench_text::{Import, Labels, changed_lines, common_blocks, unified_diff};
use sidebench_workspace::Workspace;

use crate::stale::Overwrite;
use crate::weaving::FileJournal;

/// How many of an invocation's newest changes are compared with each other.
const CHANGES_COMPARED: u32 = 512;
/// How many of those may be diffed anew, because their stored patch is cut.
const CHANGES_DIFFED: usize = 8;
/// Separators that keep a block from reaching across hunks.
const GAPS: [&str; 2] = ["\0removed", "\0added"];

/// The removed or the added lines of several changes, one after the other.
#[derive(Default)]
struct Side<'a> {
    texts: Vec<&'a str>,
    /// For each line, the index of its change, and its index in that version of the file.
    places: Vec<(usize, usize)>,
}

impl<'a> Side<'a> {
    fn extend(&mut self, change: usize, lines: Vec<(usize, &'a str)>, gap: &'a str) {
        for (at, text) in lines {
            if self.places.last() != Some(&(change, at.wrapping_sub(1))) {
                self.texts.push(gap);
                self.places.push((change, at));
            }
            self.texts.push(text);
            self.places.push((change, at));
        }
    }
}

/// Looks at the invocations that made these changes, which are oldest first.
pub(crate) fn find(workspace: &Workspace, new: &[Change]) -> Result<()> {
    let authors = new.iter().map(|change| &change.credit.author);
    let invocations: BTreeSet<_> =
        authors.filter_map(|authors| authors.run_id.as_ref().zip(authors.invocation_id.as_ref())).collect();
    for (run_id, invocation_id) in invocations {
        let filter = ChangeFilter {
            run_id: Some(run_id),
            invocation_id: Some(invocation_id),
            before: new.last().map(|last| last.id.next()),
            ..ChangeFilter::default()
        };
        let is_own = |change: &&Change| change.credit.author.invocation_id.as_ref() == Some(invocation_id);
        let mut changes: Vec<Change> = new.iter().rev().filter(is_own).cloned().collect();
        // The query sorts all of the run's changes, so a flood does without it.
        if changes.len() < CHANGES_COMPARED as usize / 2 {
            changes = workspace.store().read(|db| db.changes(workspace.id(), &filter, CHANGES_COMPARED))?;
        }
        changes.retain(|change| {
            change.summary.omitted.is_none() && change.git_steps.is_empty() && change.from.is_none()
        });
        if changes.iter().any(|change| change.path != changes[0].path)
            && changes.iter().any(|change| change.summary.removed > 0)
        {
            compare(workspace, changes)?;
        }
    }
    Ok(())
}

fn compare(workspace: &Workspace, mut changes: Vec<Change>) -> Result<()> {
    let max_bytes = workspace.settings().max_diff_bytes;
    let is_cut = |change: &&mut Change| change.summary.truncated && !change.summary.patch.is_empty();
    for change in changes.iter_mut().filter(is_cut).take(CHANGES_DIFFED) {
        if let Some(write) = workspace.store().read(|db| Overwrite::of(db, change))?
            && write.current.len().max(write.written.len()) <= max_bytes
        {
            change.summary.patch = unified_diff(&write.current, &write.written, Labels::same(""), 0).text;
        }
    }
    let mut removed = Side::default();
    let mut added = Side::default();
    for (index, change) in changes.iter().enumerate() {
        let [old, new] = changed_lines(&change.summary.patch);
        removed.extend(index, old, GAPS[0]);
        added.extend(index, new, GAPS[1]);
    }

    let mut imports: BTreeMap<usize, Vec<Import>> = BTreeMap::new();
    let mut exports = BTreeMap::new();
    for block in common_blocks(&removed.texts, &added.texts) {
        let (source, _) = removed.places[block.old];
        let (target, first_line) = added.places[block.new];
        let is_known = changes[target].imports.iter().any(|import| import.lines.contains(&first_line));
        if is_known || changes[source].path == changes[target].path || !block.is_substantial(&added.texts) {
            continue;
        }
        let authors =
            authors_of(workspace, &changes[source], &removed.texts[block.old..block.old + block.count])?;
        // A run that moves its own new lines has only written them.
        let is_own = |author: &Option<i64>| changes.iter().any(|change| Some(change.id.0) == *author);
        if authors.iter().all(is_own) {
            continue;
        }
        let mut start = first_line;
        for lines in authors.chunk_by(|a, b| a == b) {
            let known = imports.entry(target).or_insert_with(|| changes[target].imports.clone());
            known.push(Import { lines: start..start + lines.len(), author: lines[0] });
            start += lines.len();
        }
        exports.insert(changes[source].id, &changes[target].path);
    }
    if imports.is_empty() {
        return Ok(());
    }
    workspace.store().write(|db: &Db| {
        for (target, imports) in &imports {
            db.set_imports(changes[*target].id, imports)?;
        }
        for (source, path) in &exports {
            db.set_exported_to(*source, path)?;
        }
        let paths = Some(imports.keys().map(|target| changes[*target].path.clone()).collect());
        db.emit(
            Some(workspace.id()),
            None,
            &JournalUpdated { root: workspace.root().into(), paths, run_id: None },
        )
    })
}

/// The authors of a block of lines that a change removed. Empty if the weave does not have that block.
fn authors_of(workspace: &Workspace, change: &Change, block: &[&str]) -> Result<Vec<Option<i64>>> {
    let store = workspace.store();
    let id = workspace.id();
    let names = store.read(|db| db.names_since(id, &change.path, change.id))?;
    FileJournal { store, workspace: id, names: &names }.with_weave(|woven| {
        let removed = woven.map(|woven| woven.weave.removed_by(change.id.0)).unwrap_or_default();
        let texts: Vec<&str> = removed.iter().map(|(text, _)| text.trim_end_matches('\n')).collect();
        let mut authors = vec![None; block.len()];
        let blocks = common_blocks(&texts, block);
        for found in &blocks {
            for offset in 0..found.count {
                authors[found.new + offset] = removed[found.old + offset].1;
            }
        }
        Ok(if blocks.is_empty() { vec![] } else { authors })
    })
}
