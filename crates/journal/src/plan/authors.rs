//! Gives lines the authors that they had, where an undo has had to make their file anew.
//!
//! A file that returns to a version regains its authors by itself. One whose name another file took has ended, and
//! what an undo writes under that name has no such history.

use sidebench_error::Result;
use sidebench_store::{Change, ChangeId, FileName, Step};
use sidebench_text::Import;
use sidebench_workspace::Workspace;

use crate::history::version_of;
use crate::weaving::FileJournal;

/// `steps` have just been taken.
pub(super) fn carry_over(workspace: &Workspace, steps: &[&Step]) -> Result<()> {
    let store = workspace.store();
    let id = workspace.id();
    let writes_content =
        |step: &&Step| step.after.is_some() && version_of(step.before) != version_of(step.after);
    for Step { path, after, .. } in steps.iter().copied().filter(writes_content) {
        let own_name = store.read(|db| db.file_names(id, path, ChangeId::MAX))?.swap_remove(0);
        let of_earlier_files = [FileName { path: path.clone(), ids: ChangeId::ZERO..own_name.ids.start }];
        let replaced_it =
            |change: &Change| change.from.is_none() && version_of(change.before) == version_of(*after);
        let Some(ending) = store.read(|db| db.last_change_under(id, &of_earlier_files, replaced_it))? else {
            continue;
        };
        let Some(text) = store.read(|db| db.text_in_state(*after))? else { continue };

        let names = store.read(|db| db.file_names(id, path, ending.id))?;
        let authors: Vec<_> = match (FileJournal { store, workspace: id, names: &names }).take()? {
            Some(woven) => woven.weave.authors().collect(),
            None => vec![None; text.lines().count()],
        };
        let written = |change: &Change| change.changes_content() && change.undo_id.is_some();
        if let Some(change) =
            store.read(|db| db.last_change_under(id, std::slice::from_ref(&own_name), written))?
        {
            store.write(|db| db.set_imports(change.id, &imports_of(&authors)))?;
        }
    }
    Ok(())
}

fn imports_of(authors: &[Option<i64>]) -> Vec<Import> {
    let mut imports: Vec<Import> = Vec::new();
    for lines in authors.chunk_by(|a, b| a == b) {
        let start = imports.last().map_or(0, |last| last.lines.end);
        imports.push(Import { lines: start..start + lines.len(), author: lines[0] });
    }
    imports
}
