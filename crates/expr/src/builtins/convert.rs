use super::{Builtin, Call, Example};
use crate::{Error, Number, Value, error::excerpt, limits::bounded_text};

pub(super) static STRING: Builtin = Builtin {
    name: "string",
    signature: "string(value)",
    doc: "A string as it is, null as nothing, the rest as compact JSON.",
    examples: &[
        Example { source: "'No. ' + string(12)", result: r#""No. 12""# },
        Example { source: "string(null)", result: r#""""# },
    ],
    work: Some(string),
};

pub(super) static NUMBER: Builtin = Builtin {
    name: "number",
    signature: "number(value)",
    doc: "Reads decimal text; true is 1 and false is 0.",
    examples: &[
        Example { source: "number(' 19.90 ')", result: "19.9" },
        Example { source: "number(true)", result: "1" },
    ],
    work: Some(number),
};

fn string(call: &Call) -> Result<Value, Error> {
    match call.value(0) {
        text @ Value::String(_) => Ok(text.clone()),
        other => call.meter.string(&bounded_text(other)?),
    }
}

fn number(call: &Call) -> Result<Value, Error> {
    match call.value(0) {
        Value::Number(number) => Ok((*number).into()),
        Value::Bool(flag) => Ok(u64::from(*flag).into()),
        Value::String(text) => Number::parse(text.trim())
            .map(Value::Number)
            .ok_or_else(|| call.refuse(0, "a decimal number", &excerpt(text))),
        _ => Err(call.mismatch(0, "a string, a number or a boolean")),
    }
}
