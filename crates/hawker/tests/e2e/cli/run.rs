use std::future::pending;

use serde_json::json;

use super::{flow, parent, poster, with};
use crate::support::{Folder, Receiver};

#[tokio::test]
async fn prints_the_result_and_stores_nothing() {
    let folder = Folder::new();
    folder.write("double.json", flow("double", "in * 2").to_string());
    let output = folder.hawker(["run", "double.json", "--input", "21"]).await.success();
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("42\n", ""));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let run = folder.hawker(["run", "double.json", "--input", "-", "--json"]).stdin("4").await.success().json();
    assert_eq!((&run["status"], &run["outputs"]["work"]["result"]), (&json!("done"), &json!(8)));
}

#[tokio::test]
async fn a_failed_run_exits_1_and_still_gives_its_object() {
    let folder = Folder::new();
    folder.write("bad.json", flow("bad", "1 / 0").to_string());
    assert_eq!(folder.hawker(["run", "bad.json"]).await.exits(1).complains("node `work` failed").stdout, "");
    let run = folder.hawker(["run", "bad.json", "--json"]).await.exits(1).json();
    assert_eq!((&run["status"], &run["error"]["nodeId"]), (&json!("error"), &json!("work")));
    assert_eq!(run["outputs"]["start"]["result"], json!({}));
}

#[tokio::test]
async fn a_bom_and_crlf_change_nothing() {
    let yaml = "id: a\nnodes:\n  - {id: s, type: input}\n  - id: t\n    type: transform\n    params:\n      \
                expression: |\n        'é' +\n        '日'\n  - {id: o, type: output}\n";
    let folder = Folder::new();
    for (name, text) in [("a.yaml", yaml.to_owned()), ("a.json", format!("{:#}", flow("a", "'é日'")))] {
        folder.write(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(folder.hawker(["run", name]).await.success().json(), "é日");
    }
}

#[tokio::test]
async fn the_input_must_fit_the_schema() {
    let params = json!({ "schema": { "properties": { "n": { "type": "number" } } }, "example": { "n": 1 } });
    let strict = with(flow("strict", "in"), "/nodes/0", json!({ "id": "start", "type": "input", "params": params }));
    let folder = Folder::new();
    folder.write("strict.json", strict.to_string());
    let output = folder.hawker(["run", "strict.json", "--input", r#"{"n": "one"}"#]).await;
    output.exits(1).complains("/n: ").complains(r#"--input '{"n":1}'"#);
}

#[tokio::test]
async fn starts_from_the_first_or_the_named_trigger() {
    let both = json!({
        "id": "both",
        "nodes": [{ "id": "call", "type": "input" }, { "id": "hook", "type": "webhook" }, { "id": "o", "type": "output" }],
        "edges": [{ "source": "call", "target": "o" }, { "source": "hook", "target": "o" }],
    });
    let folder = Folder::new();
    folder.write("both.json", both.to_string());
    assert_eq!(folder.hawker(["run", "both.json", "-i", "1"]).await.success().json(), 1);
    let hooked = folder.hawker(["run", "both.json", "-i", "1", "--trigger", "hook"]).await;
    assert_eq!(hooked.success().json(), json!({ "body": 1 }));
    folder.hawker(["run", "both.json", "--trigger", "o"]).await.exits(2).complains("call, hook");
}

#[tokio::test]
async fn subflows_are_found_by_id_whatever_else_is_in_the_folder() {
    let folder = Folder::new();
    folder.write("f/top.json", parent("top", "middle").to_string());
    folder.write("f/x.json", parent("middle", "leaf").to_string()).write("f/y.yaml", flow("leaf", "7").to_string());
    folder.write("f/package.json", "{}").write("f/broken.json", "{").write("f/data.json", r#"{"id": "leaf"}"#);
    folder.write("f/faulty.json", flow("faulty", "+").to_string());
    assert_eq!(folder.hawker(["run", "f/top.json"]).await.success().json(), 7);

    folder.write("f/z.json", flow("leaf", "8").to_string());
    folder.hawker(["run", "f/top.json"]).await.exits(1).complains("f/y.yaml also has the id `leaf`");
}

#[tokio::test]
async fn a_missing_subflow_points_to_the_neighbour_that_does_not_parse() {
    let folder = Folder::new();
    folder.write("top.json", parent("top", "leaf").to_string()).write("leaf.json", r#"{"id": "leaf",,}"#);
    folder.hawker(["run", "top.json"]).await.exits(1).complains("top.json:1:").complains("leaf.json:1:");
}

#[tokio::test]
async fn a_request_needs_an_exception_and_is_skipped_in_a_dry_run() {
    let receiver = Receiver::ok().await;
    let folder = Folder::new();
    folder.write("post.json", poster("post", &receiver.url("/")).to_string());
    folder.hawker(["run", "post.json"]).await.exits(1).complains("HAWKER_EGRESS_ALLOW");
    let dry = folder.hawker(["run", "post.json", "--dry-run", "--egress-allow", &receiver.host()]).await;
    assert_eq!(dry.success().json()["body"]["dryRun"], true);
    assert!(receiver.requests().is_empty());

    let real = folder.hawker(["run", "post.json", "--egress-allow", &receiver.host()]).await;
    assert_eq!(real.success().json(), json!({ "status": 200, "body": { "ok": true } }));
}

#[tokio::test]
async fn an_interrupt_cancels_the_run() {
    let receiver = Receiver::start(|_| pending::<()>()).await;
    let folder = Folder::new();
    folder.write("post.json", poster("post", &receiver.url("/")).to_string());
    let mut process = folder.hawker(["run", "post.json", "--json", "--egress-allow", &receiver.host()]).spawn();
    receiver.wait_for(1).await;
    process.signal("INT").await;
    assert_eq!(process.wait().await.exits(1).json()["status"], "cancelled");
}
