use serde_json::json;

use super::{chain, node, run_path, transform};
use crate::support::Server;

#[tokio::test]
async fn an_unfinished_draft_is_saved_with_its_problems_and_cannot_be_launched() {
    let server = Server::start().await;
    let text = "\u{feff}id: draft\r\nnodes:\r\n  - {id: start, type: input}\r\n  - id: shape\r\n    type: transform\r\n    params:\r\n      expression: uper(in)\r\n";
    let saved = server.put("/api/flows/draft", &json!({})).raw("application/yaml", text).await.expect(200);
    let problem = &saved["problems"][0];
    assert_eq!((&problem["nodeId"], &problem["line"], &problem["column"]), (&json!("shape"), &json!(7), &json!(19)));
    assert_eq!(server.get("/api/flows/draft").await.expect(200)["flow"], saved["flow"]);
    for action in ["launch", "run"] {
        let refusal = server.post(&format!("/api/flows/draft/{action}"), &json!({})).await.expect(422);
        assert_eq!(refusal["error"]["details"][0]["path"], "/nodes/1/params/expression");
    }
}

#[tokio::test]
async fn a_refused_save_leaves_the_flow_as_it_was() {
    let server = Server::start().await;
    let flow = chain("draft", "input", []);
    let path = server.save(&flow).await;
    for (body, status) in [
        ("{".to_owned(), 400),
        ("[]".into(), 400),
        (r#"{"id":"other"}"#.into(), 400),
        ("[".repeat(100_000), 400),
        (" ".repeat(1024 * 1024 + 1), 413),
    ] {
        server.put(&path, &flow).raw("application/json", body).await.expect(status);
    }
    assert_eq!(server.get(&path).await.expect(200)["flow"], flow);
}

#[tokio::test]
async fn if_match_guards_against_a_lost_edit() {
    let server = Server::start().await;
    let path = server.save(&chain("draft", "input", [])).await;
    let etag = server.get(&path).await.headers["etag"].to_str().unwrap().to_owned();
    let edit = |expression| server.put(&path, &chain("draft", "input", [transform(expression)]));
    edit("1").header("if-match", &etag).await.expect(200);
    edit("2").header("if-match", &etag).await.expect(412);
    edit("3").header("if-none-match", "*").await.expect(412);
    server.delete(&path).header("if-match", &etag).await.expect(412);
    assert_eq!(server.post(&format!("{path}/run"), &json!({})).await.expect(200)["result"], 1);
    server.delete(&path).await.expect(204);
    server.get(&path).await.expect(404);
}

#[tokio::test]
async fn a_draft_runs_from_the_trigger_that_is_named() {
    let server = Server::start().await;
    let nodes =
        [node("ask", "input", json!({})), node("hook", "webhook", json!({})), node("reply", "output", json!({}))];
    let edges = json!([{ "source": "ask", "target": "reply" }, { "source": "hook", "target": "reply" }]);
    let path = server.save(&json!({ "id": "draft", "nodes": nodes, "edges": edges })).await + "/run";
    assert_eq!(server.post(&path, &json!({ "input": 5 })).await.expect(200)["result"], 5);
    let run = server.post(&path, &json!({ "input": 5, "trigger": "hook" })).await.expect(200);
    assert_eq!(run["result"], json!({ "body": 5 }));
    let stored = server.get(&run_path(&run)).await.expect(200);
    assert_eq!((&stored["agentId"], &stored["trigger"]), (&json!(null), &json!("hook")));
    assert!(server.post(&path, &json!({ "trigger": "reply" })).await.text.contains("ask, hook"));
}

#[tokio::test]
async fn lists_come_a_page_at_a_time() {
    let server = Server::start().await;
    for id in ["c", "a", "b"] {
        server.launch(&chain(id, "input", []), &json!({ "public": true })).await;
        server.post(&format!("/api/agents/{id}/run"), &json!({})).await.expect(200);
    }
    for (route, things, field, expected) in [
        ("flows", "flows", "id", ["a", "b", "c"]),
        ("agents", "agents", "slug", ["a", "b", "c"]),
        ("catalog", "agents", "slug", ["a", "b", "c"]),
        ("runs", "runs", "agent", ["b", "a", "c"]),
    ] {
        let first = server.get(&format!("/api/{route}?limit=2")).await.expect(200);
        let last = server
            .get(&format!("/api/{route}?limit=2&cursor={}", first["nextCursor"].as_str().unwrap()))
            .await
            .expect(200);
        let all = [&first, &last].into_iter().flat_map(|page| page[things].as_array().unwrap());
        assert_eq!(all.map(|thing| thing[field].as_str().unwrap()).collect::<Vec<_>>(), expected);
        assert!(last["nextCursor"].is_null());
    }
}
