//! Turns what a person types for a file, an id or a time into what the API takes.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_runs::RunDetails;
use sidebench_store::{Access, Time};

use super::Client;
use super::client::canonical;
use crate::api::Endpoint;
use crate::daemon::Home;

pub(super) const SHORT_ID: usize = 6;

/// The daemon, and the workspace of the current folder.
pub(super) struct Place {
    pub(super) client: Client,
    pub(super) root: String,
}

impl Place {
    /// As [`Self::call`], about the repository that the current folder is in, which may be nested in the workspace.
    pub(super) fn call_in_repository<Request: Serialize, Response: DeserializeOwned>(
        &self,
        endpoint: Endpoint<Request, Response>,
        request: &Request,
    ) -> Result<Response> {
        let mut request = json!(request);
        request["cwd"] = json!(self.cwd()?);
        self.client.call_in(Some(&self.root), endpoint.untyped(), &request)
    }

    /// The current folder, from the root.
    pub(super) fn cwd(&self) -> Result<Option<String>> {
        let here = canonical(Path::new("."))?;
        Ok(Path::new(&here).strip_prefix(&self.root).ok().map(|path| path.to_string_lossy().into_owned()))
    }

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
