//! Schemathesis, which makes requests from the daemon's own OpenAPI document and holds the answers against it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Counts, Trial, agent};
use crate::shell::{command, repository, run, target_dir};

const TESTER: &str = "schemathesis==4.32.5";
const EXAMPLES: usize = 50;
/// A request that fits its schema may still name no file or run, so it need not be accepted.
const CHECKS: &str = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,\
    negative_data_rejection,unsupported_method,ignored_auth";
/// After these, nothing else could be tested. The event stream never ends.
const LEFT_OUT: &str = "^(daemon::stop|editor::workspace::close|events)$";

fn environment() -> PathBuf {
    target_dir().join("schemathesis")
}

pub(super) fn install_tester() -> Result<()> {
    run(command("python3", "-m venv").arg(environment()))?;
    run(Command::new(environment().join("bin/pip")).args(["install", "--quiet", TESTER]))
}

pub(super) fn test(trial: &Trial) -> Result<Counts> {
    let (daemon, scratch) = trial.daemon(&env::temp_dir(), "", |root| {
        fs::write(root.join("f"), "a\nb\nc\n")?;
        let git = [
            "init -q",
            "config user.name x",
            "config user.email x@example.invalid",
            "add -A",
            "commit -qm x",
        ];
        for args in git {
            run(command("git", args).current_dir(root))?;
        }
        Ok(())
    })?;
    agent::define(&daemon, &daemon.root)?;
    daemon.call("editor::save", json!({ "path": "f", "content": "a\nB\nc\n" }))?;
    let launch = json!({ "agent": agent::NAME, "prompt": "Nothing." });
    let run_id = daemon.call("runs::launch", launch.clone())?["id"].take();
    let schedule = json!({ "name": "s", "trigger": { "cron": "0 0 1 1 *" }, "launch": launch });
    let schedule_id = daemon.call("schedules::create", schedule)?["id"].take();
    let known = json!({
        "root": daemon.root, "cwd": ".", "path": "f", "from": "f", "rev": "HEAD", "run_id": run_id, "schedule_id": schedule_id,
        "agent": agent::NAME, "name": "a-name", "playbook": "review-my-changes", "executor": "worktree", "change_id": 1,
        "cron": "0 0 1 1 *", "timezone": "UTC",
    });

    let mut tester = Command::new(environment().join("bin/schemathesis"));
    tester.args(["run", &format!("{}/api/v1/openapi.json", daemon.url), "--url", &daemon.url]);
    tester.args(["--header", &format!("Authorization: Bearer {}", daemon.token), "--checks", CHECKS]);
    tester.args([
        "--exclude-operation-id-regex",
        LEFT_OUT,
        "--phases=coverage,fuzzing",
        "--suppress-health-check=all",
        "--warnings=off",
    ]);
    tester.args([format!("--max-examples={}", trial.rounds(EXAMPLES)), format!("--seed={}", trial.seed)]);
    tester
        .env("SCHEMATHESIS_HOOKS", repository().join("xtask/schemathesis_hooks.py"))
        .env("KNOWN_VALUES", known.to_string());
    ensure!(tester.current_dir(scratch.path()).status()?.success(), "Schemathesis found the faults above");
    daemon.call("daemon::status", json!({})).map(|_| Counts::default())
}
