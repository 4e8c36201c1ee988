//! Every way in which a launched agent can end badly, and that nothing of it is left.

use serde_json::json;
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::Bench;

/// Starts a process in a session of its own, whose parent is gone.
const DETACH: &str = "(setsid sh -c 'echo $$ > ../detached; exec sleep 600' &) < /dev/null > /dev/null";

impl Bench {
    /// Of the process whose id is in this file.
    pub(crate) fn is_alive(&self, file: &str) -> bool {
        let pid = until("the process id", || {
            std::fs::read_to_string(self.root.join(file)).ok().filter(|pid| pid.ends_with('\n'))
        });
        self.has_process(pid.trim())
    }
}

#[test]
fn cancel_leaves_no_descendant() {
    let bench = Bench::new("");
    bench.define_puppet("a", DETACH);
    let mut agent = bench.take_strings("a", &bench.launch("a", json!({})), json!({}));
    agent.ask(json!({ "toolCallId": "1" }));
    agent.pending();
    assert!(bench.is_alive("../detached"));
    assert_eq!(bench.call("runs::cancel", json!({ "run_id": agent.id }))["status"], "cancelling");
    assert_eq!(agent.hear()["method"], "session/cancel");
    assert_eq!(agent.hear()["result"]["outcome"]["outcome"], "cancelled");
    agent.stop("cancelled");
    assert_eq!(bench.ended(&agent.id)["status"], "cancelled");
    assert_eq!((bench.is_alive("../detached"), bench.attention()), (false, json!([])));
}

#[test]
fn an_agent_that_ignores_cancel_and_sigterm_is_killed_before_it_reads_cancelled() {
    let bench = Bench::new("echo old > f");
    bench.define_puppet("a", "trap '' TERM; echo $$ > ../pid");
    let mut agent = bench.take_strings("a", &bench.launch("a", json!({})), json!({}));
    agent.begin("edit", "f", json!({}));
    agent.put("f", "half done\n");
    bench.refused("409 run_active", "journal::undo", json!({ "run_id": agent.id }));
    bench.refused("409 run_active", "editor::workspace::close", json!({}));
    assert_eq!(bench.call("journal::undo", json!({ "run_id": agent.id, "cancel": true }))["complete"], true);
    assert_eq!(
        (&bench.details(&agent.id)["status"], bench.is_alive("../pid"), bench.text("f").as_str()),
        (&json!("cancelled"), false, "old\n")
    );
}

#[test]
fn a_daemon_that_is_killed_or_stopped_takes_its_agents_along_and_leaves_them_resumable() {
    for signal in ["KILL", "TERM"] {
        let mut bench = Bench::new("");
        bench.configure("max_concurrent_runs = 1");
        bench.define_puppet("a", DETACH);
        let runs = [(); 2].map(|()| bench.launch("a", json!({})));
        let agent = bench.take_strings("a", &runs[0], json!({}));
        assert!(bench.is_alive("../detached"));
        bench.sh(&format!("kill -{signal} {}", bench.daemon.as_ref().unwrap().id()));
        until("the agent to die", || (!bench.is_alive("../detached")).then_some(()));
        drop(agent);
        bench.daemon.take().unwrap().wait().unwrap();
        bench.start();
        assert_eq!(
            runs.each_ref().map(|id| pick(&bench.details(id), "status reason/code")),
            [(); 2].map(|()| json!(["interrupted", "daemon_stopped"]))
        );
        assert_eq!(each(&bench.attention(), "kind"), json!(["failed", "failed"]));

        bench.call("runs::resume", json!({ "run_id": runs[0], "prompt": "Go on." }));
        let mut agent = bench.take_strings("a", &runs[0], json!({ "loadSession": true }));
        assert_eq!(pick(&agent.opening, "method params/sessionId"), json!(["session/load", "one"]));
        agent.finish();
        assert_eq!(each(&bench.attention(), "run_id"), json!([runs[1]]));
    }
}

