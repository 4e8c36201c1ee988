//! The benchmark of files with long histories: what blame, undo and a save cost as those grow.

use std::fs;
use std::io::{BufWriter, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::client::{items, text};
use crate::daemon::Daemon;
use crate::shell::{command, output};

const LINES: usize = 10_000;
const HISTORIES: [usize; 2] = [1_000, 10_000];
/// The changes go round this many lines, so that blame's answer is as long for both histories.
const BUSY_LINES: usize = 1_000;
const RUNS: usize = 10;
const ROUNDS: usize = 21;

const LOCK_LINES: usize = 133_000;
const LOCK_HISTORIES: [usize; 2] = [20, 200];
const REWRITTEN_LINES: usize = 120;

pub(super) fn measure() -> Result<()> {
    source_file(BUSY_LINES, true)?;
    source_file(LINES, false)?;
    lock_file()
}

/// One file in a daemon of its own.
struct Subject {
    daemon: Daemon,
    _folder: tempfile::TempDir,
    lines: Vec<String>,
    changes: usize,
}

impl Subject {
    fn new(lines: Vec<String>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("f"), lines.concat())?;
        Ok(Self { daemon: Daemon::start(folder.path())?, _folder: folder, lines, changes: 0 })
    }

    /// The request for the next one-line change.
    fn next_edit(&mut self, busy_lines: usize) -> Value {
        let (at, new) = source_change(self.changes, busy_lines);
        self.changes += 1;
        json!({ "path": "f", "edits": [{ "old": std::mem::replace(&mut self.lines[at], new.clone()), "new": new }] })
    }

    fn rewrite(&mut self) -> Result<()> {
        self.changes += 1;
        for at in (0..REWRITTEN_LINES).map(|count| count * (LOCK_LINES / REWRITTEN_LINES)) {
            self.lines[at] = lock_line(at, self.changes);
        }
        self.daemon.call("editor::save", json!({ "path": "f", "content": self.lines.concat() })).map(drop)
    }

    fn time(&self, operation: &str) -> Result<Duration> {
        Ok(self.daemon.timed(operation, json!({ "path": "f" }))?.0)
    }
}

fn source_lines() -> Vec<String> {
    (0..LINES).map(|at| format!("    let value_{at} = compute({}, input);\n", at * 31 % 977)).collect()
}

fn source_change(change: usize, busy_lines: usize) -> (usize, String) {
    let at = change * 7919 % busy_lines * (LINES / busy_lines);
    (at, format!("    let value_{at} = compute({}, changed_{change});\n", at * 31 % 977))
}

fn lock_line(at: usize, rewrite: usize) -> String {
    let mut random = fastrand::Rng::with_seed((at * 1000 + rewrite) as u64);
    format!("sum {:032x}\n", random.u128(..))
}

fn source_file(busy_lines: usize, beside_git: bool) -> Result<()> {
    let mut subjects = Vec::new();
    for changes in HISTORIES {
        let mut subject = Subject::new(source_lines())?;
        let attach = |name: String| subject.daemon.call("runs::attach", json!({ "name": name }));
        let small = attach("small".into())?;
        let runs = (0..RUNS).map(|run| attach(format!("run {run}"))).collect::<Result<Vec<_>>>()?;
        // The small run comes first, so that all the history lies between it and its undo.
        let first = json!({ "path": "f", "content": format!("// The small run's line.\n{}", subject.lines.concat()) });
        let small_run = subject.daemon.with_token(text(&small["token"]));
        small_run.call("editor::read", json!({ "path": "f" }))?;
        small_run.call("editor::save", first)?;
        subject.daemon.call("runs::detach", json!({ "run_id": small["run_id"] }))?;
        let writers: Vec<_> = runs.iter().map(|run| subject.daemon.with_token(text(&run["token"]))).collect();
        for change in 0..changes {
            writers[change % RUNS].call("editor::edit", subject.next_edit(busy_lines))?;
        }
        subjects.push((subject, small["run_id"].clone()));
    }

    let mut times = [Vec::new(), Vec::new()];
    // In turn, so that the machine's noise falls on both alike.
    for _ in 0..ROUNDS {
        for ((subject, small_run), times) in subjects.iter_mut().zip(&mut times) {
            let edit = subject.next_edit(busy_lines);
            let (save, _) = subject.daemon.timed("editor::edit", edit)?;
            let blame = subject.time("journal::blame")?;
            let (undo, undone) = subject.daemon.timed("journal::undo", json!({ "run_id": small_run }))?;
            ensure!(undone["complete"] == true && undone["undo_id"].is_string(), "the undo did nothing");
            subject.daemon.call("journal::undo", json!({ "undo_id": undone["undo_id"] }))?;
            times.push(vec![blame, undo, save]);
        }
    }
    println!("\nChanges to {busy_lines} of {LINES} lines");
    let medians = print_table(HISTORIES, "changes", &["Blame", "Undo of a small run", "Save"], times);
    let mut first_blames = Vec::new();
    let mut ranges = Vec::new();
    for (subject, _) in &mut subjects {
        subject.daemon.restart(|_| Ok(()))?;
        subject.daemon.await_ready("baseline")?;
        let (time, blame) = subject.daemon.timed("journal::blame", json!({ "path": "f" }))?;
        first_blames.push(milliseconds(time));
        ranges.push(items(&blame["ranges"]).len() as f64);
    }
    print_row("The first blame after a start, once", [first_blames[0], first_blames[1]]);
    print_row("Ranges in the answer", [ranges[0], ranges[1]]);
    if beside_git {
        let git =
            [git_blame(HISTORIES[0], busy_lines)?, git_blame(HISTORIES[1], busy_lines)?].map(milliseconds);
        print_row("`git blame`, once", git);
        println!(
            "Blame is {:.0} and {:.0} times as fast as git's",
            git[0] / medians[0][0],
            git[1] / medians[0][1]
        );
    }
    Ok(())
}

