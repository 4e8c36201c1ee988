//! `token create`, `token list` and `token revoke`.

use anyhow::Result;
use serde_json::{Value, json};

use super::args::Token;
use super::client::{canonical, items};
use super::naming::with_prefix;
use super::terminal::{DIM, Printer, neutral};
use super::{Client, text};

pub(super) fn run(client: &Client, command: Token, printer: &Printer) -> Result<()> {
    match command {
        Token::Create { name, scopes, kind, root } => {
            let root = root.as_deref().map(canonical).transpose()?;
            let scopes: Vec<String> = scopes.iter().map(|scope| scope.trim().to_lowercase()).collect();
            let created = client.call(
                "tokens::create",
                &json!({ "name": name, "scopes": scopes, "kind": kind, "root": root }),
            )?;
            printer.print(&created, |out| {
                // On standard error, so that `$(sidebench token create NAME)` is the token alone.
                let (id, url) = (text(&created["id"]), &client.info.url);
                anstream::eprintln!(
                    "{DIM}Token {id} is shown only now. MCP over HTTP is at {url}/mcp.{DIM:#}"
                );
                writeln!(out, "{}", text(&created["token"]))
            })?;
        }
        Token::List => {
            let listed = client.call("tokens::list", &json!({}))?;
            let heading = ["ID", "NAME", "KIND", "SCOPES", "WORKSPACE"].map(String::from);
            let rows: Vec<_> =
                [heading].into_iter().chain(items(&listed["tokens"]).iter().map(row)).collect();
            let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            printer.print(&listed, |out| {
                rows.iter().try_for_each(|row| {
                    let cells: Vec<_> = row
                        .iter()
                        .enumerate()
                        .map(|(column, cell)| format!("{cell:0$}", width(column)))
                        .collect();
                    writeln!(out, "{}", cells.join("  ").trim_end())
                })
            })?;
        }
        Token::Revoke { id } => {
            let listed = client.call("tokens::list", &json!({}))?;
            let ids: Vec<&str> = items(&listed["tokens"]).iter().map(|token| text(&token["id"])).collect();
            let id = with_prefix("token", &ids, &id, "sidebench token list shows them.")?;
            printer.print(&client.call("tokens::revoke", &json!({ "id": id }))?, |out| {
                writeln!(out, "Revoked {id}.")
            })?;
        }
    }
    Ok(())
}

fn row(token: &Value) -> [String; 5] {
    let scopes: Vec<&str> = items(&token["scopes"]).iter().map(text).collect();
    [
        text(&token["id"]),
        text(&token["name"]),
        text(&token["kind"]),
        &scopes.join(","),
        token["root"].as_str().unwrap_or("all"),
    ]
    .map(neutral)
}
