//! Works out, for each file of the worktree, where it is in the workspace and what it is to become there.

use std::collections::HashSet;
use std::path::Path;

use sidebench_error::{Error, Result};
use sidebench_store::{ChangeId, FileState, Version};
use sidebench_text::{decode, with_line_ends_of};
use sidebench_workspace::files::{Batch, PathState, too_large};
use sidebench_workspace::is_secret;

use super::merging::{self, Conflict, Target};
use super::unapplied::Unapplied;
use super::{ApplyRequest, ConflictReason, Copies, Settlement, Side};

pub(super) struct ApplyPlan {
    pub(super) file: Unapplied,
    /// The file's path in the workspace now. `destination` is its path afterwards.
    pub(super) source: String,
    pub(super) destination: String,
    pub(super) now: Option<FileState>,
    pub(super) target: Result<Target, Conflict>,
    pub(super) is_settled: bool,
    pub(super) stamp: String,
}

impl ApplyPlan {
    /// Whether it changes the workspace's file, or cannot.
    pub(super) fn is_pending(&self) -> bool {
        !self.target.as_ref().is_ok_and(|target| target.state == self.now) || self.source != self.destination
    }

    /// `other_branch` is the workspace's, if the run did not start on that.
    pub(super) fn set_stamp(&mut self, other_branch: Option<&str>) {
        let inputs = (&self.source, &self.destination, self.file.base, self.file.now, self.now, other_branch);
        self.stamp = Version::of(format!("{inputs:?}").as_bytes()).to_string()[..16].into();
    }

    pub(super) fn is_listed(&self) -> bool {
        self.is_pending() || self.is_settled
    }
}

pub(super) struct Planner<'a> {
    copies: Copies<'a>,
    batch: &'a Batch<'a>,
    /// The names that the run deleted or moved away.
    vacated: HashSet<String>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(copies: Copies<'a>, batch: &'a Batch<'a>, files: &[Unapplied]) -> Self {
        let vacated =
            files.iter().filter_map(|file| file.from.as_ref().or(file.now.is_none().then_some(&file.path)));
        Self { copies, batch, vacated: vacated.cloned().collect() }
    }

    pub(super) fn plan(&self, file: Unapplied) -> Result<ApplyPlan> {
        let Copies { main, worktree, run } = self.copies;
        let earlier = file.from.as_ref().unwrap_or(&file.path);
        let mut source = earlier.clone();
        let mut looked = self.batch.peek(earlier);
        if file.base.is_some() && looked.state().is_none() {
            let since = run.worktree.as_ref().map_or(ChangeId::ZERO, |worktree| worktree.start_change);
            let (moved_to, displaced) =
                main.store().read(|db| db.whereabouts_since(main.id(), earlier, since))?;
            if displaced.is_none() {
                (looked, source) = (self.batch.peek(&moved_to), moved_to);
            }
        }
        let destination = if file.from.is_some() { file.path.clone() } else { source.clone() };
        let mut target = merging::target(worktree, &file, &looked)?;
        if file.from.is_some() && source != *earlier && source != destination {
            target = Err(ConflictReason::BothMoved.into());
        }
        let now = looked.state();
        let mut plan =
            ApplyPlan { file, source, destination, now, target, is_settled: false, stamp: String::new() };
        self.check_room(&mut plan);
        Ok(plan)
    }

    /// Decides the conflicts for which the request has an answer.
    pub(super) fn settle(&self, plans: &mut [ApplyPlan], request: &ApplyRequest) -> Result<()> {
        for settlement in &request.settlements {
            let path = self.copies.entry_path(&settlement.path)?;
            let is_meant = |plan: &&mut ApplyPlan| {
                plan.target.is_err() && (plan.destination == path || plan.source == path)
            };
            let plan = plans.iter_mut().find(is_meant).ok_or_else(|| {
                Error::invalid(
                    format!("{path} is not in conflict"),
                    "Settle only files that a preview lists as conflicts.",
                )
            })?;
            plan.target = Ok(self.settled_target(plan, settlement)?);
            if settlement.keep == Some(Side::Workspace) {
                plan.destination = plan.source.clone();
            }
            plan.is_settled = true;
            self.check_room(plan);
        }
        for plan in plans.iter_mut().filter(|_| request.join) {
            if let Some(joined) = plan.target.as_mut().err().and_then(|conflict| conflict.joined.take()) {
                (plan.target, plan.is_settled) = (Ok(joined), true);
                self.check_room(plan);
            }
        }
        Ok(())
    }

    fn settled_target(&self, plan: &ApplyPlan, settlement: &Settlement) -> Result<Target> {
        match (settlement.keep, &settlement.content) {
            (Some(Side::Workspace), None) => Ok(Target { state: plan.now, merged: None }),
            (Some(Side::Run), None) => Ok(Target { state: plan.file.now, merged: None }),
            (None, Some(content)) => self.target_with_text(plan, content),
            _ => Err(Error::invalid(
                format!("the settlement of {} is not clear", plan.destination),
                "Send one of keep and content.",
            )
            .only_for_programs()),
        }
    }

    /// As in a save, the text gets the encoding and the line ends of the workspace's file.
    fn target_with_text(&self, plan: &ApplyPlan, content: &str) -> Result<Target> {
        let path = &plan.destination;
        let refused =
            || Error::invalid(format!("{path} cannot be settled with a text"), "Keep one side's file.");
        let PathState::File { state, bytes: Some(bytes), .. } = self.batch.peek(&plan.source) else {
            return Err(refused());
        };
        if state.is_symlink() || is_secret(&plan.source) || is_secret(path) {
            return Err(refused());
        }
        let limit = self.copies.main.settings().max_file_bytes;
        if content.len() > limit {
            return Err(too_large(&format!("the new text of {path}"), limit));
        }
        let (current, encoding) = decode(&bytes).map_err(|_| refused())?;
        let bytes = encoding.encode(&with_line_ends_of(content, &current)).map_err(|_| refused())?;
        Ok(Target {
            state: Some(FileState { version: Version::of(&bytes), ..state.portable() }),
            merged: Some(bytes),
        })
    }

    fn check_room(&self, plan: &mut ApplyPlan) {
        let is_written = plan.target.as_ref().is_ok_and(|target| target.state.is_some());
        if is_written
            && (plan.destination != plan.source || plan.now.is_none())
            && !self.has_room_for(&plan.destination)
        {
            (plan.target, plan.is_settled) = (Err(ConflictReason::PathTaken.into()), false);
        }
    }

    fn has_room_for(&self, path: &str) -> bool {
        let folders =
            Path::new(path).ancestors().skip(1).filter_map(Path::to_str).filter(|it| !it.is_empty());
        if let Some(file) = folders.filter(|folder| self.batch.peek(folder).state().is_some()).last() {
            return self.vacated.contains(file);
        }
        match self.batch.peek(path) {
            PathState::Nothing => true,
            PathState::File { .. } => false,
            PathState::Obstacle => self.batch.is_vacated(path, |file| self.vacated.contains(file)),
        }
    }
}
