//! Reading, the tree, tabs, and creating, deleting and moving.

use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, pick};

/// A tree in one line: `name(children)`, with `!` for ignored and `…` for cut.
fn outline(node: &Value) -> String {
    let children = node["children"]
        .as_array()
        .map(|all| format!("({})", all.iter().map(outline).collect::<Vec<_>>().join(" ")));
    let mark = |field: &str, mark| if node[field] == true { mark } else { "" };
    format!(
        "{}{}{}{}",
        mark("ignored", "!"),
        node["name"].as_str().unwrap(),
        children.unwrap_or_default(),
        mark("truncated", "…")
    )
}

#[test]
fn reading_gives_lines_and_no_tab() {
    let bench = Bench::new(r"printf 'a\r\nb\r\nc' > Main.RS; printf '\0' > binary; mkdir d");
    let read = bench.call("editor::read", json!({ "path": "Main.RS", "start_line": 2, "line_count": 1 }));
    assert_eq!(
        pick(&read, "content language size truncated next_line total_lines line_ending"),
        json!(["b\r\n", "rust", 7, false, 3, 3, "crlf"])
    );
    assert_eq!(bench.call("editor::read", json!({ "path": "Main.RS", "start_line": 9 }))["content"], "");
    bench.refused("invalid_request", "editor::read", json!({ "path": "Main.RS", "start_line": 0 }));
    bench.refused("binary_file", "editor::open", json!({ "path": "binary" }));
    bench.refused("invalid_request", "editor::open", json!({ "path": "d" }));
    bench.refused("not_found", "editor::open", json!({ "path": "none" }));
    assert_eq!(bench.tabs(), json!([]));
}

#[test]
fn an_oversized_file_gives_its_beginning_and_no_tab() {
    let bench = Bench::new("echo 'ééééé' > f");
    let whole = bench.read("f");
    bench.configure("max_file_bytes = 5");
    assert_eq!(
        pick(&bench.call("editor::open", json!({ "path": "f" })), "content truncated size version"),
        json!(["éé", true, 11, whole["version"]])
    );
    assert_eq!(bench.tabs(), json!([]));
}

#[test]
fn the_tree_lists_ignored_folders_but_goes_into_them_only_when_asked() {
    let bench = Bench::repository(
        "mkdir -p src/a/b out/deep; touch src/a/b/f out/deep/g B a; echo out > .gitignore; ln -s . self",
    );
    let tree = |request| outline(&bench.call("editor::tree", request)["tree"]);
    assert_eq!(tree(json!({})), "ws(!out src(a(b(f))) self .gitignore a B)");
    assert_eq!(tree(json!({ "path": "src", "max_depth": 1 })), "src(a)");
    assert_eq!(tree(json!({ "path": "out" })), "!out(!deep)");
    assert_eq!(
        tree(json!({ "expand": ["out", "src", "src/a"], "max_depth": 2 })),
        "ws(!out(!deep) src(a) self .gitignore a B)"
    );
    assert_eq!(tree(json!({ "path": "src", "max_depth": 1, "follow_expanded": true })), "src(a(b))");
    let collapsed = bench.call("editor::tree", json!({ "path": "src", "collapse": ["src"] }));
    assert_eq!(pick(&collapsed, "path expanded"), json!([bench.root.join("src"), ["out"]]));
    bench.refused("not_found", "editor::tree", json!({ "expand": ["src", "none"] }));
}

#[test]
fn a_cut_listing_says_so() {
    let bench = Bench::new("mkdir many; echo many > .gitignore; cd many; seq 5001 | xargs touch");
    let listed = bench.call("editor::tree", json!({ "path": "many" }));
    assert_eq!(pick(&listed, "truncated tree/truncated"), json!([true, true]));
    assert_eq!(listed["tree"]["children"].as_array().unwrap().len(), 5000);
}

