//! Leaves alone the kept files that a program has open, and brings a SQLite database back whole or not at all.

use std::collections::{BTreeMap, HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::Time;
use sidebench_workspace::files::Batch;
use sidebench_workspace::{Workspace, database_names};

use crate::plan::{FilePlan, KeptReason};

/// `since` is when the work that is taken back began. A database's file that is newer and has no plan is someone else's.
pub(crate) fn hold_back_unsafe(
    workspace: &Workspace,
    batch: &Batch,
    plans: &mut Vec<FilePlan>,
    since: Time,
    force: bool,
) -> Result<()> {
    let databases = databases(workspace, plans);
    let is_at_risk = |plan: &FilePlan| plan.is_whole_file() && plan.now.is_some() && plan.changes_the_file();
    if databases.is_empty() && !plans.iter().any(is_at_risk) {
        return Ok(());
    }
    let in_use = workspace.files().in_use();
    for plan in plans.iter_mut().filter(|plan| is_at_risk(plan) && in_use.contains(&plan.path)) {
        plan.give_up_all(KeptReason::InUse);
    }
    for (names, members) in databases {
        let mut reasons: Vec<KeptReason> =
            members.iter().flat_map(|at| plans[*at].reasons().to_vec()).collect();
        if names.iter().any(|name| in_use.contains(name)) {
            reasons.push(KeptReason::InUse);
        }
        let planned: HashSet<&String> = members.iter().map(|at| &plans[*at].path).collect();
        let foreign: Vec<&String> =
            names.iter().filter(|name| !planned.contains(name) && is_newer(workspace, name, since)).collect();
        // A newer log can be removed, but the database that went with the earlier one is not kept.
        if !foreign.is_empty() && (!force || foreign[0] == &names[0]) {
            reasons.push(KeptReason::ChangedSince);
        }
        for reason in &reasons {
            for at in &members {
                plans[*at].give_up_all(*reason);
            }
        }
        for name in foreign.into_iter().filter(|_| reasons.is_empty()) {
            let mut plan = FilePlan::look(workspace, batch, name.clone(), Some(false))?;
            plan.remove();
            plan.any_taken = true;
            plans.push(plan);
        }
    }
    Ok(())
}

/// SQLite builds `-shm` anew, and an empty log holds nothing.
fn is_newer(workspace: &Workspace, name: &str, since: Time) -> bool {
    !name.ends_with("-shm")
        && workspace.files().size_and_time(name).is_some_and(|(size, time)| size > 0 && time > since)
}

/// The names of each database that the plans would change, with the indexes of its plans.
fn databases(workspace: &Workspace, plans: &[FilePlan]) -> BTreeMap<[String; 4], Vec<usize>> {
    let mut groups: HashMap<[String; 4], Vec<usize>> = HashMap::new();
    for (at, plan) in plans.iter().enumerate().filter(|(_, plan)| plan.destination.is_none()) {
        groups.entry(database_names(&plan.path)).or_default().push(at);
    }
    let mut found = BTreeMap::new();
    for (names, members) in groups {
        let is_database = match members.iter().map(|at| &plans[*at]).find(|plan| plan.path == names[0]) {
            Some(plan) => plan.is_database(workspace),
            None => workspace.files().is_database(&names[0], None),
        };
        if is_database && members.iter().any(|at| plans[*at].changes_the_file()) {
            found.insert(names, members);
        }
    }
    found
}
