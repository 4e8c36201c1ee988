//! The guard, the merge, and what a save refuses.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, pick};
use std::time::Instant;
use std::{fs, thread};

#[test]
fn of_many_savers_holding_one_version_exactly_one_wins() {
    let bench = Bench::new("echo start > f");
    for turn in 0..10 {
        let version = bench.read("f")["version"].clone();
        let save = |n| {
            let content = format!("{turn} {n}\n");
            let saved = bench.call(
                "editor::save",
                json!({ "path": "f", "content": content, "expected_version": version }),
            );
            (saved["saved"] == true).then_some(content)
        };
        let winners: Vec<String> = thread::scope(|scope| {
            let savers: Vec<_> = (0..12).map(|n| scope.spawn(move || save(n))).collect();
            savers.into_iter().filter_map(|saver| saver.join().unwrap()).collect()
        });
        assert_eq!(winners, [bench.text("f")]);
    }
}

#[test]
fn many_stale_savers_of_different_lines_all_merge() {
    let bench = Bench::new("seq 10 25 > f");
    let read = bench.read("f");
    thread::scope(|scope| {
        for n in 10..26 {
            let content = read["content"].as_str().unwrap().replace(&n.to_string(), &format!("{n} changed"));
            let request =
                json!({ "path": "f", "content": content, "expected_version": read["version"], "join": true });
            scope.spawn(|| assert_eq!(bench.call("editor::save", request)["saved"], true));
        }
    });
    assert_eq!(bench.text("f"), (10..26).map(|n| format!("{n} changed\n")).collect::<String>());
}

#[test]
fn another_programs_write_between_the_check_and_the_replacement_is_not_lost() {
    let bench = Bench::new("echo top > f");
    let edit = json!({ "path": "f", "edits": [{ "old": "top", "new": "top." }] });
    let started = Instant::now();
    bench.call("editor::edit", edit.clone());
    let one_save = started.elapsed();
    // Each round lands the other write a little later in the save.
    for round in 0..200 {
        bench.write("../theirs", format!("top\nround {round}\n"));
        thread::scope(|scope| {
            scope.spawn(|| bench.call("editor::edit", edit.clone()));
            thread::sleep(one_save * round / 200);
            fs::rename(bench.scratch.join("theirs"), bench.root.join("f")).unwrap();
        });
        assert!(bench.text("f").ends_with(&format!("round {round}\n")), "round {round}: {}", bench.text("f"));
    }
}

#[test]
fn a_stale_guard_without_merge_writes_nothing() {
    let bench = Bench::new(r"printf 'a\nb\n' > f");
    let read = bench.read("f");
    bench.write("f", "A\nb\n");
    for guard in [
        json!({ "expected_version": read["version"] }),
        json!({ "expected_version": "unheard of", "merge": true }),
    ] {
        let mut request = json!({ "path": "f", "content": "a\nB\n" });
        request.as_object_mut().unwrap().extend(guard.as_object().unwrap().clone());
        assert_eq!(
            pick(&bench.call("editor::save", request), "saved conflict merged"),
            json!([false, true, false])
        );
    }
    assert_eq!(bench.text("f"), "A\nb\n");
}

#[test]
fn an_mtime_guards_too_and_the_version_decides() {
    let bench = Bench::new("echo one > f; touch -t 202001010000 f");
    let read = bench.read("f");
    let save = |mtime, version| {
        bench.call(
            "editor::save",
            json!({ "path": "f", "content": "mine\n", "expected_mtime": mtime, "expected_version": version }),
        )
    };
    bench.sh("echo two > f; touch -t 202001010000 f");
    let conflict = save(read["mtime"].clone(), json!(null));
    assert_eq!(conflict["conflict"], true, "the bytes changed within the same second");
    assert_eq!(
        save(read["mtime"].clone(), json!(null))["conflict"],
        true,
        "asking again is not reading again"
    );
    assert_eq!(save(json!(1), json!(null))["conflict"], true);
    let mtime = bench.read("f")["mtime"].clone();
    assert_eq!(save(mtime.clone(), read["version"].clone())["conflict"], true);
    assert_eq!(save(mtime, json!(null))["saved"], true);
    assert_eq!(save(json!(1), bench.read("f")["version"].clone())["saved"], true);
}

#[test]
fn a_guarded_save_does_not_bring_back_a_deleted_file() {
    let bench = Bench::new("echo a > f");
    let read = bench.read("f");
    bench.sh("rm f");
    bench.refused(
        "deleted",
        "editor::save",
        json!({ "path": "f", "content": "b", "expected_version": read["version"], "merge": true }),
    );
    bench.refused(
        "deleted",
        "editor::save",
        json!({ "path": "f", "content": "b", "expected_mtime": read["mtime"] }),
    );
    assert!(!bench.root.join("f").exists());
    assert_eq!(pick(&bench.save("new/f", "b"), "saved created added"), json!([true, true, 1]));
}

