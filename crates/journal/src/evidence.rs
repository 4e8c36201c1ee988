//! Takes the evidence that arrives after its change was recorded. [`sidebench_attribution`] decides what it means.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_attribution::{CommandSpan, EditCall, RecentChange, Texts};
use sidebench_error::{Error, Result};
use sidebench_store::{
    Author, AuthorKind, Change, ChangeFilter, ChangeId, Db, Evidence, JournalUpdated, RunId,
};
use sidebench_workspace::Workspace;

use crate::selection::{change_in, run_in};

/// How many of a file's newest changes one tool call or save is compared with.
pub(crate) const CHANGES_COMPARED: u32 = 16;
/// Past this many changes, the event does not list their paths.
const MOST_ANNOUNCED: usize = 100;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AssignRequest {
    pub change_ids: Vec<ChangeId>,
    /// The run that made them. Leave it out if the person did.
    pub run_id: Option<RunId>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Assigned {
    /// The changes whose credit was corrected, as they are now.
    pub changes: Vec<Change>,
}

/// `person` is the name to credit when no run is given.
pub fn assign(workspace: &Workspace, person: &str, request: &AssignRequest) -> Result<Assigned> {
    workspace.store().write(|db| {
        let author = match &request.run_id {
            Some(id) => run_in(db, workspace, id)?.author(),
            None => Author::person(person),
        };
        let mut changes = Vec::new();
        for id in &request.change_ids {
            let change = change_in(db, workspace, *id)?;
            if change.credit.author.kind == AuthorKind::Sidebench {
                let message = format!("change {id} is part of an undo");
                return Err(Error::invalid(message, "Its lines keep their first authors already."));
            }
            changes.push(db.add_evidence(&change, false, &Evidence::Assigned(author.clone()))?);
        }
        announce(db, workspace, &changes, &author)?;
        Ok(Assigned { changes })
    })
}

/// Credits the change to `path` that a finished edit call made, and gives it.
///
/// No change up to `after` is the call's. The caller has caught up.
pub fn report_edit(
    workspace: &Workspace,
    path: &str,
    after: ChangeId,
    call: &EditCall,
) -> Result<Option<Change>> {
    let store = workspace.store();
    let changes = store
        .read(|db| db.changes_at(workspace.id(), path, after.next()..ChangeId::MAX, CHANGES_COMPARED))?;
    let mut recent = Vec::new();
    for change in &changes {
        let texts = store.read(|db| texts_of(db, change))?;
        recent.push(RecentChange { credit: &change.credit, recorded_at: change.at, texts });
    }
    let Some((index, evidence)) = call.find_change(&recent) else { return Ok(None) };
    store.write(|db| {
        let change = db.add_evidence(&changes[index], index == 0, &evidence)?;
        announce(db, workspace, std::slice::from_ref(&change), call.author)?;
        Ok(change.credit.author.is_same_as(call.author).then_some(change))
    })
}

fn texts_of(db: &Db, change: &Change) -> Result<Option<Texts>> {
    if change.summary.omitted.is_some() {
        return Ok(None);
    }
    // A move or a change of mode has the same text on both sides, whether or not that is stored.
    if !change.changes_content() {
        return Ok(Some(Texts { before: String::new(), after: String::new() }));
    }
    let sides = db.text_in_state(change.before)?.zip(db.text_in_state(change.after)?);
    Ok(sides.map(|(before, after)| Texts { before, after }))
}

/// Adds a command as evidence to the changes after `after` whose path it `may_have_written`. Gives those that are now
/// credited to its run. The caller has caught up.
pub fn report_command(
    workspace: &Workspace,
    span: CommandSpan,
    after: ChangeId,
    may_have_written: impl Fn(&str) -> bool,
) -> Result<Vec<Change>> {
    let store = workspace.store();
    let filter = ChangeFilter { after: Some(after), ..ChangeFilter::default() };
    let author = span.author.clone();
    let evidence = Evidence::Command(span);
    let mut own = Vec::new();
    let mut to_revise = Vec::new();
    let mut later_paths = HashSet::new();
    for change in store.read(|db| db.changes(workspace.id(), &filter, u32::MAX))? {
        let is_newest = later_paths.insert(change.path.clone());
        if !may_have_written(&change.path) {
            continue;
        }
        let credit = change.credit_with(is_newest, &evidence);
        if credit.is_by_command() && credit.author.is_same_as(&author) {
            own.push(change.clone());
        }
        if credit != change.credit {
            to_revise.push((change, is_newest));
        }
    }
    if !to_revise.is_empty() {
        store.write(|db| {
            let mut revised = Vec::new();
            for (change, is_newest) in &to_revise {
                revised.push(db.add_evidence(change, *is_newest, &evidence)?);
            }
            announce(db, workspace, &revised, &author)
        })?;
    }
    Ok(own)
}

pub(crate) fn announce(db: &Db, workspace: &Workspace, changes: &[Change], author: &Author) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut paths = None;
    if changes.len() <= MOST_ANNOUNCED {
        let paths = paths.insert(BTreeSet::new());
        for change in changes {
            paths.insert(db.whereabouts(workspace.id(), change)?.0);
        }
    }
    let updated = JournalUpdated { root: workspace.root().into(), paths, run_id: author.run_id.clone() };
    db.emit(Some(workspace.id()), None, &updated)
}
