//! Whether agents may be started in a workspace, and from a definition that lies in it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{AuthorKind, Change, Time};
use sidebench_workspace::Workspace;

/// When the workspace was last trusted. A store that cannot be read trusts nothing.
pub fn granted_at(workspace: &Workspace) -> Option<Time> {
    let all = workspace.store().read(|db| db.trusted()).ok()?;
    all.into_iter().find(|trust| trust.root == workspace.main_root()).map(|trust| trust.granted_at)
}

pub(crate) fn require(workspace: &Workspace) -> Result<Time> {
    granted_at(workspace).ok_or_else(|| {
        untrusted(format!(
            "{} is not trusted yet. Agents load settings and hooks from the folder that they start in, and those can run any program",
            workspace.main_root()
        ))
    })
}

/// Refuses a file of the workspace that a run may have changed since the person last trusted it.
pub(crate) fn require_approved(workspace: &Workspace, file: &Path) -> Result<()> {
    let granted_at = require(workspace)?;
    let shown = workspace.entry_path(&file.to_string_lossy())?;
    workspace.catch_up_fully();
    for path in [workspace.target_path(&shown)?, shown.clone()] {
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
            let mut history = db.file_history(workspace.id(), &path, i64::MAX)?;
            history.retain(|change| change.at > granted_at);
            let is_a_runs = |change: &&Change| {
                matches!(change.credit.author.kind, AuthorKind::Run | AuthorKind::Ambiguous)
            };
            match (history.iter().find(is_a_runs), history.last()) {
                (Some(change), _) => Ok(Some(change.credit.author.name.clone())),
                (None, Some(last))
                    if last.credit.author.kind == AuthorKind::Person && last.at >= changed_at =>
                {
                    Ok(None)
                }
                // The file is ignored, or nothing says who wrote it. A run's background job may have.
                _ if changed_at > granted_at => db.run_at_work(workspace.id(), changed_at),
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

fn untrusted(message: String) -> Error {
    Error::new(Code::Untrusted, message, "If you trust what is in the folder, run `sidebench trust` there.")
}
