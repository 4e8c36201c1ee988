//! Talking with a launched agent: questions, steering, options, commands, attachments, logging in and background work.

use std::io::Write;
use std::process::Stdio;
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};
use crate::puppet::Puppet;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";

fn greeting() -> Value {
    let capabilities = json!({ "loadSession": true, "promptCapabilities": { "image": true } });
    json!({ "protocolVersion": 1, "agentCapabilities": capabilities, "_meta": { "steering": { "supported": true } } })
}

/// Only the large model has an effort. The modes are in their older form.
fn session(model: &str) -> Value {
    let values = |values: &[&str]| {
        Vec::from_iter(values.iter().map(|it| json!({ "value": it, "name": it.to_uppercase() })))
    };
    let models = json!([{ "group": "all", "name": "All", "options": values(&["small", "large"]) }]);
    let mut options = vec![
        json!({ "id": "llm", "name": "Model", "category": "model", "currentValue": model, "options": models }),
    ];
    if model == "large" {
        options.push(json!({ "id": "think", "name": "Effort", "category": "thought_level", "currentValue": "low", "options": values(&["low", "high"]) }));
    }
    let modes = json!({ "currentModeId": "code", "availableModes": [{ "id": "code", "name": "Code" }, { "id": "plan", "name": "Plan" }] });
    json!({ "configOptions": options, "modes": modes })
}

/// An agent that offers everything, up to where it has opened its conversation.
fn opened<'a>(bench: &'a Bench, run_id: &str) -> Puppet<'a> {
    let (mut agent, first) = bench.wake("a", run_id);
    agent.reply(&first, greeting());
    agent.open(session("small"));
    agent
}

fn at_work(bench: &Bench, request: Value) -> Puppet<'_> {
    bench.define_puppet("a", "");
    let mut agent = opened(bench, &bench.launch("a", request));
    agent.take_prompt();
    agent
}

fn database_form() -> Value {
    let databases = json!([{ "const": "pg", "title": "Postgres" }, { "const": "lite", "title": "SQLite" }]);
    json!({ "type": "object", "required": ["db"], "properties": {
        "db": { "type": "string", "title": "Database", "oneOf": databases },
        "pool": { "type": "integer", "minimum": 1 },
        "extras": { "type": "array", "items": { "enum": ["tls", "backup"] } },
        "key": { "type": "string", "_meta": { "codex": { "isSecret": true } } },
    } })
}

impl Puppet<'_> {
    /// Asks a question, and gives it as the person sees it.
    pub(crate) fn question(&mut self, id: u32) -> Value {
        let params = json!({ "sessionId": "one", "mode": "form", "message": "Which database?", "requestedSchema": database_form() });
        self.send(json!({ "id": id, "method": "elicitation/create", "params": params }));
        until("the question", || {
            Some(self.bench.details(&self.id)["pending_question"].clone()).filter(Value::is_object)
        })
    }

    fn expect_option(&mut self, id: &str, value: &str, answer: Value) {
        let request = self.hear();
        let params = &request["params"];
        let set = params
            .get("modeId")
            .map_or((params["configId"].clone(), &params["value"]), |mode| ("mode".into(), mode));
        assert_eq!(set, (json!(id), &json!(value)), "{request}");
        self.reply(&request, answer);
    }

    fn as_claude(&mut self, message: Value) {
        self.send(
            json!({ "method": "_claude/sdkMessage", "params": { "sessionId": "one", "message": message } }),
        );
    }

    fn blocks(&self) -> &Value {
        &self.prompt["params"]["prompt"]
    }
}

