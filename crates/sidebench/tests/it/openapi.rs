//! Reads an OpenAPI document of ours: its operations, the forms that a schema allows, and samples of them.

use serde_json::{Map, Value, json};

use crate::bench::Caller;

pub(crate) struct Document(pub(crate) Value);

impl Caller {
    pub(crate) fn openapi(&self) -> Document {
        Document(serde_json::from_reader(self.get("/api/v1/openapi.json").into_body().into_reader()).unwrap())
    }
}

pub(crate) fn request_schema(operation: &Value) -> &Value {
    &operation["requestBody"]["content"]["application/json"]["schema"]
}

pub(crate) fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Document {
    /// Each one's id, with its declaration.
    pub(crate) fn operations(&self) -> Vec<(&str, &Value)> {
        let posts = fields(&self.0["paths"]).filter_map(|(_, route)| route.get("post"));
        let all = Vec::from_iter(posts.map(|post| (post["operationId"].as_str().unwrap(), post)));
        assert!(all.len() > 100);
        all
    }

    /// The schema as a list of alternatives, each with at most one `type` and one `const`.
    pub(crate) fn forms(&self, schema: &Value) -> Vec<Value> {
        let mut own = schema.as_object().cloned().unwrap_or_default();
        let choices: Vec<Value> = if let Some(name) = own.remove("$ref") {
            vec![self.0.pointer(&name.as_str().unwrap()[1..]).unwrap().clone()]
        } else if let Some(choices) = own.remove("anyOf").or_else(|| own.remove("oneOf")) {
            items(&choices).into()
        } else if let Some(values) = own.remove("enum") {
            items(&values).iter().map(|value| json!({ "const": value })).collect()
        } else if let Some(Value::Array(types)) = own.get("type").cloned() {
            types.iter().map(|one| json!({ "type": one })).collect()
        } else {
            return vec![own.into()];
        };
        choices.iter().flat_map(|choice| self.forms(&joined(own.clone(), choice))).collect()
    }

    /// Each form with only what it requires, and then with each sample of each field. The first is the plainest.
    pub(crate) fn samples(&self, schema: &Value) -> Vec<Value> {
        let of_form = |form: Value| match form["type"].as_str().unwrap_or("string") {
            _ if form.get("const").is_some() => vec![form["const"].clone()],
            "null" => vec![Value::Null],
            "boolean" => vec![json!(false), json!(true)],
            "integer" | "number" => vec![json!(1)],
            "string" if form["format"] == "date-time" => vec![json!("2999-01-01T00:00:00Z")],
            "string" => vec![json!("f")],
            "array" => self.samples(&form["items"]).into_iter().map(|item| json!([item])).collect(),
            _ => {
                let all =
                    fields(&form["properties"]).map(|(name, field)| (name.clone(), self.samples(field)));
                let mut least = json!({});
                let mut more = Vec::new();
                for (name, samples) in all {
                    if items(&form["required"]).contains(&json!(name)) {
                        least[&name] = samples[0].clone();
                    }
                    more.extend(samples.into_iter().map(|sample| json!({ &name: sample })));
                }
                let with = |field: &Value| joined(least.as_object().unwrap().clone(), field);
                [json!({})].iter().chain(&more).map(with).collect()
            }
        };
        self.forms(schema).into_iter().flat_map(of_form).collect()
    }
}

fn joined(mut own: Map<String, Value>, other: &Value) -> Value {
    for (keyword, value) in fields(other) {
        match (keyword.as_str(), own.get_mut(keyword)) {
            ("properties", Some(Value::Object(both))) => both.extend(value.as_object().unwrap().clone()),
            ("required", Some(Value::Array(both))) => both.extend_from_slice(items(value)),
            _ => {
                own.insert(keyword.clone(), value.clone());
            }
        }
    }
    own.into()
}
