//! A prompt from a canvas, from the attention queue to the agent and back.

use insta::assert_snapshot;
use serde_json::{Value, json};
use sidebench_testkit::{Calls, each, pick, until};

use crate::bench::Bench;
use crate::cli::settings;
use crate::provider::{Provider, during};

fn ask(bench: &Bench, provider: &Provider, prompt: &str) -> Value {
    provider.send("send", json!({ "prompt": prompt }));
    let is_it = |item: &&Value| item["canvas"]["prompt"] == prompt;
    until("the prompt's item", || bench.attention().as_array().unwrap().iter().find(is_it).cloned())
}

fn kinds(events: &[Value]) -> String {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_prompt_waits_for_the_person_and_the_canvas_hears_what_the_agent_makes_of_it() {
    let bench = Bench::new("echo one > f");
    let mut agent = bench.run_on("local", "true");
    let (provider, instance) = bench.home_extension("x").open("x");
    let item = ask(&bench, &provider, "Fix\nit.");
    assert_eq!(
        pick(&item, "kind title canvas/instance_id"),
        json!(["canvas_prompt", "Board: Fix it.", instance])
    );
    let send = json!({ "item_id": item["id"], "run_id": agent.id });
    bench.refused(
        "409 not_launched",
        "canvas::send",
        json!({ "item_id": item["id"], "run_id": bench.attach("a").id }),
    );
    bench.person(&["read", "host"], None).refused("403 forbidden", "canvas::send", send.clone());
    assert_eq!(bench.call("canvas::send", send.clone())["invocation_id"], format!("{}.2", agent.id));
    bench.refused("404 not_found", "canvas::send", send);
    assert_eq!(bench.attention(), json!([]));

    agent.prompt = agent.hear();
    assert!(
        agent.told().starts_with("Fix\nit.\n\n(From the canvas \"Board\".")
            && agent.told().contains(&instance)
    );
    agent.say("Looking.");
    agent.read("f");
    agent.say("Done.");
    agent.finish();
    let events = provider.turn();
    let expected = "user.message assistant.turn_start assistant.message_delta assistant.message tool.execution_start \
        tool.execution_complete assistant.message_delta assistant.message assistant.turn_end session.idle";
    assert_eq!(kinds(&events), expected);
    assert_eq!(
        pick(&events[7], "data/content data/originatingMessageId"),
        json!(["Done.", events[0]["data"]["messageId"]])
    );
    assert!(events.windows(2).all(|pair| pair[1]["parentId"] == pair[0]["id"]));
}

#[test]
fn a_prompt_that_is_dismissed_refused_or_cancelled_ends_with_an_error() {
    let bench = Bench::new("");
    let agent = bench.puppet("a", json!({}));
    let (provider, _) = bench.home_extension("x").open("x");
    let error = || provider.turn().last().map(|event| pick(event, "type data/errorType")).unwrap();
    let item = ask(&bench, &provider, "Hello.")["id"].clone();
    bench.call("attention::set", json!({ "item_id": item, "state": "resolved" }));
    assert_eq!(error(), json!(["session.error", "dismissed"]));

    bench.call("attention::undo", json!({ "item_id": item }));
    let queued = bench.call("canvas::send", json!({ "item_id": item, "run_id": agent.id }));
    bench.call("runs::cancel", queued);
    assert_eq!(error(), json!(["session.error", "cancelled"]));

    for prompt in [json!(" "), json!(7), json!("x".repeat(300_000))] {
        provider.send("send", json!({ "prompt": prompt }));
        assert_eq!(error(), json!(["session.error", "refused"]));
    }
    for count in 0..21 {
        provider.send("send", json!({ "prompt": count.to_string() }));
    }
    assert_eq!(
        (error(), bench.attention().as_array().unwrap().len()),
        (json!(["session.error", "refused"]), 20)
    );
    drop(provider);
    until("the prompts to go with the child", || (bench.attention() == json!([])).then_some(()));
}

#[test]
fn another_invocations_end_is_not_taken_for_that_of_a_prompt_which_waits() {
    let bench = Bench::new("");
    let mut agent = bench.puppet("a", json!({}));
    let (provider, _) = bench.home_extension("x").open("x");
    let item = ask(&bench, &provider, "Next.");
    bench.call("canvas::send", json!({ "item_id": item["id"], "run_id": agent.id }));
    for words in ["Of the first.", "Of the second."] {
        agent.say(words);
        agent.stop("end_turn");
        if words.contains("first") {
            agent.prompt = agent.hear();
        }
    }
    let answers: Value =
        provider.turn().into_iter().filter(|event| event["type"] == "assistant.message").collect();
    assert_eq!(each(&each(&answers, "data"), "content"), json!(["Of the second."]));
}

#[test]
fn a_dismissal_does_not_fail_the_prompt_that_an_agent_is_working_on() {
    let bench = Bench::new("");
    let mut agent = bench.run_on("local", "true");
    let (provider, _) = bench.home_extension("x").open("x");
    let [sent, dismissed] = ["One.", "Two."].map(|prompt| ask(&bench, &provider, prompt)["id"].clone());
    bench.call("canvas::send", agent.run(json!({ "item_id": sent })));
    agent.prompt = agent.hear();
    bench.call("attention::set", json!({ "item_id": dismissed, "state": "resolved" }));
    agent.say("Done.");
    agent.finish();
    assert_eq!(
        [0, 1].map(|_| provider.turn().pop().unwrap()["type"].take()),
        ["session.idle", "session.error"]
    );
}

#[test]
fn a_prompt_that_was_cut_in_the_middle_of_a_character_arrives() {
    let bench = Bench::new("");
    let (provider, _) = bench.home_extension("x").open("x");
    provider.print("{\"envelope\": 1, \"type\": \"send\", \"prompt\": \"ab\\ud83d\"}\n");
    assert_eq!(until("its item", || bench.attention().get(0).cloned())["canvas"]["prompt"], "ab\u{fffd}");
}

#[test]
fn only_a_linked_instances_prompts_go_without_asking_and_only_while_the_linking_token_lasts() {
    let bench = Bench::new("");
    let mut agent = bench.run_on("worktree", "true");
    let (provider, linked) = bench.home_extension("x").open("x");
    let person = bench.person(&["steer"], None);
    assert_eq!(
        person.call("canvas::link", agent.run(json!({ "instance_id": linked })))["linked_run_id"],
        agent.id
    );
    provider.send("send", json!({ "prompt": "At once." }));
    agent.prompt = agent.hear();
    let from_the_worktree = agent.caller();
    during(
        || from_the_worktree.call("canvas::invoke", json!({ "instance_id": linked, "action": "go" })),
        || provider.answer(Value::Null),
    );
    from_the_worktree.refused("403 forbidden", "canvas::link", json!({ "instance_id": linked }));
    agent.finish();

    let other = during(
        || bench.call("canvas::open", json!({ "extension_id": "x" })),
        || provider.answer(Value::Null),
    )
    .0;
    ask(&bench, &provider, "From either.");
    let while_invoked = |instance: &Value, play: &dyn Fn()| {
        let invoke = || bench.call("canvas::invoke", json!({ "instance_id": instance, "action": "go" }));
        during(invoke, || {
            let request = provider.request();
            play();
            provider.send("response", json!({ "id": request["id"] }));
        })
    };
    while_invoked(&other["instance_id"], &|| drop(ask(&bench, &provider, "From the other.")));
    while_invoked(&json!(linked), &|| drop(ask(&bench, &provider, "Perhaps from the other all the same.")));
    person.call("canvas::link", agent.run(json!({ "instance_id": other["instance_id"] })));
    provider.send("send", json!({ "prompt": "From a linked one." }));
    agent.prompt = agent.hear();
    assert!(agent.told().starts_with("From a linked one."));

    bench.call("tokens::revoke", json!({ "id": person.id }));
    while_invoked(&json!(linked), &|| drop(ask(&bench, &provider, "After the revocation.")));
}

#[test]
fn the_command_line_shows_a_prompt_whole_and_launches_an_agent_for_it() {
    let bench = Bench::new("");
    let _settings = settings();
    bench.define_puppet("robot", "");
    let (provider, _) = bench.home_extension("x").open("x");
    provider.send("log", json!({ "message": "Low\u{1b}[2J on cards.", "level": "warning" }));
    let item = ask(&bench, &provider, "Fix it.\nThen test it.");
    let script = format!(
        "sidebench canvas; sidebench canvas describe x; sidebench canvas invoke x typed '{{n: 1}}'; sidebench attention
        sidebench canvas send {} --agent robot; sidebench canvas link x robot; sidebench canvas logs x",
        item["id"].as_str().unwrap()
    );
    assert_snapshot!(bench.session(&script), @r#"
    x  /home/.sidebench/extensions/x  running
      012345  Board  http://127.0.0.1:PORT/
    c  Board
      go()
      typed(n)
    warning: The action canvas.close is left out: no name may start with canvas.
    error: the input is not JSON, which needs quotes for the shell, as in '{"text": "hello"}': key must be a string at line 1 column 2
    [exit 1]
    012345  canvas prompt  Board: Fix it. Then test it.
      > Fix it.
      > Then test it.
      Next: sidebench canvas send 012345 RUN, or sidebench attention resolve 012345
    Sent. Follow it with `sidebench runs --follow 012345`.
    012345  Board  http://127.0.0.1:PORT/  linked to 012345
    Jan 01 12:00  host    Starting.
    Jan 01 12:00  host    warning: The action canvas.close is left out: no name may start with canvas.
    Jan 01 12:00  log     warning: Low\u{1b}[2J on cards.
    "#);
    let run = bench.call("runs::list", json!({}))["runs"][0].clone();
    assert!(
        bench
            .take_strings("robot", run["id"].as_str().unwrap(), json!({}))
            .told()
            .starts_with("Fix it.\nThen")
    );
}
