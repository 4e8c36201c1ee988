//! The rules that give a change its author. The first that applies wins.

use std::path::Path;

use sidebench_types::Time;

use crate::findings::Findings;
use crate::{Author, Basis, Cause, Certainty, Credit, Evidence, Write};

/// Gives a change its author, how certain that is, and its basis.
pub fn attribute(write: &Write, evidence: &[Evidence]) -> Credit {
    let found = Findings::of(write, evidence);
    let (author, certainty, basis) = choose_author(&found);

    let is_git = found.is_from_commit || found.git_users.iter().any(|user| user.is_same_as(&author));
    let cause = match write.cause {
        found if found.is_found() && is_git => Cause::Git,
        // The earlier author ran git, and this one did not.
        Cause::Git => Cause::Disk,
        other => other,
    };
    let mut tool_users = found.tool_call.iter().chain(&found.shared_save).chain(&found.guessed_tool_call);
    let is_by_tool = tool_users.any(|user| user.is_same_as(&author));
    Credit { author, certainty, basis, cause, is_by_tool }
}

fn choose_author(found: &Findings) -> (Author, Certainty, Basis) {
    use Certainty::{Exact, Inferred};

    // A correction by hand overrules everything else.
    if let Some(author) = &found.assigned {
        return (author.clone(), Exact, Basis::Assigned);
    }
    if let Some(author) = &found.token {
        return (author.clone(), Exact, Basis::Token);
    }
    // What comes from a commit is nobody's edit, whoever ran git.
    if found.is_from_commit {
        return (Author::git(), Exact, Basis::None);
    }
    if let Some(author) = found.only_traced_writer() {
        return (author.clone(), Exact, Basis::Traced);
    }
    if let Some(author) = &found.tool_call {
        return (author.clone(), Exact, Basis::ToolCall);
    }
    // The editor reports this save as the person's too. It is inferred, so that an undo asks first.
    if let Some(author) = &found.shared_save {
        return (author.clone(), Inferred, Basis::ToolCall);
    }
    // A save hook also fires for a save that changed nothing, so it takes no change that a run was seen to write.
    if let Some(author) = found.editor.as_ref().filter(|_| found.traced.is_empty()) {
        return (author.clone(), Exact, Basis::Editor);
    }

    // From here on nothing is certain, and the rules never choose between two runs.
    if let Some(author) = &found.guessed_tool_call {
        return (author.clone(), Inferred, Basis::Timing);
    }
    // Traced runs explain the change unless the watcher also saw another write.
    let is_unexplained = found.traced.is_empty() || found.has_untraced_write;
    if is_unexplained && !found.commands.is_empty() {
        let authors = [&found.traced[..], &found.commands].concat();
        return (Author::one_of(&authors), Inferred, Basis::Timing);
    }
    if !found.traced.is_empty() {
        let mut authors = found.traced.clone();
        if found.has_untraced_write {
            authors.push(Author::outside());
        }
        return (Author::one_of(&authors), Inferred, Basis::Traced);
    }
    (Author::outside(), Exact, Basis::None)
}

impl Credit {
    /// [`attribute`] for a change that one of Sidebench's operations is making, where no file or time matters.
    pub fn of_operation(author: Author, cause: Cause) -> Self {
        let write =
            Write { file: Path::new(""), recorded_at: Time::MIN, cause, is_newest: true, earlier: None };
        attribute(&write, &[Evidence::Token(author)])
    }
}
