//! An ACP agent whose every message the test itself sends, through two named pipes. Through two more it is given
//! scripts to run, since a traced agent is credited only with what its own processes write.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, until};

use crate::bench::{Bench, Caller};

pub(crate) struct Puppet<'a> {
    pub(crate) bench: &'a Bench,
    pub(crate) id: String,
    /// Its working folder, as it was told.
    pub(crate) root: PathBuf,
    name: String,
    strings: File,
    heard: Receiver<Value>,
    calls: u32,
    /// The request that opened its conversation.
    pub(crate) opening: Value,
    pub(crate) prompt: Value,
}

/// Waits for the line with which a puppet's hand ends a job.
pub(crate) fn status_of_job(done: impl AsRef<Path>) -> String {
    let mut status = String::new();
    BufReader::new(File::open(done).unwrap()).read_line(&mut status).unwrap();
    status
}

impl Bench {
    pub(crate) fn define(&self, name: &str, text: &str) {
        fs::create_dir_all(self.home.join("agents")).unwrap();
        fs::write(self.home.join(format!("agents/{name}.md")), text).unwrap();
    }

    /// Defines an agent that is a shell script, in a workspace that is then trusted.
    pub(crate) fn define_script(&self, name: &str, script: &str) {
        self.define(name, &format!("---\ncommand: {}\n---\n", json!(["sh", "-c", script])));
        self.call("trust::grant", json!({ "root": self.root }));
    }

    /// `prelude` is run by its shell first.
    pub(crate) fn define_puppet(&self, name: &str, prelude: &str) {
        let pipe = self.pipe(name, "").display().to_string();
        self.sh(&format!("mkfifo {pipe}in {pipe}out {pipe}job {pipe}done"));
        // The hand keeps both pipes open. A process that another test is starting can hold a copy of their other ends for
        // a moment, so a pipe that was opened anew for each job could end early or lose its line.
        let job = format!("sh -e $job < /dev/null > {pipe}log 2>&1 4>&-");
        let hand = format!("while read job; do {job}; echo $? >&4; done <> {pipe}job 4<> {pipe}done");
        let ears_and_mouth = format!("exec 3<&0; cat <&3 > {pipe}in & exec cat {pipe}out");
        self.define_script(name, &format!("{prelude}\n{hand} > /dev/null 2>&1 &\n{ears_and_mouth}"));
    }

    fn pipe(&self, name: &str, end: &str) -> PathBuf {
        self.scratch.join(format!("{name}.{end}"))
    }

    pub(crate) fn launch(&self, name: &str, mut request: Value) -> String {
        request["agent"] = name.into();
        request.as_object_mut().unwrap().entry("prompt").or_insert("Work.".into());
        self.call("runs::launch", request)["id"].as_str().unwrap().into()
    }

