//! Elicitation: an agent's question, with the form that answers it.

use serde_json::{Map, Value, json};
use sidebench_store::{Choice, FieldKind, QuestionField};

use super::declared::{choices, items, text};

const MAX_QUESTION_BYTES: usize = 256 << 10;

pub(crate) struct QuestionAsk {
    pub(crate) id: Value,
    pub(crate) message: String,
    pub(crate) schema: Value,
    pub(crate) fields: Vec<QuestionField>,
}

pub(crate) enum QuestionReply {
    Accept(Map<String, Value>),
    Decline,
    Cancel,
}

impl QuestionAsk {
    /// Gives `None` for anything but a form.
    pub(super) fn parse(id: Value, params: &Value) -> Option<Self> {
        let schema = &params["requestedSchema"];
        if !schema.is_object() || params.to_string().len() > MAX_QUESTION_BYTES {
            return None;
        }
        let mut fields = Vec::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            fields.push(field(name, property, items(&schema["required"]).contains(&json!(name))));
        }
        Some(Self { id, message: params["message"].as_str()?.into(), schema: schema.clone(), fields })
    }

    pub(crate) fn reply(&self, reply: &QuestionReply) -> Value {
        let result = match reply {
            QuestionReply::Accept(content) => json!({ "action": "accept", "content": content }),
            QuestionReply::Decline => json!({ "action": "decline" }),
            QuestionReply::Cancel => json!({ "action": "cancel" }),
        };
        json!({ "id": self.id, "result": result })
    }
}

fn field(name: &str, property: &Value, required: bool) -> QuestionField {
    let is_list = property["type"] == "array";
    let choices = choices_of(if is_list { &property["items"] } else { property });
    let kind = match property["type"].as_str() {
        _ if is_list => FieldKind::AnyOf,
        _ if !choices.is_empty() => FieldKind::OneOf,
        Some("number") => FieldKind::Number,
        Some("integer") => FieldKind::Integer,
        Some("boolean") => FieldKind::Boolean,
        _ => FieldKind::Text,
    };
    QuestionField {
        name: name.into(),
        title: text(&property["title"]).unwrap_or(name.into()),
        description: text(&property["description"]),
        kind,
        choices,
        required,
        default: property.get("default").filter(|value| !value.is_null()).cloned(),
        secret: property["_meta"]["codex"]["isSecret"] == true || property["format"] == "password",
    }
}

fn choices_of(schema: &Value) -> Vec<Choice> {
    let untitled = items(&schema["enum"]).iter().filter_map(Value::as_str);
    let mut all = Vec::from_iter(untitled.map(|value| Choice {
        value: value.into(),
        name: value.into(),
        description: None,
    }));
    all.extend(choices(&schema["oneOf"], "const", "title"));
    all.extend(choices(&schema["anyOf"], "const", "title"));
    all
}