#[test]
fn tabs_keep_their_order_follow_moves_and_survive_a_restart() {
    let mut bench = Bench::new("mkdir -p a/sub ab; echo 1 > a/sub/f; echo 2 > ab/g; echo 3 > h");
    for path in ["h", "a/sub/f", "ab/g", "h"] {
        bench.call("editor::open", json!({ "path": path }));
    }
    bench.call("editor::tree", json!({ "expand": ["a", "a/sub", "ab"] }));
    assert_eq!(bench.call("editor::move", json!({ "from": "a", "to": "new/z" }))["remapped"], 3);
    bench.restart();
    assert_eq!(bench.tabs(), json!(["h", "new/z/sub/f", "ab/g"]));
    assert_eq!(
        bench.call("editor::workspace::get", json!({}))["expanded"],
        json!(["new/z", "new/z/sub", "ab"])
    );
    assert_eq!(bench.changes(), ["moved new/z/sub/f from a/sub/f by owner"]);
    for closed in [true, false] {
        assert_eq!(bench.call("editor::buffers::close", json!({ "path": "h" }))["closed"], closed);
    }
    bench.write("ab/g", "changed");
    assert_eq!(
        bench.call("editor::buffers::list", json!({}))["buffers"][1]["version"],
        bench.read("ab/g")["version"]
    );
}

#[test]
fn a_move_never_replaces() {
    let bench = Bench::new("echo a > a; echo b > b; mkdir d empty");
    for (from, to) in [("a", "b"), ("a", "d"), ("d", "empty"), ("a", "a")] {
        bench.refused("already_exists", "editor::move", json!({ "from": from, "to": to }));
    }
    bench.refused("invalid_request", "editor::move", json!({ "from": "d", "to": "d/x/y" }));
    bench.refused("not_found", "editor::move", json!({ "from": "none", "to": "x/y" }));
    assert_eq!(bench.sh("find . | sort | xargs; cat a b"), ". ./a ./b ./d ./empty\na\nb\n");
    assert_eq!(bench.changes(), [""; 0]);
}

#[test]
fn create_makes_parents() {
    let bench = Bench::new("ln -s nowhere dangling");
    assert_eq!(
        bench.call("editor::create", json!({ "path": "a/b/c", "kind": "folder" })),
        json!({ "path": "a/b/c", "kind": "folder", "created": true })
    );
    bench.call("editor::create", json!({ "path": "x/y/f" }));
    assert!(bench.root.join("a/b/c").is_dir() && bench.bytes("x/y/f").is_empty());
    bench.refused("invalid_request", "editor::create", json!({ "path": "meant-as-a-folder/" }));
    for path in ["a/b", "dangling"] {
        bench.refused("already_exists", "editor::create", json!({ "path": path, "kind": "folder" }));
    }
    assert_eq!(bench.changes(), ["created x/y/f by owner"]);
}

#[test]
fn deleting_records_what_was_there_ignored_files_included() {
    let bench = Bench::repository(
        "mkdir -p d/sub empty; echo tracked > d/sub/f; echo local > d/settings; echo settings > .gitignore",
    );
    bench.call("editor::open", json!({ "path": "d/sub/f" }));
    bench.refused("not_empty", "editor::delete", json!({ "path": "d" }));
    bench.refused("not_found", "editor::delete", json!({ "path": "none" }));
    bench.call("editor::delete", json!({ "path": "empty" }));
    let deleted = bench.call("editor::delete", json!({ "path": "d", "recursive": true }));
    assert_eq!(pick(&deleted, "deleted buffers_closed buffers"), json!([true, ["d/sub/f"], []]));
    let history =
        Vec::from_iter(bench.history().iter().map(|change| pick(change, "path omitted kept removed")));
    let expected = json!([
        ["empty", "folder", null, 0],
        ["d/sub/f", null, null, 1],
        ["d/settings", "ignored", { "size": 6, "state": "kept" }, 0]
    ]);
    assert_eq!(json!(history), expected);
}

