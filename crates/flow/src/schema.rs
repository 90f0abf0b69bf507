//! The JSON Schema of a flow file, for editors.

use serde_json::{Value as Json, json};

use crate::check::FILE_SCHEMA;
use crate::{NodeType, node_types};

/// The JSON Schema of a flow file, with the parameters of every node type.
pub fn flow_schema() -> Json {
    let mut schema = FILE_SCHEMA.clone();
    schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    let node = &mut schema["properties"]["nodes"]["items"];
    node["properties"]["type"]["enum"] = node_types().iter().map(|node_type| node_type.name).collect();
    node["allOf"] = node_types().iter().map(params_rule).collect();
    schema
}

fn params_rule(node_type: &NodeType) -> Json {
    let mut then = json!({ "description": node_type.summary, "properties": { "params": node_type.params } });
    match node_type.params.get("required") {
        Some(_) => then["required"] = json!(["params"]),
        None => then["properties"]["params"]["type"] = json!(["object", "null"]),
    }
    json!({ "if": { "properties": { "type": { "const": node_type.name } }, "required": ["type"] }, "then": then })
}
