//! `acp`: stands between an editor and an agent. It starts no daemon and opens no folder, and without those it only
//! passes their lines on.

mod pump;
mod reporter;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use parking_lot::Mutex;
use sidebench_executors::{Environment, TRACE_SOCKET};
use sidebench_runs::Sender;
use sidebench_runs::definitions::agent_command;

use self::pump::{Pump, UntilExit};
use self::reporter::{Identity, Reporter};
use super::Client;
use super::args::Acp;
use super::client::{canonical, run_token};
use super::exec::{follow, leave};
use super::exec_launch::Launch;
use super::terminal::neutral;
use crate::api::Nothing;
use crate::api::operations::daemon;
use crate::daemon::Home;

/// What to start.
struct Agent {
    name: String,
    words: Vec<OsString>,
    env: Environment,
    may_be_traced: bool,
    install: Option<String>,
}

pub(super) fn run(home: &Home, Acp { no_trace, command }: Acp) -> Result<ExitCode> {
    let Agent { name, words, env, may_be_traced, install } = find_agent(home, command)?;
    let is_installed = || which::which(&words[0]).is_ok() || env.contains_key("PATH");
    if let Some(install) = install.filter(|_| !is_installed()) {
        anstream::eprintln!("sidebench: {} can be installed with: {install}", neutral(&name));
    }
    let (agent_input, to_agent) = io::pipe()?;
    let (from_agent, agent_output) = io::pipe()?;
    let launch = Launch::piped(env, agent_input, agent_output);

    let mut untraced =
        (no_trace || !may_be_traced).then(|| "it was started with --no-trace, or with trace: false".into());
    let traced_root = if untraced.is_none() { root_to_trace(home, &mut untraced) } else { None };
    let to_agent = Arc::new(Mutex::new(Some(to_agent)));
    let reporter = Reporter::start(home.clone(), Identity { agent: name, untraced }, to_agent.clone());
    let pump = Arc::new(Pump::new(home, reporter, to_agent)?);
    let (exit_signal, exited) = io::pipe()?;

    let from_editor = pump.clone();
    thread::spawn(move || {
        from_editor.carry(Sender::Editor, io::stdin().lock());
        from_editor.end_own_servers();
    });
    let to_editor = pump.clone();
    let output = UntilExit { pipe: from_agent, exit_signal };
    let carrier = thread::spawn(move || to_editor.carry(Sender::Agent, io::BufReader::new(output)));

    let start = || match traced_root {
        Some(root) => launch.start_traced(&words, None, &home.path().join(TRACE_SOCKET), &[root]),
        None => launch.start(&words, None),
    };
    let status = follow(&words, start, None)?;
    drop(exited);
    carrier.join().map_err(|_| io::Error::from(ErrorKind::Other))?;
    pump.finish(status);
    Ok(leave(status))
}

/// A name that no definition has is a program's.
fn find_agent(home: &Home, mut words: Vec<OsString>) -> Result<Agent> {
    let typed = words[0].to_string_lossy().into_owned();
    let Some(defined) = agent_command(home.path(), &typed)? else {
        let name = Path::new(&typed).file_name().unwrap_or(&words[0]).to_string_lossy().into_owned();
        return Ok(Agent { name, words, env: Environment::new(), may_be_traced: true, install: None });
    };
    words.splice(..1, defined.words.into_iter().map(OsString::from));
    let (env, may_be_traced, install) = (defined.env, defined.may_be_traced, defined.install);
    Ok(Agent { name: defined.name, words, env, may_be_traced, install })
}

/// The open workspace around the current folder, if it can be traced. If the daemon says why not, that goes in `why`.
fn root_to_trace(home: &Home, why: &mut Option<String>) -> Option<String> {
    let client = daemon_for(home)?;
    let root = client.workspace_around(&canonical(Path::new(".")).ok()?).ok()??;
    *why = client.call(daemon::STATUS, &Nothing {}).ok()?.trace_obstacle;
    why.is_none().then_some(root)
}

/// Inside a run, the agent is a part of that run, so nothing is reported.
fn daemon_for(home: &Home) -> Option<Client> {
    if run_token().is_some() {
        return None;
    }
    Client::if_responsive(home).map(Client::without_origin)
}
