//! `POST /call` and `/pay`, against receivers that show what they were sent.

mod faults;
mod hosted;
mod mcp;
mod payments;
mod shapes;

use serde_json::{Value, json};

use super::{Agent, merged, raw};
use crate::support::{Call, Receiver, Server};

const NO_REVIEW: &str = "no review needed";
const REMINDER: &str = "Submit a /review within 24h to avoid a trust score penalty.";

/// A server in which `caller` can call the agent `receiver`.
struct Pair {
    server: Server,
    caller: Agent,
}

impl Pair {
    /// The receiver is `raw`, unless `profile` says otherwise.
    async fn new(receiver: &Receiver, profile: Value) -> Self {
        let server = Server::reaching(receiver).await;
        server.register("receiver", merged(raw(receiver), profile)).await;
        Self { caller: server.register("caller", json!({})).await, server }
    }

    fn call(&self, message: Value) -> Call {
        self.call_with(json!({ "message": message }))
    }

    fn call_with(&self, fields: Value) -> Call {
        let usual = json!({ "caller_agent_id": "caller", "agent_id": "receiver", "message": {} });
        self.server.post("/call", &merged(usual, fields)).key(&self.caller.key)
    }

    /// For a message whose spelling matters.
    fn call_text(&self, message: &str) -> Call {
        let body = format!(r#"{{"caller_agent_id": "caller", "agent_id": "receiver", "message": {message}}}"#);
        self.call(json!({})).raw("application/json", body)
    }

    /// Newest first.
    async fn transactions(&self) -> Vec<Value> {
        let page = self.server.get("/transactions?limit=1000").key(&self.caller.key).await.expect(200);
        page["transactions"].as_array().unwrap().clone()
    }
}

/// As the Aidress clients write it.
fn envelope(payload: Value) -> Value {
    with_part(json!({ "kind": "data", "content_type": "application/json", "content": payload }))
}

fn with_part(part: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": "message/send", "params": { "message": { "role": "user", "parts": [part] } } })
}

/// The clients tell the registry's refusals from a receiver's answers by their fields.
#[track_caller]
fn assert_refusal(reply: &Value, code: &str) {
    assert_eq!(reply.as_object().unwrap().keys().collect::<Vec<_>>(), ["detail", "error"], "{reply}");
    assert_eq!(reply["error"], code, "{reply}");
}
