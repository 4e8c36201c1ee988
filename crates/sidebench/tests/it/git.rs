//! The git operations, against real repositories.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

impl Bench {
    #[track_caller]
    fn git(&self, operation: &str, request: Value) -> Value {
        self.call(&format!("editor::git::{operation}"), request)
    }

    fn entries(&self, request: Value) -> Value {
        self.git("status", request)["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| pick(entry, "path index worktree staged"))
            .collect()
    }
}

#[test]
fn outside_a_repository_each_says_so() {
    let bench = Bench::new("touch f; git init -q --bare bare");
    bench.refused("409 not_a_repository", "editor::git::status", json!({}));
    bench.refused("409 not_a_repository", "editor::git::status", json!({ "cwd": "bare" }));
    bench.refused("409 not_a_repository", "editor::git::hunks", json!({ "path": "f" }));
    bench.refused("409 not_a_repository", "editor::git::commit", json!({ "message": "m" }));
}

#[test]
fn status_gives_each_state_for_any_name() {
    let bench = Bench::repository("for f in changed gone old clash; do echo $f > $f; done");
    bench.sh(
        "git checkout -qb side; echo side > clash; git commit -qam side; git checkout -q main; echo main > clash; git commit -qam main
         git merge -q side > /dev/null || true; echo more >> changed; rm gone; git mv old 'new name'; touch added; git add added
         mkdir d; touch 'd/-é \"x\"\ny'",
    );
    let expected = json!([
        ["added", "added", "unchanged", true],
        ["changed", "unchanged", "modified", false],
        ["clash", "conflicted", "conflicted", false],
        ["d/-é \"x\"\ny", "untracked", "untracked", false],
        ["gone", "unchanged", "deleted", false],
        ["new name", "renamed", "unchanged", true],
    ]);
    assert_eq!(bench.entries(json!({})), expected);
    assert_eq!(
        pick(&bench.git("status", json!({})), "branch clean head/subject entries/5/renamed_from"),
        json!(["main", false, "main", "old"])
    );
    assert_eq!(bench.git("hunks", json!({ "path": "clash" }))["added"], 4);
    bench.sh("git reset -q --hard; git checkout -q --detach");
    assert_eq!(bench.git("status", json!({}))["branch"], json!(null));
}

#[test]
fn hunks_compare_what_was_asked_for() {
    let bench = Bench::repository(
        r"seq 3 | tee './-[a]*' > -a; echo 'crlf text eol=crlf' > .gitattributes; printf 'a\r\nb\r\n' > crlf",
    );
    bench.sh(r"printf 'one\n2\n3\n' > '-[a]*'; git add -A; printf 'one\n2\nthree\n' > '-[a]*'; echo x > -a; touch new; printf 'a\r\nB\r\n' > crlf");
    let starts = |against| {
        each(&bench.git("hunks", json!({ "path": "-[a]*", "against": against }))["hunks"], "new_start")
    };
    assert_eq!(["worktree", "index", "head"].map(starts), [json!([3]), json!([1]), json!([1, 3])]);
    assert_eq!(pick(&bench.git("hunks", json!({ "path": "crlf" })), "added removed"), json!([1, 1]));
    assert_eq!(pick(&bench.git("hunks", json!({ "path": "new" })), "untracked hunks"), json!([true, []]));
    bench.refused("409 no_upstream", "editor::git::hunks", json!({ "path": "-a", "against": "upstream" }));
    bench.refused("404 not_found", "editor::git::hunks", json!({ "path": "none" }));
    bench.configure("max_diff_bytes = 4");
    assert_eq!(pick(&bench.git("hunks", json!({ "path": "-a" })), "truncated patch"), json!([true, ""]));
}

#[test]
fn show_tells_absent_from_empty_and_refuses_a_bad_revision() {
    let bench = Bench::repository(
        r"mkdir d; touch d/empty; printf '\357\273\277hi\r\n' > marked; printf '\0' > binary",
    );
    bench.sh("rm -r d");
    let show = |path| pick(&bench.git("show", json!({ "path": path })), "content exists");
    assert_eq!(
        ["d/empty", "none", "marked"].map(show),
        [json!(["", true]), json!(["", false]), json!(["hi\r\n", true])]
    );
    bench.refused("415 binary_file", "editor::git::show", json!({ "path": "binary" }));
    for rev in
        ["nonsense", "--output=leak", "HEAD:d", "", "HEAD~9", "^HEAD", "HEAD..HEAD", &"x".repeat(200_000)]
    {
        bench.refused("400 invalid_request", "editor::git::show", json!({ "path": "marked", "rev": rev }));
    }
    assert!(!bench.root.join("leak").exists());
}

#[test]
fn a_repository_without_commits_works() {
    let bench = Bench::new("git init -q; echo a > f");
    assert_eq!(pick(&bench.git("status", json!({})), "branch head"), json!(["main", null]));
    assert_eq!(bench.git("show", json!({ "path": "f" }))["exists"], false);
    bench.git("stage", json!({ "paths": ["f"] }));
    assert_eq!(bench.git("hunks", json!({ "path": "f", "against": "index" }))["added"], 1);
    assert_eq!(bench.git("unstage", json!({ "paths": ["f"] }))["entries"][0]["staged"], false);
    assert_eq!(bench.git("commit", json!({ "message": "first" }))["committed"], true);
    bench.refused("409 nothing_to_undo", "editor::git::undo-commit", json!({}));
}

#[test]
fn commit_and_undo_commit() {
    let bench = Bench::repository("echo a > f");
    bench.sh("echo b > f; touch other");
    assert_eq!(
        pick(&bench.git("commit", json!({ "message": "m", "stage_all": false })), "committed sha"),
        json!([false, null])
    );
    bench.refused("400 invalid_request", "editor::git::commit", json!({ "message": " \n" }));
    bench.git("stage", json!({ "paths": ["f"] }));
    let message = "--amend $(touch run)\n\n# body";
    let sha = bench.git("commit", json!({ "message": message, "stage_all": false }))["sha"].clone();
    assert_eq!(bench.entries(json!({})), json!([["other", "untracked", "untracked", false]]));
    bench.refused("409 head_moved", "editor::git::undo-commit", json!({ "expected_sha": "" }));
    assert_eq!(
        bench.git("undo-commit", json!({ "expected_sha": sha.as_str().unwrap()[..8] })),
        json!({ "undone_sha": sha, "message": message })
    );
    bench.refused("409 head_moved", "editor::git::undo-commit", json!({ "expected_sha": sha }));
    assert_eq!(bench.entries(json!({}))[0], json!(["f", "modified", "unchanged", true]));
}

#[test]
fn hooks_run_and_one_that_hangs_is_ended() {
    let bench = Bench::repository("");
    let hook = |body: &str| {
        bench.sh(&format!(
            r"printf '#!/bin/sh\n{body}\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; touch f"
        ))
    };
    hook("echo lint failed; exit 1");
    assert!(
        bench
            .refused("409 git_failed", "editor::git::commit", json!({ "message": "m" }))
            .contains("lint failed")
    );
    hook("sleep 120");
    bench.configure("git_timeout_ms = 500");
    assert!(
        bench
            .refused("504 timeout", "editor::git::commit", json!({ "message": "m" }))
            .contains("git_timeout_ms")
    );
    assert!(!bench.root.join(".git/index.lock").exists());
}

#[test]
fn sync_fetches_fast_forwards_and_pushes() {
    let bench =
        Bench::repository("echo a > f; git init -q --bare ../remote; git remote add origin ../remote");
    let sync = |action| pick(&bench.git("sync", json!({ "action": action })), "ok ahead behind");
    assert_eq!(sync("push"), json!([true, 0, 0]));
    bench.sh("git clone -q ../remote ../peer; cd ../peer; echo b > f; git commit -qam peer; git push -q");
    assert_eq!(sync("fetch"), json!([true, 0, 1]));
    assert_eq!(bench.git("hunks", json!({ "path": "f", "against": "upstream" }))["added"], 1);
    assert_eq!(sync("pull"), json!([true, 0, 0]));
    assert_eq!(
        pick(&bench.newest_change(), "path author/name cause certainty"),
        json!(["f", "git", "git", "exact"])
    );
    bench.sh("git config pull.rebase true; git commit -qm mine --allow-empty; cd ../peer; git commit -qm more --allow-empty; git push -q");
    assert_eq!([sync("pull"), sync("push")], [json!([false, 1, 1]), json!([false, 1, 1])]);
}

#[test]
fn git_never_prompts_for_a_password() {
    use std::io::{Read, Write};
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bench =
        Bench::repository(&format!("git remote add origin http://{}/r", server.local_addr().unwrap()));
    bench.sh(r#"printf '#!/bin/sh\ntouch "$HOME/asked"\n' > ../ask; chmod +x ../ask; git config core.askPass "$PWD/../ask""#);
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    let fetched = bench.git("sync", json!({ "action": "fetch" }));
    assert!(
        fetched["ok"] == false && fetched["summary"].as_str().unwrap().contains("prompts disabled"),
        "{fetched}"
    );
    assert!(!bench.scratch.join("home/asked").exists());
}

#[test]
fn stash_puts_changes_away_and_back() {
    let bench = Bench::repository("echo a > f");
    bench.write("f", "b\n");
    let stash = |action| (bench.git("stash", json!({ "action": action }))["ok"] == true, bench.text("f"));
    assert_eq!(stash("push"), (true, "a\n".into()));
    assert_eq!(bench.git("status", json!({}))["stashes"], 1);
    assert_eq!([stash("pop"), stash("pop")], [(true, "b\n".into()), (false, "b\n".into())]);
}

#[test]
fn a_root_below_the_repositorys_top_sees_and_stages_only_itself() {
    let bench = Bench::new(
        "cd ..; git init -q; printf 'home\nlog\n' > .gitignore; echo a | tee ws/f > above; git add -A; git commit -qm first",
    );
    bench.sh("echo b | tee f > ../above; git add ../above; touch ../untracked");
    assert_eq!(bench.entries(json!({})), json!([["f", "unchanged", "modified", false]]));
    assert_eq!(bench.git("show", json!({ "path": "f" }))["content"], "a\n");
    assert!(bench.git("hunks", json!({ "path": "f" }))["patch"].as_str().unwrap().contains("--- a/f\n"));
    assert_eq!(pick(&bench.newest_change(), "added removed"), json!([1, 1]));
    bench.git("stage", json!({ "paths": ["."] }));
    bench.refused("409 staged_outside", "editor::git::commit", json!({ "message": "m", "stage_all": false }));
    bench.git("commit", json!({ "message": "m" }));
    assert_eq!(bench.sh("cd ..; git status --short"), "M  above\n?? untracked\n");
}

#[test]
fn cwd_chooses_a_nested_repository_and_paths_stay_relative_to_the_root() {
    let bench = Bench::new(
        "git init -q lib; cd lib; mkdir sub; echo a > f; git add f; git commit -qm first; echo b > f",
    );
    assert_eq!(
        bench.entries(json!({ "cwd": "lib/sub" })),
        json!([["lib/f", "unchanged", "modified", false]])
    );
    assert_eq!(bench.git("show", json!({ "path": "lib/f" }))["content"], "a\n");
    assert!(
        bench.git("hunks", json!({ "path": "lib/f", "cwd": "lib" }))["patch"]
            .as_str()
            .unwrap()
            .contains("+++ b/lib/f\n")
    );
}

#[test]
fn reading_runs_no_program_that_the_repository_names_and_writes_nothing() {
    let mut bench = Bench::prepare(
        r#"git init -q; echo a | tee f > g; git add -A; git commit -qm first
        printf '#!/bin/sh\necho "$*" >> "$HOME/ran"; cat\n' > ../trap; chmod +x ../trap; cp ../trap .git/hooks/post-index-change
        printf 'f filter=a=b diff=x\ng filter=p\n' > .gitattributes
        for key in core.fsmonitor filter.a=b.clean filter.a=b.smudge filter.p.process diff.x.textconv diff.x.command diff.external; do
            git config $key "$PWD/../trap $key"
        done
        git config filter.a=b.required true; echo b | tee f > g"#,
    );
    let git_files = "find .git -type f | sort | xargs cksum";
    let before = bench.sh(git_files);
    bench.start();
    assert_eq!(bench.git("status", json!({}))["entries"].as_array().unwrap().len(), 3);
    for against in ["worktree", "head"] {
        assert_eq!(bench.git("hunks", json!({ "path": "f", "against": against }))["added"], 1);
    }
    bench.git("show", json!({ "path": "f" }));
    bench.call("editor::find", json!({ "query": "f" }));
    assert_eq!(bench.sh("cat ../home/ran 2> /dev/null || true"), "");
    assert_eq!(bench.sh(git_files), before);
}

#[test]
fn a_save_during_a_stash_is_in_the_file_or_in_the_stash() {
    let bench = Bench::repository("echo end > f");
    let append = |line: &str| {
        bench.call(
            "editor::edit",
            json!({ "path": "f", "edits": [{ "old": "end", "new": format!("{line}\nend") }] }),
        )
    };
    for round in 0..5 {
        append("dirty");
        let saved = std::thread::scope(|scope| {
            let stash = scope.spawn(|| bench.git("stash", json!({ "action": "push" })));
            let lines = (0..).map(|n| format!("line {round}.{n};")).take_while(|_| !stash.is_finished());
            lines.inspect(|line| drop(append(line))).collect::<Vec<_>>()
        });
        let both = bench.sh("cat f; git show stash:f");
        assert!(saved.iter().all(|line| both.contains(line)), "{both}");
    }
}

#[test]
fn conflict_markers_are_not_committed_by_accident() {
    let bench = Bench::repository("echo a > f");
    bench.sh("echo b > f; git stash -q; echo c > f; git commit -qam c");
    assert_eq!(bench.git("stash", json!({ "action": "pop" }))["ok"], false);
    bench.refused("409 unmerged_paths", "editor::git::commit", json!({ "message": "m" }));
    bench.save("f", "resolved\n");
    bench.git("stage", json!({ "paths": ["f"] }));
    assert_eq!(bench.git("commit", json!({ "message": "m" }))["committed"], true);
}

#[test]
fn a_pop_stages_what_was_staged_and_a_refusal_is_its_reason_alone() {
    let bench = Bench::repository("echo a | tee f > g");
    let stash = |action| bench.call("editor::git::stash", json!({ "action": action }));
    bench.sh("echo staged >> f; git add f; echo unstaged >> g");
    stash("push");
    bench.sh("echo new > g");
    let refused = stash("pop");
    let summary = refused["summary"].as_str().unwrap();
    assert!(
        refused["ok"] == false && summary.contains("would be overwritten") && !summary.contains("On branch"),
        "{summary}"
    );
    bench.sh("git reset -q --hard");
    assert_eq!(
        (stash("pop")["ok"].take(), bench.sh("git status --short")),
        (json!(true), "M  f\n M g\n".into())
    );
    stash("push");
    bench.sh("echo other >> f; git commit -qam other");
    assert_eq!(stash("pop")["summary"], "There are conflicts in f. The stash entry is kept.");
}

#[test]
fn a_staged_rename_has_only_its_changed_lines_and_a_merge_says_so() {
    let bench = Bench::repository("seq 20 > f");
    bench.sh("git mv f g; sed -i s/20/x/ g; git add g");
    for against in ["index", "head"] {
        let hunks = bench.call("editor::git::hunks", json!({ "path": "g", "against": against }));
        assert_eq!((&hunks["added"], &hunks["removed"]), (&json!(1), &json!(1)));
    }
    let is_merge = || bench.call("editor::git::status", json!({}))["head"]["is_merge"].take();
    bench.sh("git switch -qc side; git commit -qm side; git switch -q -");
    assert_eq!(is_merge(), false);
    bench.sh("git merge -q --no-ff side -m merge");
    assert_eq!(is_merge(), true);
}
