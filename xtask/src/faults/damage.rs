//! Random damage to the search index, to stored content and to the database, while the daemon is stopped.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Counts, Trial, files_in};
use crate::client::{Refusal, text};
use crate::daemon::Daemon;

const ROUNDS: usize = 100;
const FILES: usize = 50;
const PAGE_BYTES: usize = 4096;

pub(super) fn damage_stores(trial: &mut Trial) -> Result<Counts> {
    let mut counts = Counts::default();
    for _ in 0..trial.rounds(ROUNDS) {
        index(trial, &mut counts).context("with a damaged index")?;
        content(trial, &mut counts).context("with damaged content")?;
        database(trial, &mut counts).context("with a damaged database")?;
    }
    Ok(counts)
}

/// Cuts a file short, zeroes a page of it, or changes some bytes.
fn spoil(file: &Path, rng: &mut Rng) -> Result<()> {
    let mut bytes = fs::read(file)?;
    let length = bytes.len();
    match rng.u8(..3) {
        0 => bytes.truncate(rng.usize(1..length)),
        1 => {
            for byte in bytes[rng.usize(..length) / PAGE_BYTES * PAGE_BYTES..].iter_mut().take(PAGE_BYTES) {
                *byte = 0;
            }
        }
        _ => {
            for _ in 0..rng.usize(1..=length / 100) {
                bytes[rng.usize(..length)] ^= rng.u8(1..);
            }
        }
    }
    Ok(fs::write(file, bytes)?)
}

fn write_sources(root: &Path) -> Result<()> {
    for file in 0..FILES {
        let path = root.join(file.to_string());
        fs::write(&path, String::from_iter((0..100).map(|line| format!("word{} in{file}\n", line * file))))?;
        fs::File::open(path)?.set_modified(SystemTime::now() - Duration::from_hours(1))?;
    }
    Ok(())
}

fn index(trial: &mut Trial, counts: &mut Counts) -> Result<()> {
    let (mut daemon, _scratch) = trial.daemon(&env::temp_dir(), "index_after_bytes = 1", write_sources)?;
    let await_index = |daemon: &Daemon| -> Result<()> {
        let started = Instant::now();
        while daemon.call("daemon::status", json!({}))?["workspaces"][0]["indexed_files"] != FILES {
            ensure!(started.elapsed() < Duration::from_mins(1), "the index is not built");
            thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    };
    await_index(&daemon)?;
    daemon.restart(|home| {
        let folder = fs::read_dir(home.join("index"))?.next().context("there is no index")??.path();
        for segment in fs::read_dir(folder)? {
            spoil(&segment?.path(), &mut trial.rng)?;
        }
        Ok(())
    })?;
    for number in (1..100).step_by(7) {
        let found = daemon.call("editor::search", json!({ "pattern": format!("word{number} ") }))?;
        let expected = (1..FILES).filter(|file| number % file == 0).count();
        ensure!(found["total"] == expected, "{expected} lines have word{number}, and search gives {found}");
    }
    counts.add("indexes damaged, and every search right", 1);
    await_index(&daemon)
}

/// Has a run delete files, and gives the request that undoes it.
fn run_that_deletes(daemon: &Daemon, paths: impl IntoIterator<Item = String>) -> Result<Value> {
    let attached = daemon.call("runs::attach", json!({ "name": "run" }))?;
    let run = daemon.with_token(text(&attached["token"]));
    for path in paths {
        run.call("editor::delete", json!({ "path": path }))?;
    }
    let request = json!({ "run_id": attached["run_id"] });
    daemon.call("runs::detach", request.clone()).map(|_| request)
}

fn content(trial: &mut Trial, counts: &mut Counts) -> Result<()> {
    // Random bytes are stored as they are, and so can be found in the database.
    let mut noise = [0; 1000];
    trial.rng.fill(&mut noise);
    let (mut daemon, _scratch) = trial.daemon(&env::temp_dir(), "", |root| {
        Ok(fs::write(root.join("damaged"), noise).and(fs::write(root.join("sound"), "sound\n"))?)
    })?;
    let undo = run_that_deletes(&daemon, ["damaged", "sound"].map(Into::into))?;
    daemon.restart(|home| {
        check_no_log(home)?;
        let mut bytes = fs::read(home.join("sidebench.db"))?;
        let start =
            bytes.windows(noise.len()).position(|it| it == noise).context("the content is not there")?;
        bytes[start + trial.rng.usize(..noise.len())] ^= trial.rng.u8(1..);
        Ok(fs::write(home.join("sidebench.db"), bytes)?)
    })?;
    let undone = daemon.call("journal::undo", undo)?;
    let outcomes = [0, 1].map(|file| text(&undone["files"][file]["outcome"]));
    ensure!(outcomes == ["unavailable", "reverted"], "{undone}");
    ensure!(
        files_in(&daemon.root)? == [("sound".into(), b"sound\n".into())].into(),
        "damaged content was written"
    );
    counts.add("stored files damaged, and named as unavailable by an undo that restored the rest", 1);
    Ok(())
}

fn check_no_log(home: &Path) -> Result<()> {
    ensure!(
        fs::metadata(home.join("sidebench.db-wal")).map_or(0, |it| it.len()) == 0,
        "a clean stop left a write-ahead log"
    );
    Ok(())
}

fn database(trial: &mut Trial, counts: &mut Counts) -> Result<()> {
    let (mut daemon, _scratch) = trial.daemon(&env::temp_dir(), "", write_sources)?;
    let before = files_in(&daemon.root)?;
    let undo = run_that_deletes(&daemon, (0..10).map(|file| file.to_string()))?;
    let after = files_in(&daemon.root)?;
    daemon.stop()?;
    let file = daemon.home().join("sidebench.db");
    check_no_log(daemon.home()).and_then(|()| spoil(&file, &mut trial.rng))?;

    let used = daemon
        .serve()
        .and_then(|()| daemon.call("journal::log", json!({})))
        .and_then(|_| daemon.call("journal::undo", undo));
    counts.add(
        match used {
            Ok(undone) if undone["complete"] == true => "databases damaged, and the undo complete",
            Ok(_) => "databases damaged, and the undo incomplete, as it said",
            Err(error) if format!("{error:#}").contains("move it aside") => {
                "databases damaged, and refused with the remedy"
            }
            Err(error) if error.downcast_ref().is_some_and(|it: &Refusal| it.code == "not_found") => {
                "databases damaged, and the run no longer known"
            }
            Err(error) => bail!("the damage is not explained: {error:#}"),
        },
        1,
    );
    daemon.kill();
    let now = files_in(&daemon.root)?;
    ensure!(
        now.iter().all(|(name, bytes)| before.get(name) == Some(bytes)),
        "a file has bytes that it never had"
    );
    ensure!(after.keys().all(|name| now.contains_key(name)), "a file is gone");

    fs::rename(&file, daemon.home().join("aside"))?;
    daemon.serve().context("the remedy does not work")?;
    daemon.call("editor::save", json!({ "path": "new", "content": "new\n" })).map(drop)
}
