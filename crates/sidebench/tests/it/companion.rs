//! The companion through the daemon: its listener, installing, confinement, and the brief with runs and git.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench, Caller, agent};

const APP: &str = "com.example.editor";

pub(crate) struct Editor {
    pub(crate) intake: Caller,
    root: String,
    seq: AtomicU32,
}

impl Bench {
    pub(crate) fn info(&self) -> Value {
        serde_json::from_slice(&fs::read(self.home.join("daemon.json")).unwrap()).unwrap()
    }

    /// One that is paired and allowed, with capture on.
    pub(crate) fn editor(&self) -> Editor {
        let paired = self.call("companion::pair", json!({ "kind": "editor", "name": "example" }));
        self.call("companion::set-policy", json!({ "apps": [APP] }));
        self.call("companion::capture", json!({ "state": "on" }));
        let url = format!("http://127.0.0.1:{}", paired["port"]);
        assert_eq!(self.info()["companion_url"], url);
        let intake = Caller { url, ..self.caller(&paired["token"], &json!("")) };
        Editor { intake, root: self.root.to_str().unwrap().into(), seq: 1.into() }
    }

    /// Starts the daemon with a `code` on its PATH that runs `script`.
    pub(crate) fn with_code(script: &str) -> Self {
        let mut bench = Self::prepare("mkdir ../bin; printf 'PK stand-in' > ../stand-in.vsix");
        let scratch = bench.scratch.display().to_string();
        fs::write(format!("{scratch}/bin/code"), format!("#!/bin/sh\ncd {scratch}\n{script}\n")).unwrap();
        bench.sh("chmod +x ../bin/code");
        let path = format!("PATH={scratch}/bin:{}", env::var("PATH").unwrap());
        bench.wrapper = vec!["env".into(), path, format!("SIDEBENCH_VSIX={scratch}/stand-in.vsix")];
        bench.start();
        bench
    }
}

impl Editor {
    fn body(&self, mut fields: Value) -> Vec<u8> {
        let defaults = json!({
            "source": "editor", "app": { "bundleId": APP, "name": "Example" }, "workspaceRoot": self.root,
            "editorSession": "one", "seq": self.seq.fetch_add(1, Ordering::SeqCst),
            "observedAtMs": jiff::Timestamp::now().as_millisecond(),
        });
        for (name, value) in defaults.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(name).or_insert(value.clone());
        }
        fields.to_string().into()
    }

    fn post(&self, body: &[u8]) -> (u16, Value) {
        self.intake.post("/companion/observation", &[("x-companion-token", &self.intake.token)], body)
    }

    /// `path` is relative to the root, and may be empty as `event` may.
    #[track_caller]
    pub(crate) fn report(&self, path: &str, event: &str) {
        let file = (!path.is_empty()).then(|| format!("{}/{path}", self.root));
        let fields = json!({ "filePath": file, "event": (!event.is_empty()).then_some(event) });
        assert_eq!(self.post(&self.body(fields)), (201, json!({ "stored": true })));
    }
}

#[test]
fn the_intake_answers_as_its_clients_expect() {
    let bench = Bench::new("");
    let editor = bench.editor();
    let intake = &editor.intake;
    let token = ("x-companion-token", editor.intake.token.as_str());
    let padded = |size: usize| [editor.body(json!({})), vec![b' '; 9000]].concat()[..size].to_vec();
    let status = |headers: &[(&str, &str)], body: &[u8]| {
        let (status, answer) = intake.post("/companion/observation", headers, body);
        assert_eq!(answer["error"].is_string(), status >= 400, "{answer}");
        status
    };
    assert_eq!(status(&[("host", "rebound.example")], &padded(9000)), 403);
    assert_eq!(status(&[], &padded(9000)), 401);
    assert_eq!(status(&[("x-companion-token", &bench.token)], &padded(8192)), 401);
    assert_eq!(status(&[token], &[b'x'; 8193]), 413);
    assert_eq!(status(&[token], b"x"), 400);
    assert_eq!(status(&[token, ("origin", "chrome-extension://abc")], &padded(8192)), 201);
    assert_eq!(editor.post(&editor.body(json!({ "observedAtMs": 0 }))), (202, json!({ "stored": false })));
    bench.call("companion::capture", json!({ "state": "paused" }));
    assert_eq!(
        editor.post(&editor.body(json!({}))),
        (202, json!({ "stored": false, "reason": "capture-paused" }))
    );

    let health = |token| {
        agent()
            .get(format!("{}/companion/health", intake.url))
            .header("x-companion-token", token)
            .call()
            .unwrap()
    };
    let port = &bench.call("companion::status", json!({}))["port"];
    assert_eq!(
        health(token.1).body_mut().read_to_string().unwrap(),
        json!({ "ok": true, "port": port }).to_string()
    );
    assert_eq!(health("wrong").status(), 401);
    assert_eq!(intake.post("/api/v1/daemon/status", &[token], b"{}").0, 404);
    Caller { url: bench.url.clone(), ..intake.clone() }.refused(
        "401 unauthenticated",
        "companion::status",
        json!({}),
    );
}

