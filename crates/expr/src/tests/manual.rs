use std::{env, fs};

use super::*;
use crate::builtins;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/expressions.md");
const MARKER: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test -p hawker-expr -->\n";

#[test]
fn every_example_gives_its_result() {
    for builtin in builtins() {
        assert!(builtin.signature.starts_with(&format!("{}(", builtin.name)) && !builtin.examples.is_empty());
        for example in builtin.examples {
            let result = eval(example.source, &Value::Null).map(|value| value.to_json());
            assert_eq!(result.as_deref(), Ok(example.result), "{}", example.source);
        }
    }
}

#[test]
fn the_table_of_builtins_is_current() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (prose, _) = page.split_once(MARKER).unwrap();
    let mut current = format!("{prose}{MARKER}\n| Function | Gives | Examples |\n|---|---|---|\n");
    for builtin in builtins() {
        let examples = builtin.examples.iter().map(|example| format!("`{}` → `{}`", example.source, example.result));
        current +=
            &format!("| `{}` | {} | {} |\n", builtin.signature, builtin.doc, examples.collect::<Vec<_>>().join("<br>"));
    }
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/expressions.md is stale: run UPDATE_DOCS=1 cargo test -p hawker-expr");
    }
}
