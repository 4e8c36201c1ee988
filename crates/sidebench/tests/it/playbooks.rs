//! Playbooks: their arguments and steps, and that each is one run.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;

impl Bench {
    pub(crate) fn save_playbook(&self, name: &str, content: &str) {
        self.call("definitions::save", json!({ "kind": "playbook", "name": name, "content": content }));
        self.call("trust::grant", json!({ "root": self.root }));
    }

    fn play(&self, name: &str, args: Value) -> String {
        self.call("runs::launch", json!({ "playbook": name, "args": args }))["id"].as_str().unwrap().into()
    }

    fn progress(&self, run_id: &str) -> Value {
        let run = self.ended(run_id);
        json!([run["status"], each(&run["steps"], "status")])
    }
}

const FIX: &str = "
steps:
  - { agent: a, prompt: Begin. }
  - run: [sh, -c, 'echo checking; grep -q good f']
    on_failure: { prompt: Mend it., retries: 2 }
  - run: [touch, done]
";

#[test]
fn a_failure_goes_back_to_the_agent_and_the_whole_is_one_run_to_undo() {
    let bench = Bench::new("echo bad > f");
    bench.define_puppet("a", "");
    bench.save_playbook("fix", FIX);
    let run_id = bench.call("runs::launch", json!({ "playbook": "fix", "prompt": "Gently." }))["id"].clone();
    let mut agent = bench.take_strings("a", run_id.as_str().unwrap(), json!({}));
    assert_eq!(agent.told(), "Begin.\nGently.");
    agent.stop("end_turn");
    agent.prompt = agent.hear();
    assert!(
        agent.told().ends_with("status 1. The end of its output:\n\nchecking\nMend it."),
        "{}",
        agent.told()
    );
    assert_eq!(
        each(&bench.details(&agent.id)["steps"], "status"),
        json!(["completed", "in_progress", "pending"])
    );
    agent.write("f", "good\n");
    agent.finish();
    assert_eq!(bench.changes(), ["modified f by fix", "created done by fix"]);
    assert_eq!(each(&bench.details(&agent.id)["definitions"], "name"), json!(["fix", "a"]));
    bench.call("journal::undo", json!({ "run_id": agent.id, "include_inferred": true }));
    assert_eq!(bench.sh("ls; cat f"), "f\nbad\n");
}

#[test]
fn when_the_retries_run_out_it_fails_and_resumes_at_that_step_as_it_was_planned() {
    let mut bench = Bench::new("echo bad > f");
    bench.define_puppet("a", "");
    bench.save_playbook("fix", FIX);
    let run_id = bench.play("fix", json!({}));
    let mut agent = bench.take_strings("a", &run_id, json!({}));
    for _ in 0..2 {
        agent.stop("end_turn");
        agent.prompt = agent.hear();
    }
    agent.stop("end_turn");
    assert_eq!(bench.progress(&run_id), json!(["failed", ["completed", "failed", "pending"]]));
    assert_eq!(
        pick(&bench.details(&run_id), "reason/code reason/stderr"),
        json!(["step_failed", "checking"])
    );
    bench.write("f", "good\n");
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Why?", "prompt_only": true }));
    let mut agent = bench.take_strings("a", &run_id, json!({}));
    agent.stop("end_turn");
    assert_eq!(
        (bench.progress(&run_id), bench.sh("ls")),
        (json!(["completed", ["completed", "pending", "pending"]]), "f\n".into())
    );
    drop(agent);

    bench.save_playbook("fix", "steps: [{ run: [touch, other] }]");
    bench.restart();
    bench.call("runs::resume", json!({ "run_id": run_id }));
    assert_eq!(bench.progress(&run_id), json!(["completed", ["completed", "completed", "completed"]]));
    assert_eq!(bench.sh("ls"), "done\nf\n");
}

#[test]
fn cancel_ends_a_command_with_its_descendants_and_no_later_step_runs() {
    let bench = Bench::new("");
    let script = "cat; [ -e ../pid ] || { setsid sh -c 'echo $$ > ../pid; exec sleep 600' & sleep 600; }";
    bench.save_playbook(
        "p",
        &json!({ "steps": [{ "run": ["sh", "-c", script] }, { "run": ["touch", "done"] }] }).to_string(),
    );
    let run_id = bench.play("p", json!({}));
    assert!(bench.is_alive("../pid"));
    bench.call("runs::cancel", json!({ "run_id": run_id }));
    assert_eq!(
        (bench.progress(&run_id), bench.is_alive("../pid")),
        (json!(["cancelled", ["pending", "pending"]]), false)
    );
    bench.refused(
        "400 invalid_request",
        "runs::resume",
        json!({ "run_id": run_id, "prompt": "Hello.", "prompt_only": true }),
    );
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Go on." }));
    assert_eq!((&bench.ended(&run_id)["status"], bench.sh("ls").as_str()), (&json!("completed"), "done\n"));
    bench.refused("400 invalid_request", "runs::resume", json!({ "run_id": run_id, "prompt": "More." }));
}

