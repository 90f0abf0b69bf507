use std::fs;

use http::Method;
use serde_json::json;

use super::{chain, run_path};
use crate::support::Server;

#[tokio::test]
async fn another_workspaces_resources_do_not_exist() {
    let server = Server::start().await;
    server.launch(&chain("mine", "input", []), &json!({ "public": true })).await;
    server.put("/api/secrets/KEY", &json!({ "value": "v" })).await.expect(200);
    let run = run_path(&server.post("/api/agents/mine/run", &json!({})).await.expect(200));
    let other = server.workspace(json!({ "name": "other" })).await;
    let routes = format!(
        "GET /api/flows/mine, DELETE /api/flows/mine, POST /api/flows/mine/run, POST /api/flows/mine/launch, \
        GET /api/agents/mine, DELETE /api/agents/mine, POST /api/agents/mine/rollback, GET /api/agents/mine/deliveries, \
        POST /api/agents/mine/webhook/rotate, GET /api/runs?agent=mine, GET {run}, GET {run}/events, POST {run}/cancel, \
        POST {run}/resume, DELETE /api/secrets/KEY"
    );
    for (method, path) in routes.split(", ").filter_map(|route| route.split_once(' ')) {
        let call = server.request(method.parse().unwrap(), path);
        assert_eq!((path, call.clone().key(&other).await.status, call.anonymous().await.status), (path, 404, 401));
    }
    for things in ["flows", "agents", "runs", "secrets"] {
        assert_eq!(server.get(&format!("/api/{things}")).key(&other).await.expect(200)[things], json!([]));
    }
    server.post("/api/workspaces", &json!({ "name": "third" })).key(&other).await.expect(403);
}

#[tokio::test]
async fn keys_are_issued_and_revoked_by_the_admin() {
    let mut server = Server::start().await;
    let made =
        server.post("/api/workspaces", &json!({ "name": "Zoë & Co", "domain": "Example.com" })).await.expect(201);
    assert_eq!(
        (&made["workspace"]["domain"], &made["workspace"]["dailyBudgetUsdc"]),
        (&json!("example.com"), &json!(100))
    );
    let path = format!("/api/workspaces/{}", made["workspace"]["id"].as_str().unwrap());
    let second = server.post(&format!("{path}/keys"), &json!({})).await.expect(201);
    server.delete(&format!("{path}/keys/{}", made["keyId"].as_str().unwrap())).await.expect(204);
    let changed =
        server.request(Method::PATCH, &path).json(&json!({ "domain": null, "dailyBudgetUsdc": 1 })).await.expect(200);
    for _ in 0..2 {
        server.get("/api/flows").key(made["key"].as_str().unwrap()).await.expect(401);
        server.get("/api/flows").key(second["key"].as_str().unwrap()).await.expect(200);
        assert_eq!(server.get(&path).await.expect(200), changed);
        server.restart().await;
    }
    assert!(changed["workspace"]["domain"].is_null());
    for (wrong, status) in
        [(json!({}), 400), (json!({ "name": "x", "domain": "https://x" }), 400), (json!({ "name": "default" }), 409)]
    {
        server.post("/api/workspaces", &wrong).await.expect(status);
    }
}

#[tokio::test]
async fn no_key_or_secret_is_on_disk_in_the_clear() {
    let mut server = Server::start().await;
    let key = server.workspace(json!({ "name": "other" })).await;
    let launched = server.launch(&chain("hook", "webhook", []), &json!({})).await;
    server.put("/api/secrets/KEY", &json!({ "value": "correct horse", "hosts": ["example.com"] })).await.expect(200);
    assert!(!server.get("/api/secrets").await.text.contains("horse"));
    let log = server.terminate().await.success().stderr;
    let database = server.stored().await;
    assert!(database.contains("example.com"));
    for secret in [&key, &server.admin_key, launched["webhook"]["secret"].as_str().unwrap(), "correct horse"] {
        assert!(!database.contains(secret) && !log.contains(secret));
    }
    for file in ["admin.key", "master.key"] {
        let mode =
            std::os::unix::fs::PermissionsExt::mode(&fs::metadata(server.data().join(file)).unwrap().permissions());
        assert_eq!(mode & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_lost_or_swapped_master_key_stops_the_start_and_changes_nothing() {
    let mut server = Server::builder().on_sqlite().start().await;
    server.put("/api/secrets/KEY", &json!({ "value": "v" })).await.expect(200);
    server.kill().await;
    let (data, original) = (server.data(), server.folder().read("hawker-data/master.key"));
    let stored = || ["hawker.db", "hawker.db-wal"].map(|name| fs::read(data.join(name)).unwrap());
    let before = stored();

    fs::write(data.join("master.key"), "a".repeat(64)).unwrap();
    server.try_restart().await.unwrap_err().complains("master.key is not the one");
    fs::remove_file(data.join("master.key")).unwrap();
    server.try_restart().await.unwrap_err().complains("master key is missing");
    assert!(!data.join("master.key").exists() && stored() == before);

    fs::write(data.join("master.key"), format!("\u{feff}{}\r\n", original.trim())).unwrap();
    server.restart().await;
    assert_eq!(server.get("/api/secrets").await.expect(200)["secrets"][0]["name"], "KEY");
}

#[tokio::test]
async fn a_folder_has_one_server() {
    let server = Server::start().await;
    let second = server.folder().hawker(["serve"]).env("HAWKER_LISTEN", "127.0.0.1:0").await;
    assert!(!second.complains("another Hawker").status.success());
}
