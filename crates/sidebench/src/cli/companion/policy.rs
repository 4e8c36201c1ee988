//! Changing and showing what may be recorded.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use sidebench_companion::{Action, Mode, OriginsChange, Policy, PolicyChange, Rule, WorkspacesChange};

use super::apps::app_id;
use crate::api::Nothing;
use crate::api::operations::companion as api;
use crate::cli::client::canonical;
use crate::cli::naming::absolute;
use crate::cli::terminal::{DIM, Printer, neutral};
use crate::cli::{Client, args};

pub(super) fn run(client: &Client, command: args::Policy, printer: &Printer) -> Result<()> {
    let none = PolicyChange::default();
    let change = match command {
        args::Policy::Allow { app, remove } => {
            if !remove && !app_id(&app).contains('.') {
                anstream::eprintln!(
                    "{} is no editor's command, so it is taken as an app's id.",
                    neutral(&app)
                );
            }
            allowing(client, app_id(&app), !remove)?
        }
        args::Policy::Deny { mut pattern, remove } => {
            if matches!(pattern.split('/').next(), Some("." | "..")) {
                pattern = absolute(Path::new(&pattern))?;
            }
            let rules = client.call(api::POLICY, &Nothing {})?.rules;
            let rule = (!remove).then(|| Rule { action: Action::Deny, pattern: pattern.clone() });
            PolicyChange {
                rules: Some(replace("rules", rules, |rule| rule.pattern == pattern, rule)?),
                ..none
            }
        }
        args::Policy::Workspaces { dirs, all } => {
            let roots = dirs.iter().map(|dir| canonical(dir)).collect::<Result<_, _>>()?;
            PolicyChange {
                workspaces: Some(WorkspacesChange { mode: Some(mode(all)), roots: Some(roots) }),
                ..none
            }
        }
        args::Policy::Origins { origins, all } => {
            let origins = origins.iter().map(|origin| origin.trim_end_matches('/').to_lowercase()).collect();
            PolicyChange {
                origins: Some(OriginsChange { mode: Some(mode(all)), origins: Some(origins) }),
                ..none
            }
        }
        args::Policy::Reset => Policy::default().into(),
    };
    let policy = client.call(api::SET_POLICY, &change)?;
    Ok(printer.print(&policy, |out| write(out, &policy))?)
}

fn mode(all: bool) -> Mode {
    if all { Mode::All } else { Mode::Selected }
}

/// The change of policy that allows an app, or no longer does.
pub(super) fn allowing(client: &Client, id: &str, allow: bool) -> Result<PolicyChange> {
    let apps = client.call(api::POLICY, &Nothing {})?.apps;
    let apps = replace("apps", apps, |app| app.eq_ignore_ascii_case(id), allow.then(|| id.into()))?;
    Ok(PolicyChange { apps: Some(apps), ..PolicyChange::default() })
}

/// One list of the policy, with `entry` in place of the entries that are the same.
fn replace<T>(
    name: &str,
    mut list: Vec<T>,
    is_same: impl Fn(&T) -> bool,
    entry: Option<T>,
) -> Result<Vec<T>> {
    // A misspelt name must not look like consent that was taken back.
    ensure!(
        entry.is_some() || list.iter().any(&is_same),
        "that is not among the {name}; sidebench companion lists them"
    );
    list.retain(|other| !is_same(other));
    list.extend(entry);
    Ok(list)
}

pub(super) fn write(out: &mut dyn Write, policy: &Policy) -> io::Result<()> {
    write_row(out, "Apps", &policy.apps, "none")?;
    let selections = [
        ("Workspaces", policy.workspaces.mode, &policy.workspaces.roots),
        ("Origins", policy.origins.mode, &policy.origins.origins),
    ];
    for (label, mode, selected) in selections {
        match mode {
            Mode::All => write_row(out, label, &[], "all")?,
            Mode::Selected => write_row(out, label, selected, "none")?,
        }
    }
    let mut denied = vec!["secret files, password managers".to_owned()];
    denied.extend(policy.rules.iter().map(|rule| rule.pattern.clone()));
    write_row(out, "Never", &denied, "")
}

pub(super) fn write_row(
    out: &mut dyn Write,
    label: &str,
    values: &[String],
    if_empty: &str,
) -> io::Result<()> {
    let text = if values.is_empty() { if_empty.into() } else { neutral(&values.join(", ")) };
    writeln!(out, "  {DIM}{label:10}{DIM:#}  {text}")
}
