//! The home that each release in `baselines/` left opens whole, and work goes on from it.
//!
//! A home holds absolute paths, so the test runs itself again in a namespace where those are free.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use serde_json::{Value, json};
use sidebench_companion::{Companion, Surroundings};
use sidebench_store::{Clock, Store};
use sidebench_testkit::{Calls, Scratch, pick};

use crate::bench::{Bench, Caller};
use crate::changelog::listed_breaks;
use crate::openapi::{fields, items};
use crate::populate::{FILES, populate, questions};
use crate::released_api::{BASELINES, command_lines, read_json, releases};
use crate::schedules::instant;

const INSIDE: &str = "HAS_OWN_RUN_FOLDER";
const EVENTS: &str =
    "after=0&type=editor::changed,runs::updated,runs::message,attention::updated,schedules::updated";

/// These are worded anew at each call, and may change.
const WORDING: [&str; 2] = [".description", ".hint"];

/// `cargo xtask baseline` runs this with `RECORD_BASELINE` set.
#[test]
fn released_homes_open_whole() {
    if env::var_os(INSIDE).is_none() {
        let mut again = Command::new("unshare");
        again.args([
            "--user",
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            r#"mount -t tmpfs none /run; exec "$@""#,
            "sh",
        ]);
        again
            .arg(env::current_exe().unwrap())
            .args(["released_homes_open_whole", "--nocapture"])
            .env(INSIDE, "1");
        let output = again.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && said.contains("1 passed"), "{said}");
    }
    if env::var_os("RECORD_BASELINE").is_some() {
        record(&Path::new(BASELINES).join(env!("CARGO_PKG_VERSION")));
    }
    for release in &releases() {
        open(release);
    }
}

fn bench(setup: &str) -> Bench {
    Bench::prepare_in(
        tempfile::Builder::new().prefix("baseline").rand_bytes(0).tempdir_in("/run").unwrap(),
        setup,
    )
}

fn record(release: &Path) {
    assert!(
        !release.exists(),
        "{} is there already, and a released baseline never changes",
        release.display()
    );
    let mut bench = bench(FILES);
    bench.start();
    let mut record = populate(&bench);
    bench.stop();
    // The newest change, and so the end of the events.
    bench.write("offline", "offline\n");
    bench.start();
    let answer = |(id, request): (&str, Value)| json!({ "operation": id, "request": request, "answer": bench.call(id, request) });
    record["answers"] = questions(&bench).into_iter().map(answer).collect();
    let events = bench.stream(EVENTS);
    let newest = bench.call("journal::log", json!({}))["changes"][0].clone();
    let events = events.take_while(|event| event.data != newest);
    record["events"] =
        events.map(|event| json!({ "id": event.id, "type": event.kind, "data": event.data })).collect();
    let openapi = bench.openapi().0;
    bench.stop();
    record["episodes"] = episodes(&bench, &record["at"]);

    fs::create_dir_all(release).unwrap();
    fs::write(release.join("openapi.json"), format!("{openapi:#}\n")).unwrap();
    fs::write(
        release.join("commands.txt"),
        String::from_iter(command_lines().into_iter().map(|line| line + "\n")),
    )
    .unwrap();
    fs::write(release.join("home.json"), format!("{record:#}\n")).unwrap();
    bench.sh(&format!(
        "rm -r .git/hooks; tar -C .. --numeric-owner -czf '{}/home.tar.gz' home ws",
        release.display()
    ));
}

/// By a clock that is set back, since they are kept for 30 days.
fn episodes(bench: &Bench, at: &Value) -> Value {
    let at = instant(at.as_str().unwrap());
    let store = Arc::new(Store::open(&bench.home, Clock::new(move || at)).unwrap());
    let surroundings = Surroundings {
        user_home: bench.scratch.join("home"),
        api_port: 0,
        intake_port: None,
        port_note: None,
        revoke_token: sidebench_runs::revoke,
    };
    let recent =
        Companion::open(store, surroundings).unwrap().recent(&serde_json::from_value(json!({})).unwrap());
    json!(recent.unwrap().episodes)
}