#[test]
fn each_misbehaviour_ends_its_run_with_a_reason_and_harms_no_other() {
    let bench = Bench::new("");
    let mut bystander = bench.puppet("bystander", json!({}));
    let reply = |result: &str| format!("read -r _; echo '{{\"jsonrpc\":\"2.0\",{result}}}'");
    let ready = reply(r#""id":1,"result":{"protocolVersion":1}"#);
    let prompted = format!("{ready}; {}; read -r _", reply(r#""id":2,"result":{"sessionId":"s"}"#));
    let chunk = r#"{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"more and more and more and more and more and more and more and more and more"}}}}"#;
    for (settings, script, code, says) in [
        ("", "echo broken >&2; exit 3".into(), "agent_exited", "status 3 before it was ready"),
        ("", format!("{prompted}; kill -9 $$"), "agent_exited", "status 137 in the middle"),
        (
            "",
            format!("{ready}; {}; sleep 600", reply(r#""id":2,"error":{"code":-32000,"message":"No key"}"#)),
            "not_logged_in",
            "No key",
        ),
        (
            "",
            format!(
                "{prompted}; echo '{}'; sleep 600",
                r#"{"id":3,"error":{"code":-32603,"message":"Overloaded"}}"#
            ),
            "agent_error",
            "Overloaded",
        ),
        (
            "",
            format!("{prompted}; echo '{}'; sleep 600", r#"{"id":3,"result":{"stopReason":"max_tokens"}}"#),
            "max_tokens",
            "ran out",
        ),
        (
            "",
            format!("{}; sleep 600", reply(r#""id":1,"result":{"protocolVersion":9}"#)),
            "not_acp",
            "version 1",
        ),
        ("", "echo 'Usage: agent [options]'".into(), "not_acp", "Usage: agent"),
        ("", "yes".into(), "not_acp", "other than"),
        ("agent_start_s = 1", "sleep 600".into(), "start_timeout", "within 1 s"),
        (
            "max_transcript_bytes = 20000",
            format!("{prompted}; yes '{chunk}'"),
            "too_much_output",
            "max_transcript_bytes",
        ),
        (
            "max_transcript_bytes = 20000",
            format!("{prompted}; yes >&2"),
            "too_much_output",
            "max_transcript_bytes",
        ),
        ("", format!("{prompted}; cat /dev/zero"), "too_much_output", "max_transcript_bytes"),
    ] {
        bench.configure(settings);
        bench.define_script("a", &format!("echo $$ > ../pid; {script}"));
        let run = bench.ended(&bench.launch("a", json!({})));
        assert_eq!(
            (pick(&run, "status reason/code"), bench.is_alive("../pid")),
            (json!(["failed", code]), false),
            "{script}"
        );
        assert!(run["reason"].to_string().contains(says), "{}", run["reason"]);
    }
    assert_eq!(bench.attention().as_array().unwrap().len(), 12);
    bystander.finish();
}

#[test]
fn cancelling_between_invocations_ends_what_the_agent_left_running() {
    let bench = Bench::new("");
    bench.define_puppet("a", DETACH);
    let mut agent = bench.take_strings("a", &bench.launch("a", json!({})), json!({}));
    agent.finish();
    assert!(bench.is_alive("../detached"));
    assert_eq!(bench.call("runs::cancel", json!({ "run_id": agent.id }))["status"], "completed");
    assert!(!bench.is_alive("../detached"));
}

#[test]
fn an_agent_does_not_outlive_a_supervisor_that_was_killed() {
    let bench = Bench::new("");
    bench.define_script("a", "echo $$ > ../pid; kill -9 $PPID; exec sleep 600");
    bench.ended(&bench.launch("a", json!({})));
    assert!(!bench.is_alive("../pid"));
}

#[test]
fn a_missing_agent_says_how_to_install_it() {
    let bench = Bench::new("");
    bench.call("trust::grant", json!({ "root": bench.root }));
    let run = bench.ended(&bench.launch("Gemini", json!({ "env": { "PATH": "/nowhere" } })));
    assert_eq!(run["reason"]["code"], "agent_missing");
    assert!(run["reason"]["message"].as_str().unwrap().ends_with("npm install -g @google/gemini-cli"));
}

#[test]
fn a_silent_agent_is_stuck_until_it_speaks() {
    let bench = Bench::new("");
    bench.configure("agent_stuck_s = 1");
    let mut agent = bench.puppet("a", json!({}));
    until("the item", || (each(&bench.attention(), "kind") == json!(["stuck"])).then_some(()));
    bench.configure("");
    bench.attention();
    agent.sync();
    assert_eq!(bench.attention(), json!([]));
}

#[test]
fn a_run_out_of_time_is_ended_with_what_was_queued_behind_it() {
    let bench = Bench::new("");
    bench.define_script("a", "echo $$ > ../pid; exec sleep 600");
    let run_id = bench.launch("a", json!({ "timeout_s": 3 }));
    bench.call("runs::resume", json!({ "run_id": run_id, "prompt": "Next." }));
    let run = bench.ended(&run_id);
    assert_eq!(
        (each(&run["invocations"], "status"), bench.is_alive("../pid")),
        (json!(["timed_out", "cancelled"]), false)
    );
    assert_eq!(each(&bench.attention(), "title"), json!(["Work: It did not finish within 3 s."]));
}

#[test]
fn output_that_is_sent_again_with_each_update_does_not_count_as_transcript() {
    let bench = Bench::new("");
    bench.configure("max_transcript_bytes = 20000");
    let reply = |result: &str| format!("read -r _; echo '{{{result}}}'");
    let update = json!({ "method": "session/update", "params": { "sessionId": "s", "update": {
        "sessionUpdate": "tool_call_update", "toolCallId": "make", "kind": "execute", "status": "in_progress",
        "content": [{ "type": "content", "content": { "type": "text", "text": "output ".repeat(1000) } }],
    } } });
    let script = [
        reply(r#""id":1,"result":{"protocolVersion":1}"#),
        reply(r#""id":2,"result":{"sessionId":"s"}"#),
        format!("read -r _; yes '{update}' | head -100"),
        r#"echo '{"id":3,"result":{"stopReason":"end_turn"}}'; read -r _"#.into(),
    ];
    bench.define_script("a", &script.join("\n"));
    assert_eq!(bench.ended(&bench.launch("a", json!({})))["status"], "completed");
}
