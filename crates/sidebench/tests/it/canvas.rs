//! Canvases through the API: discovery, trust, the contract, and children that misbehave.

use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;
use crate::provider::during;

fn of(id: &str) -> Value {
    json!({ "extension_id": id })
}

#[test]
fn the_first_place_wins_and_listing_starts_nothing() {
    let bench = Bench::new(
        "mkdir -p .github/extensions/empty .github/extensions/sdk; touch .github/extensions/sdk/extension.mjs",
    );
    let places = [
        ".agents/extensions",
        ".github/extensions",
        "../home/.sidebench/extensions",
        "../home/.copilot/extensions",
    ];
    let ids = ["a", "b", "c", "d"];
    let made: Vec<_> =
        (0..4).flat_map(|at| ids[..=at].iter().map(move |id| format!("{}/{id}", places[at]))).collect();
    let made: Vec<_> = made.iter().map(|folder| bench.extension(folder)).collect();
    let listed = bench.call("canvas::list", json!({}))["extensions"].clone();
    assert_eq!(each(&listed, "id"), json!(["a", "b", "c", "d", "sdk"]));
    assert_eq!(each(&listed, "source"), json!(["workspace", "workspace", "home", "copilot", "workspace"]));
    assert_eq!(each(&listed, "trusted"), json!([false, false, true, true, false]));
    assert_eq!(listed[0]["folder"], json!(bench.root.join(".agents/extensions/a")));
    assert!(made.iter().all(|extension| extension.starts().is_empty()));
    for id in ["empty", "../extensions/a", ""] {
        bench.refused("404 unknown_target", "canvas::open", of(id));
    }
}

#[test]
fn a_workspaces_code_starts_only_while_it_is_trusted_and_as_it_was_approved() {
    let bench = Bench::new("");
    let extension = bench.extension(".github/extensions/x");
    let refused_everywhere = || {
        let tool = json!({ "extension_id": "x", "tool": "t" });
        bench.refused("403 untrusted", "canvas::call-tool", tool);
        ["open", "describe", "reload"]
            .map(|verb| bench.refused("403 untrusted", &format!("canvas::{verb}"), of("x")))
    };
    let trust = |verb: &str| bench.call(&format!("trust::{verb}"), json!({ "root": bench.root }));
    refused_everywhere();
    trust("grant");
    let (provider, _) = extension.open("x");
    trust("revoke");
    until("the child to end", || (!bench.has_process(&provider.pid)).then_some(()));
    refused_everywhere();

    trust("grant");
    let agent = bench.attach("robot");
    bench.write(".github/extensions/x/state.json", "{}");
    assert_eq!(bench.call("canvas::list", json!({}))["extensions"][0]["trusted"], true);
    agent.save(".github/extensions/x/lib/helper.sh", "echo changed\n");
    assert!(refused_everywhere()[0].contains("lib/helper.sh was changed while the run \"robot\""));
    assert_eq!(extension.starts().len(), 1);
    trust("grant");
    extension.open("x");
}

#[test]
fn a_child_gets_the_workspace_and_only_the_named_variables() {
    let mut bench = Bench::prepare("");
    bench.configure("canvas_env = ['PASSED']");
    bench.start_with_own_path(&["PASSED=yes", "GITHUB_TOKEN=made-up", "LANG=C"]);
    let extension = bench.home_extension("x");
    let (provider, instance) = extension.open("x");
    let surroundings = extension.surroundings(&provider);
    let (folder, variables) = surroundings.split_once('\n').unwrap();
    let mut names: Vec<&str> = variables.lines().map(|line| line.split('=').next().unwrap()).collect();
    names.retain(|name| !["PWD", "OLDPWD", "SHLVL", "_"].contains(name));
    names.sort();
    assert_eq!(
        (json!(folder), names.join(" ")),
        (json!(bench.root), "EXTENSION_DIR HOME LANG PASSED PATH SESSION_ID".into())
    );

    let invoke = json!({ "instance_id": instance, "action": "typed" });
    let (invoked, request) =
        during(|| bench.call("canvas::invoke", invoke), || provider.answer(json!([1, null])));
    let session_id = variables.lines().find_map(|line| line.strip_prefix("SESSION_ID="));
    let params = json!({
        "extensionId": "x", "canvasId": "c", "instanceId": instance, "sessionId": session_id, "actionName": "typed",
        "host": { "capabilities": { "canvases": true } }, "session": { "workingDirectory": bench.root },
    });
    assert_eq!(pick(&request, "envelope method params"), json!([1, "canvas.action.invoke", params]));
    assert_eq!(invoked, json!({ "result": [1, null] }));
}

