//! `hook`: passes an agent's event to the daemon. It starts and opens nothing, and never fails the agent.

use std::io::{self, Read, Write};

use serde_json::Value;
use sidebench_process::Process;
use sidebench_runs::Verdict;
use sidebench_text::parse_leniently;

use super::Client;
use super::client::canonical;
use crate::api::operations::runs;
use crate::connect::{Connectable, Hooked, reply};
use crate::daemon::Home;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh"];

pub(super) fn run(home: &Home, agent: Connectable, event: &str) {
    let mut bytes = Vec::new();
    let _ = io::stdin().read_to_end(&mut bytes);
    let payload: Value = parse_leniently(&bytes).unwrap_or_default();
    let Some(mut hooked) = Hooked::parse(agent, event, &payload) else { return };
    hooked.request.pid = agent_pid();
    if let Some(answer) = report(home, &hooked).and_then(|verdict| reply(agent, &hooked.event, &verdict)) {
        let _ = writeln!(io::stdout(), "{answer}");
    }
}

fn report(home: &Home, hooked: &Hooked) -> Option<Verdict> {
    let client = Client::if_responsive(home)?.without_origin();
    let paths = hooked.request.tool.iter().flat_map(|tool| &tool.paths).map(std::path::Path::new);
    let mut places = paths
        .filter_map(|path| path.ancestors().find_map(|folder| canonical(folder).ok()))
        .take(1)
        .chain(canonical(&hooked.cwd).ok());
    let root = places.find_map(|place| client.workspace_around(&place).ok().flatten())?;
    client.call_in(Some(&root), runs::HOOK, &hooked.request).ok()
}

/// The process that had this one started, past the shells that it used to do so.
pub(crate) fn agent_pid() -> Option<i32> {
    let ancestors = sidebench_process::lineage(std::process::id().cast_signed()).into_iter().skip(1);
    ancestors.into_iter().find(|process| !is_wrapper_shell(process)).map(|process| process.pid)
}

/// Whether the process is a shell that only runs a command line for its parent.
fn is_wrapper_shell(process: &Process) -> bool {
    let runs_a_line = process
        .words
        .iter()
        .any(|word| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'));
    SHELLS.contains(&process.name.as_str()) && runs_a_line
}