#[test]
fn a_question_takes_only_an_answer_that_fits() {
    let bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    let question = agent.question(1);
    assert_eq!(each(&question["fields"], "kind"), json!(["one_of", "integer", "any_of", "text"]));
    assert_eq!(bench.details(&agent.id)["status"], "waiting");
    assert_eq!(pick(&bench.attention()[0], "kind title"), json!(["question", "a asks: Which database?"]));

    let answer = |content| agent.run(json!({ "request_id": question["request_id"], "content": content }));
    for (content, why) in [
        (json!({}), "“Database” needs an answer"),
        (json!({ "db": "mongo" }), "the choices are pg, lite"),
        (json!({ "db": "pg", "pool": 0 }), "“pool” does not fit: must be >=1"),
        (json!({ "db": "pg", "pool": "2" }), "want integer"),
        (json!({ "db": "pg", "extras": ["tls", "tea"] }), "the choices are tls, backup"),
        (json!({ "db": "pg", "size": 1 }), "no field \"size\""),
    ] {
        let message = bench.refused("400 invalid_request", "runs::answer", answer(content));
        assert!(message.contains(why), "{message}");
    }
    let content = json!({ "db": "lite", "extras": ["tls"], "key": "hunter2" });
    bench.call("runs::answer", answer(content.clone()));
    assert_eq!(agent.hear()["result"], json!({ "action": "accept", "content": content }));
    bench.refused("409 stale", "runs::answer", answer(content));
    assert_eq!(
        each(&bench.said(&agent.id, "question")[0]["answers"], "text"),
        json!(["SQLite", "tls", "(not shown)"])
    );
    assert_eq!(bench.attention(), json!([]));

    let request_id = agent.question(2)["request_id"].clone();
    bench.call("runs::answer", agent.run(json!({ "request_id": request_id, "allow": false })));
    assert_eq!(agent.hear()["result"], json!({ "action": "decline" }));
    agent.finish();
}

#[test]
fn an_open_question_is_closed_by_its_agent_a_cancel_and_a_restart() {
    let mut bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    let run_id = agent.id.clone();
    agent.question(1);
    agent.send(json!({ "method": "$/cancel_request", "params": { "requestId": 1 } }));
    assert_eq!(agent.hear()["result"]["action"], "cancel");
    agent.sync();
    assert_eq!(bench.details(&run_id)["status"], "running");

    agent.question(2);
    bench.call("runs::cancel", agent.run(json!({})));
    assert_eq!(agent.hear()["method"], "session/cancel");
    assert_eq!(agent.hear()["result"]["action"], "cancel");
    agent.stop("cancelled");
    bench.ended(&run_id);

    bench.call("runs::resume", agent.run(json!({ "prompt": "Again." })));
    drop(agent);
    let mut agent = opened(&bench, &run_id);
    agent.take_prompt();
    agent.question(3);
    drop(agent);
    bench.kill();
    bench.start();
    assert_eq!(pick(&bench.details(&run_id), "status pending_question"), json!(["interrupted", null]));
    assert_eq!(each(&bench.attention(), "kind"), json!(["failed"]));
    assert_eq!(
        each(&bench.said(&run_id, "question"), "outcome"),
        json!(["withdrawn", "withdrawn", "withdrawn"])
    );
}

#[test]
fn a_question_outlasts_its_turn_and_the_answer_sets_the_agent_to_work() {
    let bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    let status = |status: &str| {
        let meta = json!({ "codex": { "threadStatus": { "type": status } } });
        let update = json!({ "sessionUpdate": "session_info_update", "_meta": meta });
        json!({ "method": "session/update", "params": { "sessionId": "one", "update": update } })
    };
    let request_id = agent.question(1)["request_id"].clone();
    agent.stop("end_turn");
    agent.send(status("idle"));
    agent.sync();
    assert_eq!(bench.details(&agent.id)["status"], "waiting");

    bench.call("runs::answer", agent.run(json!({ "request_id": request_id, "content": { "db": "pg" } })));
    assert_eq!(agent.hear()["result"]["action"], "accept");
    agent.send(status("active"));
    agent.write("f", "pg\n");
    agent.send(status("idle"));
    let run = bench.ended(&agent.id);
    assert_eq!(each(&run["invocations"], "status"), json!(["completed"]));
    assert_eq!(each(&run["files"], "path"), json!(["f"]));
}

#[test]
fn only_an_attended_run_is_offered_questions() {
    let bench = Bench::new("");
    for (name, unattended) in [("a", false), ("b", true)] {
        bench.define_puppet(name, "");
        let (_agent, first) = bench.wake(name, &bench.launch(name, json!({ "unattended": unattended })));
        assert_eq!(first["params"]["clientCapabilities"]["elicitation"].is_null(), unattended);
    }
}

