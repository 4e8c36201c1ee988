//! Checks an input against the JSON Schema that an extension declared for it.

use boon::{Compiler, Schemas, SchemeUrlLoader};
use serde_json::Value;
use sidebench_error::{Error, Result};

use crate::log::{Log, shortened};

const LOCATION: &str = "urn:input";

/// `subject` names the canvas, action or tool. A schema that cannot be used is the extension's fault, so any input
/// passes.
pub(crate) fn check(input: Option<&Value>, schema: Option<&Value>, subject: &str, log: &Log) -> Result<()> {
    let Some((input, schema)) = input.zip(schema) else { return Ok(()) };
    let mut compiler = Compiler::new();
    let mut schemas = Schemas::new();
    // With no scheme registered, a `$ref` reads no file.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    let added = compiler.add_resource(LOCATION, schema.clone()).map_err(Box::new);
    match added.and_then(|()| compiler.compile(LOCATION, &mut schemas).map_err(Box::new)) {
        Ok(compiled) => schemas.validate(input, compiled).map_err(|error| {
            let faults = error.causes.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
            Error::invalid(
                format!("the input does not fit {subject}: {}", shortened(&faults.replace("at '': ", ""))),
                format!("Its schema is {}", shortened(&schema.to_string())),
            )
        }),
        Err(error) => {
            log.warn_once(format!(
                "The schema of {subject} cannot be used, so its input is not checked: {error}"
            ));
            Ok(())
        }
    }
}
