//! Faults that need a Linux namespace to bring about: full disks, no watches left, and an ordinary user.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::{BINARY, Bench};

impl Bench {
    /// Starts the daemon in namespaces of its own, after `script` has run there.
    pub(crate) fn in_namespace(setup: &str, script: &str) -> Self {
        let mut bench = Self::prepare(setup);
        let script = format!("{script}\nexec \"$@\"");
        bench.wrapper = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", &script, "sh"]
            .map(String::from)
            .into();
        bench.start();
        bench
    }

    /// A path as the daemon sees it, through its mounts.
    fn inside(&self, path: &std::path::Path) -> PathBuf {
        format!("/proc/{}/root{}", self.daemon.as_ref().unwrap().id(), path.display()).into()
    }
}

#[test]
fn a_full_workspace_disk_refuses_a_save_and_changes_nothing() {
    let bench = Bench::in_namespace(
        "mkdir small",
        "mount -t tmpfs -o size=64k none small; echo old | tee small/f > small/one; ln small/one small/two",
    );
    let content = "x".repeat(200_000);
    for path in ["small/f", "small/one", "small/new/f"] {
        bench.refused("507 disk_full", "editor::save", json!({ "path": path, "content": content }));
    }
    let small = bench.inside(&bench.root.join("small"));
    assert_eq!(
        bench.sh(&format!("cd {}; ls -A | xargs; cat f two", small.display())),
        "f one two\nold\nold\n"
    );
    assert_eq!(bench.changes(), [""; 0]);
    assert_eq!(bench.save("small/f", "fits\n")["saved"], true);
}

#[test]
fn an_undo_that_a_full_disk_cuts_off_is_finished_once_there_is_room() {
    let bench =
        Bench::in_namespace("mkdir small", "mount -t tmpfs -o size=64k none small; seq 5000 > small/f");
    let small = bench.inside(&bench.root.join("small"));
    bench.call("editor::delete", json!({ "path": "small/f" }));
    let undo = json!({ "change_ids": [bench.newest_change()["id"]] });
    bench.sh(&format!("cd {}; mkdir full; ! cat /dev/zero > full/filler~", small.display()));
    bench.refused("507 disk_full", "journal::undo", undo);
    fs::remove_dir_all(small.join("full")).unwrap();
    bench.call("journal::blame", json!({ "path": "small/f" }));
    assert_eq!(fs::read_to_string(small.join("f")).unwrap(), bench.sh("seq 5000"));
}

#[test]
fn a_full_home_refuses_a_save_but_not_a_read_and_recovers() {
    // The test reads daemon.json from outside, so only the database goes on the small disk.
    let script = "mount -t tmpfs -o size=2m none ../small; ln -s \"$PWD/../small/db\" \"$SIDEBENCH_HOME/sidebench.db\"";
    let bench = Bench::in_namespace("mkdir ../small; echo old > f", script);
    let filler = bench.inside(&bench.scratch.join("small/filler"));
    fs::write(&filler, vec![0; 2 << 20]).unwrap_err();
    bench.refused("507 disk_full", "editor::save", json!({ "path": "f", "content": "new\n" }));
    bench.refused("507 disk_full", "editor::create", json!({ "path": "g" }));
    bench.refused("507 disk_full", "editor::move", json!({ "from": "f", "to": "g" }));
    bench.refused("507 disk_full", "editor::delete", json!({ "path": "f" }));
    assert_eq!(bench.sh("ls -A; cat f"), "f\nold\n");
    bench.write("outside", "text\n");
    assert_eq!(bench.read("outside")["content"], "text\n");
    assert!(bench.call("daemon::status", json!({}))["workspaces"][0]["error"].is_string());
    fs::remove_file(filler).unwrap();
    assert_eq!(bench.changes(), ["created outside by outside"]);
    assert_eq!(bench.save("f", "new\n")["saved"], true);
}

