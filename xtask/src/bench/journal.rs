//! The journal's benchmark: opening a large checkout, and a file with a long history.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::client::text;
use crate::daemon::Daemon;

const LINES: usize = 10_000;
const HISTORIES: [usize; 2] = [1_000, 10_000];
const RUNS: usize = 10;
const ROUNDS: usize = 21;

pub(super) fn measure(corpus: &Path) -> Result<()> {
    first_open(corpus)?;
    long_histories()
}

fn first_open(corpus: &Path) -> Result<()> {
    let started = Instant::now();
    let daemon = Daemon::start(corpus)?;
    let file = daemon.call("editor::open", json!({ "path": "README" }))?;
    let save = |content: &Value| daemon.call("editor::save", json!({ "path": "README", "content": content }));
    save(&json!("changed\n"))?;
    let first_save = started.elapsed();
    save(&file["content"])?;
    daemon.await_ready("baseline")?;
    println!("From start to first open and save: {first_save:.2?}");
    println!(
        "Baseline complete after {:.1?}, with {:.1} MB stored\n",
        started.elapsed(),
        daemon.stored_bytes()? as f64 / 1e6
    );
    Ok(())
}

/// One file in a daemon of its own, whose lines several runs have changed in turn.
struct Subject {
    daemon: Daemon,
    _folder: tempfile::TempDir,
    first_run: Value,
    lines: Vec<String>,
}

impl Subject {
    fn with_history(changes: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut lines: Vec<String> = (0..LINES)
            .map(|at| format!("    let value_{at} = compute({}, input);\n", at * 31 % 977))
            .collect();
        fs::write(folder.path().join("f"), lines.concat())?;
        let daemon = Daemon::start(folder.path())?;
        let runs: Vec<Value> = (0..RUNS)
            .map(|run| daemon.call("runs::attach", json!({ "name": format!("run {run}") })))
            .collect::<Result<_>>()?;
        let writers: Vec<_> = runs.iter().map(|run| daemon.with_token(text(&run["token"]))).collect();
        for change in 0..changes {
            let line = &mut lines[change * 7919 % LINES];
            let new = line.replace("input", &format!("changed_{change}"));
            let edit = json!({ "path": "f", "edits": [{ "old": line, "new": new }] });
            writers[change % RUNS].call("editor::edit", edit)?;
            *line = new;
        }
        daemon.call("runs::detach", json!({ "run_id": runs[0]["run_id"] }))?;
        Ok(Self { daemon, _folder: folder, first_run: runs[0]["run_id"].clone(), lines })
    }

    /// The times of a blame, an undo of a tenth of the changes, and a save.
    fn round(&mut self, round: usize) -> Result<[Duration; 3]> {
        let timed = |operation, request| self.daemon.timed(operation, request);
        let (blame, _) = timed("journal::blame", json!({ "path": "f" }))?;
        let (undo, undone) = timed("journal::undo", json!({ "run_id": self.first_run }))?;
        ensure!(undone["complete"] == true && undone["undo_id"].is_string(), "the undo did nothing");
        self.daemon.call("journal::undo", json!({ "undo_id": undone["undo_id"] }))?;
        let content = format!("{}// round {round}\n", self.lines.concat());
        let (save, _) = timed("editor::save", json!({ "path": "f", "content": content }))?;
        Ok([blame, undo, save])
    }
}

fn long_histories() -> Result<()> {
    let mut subjects = HISTORIES.into_iter().map(Subject::with_history).collect::<Result<Vec<_>>>()?;
    let mut times = vec![Vec::new(); subjects.len()];
    // In turn, so that the machine's noise falls on both alike.
    for round in 0..ROUNDS {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            times.push(subject.round(round)?);
        }
    }
    println!(
        "| Median of {ROUNDS}, ms | {} changes | {} changes | Ratio |\n|---|---|---|---|",
        HISTORIES[0], HISTORIES[1]
    );
    for (column, name) in ["Blame", "Undo", "Save"].into_iter().enumerate() {
        let [few, many] = [0, 1].map(|history| {
            times[history].sort_by_key(|round| round[column]);
            times[history][ROUNDS / 2][column].as_secs_f64() * 1e3
        });
        println!("| {name} | {few:.1} | {many:.1} | {:.1} |", many / few);
    }
    Ok(())
}
