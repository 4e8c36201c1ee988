//! Turns what each file should become into steps in a safe order, takes them, and reports.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Cause, ChangeId, FileState, Settings, Step, Time, UndoId, Version};
use sidebench_text::{AtomId, Labels, decode, unified_diff};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::{Batch, PathState};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Undone {
    /// The workspace that these files are in, which may be the run's worktree.
    pub root: String,
    /// Undo this to redo. Null for a dry run, and when no file was changed.
    pub undo_id: Option<UndoId>,
    pub files: Vec<UndoneFile>,
    /// For an undo in a worktree: the workspace's files, from which it takes what had been applied.
    pub workspace_files: Vec<UndoneFile>,
    /// Every file was reverted.
    pub complete: bool,
    /// Nothing is written, because only a part could be. The files say what `partial` would do.
    pub held_back: bool,
    /// What else could not be done.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UndoneFile {
    /// Where the file was when the undo began.
    pub path: String,
    pub outcome: Outcome,
    /// False if it is left as it is, because it was kept or had been reverted before.
    pub changed: bool,
    /// What the undo does to it. Empty for a binary file, and past `max_diff_bytes`.
    pub patch: String,
    /// Why it was not wholly reverted.
    pub reasons: Vec<KeptReason>,
    /// With the reason `elsewhere`: where the work is, such as "the stash stash@{0}" or "the branch work".
    pub elsewhere: Option<String>,
    /// Git's index held the work that was taken back, and no longer does.
    pub unstaged: bool,
    /// Where it is moved back to.
    pub moved_to: Option<String>,
    /// The undo deletes it.
    pub deleted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reverted,
    Partial,
    Kept,
    Unavailable,
}

/// `changed_since` gives way to `force`, and `inferred` to `include_inferred`. Later releases may add reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeptReason {
    ChangedSince,
    Elsewhere,
    Inferred,
    NotStored,
    PathTaken,
    NotWritable,
}

/// What one file is, and what it should become. At first the two are the same.
#[derive(Default)]
pub(crate) struct FilePlan {
    pub(crate) path: String,
    /// Something else has the file's name.
    pub(crate) is_blocked: bool,
    pub(crate) now: Option<FileState>,
    pub(crate) bytes: Option<Vec<u8>>,
    read_only: bool,

    pub(crate) target: Option<FileState>,
    new_bytes: Option<Vec<u8>>,
    pub(crate) destination: Option<String>,
    pub(crate) reverts: Vec<Vec<AtomId>>,
    pub(crate) repairs: Option<ChangeId>,
    /// Some of what was asked is taken back, or already was.
    pub(crate) any_taken: bool,
    reasons: Vec<KeptReason>,
    pub(crate) elsewhere: Option<String>,
    /// The oldest of the changes that are taken back.
    pub(crate) first_change: ChangeId,
    /// The versions that those changes left, which git's index is not to keep. `None` is a deletion.
    pub(crate) stageable: Vec<Option<Version>>,
    unstaged: bool,
}

/// How plans are carried out.
pub(crate) struct Writing {
    pub(crate) id: UndoId,
    /// `None` for a dry run.
    pub(crate) cause: Option<Cause>,
    /// Folders that end up empty are removed if they were made since.
    pub(crate) made_since: Option<Time>,
}

impl FilePlan {
    pub(crate) fn new(looked: PathState, path: String) -> Self {
        match looked {
            PathState::Nothing => Self { path, ..Self::default() },
            PathState::Obstacle => Self { path, is_blocked: true, ..Self::default() },
            PathState::File { state, bytes, read_only } => {
                Self { path, now: Some(state), target: Some(state), bytes, read_only, ..Self::default() }
            }
        }
    }

    /// The plan for a deleted file whose name is now taken. It can come back only if that file, or all in that folder,
    /// goes.
    pub(crate) fn displaced(path: String) -> Self {
        Self::new(PathState::Nothing, path)
    }

    pub(crate) fn write(&mut self, bytes: Vec<u8>, mode: u32) {
        self.target = Some(FileState { version: Version::of(&bytes), mode });
        self.new_bytes = Some(bytes);
    }

    pub(crate) fn remove(&mut self) {
        self.target = None;
    }

    pub(crate) fn hold_back(&mut self, reason: KeptReason) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    pub(crate) fn leave_elsewhere(&mut self, place: String) {
        self.elsewhere.get_or_insert(place);
        self.hold_back(KeptReason::Elsewhere);
    }

