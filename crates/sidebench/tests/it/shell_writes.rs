//! What a launched agent does through its shell: files typed from memory, reads, and git over others' work.

use serde_json::{Value, json};
use sidebench_testkit::{Calls, Scratch, each, pick};

use crate::bench::Bench;
use crate::puppet::Puppet;

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

/// The agent reads a new file, and then the person changes its last line.
fn race(bench: &Bench, agent: &mut Puppet, path: &str) {
    bench.write(path, TEXT);
    bench.changes();
    agent.read(path);
    bench.replace(path, "five", "mine");
}

#[test]
fn a_file_that_is_typed_from_memory_is_repaired() {
    let commands = [
        "cat > FILE <<'EOF'\nONE\ntwo\nthree\nfour\nfive\nEOF",
        "tee FILE > /dev/null <<EOF\nONE\ntwo\nthree\nfour\nfive\nEOF",
        "printf '%s\\n' ONE two three four five > ./FILE",
        "echo ONE > FILE; sleep 0.1; echo two >> FILE; printf 'three\\nfour\\nfive\\n' >> FILE",
        "rm FILE; sleep 0.1; printf 'ONE\\ntwo\\nthree\\nfour\\nfive\\n' > FILE",
        "printf 'ONE\\ntwo\\nthree\\nfour\\nfive\\n' > new.tmp && mv new.tmp FILE",
        r#"perl -e 'open(F, ">FILE"); print F "ONE\ntwo\nthree\nfour\nfive\n"'"#,
        // Only a tracer can tell that the rest of these is the command's too.
        "cat > FILE <<EOF\n$(echo one | tr a-z A-Z)\ntwo\nthree\nfour\nfive\nEOF",
        "printf 'one\\ntwo\\nthree\\nfour\\nfive\\n' > FILE; sleep 0.1; sed -i s/one/ONE/ FILE",
    ];
    for (bench, commands) in [(Bench::new(""), &commands[..]), (Bench::untraced(""), &commands[..6])] {
        let mut agent = bench.puppet("agent", json!({}));
        let paths = Vec::from_iter((0..commands.len()).map(|index| format!("f{index}")));
        for (command, path) in commands.iter().zip(&paths) {
            race(&bench, &mut agent, path);
            agent.shell(&command.replace("FILE", path));
            assert_eq!(bench.text(path), "ONE\ntwo\nthree\nfour\nmine\n", "{command}");
            assert_eq!(bench.blame(path), "agent outside outside outside owner", "{command}");
        }
        agent.finish();
        assert_eq!(
            (each(&bench.said(&agent.id, "repair"), "path"), bench.attention()),
            (json!(paths), json!([]))
        );
        let undone = bench.call("journal::undo", agent.run(json!({})));
        assert_eq!(undone["complete"], true, "{undone:#}");
        for path in &paths {
            assert_eq!(bench.text(path), "one\ntwo\nthree\nfour\nmine\n", "{path}");
        }
    }
}

#[test]
fn a_save_beside_an_untraced_command_is_not_taken_for_its_typing() {
    let bench = Bench::untraced("printf 'one\\ntwo\\nthree\\n' > f");
    let mut agent = bench.puppet("agent", json!({}));
    let command = "printf 'one\\ntwo\\nthree\\nfour\\n' > f";
    let call = agent.begin("execute", "", json!({ "rawInput": { "command": command } }));
    bench.sh("sed -i '1a before' f");
    bench.changes();
    agent.sh(command);
    bench.changes();
    bench.sh("echo after >> f");
    agent.end(&call, json!({}));
    assert_eq!(bench.text("f"), "one\nbefore\ntwo\nthree\nfour\nafter\n");
}

