//! Refuses what serde would accept and the schema does not: a list for a struct, by the order of its fields, and
//! `{"name": null}` for a name. Neither may become something that programs rely on.

use serde_json::Value;

/// Names the first such place in `value`, which is to fit one of `schemas`.
pub(super) fn shape_fault(value: &Value, schemas: &[&Value]) -> Option<String> {
    let forms = || Vec::from_iter(schemas.iter().flat_map(|schema| forms(schema)));
    match value {
        Value::Array(items) => {
            let forms = forms();
            let inner = Vec::from_iter(forms.iter().filter_map(|form| form.get("items")));
            if inner.is_empty() {
                let is_struct = forms.iter().any(|form| form.get("properties").is_some());
                return is_struct.then(|| ": expected an object, not a list".into());
            }
            items
                .iter()
                .enumerate()
                .find_map(|(at, item)| Some(format!("[{at}]{}", shape_fault(item, &inner)?)))
        }
        Value::Object(fields) => {
            let forms = forms();
            let structs = Vec::from_iter(forms.iter().filter_map(|form| form.get("properties")));
            if structs.is_empty() {
                let is_name = forms.iter().any(|form| form.get("enum").or(form.get("const")).is_some());
                return is_name.then(|| ": expected a string, not an object".into());
            }
            fields.iter().find_map(|(name, field)| {
                let inner = Vec::from_iter(structs.iter().filter_map(|properties| properties.get(name)));
                Some(format!(".{name}{}", shape_fault(field, &inner)?))
            })
        }
        _ => None,
    }
}

/// The schema, and each of its alternatives.
fn forms(schema: &Value) -> Vec<&Value> {
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    [schema].into_iter().chain(choices.flat_map(forms)).collect()
}
