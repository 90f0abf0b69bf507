use super::{Builtin, Example};

pub(super) static DEFAULT: Builtin = Builtin {
    name: "default",
    signature: "default(value, fallback)",
    doc: "The fallback if the value is null, else the value.",
    examples: &[
        Example { source: "default({}.size, 'M')", result: r#""M""# },
        Example { source: "default(0, 5)", result: "0" },
    ],
    work: Some(|call| Ok(call.value(usize::from(call.value(0).is_null())).clone())),
};
