use serde_json::json;

use super::{chain, node};
use crate::support::Server;

#[tokio::test]
async fn checking_reads_yaml_gives_ports_despite_problems_and_saves_nothing() {
    let server = Server::start().await;
    let text = "id: draft\nmeta: {order: 1234567890123456789}\nnodes:\n  - {id: start, type: input}\n  - id: route\n    type: switch\n    params: {cases: [{port: paid, condition: uper(in)}]}\n  - {id: odd, type: nonsense}\n";
    let checked = server.post("/api/check", &json!({})).raw("application/yaml", text).await.expect(200);
    assert_eq!(checked["flow"]["meta"]["order"], 1_234_567_890_123_456_789_u64);
    assert_eq!(checked["ports"], json!({ "start": ["result"], "route": ["paid", "fallback"] }));
    assert_eq!(checked["problems"][0]["nodeId"], "route");
    server.get("/api/flows/draft").await.expect(404);
    server.post("/api/check", &json!({})).raw("application/yaml", "id: [").await.expect(400);

    let metered = node("ask", "http", json!({ "url": "https://example.com", "costUsdc": 0.25 }));
    let checked = server.post("/api/check", &chain("draft", "input", [metered])).await.expect(200);
    assert_eq!(checked["worstCaseCostUsdc"], 0.25);
}

#[tokio::test]
async fn every_format_is_evaluated_and_no_secret_is_filled() {
    let server = Server::start().await;
    let variables = json!({ "in": { "id": 1_234_567_890_123_456_789_u64, "name": "a/b" } });
    for (format, source, value) in [
        ("expression", json!("in.id"), variables["in"]["id"].clone()),
        ("template", json!("{{in.name}} {{secret.TOKEN}}"), json!("a/b ***")),
        ("url", json!("https://example.com/{{in.name}}"), json!("https://example.com/a%2Fb")),
        ("json-template", json!(["{{in.id}}"]), json!([variables["in"]["id"]])),
    ] {
        let request = json!({ "format": format, "source": source, "variables": variables });
        assert_eq!(server.post("/api/evaluate", &request).await.expect(200)["value"], value);
    }
    let refusal = server.post("/api/evaluate", &json!({ "source": "uper('a')" })).await.expect(422);
    assert!(refusal["error"]["message"].as_str().unwrap().contains("`upper(text)`"), "{refusal}");
    server.post("/api/evaluate", &json!({ "source": 1 })).await.expect(400);
    server.post("/api/evaluate", &json!({ "source": "1" })).anonymous().await.expect(401);
}

#[tokio::test]
async fn the_examples_use_only_the_node_types_that_are_listed() {
    let server = Server::start().await;
    let language = server.get("/api/language").await.expect(200);
    assert_eq!(language["builtins"][0]["name"], "map");
    let examples = server.get("/api/examples").await.expect(200)["examples"].take();
    let examples = examples.as_array().unwrap();
    assert!(examples.iter().any(|flow| flow["id"] == "triage-ticket"));
    for node in examples.iter().flat_map(|flow| flow["nodes"].as_array().unwrap()) {
        assert!(language["nodeTypes"].as_array().unwrap().iter().any(|known| known["type"] == node["type"]), "{node}");
    }
}
