//! Paths stay inside the workspace, and out of git's and Sidebench's own data.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each};

use crate::bench::Bench;

#[test]
fn nothing_under_a_git_folder_can_be_written() {
    let bench = Bench::repository("echo a > f; ln -s .git/hooks hooks; ln -s .git/config config");
    bench.sh("mkdir -p vendor/lib; git init -q vendor/lib");
    for path in
        [".git/hooks/pre-commit", ".GIT/config", "hooks/pre-commit", "vendor/lib/.git/config", "new/.git"]
    {
        bench.refused("403 forbidden", "editor::save", json!({ "path": path, "content": "x" }));
        bench.refused("403 forbidden", "editor::create", json!({ "path": path }));
        bench.refused("403 forbidden", "editor::move", json!({ "from": "f", "to": path }));
    }
    bench.refused("403 forbidden", "editor::save", json!({ "path": "config", "content": "x" }));
    for path in [".git", "vendor"] {
        bench.refused("403 forbidden", "editor::delete", json!({ "path": path, "recursive": true }));
    }
    bench.refused("400 invalid_request", "editor::workspace::open", json!({ "root": bench.home }));
}

#[test]
fn a_workspace_that_contains_the_home_does_not_show_it() {
    let mut bench = Bench::prepare("");
    bench.root = bench.scratch.clone();
    bench.start();
    bench.refused("403 forbidden", "editor::read", json!({ "path": "home/.sidebench/daemon.json" }));
    for path in ["HOME/.Sidebench/daemon.json", "home/.\u{17f}idebench/x", ".G\u{200c}IT/config"] {
        bench.refused("403 forbidden", "editor::save", json!({ "path": path, "content": "" }));
    }
    bench.refused("403 forbidden", "editor::move", json!({ "from": "home", "to": "moved" }));
    assert_eq!(bench.call("editor::search", json!({ "pattern": bench.token }))["total"], 0);
    assert_eq!(bench.call("editor::find", json!({ "query": "daemonjson" }))["matches"], json!([]));
    assert_eq!(
        each(&bench.call("editor::tree", json!({ "path": "home" }))["tree"]["children"], "name"),
        json!([".gitconfig"])
    );
    bench.save("ws/f", "x");
    assert_eq!(bench.changes(), ["created ws/f by owner"]);
}
