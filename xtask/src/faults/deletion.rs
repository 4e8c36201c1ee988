//! A workspace that is deleted, moved away or replaced while the daemon has it open.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Counts, Trial, files_in};
use crate::client::{Refusal, items, text};

const ROUNDS: usize = 40;
const FILES: usize = 20;

pub(super) fn delete_workspaces(trial: &mut Trial) -> Result<Counts> {
    let mut counts = Counts::default();
    for number in 0..trial.rounds(ROUNDS).max(4) {
        let is_moved = number % 2 == 1;
        let restarts = number % 4 >= 2;
        let what = format!(
            "workspaces {}{}",
            if is_moved { "moved away" } else { "deleted" },
            if restarts { " across a restart" } else { "" }
        );
        round(trial, is_moved, restarts).context(what.clone())?;
        counts.add(&format!("{what}, and restored from the journal"), 1);
    }
    Ok(counts)
}

fn round(trial: &Trial, is_moved: bool, restarts: bool) -> Result<()> {
    let (mut daemon, scratch) = trial.daemon(&env::temp_dir(), "", |root| {
        for file in 0..FILES {
            fs::write(root.join(file.to_string()), format!("{file}\n"))?;
        }
        Ok(())
    })?;
    let root = daemon.root.clone();
    let other = scratch.path().join("other");
    fs::create_dir(&other)?;
    daemon.call("editor::workspace::open", json!({ "root": other }))?;
    daemon.call("editor::save", json!({ "root": root, "path": "0", "content": "uncommitted\n" }))?;
    let before = files_in(&root)?;
    if is_moved { fs::rename(&root, scratch.path().join("moved")) } else { fs::remove_dir_all(&root) }?;
    if restarts {
        daemon.serve()?;
    }

    for (operation, mut request) in [
        ("editor::read", json!({ "path": "0" })),
        ("editor::save", json!({ "path": "new", "content": "" })),
        ("editor::tree", json!({})),
        ("editor::search", json!({ "pattern": "1" })),
        ("editor::find", json!({ "query": "1" })),
    ] {
        request["root"] = json!(root);
        let answer = daemon.call(operation, request);
        let refusal = answer.as_ref().err().and_then(|error| error.downcast_ref::<Refusal>());
        let names_it = |it: &Refusal| it.code == "not_found" && it.message.contains(&*root.to_string_lossy());
        ensure!(
            refusal.is_some_and(names_it),
            "{operation} does not say that the folder is gone: {answer:?}"
        );
    }
    ensure!(!root.exists(), "the folder was made again");
    daemon
        .call("editor::save", json!({ "root": other, "path": "f", "content": "" }))
        .context("another workspace suffers")?;

    fs::create_dir(&root)?;
    daemon.call("editor::workspace::open", json!({ "root": root }))?;
    daemon.await_ready("baseline")?;
    let log = daemon.call("journal::log", json!({ "root": root }))?;
    let deletions = items(&log["changes"]).iter().filter(|change| change["kind"] == "deleted");
    let ids: Vec<_> = deletions.map(|change| &change["id"]).collect();
    daemon.call("journal::undo", json!({ "root": root, "change_ids": ids }))?;
    ensure!(files_in(&root)? == before, "the files have not come back");

    fs::write(root.join("later"), "later\n")?;
    let changes = daemon.call("editor::changes", json!({ "root": root }))?;
    ensure!(text(&changes["changes"][0]["path"]) == "later", "the new folder is not watched");
    Ok(())
}
