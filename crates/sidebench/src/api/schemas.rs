//! The JSON Schemas of requests and responses, in the forms that OpenAPI and MCP need.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value};

/// A field with a default is optional in a request, and always present in a response.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Direction {
    Request,
    Response,
}

pub(super) fn generator(
    direction: Direction,
    configure: impl FnOnce(&mut SchemaSettings),
) -> SchemaGenerator {
    let settings = SchemaSettings::draft2020_12().with(configure);
    match direction {
        Direction::Request => settings.for_deserialize().into_generator(),
        Direction::Response => settings.for_serialize().into_generator(),
    }
}

/// A schema that refers to nothing outside itself.
pub(crate) fn standalone(schema: SchemaFn, direction: Direction) -> Map<String, Value> {
    let mut generator = generator(direction, |settings| settings.inline_subschemas = true);
    let mut schema = schema(&mut generator);
    let recursive = generator.take_definitions(false);
    if !recursive.is_empty() {
        schema.insert("$defs".into(), recursive.into());
    }
    if let Direction::Request = direction {
        RecursiveTransform(drop_null).transform(&mut schema);
    }
    std::mem::take(tidy(schema).ensure_object())
}

pub(super) fn tidy(mut schema: Schema) -> Schema {
    RecursiveTransform(|schema: &mut Schema| {
        // Validators warn about Rust's integer formats.
        if schema.get("format").and_then(Value::as_str).is_some_and(|format| format.contains("int")) {
            schema.remove("format");
        }
        // Doc comments are wrapped for the source, not for a reader.
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    })
    .transform(&mut schema);
    schema
}

/// Leaving an optional field out says the same as null, and some model APIs refuse a list of types.
fn drop_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
}

pub(crate) type SchemaFn = fn(&mut SchemaGenerator) -> Schema;
