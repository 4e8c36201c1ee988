//! Sidebench's home: the SQLite database, the stored content of files, and the settings.
//!
//! Each table has a module that adds its queries to [`Db`]. No SQL is written outside this crate.

mod blobs;
mod changes;
mod clock;
mod db;
mod events;
mod files;
mod retention;
mod runs;
mod settings;
mod sightings;
mod store;
mod tokens;
mod workspaces;

pub use blobs::{Blob, Version};
pub use changes::{
    Author, AuthorKind, Cause, Certainty, Change, ChangeKind, Credit, NewChange, Omitted, Summary,
};
pub use clock::{Clock, Time};
pub use db::Db;
pub use events::{Event, EventFilter, EventSpan, StoredEvent};
pub use files::{FileState, KnownFile, PendingWrite};
pub use runs::{Run, RunStatus};
pub use settings::{Settings, SettingsChanged};
pub use sightings::Sighting;
pub use store::Store;
pub use tokens::{NewToken, OWNER, Scope, Token, TokenKind, random_hex};
pub use workspaces::{PathList, WorkspaceId, WorkspaceRow};
