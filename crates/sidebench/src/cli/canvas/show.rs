//! Extensions, instances and logs, for a terminal.

use std::io::{self, Write};

use serde_json::Value;

use crate::cli::client::items;
use crate::cli::naming::short;
use crate::cli::terminal::{BAD, BOLD, DIM, local_time, neutral, neutral_lines};
use crate::cli::text;

pub(super) fn listing(out: &mut dyn Write, listed: &Value) -> io::Result<()> {
    if items(&listed["extensions"]).is_empty() {
        writeln!(out, "There is no extension here. `sidebench canvas new NAME` writes one.")?;
    }
    for extension in items(&listed["extensions"]) {
        let state = match extension {
            _ if extension["running"] == true => "  running",
            _ if extension["trusted"] == false => "  needs `sidebench trust`",
            _ if extension["problem"].is_object() => "  failed",
            _ => "",
        };
        let [id, folder] = ["id", "folder"].map(|field| neutral(text(&extension[field])));
        writeln!(out, "{BOLD}{id}{BOLD:#}  {DIM}{folder}{DIM:#}{state}")?;
        for each in items(&listed["instances"]).iter().filter(|it| it["extension_id"] == extension["id"]) {
            write!(out, "  ").and_then(|()| instance(out, each))?;
        }
    }
    Ok(())
}

pub(super) fn instance(out: &mut dyn Write, instance: &Value) -> io::Result<()> {
    let link = instance["linked_run_id"]
        .as_str()
        .map(|_| format!("linked to {}", short(&instance["linked_run_id"])));
    let opening = (instance["opening"] == true).then(|| "opening".into());
    let facts =
        ["title", "status", "url"].into_iter().filter_map(|field| instance[field].as_str().map(neutral));
    let facts: Vec<String> = facts.chain(opening).chain(link).collect();
    writeln!(out, "{}  {}", short(&instance["instance_id"]), facts.join("  "))
}

/// An action or a tool, with the fields of its input.
pub(super) fn callable(out: &mut dyn Write, callable: &Value, schema: &str) -> io::Result<()> {
    let schema = &callable[schema];
    let field = |name: &String| match items(&schema["required"]).iter().any(|it| it == name) {
        true => name.clone(),
        false => format!("{name}?"),
    };
    let fields: Vec<String> =
        schema["properties"].as_object().into_iter().flat_map(|it| it.keys()).map(field).collect();
    let signature = neutral(&format!("{}({})", text(&callable["name"]), fields.join(", ")));
    match callable["description"].as_str() {
        Some(about) => writeln!(out, "  {signature}  {DIM}{}{DIM:#}", neutral(about)),
        None => writeln!(out, "  {signature}"),
    }
}

pub(super) fn declarations(out: &mut dyn Write, described: &Value) -> io::Result<()> {
    for canvas in items(&described["canvases"]) {
        let [id, name] = ["id", "displayName"].map(|field| neutral(text(&canvas[field])));
        let about = canvas["description"].as_str().filter(|it| !it.is_empty());
        let about = about.map(|it| format!("  {DIM}{}{DIM:#}", neutral(it))).unwrap_or_default();
        writeln!(out, "{BOLD}{id}{BOLD:#}  {name}{about}")?;
        items(&canvas["actions"]).iter().try_for_each(|action| callable(out, action, "inputSchema"))?;
    }
    if items(&described["canvases"]).is_empty() {
        writeln!(out, "It has no canvas.")?;
    }
    if !items(&described["tools"]).is_empty() {
        writeln!(out, "{BOLD}Tools{BOLD:#}")?;
    }
    items(&described["tools"]).iter().try_for_each(|tool| callable(out, tool, "parameters"))?;
    items(&described["warnings"])
        .iter()
        .try_for_each(|it| writeln!(out, "{BAD}warning:{BAD:#} {}", neutral(text(it))))
}

pub(super) fn logs(out: &mut dyn Write, logs: &Value) -> io::Result<()> {
    match logs["dropped"].as_u64() {
        _ if items(&logs["entries"]).is_empty() => writeln!(out, "It has not run since Sidebench started.")?,
        Some(count @ 1..) => writeln!(out, "{DIM}{count} earlier entries were dropped.{DIM:#}")?,
        _ => {}
    }
    items(&logs["entries"]).iter().try_for_each(|entry| {
        let level = Some(text(&entry["level"])).filter(|level| *level != "info");
        let level = level.map(|level| format!("{BAD}{}:{BAD:#} ", neutral(level))).unwrap_or_default();
        let (at, source) = (local_time(&entry["at"]), text(&entry["source"]));
        writeln!(out, "{DIM}{at}  {source:6}{DIM:#}  {level}{}", neutral_lines(text(&entry["message"])))
    })
}
