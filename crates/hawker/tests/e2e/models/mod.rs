//! The model nodes against a scripted server, and `upstream`.

mod costs;
mod faults;
mod nodes;
mod settings;
mod upstream;

use serde_json::{Value, json};

use crate::api::{chain, node};
use crate::support::{ModelServer, Reply, Server, Turn};

/// A flow whose one step is `ask`.
fn asking(kind: &str, params: Value) -> Value {
    chain("ask", "input", [node("ask", kind, params)])
}

fn greeting() -> Value {
    asking("llm", json!({ "prompt": "Greet {{in}}" }))
}

async fn serve(api: &str, turns: impl IntoIterator<Item = Turn>) -> (Server, ModelServer) {
    let model = ModelServer::start(turns).await;
    (Server::builder().model(&model, api).start().await, model)
}

/// Runs the flow as a draft.
async fn run(server: &Server, flow: &Value, input: impl Into<Value>) -> Reply {
    server.post(&format!("{}/run", server.save(flow).await), &json!({ "input": input.into() })).await
}

#[track_caller]
fn assert_fails(reply: Reply, code: &str, message: &str, cost: f64) {
    let run = reply.expect(500);
    assert_eq!((run["error"]["code"].as_str(), run["totalCostUsdc"].as_f64()), (Some(code), Some(cost)), "{run}");
    assert!(run["error"]["message"].as_str().unwrap().contains(message), "{run}");
}
