//! The rules of authorship, as tables. No test here touches a file or waits.

mod timelines;
mod tool_calls;
mod traced;

use std::path::Path;

use sidebench_attribution::{Author, Cause, Credit, Evidence, Write, attribute};
use sidebench_types::Time;

fn run(name: &str) -> Author {
    Author::run(name, name.into(), format!("{name}.1").into())
}

/// A write to `/project/src/f.py` that was found on disk.
fn write_at(millis: i64) -> Write<'static> {
    let file = Path::new("/project/src/f.py");
    Write { file, recorded_at: Time(millis), cause: Cause::Disk, is_newest: true, earlier: None }
}

fn credit_for(evidence: &[Evidence]) -> Credit {
    attribute(&write_at(0), evidence)
}

/// Such as "a or b, Inferred, Timing".
fn summary(credit: &Credit) -> String {
    format!("{}, {:?}, {:?}", credit.author.name, credit.certainty, credit.basis)
}
