//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use crate::acp::{Greeting, Incoming, Session, Stopped, parse_line};
use crate::definitions::{AgentFile, Arguments, Playbook, Skill};

pub fn agent_output(line: &[u8]) {
    match parse_line(line) {
        Some(Incoming::Response { result: Ok(answer), .. }) => {
            let _ = (Greeting::parse(answer.clone()), Session::parse(None, &answer), Stopped::parse(answer));
        }
        Some(Incoming::Response { result: Err(error), .. }) => {
            error.describe();
        }
        _ => {}
    }
}

pub fn definition(text: &str) {
    let _ = (AgentFile::parse(text), Skill::parse("name", "SKILL.md".into(), text));
    let _ = Playbook::parse(text).and_then(|playbook| playbook.plan(&Arguments::new()));
}
