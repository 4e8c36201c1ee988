//! What a large undo costs in time and memory, and how long it holds up the other files.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::bystander::{longest_wait_during, open_folder};
use super::speed::race;
use super::trace::time;
use crate::daemon::Daemon;

const FILES: usize = 10_000;
const ROUNDS: usize = 3;
const EDIT: &str = "find s -type f | xargs sed -i s/old/new/";
const COMMIT: &str =
    "git init -q; git add -A; git -c user.name=bench -c user.email=bench@example.invalid commit -qm first";
const LARGE_FILES: [usize; 2] = [30, 300];
const LINES_IN_A_MEGABYTE: usize = 1_000_000 / 33;

pub(super) fn measure() -> Result<()> {
    many_files()?;
    println!("\n| One line in each of so many files of 1 MB | The most resident memory, MB |\n|---|---|");
    for count in LARGE_FILES {
        println!("| {count} | {:.0} |", memory_for(count)?);
    }
    Ok(())
}

fn many_files() -> Result<()> {
    let fill = |root: &Path| {
        for file in 0..FILES {
            fs::create_dir_all(root.join(format!("s/{}", file / 50)))?;
            let lines = (0..40).map(|line| format!("const value_{line} = compute({file});\n"));
            fs::write(
                root.join(format!("s/{}/{file}", file / 50)),
                format!("old\n{}", String::from_iter(lines)),
            )?;
        }
        time(Command::new("sh"), COMMIT, root).map(drop)
    };
    let copy = tempfile::tempdir()?;
    fill(copy.path())?;
    let (daemon, _folder) = open_folder(fill)?;
    let mut longest = 0.0_f64;
    let undos = race("Undo", ROUNDS, |_| {
        time(Command::new("sh"), &format!("{EDIT}; sync"), copy.path())?;
        let git = time(Command::new("sh"), "git checkout -q -- .", copy.path())?;
        let run = edit_as_a_run(&daemon)?;
        let (ours, wait) = longest_wait_during(&daemon, || undo(&daemon, run))?;
        longest = longest.max(wait);
        Ok([git, ours])
    })?;
    println!("| A run that changed {FILES} files, median of {ROUNDS} | Value |\n|---|---|");
    println!("| `git checkout -- .`, ms | {:.0} |\n| Undo, ms | {:.0} |", undos.theirs, undos.ours);
    println!("| Ratio | {:.2} |", 1.0 / undos.ratio);
    println!("| The longest wait of a read or a save of another file, ms | {longest:.0} |");
    Ok(())
}

fn memory_for(count: usize) -> Result<f64> {
    let (mut daemon, _folder) = open_folder(|root| {
        let mut random = fastrand::Rng::with_seed(1);
        fs::create_dir(root.join("s"))?;
        for file in 0..count {
            let lines = (0..LINES_IN_A_MEGABYTE).map(|_| format!("{:032x}\n", random.u128(..)));
            fs::write(root.join(format!("s/{file}")), format!("old\n{}", String::from_iter(lines)))?;
        }
        Ok(())
    })?;
    let run = edit_as_a_run(&daemon)?;
    daemon.await_ready("index")?;
    daemon.restart(|_| Ok(()))?;
    daemon.await_ready("baseline")?;
    daemon.await_ready("index")?;
    undo(&daemon, run)?;
    daemon.megabytes("VmHWM")
}

/// Gives the request that undoes it.
fn edit_as_a_run(daemon: &Daemon) -> Result<Value> {
    time(daemon.traced_shell(), &format!("{EDIT}; sync"), &daemon.root)?;
    Ok(json!({ "run_id": daemon.call("runs::list", json!({}))?["runs"][0]["id"] }))
}

fn undo(daemon: &Daemon, request: Value) -> Result<std::time::Duration> {
    let (took, undone) = daemon.timed("journal::undo", request)?;
    ensure!(undone["complete"] == true && undone["undo_id"].is_string(), "the undo is not complete");
    Ok(took)
}
