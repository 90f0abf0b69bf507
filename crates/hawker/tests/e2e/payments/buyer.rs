//! What the tests of buying share.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};

use super::{Market, PRICE};
use crate::api::{chain, node};
use crate::registry::merged;
use crate::support::{Builder, Receiver, Server, decode_header, eventually};

impl Market {
    /// A server whose flows pay from the buyer's account.
    pub fn buying_server(&self) -> Builder {
        self.server().env("HAWKER_WALLET_KEY", &self.buyer.key)
    }

    /// The body of a version 1 402 for `PRICE`, with `changes`.
    pub fn terms(&self, changes: Value) -> Value {
        let terms = json!({
            "scheme": "exact",
            "network": "base-sepolia",
            "asset": "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
            "maxAmountRequired": PRICE.to_string(),
            "payTo": self.payout.address,
            "maxTimeoutSeconds": 300,
        });
        json!({ "x402Version": 1, "accepts": [merged(terms, changes)] })
    }
}

/// A seller that never settles. It asks for `terms`, and gives `answer` the payment and the count of earlier ones.
pub async fn scripted_seller(
    terms: Value,
    answer: impl Fn(&str, usize) -> Response + Send + Sync + 'static,
) -> Receiver {
    let count = std::sync::atomic::AtomicUsize::new(0);
    Receiver::start(move |request| {
        std::future::ready(match request.headers.get("x-payment") {
            Some(proof) => answer(proof.to_str().unwrap(), count.fetch_add(1, std::sync::atomic::Ordering::Relaxed)),
            None => (StatusCode::PAYMENT_REQUIRED, Json(terms.clone())).into_response(),
        })
    })
    .await
}

/// The payments that reached a scripted seller.
pub fn payments_to(seller: &Receiver) -> Vec<Value> {
    seller.requests().iter().filter_map(|request| request.headers.get("x-payment").map(decode_header)).collect()
}

/// A flow `buyer` of one node, whose `fields` stand beside its `params`.
pub fn buyer_flow(kind: &str, params: Value, fields: Value) -> Value {
    chain("buyer", "input", [merged(node("buy", kind, params), fields)])
}

impl Server {
    /// Saves a flow and runs it as a draft.
    pub async fn run_draft(&self, flow: &Value) -> Value {
        self.post(&format!("{}/run", self.save(flow).await), &json!({ "input": { "n": 1 } })).await.json
    }

    /// Oldest first.
    pub async fn purchases(&self) -> Vec<Value> {
        let listed = self.get("/api/payments?direction=purchase").await.expect(200);
        listed["payments"].as_array().unwrap().iter().rev().cloned().collect()
    }

    /// Waits until the only purchase is in this state.
    pub async fn purchase_becomes(&self, state: &str) -> Value {
        let only = async || match self.purchases().await.as_slice() {
            [] => None,
            [only] => (only["state"] == state).then(|| only.clone()),
            many => panic!("more than one purchase: {many:?}"),
        };
        eventually(&format!("a purchase that is {state}"), only).await
    }
}

#[track_caller]
pub fn assert_fails(run: &Value, code: &str, cause: &str) {
    assert_eq!(run["error"]["code"], code, "{run}");
    assert!(run["error"]["message"].as_str().unwrap().contains(cause), "expected `{cause}`: {run}");
}
