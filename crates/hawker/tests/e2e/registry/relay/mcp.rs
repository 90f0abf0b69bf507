//! MCP receivers: sessions, event streams and each revision's headers.

use std::convert::Infallible;

use axum::Json;
use axum::body::Body;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use http::StatusCode;
use serde_json::{Value, json};

use super::{NO_REVIEW, Pair, REMINDER, assert_refusal, envelope};
use crate::support::Receiver;

fn mcp() -> Value {
    json!({ "message_protocol": "mcp" })
}

fn request(method: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": {} })
}

/// Issues the session `s1` at `/`, and none elsewhere.
async fn with_sessions() -> Receiver {
    Receiver::start(|request| async move {
        let agreed = Json(json!({ "jsonrpc": "2.0", "id": 1, "result": { "protocolVersion": "2025-06-18" } }));
        match request.json()["method"].as_str().unwrap() {
            "initialize" if request.uri == "/" => ([("mcp-session-id", "s1")], agreed).into_response(),
            "notifications/initialized" | "notifications/cancelled" => StatusCode::ACCEPTED.into_response(),
            "priced" if !request.headers.contains_key("x-payment") => StatusCode::PAYMENT_REQUIRED.into_response(),
            "forgotten" => StatusCode::NOT_FOUND.into_response(),
            _ => agreed.into_response(),
        }
    })
    .await
}

#[tokio::test]
async fn a_session_serves_only_its_opener_and_outlasts_a_restart() {
    let receiver = with_sessions().await;
    let mut pair = Pair::new(&receiver, mcp()).await;
    let opened = pair.call(request("initialize")).await.expect(200);
    assert_eq!((&opened["mcp_session_id"], &opened["review_reminder"]), (&json!("s1"), &json!(NO_REVIEW)));
    pair.server.restart().await;
    let listed = pair.call(request("tools/list")).header("mcp-session-id", "s1").await.expect(200);
    assert_eq!(listed["review_reminder"], REMINDER);

    let other = pair.server.register("other", json!({})).await;
    let borrowed = pair.server.call(&other, "receiver", request("tools/list")).header("mcp-session-id", "s1");
    assert_refusal(&borrowed.await.expect(403), "unknown_session");
    assert_refusal(&pair.call(request("ping")).header("mcp-session-id", "s2").await.expect(403), "unknown_session");
    pair.server.call(&other, "receiver", request("tools/list")).await.expect(200);
    let stale = pair.call(request("forgotten")).header("mcp-session-id", "s1").await.expect(200);
    assert_eq!(stale["status_code"], 404);

    let seen = receiver.requests();
    let sessions: Vec<_> = seen.iter().map(|request| request.headers.contains_key("mcp-session-id")).collect();
    assert_eq!(sessions, [false, true, true, false, true]);
    assert_eq!(seen[0].headers["accept"], "application/json, text/event-stream");
    assert_eq!(seen[1].json(), json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    for request in &seen[1..3] {
        assert_eq!(["mcp-session-id", "mcp-protocol-version"].map(|name| &request.headers[name]), ["s1", "2025-06-18"]);
    }
}

#[tokio::test]
async fn a_wallets_handshake_does_not_use_up_its_call_ref() {
    let receiver = with_sessions().await;
    let pair = Pair::new(&receiver, mcp()).await;
    let priced = pair.call(request("priced")).await.expect(402);
    let path = format!("/pay/receiver?call_ref={}", priced["transaction_id"].as_str().unwrap());
    let send = |method| pair.server.post(&path, &request(method)).anonymous();
    assert_eq!(send("initialize").await.headers["mcp-session-id"], "s1");
    send("priced").header("mcp-session-id", "s1").header("x-payment", "proof").await.expect(200);
}

#[tokio::test]
async fn no_session_is_invented_and_a_notification_needs_no_review() {
    let receiver = with_sessions().await;
    let pair = Pair::new(&receiver, json!({ "message_protocol": "mcp", "endpoint_url": receiver.url("/none") })).await;
    assert_eq!(pair.call(request("initialize")).await.expect(200).get("mcp_session_id"), None);
    let told = pair.call(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled" })).await.expect(200);
    assert_eq!((&told["status_code"], &told["review_reminder"]), (&json!(202), &json!(NO_REVIEW)));
    assert!(receiver.requests().iter().all(|request| !request.headers.contains_key("mcp-session-id")));
    assert_refusal(&pair.call(envelope(json!({}))).await.expect(422), "invalid_field");
}

#[tokio::test]
async fn an_event_stream_gives_the_matching_answer_though_it_stays_open() {
    const EVENTS: &str = ": ping\r\n\r\nid: 0\r\ndata:\r\n\r\n\
        data: {\"method\":\"notifications/progress\"}\r\n\r\n\
        data: {\"id\":1,\"method\":\"roots/list\"}\r\n\r\n\
        data: {\"id\":\"1\",\"result\":\"another's\"}\r\n\r\n\
        event: message\r\ndata: {\"id\":1,\r\ndata: \"result\":\"café\"}\r\n\r\n";
    let receiver = Receiver::start(|request| async move {
        let bytes = stream::iter(EVENTS.as_bytes().chunks(1)).map(Ok::<_, Infallible>);
        let held_open = stream::pending().take(usize::from(request.json()["id"] == 1));
        ([("content-type", "text/event-stream; charset=utf-8")], Body::from_stream(bytes.chain(held_open)))
    })
    .await;
    let pair = Pair::new(&receiver, mcp()).await;
    assert_eq!(pair.call(request("tools/list")).await.expect(200)["body"], json!({ "id": 1, "result": "café" }));
    let unanswered = pair.call(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" })).await.expect(502);
    assert_eq!(unanswered["body"]["error"], "http_interrupted");
}

#[tokio::test]
async fn a_message_that_names_its_revision_is_mirrored_in_headers() {
    let receiver = Receiver::ok().await;
    let pair = Pair::new(&receiver, mcp()).await;
    for (name, mirrored) in [("add", "add"), ("é", "=?base64?w6k=?=")] {
        let mut message = request("tools/call");
        message["params"] =
            json!({ "name": name, "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } });
        pair.call(message).await.expect(200);
        let headers = receiver.requests().pop().unwrap().headers;
        let seen = ["mcp-protocol-version", "mcp-method", "mcp-name"].map(|name| &headers[name]);
        assert_eq!(seen, ["2026-07-28", "tools/call", mirrored]);
    }
}
