//! `companion` and `continue`.

mod brief;
mod history;
mod pairing;
mod policy;
mod status;

use anyhow::Result;
pub(super) use brief::continue_work;
use serde_json::{Value, json};
use sidebench_companion::Editor;
pub(super) use status::{next_step, summary};

use super::Client;
use super::args::Companion;
use super::terminal::Printer;
use crate::daemon::Home;

pub(super) fn run(home: &Home, command: Option<Companion>, printer: &Printer) -> Result<()> {
    let client = || Client::connect(home);
    let capture = |state| {
        let client = client()?;
        status::print(&client, client.call("companion::capture", &json!({ "state": state }))?, printer)
    };
    match command.unwrap_or(Companion::Status) {
        Companion::Status => status::show(&client()?, printer),
        Companion::On => capture("on"),
        Companion::Pause => capture("paused"),
        Companion::Off => capture("off"),
        Companion::Install(args) => pairing::connect(&client()?, "companion::install", &args, printer),
        Companion::Connect(args) => pairing::connect(&client()?, "companion::connect", &args, printer),
        Companion::Pair { name, browser } => pairing::pair(&client()?, &name, browser, printer),
        Companion::Unpair { name } => pairing::unpair(&client()?, &name, printer),
        Companion::Vsix { file } => pairing::write_vsix(&file, printer),
        Companion::Policy(command) => policy::run(&client()?, command, printer),
        Companion::History(command) => history::run(&client()?, command, printer),
    }
}

fn editor_named(command: &str) -> Option<Editor> {
    Editor::ALL.into_iter().find(|editor| editor.command().eq_ignore_ascii_case(command))
}

/// An app as a person names it.
fn app_id(app: &str) -> &str {
    match editor_named(app) {
        Some(editor) => editor.app_id(),
        None if app.eq_ignore_ascii_case("browser") => sidebench_companion::BROWSER_APP,
        None => app,
    }
}

/// Untrusted names on one line.
fn listed<'a>(names: impl IntoIterator<Item = &'a Value>) -> String {
    let names: Vec<&str> = names.into_iter().map(super::text).collect();
    super::terminal::neutral(&names.join(", "))
}
