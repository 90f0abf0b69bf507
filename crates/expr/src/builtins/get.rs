use super::{Builtin, Call, Example};
use crate::{Error, Value, value::path};

pub(super) static GET: Builtin = Builtin {
    name: "get",
    signature: "get(value, path, fallback?)",
    doc: "What is at a dotted path; the fallback, or null, if nothing is.",
    examples: &[
        Example { source: "get({rows: [{id: 4}]}, 'rows.0.id')", result: "4" },
        Example { source: "get({}, 'user.name', 'guest')", result: r#""guest""# },
    ],
    work: Some(get),
};

fn get(call: &Call) -> Result<Value, Error> {
    Ok(path::walk(call.value(0), call.path(1)?).or(call.arguments.get(2)).cloned().unwrap_or_default())
}
