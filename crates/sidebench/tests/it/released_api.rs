//! A program that was written against a release in `baselines/` keeps working.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use sidebench_testkit::Calls;

use crate::bench::Bench;
use crate::changelog::listed_breaks;
use crate::openapi::{Document, fields, items, request_schema};

pub(crate) const BASELINES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../baselines");

pub(crate) fn releases() -> Vec<PathBuf> {
    let all = Vec::from_iter(fs::read_dir(BASELINES).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!all.is_empty());
    all
}

pub(crate) fn read_json(file: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn generated(path: &str) -> String {
    sidebench::generated_files().into_iter().find(|(own, _)| *own == path).unwrap().1
}

/// Each command, and each with each of its flags.
pub(crate) fn command_lines() -> BTreeSet<String> {
    let page = generated("docs/cli.md");
    let mut all = BTreeSet::new();
    let mut command = String::new();
    for line in page.lines() {
        if let Some(heading) = line.strip_prefix("## ") {
            command = heading.trim_matches('`').into();
            all.insert(command.clone());
        } else if line.starts_with("  -") || line.starts_with("      --") {
            let flags = line.split_whitespace().take_while(|word| word.starts_with('-'));
            all.extend(flags.map(|flag| format!("{command} {}", flag.trim_end_matches([',', '.']))));
        }
    }
    all.retain(|line| !line.ends_with(" -h") && !line.ends_with(" --help"));
    all
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    Sent,
    Received,
}

struct Comparison<'a> {
    old: &'a Document,
    new: &'a Document,
    /// The schemas that are being compared, since one may hold itself.
    entered: HashSet<String>,
}

/// What a program that knows only the old document would trip over.
fn breaks(old: &Document, new: &Document) -> Vec<String> {
    let mut comparison = Comparison { old, new, entered: HashSet::new() };
    let mut found = Vec::new();
    for (route, methods) in fields(&old.0["paths"]) {
        for (method, was) in fields(methods) {
            let is = &new.0["paths"][route][method];
            let has_parameter =
                |old: &Value| items(&is["parameters"]).iter().any(|new| new["name"] == old["name"]);
            if was["operationId"] != is["operationId"]
                || was["x-scope"] != is["x-scope"]
                || !items(&was["parameters"]).iter().all(has_parameter)
            {
                found.push(format!("{route}: it is gone, or has another scope or parameters"));
                continue;
            }
            let mut pairs = vec![(Way::Sent, request_schema(was), request_schema(is))];
            for (status, response) in fields(&was["responses"]) {
                let now = &is["responses"][status]["content"];
                pairs.extend(
                    fields(&response["content"])
                        .map(|(kind, body)| (Way::Received, &body["schema"], &now[kind]["schema"])),
                );
            }
            let faults =
                pairs.into_iter().filter_map(|(way, was, is)| comparison.schemas(way, was, is).err());
            found.extend(faults.map(|fault| format!("{route}{fault}")));
        }
    }
    found
}

impl Comparison<'_> {
    /// An answer may gain fields, and values of a type that it had.
    fn schemas(&mut self, way: Way, was: &Value, is: &Value) -> Result<(), String> {
        let name = was["$ref"].as_str().map(str::to_owned);
        if name.clone().is_some_and(|name| !self.entered.insert(name)) {
            return Ok(());
        }
        let old = self.old.forms(was);
        let new = self.new.forms(is);
        let new_type =
            new.iter().find(|is| way == Way::Received && old.iter().all(|was| was["type"] != is["type"]));
        let result = match new_type {
            Some(form) => Err(format!(": it can now be {}", form["type"])),
            None => {
                for was in &old {
                    let alike = new.iter().filter(|is| {
                        is["type"] == was["type"] && is.get("const").is_none_or(|it| *it == was["const"])
                    });
                    let tried = alike.map(|is| self.forms(way, was, is)).reduce(|best, next| next.or(best));
                    tried.unwrap_or_else(|| {
                        Err(format!(": {} is gone", was.get("const").unwrap_or(&was["type"])))
                    })?;
                }
                Ok(())
            }
        };
        if let Some(name) = name {
            self.entered.remove(&name);
        }
        result
    }

    fn forms(&mut self, way: Way, was: &Value, is: &Value) -> Result<(), String> {
        let (promised, needed) = if way == Way::Sent { (was, is) } else { (is, was) };
        if let Some(name) =
            items(&needed["required"]).iter().find(|name| !items(&promised["required"]).contains(name))
        {
            return Err(format!(": {name} is not always there"));
        }
        let bound = |form: &Value, name, unset| form[name].as_f64().unwrap_or(unset);
        let is_narrower = bound(is, "minimum", f64::MIN) > bound(was, "minimum", f64::MIN)
            || bound(is, "maximum", f64::MAX) < bound(was, "maximum", f64::MAX);
        // A default that is an object may gain fields.
        if way == Way::Sent && (is_narrower || was["default"] != is["default"] && !was["default"].is_object())
        {
            return Err(": it has another default or range".into());
        }
        for (name, field) in fields(&was["properties"]) {
            let now = is["properties"].get(name).ok_or(format!(".{name} is gone"))?;
            self.schemas(way, field, now).map_err(|fault| format!(".{name}{fault}"))?;
        }
        for part in ["items", "additionalProperties"].into_iter().filter(|part| was[part].is_object()) {
            self.schemas(way, &was[part], &is[part])?;
        }
        Ok(())
    }
}

