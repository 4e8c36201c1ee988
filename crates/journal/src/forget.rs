//! Erases content that must not be kept.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{ChangeFilter, JournalUpdated};
use sidebench_workspace::Workspace;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetRequest {
    /// A file, under all the names that it has had, or a folder. The default is the whole workspace.
    pub path: Option<String>,
    /// Erase only the kept files: the earlier bytes of secret, large and ignored files.
    #[serde(default)]
    pub kept: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    /// How many changes lost their content.
    pub forgotten: usize,
    /// The size of the kept files that were erased.
    pub kept_bytes: u64,
}

pub fn forget(workspace: &Workspace, request: &ForgetRequest) -> Result<Forgotten> {
    let path =
        request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?.unwrap_or_default();
    // The first scan must end first, or it could store what has just been erased.
    workspace.recorder().await_baseline();
    let _finished = workspace.files().begin_batch(false)?;
    let _nothing_is_recorded = workspace.files().begin_exclusive_batch();
    let store = workspace.store();
    let mut paths = BTreeSet::from([path.clone()]);
    store.read(|db| {
        let beneath = db.changes(
            workspace.id(),
            &ChangeFilter { beneath: &path, ..ChangeFilter::default() },
            u32::MAX,
        )?;
        for moved in beneath.iter().filter(|change| change.from.is_some()) {
            let earlier = db.file_history(workspace.id(), &moved.path, moved.id.next())?;
            paths.extend(earlier.into_iter().filter_map(|change| change.from));
        }
        Ok(())
    })?;
    let paths = Vec::from_iter(paths);
    let (mut forgotten, kept_bytes) = store.forget_kept_files(workspace.id(), &paths)?;
    if !request.kept {
        forgotten = store.forget(workspace.id(), &paths)?;
    }
    let everything = JournalUpdated { root: workspace.root().into(), paths: None, run_id: None };
    store.write(|db| db.emit(Some(workspace.id()), None, &everything))?;
    Ok(Forgotten { forgotten, kept_bytes })
}
