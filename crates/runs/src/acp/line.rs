//! One JSON-RPC message on its way between an editor and an agent. It is parsed no further than is needed, and never
//! written anew, so that what Sidebench does not know keeps every byte.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub struct Line<'a> {
    bytes: &'a [u8],
    envelope: Envelope<'a>,
}

#[derive(Default, Deserialize)]
struct Envelope<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl<'a> Line<'a> {
    /// A line that is no JSON-RPC has no id and no method.
    pub fn parse(bytes: &'a [u8]) -> Self {
        Self { bytes, envelope: serde_json::from_slice(bytes).unwrap_or_default() }
    }

    pub(super) fn id(&self) -> Option<String> {
        self.envelope.id.as_ref().map(Value::to_string)
    }

    pub(super) fn method(&self) -> Option<&str> {
        self.envelope.method.as_deref()
    }

    pub(super) fn params(&self) -> Value {
        value_of(self.envelope.params)
    }

    pub(super) fn result(&self) -> Value {
        value_of(self.envelope.result)
    }

    pub(super) fn error(&self) -> Option<Value> {
        self.envelope.error.map(|error| value_of(Some(error)))
    }

    /// The line with `item` first in a list among its parameters. `None` if there is no such list.
    pub(super) fn with_item(&self, list: &str, item: &Value) -> Option<Vec<u8>> {
        let params: HashMap<String, &RawValue> = serde_json::from_str(self.envelope.params?.get()).ok()?;
        let items = params.get(list)?.get().strip_prefix('[')?;
        let (before, after) = self.bytes.split_at(items.as_ptr().addr() - self.bytes.as_ptr().addr());
        let comma = if items.trim_start().starts_with(']') { "" } else { "," };
        Some([before, format!("{item}{comma}").as_bytes(), after].concat())
    }
}

fn value_of(raw: Option<&RawValue>) -> Value {
    raw.and_then(|raw| sidebench_text::parse_leniently(raw.get().as_bytes()).ok()).unwrap_or_default()
}
