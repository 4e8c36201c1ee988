//! Merges a run's worktree into the workspace: all of it or, on any conflict, nothing.

mod arrived;
mod merging;
mod unapplied;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Cause, ChangeId, ChangeKind, Evidence, FileState, Moment, Run, RunId, Version};
use sidebench_text::{Labels, Patch, decode, unified_diff};
use sidebench_workspace::files::{Batch, PathState};
use sidebench_workspace::{Extent, Workspace, is_secret};

pub(crate) use self::arrived::{applied_bases, name_today};
pub use self::merging::ConflictReason;
use self::merging::Target;
use self::unapplied::{Unapplied, unapplied, was_removed};

const CONFLICT_HINT: &str = "Nothing was written. Make the two sides agree, by editing either or by undoing the run's hunks, \
    or apply only the other files.";

const REMOVED_WARNING: &str =
    "The run's worktree was removed or replaced. This is only what is there now, and no file is deleted.";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyRequest {
    pub run_id: RunId,
    /// Say what would happen, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Go by what has been reported: connect to no executor, and look at no file that seems unchanged.
    #[serde(default)]
    pub as_reported: bool,
    /// Only these files and folders. The rest stays to be applied.
    pub paths: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Applied {
    pub run_id: RunId,
    /// The workspace now has these changes. False for a dry run, and on a conflict.
    pub applied: bool,
    /// Some file has changed in a way that cannot be merged, and nothing was written.
    pub conflict: bool,
    /// Those that it changes or cannot, in path order. Empty if nothing is left to apply.
    pub files: Vec<AppliedFile>,
    /// On a conflict, what to do next.
    pub hint: Option<String>,
    /// Why this may not be all of the run's work.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppliedFile {
    /// In the workspace.
    pub path: String,
    /// Where it is moved from.
    pub from: Option<String>,
    pub kind: ChangeKind,
    /// The workspace's own changes to it are merged in.
    pub merged: bool,
    pub conflict: bool,
    /// Set on a conflict.
    pub reason: Option<ConflictReason>,
    /// Set on a conflict, if the workspace has the file.
    pub disk_version: Option<Version>,
    /// On a conflict, the diff from the workspace's text to the worktree's.
    pub conflict_patch: Option<String>,
    /// What it does to the workspace's file. Empty for a binary or secret one, and once the patches come to `max_diff_bytes`.
    pub patch: String,
    pub added: u32,
    pub removed: u32,
    /// False for a secret or oversized file, whose content is not stored.
    pub undoable: bool,
}

struct FilePlan {
    file: Unapplied,
    /// The file's path in the workspace now. `destination` is its path afterwards.
    source: String,
    destination: String,
    now: Option<FileState>,
    target: Result<Target, ConflictReason>,
}

/// The paths in a worktree with changes that are not applied. `main` is `None` while the workspace is not open.
pub fn unapplied_paths(main: Option<&Workspace>, worktree: &Workspace, run: &Run) -> Result<Vec<String>> {
    let request = ApplyRequest { run_id: run.id.clone(), dry_run: true, as_reported: false, paths: None };
    let paths = match main {
        Some(main) => apply(main, worktree, run, &request)?.files.into_iter().map(|file| file.path).collect(),
        None => {
            worktree.recorder().await_baseline();
            worktree.recorder().catch_up(Extent::EveryFile);
            unapplied(None, worktree, run)?.into_iter().map(|file| file.path).collect()
        }
    };
    worktree.status().error.map_or(Ok(paths), |why| {
        Err(Error::internal(format_args!("the worktree's changes are not being recorded: {why}")))
    })
}

pub fn apply(main: &Workspace, worktree: &Workspace, run: &Run, request: &ApplyRequest) -> Result<Applied> {
    for workspace in [worktree, main] {
        workspace.recorder().await_baseline();
    }
    if request.as_reported {
        worktree.recorder().catch_up(Extent::Workspace)
    } else {
        worktree.recorder().catch_up(Extent::EveryFile)
    }
    worktree.recorder().require_listed()?;
    let batch = main.files().begin_batch(request.dry_run)?;
    let mut files = unapplied(Some(main), worktree, run)?;
    if let Some(paths) = &request.paths {
        let paths = paths.iter().map(|path| worktree.entry_path(path).or_else(|_| main.entry_path(path)));
        let paths = paths.collect::<Result<Vec<_>>>()?;
        let is_asked = |name: &String| paths.iter().any(|path| Path::new(name).starts_with(path));
        files.retain(|file| {
            file.from
                .iter()
                .chain([&file.path])
                .any(|name| is_asked(name) || name_today(main, run, name).is_ok_and(|it| is_asked(&it)))
        });
    }
    let mut planner = Planner {
        main,
        worktree,
        batch: &batch,
        since: run.worktree.as_ref().map_or(ChangeId::ZERO, |worktree| worktree.start_change),
        vacated: files
            .iter()
            .filter_map(|file| file.from.as_ref().or(file.now.is_none().then_some(&file.path)))
            .cloned()
            .collect(),
        patch_room: main.settings().max_diff_bytes,
    };
    let (plans, reports): (Vec<_>, Vec<_>) =
        files.into_iter().map(|file| planner.plan(file)).collect::<Result<_>>()?;
    let mut files: Vec<AppliedFile> = reports.into_iter().flatten().collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let conflict = files.iter().any(|file| file.conflict);
    let applied = !conflict && !request.dry_run;
    if applied {
        carry_out(&batch, worktree, plans, &Evidence::Token(run.author()))?;
    }
    Ok(Applied {
        run_id: run.id.clone(),
        applied,
        conflict,
        files,
        hint: conflict.then_some(CONFLICT_HINT.into()),
        warnings: Vec::from_iter(was_removed(worktree, run)?.then(|| REMOVED_WARNING.into())),
    })
}

struct Planner<'a> {
    main: &'a Workspace,
    worktree: &'a Workspace,
    batch: &'a Batch<'a>,
    /// The newest change when the worktree was copied.
    since: ChangeId,
    /// The names that the run deleted or moved away.
    vacated: HashSet<String>,
    patch_room: usize,
}

