//! Erases content that must not be kept.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{ChangeFilter, JournalUpdated};
use sidebench_workspace::Workspace;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetRequest {
    /// A file, under all the names that it has had, or a folder. The default is the whole workspace.
    pub path: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Forgotten {
    /// How many changes lost their content.
    pub forgotten: usize,
}

pub fn forget(workspace: &Workspace, request: &ForgetRequest) -> Result<Forgotten> {
    let path =
        request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?.unwrap_or_default();
    // The first scan must end first, or it could store what has just been erased.
    workspace.recorder().await_baseline();
    let _turn = workspace.files().begin_batch(false)?;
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
    let forgotten = store.forget(workspace.id(), &Vec::from_iter(paths))?;
    let everything = JournalUpdated { root: workspace.root().into(), paths: None, run_id: None };
    store.write(|db| db.emit(Some(workspace.id()), None, &everything))?;
    Ok(Forgotten { forgotten })
}