#[test]
fn what_does_not_fit_the_contract_is_refused_before_the_child_hears_of_it() {
    let bench = Bench::new("");
    let extension = bench.home_extension("x");
    let (provider, instance) = extension.open("x");
    let invoke =
        |action: &str, input: Value| json!({ "instance_id": instance, "action": action, "input": input });
    assert_eq!(each(&bench.call("canvas::actions", json!({}))["actions"], "name"), json!(["go", "typed"]));
    let message =
        bench.refused("400 invalid_request", "canvas::invoke", invoke("typed", json!({ "n": "one" })));
    assert_eq!(message, "the input does not fit the action typed: at '/n': want integer, but got string");
    bench.refused("400 invalid_request", "canvas::open", json!({ "extension_id": "x", "input": {} }));
    bench.refused("400 invalid_request", "canvas::invoke", invoke("canvas.close", Value::Null));
    bench.refused("404 unknown_target", "canvas::invoke", invoke("stop", Value::Null));
    bench.refused("404 unknown_target", "canvas::open", json!({ "extension_id": "x", "canvas_id": "d" }));

    for code in ["my_code", "unauthenticated"] {
        let refusal =
            || bench.refused(&format!("422 {code}"), "canvas::invoke", invoke("go", json!("any JSON")));
        assert_eq!(during(refusal, || provider.fail(code)).1["params"]["input"], "any JSON");
    }
    let own = || {
        (
            provider.answer(json!({ "url": bench.url.replace("127.0.0.1", "localhost") })),
            provider.answer(Value::Null),
        )
    };
    assert!(
        during(|| bench.refused("502 internal_error", "canvas::open", of("x")), own)
            .0
            .ends_with("Sidebench's own")
    );
}

#[test]
fn a_token_reaches_only_its_workspaces_canvases_and_needs_host_for_their_urls() {
    let bench = Bench::new("");
    let extension = bench.home_extension("x");
    let (_provider, instance) = extension.open("x");
    let reader = bench.person(&["read"], Some(&bench.root));
    assert_eq!(
        pick(&reader.call("canvas::list", json!({})), "instances/0/title instances/0/url"),
        json!(["Board", null])
    );

    let outsider = bench.person(&["read", "host", "steer"], Some(&bench.second_workspace()));
    assert_eq!(outsider.call("canvas::actions", json!({}))["actions"], json!([]));
    assert_eq!(outsider.call("canvas::close", json!({ "instance_id": instance }))["closed"], false);
    outsider.refused(
        "404 unknown_target",
        "canvas::invoke",
        json!({ "instance_id": instance, "action": "go" }),
    );
    outsider.refused("404 unknown_target", "canvas::link", json!({ "instance_id": instance }));
}

