use smol_str::SmolStr;

use super::{Builtin, Call, Example};
use crate::{
    Error, Value,
    limits::{MAX_ITEMS, check_items},
};

pub(super) static SPLIT: Builtin = Builtin {
    name: "split",
    signature: "split(text, separator?)",
    doc: "The parts between separators; without one, the characters.",
    examples: &[
        Example { source: "split('red, green', ', ')", result: r#"["red","green"]"# },
        Example { source: "split('hi')", result: r#"["h","i"]"# },
    ],
    work: Some(split),
};

fn split(call: &Call) -> Result<Value, Error> {
    let text = call.text(0)?;
    call.meter.build(text.len())?;
    let parts: Vec<Value> = match call.optional(1, Call::text)?.unwrap_or_default() {
        "" => text.chars().take(MAX_ITEMS + 1).map(|character| SmolStr::from(character).into()).collect(),
        separator => text.split(separator).take(MAX_ITEMS + 1).map(Value::from).collect(),
    };
    check_items(SPLIT.name, parts.len())?;
    call.meter.array(parts)
}
