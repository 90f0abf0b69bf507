use super::{Builtin, Call, Example};
use crate::{
    Error, Value,
    limits::{bounded_text, check_items},
};

pub(super) static JOIN: Builtin = Builtin {
    name: "join",
    signature: "join(list, separator?)",
    doc: "The items as text, with the separator (a comma by default) between them.",
    examples: &[
        Example { source: "join(['a', 2], ' / ')", result: r#""a / 2""# },
        Example { source: "join([1, 2])", result: r#""1,2""# },
    ],
    work: Some(join),
};

fn join(call: &Call) -> Result<Value, Error> {
    let items = call.list(0)?;
    let separator = call.optional(1, Call::text)?.unwrap_or(",");
    check_items(JOIN.name, items.len())?;
    let mut joined = String::new();
    for (position, item) in items.iter().enumerate() {
        for part in [if position == 0 { "" } else { separator }, &bounded_text(item)?] {
            call.meter.build(part.len())?;
            joined.push_str(part);
        }
    }
    Ok(joined.into())
}