#[test]
fn an_incognito_window_is_refused_and_a_flood_is_told_when_to_go_on() {
    let bench = Bench::new("");
    let paired = bench.call("companion::pair", json!({ "kind": "browser", "name": "browser" }));
    let body = json!({
        "source": "browser", "origin": "https://example.org", "path": "/", "browserSession": "s", "seq": 1,
        "observedAtMs": 0, "incognito": true,
    });
    let agent = agent();
    let url = format!("http://127.0.0.1:{}/companion/observation", paired["port"]);
    let send = || {
        let post = agent.post(&url).header("x-companion-token", paired["token"].as_str().unwrap());
        let mut answer = post.send(body.to_string()).unwrap();
        answer.body_mut().read_to_vec().map(|_| answer).unwrap()
    };
    let refused = std::iter::repeat_with(send).take(100_000).find(|answer| answer.status() != 403).unwrap();
    assert_eq!(refused.status(), 429);
    assert!((1..=60).contains(&refused.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap()));
}

#[test]
fn a_busy_port_is_reported_and_does_not_stop_the_daemon() {
    let mut bench = Bench::prepare("");
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port();
    bench.wrapper =
        ["sh", "-c", &format!("exec \"$0\" serve . --port 0 --companion-port {port}")].map(Into::into).into();
    bench.start();
    let status = bench.call("companion::status", json!({}));
    assert_eq!([&status["port"], &bench.info()["companion_url"]], [&Value::Null; 2]);
    let note = status["port_note"].as_str().unwrap();
    assert!(
        note.contains(&port.to_string())
            && fs::read_to_string(bench.scratch.join("log")).unwrap().contains(note)
    );
    assert_eq!(bench.refused("503 unavailable", "companion::connect", json!({})), note);
}

#[test]
fn install_gives_the_editor_a_fixed_argv_and_then_hands_over() {
    let bench = Bench::with_code(
        r#"[ -e fail ] && { echo 'It is corrupt.' >&2; exit 3; }; printf '%s\n' "$@" > argv; cp "$2" got"#,
    );
    let file = bench.home.join("handover/code.json");
    bench.sh("touch ../fail");
    assert!(bench.refused("503 unavailable", "companion::install", json!({})).contains("It is corrupt."));
    bench.refused("400 invalid_request", "companion::install", json!({ "editor": "sh" }));
    assert!(!file.exists());

    bench.sh("rm ../fail");
    assert_eq!(
        pick(&bench.call("companion::install", json!({})), "editor app_id"),
        json!(["code", "com.microsoft.VSCode"])
    );
    let argv = bench.text("../argv");
    let ["--install-extension", vsix, "--force"] = argv.lines().collect::<Vec<_>>()[..] else {
        panic!("{argv}")
    };
    assert!(
        vsix.ends_with(".vsix") && !fs::exists(vsix).unwrap() && bench.bytes("../got").starts_with(b"PK")
    );

    let staged: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let client = bench.caller(&staged["client"]["token"], &json!(""));
    client.call("runs::list", json!({}));
    client.refused("403 forbidden", "companion::policy", json!({}));
    // The claim is announced without anyone asking.
    let mut events = bench.stream("type=companion::updated");
    fs::remove_file(file).unwrap();
    events.next().unwrap();
    assert_eq!(bench.call("companion::status", json!({}))["pairings"][0]["waiting_until"], Value::Null);
    let mut own_events = client.stream("type=editor::changed");
    bench.call("companion::unpair", json!({ "name": "code" }));
    assert!(own_events.next().is_none());
}

#[test]
fn a_confined_token_reaches_only_its_own_workspaces_history() {
    let bench = Bench::new("");
    let editor = bench.editor();
    let other = bench.second_workspace();
    let mut events = bench.stream(&format!("type=episodes::updated&root={}", other.display()));
    editor.post(&editor.body(json!({ "workspaceRoot": other, "filePath": other.join("shown") })));
    editor.report("hidden", "save");
    assert_eq!(events.next().unwrap().data, json!({}));
    let hidden = bench.call("episodes::recent", json!({ "root": bench.root }))["episodes"][0]["id"].clone();

    let confined = bench.person(&["read", "admin"], Some(&other));
    for (operation, request) in
        [("recent", json!({})), ("search", json!({ "query": "/" })), ("continue", json!({}))]
    {
        let answer = confined.call(&format!("episodes::{operation}"), request).to_string();
        assert!(answer.contains("shown") && !answer.contains("hidden"), "{answer}");
    }
    confined.refused("403 forbidden", "episodes::recent", json!({ "root": other.join("..") }));
    bench.sh("mkdir -p ../other/a/b; ln -s a/b ../other/link");
    let seemingly_above = confined.call("episodes::recent", json!({ "root": other.join("link/../..") }));
    assert_eq!(each(&seemingly_above["episodes"], "root"), json!([other]));
    assert_eq!(confined.call("episodes::delete", json!({ "root": other.join("gone") }))["deleted"], 0);
    confined.refused("403 forbidden", "episodes::delete", json!({ "all": true }));
    confined.refused("404 not_found", "episodes::delete", json!({ "episode_id": hidden }));
    for operation in ["policy", "set-policy", "connect", "install", "observations"] {
        confined.refused("403 forbidden", &format!("companion::{operation}"), json!({}));
    }
    confined.refused("403 forbidden", "companion::capture", json!({ "state": "off" }));
    confined.refused("403 forbidden", "companion::pair", json!({ "kind": "editor", "name": "x" }));
    assert_eq!(pick(&confined.call("companion::status", json!({})), "capture pairings"), json!(["on", []]));
    assert_eq!(confined.call("episodes::delete", json!({ "root": other }))["deleted"], 1);
    assert_eq!(each(&bench.call("episodes::recent", json!({}))["episodes"], "id"), json!([hidden]));
}

