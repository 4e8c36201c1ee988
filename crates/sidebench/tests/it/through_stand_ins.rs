//! The Docker and Sprites transports, against commands that note their arguments and run the helper elsewhere.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, until};

use crate::bench::Bench;
use crate::cli::settings;

/// It refuses to run anything in a machine that has not been made, or has been stopped.
const DOCKER: &str = r#"
case $1 in --context | --host) shift 2 ;; esac
case $1 in
    ps) if [ -e "$state/made" ]; then echo 0123; fi ;;
    run) mkdir "$state/made" "$state/up" ;;
    start) test -e "$state/made" && mkdir -p "$state/up" ;;
    stop) rmdir "$state/up" ;;
    rm) rm -rf "$state/made" "$state/up" "$far/.sidebench" ;;
    exec) shift 3; [ -e "$state/up" ] || { echo 'container is not running' >&2; exit 1; }; elsewhere "$@" ;;
    *) exit 125 ;;
esac"#;
const SPRITE: &str = r#"
case $1 in
    create) mkdir "$state/up" ;;
    destroy) rm -rf "$state/up" "$far/.sidebench" ;;
    exec) shift 5; [ -e "$state/up" ] || { echo 'sprite not found' >&2; exit 1; }; elsewhere "$@" ;;
    *) exit 125 ;;
esac"#;

