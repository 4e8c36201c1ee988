//! Which changes a diff or an undo is about, file by file.

use std::collections::HashMap;
use std::path::Path;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    AuthorKind, Cause, Change, ChangeFilter, ChangeId, Db, FileName, FileState, InvocationId, Run, RunId,
    UndoId,
};
use sidebench_workspace::{Workspace, is_in_vcs_dir};

use crate::history::own_parts;
use crate::undo::RunWork;
use crate::weaving::FileJournal;

/// Exactly one of `run_id`, `change_ids` and `undo_id` must be set.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub(crate) run_id: Option<&'a RunId>,
    pub(crate) invocation_id: Option<&'a InvocationId>,
    /// These go with `run_id`.
    pub(crate) more_runs: &'a [RunWork],
    pub(crate) change_ids: Option<&'a [ChangeId]>,
    pub(crate) undo_id: Option<&'a UndoId>,
    /// Only these files and folders, under any name that a file has had.
    pub(crate) paths: Option<&'a [String]>,
    pub(crate) scope: Scope,
}

/// Which changes `run_id` stands for.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Own,
    /// In the workspace of a run that has a worktree: those that an apply brought.
    Applied,
    /// There: those that it wrote itself, although it was to stay in its worktree.
    Strayed,
    /// In its worktree: everyone's, since an apply brings them all.
    Everyone,
}

impl Scope {
    fn includes(self, Change { credit, .. }: &Change) -> bool {
        match self {
            Self::Own => true,
            Self::Applied => credit.cause == Cause::Apply,
            Self::Strayed => credit.cause != Cause::Apply,
            Self::Everyone => credit.author.kind != AuthorKind::Sidebench,
        }
    }
}

/// A file that some of the selected changes touched.
pub(crate) struct Touched {
    /// Where it is now, or was last.
    pub(crate) path: String,
    /// The file was deleted, and another has since been moved to its name.
    pub(crate) displaced: bool,
    pub(crate) names: Vec<FileName>,
    /// The selected changes, without what git brought. Oldest first.
    pub(crate) own: Vec<Change>,
}

impl Touched {
    /// Set if the last of the changes was to a file that the recorder does not follow. It says whether that was a folder.
    pub(crate) fn unwatched(&self) -> Option<bool> {
        let last = self.own.last().filter(|last| last.is_unwatched)?;
        Some(last.before.or(last.after).is_some_and(FileState::is_folder))
    }

    pub(crate) fn journal<'a>(&'a self, workspace: &'a Workspace) -> FileJournal<'a> {
        FileJournal { store: workspace.store(), workspace: workspace.id(), names: &self.names }
    }
}

pub(crate) fn change_in(db: &Db, workspace: &Workspace, id: ChangeId) -> Result<Change> {
    db.change(id)?.filter(|change| change.root == workspace.root()).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("this workspace has no change {id}"),
            "journal::log lists those that are kept.",
        )
        .for_people("It may be older than the history that is kept.")
    })
}

pub(crate) fn run_in(db: &Db, workspace: &Workspace, id: &RunId) -> Result<Run> {
    db.run(id)?.filter(|run| run.belongs_to(workspace.id())).ok_or_else(|| {
        Error::new(Code::NotFound, format!("this workspace has no run {id}"), "runs::list gives the ids.")
            .for_people("`sidebench runs` lists them.")
    })
}

pub(crate) fn entry_paths(workspace: &Workspace, paths: Option<&[String]>) -> Result<Option<Vec<String>>> {
    paths.map(|paths| paths.iter().map(|path| workspace.entry_path(path)).collect()).transpose()
}

