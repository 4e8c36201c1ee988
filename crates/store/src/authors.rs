//! Who made a change, and how that is known.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Author {
    pub kind: AuthorKind,
    pub name: String,
    pub run_id: Option<String>,
    pub invocation_id: Option<String>,
    /// Who it may have been, if the kind is `ambiguous`.
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub name: String,
    pub run_id: Option<String>,
}

/// `outside` is a program that Sidebench knew nothing of, `ambiguous` one of several that were running,
/// and `sidebench` an undo, a restore or a repair.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthorKind {
    Person,
    Run,
    Outside,
    Ambiguous,
    Sidebench,
}

/// `inferred` rests on timing: the change appeared while the author's command was running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Exact,
    Inferred,
}

/// The operation that made a change; `git` if that wrote it, and else `disk` if it was found there, or `offline` if it
/// was found on opening.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Save,
    Edit,
    Create,
    Delete,
    Move,
    Git,
    Undo,
    Restore,
    Repair,
    Apply,
    Disk,
    Offline,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Credit {
    pub author: Author,
    pub certainty: Certainty,
    pub cause: Cause,
    /// A traced process wrote it, and no tool call has claimed it, so it counts as a shell command's.
    #[serde(skip)]
    pub is_traced: bool,
}

impl Author {
    /// An author that is no run.
    pub fn new(kind: AuthorKind, name: &str) -> Self {
        Self { kind, name: name.into(), run_id: None, invocation_id: None, candidates: vec![] }
    }

    /// Nothing says that two changes from outside are one program's.
    pub fn is_surely(&self, other: &Self) -> bool {
        matches!(self.kind, AuthorKind::Person | AuthorKind::Run)
            && (self.kind, &self.run_id) == (other.kind, &other.run_id)
    }
}

impl Cause {
    /// Whether a program wrote the change, and no operation.
    pub fn is_found(self) -> bool {
        matches!(self, Self::Git | Self::Disk | Self::Offline)
    }
}

impl Credit {
    pub fn exact(author: Author, cause: Cause) -> Self {
        Self { author, certainty: Certainty::Exact, cause, is_traced: false }
    }

    pub fn outside(cause: Cause) -> Self {
        Self::exact(Author::new(AuthorKind::Outside, "outside"), cause)
    }

    pub fn sidebench(cause: Cause) -> Self {
        Self::exact(Author::new(AuthorKind::Sidebench, "Sidebench"), cause)
    }

    /// For what a move of HEAD brought from commits, whoever ran git.
    pub fn git() -> Self {
        Self::exact(Author::new(AuthorKind::Outside, "git"), Cause::Git)
    }

    pub fn traced(author: Author, cause: Cause) -> Self {
        Self { is_traced: true, ..Self::exact(author, cause) }
    }

    /// The credit for a write that nobody announced, while `running` had commands going. Between two it never guesses.
    pub fn inferred(running: Vec<Author>, cause: Cause) -> Self {
        running.into_iter().fold(Self::outside(cause), Self::or_else)
    }

    /// This credit, given that `other` had a command going as well.
    pub fn or_else(self, other: Author) -> Self {
        let candidate = |author: Author| Candidate { name: author.name, run_id: author.run_id };
        let mut candidates = match self.author.kind {
            AuthorKind::Outside => return Self { author: other, certainty: Certainty::Inferred, ..self },
            _ if self.certainty == Certainty::Exact || self.author.is_surely(&other) => return self,
            AuthorKind::Ambiguous => self.author.candidates,
            _ => vec![candidate(self.author)],
        };
        candidates.extend(Some(candidate(other)).filter(|other| !candidates.contains(other)));
        let name = candidates.iter().map(|each| each.name.as_str()).collect::<Vec<_>>().join(" or ");
        Self { author: Author { candidates, ..Author::new(AuthorKind::Ambiguous, &name) }, ..self }
    }

    /// Whether it is a command's as far as is known, and not a save or an edit tool's.
    pub fn is_by_a_command(&self) -> bool {
        self.is_traced || self.certainty == Certainty::Inferred
    }

    /// Whether better evidence may still give the change to someone.
    pub fn is_open_to_claim(&self) -> bool {
        *self != Self::git()
            && (self.author.kind == AuthorKind::Outside || self.certainty == Certainty::Inferred)
    }
}
