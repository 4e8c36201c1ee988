//! Line identity on random histories.

use proptest::collection::vec;
use proptest::prelude::*;
use sidebench_text::{HunkState, split_lines};

use crate::weave::History;

/// An author; whether it moves lines (0), reformats (1) or edits; a place; how many lines there; the lines to insert.
type Step = (char, u8, usize, usize, Vec<u8>);

fn steps(authors: &'static str) -> impl Strategy<Value = Vec<Step>> {
    vec(
        (
            prop::sample::select(authors.chars().collect::<Vec<_>>()),
            0..8u8,
            0..30usize,
            0..3usize,
            vec(0..4u8, 0..3),
        ),
        1..10,
    )
}

/// With `distinct`, no line is ever written twice. Otherwise there are only four.
fn play(steps: &[Step], distinct: bool) -> (String, History) {
    let line = |step: usize, at: usize, kind: u8| {
        if distinct { format!("{step}.{at}\n") } else { ["x\n", "}\n", "\n", "y\n"][kind as usize].into() }
    };
    let first: String = (0..6).map(|at| line(99, at, at as u8 % 4)).collect();
    let mut history = History::new(&first);
    for (step, (author, action, at, removed, added)) in steps.iter().enumerate() {
        let mut lines: Vec<String> = split_lines(&history.weave.text()).into_iter().map(Into::into).collect();
        for line in lines.iter_mut().filter(|line| !line.ends_with('\n')) {
            line.push('\n');
        }
        let at = at % (lines.len() + 1);
        let range = at..(at + removed).min(lines.len());
        match action {
            0 => {
                let block: Vec<String> = lines.drain(range).collect();
                let to = (at + added.len() + 2) % (lines.len() + 1);
                lines.splice(to..to, block);
            }
            1 => {
                for line in &mut lines {
                    *line = line.replace('.', " .");
                }
            }
            _ => {
                lines.splice(range, added.iter().enumerate().map(|(at, kind)| line(step, at, *kind)));
            }
        }
        let text = lines.concat();
        history
            .write(*author, if at.is_multiple_of(3) { text.trim_end_matches(['\r', '\n']) } else { &text });
    }
    (first, history)
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_series_of_texts_is_replayed_exactly(texts in vec("(([ab}]|)(\n|\n|\r\n)){0,6}[a\r]?", 2..6)) {
        let mut history = History::new(&texts[0]);
        for (text, author) in texts[1..].iter().zip("rop".chars().cycle()) {
            history.write(author, text);
        }
    }

    #[test]
    fn complete_undos_of_everyone_restore_the_first_bytes(
        steps in steps("pqro"),
        order in Just(vec!['p', 'q', 'r', 'o']).prop_shuffle(),
        distinct: bool,
    ) {
        let (first, mut history) = play(&steps, distinct);
        if order.into_iter().all(|author| history.undo(author, false)) {
            prop_assert_eq!(history.weave.text(), first, "{}", history.story());
        }
    }

    #[test]
    fn with_distinct_lines_and_untouched_hunks_every_undo_is_complete(
        owners in vec((prop::sample::select(vec!['p', 'q', 'r']), 0..3usize), 1..8),
        order in Just(vec!['p', 'q', 'r']).prop_shuffle(),
    ) {
        let mut blocks: Vec<String> = (0..owners.len()).map(|at| format!("first {at}\n")).collect();
        let first = blocks.concat();
        let mut history = History::new(&first);
        for (at, (author, count)) in owners.iter().enumerate() {
            blocks[at] = (0..*count).map(|n| format!("{author} {at}.{n}\n")).collect();
            history.write(*author, &blocks.concat());
        }
        prop_assert!(order.into_iter().all(|author| history.undo(author, false)));
        prop_assert_eq!(history.weave.text(), first);
    }

    #[test]
    fn undo_then_redo_is_the_identity(steps in steps("pro"), distinct: bool, force: bool) {
        let (_, mut history) = play(&steps, distinct);
        let before = (history.weave.text(), history.blame());
        history.undo('r', force);
        prop_assert!(history.undo('R', false), "{}", history.story());
        prop_assert_eq!((history.weave.text(), history.blame()), before, "{}", history.story());
    }

    #[test]
    fn nobody_elses_line_disappears_without_force(steps in steps("pqr"), distinct: bool) {
        let (_, mut history) = play(&steps, distinct);
        prop_assume!(!history.has_gone_back('r'));
        let others = |history: &History| -> Vec<(char, String)> {
            let text = history.weave.text();
            let bare = text.lines().map(|line| line.replace(' ', ""));
            history.blame().chars().zip(bare).filter(|(author, line)| *author != 'r' && !line.is_empty()).collect()
        };
        let before = others(&history);
        history.undo('r', false);
        let after = others(&history);
        let count = |lines: &[(char, String)], line| lines.iter().filter(|other| *other == line).count();
        prop_assert!(before.iter().all(|line| count(&after, line) >= count(&before, line)), "{:?} {:?} {}", before, after, history.story());
    }

    #[test]
    fn a_trip_through_other_versions_changes_no_blame_and_no_hunk(
        steps in steps("pqro"), away in steps("p"), distinct: bool, undoes: bool,
    ) {
        let (first, mut history) = play(&steps, distinct);
        if undoes {
            history.undo('q', false);
        }
        let picture = |history: &History| (history.blame(), ['p', 'q', 'r'].map(|author| history.review(author)));
        let (before, text) = (picture(&history), history.weave.text());
        for version in [first, play(&away, distinct).1.weave.text(), text] {
            history.write('g', &version);
        }
        prop_assert_eq!(picture(&history), before, "{}", history.story());
    }

    #[test]
    fn reversing_the_diff_gives_what_the_undo_gives(steps in steps("pro"), distinct: bool) {
        let (_, mut history) = play(&steps, distinct);
        let hunks = history.hunks('r');
        let (today, net) = (history.weave.text(), history.weave.net_text(&hunks));
        if history.undo('r', false) {
            prop_assert_eq!((net.after, net.before), (today, history.weave.text()), "{}", history.story());
        }
    }

    #[test]
    fn force_takes_out_all_of_the_runs_lines_and_leaves_older_ones(steps in steps("pqr")) {
        let (_, mut history) = play(&steps, true);
        let keys = |history: &History, author: char| -> Vec<String> {
            let text = history.weave.text().replace(' ', "");
            history.blame().chars().zip(text.lines()).filter(|it| it.0 == author).map(|it| it.1.into()).collect()
        };
        let old = keys(&history, '.');
        prop_assert!(history.undo('r', true));
        prop_assert!(history.hunks('r').iter().all(|hunk| hunk.state == HunkState::Undone), "{}", history.story());
        let (left, mut all) = (keys(&history, '.'), Vec::from_iter("pqr.".chars().flat_map(|it| keys(&history, it))));
        prop_assert_eq!(keys(&history, 'r'), [""; 0], "{}", history.story());
        prop_assert!(old.iter().all(|line| left.contains(line)), "{}", history.story());
        all.sort();
        prop_assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "a line is there twice: {}", history.story());
    }

    #[test]
    fn rolling_back_and_pruning_leave_what_the_other_changes_made(steps in steps("pqrosg"), cut in 0..10usize) {
        let cut = cut % steps.len();
        let (whole, shorter) = (play(&steps, true).1, play(&steps[..cut], true).1);
        let mut pruned = whole.clone();
        pruned.weave.prune(cut as i64 + 1);
        prop_assert_eq!((pruned.weave.text(), pruned.blame()), (whole.weave.text(), whole.blame()));
        for mut history in [whole, pruned] {
            history.undo('r', true);
            history.weave.roll_back(cut as i64 + 1);
            prop_assert_eq!((history.weave.text(), history.blame()), (shorter.weave.text(), shorter.blame()));
        }
    }
}
