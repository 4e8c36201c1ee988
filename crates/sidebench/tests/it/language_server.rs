//! `sidebench lsp`, with the test in the editor's place.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lsp_server::Message;
use serde_json::{Value, json};
use sidebench_testkit::{Calls, PATIENCE, Scratch, pick, until};

use crate::bench::{BINARY, Bench};

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

struct Editor {
    process: Child,
    inbox: Receiver<Value>,
    /// The server's own messages that have not been looked at.
    heard: Vec<Value>,
    document: Value,
    requests: u32,
}

impl Editor {
    fn open(bench: &Bench, path: &str, capabilities: Value) -> Self {
        let mut process =
            bench.command(BINARY).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, inbox) = mpsc::channel();
        thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(json!(message));
            }
        });
        let uri = url::Url::from_file_path(bench.root.join(path)).unwrap();
        let document = json!({ "uri": uri.as_str() });
        let mut editor = Self { process, inbox, heard: vec![], document, requests: 0 };
        editor.ask("initialize", json!({ "capabilities": capabilities }));
        let opened = json!({ "textDocument": { "uri": uri.as_str(), "text": bench.text(path) } });
        editor.send(json!({ "method": "textDocument/didOpen", "params": opened }));
        editor.hover(0);
        editor
    }

    fn write(&mut self, bytes: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, message: Value) {
        let body = message.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    fn notify(&mut self, method: &str, mut params: Value) {
        params["textDocument"] = self.document.clone();
        self.send(json!({ "method": format!("textDocument/{method}"), "params": params }));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": params }));
        loop {
            let message = self.inbox.recv_timeout(PATIENCE).unwrap();
            if message["method"].is_null() {
                return message.get("error").unwrap_or(&message["result"]).clone();
            }
            self.heard.push(message);
        }
    }

    fn await_message(&mut self, method: &str) -> Value {
        loop {
            if let Some(at) = self.heard.iter().position(|message| message["method"] == method) {
                return self.heard.remove(at)["params"].clone();
            }
            self.heard.push(self.inbox.recv_timeout(PATIENCE).unwrap());
        }
    }

    fn hover(&mut self, line: u32) -> Value {
        let params = json!({ "textDocument": self.document, "position": { "line": line, "character": 0 } });
        self.ask("textDocument/hover", params)
    }

    fn actions(&mut self, line: u32) -> Value {
        let params =
            json!({ "textDocument": self.document, "range": span([line, 0], [line, 0]), "context": {} });
        self.ask("textDocument/codeAction", params)
    }

    fn act(&mut self, line: u32, title: &str) {
        let actions = self.actions(line);
        let is_meant = |action: &&Value| action["title"].as_str().unwrap().starts_with(title);
        let action = actions.as_array().unwrap().iter().find(is_meant).expect(title);
        self.ask("workspace/executeCommand", action["command"].clone());
    }

    fn replace_all(&mut self, text: &str) {
        self.notify("didChange", json!({ "contentChanges": [{ "text": text }] }));
    }

    fn save(&mut self, bench: &Bench, text: &str) {
        self.replace_all(text);
        self.hover(0);
        bench.write("f", text);
        self.notify("didSave", json!({ "text": text }));
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn span(start: [u32; 2], end: [u32; 2]) -> Value {
    let position = |[line, character]: [u32; 2]| json!({ "line": line, "character": character });
    json!({ "start": position(start), "end": position(end) })
}

fn repository() -> Bench {
    Bench::repository(&format!("printf '{TEXT}' > f"))
}

fn await_text(bench: &Bench, text: &str) {
    until(text, || (bench.text("f") == text).then_some(()));
}

fn await_presence(bench: &Bench, expected: Value) {
    let states = || -> Value {
        let presence = bench.call("editor::presence", json!({}));
        presence["files"].as_array().unwrap().iter().map(|file| file["authors"][0]["state"].clone()).collect()
    };
    until("the presence", || (states() == expected).then_some(()));
}

#[test]
fn a_reload_moves_the_base_and_an_edit_that_comes_after_its_write_does_not() {
    let bench = repository();
    let mut editor = Editor::open(&bench, "f", json!({}));
    bench.run("robot", |run| run.replace("f", "one", "ONE"));
    assert_eq!(editor.await_message("$/sidebench/reload"), editor.document);
    editor.replace_all(&bench.text("f"));
    editor.save(&bench, "two\nthree\nfour\nfive\n");
    editor.hover(0);
    assert_eq!(bench.text("f"), "two\nthree\nfour\nfive\n");

    bench.run("robot", |run| run.replace("f", "two", "TWO"));
    let mine = "two\nthree\nfour\nmine\n";
    bench.write("f", mine);
    editor.replace_all(mine);
    editor.notify("didSave", json!({}));
    let said = editor.await_message("window/showMessage")["message"].clone();
    assert_eq!(said, "Sidebench merged f with changes by robot. Reload it.");
    assert_eq!([bench.text("f"), bench.blame("f")], ["TWO\nthree\nfour\nmine\n", "robot . . owner"]);
}

#[test]
fn writing_a_copy_is_no_save() {
    let bench = repository();
    bench.sh("echo six >> f");
    let mut editor = Editor::open(&bench, "f", json!({}));
    editor.notify("didSave", json!({}));
    editor.replace_all("typed\n");
    editor.notify("didSave", json!({}));
    editor.hover(0);
    await_presence(&bench, json!(["unsaved"]));
    assert_eq!(bench.blame("f"), ". . . . . outside");
}

#[test]
fn marks_follow_unsaved_edits_in_the_agreed_encoding() {
    let bench = Bench::repository(r"mkdir 'a b'; printf 'é😀 one\ntwo\nthree\n' > 'a b/[f]'");
    let run = bench.run("*robot*", |run| run.replace("a b/[f]", "two", "twö 😀"));
    for (name, [first, second]) in [("utf-8", [6, 9]), ("utf-16", [3, 6]), ("utf-32", [2, 5])] {
        let capabilities = json!({ "general": { "positionEncodings": ["ebcdic", name] } });
        let mut editor = Editor::open(&bench, "a b/[f]", capabilities);
        let typed = |editor: &mut Editor, range, text| {
            editor.notify("didChange", json!({ "contentChanges": [{ "range": range, "text": text }] }));
        };
        typed(&mut editor, span([0, first], [0, first + 1]), "\n");
        let hover = editor.hover(2);
        assert_eq!(pick(&hover, "contents/kind range"), json!(["plaintext", span([2, 0], [2, second])]));
        assert!(hover["contents"]["value"].as_str().unwrap().starts_with("Written by *robot*, "));
        assert_eq!(
            [editor.hover(1), editor.hover(3), editor.actions(1)],
            [json!(null), json!(null), json!([])]
        );
        let lenses = editor.ask("textDocument/codeLens", json!({ "textDocument": editor.document }));
        assert_eq!(pick(&lenses, "0/command/title 0/range/start/line"), json!(["*robot*", 2]));
        await_presence(&bench, json!(["unsaved"]));

        typed(&mut editor, span([2, 0], [2, 0]), "mine ");
        assert_eq!(editor.hover(2), json!(null));
        typed(&mut editor, span([0, first], [2, 5]), " one\n");
        await_presence(&bench, json!([]));
    }
    let mut editor =
        Editor::open(&bench, "a b/[f]", json!({ "window": { "showDocument": { "support": true } } }));
    editor.act(1, "Open the review");
    let link = editor.await_message("window/showDocument")["uri"].clone();
    assert!(link.as_str().unwrap().contains(&format!("&run={run}&view=review#code=")), "{link}");
    bench.sh("git commit -qam run");
    until("the hover to go", || editor.hover(1).is_null().then_some(()));
}

#[test]
fn an_item_is_a_diagnostic_until_an_action_settles_it() {
    let bench = repository();
    let mut editor = Editor::open(&bench, "f", json!({}));
    editor.save(&bench, &format!("{TEXT}my own line\n"));
    editor.hover(0);
    bench.exec(&format!("printf '{}' > f", TEXT.replace("one", "ONE").replace("three", "THREE")));
    let next_diagnostic = |editor: &mut Editor| {
        pick(
            &editor.await_message("textDocument/publishDiagnostics"),
            "diagnostics/0/code diagnostics/0/range/start/line",
        )
    };
    assert_eq!(next_diagnostic(&mut editor), json!(["dropped_lines", 5]));
    editor.replace_all(&bench.text("f"));
    assert_eq!(next_diagnostic(&mut editor), json!(["dropped_lines", 4]));
    editor.act(4, "Restore");
    assert_eq!(bench.text("f"), "ONE\ntwo\nTHREE\nfour\nfive\nmy own line\n");
    until("no diagnostic", || {
        (editor.await_message("textDocument/publishDiagnostics")["diagnostics"] == json!([])).then_some(())
    });
    editor.act(2, "Undo this run in this file");
    assert_eq!(bench.text("f"), format!("{TEXT}my own line\n"));
}

#[test]
fn saves_made_while_the_daemon_was_down_are_merged_when_it_is_back() {
    let mut bench = repository();
    let mut editor = Editor::open(&bench, "f", json!({}));
    bench.run("robot", |run| run.replace("f", "one", "ONE"));
    bench.kill();
    editor.save(&bench, &TEXT.replace("five", "5"));
    editor.save(&bench, &TEXT.replace("five", "5").replace("three", "3"));
    editor.replace_all("unsaved\n");
    editor.hover(0);
    bench.start();
    await_text(&bench, "ONE\ntwo\n3\nfour\n5\n");
    assert_eq!(bench.blame("f"), "robot . owner . owner");
    await_presence(&bench, json!(["unsaved"]));
    assert_eq!(editor.ask("shutdown", json!(null)), json!(null));
    assert_eq!(bench.call("editor::presence", json!({}))["files"], json!([]));
    editor.send(json!({ "method": "exit" }));
    assert!(editor.process.wait().unwrap().success());
}

#[test]
fn bad_messages_a_huge_file_and_one_elsewhere_leave_it_working_and_quiet() {
    let bench = repository();
    bench.run("robot", |run| run.replace("f", "one", "ONE"));
    let mut editor = Editor::open(&bench, "f", json!({}));
    for junk in [
        &b"Content-Length: 3\r\n\r\n{{{"[..],
        b"Content-Length: x\r\n\r\n{}",
        b"\xff\xfe no header",
        b"Content-Length: 99999999999999\r\n\r\n",
    ] {
        editor.write(junk);
    }
    editor.notify("didChange", json!({ "contentChanges": 7 }));
    assert_eq!(editor.ask("textDocument/hover", json!({ "textDocument": editor.document }))["code"], -32602);
    assert_eq!(editor.ask("textDocument/rename", json!({}))["code"], -32601);
    assert!(editor.hover(0).is_object());

    bench.sh("echo text > ../elsewhere");
    let mut elsewhere = Editor::open(&bench, "../elsewhere", json!({}));
    elsewhere.replace_all("more\n");
    elsewhere.notify("didSave", json!({}));
    assert_eq!((elsewhere.hover(0), &elsewhere.heard), (json!(null), &vec![]));

    editor.replace_all(&"huge\n".repeat(4 << 20));
    assert_eq!(editor.hover(0), json!(null));
    await_presence(&bench, json!(["unsaved"]));
}
