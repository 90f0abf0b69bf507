use super::{Builtin, Call, Example};
use crate::{Error, Value};

pub(super) static CONCAT: Builtin = Builtin {
    name: "concat",
    signature: "concat(list, ...more)",
    doc: "The items of all the lists, in one.",
    examples: &[Example { source: "concat([1], [2, 3], [])", result: "[1,2,3]" }],
    work: Some(|call| call.meter.array(call.all(Call::list)?.into_iter().flatten().cloned())),
};

pub(super) static FLATTEN: Builtin = Builtin {
    name: "flatten",
    signature: "flatten(list)",
    doc: "Replaces each inner list by its items, one level deep.",
    examples: &[Example { source: "flatten([[1, 2], 3, [[4]]])", result: "[1,2,3,[4]]" }],
    work: Some(flatten),
};

fn flatten(call: &Call) -> Result<Value, Error> {
    let parts = call.list(0)?.iter().flat_map(|item| item.as_array().unwrap_or(std::slice::from_ref(item)));
    call.meter.array(parts.cloned())
}
