//! `playbooks/NAME.yaml`, and turning one with its arguments into the plan of a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_saphyr::Spanned;
use sidebench_error::{Error, Result};
use sidebench_store::{AgentPrompt, DefinitionKind, Permissions, Plan, PlannedStep};

use super::arguments::{Filling, Fillings, command, fill, misplaced};
use super::normal_name;
use super::syntax::{fault, line_of, yaml};

const MAX_STEPS: usize = 100;
const MAX_RETRIES: u32 = 20;

pub(super) const BUILTIN_PLAYBOOKS: &[(&str, &str)] = &[
    ("continue-my-work", include_str!("playbooks/continue-my-work.yaml")),
    ("fix-failing-tests", include_str!("playbooks/fix-failing-tests.yaml")),
    ("review-my-changes", include_str!("playbooks/review-my-changes.yaml")),
];

pub type Arguments = BTreeMap<String, Value>;

/// It needs either `agent` and `prompt`, or `steps`. In any of their texts, `{name}` takes an argument.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Sidebench playbook")]
pub(crate) struct Playbook {
    pub(super) description: Option<String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Parameter>")]
    args: BTreeMap<String, Spanned<Parameter>>,
    agent: Option<String>,
    prompt: Option<String>,
    #[serde(default)]
    #[schemars(with = "Vec<Step>", length(max = MAX_STEPS))]
    steps: Vec<Spanned<Step>>,
    /// The names of the skills that its agents are offered.
    #[serde(default)]
    skills: Vec<String>,
    /// The default for a launch.
    pub(super) permissions: Option<Permissions>,
    /// The default for a launch. With `false` its runs are not traced, and so can use `sudo`, other set-id programs and snaps.
    pub(super) trace: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    #[serde(default, rename = "type")]
    pub kind: ParameterType,
    /// Without one, the argument is required.
    pub default: Option<Value>,
    pub help: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ParameterType {
    #[default]
    String,
    Integer,
    Boolean,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NamedParameter {
    pub name: String,
    #[serde(flatten)]
    pub parameter: Parameter,
}

/// Either `agent` and `prompt`, or `run`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    agent: Option<String>,
    prompt: Option<String>,
    /// A program and its arguments, started in the workspace's root.
    run: Option<Vec<String>>,
    /// What to call the command. The default is its words.
    name: Option<String>,
    /// Without this, a command that fails ends the run.
    on_failure: Option<OnFailure>,
}

/// The agent gets the command's output and this prompt, and then the command runs again.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OnFailure {
    prompt: String,
    /// The default is that of the nearest step with one, looking back first.
    agent: Option<String>,
    /// How often the command runs again.
    #[serde(default = "once")]
    #[schemars(range(max = MAX_RETRIES))]
    retries: u32,
}

fn once() -> u32 {
    1
}

impl ParameterType {
    fn filling(self, text: String) -> Filling {
        Filling { text, is_free_text: matches!(self, Self::String) }
    }

    /// The value as it goes into a text, if it is of this type.
    fn text_of(self, value: &Value) -> Result<String, &'static str> {
        match self {
            Self::String => value.as_str().map(Into::into).ok_or("a string"),
            Self::Integer => value.as_i64().map(|it| it.to_string()).ok_or("an integer"),
            Self::Boolean => value.as_bool().map(|it| it.to_string()).ok_or("true or false"),
        }
    }
}

