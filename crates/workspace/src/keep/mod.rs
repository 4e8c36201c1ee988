//! Saves the bytes of files that the journal has no copy of, just before something may destroy them.
//!
//! Such a copy is a *spare*. If the file then changes, the recorder hands the spare to that change, and it becomes a
//! kept file. Otherwise it is thrown away. `selection` says which files need one, and `copies` makes them.

mod copies;
mod keeper;
mod selection;
mod spare;
mod spare_log;

pub(crate) use copies::{Pulse, RepositoryMirror};
pub(crate) use keeper::{Hold, Keeper, Need};
pub(crate) use selection::{Candidate, Lane, Selector, database_family};
pub use selection::{DATABASE_HEADER, database_names};
pub(crate) use spare::{Copy, Original, Spare, TracedCall};