#[test]
fn a_second_agent_is_told_what_the_first_said_and_both_are_offered_the_skills() {
    let bench = Bench::new("");
    for name in ["a", "b"] {
        bench.define_puppet(name, "");
    }
    let skill = "---\nname: style\ndescription: How we write\nlicense: MIT\n---\nShort lines.\n";
    bench.call("definitions::save", json!({ "kind": "skill", "name": "style", "content": skill }));
    bench.save_playbook(
        "p",
        "skills: [Style]\nsteps: [{ agent: a, prompt: Review. }, { agent: b, prompt: Fix. }]",
    );
    let run_id = bench.play("p", json!({}));
    let mut first = bench.take_strings("a", &run_id, json!({}));
    first.say("Line 3 is wrong.");
    first.stop("end_turn");
    let mut second = bench.take_strings("b", &run_id, json!({ "loadSession": true }));
    assert!(
        second.told().ends_with("Prompt: Review.\n\nAnswer: Line 3 is wrong.\nFix."),
        "{}",
        second.told()
    );
    assert!(
        [first.told(), second.told()]
            .iter()
            .all(|told| told.contains("How we write") && told.contains("Short lines."))
    );
    second.finish();
}

#[test]
fn an_argument_stays_text_wherever_it_stands() {
    let bench = Bench::new("");
    let content = r#"
args: { text: { type: string }, count: { type: integer, default: 2 }, loud: { type: boolean, default: false } }
steps:
  - run: [sh, -ec, "printf '%s|' {text} \"<{text}>\" '<{text}>' \"$0\" {count} {loud} {other} > out", "{text}"]
"#;
    bench.save_playbook("p", content);
    let text = "a  b'\"; $(touch x) `touch y` {count} *\n";
    bench.ended(&bench.play("p", json!({ "text": text, "loud": true })));
    assert_eq!(
        (bench.text("out"), bench.sh("ls").as_str()),
        (format!("{text}|<{text}>|<{text}>|{text}|2|true|{{other}}|"), "out\n")
    );
    for (args, says) in [
        (json!({}), "text is missing"),
        (json!({ "text": 1 }), "must be a string"),
        (json!({ "text": "", "count": "2" }), "must be an integer"),
        (json!({ "text": "", "count": 1.5 }), "must be an integer"),
        (json!({ "text": "", "lound": true }), "no argument \"lound\""),
    ] {
        assert!(
            bench
                .refused("400 invalid_request", "runs::launch", json!({ "playbook": "p", "args": args }))
                .contains(says),
            "{says}"
        );
    }
}

#[test]
fn a_missing_program_is_not_given_to_an_agent_to_mend() {
    let bench = Bench::new("");
    bench.define_script("a", "touch started");
    for command in ["", "no-such-program; touch parsed"] {
        let run = bench.ended(&bench.play("fix-failing-tests", json!({ "agent": "a", "command": command })));
        assert_eq!((&run["reason"]["code"], bench.sh("ls").as_str()), (&json!("step_failed"), ""));
    }
    let passing =
        bench.ended(&bench.play("fix-failing-tests", json!({ "agent": "a", "command": "test 1 = 1" })));
    assert_eq!(pick(&passing, "status permissions"), json!(["completed", "edits"]));
}

#[test]
fn an_argument_is_refused_where_a_script_might_run_it_or_get_another_value() {
    let bench = Bench::new("");
    let playbook = |run: Value| {
        json!({ "args": { "x": {}, "n": { "type": "integer" } }, "steps": [{ "run": run }] }).to_string()
    };
    for script in [
        "sh -c \"echo {x}\"",
        "eval {x}",
        "echo $(( {x} + 1 ))",
        "# don't\necho {x}",
        "cat <<EOF\n{x}\nEOF",
        "echo \"$(echo {x})\"",
        "echo ${x}",
    ] {
        let request =
            json!({ "kind": "playbook", "name": "p", "content": playbook(json!(["bash", "-c", script])) });
        let error = bench.refused("400 invalid_request", "definitions::save", request);
        assert!(error.to_string().contains("{x} cannot safely stand"), "{script}: {error}");
    }
    let script = "echo {x} $(( {n} + 1 )) > out";
    for run in [
        json!(["bash", "-c", "-e", script]),
        json!(["sh", "-c", "--", script]),
        json!(["env", "bash", "-c", "-o", "pipefail", script]),
    ] {
        bench.save_playbook("p", &playbook(run));
        bench.ended(&bench.play("p", json!({ "x": "$(touch ran)", "n": 1 })));
        assert_eq!(bench.sh("ls; cat out; rm out"), "out\n$(touch ran) 2\n");
    }
}

#[test]
fn the_built_in_playbooks_name_only_tools_that_exist() {
    let bench = Bench::new("");
    bench.configure("mcp_tools = 'all'");
    let tools = each(&bench.rpc("tools/list", json!({}))["result"]["tools"], "name");
    let mut named = 0;
    for name in ["continue-my-work", "fix-failing-tests", "review-my-changes"] {
        let playbook = bench.call("definitions::get", json!({ "kind": "playbook", "name": name }));
        let words =
            playbook["content"].as_str().unwrap().split(|it: char| !it.is_alphanumeric() && it != '_');
        for word in
            words.filter(|word| ["editor_", "journal_", "episodes_"].iter().any(|it| word.starts_with(it)))
        {
            assert!(tools.as_array().unwrap().contains(&json!(word)), "{name} names {word}");
            named += 1;
        }
    }
    assert!(named > 0);
}
