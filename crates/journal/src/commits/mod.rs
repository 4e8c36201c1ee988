//! From the journal to git's history: whose work is uncommitted, committing one author's, and the notes that say so.

mod choice;
mod committing;
mod differing;
mod hunks;
mod lasting;
mod note_format;
mod notes;
mod overview;
mod work;

pub use committing::{CommitRequest, Committed, CommittedPatch, commit};
pub(crate) use notes::add_agents;
pub use notes::{NoteOutcome, NotedCommit, NotesRequest, WrittenNotes, write_notes};
pub use overview::{AuthorsFile, AuthorsWork, Uncommitted, UncommittedRequest, uncommitted};
