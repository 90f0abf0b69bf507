use super::{Builtin, Call, Example};

pub(super) static KEYS: Builtin = Builtin {
    name: "keys",
    signature: "keys(object)",
    doc: "The keys, in order.",
    examples: &[Example { source: "keys({z: 1, a: 2})", result: r#"["z","a"]"# }],
    work: Some(|call| call.meter.array(call.object(0)?.pairs().iter().map(|(key, _)| key.clone().into()))),
};

pub(super) static VALUES: Builtin = Builtin {
    name: "values",
    signature: "values(object)",
    doc: "The values, in order.",
    examples: &[Example { source: "values({z: 1, a: 2})", result: "[1,2]" }],
    work: Some(|call| call.meter.array(call.object(0)?.iter().map(|(_, value)| value.clone()))),
};

pub(super) static MERGE: Builtin = Builtin {
    name: "merge",
    signature: "merge(object, ...more)",
    doc: "The keys of all the objects, in one. The last value of a key wins, whole.",
    examples: &[Example {
        source: "merge({size: 'M', n: 1}, {size: 'L', gift: true})",
        result: r#"{"size":"L","n":1,"gift":true}"#,
    }],
    work: Some(|call| {
        call.meter.object(call.all(Call::object)?.into_iter().flat_map(|object| object.pairs()).cloned())
    }),
};
