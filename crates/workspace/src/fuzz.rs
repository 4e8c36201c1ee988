//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use std::path::Path;

use crate::git::{read_record, seen_from};

pub fn git_text(text: &str) {
    assert!(read_record(text).is_none_or(|(path, ..)| text.ends_with(path)));
    let _ = seen_from(Path::new("apps/web"), text);
}
