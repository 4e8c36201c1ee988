//! The net effect of some changes, as hunks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::net::Net;
use super::reversal::Reversal;
use super::{AtomId, AtomIndex, CarryKind, ChangeId, LineId, Weave, Writer};

/// `changed` means that someone else has since changed the hunk, or inserted into it. `elsewhere` means that it is
/// in a stash or on another branch. Later releases may add states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HunkState {
    Applied,
    Changed,
    Undone,
    Elsewhere,
}

/// Atoms that build on each other's lines, and so are undone together.
#[derive(Debug, Clone)]
pub struct NetHunk {
    /// In order; never empty.
    pub atoms: Vec<AtomId>,
    pub state: HunkState,
    /// The change that last took one of its lines away, or brought back one that it removed.
    pub overruled_by: Option<ChangeId>,
    /// A program has put back a version of the file from before it.
    pub is_wiped: bool,
    /// Others have since replaced or deleted every line that it added.
    pub is_replaced: bool,
    pub(super) net: Net,
    pub(super) reversal: Reversal,
}

/// A union-find forest over atoms.
#[derive(Default)]
struct Groups(BTreeMap<AtomIndex, AtomIndex>);

impl Groups {
    fn root(&mut self, atom: AtomIndex) -> AtomIndex {
        let mut root = atom;
        while self.0[&root] != root {
            let grandparent = self.0[&self.0[&root]];
            self.0.insert(root, grandparent);
            root = grandparent;
        }
        root
    }

    /// Says whether they were apart.
    fn join(&mut self, one: AtomIndex, other: AtomIndex) -> bool {
        let one = self.root(one);
        let other = self.root(other);
        self.0.insert(one.max(other), one.min(other));
        one != other
    }

    fn all(&mut self) -> Vec<Vec<AtomIndex>> {
        let mut groups: BTreeMap<AtomIndex, Vec<AtomIndex>> = BTreeMap::new();
        for atom in Vec::from_iter(self.0.keys().copied()) {
            groups.entry(self.root(atom)).or_default().push(atom);
        }
        groups.into_values().collect()
    }
}

impl Weave {
    /// The hunks of the `selected` changes, from the top of the file. One that was undone is left out once those
    /// changes have written to the file again: that is a second attempt, which is reviewed alone.
    pub fn hunks(&self, selected: &BTreeSet<ChangeId>) -> Vec<NetHunk> {
        let first =
            self.atoms.partition_point(|atom| selected.first().is_some_and(|first| atom.id.0 < *first));
        let is_selected =
            |atom: &AtomIndex| self.atoms[*atom].owner.is_some_and(|owner| selected.contains(&owner));
        let own: Vec<AtomIndex> = (first..self.atoms.len()).filter(is_selected).collect();
        let Some(last_step) = own.last().map(|atom| self.atoms[*atom].step) else { return vec![] };
        let (live, mut undone): (Vec<AtomIndex>, Vec<AtomIndex>) =
            own.iter().partition(|atom| self.atoms[**atom].undone_by.is_none());
        undone.retain(|atom| self.atoms[*atom].undone_by > Some(last_step));

        let places = self.places();
        let mut hunks = Vec::new();
        for (net, reversal) in [live, undone].iter().flat_map(|atoms| self.grouped(atoms, &places)) {
            // Nothing of the hunk is in the file, and nothing in its place.
            let remover =
                reversal.overruled_by.filter(|_| reversal.hidden.is_empty() && reversal.restored.is_empty());
            let remover = remover.map(|flip| self.step_of(flip));
            // A reset or a revert is how git undoes.
            let is_reverted = remover.is_some_and(|step| step.writer == Writer::Nobody);
            let is_withdrawn = (is_reverted || remover.is_some_and(|step| step.writer == Writer::Reset))
                && reversal
                    .overruled_by
                    .is_some_and(|flip| self.atoms[self.flips[flip].atom].step < last_step);
            if net.is_empty() || is_withdrawn || self.is_moot(&net) || self.is_spent_stash(&net) {
                continue;
            }
            hunks.push(NetHunk {
                atoms: net.atoms.iter().map(|atom| self.atoms[*atom].id).collect(),
                state: if is_reverted { HunkState::Undone } else { self.state_of(&net, &reversal) },
                overruled_by: reversal.overruled_by.map(|flip| self.step_of(flip).change),
                is_wiped: remover.is_some_and(|step| step.is_return && !step.writer.is_typing()),
                is_replaced: !net.added.is_empty()
                    && net.added.iter().all(|line| self.today(*line).is_none()),
                net,
                reversal,
            });
        }
        hunks.sort_by_cached_key(|hunk| {
            let lines = hunk.net.added.iter().chain(hunk.net.removed.keys());
            lines.map(|line| places[*line]).min()
        });
        hunks
    }

    pub(super) fn atom_index(&self, id: AtomId) -> Option<AtomIndex> {
        self.atoms.binary_search_by_key(&id, |atom| atom.id).ok()
    }

    fn grouped(&self, atoms: &[AtomIndex], places: &[usize]) -> Vec<(Net, Reversal)> {
        let mut groups = Groups(atoms.iter().map(|atom| (*atom, *atom)).collect());
        self.join_sharing_lines(atoms, &mut groups);
        loop {
            let nets: Vec<Net> = groups.all().into_iter().map(|atoms| self.net(atoms)).collect();
            if join_nested(&nets, places, &mut groups) {
                continue;
            }
            let reversals: Vec<Reversal> = nets.iter().map(|net| self.reversal(net, places)).collect();
            if !self.join_around_deletions(&nets, &reversals, &mut groups) {
                return nets.into_iter().zip(reversals).collect();
            }
        }
    }

