//! What keeping costs: deleting a large ignored file, and storing and reading many versions of one file.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::json;

use super::trace::time;
use crate::client::items;
use crate::daemon::Daemon;

const DELETIONS: usize = 7;
const VERSIONS: usize = 1000;
const READS_A_VERSION: usize = 5;
const LINE_BYTES: usize = 50;

pub(super) fn measure() -> Result<()> {
    measure_deletion()?;
    println!("\n| A file of 5 MB, changed 200 times | The home grows by, MB |\n|---|---|");
    for (name, appends) in [("A line is rewritten", false), ("A line is appended", true)] {
        println!("| {name} | {:.1} |", growth(appends)? as f64 / 1e6);
    }
    measure_reading()
}

pub(super) fn median_ms(times: &mut [Duration]) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn start(root: &Path) -> Result<Daemon> {
    let daemon = Daemon::start(root)?;
    daemon.await_ready("baseline").map(|()| daemon)
}

fn measure_deletion() -> Result<()> {
    let root = tempfile::tempdir()?;
    fs::write(root.path().join(".gitignore"), "film\n")?;
    let daemon = start(root.path())?;
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..DELETIONS * 2 {
        time(Command::new("sh"), "head -c 1000000000 /dev/zero > film; sync", root.path())?;
        let mut traced = daemon.command();
        traced.args(["exec", "sh"]).stderr(std::process::Stdio::null());
        let is_traced = round % 2 == 1;
        times[round % 2].push(time(
            if is_traced { traced } else { Command::new("sh") },
            "rm film",
            root.path(),
        )?);
        let kept = daemon.call("journal::forget", json!({ "kept": true }))?["kept_bytes"].take();
        ensure!(!is_traced || kept == 1_000_000_000, "the file was not kept");
    }
    let [bare, traced] = times.map(|mut times| median_ms(&mut times));
    println!("| Median of {DELETIONS}, ms | By itself | Traced, and kept | Ratio |\n|---|---|---|---|");
    println!("| Deleting an ignored file of 1 GB | {bare:.0} | {traced:.0} | {:.2} |", traced / bare);
    Ok(())
}

/// Random letters, which compress about as badly as any text does.
fn line(rng: &mut Rng) -> String {
    (1..LINE_BYTES).map(|_| rng.alphanumeric()).chain(['\n']).collect()
}

/// A workspace whose file `f` of `bytes` is changed `count` times by another program.
fn with_history(bytes: usize, count: usize, appends: bool) -> Result<(Daemon, tempfile::TempDir, u64)> {
    let mut rng = Rng::with_seed(1);
    let mut lines: Vec<String> = (0..bytes / LINE_BYTES).map(|_| line(&mut rng)).collect();
    let root = tempfile::tempdir()?;
    fs::write(root.path().join("f"), lines.concat())?;
    let mut daemon = start(root.path())?;
    daemon.restart(|_| Ok(()))?;
    let at_first = daemon.stored_bytes()?;
    for _ in 0..count {
        let at = rng.usize(..lines.len());
        if appends {
            lines.push(line(&mut rng))
        } else {
            lines[at] = line(&mut rng)
        }
        fs::write(root.path().join("f"), lines.concat())?;
        daemon.call("journal::log", json!({ "limit": 1 }))?;
    }
    Ok((daemon, root, at_first))
}

fn growth(appends: bool) -> Result<u64> {
    let (mut daemon, _root, at_first) = with_history(5_000_000, 200, appends)?;
    // A blame has the file's lines stored with their authors, which is part of the cost.
    daemon.call("journal::blame", json!({ "path": "f" }))?;
    daemon.restart(|_| Ok(()))?;
    Ok(daemon.stored_bytes()? - at_first)
}

fn measure_reading() -> Result<()> {
    let (daemon, _root, _) = with_history(1_000_000, VERSIONS, false)?;
    daemon.call("journal::blame", json!({ "path": "f" }))?;
    let log = daemon.call("journal::log", json!({ "limit": VERSIONS }))?;
    let changes = items(&log["changes"]);
    ensure!(changes.len() == VERSIONS, "only {} versions were recorded", changes.len());
    let mut ratios = Vec::new();
    let mut newest = Vec::new();
    for change in changes {
        // In turn with the newest, so that the machine's noise falls on both alike.
        let mut times = [Vec::new(), Vec::new()];
        for read in 0..READS_A_VERSION * 2 {
            let id = &[&changes[0], change][read % 2]["id"];
            times[read % 2].push(daemon.timed("journal::show", json!({ "change_id": id }))?.0);
        }
        ratios.push(median_ms(&mut times[1]) / median_ms(&mut times[0]));
        newest.append(&mut times[0]);
    }
    ratios.sort_by(f64::total_cmp);
    println!("\n| Reading {VERSIONS} versions of a file of 1 MB | Value |\n|---|---|");
    println!("| The newest, ms | {:.1} |", median_ms(&mut newest));
    println!("| The median version, as a ratio to that | {:.2} |", ratios[VERSIONS / 2]);
    println!("| The slowest version | {:.2} |", ratios[VERSIONS - 1]);
    Ok(())
}