fn with_stand_ins(table: &str) -> Bench {
    let mut bench = Bench::prepare("echo one > f; mkdir ../state");
    let scratch = bench.scratch.display();
    let elsewhere = bench.elsewhere();
    let elsewhere = shlex::try_join(elsewhere.iter().map(String::as_str)).unwrap();
    let shared = format!(
        "state={scratch}/state far=\"{scratch}/far home's\"
        elsewhere() {{ exec {elsewhere} \"$@\"; }}
        printf '%s\\n' \"${{0##*/}} $*\" >> {scratch}/argv"
    );
    bench.install("docker", &format!("{shared}{DOCKER}"));
    bench.install("sprite", &format!("{shared}{SPRITE}"));
    bench.configure(&format!("[executors.box]\n{table}"));
    bench.start_with_own_path(&[]);
    bench
}

/// Takes a run from its launch to its discard, and gives the command lines, without the helper's own words.
fn life_of_a_run(bench: &Bench) -> String {
    let mut agent = bench.run_on("box", "echo two >> f");
    assert_eq!(bench.details(&agent.id)["capabilities"]["embedded_vscode"], true);
    bench.call("editor::save", json!({ "root": agent.work_root(), "path": "g", "content": "sent\n" }));
    agent.resume(json!({ "prompt": "More." }));
    agent.shell("cat g >> f");
    agent.finish();
    bench.call("runs::apply", agent.run(json!({})));
    assert_eq!(bench.text("f"), "one\ntwo\nsent\n");
    assert_eq!(bench.call("runs::discard", agent.run(json!({})))["warnings"], json!([]));
    assert!(!agent.root.exists());

    let lines = fs::read_to_string(bench.scratch.join("argv")).unwrap().replace(&agent.id, "RUN");
    let lines = lines.replace(bench.home.to_str().unwrap(), "HOME");
    let short =
        |line: &str| match (line.split_once(" sh -c "), line.split_once(bench.scratch.to_str().unwrap())) {
            (Some((start, _)), _) => format!("{start} RECEIVE\n"),
            (_, Some((start, _))) => format!("{start}HELPER\n"),
            _ => format!("{line}\n"),
        };
    // The clean-up at the daemon's start runs beside all this.
    lines.lines().filter(|line| !line.contains("--filter label=")).map(short).collect()
}

#[test]
fn docker_makes_a_container_for_the_run_and_removes_it() {
    let bench = with_stand_ins("type = 'docker'\nimage = 'node:22'\nrun_args = ['--memory', '2g']");
    assert_snapshot!(life_of_a_run(&bench), @r"
    docker ps --all --quiet --filter name=^/?sidebench-RUN$
    docker run --detach --init --name sidebench-RUN --entrypoint tail --label sidebench.home=HOME --label sidebench.run=RUN --memory 2g node:22 -f /dev/null
    docker exec -i sidebench-RUN sh -s
    docker exec -i sidebench-RUN RECEIVE
    docker exec -i sidebench-RUN sh -s
    docker exec -i sidebench-RUN HELPER
    docker rm --force --volumes sidebench-RUN
    ");
    assert_eq!(bench.sh("ls ../state"), "");
}

#[test]
fn a_remote_engines_own_container_is_used_and_left_running() {
    let bench = with_stand_ins("type = 'remote_docker'\ncontext = 'build'\ncontainer = 'dev'");
    bench.sh("mkdir ../state/made ../state/up");
    assert_snapshot!(life_of_a_run(&bench), @r"
    docker --context build exec -i dev sh -s
    docker --context build exec -i dev RECEIVE
    docker --context build exec -i dev sh -s
    docker --context build exec -i dev HELPER
    docker --context build exec -i dev sh -s
    docker --context build exec -i dev HELPER
    ");
    assert_eq!(bench.sh("ls ../state"), "made\nup\n");
}

#[test]
fn a_sprite_is_made_for_the_run_and_destroyed() {
    let bench = with_stand_ins("type = 'sprites'");
    assert_snapshot!(life_of_a_run(&bench), @r"
    sprite exec -s sidebench-RUN --no-port-forward -- true
    sprite create --skip-console sidebench-RUN
    sprite exec -s sidebench-RUN --no-port-forward -- sh -s
    sprite exec -s sidebench-RUN --no-port-forward -- RECEIVE
    sprite exec -s sidebench-RUN --no-port-forward -- sh -s
    sprite exec -s sidebench-RUN --no-port-forward -- HELPER
    sprite destroy --force sidebench-RUN
    ");
    assert_eq!(bench.sh("ls ../state"), "");
}

#[test]
fn a_stopped_daemon_stops_the_container_and_a_removed_one_is_made_again_with_the_work() {
    let mut bench = with_stand_ins("type = 'docker'\nimage = 'node:22'");
    let _settings = settings();
    let run = bench.run_on("box", "echo two >> f").id.clone();
    bench.session("sidebench stop");
    assert_eq!(bench.sh("ls ../state"), "made\n");
    bench.sh("../bin/docker rm");
    bench.restart();
    bench.call("runs::resume", json!({ "run_id": run, "prompt": "More." }));
    assert_eq!(bench.take_strings("agent0", &run, json!({})).text("f"), "one\ntwo\n");
}

#[test]
fn a_check_leaves_no_machine_and_repeats_what_the_engine_said() {
    let bench = with_stand_ins("type = 'remote_docker'\nhost = 'ssh://build'\nimage = 'node:22'");
    assert_eq!(bench.call("executors::check", json!({ "name": "box" }))["ok"], true);
    assert_eq!(bench.sh("ls ../state; cut -d ' ' -f 1-3 ../argv | uniq"), "docker --host ssh://build\n");
    bench.install("docker", "echo 'Cannot connect to the Docker daemon' >&2; exit 1");
    let problem = bench.call("executors::check", json!({ "name": "box" }))["problem"].clone();
    assert_eq!(problem["message"], "the executor box cannot be reached: Cannot connect to the Docker daemon");
}

#[test]
fn a_cancel_ends_the_making_of_a_container() {
    let bench = with_stand_ins("type = 'docker'\nimage = 'node:22'");
    let scratch = bench.scratch.display();
    until("the clean-up at the start", || {
        fs::read_to_string(bench.scratch.join("argv")).ok().filter(|it| it.ends_with('\n'))
    });
    bench.sh("rm ../argv");
    bench.install(
        "docker",
        &format!(
            "echo $1 >> {scratch}/argv; [ $1 != run ] || {{ echo $$ > {scratch}/pull; exec sleep 600; }}"
        ),
    );
    bench.define_puppet("a", "");
    let run = json!({ "run_id": bench.launch("a", json!({ "executor": "box" })) });
    assert!(bench.is_alive("../pull"));
    bench.call("runs::cancel", run.clone());
    bench.ended(run["run_id"].as_str().unwrap());
    bench.call("runs::discard", run);
    assert_eq!((bench.is_alive("../pull"), bench.text("../argv")), (false, "ps\nrun\nstop\nrm\n".into()));
}

#[test]
fn a_container_that_a_killed_daemon_left_running_is_stopped_at_the_next_start() {
    let mut bench = with_stand_ins("type = 'docker'\nimage = 'node:22'");
    bench.run_on("box", "echo two >> f");
    bench.kill();
    assert_eq!(bench.sh("ls ../state"), "made\nup\n");
    bench.start();
    until("the stop", || (bench.sh("ls ../state") == "made\n").then_some(()));
}

#[test]
fn a_far_sides_copy_that_is_removed_fails_the_run_and_deletes_nothing() {
    let bench = with_stand_ins("type = 'docker'\nimage = 'node:22'");
    let mut agent = bench.puppet("a", json!({ "executor": "box" }));
    agent.shell("echo new > new");
    // The first half of the removal is reported before the folder goes.
    agent.shell("rm f");
    fs::remove_dir_all(&agent.root).unwrap();
    fs::create_dir(&agent.root).unwrap();
    assert_eq!(bench.ended(&agent.id)["reason"]["code"], "worktree_removed");
    assert_eq!(each(&bench.call("runs::apply", agent.run(json!({})))["files"], "path"), json!(["new"]));
    bench.call("runs::resume", agent.run(json!({ "prompt": "More." })));
    assert_eq!(bench.take_strings("a", &agent.id, json!({})).text("f"), "one\n");
}
