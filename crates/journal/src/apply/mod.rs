//! Merges a run's worktree into the workspace: all of it or, on any conflict, nothing.

mod aftermath;
mod arrived;
mod merging;
mod objections;
mod planner;
mod report;
mod request;
mod resets;
mod review;
mod unapplied;
mod writing;

use std::collections::BTreeSet;
use std::path::Path;

use sidebench_error::{Code, Error, Result};
use sidebench_store::Run;
use sidebench_workspace::{Extent, Workspace};

pub(crate) use self::arrived::{applied_bases, name_today};
use self::planner::{ApplyPlan, Planner};
pub use self::request::{Applied, AppliedFile, ApplyRequest, BranchChange, ConflictReason, Settlement, Side};
pub use self::review::review;
use self::unapplied::{Unapplied, unapplied, was_removed};

const CONFLICT_HINT: &str = "Nothing was written. Settle each conflict, or make the two sides agree by editing either, \
    or apply only the other files.";

const REMOVED_WARNING: &str =
    "The run's worktree was removed or replaced. This is only what is there now, and no file is deleted.";

/// A run, with the workspace that it was launched in and its copy of that.
#[derive(Clone, Copy)]
pub struct Copies<'a> {
    pub main: &'a Workspace,
    pub worktree: &'a Workspace,
    pub run: &'a Run,
}

/// What is left to apply. The review, the list of runs, an apply and a discard all go by this.
pub struct LeftToApply {
    /// The files that an apply would change or meet a conflict in.
    files: Vec<Unapplied>,
    /// The workspace's paths whose change could alter that.
    pub rests_on: Vec<String>,
}

impl LeftToApply {
    /// The files, as the worktree names them.
    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }
}

/// `main` is `None` while the workspace is not open. `extent` says how closely the worktree is looked at.
pub fn left_to_apply(
    main: Option<&Workspace>,
    worktree: &Workspace,
    run: &Run,
    extent: Extent,
) -> Result<LeftToApply> {
    catch_up(worktree, extent)?;
    if let Some(why) = worktree.status().error {
        return Err(Error::internal(format_args!("the worktree's changes are not being recorded: {why}")));
    }
    let Some(main) = main else {
        return Ok(LeftToApply { files: unapplied(None, worktree, run)?, rests_on: vec![] });
    };
    main.recorder().await_baseline();
    let batch = main.files().begin_batch(true)?;
    let files = unapplied(Some(main), worktree, run)?;
    let planner = Planner::new(Copies { main, worktree, run }, &batch, &files);
    let mut left = LeftToApply { files: vec![], rests_on: arrived::applied_paths(main, worktree, run)? };
    for file in files {
        let plan = planner.plan(file)?;
        left.rests_on.extend([plan.source.clone(), plan.destination.clone()]);
        if plan.is_pending() {
            left.files.push(plan.file);
        }
    }
    left.rests_on.sort();
    left.rests_on.dedup();
    Ok(left)
}

