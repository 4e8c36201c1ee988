//! What the sources report. Each variant says who reports it.

use std::path::Path;

use sidebench_shell::Script;
use sidebench_types::Time;

use crate::{Author, Cause, Credit};

/// The change whose author is wanted.
#[derive(Debug, Clone, Copy)]
pub struct Write<'a> {
    /// The file's absolute path.
    pub file: &'a Path,
    pub recorded_at: Time,
    pub cause: Cause,
    /// The file has had no change since.
    pub is_newest: bool,
    /// The credit so far, if the evidence arrives after the change was recorded.
    pub earlier: Option<&'a Credit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Evidence {
    /// Someone corrected the credit, with `journal::assign`.
    Assigned(Author),
    /// An operation made the change for the holder of a token, or Sidebench made it as an undo or a repair.
    Token(Author),
    /// The recorder found that a move of git's HEAD accounts for all of the change.
    HeadMove,
    /// A tracer saw a process of this run write the file. See [`crate::traced`].
    TracedCall { author: Author, is_git: bool },
    /// The watcher saw a write to the file that no traced call accounts for.
    UntracedWrite,
    /// An agent's finished edit call accounts for the change, or its command typed the file out. See [`crate::EditCall`].
    ToolCall {
        author: Author,
        /// Nothing but the order or the time of the changes says that this one is the call's.
        is_guess: bool,
    },
    /// An editor made the change for this run's edit call, and saved the person's unsaved lines with it.
    SharedSave(Author),
    /// An editor's save hook called `journal::saved`.
    EditorSave { author: Author, reported_at: Time },
    /// An untraced command was running. The recorder reports those that still are, and a run those that have ended.
    Command(CommandSpan),
}

/// A command that was running from some time until the evidence was reported.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandSpan {
    pub author: Author,
    /// When the command was first heard of.
    pub reported_at: Time,
    /// Its text, if an agent gave that. Such a command may have started a little before it was reported.
    pub line: Option<Script>,
    /// The command is git, and rewrites files.
    pub is_git: bool,
}

impl CommandSpan {
    /// A command that is known to have been running when the change was made.
    pub fn throughout(author: Author) -> Self {
        Self { author, reported_at: Time::MIN, line: None, is_git: false }
    }

    /// A command that an agent has reported as a tool call.
    pub fn reported(author: Author, reported_at: Time, line: Option<Script>) -> Self {
        let is_git = line.as_ref().is_some_and(Script::has_git_rewrite_files);
        Self { author, reported_at, line, is_git }
    }
}
