#![no_main]

use hawker_expr::{Expr, Template};
use hawker_fuzz::{assert_sound, seeds, source_and_input, variables, within_megabytes};

libfuzzer_sys::fuzz_target!(init: plant(), |text: &str| within_megabytes(128, || check(text)));

fn plant() {
    seeds::plant(seeds::expressions().into_iter().flat_map(|source| [format!("{source}\0[1.5,\"a\",{{}}]"), source]));
}

fn check(text: &str) {
    let (source, input) = source_and_input(text);
    let scope = |_: &str| input.clone();
    let outcome = Expr::compile(source, &variables()).and_then(|expression| expression.eval(&scope));
    assert_sound(source, &outcome);
    let Ok(value) = outcome else { return };

    // Wrapping may reach a limit, or make it a secret's name. Otherwise it means the same.
    if let Ok(template) = Template::compile(&format!("{{{{ {source} }}}}"), &variables())
        && let Ok(filled) = template.fill_value(&scope, &str::to_owned)
    {
        assert_eq!(filled, value, "a placeholder gives another value");
    }
    if let Ok(literal) = Expr::compile(&value.to_json(), &variables()) {
        assert_eq!(literal.eval(&scope), Ok(value), "a value's JSON, as an expression, gives another value");
    }
}
