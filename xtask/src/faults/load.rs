//! Sixteen clients that never pause, and what the daemon holds meanwhile.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::json;

use super::workers::{Merger, Worker};
use super::{Counts, Trial};
use crate::client::{Client, text};
use crate::daemon::Daemon;
use crate::shell::{command, joined, run};

const CLIENTS: usize = 16;
const DURATION: Duration = Duration::from_mins(10);
const PERIODS: u32 = 10;
const SAMPLES_A_PERIOD: u32 = 21;
/// At least: a run that begins and ends, and three changes.
const EVENTS_A_ROUND: usize = 5;
const FILES: usize = 2_000;
/// From the third period, when the caches are full, to the last.
const MOST_GROWTH: f64 = 1.2;

pub(super) fn apply(trial: &mut Trial) -> Result<Counts> {
    let mut mergers = Vec::new();
    let mut counts = Counts::default();
    let (daemon, _scratch) = trial.daemon(&env::temp_dir(), "", |root| {
        mergers = Merger::all(root, CLIENTS)?;
        for file in 0..FILES {
            let lines = (0..100).map(|line| format!("let value_{file}_{line} = compute({});\n", file * line));
            fs::write(root.join(format!("{file}.rs")), String::from_iter(lines))?;
        }
        let git = ["init -q", "add -A", "-c user.name=x -c user.email=x@example.invalid commit -qm x"];
        for args in git {
            run(command("git", args).current_dir(root))?;
        }
        Ok(())
    })?;
    let ids = daemon.event_ids()?;
    let follower = thread::spawn(move || Vec::from_iter(ids));
    let is_over = &AtomicBool::new(false);
    let (memory, rounds) = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (number, merger) in mergers.iter_mut().enumerate() {
            let client = daemon.with_token(&daemon.token);
            let root = &daemon.root;
            let mut rng = trial.rng.fork();
            threads.push(scope.spawn(move || {
                let rounds = (0..).take_while(|_| !is_over.load(SeqCst)).map(|_| {
                    merger.step(&client).and_then(|()| round(&client, root, number, &mut rng)).map(|()| 1)
                });
                rounds.sum::<Result<usize>>()
            }));
        }
        let memory = sample(&daemon, trial.time(DURATION));
        is_over.store(true, SeqCst);
        (memory, threads.into_iter().map(|thread| joined(thread.join())).sum::<Result<usize>>())
    });
    let rounds = rounds?;
    counts.add("rounds of 13 calls, none refused", rounds);
    for merger in &mut mergers {
        merger.check(&daemon, &mut counts)?;
    }
    drop(daemon);
    let ids = joined(follower.join());
    ensure!(ids.array_windows().all(|[a, b]| a + 1 == *b), "the event stream skipped or repeated");
    ensure!(ids.len() >= rounds * EVENTS_A_ROUND, "the event stream ended early");
    counts.add("events, each once and in order", ids.len());
    let memory = memory?;
    ensure!(memory[memory.len() - 1] <= memory[2] * MOST_GROWTH, "the daemon's memory grows");
    Ok(counts)
}

/// An outside write, a run that edits and is undone, and what an editor asks meanwhile.
fn round(client: &Client, root: &Path, number: usize, rng: &mut Rng) -> Result<()> {
    let file = rng.usize(..FILES / CLIENTS) * CLIENTS + number;
    let path = format!("{file}.rs");
    let word = format!("value_{file}_7 ");
    fs::write(root.join(format!("outside-{number}")), rng.u64(..).to_string())?;
    let attached = client.call("runs::attach", json!({ "name": format!("client {number}") }))?;
    let run = client.with_token(text(&attached["token"]));
    let run_id = json!({ "run_id": attached["run_id"] });
    run.call("editor::read", json!({ "path": path }))?;
    run.call(
        "editor::edit",
        json!({ "path": path, "edits": [{ "old": word, "new": format!("{word}/* {} */", rng.u64(..)) }] }),
    )?;
    client.call("runs::detach", run_id.clone())?;
    ensure!(client.call("editor::search", json!({ "pattern": word }))?["total"] == 1, "search is wrong");
    client.call("editor::find", json!({ "query": path }))?;
    client.call("editor::git::status", json!({}))?;
    client.call("journal::blame", json!({ "path": path }))?;
    client.call("journal::log", json!({ "limit": 20 }))?;
    client.call("attention::list", json!({}))?;
    ensure!(client.call("journal::undo", run_id)?["complete"] == true, "an undo is not complete");
    Ok(())
}

/// Prints a line for each period, and gives their medians of anonymous memory.
fn sample(daemon: &Daemon, duration: Duration) -> Result<Vec<f64>> {
    println!("| Seconds | Anonymous MB | Threads | Descriptors | Stored MB |\n|---|---|---|---|---|");
    let period = |number| {
        let mut samples = Vec::new();
        for _ in 0..SAMPLES_A_PERIOD {
            thread::sleep(duration / PERIODS / SAMPLES_A_PERIOD);
            samples.push(daemon.megabytes("RssAnon")?);
        }
        samples.sort_by(f64::total_cmp);
        let seconds = (duration / PERIODS * number).as_secs();
        let median = samples[samples.len() / 2];
        let threads = daemon.count("task")?;
        let descriptors = daemon.count("fd")?;
        let stored = daemon.stored_bytes()? / 1_000_000;
        println!("| {seconds} | {median:.1} | {threads} | {descriptors} | {stored} |");
        Ok(median)
    };
    (1..=PERIODS).map(period).collect()
}
