//! `exec`: runs a command as a run, with its terminal, its signals and its exit status passed on.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgrp, kill_process, waitid};
use sidebench_error::{Code, Error};
use sidebench_process::{adopt_orphans, descendants, end_descendants, unless_ignored};
use sidebench_runs::CommandWorktree;
use sidebench_store::{Run, RunId, RunStatus};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::Client;
use super::args::Exec;
use super::attention::warn_of_destroyed;
use super::exec_launch::{Launch, Waiter};
use super::naming::{Place, short};
use super::supervise::cannot_run;
use super::terminal::{DIM, Printer, neutral, spinner};
use super::transcript::write_ending;
use super::which_run::announce;
use super::worktrees::folder_of;
use crate::api::operations::runs::{self, Attach, Detach};
use crate::command_origin::session_id;
use crate::daemon::Home;

const DETACH_PATIENCE: Duration = Duration::from_secs(3);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// How long a cancelled command has between SIGTERM and SIGKILL.
const CANCEL_GRACE: Duration = Duration::from_secs(5);
/// The terminal sends the first two to the command by itself.
const PASSED_ON: [Signal; 6] =
    [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP, Signal::USR1, Signal::USR2];

/// Its arguments are the worktree, the set-up command and then the command itself.
const SET_UP_AND_RUN: &str = r#"(cd "$1" && sh -c "$2" </dev/null >&2) && shift 2 && exec "$@""#;

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn run(home: &Home, args: Exec, printer: &Printer) -> Result<ExitCode> {
    let Exec { name, no_trace, within, executor, command: mut words } = args;
    let mut place = Place::of(Client::connect(home)?.without_origin())?;
    let mut launch = Launch::default();
    // Inside a run, the command is part of that run.
    if place.client.is_in_run() {
        ensure!(within.is_none() && executor.is_none(), "a command inside a run works in that run's folder");
        return Ok(leave(follow(&words, || launch.start(&words, None), None)?));
    }
    if let Some(name) = within {
        let details = place.only_run(&name, |it| !it.run.is_discarded())?;
        announce(&details, printer);
        let Run { id, root, executor, .. } = &details.run;
        ensure!(
            !details.remote,
            "that run works on {}, and exec runs commands on this machine",
            executor.as_deref().unwrap_or_default()
        );
        let folder = folder_of(&details.run)?;
        if folder != place.root {
            launch = Launch::in_copy(home, id, [root, folder], &place.root)?;
            place.root = folder.into();
        }
    }
    let request = Attach {
        name: name.unwrap_or_else(|| {
            Path::new(&words[0]).file_name().unwrap_or(&words[0]).to_string_lossy().into_owned()
        }),
        pid: Some(std::process::id().cast_signed()),
        agent_pid: None,
        session_id: session_id(),
        traced: !no_trace,
        no_trace,
        command: Some(command_line(&words)),
        executor,
    };
    let waiting = spinner("Reading the workspace's files, so that this can be undone");
    let attached = place.call(runs::ATTACH, &request)?;
    drop(waiting);
    let mut traced_folders = vec![place.root.clone()];
    if let Some(CommandWorktree { root, setup, notice }) = &attached.worktree {
        anstream::eprintln!("{DIM}Run {} works in {}{DIM:#}", short(&attached.run_id), neutral(root));
        if let Some(notice) = notice {
            anstream::eprintln!("{}", neutral(notice));
        }
        launch = Launch::in_copy(home, &attached.run_id, [&place.root, root], &place.root)?;
        traced_folders = vec![root.clone(), "--original".into(), place.root.clone()];
        if let Some(setup) = setup {
            words.splice(0..0, ["sh", "-c", SET_UP_AND_RUN, "sh", root, setup].map(OsString::from));
        }
    }
    let start = || match &attached.trace_socket {
        Some(socket) => launch.start_traced(&words, Some(&attached.token), socket, &traced_folders),
        None => launch.start(&words, Some(&attached.token)),
    };
    if attached.joined {
        return Ok(leave(follow(&words, start, None)?));
    }
    adopt_orphans()?;
    let code = follow(&words, start, Some((home.clone(), attached.run_id.clone())))?;
    let request = Detach { run_id: attached.run_id, exit_code: Some(code.into()) };
    match reconnect(home)
        .map(Client::without_origin)
        .and_then(|client| Ok((client.call(runs::DETACH, &request)?, client)))
    {
        // The item stays in the queue if it cannot be shown here.
        Ok((run, client)) => {
            let _ = warn_of_destroyed(&client, &run);
            if attached.worktree.is_some() {
                let _ = write_ending(&mut anstream::stderr(), &run);
            }
        }
        Err(error) => {
            anstream::eprintln!("sidebench: the end of the run was not recorded: {}", neutral(&error.message))
        }
    }
    Ok(leave(code))
}

