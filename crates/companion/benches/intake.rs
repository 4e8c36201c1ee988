//! How fast observations are stored, and in how many bytes. `cargo xtask bench companion` runs it.

use std::error::Error;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{from_value, json};
use sidebench_companion::{Companion, DeleteRequest, Outcome, Surroundings};
use sidebench_store::{CaptureState, Clock, Source, Store};

const START_MS: u64 = 1_800_000_000_000;
const WORKSPACES: u64 = 4;
const EVENTS: [Option<&str>; 5] = [None, None, None, Some("save"), Some("verify-test-failure")];

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Observations | Files | Stored a second | Bytes each | Brief, ms | Search, ms | Delete, ms |");
    println!("|---|---|---|---|---|---|---|");
    // With a new file each time, nothing is shared between rows: the worst case for space.
    for (count, files) in [(10_000, 500), (100_000, 500), (10_000, 10_000), (100_000, 100_000)] {
        measure(count, files)?;
    }
    Ok(())
}

#[expect(clippy::disallowed_methods, reason = "a benchmark is not part of the daemon")]
fn measure(count: u64, files: u64) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let home = folder.path().canonicalize()?;
    let now_ms = Arc::new(AtomicU64::new(START_MS));
    let clock = now_ms.clone();
    let clock =
        Clock::new(move || SystemTime::UNIX_EPOCH + Duration::from_millis(clock.load(Ordering::Relaxed)));
    let surroundings = Surroundings {
        user_home: home.clone(),
        api_port: 1,
        intake_port: Some(2),
        port_note: None,
        revoke_token: |_, _| Ok(()),
    };
    let companion = Companion::open(Arc::new(Store::open(&home, clock)?), surroundings)?;
    let token = companion.pair(Source::Editor, "editor")?.token;
    let rules =
        ["*.sql", "drafts", "~/private"].map(|pattern| json!({ "action": "deny", "pattern": pattern }));
    companion.set_policy(from_value(json!({ "apps": ["com.microsoft.VSCode"], "rules": rules }))?)?;
    companion.set_capture(CaptureState::On)?;

    let root = |file: u64| home.join(format!("projects/project-{}", file % WORKSPACES));
    let mut sent = Vec::new();
    for seq in 1..=count {
        let file = seq * 7919 % files;
        let path = root(file).join(format!("src/module-{}/component-{file}.ts", file % 40));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, "")?;
        // A few a second, which the rate limit allows, with a break that ends the episodes after each 2,000.
        let at = START_MS + seq * 250 + seq / 2000 * 600_000;
        let body = json!({
            "source": "editor", "app": { "bundleId": "com.microsoft.VSCode", "name": "VS Code" },
            "workspaceRoot": root(file), "filePath": path, "languageId": "typescript", "surfaceKind": "editor",
            "event": EVENTS[(seq * 31 / 7) as usize % EVENTS.len()],
            "editorSession": "0b5ff1c6-5f0e-4c7a-9d53-8f3c1d6f2a41", "seq": seq, "observedAtMs": at,
        });
        sent.push((at, body.to_string()));
    }

    let started = Instant::now();
    for (at, body) in &sent {
        now_ms.store(*at, Ordering::Relaxed);
        let outcome = companion.observe(Some(&token), body.as_bytes());
        assert_eq!(outcome, Ok(Outcome::Stored));
    }
    let rate = count as f64 / started.elapsed().as_secs_f64();
    // All of it in the database's own file, and not rewritten to be any smaller than it grew.
    rusqlite::Connection::open(home.join("activity.db"))?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    let bytes = fs::metadata(home.join("activity.db"))?.len() / count;

    let first = root(0).to_string_lossy().into_owned();
    let search = from_value(json!({ "query": "no-such-file" }))?;
    let brief = milliseconds(|| companion.brief(&first, None))?;
    let search = milliseconds(|| companion.search(&search))?;
    let delete =
        milliseconds(|| companion.delete(&DeleteRequest { root: Some(first), ..Default::default() }, None))?;
    println!("| {count} | {files} | {rate:.0} | {bytes} | {brief} | {search} | {delete} |");
    Ok(())
}

fn milliseconds<T>(work: impl FnOnce() -> sidebench_error::Result<T>) -> sidebench_error::Result<u128> {
    let started = Instant::now();
    work().map(|_| started.elapsed().as_millis())
}
