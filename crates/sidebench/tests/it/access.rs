//! Tokens, scopes and confinement, checked for every operation in the registry.

use serde_json::{Value, json};

use crate::bench::{Bench, Caller, each};

const SCOPES: [&str; 6] = ["read", "edit", "host", "steer", "launch", "admin"];

/// Each operation's id, with its declaration.
fn operations(caller: &Caller) -> Vec<(String, Value)> {
    let document: Value =
        serde_json::from_reader(caller.get("/api/v1/openapi.json").into_body().into_reader()).unwrap();
    let posts = document["paths"].as_object().unwrap().values().filter_map(|route| route.get("post"));
    let all: Vec<_> =
        posts.map(|post| (post["operationId"].as_str().unwrap().to_owned(), post.clone())).collect();
    assert!(all.len() > 30);
    all
}

fn request_schema(operation: &Value) -> &Value {
    &operation["requestBody"]["content"]["application/json"]["schema"]
}

#[test]
fn every_operation_refuses_no_token_and_every_other_scope() {
    let bench = Bench::new("");
    let stranger = Caller { token: String::new(), ..bench.clone() };
    for (id, operation) in operations(&bench.person(&["steer"], None)) {
        stranger.refused("401 unauthenticated", &id, json!({}));
        let others: Vec<&str> = SCOPES.into_iter().filter(|scope| operation["x-scope"] != *scope).collect();
        bench.person(&others, None).refused("403 forbidden", &id, json!({}));
    }
    for route in ["/api/v1/openapi.json", "/api/v1/events", "/api/v1/editor/save", "/api/v1/unknown", "/mcp"]
    {
        assert_eq!(stranger.get(route).status(), 401, "{route}");
    }
    assert_eq!(bench.person(&SCOPES[1..], None).get("/api/v1/events").status(), 403);
    assert_eq!(stranger.get("/health").status(), 200);
}

#[test]
fn every_operation_is_described_and_names_an_unknown_field() {
    let bench = Bench::new("");
    for (id, operation) in operations(&bench) {
        assert_ne!(operation["description"], "", "{id}");
        assert_eq!(request_schema(&operation)["additionalProperties"], false, "{id}");
        assert!(
            bench.refused("400 invalid_request", &id, json!({ "misspelt": 1 })).contains("misspelt"),
            "{id}"
        );
    }
    let nested = json!({ "path": "f", "edits": [{ "old": "a", "new": "b", "al": true }] });
    assert!(bench.refused("400 invalid_request", "editor::edit", nested).starts_with("edits[0].al"));
}

#[test]
fn every_operation_refuses_another_workspaces_token() {
    let bench = Bench::repository("echo a > f");
    let confined = bench.person(&SCOPES, Some(&bench.second_workspace()));
    for (id, operation) in operations(&bench) {
        let schema = request_schema(&operation);
        if schema["properties"].get("root").is_none() {
            continue;
        }
        let mut request = json!({ "root": bench.root });
        for field in schema["required"].as_array().into_iter().flatten().filter(|field| *field != "root") {
            request[field.as_str().unwrap()] = match field.as_str().unwrap() {
                "scopes" => json!(["read"]),
                "edits" | "paths" | "change_ids" => json!([]),
                "change_id" => json!(1),
                "kind" => json!("agent"),
                "version" => json!(1),
                "trigger" | "launch" => json!({}),
                "event" => json!("stop"),
                "action" => json!("push"),
                _ => json!("f"),
            };
        }
        confined.refused("403 forbidden", &id, request);
    }
}

#[test]
fn a_confined_token_sees_only_its_own_workspace() {
    let bench = Bench::new("echo first > f");
    let other = bench.second_workspace();
    let (confined, run) = (bench.person(&SCOPES, Some(&other)), bench.attach("run"));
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
