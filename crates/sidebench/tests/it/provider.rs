//! A canvas extension whose every message the test itself sends, over the line protocol.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, until};

use crate::bench::Bench;

/// An extension's folder, and the processes that have been started from it.
pub(crate) struct Extension<'a> {
    bench: &'a Bench,
    /// In the scratch folder. Each start leaves its pipes, its environment and its process id there.
    notes: PathBuf,
    taken: Cell<usize>,
}

pub(crate) struct Provider {
    pub(crate) pid: String,
    strings: File,
    heard: Receiver<Value>,
}

impl Bench {
    /// `folder` is from the workspace's root.
    pub(crate) fn extension(&self, folder: &str) -> Extension<'_> {
        let notes = self.scratch.join(format!("notes{}", folder.replace(['/', '.'], "_")));
        let script = format!(
            "here=$(pwd); cd {}; mkfifo $$.in $$.out; {{ echo \"$here\"; env; }} > $$.env; echo $$ >> starts
            exec 3<&0; cat <&3 > $$.in & cat $$.out; echo 'it broke' >&2; exit 3",
            notes.display()
        );
        self.sh(&format!("mkdir -p {folder} {0}; touch {0}/starts", notes.display()));
        self.write(&format!("{folder}/main.sh"), script);
        self.write(&format!("{folder}/canvas.json"), json!({ "command": ["sh", "./main.sh"] }).to_string());
        Extension { bench: self, notes, taken: Cell::new(0) }
    }

    /// An extension in the home, which needs no trust.
    pub(crate) fn home_extension(&self, id: &str) -> Extension<'_> {
        self.extension(&format!("../home/.sidebench/extensions/{id}"))
    }

    pub(crate) fn has_process(&self, pid: &str) -> bool {
        !self.sh(&format!("ps -o stat= -p {pid} | grep -v Z || true")).is_empty()
    }
}

impl Extension<'_> {
    pub(crate) fn starts(&self) -> Vec<String> {
        fs::read_to_string(self.notes.join("starts")).unwrap().lines().map(Into::into).collect()
    }

    /// The next process that is started, which has said nothing yet.
    pub(crate) fn started(&self) -> Provider {
        let index = self.taken.replace(self.taken.get() + 1);
        let pid = until("the extension to start", || self.starts().get(index).cloned());
        let input = self.notes.join(format!("{pid}.in"));
        let (sender, heard) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(File::open(input).unwrap()).lines().map_while(Result::ok);
            for message in lines.map(|line| serde_json::from_str(&line).unwrap()) {
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        let strings = File::options().write(true).open(self.notes.join(format!("{pid}.out"))).unwrap();
        Provider { pid, strings, heard }
    }

    /// The same, once it has declared the canvas `c` with the actions `go` and `typed`.
    pub(crate) fn ready(&self) -> Provider {
        let provider = self.started();
        let schema =
            json!({ "type": "object", "required": ["n"], "properties": { "n": { "type": "integer" } } });
        let actions =
            json!([{ "name": "go" }, { "name": "typed", "inputSchema": schema }, { "name": "canvas.close" }]);
        provider.declare(
            json!([{ "id": "c", "displayName": "Board", "inputSchema": schema, "actions": actions }]),
        );
        provider
    }

    /// Its working folder, and then its variables.
    pub(crate) fn surroundings(&self, provider: &Provider) -> String {
        fs::read_to_string(self.notes.join(format!("{}.env", provider.pid))).unwrap()
    }

    /// Has the daemon open its canvas, and gives the instance's id.
    pub(crate) fn open(&self, id: &str) -> (Provider, String) {
        let bench = self.bench;
        let open = || bench.call("canvas::open", json!({ "extension_id": id }));
        let (opened, provider) = during(open, || {
            let provider = self.ready();
            provider.answer(json!({ "url": "http://127.0.0.1:9/" }));
            provider
        });
        (provider, opened["instance_id"].as_str().unwrap().into())
    }
}

/// Makes a call that waits, and meanwhile plays the other side.
pub(crate) fn during<A: Send, B>(call: impl FnOnce() -> A + Send, play: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let call = scope.spawn(call);
        let played = play();
        (call.join().unwrap(), played)
    })
}

impl Provider {
    pub(crate) fn print(&self, text: &str) {
        // It may have been ended for what it printed.
        let _ = (&self.strings).write_all(text.as_bytes());
    }

    pub(crate) fn send(&self, kind: &str, mut message: Value) {
        (message["envelope"], message["type"]) = (json!(1), json!(kind));
        self.print(&format!("{message}\n"));
    }

    pub(crate) fn declare(&self, canvases: Value) {
        self.send(
            "ready",
            json!({ "protocolVersion": 3, "extensionId": "x", "canvases": canvases, "events": true }),
        );
    }

    fn next(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.heard.recv_timeout(PATIENCE).unwrap()).find(is_wanted).unwrap()
    }

    pub(crate) fn request(&self) -> Value {
        self.next(|message| message["type"] == "request")
    }

    /// Answers the next request, and gives it.
    pub(crate) fn answer(&self, result: Value) -> Value {
        let request = self.request();
        self.send("response", json!({ "id": request["id"], "result": result }));
        request
    }

    pub(crate) fn fail(&self, code: &str) -> Value {
        let request = self.request();
        self.send("error", json!({ "id": request["id"], "code": code, "message": "no" }));
        request
    }

    /// The next events about runs, up to the one that ends a prompt.
    pub(crate) fn turn(&self) -> Vec<Value> {
        let kind = |message: &Value| message["event"]["type"].as_str().unwrap_or("session.canvas").to_owned();
        let mut events: Vec<Value> = Vec::new();
        while events.last().is_none_or(|last| !last["type"].as_str().unwrap().starts_with("session.")) {
            events.push(self.next(|message| !kind(message).starts_with("session.canvas"))["event"].take());
        }
        events
    }
}
