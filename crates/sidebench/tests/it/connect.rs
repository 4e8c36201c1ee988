//! `sidebench connect`, and the hooks that it installs, called as each agent calls them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick, until};

use crate::bench::{BINARY, Bench};

const AGENTS: [&str; 6] = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"];

/// Stands in for an agent's process: a shell that runs each line that it is sent, and reports its last output.
struct Terminal {
    shell: Child,
    agent: &'static str,
    cwd: Value,
}

impl Bench {
    fn connect(&self, words: &str) -> String {
        self.sh(&format!("'{BINARY}' connect {words}"))
    }

    fn settings(&self) -> String {
        self.sh("cd ../home; find . -type f ! -path './.sidebench/*' ! -name .gitconfig | sort | xargs -r tail -v -n +1")
    }

    fn terminal(&self, agent: &'static str) -> Terminal {
        Terminal {
            shell: self.command("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
            agent,
            cwd: json!(self.root),
        }
    }

    fn runs(&self) -> Value {
        self.call("runs::list", json!({}))["runs"].clone()
    }
}

impl Terminal {
    fn run(&mut self, command: &str, input: &str) -> Value {
        let quoted = command.replace('\'', "'\\''");
        writeln!(self.shell.stdin.as_ref().unwrap(), "sh -c '{quoted}' <<'END'\n{input}\nEND\necho over")
            .unwrap();
        let lines = BufReader::new(self.shell.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        lines
            .take_while(|line| line != "over")
            .last()
            .map_or(Value::Null, |line| serde_json::from_str(&line).unwrap())
    }

    fn hook(&mut self, event: &str, mut payload: Value) -> Value {
        payload["cwd"] = self.cwd.clone();
        self.run(&format!("'{BINARY}' hook {} {event} || true", self.agent), &payload.to_string())
    }

    /// A call of one of Claude's tools, during which `act` happens. Gives what the second hook answers.
    fn tool(&mut self, name: &str, input: Value, act: impl FnOnce()) -> Value {
        let call = json!({ "tool_name": name, "tool_input": input });
        assert_eq!(self.hook("PreToolUse", call.clone()), Value::Null);
        act();
        self.hook("PostToolUse", call)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.shell.stdin.take();
        self.shell.wait().unwrap();
    }
}

#[test]
fn connecting_keeps_the_rest_of_each_file_and_is_repeatable_and_reversible() {
    let bench = Bench::prepare("cd ../home; mkdir .claude .gemini .codex dotfiles");
    let own_hook = r#"{ "hooks": [{ "type": "command", "command": "lint" }] }"#;
    bench.write(
        "../home/dotfiles/claude.json",
        format!(
            "{{\n    \"hooks\": {{\n        \"Stop\": [\n            {own_hook}\n        ]\n    }}\n}}\n"
        ),
    );
    bench.sh(
        "ln -s ../dotfiles/claude.json ../home/.claude/settings.json; chmod 640 ../home/dotfiles/claude.json",
    );
    bench.write("../home/.gemini/settings.json", "\u{feff}{\r\n  // Mine.\r\n  \"theme\": \"dark\"\r\n}\r\n");
    bench.write(
        "../home/.codex/config.toml",
        "# Mine.\r\nmodel = 'x'\r\n\r\n[mcp_servers.other]\r\ncommand = \"o\"\r\n",
    );
    let original = bench.settings();
    for agent in AGENTS {
        assert!(bench.connect(&format!("{agent} --dry-run")).contains("+"));
        assert_eq!(bench.settings(), original);
        bench.connect(agent);
        assert!(bench.settings().contains("\"mcp\""), "{agent}");
        assert_eq!(bench.connect(agent), format!("Nothing to change: {agent} is connected.\n"));
        assert!(
            bench
                .sh(&format!("'{BINARY}' doctor"))
                .lines()
                .any(|line| line.starts_with(&format!("✓ connect {agent}")))
        );
        bench.connect(&format!("{agent} --remove"));
        assert_eq!(bench.settings(), original, "{agent}");
    }
    assert_eq!(
        bench
            .sh("find ../home/.claude -type l | wc -l; find ../home/dotfiles -perm 640 | wc -l")
            .split_whitespace()
            .collect::<String>(),
        "11"
    );
}

#[test]
fn a_broken_settings_file_stops_everything() {
    let bench = Bench::prepare("echo '{\"a\": }' > ../home/.claude.json");
    let original = bench.settings();
    let output = bench.command(BINARY).args(["connect", "claude"]).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && error.contains(".claude.json") && error.contains("line 1"),
        "{error}"
    );
    assert_eq!(bench.settings(), original);
}

#[test]
fn each_agent_is_denied_a_stale_write_in_its_own_words_and_may_then_write() {
    let patch = |text: &str| {
        format!(
            "*** Begin Patch\n*** Add File: f\n{}*** End Patch\n",
            text.lines().map(|line| format!("+{line}\n")).collect::<String>()
        )
    };
    let denial = "/hookSpecificOutput/permissionDecisionReason";
    for (agent, [before, after], read, write, reason) in [
        ("claude", ["PreToolUse", "PostToolUse"], "Read", "Write", denial),
        ("codex", ["PreToolUse", "PostToolUse"], "Bash", "apply_patch", denial),
        ("gemini", ["BeforeTool", "AfterTool"], "read_file", "write_file", "/reason"),
        ("copilot", ["preToolUse", "postToolUse"], "view", "create", "/permissionDecisionReason"),
        ("cursor", ["preToolUse", "postToolUse"], "Read", "Write", "/agent_message"),
        ("opencode", ["before", "after"], "read", "write", "/deny"),
    ] {
        let bench = Bench::new("printf 'a\\nb\\nc\\n' > f");
        let mut terminal = bench.terminal(agent);
        let call = |name: &str, text: &str| match agent {
            "codex" => {
                json!({ "tool_name": name, "tool_input": { "command": if text.is_empty() { "nl -ba f | sed -n '1,9p'".into() } else { patch(text) } } })
            }
            "copilot" => {
                json!({ "toolName": name, "toolArgs": json!({ "path": "f", "file_text": text }).to_string() })
            }
            _ => json!({ "tool_name": name, "tool_input": { "file_path": "f", "content": text } }),
        };
        assert_eq!(
            [before, after].map(|event| terminal.hook(event, call(read, ""))),
            [Value::Null, Value::Null]
        );
        bench.write("f", "mine\nb\nc\n");
        let denied = terminal.hook(before, call(write, "a\nb\nC\n"));
        assert!(
            denied
                .pointer(reason)
                .and_then(Value::as_str)
                .is_some_and(|reason| reason.contains("-a\n+mine\n")),
            "{agent}: {denied}"
        );

        assert_eq!(terminal.hook(before, call(write, "ours\nb\nC\n")), Value::Null);
        bench.write("f", "ours\nb\nC\n");
        assert_eq!(terminal.hook(after, call(write, "ours\nb\nC\n")), Value::Null);
        assert_eq!(pick(&bench.newest_change(), "author/name certainty"), json!([agent, "exact"]));
    }
}

#[test]
fn a_write_that_went_stale_after_its_hook_is_repaired_and_the_model_told() {
    let bench = Bench::new("printf 'a\\nb\\nc\\n' > f");
    let mut terminal = bench.terminal("claude");
    terminal.tool("Read", json!({ "file_path": "f" }), || {});
    let told =
        terminal.tool("Edit", json!({ "file_path": "f", "old_string": "c", "new_string": "C" }), || {
            bench.replace("f", "a", "mine");
            bench.write("f", "a\nb\nC\n");
        });
    assert!(told["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("-a\n+mine\n"));
    assert_eq!((bench.text("f").as_str(), bench.blame("f").as_str()), ("mine\nb\nC\n", "owner . claude"));
}

#[test]
fn all_that_one_process_does_is_one_run_across_prompts_and_restarts() {
    let mut bench = Bench::new("echo a > f");
    let mut terminal = bench.terminal("claude");
    let mut other = bench.terminal("claude");
    terminal.hook("UserPromptSubmit", json!({ "prompt": "First." }));
    terminal.tool("Write", json!({ "file_path": "f", "content": "b\n" }), || bench.write("f", "b\n"));
    terminal.tool("Bash", json!({ "command": "make" }), || bench.write("built", ""));
    terminal.run(
        &format!("'{BINARY}' exec -- '{BINARY}' call editor::save - > /dev/null"),
        r#"{"path": "by-exec", "content": ""}"#,
    );
    terminal.hook("Stop", json!({}));
    let run = bench.runs()[0].clone();
    assert_eq!(pick(&run, "kind agent title status"), json!(["connected", "claude", "First.", "completed"]));
    assert_eq!(each(&run["files"], "path"), json!(["built", "by-exec", "f"]));

    bench.restart();
    bench.replace("f", "b", "mine");
    let told = terminal.hook("UserPromptSubmit", json!({ "prompt": "Second." }));
    assert!(
        told["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap()
            .contains("f, changed by the person")
    );
    other.hook("UserPromptSubmit", json!({ "prompt": "Another." }));
    assert_eq!(each(&bench.runs(), "title"), json!(["Another.", "First."]));
    assert_eq!(each(&bench.runs()[1]["invocations"], "prompt"), json!(["First.", "Second."]));
    drop(terminal);
    until("its run to end", || {
        (each(&bench.runs(), "status") == json!(["running", "completed"])).then_some(())
    });
}

#[test]
fn hooks_inside_a_launched_agent_belong_to_its_run_even_without_its_token() {
    let bench = Bench::new("echo a > f");
    let payload = json!({ "tool_name": "Read", "tool_input": { "file_path": "f" } });
    bench.define_script(
        "a",
        &format!("echo '{payload}' | env -u SIDEBENCH_TOKEN '{BINARY}' hook claude PostToolUse"),
    );
    bench.ended(&bench.launch("a", json!({})));
    assert_eq!(each(&bench.runs(), "files"), json!([[{ "path": "f", "access": "read" }]]));
}

#[test]
fn a_hook_starts_no_daemon_opens_no_workspace_and_never_fails() {
    let mut bench = Bench::repository("mkdir ../other; git init -q ../other");
    let hook = |bench: &Bench, payload: &str| {
        bench.sh(&format!("echo '{payload}' | '{BINARY}' hook claude UserPromptSubmit"))
    };
    assert_eq!([hook(&bench, r#"{"cwd": "../other", "prompt": "x"}"#), hook(&bench, "{broken")], ["", ""]);
    assert_eq!(
        each(&bench.call("editor::workspace::list", json!({}))["workspaces"], "root"),
        json!([bench.root])
    );
    assert_eq!(bench.runs(), json!([]));
    bench.kill();
    assert_eq!(hook(&bench, r#"{"prompt": "x"}"#), "");
    assert!(!bench.home.join("daemon.log").exists());
}

impl Terminal {
    /// A shell command of one conversation. Gives the reason if it is denied, and else what the second hook answers.
    fn shell(&mut self, session: &str, command: &str) -> Value {
        let call =
            json!({ "session_id": session, "tool_name": "Bash", "tool_input": { "command": command } });
        let denial = self.hook("PreToolUse", call.clone());
        if !denial.is_null() {
            return denial["hookSpecificOutput"]["permissionDecisionReason"].clone();
        }
        self.run(&format!("export CODEX_SESSION_ID={session}; exec > ../printed 2>&1; {command}"), "");
        self.hook("PostToolUse", call)
    }

    fn prompt(&mut self, session: &str) {
        self.hook("UserPromptSubmit", json!({ "session_id": session, "prompt": session }));
    }
}

#[test]
fn each_conversation_is_a_run_whose_commands_act_as_it() {
    let bench = Bench::new("printf 'a\\nb\\nc\\n' > f");
    let mut terminal = bench.terminal("codex");
    for session in ["first", "second"] {
        terminal.prompt(session);
    }
    terminal.shell("first", "cat f");
    bench.replace("f", "c", "mine");
    terminal.shell("second", "cat f");
    let told = terminal.shell("first", "printf 'A\\nb\\nc\\n' > f");
    assert!(told.to_string().contains("+mine"), "{told}");
    assert_eq!(bench.text("f"), "A\nb\nmine\n");

    let [second, first] = [0, 1].map(|at| bench.runs()[at]["id"].clone());
    for (session, run) in [("first", &first), ("second", &second)] {
        terminal.shell(session, &format!("'{BINARY}' call editor::create '{{\"path\": \"{session}\"}}'"));
        assert_eq!(pick(&bench.newest_change(), "author/run_id basis"), json!([run, "token"]));
    }
    terminal.shell("first", &format!("'{BINARY}' token create mine"));
    assert!(
        bench.text("../printed").contains("This command runs inside codex"),
        "{}",
        bench.text("../printed")
    );

    // A conversation stays one run in the process that resumes it.
    terminal.hook("Interrupt", json!({ "session_id": "first" }));
    assert_eq!(each(&bench.runs(), "status"), json!(["running", "completed"]));
    drop(terminal);
    let mut later = bench.terminal("codex");
    later.prompt("first");
    assert_eq!(each(&bench.runs(), "id"), json!([second, first]));
    assert_eq!(bench.details(first.as_str().unwrap())["invocations"][1]["status"], "running");
}

#[test]
fn git_that_would_take_others_work_is_denied_once_each_time() {
    let bench = Bench::repository("echo a > f");
    let mut terminal = bench.terminal("claude");
    for _ in 0..2 {
        bench.replace("f", "a", "mine");
        let reason = terminal.shell("s", "git reset -q --hard");
        assert!(
            reason
                .as_str()
                .unwrap()
                .contains("discard uncommitted work that is not yours.\n\nf, by the person\n")
        );
        assert_eq!(bench.text("f"), "mine\n");
        terminal.shell("s", "git reset -q --hard");
        assert_eq!(bench.text("f"), "a\n");
    }
    bench.replace("f", "a", "mine");
    let stash = json!({ "session_id": "s", "tool_name": "mcp__sidebench__editor_git_stash", "tool_input": { "action": "push" } });
    assert_eq!(terminal.hook("PreToolUse", stash)["hookSpecificOutput"]["permissionDecision"], "deny");
    terminal.hook("StopFailure", json!({ "session_id": "s", "error": "overloaded" }));
    assert_eq!(each(&bench.runs(), "status"), json!(["completed"]));
}

#[test]
fn gemini_is_quoted_no_line_that_it_would_escape_and_its_subagent_reads_for_itself() {
    let bench = Bench::new("echo a | tee f > g");
    let mut terminal = bench.terminal("gemini");
    let read = |terminal: &mut Terminal, path: &str| {
        let call = json!({ "tool_name": "read_file", "tool_input": { "file_path": path }, "tool_response": { "llmContent": bench.text(path) } });
        for event in ["BeforeTool", "AfterTool"] {
            terminal.hook(event, call.clone());
        }
    };
    for path in ["f", "g"] {
        read(&mut terminal, path);
    }
    bench.save("f", "<b>\n");
    bench.save("g", "plain\n");
    let delegation = json!({ "tool_name": "invoke_agent", "tool_input": { "prompt": "Look." } });
    terminal.hook("BeforeTool", delegation.clone());
    read(&mut terminal, "g");
    terminal.hook("AfterTool", delegation);
    let told = terminal.hook("BeforeAgent", json!({ "prompt": "More." })).to_string();
    assert!(
        told.contains("+plain")
            && told.contains("f was changed by the person. Read it again")
            && !told.contains("<b>"),
        "{told}"
    );
}
