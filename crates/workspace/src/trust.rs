//! Whether agents may be started in a workspace, and whether a definition or an extension that lies in it may be used.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{AuthorKind, Change, ChangeId, Time};

use crate::{Extent, Workspace};

/// When the workspace was last trusted. A store that cannot be read trusts nothing.
pub fn granted_at(workspace: &Workspace) -> Option<Time> {
    let all = workspace.store().read(|db| db.trusted()).ok()?;
    all.into_iter().find(|trust| trust.root == workspace.main_root()).map(|trust| trust.granted_at)
}

pub fn require(workspace: &Workspace) -> Result<Time> {
    granted_at(workspace).ok_or_else(|| {
        untrusted(format!(
            "{} is not trusted yet. Agents load settings and hooks from the folder that they start in, and those can run any program",
            workspace.main_root()
        ))
    })
}

/// Refuses files of the workspace that a run may have changed since the person last trusted it. For a file that
/// `is_data`, only a change that is credited to a run counts.
pub fn require_approved(
    workspace: &Workspace,
    files: &[PathBuf],
    is_data: impl Fn(&Path) -> bool,
) -> Result<()> {
    let granted_at = require(workspace)?;
    if !files.is_empty() {
        workspace.recorder().catch_up(Extent::Workspace);
    }
    for file in files {
        require_unchanged(workspace, file, granted_at, is_data(file))?;
    }
    Ok(())
}

fn require_unchanged(workspace: &Workspace, file: &Path, granted_at: Time, is_data: bool) -> Result<()> {
    let shown = workspace.entry_path(&file.to_string_lossy())?;
    for path in BTreeSet::from([workspace.recorded_path(&shown)?, shown.clone()]) {
        // Moving a folder into place leaves the times of its files as they were. Only the journal would show it.
        let is_recorded = workspace.store().read(|db| db.known_file(workspace.id(), &path))?.is_some();
        let parts = Path::new(&path)
            .ancestors()
            .filter(|part| !part.as_os_str().is_empty())
            .take(if is_recorded { 1 } else { usize::MAX });
        let changed_at = |part| {
            std::fs::symlink_metadata(Path::new(workspace.root()).join(part))
                .map(|it| Time(it.ctime() * 1000 + it.ctime_nsec() / 1_000_000))
        };
        let changed_at = parts
            .map(changed_at)
            .try_fold(Time(0), |latest, time| time.map(|time| time.max(latest)))
            .about(&path)?;
        let suspect = workspace.store().read(|db| {
            let mut history = db.file_history(workspace.id(), &path, ChangeId::MAX)?;
            history.retain(|change| change.at > granted_at);
            // What a run brings in with git is nobody's edit, but the run chose it.
            let run_behind = |change: &Change| match change.credit.author.kind {
                AuthorKind::Run | AuthorKind::Ambiguous => Some(change.credit.author.name.clone()),
                _ => change.head_move.as_ref()?.run_name.clone(),
            };
            match (history.iter().find_map(run_behind), history.last()) {
                (Some(run), _) => Ok(Some(run)),
                (None, Some(last))
                    if last.credit.author.kind == AuthorKind::Person && last.at >= changed_at =>
                {
                    Ok(None)
                }
                // The file is ignored, or nothing says who wrote it. A run's background job may have.
                _ if changed_at > granted_at && !is_data => db.run_at_work(workspace.id(), changed_at),
                _ => Ok(None),
            }
        })?;
        if let Some(run) = suspect {
            return Err(untrusted(format!(
                "{shown} was changed while the run {run:?} was at work, and needs your approval"
            )));
        }
    }
    Ok(())
}

pub fn untrusted(message: String) -> Error {
    Error::new(Code::Untrusted, message, "If you trust what is in the folder, run `sidebench trust` there.")
}
