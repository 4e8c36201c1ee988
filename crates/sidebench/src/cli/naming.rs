//! Turns what a person types for a file, a run, an id or a time into what the API takes.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use sidebench_error::{Code, Error, IoContext, Result};

use super::args::Subject;
use super::client::items;
use super::{Client, text};
use crate::daemon::Home;

const SHORT_ID: usize = 6;

/// The daemon, and the workspace of the current folder.
pub(super) struct Place {
    pub(super) client: Client,
    pub(super) root: String,
}

impl Place {
    pub(super) fn here(home: &Home) -> Result<Self> {
        let client = Client::connect(home)?;
        Ok(Self { root: client.current_workspace()?, client })
    }

    pub(super) fn call(&self, operation: &str, mut request: Value) -> Result<Value> {
        request["root"] = self.root.as_str().into();
        self.client.call(operation, &request)
    }

    /// The run with this title or agent, or whose id starts so. With no name, the newest that wrote something.
    pub(super) fn run(&self, name: Option<&str>) -> Result<Value> {
        let listed = self.call("runs::list", json!({ "limit": 500 }))?;
        let runs = items(&listed["runs"]);
        let has_written = |run: &&Value| run["files"][0]["access"] == "write";
        let found = match name {
            None => runs.iter().find(has_written),
            Some(name) => {
                let titled = || runs.iter().filter(|run| is_named(run, name));
                let ids: Vec<&str> = runs.iter().map(|run| text(&run["id"])).collect();
                match titled().find(has_written).or(titled().next()) {
                    Some(run) => Some(run),
                    None => {
                        let id = with_prefix("run", &ids, name, "sidebench runs lists them.").map_err(
                            |error| match error.code {
                                Code::NotFound => Error {
                                    message: format!("no run has the title, agent or id {name:?}"),
                                    ..error
                                },
                                _ => error,
                            },
                        )?;
                        runs.iter().find(|run| run["id"] == id)
                    }
                }
            }
        };
        let hint = "Start one with sidebench run or exec, or name changes with --change.";
        found.cloned().ok_or_else(|| Error::new(Code::NotFound, "no run has written anything here", hint))
    }

    /// As [`Self::run`], for a command that destroys something: a name that fits several runs is refused.
    pub(super) fn only_run(&self, name: &str) -> Result<Value> {
        let listed = self.call("runs::list", json!({ "limit": 500 }))?;
        let mut candidates = Vec::new();
        for run in items(&listed["runs"]).iter().filter(|run| is_named(run, name)) {
            candidates.push(format!("{} ({})", short(&run["id"]), text(&run["title"])));
        }
        if candidates.len() > 1 {
            let message = format!("{name:?} could be {}", candidates.join(" or "));
            return Err(Error::invalid(message, "Name one by its id."));
        }
        self.run(Some(name))
    }

    /// The request fields that select a subject, and its run if it is one.
    pub(super) fn select(&self, subject: &Subject) -> Result<(Value, Option<Value>)> {
        let run = subject.change.is_empty().then(|| self.run(subject.run.as_deref())).transpose()?;
        let request = match &run {
            Some(run) => json!({ "run_id": run["id"], "paths": paths(subject)? }),
            None => json!({ "change_ids": subject.change, "paths": paths(subject)? }),
        };
        Ok((request, run))
    }
}

fn is_named(run: &Value, name: &str) -> bool {
    run["title"] == name || run["agent"] == name
}

/// Enough of an id to name it by.
pub(super) fn short(id: &Value) -> String {
    text(id).chars().take(SHORT_ID).collect()
}

pub(super) fn paths(subject: &Subject) -> Result<Option<Vec<String>>> {
    (!subject.path.is_empty()).then(|| subject.path.iter().map(|path| absolute(path)).collect()).transpose()
}

/// A path as it was typed, from the current folder. It need not exist any more.
pub(super) fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path).about(&path.to_string_lossy())?.to_string_lossy().into_owned())
}

pub(super) fn with_prefix<'a>(kind: &str, ids: &[&'a str], prefix: &str, hint: &str) -> Result<&'a str> {
    let starts = |id: &&str| !prefix.is_empty() && id.starts_with(&prefix.to_lowercase());
    let matching: Vec<&str> = ids.iter().copied().filter(starts).collect();
    match matching[..] {
        [only] => Ok(only),
        [] => Err(Error::new(Code::NotFound, format!("no {kind}'s id starts with {prefix:?}"), hint)),
        _ => Err(Error::invalid(
            format!("{prefix} could be {}", matching.join(" or ")),
            "Type more of the id.",
        )),
    }
}

/// A time as it was typed. `zone` counts only if it has no offset.
pub(super) fn time_in(zone: &TimeZone, typed: &str) -> anyhow::Result<Timestamp> {
    let local = |_| zone.to_timestamp(typed.parse::<DateTime>()?);
    typed.parse::<Timestamp>().or_else(local).map_err(|_| {
        anyhow::anyhow!("{typed:?} is not a time such as \"2030-01-31 09:00\" or \"2030-01-31 09:00+02:00\"")
    })
}
