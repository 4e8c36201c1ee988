//! Writes by other programs become changes and events.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, pick};
use std::fs;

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
fn a_file_written_right_after_its_ignore_rule_went_is_new() {
    let bench = Bench::repository("echo dist > .gitignore; mkdir dist; echo old > dist/old");
    let run = bench.exec("sleep 0.02; : > .gitignore; echo new > dist/new");
    assert_eq!(bench.review(&run), [".gitignore -dist +", "dist/new - +new"]);
}
