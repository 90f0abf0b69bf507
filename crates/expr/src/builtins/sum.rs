use super::{Builtin, Call, Example};
use crate::{Error, Number, Value, operators::add};

pub(super) static SUM: Builtin = Builtin {
    name: "sum",
    signature: "sum(list)",
    doc: "The total of a list of numbers.",
    examples: &[Example { source: "sum([1, 2.5, 4])", result: "7.5" }, Example { source: "sum([])", result: "0" }],
    work: Some(sum),
};

fn sum(call: &Call) -> Result<Value, Error> {
    let mut total = Number::from(0_u64);
    for (position, item) in call.list(0)?.iter().enumerate() {
        let stray = || call.refuse(0, "only numbers", &format!("{} at index {position}", item.described()));
        total = add(total, item.as_number().ok_or_else(stray)?)?;
    }
    Ok(total.into())
}
