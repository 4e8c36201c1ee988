//! `kill -9` at random moments under saves, merges, undos and runs in one home, and applies, rewinds and commits in another.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::workers::{Launcher, Worker, writers};
use super::{Counts, Trial, agent, git_workers};
use crate::client::Client;
use crate::daemon::Daemon;
use crate::shell::joined;

const KILLS_IN_EACH_HOME: usize = 1000;
/// A round takes one of these. In the last, runs have the time to complete.
const LONGEST_LIVES_MS: [u64; 4] = [50, 200, 400, 1500];
/// Workers pause, so that some kills find one between its steps.
const LONGEST_PAUSE_MS: u64 = 20;
const LONGEST_RECOVERY_MS: u64 = 40;
const CHILDREN_GONE_WITHIN: Duration = Duration::from_secs(10);

type Workers = Vec<Box<dyn Worker>>;

/// There are two homes because a rewind waits for every run. They are killed side by side.
pub(super) fn kill_at_random(trial: &mut Trial) -> Result<Counts> {
    let with_runs = |root: &Path| {
        let mut workers = writers(root, 2)?;
        workers.push(Box::new(Launcher::new(root)));
        Ok(workers)
    };
    let [one_rng, other_rng] = [trial.rng.fork(), trial.rng.fork()];
    let trial = &*trial;
    thread::scope(|scope| {
        let other = scope.spawn(|| kill_under(trial, other_rng, git_workers::in_a_repository));
        let mut counts = kill_under(trial, one_rng, with_runs)?;
        for (outcome, count) in joined(other.join())?.0 {
            counts.add(&outcome, count);
        }
        Ok(counts)
    })
}

fn kill_under(trial: &Trial, mut rng: Rng, set_up: fn(&Path) -> Result<Workers>) -> Result<Counts> {
    let mut workers = Vec::new();
    let mut counts = Counts::default();
    let (mut daemon, _scratch) = trial.daemon(&env::temp_dir(), "", |root| {
        workers = set_up(root)?;
        Ok(())
    })?;
    agent::define(&daemon, &daemon.root)?;
    for kill in 1..=trial.rounds(KILLS_IN_EACH_HOME) {
        round(&mut daemon, &mut workers, &mut rng, &mut counts)
            .inspect_err(|error| eprintln!("at kill {kill}: {error:#}"))
            .with_context(|| format!("at kill {kill}"))?;
    }
    Ok(counts)
}

fn round(
    daemon: &mut Daemon,
    workers: &mut [Box<dyn Worker>],
    rng: &mut Rng,
    counts: &mut Counts,
) -> Result<()> {
    for worker in workers.iter_mut() {
        worker.prepare(daemon)?;
    }
    let is_over = &AtomicBool::new(false);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for worker in workers.iter_mut() {
            let client = daemon.with_token(&daemon.token);
            let rng = rng.fork();
            threads.push(scope.spawn(move || work(worker.as_mut(), &client, rng, is_over)));
        }
        let longest = LONGEST_LIVES_MS[rng.usize(..LONGEST_LIVES_MS.len())];
        thread::sleep(Duration::from_millis(rng.u64(..longest)));
        is_over.store(true, SeqCst);
        daemon.kill();
        for thread in threads {
            joined(thread.join())?;
        }
        anyhow::Ok(())
    })?;
    counts.add("kills under load", 1);
    await_children(daemon)?;
    if rng.bool() {
        daemon.spawn()?;
        thread::sleep(Duration::from_millis(rng.u64(..LONGEST_RECOVERY_MS)));
        daemon.kill();
        counts.add("kills during the next start", 1);
    }
    for worker in workers.iter() {
        worker.check_disk()?;
    }

    daemon.serve()?;
    daemon.await_ready("baseline")?;
    for worker in workers.iter_mut() {
        worker.check(daemon, counts)?;
    }
    for entry in fs::read_dir(&daemon.root)? {
        let name = entry?.file_name();
        ensure!(!name.to_string_lossy().ends_with(".tmp"), "the temporary file {} is left", name.display());
    }
    Ok(())
}

fn work(worker: &mut dyn Worker, client: &Client, mut rng: Rng, is_over: &AtomicBool) -> Result<()> {
    while !is_over.load(SeqCst) {
        match worker.step(client) {
            Err(error) if error.is::<ureq::Error>() && is_over.load(SeqCst) => break,
            other => other?,
        }
        thread::sleep(Duration::from_millis(rng.u64(..LONGEST_PAUSE_MS)));
    }
    Ok(())
}

/// Agents end with their daemon, and git finishes what it was doing. The sandbox shows only our own processes.
fn await_children(daemon: &Daemon) -> Result<()> {
    let works_there = |entry: fs::DirEntry| {
        let folder = fs::read_link(entry.path().join("cwd"));
        folder.is_ok_and(|folder| folder.starts_with(&daemon.root) || folder.starts_with(daemon.home()))
    };
    let killed = Instant::now();
    while fs::read_dir("/proc")?.flatten().any(works_there) {
        ensure!(killed.elapsed() < CHILDREN_GONE_WITHIN, "a process has outlived the daemon");
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
