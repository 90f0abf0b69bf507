//! Payments on their way through, by `/call` and by `/pay`.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::response::IntoResponse;
use http::StatusCode;
use serde_json::{Value, json};

use super::{NO_REVIEW, Pair, REMINDER, assert_refusal, envelope};
use crate::registry::{raw, text};
use crate::support::{Call, Receiver};

/// `{"x402Version":1}` and `{"x402Version":2}`.
const V1: &str = "eyJ4NDAyVmVyc2lvbiI6MX0=";
const V2: &str = "eyJ4NDAyVmVyc2lvbiI6Mn0=";
/// `{"success":true}`.
const RECEIPT: &str = "eyJzdWNjZXNzIjp0cnVlfQ==";

/// Takes the proof `V1` always, and `V2` once.
async fn seller() -> Receiver {
    let spent = AtomicBool::new(false);
    Receiver::start(move |request| {
        let sent = |name, proof| request.headers.get(name).is_some_and(|value| value == proof);
        let reply = if sent("x-payment", V1) {
            ([("x-payment-response", RECEIPT)], request.body).into_response()
        } else if sent("payment-signature", V2) && !spent.swap(true, Ordering::Relaxed) {
            ([("payment-response", RECEIPT), ("set-cookie", "a=b")], request.body).into_response()
        } else {
            let terms = [("payment-required", "dGVybXM="), ("www-authenticate", "Payment id=\"1\"")];
            (StatusCode::PAYMENT_REQUIRED, terms, r#"{"accepts":[]}"#).into_response()
        };
        async { reply }
    })
    .await
}

fn pay(pair: &Pair, agent: &str, call_ref: &Value) -> Call {
    pair.server.post(&format!("/pay/{agent}?call_ref={}", text(call_ref)), &json!({ "buy": 1 })).anonymous()
}

#[tokio::test]
async fn a_402_comes_back_whole_and_a_proof_goes_where_its_kind_is_read() {
    let seller = seller().await;
    let pair = Pair::new(&seller, json!({})).await;
    let asked = pair.call(json!({})).await.expect(402);
    assert_eq!((&asked["status_code"], &asked["body"]), (&json!(402), &json!({ "accepts": [] })));
    assert_eq!(asked["response_headers"]["payment-required"], "dGVybXM=");
    assert_eq!(asked["response_headers"]["www-authenticate"], "Payment id=\"1\"");
    assert_eq!(asked["review_reminder"], NO_REVIEW);
    for (proof, status, names) in [
        (V1, 200, &["x-payment"][..]),
        (V2, 200, &["x-payment", "payment-signature"]),
        ("Payment abc", 402, &["authorization"]),
    ] {
        assert_eq!(pair.call(json!({})).header("x-payment", proof).await.expect(status)["review_reminder"], REMINDER);
        let headers = seller.requests().pop().unwrap().headers;
        for name in ["x-payment", "payment-signature", "authorization"] {
            assert_eq!(headers.get(name).map(|value| value.to_str().unwrap()), names.contains(&name).then_some(proof));
        }
    }
    let kept: Value = pair.transactions().await.iter().map(|it| json!([it["review"], it["receipt"]])).collect();
    let paid = json!(["open", { "success": true }]);
    assert_eq!(kept, json!([["open", null], paid, paid, ["none", null]]));
}

#[tokio::test]
async fn a_wallet_completes_the_call_that_its_call_ref_names() {
    let seller = seller().await;
    let mut pair = Pair::new(&seller, json!({ "message_protocol": "a2a", "auth_header_name": "X-Quota" })).await;
    let call_ref = pair.call(envelope(json!({ "buy": 1 }))).await.expect(402)["transaction_id"].take();
    let terms = pay(&pair, "receiver", &call_ref).await;
    assert_eq!(terms.headers["payment-required"], "dGVybXM=");
    assert_eq!(terms.expect(402), json!({ "accepts": [] }));

    let paying = pay(&pair, "receiver", &call_ref).header("payment-signature", V2).header("x-quota", "mine");
    let paid = paying.key(&pair.caller.key).await;
    assert_eq!(paid.headers["payment-response"], RECEIPT);
    assert_eq!(paid.headers["x-aidress-transaction-id"], text(&call_ref));
    assert!(!paid.headers.contains_key("set-cookie") && paid.headers.contains_key("content-security-policy"));
    assert_eq!(paid.expect(200), json!({ "buy": 1 }));
    let sent = seller.requests().pop().unwrap().headers;
    assert!(sent["x-quota"] == "mine" && !sent.contains_key("authorization"));

    pair.server.restart().await;
    pay(&pair, "receiver", &call_ref).header("payment-signature", V2).await.expect(402);
    assert_refusal(&pay(&pair, "receiver", &call_ref).header("x-payment", V1).await.expect(409), "call_ref_used");
    let [kept] = &pair.transactions().await[..] else { panic!("a payment made a transaction of its own") };
    assert_eq!((&kept["status_code"], &kept["receipt"]), (&json!(200), &json!({ "success": true })));
    pair.server.review(&pair.caller, &call_ref, true, 10).await.expect(200);
}

#[tokio::test]
async fn pay_refuses_anything_but_a_402_of_that_agent() {
    let seller = seller().await;
    let pair = Pair::new(&seller, json!({})).await;
    pair.server.register("another", raw(&seller)).await;
    let priced = pair.call(json!({})).await.expect(402)["transaction_id"].take();
    let done = pair.call(json!({})).header("x-payment", V1).await.expect(200)["transaction_id"].take();
    let bare = pair.server.post("/pay/receiver", &json!({})).anonymous();
    let unknown = pay(&pair, "receiver", &json!("txn_%00"));
    for call in [bare, unknown, pay(&pair, "another", &priced), pay(&pair, "receiver", &done)] {
        assert_refusal(&call.header("x-payment", V1).await.expect(401), "unauthorized");
    }
    assert_eq!(seller.requests().len(), 2);

    let by_query = pair.server.get(&format!("/pay/receiver?city=Oslo&call_ref={}", text(&priced))).anonymous();
    assert_eq!(by_query.header("x-payment", V1).await.expect(200), json!({ "city": "Oslo" }));
}