    /// An agent that has been launched and has got its prompt.
    pub(crate) fn puppet(&self, name: &str, request: Value) -> Puppet<'_> {
        self.define_puppet(name, "");
        self.take_strings(name, &self.launch(name, request), json!({ "loadSession": true }))
    }

    /// Takes a process of this agent through its start, up to its prompt.
    pub(crate) fn take_strings(&self, name: &str, run_id: &str, mut abilities: Value) -> Puppet<'_> {
        let (mut puppet, first) = self.wake(name, run_id);
        abilities["mcpCapabilities"] = json!({ "http": true });
        puppet.reply(&first, json!({ "protocolVersion": 1, "agentCapabilities": abilities }));
        puppet.open(json!({}));
        puppet.take_prompt();
        puppet
    }

    /// A process of this agent, with the `initialize` that it has been sent.
    pub(crate) fn wake(&self, name: &str, run_id: &str) -> (Puppet<'_>, Value) {
        let (sender, heard) = mpsc::channel();
        let input = self.pipe(name, "in");
        thread::spawn(move || {
            let lines = BufReader::new(File::open(input).unwrap()).lines().map_while(Result::ok);
            for message in lines.map(|line| serde_json::from_str(&line).unwrap()) {
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        let first: Value = heard.recv_timeout(PATIENCE).unwrap();
        let strings = File::options().write(true).open(self.pipe(name, "out")).unwrap();
        let puppet = Puppet {
            bench: self,
            id: run_id.into(),
            root: PathBuf::new(),
            name: name.into(),
            strings,
            heard,
            calls: 0,
            opening: Value::Null,
            prompt: Value::Null,
        };
        (puppet, first)
    }

    /// A run on an executor that has done what `script` does, and has ended.
    pub(crate) fn run_on(&self, executor: &str, script: &str) -> Puppet<'_> {
        let runs = self.call("runs::list", json!({}))["runs"].as_array().unwrap().len();
        let mut agent = self.puppet(&format!("agent{runs}"), json!({ "executor": executor }));
        agent.shell(script);
        agent.finish();
        agent
    }

    pub(crate) fn details(&self, run_id: &str) -> Value {
        self.call("runs::get", json!({ "run_id": run_id }))
    }

    pub(crate) fn ended(&self, run_id: &str) -> Value {
        until("the run to end", || Some(self.details(run_id)).filter(|run| !run["ended_at"].is_null()))
    }

    /// The messages of one kind in a run's transcript.
    pub(crate) fn said(&self, run_id: &str, kind: &str) -> Value {
        let all = self.call("runs::messages", json!({ "run_id": run_id }));
        all["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| message["kind"] == kind)
            .cloned()
            .collect()
    }

    pub(crate) fn attention(&self) -> Value {
        self.call("attention::list", json!({}))["items"].clone()
    }
}

impl Puppet<'_> {
    pub(crate) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.strings, "{message}").unwrap();
    }

    pub(crate) fn hear(&self) -> Value {
        self.heard.recv_timeout(PATIENCE).unwrap()
    }

    pub(crate) fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({ "id": request["id"], "result": result }));
    }

    /// Answers the request that opens its conversation.
    pub(crate) fn open(&mut self, mut session: Value) {
        self.opening = self.hear();
        self.root = self.opening["params"]["cwd"].as_str().unwrap().into();
        if self.opening["method"] == "session/load" {
            self.say("replayed");
        }
        session["sessionId"] = "one".into();
        self.reply(&self.opening.clone(), session);
    }

    pub(crate) fn take_prompt(&mut self) {
        self.prompt = self.hear();
        assert_eq!(self.prompt["method"], "session/prompt");
    }

    /// Returns once the daemon has dealt with all that was sent before.
    pub(crate) fn sync(&mut self) {
        self.send(json!({ "id": "sync", "method": "unknown" }));
        assert_eq!(self.hear()["error"]["code"], -32601);
    }

    pub(crate) fn update(&mut self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = kind.into();
        self.send(json!({ "method": "session/update", "params": { "sessionId": "one", "update": update } }));
    }

    pub(crate) fn say(&mut self, text: &str) {
        self.update("agent_message_chunk", json!({ "content": { "type": "text", "text": text } }));
    }

    /// Reports the start of a tool call, and gives its id. `more` adds to the report.
    pub(crate) fn begin(&mut self, kind: &str, path: &str, mut more: Value) -> String {
        self.calls += 1;
        let id = format!("call-{}", self.calls);
        (more["toolCallId"], more["kind"], more["title"], more["status"]) =
            (json!(id), json!(kind), json!(kind), json!("in_progress"));
        more["locations"] =
            json!(Vec::from_iter((!path.is_empty()).then(|| json!({ "path": self.root.join(path) }))));
        self.update("tool_call", more);
        self.sync();
        id
    }

    pub(crate) fn end(&mut self, call: &str, mut more: Value) {
        more["toolCallId"] = call.into();
        more.as_object_mut().unwrap().entry("status").or_insert("completed".into());
        self.update("tool_call_update", more);
        self.sync();
    }

    pub(crate) fn read(&mut self, path: &str) {
        let call = self.begin("read", path, json!({}));
        self.end(&call, json!({}));
    }

    pub(crate) fn write(&mut self, path: &str, text: &str) {
        let call = self.begin("edit", path, json!({}));
        self.put(path, text);
        self.end(&call, json!({}));
    }

    /// Writes a file, and reports nothing.
    pub(crate) fn put(&self, path: &str, text: &str) {
        let source = self.bench.pipe(&self.name, "text");
        fs::write(&source, text).unwrap();
        self.sh(&format!("cat {} > '{}'", source.display(), path.replace('\'', "'\\''")));
    }

    /// Runs a script in its folder, and reports nothing.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) {
        let pipe = |end| self.bench.pipe(&self.name, end);
        fs::write(pipe("sh"), script).unwrap();
        fs::write(pipe("job"), format!("{}\n", pipe("sh").display())).unwrap();
        let status = status_of_job(pipe("done"));
        let output = fs::read_to_string(pipe("log")).unwrap();
        assert_eq!(status, "0\n", "{script}: {output}");
    }

    pub(crate) fn shell(&mut self, script: &str) {
        let call = self.begin("execute", "", json!({ "rawInput": { "command": script } }));
        self.sh(script);
        self.end(&call, json!({}));
    }

    /// Asks for permission. The next thing that it hears is the answer.
    pub(crate) fn ask(&mut self, call: Value) {
        let options = ["allow_always", "allow_once", "reject_once"]
            .map(|kind| json!({ "optionId": kind, "name": kind, "kind": kind }));
        let params = json!({ "sessionId": "one", "toolCall": call, "options": options });
        self.send(json!({ "id": "ask", "method": "session/request_permission", "params": params }));
    }

    pub(crate) fn pending(&self) -> Value {
        until("the request", || {
            Some(self.bench.details(&self.id)["pending_permission"].clone()).filter(Value::is_object)
        })
    }

    /// Has the person answer, and gives the option that the agent gets.
    pub(crate) fn answered(&self, mut answer: Value) -> Value {
        (answer["run_id"], answer["request_id"]) = (json!(self.id), self.pending()["request_id"].clone());
        self.bench.call("runs::answer", answer);
        self.hear()["result"]["outcome"]["optionId"].clone()
    }

    pub(crate) fn stop(&mut self, why: &str) {
        self.send(json!({ "id": self.prompt["id"], "result": { "stopReason": why } }));
    }

    pub(crate) fn finish(&mut self) {
        self.stop("end_turn");
        assert_eq!(self.bench.ended(&self.id)["status"], "completed");
    }

    /// Gives all that the agent is told in the new prompt.
    pub(crate) fn resume(&mut self, mut request: Value) -> String {
        request["run_id"] = json!(self.id);
        self.bench.call("runs::resume", request);
        self.prompt = self.hear();
        self.told()
    }

    pub(crate) fn told(&self) -> String {
        let blocks = self.prompt["params"]["prompt"].as_array().unwrap().iter();
        blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// A request about its run, with `more` in it.
    pub(crate) fn run(&self, mut more: Value) -> Value {
        more["run_id"] = json!(self.id);
        more
    }

    pub(crate) fn text(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Its worktree on the daemon's side.
    pub(crate) fn work_root(&self) -> PathBuf {
        self.bench.details(&self.id)["work_root"].as_str().unwrap().into()
    }

    /// A caller with the token that the agent was given for MCP.
    pub(crate) fn caller(&self) -> Caller {
        let server = &self.opening["params"]["mcpServers"][0];
        let given = server["headers"].as_array().or(server["env"].as_array()).unwrap();
        let token =
            given.iter().find_map(|it| it["value"].as_str()?.split(' ').find(|it| it.starts_with("sb_")));
        self.bench.caller(&json!(token.unwrap()), &json!(self.id))
    }
}
