//! Puts back the lines of others that a write from an old copy of a file dropped, or the files that a run destroyed.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{
    AttentionItem, AttentionKind, Cause, Change, ChangeId, ChangeKind, Db, Version, random_hex,
};
use sidebench_text::{decode, in_style_of, mend, reconcile};
use sidebench_workspace::files::Batch;
use sidebench_workspace::{Extent, Workspace};

use crate::alarms::destroyed::own_changes;
use crate::plan::{FilePlan, KeptReason, Outcome, Undone, Writing, carry_out};
use crate::selection::{Scope, Selection, change_in};
use crate::stale::Overwrite;
use crate::undo::plan_files;
use crate::{UndoRequest, sweep};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    /// The change that dropped the lines, or the one that a `destroyed` or `left_worktree` item names.
    pub change_id: ChangeId,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// If the change is the one that an attention item names, it restores all the files of that item.
pub fn restore(
    workspace: &Workspace,
    &RestoreRequest { change_id, dry_run }: &RestoreRequest,
) -> Result<Undone> {
    let store = workspace.store();
    let id = workspace.id();
    let named = store.read(|db| change_in(db, workspace, change_id))?;
    workspace.recorder().catch_up(Extent::Workspace);
    sweep(workspace)?;
    let items = store.read(|db| db.attention_items(Some(id)))?;
    let has_strayed = |item: &AttentionItem| {
        item.cause.kind == AttentionKind::LeftWorktree && item.cause.change_id == Some(change_id)
    };
    if items.iter().any(has_strayed) {
        let run_id = named.credit.author.run_id.as_ref();
        let files = Selection { run_id, scope: Scope::Strayed, ..Selection::default() }.files(workspace)?;
        return take_back(workspace, files.into_iter().flat_map(|file| file.own).collect(), dry_run);
    }
    let is_named = |item: &&AttentionItem| {
        item.cause.kind == AttentionKind::Destroyed && item.cause.change_id == Some(change_id)
    };
    // If both kinds of item name the change, the one for dropped lines may cover more files.
    let is_ambiguous = items.iter().filter(|item| item.cause.change_id == Some(change_id)).count() > 1;
    if let Some(item) = items.iter().find(is_named).filter(|item| !is_ambiguous || item.cause.paths.len() > 1)
    {
        return bring_back(workspace, &item.id, dry_run);
    }
    let mut losses = store.read(|db| db.losses(id))?;
    let item_id = losses.iter().find(|loss| loss.change_id == change_id).map(|loss| loss.item_id.clone());
    losses.retain(|loss| {
        Some(&loss.item_id) == item_id.as_ref() && (loss.is_open || loss.change_id == change_id)
    });
    if losses.first().is_none_or(|first| first.change_id != change_id) {
        losses.retain(|loss| loss.change_id == change_id);
    }

    let batch = workspace.files().begin_batch(dry_run)?;
    let mut plans: Vec<FilePlan> = Vec::new();
    let mut restored = Vec::new();
    if losses.is_empty() {
        plans.extend(plan_restore(workspace, &batch, &named, None)?);
    }
    let mut planned = HashSet::new();
    // A second loss in one file stays open, since its plan would start from the same bytes.
    for loss in losses.iter().filter(|loss| planned.insert(&loss.path)) {
        let change = store.read(|db| change_in(db, workspace, loss.change_id))?;
        plans.extend(plan_restore(workspace, &batch, &change, loss.base)?);
        restored.push(loss);
    }
    let writing = Writing {
        id: random_hex::<8>()?.into(),
        cause: (!dry_run).then_some(Cause::Restore),
        made_since: None,
    };
    let done = carry_out(workspace, &batch, plans, &writing)?;
    let untouched = done.files.iter().filter(|file| !file.changed && file.outcome != Outcome::Reverted);
    let failed: HashSet<&String> = untouched.map(|file| &file.path).collect();
    if let Some(item_id) = item_id.filter(|_| !dry_run) {
        store.write(|db| {
            let settled = restored.iter().filter(|loss| !failed.contains(&loss.path));
            for loss in settled {
                db.set_loss_open(loss.change_id, false)?;
            }
            db.refresh_item(&item_id)
        })?;
    }
    Ok(done)
}

/// Takes back the changes of a `destroyed` item, and leaves the run's other work. The item goes with the next sweep.
fn bring_back(workspace: &Workspace, item_id: &str, dry_run: bool) -> Result<Undone> {
    let mut changes = Vec::new();
    for change in workspace.store().read(|db| db.open_destructions(item_id))? {
        changes.extend(workspace.store().read(|db| own_changes(db, workspace.id(), &change))?);
    }
    take_back(workspace, changes, dry_run)
}

