//! The rules of the journal, on a real folder and store but without a daemon.
#![expect(clippy::unwrap_used, reason = "tests")]

mod alarms;
mod basis;
mod commits;
mod concurrency;
mod editor_saves;
mod endangered;
mod kept;
mod large_undos;
mod line_authors;
mod marks;
mod random_histories;
mod reading;
mod rewind;
mod trimming;
mod undo;
mod whole_tree;
