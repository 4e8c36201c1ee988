//! Checks an input against the JSON Schema that an extension declared for it.

use serde_json::Value;
use sidebench_error::{Error, Result};

use crate::log::{Log, shortened};

/// `subject` names the canvas, action or tool. A schema that cannot be used is the extension's fault, so any input
/// passes.
pub(crate) fn check(input: Option<&Value>, schema: Option<&Value>, subject: &str, log: &Log) -> Result<()> {
    let Some((input, schema)) = input.zip(schema) else { return Ok(()) };
    match sidebench_text::schema_faults(schema, input) {
        Ok(None) => Ok(()),
        Ok(Some(faults)) => Err(Error::invalid(
            format!("the input does not fit {subject}: {}", shortened(&faults)),
            format!("Its schema is {}", shortened(&schema.to_string())),
        )),
        Err(error) => {
            log.warn_once(format!(
                "The schema of {subject} cannot be used, so its input is not checked: {error}"
            ));
            Ok(())
        }
    }
}