impl Playbook {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let playbook: Self = yaml(text)?;
        for (name, Spanned { value: Parameter { kind, default, .. }, referenced, .. }) in &playbook.args {
            if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) {
                return Err(fault(
                    referenced.line(),
                    format_args!("the argument {name:?} may have only letters, digits, - and _"),
                ));
            }
            if let Some(Err(wanted)) = default.as_ref().map(|default| kind.text_of(default)) {
                return Err(fault(referenced.line(), format_args!("the default of {name} must be {wanted}")));
            }
        }
        match (&playbook.agent, &playbook.prompt, playbook.steps.len()) {
            (Some(_), Some(prompt), 0) if !prompt.trim().is_empty() => {}
            (None, None, 1..=MAX_STEPS) => {}
            _ => {
                return Err(fault(
                    line_of(text, "steps"),
                    format_args!("it needs either `agent` and `prompt`, or from 1 to {MAX_STEPS} `steps`"),
                ));
            }
        }
        let blanks: Fillings = playbook
            .args
            .iter()
            .map(|(name, it)| (name.as_str(), it.value.kind.filling(String::new())))
            .collect();
        for (index, Spanned { value: step, referenced, .. }) in playbook.steps.iter().enumerate() {
            if let Some(name) = step.run.as_ref().and_then(|words| misplaced(words, &blanks)) {
                let way = format!("[sh, -c, '… \"$1\" …', sh, \"{{{name}}}\"]");
                return Err(fault(
                    referenced.line(),
                    format_args!("{{{name}}} cannot safely stand there in a script. Pass it as in {way}"),
                ));
            }
            let why = match (&step.agent, &step.prompt, step.run.as_deref(), &step.on_failure) {
                (Some(_), Some(prompt), None, None) if !prompt.trim().is_empty() => continue,
                (None, None, Some([_, ..]), None) => continue,
                (None, None, Some([_, ..]), Some(mending)) if mending.retries > MAX_RETRIES => {
                    "retries can be 20 at most"
                }
                (None, None, Some([_, ..]), Some(_)) if playbook.mender(index).is_some() => continue,
                (None, None, Some([_, ..]), Some(_)) => "on_failure needs an `agent`, since no step has one",
                _ => "a step needs either `agent` and `prompt`, or a `run` that is not empty",
            };
            return Err(fault(referenced.line(), why));
        }
        Ok(playbook)
    }

    /// In the file's order.
    pub(super) fn parameters(&self) -> Vec<NamedParameter> {
        let mut args: Vec<_> = self.args.iter().collect();
        args.sort_by_key(|(_, it)| (it.referenced.line(), it.referenced.column()));
        args.into_iter()
            .map(|(name, it)| NamedParameter { name: name.clone(), parameter: it.value.clone() })
            .collect()
    }

    /// The agents and skills that the playbook names without an argument.
    pub(super) fn needs(&self) -> impl Iterator<Item = (DefinitionKind, &String)> {
        let of_steps = self.steps.iter().flat_map(|Spanned { value: step, .. }| {
            step.agent.iter().chain(step.on_failure.iter().flat_map(|it| &it.agent))
        });
        let agents = self.agent.iter().chain(of_steps).filter(|name| !name.contains('{'));
        let skills = self.skills.iter().map(|name| (DefinitionKind::Skill, name));
        agents.map(|name| (DefinitionKind::Agent, name)).chain(skills)
    }

    pub(crate) fn plan(&self, given: &Arguments) -> Result<Plan> {
        let values = self.values(given)?;
        let fill = |text: &str| fill(text, &values);
        let ask = |agent: &str, prompt: &str| AgentPrompt {
            agent: normal_name(&fill(agent)),
            prompt: fill(prompt),
        };
        let only = self
            .agent
            .as_ref()
            .zip(self.prompt.as_ref())
            .map(|(agent, prompt)| PlannedStep::Prompt(ask(agent, prompt)));
        let steps =
            self.steps.iter().enumerate().map(|(index, Spanned { value: step, .. })| match &step.run {
                None => PlannedStep::Prompt(ask(
                    step.agent.as_deref().unwrap_or_default(),
                    step.prompt.as_deref().unwrap_or_default(),
                )),
                Some(words) => {
                    let (argv, env) = command(words, &values);
                    let on_failure = step
                        .on_failure
                        .as_ref()
                        .zip(self.mender(index))
                        .map(|(it, agent)| ask(agent, &it.prompt));
                    PlannedStep::Command {
                        title: fill(&step.name.clone().unwrap_or_else(|| words.join(" "))),
                        argv,
                        env,
                        on_failure,
                        retries: step.on_failure.as_ref().map_or(0, |on_failure| on_failure.retries),
                    }
                }
            });
        Ok(Plan { steps: only.into_iter().chain(steps).collect(), done: 0, skills: self.skills.clone() })
    }

    /// The agent that a step's failure goes to.
    fn mender(&self, index: usize) -> Option<&String> {
        let (before, after) = self.steps.split_at(index + 1);
        let mut nearest_first = before.iter().rev().chain(after).map(|step| &step.value);
        nearest_first
            .find_map(|step| step.agent.as_ref().or_else(|| step.on_failure.as_ref()?.agent.as_ref()))
    }

    fn values(&self, given: &Arguments) -> Result<Fillings<'_>> {
        if let Some(unknown) = given.keys().find(|name| !self.args.contains_key(*name)) {
            return Err(self.bad_argument(format!("the playbook has no argument {unknown:?}")));
        }
        let mut values = BTreeMap::new();
        for (name, Spanned { value: parameter, .. }) in &self.args {
            let value = given
                .get(name)
                .or(parameter.default.as_ref())
                .ok_or_else(|| self.bad_argument(format!("the argument {name} is missing")))?;
            let text = parameter
                .kind
                .text_of(value)
                .map_err(|wanted| self.bad_argument(format!("the argument {name} must be {wanted}")))?;
            if text.contains('\0') {
                return Err(self.bad_argument(format!("the argument {name} holds a NUL character")));
            }
            values.insert(name.as_str(), parameter.kind.filling(text));
        }
        Ok(values)
    }

    fn bad_argument(&self, message: String) -> Error {
        let names: Vec<&str> = self.args.keys().map(String::as_str).collect();
        Error::invalid(
            message,
            if names.is_empty() {
                "It takes no arguments.".into()
            } else {
                format!("Its arguments are {}.", names.join(", "))
            },
        )
    }
}
