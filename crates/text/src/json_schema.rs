//! Checks a value against a JSON Schema that another program has sent.

use boon::{Compiler, Schemas, SchemeUrlLoader};
use serde_json::Value;

const LOCATION: &str = "urn:input";

/// Gives the value's faults, if it has any. An error says why the schema cannot be used.
pub fn schema_faults(schema: &Value, value: &Value) -> Result<Option<String>, String> {
    let mut compiler = Compiler::new();
    let mut schemas = Schemas::new();
    // With no scheme registered, a `$ref` reads no file.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(LOCATION, schema.clone()).map_err(|error| error.to_string())?;
    let compiled = compiler.compile(LOCATION, &mut schemas).map_err(|error| error.to_string())?;
    let Err(error) = schemas.validate(value, compiled) else { return Ok(None) };
    let faults = Vec::from_iter(error.causes.iter().map(ToString::to_string));
    Ok(Some(faults.join("; ").replace("at '': ", "")))
}
