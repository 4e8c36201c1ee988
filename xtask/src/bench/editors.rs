//! What an editor waits for: a message through `sidebench acp`, and a hover from `sidebench lsp`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::recovery::median_ms;
use crate::client::{items, text};
use crate::daemon::Daemon;
use crate::shell::output;

const MESSAGES: usize = 2001;
const TURNS: usize = 51;
const HOVERS: usize = 201;
const OPENINGS: usize = 21;
const LINES: usize = 10_000;
const LINES_A_HUNK: usize = 10;

/// A program that is spoken to over its standard input and output.
struct Peer {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

pub(super) fn measure() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().canonicalize()?;
    let lines = (0..LINES).map(|number| format!("let value_{number} = compute({number}, \"some words\");\n"));
    fs::write(root.join("f"), String::from_iter(lines))?;
    let commit = "git init -q && git add f && git -c user.name=b -c user.email=b@example.com commit -qm f";
    output(Command::new("sh").args(["-c", commit]).current_dir(&root))?;
    let daemon = Daemon::start(&root)?;
    daemon.await_ready("baseline")?;
    measure_proxy(&daemon, &root)?;
    measure_hover(&daemon, &root)
}

/// The agent is `cat`, so whatever the editor says comes back as the agent's, and passes the proxy twice.
fn measure_proxy(daemon: &Daemon, root: &Path) -> Result<()> {
    let mut peers = [
        Peer::start(&mut Command::new("cat"), root)?,
        Peer::start(daemon.command().args(["acp", "cat"]), root)?,
    ];
    let prompt = json!({ "id": 2, "method": "session/prompt", "params": { "sessionId": "s", "prompt": [] } });
    let stop = json!({ "id": 2, "result": { "stopReason": "end_turn" } });
    for peer in &mut peers {
        peer.echo(&json!({ "id": 1, "method": "session/new", "params": { "cwd": root, "mcpServers": [] } }))?;
        peer.echo(&json!({ "id": 1, "result": { "sessionId": "s" } }))?;
        peer.echo(&prompt)?;
    }
    let update =
        |update| json!({ "method": "session/update", "params": { "sessionId": "s", "update": update } });
    let words = update(
        json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": "A few words. " } }),
    );
    let content = json!({ "type": "content", "content": { "type": "text", "text": "a line of output\n".repeat(1000) } });
    let printed =
        update(json!({ "sessionUpdate": "tool_call_update", "toolCallId": "c", "content": [content] }));
    let unknown = json!({ "id": 3, "method": "_other/request", "params": { "sessionId": "s" } });

    println!("| Median, ms | Rounds | Direct | Through the proxy | Added |\n|---|---|---|---|---|");
    for (name, rounds, messages) in [
        ("A few words of an answer", MESSAGES, vec![words]),
        ("A request that only passes", MESSAGES, vec![unknown]),
        ("A tool call's 17 KB of output", TURNS, vec![printed]),
        ("A turn's end and the next prompt, which both wait for the daemon", TURNS, vec![stop, prompt]),
    ] {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..rounds * 2 {
            let took: Result<Duration> = messages.iter().map(|message| peers[round % 2].echo(message)).sum();
            times[round % 2].push(took?);
        }
        let [direct, proxied] = times.map(|mut times| median_ms(&mut times));
        println!("| {name} | {rounds} | {direct:.3} | {proxied:.3} | {:.3} |", proxied - direct);
    }
    let runs = daemon.call("runs::list", json!({}))?;
    ensure!(items(&runs["runs"]).iter().any(|run| run["kind"] == "proxied"), "the conversation was no run");
    Ok(())
}

fn measure_hover(daemon: &Daemon, root: &Path) -> Result<()> {
    let script = format!("1~{LINES_A_HUNK}s/compute/changed/");
    output(daemon.command().args(["exec", "--name", "robot", "sed", "-i", &script, "f"]).current_dir(root))?;
    let uri = format!("file://{}/f", root.display());
    let document = json!({ "uri": uri, "text": fs::read_to_string(root.join("f"))? });
    let mut server = Peer::start(daemon.command().arg("lsp"), root)?;
    server.ask("initialize", json!({ "capabilities": {} }))?;
    let hover = |server: &mut Peer, round: usize| {
        let position = json!({ "line": round * 47 * LINES_A_HUNK % LINES, "character": 0 });
        let answer = server
            .ask("textDocument/hover", json!({ "textDocument": { "uri": uri }, "position": position }))?;
        ensure!(text(&answer["contents"]["value"]).contains("robot"), "the hover does not name the run");
        Ok(())
    };
    let start = json!({ "line": 1, "character": 0 });
    let typed = json!([{ "range": { "start": start, "end": start }, "text": "x" }]);
    let opened = ("textDocument/didOpen", json!({ "textDocument": document }));
    let changed =
        ("textDocument/didChange", json!({ "textDocument": { "uri": uri }, "contentChanges": typed }));

    println!(
        "\n| A file of {LINES} lines with {} hunks, ms | Rounds | Median | Slowest |",
        LINES / LINES_A_HUNK
    );
    println!("|---|---|---|---|");
    for (name, rounds, first) in [
        ("Opening it, until the first hover is answered", OPENINGS, Some(opened)),
        ("A hover", HOVERS, None),
        ("A key, and a hover in the unsaved text", HOVERS, Some(changed)),
    ] {
        let mut times = Vec::new();
        for round in 0..rounds {
            let started = Instant::now();
            if let Some((method, params)) = &first {
                server.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))?;
            }
            hover(&mut server, round)?;
            times.push(started.elapsed());
        }
        let median = median_ms(&mut times);
        println!("| {name} | {rounds} | {median:.2} | {:.2} |", times[rounds - 1].as_secs_f64() * 1e3);
    }
    Ok(())
}

impl Peer {
    fn start(command: &mut Command, folder: &Path) -> Result<Self> {
        let mut process = command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, "the program has ended");
        Ok(line)
    }

    /// Sends a message as ACP frames it, and gives the time until it is back.
    fn echo(&mut self, message: &Value) -> Result<Duration> {
        let line = format!("{message}\n");
        let started = Instant::now();
        self.input.write_all(line.as_bytes())?;
        self.line().map(|_| started.elapsed())
    }

    /// Sends a message as LSP frames it.
    fn send(&mut self, message: &Value) -> Result<()> {
        let body = message.to_string();
        Ok(self.input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        loop {
            let mut body = vec![0; self.line()?.trim_start_matches("Content-Length:").trim().parse()?];
            self.line()?;
            self.output.read_exact(&mut body)?;
            let mut message: Value = serde_json::from_slice(&body)?;
            if message["method"].is_null() {
                return Ok(message["result"].take());
            }
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
