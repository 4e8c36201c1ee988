//! Declaring an operation, and calling one with JSON.

use std::marker::PhantomData;
use std::sync::LazyLock;

use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sidebench_error::{Error, Result};
use sidebench_store::{Scope, Token};

use super::context::{Call, Context};
use super::schemas::{Direction, SchemaFn, standalone};
use super::shape::shape_fault;

type Handler = Box<dyn Fn(Call, Map<String, Value>) -> Result<Vec<u8>> + Send + Sync>;

/// An operation's id with its types. The CLI calls through it and the handler must match it, so the two cannot drift.
pub(crate) struct Endpoint<Request, Response> {
    pub(crate) id: &'static str,
    types: PhantomData<fn(Request) -> Response>,
}

impl<Request, Response> Endpoint<Request, Response> {
    pub(super) const fn new(id: &'static str) -> Self {
        Self { id, types: PhantomData }
    }

    /// For a request that has been given the fields of its context.
    pub(crate) fn untyped(self) -> Endpoint<Value, Response> {
        Endpoint::new(self.id)
    }
}

// Deriving these would ask the same of both types.
impl<Request, Response> Copy for Endpoint<Request, Response> {}

impl<Request, Response> Clone for Endpoint<Request, Response> {
    fn clone(&self) -> Self {
        *self
    }
}

/// An operation that the CLI does not call needs no constant.
impl<Request, Response> From<&'static str> for Endpoint<Request, Response> {
    fn from(id: &'static str) -> Self {
        Self::new(id)
    }
}

pub(crate) fn route_of(id: &str) -> String {
    format!("/api/v1/{}", id.replace("::", "/"))
}

pub(crate) struct Operation {
    pub(crate) id: &'static str,
    pub(crate) scope: Scope,
    /// Written for a person who reads the reference and for a model that chooses a tool.
    pub(crate) about: &'static str,
    /// Set if agents get it as an MCP tool.
    pub(crate) tool: Option<Effect>,
    /// Set if agents lack such a tool, so that it is listed by default. These fields are left out there.
    pub(crate) listed_without: Option<&'static [&'static str]>,
    /// Says which tokens may call it although they lack its scope.
    exception: fn(&Token) -> bool,
    pub(crate) request: SchemaFn,
    pub(crate) response: SchemaFn,
    /// Whether it is about one workspace, and so takes `root`.
    pub(crate) takes_root: bool,
    handler: Handler,
}

/// What a tool does, for MCP's annotations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// It changes something, but replaces and removes nothing.
    Adds,
    Destroys,
}

impl Operation {
    /// The handler's types are the schemas. Its first argument is a [`Context`], which may add fields of
    /// its own to the request. Handlers may block: they never run on an async thread.
    pub(super) fn new<C, Request, Response>(
        endpoint: impl Into<Endpoint<Request, Response>>,
        scope: Scope,
        handler: fn(C, Request) -> Result<Response>,
    ) -> Self
    where
        C: Context + 'static,
        Request: DeserializeOwned + JsonSchema + 'static,
        Response: Serialize + JsonSchema + 'static,
    {
        let id = endpoint.into().id;
        let request: SchemaFn = request_schema::<C, Request>;
        let schema = LazyLock::new(move || Value::from(standalone(request, Direction::Request)));
        let handler = move |call: Call, mut fields: Map<String, Value>| {
            let own = C::FIELDS.iter().map(|(name, _)| optional_text(name, fields.shift_remove(*name)));
            let own = own.collect::<Result<Vec<_>>>()?;
            let sent = Value::Object(fields);
            if let Some(fault) = shape_fault(&sent, &[&schema]) {
                return Err(bad_field(id, fault.trim_start_matches('.')));
            }
            let request =
                serde_path_to_error::deserialize(sent).map_err(|error| bad_field(id, &error.to_string()))?;
            let context = C::new(call.clone(), own)?;
            let written = context.subject().filter(|_| matches!(scope, Scope::Edit | Scope::Host));
            sidebench_types::to_json(&call.writing_to(written.as_deref(), || handler(context, request))?)
                .map_err(Error::internal)
        };
        Self {
            id,
            scope,
            about: "",
            tool: None,
            listed_without: None,
            exception: |_| false,
            request,
            response: SchemaGenerator::subschema_for::<Response>,
            takes_root: C::NEEDS_ROOT,
            handler: Box::new(handler),
        }
    }

    pub(super) fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub(super) fn tool(self, effect: Effect) -> Self {
        Self { tool: Some(effect), ..self }
    }

    pub(super) fn listed(self) -> Self {
        self.listed_without(&[])
    }

    pub(super) fn listed_without(self, fields: &'static [&'static str]) -> Self {
        Self { listed_without: Some(fields), ..self }
    }

    pub(super) fn also_for(self, exception: fn(&Token) -> bool) -> Self {
        Self { exception, ..self }
    }

    pub(crate) fn admits(&self, token: &Token) -> bool {
        token.scopes.contains(&self.scope) || (self.exception)(token)
    }

    pub(crate) fn route(&self) -> String {
        route_of(self.id)
    }

    pub(crate) fn tool_name(&self) -> String {
        self.id.replace("::", "_").replace('-', "_")
    }

    pub(crate) fn admit(&self, call: &Call) -> Result<()> {
        if self.admits(&call.token) {
            return Ok(());
        }
        call.require(self.scope, self.id)
    }

    /// Gives JSON.
    pub(crate) fn call(&self, call: Call, request: Value) -> Result<Vec<u8>> {
        self.admit(&call)?;
        let Value::Object(fields) = request else {
            return Err(Error::invalid("the request is not a JSON object", "Send an object, such as {}.")
                .only_for_programs());
        };
        (self.handler)(call, fields)
    }
}

/// The fields of the request, and those that its context adds.
fn request_schema<C: Context, Request: JsonSchema>(generator: &mut SchemaGenerator) -> schemars::Schema {
    let mut schema = Request::json_schema(generator);
    let fields = schema.ensure_object().entry("properties").or_insert_with(|| Map::new().into());
    for (name, description) in C::FIELDS {
        fields[name] = serde_json::json!({ "description": description, "type": ["string", "null"] });
    }
    schema
}

fn optional_text(name: &str, value: Option<Value>) -> Result<Option<String>> {
    serde_json::from_value(value.unwrap_or_default()).map_err(|error| {
        Error::invalid(format!("{name}: {error}"), "Send a path, or leave the field out.").only_for_programs()
    })
}

/// Serde names what it expected by its Rust type.
fn in_plain_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let expected = match expected.strip_prefix("a nonzero ").map_or((false, expected), |kind| (true, kind)) {
        (true, "u32") => format!("a whole number from 1 to {}", u32::MAX),
        (true, _) => "a whole number above 0".into(),
        (_, "u32") => format!("a whole number from 0 to {}", u32::MAX),
        (_, "u8" | "u16" | "u64" | "usize") => "a whole number that is not negative".into(),
        (_, "i32" | "i64") => "a whole number".into(),
        (_, "f64") => "a number".into(),
        _ => expected.into(),
    };
    format!("{found}, expected {expected}")
}

fn bad_field(id: &str, message: &str) -> Error {
    // The message quotes a wrong value, which may be a whole file.
    let message = &message[..message.floor_char_boundary(500)];
    Error::invalid(
        in_plain_words(message),
        format!("Nothing was done. /api/v1/openapi.json lists the fields of {id}."),
    )
    .for_people("Nothing was done.")
}
