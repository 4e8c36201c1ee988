//! Reading the journal: blame, the log, the timeline, net diffs and runs. And forgetting.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};

#[test]
fn blame_follows_moves_restarts_and_long_patches() {
    let mut bench = Bench::repository(r"printf 'a\nb\nc\n' > f");
    assert_eq!(bench.blame("f"), ". . .");
    bench.run("run", |run| run.replace("f", "a", &"long ".repeat(5000)));
    bench.sh("mv f g");
    bench.replace("g", "b", "B");
    bench.kill();
    bench.sh("echo d >> g; echo other > f");
    bench.start();
    assert_eq!([bench.blame("g"), bench.blame("f")], ["run owner . outside", "outside"]);
    assert_eq!(
        each(&bench.call("journal::log", json!({ "path": "g" }))["changes"], "path"),
        json!(["g", "g", "g", "f"])
    );
    bench.refused("404 not_found", "journal::blame", json!({ "path": "none" }));
}

#[test]
fn the_log_is_paged_and_filtered_and_shows_both_sides() {
    let bench = Bench::new("");
    let run = bench.run("run", |run| {
        for path in ["d/a", "d/b", "da"] {
            run.save(path, "1\n");
        }
    });
    bench.save("d/a", "2\n");
    let log = |request| bench.call("journal::log", request);
    let first = log(json!({ "run_id": run, "limit": 2 }));
    let second = log(json!({ "run_id": run, "before": first["next"] }));
    assert_eq!(
        (each(&first["changes"], "path"), each(&second["changes"], "path"), &second["next"]),
        (json!(["da", "d/b"]), json!(["d/a"]), &json!(null))
    );
    assert_eq!(each(&log(json!({ "path": "d" }))["changes"], "path"), json!(["d/a", "d/b", "d/a"]));
    let show = |id: &Value, side| {
        pick(&bench.call("journal::show", json!({ "change_id": id, "side": side })), "content exists")
    };
    let newest = bench.newest_change()["id"].clone();
    assert_eq!(
        [show(&newest, "before"), show(&newest, "after"), show(&first["next"], "before")],
        [json!(["1\n", true]), json!(["2\n", true]), json!(["", false])]
    );
    let other = bench.person(&["read"], Some(&bench.second_workspace()));
    other.refused("404 not_found", "journal::show", json!({ "change_id": newest }));
    other.refused("404 not_found", "runs::get", json!({ "run_id": run }));
    assert_eq!(other.call("runs::list", json!({}))["runs"], json!([]));
}

#[test]
fn a_first_read_is_announced_and_a_second_is_not() {
    let bench = Bench::new("echo a > f");
    let mut runs = bench.stream("type=runs::updated");
    bench.run("reader", |run| drop([run.read("f"), run.read("f")]));
    let statuses = [(); 3].map(|()| runs.next().unwrap().data["status"].clone());
    assert_eq!(json!(statuses), json!(["running", "running", "completed"]));
}

#[test]
fn runs_are_found_by_the_files_that_they_touched() {
    let bench = Bench::new("echo a > f");
    bench.run("reader", |run| drop(run.read("f")));
    bench.run("writer", |run| run.replace("f", "a", "b"));
    bench.attach("idle");
    let list = |request| bench.call("runs::list", request);
    let files = json!(["write", "read"].map(|access| json!([{ "path": "f", "access": access }])));
    assert_eq!(each(&list(json!({ "path": "f" }))["runs"], "files"), files);
    assert_eq!(each(&list(json!({ "status": "running" }))["runs"], "title"), json!(["idle"]));
    assert_eq!(
        each(&list(json!({ "before": list(json!({ "limit": 2 }))["next"] }))["runs"], "title"),
        json!(["reader"])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_burst_that_overflows_the_watcher_is_recorded_whole_as_one_group() {
    let bench = Bench::new("echo '*.noise' > .gitignore");
    bench.save("mine", "x");
    let pid = bench.daemon.as_ref().unwrap().id();
    let queue: usize =
        std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    bench.sh(&format!("kill -STOP {pid}"));
    for n in 0..queue / 2 {
        bench.write(&format!("{}.noise", n % 2), "x");
    }
    for n in 0..600 {
        bench.write(&n.to_string(), n.to_string());
    }
    bench.sh(&format!("kill -CONT {pid}"));
    assert_eq!(each(&bench.call("journal::timeline", json!({}))["groups"], "change_count"), json!([600, 1]));
    assert!(
        bench.call("daemon::status", json!({}))["workspaces"][0]["watcher_note"]
            .as_str()
            .unwrap()
            .contains("rescan")
    );
}

#[test]
fn a_kill_during_the_baseline_leaves_every_git_folder_as_it_was() {
    let mut bench = Bench::prepare(
        "git init -q ../lib; git -C ../lib commit -qm lib --allow-empty; git init -q; git -c protocol.file.allow=always submodule add -q ../lib
         echo a > lib/f; seq 3000 | xargs touch; git add -A; git commit -qm first; touch 1 2",
    );
    let git_files = "find . -path '*/.git*' -type f | sort | xargs cksum";
    let before = bench.sh(git_files);
    bench.daemon = Some(bench.command(BINARY).args(["serve", ".", "--port", "0"]).spawn().unwrap());
    until("the baseline to begin", || std::fs::read_dir(bench.home.join("watch")).ok()?.next().map(drop));
    bench.restart();
    assert_eq!((bench.sh(git_files), bench.changes().len()), (before, 0));
    bench.undo(&bench.exec("echo b > lib/f"));
    assert_eq!(bench.text("lib/f"), "a\n");
}

#[test]
fn a_run_says_where_its_lines_are_now() {
    let bench = Bench::new("seq 5 > f; echo x > gone");
    let run_id = bench.exec("sed -i 's/[235]/&!/' f; rm gone");
    bench.replace("f", "1\n", "0\n1\n");
    let lines = json!([{ "start": 3, "lines": 2 }, { "start": 6, "lines": 1 }]);
    assert_eq!(
        bench.call("runs::get", json!({ "run_id": run_id, "lines": true }))["files"],
        json!([{ "path": "f", "access": "write", "lines": lines }, { "path": "gone", "access": "write" }])
    );
}
