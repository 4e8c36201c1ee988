//! Calls operations by name, whether they are served by a daemon or in the test's own process.

use serde_json::{Value, json};

use crate::{each, pick};

pub trait Calls {
    /// The error is what a test expects of a refusal, and the whole answer.
    fn try_call(&self, operation: &str, request: &Value) -> Result<Value, (String, Value)>;

    #[track_caller]
    fn call(&self, operation: &str, request: Value) -> Value {
        match self.try_call(operation, &request) {
            Ok(answer) => answer,
            Err((_, answer)) => panic!("{operation} {request}: {answer}"),
        }
    }

    /// `expected` is the error's code, after its status if it comes over HTTP: `404 not_found`. Gives the message.
    #[track_caller]
    fn refused(&self, expected: &str, operation: &str, request: Value) -> String {
        let (kind, answer) = match self.try_call(operation, &request) {
            Ok(answer) => panic!("{operation} {request} was not refused: {answer}"),
            Err(refusal) => refusal,
        };
        assert_eq!(kind, expected, "{operation}: {answer}");
        let error = &answer["error"];
        assert_ne!(error["hint"].as_str().unwrap(), "");
        let for_people = error.get("advice").unwrap_or(&error["hint"]).as_str().unwrap();
        let api_words = ["::", "/api/", "_id", ": true", "Send one", "set kind"];
        assert!(
            !api_words.iter().any(|word| for_people.contains(word)),
            "this is no advice for a person: {for_people}"
        );
        error["message"].as_str().unwrap().into()
    }

    #[track_caller]
    fn read(&self, path: &str) -> Value {
        self.call("editor::read", json!({ "path": path }))
    }

    /// A save with no guard of its own.
    #[track_caller]
    fn save(&self, path: &str, content: &str) -> Value {
        self.call("editor::save", json!({ "path": path, "content": content }))
    }

    /// A read, and a guarded save of the text with one replacement.
    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        let file = self.read(path);
        let content = file["content"].as_str().unwrap().replacen(old, new, 1);
        assert_ne!(file["content"], content);
        let saved = self.call(
            "editor::save",
            json!({ "path": path, "content": content, "expected_version": file["version"] }),
        );
        assert_eq!(saved["saved"], true);
    }

    /// The newest change of each path, oldest first, each as `kind path by author`.
    fn changes(&self) -> Vec<String> {
        let describe = |change: &Value| {
            let words = pick(change, "kind path author/name");
            let from = change["from"].as_str().map(|from| format!(" from {from}")).unwrap_or_default();
            format!(
                "{} {}{from} by {}",
                words[0].as_str().unwrap(),
                words[1].as_str().unwrap(),
                words[2].as_str().unwrap()
            )
        };
        self.call("editor::changes", json!({}))["changes"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(describe)
            .collect()
    }

    fn newest_change(&self) -> Value {
        self.call("editor::changes", json!({}))["changes"][0].clone()
    }

    fn tabs(&self) -> Value {
        each(&self.call("editor::buffers::list", json!({}))["buffers"], "path")
    }

    /// The author's name for each line, or `.` for one older than the journal.
    fn blame(&self, path: &str) -> String {
        let blame = self.call("journal::blame", json!({ "path": path }));
        let names = |range: &Value| {
            vec![
                range["author"]["name"].as_str().unwrap_or(".").to_owned();
                range["lines"].as_u64().unwrap() as usize
            ]
        };
        blame["ranges"].as_array().unwrap().iter().flat_map(names).collect::<Vec<_>>().join(" ")
    }

    /// Each hunk of a run as `path -removed +added`, with its state unless that is `applied`.
    fn review(&self, run_id: &str) -> Vec<String> {
        let diff = self.call("journal::diff", json!({ "run_id": run_id }));
        let words = |text: &Value| text.as_str().unwrap_or_default().trim_end().replace('\n', " ");
        let mut all = Vec::new();
        for file in diff["files"].as_array().unwrap() {
            for hunk in file["hunks"].as_array().unwrap() {
                let [removed, added, state] =
                    ["removed_text", "added_text", "state"].map(|it| words(&hunk[it]));
                all.push(
                    format!("{} -{removed} +{added} {state}", words(&file["path"])).replace(" applied", ""),
                );
            }
        }
        all
    }

    fn undo(&self, run_id: &str) -> Value {
        self.call("journal::undo", json!({ "run_id": run_id, "include_inferred": true }))
    }

    fn undo_the_rest(&self, run_id: &str) -> Value {
        self.call("journal::undo", json!({ "run_id": run_id, "include_inferred": true, "partial": true }))
    }
}
