use std::ops::Range;

use super::{Builtin, Call, Example};
use crate::{Error, Value};

pub(super) static SLICE: Builtin = Builtin {
    name: "slice",
    signature: "slice(listOrText, start, end?)",
    doc: "The part from `start` up to but not including `end`. Negative positions count from the end.",
    examples: &[
        Example { source: "slice([1, 2, 3, 4], 1, 3)", result: "[2,3]" },
        Example { source: "slice('4242 1881', -4)", result: r#""1881""# },
    ],
    work: Some(slice),
};

fn slice(call: &Call) -> Result<Value, Error> {
    match call.value(0) {
        Value::Array(items) => call.meter.array(items[range(call, items.len())?].iter().cloned()),
        Value::String(text) => {
            let Range { start, end } = range(call, text.chars().count())?;
            let offset = |position| text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset);
            call.meter.string(&text[offset(start)..offset(end)])
        }
        _ => Err(call.mismatch(0, "an array or a string")),
    }
}

fn range(call: &Call, length: usize) -> Result<Range<usize>, Error> {
    let clamp = |position: i128| {
        let from_start = if position < 0 { position + length as i128 } else { position };
        from_start.clamp(0, length as i128) as usize
    };
    let start = clamp(call.whole(1)?);
    let end = call.optional(2, Call::whole)?.map_or(length, clamp);
    Ok(start..end.max(start))
}
