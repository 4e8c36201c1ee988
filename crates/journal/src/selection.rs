//! Which changes a diff or an undo is about, file by file.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Change, ChangeFilter, Db, Run};
use sidebench_workspace::{Workspace, is_in_vcs_dir};

/// Exactly one of `run_id`, `change_ids` and `undo_id` must be set.
pub(crate) struct Selection<'a> {
    pub(crate) run_id: Option<&'a str>,
    pub(crate) invocation_id: Option<&'a str>,
    pub(crate) change_ids: Option<&'a [i64]>,
    pub(crate) undo_id: Option<&'a str>,
    /// Only these files and folders, under any name that a file has had.
    pub(crate) paths: Option<&'a [String]>,
}

/// A file that some of the selected changes touched.
pub(crate) struct Touched {
    /// Where it is now, or was last.
    pub(crate) path: String,
    /// It was deleted, and another file has since been moved to its name.
    pub(crate) displaced: bool,
    /// Everyone's changes to it, oldest first.
    pub(crate) changes: Vec<Change>,
    pub(crate) selected: BTreeSet<i64>,
}

pub(crate) fn change_in(db: &Db, workspace: &Workspace, id: i64) -> Result<Change> {
    db.change(id)?.filter(|change| change.root == workspace.root()).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("this workspace has no change {id}"),
            "journal::log lists those that are kept.",
        )
    })
}

pub(crate) fn run_in(db: &Db, workspace: &Workspace, id: &str) -> Result<Run> {
    db.run(id)?.filter(|run| run.belongs_to(workspace.id())).ok_or_else(|| {
        Error::new(Code::NotFound, format!("this workspace has no run {id}"), "runs::list gives the ids.")
    })
}

impl Selection<'_> {
    /// In path order.
    pub(crate) fn files(&self, workspace: &Workspace) -> Result<Vec<Touched>> {
        let paths = self
            .paths
            .map(|paths| paths.iter().map(|path| workspace.entry_path(path)).collect::<Result<Vec<_>>>())
            .transpose()?;
        let mut files = workspace.store().read(|db| {
            let mut chosen = self.changes(db, workspace)?;
            // Format 1 recorded the data of version control systems other than git.
            chosen.retain(|change| !change.from.iter().chain([&change.path]).any(is_in_vcs_dir));
            let mut unplaced: HashSet<i64> = chosen.iter().map(|change| change.id).collect();
            let mut files = Vec::new();
            for change in &chosen {
                if unplaced.contains(&change.id) {
                    let (path, taken_at) = db.whereabouts(workspace.id(), change)?;
                    let changes = db.file_history(workspace.id(), &path, taken_at.unwrap_or(i64::MAX))?;
                    let selected =
                        changes.iter().map(|change| change.id).filter(|id| unplaced.remove(id)).collect();
                    files.push(Touched { path, displaced: taken_at.is_some(), changes, selected });
                }
            }
            Ok(files)
        })?;
        if let Some(paths) = paths {
            let is_asked = |name: &String| paths.iter().any(|path| Path::new(name).starts_with(path));
            files.retain(|file| {
                file.changes
                    .iter()
                    .any(|change| is_asked(&change.path) || change.from.as_ref().is_some_and(is_asked))
            });
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn changes(&self, db: &Db, workspace: &Workspace) -> Result<Vec<Change>> {
        let &Self { run_id, invocation_id, undo_id, .. } = self;
        let filtered = || {
            db.changes(
                workspace.id(),
                &ChangeFilter { run_id, invocation_id, undo_id, ..ChangeFilter::default() },
                u32::MAX,
            )
        };
        match (run_id, self.change_ids, undo_id) {
            (Some(id), None, None) => {
                let invocations = db.invocations(&run_in(db, workspace, id)?.id)?;
                match invocation_id.filter(|asked| invocations.iter().all(|each| each.id != *asked)) {
                    Some(asked) => Err(Error::new(
                        Code::NotFound,
                        format!("run {id} has no invocation {asked}"),
                        "runs::get lists them.",
                    )),
                    None => filtered(),
                }
            }
            (None, Some(ids @ [_, ..]), None) if invocation_id.is_none() => {
                ids.iter().map(|id| change_in(db, workspace, *id)).collect()
            }
            (None, None, Some(id)) if invocation_id.is_none() => {
                Some(filtered()?).filter(|changes| !changes.is_empty()).ok_or_else(|| {
                    Error::new(
                        Code::NotFound,
                        format!("this workspace has no undo {id}"),
                        "Use the undo_id that an undo gave.",
                    )
                })
            }
            _ => Err(Error::invalid(
                "it is not clear which changes are meant",
                "Send one of run_id (with or without invocation_id), a change_ids that is not empty, or undo_id.",
            )),
        }
    }
}
