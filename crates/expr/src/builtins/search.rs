use super::{Builtin, Call, Example};
use crate::{Error, Value};

pub(super) static CONTAINS: Builtin = Builtin {
    name: "contains",
    signature: "contains(listOrText, value)",
    doc: "Whether a list has an equal item, or a text has that part.",
    examples: &[
        Example { source: "contains(['new', 'paid'], 'paid')", result: "true" },
        Example { source: "contains('refund', 'Fun')", result: "false" },
    ],
    work: Some(contains),
};

pub(super) static STARTS_WITH: Builtin = Builtin {
    name: "startsWith",
    signature: "startsWith(text, start)",
    doc: "Whether the text begins that way.",
    examples: &[Example { source: "startsWith('invoice.paid', 'invoice.')", result: "true" }],
    work: Some(|call| Ok(call.text(0)?.starts_with(call.text(1)?).into())),
};

pub(super) static ENDS_WITH: Builtin = Builtin {
    name: "endsWith",
    signature: "endsWith(text, end)",
    doc: "Whether the text ends that way.",
    examples: &[Example { source: "endsWith('scan.pdf', '.pdf')", result: "true" }],
    work: Some(|call| Ok(call.text(0)?.ends_with(call.text(1)?).into())),
};

fn contains(call: &Call) -> Result<Value, Error> {
    match call.value(0) {
        Value::Array(items) => Ok(items.contains(call.value(1)).into()),
        Value::String(text) => Ok(text.contains(call.text(1)?).into()),
        _ => Err(call.mismatch(0, "an array or a string")),
    }
}
