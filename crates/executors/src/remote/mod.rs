//! The daemon's half of a remote executor. A `transport` builds the commands that reach the far side, `bootstrap`
//! finds or puts the helper there, a `link` is the pipe to it, and the `mirror` keeps the files level.

pub(crate) mod bootstrap;
mod clash;
mod commits;
mod fill;
pub(crate) mod link;
pub(crate) mod losses;
mod mirror;
pub(crate) mod transport;
