//! The command line, as a person sees it.

use insta::assert_snapshot;
use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch};

use crate::bench::{BINARY, Bench};

impl Bench {
    /// Runs a script in which `sidebench` is the binary, and gives all that it printed, without what varies.
    pub(crate) fn session(&self, script: &str) -> String {
        let output = self
            .sh(&format!("exec 2>&1; sidebench() {{ '{BINARY}' \"$@\" || echo \"[exit $?]\"; }}\n{script}"));
        output.replace(self.scratch.to_str().unwrap(), "")
    }
}

pub(crate) fn settings() -> impl Drop {
    let mut settings = insta::Settings::clone_current();
    for (pattern, stand_in) in [
        (r"-L \d+:127.0.0.1:\d+", "-L PORT:127.0.0.1:PORT"),
        (r"127.0.0.1:\d+", "127.0.0.1:PORT"),
        (r"process \d+", "process PID"),
        (r"root=[^#]+#code=\w+", "root=ROOT#code=CODE"),
        (r"sbc?_\w+", "TOKEN"),
        (r"\b[0-9a-f]{16}\b", "0123456789abcdef"),
        (r"\b[0-9a-f]{6}\b", "012345"),
        (r"\w{3} \d\d (\d{4} )?\d\d:\d\d", "Jan 01 12:00"),
        (r"Sidebench \d\S+", "Sidebench VERSION"),
    ] {
        settings.add_filter(pattern, stand_in);
    }
    settings.bind_to_scope()
}

