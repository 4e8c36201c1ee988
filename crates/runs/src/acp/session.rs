//! A conversation that an agent has open: its options, and the requests that are about it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sidebench_store::AgentOption;

use super::Request;
use super::declared::{choices, options, text};

pub(crate) struct Session {
    pub(crate) id: String,
    configured: Vec<AgentOption>,
    /// Modes and models in the forms that came before config options.
    plain_mode: Option<AgentOption>,
    plain_model: Option<AgentOption>,
}

/// A part of a prompt.
pub(crate) enum Block {
    Text(String),
    Link { name: String, uri: String },
    Image { media_type: String, bytes: Vec<u8> },
}

impl Session {
    /// `id` is that of a session which was reopened. `None` if a new one has no id.
    pub(crate) fn parse(id: Option<&str>, answer: &Value) -> Option<Self> {
        let plain = |category: &str, name: &str, current: &Value, choices| {
            let (id, category) = (category.into(), Some(category.into()));
            Some(AgentOption { id, name: name.into(), category, value: text(current)?, choices })
        };
        let (modes, models) = (&answer["modes"], &answer["models"]);
        let mode_choices = choices(&modes["availableModes"], "id", "name");
        let model_choices = choices(&models["availableModels"], "modelId", "name");
        Some(Self {
            id: id.or(answer["sessionId"].as_str())?.to_owned(),
            configured: options(&answer["configOptions"]),
            plain_mode: plain("mode", "Mode", &modes["currentModeId"], mode_choices),
            plain_model: plain("model", "Model", &models["currentModelId"], model_choices),
        })
    }

    pub(crate) fn options(&self) -> Vec<AgentOption> {
        let is_only_plain = |plain: &&AgentOption| self.configured(&plain.id).is_none();
        let plain = self.plain_model.iter().chain(&self.plain_mode).filter(is_only_plain);
        plain.chain(&self.configured).cloned().collect()
    }

    /// `key` is an option's id or category. Gives `None` if the agent has not said that it has modes. A model is asked
    /// for in any case.
    pub(crate) fn set(&self, key: &str, value: &str) -> Option<Request> {
        Some(match (self.configured(key), key) {
            (Some(option), _) => {
                self.request("session/set_config_option", json!({ "configId": option.id, "value": value }))
            }
            (None, "mode") if self.plain_mode.is_some() => {
                self.request("session/set_mode", json!({ "modeId": value }))
            }
            (None, "model") => self.request("session/set_model", json!({ "modelId": value })),
            (None, _) => return None,
        })
    }

    /// Takes in the answer to [`Self::set`]. One option may change the others.
    pub(crate) fn note_set(&mut self, key: &str, value: &str, answer: &Value) {
        self.note_value(key, value);
        if answer["configOptions"].is_array() {
            self.note_options(options(&answer["configOptions"]));
        }
    }

    pub(crate) fn note_value(&mut self, key: &str, value: &str) {
        let id = self.configured(key).map_or(key, |option| &option.id).to_owned();
        let mut all = self.configured.iter_mut().chain(&mut self.plain_mode).chain(&mut self.plain_model);
        if let Some(option) = all.find(|option| option.id == id) {
            option.value = value.into();
        }
    }

    pub(crate) fn note_options(&mut self, options: Vec<AgentOption>) {
        self.configured = options;
    }

    pub(crate) fn prompt(&self, blocks: &[Block]) -> Request {
        self.request("session/prompt", json!({ "prompt": Vec::from_iter(blocks.iter().map(Block::to_json)) }))
    }

    /// An agent whose turn has just ended is to say so, and not to start another.
    pub(crate) fn steer(&self, blocks: &[Block]) -> Request {
        let mut params = self.prompt(blocks).params;
        params["_meta"] = json!({ "steering": { "idleBehavior": "promptRequired" } });
        Request { method: "_session/steering", params }
    }

    pub(crate) fn cancel(&self) -> Request {
        self.request("session/cancel", json!({}))
    }

    fn configured(&self, key: &str) -> Option<&AgentOption> {
        AgentOption::find(&self.configured, key)
    }

    fn request(&self, method: &'static str, mut params: Value) -> Request {
        params["sessionId"] = self.id.as_str().into();
        Request { method, params }
    }
}

impl Block {
    fn to_json(&self) -> Value {
        match self {
            Self::Text(text) => json!({ "type": "text", "text": text }),
            Self::Link { name, uri } => json!({ "type": "resource_link", "name": name, "uri": uri }),
            Self::Image { media_type, bytes } => {
                json!({ "type": "image", "mimeType": media_type, "data": BASE64_STANDARD.encode(bytes) })
            }
        }
    }
}
