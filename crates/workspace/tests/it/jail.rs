//! Paths stay inside the workspace, and out of git's and Sidebench's own data.

use serde_json::json;
use sidebench_testkit::{Bench, Calls, Scratch, pick};

#[test]
fn no_operation_reaches_outside() {
    let bench = Bench::repository(
        "mkdir ../out ../ws2; echo private > ../out/f; echo a > f; ln -s ../out door; ln -s ../out/f link; ln -s ../out/new dangling",
    );
    let absolute = bench.scratch.join("ws2/f");
    for path in
        ["../out/f", "door/f", "missing/../../out/f", "door/../out/f", "..", absolute.to_str().unwrap()]
    {
        for operation in [
            "editor::read",
            "editor::open",
            "editor::create",
            "editor::delete",
            "editor::tree",
            "editor::git::show",
            "editor::git::hunks",
        ] {
            bench.refused("outside_workspace", operation, json!({ "path": path }));
        }
        bench.refused("outside_workspace", "editor::move", json!({ "from": "f", "to": path }));
        bench.refused("outside_workspace", "editor::move", json!({ "from": path, "to": "g" }));
        bench.refused("outside_workspace", "editor::git::status", json!({ "cwd": path }));
    }
    for path in ["link", "dangling", "door/new"] {
        bench.refused("outside_workspace", "editor::read", json!({ "path": path }));
        bench.refused("outside_workspace", "editor::save", json!({ "path": path, "content": "x" }));
    }
    assert_eq!(bench.call("editor::search", json!({ "pattern": "private" }))["total"], 0);
    bench.call("editor::delete", json!({ "path": "door", "recursive": true }));
    assert_eq!(bench.sh("cd ../out; ls; cat f"), "f\nprivate\n");
}

#[test]
fn every_spelling_of_a_path_inside_works() {
    let bench =
        Bench::new(r#"mkdir d; echo a > d/f; ln -s "$PWD/d/f" absolute; ln -s d alias; ln -s ws ../door"#);
    let plain = bench.root.join("d/f");
    let through_door = bench.scratch.join("door/d/f");
    for path in ["./d//f", "d/../d/f", plain.to_str().unwrap(), through_door.to_str().unwrap()] {
        assert_eq!(pick(&bench.read(path), "path target"), json!(["d/f", null]), "{path}");
    }
    for path in ["absolute", "alias/f"] {
        assert_eq!(pick(&bench.read(path), "path target content"), json!([path, "d/f", "a\n"]));
    }
}

#[test]
fn malformed_paths_are_explained() {
    let bench = Bench::new("echo a > f; ln -s loop loop");
    for path in ["", ".", "nul\0", "loop", "f/below", &"x".repeat(300), &"x/".repeat(3000)] {
        bench.refused("invalid_request", "editor::save", json!({ "path": path, "content": "x" }));
    }
    bench.refused("invalid_request", "editor::delete", json!({ "path": ".", "recursive": true }));
    assert_eq!(bench.sh("ls -A"), "f\nloop\n");
}