    /// Joins atoms where one flips a line that another flipped, in that form or a later one.
    fn join_sharing_lines(&self, atoms: &[AtomIndex], groups: &mut Groups) {
        let mut flipped_by: HashMap<LineId, AtomIndex> = HashMap::new();
        for &atom in atoms {
            let mut unvisited: Vec<LineId> = self.flips_of(atom).iter().map(|flip| flip.line).collect();
            while let Some(line) = unvisited.pop() {
                match flipped_by.insert(line, atom) {
                    Some(earlier) => _ = groups.join(earlier, atom),
                    None => unvisited.extend(self.carries_of(line).flat_map(|carry| &self.carries[carry].to)),
                }
            }
        }
        // Going back to a version can swap two forms of which neither came from the other.
        for &atom in atoms.iter().filter(|atom| self.steps[self.atoms[**atom].step].is_return) {
            for form in self.flips_of(atom).iter().flat_map(|flip| self.relatives(flip.line)) {
                if let Some(other) = flipped_by.get(&form) {
                    groups.join(*other, atom);
                }
            }
        }
    }

    /// A deletion goes with the same author's later move or reformatting of the lines around it, since those
    /// decide where it comes back.
    fn join_around_deletions(&self, nets: &[Net], reversals: &[Reversal], groups: &mut Groups) -> bool {
        let mut any = false;
        for (net, reversal) in nets.iter().zip(reversals) {
            for carry in reversal.neighbouring_carries.iter().map(|carry| &self.carries[*carry]) {
                let made = carry.to.first().and_then(|line| self.history_of(*line).last());
                if let Some(atom) =
                    made.map(|flip| self.flips[flip].atom).filter(|atom| groups.0.contains_key(atom))
                {
                    any |= groups.join(atom, net.atoms[0]);
                }
            }
        }
        any
    }

    /// Whether a formatter's hunk has nothing left to take back, because its lines went with an undo of their author.
    fn is_moot(&self, net: &Net) -> bool {
        let is_layout = |line: LineId| {
            self.lines[line].carry.is_some_and(|carry| self.carries[carry].kind != CarryKind::Move)
        };
        let went_with_its_author = |line: LineId| {
            let origin = self.atom_index(self.lines[line].origin).filter(|atom| !net.atoms.contains(atom));
            !self.lines[line].visible && origin.is_some_and(|atom| self.atoms[atom].undone_by.is_some())
        };
        let is_undo = self.steps[self.atoms[net.atoms[0]].step].writer == Writer::Sidebench;
        !is_undo
            && net.added.iter().all(|line| is_layout(*line) && went_with_its_author(*line))
            && net
                .removed
                .keys()
                .all(|line| self.carries_of(*line).next().is_some() && went_with_its_author(*line))
    }

    /// Whether this is a stash that came back through a conflict, and of which only the old lines that it uncovered are
    /// left.
    fn is_spent_stash(&self, net: &Net) -> bool {
        let was_uncovered = |line: &LineId| {
            net.first_flips.get(line).is_some_and(|flip| self.step_of(*flip).writer == Writer::Stash)
        };
        net.removed.is_empty()
            && net.added.iter().all(|line| was_uncovered(line) && self.today(*line).is_none())
    }

    fn state_of(&self, net: &Net, reversal: &Reversal) -> HunkState {
        if self.atoms[net.atoms[0]].undone_by.is_some() {
            HunkState::Undone
        } else if reversal.overruled_by.is_some_and(|flip| self.step_of(flip).writer.parks()) {
            HunkState::Elsewhere
        } else if reversal.is_obstructed || self.rests_on_undone_work(net) {
            HunkState::Changed
        } else {
            HunkState::Applied
        }
    }

    /// Whether taking the hunk out would bring back someone's work that has been undone since.
    fn rests_on_undone_work(&self, net: &Net) -> bool {
        let lines = net.added.iter().chain(net.removed.keys());
        lines.filter_map(|line| net.first_flips.get(line)).any(|flip| {
            let flip = self.flips[*flip];
            let earlier = flip.previous.map(|previous| &self.atoms[self.flips[previous].atom]);
            let own = &self.atoms[flip.atom];
            own.reverts.is_empty()
                && self.carries_of(flip.line).all(|carry| self.carries[carry].step != own.step)
                && earlier.is_some_and(|atom| atom.undone_by > Some(own.step) && atom.reverts.is_empty())
        })
    }
}

/// Joins what an author inserted into its own hunk with that hunk. Says whether it joined any.
fn join_nested(nets: &[Net], places: &[usize], groups: &mut Groups) -> bool {
    let mut spans = Vec::new();
    for net in nets {
        let added = || net.added.iter().map(|line| places[*line]);
        spans.extend(added().min().zip(added().max()).map(|(first, last)| (first, last, net.atoms[0])));
    }
    spans.sort_unstable();
    let mut any = false;
    let mut outer: Option<(usize, AtomIndex)> = None;
    for (first, last, atom) in spans {
        match &mut outer {
            Some((end, enclosing)) if first <= *end => {
                any |= groups.join(*enclosing, atom);
                *end = last.max(*end);
            }
            _ => outer = Some((last, atom)),
        }
    }
    any
}
