//! Development tasks, run as `cargo xtask TASK`.
#![expect(clippy::disallowed_methods, reason = "a development tool is not part of the daemon")]

mod bench;
mod client;
mod cross;
mod daemon;
mod dist;
mod faults;
mod replay;
mod shell;
mod suites;

use anyhow::Result;
use clap::Parser;

use crate::shell::{cargo, install_packages, joined, npm, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test, after installing the npm packages
    Test {
        /// Do `test-install` too, building for it while the other suites leave a core idle
        #[arg(long)]
        with_install: bool,
    },
    /// Test all five real agents, and print the README's table of lost edits
    Agents,
    /// Run rustfmt, clippy, ESLint, Prettier and tsc
    Lint,
    /// Run clippy for macOS
    LintMacos,
    /// Rewrite the files that are generated from the operation registry
    Codegen,
    /// Install from this repository's HEAD with `cargo install --git`, and try that, its page, and an archive and npm packages of it
    TestInstall,
    /// Make the archives and npm packages in target/dist, and try them outside the checkout
    Dist,
    /// Record this version's API and a populated home, which all later versions are tested against
    Baseline,
    /// Kill, starve, damage, load and fuzz a release build
    Faults(faults::Options),
    /// Replay a repository's commits as runs, and check blame and undo after a stash and a visit to another commit
    Replay(replay::Options),
    /// The agent that the faults launch
    #[command(hide = true)]
    ActAsAgent,
    /// Measure a release build
    Bench {
        /// Only this part
        part: Option<bench::Part>,
        /// A committed Linux tree, in place of the one that is fetched. A file in it is changed and changed back.
        #[arg(long)]
        corpus: Option<std::path::PathBuf>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { with_install } => suites::test(with_install),
        Task::Agents => suites::agents(),
        Task::Lint => lint(),
        Task::LintMacos => cross::lint_for_macos(),
        Task::Codegen => codegen(),
        Task::TestInstall => suites::install().and_then(|()| suites::test_installed()),
        Task::Dist => dist::release(),
        Task::Baseline => baseline(),
        Task::Faults(options) => faults::inflict(options),
        Task::Replay(options) => replay::replay(&options),
        Task::ActAsAgent => faults::act_as_agent(),
        Task::Bench { part, corpus } => bench::measure(part, corpus.as_deref()),
    }
}

fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    // Side by side, since neither keeps every core busy.
    let typescript = std::thread::spawn(|| {
        install_packages()?;
        run(&mut npm("run lint")).and_then(|()| run(&mut npm("run typecheck")))
    });
    let rust =
        run(&mut cargo("clippy --locked --workspace --all-targets --no-default-features -- -D warnings"));
    joined(typescript.join()).and(rust)
}

/// Without the page, which is built from one of these files.
fn codegen() -> Result<()> {
    let mut test = cargo("test --workspace --no-default-features --test it generated_files_are_fresh");
    run(test.env("UPDATE_GENERATED", "1"))
}

fn baseline() -> Result<()> {
    let mut test = cargo("test --workspace --no-default-features --test it released_homes_open_whole");
    run(test.env("RECORD_BASELINE", "1"))
}
