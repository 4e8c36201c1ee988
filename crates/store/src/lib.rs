//! Sidebench's home: the SQLite database, the stored content of files, and the settings.
//!
//! Each table has a module that adds its queries to [`Db`]. No SQL is written outside this crate.

mod authors;
mod blobs;
mod changes;
mod clock;
mod db;
mod events;
mod files;
mod history;
mod retention;
mod runs;
mod settings;
mod sightings;
mod store;
mod tokens;
mod undo_steps;
mod workspaces;

pub use authors::{Author, AuthorKind, Candidate, Cause, Certainty, Credit};
pub use blobs::{Blob, Version};
pub use changes::{Change, ChangeKind, NewChange, Omitted, Summary};
pub use clock::{Clock, Time};
pub use db::Db;
pub use events::{Event, EventFilter, EventSpan, StoredEvent};
pub use files::{FileState, KnownFile, PendingWrite};
pub use history::{ChangeFilter, ChangeGroup};
pub use runs::{Access, Run, RunFile, RunFilter, RunStatus};
pub use settings::{Settings, SettingsChanged};
pub use sightings::Sighting;
pub use store::Store;
pub use tokens::{NewToken, OWNER, Scope, Token, TokenKind, random_hex};
pub use undo_steps::{PendingStep, Step};
pub use workspaces::{PathList, WorkspaceId, WorkspaceRow};