fn current() -> Document {
    Document(serde_json::from_str(&generated("docs/openapi.json")).unwrap())
}

#[test]
fn released_operations_events_and_flags_are_all_still_there() {
    for release in releases() {
        let mut found = breaks(&Document(read_json(release.join("openapi.json"))), &current());
        let lines = fs::read_to_string(release.join("commands.txt")).unwrap();
        let now = command_lines();
        assert!(lines.contains("sidebench undo --force\n"));
        found.extend(lines.lines().filter(|line| !now.contains(*line)).map(|line| format!("{line} is gone")));
        found.retain(|fault| !listed_breaks(&release).contains(&fault.as_str()));
        assert_eq!(found, [""; 0], "each needs an upgrade step in CHANGELOG.md");
    }
}

#[test]
fn each_kind_of_break_is_noticed() {
    let save = "/paths/~1api~1v1~1editor~1save/post";
    let request = &format!("{save}/requestBody/content/application~1json/schema");
    let old = current();
    for (place, value, expected) in [
        (format!("{save}/x-scope"), json!("admin"), "another scope"),
        (format!("{request}/required"), json!(["merge"]), r#""merge" is not always there"#),
        (format!("{request}/properties/merge/default"), json!(true), ".merge: it has another default"),
        (
            format!("{request}/properties/expected_mtime/type"),
            json!("integer"),
            r#"expected_mtime: "null" is gone"#,
        ),
        ("/components/schemas/LineEnding/enum".into(), json!(["lf"]), r#""crlf" is gone"#),
        (
            "/components/schemas/TreeNode/properties/name/type".into(),
            json!(["string", "null"]),
            r#"name: it can now be "null""#,
        ),
        ("/components/schemas/Change/required".into(), json!([]), "is not always there"),
        ("/components/schemas/Event/oneOf/1/properties/type/const".into(), json!("other"), "/api/v1/events"),
    ] {
        let mut new = Document(old.0.clone());
        *new.0.pointer_mut(&place).unwrap_or_else(|| panic!("no {place}")) = value;
        let found = breaks(&old, &new);
        assert!(found.iter().any(|fault| fault.contains(expected)), "{place}: {found:?}");
    }
}

/// A sample names nothing that exists, so it may be refused for that, but not for its form.
#[test]
fn the_daemon_accepts_every_form_of_every_released_request() {
    for release in releases() {
        let mut bench = Bench::prepare("");
        // With nothing on its PATH, no request starts an editor.
        bench.wrapper = vec!["env".into(), "PATH=/nowhere".into()];
        bench.start();
        let document = Document(read_json(release.join("openapi.json")));
        for (id, operation) in document.operations().into_iter().filter(|(id, _)| *id != "daemon::stop") {
            bench.call("editor::workspace::open", json!({ "root": bench.root }));
            for request in document.samples(request_schema(operation)) {
                let (status, answer) = bench.raw(id, &request);
                let is_malformed =
                    answer["error"]["hint"].as_str().is_some_and(|it| it.contains("lists the fields of"));
                assert!(status != 500 && !is_malformed, "{id} {request}: {answer}");
            }
        }
        assert!(
            bench.raw("editor::read", &json!({})).1["error"]["hint"]
                .as_str()
                .unwrap()
                .contains("lists the fields of")
        );
    }
}
