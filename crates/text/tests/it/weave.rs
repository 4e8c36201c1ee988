//! Line identity: tables, and properties on random histories. In the tables each word is a line.

use proptest::collection::vec;
use proptest::prelude::*;
use sidebench_text::{HunkState, Labels, Splice, Weave, split_lines, unified_diff};

/// A weave with the author of each change, as the journal keeps them.
struct History {
    weave: Weave,
    authors: Vec<char>,
}

fn lines(words: &str) -> String {
    words.split_whitespace().map(|word| format!("{word}\n")).collect()
}

impl History {
    fn new(text: &str) -> Self {
        Self { weave: Weave::new(text, None), authors: vec![] }
    }

    /// Each step is an author's letter and the text that it leaves. `o` is git, which brings lines back.
    fn of(first: &str, steps: &[(char, &str)]) -> Self {
        let mut history = Self::new(&lines(first));
        steps.iter().for_each(|(author, text)| history.write(*author, &lines(text)));
        history
    }

    fn write(&mut self, author: char, text: &str) {
        let patch = unified_diff(&self.weave.text(), text, Labels::same("f"), self.authors.len() % 4).text;
        self.authors.push(author);
        let may_return =
            |hidden_by: i64| author == 'o' || hidden_by > 0 && self.authors[hidden_by as usize - 1] == author;
        assert!(self.weave.apply(self.authors.len() as i64, &Splice::from_patch(&patch), &may_return));
        assert_eq!(self.weave.text(), text);
    }

    /// Returns whether it was complete. The undo's own author is the capital letter.
    fn undo(&mut self, author: char, force: bool) -> bool {
        let selected = |change: i64| change > 0 && self.authors[change as usize - 1] == author;
        let hunks = self.weave.hunks(&selected);
        let complete = force || hunks.iter().all(|hunk| hunk.state != HunkState::Changed);
        let reverts = match force {
            true => vec![self.weave.with_dependents(&hunks.iter().collect::<Vec<_>>())],
            false => hunks
                .iter()
                .filter(|hunk| hunk.state == HunkState::Applied)
                .map(|hunk| hunk.atoms.clone())
                .collect(),
        };
        let text = self.weave.text_without(&reverts);
        self.authors.push(author.to_ascii_uppercase());
        assert!(self.weave.apply_undo(self.authors.len() as i64, &reverts, |result| result == text));
        assert_eq!(self.weave.text(), text);
        complete
    }

    fn blame(&self) -> String {
        self.weave
            .origins()
            .map(|origin| origin.map_or('.', |change| self.authors[change as usize - 1]))
            .collect()
    }
}

/// Undoes the author `r`. A `!` before the expected text means that something was kept.
#[track_caller]
fn check(first: &str, steps: &[(char, &str)], expected: &str) {
    let mut history = History::of(first, steps);
    let complete = history.undo('r', false);
    assert_eq!(
        (complete, history.weave.text()),
        (!expected.starts_with('!'), lines(expected.trim_start_matches('!')))
    );
}

#[test]
fn later_work_stays_even_on_the_next_line() {
    check("a b c", &[('r', "A b c"), ('p', "A B c")], "a B c");
    check("a", &[('r', "a robot"), ('p', "changed robot")], "changed");
    check("", &[('r', "x"), ('p', "x mine")], "mine");
    check("a b c", &[('r', "a c"), ('p', "A C")], "A b C");
    check("a b", &[('r', "A B"), ('p', "A mine B")], "a mine b");
    check("a", &[('r', "a x"), ('r', "a y z"), ('p', "top a y z end")], "top a end");
}

#[test]
fn a_hunk_that_someone_changed_or_inserted_into_is_left_whole() {
    check("a b c", &[('r', "A B C"), ('p', "A mine C")], "!a mine c");
    check("a", &[('r', "a x y"), ('p', "a x mine y")], "!a x mine y");
    check("a", &[('r', "a x y"), ('p', "a x")], "!a x");
    check("a", &[('r', "a x z"), ('r', "a x y z"), ('p', "a X y z")], "!a X y z");
    check("a", &[('r', "r1"), ('p', "mine"), ('r', "r2")], "!mine");
}

