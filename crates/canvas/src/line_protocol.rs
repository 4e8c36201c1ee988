//! The messages of a canvas in any language.

use serde_json::Value;

use crate::contract::PROTOCOL_VERSION;
use crate::session::Session;

impl Session {
    pub(crate) fn hear_line(&self, message: &Value) {
        let id = &message["id"];
        match message["type"].as_str().unwrap_or_default() {
            "ready" => self.hear_ready(message),
            "log" => self.take_log(message),
            "response" => _ = self.child.answer(id, Ok(message["result"].clone())),
            "error" => {
                _ = self.child.answer(id, Err(self.handler_error(&message["code"], &message["message"])))
            }
            "send" => {
                self.take_prompt(message);
            }
            other => self.report_unsupported(&format!("the message type {other:?}")),
        }
    }

    fn hear_ready(&self, message: &Value) {
        let version = &message["protocolVersion"];
        if *version != PROTOCOL_VERSION {
            let fault =
                format!("gave the protocolVersion {version}, and Sidebench speaks {PROTOCOL_VERSION}");
            self.child.end(self.child.failure(&fault));
            return;
        }
        let unsupported = message["unsupported"].as_array().into_iter().flatten().filter_map(Value::as_str);
        for surface in unsupported {
            self.report_unsupported(surface);
        }
        let mut declaration = message.clone();
        for surface in ["tools", "hooks"] {
            if declaration.as_object_mut().and_then(|fields| fields.remove(surface)).is_some() {
                self.report_unsupported(&format!("{surface} without the SDK"));
            }
        }
        self.take_declaration(&declaration, false);
    }
}
