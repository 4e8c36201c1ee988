//! An agent that sends no guard is guarded by what it has seen.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, pick};

use crate::bench::{Bench, Caller};

/// A file of five lines that the agent has read.
fn after_reading() -> (Bench, Caller) {
    let bench = Bench::new(r"printf 'a\nb\nc\nd\ne\n' > f");
    let agent = bench.attach("agent");
    agent.read("f");
    (bench, agent)
}

#[test]
fn what_it_has_seen_outlives_a_restart() {
    let (mut bench, mut agent) = after_reading();
    bench.kill();
    bench.write("f", "mine\nb\nc\nd\ne\n");
    bench.start();
    agent.url.clone_from(&bench.url);
    assert_eq!(agent.save("f", "a\nb\nC\nd\ne\n")["content"], "mine\nb\nC\nd\ne\n");
}

#[test]
fn a_secret_file_is_guarded_but_in_no_database() {
    let mut bench = Bench::new(r"printf 'A=hunter1\nB=1\n' > .env");
    let agent = bench.attach("agent");
    agent.read(".env");
    agent.call("editor::edit", json!({ "path": ".env", "edits": [{ "old": "B=1", "new": "B=2" }] }));
    assert_eq!(agent.save(".env", "A=hunter2\nB=2\n")["saved"], true);
    bench.write(".env", "A=hunter3\nB=2\n");
    assert_eq!(agent.save(".env", "A=hunter2\nB=3\n")["conflict"], true);
    bench.call("editor::delete", json!({ "path": ".env" }));
    assert!(bench.history().iter().all(|change| pick(change, "omitted patch") == json!(["secret", ""])));
    bench.kill();
    assert_eq!(bench.sh("grep -rl --exclude-dir=kept hunter ../home || true"), "");
}

#[test]
fn changes_are_credited_by_the_token() {
    let (bench, agent) = after_reading();
    agent.replace("f", "a", "A");
    let author = json!({ "kind": "run", "name": "agent", "run_id": agent.id, "invocation_id": format!("{}.1", agent.id), "candidates": [] });
    assert_eq!(pick(&bench.newest_change(), "author certainty cause"), json!([author, "exact", "save"]));
    bench.replace("f", "b", "B");
    assert_eq!(
        pick(&bench.newest_change(), "author/kind author/name author/run_id"),
        json!(["person", "owner", null])
    );
}

#[test]
fn an_agents_token_gets_one_run_which_ends_with_it() {
    let bench = Bench::new("");
    let mut runs = bench.stream("type=runs::updated");
    let created = bench.call("tokens::create", json!({ "name": "bot", "scopes": ["edit"], "kind": "agent" }));
    let bot = bench.caller(&created["token"], &created["id"]);
    bot.save("f", "1");
    bot.save("f", "2");
    bench.call("tokens::revoke", json!({ "id": bot.id }));
    let run_id = &bench.newest_change()["author"]["run_id"];
    for status in ["running", "completed"] {
        assert_eq!(pick(&runs.next().unwrap().data, "id title status"), json!([run_id, "bot", status]));
    }
}

#[test]
fn a_runs_token_dies_with_the_run() {
    let (bench, agent) = after_reading();
    agent.refused("403 forbidden", "runs::attach", json!({ "name": "child" }));
    let ended = bench.call("runs::detach", json!({ "run_id": agent.id }));
    assert_eq!(bench.call("runs::detach", json!({ "run_id": agent.id })), ended);
    agent.refused("401 unauthenticated", "editor::read", json!({ "path": "f" }));
    bench.refused("404 not_found", "runs::detach", json!({ "run_id": "none" }));
}
