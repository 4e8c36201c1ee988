//! `options`, and the flags that choose an option or attach an image.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sidebench_error::IoContext;
use sidebench_executors::own_environment;
use sidebench_runs::{AbilitiesRequest, Image, MAX_IMAGE_BYTES, ProbeRequest};
use sidebench_store::{Abilities, AgentOption, Options};

use super::args::{self, Extras};
use super::naming::Place;
use super::terminal::{BOLD, DIM, Printer, column_width, neutral, spinner};
use super::trust;
use crate::api::operations::runs as api;

const DESCRIPTION_WIDTH: usize = 90;

pub(super) fn list(place: &Place, args: args::Options, printer: &Printer) -> Result<()> {
    let abilities = match args.run {
        Some(name) => {
            let request =
                AbilitiesRequest { run_id: Some(place.run(&name)?.run.id), agent: None, root: None };
            let known = place.client.call(api::ABILITIES, &request)?;
            known.abilities.context("that run has no agent that Sidebench has started")?
        }
        None => {
            let request =
                ProbeRequest { agent: args.agent.unwrap_or_default(), env: Some(own_environment()) };
            trust::offering(place, printer, || {
                let _asking = spinner("Asking the agent");
                place.call(api::PROBE, &request)
            })?
        }
    };
    Ok(printer.print(&abilities, |out| write_abilities(out, &abilities))?)
}

impl Extras {
    pub(super) fn options(&self) -> Result<Options> {
        let mut options = Options::new();
        for pair in &self.option {
            let (id, value) =
                pair.split_once('=').with_context(|| format!("--option {pair} is not ID=VALUE"))?;
            options.insert(id.into(), value.into());
        }
        for (key, value) in [("model", &self.model), ("mode", &self.mode), ("effort", &self.effort)] {
            options.extend(value.clone().map(|value| (key.into(), value)));
        }
        Ok(options)
    }

    pub(super) fn images(&self) -> Result<Vec<Image>> {
        self.image.iter().map(|path| read_image(path)).collect()
    }
}

/// Reads just enough of a file that is too large for the daemon to refuse it.
fn read_image(path: &Path) -> Result<Image> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_IMAGE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.about(&path.to_string_lossy())?;
    let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    Ok(Image { name, data: BASE64_STANDARD.encode(bytes) })
}

fn write_abilities(out: &mut dyn Write, abilities: &Abilities) -> io::Result<()> {
    for option in &abilities.options {
        write_option(out, option, &abilities.options)?;
    }
    if !abilities.commands.is_empty() {
        writeln!(out, "{BOLD}Commands{BOLD:#}")?;
    }
    let width = column_width(abilities.commands.iter().map(|command| &command.name));
    for command in &abilities.commands {
        writeln!(out, "  /{:width$}  {DIM}{}{DIM:#}", neutral(&command.name), brief(&command.description))?;
    }
    let steering = if abilities.steering { "can" } else { "cannot" };
    let images = if abilities.images { "takes" } else { "takes no" };
    writeln!(out, "It {steering} be steered, and {images} images.")
}

fn write_option(out: &mut dyn Write, option: &AgentOption, all: &[AgentOption]) -> io::Result<()> {
    let flag = match &option.category {
        Some(category) if AgentOption::find(all, category) == Some(option) => format!("--{category}"),
        _ => format!("--option {}=…", neutral(&option.id)),
    };
    writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{flag}{DIM:#}", neutral(&option.name))?;
    let width = column_width(option.choices.iter().map(|choice| &choice.value));
    for choice in &option.choices {
        let mark = if choice.value == option.value { "*" } else { " " };
        let about = brief(choice.description.as_ref().unwrap_or(&choice.name));
        writeln!(out, "{mark} {:width$}  {DIM}{about}{DIM:#}", neutral(&choice.value))?;
    }
    Ok(())
}

fn brief(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(DESCRIPTION_WIDTH) {
        Some((end, _)) => neutral(&line[..end]) + "…",
        None => neutral(line),
    }
}
