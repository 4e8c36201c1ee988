//! Applying, discarding and choosing an editor from the command line.

use insta::assert_snapshot;
use sidebench_testkit::Scratch;

use crate::bench::Bench;
use crate::cli::settings;

#[test]
fn apply_previews_refuses_a_conflict_and_says_how_to_take_it_back() {
    let bench = Bench::repository("printf 'a\\nb\\nc\\n' > f");
    let _settings = settings();
    let agent = bench.run_on("worktree", "sed -i s/a/A/ f; echo new > g");
    let script = format!(
        "sidebench runs; sidebench discard {0}
        sed -i s/a/mine/ f; sidebench apply --yes
        printf 'a\\nb\\nmine\\n' > f; sidebench apply --dry-run; sidebench apply --yes
        sidebench discard {0}; sidebench runs; sidebench apply; cat f",
        agent.id
    );
    assert_snapshot!(bench.session(&script), @r"
    012345  Jan 01 12:00  completed    agent0  Work.  2 files  [worktree, to apply]
    error[unapplied_work]: it has changes that have not been applied: f; g
    hint: Apply them first. Or force the discard, which loses it.
    [exit 1]
    Run 012345: Work.
    f  conflict: both changed the same lines
    @@ -1,3 +1,3 @@
    -mine
    +A
     b
     c
    Nothing was written. Settle a file with --keep-mine or --take-theirs, by editing either side, or in the page. --path applies only other files.
    [exit 1]
    Run 012345: Work.
    f  modified, merged with the workspace's changes
    @@ -1,3 +1,3 @@
    -a
    +A
     b
     mine
    g  created
    @@ -0,0 +1 @@
    +new
    Run 012345: Work.
    f  modified, merged with the workspace's changes
    g  created
    Take it back with `sidebench undo 012345`, or remove the worktree with `sidebench discard 012345`.
    Run 012345 is discarded. Its transcript stays.
    012345  Jan 01 12:00  completed    agent0  Work.  2 files  [worktree, discarded]
    error: no run here has changes to apply; start one with `sidebench run --executor worktree`
    [exit 1]
    A
    b
    mine
    ");
}

#[test]
fn executors_are_listed_and_a_missing_transport_is_named() {
    let mut bench = Bench::prepare("mkdir ../empty");
    let _settings = settings();
    bench.configure(
        "[executors.box]\ntype = 'docker'\nimage = 'node:22'\n[editors.web]\nurl = 'edit://{path}:{line}'",
    );
    bench.wrapper = vec!["env".into(), format!("PATH={}/empty", bench.scratch.display())];
    bench.start();
    let script = "sidebench executors; sidebench executors check box; sidebench executors check bx
        sidebench ide default Web; sidebench ide; sidebench ide open --no-browser 'a b:7:12'";
    assert_snapshot!(bench.session(script), @r#"
    local     In the workspace itself
    worktree  In a copy of the workspace on this machine
    box       In a new container of node:22
    Choose one with `sidebench run --executor NAME`. Add others in config.toml, as [executors.NAME].
    Runs cannot start on box: the executor box needs docker, which is not on the daemon's PATH
    Install docker, and restart Sidebench.
    [exit 1]
    error[not_found]: there is no executor "bx"
    hint: There are: local, worktree, box. Others are named in config.toml.
    [exit 1]
    The default editor is web.
    internal_vscode  Embedded VS Code  not installed
    web              web  the default here
    edit:///ws/a%20b:7
    "#);
}

#[test]
fn discard_never_chooses_between_runs() {
    let bench = Bench::repository("echo a > f");
    let older = bench.run_on("worktree", "echo work > f");
    let newer = bench.run_on("worktree", "true");
    let said = bench.session("sidebench discard Work. --force");
    assert!(said.contains("could be") && said.ends_with("[exit 1]\n"), "{said}");
    assert!(older.root.exists() && newer.root.exists());
}
