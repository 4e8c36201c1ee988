//! The files that differ from HEAD, each with its history and with the file of HEAD's that it started from.

use std::collections::{BTreeMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{Change, ChangeId, FileName};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::PathState;
use sidebench_workspace::git::{AgainstHead, GitEntry};

pub(super) struct Differing {
    pub(super) path: String,
    /// The mode that git would record now, if it tracks the file.
    pub(super) tracked_mode: Option<u32>,
    /// Where HEAD has it, and as what.
    pub(super) head: Option<(String, GitEntry)>,
    /// It was moved from there, and another file has taken that name.
    pub(super) leaves_a_successor: bool,
    pub(super) history: Vec<Change>,
    pub(super) names: Vec<FileName>,
}

/// In path order. A file that was moved is listed once, under its new name.
pub(super) fn with_histories(
    workspace: &Workspace,
    listed: &BTreeMap<String, AgainstHead>,
) -> Result<Vec<Differing>> {
    let id = workspace.id();
    let is_gone = |path: &str| matches!(workspace.files().peek(path), PathState::Nothing);
    let mut files = Vec::new();
    let mut moved_from = HashSet::new();
    for (path, against) in listed {
        // The person has taken it out of the index, and git ignores it.
        if against.mode.is_none()
            && !against.is_untracked
            && matches!(workspace.files().peek(path), PathState::File { .. })
        {
            continue;
        }
        let (history, names) = workspace.store().read(|db| {
            Ok((db.file_history(id, path, ChangeId::MAX)?, db.file_names(id, path, ChangeId::MAX)?))
        })?;
        let mut earlier_names = history
            .iter()
            .rev()
            .filter_map(|change| change.from.as_ref())
            .filter(|name| !moved_from.contains(*name));
        let head = match &against.head {
            Some(entry) => Some((path.clone(), entry.clone())),
            None => earlier_names.find_map(|name| Some((name.clone(), listed.get(name)?.head.clone()?))),
        };
        let from = head.as_ref().map(|(from, _)| from).filter(|from| *from != path);
        let leaves_a_successor = from.is_some_and(|from| !is_gone(from));
        moved_from.extend(from.filter(|_| !leaves_a_successor).cloned());
        files.push(Differing {
            path: path.clone(),
            tracked_mode: against.mode,
            head,
            leaves_a_successor,
            history,
            names,
        });
    }
    files.retain(|file| !moved_from.contains(&file.path));
    Ok(files)
}
