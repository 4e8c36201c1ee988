//! Exact replacements.

use sidebench_text::{Candidate, Mismatch, MismatchKind, Replacement, replace};

fn apply(text: &str, edits: &[(&str, &str, bool)]) -> Result<String, Mismatch> {
    let edits: Vec<_> =
        edits.iter().map(|&(old, new, all)| Replacement { old: old.into(), new: new.into(), all }).collect();
    replace(text, &edits, 100)
}

fn at(line: usize, text: &str) -> Candidate {
    Candidate { line, text: text.into() }
}

#[test]
fn replacements_apply_in_order() {
    assert_eq!(apply("a b a", &[("b", "c", false), ("a", "x", true), ("c x", "y", false)]).unwrap(), "x y");
    assert_eq!(apply("", &[("", "first", false)]).unwrap(), "first");
}

#[test]
fn lf_replacements_match_crlf_lines_and_keep_their_ends() {
    assert_eq!(apply("a\r\nb\r\n", &[("a\nb", "a\nnew\nb", false)]).unwrap(), "a\r\nnew\r\nb\r\n");
    assert_eq!(apply("a\r\nb\nc\r\n", &[("b\nc", "B\nC", false)]).unwrap(), "a\r\nB\nC\r\n");
    assert_eq!(apply("a\r\nb\r\n", &[("a\r\n", "a\n", false)]).unwrap(), "a\nb\r\n");
}

#[test]
fn a_miss_shows_the_nearest_text() {
    let missed = apply(
        "fn one() {\n    call(alpha);\n}\n",
        &[("one", "two", false), ("fn two() {\n\tcall(alpha2);", "", false)],
    );
    let nearest = vec![at(1, "fn two() {\n    call(alpha);")];
    assert_eq!(missed, Err(Mismatch { index: 1, kind: MismatchKind::Missing { nearest } }));
}

#[test]
fn several_matches_are_listed_even_when_they_overlap() {
    let kind = |text, old| apply(text, &[(old, "", false)]).unwrap_err().kind;
    assert_eq!(
        kind("x = 1\ny\nx = 2\n", "x"),
        MismatchKind::Ambiguous { count: 2, first: vec![at(1, "x = 1"), at(3, "x = 2")] }
    );
    assert!(matches!(kind("}\n}\n}\n", "}\n}"), MismatchKind::Ambiguous { count: 2, .. }));
    assert_eq!(kind("text", ""), MismatchKind::EmptyOld);
}

#[test]
fn growth_past_the_limit_is_refused_before_it_happens() {
    assert_eq!(apply(&"a".repeat(60), &[("a", "bb", true)]).unwrap_err().kind, MismatchKind::TooLarge);
}