impl Planner<'_> {
    /// Gives no [`AppliedFile`] if the workspace's file stays as it is.
    fn plan(&mut self, file: Unapplied) -> Result<(FilePlan, Option<AppliedFile>)> {
        let earlier = file.from.as_ref().unwrap_or(&file.path);
        let mut source = earlier.clone();
        let mut looked = self.batch.peek(earlier);
        if file.base.is_some() && looked.state().is_none() {
            let (moved_to, displaced) =
                self.main.store().read(|db| db.whereabouts_since(self.main.id(), earlier, self.since))?;
            if displaced.is_none() {
                (looked, source) = (self.batch.peek(&moved_to), moved_to);
            }
        }
        let destination = if file.from.is_some() { file.path.clone() } else { source.clone() };
        let needs_room = file.now.is_some() && (destination != source || looked.state().is_none());
        let target = match merging::target(self.worktree, &file, &looked)? {
            Ok(_) if file.from.is_some() && source != *earlier && source != destination => {
                Err(ConflictReason::BothMoved)
            }
            Ok(_) if needs_room && !self.has_room_for(&destination) => Err(ConflictReason::PathTaken),
            other => other,
        };
        let plan = FilePlan { file, source, destination, now: looked.state(), target };
        let report = self.report(&plan, looked)?;
        Ok((plan, report))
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

    fn report(&mut self, plan: &FilePlan, looked: PathState) -> Result<Option<AppliedFile>> {
        let FilePlan { file, source, destination, now, target } = plan;
        let after = target.as_ref().map_or(file.now, |target| target.state);
        if target.is_ok() && after == *now && source == destination {
            return Ok(None);
        }
        let old = if let PathState::File { bytes, .. } = looked { bytes } else { Some(vec![]) };
        let new = match (target, after) {
            (Ok(Target { merged: Some(bytes), .. }), _) => Some(bytes.clone()),
            (_, Some(after)) if Some(after.version) == now.map(|now| now.version) => old.clone(),
            (_, Some(after)) => merging::bytes(self.worktree, &file.path, after)?,
            (_, None) => Some(vec![]),
        };
        let labels =
            Labels { before: now.map(|_| source.as_str()), after: after.map(|_| destination.as_str()) };
        let is_open = !is_secret(source) && !is_secret(destination);
        let settings = self.main.settings();
        let patch: Option<Patch> = old.as_ref().zip(new.as_ref()).and_then(|(old, new)| {
            let old = decode(old).ok()?.0;
            let new = decode(new).ok()?.0;
            (old.len().max(new.len()) <= settings.max_diff_bytes)
                .then(|| unified_diff(&old, &new, labels, settings.diff_context_lines))
        });
        let (added, removed) = patch
            .as_ref()
            .filter(|_| target.is_ok())
            .map_or((0, 0), |patch| (patch.added() as u32, patch.removed() as u32));
        let text = patch
            .map(|patch| patch.text)
            .filter(|text| is_open && text.len() <= self.patch_room)
            .unwrap_or_default();
        self.patch_room -= text.len();
        let (patch, conflict_patch) = if target.is_ok() { (text, None) } else { (String::new(), Some(text)) };
        let from = (source != destination).then(|| source.clone());
        Ok(Some(AppliedFile {
            kind: match (file.base, file.now) {
                (_, None) => ChangeKind::Deleted,
                (None, _) => ChangeKind::Created,
                _ if from.is_some() => ChangeKind::Moved,
                _ => ChangeKind::Modified,
            },
            path: destination.clone(),
            from,
            merged: matches!(target, Ok(Target { merged: Some(_), .. })),
            conflict: target.is_err(),
            reason: target.as_ref().err().copied(),
            disk_version: now.filter(|_| target.is_err()).map(|now| now.version),
            conflict_patch,
            patch,
            added,
            removed,
            undoable: is_open && old.is_some() && new.is_some(),
        }))
    }
}