#[test]
fn what_a_program_computes_from_the_disk_stands() {
    let commands = [
        "sed -i '$d' FILE; echo one two three four",
        "printf 'one\\ntwo\\nthree\\nfour\\n' > ../FILE; sort -m ../FILE > FILE",
        "perl -ni -e 'print if /one|two|three|four/' FILE",
        "head -4 FILE > rest && mv rest FILE && echo 'FILE is done'",
        r#"perl -e 'open(F, "FILE"); @kept = <F>; pop @kept; open(F, ">FILE"); print F @kept'"#,
        "echo generating; sh ../generate > FILE",
    ];
    let bench = Bench::new("echo 'printf \"one\\\\ntwo\\\\nthree\\\\nfour\\\\n\"' > ../generate");
    let mut agent = bench.puppet("agent", json!({}));
    for (index, command) in commands.iter().enumerate() {
        let path = format!("f{index}");
        race(&bench, &mut agent, &path);
        agent.shell(&command.replace("FILE", &path));
        assert_eq!(bench.text(&path), "one\ntwo\nthree\nfour\n", "{command}");
    }
    assert_eq!(bench.said(&agent.id, "repair"), json!([]));
}

#[test]
fn a_read_counts_for_the_lines_that_it_is_known_to_have_shown() {
    let terminal = |data: &str| json!({ "rawOutput": { "exit_code": 0 }, "_meta": { "terminal_output_delta": { "data": data } } });
    let summary = |text: &str| json!({ "content": [{ "type": "content", "content": { "type": "text", "text": text } }] });
    let command = |line: &str| json!({ "rawInput": { "command": line } });
    let too_long = format!("{}\nmine\n", "x".repeat(40_000));
    let reads = [
        ("read", json!({}), terminal("one\ntwo\n"), false),
        ("read", json!({}), terminal("     5\tmine\n"), true),
        ("read", json!({}), terminal(&too_long), false),
        ("read", json!({}), json!({ "rawOutput": { "exit_code": 0 } }), false),
        ("read", json!({}), summary("Read lines 1-2 of 6 from f"), false),
        ("read", json!({}), summary("Read lines 4-5 of 6 from f"), true),
        ("read", json!({ "rawInput": { "path": "f", "offset": 2, "limit": 3 } }), json!({}), false),
        ("read", json!({ "rawInput": { "path": "f", "view_range": [5, -1] } }), json!({}), true),
        ("read", command("sed -n 1,2p FILE"), json!({}), false),
        ("execute", command("make; tail -n 2 FILE"), terminal("Done.\nfour\nmine\n"), true),
        ("execute", command("make; head -n 2 FILE"), terminal("mine\none\ntwo\n"), false),
    ];
    let bench = Bench::new("");
    let mut agent = bench.puppet("agent", json!({}));
    for (index, (kind, start, end, is_seen)) in reads.into_iter().enumerate() {
        let path = format!("f{index}");
        race(&bench, &mut agent, &path);
        let start = serde_json::from_str(&start.to_string().replace("FILE", &path)).unwrap();
        let call = agent.begin(kind, if kind == "read" { &path } else { "" }, start);
        agent.end(&call, end);
        agent.write(&path, &TEXT.replace("one", "ONE"));
        assert_eq!(!bench.text(&path).contains("mine"), is_seen, "read {index}");
    }
}

#[test]
fn a_subagent_has_views_of_its_own() {
    let of_subagent = |more: Value| {
        let mut more = more;
        more["_meta"] = json!({ "claudeCode": { "parentToolUseId": "task" } });
        more
    };
    let bench = Bench::new("");
    let mut agent = bench.puppet("agent", json!({}));
    for path in ["marked", "apart", "through-mcp", "by-command"] {
        race(&bench, &mut agent, path);
    }
    let call = agent.begin("read", "marked", of_subagent(json!({})));
    agent.end(&call, json!({}));
    let read = json!({ "sessionUpdate": "tool_call", "toolCallId": "r", "title": "Read", "kind": "read", "status": "completed", "locations": [{ "path": bench.root.join("apart") }] });
    agent.send(
        json!({ "method": "session/update", "params": { "sessionId": "one:subagent:1", "update": read } }),
    );
    let arguments = json!({ "path": "through-mcp" });
    let call = agent.begin(
        "other",
        "",
        of_subagent(json!({ "name": "mcp__sidebench__editor_read", "rawInput": arguments })),
    );
    assert_eq!(agent.caller().tool("editor_read", arguments)["content"], TEXT.replace("five", "mine"));
    agent.end(&call, json!({}));
    let call = agent.begin(
        "execute",
        "",
        of_subagent(json!({ "rawInput": { "command": "sed -i s/three/helped/ by-command" } })),
    );
    agent.sh("sed -i s/three/helped/ by-command");
    agent.end(&call, json!({}));

    for (path, third) in
        [("marked", "three"), ("apart", "three"), ("through-mcp", "three"), ("by-command", "helped")]
    {
        agent.write(path, &TEXT.replace("one", "ONE"));
        assert_eq!(bench.text(path), format!("ONE\ntwo\n{third}\nfour\nmine\n"), "{path}");
    }
}

