//! Ensures one helper for each run. After a cut that the far side has not noticed, the old helper is still there, with
//! its agent.
#![expect(clippy::disallowed_methods, reason = "these notes are in no workspace")]

use std::fs::{self, File};
use std::io;
use std::thread;
use std::time::Duration;

use sidebench_store::random_hex;

use crate::run_folder::RunFolder;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// By then the supervisors of a helper that has gone have killed whatever ignored them.
const SUPERVISORS_DONE: Duration = Duration::from_secs(3);

/// Makes any earlier helper exit. Later helpers wait until the returned file is closed.
pub(super) fn replace_earlier_helper(run_folder: &RunFolder) -> io::Result<File> {
    run_folder.create()?;
    let note = run_folder.note("helper");
    let own = random_hex::<8>().map_err(io::Error::other)?;
    fs::write(&note, &own)?;
    let lock = File::create(run_folder.note("lock"))?;
    if lock.try_lock().is_err() {
        lock.lock()?;
        thread::sleep(SUPERVISORS_DONE);
    }
    thread::spawn(move || {
        while !fs::read_to_string(&note).is_ok_and(|newest| !newest.is_empty() && newest != own) {
            thread::sleep(LOOK_EVERY);
        }
        // Exiting closes the input of each supervisor, which then ends its program.
        std::process::exit(1)
    });
    Ok(lock)
}
