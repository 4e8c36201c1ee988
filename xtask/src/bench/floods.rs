//! What a save costs, by itself and while the daemon has much else to do.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use super::bystander::{longest_wait_during, open_folder};
use super::speed::race;
use super::trace::time;
use crate::daemon::Daemon;
use crate::faults::agent;

const SAVE_ROUNDS: usize = 501;
const NEW_FILES: usize = 20_000;
const SORTED_LINES: usize = 100_000;
const READERS: usize = 200;

pub(super) fn measure() -> Result<()> {
    println!("| Work | Figure | Value |\n|---|---|---|");
    for part in [saves, new_files, sorts, readers, resent_output] {
        let (daemon, _folder) = open_folder(|_| Ok(()))?;
        part(&daemon)?;
    }
    Ok(())
}

fn saves(daemon: &Daemon) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut text =
        String::from_iter((0..500).map(|line| format!("    let value_{line} = compute({line}, input);\n")));
    text.truncate((16 << 10) - 8);
    let mut version = daemon.call("editor::save", json!({ "path": "f", "content": "" }))?["version"].take();
    let saves = race("A save", SAVE_ROUNDS, |round| {
        let content = format!("// {round:4}\n{text}");
        let started = Instant::now();
        let mut temporary = File::create(scratch.path().join("new"))?;
        temporary.write_all(content.as_bytes()).and_then(|()| temporary.sync_all())?;
        fs::rename(scratch.path().join("new"), scratch.path().join("file"))?;
        File::open(scratch.path())?.sync_all()?;
        let theirs = started.elapsed();
        let request = json!({ "path": "f", "content": content, "expected_version": version });
        let (ours, mut saved) = daemon.timed("editor::save", request)?;
        ensure!(saved["saved"] == true, "the save was refused");
        version = saved["version"].take();
        Ok([theirs, ours])
    })?;
    println!("| A guarded 16 KiB save | Median of {SAVE_ROUNDS}, ms | {:.2} |", saves.ours);
    println!("| | A bare durable write, ms | {:.2} |\n| | Ratio | {:.2} |", saves.theirs, 1.0 / saves.ratio);
    Ok(())
}

fn new_files(daemon: &Daemon) -> Result<()> {
    let script = format!(
        "for i in $(seq {}); do mkdir $i; for j in $(seq 100); do echo $i $j > $i/$j; done; done",
        NEW_FILES / 100
    );
    let before = daemon.cpu_seconds()?;
    let (_, wait) = longest_wait_during(daemon, || time(daemon.traced_shell(), &script, &daemon.root))?;
    // This waits for the sweep.
    daemon.call("attention::list", json!({}))?;
    println!(
        "| {NEW_FILES} new files, traced | The daemon's CPU-seconds | {:.1} |",
        daemon.cpu_seconds()? - before
    );
    println!("| | The longest wait of another file, ms | {wait:.0} |");
    Ok(())
}

fn sorts(daemon: &Daemon) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lines = Vec::from_iter((0..SORTED_LINES).map(|_| format!("{:032x}\n", random.u128(..))));
    let save =
        |lines: &[String]| daemon.call("editor::save", json!({ "path": "f", "content": lines.concat() }));
    save(&lines)?;
    let (_, wait) = longest_wait_during(daemon, || {
        time(Command::new("sh"), "sort -r -o f f", &daemon.root)?;
        daemon.call("journal::log", json!({ "limit": 1 }))?;
        random.shuffle(&mut lines);
        save(&lines)?;
        daemon.call("journal::blame", json!({ "path": "f" }))
    })?;
    println!(
        "| {SORTED_LINES} lines sorted, shuffled and blamed | The longest wait of another file, ms | {wait:.0} |"
    );
    Ok(())
}

fn readers(daemon: &Daemon) -> Result<()> {
    let before = daemon.count("task")?;
    let mut streams = Vec::new();
    for _ in 0..READERS {
        streams.push(daemon.event_ids()?);
    }
    let mut most = 0;
    for round in 0..20 {
        daemon.call("editor::save", json!({ "path": "f", "content": format!("{round}\n") }))?;
        ensure!(streams.iter_mut().all(|stream| stream.next().is_some()), "a stream has ended");
        most = most.max(daemon.count("task")?);
    }
    println!(
        "| {READERS} readers of the event stream | Threads without and with them | {before} and {most} |"
    );
    Ok(())
}

fn resent_output(daemon: &Daemon) -> Result<()> {
    agent::define(daemon, &daemon.root)?;
    let started = Instant::now();
    let launched = daemon.call("runs::launch", json!({ "agent": agent::NAME, "prompt": agent::RESEND }))?;
    let request = json!({ "run_id": launched["id"] });
    let mut run = launched;
    while run["ended_at"].is_null() {
        std::thread::sleep(std::time::Duration::from_millis(20));
        run = daemon.call("runs::get", request.clone())?;
    }
    ensure!(run["status"] == "completed", "the run did not complete: {run}");
    let seconds = started.elapsed().as_secs_f64();
    let stored = daemon.call("runs::messages", request)?.to_string().len();
    println!("| An agent resends its output 3,000 times, to 200 KB | Seconds | {seconds:.1} |");
    println!("| | Its transcript, KB | {:.0} |", stored as f64 / 1e3);
    Ok(())
}
