//! The static binary of the packages beside the dynamic one of a build from source.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::recovery::median_ms;
use super::trace::time;
use crate::daemon::{Daemon, build_release, release_binary};
use crate::dist::build_portable;
use crate::shell::{command, repository, run};

const ROUNDS: usize = 41;

type Job = fn(&Daemon, usize) -> Result<Duration>;

const JOBS: [(&str, Job); 5] = [
    ("A save", |daemon, round| {
        let content = format!("line {round}\n").repeat(1000);
        Ok(daemon.timed("editor::save", json!({ "path": "saved", "content": content }))?.0)
    }),
    ("A search", |daemon, _| Ok(daemon.timed("editor::search", json!({ "pattern": r"fn \w+_\w+" }))?.0)),
    ("A blame", |daemon, _| Ok(daemon.timed("journal::blame", json!({ "path": "saved" }))?.0)),
    ("`sidebench exec true`", |daemon, _| traced(daemon, "true")),
    ("Writing 100 files, traced", |daemon, round| {
        traced(daemon, &format!("for n in $(seq 100); do echo {round} > $n; done"))
    }),
];

pub(super) fn measure() -> Result<()> {
    let portable = build_portable("--release --no-default-features")?;
    build_release()?;
    let daemons = [start(&release_binary())?, start(&portable)?];
    println!("| Median of {ROUNDS}, ms | Dynamic | Static | Ratio |\n|---|---|---|---|");
    for (name, job) in JOBS {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            // Each goes first in every other round.
            for index in [round % 2, 1 - round % 2] {
                times[index].push(job(&daemons[index].0, round)?);
            }
        }
        let [dynamic, fixed] = times.map(|mut times| median_ms(&mut times));
        println!("| {name} | {dynamic:.1} | {fixed:.1} | {:.2} |", fixed / dynamic);
    }
    Ok(())
}

fn start(binary: &Path) -> Result<(Daemon, TempDir)> {
    let root = tempfile::tempdir()?;
    run(command("git", "clone --quiet").arg(repository()).arg(root.path()))?;
    fs::write(root.path().join("saved"), "")?;
    let daemon =
        Daemon::start_with(binary, tempfile::tempdir()?, root.path(), "search_max_matches = 1000000")?;
    daemon.await_ready("baseline").map(|()| (daemon, root))
}

fn traced(daemon: &Daemon, script: &str) -> Result<Duration> {
    let mut exec = daemon.command();
    exec.args(["exec", "sh"]).stderr(Stdio::null());
    time(exec, script, &daemon.root)
}
