//! `service`: has the system start the daemon at each login, and again after a crash.

mod manager;
mod unit;

use anyhow::{Result, ensure};
use serde_json::json;

pub(super) use self::manager::{Service, Setup};
use super::args::ServiceCommand;
use super::client::run_token;
use super::connect::lasting_program;
use super::terminal::{DIM, Printer, neutral};
use super::{Client, starting};
use crate::daemon::Home;

pub(super) fn run(home: &Home, command: ServiceCommand, printer: &Printer) -> Result<()> {
    ensure!(
        run_token().is_none() || command == ServiceCommand::Status,
        "a run cannot change the service; ask the person to run this in a terminal of their own"
    );
    let home = &home.prepare()?;
    match command {
        ServiceCommand::Install => install(home, printer),
        ServiceCommand::Remove => remove(home, printer),
        ServiceCommand::Status => status(home, printer),
    }
}

fn install(home: &Home, printer: &Printer) -> Result<()> {
    let service = Service::of(home);
    let running = Client::running(home);
    let is_busy = running.as_ref().is_some_and(|client| !starting::is_idle(client));
    // Installing anew makes launchd end the daemon that it has started.
    ensure!(
        !is_busy || service.setup().is_none(),
        "a run is at work; install the service again when it has ended"
    );
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(std::env::split_paths(&path).filter(|folder| folder.is_absolute()))?;
    service.install(&Setup { program: lasting_program()?, path: path.to_string_lossy().into_owned() })?;
    if !is_busy {
        if let Some(client) = Client::running(home) {
            starting::stop(home, &client)?;
        }
        service.start()?;
        starting::start(home, None)?;
    }
    let answer = json!({ "name": service.name(), "installed": true, "running": !is_busy });
    Ok(printer.print(&answer, |out| {
        writeln!(out, "Sidebench now starts when you log in, as {}.", service.describe())?;
        if is_busy {
            writeln!(out, "A run is at work, so the service takes over at the next start.")?;
        }
        writeln!(out, "{DIM}It has this terminal's PATH, and none of its other variables.")?;
        if cfg!(target_os = "linux") {
            writeln!(out, "To have schedules fire while you are logged out, run `loginctl enable-linger`.")?;
        }
        write!(out, "{DIM:#}")
    })?)
}

fn remove(home: &Home, printer: &Printer) -> Result<()> {
    let service = Service::of(home);
    let was_installed = service.setup().is_some();
    if was_installed {
        if let Some(client) = Client::running(home).filter(|_| service.is_running()) {
            ensure!(
                starting::is_idle(&client),
                "a run is at work; wait for it to end, or run sidebench stop first"
            );
            starting::stop(home, &client)?;
        }
        service.remove()?;
    }
    let said = if was_installed {
        "The service is removed. The next command starts the daemon as before."
    } else {
        "No service is installed."
    };
    Ok(printer.print(&json!({ "removed": was_installed }), |out| writeln!(out, "{said}"))?)
}

fn status(home: &Home, printer: &Printer) -> Result<()> {
    let service = Service::of(home);
    let setup = service.setup();
    let is_running = setup.is_some() && service.is_running();
    let answer = json!({
        "name": service.name(),
        "installed": setup.is_some(),
        "running": is_running,
        "program": setup.as_ref().map(|setup| &setup.program),
        "path": setup.as_ref().map(|setup| &setup.path),
    });
    Ok(printer.print(&answer, |out| {
        let Some(setup) = &setup else {
            return writeln!(
                out,
                "No service is installed. `sidebench service install` starts Sidebench at each login."
            );
        };
        let state = if is_running { "running" } else { "not running" };
        writeln!(out, "Sidebench is installed as {}, which is {state}.", service.describe())?;
        writeln!(out, "  Program  {}\n  PATH     {}", neutral(&setup.program), neutral(&setup.path))?;
        writeln!(out, "  Log      {}", neutral(&home.log_path().to_string_lossy()))?;
        if !setup.is_this_program() {
            writeln!(
                out,
                "That is another copy of Sidebench. To start this one, run `sidebench service install`."
            )?;
        }
        Ok(())
    })?)
}
