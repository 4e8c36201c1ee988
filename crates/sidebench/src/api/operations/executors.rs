//! `executors::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_executors::{Checked, ListedExecutor, Wanted};
use sidebench_runs::definitions::Catalog;
use sidebench_store::Scope::{Launch, Read};

use super::Nothing;
use crate::api::context::{Across, Anywhere};
use crate::api::{Endpoint, Operation};

pub(crate) const LIST: Endpoint<Nothing, Executors> = Endpoint::new("executors::list");
pub(crate) const CHECK: Endpoint<CheckExecutor, Checked> = Endpoint::new("executors::check");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LIST, Read, list).about("Lists the places where a run can execute."),
        Operation::new(CHECK, Launch, check).about(
            "Connects to an executor, and says what is missing there. With root, it also looks for that workspace's own agents.",
        ),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Executors {
    pub(crate) executors: Vec<ListedExecutor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckExecutor {
    pub(crate) name: String,
}

fn list(Anywhere(call): Anywhere, _: Nothing) -> Result<Executors> {
    Ok(Executors { executors: sidebench_executors::list(&call.daemon.store) })
}

fn check(Across { call, only }: Across, CheckExecutor { name }: CheckExecutor) -> Result<Checked> {
    let agents = Catalog::new(&call.daemon.store, only.as_deref()).agents(None)?.into_iter();
    let wanted = agents.filter_map(|agent| {
        Some(Wanted { program: agent.program?, name: agent.name, install: agent.install })
    });
    call.daemon.executors.check(&name, wanted.collect())
}
