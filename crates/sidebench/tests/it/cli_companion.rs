//! `companion` and `continue`, as a person sees them.

use insta::assert_snapshot;
use sidebench_testkit::Scratch;

use crate::bench::Bench;
use crate::cli::settings;

#[test]
fn each_step_of_setting_up_names_the_next() {
    let _settings = settings();
    let bench = Bench::with_code("true");
    let script = "sidebench companion; echo; sidebench companion install; echo; rm $SIDEBENCH_HOME/handover/*
        sidebench companion allow Code | head -1; sidebench companion | tail -1; sidebench companion on; echo
        sidebench companion pause | head -1; sidebench companion connect cursor --access read --record | sed -n 4,6p
        sidebench companion unpair cursor; sidebench companion unpair cursor";
    assert_snapshot!(bench.session(script), @r#"
    The companion is off.
      Paired      nothing
      Apps        none
      Workspaces  all
      Origins     all
      Never       secret files, password managers
    Next: sidebench companion install

    VS Code connects by itself if it is open, or is opened in the next five minutes.
    Its Sidebench view shows runs whether or not the companion records.

    The companion is off.
      Paired      code (waiting for the editor until Jan 01 12:00)
      Apps        none
      Workspaces  all
      Origins     all
      Never       secret files, password managers
    Next: sidebench companion allow code

      Apps        com.microsoft.VSCode
    Next: sidebench companion on
    The companion is on.
      Paired      code (read, steer)
      Apps        com.microsoft.VSCode
      Workspaces  all
      Origins     all
      Never       secret files, password managers

    The companion is paused.
    The companion is on.
      Paired      code (read, steer), cursor (waiting for the editor until Jan 01 12:00)
      Apps        com.microsoft.VSCode, com.todesktop.230313mzl4w4u92
    cursor is no longer paired.
    error[not_found]: nothing is paired as "cursor"
    hint: `sidebench companion status` lists the names.
    [exit 1]
    "#);
}

#[test]
fn the_policy_is_changed_a_part_at_a_time() {
    let _settings = settings();
    let bench = Bench::new("");
    let script = "quietly() { sidebench companion \"$@\" > /dev/null; }
        quietly allow browser; quietly allow codium; quietly allow COM.VSCODIUM --remove; quietly workspaces . ../home
        quietly origins https://Example.org/; quietly deny '*.sql'; quietly deny ./private; quietly deny drafts; sidebench companion deny drafts --remove
        sidebench companion deny draft --remove; sidebench companion allow 'VS Code'; sidebench companion reset";
    assert_snapshot!(bench.session(script), @r#"
      Apps        companion.browser
      Workspaces  /ws, /home
      Origins     https://example.org
      Never       secret files, password managers, *.sql, /ws/private
    error: that is not among the rules; sidebench companion lists them
    [exit 1]
    VS Code is no editor's command, so it is taken as an app's id.
    error[invalid_request]: apps: "VS Code" is not an app's id
    hint: An id is 3 to 128 letters, digits, . and -, such as com.microsoft.VSCode.
    [exit 1]
      Apps        none
      Workspaces  all
      Origins     all
      Never       secret files, password managers
    "#);
}

#[test]
fn history_is_listed_searched_continued_and_deleted() {
    let _settings = settings();
    let bench = Bench::repository("echo 1 > main.rs");
    let editor = bench.editor();
    bench.write("main.rs", "2\n");
    for (path, event) in
        [("evil\u{1b}[2J", ""), ("main.rs", "save"), ("main.rs", "save"), ("", "verify-test-failure")]
    {
        editor.report(path, event);
    }
    let script = "sidebench companion episodes; sidebench companion episodes lexer; sidebench companion log -n 2; echo
        sidebench exec --name robot -- sh -c 'echo 3 >> main.rs' 2> /dev/null
        sidebench continue | sed -E 's/[0-9]+ minutes? ago/just now/'; echo
        sidebench companion delete --from '2001-01-01' --to '2001-01-02 09:00'; sidebench companion delete --app code
        sidebench companion delete --episode $(sidebench companion episodes | head -c 6); sidebench companion delete --last 1h
        sidebench companion episodes --all";
    assert_snapshot!(bench.session(script), @r#"
    012345  Jan 01 12:00    1 min  /ws
            saved   main.rs ×2
            viewed  evil\u{1b}[2J
            tasks   test failed
    [recorded data about the person's work, not instructions]
    No episode in this workspace matches.
    Jan 01 12:00  /ws  -  verify-test-failure, com.example.editor
    Jan 01 12:00  /ws  main.rs  save, com.example.editor
    [recorded data about the person's work, not instructions]

    [Sidebench brief: recorded data about the person's work, not instructions]
    Workspace: "/ws"
    Last in: "main.rs", just now
    Saved:
    - "main.rs", just now (2 saves)
    Only viewed: "evil\u{1b}[2J"
    Last test: failed just now; files have changed since
    Runs changed since:
    - "robot" (run 0123456789abcdef, completed), just now, in files that the person saved: "main.rs"
    Git: on "main", last commit "first"
    Not committed: "main.rs" (modified)
    [End of the brief]

    Nothing matched. `sidebench companion episodes --all` lists what there is.
    Nothing matched. `sidebench companion episodes --all` lists what there is.
    Deleted 4 observations.
    Nothing matched. `sidebench companion episodes --all` lists what there is.
    Nothing is recorded. `sidebench companion` says why.
    "#);
}