#[test]
fn a_question_is_answered_in_the_terminal() {
    let bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    agent.question(1);
    bench.sh(&format!("{BINARY} answer {} sqlite extras=1,backup pool=3", agent.id));
    assert_eq!(
        agent.hear()["result"]["content"],
        json!({ "db": "lite", "extras": ["tls", "backup"], "pool": 3 })
    );

    agent.question(2);
    let mut follow = bench.command(BINARY);
    let child =
        follow.args(["runs", "-f", &agent.id]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.as_ref().unwrap(), "\n7\n1\r\nmany\n2\n\n\n").unwrap();
    assert_eq!(agent.hear()["result"]["content"], json!({ "db": "pg", "pool": 2 }));
    agent.finish();
    let shown = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    for part in
        ["1. Postgres", "this needs an answer", "none of the choices: pg, lite", "\"many\" is not a number"]
    {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn steering_is_recorded_only_if_the_agent_took_it() {
    let bench = Bench::new("echo a > f");
    let mut agent = at_work(&bench, json!({}));
    let steer = agent.run(json!({ "prompt": "Use tabs in @f.", "steer": true }));
    for (outcome, status) in [("injected", 200), ("promptRequired", 409)] {
        thread::scope(|scope| {
            let answer = scope.spawn(|| bench.raw("runs::resume", &steer));
            let request = agent.hear();
            assert_eq!(request["method"], "_session/steering");
            assert_eq!(each(&request["params"]["prompt"], "type"), json!(["text", "resource_link"]));
            // The turn may end before the answer comes.
            if status == 409 {
                agent.stop("end_turn");
            }
            agent.reply(&request, json!({ "outcome": outcome }));
            assert_eq!(answer.join().unwrap().0, status);
        });
    }
    assert_eq!(bench.ended(&agent.id)["invocations"].as_array().unwrap().len(), 1);
    assert_eq!(each(&bench.said(&agent.id, "prompt"), "text"), json!(["Work.", "Use tabs in @f."]));
    assert_eq!(bench.refused("409 cannot_steer", "runs::resume", steer), "a has no turn under way");

    let plain = bench.puppet("b", json!({}));
    let steer = plain.run(json!({ "prompt": "Stop.", "steer": true }));
    assert_eq!(bench.refused("409 cannot_steer", "runs::resume", steer), "b cannot be steered");
}

#[test]
fn a_queued_prompt_is_listed_and_taken_back_in_the_terminal() {
    let bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    let id = agent.id.clone();
    bench.sh(&format!("{BINARY} resume -d {id} second; {BINARY} resume -d {id} third"));
    assert!(bench.sh(&format!("{BINARY} runs {id}")).contains("Queued: second"));
    bench.sh(&format!("{BINARY} cancel {id}.2"));
    agent.stop("end_turn");
    agent.take_prompt();
    assert_eq!(agent.told(), "third");
}

#[test]
fn options_are_set_before_the_prompt_and_again_in_a_new_process() {
    let bench = Bench::new("");
    bench.define_puppet("a", "");
    let run_id =
        bench.launch("a", json!({ "options": { "effort": "high", "mode": "Plan", "model": "LARGE" } }));
    let mut agent = opened(&bench, &run_id);
    agent.expect_option("llm", "large", session("large"));
    agent.expect_option("think", "high", json!({}));
    agent.expect_option("mode", "plan", json!({}));
    agent.take_prompt();
    agent.update("current_mode_update", json!({ "currentModeId": "code" }));
    agent.finish();
    let abilities = &bench.call("runs::abilities", agent.run(json!({})))["abilities"];
    assert_eq!(each(&abilities["options"], "value"), json!(["code", "large", "high"]));
    assert_eq!(&bench.call("runs::abilities", json!({ "agent": "a" }))["abilities"], abilities);

    let unknown = agent.run(json!({ "prompt": "More.", "options": { "model": "huge" } }));
    let message = bench.refused("400 invalid_request", "runs::resume", unknown);
    assert_eq!(message, "a has no model \"huge\". It has: small, large");

    bench.call("runs::cancel", agent.run(json!({})));
    bench.call("runs::resume", agent.run(json!({ "prompt": "More." })));
    drop(agent);
    let mut agent = opened(&bench, &run_id);
    agent.expect_option("llm", "large", session("large"));
    agent.expect_option("think", "high", json!({}));
    agent.take_prompt();
    agent.finish();

    bench.call("runs::resume", agent.run(json!({ "prompt": "Less.", "options": { "model": "small" } })));
    agent.expect_option("llm", "small", session("small"));
    agent.take_prompt();
    agent.finish();
    assert_eq!(bench.details(&run_id)["options"], json!({ "llm": "small", "mode": "code" }));
}

#[test]
fn no_prompt_is_sent_to_a_model_that_was_not_chosen() {
    let bench = Bench::new("");
    bench.define_puppet("a", "");
    let run_id = bench.launch("a", json!({ "options": { "model": "huge" } }));
    let agent = opened(&bench, &run_id);
    let why = "a has no model \"huge\". It has: small, large. The prompt was not sent.";
    assert_eq!(pick(&bench.ended(&run_id)["reason"], "code message"), json!(["unknown_option", why]));

    drop(agent);
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Go on." }));
    let mut agent = opened(&bench, &run_id);
    agent.take_prompt();
    assert!(agent.blocks().to_string().contains("Prompt: Work."), "{}", agent.blocks());
}

#[test]
fn a_first_prompt_waits_until_the_commands_are_listed() {
    let bench = Bench::new("touch notes");
    bench.define_puppet("a", "");
    let mut agent = opened(&bench, &bench.launch("a", json!({ "prompt": "/review @notes" })));
    agent.update("available_commands_update", json!({ "availableCommands": [{ "name": "review" }] }));
    agent.take_prompt();
    assert_eq!(each(agent.blocks(), "text"), json!(["/review @notes"]));
}

#[test]
fn an_agent_is_asked_what_it_offers_without_a_run() {
    let bench = Bench::new("");
    bench.define_puppet("a", "");
    assert_eq!(bench.call("runs::abilities", json!({ "agent": "a" }))["abilities"], json!(null));
    thread::scope(|scope| {
        let shown = scope.spawn(|| bench.sh(&format!("{BINARY} options a")));
        let mut agent = opened(&bench, "");
        agent.update(
            "available_commands_update",
            json!({ "availableCommands": [{ "name": "review", "description": "Looks" }] }),
        );
        let shown = shown.join().unwrap();
        assert!(
            shown.contains("--model\n* small  SMALL\n  large  LARGE\nCommands\n  /review  Looks"),
            "{shown}"
        );
    });
    assert_eq!(bench.call("runs::abilities", json!({ "agent": "a" }))["abilities"]["steering"], true);
    assert_eq!(bench.call("runs::list", json!({}))["runs"], json!([]));
}

#[test]
fn a_command_goes_alone_and_the_news_waits_for_the_next_prompt() {
    let bench = Bench::new("printf 'a\\nb\\n' > f");
    let mut agent = at_work(&bench, json!({}));
    agent.read("f");
    agent.finish();
    agent.update(
        "available_commands_update",
        json!({ "availableCommands": [{ "name": "review", "description": "" }] }),
    );
    agent.sync();
    bench.replace("f", "b", "mine");
    assert_eq!(agent.resume(json!({ "prompt": "/review @f" })), "/review @f");
    agent.finish();
    let told = agent.resume(json!({ "prompt": "/usr/bin/cc fails" }));
    assert!(told.starts_with("/usr/bin/cc fails\n[Sidebench]") && told.contains("+mine"), "{told}");
}

#[test]
fn files_selections_and_images_go_with_a_prompt() {
    let bench =
        Bench::new("mkdir src; printf 'a\\r\\nb\\r\\nc\\r\\n' > src/f; echo x > 'my notes'; echo K=1 > .env");
    let image = json!({ "name": "shot.png", "data": BASE64_STANDARD.encode(PNG) });
    let mut agent = at_work(
        &bench,
        json!({
            "prompt": "See @f:2-9, @\"my notes\", @.env:1, @missing and @../outside.", "cwd": "src", "images": [image],
            "selections": [{ "path": "src/f", "start": 1, "end": 1, "text": "unsaved" }],
        }),
    );
    let kinds =
        ["text", "resource_link", "text", "image", "resource_link", "text", "resource_link", "resource_link"];
    assert_eq!(each(agent.blocks(), "type"), json!(kinds));
    assert_eq!(pick(&agent.blocks()[3], "mimeType data"), json!(["image/png", image["data"]]));
    assert_eq!(agent.blocks()[6]["uri"], format!("file://{}/my%20notes", bench.root.display()));
    assert!(agent.told().ends_with("lines 2 to 3 of src/f:\n\nb\nc") && !agent.told().contains("K=1"));
    agent.finish();

    let attachments = &bench.said(&agent.id, "prompt")[0]["attachments"];
    let fetch = |index: usize| agent.run(json!({ "attachment_id": attachments[index]["attachment_id"] }));
    assert_eq!(bench.call("runs::attachment", fetch(1))["data"], image["data"]);
    bench.sh(&format!("{BINARY} forget -y src/f"));
    bench.refused("404 not_found", "runs::attachment", fetch(0));

    let large = BASE64_STANDARD.encode([PNG, &vec![0; 5 << 20]].concat());
    for (status, mut request, why) in [
        ("413 too_large", json!({ "images": [{ "data": large }] }), "image 1 is over 5 MiB"),
        ("413 too_large", json!({ "images": vec![image; 9] }), "can have 8 images"),
        ("400 invalid_request", json!({ "images": [{ "data": "aGk=" }] }), "is not a PNG"),
        (
            "400 invalid_request",
            json!({ "selections": [{ "path": ".env", "start": 1, "end": 1, "text": "K=1" }] }),
            "is secret",
        ),
    ] {
        request["prompt"] = "Look.".into();
        assert!(bench.refused(status, "runs::resume", agent.run(request)).contains(why));
    }
    assert_eq!(bench.details(&agent.id)["invocations"].as_array().unwrap().len(), 1);
}

#[test]
fn a_key_logs_in_and_otherwise_the_command_is_named() {
    let bench = Bench::new("");
    let terminal = json!({ "id": "t", "name": "Terminal", "type": "terminal", "args": ["log in"] });
    let methods =
        json!([{ "id": "browser", "name": "Browser" }, { "id": "api-key", "name": "Key" }, terminal]);
    for (name, has_key) in [("a", true), ("b", false)] {
        bench.define_puppet(name, "");
        let (mut agent, first) = bench.wake(name, &bench.launch(name, json!({})));
        agent.reply(&first, json!({ "protocolVersion": 1, "authMethods": methods }));
        agent.send(json!({ "id": agent.hear()["id"], "error": { "code": -32000, "message": "Who?" } }));
        let login = agent.hear();
        assert_eq!(pick(&login, "method params/methodId"), json!(["authenticate", "api-key"]));
        if has_key {
            agent.reply(&login, json!({}));
            agent.open(json!({}));
            agent.take_prompt();
            continue;
        }
        agent.send(json!({ "id": login["id"], "error": { "code": -32603, "message": "No key" } }));
        let reason = &bench.ended(&agent.id)["reason"];
        assert_eq!(reason["code"], "not_logged_in");
        assert!(reason["message"].as_str().unwrap().ends_with(" 'log in'` in a terminal."), "{reason}");
    }
}

#[test]
fn background_work_keeps_the_agent_and_is_an_invocation_of_its_own() {
    let bench = Bench::new("");
    bench.configure("agent_idle_s = 1");
    let mut agent = at_work(&bench, json!({}));
    let tasks = json!([{ "description": "npm test" }, { "description": "tidying", "ambient": true }]);
    agent.as_claude(json!({ "subtype": "background_tasks_changed", "tasks": tasks }));
    agent.finish();
    assert_eq!(bench.details(&agent.id)["background"], json!(["npm test"]));
    thread::sleep(std::time::Duration::from_millis(1500));
    agent.put("log", "passed\n");
    agent.say("A late word.");
    until("the late word", || bench.said(&agent.id, "text").get(0).cloned());
    assert_eq!(bench.details(&agent.id)["invocations"].as_array().unwrap().len(), 1);

    agent.as_claude(json!({ "subtype": "session_state_changed", "state": "running" }));
    agent.ask(json!({ "toolCallId": "1", "title": "Edit f", "kind": "edit" }));
    assert_eq!(agent.answered(json!({ "allow": true })), "allow_once");
    agent.write("f", "mended\n");
    agent.caller().call("editor::read", json!({ "path": "f" }));
    agent.as_claude(json!({ "subtype": "session_state_changed", "state": "idle" }));
    let run = bench.ended(&agent.id);
    assert_eq!(pick(&run["invocations"][1], "background status"), json!([true, "completed"]));
    assert_eq!(each(&run["files"], "path"), json!(["f", "log"]));

    bench.call("journal::undo", agent.run(json!({ "invocation_id": run["invocations"][1]["id"] })));
    assert_eq!(bench.sh("ls").trim(), "log");
    assert_eq!(
        pick(&bench.call("runs::cancel", agent.run(json!({}))), "status background"),
        json!(["completed", []])
    );
}

#[test]
fn a_prompt_ends_the_background_work_of_an_agent_that_does_not_say_when_it_stops() {
    let bench = Bench::new("");
    let mut agent = at_work(&bench, json!({}));
    agent.finish();
    agent.write("f", "late\n");
    assert_eq!(bench.details(&agent.id)["status"], "running");
    assert_eq!(agent.resume(json!({ "prompt": "Next." })), "Next.");
    agent.finish();
    assert_eq!(each(&bench.details(&agent.id)["invocations"], "prompt"), json!(["Work.", null, "Next."]));
}
