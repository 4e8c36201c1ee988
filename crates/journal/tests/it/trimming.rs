//! Over its budget, the history loses its bulk, and says so.

use serde_json::json;
use sidebench_journal::preserve_authors;
use sidebench_testkit::{Bench, Calls, Scratch, each, outcomes, pick};

fn trim_to(bench: &Bench, budget: u64) {
    bench.history();
    bench.configure(&format!("journal_max_bytes = {budget}"));
    let store = bench.workspace.store();
    store.reload_settings();
    store.keep_within_budget(&|dropping| preserve_authors(store, dropping)).unwrap();
    assert!(store.read(|db| db.history_bytes()).unwrap() <= budget);
}

#[test]
fn a_busy_file_costs_no_other_its_history_and_keeps_its_authors() {
    let bench = Bench::new("echo a > quiet; echo top > busy; head -c 200000 /dev/urandom > photo");
    let old = bench.exec("echo b >> quiet; echo first >> busy");
    let at = bench.workspace.store().now();
    let mut rewrites = Vec::new();
    for _ in 0..12 {
        rewrites.push(bench.exec("(head -2 busy; head -c 30000 /dev/urandom | base64) > t; mv t busy"));
    }
    let photo = bench.exec("head -c 200000 /dev/urandom > photo");

    trim_to(&bench, 2_000_000);
    assert!(!each(&bench.attention(), "kind").to_string().contains("history_trimmed"));
    trim_to(&bench, 250_000);
    let items = bench.attention();
    assert_eq!(pick(&items[0], "kind paths"), json!(["history_trimmed", ["busy", "photo"]]));
    assert!(items[0]["title"].as_str().unwrap().contains("The most room went to busy ("), "{items}");

    let blame = bench.call("journal::blame", json!({ "path": "busy" }));
    assert_eq!(each(&each(&blame["ranges"], "author"), "run_id"), json!([null, old, rewrites[11]]));
    for (run_id, path) in [(&photo, "photo"), (&rewrites[2], "busy")] {
        assert_eq!(outcomes(&bench.undo(run_id)), json!([[path, "unavailable", ["not_stored"]]]));
    }
    assert_eq!(
        bench.call("journal::rewind", json!({ "at": at, "paths": ["busy"], "dry_run": true }))["complete"],
        false
    );
    assert_eq!(bench.undo(&rewrites[11])["complete"], true);
    bench.call("journal::undo", json!({ "run_id": old, "paths": ["quiet"] }));
    assert_eq!(bench.text("quiet"), "a\n");
}

#[test]
fn no_rewind_goes_back_past_what_was_dropped() {
    let bench = Bench::new("");
    let at = bench.workspace.store().now();
    bench.exec("for n in $(seq 200); do seq $n 900 > $n; done");
    trim_to(&bench, 300_000);
    assert!(bench.attention()[0]["title"].as_str().unwrap().contains("of the oldest changes"));
    bench.refused("not_stored", "journal::rewind", json!({ "at": at }));
}
