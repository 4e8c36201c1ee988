//! Turns what a person types for a file, a run, an id or a time into what the API takes.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_runs::RunDetails;
use sidebench_store::{Access, ChangeId, RunId, Time};

use super::Client;
use super::args::Subject;
use crate::api::Endpoint;
use crate::api::operations::runs::{self, ListRuns};
use crate::daemon::Home;

pub(super) const SHORT_ID: usize = 6;
/// A run is looked for among this many of the newest.
const RUNS_SEARCHED: u32 = 500;

/// The daemon, and the workspace of the current folder.
pub(super) struct Place {
    pub(super) client: Client,
    pub(super) root: String,
}

/// What a diff or an undo is about: a run or some changes, perhaps only at some paths.
#[derive(Default)]
pub(super) struct Selection {
    pub(super) run: Option<RunDetails>,
    pub(super) change_ids: Option<Vec<ChangeId>>,
    pub(super) paths: Option<Vec<String>>,
}

impl Place {
    pub(super) fn here(home: &Home) -> Result<Self> {
        Self::of(Client::connect(home)?)
    }

    pub(super) fn of(client: Client) -> Result<Self> {
        Ok(Self { root: client.current_workspace()?, client })
    }

    pub(super) fn call<Request: Serialize, Response: DeserializeOwned>(
        &self,
        endpoint: Endpoint<Request, Response>,
        request: &Request,
    ) -> Result<Response> {
        self.client.call_in(Some(&self.root), endpoint, request)
    }

    /// Newest first.
    pub(super) fn recent_runs(&self) -> Result<Vec<RunDetails>> {
        Ok(self.call(runs::LIST, &ListRuns { limit: Some(RUNS_SEARCHED), ..ListRuns::default() })?.runs)
    }

    /// The newest run with this title or agent, preferring one that wrote something, or else the run whose id starts so.
    pub(super) fn run(&self, name: &str) -> Result<RunDetails> {
        let mut runs = self.recent_runs()?;
        let writer = runs.iter().position(|run| is_named(run, name) && files_written(run) > 0);
        if let Some(index) = writer.or_else(|| runs.iter().position(|run| is_named(run, name))) {
            return Ok(runs.swap_remove(index));
        }
        with_prefix("run", runs, |run| run.run.id.as_str(), name, "sidebench runs lists them.").map_err(
            |error| match error.code {
                Code::NotFound => {
                    Error { message: format!("no run has the title, agent or id {name:?}"), ..error }
                }
                _ => error,
            },
        )
    }

    /// As [`Self::run`], for a command that destroys something: a name that fits several runs is refused.
    pub(super) fn only_run(&self, name: &str) -> Result<RunDetails> {
        let mut candidates = Vec::new();
        for RunDetails { run, .. } in self.recent_runs()?.iter().filter(|run| is_named(run, name)) {
            candidates.push(format!("{} ({})", short(&run.id), run.title));
        }
        if candidates.len() > 1 {
            let message = format!("{name:?} could be {}", candidates.join(" or "));
            return Err(Error::invalid(message, "Name one by its id."));
        }
        self.run(name)
    }

    /// As [`Self::run`], for a name that may have been left out.
    pub(super) fn run_id(&self, name: Option<&str>) -> Result<Option<RunId>> {
        name.map(|name| Ok(self.run(name)?.run.id)).transpose()
    }

    /// With no run and no changes named, it is the newest run that wrote something.
    pub(super) fn select(&self, subject: &Subject) -> Result<Selection> {
        let paths = absolute_paths(&subject.path)?;
        if !subject.change.is_empty() {
            return Ok(Selection { run: None, change_ids: Some(subject.change.clone()), paths });
        }
        let run = match &subject.run {
            Some(name) => self.run(name)?,
            None => self.recent_runs()?.into_iter().find(|run| files_written(run) > 0).ok_or_else(|| {
                let hint = "Start one with sidebench run or exec, or name changes with --change.";
                Error::new(Code::NotFound, "no run has written anything here", hint)
            })?,
        };
        Ok(Selection { run: Some(run), change_ids: None, paths })
    }
}

pub(super) fn is_named(RunDetails { run, .. }: &RunDetails, name: &str) -> bool {
    run.title == name || run.agent.as_deref() == Some(name)
}

pub(super) fn files_written(run: &RunDetails) -> usize {
    run.files.iter().filter(|file| matches!(file.access, Access::Write)).count()
}

/// Whether the run's changes are reviewed in its worktree, and not in the workspace.
pub(super) fn is_in_worktree(run: &RunDetails) -> bool {
    run.review_root != run.run.root
}

/// Enough of an id to name it by.
pub(super) fn short(id: impl Display) -> String {
    id.to_string().chars().take(SHORT_ID).collect()
}

/// As [`short`], and empty for no id.
pub(super) fn short_if_any(id: Option<impl Display>) -> String {
    id.map(short).unwrap_or_default()
}

/// `None` for no paths, which narrows nothing.
pub(super) fn absolute_paths(paths: &[PathBuf]) -> Result<Option<Vec<String>>> {
    (!paths.is_empty()).then(|| paths.iter().map(|path| absolute(path)).collect()).transpose()
}

/// A path as it was typed, from the current folder. It need not exist any more.
pub(super) fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path).about(&path.to_string_lossy())?.to_string_lossy().into_owned())
}

/// The one item whose id starts with `prefix`.
pub(super) fn with_prefix<T>(
    kind: &str,
    mut items: Vec<T>,
    id_of: impl Fn(&T) -> &str,
    prefix: &str,
    hint: &str,
) -> Result<T> {
    items.retain(|item| !prefix.is_empty() && id_of(item).starts_with(&prefix.to_lowercase()));
    if items.len() > 1 {
        let ids: Vec<&str> = items.iter().map(id_of).collect();
        return Err(Error::invalid(
            format!("{prefix} could be {}", ids.join(" or ")),
            "Type more of the id.",
        ));
    }
    items
        .pop()
        .ok_or_else(|| Error::new(Code::NotFound, format!("no {kind}'s id starts with {prefix:?}"), hint))
}

/// The variant of an enum that the API names so.
pub(super) fn variant<T: DeserializeOwned>(name: &str) -> Result<T> {
    serde_json::from_value(name.into())
        .map_err(|error| Error::invalid(error.to_string(), "See sidebench --help."))
}

/// A time as it was typed. `zone` counts only if it has no offset.
pub(super) fn time_in(zone: &TimeZone, typed: &str) -> anyhow::Result<Time> {
    let local = |_| zone.to_timestamp(typed.parse::<DateTime>()?);
    let time = typed.parse::<Timestamp>().or_else(local).map_err(|_| {
        anyhow::anyhow!("{typed:?} is not a time such as \"2030-01-31 09:00\" or \"2030-01-31 09:00+02:00\"")
    })?;
    Ok(Time(time.as_millisecond()))
}
