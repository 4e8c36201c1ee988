//! What git's transitions did to each file.

use std::collections::BTreeMap;

use sidebench_store::{HeadAction, Incoming, NewHeadMove};

use super::GitRoot;
use super::reflog::{Transition, short};
use crate::jail::join;

/// The id of a blob, or `None` where there is no file.
pub(crate) type BlobId = Option<Vec<u8>>;

/// What a file is meant to hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum TreeContent {
    Blob(BlobId),
    /// Both sides of a merge that stopped.
    Merged {
        base: BlobId,
        ours: BlobId,
        theirs: BlobId,
    },
}

/// One transition, for one file.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub(crate) from: TreeContent,
    pub(crate) to: TreeContent,
    /// An index into [`Chains::moves`]; `None` for a commit.
    pub(crate) by: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Chains {
    /// Each path's links, oldest first.
    pub(crate) links: BTreeMap<String, Vec<Link>>,
    pub(crate) moves: Vec<NewHeadMove>,
    /// Git no longer has one of the commits, so any file may have been concerned.
    pub(crate) is_incomplete: bool,
}

impl TreeContent {
    pub(crate) fn blob_ids(&self) -> Vec<&[u8]> {
        match self {
            Self::Blob(id) => id.as_deref().into_iter().collect(),
            Self::Merged { base, ours, theirs } => {
                [base, ours, theirs].into_iter().filter_map(Option::as_deref).collect()
            }
        }
    }
}

impl Chains {
    /// All the steps of a rebase are one move.
    fn add_move(&mut self, label: NewHeadMove) -> usize {
        let goes_on = label.summary == "rebase"
            && self.moves.last().is_some_and(|last| last.action == HeadAction::Rebase);
        if !goes_on {
            self.moves.push(label);
        }
        self.moves.len() - 1
    }

    fn add(&mut self, path: String, from: TreeContent, to: TreeContent, by: Option<usize>) {
        self.links.entry(path).or_default().push(Link { from, to, by });
    }
}

impl GitRoot<'_> {
    pub(crate) fn chains(&self, transitions: &[Transition]) -> Chains {
        let mut chains = Chains::default();
        for transition in transitions {
            let added = match transition {
                Transition::Commit { from, to } => {
                    self.add_difference(&mut chains, from.as_deref(), to, None)
                }
                Transition::Move { from, to, label } => {
                    let by = chains.add_move(label.clone());
                    self.add_difference(&mut chains, from.as_deref(), to, Some(by))
                }
                Transition::Merge { head, incoming } => self.add_merge(&mut chains, head, incoming, false),
                Transition::Unmerge { head, incoming } => self.add_merge(&mut chains, head, incoming, true),
            };
            chains.is_incomplete |= added.is_none();
        }
        chains
    }

    fn add_difference(
        &self,
        chains: &mut Chains,
        from: Option<&str>,
        to: &str,
        by: Option<usize>,
    ) -> Option<()> {
        for (path, [old, new]) in self.blobs_differing(from, to)? {
            chains.add(path, TreeContent::Blob(old), TreeContent::Blob(new), by);
        }
        Some(())
    }

    fn add_merge(
        &self,
        chains: &mut Chains,
        head: &str,
        incoming: &Incoming,
        is_given_up: bool,
    ) -> Option<()> {
        let Incoming { action, base, theirs } = incoming;
        let verb = match action {
            HeadAction::Merge => "merge",
            HeadAction::Revert => "revert",
            _ => "cherry-pick",
        };
        let summary = match (action, is_given_up) {
            (HeadAction::Rebase, _) => "rebase".into(),
            (_, true) => format!("abort the {verb}"),
            _ => format!("{verb} {}", short(theirs)),
        };
        let by = chains.add_move(NewHeadMove {
            action: *action,
            summary,
            origin: format!("the commit {}", short(theirs)),
        });
        let mut our_side = self.blobs_differing(Some(base), head)?;
        for (path, [base, theirs]) in self.blobs_differing(Some(base), theirs)? {
            let ours = our_side.remove(&path).map_or(base.clone(), |[_, ours]| ours);
            let merged = match &ours {
                _ if ours == theirs => continue,
                _ if ours == base => TreeContent::Blob(theirs),
                _ => TreeContent::Merged { base, ours: ours.clone(), theirs },
            };
            if is_given_up {
                chains.add(path, merged, TreeContent::Blob(ours), Some(by))
            } else {
                chains.add(path, TreeContent::Blob(ours), merged, Some(by))
            }
        }
        Some(())
    }

    /// The files of the workspace that differ between two commits, each with its blob in both. No `from` is the empty tree.
    pub(crate) fn blobs_differing(
        &self,
        from: Option<&str>,
        to: &str,
    ) -> Option<BTreeMap<String, [BlobId; 2]>> {
        let from = match from {
            Some(from) if from == to => return Some(BTreeMap::new()),
            Some(from) => from.to_owned(),
            None => self.ask_git(&["hash-object", "-t", "tree", "--stdin"]).text().ok()?,
        };
        let fields = self
            .ask_git(&["diff-tree", "-r", "-z", "--no-renames", "--relative", &from, to, "--"])
            .fields()
            .ok()?;
        let mut differing = BTreeMap::new();
        for [facts, path] in fields.as_chunks().0 {
            let facts: Vec<&str> = facts.trim_start_matches(':').split(' ').collect();
            // A submodule is no file.
            let blob = |side: usize| {
                hex::decode(facts.get(2 + side)?).ok().filter(|_| !matches!(facts[side], "000000" | "160000"))
            };
            differing.insert(join(&self.folder, path), [blob(0), blob(1)]);
        }
        Some(differing)
    }
}
