//! What stops an apply beyond a plain conflict, and how conflicts are settled.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;
use crate::puppet::Puppet;

const LINES: &str = "seq 9 | tee f g > h";

impl Puppet<'_> {
    fn apply(&self, more: Value) -> Value {
        self.bench.call("runs::apply", self.run(more))
    }

    /// Each file of a preview, with its conflict or else its kind.
    fn preview(&self) -> String {
        let word = |file: &Value| {
            format!(
                "{} {}",
                file["path"],
                file.get("reason").filter(|it| !it.is_null()).unwrap_or(&file["kind"])
            )
        };
        let files = self.apply(json!({ "dry_run": true }))["files"].take();
        Vec::from_iter(files.as_array().unwrap().iter().map(word)).join(", ").replace('"', "")
    }
}

#[test]
fn touching_changes_ask_and_each_kind_of_settlement_counts_as_applied() {
    let bench = Bench::repository(&format!("{LINES}; seq 9 > i"));
    let agent = bench.run_on("worktree", "sed -i s/2/run/ f g h i");
    bench.sh("sed -i s/3/mine/ f; sed -i s/2/mine/ g h i; sed -i 's/$/\\r/' i");
    assert_eq!(agent.preview(), "f touching, g same_lines, h same_lines, i same_lines");
    let files = agent.apply(json!({ "texts": true, "paths": ["f"] }))["files"].take();
    assert!(files[0]["joined_patch"].as_str().unwrap().contains("-2\n+run\n mine\n"), "{files}");
    assert_eq!(
        pick(&files[0]["sides"], "base workspace run"),
        json!([bench.sh("seq 9"), bench.text("f"), agent.text("f")])
    );
    bench.refused(
        "400 invalid_request",
        "runs::apply",
        agent.run(json!({ "settlements": [{ "path": "x", "keep": "run" }] })),
    );

    let settlements = json!([{ "path": "g", "keep": "workspace" }, { "path": "h", "keep": "run" }, { "path": "i", "content": "both\n" }]);
    assert_eq!(agent.apply(json!({ "settlements": settlements }))["applied"], false);
    assert_eq!(agent.apply(json!({ "settlements": settlements, "join": true }))["applied"], true);
    assert_eq!(bench.sh("head -qn3 f g h i | tr '\\r\\n' 'r '"), "1 run mine 1 mine 3 1 run 3 bothr ");
    assert_eq!(
        (agent.preview(), &bench.details(&agent.id)["worktree"]["to_apply"]),
        (String::new(), &json!(0))
    );
    bench.undo(&agent.id);
    assert_eq!(agent.preview(), "f touching, h same_lines, i same_lines");
}

#[test]
fn an_apply_that_differs_from_its_preview_is_refused() {
    let bench = Bench::repository(LINES);
    let agent = bench.run_on("worktree", "sed -i s/2/run/ f g");
    let stamps = || each(&agent.apply(json!({ "dry_run": true }))["files"], "stamp");
    for (folder, script) in [
        (&agent.root, "echo more >> h"),
        (&bench.root, "echo mine >> f"),
        (&agent.root, "seq 9 > g"),
        (&bench.root, "git switch -qc other"),
    ] {
        let expected = stamps();
        bench.sh_in(folder, script);
        bench.refused("409 stale", "runs::apply", agent.run(json!({ "expected_stamps": expected })));
    }
    assert_eq!(agent.apply(json!({ "expected_stamps": stamps() }))["applied"], true);
}

