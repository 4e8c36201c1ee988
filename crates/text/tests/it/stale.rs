//! Telling stale writes from fresh ones, and mending them.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sidebench_text::{
    base_in_view, dropped_lines, is_typed_out, line_distance, lines_in_output, mend, spells_out, split_lines,
    with_shown_edits,
};

/// `|` ends a line.
fn text(lines: &str) -> String {
    lines.replace('|', "\n")
}

/// What is on disk after a writer who believed in `view` wrote over `current`.
fn outcome(view: &str, current: &str, written: &str) -> (String, usize) {
    match base_in_view(view, &[current], written) {
        Some(_) => (written.into(), 0),
        None => {
            let mended = mend(view, current, written);
            (mended.text, mended.clashes.len())
        }
    }
}

#[test]
fn stale_writes_are_mended_and_fresh_ones_stand() {
    for (why, view, current, written, expected, clashes) in [
        ("another line", "a|b|c|", "mine|b|c|", "a|B|c|", "mine|B|c|", 0),
        ("the same line", "a|b|c|", "mine|b|c|", "theirs|b|C|", "mine|b|C|", 1),
        ("a shortened block", "p|q|r|b|", "mine|b|", "x|y|b|", "mine|b|", 1),
        ("a deleted line", "a|b|c|", "b|c|", "a|b|C|", "b|C|", 0),
        ("both append", "a|", "a|mine|", "a|theirs|", "a|mine|theirs|", 0),
        ("blocks that start alike", "[|]|", "[|{|1|},|]|", "[|{|2|},|]|", "[|{|1|},|{|2|},|]|", 0),
        ("no final newline", "a", "a|mine", "a|theirs", "a|mine|theirs", 0),
        ("parentheses", "a*b+c|", "a * (b+c)|", "(a*b) + c|", "a * (b+c)|", 1),
        ("only punctuation", "a < b|c|d|", "a <= b|c|d|", "a < b|c|D|", "a <= b|c|D|", 0),
        ("a blank line", "a|b|c|", "a||b|c|", "a|b|C|", "a||b|C|", 0),
        ("indentation", "a|b|c|", "  a|b|c|", "a|b|C|", "  a|b|C|", 0),
        ("line ends", "a\r|b\r|c\r|", "mine\r|b\r|c\r|", "a|b|C|", "mine\r|b\r|C\r|", 0),
        ("a fresh edit", "a|b|c|", "mine|b|c|", "mine|B|c|", "mine|B|c|", 0),
        ("another copy", "x|a|b|", "x|a|b|x|", "a|b|x|", "a|b|x|", 0),
        ("a formatter", "a|", "a|x=f('y')|", "A|x = f(\"y\");|", "A|x = f(\"y\");|", 0),
        ("a wrapped line", "a|b|", "a|b|f(x,y)|", "A|b|f(|  x,|  y,|)|", "A|b|f(|  x,|  y,|)|", 0),
    ] {
        assert_eq!(outcome(&text(view), &text(current), &text(written)), (text(expected), clashes), "{why}");
    }
}

#[test]
fn the_base_can_lie_between_the_view_and_the_disk() {
    let versions = ["one\nb\nc\nd\n", "one\ntwo\nc\nd\n"];
    assert_eq!(base_in_view("a\nb\nc\nd\n", &versions, "one\nb\nc\nD\n"), Some(0));
}

#[test]
fn a_reformatted_line_is_not_dropped() {
    assert_eq!(dropped_lines("a\n", "a\nx=1\n}\ny=2\n", "a\nx = 1\n"), ["y=2"]);
}

#[test]
fn a_tool_that_names_what_it_replaces_spells_its_change_out() {
    for (inputs, after, expected) in [
        (&["mine", "theirs"][..], "a\ntheirs\n", true),
        (&["mine\n", ""], "a\n", true),
        (&["@@\n-mine\n+theirs\n"], "a\ntheirs\n", true),
        (&["a", "A"], "A\n", false),
        (&["A\n"], "A\n", false),
        (&["+a\n+gone\n+mine\n"], "a\ngone\nmine\n", false),
    ] {
        let inputs: Vec<String> = inputs.iter().map(|input| (*input).into()).collect();
        assert_eq!(spells_out(&inputs, "a\nmine\n", after), expected, "{inputs:?}");
    }
}

