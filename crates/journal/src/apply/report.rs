//! Says what an apply does to each file, or why it cannot.

use sidebench_error::Result;
use sidebench_store::{ChangeKind, FileState};
use sidebench_text::{Labels, Patch, decode, in_style_of, unified_diff};
use sidebench_workspace::files::{Batch, PathState};
use sidebench_workspace::is_secret;

use super::merging::{self, Target};
use super::planner::ApplyPlan;
use super::request::Sides;
use super::{AppliedFile, Copies};

struct Reporter<'a> {
    copies: Copies<'a>,
    batch: &'a Batch<'a>,
    /// How many more bytes of patches the answer may have.
    patch_room: usize,
}

/// In path order.
pub(super) fn files<'a>(
    copies: Copies<'a>,
    batch: &'a Batch<'a>,
    plans: &[ApplyPlan],
    with_sides: bool,
) -> Result<Vec<AppliedFile>> {
    let mut reporter = Reporter { copies, batch, patch_room: copies.main.settings().max_diff_bytes };
    let mut files = Vec::new();
    for plan in plans.iter().filter(|plan| plan.is_listed()) {
        let mut file = reporter.report(plan)?;
        if file.conflict && with_sides {
            file.sides = reporter.sides(plan)?;
        }
        files.push(file);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

impl Reporter<'_> {
    fn report(&mut self, plan: &ApplyPlan) -> Result<AppliedFile> {
        let ApplyPlan { file, source, destination, now, target, .. } = plan;
        let old = self.bytes_now(plan);
        let runs_own = Target { state: file.now, merged: None };
        let outcome = target.as_ref().unwrap_or(&runs_own);
        let patch = self.patch(plan, old.as_deref(), outcome)?;
        let (added, removed) = patch
            .as_ref()
            .filter(|_| target.is_ok())
            .map_or((0, 0), |patch| (patch.added() as u32, patch.removed() as u32));
        let text = self.shown(plan, patch);
        let (patch, conflict_patch) = if target.is_ok() { (text, None) } else { (String::new(), Some(text)) };
        let mut joined_patch = None;
        if let Some(joined) = target.as_ref().err().and_then(|conflict| conflict.joined.as_ref()) {
            let patch = self.patch(plan, old.as_deref(), joined)?;
            joined_patch = Some(self.shown(plan, patch));
        }
        let from = (source != destination).then(|| source.clone());
        let before = if plan.is_settled { *now } else { file.base };
        let needs_keeping = now.is_some() && (old.is_none() || is_secret(source));
        Ok(AppliedFile {
            kind: match (before, outcome.state) {
                (_, None) => ChangeKind::Deleted,
                (None, _) => ChangeKind::Created,
                _ if from.is_some() => ChangeKind::Moved,
                _ => ChangeKind::Modified,
            },
            path: destination.clone(),
            from,
            merged: outcome.merged.is_some(),
            conflict: target.is_err(),
            reason: target.as_ref().err().map(|conflict| conflict.reason),
            settled: plan.is_settled,
            disk_version: now.filter(|_| target.is_err()).map(|now| now.version),
            conflict_patch,
            joined_patch,
            sides: None,
            patch,
            added,
            removed,
            undoable: !needs_keeping || self.copies.main.files().obstacle_to_keeping(source).is_none(),
            stamp: plan.stamp.clone(),
        })
    }

    /// `None` for a file over `max_file_bytes`.
    fn bytes_now(&self, plan: &ApplyPlan) -> Option<Vec<u8>> {
        if let PathState::File { bytes, .. } = self.batch.peek(&plan.source) { bytes } else { Some(vec![]) }
    }

    fn patch(&self, plan: &ApplyPlan, old: Option<&[u8]>, target: &Target) -> Result<Option<Patch>> {
        let new = match (&target.merged, target.state) {
            (Some(bytes), _) => Some(bytes.clone()),
            (_, Some(after)) if Some(after.version) == plan.now.map(|now| now.version) => {
                old.map(<[u8]>::to_vec)
            }
            (_, Some(after)) => merging::bytes(self.copies.worktree, &plan.file.path, after)?,
            (_, None) => Some(vec![]),
        };
        let (Some(Ok((old, _))), Some(Ok((new, _)))) = (old.map(decode), new.as_deref().map(decode)) else {
            return Ok(None);
        };
        let settings = self.copies.main.settings();
        let labels = Labels {
            before: plan.now.map(|_| plan.source.as_str()),
            after: target.state.map(|_| plan.destination.as_str()),
        };
        Ok((old.len().max(new.len()) <= settings.max_diff_bytes)
            .then(|| unified_diff(&old, &new, labels, settings.diff_context_lines)))
    }

    fn shown(&mut self, plan: &ApplyPlan, patch: Option<Patch>) -> String {
        let text = patch
            .map(|patch| patch.text)
            .filter(|text| !has_secret(plan) && text.len() <= self.patch_room)
            .unwrap_or_default();
        self.patch_room -= text.len();
        text
    }

    fn sides(&self, plan: &ApplyPlan) -> Result<Option<Sides>> {
        let is_file = |state: Option<FileState>| state.is_some_and(|state| !state.is_symlink());
        if has_secret(plan) || !is_file(plan.now) || !is_file(plan.file.now) {
            return Ok(None);
        }
        let text_in = |state| merging::text(self.copies.worktree, &plan.file.path, state);
        let base = match plan.target.as_ref().err().and_then(|conflict| conflict.base.clone()) {
            None => text_in(plan.file.base)?,
            given => given,
        };
        let bytes = self.bytes_now(plan);
        let (Some(base), Some(run), Some(Ok((own, _)))) =
            (base, text_in(plan.file.now)?, bytes.as_deref().map(decode))
        else {
            return Ok(None);
        };
        let [base, run] = [base, run].map(|text| in_style_of(&text, &own).into_owned());
        Ok(Some(Sides { base, run, workspace: own.into_owned() }))
    }
}

fn has_secret(plan: &ApplyPlan) -> bool {
    is_secret(&plan.source) || is_secret(&plan.destination)
}
