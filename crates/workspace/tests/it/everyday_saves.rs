//! Small inputs on which tools of this kind have failed their users.
//!
//! The one about a proxy that stops forwarding the stream is a test of the client, in `client/test`.

use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, pick};
use std::fs;
use std::os::unix::fs::MetadataExt;

fn save_over(bench: &Bench, read: &Value, content: &str) -> Value {
    bench.call(
        "editor::save",
        json!({ "path": "f", "content": content, "expected_version": read["version"], "merge": true }),
    )
}

#[track_caller]
fn check_bytes(before: &[u8], old: &str, new: &str, after: &[u8]) {
    let bench = Bench::new("");
    bench.write("saved", before);
    bench.write("edited", before);
    bench.replace("saved", old, new);
    bench.call("editor::edit", json!({ "path": "edited", "edits": [{ "old": old, "new": new }] }));
    assert_eq!([bench.bytes("saved"), bench.bytes("edited")], [after, after]);
}

#[test]
fn an_agents_stale_save_merges_with_the_persons() {
    let bench = Bench::new(r"printf 'a\nb\nc\n' > f");
    let agent = bench.attach("agent");
    let read = agent.read("f");
    bench.save("f", "A\nb\nc\n");
    let request =
        json!({ "path": "f", "content": "a\nb\nC\n", "expected_version": read["version"], "merge": true });
    assert_eq!(
        pick(&agent.call("editor::save", request), "saved merged content added removed"),
        json!([true, true, "A\nb\nC\n", 1, 1])
    );
    assert_eq!(bench.text("f"), "A\nb\nC\n");
}

#[test]
fn the_second_change_to_one_line_is_a_conflict() {
    let bench = Bench::new("echo x=0 > f");
    let read = bench.read("f");
    let first = save_over(&bench, &read, "x=1\n");
    let second = save_over(&bench, &read, "x=2\n");
    assert_eq!(
        pick(&second, "saved conflict version disk_version"),
        json!([false, true, first["version"], first["version"]])
    );
    assert_eq!(second["conflict_patch"], "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x=1\n+x=2\n");
    assert_eq!(bench.text("f"), "x=1\n");
}

#[test]
fn creating_a_file_that_exists_is_refused() {
    let bench = Bench::new("echo mine > f");
    bench.refused("already_exists", "editor::create", json!({ "path": "f", "content": "new" }));
    assert_eq!(bench.text("f"), "mine\n");
}

#[test]
fn a_read_sees_the_write_just_before_it() {
    let bench = Bench::new("echo old > f");
    bench.read("f");
    bench.sh("echo new > f");
    assert_eq!(bench.read("f")["content"], "new\n");
}

#[test]
fn touching_a_file_does_not_make_its_version_stale() {
    let bench = Bench::new("echo old > f");
    let read = bench.read("f");
    bench.sh("touch -t 203001010000 f");
    assert_eq!(pick(&save_over(&bench, &read, "new\n"), "saved merged"), json!([true, false]));
}

#[test]
fn a_version_outlives_a_restart() {
    let mut bench = Bench::new(r"printf 'a\nb\n' > f");
    let read = bench.read("f");
    bench.restart();
    assert_eq!(pick(&save_over(&bench, &read, "A\nb\n"), "saved merged"), json!([true, false]));
    bench.restart();
    assert_eq!(save_over(&bench, &read, "a\nb\nc\n")["content"], "A\nb\nc\n");
}

#[test]
fn lf_text_for_a_crlf_file_is_written_as_crlf() {
    let bench = Bench::new(r"printf 'foo\r\nbar\r\n' > f");
    bench.save("f", "FOO\nbar\n");
    assert_eq!(bench.text("f"), "FOO\r\nbar\r\n");
}

#[test]
fn a_bom_stays() {
    check_bytes(b"\xef\xbb\xbfhello\n", "hello", "hello2", b"\xef\xbb\xbfhello2\n");
}

#[test]
fn bytes_that_are_not_utf8_stay() {
    check_bytes(b"x=1\n// caf\xe9\n", "1", "2", b"x=2\n// caf\xe9\n");
}

#[test]
fn mixed_line_ends_and_a_missing_final_newline_stay() {
    check_bytes(b"a\r\nx=1\nb\rc\r\nend", "1", "2", b"a\r\nx=2\nb\rc\r\nend");
}

#[test]
fn utf16_is_searched_and_stays_utf16() {
    let bench = Bench::new("");
    bench.write("f", b"\xff\xfeh\0i\0");
    assert_eq!(
        bench.call("editor::search", json!({ "pattern": "hi" }))["files"],
        json!([{ "path": "f", "hits": [{ "line": 1, "text": "hi" }] }])
    );
    check_bytes(b"\xff\xfeh\0i\0", "hi", "ho", b"\xff\xfeh\0o\0");
}

#[test]
fn modes_symlinks_and_hard_links_stay() {
    let bench = Bench::new(
        "for f in script target one; do echo old text > $f; done; chmod 755 script; ln -s target link; ln one two",
    );
    for path in ["script", "link", "one"] {
        bench.replace(path, "old text", "new");
    }
    assert_eq!(fs::metadata(bench.root.join("script")).unwrap().mode() & 0o7777, 0o755);
    assert!(bench.root.join("link").is_symlink());
    assert_eq!(["script", "target", "one", "two"].map(|path| bench.text(path)), ["new\n"; 4]);
    bench.replace("two", "new", "longer than it was");
    assert_eq!(bench.text("one"), "longer than it was\n");
}