    /// Whether some of what was asked stays because of what others have done since.
    pub(crate) fn is_overruled(&self) -> bool {
        self.reasons.iter().any(|reason| matches!(reason, KeptReason::ChangedSince | KeptReason::Elsewhere))
    }

    pub(crate) fn changes_the_file(&self) -> bool {
        self.target != self.now || self.destination.is_some()
    }

    pub(crate) fn new_bytes(&self) -> Option<&[u8]> {
        self.new_bytes.as_deref()
    }

    /// Leaves the file's content as it is.
    pub(crate) fn give_up(&mut self, reason: KeptReason) {
        (self.target, self.new_bytes, self.any_taken) = (self.now, None, false);
        self.hold_back(reason);
    }

    pub(crate) fn is_concerned(&self) -> bool {
        self.any_taken || self.destination.is_some() || !self.reasons.is_empty()
    }

    /// The steps from `now` to `target`, at `path`. Each is one system call's worth of change.
    fn steps_at(&self, path: &str) -> Vec<Step> {
        let between = match (self.now, self.target) {
            (Some(now), Some(target)) if now != target && (now.is_symlink() || target.is_symlink()) => None,
            // The content is written while the mode allows it.
            (Some(now), Some(target)) if self.read_only => Some(FileState { mode: target.mode, ..now }),
            (Some(now), Some(target)) => Some(FileState { mode: now.mode, ..target }),
            (now, _) => now,
        };
        [self.step(path, self.now, between), self.step(path, between, self.target)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn step(&self, path: &str, before: Option<FileState>, after: Option<FileState>) -> Option<Step> {
        let alters_content = before.map(|state| state.version) != after.map(|state| state.version);
        let reverts = if alters_content { self.reverts.clone() } else { vec![] };
        (before != after).then(|| Step {
            path: path.into(),
            from: None,
            before,
            after,
            reverts,
            repairs: self.repairs,
        })
    }

    fn report(self, settings: &Settings) -> UndoneFile {
        let text =
            |bytes: Option<&Vec<u8>>| Some(decode(bytes.map_or(&[], Vec::as_slice)).ok()?.0.into_owned());
        let labels =
            Labels { before: self.now.map(|_| &*self.path), after: self.target.map(|_| &*self.path) };
        let removed = self.now.is_some() && self.target.is_none();
        let sides = (removed || self.new_bytes.is_some())
            .then(|| text(self.bytes.as_ref()).zip(text(self.new_bytes.as_ref())))
            .flatten();
        let sides = sides.filter(|(before, after)| before.len().max(after.len()) <= settings.max_diff_bytes);
        let patch = sides
            .map(|(before, after)| unified_diff(&before, &after, labels, settings.diff_context_lines).text);
        let changed = self.changes_the_file();
        let outcome = match changed {
            _ if self.reasons.is_empty() => Outcome::Reverted,
            true => Outcome::Partial,
            false if self.reasons.contains(&KeptReason::NotStored) => Outcome::Unavailable,
            false => Outcome::Kept,
        };
        UndoneFile {
            path: self.path,
            outcome,
            changed,
            patch: patch.unwrap_or_default(),
            reasons: self.reasons,
            elsewhere: self.elsewhere,
            unstaged: self.unstaged,
            moved_to: self.destination,
            deleted: removed,
        }
    }
}

pub(crate) fn carry_out(
    workspace: &Workspace,
    batch: &Batch,
    mut plans: Vec<FilePlan>,
    &Writing { ref id, cause, made_since }: &Writing,
) -> Result<Undone> {
    let mut warnings = Vec::new();
    let steps = order(batch, &mut plans);
    let mut undo_id = None;
    if let Some(cause) = cause.filter(|_| !steps.is_empty()) {
        let contents = plans.iter().filter_map(|plan| {
            Some((plan.destination.as_ref().unwrap_or(&plan.path).as_str(), plan.new_bytes.as_deref()?))
        });
        // A file that goes back to a folder which is gone was moved with its folder, however old that is.
        let folder_is_gone = |to: &String| {
            to.rsplit_once('/').is_some_and(|(folder, _)| matches!(batch.peek(folder), PathState::Nothing))
        };
        let made_since: Vec<_> = plans
            .iter()
            .map(|plan| {
                if plan.destination.as_ref().is_some_and(folder_is_gone) { Some(Time(0)) } else { made_since }
            })
            .collect();
        let passed_over = batch.carry_out(id, cause, &steps, &contents.collect::<Vec<_>>())?;
        undo_id = (passed_over.len() < steps.len()).then(|| id.clone());
        for (plan, made_since) in plans.iter_mut().zip(made_since) {
            let own = |step: &&Step| step.path == plan.path || Some(&step.path) == plan.destination.as_ref();
            if let Some(step) = passed_over.iter().find(own) {
                plan.destination.take_if(|_| step.from.is_some());
                plan.give_up(KeptReason::NotWritable);
            } else if let Some(time) = made_since
                .filter(|_| plan.now.is_some() && (plan.target.is_none() || plan.destination.is_some()))
            {
                batch.remove_new_folders(&plan.path, time);
            }
        }
        if let Err(error) = unstage(workspace, &mut plans) {
            warnings.push(format!("What was taken back may still be staged: {error}"));
        }
    }
    let settings = workspace.settings();
    let files: Vec<_> = plans.into_iter().map(|plan| plan.report(&settings)).collect();
    Ok(Undone {
        root: workspace.root().into(),
        undo_id,
        complete: files.iter().all(|file| file.outcome == Outcome::Reverted),
        files,
        workspace_files: vec![],
        held_back: false,
        warnings,
    })
}

/// Takes the undone work out of git's index, or the next commit would have it.
fn unstage(workspace: &Workspace, plans: &mut [FilePlan]) -> Result<()> {
    let mut undone = HashMap::new();
    for plan in plans.iter().filter(|plan| plan.changes_the_file() && !plan.stageable.is_empty()) {
        let mut versions = plan.stageable.clone();
        versions.push(plan.now.map(|state| state.version));
        if let Some(destination) = &plan.destination {
            undone.insert(destination.clone(), [&versions[..], &[None]].concat());
        }
        undone.insert(plan.path.clone(), versions);
    }
    let unstaged: HashSet<String> = workspace.git().unstage_versions(&undone)?.into_iter().collect();
    for plan in plans {
        plan.unstaged = unstaged.contains(&plan.path);
    }
    Ok(())
}

/// Removals first, then moves, then writes, so that each finds its name free.
fn order(batch: &Batch, plans: &mut [FilePlan]) -> Vec<Step> {
    // Whether a name is free after the steps so far, where that is not what the disk says.
    let mut freed: HashMap<String, bool> = HashMap::new();
    let is_free = |freed: &HashMap<String, bool>, path: &str| {
        freed.get(path).copied().unwrap_or_else(|| matches!(batch.peek(path), PathState::Nothing))
    };
    let mut steps = Vec::new();
    for plan in plans.iter_mut() {
        let rewrites = plan.now.zip(plan.target).filter(|(now, target)| now.version != target.version);
        if plan.read_only && rewrites.is_some_and(|(now, target)| now.mode == target.mode) {
            plan.give_up(KeptReason::NotWritable);
        } else if plan.now.is_some() && plan.target.is_none() {
            steps.extend(plan.steps_at(&plan.path));
            freed.insert(plan.path.clone(), true);
        }
    }

    // One move can free the name that another needs. What is left in the end is taken, or a cycle.
    let mut waiting: Vec<&mut FilePlan> =
        plans.iter_mut().filter(|plan| plan.now.is_some() && plan.destination.is_some()).collect();
    loop {
        let before = waiting.len();
        waiting.retain(|plan| {
            let Some(to) = plan.destination.clone().filter(|to| is_free(&freed, to)) else { return true };
            freed.extend([(plan.path.clone(), true), (to.clone(), false)]);
            steps.push(Step {
                path: to,
                from: Some(plan.path.clone()),
                before: plan.now,
                after: plan.now,
                reverts: vec![],
                repairs: None,
            });
            false
        });
        if waiting.len() == before {
            break;
        }
    }
    for plan in waiting {
        plan.destination = None;
        plan.hold_back(KeptReason::PathTaken);
    }

    for plan in plans.iter_mut().filter(|plan| plan.target.is_some()) {
        let path = plan.destination.clone().unwrap_or_else(|| plan.path.clone());
        if plan.now.is_some() {
            steps.extend(plan.steps_at(&path));
        } else if !is_free(&freed, &path) && !batch.is_vacated(&path, |file| freed.get(file) == Some(&true)) {
            plan.destination = None;
            plan.give_up(KeptReason::PathTaken);
        } else {
            // A file that was moved and then deleted comes back by the same way, so that its history follows.
            let via = if is_free(&freed, &plan.path) { &plan.path } else { &path };
            steps.extend(plan.steps_at(via));
            steps.extend((*via != path).then(|| Step {
                path: path.clone(),
                from: Some(via.clone()),
                before: plan.target,
                after: plan.target,
                reverts: vec![],
                repairs: None,
            }));
            freed.insert(path, false);
        }
    }
    steps
}
