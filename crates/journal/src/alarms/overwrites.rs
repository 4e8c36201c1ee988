//! Finds the lines that a program dropped by writing from an old copy of a file.

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Change, ChangeId, ChangeKind, Db, HeadMark, WorkspaceId};
use sidebench_text::{adds_own_lines, lost_lines};
use sidebench_workspace::views::{Agent, VERSIONS_TRIED};

use super::Dropped;
use crate::stale::{Overwrite, cut_at_head, without_detours};

pub(super) fn find(db: &Db, workspace: WorkspaceId, change: &Change) -> Result<Option<Dropped>> {
    let author = &change.credit.author;
    if change.summary.removed == 0 || change.from.is_some() {
        return Ok(None);
    }
    // The person's editor is an outside program, and taking back their own typing is no loss.
    let is_unnamed = |kind| matches!(kind, AuthorKind::Outside | AuthorKind::Ambiguous);
    let is_own = |other: &Change| {
        other.credit.author.is_same_as(author)
            || author.kind != AuthorKind::Run && is_unnamed(other.credit.author.kind)
    };
    let mut earlier = db.changes_at(workspace, &change.path, ChangeId::ALL, VERSIONS_TRIED)?;
    // A checkout raises no alarm, and what was in the file before one is not expected after it.
    earlier.truncate(
        earlier.iter().position(|other| other.head_mark == Some(HeadMark::Other)).unwrap_or(earlier.len()),
    );
    earlier.retain(|other| other.id < change.id);
    if earlier.iter().all(is_own) {
        return Ok(None);
    }
    let Some(write) = Overwrite::of(db, change)? else { return Ok(None) };
    let view = match &author.run_id {
        Some(id) => {
            // A change does not say which of the run's subagents made it. The last to look at the file is the likeliest.
            let subagent = db.last_subagent_to_view(workspace, &change.path, id)?;
            let agent = Agent { subagent: subagent.as_deref(), ..Agent::new(workspace, id.as_str()) };
            agent.view(db, &change.path, change.id, &write.current)?
        }
        None => None,
    };
    // Each base to try, with whether the writer was there to copy it.
    let mut bases = Vec::new();
    match view {
        Some(view) => {
            let view = cut_at_head(db, &view, |how| how == HeadMark::Other)?.unwrap_or(view);
            bases.push((write.base_in(db, &view)?, true));
        }
        // Nothing shows that whoever deleted the file had not seen those lines.
        None if change.kind == ChangeKind::Deleted => {}
        None => {
            let began =
                author.invocation_id.as_ref().map(|id| db.invocation_start(id)).transpose()?.flatten();
            let meanwhile = earlier.partition_point(|other| began.is_some_and(|began| other.at >= began));
            bases.extend(
                write.closest_base(db, change, &earlier[..meanwhile], is_own, true)?.map(|base| (base, true)),
            );
            // What the person saved is not likely to be retyped in a program that Sidebench knows nothing of.
            let is_anothers_save =
                author.kind == AuthorKind::Outside && earlier[0].credit.author.kind == AuthorKind::Person;
            // A run that redoes work which was taken back before it began makes a second attempt, and copies nothing.
            if author.kind == AuthorKind::Run {
                earlier = without_detours(earlier.into_iter().rev());
                earlier.reverse();
            }
            bases.extend(
                write.closest_base(db, change, &earlier, is_own, false)?.map(|base| (base, is_anothers_save)),
            );
        }
    }
    let is_a_command = matches!(author.kind, AuthorKind::Run | AuthorKind::Ambiguous);
    for (base, may_hold_a_copy) in bases {
        let lost = lost_lines(&base, &write.current, &write.written, may_hold_a_copy);
        if !lost.is_empty() && (is_a_command || adds_own_lines(&base, &write.current, &write.written)) {
            return Ok(Some(Dropped {
                lines: lost.into_iter().map(str::to_owned).collect(),
                base: Some(base),
            }));
        }
    }
    Ok(None)
}
