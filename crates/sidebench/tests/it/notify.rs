//! `notify_command`.

use std::fs;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, until};

use crate::bench::Bench;

fn failure(bench: &Bench, naming: &str) {
    until("the failure", || {
        let items = bench.attention();
        (items[0]["kind"] == "notify_failed" && items[0]["title"].as_str()?.contains(naming)).then_some(())
    });
    assert_eq!(each(&bench.attention(), "kind"), json!(["notify_failed"]));
}

#[test]
fn the_command_gets_what_needs_the_person_and_its_failures_are_told() {
    let bench = Bench::new("");
    let log = bench.scratch.join("notified");
    let notified = |count: usize| {
        until("the notification", || {
            let text = fs::read_to_string(&log).ok()?;
            serde_json::from_str::<Value>(text.lines().nth(count - 1)?).ok()
        })
    };
    let working = format!("notify_command = 'cat >> {} # token'", log.display());
    bench.configure(&working);
    assert!(!bench.call("daemon::status", json!({})).to_string().contains("# token"));
    let mut agent = bench.puppet("a", json!({ "prompt": "Say $(hello)." }));
    agent.question(1);
    assert_eq!(notified(1), bench.attention()[0]);
    agent.send(json!({ "method": "$/cancel_request", "params": { "requestId": 1 } }));
    assert_eq!(agent.hear()["result"]["action"], "cancel");
    agent.finish();
    assert_eq!([&notified(2)["kind"], &notified(2)["title"]], ["completed", "a has finished: Say $(hello)."]);

    for (command, naming) in [
        (r#"["sh", "-c", "echo no display >&2; exit 3"]"#, "status 3. no display"),
        (r#"["sleep", "600"]"#, "did not finish within"),
    ] {
        bench.configure(&format!("notify_command = {command}"));
        agent.resume(json!({ "prompt": "More." }));
        agent.finish();
        failure(&bench, naming);
    }
    bench.configure(&working);
    agent.resume(json!({ "prompt": "More." }));
    agent.finish();
    notified(3);
    until("the item to go", || (bench.attention() == json!([])).then_some(()));
}
