//! `companion` and `continue`.

mod apps;
mod brief;
mod history;
mod pairing;
mod policy;
mod status;

use anyhow::Result;
pub(super) use brief::continue_work;
use sidebench_store::CaptureState;
pub(super) use status::{next_step, summary};

use super::Client;
use super::args::Companion;
use super::terminal::Printer;
use crate::api::operations::companion::{self as api, SetCapture};
use crate::daemon::Home;

pub(super) fn run(home: &Home, command: Option<Companion>, printer: &Printer) -> Result<()> {
    match command.unwrap_or(Companion::Status) {
        Companion::Status => status::show(&Client::connect(home)?, printer),
        Companion::On => set_capture(home, CaptureState::On, printer),
        Companion::Pause => set_capture(home, CaptureState::Paused, printer),
        Companion::Off => set_capture(home, CaptureState::Off, printer),
        Companion::Install(args) => pairing::connect(&Client::connect(home)?, api::INSTALL, &args, printer),
        Companion::Connect(args) => pairing::connect(&Client::connect(home)?, api::CONNECT, &args, printer),
        Companion::Pair { name, browser } => pairing::pair(&Client::connect(home)?, name, browser, printer),
        Companion::Unpair { name } => pairing::unpair(&Client::connect(home)?, name, printer),
        Companion::Vsix { file } => pairing::write_vsix(&file, printer),
        Companion::Policy(command) => policy::run(&Client::connect(home)?, command, printer),
        Companion::History(command) => history::run(&Client::connect(home)?, command, printer),
    }
}

fn set_capture(home: &Home, state: CaptureState, printer: &Printer) -> Result<()> {
    let client = Client::connect(home)?;
    status::print(&client, client.call(api::CAPTURE, &SetCapture { state })?, printer)
}
