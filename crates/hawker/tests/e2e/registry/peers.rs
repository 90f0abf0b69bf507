//! The unmodified Aidress clients, and receivers built with the official MCP and A2A packages.

use serde_json::{Value, json};

use super::Agent;
use crate::support::{Command, Python, PythonServer, Receiver, Server};

/// What every client must have seen of `buyer` finding, calling and reviewing `carrier`.
fn assert_round_trip(seen: &Value, carrier: &Receiver) {
    assert_eq!(ids(&seen["match"]), ["carrier"], "{seen:#}");
    assert_eq!(ids(&seen["registry"]), ["carrier"], "{seen:#}");
    assert_eq!(seen["verify"]["transaction_count"], 0, "{seen:#}");
    assert_eq!([&seen["call"]["status_code"], &seen["call"]["body"]], [&json!(200), &json!({ "ok": true })]);
    assert_eq!([&seen["review"]["agent_id"], &seen["review"]["transaction_count"]], [&json!("carrier"), &json!(1)]);
    assert_eq!(seen["agent"]["ratings_received"][0]["score"], 9, "{seen:#}");
    assert_eq!(seen["update"]["specialty"], "Buying", "{seen:#}");

    let [request] = &carrier.requests()[..] else { panic!("not one call: {:?}", carrier.requests()) };
    assert_eq!(request.json(), json!({ "to": "Zürich" }));
    assert_eq!(request.headers["x-carrier-key"], "k1");
    assert!(!request.headers.contains_key("authorization") && !request.headers.contains_key("signature"));
}

fn ids(agents: &Value) -> Vec<&str> {
    agents.as_array().unwrap().iter().map(|agent| agent["agent_id"].as_str().unwrap()).collect()
}

async fn drive_sdk(proof: &str) -> Value {
    let carrier = Receiver::ok().await;
    let server = Server::reaching(&carrier).await;
    let python = Python::new();
    let seen =
        python.script("drive_aidress_sdk.py", &[&server.url, &carrier.url("/book"), proof]).await.success().json();
    assert_round_trip(&seen, &carrier);
    for (step, refusal) in [("second_review", "HTTP 409"), ("call_as_another", "HTTP 403"), ("unknown", "not found")] {
        assert!(seen[step]["error"].as_str().is_some_and(|error| error.contains(refusal)), "{}", seen[step]);
    }
    assert_eq!(seen["rotate"]["status"], "rotated");
    assert_eq!(seen["update_with_new_key"]["specialty"], "Selling");
    seen
}

#[tokio::test]
async fn the_aidress_sdk_works_with_a_bearer_key() {
    assert_eq!(drive_sdk("key").await["register"]["status"], "pending_claim");
}

#[tokio::test]
async fn the_aidress_sdk_works_with_signatures() {
    assert_eq!(drive_sdk("signature").await["register"]["status"], "pending_signature");
}

#[tokio::test]
async fn the_aidress_mcp_server_works() {
    let carrier = Receiver::ok().await;
    let server = Server::reaching(&carrier).await;
    let python = Python::new();
    let driver = python.script("drive_aidress_mcp.py", &[&server.url, &carrier.url("/book"), &server.admin_key]);
    let seen = driver.await.success().json();
    assert_round_trip(&seen, &carrier);
    assert_eq!(ids(&seen["org_agents"]), ["carrier"]);
    assert_eq!([&seen["verify"]["verified"], &seen["verify"]["trust_score"]], [&json!(true), &json!(75)]);
}

