//! Puts back the lines of others that a write from an old copy of a file dropped.

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::Result;
use sidebench_store::{Cause, Change, ChangeKind, Db};
use sidebench_text::{Region, decode, edits, merge, split_lines};
use sidebench_workspace::Workspace;

use crate::history::{changes_content, stored_text};
use crate::plan::{FilePlan, Reason, Undone, carry_out};
use crate::selection::change_in;
use crate::{UndoRequest, undo};

/// How many earlier versions are tried as the copy that the writer started from.
const VERSIONS_TRIED: usize = 100;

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
    if change.kind == ChangeKind::Deleted {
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
    let turn = workspace.take_turn()?;
    let (path, taken_at) = store.read(|db| db.whereabouts(workspace.id(), &change))?;
    let mut plan =
        if taken_at.is_some() { FilePlan::displaced(path) } else { FilePlan::new(turn.secure(&path)?, path) };
    let earlier = store.read(|db| db.file_history(workspace.id(), &change.path, change.id))?;
    match store.read(|db| Ok(stored_text(db, change.before)?.zip(stored_text(db, change.after)?)))? {
        _ if !changes_content(&change) => {}
        Some((before, written)) if change.summary.omitted.is_none() => {
            if let Some(base) = store.read(|db| stale_base(db, &change, &earlier, &before, &written))? {
                // Where both changed one line, the earlier edit stays.
                let (repaired, is_clean) = merge_preferring_first(&base, &before, &written);
                if repaired != written {
                    put_back(&mut plan, &written, &repaired);
                }
                if !is_clean {
                    plan.hold_back(Reason::ChangedSince);
                }
            }
        }
        _ => plan.hold_back(Reason::NotStored),
    }
    let plans = Vec::from_iter(plan.is_concerned().then_some(plan));
    carry_out(workspace, &turn, plans, (!dry_run).then_some(Cause::Restore), None)
}

/// The earlier version that is closest to what was written, unless that is the one that it replaced.
fn stale_base(
    db: &Db,
    change: &Change,
    earlier: &[Change],
    before: &str,
    written: &str,
) -> Result<Option<String>> {
    let written = split_lines(written);
    let distance = |text: &str| {
        edits(&split_lines(text), &written).iter().map(|edit| edit.old.len() + edit.new.len()).sum::<usize>()
    };
    // Whoever asks for a restore believes that the write was stale, so the current version loses a tie.
    let (mut closest, mut least) = (None, distance(before) + 1);
    let mut others_wrote = false;
    for other in earlier.iter().rev().filter(|other| changes_content(other)).take(VERSIONS_TRIED) {
        others_wrote |= !other.credit.author.is_surely(&change.credit.author);
        let was_seen = other.before.is_some() || other.kind == ChangeKind::Created;
        let Some(text) = stored_text(db, other.before)?.filter(|_| was_seen) else { break };
        let distance = distance(&text);
        if others_wrote && distance < least {
            (closest, least) = (Some(text), distance);
        }
    }
    Ok(closest)
}

/// Carries the repair over to the file as it is now, where later work comes first.
fn put_back(plan: &mut FilePlan, written: &str, repaired: &str) {
    let current = plan.bytes.as_deref().and_then(|bytes| decode(bytes).ok());
    let (Some((current, encoding)), Some(now)) = (current, plan.now.filter(|now| !now.is_symlink())) else {
        return plan.hold_back(Reason::ChangedSince);
    };
    let (text, is_clean) = merge_preferring_first(written, &current, repaired);
    plan.any_taken = is_clean || text != current;
    match encoding.encode(&text) {
        Ok(bytes) => plan.write(bytes, now.mode),
        Err(_) => plan.give_up(Reason::NotWritable),
    }
    if !is_clean {
        plan.hold_back(Reason::ChangedSince);
    }
}

/// The merged text, and whether it has all of both sides. Insertions at one place are both kept.
fn merge_preferring_first(base: &str, first: &str, second: &str) -> (String, bool) {
    let (mut text, mut has_both) = (String::new(), true);
    for region in merge(base, first, second).regions {
        match region {
            Region::Merged { text: merged } => text += &merged,
            Region::Conflict { base, mine, theirs } if base.is_empty() => {
                let shared: usize = split_lines(&mine)
                    .iter()
                    .zip(split_lines(&theirs))
                    .map_while(|(a, b)| (*a == b).then_some(b.len()))
                    .sum();
                let gap = if mine.ends_with('\n') || shared == theirs.len() { "" } else { "\n" };
                text.extend([&mine, gap, &theirs[shared..]]);
            }
            Region::Conflict { mine, .. } => (text, has_both) = (text + &mine, false),
        }
    }
    (text, has_both)
}
