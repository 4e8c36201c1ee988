//! The rules of the journal, on a real folder and store but without a daemon.
#![expect(clippy::unwrap_used, reason = "tests")]

mod alarms;
mod basis;
mod commits;
mod concurrency;
mod endangered;
mod kept;
mod line_authors;
mod random_histories;
mod reading;
mod rewind;
mod trimming;
mod undo;
