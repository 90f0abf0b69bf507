//! The peers among themselves, so that a fault of theirs is not taken for Hawker's.

use hawker_egress::Client;
use http::Method;
use serde_json::json;

use super::{FUNDS, Market, PRICE};
use crate::support::{Call, Fault, Step, Version, decode_header};

#[tokio::test]
async fn the_official_buyer_pays_the_official_seller() {
    let Market { chain, facilitator, buyer, .. } = Market::open().await;
    let seller = chain.seller(PRICE, &facilitator).await;

    let reply = chain.buy(&buyer, Version::V2, &seller.url("/paid"), &json!({ "n": 1 })).await;

    assert_eq!(reply.expect(200), json!({ "delivered": true, "received": { "n": 1 } }));
    assert_eq!(seller.deliveries().await, [json!({ "n": 1 })]);
    assert_eq!((chain.balance(&buyer).await, chain.balance(&seller.account).await), (FUNDS - PRICE, PRICE));
    assert_eq!((facilitator.calls(Step::Verify), facilitator.calls(Step::Settle)), (1, 1));
}

#[tokio::test]
async fn the_proxy_goes_wrong_before_or_after_the_money_moves() {
    let market = Market::open().await;
    let facilitator = &market.facilitator;
    let requirements = json!({
        "scheme": "exact", "network": "base-sepolia", "maxAmountRequired": PRICE.to_string(), "maxTimeoutSeconds": 600,
        "resource": "http://127.0.0.1/", "description": "", "payTo": market.payout.address,
        "asset": "0x036CbD53842c5426634e7929541eC2318f3dCF7e", "extra": { "name": "USDC", "version": "2" },
    });
    let settlement = async || {
        let header = market.chain.sign(&market.buyer, &json!({ "x402Version": 1, "accepts": [requirements] })).await;
        let body = json!({ "paymentPayload": decode_header(header), "paymentRequirements": requirements });
        Call::new(&Client::trusted(), Method::POST, &format!("{}/settle", facilitator.url())).json(&body)
    };

    let call = settlement().await;
    for (fault, status, moved) in
        [(Fault::LoseBefore, 504, 0), (Fault::Refuse("no"), 200, 0), (Fault::LoseAfter, 504, PRICE)]
    {
        facilitator.next(Step::Settle, fault);
        call.clone().await.expect(status);
        market.assert_moved(moved).await;
    }
    assert_eq!(call.await.json["success"], false);

    for (fault, while_held, after) in [(Fault::HoldBefore, PRICE, 2 * PRICE), (Fault::HoldAfter, 3 * PRICE, 3 * PRICE)]
    {
        facilitator.next(Step::Settle, fault);
        let held = tokio::spawn(settlement().await.into_future());
        facilitator.wait_held(1).await;
        market.assert_moved(while_held).await;
        facilitator.release();
        assert_eq!(held.await.unwrap().expect(200)["success"], true);
        market.assert_moved(after).await;
    }
}
