//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use grep_matcher::Matcher;
use grep_regex::RegexMatcherBuilder;

use crate::index::Query;

/// The index must never rule out a line that matches.
pub fn pattern(pattern: &str, line: &str) {
    let query = Query::of(pattern, false, false);
    let mut builder = RegexMatcherBuilder::new();
    // A small limit keeps the time in our own code.
    let matcher = builder.multi_line(true).line_terminator(Some(b'\n')).size_limit(1 << 16).build(pattern);
    assert!(query.admits(line) || !matcher.is_ok_and(|it| it.is_match(line.as_bytes()) == Ok(true)));
}
