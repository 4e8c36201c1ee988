//! Finds others' uncommitted work that a run's git command wiped, however old that work is.

use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Cause, Certainty, Change, ChangeId, Omitted, Version};
use sidebench_text::{decode, dropped_lines, in_style_of};
use sidebench_workspace::Workspace;

use super::Dropped;
use crate::history::own_parts;
use crate::stale::Overwrite;
use crate::weaving::FileJournal;

/// Gives what was wiped, by the id of the change.
pub(super) fn find(workspace: &Workspace, changes: &[&Change]) -> Result<HashMap<ChangeId, Dropped>> {
    let changes: Vec<&Change> = changes.iter().copied().filter(may_be_gits).collect();
    let mut found = HashMap::new();
    let paths: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
    let in_head = workspace.git().committed_content(&paths);
    for change in changes {
        let Some(committed) = in_head.get(change.path.as_str()).cloned() else { continue };
        // What git brought starts from the committed content, so a part before that is the wipe.
        let Some(part) = own_parts(change).into_iter().next().filter(|part| part.before == change.before)
        else {
            continue;
        };
        let is_reset = !change.git_steps.is_empty()
            || committed.as_deref().map(Version::of).is_some_and(|it| Some(it) == change.version);
        if is_reset || change.credit.cause == Cause::Git {
            found.extend(wiped_by(workspace, &part, committed)?.map(|dropped| (change.id, dropped)));
        }
    }
    Ok(found)
}

/// Whether a run's git command may have made the change.
fn may_be_gits(change: &&Change) -> bool {
    let credit = &change.credit;
    matches!(credit.author.kind, AuthorKind::Run | AuthorKind::Ambiguous)
        && (credit.cause == Cause::Git
            || credit.certainty == Certainty::Inferred
            || !change.git_steps.is_empty())
        && change.before.is_some()
        && change.from.is_none()
        && change.changes_content()
        && matches!(change.summary.omitted, None | Some(Omitted::Binary))
}

fn wiped_by(workspace: &Workspace, change: &Change, committed: Option<Vec<u8>>) -> Result<Option<Dropped>> {
    let store = workspace.store();
    let id = workspace.id();
    let author = &change.credit.author;
    let Some(write) = store.read(|db| Overwrite::of(db, change))? else {
        let previous = store.read(|db| db.changes_at(id, &change.path, ChangeId::ZERO..change.id, 1))?;
        let is_others = previous
            .iter()
            .all(|previou| !previou.credit.author.is_same_as(author) && previou.head_mark.is_none());
        let is_committed = committed.as_deref().map(Version::of) == change.before.map(|state| state.version);
        return Ok((is_others && !is_committed).then(|| Dropped { base: None, lines: vec![] }));
    };
    let base = match change.git_steps.first() {
        Some(step) => store.read(|db| db.text_in_state(step.before))?,
        // HEAD may have moved on since a stash.
        None if change.stash.is_some() => Some(write.written.clone()),
        None => decode(&committed.unwrap_or_default())
            .ok()
            .map(|(text, _)| in_style_of(&text, &write.current).into_owned()),
    };
    let Some(base) = base else { return Ok(None) };
    let mut lines = dropped_lines(&base, &write.current, &write.written);
    if lines.is_empty() {
        return Ok(None);
    }
    let names = store.read(|db| db.names_since(id, &change.path, change.id))?;
    FileJournal { store, workspace: id, names: &names }.with_weave(|woven| {
        let Some(woven) = woven else { return Ok(()) };
        let is_own = |by: Option<i64>| {
            by.and_then(|id| woven.authors.get(&ChangeId(id))).is_some_and(|it| it.author.is_same_as(author))
        };
        let removed = woven.weave.removed_by(change.id.0).into_iter().filter(|(_, by)| !is_own(*by));
        let others: HashSet<&str> = removed.flat_map(|(line, _)| line.lines()).collect();
        lines.retain(|line| others.contains(line));
        Ok(())
    })?;
    let lines: Vec<String> = lines.into_iter().map(str::to_owned).collect();
    Ok((!lines.is_empty()).then_some(Dropped { base: Some(base), lines }))
}