fn command_line(words: &[OsString]) -> String {
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}

/// A daemon that is there but stalled does not keep the person waiting.
fn reconnect(home: &Home) -> sidebench_error::Result<Client> {
    let stalled = || Error::new(Code::Unavailable, "the daemon does not answer", "");
    if home.info().is_some_and(|info| sidebench_process::is_alive(info.pid.cast_signed())) {
        Client::running_with(home, DETACH_PATIENCE, None).ok_or_else(stalled)
    } else {
        Client::connect(home)
    }
}

/// A shell ends its loop at Ctrl-C only if the command died of the signal.
pub(super) fn leave(code: u8) -> ExitCode {
    if i32::from(code) == 128 + SIGINT && WAS_INTERRUPTED.load(Relaxed) {
        let _ = emulate_default_handler(SIGINT);
    }
    code.into()
}

/// Starts the command and passes signals on to it. With a run, it is ended when that is cancelled.
pub(super) fn follow(
    words: &[OsString],
    start: impl FnOnce() -> io::Result<(Option<Pid>, Waiter)>,
    run: Option<(Home, RunId)>,
) -> Result<u8> {
    let mut signals = Signals::new(unless_ignored(PASSED_ON.map(Signal::as_raw)))?;
    // These are no part of the command: the daemon, or the background job of a shell that became this process.
    let unrelated = if has_children() { descendants(&[]) } else { vec![] };
    let (pid, wait) = match start() {
        Ok(started) => started,
        Err(error) => return Ok(cannot_run(&words[0], &error)),
    };
    // It is emptied when the command has ended, and its id may be another's.
    let target = Arc::new(Mutex::new(pid));
    let signalled = target.clone();
    let cancelled = target.clone();
    thread::spawn(move || {
        for kind in signals.forever().filter_map(Signal::from_named_raw) {
            WAS_INTERRUPTED.fetch_or(kind == Signal::INT, Relaxed);
            pass_on(&signalled, kind);
        }
    });
    if let Some((home, run_id)) = run {
        thread::spawn(move || end_when_cancelled(&home, &run_id, &cancelled, &unrelated));
    }
    let status = wait();
    target.lock().take();
    Ok(status?)
}

/// Far quicker than listing them.
fn has_children() -> bool {
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).is_ok()
}

fn pass_on(target: &Mutex<Option<Pid>>, kind: Signal) {
    let has_the_terminal =
        || std::fs::File::open("/dev/tty").is_ok_and(|tty| rustix::termios::tcgetpgrp(tty) == Ok(getpgrp()));
    match *target.lock() {
        Some(_) if PASSED_ON[..2].contains(&kind) && has_the_terminal() => {}
        // It fails only if the command has just ended.
        Some(pid) => _ = kill_process(pid, kind),
        None => {}
    }
}

/// The daemon may come and go meanwhile; the command is never ended for that.
fn end_when_cancelled(home: &Home, run_id: &RunId, target: &Mutex<Option<Pid>>, spared: &[i32]) {
    let is_cancelled = |client: Client| {
        let mut updates = client.follow::<Run>(&format!("after=0&type=runs::updated&run_id={run_id}"));
        updates.any(|run| run.status == RunStatus::Cancelling)
    };
    while !Client::running(home).is_some_and(is_cancelled) {
        thread::sleep(RECONNECT_PAUSE);
    }
    // While it is held the run does not end, so it reads as cancelled only once nothing of it can write.
    let target = target.lock();
    if target.is_some() {
        end_descendants(spared, CANCEL_GRACE);
    }
}
