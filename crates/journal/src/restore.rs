//! Puts back the lines of others that a write from an old copy of a file dropped.

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::Result;
use sidebench_store::{Cause, Change, ChangeKind, Db};
use sidebench_text::{decode, in_style_of, mend, reconcile};
use sidebench_workspace::Workspace;

use crate::history::changes_content;
use crate::plan::{FilePlan, Outcome, Reason, Undone, carry_out};
use crate::selection::change_in;
use crate::stale::Overwrite;
use crate::views::text_of;
use crate::{UndoRequest, undo};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    /// The change that dropped the lines.
    pub change_id: i64,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
}

pub fn restore(
    workspace: &Workspace,
    &RestoreRequest { change_id, dry_run }: &RestoreRequest,
) -> Result<Undone> {
    let store = workspace.store();
    let change = store.read(|db| change_in(db, workspace, change_id))?;
    let is_deleted = change.kind == ChangeKind::Deleted;
    if is_deleted && store.read(|db| db.known_file(workspace.id(), &change.path))?.is_none() {
        return undo(
            workspace,
            &UndoRequest {
                change_ids: Some(vec![change_id]),
                dry_run,
                include_inferred: true,
                ..UndoRequest::default()
            },
        );
    }
    let cause = (!dry_run).then_some(Cause::Restore);
    let Some(write) = store.read(|db| Overwrite::of(db, &change))? else {
        return plan_for(workspace, &change, cause, |plan| {
            if changes_content(&change) {
                plan.hold_back(Reason::NotStored);
            }
        });
    };
    let Some(base) = store.read(|db| base_of(db, workspace, &change, &write))? else {
        return plan_for(workspace, &change, cause, |_| {});
    };
    // A file that was deleted and made anew is merged as if it had been overwritten.
    let write = if is_deleted { Overwrite { written: base.clone(), ..write } } else { write };
    let mended = mend(&base, &write.current, &write.written);
    let done = plan_for(workspace, &change, cause, |plan| {
        if mended.text != write.written {
            carry_over(plan, &write, &mended.text);
        }
        if !mended.clashes.is_empty() {
            plan.hold_back(Reason::ChangedSince);
        }
    })?;
    if !dry_run && done.files.iter().all(|file| file.changed || file.outcome == Outcome::Reverted) {
        store.write(|db| {
            db.withdraw(workspace.id(), |item| item.base.is_some() && item.change_id == Some(change_id))
        })?;
    }
    Ok(done)
}

/// Makes the file what it would be now, had `change` written `mended` instead.
pub(crate) fn put_back(
    workspace: &Workspace,
    change: &Change,
    write: &Overwrite,
    mended: &str,
    cause: Option<Cause>,
) -> Result<Undone> {
    plan_for(workspace, change, cause, |plan| carry_over(plan, write, mended))
}

/// The base that an attention item found, or else the closest earlier version.
fn base_of(db: &Db, workspace: &Workspace, change: &Change, write: &Overwrite) -> Result<Option<String>> {
    let items = db.attention_items(Some(workspace.id()))?;
    if let Some(base) =
        items.iter().filter(|item| item.cause.change_id == Some(change.id)).find_map(|item| item.cause.base)
    {
        return text_of(db, base);
    }
    let mut earlier = db.file_history(workspace.id(), &change.path, change.id)?;
    earlier.reverse();
    // Whoever asks for a restore believes that the write was stale, so the current version loses a tie.
    write.closest_base(db, &earlier, |other| other.credit.author.is_surely(&change.credit.author), true)
}

fn plan_for(
    workspace: &Workspace,
    change: &Change,
    cause: Option<Cause>,
    decide: impl FnOnce(&mut FilePlan),
) -> Result<Undone> {
    let turn = workspace.take_turn()?;
    let (path, taken_at) = workspace.store().read(|db| db.whereabouts(workspace.id(), change))?;
    let mut plan =
        if taken_at.is_some() { FilePlan::displaced(path) } else { FilePlan::new(turn.secure(&path)?, path) };
    plan.repairs = Some(change.id);
    decide(&mut plan);
    carry_out(workspace, &turn, Vec::from_iter(plan.is_concerned().then_some(plan)), cause, None)
}

/// Carries a repair over to the file as it is now, where later work comes first.
fn carry_over(plan: &mut FilePlan, write: &Overwrite, mended: &str) {
    let current = plan.bytes.as_deref().and_then(|bytes| decode(bytes).ok());
    let (Some((current, _)), Some(now)) = (current, plan.now.filter(|now| !now.is_symlink())) else {
        return plan.hold_back(Reason::ChangedSince);
    };
    // The line ends and the encoding that the stale write replaced come back with the lines.
    let carried = reconcile(&write.written, &in_style_of(&current, mended), mended);
    plan.any_taken = carried.clashes.is_empty() || carried.text != current;
    let mut encoded = write.encodings.iter().map(|encoding| encoding.encode(&carried.text));
    match encoded.find_map(Result::ok) {
        Some(bytes) => plan.write(bytes, now.mode),
        None => plan.give_up(Reason::NotWritable),
    }
    if !carried.clashes.is_empty() {
        plan.hold_back(Reason::ChangedSince);
    }
}
