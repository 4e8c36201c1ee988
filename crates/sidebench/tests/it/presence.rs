//! Who is at work where, and what agents are told of that.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch};

use crate::bench::Bench;

fn report_unsaved(bench: &Bench, editor_id: &str, paths: Value) {
    bench.call("editor::unsaved", json!({ "editor_id": editor_id, "paths": paths }));
}

#[test]
fn each_coming_and_going_is_an_event() {
    let bench = Bench::new("echo one > f");
    let mut events = bench.stream("type=editor::presence");
    let mut next = || {
        let files = events.next().unwrap().data["files"].clone();
        json!([files[0]["path"], files[0]["authors"][0]["state"], files[1]])
    };
    report_unsaved(&bench, "first", json!([bench.root.join("f"), "/elsewhere"]));
    assert_eq!(next(), json!(["f", "unsaved", null]));
    report_unsaved(&bench, "second", json!(["f"]));
    report_unsaved(&bench, "first", json!([]));
    assert_eq!(
        bench.call("editor::presence", json!({ "path": "f" }))["files"][0]["authors"][0]["state"],
        "unsaved"
    );
    report_unsaved(&bench, "second", json!([]));
    assert_eq!(next(), json!(["f", null, null]));
    bench.run("robot", |run| {
        run.read("f");
        assert_eq!(next(), json!(["f", "reading", null]));
        run.replace("f", "one", "two");
        assert_eq!(next(), json!(["f", "writing", null]));
    });
    assert_eq!(next(), json!(["f", null, null]));
}

#[test]
fn an_agent_is_told_of_unsaved_text_at_each_read_and_of_another_runs_lines_once() {
    let bench = Bench::repository("for name in mine theirs committed; do echo one > $name; done");
    let other = bench.attach("Rename the parser");
    other.replace("committed", "one", "two");
    bench.sh("git commit -qam other");
    other.replace("theirs", "one", "two");
    report_unsaved(&bench, "editor", json!(["mine"]));
    let unsaved = "[Sidebench] The person has unsaved text in mine,";
    let shared =
        r#"[Sidebench] Another run, "Rename the parser", is at work and has uncommitted lines in theirs."#;

    let through_tools = bench.attach("second");
    let hook = |path: &str| {
        let tool = json!({ "kind": "read", "title": path, "paths": [bench.root.join(path)] });
        let request =
            json!({ "agent": "claude", "pid": std::process::id(), "event": "after_tool", "tool": tool });
        bench.call("runs::hook", request)["context"].clone()
    };
    let ways: [&dyn Fn(&str) -> Value; 2] = [&|path| through_tools.read(path)["notice"].clone(), &hook];
    for read in ways {
        for (path, expected) in [("mine", unsaved), ("mine", unsaved), ("theirs", shared)] {
            assert!(read(path).as_str().is_some_and(|told| told.starts_with(expected)), "{path}");
        }
        assert_eq!([read("theirs"), read("committed")], [json!(null), json!(null)]);
    }
    assert_eq!([&other.read("theirs")["notice"], &bench.read("mine")["notice"]], [&json!(null); 2]);

    let mut launched = bench.puppet("third", json!({}));
    assert!([unsaved, shared].iter().all(|expected| launched.told().contains(expected)));
    launched.finish();
    assert!(!launched.resume(json!({ "prompt": "More." })).contains(shared));
}
