//! Where an agent's price is published.

use serde_json::{Value, json};

use super::{Market, PRICE};
use crate::api::{chain, public};
use crate::support::{Server, Version};

/// A server with an agent of each kind, named for it.
async fn shop(market: &Market) -> Server {
    let server = market.server().start().await;
    server.launch(&chain("free", "input", []), &public()).await;
    server.launch(&chain("hook", "webhook", []), &market.priced()).await;
    for (slug, setting, value) in [
        ("preview", "mode", json!("preview")),
        ("private", "public", json!(false)),
        ("sold", "priceUsdc", json!(0.01)),
        ("tiny", "priceUsdc", json!(0.000001)),
    ] {
        let mut settings = market.priced();
        settings[setting] = value;
        server.launch(&chain(slug, "input", []), &settings).await;
    }
    server
}

#[tokio::test]
async fn the_published_terms_are_those_of_the_402_and_buy_a_call() {
    let market = Market::open().await;
    let server = shop(&market).await;
    let call = server.post("/api/agents/sold/run", &json!({})).anonymous();

    let published = server.get("/api/agents/sold/.well-known/x402").anonymous().await.expect(200);
    let mut asked = call.clone().await.terms(Version::V2);
    asked.as_object_mut().unwrap().remove("error");
    assert_eq!(published, asked);
    assert_eq!(server.get("/.well-known/x402").anonymous().await.expect(200)["items"][0], published);

    let payment = market.chain.sign(&market.buyer, &published).await;
    call.header(Version::V2.header(), &payment).await.expect(200);
    market.assert_moved(PRICE).await;
}

#[tokio::test]
async fn only_what_a_stranger_can_buy_is_listed() {
    let market = Market::open().await;
    let server = shop(&market).await;
    let read = async |path: &str| server.get(path).anonymous().await;
    let url = |slug: &str| format!("{}/api/agents/{slug}/run", server.url);

    let all = read("/.well-known/x402").await.expect(200);
    assert_eq!((&all["version"], &all["resources"]), (&json!(1), &json!([url("sold"), url("tiny")])));
    assert_eq!(all["items"][1]["accepts"][0]["amount"], "1");
    assert_eq!(read("/.well-known/x402?limit=2").await.expect(200)["nextCursor"], "sold");
    assert_eq!(read("/.well-known/x402?cursor=sold").await.expect(200)["resources"], json!([url("tiny")]));

    for slug in ["free", "preview"] {
        let terms = read(&format!("/api/agents/{slug}/.well-known/x402")).await.expect(200);
        assert_eq!(terms, json!({ "x402Version": 2, "accepts": [] }));
    }
    let unknown = read("/api/agents/unknown/.well-known/x402").await.expect(404);
    assert_eq!(read("/api/agents/private/.well-known/x402").await.expect(404), unknown);

    server.delete("/api/agents/sold").await.expect(204);
    assert_eq!(read("/.well-known/x402").await.expect(200)["resources"], json!([url("tiny")]));
}

#[tokio::test]
async fn the_catalog_and_the_command_line_show_prices() {
    let market = Market::open().await;
    let server = shop(&market).await;

    let catalog = server.get("/api/catalog").anonymous().await.expect(200);
    let entry = |agent: &Value| json!([agent["slug"], agent["priceUsdc"], agent["paymentState"]]);
    let expected = json!([
        ["free", 0, "free"],
        ["hook", 0.01, "payment-enabled"],
        ["preview", 0.01, "preview"],
        ["sold", 0.01, "payment-enabled"],
        ["tiny", 0.000001, "payment-enabled"],
    ]);
    assert_eq!(catalog["agents"].as_array().unwrap().iter().map(entry).collect::<Value>(), expected);
    assert_eq!(server.get("/api/agents/private").await.expect(200)["agent"]["paymentState"], "payment-enabled");

    server.folder().hawker(["agents"]).await.success().prints("0.01 USDC once live").prints("0.000001 USDC");
    server.folder().hawker(["agents", "show", "sold"]).await.success().prints(&market.payout.address);
}

#[tokio::test]
async fn the_banner_shows_the_price_and_a_call_that_is_free_for_the_owner() {
    let market = Market::open().await;
    let mut flow = chain("sold", "input", []);
    flow["launch"] = market.priced();
    let mut server = market.server().file("sold.json", flow.to_string()).arg("sold.json").start().await;

    let curl = server.process.line_after("  curl ").await.unwrap();
    assert!(curl.contains("Authorization: Bearer"), "{curl}");
    assert!(server.process.stdout().contains("public  0.01 USDC"), "{}", server.process.stdout());
}
