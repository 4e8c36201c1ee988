//! Correcting the record: who made a change, and content that must not be kept.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Author, AuthorKind, Change, ChangeFilter, Db, JournalUpdated};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::PathRequest;

use crate::selection::{change_in, run_in};

const MOST_ANNOUNCED: usize = 100;
/// A save that changed nothing is reported too, and must not take an older change.
const SAVE_HOOK_DELAY: Duration = Duration::from_secs(10);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignRequest {
    pub change_ids: Vec<i64>,
    /// The run that made them. Leave it out if the person did.
    pub run_id: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Assigned {
    /// The changes whose credit was corrected, as they are now.
    pub changes: Vec<Change>,
}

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

/// `person` is the name to credit when no run is given.
pub fn assign(workspace: &Workspace, person: &str, request: &AssignRequest) -> Result<Assigned> {
    workspace.store().write(|db| {
        let run = request.run_id.as_deref().map(|id| run_in(db, workspace, id)).transpose()?;
        let author = run.map_or_else(|| Author::new(AuthorKind::Person, person), |run| run.author());
        credit(db, workspace, &request.change_ids, &author)
    })
}

pub fn saved(workspace: &Workspace, person: &str, request: &PathRequest) -> Result<Assigned> {
    let path = workspace.target_path(&request.path)?;
    workspace.catch_up_fully();
    workspace.store().write(|db| {
        let newest =
            db.changes(workspace.id(), &ChangeFilter { beneath: &path, ..ChangeFilter::default() }, 1)?;
        let is_open_to_claim = |change: &&Change| {
            change.path == path
                && change.credit.is_open_to_claim()
                && change.at.plus(SAVE_HOOK_DELAY) >= db.now
        };
        let ids: Vec<i64> = newest.iter().filter(is_open_to_claim).map(|change| change.id).collect();
        credit(db, workspace, &ids, &Author::new(AuthorKind::Person, person))
    })
}

pub fn forget(workspace: &Workspace, request: &ForgetRequest) -> Result<Forgotten> {
    let path =
        request.path.as_deref().map(|path| workspace.recorded_path(path)).transpose()?.unwrap_or_default();
    // Otherwise the baseline could store what has just been erased.
    workspace.await_baseline();
    let _turn = workspace.take_turn()?;
    let store = workspace.store();
    let mut paths = BTreeSet::from([path.clone()]);
    store.read(|db| {
        let beneath = db.changes(
            workspace.id(),
            &ChangeFilter { beneath: &path, ..ChangeFilter::default() },
            u32::MAX,
        )?;
        for arrival in beneath.iter().filter(|change| change.from.is_some()) {
            let earlier = db.file_history(workspace.id(), &arrival.path, arrival.id + 1)?;
            paths.extend(earlier.into_iter().filter_map(|change| change.from));
        }
        Ok(())
    })?;
    let forgotten = store.forget(workspace.id(), &Vec::from_iter(paths))?;
    let everything = JournalUpdated { root: workspace.root().into(), paths: None, run_id: None };
    store.write(|db| db.emit(Some(workspace.id()), None, &everything))?;
    Ok(Forgotten { forgotten })
}

fn credit(db: &Db, workspace: &Workspace, ids: &[i64], author: &Author) -> Result<Assigned> {
    let mut changes = Vec::new();
    for id in ids {
        let change = change_in(db, workspace, *id)?;
        if change.credit.author.kind == AuthorKind::Sidebench {
            return Err(Error::invalid(
                format!("change {id} is part of an undo"),
                "Its lines keep their first authors already.",
            ));
        }
        db.assign_change(&change, author)?;
        changes.push(change_in(db, workspace, *id)?);
    }
    if !changes.is_empty() {
        announce(db, workspace, &changes, author)?;
    }
    Ok(Assigned { changes })
}

pub(crate) fn announce(db: &Db, workspace: &Workspace, credited: &[Change], author: &Author) -> Result<()> {
    let today = |change| Ok(db.whereabouts(workspace.id(), change)?.0);
    let paths = (credited.len() <= MOST_ANNOUNCED)
        .then(|| credited.iter().map(today).collect::<Result<_>>())
        .transpose()?;
    let updated = JournalUpdated { root: workspace.root().into(), paths, run_id: author.run_id.clone() };
    db.emit(Some(workspace.id()), None, &updated)
}
