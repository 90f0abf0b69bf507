use super::{Builtin, Call, Example};
use crate::{Error, Value};

pub(super) static LEN: Builtin = Builtin {
    name: "len",
    signature: "len(value)",
    doc: "The number of items, keys or characters.",
    examples: &[
        Example { source: "len([7, 8, 9])", result: "3" },
        Example { source: "len('naïve')", result: "5" },
        Example { source: "len({a: 1})", result: "1" },
    ],
    work: Some(len),
};

fn len(call: &Call) -> Result<Value, Error> {
    match call.value(0) {
        Value::String(text) => Ok(text.chars().count().into()),
        Value::Array(items) => Ok(items.len().into()),
        Value::Object(object) => Ok(object.len().into()),
        _ => Err(call.mismatch(0, "a string, an array or an object")),
    }
}
