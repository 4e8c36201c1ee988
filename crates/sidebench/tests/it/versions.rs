//! Saving definitions, and their versions.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

fn playbook(prompt: &str) -> String {
    format!("description: {prompt}\nagent: claude\nprompt: {prompt}\n")
}

fn about_p(mut request: Value) -> Value {
    (request["kind"], request["name"]) = (json!("playbook"), json!("p"));
    request
}

impl Bench {
    fn definition(&self, verb: &str, request: Value) -> Value {
        self.call(&format!("definitions::{verb}"), about_p(request))
    }

    fn listed(&self, name: &str, fields: &str) -> Value {
        let all = self.call("definitions::list", json!({}))["definitions"].clone();
        all.as_array()
            .unwrap()
            .iter()
            .filter(|each| each["name"] == name)
            .map(|each| pick(each, fields))
            .collect()
    }
}

#[test]
fn saves_edits_by_hand_rollbacks_and_deletions_lose_no_text() {
    let bench = Bench::new("");
    let save = |prompt, expected: u32| {
        about_p(json!({ "content": playbook(prompt), "expected_version": expected, "message": prompt }))
    };
    assert_eq!(bench.call("definitions::save", save("one", 0))["version"], 1);
    assert_eq!(bench.call("definitions::save", save("one", 1))["version"], 1);
    bench.refused("409 stale", "definitions::save", save("two", 0));
    bench.write("../home/.sidebench/playbooks/p.yaml", "steps: [");
    bench.refused("409 stale", "definitions::save", save("two", 1));
    assert_eq!(bench.call("definitions::save", save("two", 2))["version"], 3);
    bench.refused("400 invalid_request", "definitions::rollback", about_p(json!({ "version": 2 })));
    bench.refused("404 not_found", "definitions::rollback", about_p(json!({ "version": 9 })));
    assert_eq!(bench.definition("delete", json!({}))["version"], 3);
    bench.refused("404 not_found", "definitions::get", about_p(json!({})));
    bench.refused("409 stale", "definitions::save", save("three", 3));
    assert_eq!(bench.definition("rollback", json!({ "version": 3 }))["version"], 4);

    let versions = bench.definition("versions", json!({}))["versions"].clone();
    assert_eq!(each(&versions, "by"), json!(["owner", "owner", null, "owner"]));
    assert_eq!(each(&versions, "message"), json!(["Rolled back to version 3", "two", null, "one"]));
    assert_eq!(bench.definition("get", json!({ "version": 2 }))["content"], "steps: [");
    assert_eq!(bench.text("../home/.sidebench/playbooks/p.yaml"), playbook("two"));
}

#[test]
fn a_workspaces_own_wins_once_it_is_trusted_and_is_written_through_the_journal() {
    let bench = Bench::new("");
    bench.definition("save", json!({ "content": playbook("home") }));
    bench.definition("save", json!({ "content": playbook("own"), "root": bench.root }));
    assert_eq!(bench.changes(), ["created .sidebench/playbooks/p.yaml by owner"]);
    assert_eq!(bench.listed("p", "source active"), json!([["home", true], ["workspace", false]]));
    assert_eq!(bench.definition("get", json!({ "root": bench.root }))["source"], "home");
    bench.call("trust::grant", json!({ "root": bench.root }));
    assert_eq!(bench.listed("p", "source active"), json!([["home", false], ["workspace", true]]));
    assert_eq!(bench.definition("get", json!({ "root": bench.root }))["content"], playbook("own"));

    let confined = bench.person(&["read", "launch"], Some(&bench.root));
    confined.refused("403 forbidden", "definitions::save", about_p(json!({ "content": playbook("x") })));
    bench.sh("echo private > ../private; ln -s ../../../private .sidebench/playbooks/link.yaml");
    bench.refused("403 outside_workspace", "definitions::get", json!({ "kind": "playbook", "name": "link" }));
}

#[test]
fn a_bom_crlf_and_yml_read_like_a_clean_file_and_a_twin_is_reported() {
    let bench = Bench::new("mkdir ../home/.sidebench/playbooks");
    bench.write("../home/.sidebench/playbooks/P.YML", "\u{feff}\r\nsteps:\r\n  - run:\r\n    - sh\r\n    - -c\r\n    - |\r\n      echo one > f\r\n      echo two >> f\r\n");
    bench.call("trust::grant", json!({ "root": bench.root }));
    bench.ended(bench.call("runs::launch", json!({ "playbook": "p" }))["id"].as_str().unwrap());
    assert_eq!(bench.text("f"), "one\ntwo\n");
    bench.definition("save", json!({ "content": playbook("x") }));
    assert_eq!(bench.sh("ls ../home/.sidebench/playbooks"), "P.YML\n");
    bench.write("../home/.sidebench/playbooks/p.yaml", playbook("y"));
    assert!(bench.listed("p", "error")[0][0].as_str().unwrap().ends_with("both define p"));
    assert_eq!(bench.listed("review-my-changes", "error"), json!([[null]]));
}

