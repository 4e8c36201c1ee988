//! The editor list, the saved default, and the editors that are not embedded.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, pick, until};

use crate::bench::Bench;

#[test]
fn a_run_that_cannot_use_the_saved_editor_gets_another_and_the_choice_stays() {
    let mut bench = Bench::new("");
    bench.configure("[editors.web]\nurl = 'edit://{path}'");
    let attached = json!({ "run_id": bench.attach("outside").id });
    bench.call("ide::set-default", json!({ "editor_id": "internal_vscode" }));
    let listed = bench.call("ide::list", attached);
    assert_eq!(
        pick(&listed, "editors/0/id editors/0/enabled preferred"),
        json!(["internal_vscode", false, "internal_vscode"])
    );
    assert!(listed["default"].is_string() && listed["default"] != "internal_vscode", "{listed}");

    bench.refused("404 not_found", "ide::set-default", json!({ "editor_id": "ed" }));
    bench.restart();
    assert_eq!(
        pick(&bench.call("ide::list", json!({})), "default preferred"),
        json!(["internal_vscode", "internal_vscode"])
    );
}

#[test]
fn a_desktop_editor_on_the_path_gets_the_runs_worktree_and_each_name_as_one_word() {
    let mut bench = Bench::prepare("echo one > \"it's \\$(x) {line}\"");
    bench.install(
        "zed",
        &format!("printf '%s\\n' \"$@\" > {0}/new; mv {0}/new {0}/argv", bench.scratch.display()),
    );
    bench.install("subl", "exit 4");
    bench.start_with_own_path(&[]);
    let agent = bench.run_on("worktree", "true");
    let opened = bench
        .call("ide::open", agent.run(json!({ "editor_id": "zed", "path": "it's $(x) {line}", "line": 3 })));
    assert_eq!(opened, json!({ "editor_id": "zed", "url": null }));
    let argv = until("the editor", || std::fs::read_to_string(bench.scratch.join("argv")).ok());
    assert_eq!(argv, format!("{0}\n{0}/it's $(x) {{line}}:3\n", agent.root.display()));

    assert!(
        bench
            .refused("409 editor_unavailable", "ide::open", json!({ "editor_id": "subl" }))
            .contains("Sublime Text")
    );
    bench.refused("403 outside_workspace", "ide::open", json!({ "editor_id": "zed", "path": "../argv" }));
    bench.person(&["read", "edit"], None).refused(
        "403 forbidden",
        "ide::open",
        json!({ "editor_id": "zed" }),
    );
}

#[test]
fn a_url_is_filled_with_escaped_names() {
    let bench = Bench::new("");
    bench.configure("[editors.web]\nurl = 'edit://open?file={path}&line={line}'");
    let opened = bench.call("ide::open", json!({ "editor_id": "web", "path": "a&b #c", "line": 2 }));
    assert_eq!(opened["url"], format!("edit://open?file={}/a%26b%20%23c&line=2", bench.root.display()));
}
