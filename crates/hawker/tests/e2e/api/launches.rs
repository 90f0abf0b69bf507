use serde_json::{Value, json};

use super::{chain, node, public, transform};
use crate::support::Server;

async fn result(server: &Server, agent: &str) -> Value {
    server.post(&format!("/api/agents/{agent}/run"), &json!({})).await.expect(200)["result"].take()
}

fn answering(expression: &str) -> Value {
    chain("agent", "input", [transform(expression)])
}

#[tokio::test]
async fn a_launch_freezes_the_flow_with_its_subflows() {
    let mut server = Server::start().await;
    server.save(&chain("child", "input", [transform("'old'")])).await;
    let parent = chain("parent", "input", [node("inner", "subflow", json!({ "flowId": "child" }))]);
    let launched = server.launch(&parent, &json!({})).await;
    server.save(&chain("child", "input", [transform("'new'")])).await;
    server.delete("/api/flows/parent").await.expect(204);
    server.restart().await;
    assert_eq!(result(&server, launched["agent"]["id"].as_str().unwrap()).await, "old");
    assert_eq!(server.launch(&parent, &json!({})).await["agent"]["version"], 2);
    assert_eq!(result(&server, "parent").await, "new");
}

#[tokio::test]
async fn a_rollback_changes_only_the_flow() {
    let server = Server::start().await;
    server.launch(&answering("1"), &json!({})).await;
    server.launch(&answering("2"), &public()).await;
    let agent = &server.post("/api/agents/agent/rollback", &json!({ "version": 1 })).await.expect(200)["agent"];
    assert_eq!((&agent["version"], &agent["public"]), (&json!(1), &json!(true)));
    assert_eq!(result(&server, "agent").await, 1);
    server.post("/api/agents/agent/rollback", &json!({ "version": 3 })).await.expect(404);
    assert_eq!(server.launch(&answering("3"), &json!({})).await["agent"]["version"], 3);
}

#[tokio::test]
async fn settings_come_from_the_request_then_the_block_or_else_the_last_launch() {
    let server = Server::builder().env("AGENT_DAILY_COST_CAP_USDC", "7").start().await;
    let settings = async |flow: &Value, given: Value| {
        let agent = &server.launch(flow, &given).await["agent"];
        json!([agent["slug"], agent["public"], agent["dailyBudgetUsdc"]])
    };
    let mut flow = answering("1");
    assert_eq!(settings(&flow, json!({})).await, json!(["agent", false, 7]));
    assert_eq!(settings(&flow, json!({ "slug": "named", "public": true })).await, json!(["named", true, 7]));
    assert_eq!(settings(&flow, json!({ "dailyBudgetUsdc": 0.5 })).await, json!(["named", true, 0.5]));
    flow["launch"] = json!({ "slug": "block", "dailyBudgetUsdc": 2 });
    assert_eq!(settings(&flow, json!({ "dailyBudgetUsdc": 3 })).await, json!(["block", false, 3]));
    server.post("/api/agents/named/run", &json!({})).await.expect(404);

    for wrong in [json!({ "dailyBudgetUSDC": 1 }), json!({ "dailyBudgetUsdc": -1 }), json!({ "slug": "agt_1" })] {
        server.post("/api/flows/agent/launch", &wrong).await.expect(400);
    }
    assert_eq!(server.get("/api/agents/block").await.expect(200)["agent"]["version"], 4);
}

#[tokio::test]
async fn a_slug_never_passes_to_another_workspace() {
    let server = Server::start().await;
    server.launch(&answering("1"), &json!({})).await;
    result(&server, "agent").await;
    let path = server.save(&chain("rival", "input", [])).await + "/launch";
    server.post(&path, &json!({ "slug": "agent" })).await.expect(409);

    server.delete("/api/agents/agent").await.expect(204);
    server.post("/api/agents/agent/run", &json!({})).await.expect(404);
    assert_eq!(server.runs("agent=agent").await.len(), 1);
    let other = server.workspace(json!({ "name": "other" })).await;
    server.put("/api/flows/agent", &answering("2")).key(&other).await.expect(200);
    let refusal = server.post("/api/flows/agent/launch", &json!({})).key(&other).await.expect(409);
    assert_eq!(refusal["error"]["code"], "slug_taken");
    server.post(&path, &json!({ "slug": "agent" })).await.expect(200);
}
