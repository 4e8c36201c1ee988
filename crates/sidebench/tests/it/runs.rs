//! Launched runs: their transcripts, permissions, queue and follow-ups.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;

#[test]
fn what_an_agent_says_is_stored_and_streamed() {
    let bench = Bench::new("echo old > f; echo KEY=1 > .env");
    let mut stream = bench.stream("type=runs::message");
    let mut agent = bench.puppet("a", json!({ "prompt": "\n  Fix it.\nAll of it." }));
    for piece in ["Hel", "lo"] {
        agent.say(piece);
    }
    agent.update(
        "plan",
        json!({ "entries": [{ "content": "Look", "priority": "high", "status": "in_progress" }] }),
    );
    agent.update(
        "usage_update",
        json!({ "used": 5, "size": 10, "cost": { "amount": 0.5, "currency": "USD" } }),
    );
    agent.update("a_later_kind", json!({}));
    for path in ["f", ".env"] {
        let call = agent.begin("edit", "", json!({}));
        agent.end(&call, json!({ "content": [{ "type": "diff", "path": bench.root.join(path), "oldText": "old", "newText": "new" }] }));
    }
    agent.finish();

    assert_eq!(
        pick(&bench.details(&agent.id), "title agent executor usage/cost"),
        json!(["Fix it.", "a", "local", 0.5])
    );
    let pieces: Vec<String> = serde_json::from_value(each(&bench.said(&agent.id, "text"), "text")).unwrap();
    assert_eq!(pieces.concat(), "Hello");
    assert_eq!(
        bench.said(&agent.id, "plan")[0]["entries"],
        json!([{ "content": "Look", "status": "in_progress" }])
    );
    let calls = bench.said(&agent.id, "tool_call");
    let patches: Value = calls
        .as_array()
        .unwrap()
        .iter()
        .filter(|call| call["status"] == "completed")
        .map(|call| call["diffs"][0]["patch"].clone())
        .collect();
    assert_eq!(patches, json!(["--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n", ""]));

    let first = bench.call("runs::messages", json!({ "run_id": agent.id, "limit": 1 }));
    let rest = bench.call("runs::messages", json!({ "run_id": agent.id, "after": first["next"] }));
    assert_eq!((&first["more"], &rest["more"]), (&json!(true), &json!(false)));
    for message in [first, rest].iter().flat_map(|page| page["messages"].as_array().unwrap()) {
        assert_eq!(stream.next().unwrap().data, *message);
    }
    bench.call("journal::forget", json!({ "path": "f" }));
    assert!(!bench.said(&agent.id, "tool_call").to_string().contains("+new"));
}

#[test]
fn requests_are_put_to_the_person_one_at_a_time_against_the_file_as_it_is() {
    let bench = Bench::new("printf 'a\\nb\\n' > f");
    let mut agent = bench.puppet("a", json!({}));
    let overwrite =
        json!([{ "type": "diff", "path": bench.root.join("f"), "oldText": null, "newText": "a\nB\n" }]);
    agent.ask(json!({ "toolCallId": "1", "title": "Write f", "kind": "edit", "content": overwrite }));
    agent.ask(
        json!({ "toolCallId": "2", "title": "Run", "kind": "execute", "rawInput": { "command": "make" } }),
    );
    let first = agent.pending();
    assert!(first["diffs"][0]["patch"].as_str().unwrap().ends_with(" a\n-b\n+B\n"));
    assert_eq!(each(&bench.attention(), "title"), json!(["a asks: Write f"]));
    assert_eq!(
        bench.call("runs::stats", json!({})),
        json!({ "running": 0, "waiting": 1, "queued": 0, "attention": 1 })
    );

    let answer = json!({ "run_id": agent.id, "request_id": first["request_id"], "allow": true });
    agent.caller().refused("403 forbidden", "runs::answer", answer.clone());
    bench.refused(
        "400 invalid_request",
        "runs::answer",
        json!({ "run_id": agent.id, "request_id": first["request_id"], "option_id": "x" }),
    );
    assert_eq!(agent.answered(json!({ "allow": true })), "allow_once");
    assert_eq!(agent.pending()["input"], "make");
    bench.refused("409 stale", "runs::answer", answer);
    assert_eq!(agent.answered(json!({ "allow": false })), "reject_once");
    agent.ask(json!({ "toolCallId": "3" }));
    assert_eq!(agent.answered(json!({ "option_id": "allow_always" })), "allow_always");
    assert_eq!(
        (each(&bench.said(&agent.id, "permission"), "allowed"), bench.attention()),
        (json!([true, false, true]), json!([]))
    );
}

