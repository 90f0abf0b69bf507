use serde_json::{Value, json};

use super::{curl_line, sh};
use crate::support::{Folder, Server};

#[tokio::test]
async fn the_starter_runs_and_serves() {
    let folder = Folder::new();
    folder.hawker(["init", "my flows"]).await.success().prints("cd 'my flows'");
    let schema: Value = serde_json::from_str(&folder.read("my flows/flow.schema.json")).unwrap();
    assert!(schema["properties"]["nodes"].is_object());
    assert!(folder.read("my flows/hello.yaml").contains("$schema=./flow.schema.json"));

    let run = folder.hawker(["run", "my flows/hello.yaml", "--input", r#"{"name": "you"}"#]).await.success();
    assert_eq!(run.json(), json!({ "greeting": "Hello, you!" }));

    let mut server = Server::builder().arg(folder.path().join("my flows")).start().await;
    assert_eq!(sh(&curl_line(&mut server).await).await.json()["result"]["greeting"], "Hello, world!");
}

#[tokio::test]
async fn never_overwrites() {
    let folder = Folder::new();
    folder.write("hello.yaml", "mine").write(".gitignore", "mine");
    folder.hawker(["init"]).await.success().prints("Kept ./hello.yaml").prints("Wrote ./flow.schema.json");
    assert_eq!([folder.read("hello.yaml"), folder.read(".gitignore")], ["mine", "mine"]);
}