#[test]
fn open_starts_the_daemon_and_stop_ends_it() {
    let _settings = settings();
    let bench = Bench::prepare("git init -q; mkdir sub");
    assert_snapshot!(bench.session("cd sub; sidebench stop; sidebench open --no-browser; sidebench stop; sidebench open nowhere"), @r#"
    Sidebench is not running.
    Sidebench has /ws open.

      http://127.0.0.1:PORT/?root=ROOT#code=CODE

    The link works once. `sidebench doctor` says how to bring in your agents.
    The daemon keeps running until `sidebench stop`.
    Sidebench has stopped.
    error[not_found]: nowhere does not exist
    hint: Check the path.
    [exit 1]
    "#);
    assert!(!bench.home.join("daemon.json").exists());
}

#[test]
fn open_hands_the_browser_a_link_that_works_once() {
    let bench = Bench::new(
        r#"printf '#!/bin/sh\necho "$1" > ../link.new; mv ../link.new ../link\n' > ../browser; chmod +x ../browser"#,
    );
    bench.session("export BROWSER=../browser; sidebench open .");
    let link =
        sidebench_testkit::until("the browser", || std::fs::read_to_string(bench.scratch.join("link")).ok());
    // Other users can read the browser's arguments, and not the file that they name.
    assert_eq!(bench.sh(&format!("ls -l {} | cut -c 1-10", link.trim())), "-rw-------\n");
    let page = std::fs::read_to_string(link.trim()).unwrap();
    let code = page.split_once("#code=").unwrap().1.split('"').next().unwrap();
    assert!(!link.contains(code));
    let body = json!({ "code": code }).to_string();
    let login = || bench.post("/login", &[("authorization", "")], body.as_bytes());
    bench.caller(&login().1["token"], &json!("")).call("tokens::list", json!({}));
    assert_eq!(login().0, 401);
}

#[test]
fn in_a_remote_login_open_prints_the_forward() {
    let _settings = settings();
    let bench = Bench::new("");
    assert_snapshot!(bench.session("export USER=dev SSH_CONNECTION='127.0.0.2 50000 127.0.0.3 2222'; sidebench open"), @r#"
    Sidebench has /ws open.

    On your own machine, run

      ssh -L PORT:127.0.0.1:PORT -N -p 2222 dev@127.0.0.3

    and then open

      http://127.0.0.1:PORT/?root=ROOT#code=CODE

    The link works once. `sidebench doctor` says how to bring in your agents.
    The daemon keeps running until `sidebench stop`.
    "#);
}

#[test]
fn status_shows_a_settings_mistake() {
    let _settings = settings();
    let bench = Bench::new("");
    bench.configure("find_limit = 0");
    assert_snapshot!(bench.session("sidebench status"), @r"
    In /ws
    No run is at work, and nothing needs you.

    Sidebench VERSION at http://127.0.0.1:PORT (process PID)
    Settings not in force: config.toml, line 1 (`find_limit = 0`): expected a whole number above 0
      /ws  watching
    ");
}

#[test]
fn find_and_search_print_paths_from_the_current_folder() {
    let bench = Bench::new(r"mkdir src; printf 'one\nneedle\nthree\n' > src/main.rs; echo Needle > notes.md");
    let script = "cd src; sidebench find m; sidebench search -i -C1 needle; sidebench search absent; sidebench search 'f('; cd ../../home; sidebench find x";
    assert_snapshot!(bench.session(script), @r"
    ../notes.md
    main.rs
    ../notes.md:1:Needle
    main.rs-1-one
    main.rs:2:needle
    main.rs-3-three
    No line matches.
    [exit 1]
    error[invalid_request]: the pattern is not a regular expression that one line can match: regex parse error:
        f(
         ^
    error: unclosed group
    hint: Escape special characters with a backslash, or search for plain text.
    [exit 1]
    error[root_required]: /home is in no open workspace and no git repository
    hint: Run `sidebench open` in the project's folder, then try again.
    [exit 1]
    ");
    let found: Value =
        serde_json::from_str(&bench.session("sidebench search --json -g '*.md' -iF needle")).unwrap();
    assert_eq!(found["files"], json!([{ "path": "notes.md", "hits": [{ "line": 1, "text": "Needle" }] }]));
}

#[test]
fn text_from_files_cannot_drive_the_terminal() {
    let bench = Bench::new("");
    bench.write("name\x1b[2J", "needle \x1b]0;title\x07 \u{9b}31m \u{202e}\rend\n");
    let script = r#"sidebench search needle; sidebench find name; sidebench call editor::read '{"path": "x\u001b[1m"}'"#;
    assert_snapshot!(bench.session(script), @r"
    name\u{1b}[2J:1:needle \u{1b}]0;title\u{7} \u{9b}31m \u{202e}\rend
    name\u{1b}[2J
    error[not_found]: x\u{1b}[1m does not exist
    hint: Check the path.
    [exit 1]
    ");
    let json = bench.session("sidebench search --json needle");
    assert!(json.is_ascii() && serde_json::from_str::<Value>(&json).unwrap()["total"] == 1);
    assert!(bench.session("export CLICOLOR_FORCE=1; sidebench search needle").contains("\x1b[33mneedle"));
    assert!(!bench.session("export CLICOLOR_FORCE=1 NO_COLOR=1; sidebench search needle").contains('\x1b'));
}

#[test]
fn tokens_are_made_listed_and_revoked_by_a_prefix() {
    let _settings = settings();
    let bench = Bench::new("");
    let script = "sidebench token create bot --root .; sidebench token create x --scopes read,write; sidebench token list
        sidebench token revoke $(sidebench token list | grep bot | cut -c1-6); sidebench token revoke zz";
    assert_snapshot!(bench.session(script), @r#"
    Token 0123456789abcdef is shown only now. MCP over HTTP is at http://127.0.0.1:PORT/mcp.
    TOKEN
    error[invalid_request]: unknown variant `write`, expected one of `read`, `edit`, `host`, `steer`, `launch`, `admin`
    hint: See sidebench --help.
    [exit 1]
    ID                NAME   KIND    SCOPES                             WORKSPACE
    owner             owner  person  read,edit,host,steer,launch,admin  all
    0123456789abcdef  bot    agent   read,edit                          /ws
    Revoked 0123456789abcdef.
    error[not_found]: no token's id starts with "zz"
    hint: sidebench token list shows them.
    [exit 1]
    "#);
}

#[test]
fn inside_a_run_the_cli_is_the_run_and_starts_no_daemon() {
    let mut bench = Bench::new("");
    let export = format!("export SIDEBENCH_TOKEN={}", bench.attach("agent").token);
    let script = format!(
        r#"{export}; echo '{{"path": "f"}}' | sidebench call editor::create -; sidebench token list; sidebench stop"#
    );
    assert_snapshot!(bench.session(&script), @r#"
    {
      "path": "f",
      "kind": "file",
      "created": true
    }
    error[forbidden]: tokens::list needs the admin scope, which this token lacks
    hint: Ask the person to do it, or to make a token with that scope: sidebench token create.
    [exit 1]
    error[forbidden]: daemon::stop needs the admin scope, which this token lacks
    hint: Ask the person to do it, or to make a token with that scope: sidebench token create.
    [exit 1]
    "#);
    assert_eq!(bench.changes(), ["created f by agent"]);
    bench.kill();
    assert_snapshot!(bench.session(&format!("{export}; sidebench status")), @r#"
    error[unavailable]: the daemon is not running
    hint: Ask the person to run sidebench open.
    [exit 1]
    "#);
}

#[test]
fn call_explains_its_mistakes_and_completions_need_no_daemon() {
    let bench = Bench::prepare("");
    assert_snapshot!(bench.session("sidebench call editor::raed; sidebench call editor::read '{path: f}'"), @r#"
    error[not_found]: there is no operation editor::raed
    hint: sidebench call, by itself, lists them.
    [exit 1]
    error[invalid_request]: the request is not valid JSON: key must be a string at line 1 column 2
    hint: Quote it for the shell, as in '{"path": "README.md"}'.
    [exit 1]
    "#);
    assert!(bench.session("sidebench call").contains("editor::git::undo-commit"));
    assert!(bench.session("sidebench completions bash").contains("complete -F"));
    assert!(!bench.home.join("daemon.json").exists());
}

#[test]
fn the_readmes_tour_by_timing() {
    let _settings = settings();
    let bench = Bench::untraced(r"printf 'apples\nbread\ncheese\n' > list.txt");
    let script = "sidebench exec --name robot -- sh -c 'sed s/apples/APPLES/ list.txt > new; echo dates >> new; mv new list.txt'
        printf 'APPLES\\nrye bread\\ncheese\\ndates\\n' > list.txt; sidebench saved list.txt
        sidebench log; sidebench blame list.txt; sidebench diff; sidebench undo robot; sidebench undo --include-inferred
        cat list.txt; sidebench undo --redo --dry-run; sidebench undo nobody";
    assert_snapshot!(bench.session(script), @r#"
    2  Jan 01 12:00  you              modified  list.txt  +1 -1  by the editor's report
    1  Jan 01 12:00  robot? (012345)  modified  list.txt  +2 -1  by timing
    1 robot? (012345) Jan 01 12:00 1| APPLES
    2 you             Jan 01 12:00 2| rye bread
                                   3| cheese
    1 robot? (012345) Jan 01 12:00 4| dates
    Run 012345: robot
    # list.txt: credited by timing
    diff --git a/list.txt b/list.txt
    --- a/list.txt
    +++ b/list.txt
    @@ -1,3 +1,4 @@ hunk 1.0; hunk 1.1
    -apples
    +APPLES
     rye bread
     cheese
    +dates
    Run 012345: robot
    list.txt  kept
      It is credited by timing alone, and might be your own work. --include-inferred undoes it.
    Nothing was changed.
    [exit 1]
    Run 012345: robot
    list.txt  reverted
    @@ -1,4 +1,3 @@
    -APPLES
    +apples
     rye bread
     cheese
    -dates
    To take this back: sidebench undo --redo 0123456789abcdef
    apples
    rye bread
    cheese
    list.txt  reverted
    @@ -1,3 +1,4 @@
    -apples
    +APPLES
     rye bread
     cheese
    +dates
    error[not_found]: no run has a title, agent or id that starts with "nobody"
    hint: sidebench runs lists them.
    [exit 1]
    "#);
}
