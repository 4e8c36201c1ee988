//! An agent that sends no guard is guarded by what it has seen.

use serde_json::json;
use sidebench_testkit::{Bench, Caller, Calls, Scratch, pick};

/// A file of five lines that the agent has read.
fn after_reading() -> (Bench, Caller) {
    let bench = Bench::new(r"printf 'a\nb\nc\nd\ne\n' > f");
    let agent = bench.attach("agent");
    agent.read("f");
    (bench, agent)
}

#[test]
fn an_existing_file_must_be_read_first() {
    let bench = Bench::new("echo mine > f");
    let agent = bench.attach("agent");
    let other = bench.attach("other");
    other.read("f");
    agent.call("editor::edit", json!({ "path": "f", "edits": [{ "old": "mine", "new": "ours" }] }));
    agent.refused("read_first", "editor::save", json!({ "path": "f", "content": "theirs\n" }));
    assert_eq!(bench.text("f"), "ours\n");
    agent.call("editor::save", json!({ "path": "f", "content": "theirs\n", "overwrite": true }));
    assert_eq!(bench.text("f"), "theirs\n");
}

#[test]
fn its_own_new_file_needs_no_read() {
    let (bench, agent) = after_reading();
    agent.call("editor::create", json!({ "path": "created", "content": "1\n" }));
    agent.save("saved", "1\n");
    agent.call("editor::move", json!({ "from": "f", "to": "moved" }));
    for path in ["created", "saved", "moved", "f"] {
        assert_eq!(agent.save(path, "2\n")["saved"], true);
        assert_eq!(bench.text(path), "2\n");
    }
}

#[test]
fn writing_a_file_is_not_reading_it() {
    let (bench, agent) = after_reading();
    bench.replace("f", "a", "mine");
    assert_eq!(agent.save("f", "a\nb\nC\nd\ne\n")["merged"], true);
    agent.call("editor::edit", json!({ "path": "f", "edits": [{ "old": "d", "new": "D" }] }));
    agent.save("f", "a\nb\nC2\nD2\ne\n");
    assert_eq!(bench.text("f"), "mine\nb\nC2\nD2\ne\n");
}

#[test]
fn an_agent_that_builds_on_the_merged_text_doubles_nothing() {
    let (bench, agent) = after_reading();
    bench.replace("f", "b\n", "b\nmine\n");
    agent.save("f", "A\nb\nc\nd\ne\n");
    agent.save("f", "A\nB\nmine\nC\nd\ne\n");
    assert_eq!(bench.text("f"), "A\nB\nmine\nC\nd\ne\n");
}

#[test]
fn a_conflict_stands_until_the_agent_reads_again() {
    let (bench, agent) = after_reading();
    bench.replace("f", "a", "mine");
    for _ in 0..2 {
        assert_eq!(agent.save("f", "theirs\nb\nc\nd\ne\n")["conflict"], true);
    }
    agent.read("f");
    assert_eq!(pick(&agent.save("f", "theirs\n"), "saved merged"), json!([true, false]));
}

#[test]
fn reading_some_lines_does_not_count_for_the_others() {
    let (bench, agent) = after_reading();
    bench.save("f", "mine\nb\nc\nalso mine\n");
    agent.call("editor::read", json!({ "path": "f", "line_count": 2 }));
    agent.save("f", "informed\nb\nc\nd\ne\n");
    assert_eq!(bench.text("f"), "informed\nb\nc\nalso mine\n");
}

#[test]
fn lines_that_it_never_read_cannot_be_dropped() {
    let bench = Bench::new("seq 6 > f");
    let agent = bench.attach("agent");
    let read =
        |first| agent.call("editor::read", json!({ "path": "f", "start_line": first, "line_count": 3 }));
    read(1);
    assert!(
        agent
            .refused("read_first", "editor::save", json!({ "path": "f", "content": "1\n2\n" }))
            .contains("lines 4 to 6")
    );
    read(4);
    assert_eq!(agent.save("f", "1\n2\n")["saved"], true);
}

#[test]
fn a_file_that_went_away_is_not_made_again_by_a_save() {
    let (bench, agent) = after_reading();
    bench.call("editor::move", json!({ "from": "f", "to": "g" }));
    agent.refused("deleted", "editor::save", json!({ "path": "f", "content": "x\n" }));
    assert_eq!(agent.save("g", "x\n")["saved"], true);
}

#[test]
fn holding_a_version_is_not_having_read_it() {
    let (bench, agent) = after_reading();
    bench.replace("f", "a", "mine");
    let edited =
        agent.call("editor::edit", json!({ "path": "f", "edits": [{ "old": "d\ne", "new": "d\nE" }] }));
    agent.call(
        "editor::save",
        json!({ "path": "f", "content": "a\nb\nC\nd\nE\n", "expected_version": edited["version"] }),
    );
    assert_eq!(bench.text("f"), "mine\nb\nC\nd\nE\n");
    let other = bench.attach("other");
    let part = other.call("editor::read", json!({ "path": "f", "line_count": 2 }));
    other.refused(
        "read_first",
        "editor::save",
        json!({ "path": "f", "content": part["content"], "expected_version": part["version"] }),
    );
}

#[test]
fn an_agent_that_builds_on_the_merged_text_brings_nothing_back() {
    let (bench, agent) = after_reading();
    bench.replace("f", "b\n", "debug\nb\n");
    let merged = agent.save("f", "a\nb\nc\nd\nE\n");
    bench.replace("f", "debug\n", "");
    agent.save("f", &format!("{}more\n", merged["content"].as_str().unwrap()));
    assert_eq!(bench.text("f"), "a\nb\nc\nd\nE\nmore\n");
}

#[test]
fn pages_of_two_versions_do_not_add_up_to_a_read() {
    let bench = Bench::new(r"printf 'a\nb\nc\nd\n' > f");
    let agent = bench.attach("agent");
    agent.call("editor::read", json!({ "path": "f", "line_count": 2 }));
    bench.replace("f", "a\n", "");
    agent.call("editor::read", json!({ "path": "f", "start_line": 3 }));
    agent.refused("read_first", "editor::save", json!({ "path": "f", "content": "a\nb\nc\nD\n" }));
}
