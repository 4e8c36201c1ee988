//! Tables and properties for the text crate. Git is the reference for merges and patches.
#![expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "tests")]

mod encoding;
mod line_ends;
mod merge;
mod merge_properties;
mod patch;
mod replace;
mod stale;
mod weave;
mod weave_properties;

use std::path::Path;
use std::process::{Command, Output};

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        max_global_rejects: cases * 10,
        ..Config::default()
    }
}

fn git(folder: &Path, args: &[&str]) -> Output {
    let mut git = Command::new("git");
    git.args(args).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap()).output().unwrap()
}
