//! The attention queue's order and dispositions.

use serde_json::json;
use sidebench_testkit::{Calls, PATIENCE, Scratch, each, pick, until};

use crate::bench::Bench;

const LATER: &str = "2999-01-01T00:00:00Z";

fn failed_run(bench: &Bench) -> String {
    bench.define_script("crash", "exit 1");
    let run_id = bench.launch("crash", json!({}));
    bench.ended(&run_id);
    run_id
}

#[test]
fn the_most_urgent_comes_first_and_only_open_items_count() {
    let bench = Bench::new("");
    let mut agent = bench.puppet("a", json!({}));
    agent.ask(json!({ "toolCallId": "1" }));
    agent.pending();
    failed_run(&bench);
    assert_eq!(each(&bench.attention(), "kind"), json!(["permission", "failed"]));
    let item = bench.attention()[0]["id"].clone();
    for (mut decision, listed) in [
        (json!({ "state": "acknowledged" }), json!(["failed", "permission"])),
        (json!({ "state": "resolved" }), json!(["failed"])),
        (json!({ "state": "snoozed", "until": LATER }), json!(["failed"])),
        (json!({ "state": "expected", "until": LATER, "note": "Known." }), json!(["failed"])),
    ] {
        decision["item_id"] = item.clone();
        bench.call("attention::set", decision);
        assert_eq!(
            (each(&bench.attention(), "kind"), &bench.call("runs::stats", json!({}))["attention"]),
            (listed, &json!(1))
        );
    }
    assert_eq!(
        each(&bench.call("attention::list", json!({ "all": true }))["items"], "state"),
        json!(["open", "expected"])
    );
    assert_eq!(
        pick(&bench.call("attention::undo", json!({ "item_id": item })), "state revision note"),
        json!(["open", 5, null])
    );

    agent.answered(json!({ "allow": true }));
    bench.refused("409 stale", "attention::set", json!({ "item_id": item, "state": "resolved" }));
    let steps = bench.call("attention::history", json!({ "item_id": item }))["steps"].clone();
    assert_eq!(each(&steps, "state"), json!(["acknowledged", "resolved", "snoozed", "expected", "open"]));
}

#[test]
fn an_incomplete_or_outdated_decision_is_refused() {
    let bench = Bench::new("");
    failed_run(&bench);
    for (expected, mut decision) in [
        ("400 invalid_request", json!({ "state": "snoozed" })),
        ("400 invalid_request", json!({ "state": "snoozed", "until": "2001-01-01T00:00:00Z" })),
        ("400 invalid_request", json!({ "state": "snoozed", "until": "tomorrow" })),
        ("400 invalid_request", json!({ "state": "expected", "until": LATER, "note": " " })),
        ("409 stale", json!({ "state": "resolved", "expected_revision": 1 })),
    ] {
        decision["item_id"] = bench.attention()[0]["id"].clone();
        bench.refused(expected, "attention::set", decision);
    }
    assert_eq!(pick(&bench.attention()[0], "state revision"), json!(["open", 0]));
}

#[test]
fn a_snooze_ends_and_a_second_failure_is_a_new_item() {
    let bench = Bench::new("");
    let run_id = failed_run(&bench);
    let first = bench.attention()[0]["id"].clone();
    let soon = jiff::Timestamp::now() + std::time::Duration::from_secs(3);
    bench.call("attention::set", json!({ "item_id": first, "state": "snoozed", "until": soon }));
    until("the snooze to end", || (each(&bench.attention(), "state") == json!(["open"])).then_some(()));
    bench.call("attention::set", json!({ "item_id": first, "state": "resolved" }));
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Again." }));
    bench.ended(&run_id);
    assert_ne!(bench.attention()[0]["id"], first);
    assert_eq!(each(&bench.attention(), "state"), json!(["open"]));
}

#[test]
fn a_workspace_that_cannot_be_swept_keeps_no_other_from_its_items() {
    let bench = Bench::repository("echo line > f");
    let other = bench.second_workspace();
    bench.save("f", "broken\n");
    let database = rusqlite::Connection::open(bench.home.join("sidebench.db")).unwrap();
    database.busy_timeout(PATIENCE).unwrap();
    database
        .execute_batch("UPDATE changes SET kind = 'unreadable'; UPDATE workspaces SET judged_through = 0")
        .unwrap();

    bench.call("editor::save", json!({ "root": other, "path": "f", "content": "other\nmine\n" }));
    bench.sh_in(&other, "printf 'other\\ntheirs\\n' > f");
    // No request is made, so only the daemon's own sweep can raise the item.
    let count = || database.query_row("SELECT count(*) FROM losses", [], |row| row.get::<_, i64>(0)).unwrap();
    until("the other workspace's item", || (count() == 1).then_some(()));
}
