//! `sidebench acp`, with the test in the place of both the editor and the agent.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};
use crate::puppet::status_of_job;

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

struct Panel {
    proxy: Child,
    editor_hears: Receiver<Vec<u8>>,
    agent_hears: Receiver<Vec<u8>>,
    agent_says: File,
    /// The start of the names of the agent's pipes.
    pipes: String,
    root: String,
}

fn lines_of<Input: Read>(open: impl FnOnce() -> Input + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(open()).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

fn parse(line: &[u8]) -> Value {
    serde_json::from_slice(line).unwrap()
}

impl Panel {
    /// `name` is a puppet's.
    fn start(bench: &Bench, name: &str) -> Self {
        let mut command = bench.command(BINARY);
        let mut proxy =
            command.args(["acp", name]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = proxy.stdout.take().unwrap();
        let pipes = bench.scratch.join(name).display().to_string();
        let input = format!("{pipes}.in");
        Self {
            proxy,
            editor_hears: lines_of(|| output),
            agent_hears: lines_of(|| File::open(input).unwrap()),
            agent_says: File::options().write(true).open(format!("{pipes}.out")).unwrap(),
            pipes,
            root: bench.root.display().to_string(),
        }
    }

    /// Gives the line as the agent gets it.
    fn editor_line(&mut self, line: &[u8]) -> Vec<u8> {
        self.proxy.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        self.agent_hears.recv_timeout(PATIENCE).unwrap()
    }

    fn agent_line(&mut self, line: &[u8]) -> Vec<u8> {
        self.agent_says.write_all(&[line, b"\n"].concat()).unwrap();
        self.editor_hears.recv_timeout(PATIENCE).unwrap()
    }

    fn editor(&mut self, message: Value) -> Value {
        parse(&self.editor_line(message.to_string().as_bytes()))
    }

    fn agent(&mut self, message: Value) {
        assert_eq!(parse(&self.agent_line(message.to_string().as_bytes())), message);
    }

    /// Gives the MCP servers that the agent is given.
    fn open(&mut self, method: &str, session: &str) -> Value {
        let params = json!({ "cwd": self.root, "mcpServers": [], "sessionId": session });
        let heard = self.editor(json!({ "id": 1, "method": method, "params": params }));
        self.agent(json!({ "id": 1, "result": { "sessionId": session } }));
        heard["params"]["mcpServers"].clone()
    }

    /// Gives the texts that the agent gets.
    fn prompt(&mut self, session: &str, text: &str) -> Value {
        let params = json!({ "sessionId": session, "prompt": [{ "type": "text", "text": text }] });
        let heard = self.editor(json!({ "id": session, "method": "session/prompt", "params": params }));
        each(&heard["params"]["prompt"], "text")
    }

    fn stop(&mut self, session: &str, why: &str) {
        self.agent(json!({ "id": session, "result": { "stopReason": why } }));
    }

    fn update(&mut self, session: &str, update: Value) {
        self.agent(
            json!({ "method": "session/update", "params": { "sessionId": session, "update": update } }),
        );
    }

    fn say(&mut self, session: &str, text: &str) {
        let content = json!({ "type": "text", "text": text });
        self.update(session, json!({ "sessionUpdate": "agent_message_chunk", "content": content }));
    }

    fn call(&mut self, session: &str, kind: &str, status: &str, input: Value) {
        let locations = json!([{ "path": format!("{}/f", self.root) }]);
        let call =
            json!({ "toolCallId": kind, "title": kind, "kind": kind, "status": status, "rawInput": input });
        let name = if status == "in_progress" { "tool_call" } else { "tool_call_update" };
        let mut update = call;
        (update["sessionUpdate"], update["locations"]) = (name.into(), locations);
        self.update(session, update);
    }

    /// The agent asks, the editor does `work` and answers with `result`.
    fn request(
        &mut self,
        session: &str,
        method: &str,
        mut params: Value,
        work: impl FnOnce(),
        result: Value,
    ) {
        params["sessionId"] = session.into();
        self.agent(json!({ "id": 1, "method": method, "params": params }));
        work();
        self.editor(json!({ "id": 1, "result": result }));
    }

    /// A shell command of the agent's own, which it asks for.
    fn shell(&mut self, session: &str, script: &str) {
        let input = json!({ "command": script });
        self.call(session, "execute", "in_progress", input.clone());
        let options = json!([{ "optionId": "yes", "name": "Yes", "kind": "allow_once" }]);
        let asked = json!({ "toolCall": { "toolCallId": "execute" }, "options": options });
        let answer = json!({ "outcome": { "outcome": "selected", "optionId": "yes" } });
        self.request(session, "session/request_permission", asked, || {}, answer);
        fs::write(format!("{}.sh", self.pipes), script).unwrap();
        fs::write(format!("{}.job", self.pipes), format!("{}.sh\n", self.pipes)).unwrap();
        assert_eq!(status_of_job(format!("{}.done", self.pipes)), "0\n");
        self.call(session, "execute", "completed", input);
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        // The puppet's hand waits for a job, and would outlive it.
        let _ = fs::write(format!("{}.sh", self.pipes), "kill $PPID");
        let _ = fs::write(format!("{}.job", self.pipes), format!("{}.sh\n", self.pipes));
        let _ = self.proxy.kill();
        let _ = self.proxy.wait();
    }
}

fn with_panel() -> (Bench, Panel) {
    let bench = Bench::repository(&format!("printf '{TEXT}' > f"));
    bench.define_puppet("robot", "");
    let panel = Panel::start(&bench, "robot");
    (bench, panel)
}

fn newest_run(bench: &Bench) -> Value {
    bench.call("runs::list", json!({}))["runs"][0].clone()
}

fn id_of(run: &Value) -> &str {
    run["id"].as_str().unwrap()
}

#[test]
fn every_byte_passes_but_for_the_server_and_the_news() {
    let (bench, mut panel) = with_panel();
    let odd = [
        &br#"{ "id":1e400, "method":"_x/y" ,"params":{"n":12345678901234567890123,"s":"\ud800"}}"#[..],
        b"\xff junk\r",
        b"",
        b"[1]",
    ];
    for line in odd {
        assert_eq!([panel.editor_line(line), panel.agent_line(line)], [line, line]);
    }
    let [before, after] = [
        format!(r#"{{"id":0,"params":{{"_meta":1.10,"cwd":"{}", "mcpServers" : ["#, panel.root),
        r#" {"name":"own"} ]},"method":"session/new"}"#.into(),
    ];
    let heard = String::from_utf8(panel.editor_line(format!("{before}{after}").as_bytes())).unwrap();
    let added = heard.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&format!(",{after}"))).unwrap();
    assert_eq!(pick(&parse(added.as_bytes()), "name args"), json!(["sidebench", ["mcp"]]));
    panel.agent(json!({ "id": 0, "result": { "sessionId": "a" } }));
    assert_eq!(newest_run(&bench), json!(null));

    assert_eq!(panel.prompt("a", "Look."), json!(["Look."]));
    let agent = bench.caller(&parse(added.as_bytes())["env"][0]["value"], &json!(""));
    agent.read("f");
    panel.stop("a", "end_turn");
    agent.refused("401 unauthenticated", "editor::read", json!({ "path": "f" }));
    bench.replace("f", "two", "mine");
    assert_eq!(panel.prompt("a", "/compact"), json!(["/compact"]));
    panel.stop("a", "end_turn");
    let told = panel.prompt("a", "Go on.");
    assert!(told[0].as_str().unwrap().contains("+mine") && told[1] == "Go on.", "{told}");
    agent.replace("f", "five", "FIVE");
    assert_eq!(bench.blame("f"), ". owner . . robot");
}

#[test]
fn the_status_and_the_errors_pass_with_a_daemon_and_without() {
    let mut bench = Bench::new("");
    bench.define("base", "---\ncommand: [sh, -c, 'cat; echo $WORD $0 >&2; (sleep 3 2>&- &); exit 3']\n---\n");
    bench.define("Mine", "\u{feff}---\r\nextends: base\r\nenv: {WORD: hello}\r\n---\r\n");
    let script = format!(
        r#"echo '{{"id":1,"method":"x"}}' | {BINARY} acp mine there 2>&1 | sort; {BINARY} acp sh -c 'exit 3' || echo $?"#
    );
    let expected = "hello there\n{\"id\":1,\"method\":\"x\"}\n3\n";
    assert_eq!(bench.sh(&script), expected);
    bench.stop();
    assert_eq!(bench.sh(&script), expected);
    let opening =
        json!({ "id": 1, "method": "session/new", "params": { "cwd": bench.root, "mcpServers": [] } });
    assert_eq!(bench.sh(&format!("echo '{opening}' | {BINARY} acp cat")), format!("{opening}\n"));
    assert!(!bench.home.join("daemon.json").exists());
}

#[test]
fn what_the_editor_writes_and_runs_for_the_agent_is_the_runs_and_is_repaired() {
    let (bench, mut panel) = with_panel();
    panel.open("session/new", "a");
    panel.prompt("a", "Work.");
    for status in ["in_progress", "completed"] {
        panel.call("a", "read", status, json!({}));
    }
    let run = newest_run(&bench);
    until("the read", || (bench.details(id_of(&run))["files"][0]["path"] == "f").then_some(()));
    bench.replace("f", "five", "mine");
    let path = bench.root.join("f");
    let write = |panel: &mut Panel, text: &str| {
        panel.call("a", "edit", "in_progress", json!({ "content": text }));
        let params = json!({ "path": path, "content": text });
        panel.request("a", "fs/write_text_file", params, || bench.write("f", text), json!({}));
        panel.call("a", "edit", "completed", json!({}));
    };
    write(&mut panel, &TEXT.replace("one", "ONE"));
    assert_eq!([bench.text("f"), bench.blame("f")], ["ONE\ntwo\nthree\nfour\nmine\n", "robot . . . owner"]);

    let terminal = json!({ "terminalId": "t" });
    panel.request(
        "a",
        "terminal/create",
        json!({ "command": "touch", "args": ["made"] }),
        || {},
        terminal.clone(),
    );
    panel.request(
        "a",
        "terminal/wait_for_exit",
        terminal,
        || bench.write("made", "1\n"),
        json!({ "exitCode": 0 }),
    );
    assert_eq!(bench.blame("made"), "robot");

    let unsaved = bench.text("f").replace("three", "typed");
    panel.request("a", "fs/read_text_file", json!({ "path": path }), || {}, json!({ "content": unsaved }));
    write(&mut panel, &unsaved.replace("ONE", "first"));
    bench.call("journal::saved", json!({ "path": "f" }));
    assert_eq!(pick(&bench.newest_change(), "author/name certainty"), json!(["robot", "inferred"]));
    panel.stop("a", "end_turn");
    assert_eq!(each(&bench.said(id_of(&run), "repair"), "path"), json!(["f"]));
    assert_eq!(
        each(&bench.said(id_of(&run), "tool_call"), "title")
            .as_array()
            .unwrap()
            .iter()
            .find(|it| *it == "Tool call"),
        None
    );
    bench.call("journal::undo", json!({ "run_id": run["id"], "partial": true }));
    assert!(bench.text("f").contains("typed"));
}

#[test]
fn steering_answers_and_work_after_the_turn_are_in_the_run() {
    let (bench, mut panel) = with_panel();
    panel.open("session/new", "a");
    panel.prompt("a", "Work.");
    let params = json!({ "sessionId": "a", "prompt": [{ "type": "text", "text": "Use tabs." }] });
    panel.editor(json!({ "id": "s", "method": "_session/steering", "params": params }));
    panel.agent(json!({ "id": "s", "result": { "outcome": "injected" } }));
    let question =
        json!({ "message": "Which?", "requestedSchema": { "properties": { "db": { "type": "string" } } } });
    let answer = json!({ "action": "accept", "content": { "db": "SQLite" } });
    panel.request("a", "elicitation/create", question, || {}, answer);
    panel.stop("a", "end_turn");
    let run = newest_run(&bench);
    assert_eq!(each(&bench.said(id_of(&run), "prompt"), "text"), json!(["Work.", "Use tabs."]));
    assert_eq!(
        pick(&bench.said(id_of(&run), "question")[0], "message answers/0/text"),
        json!(["Which?", "SQLite"])
    );

    panel.say("a", "One more thing.");
    let text = TEXT.replace("one", "late");
    let params = json!({ "path": bench.root.join("f"), "content": text });
    panel.request("a", "fs/write_text_file", params, || bench.write("f", &text), json!({}));
    assert_eq!(bench.blame("f"), "robot . . . .");
    assert_eq!(each(&bench.said(id_of(&run), "text"), "text"), json!(["One more thing."]));
    assert_eq!(newest_run(&bench)["status"], "completed");
}

#[test]
fn conversations_are_traced_one_at_a_time_and_inferred_together() {
    let (bench, mut panel) = with_panel();
    let mut runs = Vec::new();
    for session in ["a", "b"] {
        panel.open("session/new", session);
        panel.prompt(session, session);
        panel.shell(session, &format!("echo 1 > {session}1"));
        panel.stop(session, "end_turn");
        runs.push(newest_run(&bench));
    }
    assert_eq!(
        pick(&runs[0], "kind title attribution status"),
        json!(["proxied", "a", "traced", "completed"])
    );
    assert_eq!(
        pick(&bench.said(id_of(&runs[0]), "permission")[0], "title allowed"),
        json!(["execute", true])
    );
    for session in ["a", "b"] {
        panel.prompt(session, "Again.");
    }
    for session in ["a", "b"] {
        panel.shell(session, &format!("echo 2 > {session}2"));
    }
    panel.stop("b", "end_turn");
    panel.stop("a", "end_turn");
    panel.prompt("a", "Alone.");
    panel.shell("a", "echo 3 > a3");
    let credit = |path| {
        pick(
            &bench.call("journal::blame", json!({ "path": path }))["ranges"][0],
            "author/run_id basis certainty",
        )
    };
    let [a, b] = [&runs[0]["id"], &runs[1]["id"]];
    let traced = |run| json!([run, "traced", "exact"]);
    assert_eq!(["a1", "b1", "a3"].map(credit), [traced(a), traced(b), traced(a)]);
    assert_eq!(["a2", "b2"].map(|path| credit(path)[0].clone()), [a.clone(), b.clone()]);
}

#[test]
fn a_run_outlasts_the_daemon_and_its_agent_and_can_be_cancelled() {
    let (mut bench, mut panel) = with_panel();
    panel.open("session/new", "a");
    panel.prompt("a", "Work.");
    let run_id = id_of(&newest_run(&bench)).to_owned();
    bench.kill();
    panel.say("a", "unheard");
    panel.stop("a", "max_tokens");
    bench.start();
    assert_eq!(pick(&bench.ended(&run_id), "status reason/code"), json!(["failed", "max_tokens"]));
    assert_eq!(bench.said(&run_id, "notice").as_array().unwrap().len(), 1);

    panel.prompt("a", "Again.");
    bench.call("runs::cancel", json!({ "run_id": run_id }));
    let heard = parse(&panel.agent_hears.recv_timeout(PATIENCE).unwrap());
    assert_eq!(pick(&heard, "method params/sessionId"), json!(["session/cancel", "a"]));
    assert_eq!(bench.details(&run_id)["status"], "cancelling");
    panel.stop("a", "cancelled");
    assert_eq!(bench.details(&run_id)["status"], "cancelled");

    panel.prompt("a", "Once more.");
    panel.agent_says = File::open("/dev/null").unwrap();
    assert_eq!(pick(&bench.ended(&run_id), "status reason/code"), json!(["failed", "agent_error"]));
    drop(panel);

    bench.sh("rm ../robot.in ../robot.out; mkfifo ../robot.in ../robot.out");
    let mut panel = Panel::start(&bench, "robot");
    assert_eq!(panel.open("session/load", "a")[0]["name"], "sidebench");
    panel.say("a", "replayed");
    panel.prompt("a", "Back.");
    panel.say("a", "hello");
    panel.stop("a", "end_turn");
    assert_eq!(each(&bench.call("runs::list", json!({}))["runs"], "id"), json!([run_id]));
    assert_eq!(each(&bench.said(&run_id, "text"), "text"), json!(["hello"]));
}