#[test]
fn a_reset_of_my_uncommitted_work_is_a_conflict_and_an_edit_of_it_is_not() {
    for (script, expected) in [
        (
            "git checkout -q -- .; git clean -fdq",
            "f reset_by_run, g reset_by_run, h reset_by_run, notes reset_by_run",
        ),
        ("git checkout -q f; echo feature >> f", "f reset_by_run"),
        ("git show HEAD:f > f", "f reset_by_run"),
        ("git stash -qu; git stash pop -q; sed -i s/2/run/ f", "f modified"),
        ("sed -i s/mine/better/ f; git stash -q; git stash pop -q", "f modified"),
        ("sed s/mine/better/ f | diff -u f - | sed '2s/ -/ f/' | git apply -p0", "f modified"),
        ("sed -i s/mine/better/ f; rm notes", "f modified, notes deleted"),
    ] {
        let bench = Bench::repository(LINES);
        bench.sh("echo mine | tee notes >> f; sed -i 5d g; rm h");
        assert_eq!(bench.run_on("worktree", script).preview(), expected, "{script}");
    }
    let bench = Bench::repository(LINES);
    bench.sh("git mv f moved; chmod +x g");
    let preview = bench.run_on("worktree", "git checkout -q -- .; git clean -fdq").preview();
    assert!(preview.starts_with("f reset_by_run, g reset_by_run"), "{preview}");

    let bench = Bench::repository(LINES);
    bench.configure("trace = false");
    bench.sh("echo mine >> f");
    let agent = bench.run_on("worktree", "git checkout -q f; sed -i s/2/run/ f");
    let file = agent.apply(json!({ "texts": true }))["files"][0].take();
    assert_eq!(pick(&file, "reason sides/base"), json!(["reset_by_run", bench.sh("seq 9")]));
}

#[test]
fn git_conflicts_are_refused_and_markers_that_git_did_not_write_are_not() {
    let bench = Bench::repository(LINES);
    bench.sh("git switch -qc other; sed -i s/2/other/ f; git commit -qam other; git switch -q -; sed -i s/2/main/ f; git commit -qam main");
    let mut agent = bench.run_on("worktree", "git merge -q other || true; echo '<<<<<<< fixture' >> g");
    assert_eq!(agent.preview(), "f unresolved, g modified");
    for (script, expected) in [
        ("git commit -qam merged; git reset -q --hard", "f unresolved, g modified"),
        ("sed -i '/^[<=>]/d' f", "f modified, g modified"),
    ] {
        agent.resume(json!({ "prompt": "Go on." }));
        agent.shell(script);
        agent.finish();
        assert_eq!(agent.preview(), expected);
    }
}

#[test]
fn a_file_that_git_would_not_merge_is_a_conflict_only_if_both_changed_it() {
    let bench = Bench::repository(&format!(
        "{LINES}; printf 'f merge=binary\\ng -merge\\nh -merge\\n' > .gitattributes"
    ));
    let agent = bench.run_on("worktree", "sed -i s/2/run/ f g h");
    bench.sh("sed -i s/8/mine/ f g");
    assert_eq!(agent.preview(), "f merge_attribute, g merge_attribute, h modified");
}

#[test]
fn on_another_branch_the_command_needs_a_yes() {
    let bench = Bench::repository(LINES);
    bench.sh("git branch -m first");
    let agent = bench.run_on("worktree", "echo new > new");
    bench.sh("git switch -qc second");
    assert_eq!(
        agent.apply(json!({ "dry_run": true }))["branch_change"],
        json!({ "from": "first", "to": "second" })
    );
    let said = bench.session("sidebench apply; test -e new || echo absent");
    assert!(
        said.contains("the branch first") && said.contains("add --yes") && said.contains("absent"),
        "{said}"
    );
}

#[test]
fn an_apply_that_a_kill_cut_off_is_finished_as_the_runs() {
    let mut bench = Bench::prepare("git init -q; echo one > f; git add f; git commit -qm first");
    bench.configure("max_file_bytes = 1000");
    bench.start();
    let run = bench
        .run_on(
            "worktree",
            "for n in $(seq 100 250); do echo $n > $n; done; seq 1000 > large; echo KEY > z.pem",
        )
        .id
        .clone();
    let mut applying = bench
        .command(crate::bench::BINARY)
        .args(["apply", "--yes"])
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    until("the first file", || bench.root.join("100").exists().then_some(()));
    bench.kill();
    applying.wait().unwrap();
    bench.start();
    bench.changes();
    assert_eq!((bench.text("z.pem"), bench.text("large")), ("KEY\n".into(), bench.sh("seq 1000")));
    assert_eq!(bench.details(&run)["worktree"]["to_apply"], 0);
    assert_eq!((&bench.undo(&run)["complete"], bench.sh("ls")), (&json!(true), "f\n".into()));
}

