//! Extensions, instances and logs, for a terminal.

use std::io::{self, Write};

use serde_json::Value;
use sidebench_canvas::{Action, Described, Instance, Listing, Logs};

use crate::cli::naming::short;
use crate::cli::terminal::{BAD, BOLD, DIM, local_time, name_of, neutral, neutral_lines, write_warnings};

pub(super) fn listing(out: &mut dyn Write, listed: &Listing) -> io::Result<()> {
    if listed.extensions.is_empty() {
        writeln!(out, "There is no extension here. `sidebench canvas new NAME` writes one.")?;
    }
    for extension in &listed.extensions {
        let state = match extension {
            _ if extension.running => "  running",
            _ if !extension.trusted => "  needs `sidebench trust`",
            _ if extension.problem.is_some() => "  failed",
            _ => "",
        };
        writeln!(
            out,
            "{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}{state}",
            neutral(&extension.id),
            neutral(&extension.folder)
        )?;
        for open in listed.instances.iter().filter(|open| open.extension_id == extension.id) {
            write!(out, "  ")?;
            instance(out, open)?;
        }
    }
    Ok(())
}

pub(super) fn instance(out: &mut dyn Write, instance: &Instance) -> io::Result<()> {
    write!(out, "{}  {}", short(&instance.instance_id), neutral(&instance.title))?;
    for fact in instance.status.iter().chain(&instance.url) {
        write!(out, "  {}", neutral(fact))?;
    }
    if instance.opening {
        write!(out, "  opening")?;
    }
    if let Some(run_id) = &instance.linked_run_id {
        write!(out, "  linked to {}", short(run_id))?;
    }
    writeln!(out)
}

pub(super) fn actions(out: &mut dyn Write, actions: &[Action]) -> io::Result<()> {
    for action in actions {
        callable(out, &action.name, action.input_schema.as_ref(), action.description.as_deref())?;
    }
    Ok(())
}

/// An action or a tool, with the fields of its input. `schema` is the extension's own JSON Schema.
fn callable(out: &mut dyn Write, name: &str, schema: Option<&Value>, about: Option<&str>) -> io::Result<()> {
    let schema = schema.unwrap_or(&Value::Null);
    let mut fields = Vec::new();
    for (field, _) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == field));
        fields.push(if is_required { field.clone() } else { format!("{field}?") });
    }
    let signature = neutral(&format!("{name}({})", fields.join(", ")));
    match about {
        Some(about) => writeln!(out, "  {signature}  {DIM}{}{DIM:#}", neutral(about)),
        None => writeln!(out, "  {signature}"),
    }
}

pub(super) fn declarations(out: &mut dyn Write, described: &Described) -> io::Result<()> {
    for canvas in &described.canvases {
        write!(out, "{BOLD}{}{BOLD:#}  {}", neutral(&canvas.id), neutral(&canvas.display_name))?;
        if !canvas.description.is_empty() {
            write!(out, "  {DIM}{}{DIM:#}", neutral(&canvas.description))?;
        }
        writeln!(out)?;
        actions(out, &canvas.actions)?;
    }
    if described.canvases.is_empty() {
        writeln!(out, "It has no canvas.")?;
    }
    if !described.tools.is_empty() {
        writeln!(out, "{BOLD}Tools{BOLD:#}")?;
    }
    for tool in &described.tools {
        callable(out, &tool.name, tool.parameters.as_ref(), tool.description.as_deref())?;
    }
    write_warnings(out, &described.warnings)
}

pub(super) fn logs(out: &mut dyn Write, logs: &Logs) -> io::Result<()> {
    if logs.entries.is_empty() {
        writeln!(out, "It has not run since Sidebench started.")?;
    } else if logs.dropped > 0 {
        writeln!(out, "{DIM}{} earlier entries were dropped.{DIM:#}", logs.dropped)?;
    }
    for entry in &logs.entries {
        write!(out, "{DIM}{}  {:6}{DIM:#}  ", local_time(entry.at), name_of(entry.source))?;
        if entry.level != "info" {
            write!(out, "{BAD}{}:{BAD:#} ", neutral(&entry.level))?;
        }
        writeln!(out, "{}", neutral_lines(&entry.message))?;
    }
    Ok(())
}
