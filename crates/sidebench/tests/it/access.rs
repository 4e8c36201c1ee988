//! Tokens, scopes and confinement, checked for every operation in the registry.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each};

use crate::bench::{Bench, Caller};
use crate::openapi::{fields, request_schema};

const SCOPES: [&str; 6] = ["read", "edit", "host", "steer", "launch", "admin"];

#[test]
fn every_operation_refuses_no_token_and_every_other_scope() {
    let bench = Bench::new("");
    let outsider = Caller { token: String::new(), ..bench.clone() };
    let tokens = SCOPES.map(|scope| {
        let others = Vec::from_iter(SCOPES.into_iter().filter(|other| *other != scope));
        (scope, bench.person(&[scope], None), bench.person(&others, None))
    });
    for (id, operation) in bench.person(&["steer"], None).openapi().operations() {
        outsider.refused("401 unauthenticated", id, json!({}));
        for (scope, only_it, all_but_it) in &tokens {
            let wrong = if operation["x-scope"] == *scope { all_but_it } else { only_it };
            wrong.refused("403 forbidden", id, json!({}));
        }
    }
    for route in ["/api/v1/openapi.json", "/api/v1/events", "/api/v1/editor/save", "/api/v1/unknown", "/mcp"]
    {
        assert_eq!(outsider.get(route).status(), 401, "{route}");
    }
    assert_eq!(bench.person(&SCOPES[1..], None).get("/api/v1/events").status(), 403);
    assert_eq!(outsider.get("/health").status(), 200);
}

#[test]
fn every_operation_is_described_and_names_an_unknown_field() {
    let bench = Bench::new("");
    for (id, operation) in bench.openapi().operations() {
        assert_ne!(operation["description"], "", "{id}");
        assert_eq!(request_schema(operation)["additionalProperties"], false, "{id}");
        assert!(
            bench.refused("400 invalid_request", id, json!({ "misspelt": 1 })).contains("misspelt"),
            "{id}"
        );
    }
    let nested = json!({ "path": "f", "edits": [{ "old": "a", "new": "b", "al": true }] });
    assert!(bench.refused("400 invalid_request", "editor::edit", nested).starts_with("edits[0].al"));
}

/// These take neither a root nor an id, and answer a confined token for its own workspace or for none.
const FOR_ANY_TOKEN: [&str; 5] =
    ["daemon::status", "tokens::list", "tokens::create-code", "schedules::preview", "companion::status"];

#[test]
fn every_operation_refuses_another_workspaces_token() {
    let bench = Bench::repository("echo a > f");
    let confined = bench.person(&SCOPES, Some(&bench.second_workspace()));
    let mut agent = bench.puppet("agent", json!({ "executor": "worktree" }));
    agent.ask(json!({ "toolCallId": "1" }));
    agent.pending();
    bench.save("f", "b");
    let schedule =
        json!({ "name": "s", "trigger": { "every_s": 3600 }, "launch": { "agent": "agent", "prompt": "p" } });
    let (_provider, instance_id) = bench.home_extension("x").open("x");
    let ids = json!({
        "run_id": agent.id, "item_id": bench.attention()[0]["id"], "instance_id": instance_id, "id": bench.person(&["read"], None).id,
        "schedule_id": bench.call("schedules::create", schedule)["id"], "change_id": bench.newest_change()["id"],
    });
    let document = bench.openapi();
    let root = bench.root.to_str().unwrap();
    for (id, operation) in document.operations() {
        let schema = request_schema(operation);
        let plainest = document.samples(schema).remove(0);
        let named = fields(&ids).filter(|(name, _)| schema["properties"].get(name).is_some());
        let mut by_id = plainest.clone();
        for (name, value) in named {
            by_id[name] = value.clone();
        }
        let takes_root = schema["properties"].get("root").is_some();
        if takes_root {
            let mut request = by_id.clone();
            request["root"] = root.into();
            confined.refused("403 forbidden", id, request);
        }
        if by_id != plainest || !takes_root {
            let (status, answer) = confined.raw(id, &by_id);
            // As a filter, or to close something, another workspace's id matches nothing.
            let is_empty =
                fields(&answer).all(|(_, value)| [json!(null), json!([]), json!(false)].contains(value));
            assert!(
                matches!(status, 403 | 404)
                    || answer["error"]["code"] == "not_a_repository"
                    || is_empty
                    || FOR_ANY_TOKEN.contains(&id),
                "{id} {by_id}: {answer}"
            );
            assert!(!answer.to_string().contains(root), "{id}: {answer}");
        }
    }
}

