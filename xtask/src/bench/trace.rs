//! What tracing costs: the same commands by themselves and under `sidebench exec`, in a clone of this repository.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::daemon::Daemon;
use crate::shell::{command, run};

const FILES: usize = 2_000;
const FOLDERS: usize = 100;

pub(super) struct Work {
    name: &'static str,
    rounds: usize,
    /// It is not timed.
    preparation: &'static str,
    script: &'static str,
}

pub(super) const BUILDS: &[Work] = &[
    Work {
        name: "Removing `target`, and `cargo build` of two crates and their libraries",
        rounds: 7,
        preparation: "true",
        script: "rm -rf target; cargo build --quiet --offline --package sidebench-text --package sidebench-process",
    },
    Work {
        name: "`npm ci`, which first removes the earlier packages",
        rounds: 7,
        preparation: "test -d node_modules || npm ci --silent --ignore-scripts",
        script: "npm ci --silent --ignore-scripts --prefer-offline --no-audit",
    },
    Work { name: "`true`", rounds: 21, preparation: "true", script: "true" },
];

pub(super) const UNPACKING: &[Work] = &[
    Work {
        name: "Unpacking 2,000 files outside the workspace, where calls are only stopped and let go",
        rounds: 21,
        preparation: "rm -rf ../outside; mkdir ../outside; sync",
        script: "tar xzf ../files.tgz -C ../outside",
    },
    Work {
        name: "The same into an ignored folder",
        rounds: 21,
        preparation: "rm -rf target; mkdir target; sync",
        script: "tar xzf ../files.tgz -C target",
    },
    Work {
        name: "The same into a recorded folder",
        rounds: 7,
        preparation: "rm -rf unpacked; mkdir unpacked; sync",
        script: "tar xzf ../files.tgz -C unpacked",
    },
];

pub(super) fn measure(works: &[Work]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("workspace");
    run(command("git", "clone --quiet .").arg(&root))?;
    pack_files(scratch.path())?;
    let daemon = Daemon::start(&root)?;
    daemon.await_ready("baseline")?;
    println!("| Median, ms | Rounds | By itself | Traced | Ratio |\n|---|---|---|---|---|");
    for Work { name, rounds, preparation, script } in works {
        let mut times = [Vec::new(), Vec::new()];
        // In turn, so that the machine's noise falls on both alike.
        for round in 0..rounds * 2 {
            time(Command::new("sh"), preparation, &root)?;
            daemon.call("journal::log", json!({ "limit": 1 }))?;
            times[round % 2].push(time(
                if round % 2 == 0 { Command::new("sh") } else { daemon.traced_shell() },
                script,
                &root,
            )?);
        }
        let newest = daemon.call("runs::list", json!({}))?["runs"][0].take();
        ensure!(newest["attribution"] == "traced", "it was not traced: {}", newest["attribution_note"]);
        let [bare, traced] = times.map(|mut times| {
            times.sort();
            times[rounds / 2].as_secs_f64() * 1e3
        });
        println!("| {name} | {rounds} | {bare:.0} | {traced:.0} | {:.2} |", traced / bare);
    }
    Ok(())
}

pub(super) fn time(mut shell: Command, script: &str, root: &Path) -> Result<Duration> {
    shell.args(["-ec", script]).current_dir(root).env_remove("CARGO_TARGET_DIR");
    let started = Instant::now();
    ensure!(shell.status()?.success(), "`{script}` failed");
    Ok(started.elapsed())
}

/// Of 100 bytes to 20 KB, like the files of a package.
fn pack_files(scratch: &Path) -> Result<()> {
    for file in 0..FILES {
        let folder = scratch.join(format!("files/folder-{}", file % FOLDERS));
        let lines = (0..2 + file * 7919 % 400)
            .map(|line| format!("export const value_{line} = compute({file}, {});\n", line * file % 977));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file-{file}.js")), lines.collect::<String>())?;
    }
    run(command("tar", "czf files.tgz files").current_dir(scratch))
}
