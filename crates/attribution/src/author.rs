//! Who a change can be credited to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_types::{InvocationId, RunId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Author {
    pub kind: AuthorKind,
    pub name: String,
    pub run_id: Option<RunId>,
    pub invocation_id: Option<InvocationId>,
    /// Who it may have been, if the kind is `ambiguous`.
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub name: String,
    pub run_id: Option<RunId>,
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

const OUTSIDE: &str = "outside";

impl Author {
    fn without_run(kind: AuthorKind, name: &str) -> Self {
        Self { kind, name: name.into(), run_id: None, invocation_id: None, candidates: vec![] }
    }

    pub fn person(name: &str) -> Self {
        Self::without_run(AuthorKind::Person, name)
    }

    pub fn run(name: &str, run_id: RunId, invocation_id: InvocationId) -> Self {
        Self {
            run_id: Some(run_id),
            invocation_id: Some(invocation_id),
            ..Self::without_run(AuthorKind::Run, name)
        }
    }

    pub fn sidebench() -> Self {
        Self::without_run(AuthorKind::Sidebench, "Sidebench")
    }

    pub fn outside() -> Self {
        Self::without_run(AuthorKind::Outside, OUTSIDE)
    }

    pub fn git() -> Self {
        Self::without_run(AuthorKind::Outside, "git")
    }

    /// The one author if all are the same, and otherwise an ambiguous one that lists them.
    pub(crate) fn one_of(authors: &[Self]) -> Self {
        let mut candidates = Vec::new();
        for author in authors {
            let candidate = Candidate { name: author.name.clone(), run_id: author.run_id.clone() };
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        if candidates.len() == 1 {
            return authors[0].clone();
        }
        let names: Vec<&str> = candidates.iter().map(|candidate| candidate.name.as_str()).collect();
        let name = names.join(" or ");
        Self { candidates, ..Self::without_run(AuthorKind::Ambiguous, &name) }
    }

    /// The reverse of [`Self::one_of`]. A candidate's invocation is not known.
    pub(crate) fn possibilities(&self) -> Vec<Self> {
        if self.kind != AuthorKind::Ambiguous {
            return vec![self.clone()];
        }
        let mut authors = Vec::new();
        for Candidate { name, run_id } in &self.candidates {
            let kind = match run_id {
                Some(_) => AuthorKind::Run,
                None if name == OUTSIDE => AuthorKind::Outside,
                None => AuthorKind::Person,
            };
            authors.push(Self { run_id: run_id.clone(), ..Self::without_run(kind, name) });
        }
        authors
    }

    /// Whether this is `other`, or is ambiguous and may be.
    pub fn may_be(&self, other: &Self) -> bool {
        self.possibilities().iter().any(|author| author.is_same_as(other))
    }

    /// Whether both are the same person or run. Two changes from outside may come from two programs.
    pub fn is_same_as(&self, other: &Self) -> bool {
        matches!(self.kind, AuthorKind::Person | AuthorKind::Run)
            && self.kind == other.kind
            && self.run_id == other.run_id
    }
}
