//! A run in a real container. It needs no npm: `cargo test --no-default-features -- --ignored in_real_docker`.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch};

use crate::bench::Bench;

/// Its C library has to be as new as the one that the binary was built with.
const IMAGE: &str = "debian:sid-slim";

#[test]
#[ignore = "needs a Docker engine, in which it makes a container"]
fn a_playbook_runs_in_a_container_and_is_applied() {
    let mut bench = Bench::prepare("echo one > \"it's here\"; mkdir ../home/.sidebench/playbooks");
    let script = "test ! -e \"$0\" && echo two >> \"it's here\" && sidebench search two > found.txt";
    let playbook = json!({ "steps": [{ "run": ["sh", "-c", script, bench.root] }] });
    bench.write("../home/.sidebench/playbooks/p.yaml", playbook.to_string());
    let image = std::env::var("SIDEBENCH_DOCKER_IMAGE").unwrap_or(IMAGE.into());
    bench.configure(&format!("[executors.box]\ntype = 'docker'\nimage = '{image}'"));
    // The sealed home would hide the user's engine.
    let config = format!("DOCKER_CONFIG={}/.docker", std::env::var("HOME").unwrap());
    let own = std::env::vars()
        .filter(|(name, _)| name.starts_with("DOCKER_"))
        .map(|(name, it)| format!("{name}={it}"));
    bench.wrapper = ["env".into(), config].into_iter().chain(own).collect();
    bench.start();

    bench.call("trust::grant", json!({ "root": bench.root }));
    let run = bench.call("runs::launch", json!({ "playbook": "p", "executor": "box" }));
    let ended = bench.ended(run["id"].as_str().unwrap());
    let run = json!({ "run_id": run["id"] });
    bench.call("runs::apply", run.clone());
    let discarded = bench.call("runs::discard", run);
    assert_eq!(ended["status"], "completed", "{ended}");
    assert_eq!([bench.text("it's here"), bench.text("found.txt")], ["one\ntwo\n", "it's here:2:two\n"]);
    assert_eq!(discarded["warnings"], json!([]));
}
