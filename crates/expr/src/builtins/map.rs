use super::{Builtin, Example};

pub(crate) static MAP: Builtin = Builtin {
    name: "map",
    signature: "map(list, item => value)",
    doc: "Evaluates the lambda once for each item.",
    examples: &[Example { source: "map([{n: 2}, {n: 5}], x => x.n * 10)", result: "[20,50]" }],
    work: None,
};
