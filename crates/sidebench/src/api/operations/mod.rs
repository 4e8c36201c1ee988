//! Every operation, declared once.

pub(crate) mod attention;
pub(crate) mod canvas;
pub(crate) mod companion;
pub(crate) mod daemon;
pub(crate) mod definitions;
pub(crate) mod editor;
pub(crate) mod episodes;
pub(crate) mod executors;
pub(crate) mod git;
pub(crate) mod ide;
pub(crate) mod journal;
pub(crate) mod runs;
pub(crate) mod schedules;
pub(crate) mod tokens;
pub(crate) mod trust;
pub(crate) mod workspaces;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};

use super::Operation;

const MAX_NAME_CHARACTERS: usize = 100;

pub(crate) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let groups = [
        daemon::all,
        tokens::all,
        workspaces::all,
        editor::all,
        git::all,
        journal::all,
        runs::all,
        executors::all,
        ide::all,
        canvas::all,
        attention::all,
        trust::all,
        definitions::all,
        schedules::all,
        companion::all,
        episodes::all,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
});

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// The name of a token, a pairing, a run or a schedule.
fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARACTERS {
        let message = format!("name must have from 1 to {MAX_NAME_CHARACTERS} characters");
        return Err(Error::invalid(message, "Use a short name that you will recognise in lists."));
    }
    Ok(name)
}
