//! Exact authorship: what a tracer sees, and that it never breaks the command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};

/// Lets a script go past a `read`, and waits for its next line of output.
fn step(shell: &mut Child) {
    writeln!(shell.stdin.as_ref().unwrap()).unwrap();
    let mut line = String::new();
    BufReader::new(shell.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ok\n");
}

fn credit(change: &Value) -> Value {
    pick(change, "path author/name certainty")
}

#[test]
fn every_way_of_writing_is_exact_and_is_undone_unasked() {
    let cases: &[(&str, &[&str])] = &[
        ("echo new > f", &["modified f"]),
        ("echo more >> f", &["modified f"]),
        ("echo x 1<> f", &["modified f"]),
        (": > f", &["modified f"]),
        ("sed -i s/old/new/ f", &["modified f"]),
        ("truncate -s 1 f", &["modified f"]),
        ("perl -e 'truncate q(f), 1'", &["modified f"]),
        ("chmod +x f", &["modified f"]),
        ("echo new > ../new; mv ../new f", &["modified f"]),
        ("echo new > link", &["modified f"]),
        ("cd dir; echo new > ../f", &["modified f"]),
        ("ln -s $PWD ../alias; echo new > ../alias/f; rm ../alias", &["modified f"]),
        ("exec 7< dir; echo new > /proc/self/fd/7/g", &["modified dir/g"]),
        ("exec 7< f; echo new > /dev/fd/7", &["modified f"]),
        ("exec 7> new; mv new newer; echo new >&7", &["created newer"]),
        ("cp f 'a b'", &["created a b"]),
        ("touch empty", &["created empty"]),
        ("ln -s f other", &["created other"]),
        ("mkdir -p a/b/c; echo new > a/b/c/d", &["created a/b/c/d"]),
        ("mkdir t; tar c dir | tar x -C t", &["created t/dir/g"]),
        ("ln -s f other; touch -h -m other", &["created other"]),
        ("rm f", &["deleted f"]),
        ("mv f ../away", &["deleted f"]),
        ("rm f; mkdir f; rmdir f", &["deleted f"]),
        ("mkdir d; rmdir d; mkdir d; echo new > d/f", &["created d/f"]),
        ("rm -r dir", &["deleted dir/g"]),
        ("mv f moved", &["moved moved from f"]),
        ("mv dir folder", &["moved folder/g from dir/g"]),
        ("mkdir ignored; echo x > ignored/x; cat f > /dev/null", &[]),
    ];
    for (script, expected) in cases {
        let bench =
            Bench::new("echo old > f; mkdir dir; echo g > dir/g; ln -s f link; echo ignored > .gitignore");
        let listing = || bench.sh("find . -path ./ignored -prune -o ! -type d -printf '%p %m %s\n' | sort");
        let before = listing();
        let run = bench.exec(script);
        let mut changes = bench.changes();
        // A loaded machine may record a temporary file, or one that is about to be renamed.
        changes.retain(|change| !change.starts_with("deleted") || !change.contains(" sed"));
        let expected = Vec::from_iter(expected.iter().map(|change| format!("{change} by sh")));
        assert_eq!(changes, expected, "{script}");
        assert_eq!(bench.call("journal::undo", json!({ "run_id": run }))["complete"], true, "{script}");
        assert_eq!(listing(), before, "{script}");
    }
}

#[test]
fn what_it_did_not_write_is_someone_else_s() {
    let bench = Bench::new("echo old > read; echo old > opened");
    let attempts = "cat read; : >> opened; rm missing; echo x > nowhere/f; mv missing moved; ln -s x read";
    let shell = bench.spawn("shell", &format!("({attempts}) > /dev/null 2>&1; echo ready; cat"));
    bench.sh("mkdir nowhere; for f in read opened missing nowhere/f moved; do echo mine > $f; done");
    shell.wait_with_output().unwrap();
    let changes = bench.call("editor::changes", json!({}));
    let authors = each(&each(&changes["changes"], "author"), "name");
    assert_eq!(authors, json!(vec!["outside"; 5]));
    assert_eq!(pick(&bench.newest_run(), "attribution attribution_note files"), json!(["traced", null, []]));
}

#[test]
fn a_save_just_before_or_after_its_write_is_a_change_of_its_own() {
    let bench = Bench::new("echo old > f");
    let mut shell = bench.spawn("shell", "echo ready; read _; echo theirs > f; echo ok; cat");
    bench.write("f", "mine\n");
    step(&mut shell);
    bench.call("journal::blame", json!({ "path": "f" }));
    bench.sh("echo later >> f");
    shell.wait_with_output().unwrap();
    assert_eq!(bench.blame("f"), "shell outside");
    bench.call("journal::undo", json!({ "run_id": bench.newest_run()["id"] }));
    assert_eq!(bench.text("f"), "mine\nlater\n");
}

#[test]
fn a_file_that_it_was_started_with_is_its_own() {
    let bench = Bench::new("");
    bench.sh(&format!("'{BINARY}' exec echo made > f; '{BINARY}' exec sh -c 'echo more >&5' 5>> f"));
    assert_eq!(bench.blame("f"), "echo sh");
    let run = |name| format!("'{BINARY}' exec --name {name} echo {name}");
    bench.sh(&format!("(echo before; {}; {}) > g", run("one"), run("two")));
    assert_eq!(bench.blame("g"), "outside one two");
}

#[test]
fn a_move_and_an_edit_in_one_go_are_undone() {
    for script in [
        "mv f z; echo x >> z",
        "echo x >> f; mv f z",
        "mv f backup; sed s/old/new/ backup > f",
        "mv dir other; echo x >> other/g",
        "echo x >> dir/g; mv dir other",
        "exec 3>> dir/g; echo x >&3; mv dir other; echo y >&3",
    ] {
        let bench = Bench::new("echo old > f; mkdir dir; echo g > dir/g; sleep 0.05");
        let undone = bench.call("journal::undo", json!({ "run_id": bench.exec(script) }));
        let files = bench.sh("grep -r . * | sort");
        assert_eq!((&undone["complete"], files.as_str()), (&json!(true), "dir/g:g\nf:old\n"), "{script}");
    }
}

#[test]
fn a_file_that_moved_while_it_was_open_leaves_no_claim_on_its_old_name() {
    let bench = Bench::new("mkdir dir; echo one > dir/log");
    let mut shell = bench
        .spawn("shell", "exec 3>> dir/log; sleep 0.7; mv dir old; echo ready; read _; echo x >&3; echo ok");
    assert_eq!(bench.changes(), ["moved old/log from dir/log by shell"]);
    bench.sh("mkdir dir; echo mine > dir/log");
    bench.changes();
    bench.sh("echo more >> dir/log");
    step(&mut shell);
    shell.wait().unwrap();
    assert_eq!([bench.blame("dir/log"), bench.blame("old/log")], ["outside outside", ". shell"]);
}

#[test]
fn a_launched_agent_is_traced_whatever_it_reports() {
    let bench = Bench::new("echo old > f");
    let mut agent = bench.puppet("agent", json!({}));
    agent.put("unreported", "x\n");
    let call = agent.begin("execute", "", json!({ "rawInput": { "command": "echo mine > f" } }));
    bench.write("f", "mine\n");
    agent.end(&call, json!({}));
    let call = agent.begin("edit", "f", json!({}));
    bench.write("f", "mine again\n");
    agent.end(&call, json!({}));
    agent.finish();
    assert_eq!(bench.changes(), ["created unreported by agent", "modified f by outside"]);
    assert_eq!(bench.details(&agent.id)["attribution"], "traced");
}

#[test]
fn a_stalled_daemon_holds_up_one_call_and_hears_of_the_rest_later() {
    let bench = Bench::new("");
    let script = "echo ready; read _; for n in $(seq 100); do echo x > f$n; done; echo ok; read _; echo x > g; echo ok";
    let mut shell = bench.spawn("shell", script);
    let daemon = bench.daemon.as_ref().unwrap().id();
    bench.sh(&format!("kill -STOP {daemon}"));
    // Were each call to wait its two seconds, this would outlast the test's patience.
    step(&mut shell);
    bench.write("mine", "x\n");
    bench.sh(&format!("kill -CONT {daemon}"));
    let change_of = |path| bench.call("journal::log", json!({ "path": path }))["changes"][0].clone();
    until("what was missed", || {
        (credit(&change_of("f100")) == json!(["f100", "shell", "inferred"])).then_some(())
    });
    step(&mut shell);
    assert!(shell.wait().unwrap().success());
    assert_eq!(credit(&change_of("mine")), json!(["mine", "outside", "exact"]));
    assert_eq!(credit(&change_of("g")), json!(["g", "shell", "exact"]));
}

#[test]
fn a_command_outlives_the_daemon_and_is_traced_by_the_next() {
    let mut bench = Bench::new("");
    let mut shell =
        bench.spawn("shell", "echo ready; for f in away back; do read _; echo x > $f; echo ok; done");
    bench.kill();
    step(&mut shell);
    bench.start();
    step(&mut shell);
    assert!(shell.wait().unwrap().success());
    let changes = bench.call("editor::changes", json!({}));
    let credits = Vec::from_iter(changes["changes"].as_array().unwrap().iter().map(credit));
    assert_eq!(credits, [json!(["back", "shell", "exact"]), json!(["away", "shell", "inferred"])]);
}

#[test]
fn a_process_that_outlives_its_run_goes_on_writing() {
    let mut bench = Bench::new("mkfifo ../go");
    let later = "for f in credited alone; do read _ < ../go; echo x > $f; done";
    // This returns, so nothing of ours holds its output open.
    bench.sh(&format!("'{BINARY}' exec --name shell sh -c '({later}) > /dev/null 2>&1 &'"));
    assert_eq!(bench.newest_run()["status"], "completed");
    let written = |bench: &Bench, path: &str| {
        bench.sh("echo > ../go");
        until(path, || std::fs::read(bench.root.join(path)).ok().filter(|bytes| bytes == b"x\n"));
    };
    written(&bench, "credited");
    assert_eq!(bench.changes(), ["created credited by shell"]);
    bench.kill();
    written(&bench, "alone");
    let tracers = format!("pgrep -f 'supervise.*{}[/]' || true", bench.scratch.display());
    until("the tracer to end", || bench.sh(&tracers).is_empty().then_some(()));
}

#[test]
fn a_killed_exec_leaves_its_command_working() {
    let bench = Bench::new("");
    let mut shell = bench.spawn("shell", "echo ready; read _; echo x > f; echo ok");
    bench.sh(&format!("kill -9 {}", shell.id()));
    step(&mut shell);
    shell.wait().unwrap();
    assert_eq!(bench.changes(), ["created f by shell"]);
}

#[test]
fn beneath_another_tracer_it_falls_back_and_says_so() {
    let outer = Bench::new("");
    let inner = Bench::new("");
    let own = format!("'{BINARY}' exec --name nested sh -c 'echo x > own'");
    let elsewhere = format!(
        "cd {}; unset SIDEBENCH_TOKEN; export SIDEBENCH_HOME={}; '{BINARY}' exec sh -c 'echo x > f'; '{BINARY}' doctor > ../doctor || true",
        inner.root.display(),
        inner.home.display()
    );
    outer.exec(&format!("{own}; {elsewhere}"));
    assert_eq!(outer.changes(), ["created own by sh"]);
    assert_eq!(credit(&inner.newest_change()), json!(["f", "sh", "inferred"]));
    let why = "it was started beneath another tracer, and Linux allows only one";
    assert_eq!(pick(&inner.newest_run(), "attribution attribution_note"), json!(["inferred", why]));
    assert!(inner.text("../doctor").contains(why));
}

#[test]
fn the_setting_turns_it_off() {
    let filters = "grep -E 'NoNewPrivs|Seccomp_filters' /proc/self/status";
    let traced = Bench::new("");
    let untraced = Bench::untraced("");
    let within = |bench: &Bench| bench.sh(&format!("'{BINARY}' exec {filters}"));
    assert_ne!(within(&traced), traced.sh(filters));
    assert_eq!(within(&untraced), untraced.sh(filters));
    let agent = untraced.puppet("agent", json!({}));
    let why = "trace is false in config.toml";
    assert_eq!(pick(&untraced.details(&agent.id), "attribution attribution_note"), json!(["inferred", why]));
    assert!(untraced.sh(&format!("'{BINARY}' doctor || true")).contains(why));
}

#[test]
fn calls_fail_as_they_would_untraced() {
    let script = "exec 2>&1; echo x > no/f; rm no; mv no f; mkdir -p d; echo x > d; ln -sfn loop loop; echo x > loop; \
        echo x > $(printf %05000d 0); echo x > $(printf 'caf\\351'); rm caf*; echo $?";
    let bench = Bench::new("");
    bench.write("../script", script);
    assert_eq!(bench.sh(&format!("'{BINARY}' exec sh ../script")), bench.sh("sh ../script"));
}

#[test]
fn an_open_that_takes_long_is_still_the_runs() {
    let bench = Bench::new("echo old > f");
    // An open for writing waits until the holder of a lease (F_SETLEASE) lets go, which this one does after 1.5 s.
    let hold = r#"open F, "f"; $SIG{IO} = sub { select undef, undef, undef, 1.5; exit }; fcntl F, 1024, 0 or die;
        $| = 1; print "ok\n"; sleep 60"#;
    let mut holder = bench.command("perl").args(["-e", hold]).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(holder.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ok\n");

    let run = bench.exec("echo new > f");
    assert!(holder.wait().unwrap().success());
    assert_eq!(
        pick(&bench.newest_change(), "author/run_id certainty basis"),
        json!([run, "exact", "traced"])
    );
}

#[test]
fn a_set_id_program_or_a_snap_is_explained_and_can_be_run_untraced() {
    let bench = Bench::new(
        "mkdir ../bin; cp /bin/true ../bin/super; chmod u+s ../bin/super; cp /bin/true ../bin/snap; ln -s $PWD/../bin/snap ../bin/tool",
    );
    let exec = |words: &str| bench.sh(&format!("PATH=$PWD/../bin:$PATH '{BINARY}' exec {words} 2>&1"));
    let newest = || pick(&bench.call("runs::list", json!({}))["runs"][0], "attribution attribution_note");
    let said = exec("sh -c 'super; super; tool; true'");
    let beginnings = Vec::from_iter(said.lines().map(|line| line.split(',').next().unwrap()));
    assert_eq!(beginnings, ["sidebench: super is a set-id program", "sidebench: tool is a snap"]);
    assert!(said.contains("--no-trace"));

    assert_eq!(exec("--no-trace sh -c 'super; true'"), "");
    assert_eq!(newest(), json!(["inferred", "it was started with --no-trace, or with trace: false"]));
    assert_eq!((exec("super").as_str(), newest()), ("", json!(["inferred", "super is a set-id program"])));

    let mut agent = bench.puppet("agent", json!({}));
    agent.shell("../bin/super");
    assert!(
        bench.said(&agent.id, "notice")[0]["text"].as_str().unwrap().starts_with("super is a set-id program")
    );
    let mut untraced = bench.puppet("untraced", json!({ "trace": false }));
    untraced.shell("../bin/super");
    assert_eq!((&newest()[0], bench.said(&untraced.id, "notice")), (&json!("inferred"), json!([])));

    bench.define("defined", "---\ncommand: [\"true\"]\ntrace: false\n---\n");
    assert_eq!(bench.ended(&bench.launch("defined", json!({})))["attribution"], "inferred");
}
