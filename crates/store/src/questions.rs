//! The questions that agents put to the person.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub request_id: String,
    pub message: String,
    /// The JSON Schema of the answer's `content`, as the agent sent it.
    pub schema: Value,
    /// The schema's properties, in order, as a form shows them.
    pub fields: Vec<QuestionField>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QuestionField {
    /// Its key in `content`.
    pub name: String,
    pub title: String,
    pub description: Option<String>,
    pub kind: FieldKind,
    /// For `one_of` and `any_of`.
    pub choices: Vec<Choice>,
    pub required: bool,
    pub default: Option<Value>,
    /// Its answer is not to be shown, and is not stored.
    pub secret: bool,
}

/// `one_of` takes the `value` of one choice, and `any_of` a list of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Text,
    Number,
    Integer,
    Boolean,
    OneOf,
    AnyOf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    pub value: String,
    pub name: String,
    pub description: Option<String>,
}

/// A `withdrawn` question was closed by its agent, a cancel or the end of the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuestionOutcome {
    Answered,
    Declined,
    Withdrawn,
}

/// One field's answer, in words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FieldAnswer {
    pub title: String,
    pub text: String,
}

impl Choice {
    /// The choice that a person means by its value or its name, in any letter case.
    pub fn find<'a>(choices: &'a [Self], typed: &str) -> Option<&'a Self> {
        let lower = typed.trim().to_lowercase();
        let exact = choices.iter().find(|choice| choice.value == typed);
        exact
            .or_else(|| choices.iter().find(|choice| choice.value.to_lowercase() == lower))
            .or_else(|| choices.iter().find(|choice| choice.name.to_lowercase() == lower))
    }

    /// Their values, for an error.
    pub fn list(choices: &[Self]) -> String {
        const LISTED: usize = 30;
        let mut values = Vec::from_iter(choices.iter().take(LISTED).map(|choice| choice.value.clone()));
        values.extend((choices.len() > LISTED).then(|| format!("and {} more", choices.len() - LISTED)));
        values.join(", ")
    }
}
