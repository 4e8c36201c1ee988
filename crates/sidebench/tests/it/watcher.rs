//! Writes by other programs become changes and events.

use std::fs;
use std::io::Write;

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

#[test]
fn a_write_is_announced_without_any_call_with_its_patch() {
    for bench in [Bench::new(r"printf 'a\nb\n' > f"), Bench::repository(r"printf 'a\nb\n' > f")] {
        let mut stream = bench.stream("type=editor::changed");
        bench.write("f", "a\nB\n");
        let patch = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+B\n";
        assert_eq!(
            pick(&stream.next().unwrap().data, "root path kind author/kind added removed patch version"),
            json!([bench.root, "f", "modified", "outside", 1, 1, patch, bench.read("f")["version"]])
        );
    }
}

#[test]
fn a_timestamp_is_no_change_and_an_equal_one_hides_none() {
    let mut bench = Bench::new("echo a > f; touch -t 202001010000 f");
    bench.sh("touch f; cp f ../copy; cat ../copy > f; touch -t 202001010000 f");
    assert_eq!(bench.changes(), [""; 0]);
    bench.kill();
    bench.sh("echo b > f; touch -t 202001010000 f");
    bench.start();
    assert_eq!(
        pick(&bench.newest_change(), "kind cause added removed"),
        json!(["modified", "offline", 1, 1])
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_file_is_recorded_once_its_writer_has_closed_it() {
    let bench = Bench::new(r"printf 'a\nb\n' > f");
    let mut file = fs::File::create(bench.root.join("f")).unwrap();
    file.write_all(b"a\n").unwrap();
    assert_eq!((&bench.read("f")["content"], bench.changes().len()), (&json!("a\n"), 0));
    file.write_all(b"b\nc\n").unwrap();
    drop(file);
    assert_eq!(
        bench.history().iter().map(|change| pick(change, "added removed")).collect::<Vec<_>>(),
        [json!([1, 0])]
    );
}

#[test]
fn files_that_are_no_longer_ignored_were_not_created() {
    let mut bench =
        Bench::new(r"printf 'one\ntwo\n' > .gitignore; mkdir one two; echo a > one/f; echo a > two/f");
    bench.write(".gitignore", "two\n");
    assert_eq!(bench.changes(), ["modified .gitignore by outside"]);
    bench.write("one/f", "b\n");
    assert_eq!(pick(&bench.newest_change(), "path kind removed"), json!(["one/f", "modified", 1]));
    bench.kill();
    bench.sh(": > .gitignore");
    bench.start();
    assert_eq!(bench.changes(), ["modified one/f by outside", "modified .gitignore by outside"]);
}

#[test]
fn folders_ignored_tabs_and_git_have_events_of_their_own() {
    let bench = Bench::repository("echo local > .gitignore; echo a > local");
    let next = |kind: &str, action: &dyn Fn()| {
        let mut stream = bench.stream(&format!("type={kind}"));
        action();
        stream.next().unwrap().data
    };
    let root = json!({ "root": bench.root });
    assert_eq!(next("editor::tree::updated", &|| drop(bench.sh("mkdir empty"))), root);
    assert_eq!(next("editor::git::updated", &|| drop(bench.sh("git commit -qm more --allow-empty"))), root);
    let agent = bench.attach("agent");
    let opened =
        next("editor::view::updated", &|| drop(agent.call("editor::open", json!({ "path": "local" }))));
    assert_eq!(pick(&opened, "opened by/name"), json!(["local", "agent"]));
    let reloaded = next("editor::view::updated", &|| bench.write("local", "b"));
    assert_ne!(reloaded["buffers"][0]["version"], opened["buffers"][0]["version"]);
}

#[test]
fn a_file_that_is_linked_into_place_is_recorded_at_once() {
    let bench = Bench::new("");
    let daemon = bench.daemon.as_ref().unwrap().id();
    // Stopped, so that the first name has gone when it looks.
    bench.sh(&format!(
        "kill -STOP {daemon}; echo whole > ../draft; ln ../draft f; rm ../draft; kill -CONT {daemon}"
    ));
    assert_eq!(each(&bench.call("journal::log", json!({}))["changes"], "path"), json!(["f"]));
}