#[test]
fn a_merge_follows_line_ends_that_were_converted_meanwhile() {
    let bench = Bench::new(r"printf 'a\nb\n' > f");
    let read = bench.read("f");
    bench.write("f", "A\r\nb\r\n");
    bench.call(
        "editor::save",
        json!({ "path": "f", "content": "a\nB\n", "expected_version": read["version"], "join": true }),
    );
    assert_eq!(bench.text("f"), "A\r\nB\r\n");
    bench.write("f", "A\nb\n");
    bench.call(
        "editor::save",
        json!({ "path": "f", "content": "a\r\nb\r\n", "expected_version": read["version"], "merge": true }),
    );
    assert_eq!(bench.text("f"), "A\r\nb\r\n");
}

#[test]
fn line_ends_and_encoding_change_only_when_asked() {
    let bench = Bench::new(r"printf 'caf\351\r\n' > f; printf '\357\273\277a' > marked");
    let message = bench.refused(
        "unencodable",
        "editor::save",
        json!({ "path": "f", "content": "café\n→\n", "encoding": "windows-1252" }),
    );
    assert!(message.contains("Windows-1252 cannot hold '→' (U+2192, line 2)"), "{message}");
    assert_eq!(bench.bytes("f"), b"caf\xe9\r\n");
    bench.call(
        "editor::save",
        json!({ "path": "f", "content": "café\n→\n", "encoding": "utf-8", "line_ending": "lf" }),
    );
    assert_eq!(bench.text("f"), "café\n→\n");
    bench.save("marked", "\u{feff}b");
    assert_eq!(bench.text("marked"), "\u{feff}b");
}

#[test]
fn binary_oversized_and_read_only_files_are_refused_unchanged() {
    let bench = Bench::new(
        r"printf 'x\0y' > binary; seq 1000 > big; echo x > locked; chmod 444 locked; echo x > small; mkfifo pipe",
    );
    bench.configure("max_file_bytes = 100");
    let before = bench.sh("cksum binary big locked small; ls -A");
    for (path, expected) in [
        ("binary", "binary_file"),
        ("big", "too_large"),
        ("locked", "read_only"),
        ("pipe", "invalid_request"),
    ] {
        bench.refused(expected, "editor::save", json!({ "path": path, "content": "new" }));
        bench.refused(
            expected,
            "editor::edit",
            json!({ "path": path, "edits": [{ "old": "x", "new": "z" }] }),
        );
    }
    assert!(
        bench
            .refused("too_large", "editor::save", json!({ "path": "small", "content": "x".repeat(101) }))
            .contains("max_file_bytes")
    );
    bench.refused("too_large", "editor::create", json!({ "path": "new/f", "content": "x".repeat(101) }));
    bench.refused("binary_file", "editor::save", json!({ "path": "small", "content": "\0" }));
    assert_eq!(bench.sh("cksum binary big locked small; ls -A"), before);
    assert_eq!(bench.read("locked")["read_only"], true);
}

#[test]
fn edits_apply_all_or_none_and_a_miss_shows_candidates() {
    let bench = Bench::new(r"printf 'let total = 1;\nlet count = 1;\n' > f");
    let edit = |second: &str| json!({ "path": "f", "edits": [{ "old": "total", "new": "sum" }, { "old": second, "new": "2" }] });
    assert!(
        bench
            .refused("no_match", "editor::edit", edit("let count=1;"))
            .contains("at line 2:\nlet count = 1;")
    );
    assert!(bench.refused("ambiguous_match", "editor::edit", edit("1")).contains("occurs 2 times"));
    bench.refused("invalid_request", "editor::edit", json!({ "path": "f", "edits": [] }));
    bench.refused("not_found", "editor::edit", json!({ "path": "g", "edits": [{ "old": "", "new": "x" }] }));
    assert_eq!(bench.text("f"), "let total = 1;\nlet count = 1;\n");
    bench.call("editor::edit", json!({ "path": "f", "edits": [{ "old": "1", "new": "2", "all": true }] }));
    assert_eq!(bench.text("f"), "let total = 2;\nlet count = 2;\n");
}

#[test]
fn touching_changes_are_written_only_when_joined() {
    let bench = Bench::new(r"printf 'a\nb\n' > f");
    let mut save = json!({ "path": "f", "content": "a\nB\n", "expected_version": bench.read("f")["version"], "merge": true });
    bench.write("f", "A\nb\n");
    let answer = bench.call("editor::save", save.clone());
    assert_eq!(
        (&answer["conflict"], &answer["joined"], bench.text("f")),
        (&json!(true), &json!("A\nB\n"), "A\nb\n".into())
    );
    save["join"] = json!(true);
    assert_eq!(bench.call("editor::save", save)["content"], "A\nB\n");
}
