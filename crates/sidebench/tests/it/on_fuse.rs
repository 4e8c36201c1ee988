//! A workspace on a file system that others write to unreported, and on which a file answers to several spellings.

use std::fs;

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, outcomes, pick, until};

use crate::bench::Bench;

const FILE_SYSTEM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/folding_fs.py");

/// The test sees the files in `../real`. The daemon sees them through the mount, which ends with it.
fn mounted(setup: &str) -> Bench {
    let mount = format!(
        "setpriv --pdeathsig KILL /usr/bin/python3 {FILE_SYSTEM} $PWD/../real $PWD &
         for try in $(seq 600); do mountpoint -q $PWD && break; sleep 0.05; done; cd $PWD"
    );
    Bench::in_namespace(&format!("mkdir ../real; cd ../real; {setup}"), &mount)
}

#[test]
fn a_write_that_is_never_reported_is_recorded() {
    let bench = mounted("echo one > f");
    assert_eq!(bench.call("daemon::status", json!({}))["workspaces"][0]["watcher"], "scanning");
    let run = bench.attach("run");
    run.replace("f", "one", "run");
    bench.sh("cd ../real; echo theirs >> f");
    assert_eq!(bench.blame("f"), "run outside");

    let mut changes = bench.stream("type=editor::changed");
    bench.sh("echo unasked > ../real/g");
    until("a scan", || changes.next().filter(|event| format!("{event:?}").contains("unasked")));
}

#[test]
fn two_spellings_are_one_file_with_one_history() {
    let bench = mounted("mkdir Docs; echo one > 'Docs/Cafe\u{301}.txt'");
    let on_disk = "Docs/Cafe\u{301}.txt";
    assert_eq!(bench.save("docs/CAF\u{c9}.TXT", "one\ntwo\n")["path"], on_disk);
    let absolute = format!("{}/DOCS/caf\u{e9}.txt", bench.root.display());
    assert_eq!(bench.save(&absolute, "one\ntwo\nthree\n")["path"], on_disk);
    assert_eq!(bench.save("DOCS/New", "new\n")["path"], "Docs/New");
    assert_eq!(bench.blame("docs/caf\u{e9}.txt"), ". owner owner");
    let log = bench.call("journal::log", json!({ "all": true }));
    assert_eq!(sidebench_testkit::each(&log["changes"], "path"), json!(["Docs/New", on_disk, on_disk]));
}

#[test]
fn a_new_spelling_is_a_move_that_can_be_undone() {
    let bench = mounted("mkdir src; echo one > readme; echo two > src/f");
    let listing = || bench.sh("cd ../real; ls -d * */* | xargs");
    let run = bench.attach("run");
    run.call("editor::move", json!({ "from": "readme", "to": "README" }));
    bench.call("runs::detach", json!({ "run_id": run.id }));
    assert_eq!(listing(), "README src src/f\n");
    assert_eq!(outcomes(&bench.undo(&run.id)), json!([["README", "reverted", []]]));
    assert_eq!(listing(), "readme src src/f\n");

    bench.sh("cd ../real; mv src Src");
    assert_eq!(pick(&bench.newest_change(), "kind from path"), json!(["moved", "src/f", "Src/f"]));
}

#[test]
fn an_undo_does_not_write_over_a_file_of_another_spelling() {
    let bench = mounted("echo old > notes");
    let run = bench.attach("run");
    run.read("notes");
    run.call("editor::delete", json!({ "path": "notes" }));
    bench.call("runs::detach", json!({ "run_id": run.id }));
    bench.save("NOTES", "mine\n");
    assert_eq!(outcomes(&bench.undo(&run.id)), json!([["notes", "kept", ["path_taken"]]]));
    assert_eq!(fs::read_to_string(bench.scratch.join("real/NOTES")).unwrap(), "mine\n");
}