/// It may have gained fields, and differ as the changelog says, and nothing else.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str, listed: &[&str]) {
    match then {
        _ if WORDING.iter().any(|end| place.ends_with(end)) => {}
        Value::Object(_) => {
            for (name, then) in fields(then) {
                assert_holds(&now[name], then, &format!("{place}.{name}"), listed);
            }
        }
        Value::Array(all) if all.len() == items(now).len() => {
            for (index, then) in all.iter().enumerate() {
                assert_holds(&now[index], then, &format!("{place}[{index}]"), listed);
            }
        }
        _ => {
            let fault = format!("{place} is {now}");
            assert!(now == then || listed.contains(&fault.as_str()), "{fault}, and was {then}");
        }
    }
}

fn open(release: &Path) {
    let record = read_json(release.join("home.json"));
    let listed = listed_breaks(release);
    let mut bench = bench(&format!("tar -C .. -xpzf '{}/home.tar.gz'", release.display()));
    assert_eq!(items(&record["episodes"]).len(), 1);
    assert_holds(&episodes(&bench, &record["at"]), &record["episodes"], "episodes", &listed);
    bench.start();
    assert_eq!(bench.call("daemon::status", json!({}))["settings_error"], Value::Null);
    for then in items(&record["answers"]) {
        let id = then["operation"].as_str().unwrap();
        assert_holds(&bench.call(id, then["request"].clone()), &then["answer"], id, &listed);
    }
    let mut events = bench.stream(EVENTS);
    for then in items(&record["events"]) {
        let now = events.next().unwrap();
        assert_holds(&json!({ "id": now.id, "type": now.kind, "data": now.data }), then, "events", &listed);
    }
    go_on(&bench, &record);
}

fn go_on(bench: &Bench, record: &Value) {
    let reader = bench.caller(&record["token"], &json!(""));
    assert_eq!(reader.read("src/f")["content"], "1\ntwo\nthree\n4\n5\n6\n7\n8\n9\n");
    reader.refused("403 forbidden", "editor::save", json!({ "path": "f", "content": "" }));
    let intake = Caller { url: bench.info()["companion_url"].as_str().unwrap().into(), ..Caller::default() };
    let token = ("x-companion-token", record["companion_token"].as_str().unwrap());
    assert_eq!(intake.post("/companion/observation", &[token], b"{}").0, 400, "the pairing is lost");
    assert_eq!(bench.call("ide::list", json!({}))["preferred"], "emacs");

    for undo in [
        json!({ "run_id": record["agent"] }),
        json!({ "run_id": record["command"] }),
        json!({ "undo_id": record["undo_id"] }),
    ] {
        assert_eq!(bench.call("journal::undo", undo)["complete"], true);
    }
    if let Some(run_id) = record["destroyer"].as_str() {
        bench.undo(run_id);
        assert_eq!(bench.text("src/.env"), "KEY=1\n");
    }
    bench.call("journal::restore", json!({ "change_id": record["stale_write"] }));
    bench.call("runs::apply", json!({ "run_id": record["worktree"] }));
    assert_eq!(
        bench.sh("ls; test -x tool; head -3 src/f; cat binary crlf stale unapplied").replace('\n', " "),
        "binary crlf name offline src stale tool unapplied 1 2 three \0oldA\r b\r mine b c theirs unapplied "
    );

    bench.call("definitions::rollback", json!({ "kind": "playbook", "name": "check", "version": 1 }));
    let fired = bench.call("schedules::trigger", json!({ "schedule_id": record["schedule_id"] }));
    assert_eq!(bench.ended(fired["id"].as_str().unwrap())["status"], "completed");
    bench.define_puppet("agent", "");
    bench.call("runs::resume", json!({ "run_id": record["agent"], "prompt": "Again." }));
    let mut agent =
        bench.take_strings("agent", record["agent"].as_str().unwrap(), json!({ "loadSession": true }));
    assert_eq!(pick(&agent.opening, "method params/sessionId"), json!(["session/load", "one"]));
    agent.finish();
}