#[test]
fn a_save_in_the_home_keeps_the_files_mode_and_its_link() {
    let bench = Bench::new(
        "mkdir ../home/.sidebench/playbooks; ln -s $PWD/../kept.yaml ../home/.sidebench/playbooks/p.yaml",
    );
    bench.definition("save", json!({ "content": playbook("one") }));
    bench.sh("chmod 644 ../kept.yaml");
    bench.definition("save", json!({ "content": playbook("two") }));
    assert_eq!(bench.text("../kept.yaml"), playbook("two"));
    assert_eq!(bench.sh("ls -l ../kept.yaml | cut -c1-10"), "-rw-r--r--\n");
}

#[test]
fn a_broken_definition_is_refused_with_its_file_and_line() {
    let bench = Bench::new("");
    for (kind, content, says) in [
        ("playbook", "", "p.yaml, line 1:"),
        ("playbook", "description: x\nsteps: [", "p.yaml, line 2:"),
        ("playbook", "agent: a\nprompt: x\npromt: y", "p.yaml, line 3: unknown field `promt`"),
        ("playbook", "agent: a\nprompt: x\nagent: b", "p.yaml, line 3:"),
        ("playbook", "agent: a\nprompt: x\nsteps: [{ run: [a] }]", "p.yaml, line 3: it needs either"),
        ("playbook", "steps:\n  - run: [a]\n  - agent: a", "p.yaml, line 3: a step needs"),
        ("playbook", "steps:\n  - run: make test", "p.yaml, line 2: a list is expected"),
        ("playbook", "agent: a\nprompt: {task}", "p.yaml, line 2: text is expected"),
        ("playbook", "steps:\n  - run: [ls, ~]", "p.yaml, line 2: text is expected"),
        ("playbook", "args:\n  task: string", "p.yaml, line 2: settings are expected"),
        (
            "playbook",
            "steps:\n  - run: [a]\n    on_failure: { prompt: x }",
            "p.yaml, line 2: on_failure needs",
        ),
        ("playbook", "agent: a\nprompt: x\nargs:\n  n: { type: float }", "p.yaml, line 4:"),
        (
            "playbook",
            "agent: a\nprompt: x\nargs:\n  n: { type: integer, default: x }",
            "p.yaml, line 4: the default of n",
        ),
        ("skill", "---\nname: p\n---\n", "SKILL.md, line 2: missing field `description`"),
        ("skill", "---\ndescription: x\nname: other\n---\n", "SKILL.md, line 3: its name"),
        ("agent", "---\ndescription: x\n---\n", "p.md, line 1: it needs either"),
    ] {
        let message = bench.refused(
            "400 invalid_request",
            "definitions::save",
            json!({ "kind": kind, "name": "p", "content": content }),
        );
        assert!(message.contains(says), "{message}");
        let checked =
            bench.call("definitions::check", json!({ "kind": kind, "name": "p", "content": content }));
        let (_, from_line) = says.split_once(", ").unwrap();
        assert!(checked["error"].as_str().unwrap().starts_with(&format!("p, {from_line}")), "{checked}");
    }
    let valid = json!({ "kind": "playbook", "name": "p", "content": format!("\u{feff}{}", playbook("x")) });
    assert_eq!(bench.call("definitions::check", valid), json!({ "error": null, "name_error": null }));
    for name in ["", "../p", "a/b", ".hidden"] {
        bench.refused(
            "400 invalid_request",
            "definitions::save",
            json!({ "kind": "playbook", "name": name, "content": playbook("x") }),
        );
    }
    let listed = bench.call("definitions::list", json!({}))["definitions"].clone();
    assert!(
        listed.as_array().unwrap().iter().all(|each| pick(each, "source error") == json!(["builtin", null]))
    );
}

#[test]
fn a_run_records_each_version_that_it_used_and_reads_no_agents_env() {
    let bench = Bench::new("");
    bench.define_puppet("base", "");
    let define = |instructions: &str| {
        bench.define(
            "a",
            &format!("---\nextends: base\nenv: {{ KEY: sesame }}\nskills: [s]\n---\n{instructions}"),
        )
    };
    let teach = |body: &str| {
        bench.call(
            "definitions::save",
            json!({ "kind": "skill", "name": "s", "content": format!("---\ndescription: d\n---\n{body}") }),
        )
    };
    define("Be brief.");
    teach("One.");
    let mut agent = bench.take_strings("base", &bench.launch("a", json!({})), json!({}));
    bench.define("broken", "---\nextends: base\nenv: sesame\n---\n");
    agent.caller().refused("403 forbidden", "definitions::get", json!({ "kind": "agent", "name": "a" }));
    for operation in ["definitions::list", "runs::agents"] {
        assert!(!agent.caller().call(operation, json!({})).to_string().contains("sesame"));
    }
    agent.finish();
    teach("Two.");
    assert!(agent.resume(json!({ "prompt": "More." })).contains("Two."));
    let used = bench.details(&agent.id)["definitions"].clone();
    assert_eq!(
        (each(&used, "name"), each(&used, "version")),
        (json!(["a", "base", "s", "s"]), json!([1, 1, 1, 2]))
    );
}
