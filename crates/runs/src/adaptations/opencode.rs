//! opencode edits and runs commands unasked. These rules make it ask, and leave every `deny` of its user in force.
//!
//! Its last matching rule wins, and whatever a launcher adds ranks above the user's settings and above plan mode. So the
//! user's rules are read first, and repeated inside the new ones.

use std::collections::BTreeSet;

use globset::Glob;
use serde_json::{Map, Value, json};

use super::parse_settings;

pub(crate) const SETTINGS_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
/// Prints the user's own value of that variable, a NUL, and all of opencode's settings. `$0` is opencode. The settings
/// pass through a nameless file, since opencode exits before a pipe has taken them all.
pub(crate) const QUERY: &str = r#"
command -v "$0" > /dev/null || exit 127
printf '%s\0' "$OPENCODE_CONFIG_CONTENT"
file=$(mktemp) && exec 3> "$file" 4< "$file" && rm "$file" && "$0" debug config >&3 && cat <&4 || exit 1
"#;

/// These have no tools.
const HIDDEN_AGENTS: [&str; 3] = ["title", "summary", "compaction"];
/// These have a rule of their own that denies edits.
const READING_AGENTS: [&str; 2] = ["plan", "explore"];
const SUBAGENTS: [&str; 2] = ["general", "explore"];

/// The new value of [`SETTINGS_VARIABLE`], from what [`QUERY`] printed. `None` if that cannot be read.
///
/// A subagent's request for permission never reaches an ACP client, and its turn then hangs. So a subagent is denied
/// what it would ask for, and it keeps opencode's defaults only if the run `allows_all`.
pub(crate) fn settings_that_ask(printed: &str, allows_all: bool) -> Option<String> {
    let (own, all) = printed.split_once('\0')?;
    let all: Value = serde_json::from_str(all).ok().filter(Value::is_object)?;
    let mut settings = if own.trim().is_empty() { json!({}) } else { parse_settings(own)? };
    let defined = all["agent"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let names = BTreeSet::from_iter(defined.chain(["build", "plan"]).chain(SUBAGENTS));
    for name in names.into_iter().filter(|name| !HIDDEN_AGENTS.contains(name)) {
        let agent = &all["agent"][name];
        let is_subagent = agent["mode"].as_str().map_or(SUBAGENTS.contains(&name), |mode| mode == "subagent");
        let theirs = [&all["permission"], &agent["permission"]];
        let permission = ["agent", name, "permission"]
            .into_iter()
            .try_fold(&mut settings, |at, key| object_at(at, key))?;
        for tool in
            ["edit", "bash"].into_iter().filter(|tool| *tool == "bash" || !READING_AGENTS.contains(&name))
        {
            // A key with ` *` matches the same tool, and so does not replace the user's key.
            permission[format!("{tool} *")] = rules_for(tool, theirs, is_subagent, allows_all).into();
        }
    }
    Some(settings.to_string())
}

/// The object under a key, which is made if it is missing. A single action stands for a rule for every tool.
fn object_at<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let value = parent.as_object_mut()?.entry(key).or_insert(json!({}));
    if value.is_string() {
        *value = json!({ "*": value.take() });
    }
    value.is_object().then_some(value)
}

/// The action for each pattern of a tool's input, weakest first.
fn rules_for(tool: &str, theirs: [&Value; 2], is_subagent: bool, allows_all: bool) -> Map<String, Value> {
    let mut rules = Map::new();
    if !(is_subagent && allows_all) {
        rules.insert("*".into(), "ask".into());
    }
    for (key, rule) in theirs.into_iter().flat_map(entries) {
        for (pattern, action) in entries(rule).into_iter().filter(|_| matches(key, tool)) {
            rules.shift_remove(pattern);
            rules.insert(pattern.into(), action.clone());
        }
    }
    for action in rules.values_mut() {
        match action.as_str() {
            Some("ask") if is_subagent => *action = "deny".into(),
            Some("allow") if !is_subagent => *action = "ask".into(),
            _ => {}
        }
    }
    rules
}

/// A single action stands for a rule with the pattern `*`.
fn entries(rules: &Value) -> Vec<(&str, &Value)> {
    match rules {
        Value::Object(rules) => rules.iter().map(|(pattern, rule)| (pattern.as_str(), rule)).collect(),
        Value::String(_) => vec![("*", rules)],
        _ => vec![],
    }
}

fn matches(key: &str, tool: &str) -> bool {
    Glob::new(key.strip_suffix(" *").unwrap_or(key)).is_ok_and(|glob| glob.compile_matcher().is_match(tool))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn settings(own: &str, all: Value, allows_all: bool) -> Value {
        serde_json::from_str(&super::settings_that_ask(&format!("{own}\0{all}"), allows_all).unwrap())
            .unwrap()
    }

    #[test]
    fn every_deny_outranks_the_new_rules() {
        let bash = json!({ "ls *": "allow", "rm *": "deny" });
        for (all, expected) in [
            (json!({}), r#"{"edit *":{"*":"ask"},"bash *":{"*":"ask"}}"#),
            (json!({ "permission": "deny" }), r#"{"edit *":{"*":"deny"},"bash *":{"*":"deny"}}"#),
            (
                json!({ "permission": { "e*": "deny", "bash": bash } }),
                r#"{"edit *":{"*":"deny"},"bash *":{"*":"ask","ls *":"ask","rm *":"deny"}}"#,
            ),
            (
                json!({ "permission": { "bash": bash }, "agent": { "build": { "permission": { "*": "deny" } } } }),
                r#"{"edit *":{"*":"deny"},"bash *":{"ls *":"ask","rm *":"deny","*":"deny"}}"#,
            ),
        ] {
            assert_eq!(settings("", all, false)["agent"]["build"]["permission"].to_string(), expected);
        }
    }

    #[test]
    fn plan_mode_gets_no_rule_for_edits_and_no_subagent_asks() {
        let all = json!({ "permission": { "bash": { "git *": "ask" } } });
        let agents = &settings("", all.clone(), false)["agent"];
        assert_eq!(agents["plan"]["permission"], json!({ "bash *": { "*": "ask", "git *": "ask" } }));
        assert_eq!(agents["general"]["permission"]["bash *"], json!({ "*": "deny", "git *": "deny" }));
        assert_eq!(
            settings("", all, true)["agent"]["general"]["permission"],
            json!({ "edit *": {}, "bash *": { "git *": "deny" } })
        );
    }

    #[test]
    fn the_users_own_value_of_the_variable_is_kept() {
        let new = settings(
            r#"{ /* Mine */ "model": "m", "agent": { "plan": { "permission": "deny" } } }"#,
            json!({}),
            false,
        );
        assert_eq!((&new["model"], &new["agent"]["plan"]["permission"]["*"]), (&json!("m"), &json!("deny")));
        assert_eq!(super::settings_that_ask("\0{\"cut\": ", false), None);
    }
}
