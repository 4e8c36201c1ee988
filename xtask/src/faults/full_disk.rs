//! Saves and undos on one disk for the home and the workspace, with a random few bytes left.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::json;

use super::workers::{Worker, writers};
use super::{Counts, SMALL_DISK, SMALL_DISK_BYTES, Trial};
use crate::client::Refusal;
use crate::daemon::Daemon;

const HOMES: usize = 20;
const ROUNDS_A_HOME: usize = 10;
/// The bytes that are left free are below a power of two, from these.
const FREE_BITS: Range<u32> = 12..23;

pub(super) fn fill(trial: &mut Trial) -> Result<Counts> {
    let mut counts = Counts::default();
    for _ in 0..trial.rounds(HOMES) {
        let mut workers = Vec::new();
        let (mut daemon, _scratch) = trial.daemon(Path::new(SMALL_DISK), "", |root| {
            workers = writers(root, 1)?;
            Ok(())
        })?;
        for _ in 0..ROUNDS_A_HOME {
            round(&mut daemon, &mut workers, &mut trial.rng, &mut counts)?;
        }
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
    // Otherwise the database would have room in its write-ahead log.
    daemon.restart(|_| Ok(()))?;
    daemon.await_ready("baseline")?;
    let path = Path::new(SMALL_DISK).join("filler");
    let mut filler = File::create(&path)?;
    ensure!(
        io::copy(&mut io::repeat(0).take(SMALL_DISK_BYTES as u64), &mut filler).is_err(),
        "the disk is not full"
    );
    let most_free = 1 << rng.u32(FREE_BITS);
    filler.set_len(filler.metadata()?.len().saturating_sub(rng.u64(..most_free)))?;
    drop(filler);
    counts.add("times full", 1);

    rng.shuffle(workers);
    for worker in workers.iter_mut() {
        if let Err(error) = (0..3).try_for_each(|_| worker.step(daemon)) {
            if error.downcast_ref().is_none_or(|refusal: &Refusal| refusal.code != "disk_full") {
                return Err(error);
            }
            counts.add("refusals with disk_full", 1);
        }
        worker.check_disk()?;
    }
    daemon.call("editor::read", json!({ "path": "small" })).context("a full disk stops reading")?;

    let restarted = if rng.u8(..4) == 0 { daemon.serve() } else { Ok(()) };
    fs::remove_file(path)?;
    if let Err(error) = restarted {
        ensure!(
            error.to_string().to_lowercase().contains("no space left"),
            "it does not start, and says: {error}"
        );
        counts.add("starts refused for want of space", 1);
        daemon.serve()?;
    }
    daemon.await_ready("baseline")?;
    for worker in workers.iter_mut() {
        worker.check(daemon, counts)?;
    }
    Ok(())
}
