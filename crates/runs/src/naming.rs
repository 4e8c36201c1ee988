//! Finds the runs that a name which someone typed may mean.

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Db, Run, RunFilter, Scope, Token};

use crate::details::is_private_to;

const MOST_LISTED: usize = 10;

/// Newest first. A whole id, title or agent's name hides the runs that it is only the start of.
pub(crate) fn runs_named(db: &Db, token: &Token, filter: &RunFilter, name: &str) -> Result<Vec<Run>> {
    let mut runs = if name.trim().is_empty() { vec![] } else { db.runs(filter, u32::MAX)? };
    // A title comes from a prompt, which could be guessed letter by letter. An agent on this machine can read the home anyway.
    for run in
        runs.iter_mut().filter(|run| is_private_to(token, &run.id) && !token.scopes.contains(&Scope::Host))
    {
        run.title = run.name().into();
    }
    let is_whole = |run: &Run| {
        [Some(run.id.as_str()), Some(&run.title), run.agent.as_deref(), run.playbook.as_deref()]
            .contains(&Some(name))
    };
    let start = name.to_ascii_lowercase();
    let is_start =
        |run: &Run| run.id.as_str().starts_with(&start) || run.title.to_ascii_lowercase().starts_with(&start);
    let has_whole = runs.iter().any(is_whole);
    runs.retain(|run| if has_whole { is_whole(run) } else { is_start(run) });
    Ok(runs)
}

pub fn no_run_named(name: &str) -> Error {
    let message = format!("no run has a title, agent or id that starts with {name:?}");
    Error::new(Code::NotFound, message, "Check the name in the list of runs.")
}

/// For a request that would write, and so never chooses.
pub fn several_runs<'a>(subject: &str, runs: impl ExactSizeIterator<Item = &'a Run>) -> Error {
    let mut message = format!("{subject} could be {} runs:", runs.len());
    for run in runs.take(MOST_LISTED) {
        message += &format!("\n  {:.6}  {}", run.id.as_str(), run.title);
    }
    Error::invalid(message, "Name one by its id.")
}
