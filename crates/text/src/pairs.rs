//! Tells which of an edit's new lines are its old ones, changed.

use crate::diff::Lines;
use crate::tokens::push_tokens;

/// Each old line is compared with each new one, up to this many comparisons.
const MOST_COMPARISONS: usize = 10_000;

/// Pairs of an old and a new line with at least half of their tokens in common, in order. Together they are the most alike.
pub(crate) fn similar_pairs(old: &Lines, new: &Lines) -> Vec<(usize, usize)> {
    if old.len() * new.len() > MOST_COMPARISONS {
        return vec![];
    }
    let old = sorted_tokens(old);
    let new = sorted_tokens(new);
    // `best[i][j]` is the sum of the best pairs of `old[i..]` and `new[j..]`.
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            let paired = best[i + 1][j + 1] + likeness(&old[i], &new[j]);
            best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let mut pairs = Vec::new();
    let mut i = 0;
    let mut j = 0;
    while i < old.len() && j < new.len() {
        let score = likeness(&old[i], &new[j]);
        if score > 0 && best[i][j] == best[i + 1][j + 1] + score {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    pairs
}

fn sorted_tokens<'a>(lines: &Lines<'a>) -> Vec<Vec<&'a str>> {
    let mut all = vec![Vec::new(); lines.len()];
    for (line, tokens) in lines.iter().zip(&mut all) {
        push_tokens(line, tokens);
        tokens.sort_unstable();
    }
    all
}

/// How alike two lines are in percent, or 0 below a half. A line that was broken into several is not like the first of
/// them.
fn likeness(old: &Lines, new: &Lines) -> usize {
    let mut i = 0;
    let mut j = 0;
    let mut common = 0;
    while i < old.len() && j < new.len() {
        let order = old[i].cmp(new[j]);
        common += usize::from(order.is_eq());
        (i, j) = (i + usize::from(order.is_le()), j + usize::from(order.is_ge()));
    }
    let percent = 200 * common / (old.len() + new.len()).max(1);
    if percent >= 50 && open_brackets(old) == open_brackets(new) { percent } else { 0 }
}

fn open_brackets(tokens: &Lines) -> isize {
    let step = |token: &&str| match *token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    };
    tokens.iter().map(step).sum()
}
