//! What holds for every merge.

use std::collections::HashSet;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use sidebench_text::merge_joining;

use crate::{git, seeded};

/// What one side does to one line of the base.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Action {
    Keep,
    Delete,
    Replace(usize),
    InsertBefore(usize),
    /// A replacement that comes out the same on either side.
    Shared,
}

fn actions(count: usize) -> impl Strategy<Value = Vec<Action>> {
    let action = prop_oneof![
        14 => Just(Action::Keep),
        1 => Just(Action::Delete),
        1 => (1..3usize).prop_map(Action::Replace),
        1 => (1..3usize).prop_map(Action::InsertBefore),
        1 => Just(Action::Shared),
    ];
    vec(action, count)
}

fn both_sides() -> impl Strategy<Value = (Vec<Action>, Vec<Action>)> {
    (0..14usize).prop_flat_map(|count| (actions(count), actions(count)))
}

fn line(side: &str, at: usize, action: Action) -> String {
    let new = |count| (0..count).map(|n| format!("{side} {at}.{n}\n")).collect::<String>();
    match action {
        Action::Keep => format!("base {at}\n"),
        Action::Delete => String::new(),
        Action::Replace(count) => new(count),
        Action::InsertBefore(count) => format!("{}base {at}\n", new(count)),
        Action::Shared => format!("shared {at}\n"),
    }
}

/// The base and both sides, in which no line occurs twice.
fn texts(mine: &[Action], theirs: &[Action]) -> [String; 3] {
    let text = |side, actions: &[Action]| {
        actions.iter().enumerate().map(|(at, action)| line(side, at, *action)).collect()
    };
    [text("", &vec![Action::Keep; mine.len()]), text("mine", mine), text("theirs", theirs)]
}

/// Few different lines, and every kind of line end.
fn repetitive() -> impl Strategy<Value = String> {
    "(([ab}]|)(\n|\n|\n|\r\n)){0,8}[a\r]?"
}

/// Moves one line, which makes the diff ambiguous.
fn with_move(text: &str, (from, to): (usize, usize)) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    if from < lines.len() && to < lines.len() {
        let moved = lines.remove(from);
        lines.insert(to, moved);
    }
    lines.concat()
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn one_changed_side_wins_exactly(base in repetitive(), side in repetitive()) {
        prop_assert_eq!(merge_joining(&base, &side, &base).into_text(), Some(side.clone()));
        prop_assert_eq!(merge_joining(&base, &base, &side).into_text(), Some(side.clone()));
        prop_assert_eq!(merge_joining(&base, &side, &side).into_text(), Some(side));
    }

    #[test]
    fn the_sides_are_interchangeable(base in repetitive(), mine in repetitive(), theirs in repetitive()) {
        prop_assert_eq!(merge_joining(&base, &mine, &theirs).into_text(), merge_joining(&base, &theirs, &mine).into_text());
    }

    #[test]
    fn a_clean_merge_has_every_new_line_once_and_no_removed_one((mine, theirs) in both_sides()) {
        let [base, mine, theirs] = texts(&mine, &theirs);
        if let Some(merged) = merge_joining(&base, &mine, &theirs).into_text() {
            let [base, mine, theirs] = [&base, &mine, &theirs].map(|text| text.lines().collect::<HashSet<_>>());
            let survives = |line: &&&str| !base.contains(*line) || mine.contains(*line) && theirs.contains(*line);
            let expected: HashSet<&str> = mine.union(&theirs).filter(survives).copied().collect();
            prop_assert_eq!(merged.lines().count(), expected.len());
            prop_assert_eq!(merged.lines().collect::<HashSet<_>>(), expected);
        }
    }

    #[test]
    fn changes_to_different_lines_always_merge(owners in vec((0..3usize, 0..3usize), 0..14)) {
        let side = |side| {
            let action = |&(owner, count)| if owner == side { Action::Replace(count) } else { Action::Keep };
            owners.iter().map(action).collect::<Vec<_>>()
        };
        let [base, mine, theirs] = texts(&side(1), &side(2));
        let expected = owners.iter().enumerate().map(|(at, &(owner, count))| match owner {
            0 => line("", at, Action::Keep),
            _ => line(["mine", "theirs"][owner - 1], at, Action::Replace(count)),
        });
        prop_assert_eq!(merge_joining(&base, &mine, &theirs).into_text(), Some(expected.collect()));
    }
}

#[test]
fn agrees_with_git_wherever_git_merges_cleanly_and_lines_are_distinct() {
    let folder = tempfile::tempdir().unwrap();
    let clean = std::cell::Cell::new(0);
    let a_move = || (0..30usize, 0..14usize);
    let cases = (both_sides(), a_move(), a_move(), any::<[bool; 3]>(), any::<bool>());
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1000));
    let outcome = runner.run(&cases, |((mine, theirs), my_move, their_move, unended, crlf)| {
        let [base, mine, theirs] = texts(&mine, &theirs);
        let mut files = [with_move(&mine, my_move), base, with_move(&theirs, their_move)];
        for ((name, text), unended) in ["mine", "base", "theirs"].iter().zip(&mut files).zip(unended) {
            if unended && my_move.0 % 4 == 0 {
                text.pop();
            }
            if crlf {
                *text = text.replace('\n', "\r\n");
            }
            fs::write(folder.path().join(name), text).unwrap();
        }
        let by_git = git(folder.path(), &["merge-file", "--stdout", "mine", "base", "theirs"]);
        if by_git.status.success() {
            clean.set(clean.get() + 1);
            let [mine, base, theirs] = &files;
            prop_assert_eq!(
                merge_joining(base, mine, theirs).into_text(),
                Some(String::from_utf8(by_git.stdout).unwrap()),
                "{:?}",
                files
            );
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(clean.get() > 200, "git merged only {} cases cleanly", clean.get());
}
