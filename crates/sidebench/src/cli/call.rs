//! `call`: any operation, with JSON in and out.

use std::io;

use anyhow::Result;
use serde_json::{Value, json};
use sidebench_error::{Code, Error};

use super::Client;
use super::args::Call;
use super::terminal::{DIM, Printer};
use crate::api::OPERATIONS;
use crate::daemon::Home;

pub(super) fn run(home: &Home, Call { operation, request }: Call, printer: &Printer) -> Result<()> {
    let Some(id) = operation else { return Ok(list(printer)?) };
    let operation = OPERATIONS.iter().find(|operation| operation.id == id).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("there is no operation {id}"),
            "sidebench call, by itself, lists them.",
        )
    })?;
    let request = if request == "-" { io::read_to_string(io::stdin())? } else { request };
    let mut request: Value =
        serde_json::from_str(request.trim_start_matches('\u{feff}')).map_err(|error| {
            Error::invalid(
                format!("the request is not valid JSON: {error}"),
                r#"Quote it for the shell, as in '{"path": "README.md"}'."#,
            )
        })?;

    let client = Client::connect(home)?;
    // A run's token has one workspace, and may lack the scope to list it.
    if operation.takes_root
        && !client.is_in_run()
        && let Some(fields) = request.as_object_mut()
        && fields.get("root").is_none_or(Value::is_null)
    {
        fields.insert("root".into(), client.current_workspace_if_any()?.into());
    }
    let answer: Value = serde_json::from_slice(&client.post(&operation.route(), &request)?)?;
    Ok(Printer { json: true }.print(&answer, |_| Ok(()))?)
}

fn list(printer: &Printer) -> io::Result<()> {
    let all = OPERATIONS
        .iter()
        .map(|operation| json!({ "id": operation.id, "scope": operation.scope, "about": operation.about }));
    printer.print(&json!({ "operations": all.collect::<Vec<_>>() }), |out| {
        for operation in OPERATIONS.iter() {
            let summary = operation.about.split_inclusive(". ").next().unwrap_or_default().trim_end();
            writeln!(out, "{:26}{DIM}{:8}{DIM:#}{summary}", operation.id, operation.scope.to_string())?;
        }
        Ok(())
    })
}
