//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use std::path::Path;

use crate::location::Location;
use crate::rules::glob_set;

pub fn observation(bytes: &[u8]) {
    let _ = crate::wire::parse(bytes);
}

pub fn location(text: &str) {
    if let Some(location) = Location::of_path(text).or_else(|| Location::of_origin(text)) {
        assert!(!location.spellings().is_empty() && location.lineage().count() > 0);
    }
    let _ = glob_set([text].into_iter(), Path::new("/home/me"));
}