/// `conflicts` are git's in the run's copy.
pub fn apply(copies: Copies, request: &ApplyRequest, conflicts: &BTreeSet<String>) -> Result<Applied> {
    let Copies { main, worktree, run } = copies;
    main.recorder().await_baseline();
    catch_up(worktree, if request.as_reported { Extent::Workspace } else { Extent::EveryFile })?;
    let batch = main.files().begin_batch(request.dry_run)?;
    let asked = Asked::new(copies, request)?;
    let mut files = unapplied(Some(main), worktree, run)?;
    files.retain(|file| file.from.iter().chain([&file.path]).any(|name| asked.includes(name)));
    let planner = Planner::new(copies, &batch, &files);
    let mut plans: Vec<ApplyPlan> =
        files.into_iter().map(|file| planner.plan(file)).collect::<Result<_>>()?;
    objections::raise(copies, &mut plans, conflicts)?;
    let branch_change = branch_change(copies);
    for plan in &mut plans {
        plan.set_stamp(branch_change.as_ref().map(|change| change.to.as_str()));
    }
    require_as_previewed(&plans, request)?;
    planner.settle(&mut plans, request)?;

    let files = report::files(copies, &batch, &plans, request.texts)?;
    let mut warnings = Vec::from_iter(was_removed(worktree, run)?.then(|| REMOVED_WARNING.to_owned()));
    let mut conflict = files.iter().any(|file| file.conflict);
    // A conflict that left the file as it was, as in a binary one, still means that the run's work is not finished.
    let is_listed = |path: &String| plans.iter().any(|plan| plan.is_listed() && plan.file.path == *path);
    for path in conflicts.iter().filter(|path| asked.includes(path) && !is_listed(path)) {
        warnings.push(format!(
            "The run ended in the middle of a git conflict in {path}. Resume it to finish that."
        ));
        conflict = true;
    }
    let branch_change = branch_change.filter(|_| !files.is_empty());
    warnings.extend(branch_change.as_ref().map(BranchChange::warning));
    let applied = !conflict && !request.dry_run;
    if applied {
        writing::carry_out(copies, &batch, plans)?;
    }
    let hint = conflict.then_some(CONFLICT_HINT.into());
    Ok(Applied { run_id: run.id.clone(), applied, conflict, files, hint, branch_change, warnings })
}

fn catch_up(worktree: &Workspace, extent: Extent) -> Result<()> {
    worktree.recorder().await_baseline();
    worktree.recorder().catch_up(extent);
    worktree.recorder().require_listed()
}

/// The files and folders that a request is narrowed to.
struct Asked<'a> {
    copies: Copies<'a>,
    paths: Option<Vec<String>>,
}

impl<'a> Asked<'a> {
    fn new(copies: Copies<'a>, request: &ApplyRequest) -> Result<Self> {
        let paths =
            request.paths.as_ref().map(|paths| paths.iter().map(|path| copies.entry_path(path)).collect());
        Ok(Self { copies, paths: paths.transpose()? })
    }

    /// `name` is the worktree's.
    fn includes(&self, name: &str) -> bool {
        let Some(paths) = &self.paths else { return true };
        let is_asked = |name: &str| paths.iter().any(|path| Path::new(name).starts_with(path));
        is_asked(name) || name_today(self.copies.main, self.copies.run, name).is_ok_and(|it| is_asked(&it))
    }
}

impl Copies<'_> {
    /// An absolute path may lead into either copy.
    fn entry_path(&self, path: &str) -> Result<String> {
        self.worktree.entry_path(path).or_else(|_| self.main.entry_path(path))
    }
}

fn require_as_previewed(plans: &[ApplyPlan], request: &ApplyRequest) -> Result<()> {
    let Some(expected) = &request.expected_stamps else { return Ok(()) };
    let expected: BTreeSet<&String> = expected.iter().collect();
    let pending: Vec<&ApplyPlan> = plans.iter().filter(|plan| plan.is_pending()).collect();
    let message = match pending.iter().find(|plan| !expected.contains(&plan.stamp)) {
        Some(plan) => format!("{}, or the branch, has changed since the preview", plan.destination),
        None if pending.len() < expected.len() => {
            "some of the preview's files are no longer to be applied".into()
        }
        None => return Ok(()),
    };
    Err(Error::new(Code::Stale, message, "Nothing was written. Look at the preview again, then decide."))
}

fn branch_change(Copies { main, run, .. }: Copies) -> Option<BranchChange> {
    let from = run.worktree.as_ref()?.start_branch.clone()?;
    main.git().branch().filter(|to| *to != from).map(|to| BranchChange { from, to })
}

impl BranchChange {
    fn warning(&self) -> String {
        let [from, to] = [&self.from, &self.to]
            .map(|name| if name == "HEAD" { "a detached HEAD".into() } else { format!("the branch {name}") });
        format!("The run started on {from}, and the workspace is on {to} now.")
    }
}