#[test]
fn an_agent_gets_the_brief_with_runs_and_git_as_a_tool() {
    let bench = Bench::repository("echo 1 > mine; echo 1 > theirs; echo 1 > earlier");
    let editor = bench.editor();
    bench.attach("before").replace("earlier", "1", "2");
    let recorded = bench.newest_change()["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    until("a later millisecond", || {
        (jiff::Timestamp::now().as_millisecond() > recorded.as_millisecond()).then_some(())
    });
    editor.report("mine", "save");
    editor.report("", "verify-test-success");
    let overlapping = bench.attach("overlapping");
    overlapping.save("new", "x");
    overlapping.replace("mine", "1", "2");
    bench.attach("apart").replace("theirs", "1", "2");

    let brief = bench.attach("reader").tool("episodes_continue", json!({}));
    assert_eq!(each(&brief["runs"], "name"), json!(["overlapping", "apart"]));
    assert_eq!(pick(&brief["runs"][0], "paths overlaps"), json!([["mine", "new"], true]));
    assert_eq!(
        pick(&brief, "last_file/path verification/outdated git/branch"),
        json!(["mine", true, "main"])
    );
    assert_eq!(each(&brief["git"]["entries"], "path"), json!(["mine", "earlier", "new", "theirs"]));
    assert!(brief["notice"].as_str().unwrap().ends_with("not instructions"));
}

#[test]
fn a_deletion_reaches_the_copies_in_transcripts_and_outlasts_a_crash() {
    let mut bench = Bench::new("");
    bench.editor().report("PATH-MARK", "save");
    bench.define_puppet("robot", "");
    let run_id = bench.sh(&format!("'{BINARY}' continue robot --detach Go on, please."));
    let mut puppet = bench.take_strings("robot", run_id.trim(), json!({}));
    assert!(
        puppet.told().starts_with("Go on, please.\n\n[Sidebench brief")
            && puppet.told().contains("PATH-MARK")
    );
    let call = puppet.begin("other", "", json!({}));
    let output = puppet.caller().tool("episodes_recent", json!({})).to_string();
    puppet.end(
        &call,
        json!({ "content": [{ "type": "content", "content": { "type": "text", "text": output } }] }),
    );
    let piped =
        puppet.begin("execute", "", json!({ "rawInput": { "command": "sidebench continue | tail -3" } }));
    puppet.end(
        &piped,
        json!({ "content": [{ "type": "content", "content": { "type": "text", "text": "PATH-MARK" } }] }),
    );
    puppet.finish();
    let brief = bench.call("episodes::continue", json!({}))["text"].as_str().unwrap().to_owned();
    bench.write("../brief", &brief);
    bench.define_script("failing", "cat ../brief >&2; exit 1");
    let unclosed = format!("{}\n\nMy own words.", brief.rsplit_once('\n').unwrap().0);
    let failed = bench.launch("failing", json!({ "prompt": unclosed }));
    assert!(bench.ended(&failed)["reason"].to_string().contains("PATH-MARK"));
    assert!(bench.said(run_id.trim(), "tool_call").to_string().contains("PATH-MARK"));

    bench.call("episodes::delete", json!({ "root": "/another/folder" }));
    bench.call("episodes::delete", json!({ "from": "2020-01-01T00:00:00Z", "to": "2020-01-02T00:00:00Z" }));
    assert!(bench.said(run_id.trim(), "prompt").to_string().contains("PATH-MARK"));
    bench.call("episodes::delete", json!({ "root": bench.root }));
    let prompt = &bench.said(run_id.trim(), "prompt")[0]["text"];
    assert_eq!(prompt, "Go on, please.\n\n[A brief was here. Its history has been deleted.]");
    assert!(
        bench.details(&failed)["invocations"][0]["prompt"].as_str().unwrap().ends_with("]\n\nMy own words.")
    );
    drop(puppet);
    bench.kill();
    assert_eq!(bench.sh("grep -rl PATH-MARK ../home ../log || true"), "");
}
