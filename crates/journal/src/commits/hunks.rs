//! Relates the hunks of a run's diff to the parts that can be committed.

use std::collections::HashSet;

use sidebench_error::{Code, Error, Result};
use sidebench_store::ChangeId;
use sidebench_text::AtomId;
use sidebench_workspace::Workspace;

use super::work::{Part, PartKind};
use crate::effect::{Effect, hunk_id};
use crate::selection::Selection;

/// What some hunks consist of.
#[derive(Default)]
pub(super) struct Hunks {
    atoms: HashSet<AtomId>,
    /// The changes whose effects other than lines are meant.
    changes: HashSet<ChangeId>,
}

impl Hunks {
    pub(super) fn of_parts<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Self {
        let mut hunks = Self::default();
        for part in parts {
            match part.kind {
                PartKind::Lines { atom, .. } => hunks.atoms.extend(atom),
                _ => hunks.changes.extend(part.change),
            }
        }
        hunks
    }

    pub(super) fn named(workspace: &Workspace, selection: &Selection, ids: &[String]) -> Result<Self> {
        let mut missing = HashSet::<&String>::from_iter(ids);
        let mut named = Self::default();
        for (_, hunk) in hunks_of(workspace, selection)?.into_iter().filter(|(id, _)| missing.remove(id)) {
            named.atoms.extend(hunk.atoms);
            named.changes.extend(hunk.changes);
        }
        match missing.into_iter().min() {
            Some(id) => Err(Error::new(
                Code::NotFound,
                format!("the run has no hunk {id}"),
                "Its diff gives their ids.",
            )),
            None => Ok(named),
        }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        !self.atoms.is_disjoint(&other.atoms) || !self.changes.is_disjoint(&other.changes)
    }
}

/// Each hunk, with its id.
pub(super) fn hunks_of(workspace: &Workspace, selection: &Selection) -> Result<Vec<(String, Hunks)>> {
    let mut all = Vec::new();
    for file in selection.files(workspace)? {
        let newest =
            workspace.store().read(|db| db.changes_under(workspace.id(), &file.names, ChangeId::ZERO, 1))?;
        let changes = || HashSet::from_iter(file.own.iter().map(|change| change.id));
        file.journal(workspace).with_weave(|woven| {
            let effect =
                Effect::of(&file.own, woven.as_deref(), newest.first().and_then(|change| change.after));
            for hunk in effect.hunks() {
                // A file's deletion is shown as the hunks of its lines.
                let changes = if effect.deleted() { changes() } else { HashSet::new() };
                all.push((hunk_id(hunk), Hunks { atoms: hunk.atoms.iter().copied().collect(), changes }));
            }
            all.push((effect.file_hunk_id, Hunks { atoms: HashSet::new(), changes: changes() }));
            Ok(())
        })?;
    }
    Ok(all)
}
