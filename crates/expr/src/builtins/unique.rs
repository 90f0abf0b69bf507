use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash, Hasher, RandomState},
};

use super::{Builtin, Call, Example};
use crate::{Error, Value};

pub(super) static UNIQUE: Builtin = Builtin {
    name: "unique",
    signature: "unique(list)",
    doc: "The first of each set of equal items.",
    examples: &[Example { source: "unique([2, 1, 2, '2'])", result: r#"[2,1,"2"]"# }],
    work: Some(unique),
};

fn unique(call: &Call) -> Result<Value, Error> {
    let keys = RandomState::new();
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for value in call.list(0)? {
        call.meter.scan(value.size())?;
        if seen.insert(Hashed { hash: hash(value, &keys), value }) {
            kept.push(value.clone());
        }
    }
    call.meter.array(kept)
}

#[derive(PartialEq, Eq)]
struct Hashed<'a> {
    hash: u64,
    value: &'a Value,
}

impl Hash for Hashed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// Equal values hash alike, whatever the order of their keys. Random `keys` keep a caller from forcing collisions.
fn hash(value: &Value, keys: &RandomState) -> u64 {
    let content = match value {
        Value::Null => 0,
        Value::Bool(flag) => u64::from(*flag),
        Value::Number(number) => keys.hash_one((number.as_whole(), number.as_f64().to_bits())),
        Value::String(text) => keys.hash_one(text),
        Value::Array(items) => items.iter().fold(0, |before, item| keys.hash_one((before, hash(item, keys)))),
        Value::Object(object) => {
            object.iter().map(|(key, field)| keys.hash_one((key, hash(field, keys)))).fold(0, u64::wrapping_add)
        }
    };
    keys.hash_one((std::mem::discriminant(value), content))
}
