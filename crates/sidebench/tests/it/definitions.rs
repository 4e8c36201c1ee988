//! Agents defined in files, and the trust that launching needs.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, pick};

use crate::bench::Bench;

impl Bench {
    fn listed_agent(&self, name: &str) -> Value {
        let agents = self.call("runs::agents", json!({}))["agents"].clone();
        agents.as_array().unwrap().iter().find(|agent| agent["name"] == name).cloned().unwrap_or_default()
    }

    fn trust(&self) {
        self.call("trust::grant", json!({ "root": self.root }));
    }

    fn refuses_to_launch(&self, name: &str) -> String {
        self.refused("403 untrusted", "runs::launch", json!({ "agent": name, "prompt": "x" }))
    }
}

#[test]
fn a_definition_extends_another_and_reads_the_same_however_it_was_saved() {
    let bench = Bench::new("");
    bench.define_puppet("base", "echo $COLOUR > ../seen");
    bench.define("Mine", "\u{feff}\r\n--- \r\nextends: Base\r\npermissions: all\r\nenv:\r\n  COLOUR: 1\r\n---\r\n\r\nBe brief.\r\n");
    let mut agent = bench.take_strings("base", &bench.launch("mine", json!({})), json!({}));
    assert_eq!((agent.told().as_str(), bench.text("../seen").as_str()), ("Be brief.\nWork.", "1\n"));
    assert_eq!(bench.details(&agent.id)["permissions"], "all");
    agent.finish();
    assert_eq!(agent.resume(json!({ "prompt": "More." })), "More.");

    bench.define("gemini", "---\nextends: gemini\ndescription: Tuned\n---\n");
    assert_eq!(
        pick(&bench.listed_agent("gemini"), "source description install"),
        json!(["home", "Tuned", "npm install -g @google/gemini-cli"])
    );
}

#[test]
fn a_broken_definition_says_where_and_hides_no_other() {
    let bench = Bench::new("");
    bench.trust();
    for (text, says) in [
        ("Be brief.", "line 1"),
        ("---\ncommand: [a]\n", "line 1"),
        ("---\ncommand: [a]\nmodle: x\n---\n", "line 3"),
        ("\n---\ndescription: x\ncommand: a b\n---\n", "line 4"),
        ("---\ncommand: [a]\npermissions: some\n---\n", "line 3"),
        ("---\ncommand: []\n---\n", "not empty"),
        ("---\nextends: broken\n---\n", "extends \"broken\""),
    ] {
        bench.define("broken", text);
        let message =
            bench.refused("400 invalid_request", "runs::launch", json!({ "agent": "broken", "prompt": "x" }));
        assert!(message.contains("broken.md") && message.contains(says), "{message}");
        assert_eq!(
            (&bench.listed_agent("broken")["error"], &bench.listed_agent("claude")["error"]),
            (&json!(message), &Value::Null)
        );
    }
}

#[test]
fn nothing_starts_without_trust_which_is_kept_by_canonical_path() {
    let mut bench = Bench::new(
        "mkdir -p .sidebench/agents; printf -- '---\\ncommand: [\"true\"]\\n---\\n' > .sidebench/agents/own.md; ln -s ws ../link",
    );
    bench.refuses_to_launch("claude");
    assert_eq!(bench.listed_agent("own"), Value::Null);
    bench.person(&["read", "edit", "steer", "launch"], None).refused(
        "403 forbidden",
        "trust::grant",
        json!({ "root": bench.root }),
    );
    assert_eq!(
        bench.call("trust::grant", json!({ "root": bench.scratch.join("link") }))["root"],
        json!(bench.root)
    );
    bench.restart();
    assert_eq!(bench.call("trust::list", json!({}))["workspaces"][0]["root"], json!(bench.root));
    let run_id = bench.launch("own", json!({}));
    bench.ended(&run_id);
    bench.call("trust::revoke", json!({ "root": bench.root }));
    bench.refused("403 untrusted", "runs::resume", json!({ "run_id": run_id, "prompt": "x" }));
}

#[test]
fn a_workspaces_definition_that_a_run_changed_needs_approval_again() {
    const OWN: &str = ".sidebench/agents/own.md";
    let definition = |word| format!("---\ncommand: [\"true\", {word}]\n---\n");
    for setup in ["", "echo .sidebench > .gitignore"] {
        let bench = Bench::repository(&format!("mkdir -p .sidebench/agents; {setup}"));
        bench.trust();
        bench.write(OWN, definition("person"));
        bench.changes();
        bench.ended(&bench.launch("own", json!({})));

        let mut agent = bench.puppet("a", json!({}));
        agent.sync();
        // File times lag behind the clock by a tick.
        std::thread::sleep(std::time::Duration::from_millis(20));
        agent.write(OWN, &definition("agent"));
        agent.finish();
        assert!(bench.refuses_to_launch("own").contains(OWN));
        bench.trust();
        bench.launch("own", json!({}));
    }
}

#[test]
fn an_agents_broken_edit_is_named_and_needs_approval_and_can_come_back() {
    let bench = Bench::new(
        "mkdir -p .sidebench/playbooks; echo 'steps: [{ run: [ls] }]' > .sidebench/playbooks/p.yaml",
    );
    bench.trust();
    let call = |operation: &str, mut request: Value| {
        (request["kind"], request["root"]) = (json!("playbook"), json!(bench.root));
        bench.call(&format!("definitions::{operation}"), request)
    };
    let needs_approval = || {
        let listed = call("list", json!({}))["definitions"].take();
        listed.as_array().unwrap().iter().any(|it| it["needs_approval"].is_string())
    };
    assert!(!needs_approval());
    bench.exec("echo 'steps: [' > .sidebench/playbooks/p.yaml");
    assert_eq!(
        (needs_approval(), call("versions", json!({ "name": "p" }))["versions"][0]["author"]["name"].take()),
        (true, json!("sh"))
    );
    let deleted = call("delete", json!({ "name": "p" }));
    call("rollback", json!({ "name": "p", "version": deleted["version"] }));
    call("rename", json!({ "name": "p", "to": "Q" }));
    assert_eq!(bench.sh("cd .sidebench/playbooks; grep -r ."), "q.yaml:steps: [\n");
    assert!(call("check", json!({ "name": "a b", "content": "" }))["name_error"].is_string());
}

#[test]
fn a_skill_is_renamed_with_its_files() {
    let bench = Bench::new("");
    let content = "---\nname: old\ndescription: How we write\n---\nname: old\n";
    bench.call("definitions::save", json!({ "kind": "skill", "name": "old", "content": content }));
    bench.sh("touch ../home/.sidebench/skills/old/notes");
    bench.call("definitions::rename", json!({ "kind": "skill", "name": "old", "to": "new" }));
    assert_eq!(
        bench.sh("cd ../home/.sidebench/skills; ls *; grep name: new/SKILL.md"),
        "SKILL.md\nnotes\nname: new\nname: old\n"
    );
}
