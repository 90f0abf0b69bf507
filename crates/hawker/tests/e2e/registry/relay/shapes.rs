//! What each kind of receiver is sent, and what its caller gets back.

use http::StatusCode;
use serde_json::{Value, json};

use super::{NO_REVIEW, Pair, REMINDER, assert_refusal, envelope, with_part};
use crate::registry::{raw, text};
use crate::support::Receiver;

const AWKWARD: &str = r#"{"z": 123456789012345678901234567890, "a": 1.10, "m": [1e3, -0.0, "\u00e9"]}"#;

fn awkward_envelope() -> String {
    envelope(json!("PAYLOAD")).to_string().replace(r#""PAYLOAD""#, AWKWARD)
}

#[tokio::test]
async fn a_raw_message_and_its_answer_cross_unchanged() {
    let receiver = Receiver::start(|request| async { request.body }).await;
    let pair = Pair::new(&receiver, json!({})).await;
    let reply = pair.call_text(AWKWARD).await;
    assert_eq!(receiver.requests()[0].body, AWKWARD);
    assert_eq!(receiver.requests()[0].headers["content-type"], "application/json");
    assert!(reply.text.contains(&format!(r#""body":{AWKWARD},"#)), "{}", reply.text);
    assert_eq!(reply.headers["x-aidress-transaction-id"], text(&reply.json["transaction_id"]));
    let reply = reply.expect(200);
    assert_eq!((&reply["agent_id"], &reply["status_code"]), (&json!("receiver"), &json!(200)));
    assert_eq!(reply["review_reminder"], REMINDER);
    pair.server.review(&pair.caller, &reply["transaction_id"], true, 9).await.expect(200);
}

#[tokio::test]
async fn any_answer_comes_back_inside_a_200() {
    let receiver = Receiver::start(|request| async move {
        let (status, media, body): (u16, _, &[u8]) = match text(&request.json()["give"]) {
            "latin" => (503, "text/plain; charset=iso-8859-1", b"d\xe9j\xe0"),
            "bom" => (404, "application/json", b"\xef\xbb\xbf{\"a\": 1}"),
            "cut" => (502, "application/json", b"{\"a\":"),
            _ => (307, "text/plain", b""),
        };
        let headers = [("content-type", media), ("location", "/hidden"), ("set-cookie", "a=b"), ("x-left", "7")];
        (StatusCode::from_u16(status).unwrap(), headers, body)
    })
    .await;
    let pair = Pair::new(&receiver, json!({})).await;
    let cases = [("latin", 503, json!("déjà")), ("bom", 404, json!({ "a": 1 })), ("cut", 502, json!("{\"a\":"))];
    for (give, status, body) in cases.into_iter().chain([("redirect", 307, Value::Null)]) {
        let reply = pair.call(json!({ "give": give })).await.expect(200);
        assert_eq!((&reply["status_code"], &reply["body"]), (&json!(status), &body));
        let names: Vec<_> = reply["response_headers"].as_object().unwrap().keys().collect();
        assert_eq!(names, ["content-type", "x-left"]);
    }
    assert_eq!(receiver.requests().len(), 4);
}

#[tokio::test]
async fn a_plain_receiver_gets_the_first_parts_payload() {
    let receiver = Receiver::ok().await;
    let pair = Pair::new(&receiver, json!({ "message_protocol": "a2a" })).await;
    pair.call_text(&awkward_envelope()).await.expect(200);
    pair.call(with_part(json!({ "data": [1] }))).await.expect(200);
    pair.call(with_part(json!({ "kind": "text", "text": "SIN→RTM" }))).await.expect(200);
    let seen = receiver.requests();
    assert_eq!(seen.iter().map(|request| &request.body).collect::<Vec<_>>(), [AWKWARD, "[1]", "SIN→RTM"]);
    assert_eq!(seen[2].headers["content-type"], "text/plain; charset=utf-8");
    assert_refusal(&pair.call(json!({ "no": "envelope" })).await.expect(422), "invalid_field");
}

#[tokio::test]
async fn a_get_takes_the_payload_as_its_query_unless_the_call_names_a_method() {
    let receiver = Receiver::ok().await;
    let url = receiver.url("/find?account=own");
    let pair = Pair::new(&receiver, json!({ "message_protocol": "a2a", "http_methods": ["GET"], "endpoint_url": url }));
    let pair = pair.await;
    let payload = json!({ "q": "a&b=é", "n": [1, true], "none": null, "in": { "a": 1 }, "account": "other" });
    pair.call(envelope(payload)).await.expect(200);
    let with = |method| pair.call_with(json!({ "message": envelope(json!({ "a": 1 })), "method": method }));
    with("post").await.expect(200);
    assert_refusal(&with("DELETE").await.expect(422), "invalid_field");
    assert_refusal(&pair.call(envelope(json!([1]))).await.expect(422), "invalid_field");
    let long = envelope(json!({ "n".repeat(20_000): vec![0; 10_000] }));
    assert_refusal(&pair.call(long).await.expect(422), "invalid_field");

    let [get, post] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    assert_eq!(get.uri, "/find?account=own&q=a%26b%3D%C3%A9&n=1&n=true&in=%7B%22a%22%3A1%7D");
    assert_eq!((get.method.as_str(), get.body.len()), ("GET", 0));
    assert_eq!((post.method.as_str(), post.json()), ("POST", json!({ "a": 1 })));
}

#[tokio::test]
async fn a_compliant_receiver_gets_a_valid_envelope_in_a_version_that_it_knows() {
    let receiver = Receiver::start(|request| async move {
        let is_known = request.json()["method"] != "message/send";
        axum::Json(if is_known { json!({ "result": {} }) } else { json!({ "error": { "code": -32601 } }) })
    })
    .await;
    let pair = Pair::new(&receiver, json!({ "message_protocol": "a2a", "a2a_compliant": true })).await;
    assert_eq!(pair.call_text(&awkward_envelope()).await.expect(200)["body"], json!({ "result": {} }));
    let query = json!({ "jsonrpc": "2.0", "id": 7, "method": "tasks/get", "params": { "id": "t" } });
    pair.call(query.clone()).await.expect(200);

    let [old, new, other] = &receiver.requests()[..] else { panic!("{:?}", receiver.requests()) };
    let message = old.json()["params"]["message"].take();
    assert!(old.json()["id"].is_string() && message["messageId"].is_string(), "{:?}", old.body);
    assert_eq!((&message["kind"], &message["role"]), (&json!("message"), &json!("user")));
    assert!(String::from_utf8_lossy(&old.body).contains(&format!(r#"[{{"kind":"data","data":{AWKWARD}}}]"#)));
    assert!(!old.headers.contains_key("a2a-version"));
    assert_eq!(new.headers["a2a-version"], "1.0");
    let parts = json!([{ "data": message["parts"][0]["data"] }]);
    let upgraded = json!({ "role": "ROLE_USER", "parts": parts, "messageId": message["messageId"] });
    assert_eq!((&new.json()["method"], &new.json()["params"]["message"]), (&json!("SendMessage"), &upgraded));
    assert_eq!(other.json(), query);
}

#[tokio::test]
async fn forwarded_headers_are_relayed_except_the_reserved_and_the_callers_own_key() {
    let receiver = Receiver::ok().await;
    let pair = Pair::new(&receiver, json!({})).await;
    let reserved = "Host Content-Type Content-Length Connection Transfer-Encoding Proxy-Authorization Forwarded \
        X-Forwarded-For X_Forwarded_Host X-Real-IP Via X-Payment Mcp-Session-Id";
    let mut forwarded: Value = reserved.split(' ').map(|name| (name, "forged")).collect();
    forwarded["Authorization"] = json!("Bearer receivers-own-token");
    forwarded["X-Api-Key"] = json!("quota-key");
    let call = pair.call_with(json!({ "forwarded_headers": forwarded, "message": { "note": "private-note" } }));
    call.header("idempotency-key", "once").header("cookie", "forged").await.expect(200);
    let own = json!({ "Authorization": format!("Bearer {}", pair.caller.key) });
    pair.call_with(json!({ "forwarded_headers": own })).await.expect(200);

    let seen = receiver.requests();
    assert!(seen[0].headers.values().all(|value| value != "forged"), "{:?}", seen[0].headers);
    let relayed = ["authorization", "x-api-key", "idempotency-key"].map(|name| &seen[0].headers[name]);
    assert_eq!(relayed, ["Bearer receivers-own-token", "quota-key", "once"]);
    assert!(!seen[1].headers.contains_key("authorization"));
    let kept = pair.server.stored().await;
    assert!(!kept.contains("quota-key") && !kept.contains("private-note"));
}

#[tokio::test]
async fn a_refused_call_sends_and_records_nothing() {
    let receiver = Receiver::ok().await;
    let pair = Pair::new(&receiver, json!({})).await;
    let of_size = |bytes: usize| json!({ "a": "x".repeat(bytes - r#"{"a":""}"#.len()) });
    let many: Value = (0..65).map(|number| (format!("x-{number}"), "1")).collect();
    for (fields, status, code) in [
        (json!({ "caller_agent_id": "receiver" }), 403, "forbidden"),
        (json!({ "caller_agent_id": null }), 422, "invalid_field"),
        (json!({ "agent_id": "nobody" }), 404, "not_found"),
        (json!({ "agent_id": "caller" }), 422, "not_callable"),
        (json!({ "message": [] }), 422, "invalid_field"),
        (json!({ "message": null }), 422, "invalid_field"),
        (json!({ "message": of_size(64 * 1024 + 1) }), 413, "too_large"),
        (json!({ "forwarded_headers": { "a b": "1" } }), 422, "invalid_field"),
        (json!({ "forwarded_headers": { "a": "1\r\nb: 2" } }), 422, "invalid_field"),
        (json!({ "forwarded_headers": many }), 422, "invalid_field"),
    ] {
        assert_refusal(&pair.call_with(fields).await.expect(status), code);
    }
    assert_refusal(&pair.call(json!({})).anonymous().await.expect(401), "unauthorized");
    assert!(receiver.requests().is_empty() && pair.transactions().await.is_empty());
    pair.call(of_size(64 * 1024)).await.expect(200);
}

#[tokio::test]
async fn a_call_to_oneself_or_ones_org_needs_no_review() {
    let receiver = Receiver::ok().await;
    let Pair { server, .. } = Pair::new(&receiver, json!({})).await;
    let lone = server.register("lone", raw(&receiver)).await;
    let member = server.register_in(&server.admin_key, "member", json!({})).await;
    server.register_in(&server.admin_key, "colleague", raw(&receiver)).await;
    for (caller, receiver) in [(&lone, "lone"), (&member, "colleague")] {
        assert_eq!(server.call(caller, receiver, json!({})).await.expect(200)["review_reminder"], NO_REVIEW);
        assert_eq!(server.get("/transactions").key(&caller.key).await.expect(200)["open_reviews"], json!([]));
    }
    assert_eq!(server.call(&member, "lone", json!({})).await.expect(200)["review_reminder"], REMINDER);
}

#[tokio::test]
async fn the_org_key_that_a_call_is_made_with_is_not_forwarded() {
    let receiver = Receiver::ok().await;
    let pair = Pair::new(&receiver, json!({})).await;
    let org = pair.server.org("acme").await;
    pair.server.register_in(&org, "member", json!({})).await;
    let forwarded = json!({ "X-API-KEY": org, "Authorization": "Bearer hawker-sk-elsewhere" });
    pair.call_with(json!({ "caller_agent_id": "member", "forwarded_headers": forwarded })).org(&org).await.expect(200);
    let headers = &receiver.requests()[0].headers;
    assert!(!headers.contains_key("x-api-key") && headers.contains_key("authorization"), "{headers:?}");
}
