//! Merges as a table. Each word is a line, and `<mine|theirs>` is a conflict.

use sidebench_text::{Region, merge, merge_joining};

fn lines(words: &str) -> String {
    words.split_whitespace().map(|word| format!("{word}\n")).collect()
}

fn render(base: &str, mine: &str, theirs: &str, swapped: bool) -> String {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let region = |region: &Region| match region {
        Region::Merged { text } => words(text),
        Region::Conflict { mine, theirs, .. } if swapped => format!("<{}|{}>", words(theirs), words(mine)),
        Region::Conflict { mine, theirs, .. } => format!("<{}|{}>", words(mine), words(theirs)),
    };
    merge_joining(&lines(base), &lines(mine), &lines(theirs))
        .regions
        .iter()
        .map(region)
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn check(base: &str, mine: &str, theirs: &str, expected: &str) {
    assert_eq!(render(base, mine, theirs, false), expected);
    assert_eq!(render(base, theirs, mine, true), expected, "with the sides swapped");
}

#[track_caller]
fn check_exact(base: &str, mine: &str, theirs: &str, expected: &str) {
    assert_eq!(merge_joining(base, mine, theirs).into_text().as_deref(), Some(expected));
    assert_eq!(
        merge_joining(base, theirs, mine).into_text().as_deref(),
        Some(expected),
        "with the sides swapped"
    );
}

#[test]
fn changes_to_different_lines_merge_even_when_adjacent() {
    check("a b c", "A b c", "a b C", "A b C");
    check("a b c", "A b c", "a B c", "A B c");
    check("a b c", "A b C", "a B c", "A B C");
    check("a b c", "a1 a2 b c", "a B c", "a1 a2 B c");
    check("a b c", "b c", "a B c", "B c");
    check("a b c", "b c", "a c", "c");
    check("a b", "A b", "a new b", "A new b");
    check("a b", "a B", "a new b", "a new B");
    check("a b", "A B", "a new b", "A new B");
    check("a", "top a", "a end", "top a end");
    check("a b", "x b", "a x", "x x");
}

#[test]
fn the_same_change_is_taken_once() {
    check("a b c", "a B c", "a B c", "a B c");
    check("a c", "a b c", "a b c", "a b c");
    check("a b c", "A B c", "a B C", "A B C");
    check("a b c d", "a d", "a b d", "a d");
    check("a b c d", "c d", "a d", "d");
    check("", "x", "x", "x");
}

#[test]
fn the_same_change_is_taken_once_beside_another() {
    check("a b", "A new b", "a new b", "A new b");
    check("a b", "a new B", "a new b", "a new B");
    check("a b c", "A new B c", "a new b c", "A new B c");
    check("a b c", "m1 m2 B c", "m1 m2 b c", "m1 m2 B c");
    check("a b c", "A m1 m2 C", "a m1 m2 c", "A m1 m2 C");
    check("a b c", "A x B y C", "a x b y c", "A x B y C");
}

#[test]
fn different_changes_to_one_line_conflict() {
    check("x=0", "x=1", "x=2", "<x=1|x=2>");
    check("a b c", "a c", "a B c", "a <|B> c");
    check("a b c", "A B c", "a b2 C", "A <B|b2> C");
    check("p q r b", "mine b", "x y b", "<mine|x y> b");
    check("a b c d", "a d", "a b new c d", "a <|b new c> d");
    check("a z", "y z", "y more z", "<y|y more> z");
}

#[test]
fn different_insertions_at_one_place_conflict() {
    check("a b", "a x b", "a y b", "a <x|y> b");
    check("a", "a p", "a p q", "a <p|p q>");
    check("", "x", "y", "<x|y>");
    check("a b", "A p b", "a p q b", "<A p|a p q> b");
    check("a b", "A new b", "a new B", "<A new b|a new B>");
    check("call z", "if call2 } z", "call } z", "<if call2 }|call }> z");
}

#[test]
fn a_shared_change_does_not_hide_a_different_one() {
    check("a b c", "A c", "A B C", "<A|A B> C");
    check("a b c d e", "a X c d e", "A B C X E", "A <X|B> C X E");
    check("a b", "a x y b", "a x B", "a <x y b|x B>");
    check("a b c", "a x z b c", "A x y b c", "<a x z|A x y> b c");
    check("a x x b", "a x B", "A x b", "<a x B|A x b>");
    check("a x x b", "a x", "x b", "<a x|x b>");
}

#[test]
fn the_final_newline_is_a_change_of_its_own() {
    check_exact("a", "a\nb", "A", "A\nb");
    check_exact("a\nb", "a\nb\n", "a\nB", "a\nB\n");
    check_exact("a\nb\n", "a\nb", "a\nb\nc\n", "a\nb\nc");
    check_exact("a\r\nb", "A\r\nb", "a\r\nb\r\nc", "A\r\nb\r\nc");
    check_exact("a\nb", "A\nb", "a\nb\r", "A\nb\r");
}

#[test]
fn changes_that_touch_are_a_conflict_with_the_joined_text() {
    for (mine, theirs, joined) in [
        ("A b c", "a B c", Some("A B c")),
        ("A b c", "a x b c", Some("A x b c")),
        ("b c", "a c", Some("c")),
        ("a b C", "a b c x", Some("a b C x")),
        ("A B c", "a X c", None),
        ("a x b c", "a y b c", None),
    ] {
        for merge in [
            merge(&lines("a b c"), &lines(mine), &lines(theirs)),
            merge(&lines("a b c"), &lines(theirs), &lines(mine)),
        ] {
            assert_eq!(
                (merge.is_clean(), merge.joined_text()),
                (false, joined.map(lines)),
                "{mine} | {theirs}"
            );
        }
    }
    assert_eq!(merge("a\nb\nc", "A\nb\nc", "a\nb\nC").into_text().as_deref(), Some("A\nb\nC"));
    assert_eq!(merge("a\nb", "A\nb", "a\nB").joined_text().as_deref(), Some("A\nB"));
}
