use axum::response::IntoResponse;
use http::StatusCode;
use serde_json::{Value, json};

use super::{ids, merged, raw};
use crate::api::{chain, public};
use crate::support::{Receiver, Server};

#[tokio::test]
async fn the_trust_object_shows_the_profile_but_no_endpoint_or_email() {
    let receiver = Receiver::ok().await;
    let server = Server::reaching(&receiver).await;
    let shown = json!({
        "capabilities": [{ "name": "貨物", "weight": 3 }], "message_protocol": "mcp", "signup_help": "Ask <b>Zoë</b>",
        "payload_schema": { "currency": "USD" }, "auth_header_name": "X-Api-Key",
    });
    let routing = json!({
        "protocol": "REST", "accepted_terms_format": "JSON", "price_schedule": [{ "task": "book", "price": 0.01 }],
        "payment_network": "eip155:8453", "payment_pay_to": "0xaa", "payment_asset": "0xbb",
    });
    let rest = json!({ "endpoint_url": receiver.url("/hidden"), "settlement_rail": "x402" });
    server.register("ship", merged(merged(shown.clone(), routing.clone()), rest)).await;

    let trust = server.post("/verify", &json!({ "agent_id": "ship" })).anonymous().await.expect(200);
    let added = json!({ "settlement_rail": ["x402"], "pay_via": format!("{}/pay/ship", server.url) });
    let fresh = json!({
        "agent_id": "ship", "org_name": null, "verified": false, "trust_score": 40, "transaction_count": 0,
        "success_rate": null, "flags": [], "last_active": null, "routing": merged(routing, added),
    });
    for (field, value) in merged(shown, fresh).as_object().unwrap() {
        assert_eq!(trust.get(field), Some(value), "{field}");
    }
    assert!(trust["registered_at"].is_string() && trust["evidence"]["distinct_reviewers"] == 0);
    assert_eq!(server.listing("ship").await["ratings_received"], json!([]));
    for call in [
        server.get("/agent/ship"),
        server.get("/registry"),
        server.post("/match", &json!({ "message_protocol": "mcp" })),
    ] {
        let text = call.await.text;
        assert!(text.contains("ship") && !text.contains(&receiver.host()) && !text.contains("ops@"), "{text}");
    }
    server.post("/verify", &json!({ "agent_id": "nobody" })).await.refuses(404, "no agent");
}

#[tokio::test]
async fn matches_rank_by_fit_and_then_by_trust() {
    let receiver = Receiver::ok().await;
    let server = Server::reaching(&receiver).await;
    let offering = |more: Value| merged(raw(&receiver), more);
    let org = server.org("Acme").await;
    server.register("lone", offering(json!({ "capabilities": ["freight_booking"], "settlement_rail": "x402" }))).await;
    server.register_in(&org, "vouched", offering(json!({ "capabilities": ["freight_booking"] }))).await;
    let both = json!({ "capabilities": ["Freight-Booking", "customs"], "message_protocol": "mcp", "settlement_rail": ["stripe"] });
    server.register("both", offering(both)).await;
    server.register("poet", offering(json!({ "capabilities": ["poetry"] }))).await;
    server.register("only-calls", json!({ "capabilities": ["freight_booking"] })).await;

    let wanted = json!({ "required_capabilities": ["Book freight", "customs"] });
    for (request, expected) in [
        (wanted.clone(), &["both", "vouched", "lone"][..]),
        (merged(wanted.clone(), json!({ "limit": 1 })), &["both"]),
        (merged(wanted.clone(), json!({ "settlement_rail": "x402" })), &["lone"]),
        (json!({ "settlement_rail": ["x402", "stripe"] }), &["lone", "both"]),
        (json!({ "message_protocol": "mcp", "org_name": null }), &["both"]),
        (json!({ "required_capabilities": ["juggling"] }), &[]),
    ] {
        assert_eq!(ids(server.post("/match", &request).await), expected, "{request}");
    }
    let found = server.post("/match", &wanted).await.json;
    assert!(found[0]["match_score"].as_f64() > found[1]["match_score"].as_f64());
    assert_eq!(ids(server.get("/registry").await), ["vouched", "lone", "both", "poet"]);
    assert_eq!(ids(server.get("/registry?limit=2&offset=1").await), ["lone", "both"]);
    assert!(ids(server.get("/registry?offset=18446744073709551615").await).is_empty());
}

#[tokio::test]
async fn a_list_holds_fifty_by_default() {
    let receiver = Receiver::ok().await;
    let server = Server::reaching(&receiver).await;
    let registrations = (0..51).map(|n| server.registration(&format!("a{n}"), raw(&receiver)).into_future());
    futures_util::future::join_all(registrations).await;
    assert_eq!(ids(server.post("/match", &json!({ "message_protocol": "raw" })).await).len(), 50);
    assert_eq!(ids(server.get("/registry?limit=100").await).len(), 51);
}

