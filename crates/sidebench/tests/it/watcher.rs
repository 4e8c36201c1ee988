//! Writes by other programs become changes and events.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::bench::{Bench, each, pick};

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
fn a_finished_write_is_in_the_very_next_answer() {
    let bench = Bench::new("");
    for n in 0..60 {
        fs::create_dir_all(bench.root.join(format!("d{n}/deep"))).unwrap();
        bench.write(&format!("d{n}/deep/f"), n.to_string());
        assert_eq!(bench.newest_change()["path"], format!("d{n}/deep/f"));
    }
}

#[test]
fn each_kind_of_change_is_told_apart() {
    let bench = Bench::new("mkdir d; for f in gone moved script d/f; do echo $f > $f; done");
    bench.call("editor::open", json!({ "path": "d/f" }));
    bench.sh("rm gone; mv moved renamed; chmod +x script; mv d e; echo new > new; ln -s new link");
    let mut changes = bench.changes();
    changes.sort();
    let expected = [
        "created link",
        "created new",
        "deleted gone",
        "modified script",
        "moved e/f from d/f",
        "moved renamed from moved",
    ];
    assert_eq!(changes, expected.map(|change| format!("{change} by outside")));
    assert_eq!(bench.tabs(), json!(["e/f"]));
    bench.write("e/f", "still watched");
    assert_eq!(pick(&bench.newest_change(), "kind path"), json!(["modified", "e/f"]));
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
fn an_editors_save_through_a_temporary_file_is_one_change() {
    let bench = Bench::new("echo 0 > f");
    bench.write(".f.swp", "swap");
    bench.write("f.tmp123", "1\n");
    fs::rename(bench.root.join("f.tmp123"), bench.root.join("f")).unwrap();
    bench.changes();
    fs::rename(bench.root.join("f"), bench.root.join("f~")).unwrap();
    bench.write("f", "2\n");
    bench.save("f", "3\n");
    let kinds: Vec<_> = bench.history().iter().map(|change| pick(change, "kind path author/kind")).collect();
    assert_eq!(kinds, ["outside", "outside", "person"].map(|author| json!(["modified", "f", author])));
}

#[test]
#[cfg(target_os = "linux")]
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
fn an_ignored_file_is_recorded_once_git_tracks_it() {
    let bench = Bench::repository("echo '*.log' > .gitignore; echo x > x.log");
    bench.sh("git add -f x.log");
    bench.changes();
    bench.write("x.log", "y\n");
    assert_eq!(pick(&bench.newest_change(), "path kind added removed"), json!(["x.log", "modified", 1, 1]));
}

#[test]
fn ignored_paths_are_recorded_only_when_written_through_the_api() {
    let bench = Bench::repository(
        r"printf 'out\n*.log\n' > .gitignore; mkdir out; echo a > forced.log; git add -f forced.log",
    );
    bench.sh("echo x > out/built; echo x > x.log; echo b > forced.log");
    bench.read("x.log");
    assert_eq!(bench.changes(), ["modified forced.log by outside"]);
    bench.replace("out/built", "x", "y");
    assert_eq!(
        pick(&bench.newest_change(), "path kind added removed"),
        json!(["out/built", "modified", 1, 1])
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
fn a_folder_that_its_repository_ignores_is_still_recorded() {
    let bench = Bench::new("git init -q ..; echo '*' > ../.gitignore");
    bench.write("f", "x");
    assert_eq!(bench.changes(), ["created f by outside"]);
}

#[test]
fn the_baseline_leans_on_git_only_for_the_very_same_bytes() {
    let bench = Bench::repository(
        r"head -c 3000000 /dev/urandom > big; echo 'crlf text eol=crlf' > .gitattributes; printf 'a\r\nb\r\n' > crlf",
    );
    let stored: u64 =
        fs::read_dir(&bench.home).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!(stored < 1_000_000, "{stored} bytes");
    bench.write("crlf", "a\r\nB\r\n");
    assert_eq!(pick(&bench.newest_change(), "added removed"), json!([1, 1]));
    bench.sh("echo > big");
    assert_eq!(bench.newest_change()["omitted"], "binary");
}

#[test]
fn a_long_patch_is_cut_at_a_line_and_a_large_file_has_none() {
    let bench = Bench::new("");
    bench.configure("max_file_bytes = 100000");
    bench.changes();
    bench.sh("seq 10000 > long");
    let change = bench.newest_change();
    let patch = change["patch"].as_str().unwrap();
    assert!(patch.len() <= 16384 && patch.len() > 16000 && patch.ends_with('\n'));
    assert_eq!(pick(&change, "added truncated"), json!([10000, true]));
    fs::File::create(bench.root.join("sparse")).unwrap().set_len(5 << 30).unwrap();
    assert_eq!(pick(&bench.newest_change(), "path omitted"), json!(["sparse", "too_large"]));
}

#[test]
fn changes_lists_the_newest_hundred_paths() {
    let bench = Bench::new("");
    bench.sh("seq 120 | xargs touch");
    bench.changes();
    bench.save("7", "again");
    let changes = bench.changes();
    assert_eq!((changes.len(), changes[99].as_str()), (100, "modified 7 by owner"));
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
