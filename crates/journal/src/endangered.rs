//! Finds others' uncommitted work that a run's git command would take, before it runs.

use std::path::Path;

use sidebench_error::Result;
use sidebench_shell::Taking;
use sidebench_store::{Author, Endangered, Run};
use sidebench_workspace::{Extent, Workspace};

use crate::sweep::find_moved_lines;
use crate::uncommitted::{Owner, owners};

/// This many entries are enough to decide on, so no more are looked for.
const MOST_ENDANGERED: usize = 50;
/// How many files' content is asked of git at once.
const BATCH: usize = 200;

/// Adds to `found`. `folder` is where git runs, and is absolute.
pub fn find_endangered(
    workspace: &Workspace,
    run: &Run,
    taking: &Taking,
    folder: &Path,
    found: &mut Vec<Endangered>,
) -> Result<()> {
    workspace.recorder().catch_up(Extent::Workspace);
    find_moved_lines(workspace);
    let git = workspace.git();
    let taken = git.taken_by(taking, folder)?;
    let mut note = |path: &str, owners: Vec<Owner>| {
        let is_own_workspace = workspace.id() == run.work_workspace();
        let path = if is_own_workspace || path.starts_with('/') {
            path.into()
        } else {
            format!("{}/{path}", workspace.root())
        };
        // What a copy started with is still in the workspace that it was made from.
        let older = workspace.origin().is_none().then(Author::outside);
        for author in owners.into_iter().filter_map(|owner| owner.or(older.clone())) {
            let is_listed = found.iter().any(|it| {
                it.path == path && it.author.name == author.name && it.author.run_id == author.run_id
            });
            if !author.is_same_as(&run.author()) && !is_listed && found.len() < MOST_ENDANGERED {
                found.push(Endangered { path: path.clone(), author });
            }
        }
        found.len() < MOST_ENDANGERED
    };
    for path in &taken.beyond {
        note(path, vec![None]);
    }
    for paths in taken.unignored.chunks(BATCH) {
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        let mut bases = git.committed_content(&paths);
        if taken.spares_index {
            // A file with a conflict has no one version in the index.
            bases.extend(git.staged_content(&paths).into_iter().filter(|(_, content)| content.is_some()));
        }
        for path in paths {
            if !note(path, owners(workspace, path, bases.remove(path).flatten())?) {
                return Ok(());
            }
        }
    }
    // Nothing records who writes an ignored file, so one that is younger than the run is taken to be its own.
    for file in taken.ignored.iter().filter(|file| file.born_at < Some(run.created_at)) {
        note(&file.path, vec![None]);
    }
    Ok(())
}