#[test]
fn edits_allows_ordinary_files_in_the_workspace_and_nothing_else() {
    let bench = Bench::new("ln -s .. up");
    let mut agent = bench.puppet("a", json!({ "permissions": "edits" }));
    for (kind, path, is_asked) in [
        ("edit", "src/f", false),
        ("edit", "../f", true),
        ("edit", "up/f", true),
        ("edit", ".git/hooks/pre-commit", true),
        ("edit", ".Sidebench/agents/a.md", true),
        ("edit", "", true),
        ("execute", "f", true),
    ] {
        let locations = Vec::from_iter((!path.is_empty()).then(|| json!({ "path": bench.root.join(path) })));
        agent.ask(json!({ "toolCallId": format!("{kind} {path}"), "kind": kind, "locations": locations }));
        let chosen = if is_asked {
            agent.answered(json!({ "allow": false }))
        } else {
            agent.hear()["result"]["outcome"]["optionId"].clone()
        };
        assert_eq!(chosen, if is_asked { "reject_once" } else { "allow_once" }, "{kind} {path}");
    }
}

#[test]
fn runs_past_the_limit_wait_their_turn() {
    let bench = Bench::new("");
    bench.configure("max_concurrent_runs = 1");
    let mut first = bench.puppet("a", json!({ "idempotency_key": "k" }));
    assert_eq!(bench.launch("a", json!({ "idempotency_key": "k" })), first.id);
    bench.define_puppet("b", "");
    let [dropped, second] = [(); 2].map(|()| bench.launch("b", json!({})));
    assert_eq!(pick(&bench.call("runs::stats", json!({})), "running queued"), json!([1, 2]));
    assert_eq!(bench.call("runs::cancel", json!({ "run_id": dropped }))["status"], "cancelled");
    first.finish();
    bench.take_strings("b", &second, json!({})).finish();
}

#[test]
fn a_follow_up_on_a_live_run_queues_and_can_be_cancelled_alone() {
    let bench = Bench::new("");
    let mut agent = bench.puppet("a", json!({}));
    let [second, _] = ["Second.", "Third."]
        .map(|prompt| bench.call("runs::resume", json!({ "run_id": agent.id, "prompt": prompt })));
    let cancel = json!({ "run_id": agent.id, "invocation_id": second["invocations"][1]["id"] });
    assert_eq!(bench.call("runs::cancel", cancel.clone())["status"], "running");
    bench.refused("409 stale", "runs::cancel", cancel);
    agent.stop("end_turn");
    agent.prompt = agent.hear();
    assert_eq!(agent.told(), "Third.");
    agent.write("f", "x\n");
    agent.finish();
    assert_eq!(
        each(&bench.details(&agent.id)["invocations"], "status"),
        json!(["completed", "cancelled", "completed"])
    );
    assert_eq!(bench.newest_change()["author"]["invocation_id"], format!("{}.3", agent.id));
}