#[test]
fn an_insertion_or_deletion_slides_out_of_others_hunks() {
    check("top", &[('r', "top test a }"), ('p', "top test b } test a }")], "top test b }");
    check("top", &[('r', "top test a }"), ('p', "top test a } test b }")], "top test b }");
    check("", &[('p', "test b }"), ('r', "test b } test a }"), ('p', "test a }")], "");
}

#[test]
fn force_takes_out_what_was_built_on_a_hunk_and_nothing_else() {
    let mut history = History::of("a b c", &[('r', "A b x y c"), ('p', "mine b x inside y C")]);
    history.undo('r', true);
    assert_eq!(history.weave.text(), lines("a b C"));
    assert!(history.undo('R', false));
    assert_eq!((history.weave.text(), history.blame()), (lines("mine b x inside y C"), "p.rprp".into()));
}

#[test]
fn lines_that_return_from_a_stash_are_the_same_lines() {
    let steps = [('r', "A b x"), ('p', "A B x"), ('o', "a b"), ('o', "A B x")];
    assert_eq!([History::of("a b", &steps[..3]).blame(), History::of("a b", &steps).blame()], ["..", "rpr"]);
    check("a b", &steps, "a B");
    assert_eq!(History::of("a", &[('r', ""), ('p', "a")]).blame(), "p");
}

#[test]
fn the_final_newline_does_not_change_whose_a_line_is() {
    for end in ["\n", "\r\n"] {
        let mut history = History::new(&["a", "b"].join(end));
        history.write('r', &["a", "b", "robot", ""].join(end));
        assert_eq!(history.blame(), "..r");
        assert!(history.undo('r', false));
        assert_eq!(history.weave.text(), ["a", "b"].join(end));
    }
}

/// An author, a place, how many lines to remove there, and the lines to insert.
type Step = (char, usize, usize, Vec<u8>);

fn steps(authors: &'static str) -> impl Strategy<Value = Vec<Step>> {
    vec(
        (prop::sample::select(authors.chars().collect::<Vec<_>>()), 0..30usize, 0..3usize, vec(0..4u8, 0..3)),
        1..10,
    )
}

/// With `distinct`, no line is ever written twice. Otherwise there are only four.
fn play(steps: &[Step], distinct: bool) -> (String, History) {
    let line = |step: usize, at: usize, kind: u8| {
        if distinct { format!("{step}.{at}\n") } else { ["x\n", "}\n", "\n", "y\r\n"][kind as usize].into() }
    };
    let first: String = (0..6).map(|at| line(99, at, at as u8 % 4)).collect();
    let mut history = History::new(&first);
    for (step, (author, at, removed, added)) in steps.iter().enumerate() {
        let mut lines: Vec<String> = split_lines(&history.weave.text()).into_iter().map(Into::into).collect();
        lines.iter_mut().filter(|line| !line.ends_with('\n')).for_each(|line| line.push('\n'));
        let at = at % (lines.len() + 1);
        lines.splice(
            at..(at + removed).min(lines.len()),
            added.iter().enumerate().map(|(at, kind)| line(step, at, *kind)),
        );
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
        texts[1..].iter().zip("rop".chars().cycle()).for_each(|(text, author)| history.write(author, text));
    }

    #[test]
    fn complete_undos_of_everyone_restore_the_first_bytes(
        steps in steps("pqro"),
        order in Just(vec!['p', 'q', 'r', 'o']).prop_shuffle(),
        distinct: bool,
    ) {
        let (first, mut history) = play(&steps, distinct);
        if order.into_iter().all(|author| history.undo(author, false)) {
            prop_assert_eq!(history.weave.text(), first);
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
        prop_assert!(history.undo('R', false));
        prop_assert_eq!((history.weave.text(), history.blame()), before);
    }

    #[test]
    fn nobody_elses_line_disappears_without_force(steps in steps("pqr"), distinct: bool) {
        let (_, mut history) = play(&steps, distinct);
        let others = |history: &History| -> Vec<(char, String)> {
            let text = history.weave.text();
            history.blame().chars().zip(text.lines().map(Into::into)).filter(|(author, _)| *author != 'r').collect()
        };
        let before = others(&history);
        history.undo('r', false);
        let mut after = others(&history).into_iter();
        prop_assert!(before.iter().all(|line| after.any(|kept| kept == *line)), "{:?} {:?}", before, others(&history));
    }
}