#[test]
fn the_review_has_all_that_would_land_with_its_authors() {
    let bench = Bench::repository(LINES);
    bench.sh("git switch -qc other; echo theirs >> h; git commit -qam other; git switch -q -");
    let agent = bench.run_on("worktree", "git merge -q other; sed -i s/2/run/ f");
    bench.call(
        "editor::save",
        json!({ "root": agent.root, "path": "f", "content": agent.text("f") + "mine\n" }),
    );
    bench.sh_in(&agent.root, "echo outside >> g");
    let files = bench.call("journal::diff", agent.run(json!({})))["files"].take();
    let kinds = |it: &Value| each(&it["authors"], "kind");
    assert_eq!(each(&files, "path"), json!(["f", "g", "h"]));
    assert_eq!(
        [kinds(&files[0]["hunks"][0]), kinds(&files[0]["hunks"][1]), kinds(&files[1])],
        [json!(["run"]), json!(["person"]), json!(["outside"])]
    );
    assert_eq!(each(&files[2]["authors"], "name"), json!(["git"]));
    assert!(files[2]["patch"].as_str().unwrap().ends_with("+theirs\n"));

    bench.call("journal::undo", agent.run(json!({ "hunk_ids": [files[1]["hunks"][0]["id"]] })));
    bench.undo(&agent.id);
    assert_eq!(
        (agent.preview(), agent.text("f")),
        ("f modified, h modified".into(), bench.sh("seq 9; echo mine"))
    );
}

#[test]
fn work_that_git_or_an_undo_takes_out_of_the_workspace_is_left_to_apply_again() {
    for (taking_out, bringing_back) in [("git stash -q", "git stash pop -q"), ("git checkout -q f", "")] {
        let bench = Bench::repository(LINES);
        let mut agent = bench.run_on("worktree", "sed -i s/2/first/ f");
        agent.apply(json!({}));
        bench.sh("git commit -qam applied");
        agent.resume(json!({ "prompt": "More." }));
        agent.shell("sed -i 's/first/second/; s/8/&\\nnew/' f");
        agent.finish();
        agent.apply(json!({}));
        bench.sh(taking_out);
        assert_eq!(agent.preview(), "f modified", "{taking_out}");
        if bringing_back.is_empty() {
            agent.apply(json!({}));
        }
        bench.sh(bringing_back);
        assert_eq!((agent.preview(), bench.text("f")), (String::new(), agent.text("f")));
    }

    let bench = Bench::repository(LINES);
    let [first, second] = [(); 2].map(|()| bench.run_on("worktree", "sed -i s/2/same/ f; echo same > new"));
    first.apply(json!({}));
    second.apply(json!({}));
    bench.undo(&first.id);
    assert_eq!(second.preview(), "f modified, new created");
    bench.replace("f", "2", "mine");
    second.apply(json!({ "settlements": [{ "path": "f", "keep": "workspace" }] }));
    first.apply(json!({ "settlements": [{ "path": "f", "keep": "workspace" }] }));
    assert_eq!([first.preview(), second.preview()], ["", ""]);
}

#[test]
fn what_is_applied_again_after_git_took_it_away_is_undone_as_one() {
    for taking_out in ["git stash -qu", "git checkout -q f; git clean -fdq"] {
        let bench = Bench::repository(LINES);
        let mut agent = bench.run_on("worktree", "sed -i 2anew f; echo new > new");
        agent.apply(json!({}));
        bench.sh(taking_out);
        agent.resume(json!({ "prompt": "More." }));
        agent.shell("sed -i 8amore f");
        agent.finish();
        agent.apply(json!({}));
        let undone = bench.undo(&agent.id);
        assert_eq!(
            (&undone["complete"], bench.sh("git status --porcelain")),
            (&json!(true), String::new()),
            "{undone}"
        );
    }
}
