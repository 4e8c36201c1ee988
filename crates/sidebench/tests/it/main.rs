//! Tests of the built binary, through HTTP, MCP and the command line.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests")]

mod access;
mod agents;
mod attention;
mod bench;
mod beside_ripgrep;
mod cases;
mod cli;
mod cli_runs;
mod connect;
mod daemon;
mod definitions;
mod endings;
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
mod playbooks;
mod puppet;
mod repair;
mod runs;
mod save;
mod schedules;
mod stream;
mod undo;
mod versions;
mod watcher;
mod workspaces;
