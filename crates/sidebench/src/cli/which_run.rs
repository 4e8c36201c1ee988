//! Which run a command is about: the one that was named, or the one that is meant when none was.

use sidebench_error::{Code, Error, Result};
use sidebench_runs::{RunDetails, WorkState, no_run_named, several_runs};
use sidebench_store::{InvocationId, RunId};

use super::naming::{Place, files_written, short};
use super::terminal::{DIM, Printer, neutral};
use crate::api::operations::runs::{self, GetRun, ListRuns};

const MOST_AT_ONCE: u32 = 500;
/// The run that is meant is usually among the first few, and each takes time to judge.
const JUDGED_AT_ONCE: u32 = 5;

/// A run, or one of its invocations.
pub(super) struct RunPart {
    pub(super) details: RunDetails,
    /// Counted from 1.
    number: Option<usize>,
}

impl RunPart {
    /// With `last`, it is the run's last invocation.
    pub(super) fn of(details: RunDetails, last: bool) -> Self {
        Self { number: last.then_some(details.invocations.len()), details }
    }

    pub(super) fn run_id(&self) -> RunId {
        self.details.run.id.clone()
    }

    pub(super) fn invocation_id(&self) -> Option<InvocationId> {
        Some(self.details.invocations.get(self.number?.checked_sub(1)?)?.id.clone())
    }

    /// As it can be typed again.
    pub(super) fn short_name(&self) -> String {
        short(&self.details.run.id) + &self.number.map(|number| format!(".{number}")).unwrap_or_default()
    }

    pub(super) fn announce(&self, printer: &Printer) {
        announce_as(&self.short_name(), &self.details, printer);
    }
}

/// Says which run was chosen. That goes to standard error, so that a patch or a path can be piped.
pub(super) fn announce(details: &RunDetails, printer: &Printer) {
    announce_as(&short(&details.run.id), details, printer);
}

fn announce_as(name: &str, details: &RunDetails, printer: &Printer) {
    if !printer.json {
        anstream::eprintln!("{DIM}Run {name}: {}{DIM:#}", neutral(&details.run.title));
    }
}

pub(super) fn is_in_the_files(details: &RunDetails) -> bool {
    matches!(details.work, Some(WorkState::Uncommitted | WorkState::Committed))
}

/// A run that is at work has no count yet.
pub(super) fn has_work_to_apply(RunDetails { run, .. }: &RunDetails) -> bool {
    run.worktree
        .as_ref()
        .is_some_and(|worktree| worktree.to_apply.map_or(!run.status.has_ended(), |count| count > 0))
}

pub(super) fn has_work_left(details: &RunDetails) -> bool {
    is_in_the_files(details) || has_work_to_apply(details)
}

impl Place {
    /// Newest first.
    pub(super) fn runs(&self, filter: ListRuns) -> Result<Vec<RunDetails>> {
        Ok(self.call(runs::LIST, &ListRuns { limit: filter.limit.or(Some(MOST_AT_ONCE)), ..filter })?.runs)
    }

    /// Those that have not ended, and those that have a worktree.
    pub(super) fn open_runs(&self) -> Result<Vec<RunDetails>> {
        self.runs(ListRuns { open: true, ..ListRuns::default() })
    }

    /// Never empty.
    fn runs_named(&self, name: &str, work: bool) -> Result<Vec<RunDetails>> {
        let runs = self.runs(ListRuns { named: Some(name.into()), work, ..ListRuns::default() })?;
        if runs.is_empty() {
            return Err(no_run_named(name).with_hint("sidebench runs lists them."));
        }
        Ok(runs)
    }

    /// For a command that only reads: the newest run of that name, preferring one that wrote something.
    pub(super) fn run(&self, name: &str) -> Result<RunDetails> {
        let mut runs = self.runs_named(name, false)?;
        Ok(runs.swap_remove(runs.iter().position(|run| files_written(run) > 0).unwrap_or(0)))
    }

    /// For a command that writes or destroys: the only run of that name which `fits` it. If none does, it is the newest,
    /// so that the command can say why not.
    pub(super) fn only_run(&self, name: &str, fits: impl Fn(&RunDetails) -> bool) -> Result<RunDetails> {
        let (mut fitting, mut others): (Vec<_>, Vec<_>) =
            self.runs_named(name, true)?.into_iter().partition(fits);
        if fitting.len() > 1 {
            return Err(several_runs(&format!("{name:?}"), fitting.iter().map(|details| &details.run)));
        }
        Ok(fitting.pop().unwrap_or_else(|| others.swap_remove(0)))
    }

    /// As [`Self::only_run`], among the open runs, when none is named.
    pub(super) fn only_open_run(&self, fits: impl Fn(&RunDetails) -> bool) -> Result<Option<RunDetails>> {
        let mut runs = self.open_runs()?;
        runs.retain(fits);
        if runs.len() > 1 {
            return Err(several_runs("that", runs.iter().map(|details| &details.run)));
        }
        Ok(runs.pop())
    }

    /// As [`Self::run`], for a name that may have been left out.
    pub(super) fn run_id(&self, name: Option<&str>) -> Result<Option<RunId>> {
        name.map(|name| Ok(self.run(name)?.run.id)).transpose()
    }

    /// The run that this command is a part of, as in an agent's shell.
    pub(super) fn own_run(&self) -> Result<Option<RunDetails>> {
        let own = self.call(runs::LIST, &ListRuns { limit: Some(1), ..ListRuns::default() })?.own_run_id;
        own.map(|id| self.client.call(runs::GET, &GetRun::of(&id))).transpose()
    }

    pub(super) fn newest_run(&self, fits: impl Fn(&RunDetails) -> bool) -> Result<Option<RunDetails>> {
        let mut request = ListRuns { work: true, limit: Some(JUDGED_AT_ONCE), ..ListRuns::default() };
        loop {
            let page = self.call(runs::LIST, &request)?;
            let found = page.runs.into_iter().find(&fits);
            if found.is_some() || page.next.is_none() {
                return Ok(found);
            }
            (request.before, request.limit) = (page.next, request.limit.map(|limit| limit.saturating_mul(2)));
        }
    }

    /// The run that a review is about when none is named.
    pub(super) fn run_to_review(&self) -> Result<RunDetails> {
        if let Some(own) = self.own_run()? {
            return Ok(own);
        }
        let found = match self.newest_run(has_work_left)? {
            None => self.newest_run(|run| files_written(run) > 0)?,
            found => found,
        };
        let hint = "Start one with sidebench run or exec, or name changes with --change.";
        found.ok_or_else(|| Error::new(Code::NotFound, "no run has written anything here", hint))
    }
}

/// Reads `RUN` or `RUN.2`. A title may itself end so, and then comes first.
pub(super) fn part_named(
    typed: &str,
    last: bool,
    find: impl Fn(&str) -> Result<RunDetails>,
) -> Result<RunPart> {
    let numbered =
        typed.rsplit_once('.').and_then(|(name, number)| Some((name, number.parse::<usize>().ok()?)));
    let (name, number) = match (find(typed), numbered) {
        (Err(error), Some(numbered)) if error.code == Code::NotFound => numbered,
        (found, _) => return Ok(RunPart::of(found?, last)),
    };
    let details = find(name)?;
    let count = details.invocations.len();
    if last || !(1..=count).contains(&number) {
        let message = if last {
            format!("{typed} and --last both name an invocation")
        } else {
            format!("run {} has no invocation {number}", short(&details.run.id))
        };
        return Err(Error::invalid(message, format!("Its invocations go from 1 to {count}.")));
    }
    Ok(RunPart { details, number: Some(number) })
}
