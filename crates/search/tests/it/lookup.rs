//! Find and search.

use serde_json::{Value, json};
use sidebench_testkit::{Bench, Calls, Scratch, each, pick};

#[test]
fn find_is_fresh_and_honours_gitignore_and_its_limits() {
    let bench =
        Bench::repository(r"touch tracked gone forced.log; echo '*.log' > .gitignore; git add -f forced.log");
    bench.sh("rm gone; touch new other.log; git init -q nested; touch nested/inner");
    let find = |request| bench.call("editor::find", request);
    assert_eq!(
        each(&find(json!({ "query": "" }))["matches"], "path"),
        json!([".gitignore", "forced.log", "nested/inner", "new", "tracked"])
    );
    assert_eq!(
        each(&find(json!({ "query": "", "include_untracked": false }))["matches"], "path"),
        json!([".gitignore", "forced.log", "tracked"])
    );
    let one = find(json!({ "query": "NE", "limit": 1 }));
    assert_eq!(
        pick(&one, "matches/0/path matches/0/positions scanned truncated from_git"),
        json!(["new", [0, 1], 5, false, true])
    );
    bench.write("only-by-path.log", "");
    let absolute = bench.root.join("nested/inner").display().to_string();
    for (query, found) in [
        ("./nested/in", "nested/inner"),
        (&absolute, "nested/inner"),
        ("only-by-path.log", "only-by-path.log"),
    ] {
        assert_eq!(find(json!({ "query": query, "prefer_path": true }))["matches"][0]["path"], found);
    }
    assert_eq!(find(json!({ "query": "only-by-path.log" }))["matches"], json!([]));
    bench.configure("max_find_candidates = 2");
    assert_eq!(pick(&find(json!({ "query": "new" })), "matches scanned truncated"), json!([[], 2, true]));
}

#[test]
fn find_honours_gitignore_in_a_plain_folder() {
    let found = Bench::new("echo out > .gitignore; touch out outline")
        .call("editor::find", json!({ "query": "out" }));
    assert_eq!((each(&found["matches"], "path"), &found["from_git"]), (json!(["outline"]), &json!(false)));
}

#[test]
fn search_stops_at_the_first_matches_in_path_order() {
    let bench = Bench::new(r"for n in $(seq 100 199); do printf 'hit\nhit\n' > $n; done");
    let search = |most: Value| bench.call("editor::search", json!({ "pattern": "hit", "max_matches": most }));
    let three = search(json!(3));
    assert_eq!(
        (each(&three["files"], "path"), pick(&three, "total truncated")),
        (json!(["100", "101"]), json!([3, true]))
    );
    assert_eq!(pick(&search(json!(200)), "total truncated"), json!([200, false]));
    bench.configure("search_max_matches = 199\nmax_file_bytes = 1");
    for most in [json!(null), json!(1000)] {
        assert_eq!(pick(&search(most), "total truncated"), json!([199, true]));
    }
}

#[test]
fn search_takes_globs_plain_text_and_context() {
    let bench = Bench::new(
        r"mkdir -p src/deep; printf '1\r\né a.b\r\nA.B\r\n4\r\n5\r\n' > src/x.rs; echo a.b > src/deep/y.txt; echo axb > z.rs",
    );
    let paths = |globs: Value| {
        each(
            &bench.call("editor::search", json!({ "pattern": "a.b", "include_glob": globs }))["files"],
            "path",
        )
    };
    assert_eq!(paths(json!(["*.rs"])), json!(["src/x.rs", "z.rs"]));
    assert_eq!(paths(json!(["./src", "!*.rs"])), json!(["src/deep/y.txt"]));
    assert_eq!(paths(json!(["src/*.{rs,txt}"])), json!(["src/x.rs"]));
    let request = json!({ "pattern": "a.b", "literal": true, "ignore_case": true, "include_glob": ["*.rs"], "context_lines": 1, "positions": true });
    let hits = json!([
        { "line": 2, "text": "é a.b", "positions": [{ "start": 2, "end": 5 }], "before": ["1"], "after": ["A.B"] },
        { "line": 3, "text": "A.B", "positions": [{ "start": 0, "end": 3 }], "before": ["é a.b"], "after": ["4"] },
    ]);
    assert_eq!(bench.call("editor::search", request)["files"], json!([{ "path": "src/x.rs", "hits": hits }]));
}

#[test]
fn a_very_long_line_is_cut_around_its_match() {
    let bench = Bench::new("");
    bench.write("minified", ["日".repeat(50_000), "needle".into(), "本".repeat(50_000)].concat());
    let found = bench.call("editor::search", json!({ "pattern": "needle" }));
    let hit = &found["files"][0]["hits"][0];
    assert!(
        hit["truncated"] == true
            && hit["text"].as_str().is_some_and(|text| text.contains("日needle本") && text.len() < 2010)
    );
    let lead = hit["text"].as_str().unwrap().chars().take_while(|it| *it != 'n').count() as u64;
    assert_eq!(hit["offset"].as_u64().unwrap() + lead, 50_000);
}

#[test]
fn a_bad_pattern_or_glob_is_explained() {
    let bench = Bench::new("");
    assert!(
        bench
            .refused("invalid_request", "editor::search", json!({ "pattern": "f(" }))
            .contains("unclosed group")
    );
    for request in [
        json!({ "pattern": "a\nb" }),
        json!({ "pattern": "(a{1000}){1000}{1000}" }),
        json!({ "pattern": "a", "include_glob": ["[z"] }),
    ] {
        bench.refused("invalid_request", "editor::search", request);
    }
}