impl Selection<'_> {
    /// The selected files, in path order.
    pub(crate) fn files(&self, workspace: &Workspace) -> Result<Vec<Touched>> {
        let paths = entry_paths(workspace, self.paths)?;
        let mut files = workspace.store().read(|db| {
            let mut chosen = self.changes(db, workspace, paths.as_deref())?;
            for RunWork { run_id, invocation_id } in self.more_runs {
                let more = Selection { run_id: Some(run_id), invocation_id: invocation_id.as_ref(), ..*self };
                chosen.extend(more.changes(db, workspace, paths.as_deref())?);
            }
            // Format 1 recorded the data of version control systems other than git.
            chosen.retain(|change| {
                change.is_unwatched || !change.from.iter().chain([&change.path]).any(is_in_vcs_dir)
            });
            chosen.retain(|change| self.scope.includes(change));
            chosen.sort_by_key(|change| change.id);
            chosen.dedup_by_key(|change| change.id);
            let mut files: Vec<Touched> = Vec::new();
            // For each name, the files that have had it.
            let mut holders: HashMap<String, Vec<usize>> = HashMap::new();
            for change in &chosen {
                let holds_it = |at: &&usize| files[**at].names.iter().any(|name| name.holds(change));
                if let Some(at) = holders.get(&change.path).into_iter().flatten().find(holds_it).copied() {
                    files[at].own.extend(own_parts(change));
                    continue;
                }
                let (path, taken_at) = db.whereabouts(workspace.id(), change)?;
                let names = db.file_names(workspace.id(), &path, taken_at.unwrap_or(ChangeId::MAX))?;
                // When a file is moved onto an existing one, the replacement of that one is the first half of the move.
                if taken_at.is_some()
                    && db
                        .changes_under(workspace.id(), &names, ChangeId::ZERO, 1)?
                        .iter()
                        .any(|last| last.after.is_some())
                {
                    continue;
                }
                for name in &names {
                    holders.entry(name.path.clone()).or_default().push(files.len());
                }
                files.push(Touched { path, displaced: taken_at.is_some(), names, own: own_parts(change) });
            }
            Ok(files)
        })?;
        if let Some(paths) = paths {
            let is_asked = |name: &FileName| paths.iter().any(|path| Path::new(&name.path).starts_with(path));
            files.retain(|file| file.names.iter().any(is_asked));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// With `paths`, the changes to other files may be left out.
    fn changes(&self, db: &Db, workspace: &Workspace, paths: Option<&[String]>) -> Result<Vec<Change>> {
        let &Self { run_id, invocation_id, undo_id, .. } = self;
        let by_run = run_id.filter(|_| self.scope != Scope::Everyone);
        let filter = ChangeFilter { run_id: by_run, invocation_id, undo_id, ..ChangeFilter::default() };
        match (run_id, self.change_ids, undo_id) {
            (Some(id), None, None) => {
                let invocations = db.invocations(&run_in(db, workspace, id)?.id)?;
                match invocation_id.filter(|asked| invocations.iter().all(|each| each.id != **asked)) {
                    Some(asked) => Err(Error::new(
                        Code::NotFound,
                        format!("run {id} has no invocation {asked}"),
                        "runs::get lists them.",
                    ).only_for_programs()),
                    None => filtered(db, workspace, filter, paths),
                }
            }
            (None, Some(ids @ [_, ..]), None) if invocation_id.is_none() => {
                ids.iter().map(|id| change_in(db, workspace, *id)).collect()
            }
            (None, None, Some(id)) if invocation_id.is_none() => {
                if db.changes(workspace.id(), &filter, 1)?.is_empty() {
                    let message = format!("this workspace has no undo {id}");
                    return Err(Error::new(Code::NotFound, message, "Use the undo_id that an undo gave.").for_people("It may be older than the history that is kept, or have been in a worktree that is gone."));
                }
                filtered(db, workspace, filter, paths)
            }
            _ => Err(Error::invalid(
                "it is not clear which changes are meant",
                "Send one of run_id (with or without invocation_id), a change_ids that is not empty, or undo_id.",
            ).for_people("Name a run, some changes or an undo.")),
        }
    }
}

/// With `paths`, only the changes under a name that one of those files has had.
fn filtered(
    db: &Db,
    workspace: &Workspace,
    filter: ChangeFilter,
    paths: Option<&[String]>,
) -> Result<Vec<Change>> {
    let Some(paths) = paths else { return db.changes(workspace.id(), &filter, u32::MAX) };
    let mut changes = Vec::new();
    for beneath in &db.names_linked_by_moves(workspace.id(), paths)? {
        changes.extend(db.changes(workspace.id(), &ChangeFilter { beneath, ..filter }, u32::MAX)?);
    }
    Ok(changes)
}
