//! Takes out of the workspace what an undo takes out of a worktree, as far as that had been applied, and what
//! the run wrote there itself.

use std::collections::HashMap;

use sidebench_error::Result;
use sidebench_store::{Cause, ChangeFilter, FileState};
use sidebench_text::{decode, in_style_of, reconcile};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Batch, PathState};

use super::plan_files;
use super::request::UndoRequest;
use crate::apply::{applied_bases, name_today};
use crate::earlier::Earlier;
use crate::effect::Effect;
use crate::history::version_of;
use crate::plan::{FilePlan, KeptReason};
use crate::selection::{Scope, Selection, Touched};

/// The plans for the workspace `main` that match these plans for its worktree.
pub(super) fn plans(
    (worktree, worktree_batch): (&Workspace, &Batch),
    (main, batch): (&Workspace, &Batch),
    request: &UndoRequest,
    in_worktree: &[FilePlan],
) -> Result<Vec<FilePlan>> {
    let store = main.store();
    if let Some(undo_id) = request.undo_id.as_ref() {
        let filter = ChangeFilter { undo_id: Some(undo_id), ..ChangeFilter::default() };
        if store.read(|db| db.changes(main.id(), &filter, 1))?.is_empty() {
            return Ok(vec![]);
        }
        return plan_files(main, batch, request, &request.selection().files(main)?);
    }
    let mut plans = applied_plans((worktree, worktree_batch), (main, batch), request, in_worktree)?;
    if request.run_id.is_some() && request.hunk_ids.is_none() {
        let strayed = Selection { scope: Scope::Strayed, ..request.selection() }.files(main)?;
        let planned: HashMap<String, usize> =
            plans.iter().enumerate().map(|(at, plan)| (plan.path.clone(), at)).collect();
        for stray in plan_files(main, batch, request, &strayed)? {
            match planned.get(&stray.path).map(|at| &mut plans[*at]) {
                // Two plans cannot start from the same bytes.
                Some(plan) if stray.changes_the_file() => plan.hold_back(KeptReason::ChangedSince),
                Some(_) => {}
                None => plans.push(stray),
            }
        }
    }
    Ok(plans)
}

fn applied_plans(
    (worktree, worktree_batch): (&Workspace, &Batch),
    (main, batch): (&Workspace, &Batch),
    request: &UndoRequest,
    in_worktree: &[FilePlan],
) -> Result<Vec<FilePlan>> {
    let Some(origin) = worktree.origin() else { return Ok(vec![]) };
    let run = main.store().read(|db| db.stored_run(&origin.run_id))?;
    let bases = applied_bases(Some(main), worktree, &run)?;
    if bases.is_empty() {
        return Ok(vec![]);
    }
    let arrived =
        Selection { run_id: Some(&run.id), scope: Scope::Applied, ..Selection::default() }.files(main)?;
    let arrived: HashMap<&String, &Touched> =
        arrived.iter().filter(|file| !file.displaced).map(|file| (&file.path, file)).collect();
    let mut plans = Vec::new();
    for there in in_worktree.iter().filter(|plan| plan.changes_the_file() && !plan.is_unwatched) {
        let name = name_today(main, &run, &there.path)?;
        let file = arrived.get(&name).or(arrived.get(&there.path));
        let (Some(applied), Some(file)) = (bases.get(&there.path), file) else { continue };
        // Changes are numbered across workspaces, so one with a higher id than the last apply was not applied.
        if !file
            .own
            .iter()
            .any(|change| change.credit.cause == Cause::Apply && change.id > there.first_change)
        {
            continue;
        }
        let mut plan = FilePlan::new(batch.preserve(&file.path)?, file.path.clone());
        follow(main, file, (there, worktree_batch), *applied, request.force, &mut plan)?;
        if plan.is_concerned() {
            plans.push(plan.shelved(batch, &main.settings())?);
        }
    }
    Ok(plans)
}

/// Plans the same undo for the workspace's file as `there` does for the worktree's. `applied` is the worktree's state
/// at the last apply.
fn follow(
    main: &Workspace,
    file: &Touched,
    (there, worktree_batch): (&FilePlan, &Batch),
    applied: Option<FileState>,
    force: bool,
    plan: &mut FilePlan,
) -> Result<()> {
    plan.stageable = file.own.iter().map(|change| change.version).collect();
    plan.reverts = file.journal(main).with_weave(|woven| {
        let effect = Effect::of(&file.own, woven.as_deref(), plan.now);
        Ok(effect.hunks().iter().map(|hunk| hunk.atoms.clone()).collect())
    })?;
    plan.destination =
        there.destination.clone().filter(|_| plan.path == there.path && there.target.is_some());
    let text =
        |bytes: Option<&[u8]>| decode(bytes?).ok().map(|(text, encoding)| (text.into_owned(), encoding));
    let applied_text = main.store().read(|db| db.text_in_state(applied))?.filter(|_| applied.is_some());
    let bytes_there = match worktree_batch.peek(&there.path) {
        PathState::File { state, bytes, .. } if Some(state) == there.now => bytes,
        _ => None,
    };
    let new_bytes =
        there.target.map(|target| worktree_batch.shelf().get(target.version)).transpose()?.flatten();
    let texts = (
        text(bytes_there.as_deref()),
        text(new_bytes.as_deref()),
        applied_text,
        text(plan.bytes.as_deref()),
        plan.now,
    );
    if let (Some((before, _)), Some((after, _)), Some(applied), Some((current, encoding)), Some(now)) = texts
    {
        let without = reconcile(&before, &after, &applied).text;
        let merged = reconcile(&applied, &in_style_of(&without, &current), &current);
        if !merged.clashes.is_empty() && !force {
            plan.hold_back(KeptReason::ChangedSince);
        } else if merged.text != current {
            plan.any_taken = true;
            match encoding.encode(&merged.text) {
                Ok(bytes) => plan.write(bytes, now.mode),
                Err(_) => plan.give_up(KeptReason::NotWritable),
            }
        }
    } else if version_of(there.target) != version_of(there.now)
        && version_of(there.target) != version_of(plan.now)
    {
        if version_of(plan.now) != version_of(applied) && !force || plan.is_blocked {
            plan.hold_back(KeptReason::ChangedSince);
            return Ok(());
        }
        plan.any_taken = true;
        match (there.target, new_bytes) {
            (None, _) => plan.remove(),
            (Some(target), Some(bytes)) => plan.write(bytes, target.mode),
            // A kept file belongs to one workspace, so the one that the apply replaced here comes back.
            (Some(target), None) => {
                let replacing =
                    file.own.iter().find(|change| version_of(change.before) == Some(target.version));
                plan.holds_a_secret = there.holds_a_secret;
                match replacing.map(|change| Earlier::of(main, change)).transpose()?.flatten() {
                    Some(earlier) => plan.bring_back(earlier, target),
                    None => plan.give_up(KeptReason::NotStored),
                }
            }
        }
    }
    if let (Some(was), Some(is), Some(target)) = (there.now, there.target, &mut plan.target)
        && was.mode != is.mode
        && target.mode == was.mode
    {
        target.mode = is.mode;
        plan.any_taken = true;
    }
    Ok(())
}
