//! The OpenAPI document, and the list of event types.

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Map, Value, json};
use sidebench_error::Error;
use sidebench_store::Scope;

use super::CURSOR_HEADER;
use super::events::EVENTS;
use super::schemas::{SchemaFn, generator, tidy};
use super::{Direction, OPERATIONS};

#[derive(Serialize, JsonSchema)]
struct ErrorResponse {
    error: Error,
}

#[derive(Serialize, JsonSchema)]
struct HandlerErrorResponse {
    error: HandlerError,
}

#[derive(Serialize, JsonSchema)]
struct HandlerError {
    /// Whatever the extension's handler gave.
    code: String,
    message: String,
    hint: String,
}

pub(crate) fn openapi() -> Value {
    let [mut requests, mut responses] = [Direction::Request, Direction::Response].map(|direction| {
        generator(direction, |settings| settings.definitions_path = "/components/schemas".into())
    });
    let error = json_body(responses.subschema_for::<ErrorResponse>());
    let refused = json!({ "description": "An error.", "content": error });
    let error = json_body(responses.subschema_for::<HandlerErrorResponse>());
    let handler_failed = json!({ "description": "A canvas's handler failed.", "content": error });

    let mut paths = Map::new();
    for operation in OPERATIONS.iter() {
        let request = (operation.request)(&mut requests);
        let mut post = json!({
            "operationId": operation.id,
            "description": operation.about,
            "x-scope": operation.scope,
            // An empty body stands for `{}`.
            "requestBody": { "required": request.get("required").is_some(), "content": json_body(request) },
            "responses": {
                "200": { "description": "The result.", "content": json_body((operation.response)(&mut responses)) },
                "default": refused,
            },
        });
        if operation.id.starts_with("canvas::") && operation.scope == Scope::Host {
            post["responses"]["422"] = handler_failed.clone();
        }
        paths.insert(operation.route(), json!({ "post": post }));
    }
    paths.insert("/api/v1/events".into(), json!({ "get": events_route(&refused) }));

    let variant = |(kind, data): &(&str, SchemaFn)| {
        let properties = json!({ "type": { "type": "string", "const": kind }, "data": data(&mut responses) });
        json!({ "type": "object", "properties": properties, "required": ["type", "data"] })
    };
    let event = json!({
        "description": "One server-sent event: its `event:` line as `type`, and its `data:` line.",
        "oneOf": EVENTS.iter().map(variant).collect::<Vec<_>>(),
    });
    // Where both directions use a type, the request's form stands: it is the looser one, so it describes both.
    let mut schemas = responses.take_definitions(false);
    schemas.extend(requests.take_definitions(false));
    schemas.insert("Event".into(), event);
    for schema in schemas.values_mut() {
        *schema = Schema::try_from(schema.take()).map(tidy).unwrap_or_default().into();
    }
    schemas.sort_keys();

    json!({
        "openapi": "3.1.0",
        "info": { "title": "Sidebench", "version": crate::VERSION, "description": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": { "schemas": schemas, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    })
}

fn json_body(schema: Schema) -> Value {
    json!({ "application/json": { "schema": tidy(schema) } })
}

fn events_route(refused: &Value) -> Value {
    let text = json!({ "type": "string" });
    let cursor = json!({ "type": "integer", "minimum": 0 });
    let parameter = |place, name, schema: &Value, description| json!({ "in": place, "name": name, "schema": schema, "description": description });
    json!({
        "operationId": "events",
        "description": "Server-sent events, each exactly once and in order, also across restarts.",
        "x-scope": Scope::Read,
        "parameters": [
            parameter("query", "after", &cursor, "The id of the last event seen. 0 replays all that is kept."),
            parameter("header", "Last-Event-ID", &cursor, "As `after`, and takes its place."),
            parameter("query", "root", &text, "Only this workspace's events."),
            parameter("query", "run_id", &text, "Only this run's events."),
            parameter("query", "type", &text, "Only these types, separated by commas."),
        ],
        "responses": {
            "200": {
                "description": "The stream. A comment comes every 15 seconds.",
                "headers": { CURSOR_HEADER: { "description": "The cursor at which the stream starts.", "schema": cursor } },
                "content": { "text/event-stream": { "schema": { "$ref": "#/components/schemas/Event" } } },
            },
            "default": refused,
        },
    })
}
