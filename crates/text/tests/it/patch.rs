//! Unified diffs, checked by applying them with git.

use std::fs;

use proptest::prelude::*;
use sidebench_text::{Labels, Patch, unified_diff};

use crate::{git, seeded};

#[track_caller]
fn check(before: &str, after: &str, context: usize, expected: &str) {
    let patch = unified_diff(before, after, Labels::same("f"), context);
    assert_eq!(patch.text.strip_prefix("--- a/f\n+++ b/f\n").unwrap_or(&patch.text), expected);
}

#[test]
fn hunks_are_numbered_as_in_a_unified_diff() {
    check("a\n", "a\n", 3, "");
    check("a\nb\nc\n", "a\nB\nc\n", 0, "@@ -2 +2 @@\n-b\n+B\n");
    check("a\nc\n", "a\nb\nc\n", 0, "@@ -1,0 +2 @@\n+b\n");
    check("a\nb\n", "", 3, "@@ -1,2 +0,0 @@\n-a\n-b\n");
    check("a\nb\nc\nd\n", "A\nb\nc\nD\n", 1, "@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n-d\n+D\n");
    check(
        "a\nb\nc\nd\ne\n",
        "A\nb\nc\nd\nE\n",
        1,
        "@@ -1,2 +1,2 @@\n-a\n+A\n b\n@@ -4,2 +4,2 @@\n d\n-e\n+E\n",
    );
    check("a", "a\n", usize::MAX, "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn git_applies_every_patch(
        before in "((a|b|-- x|@@ -1 \\+1 @@|)(\n|\r\n)){0,12}c?",
        after in "((a|b|\\+\\+ y|)(\n|\r\n)){0,12}c?",
        context in 1..4usize,
        name in prop::sample::select(vec!["f", "two words", "quo\"te", "new\nline", "tab\tbed", "caf\u{e9}"]),
    ) {
        prop_assume!(before != after);
        let folder = tempfile::tempdir().unwrap();
        let patch = unified_diff(&before, &after, Labels::same(name), context);
        prop_assert_eq!(&Patch::parse(patch.text.clone()), &patch);
        fs::write(folder.path().join(name), before).unwrap();
        fs::write(folder.path().join("patch"), &patch.text).unwrap();
        let applied = git(folder.path(), &["apply", "patch"]);
        prop_assert!(applied.status.success(), "{}", String::from_utf8_lossy(&applied.stderr));
        prop_assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), after);
    }
}