#[test]
fn a_resumed_agent_gets_the_review_and_is_told_what_changed_only_once() {
    let bench = Bench::new("printf 'a\\nb\\nc\\n' > f; echo g > g");
    let mut agent = bench.puppet("a", json!({}));
    agent.read("g");
    agent.write("f", "a\nB\nc\n");
    agent.finish();
    bench.undo(&agent.id);
    bench.sh("rm g");
    let told = agent
        .resume(json!({ "prompt": "Again.", "comments": [{ "path": "f", "line": 2, "text": "Not so." }] }));
    insta::assert_snapshot!(told, @r"
    [Sidebench] Others have changed files since you last saw them. Keep their changes unless you are asked otherwise.

    f, changed by an undo:
    --- a/f
    +++ b/f
    @@ -1,3 +1,3 @@
     a
    -B
    +b
     c

    g was deleted or moved.

    Address these review comments:

    f:2: Not so.
    Again.
    ");
    agent.write("f", "a\nB\nc\n");
    agent.finish();
    assert_eq!(
        (bench.text("f").as_str(), agent.resume(json!({ "prompt": "More." })).as_str()),
        ("a\nB\nc\n", "More.")
    );
}

#[test]
fn an_idle_agent_is_ended_and_its_conversation_loaded_or_retold() {
    let bench = Bench::new("");
    bench.configure("agent_idle_s = 1");
    bench.define_puppet("a", "echo $$ > ../pid");
    let run_id = bench.launch("a", json!({}));
    let mut opened = vec![];
    for abilities in [
        json!({}),
        json!({ "loadSession": true }),
        json!({ "sessionCapabilities": { "resume": {} } }),
        json!({}),
    ] {
        let mut agent = bench.take_strings("a", &run_id, abilities);
        agent.say("Done.");
        agent.finish();
        opened.push((agent.opening["method"].clone(), agent.told().contains("Answer: Done.")));
        until("the idle agent to go", || (!bench.is_alive("../pid")).then_some(()));
        drop(agent);
        bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "More." }));
    }
    let expected = [("new", false), ("load", false), ("resume", false), ("new", true)];
    assert_eq!(opened, expected.map(|(method, retold)| (json!(format!("session/{method}")), retold)));
    assert_eq!(each(&bench.said(&run_id, "text"), "text"), json!(vec!["Done."; 4]));
}

#[test]
fn a_runs_token_works_during_invocations_and_learns_nothing_of_other_runs_words() {
    let bench = Bench::new("");
    let mut agent = bench.puppet("a", json!({}));
    let mut other = bench.puppet("b", json!({ "prompt": "Private." }));
    let own = agent.caller();
    other.ask(json!({ "toolCallId": "1", "title": "Private" }));
    other.pending();
    own.refused("403 forbidden", "runs::messages", json!({ "run_id": other.id }));
    for (operation, request) in [
        ("runs::list", json!({})),
        ("runs::get", json!({ "run_id": other.id })),
        ("attention::list", json!({})),
    ] {
        assert!(!own.call(operation, request).to_string().contains("Private"), "{operation}");
    }
    own.save("f", "x\n");
    let stream = own.stream("after=0");
    assert!(
        stream
            .map(|event| event.data)
            .take_while(|data| data["path"] != "f")
            .all(|data| !data.to_string().contains("Private"))
    );

    agent.finish();
    own.refused("401 unauthenticated", "editor::read", json!({ "path": "f" }));
    agent.resume(json!({ "prompt": "More." }));
    own.save("f", "y\n");
    assert_eq!(
        pick(&bench.newest_change(), "author/name author/invocation_id"),
        json!(["a", format!("{}.2", agent.id)])
    );
}

#[test]
fn the_environment_of_a_launch_replaces_the_daemons_and_is_never_stored() {
    let bench = Bench::new("");
    bench.define_script("a", "echo \"$KEY $HOME\" > ../seen");
    let env = json!({ "KEY": "open-sesame", "PATH": std::env::var("PATH").unwrap() });
    bench.ended(&bench.launch("a", json!({ "env": env })));
    assert_eq!(bench.text("../seen"), "open-sesame \n");
    assert_eq!(bench.sh("grep -rl open-sesame ../home ../log || true"), "");
}

#[test]
fn bad_requests_start_nothing() {
    let bench = Bench::new("");
    bench.define_script("a", "touch started");
    for (expected, request) in [
        ("404 not_found", json!({ "agent": "nobody", "prompt": "x" })),
        ("404 not_found", json!({ "agent": "../agents/a", "prompt": "x" })),
        ("404 not_found", json!({ "agent": "a", "prompt": "x", "executor": "moon" })),
        ("400 invalid_request", json!({ "agent": "a", "prompt": " \n" })),
        ("400 invalid_request", json!({ "agent": "a", "prompt": "x", "timeout_s": 0 })),
        ("413 too_large", json!({ "agent": "a", "prompt": "x".repeat(2 << 20) })),
    ] {
        bench.refused(expected, "runs::launch", request);
    }
    assert_eq!(bench.call("runs::list", json!({}))["runs"], json!([]));
    bench.refused(
        "409 not_launched",
        "runs::resume",
        json!({ "run_id": bench.attach("x").id, "prompt": "x" }),
    );
}