#[test]
fn an_undo_that_a_full_home_cuts_off_is_recorded_as_that_undo() {
    let script = "mount -t tmpfs -o size=8m none ../small; ln -s \"$PWD/../small/db\" \"$SIDEBENCH_HOME/sidebench.db\"";
    let bench = Bench::in_namespace("mkdir ../small; echo old | tee $(seq 200)", script);
    let run_id = bench.exec("echo run | tee $(seq 200) > /dev/null");
    let filler = bench.inside(&bench.scratch.join("small/filler"));
    bench.sh(&format!("! cat /dev/zero > {0}; truncate -s -200k {0}", filler.display()));
    assert!(
        bench.raw("journal::undo", &json!({ "run_id": run_id })).1.to_string().contains("It is not finished")
    );
    fs::remove_file(filler).unwrap();
    let authors = each(&bench.history().into(), "author");
    assert_eq!(each(&authors, "kind"), json!([["run"; 200], ["sidebench"; 200]].concat()));
}

#[test]
fn with_no_watches_left_scanning_takes_over_and_ignored_folders_need_none() {
    let limit = "echo 10 > /proc/sys/user/max_inotify_watches";
    let bench = Bench::in_namespace(
        "echo node_modules > .gitignore; mkdir node_modules; cd node_modules; mkdir $(seq 50)",
        limit,
    );
    let status =
        || pick(&bench.call("daemon::status", json!({})), "workspaces/0/watcher workspaces/0/watcher_note");
    assert_eq!(status(), json!(["watching", null]));
    bench.sh("mkdir $(seq 50); echo a > 50/f");
    assert_eq!(bench.changes(), ["created 50/f by outside"]);
    assert!(status()[0] == "scanning" && status()[1].as_str().unwrap().contains("max_user_watches"));
    let mut stream = bench.stream("type=editor::changed");
    bench.write("49/f", "b");
    assert_eq!(stream.paths(1), json!(["49/f"]));
}

#[test]
fn permissions_bind_a_daemon_that_is_not_root() {
    let mut bench =
        Bench::prepare("mkdir sealed; echo a | tee sealed/f > private; chmod 555 sealed; chmod 200 private");
    bench.wrapper = ["unshare", "--user", "--map-user=1000", "--map-group=1000"].map(String::from).into();
    bench.start();
    bench.refused("403 forbidden", "editor::read", json!({ "path": "private" }));
    bench.refused("403 forbidden", "editor::delete", json!({ "path": "private" }));
    bench.refused("403 forbidden", "editor::create", json!({ "path": "sealed/new" }));
    bench.refused("403 forbidden", "editor::delete", json!({ "path": "sealed/f" }));
    bench.replace("sealed/f", "a", "b");
    assert_eq!(bench.sh("cat sealed/f; chmod 755 sealed"), "b\n");
    assert_eq!(bench.changes(), ["modified sealed/f by owner"]);
}

#[test]
fn tracing_needs_no_privilege_and_says_when_a_process_hides() {
    let mut bench = Bench::prepare("cp /bin/sh ../unreadable; chmod 111 ../unreadable");
    bench.wrapper = ["unshare", "--user", "--map-user=1000", "--map-group=1000"].map(String::from).into();
    bench.start();
    let daemon = bench.daemon.as_ref().unwrap().id();
    let exec = |shell: &str, file: &str| {
        bench.sh(&format!(
            "nsenter --user --preserve-credentials -t {daemon} '{BINARY}' exec {shell} -c 'echo x > {file}'"
        ));
        json!([bench.newest_run()["attribution"], pick(&bench.newest_change(), "path author/name certainty")])
    };
    assert_eq!(exec("sh", "f"), json!(["traced", ["f", "sh", "exact"]]));
    assert_eq!(exec("../unreadable", "g"), json!(["inferred", ["g", "unreadable", "inferred"]]));
    assert!(bench.newest_run()["attribution_note"].as_str().unwrap().contains("\"unreadable\""));
}