#[test]
fn git_that_would_take_others_work_is_put_to_the_person_whatever_is_allowed() {
    let bench = Bench::repository("mkdir src; echo a > src/f; echo a > g");
    bench.replace("src/f", "a", "mine");
    let git = |command: &str| json!({ "toolCallId": command, "kind": "execute", "title": "Clean up", "rawInput": { "command": command } });
    let mut agent = bench.puppet("agent", json!({ "permissions": "all" }));
    agent.write("g", "own\n");
    agent.ask(git("git checkout -- g"));
    assert_eq!(agent.hear()["result"]["outcome"]["optionId"], "allow_once");
    agent.shell("cd src");
    agent.ask(git("git checkout -- f"));
    assert_eq!(pick(&agent.pending()["endangers"][0], "path author/kind"), json!(["src/f", "person"]));
    assert_eq!(bench.attention()[0]["title"], "agent asks to take others' uncommitted work: Clean up");
    assert_eq!(agent.answered(json!({ "allow": false })), "reject_once");

    // What a copy started with is safe in the workspace.
    let mut apart = bench.puppet("apart", json!({ "permissions": "all", "executor": "worktree" }));
    apart.ask(git("git add -A"));
    assert_eq!(apart.hear()["result"]["outcome"]["optionId"], "allow_once");
    apart.ask(git(&format!("git -C {} reset --hard", bench.root.display())));
    assert_eq!(
        each(&apart.pending()["endangers"], "path"),
        json!(["g", "src/f"].map(|path| bench.root.join(path)))
    );
}

#[test]
fn own_tools_that_read_or_edit_ordinary_files_need_no_permission_beyond_edits() {
    let bench = Bench::new("");
    let mut agent = bench.puppet("agent", json!({ "permissions": "edits" }));
    for (name, input, is_allowed) in [
        ("mcp__sidebench__editor_search", json!({ "query": "x" }), true),
        ("mcp__sidebench__editor_save", json!({ "path": "f", "content": "x" }), true),
        ("mcp__sidebench__editor_move", json!({ "from": "f", "to": ".claude/settings.json" }), false),
        ("mcp__sidebench__editor_git_commit", json!({ "message": "x" }), false),
        ("mcp__other__editor_save", json!({ "path": "f" }), false),
    ] {
        agent.ask(
            json!({ "toolCallId": name, "kind": "other", "name": name, "title": name, "rawInput": input }),
        );
        let answer = if is_allowed {
            agent.hear()["result"]["outcome"]["optionId"].clone()
        } else {
            agent.answered(json!({ "allow": true }))
        };
        assert_eq!(answer, "allow_once");
    }
    let unasked = bench
        .said(&agent.id, "permission")
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["by"].is_null())
        .count();
    assert_eq!(unasked, 2);
}

#[test]
fn a_patch_names_the_files_of_its_call() {
    let bench = Bench::untraced("printf 'a\\nb\\n' > f");
    let mut agent = bench.puppet("agent", json!({}));
    let patch = "*** Begin Patch\n*** Update File: f\n@@\n a\n-b\n+c\n*** Add File: new\n+x\n*** End Patch";
    let call = agent.begin("edit", "", json!({ "rawInput": { "patchText": patch } }));
    agent.sh("printf 'a\\nc\\n' > f; echo x > new");
    agent.end(&call, json!({}));
    assert_eq!((bench.blame("f").as_str(), bench.blame("new").as_str()), (". agent", "agent"));
}
