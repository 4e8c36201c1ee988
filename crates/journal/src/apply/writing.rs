//! Turns an apply's plans into the stored steps that an undo uses too, so that the next start finishes what a crash cut off.

use std::collections::HashMap;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Applying, Arrival, Cause, FileState, Step, Time, random_hex};
use sidebench_workspace::files::{Batch, PathState};
use sidebench_workspace::is_secret;

use super::Copies;
use super::merging::Target;
use super::planner::ApplyPlan;
use crate::plan::{FilePlan, order};

/// No plan may be a conflict.
pub(super) fn carry_out<'a>(copies: Copies, batch: &'a Batch<'a>, plans: Vec<ApplyPlan>) -> Result<()> {
    let pending = Vec::from_iter(plans.iter().filter(|plan| plan.is_pending()));
    batch.preserve_all(&Vec::from_iter(pending.iter().map(|plan| plan.source.as_str())))?;
    let mut writes = Vec::new();
    for plan in &pending {
        writes.push(file_plan(copies, batch, plan)?.shelved_without_patch(batch)?);
    }
    let mut steps = order(batch, &mut writes);
    if let Some(blocked) = writes.iter().find(|write| !write.reasons().is_empty()) {
        return Err(changed_meanwhile(&blocked.path, "Nothing was written. Apply again."));
    }

    let at_once =
        add_arrivals(&mut steps, &plans, &Applying { author: copies.run.author(), arrivals: vec![] });
    if !plans.is_empty() {
        copies.main.store().write(|db| db.mark_as_applied(&at_once))?;
    }
    let skipped = batch.carry_out(&random_hex::<8>()?.into(), Cause::Apply, &steps)?;
    for write in writes.iter().filter(|write| write.target.is_none() || write.destination.is_some()) {
        batch.remove_new_folders(&write.path, Time(0));
    }
    match skipped.first() {
        Some(first) => {
            Err(changed_meanwhile(&first.step.path, "The other files are applied. Apply again for the rest."))
        }
        None => Ok(()),
    }
}

fn file_plan(Copies { worktree, .. }: Copies, batch: &Batch, plan: &ApplyPlan) -> Result<FilePlan> {
    let looked = batch.peek(&plan.source);
    if looked.state() != plan.now {
        return Err(changed_meanwhile(&plan.source, "Nothing was written. Apply again."));
    }
    // The planner has found that what stands in the way of a new file goes first.
    let mut write =
        FilePlan::new(if plan.now.is_some() { looked } else { PathState::Nothing }, plan.source.clone());
    write.ignore_read_only();
    write.destination = (plan.source != plan.destination).then(|| plan.destination.clone());
    let Ok(Target { state: Some(state), merged }) = &plan.target else {
        (write.target, write.destination) = (None, None);
        return Ok(write);
    };
    // The file keeps the bits of its mode that mean nothing on another machine.
    let mode = write.now.filter(|now| now.portable().mode == state.mode).map_or(state.mode, |now| now.mode);
    let state = FileState { mode, ..*state };
    if plan.now.is_some_and(|now| now.version == state.version && now.is_symlink() == state.is_symlink()) {
        write.target = Some(state);
        return Ok(write);
    }
    let stored =
        worktree.store().read(|db| db.blob(state.version))?.filter(|_| !is_secret(&plan.destination));
    match merged.clone().or(stored) {
        Some(bytes) => write.write(bytes, mode),
        None => write.copy(format!("{}/{}", worktree.root(), plan.file.path), state),
    }
    Ok(write)
}

/// Has each file count as applied with its last step. Gives the files that need none.
fn add_arrivals(steps: &mut [Step], plans: &[ApplyPlan], empty: &Applying) -> Applying {
    let mut last_at = HashMap::new();
    for (index, step) in steps.iter_mut().enumerate() {
        step.applying = Some(empty.clone());
        last_at.insert(step.path.clone(), index);
    }
    let mut at_once = empty.clone();
    for plan in plans {
        let last = last_at.get(&plan.destination).or(last_at.get(&plan.source)).filter(|_| plan.is_pending());
        let applying = last.and_then(|index| steps[*index].applying.as_mut()).unwrap_or(&mut at_once);
        applying.arrivals.extend(plan.file.from.clone().map(|from| Arrival {
            name: Some(from.clone()),
            path: from,
            state: None,
        }));
        applying.arrivals.push(Arrival {
            path: plan.file.path.clone(),
            state: plan.file.now,
            name: Some(plan.destination.clone()),
        });
    }
    at_once
}

fn changed_meanwhile(path: &str, hint: &str) -> Error {
    Error::new(Code::Stale, format!("{path} changed while it was being applied, or cannot be written"), hint)
}
