//! MCP on the wire. The official clients are tried in `client/test` and `web/e2e`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::{BINARY, Bench, Caller};

impl Caller {
    pub(crate) fn rpc(&self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.post(
            "/mcp",
            &[("accept", "application/json, text/event-stream")],
            request.to_string().as_bytes(),
        )
        .1
    }

    /// The structured result of a tool, or the error in its text.
    pub(crate) fn tool(&self, name: &str, arguments: Value) -> Value {
        outcome(&self.rpc("tools/call", json!({ "name": name, "arguments": arguments })))
    }
}

fn outcome(answer: &Value) -> Value {
    let text: Value = serde_json::from_str(answer["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
    let is_error = text.get("error").is_some();
    assert_eq!(answer["result"]["isError"], is_error);
    assert_eq!(answer["result"].get("structuredContent"), (!is_error).then_some(&text));
    text
}

struct StdioServer(Child, BufReader<ChildStdout>);

impl StdioServer {
    fn start(bench: &Bench, folder: &str) -> Self {
        let mut command = bench.command(BINARY);
        let mut child = command
            .arg("mcp")
            .current_dir(bench.root.join(folder))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, stdout);
        let client = json!({ "name": "some-agent", "version": "1" });
        server.rpc(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn rpc(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        serde_json::from_str(&(&mut self.1).lines().next().unwrap().unwrap()).unwrap()
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Value {
        outcome(&self.rpc("tools/call", json!({ "name": name, "arguments": arguments })))
    }
}

#[test]
fn one_call_gives_the_same_answer_on_every_surface() {
    let bench = Bench::repository("echo a > f");
    let mut stdio = StdioServer::start(&bench, ".");
    for (operation, request) in [
        ("editor::read", json!({ "path": "f" })),
        ("editor::read", json!({ "path": "../f" })),
        ("editor::git::status", json!({})),
        ("editor::read", json!({ "path": "f", "start_line": 0 })),
    ] {
        let over_http = bench.raw(operation, &request).1;
        let tool = operation.replace("::", "_").replace('-', "_");
        let output =
            bench.command(BINARY).args(["call", "--json", operation, &request.to_string()]).output().unwrap();
        assert_eq!(output.status.success(), over_http.get("error").is_none());
        assert_eq!(
            serde_json::from_slice::<Value>(&[output.stdout, output.stderr].concat()).unwrap(),
            over_http
        );
        assert_eq!(bench.tool(&tool, request.clone()), over_http);
        assert_eq!(stdio.tool(&tool, request), over_http);
    }
}

#[test]
fn by_default_a_model_is_told_only_of_what_it_lacks() {
    let bench = Bench::new("");
    let names = |caller: &Caller| {
        let listed = caller.rpc("tools/list", json!({}))["result"].take();
        let text = listed.to_string();
        assert!(text.len() < 15_000 && !text.contains("::"), "{} bytes: {text}", text.len());
        Vec::from_iter(listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()))
            .join(" ")
    };
    let few = "editor_read editor_edit editor_save editor_presence editor_git_commit journal_blame journal_why journal_diff journal_undo";
    let agent = bench.attach("agent");
    assert_eq!(names(&agent), few);
    assert_eq!(agent.tool("editor_read", json!({ "path": "missing" }))["error"]["hint"], "Check the path.");
    assert_eq!(agent.tool("editor_create", json!({ "path": "f" }))["path"], "f");
    let launched = bench.puppet("puppet", json!({ "prompt": "Begin with episodes_continue." }));
    assert_eq!(names(&launched.caller()), format!("{few} episodes_continue"));
    let _provider = bench.home_extension("x");
    assert!(names(&agent).ends_with("canvas_logs"));
}

#[test]
fn a_model_names_a_run_as_a_person_does_and_sees_who_is_at_work() {
    let bench = Bench::new("");
    let [agent, other] = ["agent", "Fix the parser"].map(|name| bench.attach(name));
    other.save("f", "x\n");
    agent.save("g", "x\n");
    for name in ["fix", &other.id[..6]] {
        assert_eq!(
            pick(&agent.tool("journal_diff", json!({ "run_id": name })), "run_id files/0/path"),
            json!([other.id, "f"])
        );
    }
    let present = json!({ "kind": "run", "name": "Fix the parser", "run_id": other.id, "state": "writing" });
    assert_eq!(
        agent.tool("editor_presence", json!({}))["files"],
        json!([{ "path": "f", "authors": [present] }])
    );
    bench.attach("Fix the docs");
    let refusal = bench.tool("journal_undo", json!({ "run_id": "fix" }));
    assert!(refusal["error"]["message"].as_str().unwrap().starts_with("\"fix\" could be 2 runs"));
}

#[test]
fn a_client_lists_only_what_its_token_allows_and_an_agent_can_use() {
    let bench = Bench::new("");
    bench.configure("mcp_tools = 'all'");
    let tools =
        |caller: &Caller| caller.rpc("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone();
    let reader = bench.person(&["read"], None);
    assert!(
        tools(&reader).len() > 5
            && tools(&reader).iter().all(|tool| tool["annotations"]["readOnlyHint"] == true)
    );
    assert_eq!(
        reader.tool("editor_save", json!({ "path": "f", "content": "" }))["error"]["code"],
        "forbidden"
    );
    let all = tools(&bench);
    assert!(all.iter().all(|tool| {
        ["editor", "journal", "episodes", "canvas"]
            .iter()
            .any(|group| tool["name"].as_str().unwrap().starts_with(group))
            && tool["outputSchema"]["type"] == "object"
    }));
    let destroys = |name| {
        all.iter().find(|tool| tool["name"] == name).unwrap()["annotations"]["destructiveHint"] == true
    };
    assert_eq!(["editor_delete", "editor_save", "editor_create"].map(destroys), [true, true, false]);
    assert_eq!(bench.rpc("tools/call", json!({ "name": "tokens_list" }))["error"]["code"], -32602);
}

#[test]
fn a_long_file_comes_in_pages_and_cannot_be_saved_from_the_first_alone() {
    let bench = Bench::new("seq 20000 > f");
    let agent = bench.attach("agent");
    let mut page = agent.tool("editor_read", json!({ "path": "f" }));
    let mut text = page["content"].as_str().unwrap().to_owned();
    assert!(page["truncated"] == true && text.len() <= 40_000);
    assert_eq!(
        agent.tool("editor_save", json!({ "path": "f", "content": text }))["error"]["code"],
        "read_first"
    );
    while !page["next_line"].is_null() {
        page = agent.tool("editor_read", json!({ "path": "f", "start_line": page["next_line"] }));
        text += page["content"].as_str().unwrap();
    }
    assert!(text == bench.text("f"));
    assert_eq!(agent.tool("editor_save", json!({ "path": "f", "content": "short\n" }))["saved"], true);
}

#[test]
fn other_results_are_cut_and_say_so() {
    let bench = Bench::repository("seq 100000 > f");
    bench.sh("seq 2 100001 | tee a b c d e > /dev/null; seq 3 2 100000 > f");
    for (tool, arguments) in [
        ("editor_search", json!({ "pattern": "1", "context_lines": 2 })),
        ("editor_git_show", json!({ "path": "f" })),
        ("editor_git_hunks", json!({ "path": "f" })),
        ("editor_changes", json!({})),
    ] {
        let result = bench.tool(tool, arguments);
        assert!((6000..16_000).contains(&result.to_string().len()), "{tool}: {}", result.to_string().len());
        assert!(
            result["truncated"] == true && result["cut"].as_str().unwrap().contains("has the first"),
            "{tool}"
        );
    }
}

#[test]
fn stdio_opens_the_repository_and_is_a_run_named_after_the_client() {
    let bench = Bench::new("git init -q ../repo; mkdir ../repo/sub");
    let mut runs = bench.stream("type=runs::updated");
    let mut server = StdioServer::start(&bench, "../repo/sub");
    server.tool("editor_create", json!({ "path": "f" }));
    drop(server.0.stdin.take());
    assert!(server.0.wait().unwrap().success());
    let root = bench.scratch.join("repo");
    assert_eq!(
        bench.call("editor::changes", json!({ "root": root }))["changes"][0]["author"]["name"],
        "some-agent"
    );
    for status in ["running", "completed"] {
        assert_eq!(
            pick(&runs.next().unwrap().data, "title root status"),
            json!(["some-agent", root, status])
        );
    }
    assert_eq!(each(&bench.call("tokens::list", json!({}))["tokens"], "id"), json!(["owner"]));
}

#[test]
fn stdio_in_a_plain_folder_says_to_open_it_and_then_works_across_a_restart() {
    let mut bench = Bench::new(r"mkdir ../plain; printf 'a\nb\n' > ../plain/f");
    let mut server = StdioServer::start(&bench, "../plain");
    assert!(server.rpc("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len() > 5);
    assert!(
        server.tool("editor_read", json!({ "path": "f" }))["error"]["hint"]
            .as_str()
            .unwrap()
            .contains("sidebench open")
    );
    bench.call("editor::workspace::open", json!({ "root": bench.scratch.join("plain") }));
    server.tool("editor_read", json!({ "path": "f" }));
    bench.restart();
    bench.write("../plain/f", "A\nb\n");
    assert_eq!(
        server.tool("editor_save", json!({ "path": "f", "content": "a\nb\nc\n" }))["content"],
        "A\nb\nc\n"
    );
}