#[test]
fn a_read_shows_a_line_only_as_a_whole_and_a_deletion_by_its_neighbours() {
    for (now, output, expected) in [
        ("a|x = 10|c|d|", "  2\tx = 10", true),
        ("a|x = 10|c|d|", "2: x = 10", true),
        ("a|x = 10|c|d|", "x = 100|max = 10", false),
        ("a|b|d|", "b|d", true),
        ("a|b|d|", "a|b", false),
        ("a|b|c|a|d|", "a|b", false),
        ("a|b|c||d|", "a", false),
        ("a|b|c||x|d|", "x|d", true),
    ] {
        let now = text(now);
        let lines = split_lines(&now);
        let believed = with_shown_edits("a\nb\nc\nd\n", &lines, &lines_in_output(&lines, &text(output)));
        assert_eq!(believed, if expected { &now } else { "a\nb\nc\nd\n" }, "{output}");
    }
}

#[test]
fn a_file_is_typed_out_only_if_the_command_has_every_line_that_it_keeps() {
    let before = text("import os|x = 'a\\n'|mine|");
    for (typed, after, expected) in [
        ("import os\nx = 'a\\n'\nnew", "import os|x = 'a\\n'|new|", true),
        (r#"open('f', 'w').write("import os\nx = 'a\\n'\n\tnew\n")"#, "import os|x = 'a\\n'|\tnew|", true),
        ("import os\nx = 'a\\n'\nbuilt $(date)", "import os|x = 'a\\n'|built today|", true),
        ("all new", "all new|", true),
        ("new", "import os|x = 'a\\n'|mine|new|", false),
        ("import os; x = open('f').readlines()[:-1]", "import os|x = 'a\\n'|", false),
        ("import os\nx = 'a\\n'\ntext.replace('mine', '')", "import os|x = 'a\\n'|", false),
        ("done", "done|what a generator wrote|", false),
        ("done", "", false),
    ] {
        assert_eq!(is_typed_out(typed, &before, &text(after), true), expected, "{typed}");
    }
    assert!(!is_typed_out("a b c", "a\nb\n", "a\nmine\nb\n", false));
}

/// A view, and a person and an agent who each change lines of it that the other leaves alone.
struct Trial {
    view: String,
    current: String,
    stale: String,
    fresh: String,
}

fn trial(random: &mut TestRng, repeated: bool) -> Trial {
    let mut count = 0;
    let mut line = |random: &mut TestRng| {
        count += 1;
        format!("line {}\n", if repeated { random.random_range(0..6) } else { count })
    };
    let view: Vec<String> = (0..random.random_range(8..30)).map(|_| line(random)).collect();
    let mut current = view.clone();
    let mut stale = view.clone();
    let mut fresh = view.clone();
    let mut places: Vec<usize> = (0..view.len()).step_by(2).collect();
    for side in [&mut current, &mut stale] {
        for _ in 0..random.random_range(1..3) {
            let at = places.swap_remove(random.random_range(0..places.len()));
            let new = line(random);
            side[at] = [String::new(), format!("{new}{}", view[at]), new][random.random_range(0..3)].clone();
            fresh[at] = side[at].clone();
        }
    }
    Trial { view: view.concat(), current: current.concat(), stale: stale.concat(), fresh: fresh.concat() }
}

fn trials(repeated: bool) -> impl Iterator<Item = Trial> {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    (0..5000).map(move |_| trial(&mut random, repeated))
}

#[test]
fn among_distinct_lines_every_write_ends_with_both_sides() {
    for Trial { view, current, stale, fresh } in trials(false) {
        assert_eq!(outcome(&view, &current, &stale).0, fresh, "{view:?} {current:?} {stale:?}");
        assert_eq!(outcome(&view, &current, &fresh).0, fresh, "{view:?} {current:?}");
    }
}

/// The simpler rule, which rules a version out by counting copies alone.
fn is_stale_by_counting(view: &str, current: &str, written: &str) -> bool {
    let copies = |text: &str, line| text.lines().filter(|other| *other == line).count();
    let is_taken_back = |line| {
        let [gained, lacking] = [view, written].map(|text| copies(current, line).cmp(&copies(text, line)));
        gained == lacking && gained.is_ne()
    };
    view.lines().chain(current.lines()).any(is_taken_back)
        || line_distance(view, written) < line_distance(current, written)
}

/// What is left cannot be told by the texts: the agent's own edit happens to cancel out the person's.
#[test]
fn among_repeated_lines_few_writes_are_misjudged() {
    let mut altered = 0;
    let mut altered_by_counting = 0;
    let mut missed = 0;
    for Trial { view, current, stale, fresh } in trials(true) {
        altered += usize::from(outcome(&view, &current, &fresh).0 != fresh);
        altered_by_counting += usize::from(
            is_stale_by_counting(&view, &current, &fresh) && mend(&view, &current, &fresh).text != fresh,
        );
        missed += usize::from(stale != fresh && base_in_view(&view, &[&current], &stale).is_some());
    }
    assert_eq!((altered, altered_by_counting, missed), (13, 196, 16));
}
