//! Tests of the built binary, through HTTP, MCP and the command line.

mod generated;
