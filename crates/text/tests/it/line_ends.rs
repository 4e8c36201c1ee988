//! Text that is sent back with only LF.

use proptest::prelude::*;
use sidebench_text::{LineEnding, with_line_ends_of};

#[track_caller]
fn check(original: &str, sent: &str, expected: &str) {
    assert_eq!(with_line_ends_of(sent, original), expected);
}

#[test]
fn lf_text_gets_the_files_own_line_ends() {
    check("a\r\nb\r\n", "A\nb\nc\n", "A\r\nb\r\nc\r\n");
    check("a\nb\n", "A\nb\n", "A\nb\n");
    check("no end", "one\ntwo", "one\ntwo");
    check("a\r\nb\nc\r\n", "A\nb\nc\n", "A\r\nb\nc\r\n");
    check("a\r\nb\nc\r\n", "a\nnew\nb\nnew\nc\n", "a\r\nnew\r\nb\nnew\nc\r\n");
    check("a\nb\r\nc", "a\nb\nc\nd", "a\nb\r\nc\r\nd");
    check("a\rb\r\n", "a\rB\n", "a\rB\r\n");
}

#[test]
fn text_with_a_crlf_means_what_it_says() {
    check("a\r\nb\r\n", "a\r\nb\n", "a\r\nb\n");
    check("a\n", "a\r\n", "a\r\n");
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn only_line_ends_change_and_untouched_text_comes_back_exactly(
        original in "([ab]?(\n|\r\n)){0,8}a?",
        sent in "([abc]?\n){0,8}a?",
    ) {
        let plain = LineEnding::Lf.apply(&original);
        prop_assert_eq!(with_line_ends_of(&plain, &original), original.as_str());
        let restored = with_line_ends_of(&sent, &original);
        prop_assert_eq!(LineEnding::Lf.apply(&restored), sent.as_str());
    }
}
