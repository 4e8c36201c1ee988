//! What the daemon accepts is what its OpenAPI document says.

use serde_json::json;
use sidebench_testkit::Calls;

use crate::bench::Bench;

#[test]
fn a_list_is_no_object_and_an_object_is_no_name() {
    let bench = Bench::new("echo a > f");
    for (operation, request, expected) in [
        (
            "editor::edit",
            json!({ "path": "f", "edits": [["a", "b", false]] }),
            "edits[0]: expected an object, not a list",
        ),
        (
            "companion::set-policy",
            json!({ "origins": [null, null] }),
            "origins: expected an object, not a list",
        ),
        (
            "companion::set-policy",
            json!({ "rules": [{ "action": { "deny": null }, "pattern": "x" }] }),
            "rules[0].action: expected a string, not an object",
        ),
        (
            "editor::save",
            json!({ "path": "f", "content": "b\n", "line_ending": { "crlf": null } }),
            "line_ending: expected a string, not an object",
        ),
    ] {
        assert_eq!(bench.refused("400 invalid_request", operation, request), expected);
    }
    assert_eq!(bench.read("f")["content"], "a\n");
}

#[test]
fn a_limit_out_of_range_is_brought_within_it() {
    let bench = Bench::new("echo a > f");
    bench.read("f");
    bench.save("f", "b\n");
    bench.save("f", "c\n");
    for (limit, expected) in [(0, 1), (100_000, 2)] {
        let log = bench.call("journal::log", json!({ "limit": limit }));
        assert_eq!(log["changes"].as_array().unwrap().len(), expected);
    }
    for (id, operation) in bench.openapi().operations() {
        let limit = &crate::openapi::request_schema(operation)["properties"]["limit"];
        assert!(limit["minimum"].as_u64().unwrap_or(0) == 0 && limit["maximum"].is_null(), "{id}: {limit}");
    }
}
