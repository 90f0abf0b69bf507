use super::*;

fn render(source: &str, error: &Error) -> String {
    let indent = " ".repeat(source[..error.span.start].chars().count());
    let marks = "^".repeat(source[error.span.clone()].chars().count().max(1));
    format!("{source}\n{indent}{marks} {error}\n\n")
}

#[test]
fn expression_errors() {
    let input = json(r#"{"name": "Ada", "tags": [1, "b"]}"#);
    let sources = [
        "",
        "in.name === 'Ada'",
        "in?.name",
        "in.name ?? 'x'",
        "in.tags.map(t => t)",
        "in.name.toUpperCase()",
        "filter(in.tags, t => t)",
        "sort(in.tags, t => t)",
        "map(in.tags, (t) => t)",
        "map(in.tags)",
        "uper(in.name)",
        "triger.id",
        "active",
        "len",
        "nodes.get-user.id",
        "in.a and in.b",
        "JSON.parse(in)",
        "{{ in.name }}",
        "{name}",
        "in.tags.0",
        "in.größe",
        "“Ada”",
        "'Ada",
        r"'\d'",
        r"'\ud83d'",
        "[1 2]",
        "(1",
        "1e999",
        "'Bearer ' + secret.KEY",
        "get(in)",
        "trim(1, 2)",
        "merge()",
        "in.constructor",
        "'é' + in.nam",
        "in.name * 2",
        "1 / (2 - 2)",
        "1e308 * 10",
        "-in.name",
        "in[in.tags]",
        "upper(in.nam)",
        "map(in, x => x)",
        "number('12 kg')",
        "jsonParse('{')",
        "sum(in.tags)",
        "sort(in.tags)",
        "max([null])",
        "concat([], 'a')",
        "slice('a', 0.5)",
        "round(1, 21)",
        "parseDate('2026-02-30')",
        "formatDate(1767225600000, '%F')",
        "formatDate(0, '%F', 'Paris')",
    ];
    let report: String = sources.map(|source| render(source, &eval(source, &input).unwrap_err())).concat();
    insta::assert_snapshot!(report);
}

#[test]
fn template_errors() {
    let input = json(r#"{"up": "..", "host": "a/b", "tail": ".test"}"#);
    let texts = [
        "é {{ in.up",
        "a {{ }} b",
        "{{ in.up } b",
        "{{ in.up }} {{ inn }}",
        "{{ lower(secret.KEY) }}",
        "é {{ in.up + 1 }}",
        "https://shop.example/{{in.up}}",
        "https://{{in.host}}/",
        "https://shop.example{{in.tail}}",
        "https://shop.example:{{in.host}}",
        "https://{{in.none}}/a",
    ];
    let report: String = texts.map(|text| render(text, &fill_url(text, &input).unwrap_err())).concat();
    insta::assert_snapshot!(report);
}