/// On the same history as commits, packed and with a commit graph.
fn git_blame(changes: usize, busy_lines: usize) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let git = |args: &str| {
        let mut git = command("git", args);
        git.current_dir(folder.path());
        git
    };
    output(&mut git("init --quiet --initial-branch main"))?;
    let mut import = git("fast-import --quiet").stdin(Stdio::piped()).spawn()?;
    let mut stream = BufWriter::new(import.stdin.take().context("no pipe")?);
    let mut lines = source_lines();
    for commit in 0..=changes {
        let content = lines.concat();
        let head =
            format!("commit refs/heads/main\ncommitter Run <run@example.invalid> {commit} +0000\ndata 0\n");
        write!(stream, "{head}M 644 inline f\ndata {}\n{content}\n", content.len())?;
        let (at, new) = source_change(commit, busy_lines);
        lines[at] = new;
    }
    drop(stream.into_inner()?);
    ensure!(import.wait()?.success(), "git fast-import failed");
    output(&mut git("commit-graph write --reachable --changed-paths"))?;
    let started = Instant::now();
    output(&mut git("blame main -- f"))?;
    Ok(started.elapsed())
}

fn lock_file() -> Result<()> {
    let mut subjects = Vec::new();
    for rewrites in LOCK_HISTORIES {
        let mut subject = Subject::new((0..LOCK_LINES).map(|at| lock_line(at, 0)).collect())?;
        for _ in 0..rewrites {
            subject.rewrite()?;
        }
        subjects.push(subject);
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            subject.rewrite()?;
            times.push(vec![
                subject.time("journal::blame")?,
                subject.time("journal::blame")?,
                subject.time("editor::read")?,
            ]);
        }
    }
    let newest = subjects[0].daemon.call("journal::log", json!({ "limit": 1 }))?["changes"][0].take();
    println!("\nA rewrite of {REWRITTEN_LINES} lines counts as +{} −{}", newest["added"], newest["removed"]);
    println!("\nA lock file of {:.1} MB", subjects[0].lines.concat().len() as f64 / 1e6);
    let medians =
        print_table(LOCK_HISTORIES, "rewrites", &["Blame after a rewrite", "Blame again", "Read"], times);
    println!(
        "Blame takes {:.1} and {:.1} times as long as the read",
        medians[0][0] / medians[2][0],
        medians[0][1] / medians[2][1]
    );
    Ok(())
}

/// `times` has each history's rounds. Gives each row's medians.
fn print_table(
    histories: [usize; 2],
    unit: &str,
    rows: &[&str],
    mut times: [Vec<Vec<Duration>>; 2],
) -> Vec<[f64; 2]> {
    println!(
        "| Median of {ROUNDS}, ms | {} {unit} | {} {unit} | Ratio |\n|---|---|---|---|",
        histories[0], histories[1]
    );
    let mut all = Vec::new();
    for (column, name) in rows.iter().enumerate() {
        let medians = times.each_mut().map(|rounds| {
            rounds.sort_by_key(|round| round[column]);
            milliseconds(rounds[ROUNDS / 2][column])
        });
        print_row(name, medians);
        all.push(medians);
    }
    all
}

fn print_row(name: &str, [few, many]: [f64; 2]) {
    println!("| {name} | {few:.1} | {many:.1} | {:.2} |", many / few);
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
