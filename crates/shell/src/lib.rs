//! Reads the text of a shell command for what it will print, type and take. Nothing is run, and no file is looked at.

mod git;
mod options;
mod parse;
mod printing;
mod script;
mod typing;

pub use git::{Action, Taking, Tracked, Untracked};
pub use printing::{Part, Printed};
pub use script::Script;
pub use typing::Typed;