#[tokio::test]
async fn a_listing_follows_its_public_flow() {
    let mut server = Server::start().await;
    let flow = chain("quote", "input", []);
    server.launch(&flow, &json!({ "public": true, "capabilities": ["freight_quotes"] })).await;
    server.launch(&chain("hook", "webhook", []), &public()).await;
    server.launch(&chain("private", "input", []), &json!({})).await;
    server.restart().await;
    assert_eq!(ids(server.get("/registry").await), ["quote"]);
    assert_eq!(ids(server.get("/org/agents").org(&server.admin_key).await), ["quote"]);
    assert_eq!(ids(server.post("/match", &json!({ "required_capabilities": ["quote freight"] })).await), ["quote"]);
    assert_eq!(server.listing("quote").await["verified"], true);
    server.registration("Quote", json!({})).await.expect(409);
    server.registration("private", json!({})).await.expect(201);
    server.delete("/agent/quote").org(&server.admin_key).await.refuses(409, "launched flow");

    for (settings, listed) in
        [(json!({ "public": false }), &[][..]), (public(), &["quote"]), (json!({ "slug": "renamed" }), &["renamed"])]
    {
        server.launch(&flow, &settings).await;
        assert_eq!(ids(server.get("/registry").await), listed);
    }
    server.delete("/api/agents/renamed").await.expect(204);
    server.get("/agent/renamed").await.expect(404);
}

#[tokio::test]
async fn a_launch_under_a_taken_id_warns_and_is_not_listed() {
    let server = Server::start().await;
    server.register("Quote", json!({})).await;
    let launched = server.launch(&chain("quote", "input", []), &public()).await;
    assert!(launched["warnings"].to_string().contains("not in the registry"), "{launched}");
    assert_eq!(server.listing("quote").await["verified"], false);
    server.post("/api/agents/quote/run", &json!({})).anonymous().await.expect(200);
}

/// Serves each text at its path.
async fn site(pages: Vec<(&'static str, String)>) -> Receiver {
    Receiver::start(move |request| {
        let page = pages.iter().find(|(path, _)| *path == request.uri.path()).map(|(_, page)| page.clone());
        async { page.ok_or(StatusCode::NOT_FOUND).into_response() }
    })
    .await
}

#[tokio::test]
async fn an_imported_card_is_ready_to_register() {
    let interfaces =
        json!([{ "url": "/grpc", "protocolBinding": "GRPC" }, { "url": "/rpc", "protocolBinding": "JSONRPC" }]);
    let skills: Vec<_> = (0..20).map(|n| json!({ "id": format!("skill {n}") })).collect();
    let new = json!({
        "name": "Freight Desk", "description": "Books freight", "provider": { "organization": "Acme" },
        "supportedInterfaces": interfaces, "skills": [{ "id": "b", "name": "Book", "tags": ["book", "?", "sea"] }],
    });
    let old = json!({ "name": "貨物", "url": "/old", "skills": skills });
    let site = site(vec![
        ("/.well-known/agent-card.json", new.to_string()),
        ("/.well-known/agent.json", old.to_string()),
        ("/old/.well-known/agent.json", format!("\u{feff}{old}")),
    ])
    .await;
    let server = Server::reaching(&site).await;
    let import =
        async |path: &str| server.post("/import-agent", &json!({ "domain_url": site.url(path) })).await.expect(200);

    let imported = import("").await;
    assert_eq!(imported["source_url"], site.url("/.well-known/agent-card.json"));
    assert_eq!(imported["missing_fields"], json!(["contact_email"]));
    let preview = &imported["preview"];
    assert_eq!(
        json!([preview["org_name"], preview["specialty"], preview["endpoint_url"], preview["capabilities"]]),
        json!(["Acme", "Books freight", site.url("/rpc"), ["Book", "sea"]])
    );
    server.get("/agent/freight-desk").await.expect(404);
    assert_eq!(server.register("", preview.clone()).await.id, "freight-desk");

    for path in ["/old/", "/.well-known/agent.json"] {
        let imported = import(path).await;
        assert_eq!(imported["missing_fields"], json!(["agent_id", "contact_email"]));
        assert_eq!(imported["preview"]["endpoint_url"], site.url("/old"));
        assert_eq!(imported["preview"]["capabilities"].as_array().unwrap().len(), 12);
    }
}

#[tokio::test]
async fn an_import_that_fails_says_why() {
    let site = site(vec![("/page.json", "<html>".into()), ("/huge.json", " ".repeat(600_000))]).await;
    let unlisted = Receiver::ok().await;
    let server = Server::reaching(&site).await;
    for (url, cause) in [
        (site.url(""), "agent.json gave 404"),
        (site.url("/page.json"), "not a card"),
        (site.url("/huge.json"), "larger than"),
        (unlisted.url(""), "HAWKER_REGISTRY_ALLOW"),
        (String::new(), "not a domain or a URL"),
    ] {
        server.post("/import-agent", &json!({ "domain_url": url })).await.refuses(422, cause);
    }
    assert!(unlisted.requests().is_empty());
}
