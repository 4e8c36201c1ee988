//! The rules of the workspace, on a real folder and store but without a daemon.
#![expect(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests")]

mod everyday_saves;
mod files;
mod jail;
mod recording;
mod save;
mod views;
