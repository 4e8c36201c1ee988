//! Tests of the built binary, through HTTP, MCP and the command line.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests")]

mod access;
mod agents;
mod bench;
mod beside_ripgrep;
mod cases;
mod cli;
mod daemon;
mod events;
mod exec;
mod files;
mod generated;
mod git;
mod in_a_namespace;
mod jail;
mod journal;
mod journal_histories;
mod lookup;
mod mcp;
mod save;
mod stream;
mod undo;
mod watcher;
mod workspaces;