fn take_back(workspace: &Workspace, changes: Vec<Change>, dry_run: bool) -> Result<Undone> {
    let batch = workspace.files().begin_batch(dry_run)?;
    let request = UndoRequest {
        change_ids: Some(changes.iter().map(|change| change.id).collect()),
        include_inferred: true,
        ..UndoRequest::default()
    };
    let mut plans = plan_files(workspace, &batch, &request, &request.selection().files(workspace)?)?;
    for plan in &mut plans {
        plan.stageable.clear();
    }
    let writing = Writing {
        id: random_hex::<8>()?.into(),
        cause: (!dry_run).then_some(Cause::Restore),
        made_since: None,
    };
    carry_out(workspace, &batch, plans, &writing)
}

/// `base` is the text that the change started from, if an attention item has found that.
fn plan_restore(
    workspace: &Workspace,
    batch: &Batch,
    change: &Change,
    base: Option<Version>,
) -> Result<Option<FilePlan>> {
    let store = workspace.store();
    let is_deleted = change.kind == ChangeKind::Deleted;
    let write = store.read(|db| Overwrite::of(db, change))?;
    let is_gone = is_deleted && store.read(|db| db.known_file(workspace.id(), &change.path))?.is_none();
    if is_gone || write.is_none() && change.changes_content() {
        let request = UndoRequest {
            change_ids: Some(vec![change.id]),
            include_inferred: true,
            ..UndoRequest::default()
        };
        let mut plan = plan_files(workspace, batch, &request, &request.selection().files(workspace)?)?.pop();
        if let Some(plan) = &mut plan {
            plan.stageable.clear();
        }
        return Ok(plan);
    }
    let Some(write) = write else { return Ok(None) };
    let base = store
        .read(|db| base.map_or_else(|| closest_base(db, workspace, change, &write), |base| db.text(base)))?;
    let Some(base) = base else { return Ok(None) };
    // A file that was deleted and made anew is merged as if it had been overwritten.
    let write = if is_deleted { Overwrite { written: base.clone(), ..write } } else { write };
    let mended = mend(&base, &write.current, &write.written);
    let mut plan = plan_for(workspace, batch, change)?;
    if mended.text != write.written {
        carry_over(&mut plan, &write, &mended.text);
    }
    if !mended.clashes.is_empty() {
        plan.hold_back(KeptReason::ChangedSince);
    }
    plan.is_concerned().then(|| plan.shelved(batch, &workspace.settings())).transpose()
}

/// Repairs a stale write: makes the file what it would be now, had `change` written `mended` instead.
pub(crate) fn put_back(
    workspace: &Workspace,
    change: &Change,
    write: &Overwrite,
    mended: &str,
) -> Result<Undone> {
    let batch = workspace.files().begin_batch(false)?;
    let mut plan = plan_for(workspace, &batch, change)?;
    carry_over(&mut plan, write, mended);
    let plan = plan.shelved(&batch, &workspace.settings())?;
    let writing = Writing { id: random_hex::<8>()?.into(), cause: Some(Cause::Repair), made_since: None };
    carry_out(workspace, &batch, Vec::from_iter(plan.is_concerned().then_some(plan)), &writing)
}

fn closest_base(
    db: &Db,
    workspace: &Workspace,
    change: &Change,
    write: &Overwrite,
) -> Result<Option<String>> {
    let mut earlier = db.file_history(workspace.id(), &change.path, change.id)?;
    earlier.reverse();
    // Whoever asks for a restore believes that the write was stale, so an earlier base wins a tie with the current
    // version.
    write.closest_base(
        db,
        change,
        &earlier,
        |other| other.credit.author.is_same_as(&change.credit.author),
        true,
    )
}

fn plan_for(workspace: &Workspace, batch: &Batch, change: &Change) -> Result<FilePlan> {
    let (path, taken_at) = workspace.store().read(|db| db.whereabouts(workspace.id(), change))?;
    let mut plan = if taken_at.is_some() {
        FilePlan::displaced(path, false)
    } else {
        FilePlan::new(batch.preserve(&path)?, path)
    };
    plan.repairs = Some(change.id);
    Ok(plan)
}

/// Carries a repair over to the file as it is now, where later work comes first.
fn carry_over(plan: &mut FilePlan, write: &Overwrite, mended: &str) {
    let current = plan.bytes.as_deref().and_then(|bytes| decode(bytes).ok());
    let (Some((current, _)), Some(now)) = (current, plan.now.filter(|now| !now.is_symlink())) else {
        return plan.hold_back(KeptReason::ChangedSince);
    };
    // The line ends and the encoding that the stale write replaced come back with the lines.
    let carried = reconcile(&write.written, &in_style_of(&current, mended), mended);
    plan.any_taken = carried.clashes.is_empty() || carried.text != current;
    let mut encoded = write.encodings.iter().map(|encoding| encoding.encode(&carried.text));
    match encoded.find_map(Result::ok) {
        Some(bytes) => plan.write(bytes, now.mode),
        None => plan.give_up(KeptReason::NotWritable),
    }
    if !carried.clashes.is_empty() {
        plan.hold_back(KeptReason::ChangedSince);
    }
}
