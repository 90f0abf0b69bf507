//! Dotted paths, and the keys that no path may name.

use crate::{Error, Value};

const DENIED_KEYS: [&str; 3] = ["__proto__", "constructor", "prototype"];

pub(crate) fn check_key(key: &str) -> Result<(), Error> {
    if DENIED_KEYS.contains(&key) {
        return Err(Error::new(format!("the key `{key}` is denied"))
            .suggest("`__proto__`, `constructor` and `prototype` cannot be read or written; use another key"));
    }
    Ok(())
}

pub(crate) fn check(dotted: &str) -> Result<(), Error> {
    dotted.split('.').try_for_each(check_key)
}

pub(crate) fn walk<'a>(value: &'a Value, dotted: &str) -> Option<&'a Value> {
    dotted.split('.').filter(|key| !key.is_empty()).try_fold(value, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}
