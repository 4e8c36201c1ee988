//! What the tests of several crates share. [`Bench`] is a real workspace and store in the test's own process, so a rule
//! is tested in milliseconds and without a daemon. The daemon's own tests use the same [`Calls`] and [`Scratch`].
#![expect(clippy::unwrap_used, clippy::disallowed_methods, reason = "it is only used by tests")]

mod bench;
mod calls;
mod operations;
mod scratch;
mod values;

pub use bench::Bench;
pub use calls::Calls;
pub use operations::Caller;
pub use scratch::{Scratch, committed, lay_out};
pub use values::{Dice, PATIENCE, each, outcomes, pick, until};
