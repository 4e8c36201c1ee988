//! The journal with a watcher like that of macOS: one watch on the whole tree, whose notices may be late.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, each, until};
use sidebench_workspace::Backend;

fn watched_as_a_whole(setup: &str) -> Bench {
    let mut bench = Bench::repository(setup);
    bench.backend = Backend::WholeTree;
    bench.restart();
    bench
}

#[test]
fn answers_do_not_wait_for_notices() {
    // A write through a name outside the workspace causes no notice at all.
    let bench = watched_as_a_whole("echo one > f; echo one > g; ln f g ..");
    bench.sh("echo two >> ../f");
    assert_eq!(bench.blame("f"), ". outside");
    bench.sh("echo two >> ../g");
    assert_eq!(bench.newest_change()["path"], "g");
}

#[test]
fn writes_in_any_folder_are_noticed_but_for_ignored_ones() {
    let bench =
        watched_as_a_whole("echo build > .gitignore; for n in $(seq 30); do mkdir $n; echo $n > $n/f; done");
    bench.sh("mkdir build; echo made > build/f; echo more >> 30/f");
    let recorded = || bench.workspace.store().read(|db| db.newest_changes(bench.workspace.id(), 9)).unwrap();
    until("the notice", || recorded().pop());
    assert_eq!(each(&json!(bench.history()), "path"), json!(["30/f"]));
}

#[test]
fn a_run_is_undone_after_a_stash_and_a_switch() {
    let bench = watched_as_a_whole("echo one > f");
    let run = bench.exec("echo run >> f");
    for command in ["stash -q", "switch -qc other", "stash pop -q"] {
        bench.sh(&format!("git {command}"));
        bench.history();
    }
    assert_eq!(bench.blame("f"), ". sh");
    assert_eq!((&bench.undo(&run)["complete"], bench.text("f").as_str()), (&json!(true), "one\n"));
}
