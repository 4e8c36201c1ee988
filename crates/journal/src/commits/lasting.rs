//! Which of a file's changes account for how it is now, in what is not lines: its bytes as a whole, its name or its mode.

use std::collections::HashMap;
use std::hash::Hash;

use sidebench_store::{AuthorKind, Change, FileState};

/// The changes to one `aspect` of the file, oldest first, without those that were taken back and those that took them back:
/// an undo and its redo, a stash and its pop, or one author's setting the file aside for a moment.
pub(super) fn lasting_changes<'a, Aspect: Eq + Hash>(
    history: &'a [Change],
    aspect: impl Fn(&'a str, Option<FileState>) -> Aspect,
) -> Vec<&'a Change> {
    // For each change, the lasting one that it follows.
    let mut follows: Vec<Option<usize>> = vec![None; history.len()];
    let mut goes_back = vec![false; history.len()];
    let mut last_to_leave: HashMap<Aspect, usize> = HashMap::new();
    let mut newest = None;
    for (at, change) in history.iter().enumerate() {
        let before = aspect(change.from.as_ref().unwrap_or(&change.path), change.before);
        let after = aspect(&change.path, change.after);
        if before == after {
            continue;
        }
        let left_by = last_to_leave.get(&after).copied();
        (follows[at], goes_back[at]) = (newest, left_by.is_some());
        let is_taken_back = |earlier: &usize| {
            let [author, earlier_author] = [change, &history[*earlier]].map(|change| &change.credit.author);
            let was_set_aside = goes_back[*earlier]
                && earlier_author.kind != AuthorKind::Sidebench
                && earlier_author.run_id == author.run_id;
            author.kind == AuthorKind::Sidebench || history[*earlier].stash.is_some() || was_set_aside
        };
        newest = left_by.filter(is_taken_back).map_or(Some(at), |earlier| follows[earlier]);
        last_to_leave.insert(before, at);
    }
    let mut lasting = Vec::from_iter(std::iter::successors(newest, |at| follows[*at]).map(|at| &history[at]));
    lasting.reverse();
    lasting
}
