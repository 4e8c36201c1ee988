//! The faults behind docs/faults.md. Each part prints its counts, and fails at the first thing that is lost or wrong.

pub(crate) mod agent;
mod damage;
mod deletion;
mod full_disk;
mod fuzz;
mod git_workers;
mod kills;
mod load;
mod recovery;
mod schema;
mod workers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

pub(crate) use agent::act_as_agent;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use fastrand::Rng;
use tempfile::TempDir;

use crate::daemon::{Daemon, build_release, release_binary};
use crate::shell::{command, run};

/// In the sandbox, a file system of [`SMALL_DISK_BYTES`].
const SMALL_DISK: &str = "/run/small";
const SMALL_DISK_BYTES: usize = 24 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Kills,
    FullDisk,
    Damage,
    Deletion,
    Recovery,
    Load,
    Schema,
    Fuzz,
}

#[derive(Args)]
pub(crate) struct Options {
    /// Only these parts
    parts: Vec<Part>,
    /// This binary, in place of a release build
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Do this share of the rounds, or of the time
    #[arg(long, default_value_t = 100)]
    percent: u32,
    /// Repeats an earlier run's choices, though not its timing
    #[arg(long, default_value_t = fastrand::u32(1..))]
    seed: u32,
    #[arg(long, hide = true)]
    sandboxed: bool,
}

/// What a part is given.
struct Trial {
    binary: PathBuf,
    percent: u32,
    seed: u32,
    rng: Rng,
}

/// How often each outcome came about.
#[derive(Default)]
struct Counts(BTreeMap<String, usize>);

pub(crate) fn inflict(Options { parts, binary, percent, seed, sandboxed }: Options) -> Result<()> {
    let parts = if parts.is_empty() { Part::value_variants() } else { &parts };
    let binary = match binary {
        Some(given) => given.canonicalize()?,
        None if parts == [Part::Fuzz] => PathBuf::new(),
        None => build_release().map(|()| release_binary())?,
    };
    for part in parts {
        let name = part.to_possible_value().context("a part has no name")?.get_name().to_owned();
        let mut trial = Trial { binary: binary.clone(), percent, seed, rng: Rng::with_seed(seed.into()) };
        let counts = match part {
            Part::Fuzz => fuzz::run_targets(&trial),
            _ if !sandboxed => {
                if *part == Part::Schema {
                    schema::install_tester()?;
                }
                trial.again_in_a_sandbox(&name)?;
                continue;
            }
            Part::Kills => kills::kill_at_random(&mut trial),
            Part::FullDisk => full_disk::fill(&mut trial),
            Part::Damage => damage::damage_stores(&mut trial),
            Part::Deletion => deletion::delete_workspaces(&mut trial),
            Part::Recovery => recovery::destroy_and_rewind(&mut trial),
            Part::Load => load::apply(&mut trial),
            Part::Schema => schema::test(&trial),
        };
        let counts = counts.with_context(|| format!("{name} failed with --seed {seed}"))?;
        println!("{name}, with --seed {seed}:");
        for (outcome, count) in &counts.0 {
            println!("{count:>10}  {outcome}");
        }
    }
    Ok(())
}

impl Trial {
    fn rounds(&self, whole: usize) -> usize {
        (whole * self.percent as usize).div_ceil(100)
    }

    fn time(&self, whole: Duration) -> Duration {
        whole * self.percent / 100
    }

    /// A daemon on a new folder in `disk`, which `fill` has filled.
    fn daemon(
        &self,
        disk: &Path,
        settings: &str,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<(Daemon, TempDir)> {
        let scratch = tempfile::tempdir_in(disk)?;
        let root = scratch.path().join("workspace");
        fs::create_dir(&root)?;
        fill(&root)?;
        let daemon = Daemon::start_with(&self.binary, tempfile::tempdir_in(disk)?, &root, settings)?;
        daemon.await_ready("baseline").map(|()| (daemon, scratch))
    }

    /// With no network, no sight of other processes, and nowhere to write but one new folder and the small disk.
    fn again_in_a_sandbox(&self, part: &str) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut sandbox =
            command("bwrap", "--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc");
        sandbox.args(["--tmpfs", "/run", "--size", &SMALL_DISK_BYTES.to_string(), "--tmpfs", SMALL_DISK]);
        sandbox
            .arg("--bind")
            .args([scratch.path(); 2])
            .envs(["HOME", "TMPDIR"].map(|name| (name, scratch.path())));
        sandbox.arg(env::current_exe()?).args(["faults", part, "--sandboxed", "--binary"]).arg(&self.binary);
        run(sandbox.args([format!("--percent={}", self.percent), format!("--seed={}", self.seed)]))
    }
}

impl Counts {
    fn add(&mut self, outcome: &str, count: usize) {
        *self.0.entry(outcome.into()).or_default() += count;
    }
}

/// The files of a folder with no subfolders, by name.
fn files_in(folder: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let read =
        |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into(), fs::read(entry.path())?));
    fs::read_dir(folder)?.map(|entry| read(entry?)).collect()
}