/// Writes the plans. After any failure, what was written is recorded, and applying again does the rest.
fn carry_out(
    batch: &Batch,
    worktree: &Workspace,
    mut plans: Vec<FilePlan>,
    evidence: &Evidence,
) -> Result<()> {
    batch.preserve_all(&Vec::from_iter(plans.iter().map(|plan| plan.source.as_str())))?;
    plans.sort_by_key(|plan| !plan.is_removal());

    // Names are freed first, and moves recorded before the content changes, so that a file's history follows it.
    // What was written before a failure is recorded too.
    let mut touched = BTreeSet::new();
    let mut done = Vec::new();
    let freed = free_names(batch, &plans, &mut touched);
    let recorded = batch.record(&touched, Cause::Apply, Some(evidence.clone()));
    touched.clear();
    let written =
        recorded.and(freed).and_then(|()| write_contents(batch, worktree, plans, &mut touched, &mut done));
    batch.record(&touched, Cause::Apply, Some(evidence.clone()))?;
    worktree.store().write(|db| {
        for (path, state) in &done {
            db.set_base(worktree.id(), Moment::Applied, path, *state)?;
        }
        Ok(())
    })?;
    written.map_err(|error| Error {
        hint: format!("Some files may be applied already. Apply again for the rest. {}", error.hint)
            .trim()
            .into(),
        ..error
    })
}

impl FilePlan {
    fn is_removal(&self) -> bool {
        matches!(self.target, Ok(Target { state: None, .. }))
    }
}

/// Carries out the deletions and the moves.
fn free_names(batch: &Batch, plans: &[FilePlan], touched: &mut BTreeSet<String>) -> Result<()> {
    for plan in plans {
        let FilePlan { source, destination, now, .. } = plan;
        if plan.is_removal() && !batch.put(source, *now, None)? {
            return Err(changed_meanwhile(source));
        }
        if source != destination {
            batch.rename(source, destination)?;
        }
        if plan.is_removal() || source != destination {
            touched.extend([source.clone(), destination.clone()]);
        }
    }
    Ok(())
}

/// Adds to `done` each path of the worktree that is now applied, with the state that it has there.
fn write_contents(
    batch: &Batch,
    worktree: &Workspace,
    plans: Vec<FilePlan>,
    touched: &mut BTreeSet<String>,
    done: &mut Vec<(String, Option<FileState>)>,
) -> Result<()> {
    for FilePlan { file, destination, now, target, .. } in plans {
        if let Ok(Target { state: Some(state), merged }) = target
            && Some(state) != now
        {
            let content = match merged {
                Some(bytes) => bytes.into(),
                None => merging::content(worktree, &file.path, state)?
                    .ok_or_else(|| changed_meanwhile(&file.path))?,
            };
            if !batch.put(&destination, now, Some((state.mode, content)))? {
                return Err(changed_meanwhile(&destination));
            }
            touched.insert(destination);
        }
        if let Some(from) = file.from {
            done.push((from, None));
        }
        done.push((file.path, file.now));
    }
    Ok(())
}

fn changed_meanwhile(path: &str) -> Error {
    Error::new(Code::Stale, format!("{path} changed while it was being applied"), "")
}
