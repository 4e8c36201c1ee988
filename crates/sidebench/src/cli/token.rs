//! `token create`, `token list` and `token revoke`.

use std::io::{self, Write};

use anyhow::Result;
use sidebench_store::Token;

use super::client::canonical;
use super::naming::{variant, with_prefix};
use super::terminal::{DIM, Printer, column_width, name_of, neutral};
use super::{Client, args};
use crate::api::Nothing;
use crate::api::operations::tokens::{self as api, CreateToken, RevokeToken};

pub(super) fn run(client: &Client, command: args::Token, printer: &Printer) -> Result<()> {
    match command {
        args::Token::Create { name, scopes, kind, root } => {
            let request = CreateToken {
                name,
                scopes: scopes
                    .iter()
                    .map(|scope| variant(&scope.trim().to_lowercase()))
                    .collect::<Result<_, _>>()?,
                kind: variant(&kind)?,
                root: root.as_deref().map(canonical).transpose()?,
            };
            let created = client.call(api::CREATE, &request)?;
            printer.print(&created, |out| {
                // The remark goes to standard error, so that `$(sidebench token create NAME)` is the token alone.
                let url = &client.info.url;
                anstream::eprintln!(
                    "{DIM}Token {} is shown only now. MCP over HTTP is at {url}/mcp.{DIM:#}",
                    created.id
                );
                writeln!(out, "{}", created.token)
            })?;
        }
        args::Token::List => {
            let listed = client.call(api::LIST, &Nothing {})?;
            printer.print(&listed, |out| write_table(out, &listed.tokens))?;
        }
        args::Token::Revoke { id } => {
            let tokens = client.call(api::LIST, &Nothing {})?.tokens;
            let id =
                with_prefix("token", tokens, |token| &token.id, &id, "sidebench token list shows them.")?.id;
            let revoked = client.call(api::REVOKE, &RevokeToken { id })?;
            printer.print(&revoked, |out| writeln!(out, "Revoked {}.", revoked.id))?;
        }
    }
    Ok(())
}

fn write_table(out: &mut dyn Write, tokens: &[Token]) -> io::Result<()> {
    let mut rows = vec![["ID", "NAME", "KIND", "SCOPES", "WORKSPACE"].map(String::from)];
    for token in tokens {
        let scopes = Vec::from_iter(token.scopes.iter().map(name_of)).join(",");
        let root = token.root.as_deref().unwrap_or("all");
        rows.push([&token.id, &token.name, &name_of(token.kind), &scopes, root].map(neutral));
    }
    let widths: [usize; 5] = std::array::from_fn(|column| column_width(rows.iter().map(|row| &row[column])));
    for row in &rows {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