#[test]
fn a_child_that_misbehaves_gets_a_clear_error_and_harms_no_other() {
    let bench = Bench::new("");
    let good = bench.home_extension("good");
    let bad = bench.home_extension("bad");
    let (provider, instance) = good.open("good");
    let oversized = "x".repeat(17 << 20);
    for (printed, says) in [
        (
            r#"{"envelope":1,"type":"ready","protocolVersion":2}"#,
            "gave the protocolVersion 2, and Sidebench speaks 3",
        ),
        (
            r#"{"envelope":1,"type":"ready","protocolVersion":3,"canvases":[{"id":7}]}"#,
            "not understood, at canvases[0].id",
        ),
        ("junk\n{\"half\":", "exited with status 3 before it was ready:\nit broke"),
        (&oversized, "sent a message of over 16 MiB"),
    ] {
        let (message, ()) = during(
            || bench.refused("502 internal_error", "canvas::open", of("bad")),
            || bad.started().print(printed),
        );
        assert!(message.contains(says), "{message}");
    }
    let entries = bench.call("canvas::logs", of("bad"))["entries"].clone();
    let from = |source: &str| {
        let own = entries.as_array().unwrap().iter().filter(|entry| entry["source"] == source);
        own.map(|entry| entry["message"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(from("stray"), ["junk", "{\"half\":"]);
    assert!(from("stderr").contains(&"it broke".into()));
    assert_eq!(from("host").iter().filter(|note| note.contains("carries the protocol")).count(), 1);
    during(
        || bench.call("canvas::invoke", json!({ "instance_id": instance, "action": "go" })),
        || provider.answer(Value::Null),
    );
}

#[test]
fn a_manifest_is_read_as_people_save_it_or_its_fault_is_named() {
    let bench = Bench::new("");
    let extension = bench.home_extension("x");
    let manifest = |text: &str| bench.write("../home/.sidebench/extensions/x/canvas.json", text);
    for (text, refusal, says) in [
        ("{\"command\": \"sh main.sh\"}", "400 invalid_request", "expected a sequence at line 1"),
        ("{\"command\": []}", "400 invalid_request", "command is empty"),
        (
            "{\"command\": [\"absent-program\"]}",
            "502 internal_error",
            "needs absent-program, which is not on the daemon's PATH",
        ),
        (
            "{\"command\": [\"./main.sh\"]}",
            "502 internal_error",
            "x/main.sh, which is not there, or is not executable",
        ),
    ] {
        manifest(text);
        assert!(bench.refused(refusal, "canvas::open", of("x")).contains(says), "{text}");
    }
    manifest("\u{feff}\r\n{\"command\": [\"sh\", \"./main.sh\"], \"name\": \"X\"}\r\n");
    extension.open("X");
}

#[test]
fn a_caller_that_hangs_up_cancels_its_open() {
    let bench = Bench::new("");
    let extension = bench.home_extension("x");
    let host = bench.url.strip_prefix("http://").unwrap();
    let body = of("x").to_string();
    let mut caller = TcpStream::connect(host).unwrap();
    let head =
        format!("Host: {host}\r\nAuthorization: Bearer {}\r\nContent-Length: {}", bench.token, body.len());
    write!(caller, "POST /api/v1/canvas/open HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
    let provider = extension.ready();
    assert_eq!(provider.request()["method"], "canvas.open");
    drop(caller);
    assert_eq!(provider.request()["method"], "canvas.close");
}

#[test]
fn children_end_with_the_daemon_and_their_prompts_with_them() {
    for signal in ["KILL", "TERM"] {
        let mut bench = Bench::new("");
        let (provider, _) = bench.home_extension("x").open("x");
        provider.send("send", json!({ "prompt": "Hello." }));
        until("the prompt", || bench.attention().get(0).cloned());
        bench.sh(&format!("kill -{signal} {}", bench.daemon.as_ref().unwrap().id()));
        until("the child to end", || (!bench.has_process(&provider.pid)).then_some(()));
        bench.restart();
        assert_eq!(bench.attention(), json!([]));
    }
}

#[test]
fn a_log_is_bounded_and_an_ephemeral_entry_gives_way() {
    let bench = Bench::new("");
    let (provider, _) = bench.home_extension("x").open("x");
    provider.print(&"noise\n".repeat(600));
    provider.send("log", json!({ "message": "working", "ephemeral": true }));
    provider.send("log", json!({ "message": "é".repeat(5000), "level": "debug" }));
    let logs = until("the last entry", || {
        Some(bench.call("canvas::logs", of("x"))).filter(|it| it["entries"][499]["level"] == "debug")
    });
    assert_eq!(
        pick(&logs, "entries/498/message entries/499/message"),
        json!(["noise", "é".repeat(2048) + "…"])
    );
    // The host added three: the start, the reserved action, and the hint about strays.
    assert_eq!(logs["dropped"], 3 + 600 + 1 - 500);
    assert_eq!(bench.stream("after=0&type=canvas::logged").next().unwrap().data["extension_id"], "x");
}

#[test]
fn a_node_that_is_too_old_is_named() {
    let mut bench = Bench::prepare(
        "mkdir -p ../home/.sidebench/extensions/x ../sdk; touch ../sdk/sdk.mjs ../sdk/resolver.mjs",
    );
    bench.write("../home/.sidebench/extensions/x/extension.mjs", "");
    bench.start_with_own_path(&[&format!("SIDEBENCH_CANVAS_SDK={}/sdk", bench.scratch.display())]);
    for (version, says) in
        [("18.20.1", Some("need 20.19")), ("22.12.0", Some("they need 22.13")), ("22.13.0", None)]
    {
        let crash = "echo 'No such built-in module: node:sqlite' >&2; exit 1";
        bench.install("node", &format!("[ $1 = --version ] && echo v{version} && exit; {crash}"));
        let error = bench.raw("canvas::open", &of("x")).1["error"].to_string();
        assert_eq!(
            error.contains(&format!("is Node v{version}, which is too old")),
            says.is_some(),
            "{error}"
        );
        assert!(error.contains(says.unwrap_or("node:sqlite")), "{error}");
    }
}