#[test]
fn a_confined_token_sees_only_its_own_workspace() {
    let bench = Bench::new("echo first > f");
    let other = bench.second_workspace();
    let confined = bench.person(&SCOPES, Some(&other));
    let run = bench.attach("run");
    let mut events = confined.stream("type=editor::changed");
    bench.save("hidden", "x");
    confined.save("shown", "x");
    assert_eq!(events.paths(1), json!(["shown"]));
    assert_eq!(confined.get(&format!("/api/v1/events?root={}", bench.root.display())).status(), 403);
    assert_eq!(confined.read("f")["content"], "other\n");
    confined.refused("403 outside_workspace", "editor::read", json!({ "path": bench.root.join("f") }));
    for operation in ["daemon::status", "editor::workspace::list"] {
        assert_eq!(each(&confined.call(operation, json!({}))["workspaces"], "root"), json!([other]));
    }
    confined.refused("404 not_found", "runs::detach", json!({ "run_id": run.id }));
    confined.refused("404 not_found", "tokens::revoke", json!({ "id": bench.person(&["read"], None).id }));
    confined.refused("403 forbidden", "daemon::stop", json!({}));
    confined.refused(
        "403 forbidden",
        "editor::workspace::open",
        json!({ "root": bench.scratch.join("home") }),
    );

    confined.call("tokens::create", json!({ "name": "child", "scopes": ["read"], "kind": "agent" }));
    let code = confined.call("tokens::create-code", json!({}));
    bench.post("/login", &[], json!({ "code": code["code"] }).to_string().as_bytes());
    let tokens = confined.call("tokens::list", json!({}));
    assert_eq!(each(&tokens["tokens"], "name"), json!(["guest", "child", "page"]));
}

#[test]
fn the_read_scope_changes_nothing() {
    let bench = Bench::new("mkdir d ../new; echo a > f");
    let reader = bench.person(&["read"], None);
    reader.read("f");
    reader.call("editor::tree", json!({}));
    reader.call("editor::workspace::open", json!({ "root": bench.root }));
    reader.refused("403 forbidden", "editor::tree", json!({ "expand": ["d"] }));
    reader.refused("403 forbidden", "editor::workspace::open", json!({ "root": bench.scratch.join("new") }));
    assert_eq!(
        bench.call("editor::workspace::get", json!({})),
        json!({ "root": bench.root, "buffers": [], "expanded": [] })
    );
}

#[test]
fn only_digests_of_tokens_are_kept_and_revoking_ends_streams() {
    let bench = Bench::new("");
    let reader = bench.person(&["read"], None);
    assert!(!bench.call("tokens::list", json!({})).to_string().contains("sb_"));
    assert_eq!(
        bench.sh(&format!("cd ../home/.sidebench; grep -rl -e {} -e {} .", reader.token, bench.token)),
        "./daemon.json\n"
    );
    let mut stream = reader.stream("");
    bench.call("tokens::revoke", json!({ "id": reader.id }));
    assert!(stream.next().is_none());
    reader.refused("401 unauthenticated", "daemon::status", json!({}));
    bench.refused("403 forbidden", "tokens::revoke", json!({ "id": "owner" }));
}

#[test]
fn a_forwarded_port_works() {
    let bench = Bench::new("");
    for host in ["localhost:8000", "[::1]:8000", "127.0.0.1:8000"] {
        let headers = [("host", host), ("origin", &format!("http://{host}"))];
        assert_eq!(bench.post("/api/v1/daemon/status", &headers, b"{}").0, 200, "{host}");
    }
}
