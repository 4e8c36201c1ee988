//! Changing and showing what may be recorded.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{app_id, listed};
use crate::cli::args::Policy;
use crate::cli::client::{canonical, items};
use crate::cli::naming::absolute;
use crate::cli::terminal::{DIM, Printer, neutral};
use crate::cli::{Client, text};

pub(super) fn run(client: &Client, command: Policy, printer: &Printer) -> Result<()> {
    let mode = |all| if all { "all" } else { "selected" };
    let change = match command {
        Policy::Allow { app, remove } => {
            if !remove && !app_id(&app).contains('.') {
                anstream::eprintln!(
                    "{} is no editor's command, so it is taken as an app's id.",
                    neutral(&app)
                );
            }
            allowing(client, app_id(&app), !remove)?
        }
        Policy::Deny { mut pattern, remove } => {
            if matches!(pattern.split('/').next(), Some("." | "..")) {
                pattern = absolute(Path::new(&pattern))?;
            }
            let rule = json!({ "action": "deny", "pattern": pattern });
            with_entry(client, "rules", |rule| rule["pattern"] == pattern, (!remove).then_some(rule))?
        }
        Policy::Workspaces { dirs, all } => {
            let roots = dirs.iter().map(|dir| canonical(dir)).collect::<Result<Vec<_>, _>>()?;
            json!({ "workspaces": { "mode": mode(all), "roots": roots } })
        }
        Policy::Origins { origins, all } => {
            let origins: Vec<String> =
                origins.iter().map(|it| it.trim_end_matches('/').to_lowercase()).collect();
            json!({ "origins": { "mode": mode(all), "origins": origins } })
        }
        Policy::Reset => json!(sidebench_companion::Policy::default()),
    };
    let policy = client.call("companion::set-policy", &change)?;
    Ok(printer.print(&policy, |out| write(out, &policy))?)
}

/// The change of policy that allows an app, or no longer does.
pub(super) fn allowing(client: &Client, id: &str, allow: bool) -> Result<Value> {
    with_entry(client, "apps", |app| text(app).eq_ignore_ascii_case(id), allow.then(|| id.into()))
}

/// One list of the policy, with `entry` in place of those that are `the_same`.
fn with_entry(
    client: &Client,
    list: &str,
    the_same: impl Fn(&Value) -> bool,
    entry: Option<Value>,
) -> Result<Value> {
    let policy = client.call("companion::policy", &json!({}))?;
    let all = items(&policy[list]);
    // A misspelt name must not look like consent that was taken back.
    ensure!(
        entry.is_some() || all.iter().any(&the_same),
        "that is not among the {list}; sidebench companion lists them"
    );
    Ok(json!({ list: Vec::from_iter(all.iter().filter(|it| !the_same(it)).cloned().chain(entry)) }))
}

pub(super) fn write(out: &mut dyn Write, policy: &Value) -> io::Result<()> {
    write_row(out, "Apps", &listed(items(&policy["apps"])), "none")?;
    for (label, part, list) in [("Workspaces", "workspaces", "roots"), ("Origins", "origins", "origins")] {
        let allowed =
            if policy[part]["mode"] == "all" { "all".into() } else { listed(items(&policy[part][list])) };
        write_row(out, label, &allowed, "none")?;
    }
    let patterns = items(&policy["rules"]).iter().map(|rule| &rule["pattern"]);
    write_row(
        out,
        "Never",
        &listed([&json!("secret files, password managers")].into_iter().chain(patterns)),
        "",
    )
}

pub(super) fn write_row(out: &mut dyn Write, label: &str, value: &str, if_empty: &str) -> io::Result<()> {
    writeln!(out, "  {DIM}{label:10}{DIM:#}  {}", if value.is_empty() { if_empty } else { value })
}
