//! The index against a plain scan, in this process and on real files.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests set up their own files")]

mod agreement;
mod lookup;
mod rig;
mod upkeep;