#[test]
fn diff_and_merge_are_pure() {
    let bench = Bench::new("");
    let diff = bench.call(
        "editor::diff",
        json!({ "before": "a\nb\n", "after": "a\nB\nC\n", "path": "../x", "context_lines": 0 }),
    );
    let hunk =
        json!({ "old_start": 2, "old_lines": 1, "new_start": 2, "new_lines": 2, "added": 2, "removed": 1 });
    assert_eq!(pick(&diff, "hunks added removed identical truncated"), json!([[hunk], 2, 1, false, false]));
    let merged = bench.call(
        "editor::merge",
        json!({ "base": "a\nb\n", "mine": "A\nx\n", "theirs": "a\ny\n", "join": true }),
    );
    let conflict =
        json!({ "kind": "conflict", "base": "b\n", "mine": "x\n", "theirs": "y\n", "joined": null });
    assert_eq!(
        merged,
        json!({ "clean": false, "regions": [{ "kind": "merged", "text": "A\n" }, conflict], "joined": null })
    );
    let touching =
        bench.call("editor::merge", json!({ "base": "a\nb\n", "mine": "A\nb\n", "theirs": "a\nB\n" }));
    assert_eq!(pick(&touching, "clean joined"), json!([false, "A\nB\n"]));
    bench.configure("max_diff_bytes = 3");
    assert_eq!(
        pick(
            &bench.call("editor::diff", json!({ "before": "long", "after": "" })),
            "patch truncated identical"
        ),
        json!(["", true, false])
    );
}

#[test]
fn a_missing_path_names_the_file_that_only_looks_the_same() {
    let bench = Bench::new("mkdir Docs; touch Docs/README 'plan\u{a0}b' 'cafe\u{301}'");
    for (typed, real) in
        [("docs/readme", "Docs/README"), ("plan b", r"plan\u00a0b"), ("caf\u{e9}", r"cafe\u0301")]
    {
        let said = bench.refused("not_found", "editor::read", json!({ "path": typed }));
        assert!(said.contains(&format!("but {real} does")), "{said}");
    }
    assert!(!bench.refused("not_found", "editor::read", json!({ "path": "Docs/other" })).contains("but"));
}

#[test]
fn a_name_with_a_slash_at_its_end_is_a_folder_to_move_into() {
    let bench = Bench::new("mkdir d e; touch f d/g e/h");
    for (from, to, moved) in
        [("f", "legal/", "legal/f"), ("d", "legal/", "legal/d"), ("e", "other/", "other")]
    {
        assert_eq!(bench.call("editor::move", json!({ "from": from, "to": to }))["to"], moved);
    }
}

#[test]
fn a_deleted_file_that_is_saved_again_has_its_mode() {
    let bench = Bench::new("echo x > tool; chmod 750 tool");
    bench.sh("rm tool");
    let request = json!({ "path": "tool", "content": "again\n", "only_if_missing": true });
    bench.call("editor::save", request.clone());
    bench.refused("already_exists", "editor::save", request);
    assert_eq!(bench.sh("stat -c %a tool"), "750\n");
}

#[test]
fn a_tab_comes_back_from_a_backup_when_its_file_is_made_anew() {
    for (new_name, tab) in [("d.txt.orig", "d.txt"), ("e.txt", "e.txt")] {
        let bench = Bench::new("seq 9 > d.txt");
        bench.call("editor::open", json!({ "path": "d.txt" }));
        for command in [format!("mv d.txt {new_name}"), format!("sed s/1/x/ {new_name} > d.txt")] {
            bench.sh(&command);
            bench.history();
        }
        assert_eq!(bench.workspace.view().unwrap().tabs.buffers[0].path, tab);
    }
}

#[test]
fn a_file_of_unknown_encoding_gains_only_ascii_unless_its_encoding_is_named() {
    let bench = Bench::new(r"printf 'a \223\372\226\173\351\n' > f");
    let text = bench.read("f")["content"].as_str().unwrap().to_owned();
    bench.save("f", &text.replace("a ", "edited "));
    for added in ["é", "日"] {
        let edits = json!([{ "old": "edited", "new": added }]);
        assert!(
            bench
                .refused("unencodable", "editor::edit", json!({ "path": "f", "edits": edits }))
                .contains("mix two encodings")
        );
        bench.refused(
            "unencodable",
            "editor::save",
            json!({ "path": "f", "content": format!("{text}{added}") }),
        );
    }
    assert_eq!(std::fs::read(bench.root.join("f")).unwrap(), b"edited \x93\xfa\x96{\xe9\n");
    bench.call("editor::save", json!({ "path": "f", "content": "é", "encoding": "windows-1252" }));
    assert_eq!(std::fs::read(bench.root.join("f")).unwrap(), b"\xe9");
}
