//! Decides who made a change. It does no I/O and reads no clock: facts and times are arguments.
//!
//! Other crates only report [`Evidence`]. [`attribute`] turns a [`Write`] and its evidence into a [`Credit`], and
//! other code only stores and reads one. Evidence that arrives after a change was recorded goes through the same function.
//!
//! | Module | Holds |
//! |---|---|
//! | `evidence` | The kinds of evidence |
//! | `findings` | Which evidence applies to a write |
//! | `rules` | Which finding wins, strongest first |
//! | [`windows`] | Every time limit that affects a credit |
//! | `tool_calls` | Which of a file's changes an edit tool made |
//! | `command_line` | What a shell command's text says about its writes |
//! | [`traced`] | Which of the watcher's notices a traced process accounts for |
//!
//! To add a kind of evidence, see "Who wrote a change" in docs/architecture.md.

mod author;
mod credit;
mod evidence;
mod findings;
mod rules;
mod tool_calls;
pub mod traced;
pub mod windows;

pub use author::{Author, AuthorKind, Candidate};
pub use credit::{Basis, Cause, Certainty, Credit};
pub use evidence::{CommandSpan, Evidence, Write};
pub use rules::attribute;
pub use tool_calls::{EditCall, RecentChange, Texts};
