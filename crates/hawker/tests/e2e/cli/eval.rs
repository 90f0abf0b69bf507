use crate::support::{Folder, hawker};

#[tokio::test]
async fn prints_json_with_every_digit() {
    let output = hawker(["eval", "--input", r#"{"id": 9007199254740993}"#, "[in.id, 1 / 1000000, 'é']"]).await;
    assert_eq!(output.success().stdout, "[9007199254740993,0.000001,\"é\"]\n");
    assert_eq!(hawker(["eval", "in"]).await.success().stdout, "null\n");
    assert_eq!(hawker(["eval", "--input", "-2", "--", "-in * 3"]).await.success().stdout, "6\n");
}

#[tokio::test]
async fn input_comes_from_a_file_or_stdin_however_it_was_saved() {
    let text = "\u{feff}{\r\n  \"city\": \"東京\"\r\n}\r\n";
    let folder = Folder::new();
    folder.write("utf8.json", text);
    folder.write("utf16.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for input in ["@utf8.json", "@utf16.json", "-"] {
        assert_eq!(folder.hawker(["eval", "--input", input, "in.city"]).stdin(text).await.success().json(), "東京");
    }
}

#[tokio::test]
async fn a_failed_expression_exits_1_and_shows_the_place() {
    hawker(["eval", "1 + uper('a')"]).await.exits(1).complains("expression:1:5").complains("upper");
    assert_eq!(hawker(["eval", "1 / 0"]).await.exits(1).complains("zero").stdout, "");
}

#[tokio::test]
async fn bad_input_exits_2() {
    let folder = Folder::new();
    folder.write("latin1.json", b"\"caf\xe9\"");
    let deep = "[".repeat(101) + &"]".repeat(101);
    let cases = [("{a:1}", "line 1"), ("@gone.json", "gone.json"), ("@latin1.json", "UTF-8"), (&deep, "100")];
    for (input, cause) in cases {
        folder.hawker(["eval", "--input", input, "in"]).await.exits(2).complains(cause);
    }
}
