//! Several workspaces, and which one a call means.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each};

use crate::bench::Bench;

#[test]
fn the_default_is_the_last_opened_or_the_only_one() {
    let bench = Bench::new("echo first > f");
    let guest = bench.person(&["read"], None);
    assert_eq!(guest.read("f")["content"], "first\n");
    let other = bench.second_workspace();
    guest.refused("400 root_required", "editor::read", json!({ "path": "f" }));
    guest.call("editor::workspace::open", json!({ "root": other }));
    assert_eq!(
        (&guest.read("f")["content"], &bench.read("f")["content"]),
        (&json!("other\n"), &json!("first\n"))
    );
    assert_eq!(bench.call("editor::read", json!({ "root": other, "path": "f" }))["content"], "other\n");
}

#[test]
fn a_file_belongs_to_one_workspace() {
    let bench = Bench::new("mkdir sub ../ws2; touch ../file");
    assert_eq!(
        bench.call("editor::workspace::open", json!({ "root": bench.root.join("sub") }))["root"],
        json!(bench.root)
    );
    bench.refused("409 overlapping_workspace", "editor::workspace::open", json!({ "root": bench.scratch }));
    bench.refused("404 not_found", "editor::workspace::open", json!({ "root": bench.scratch.join("none") }));
    bench.refused(
        "400 invalid_request",
        "editor::workspace::open",
        json!({ "root": bench.scratch.join("file") }),
    );
    bench.refused("400 invalid_request", "editor::workspace::open", json!({ "root": "." }));
    bench.refused("404 not_found", "editor::tree", json!({ "root": bench.scratch.join("ws2") }));
}

#[test]
fn closing_stops_watching_and_keeps_the_history() {
    let bench = Bench::new("echo a > f");
    bench.save("mine", "x");
    bench.call("editor::open", json!({ "path": "f" }));
    bench.call("editor::workspace::close", json!({}));
    bench.refused("400 root_required", "editor::read", json!({ "path": "f" }));
    bench.write("f", "b\n");
    bench.call("editor::workspace::open", json!({ "root": bench.root }));
    assert_eq!(bench.changes(), ["created mine by owner", "modified f by outside"]);
    assert_eq!((&bench.newest_change()["cause"], bench.tabs()), (&json!("offline"), json!(["f"])));
}

#[test]
fn workspaces_stay_open_across_a_restart_unless_their_folder_is_gone() {
    let mut bench = Bench::new("");
    let other = bench.second_workspace();
    let open = |bench: &Bench| each(&bench.call("editor::workspace::list", json!({}))["workspaces"], "root");
    bench.restart();
    assert_eq!(open(&bench), json!([bench.root, other]));
    bench.sh("rm -r ../other");
    bench.refused("404 not_found", "editor::read", json!({ "root": other, "path": "f" }));
    bench.refused("404 not_found", "editor::save", json!({ "root": other, "path": "f", "content": "" }));
    bench.restart();
    assert_eq!(open(&bench), json!([bench.root]));
}
