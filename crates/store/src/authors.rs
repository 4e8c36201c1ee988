//! Who made a change, and how that is known.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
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
/// and `sidebench` an undo or a restore.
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

/// The operation that made a change; `disk` if it was found there, `offline` if it was found on opening.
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
    Disk,
    Offline,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Credit {
    pub author: Author,
    pub certainty: Certainty,
    pub cause: Cause,
}

impl Author {
    /// An author that is no run.
    pub fn new(kind: AuthorKind, name: &str) -> Self {
        Self { kind, name: name.into(), run_id: None, invocation_id: None, candidates: vec![] }
    }

    /// An attached run has one invocation, which lasts as long as it does.
    pub fn run(id: &str, name: &str) -> Self {
        Self {
            run_id: Some(id.into()),
            invocation_id: Some(format!("{id}.1")),
            ..Self::new(AuthorKind::Run, name)
        }
    }

    /// Nothing says that two changes from outside are one program's.
    pub fn is_surely(&self, other: &Self) -> bool {
        matches!(self.kind, AuthorKind::Person | AuthorKind::Run)
            && (self.kind, &self.run_id) == (other.kind, &other.run_id)
    }
}

impl Credit {
    pub fn outside(cause: Cause) -> Self {
        Self { author: Author::new(AuthorKind::Outside, "outside"), certainty: Certainty::Exact, cause }
    }

    pub fn sidebench(cause: Cause) -> Self {
        Self { author: Author::new(AuthorKind::Sidebench, "Sidebench"), certainty: Certainty::Exact, cause }
    }

    /// The credit for a write that nobody announced, while `running` had commands going. Between two it never guesses.
    pub fn inferred(mut running: Vec<Author>, cause: Cause) -> Self {
        let author = match running.len() {
            0 => return Self::outside(cause),
            1 => running.remove(0),
            _ => {
                let name = running.iter().map(|author| author.name.as_str()).collect::<Vec<_>>().join(" or ");
                let candidates = running
                    .into_iter()
                    .map(|Author { name, run_id, .. }| Candidate { name, run_id })
                    .collect();
                Author { candidates, ..Author::new(AuthorKind::Ambiguous, &name) }
            }
        };
        Self { author, certainty: Certainty::Inferred, cause }
    }
}