#[tokio::test]
async fn the_aidress_cli_works() {
    let carrier = Receiver::ok().await;
    let server = Server::reaching(&carrier).await;
    let python = Python::new();
    let aidress = |line: &str| -> Command {
        python.program("aidress", ["--url", &server.url, "--no-banner"].into_iter().chain(line.split(' ')))
    };
    let field = async |line: &str, name: &str| {
        aidress(&format!("--json {line}")).await.success().json()[name].as_str().unwrap().to_owned()
    };

    let profile = format!("--endpoint-url {} --capabilities freight_booking --settlement-rail x402", carrier.url("/"));
    let registered = aidress(&format!("register carrier --contact-email ops@carrier.invalid {profile}")).await;
    registered.success().prints("pending_claim");
    let link = field("register buyer --contact-email me@buyer.invalid", "claim_link").await;
    let key = field(&format!("claim {link}"), "agent_key").await;

    // Without `--json` it draws each reply, which takes the right type in each field.
    aidress("match book_freight --rail x402").await.success().prints("1. carrier").prints("x402");
    aidress("verify carrier").await.success().prints("40  (pending)").prints("freight_booking");
    aidress("registry").await.success().prints("1 agent(s)");
    let call = format!(r#"--key {key} call carrier {{"to":"Zürich"}} --as buyer"#);
    let transaction = field(&call, "transaction_id").await;
    assert_eq!(carrier.requests()[0].json(), json!({ "to": "Zürich" }));
    aidress(&call).await.success().prints(r#"{"ok": true}"#);
    let review = format!("--key {key} review success 9 --txn {transaction} --as buyer --receiver carrier");
    aidress(&review).await.success().prints("Review submitted");
    aidress(&review).await.exits(1).prints("HTTP 409");
    assert_eq!(server.get("/agent/carrier").anonymous().await.expect(200)["ratings_received"][0]["score"], 9);
}

/// A Python receiver registered as `peer`, and an agent to call it.
struct Relay {
    server: Server,
    caller: Agent,
    receiver: PythonServer,
    _python: Python,
}

impl Relay {
    async fn start(script: &str, args: &[&str], path: &str, mut profile: Value) -> Self {
        let python = Python::new();
        let receiver = python.serve(script, args).await;
        let host = receiver.url.trim_start_matches("http://");
        let server = Server::builder().env("HAWKER_REGISTRY_ALLOW", host).start().await;
        profile["endpoint_url"] = json!(format!("{}{path}", receiver.url));
        server.register("peer", profile).await;
        Self { caller: server.register("caller", json!({})).await, server, receiver, _python: python }
    }

    async fn mcp(args: &[&str]) -> Self {
        Self::start("mcp_receiver.py", args, "/mcp", json!({ "message_protocol": "mcp" })).await
    }

    async fn a2a(version: &str) -> Self {
        Self::start("a2a_receiver.py", &[version], "/rpc", json!({ "a2a_compliant": true })).await
    }

    async fn call(&self, message: Value, session: Option<&str>) -> Value {
        let call = self.server.call(&self.caller, "peer", message);
        session.into_iter().fold(call, |call, id| call.header("mcp-session-id", id)).await.expect(200)
    }
}

fn initialize(revision: &str) -> Value {
    let params =
        json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params })
}

fn add(meta: Value) -> Value {
    let params = json!({ "name": "add", "arguments": { "a": 2, "b": 3 }, "_meta": meta });
    json!({ "jsonrpc": "2.0", "id": "sum", "method": "tools/call", "params": params })
}

#[track_caller]
fn tool_result(reply: &Value) -> &Value {
    assert_eq!([&reply["status_code"], &reply["body"]["id"]], [&json!(200), &json!("sum")], "{reply:#}");
    &reply["body"]["result"]["structuredContent"]
}

#[tokio::test]
async fn an_mcp_server_with_sessions_answers_over_sse_and_json() {
    for args in [&[][..], &["json"]] {
        let relay = Relay::mcp(args).await;
        assert_eq!(relay.call(add(json!({})), None).await["status_code"], 400, "this server needs a session");
        for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
            let opened = relay.call(initialize(revision), None).await;
            assert_eq!(opened["body"]["result"]["protocolVersion"], revision, "{opened:#}");
            assert!(opened["review_reminder"].as_str().unwrap().contains("no review needed"), "{opened:#}");
            let reply = relay.call(add(json!({ "progressToken": 7 })), opened["mcp_session_id"].as_str()).await;
            assert_eq!(tool_result(&reply), &json!({ "sum": 5, "revision": revision }));
        }
    }
}

