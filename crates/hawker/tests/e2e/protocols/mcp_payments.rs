//! Paying for a tool, on the local chain.

use serde_json::{Value, json};

use super::mcp_clients::Peer;
use crate::api::{chain, transform};
use crate::payments::{Market, PRICE};
use crate::registry::text;
use crate::support::{Call, Fault, Server, Step, Version, decode_header};

async fn open() -> (Market, Server) {
    let market = Market::open().await;
    let server = market.server().start().await;
    market.sell(&server, &chain("double", "input", [transform("{ twice: number(in.n) * 2 }")])).await;
    (market, server)
}

fn paid(server: &Server, n: Value, payment: &Value) -> Call {
    let params = json!({ "name": "run_double", "arguments": { "n": n }, "_meta": { "x402/payment": payment } });
    server.mcp("tools/call", params).anonymous()
}

#[tokio::test]
async fn each_official_client_gets_the_terms_pays_and_gets_a_receipt() {
    let (market, server) = open().await;
    let listed = server.mcp("tools/list", json!({})).anonymous().tools().await.pop().unwrap();
    assert!(text(&listed["description"]).contains("Costs 0.01 USDC"), "{listed}");
    for (sales, peer) in [(1, Peer::Python), (2, Peer::TypeScript)] {
        let mut call = json!({ "name": "run_double", "arguments": { "n": 21 } });
        let unpaid = peer.drive(&server, "", json!([call])).await["results"][0].take();
        let terms = &unpaid["structuredContent"];
        assert_eq!((&unpaid["isError"], text(&terms["resource"]["url"])), (&json!(true), "mcp://tool/run_double"));
        assert_eq!(text(&unpaid["content"][0]["text"]).parse::<Value>().unwrap(), *terms);

        call["_meta"] = json!({ "x402/payment": decode_header(market.chain.sign(&market.buyer, terms).await) });
        let result = peer.drive(&server, "", json!([call])).await["results"][0].take();
        assert_eq!(result["structuredContent"], json!({ "twice": 42 }));
        let receipt = &result["_meta"]["x402/payment-response"];
        assert_eq!((&receipt["success"], text(&receipt["payer"])), (&json!(true), &*market.buyer.address));
        assert_eq!(text(&receipt["transaction"]).len(), 66);
        market.assert_moved(sales * PRICE).await;
    }
    assert_eq!(server.tool("run_double", json!({ "n": 1 })).gives().await["twice"], 2, "the owner pays nothing");
}

#[tokio::test]
async fn one_payment_sent_over_http_and_mcp_at_once_buys_one_run() {
    let (market, server) = open().await;
    for (sales, version) in [(1, Version::V2), (2, Version::V1)] {
        let header = market.sign(&server, "/api/agents/double/run", version).await;
        let over_http = server.post("/api/agents/double/run", &json!({ "input": { "n": 2 } })).anonymous();
        let in_header = server.tool("run_double", json!({ "n": 2 })).anonymous().header(version.header(), &header);
        let (run, result, again) = tokio::join!(
            over_http.header(version.header(), &header).into_future(),
            paid(&server, json!(2), &decode_header(&header)).tool_result(false),
            in_header.tool_result(false),
        );
        assert_eq!(result, again);
        assert_eq!(run.expect(200)["runId"], result["_meta"]["hawker/runId"]);
        let other_input = paid(&server, json!(3), &decode_header(&header)).fails().await;
        assert_eq!(other_input["error"]["code"], "payment_already_used");
        assert_eq!(server.runs("").await.len() as u64, sales);
        market.assert_moved(sales * PRICE).await;
    }
}

#[tokio::test]
async fn a_bad_payment_or_a_failed_run_costs_nothing() {
    let (market, server) = open().await;
    let mut terms = server.tool("run_double", json!({})).anonymous().fails().await;
    let payment = decode_header(market.chain.sign(&market.buyer, &terms).await);
    let failed = paid(&server, json!("many"), &payment).tool_result(true).await;
    assert_eq!(failed["structuredContent"]["status"], "error");
    assert_eq!(failed["_meta"].get("x402/payment-response"), None);

    assert_eq!(paid(&server, json!(1), &json!("money")).fails().await["error"]["code"], "bad_payment");
    market.facilitator.next(Step::Settle, Fault::Refuse("insufficient_funds"));
    let unsettled =
        paid(&server, json!(1), &decode_header(market.chain.sign(&market.buyer, &terms).await)).fails().await;
    assert_eq!((&unsettled["accepts"], unsettled.get("twice")), (&terms["accepts"], None), "{unsettled}");
    terms["accepts"][0]["amount"] = "1".into();
    let refused = paid(&server, json!(1), &decode_header(market.chain.sign(&market.buyer, &terms).await)).fails().await;
    assert!(text(&refused["error"]).contains("the price is 0.01"), "{refused}");
    assert_eq!(refused["accepts"][0]["amount"], PRICE.to_string());
    market.assert_moved(0).await;
}
