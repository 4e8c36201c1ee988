//! Works out how much of a worktree counts as applied: what is in the workspace, or was changed there after it arrived.

use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{Blob, ChangeId, FileState, Moment, Run};
use sidebench_text::{AtomId, HunkState, in_style_of, reconcile};
use sidebench_workspace::Workspace;

use crate::diff::net_file;
use crate::selection::{Scope, Selection, Touched};
use crate::stale::Overwrite;

/// For each file of the worktree that has been applied, the state in which the workspace has it.
pub(crate) fn applied_bases(
    main: Option<&Workspace>,
    worktree: &Workspace,
    run: &Run,
) -> Result<HashMap<String, Option<FileState>>> {
    let mut bases = worktree.store().read(|db| db.bases(worktree.id(), Moment::Applied))?;
    let Some(main) = main.filter(|_| !bases.is_empty()) else { return Ok(bases) };
    let settings = main.settings();
    let mut taken_back: HashMap<String, (&Touched, bool)> = HashMap::new();
    let files =
        Selection { run_id: Some(&run.id), scope: Scope::Applied, ..Selection::default() }.files(main)?;
    for file in &files {
        let Some(net) = net_file(main, file, &settings, false)? else { continue };
        let is_all = net
            .hunks
            .iter()
            .all(|hunk| hunk.is_wiped || matches!(hunk.state, HunkState::Undone | HunkState::Elsewhere));
        if is_all || net.hunks.iter().any(|hunk| hunk.state == HunkState::Undone) {
            let names = file.own.iter().flat_map(|change| change.from.iter().chain([&change.path]));
            taken_back.extend(names.map(|name| (name.clone(), (file, is_all))));
        }
    }
    if taken_back.is_empty() {
        return Ok(bases);
    }
    for (path, state) in std::mem::take(&mut bases) {
        // The file was applied under the name that it had in the workspace by then.
        match taken_back.get(&path).or(taken_back.get(&name_today(main, run, &path)?)) {
            Some((_, true)) => {}
            Some((file, false)) => _ = bases.insert(path, without_undone_hunks(main, file, state)?),
            None => _ = bases.insert(path, state),
        }
    }
    Ok(bases)
}

/// The workspace's names for the files that have been applied.
pub(super) fn applied_paths(main: &Workspace, worktree: &Workspace, run: &Run) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for path in worktree.store().read(|db| db.bases(worktree.id(), Moment::Applied))?.into_keys() {
        paths.extend([name_today(main, run, &path)?, path]);
    }
    Ok(paths)
}

/// What the workspace calls the file that had this name when the worktree was copied.
pub(crate) fn name_today(main: &Workspace, run: &Run, name: &str) -> Result<String> {
    let since = run.worktree.as_ref().map_or(ChangeId::ZERO, |worktree| worktree.start_change);
    main.store().read(|db| db.whereabouts_since(main.id(), name, since)).map(|(path, _)| path)
}

/// The `applied` state, after each undo and redo of the run's hunks in the workspace since.
fn without_undone_hunks(
    main: &Workspace,
    file: &Touched,
    applied: Option<FileState>,
) -> Result<Option<FileState>> {
    let store = main.store();
    let (Some(state), Some((mut text, encoding))) = (applied, store.read(|db| db.decoded_in_state(applied))?)
    else {
        return Ok(applied);
    };
    let mut concerned: HashSet<ChangeId> = file.own.iter().map(|change| change.id).collect();
    let last_apply = file.own.last().map_or(ChangeId::ZERO, |change| change.id);
    for change in
        store.read(|db| db.changes_under(main.id(), &file.names, last_apply, u32::MAX))?.iter().rev()
    {
        if change.reverts.iter().flatten().any(|AtomId(reverted, _)| concerned.contains(&ChangeId(*reverted)))
            && let Some(undo) = store.read(|db| Overwrite::of(db, change))?
        {
            concerned.insert(change.id);
            text = reconcile(&undo.current, &in_style_of(&undo.written, &text), &text).text;
        }
    }
    let Ok(bytes) = encoding.encode(&text) else { return Ok(applied) };
    let blob = Blob::new(&bytes)?;
    if !store.read(|db| db.has_fresh_blob(blob.version))? {
        store.write(|db| db.put_blob(&blob))?;
    }
    Ok(Some(FileState { version: blob.version, ..state }))
}
