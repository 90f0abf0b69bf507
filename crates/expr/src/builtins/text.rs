use super::{Builtin, Example};

pub(super) static UPPER: Builtin = Builtin {
    name: "upper",
    signature: "upper(text)",
    doc: "The text in upper case.",
    examples: &[Example { source: "upper('café')", result: r#""CAFÉ""# }],
    work: Some(|call| call.meter.string(&call.text(0)?.to_uppercase())),
};

pub(super) static LOWER: Builtin = Builtin {
    name: "lower",
    signature: "lower(text)",
    doc: "The text in lower case.",
    examples: &[Example { source: "lower('Ada@Example.COM')", result: r#""ada@example.com""# }],
    work: Some(|call| call.meter.string(&call.text(0)?.to_lowercase())),
};

pub(super) static TRIM: Builtin = Builtin {
    name: "trim",
    signature: "trim(text)",
    doc: "The text without white space or a byte order mark at its ends.",
    examples: &[Example { source: "trim('  two words ')", result: r#""two words""# }],
    work: Some(|call| {
        call.meter.string(call.text(0)?.trim_matches(|end: char| end.is_whitespace() || end == '\u{feff}'))
    }),
};