#[tokio::test]
async fn a_stateless_mcp_server_answers_without_a_handshake() {
    let relay = Relay::mcp(&["stateless"]).await;
    assert_eq!(relay.call(initialize("2025-06-18"), None).await["mcp_session_id"], Value::Null);
    assert_eq!(tool_result(&relay.call(add(json!({})), None).await)["sum"], 5);
}

#[tokio::test]
async fn an_mcp_server_answers_the_revision_without_handshakes() {
    let relay = Relay::mcp(&[]).await;
    let mut meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let expected = json!({ "sum": 5, "revision": "2026-07-28" });
    assert_eq!(tool_result(&relay.call(add(meta.clone()), None).await), &expected);
    meta["progressToken"] = json!(7);
    assert_eq!(tool_result(&relay.call(add(meta), None).await), &expected);
}

#[tokio::test]
async fn hawker_call_keeps_an_mcp_session() {
    let relay = Relay::mcp(&[]).await;
    let call = |message: Value, flags: &[&str]| {
        let message = message.to_string();
        let args = [&["call", "peer", "--as", "caller", "--review", "8", "--input", &message], flags].concat();
        relay.server.folder().hawker(args).env("HAWKER_AGENT_KEY", &relay.caller.key)
    };
    let opened = call(initialize("2025-11-25"), &[]).await.success().complains("no review needed");
    let session = opened.stderr.lines().find_map(|line| line.strip_prefix("Session ")).unwrap();
    call(add(json!({})), &["--session", session]).await.success().prints(r#""sum":5"#).complains("as a success");
    let mut unknown = add(json!({}));
    unknown["params"]["name"] = json!("subtract");
    call(unknown, &["--session", session]).await.exits(1).complains("subtract").complains("as a failure");
}

/// The envelope as the Aidress clients write it: no ids, and `content` for `data`.
fn aidress_envelope() -> Value {
    let data = json!({ "kind": "data", "content_type": "application/json", "content": { "to": "Zürich" } });
    let message = json!({ "role": "user", "parts": [{ "kind": "text", "text": "SIN→RTM" }, data] });
    json!({ "jsonrpc": "2.0", "method": "message/send", "params": { "message": message } })
}

fn echo() -> Value {
    json!({ "texts": ["SIN→RTM"], "data": [{ "to": "Zürich" }] })
}

#[tokio::test]
async fn an_a2a_agent_of_version_0_3_takes_the_clients_envelope() {
    let reply = Relay::a2a("0.3").await.call(aidress_envelope(), None).await;
    assert_eq!(reply["body"]["result"]["parts"][0]["data"], echo(), "{reply:#}");
}

#[tokio::test]
async fn an_a2a_agent_of_version_1_takes_its_own_envelope_and_its_card_is_imported() {
    let relay = Relay::a2a("1.0").await;
    let message = json!({ "role": "ROLE_USER", "parts": [{ "text": "SIN→RTM" }, { "data": { "to": "Zürich" } }] });
    let reply =
        relay.call(json!({ "jsonrpc": "2.0", "method": "SendMessage", "params": { "message": message } }), None);
    let reply = reply.await;
    assert_eq!(reply["body"]["result"]["message"]["parts"][0]["data"], echo(), "{reply:#}");

    let import = relay.server.post("/import-agent", &json!({ "domain_url": relay.receiver.url })).anonymous().await;
    assert_eq!(import.expect(200)["preview"]["endpoint_url"], format!("{}/rpc", relay.receiver.url));
}

#[tokio::test]
async fn an_a2a_agent_of_version_1_takes_the_clients_envelope() {
    let reply = Relay::a2a("1.0").await.call(aidress_envelope(), None).await;
    assert_eq!(reply["body"]["result"]["message"]["parts"][0]["data"], echo(), "{reply:#}");
}
