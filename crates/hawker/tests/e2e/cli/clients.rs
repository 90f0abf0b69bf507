//! The commands that talk to a server.

use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering};

use http::StatusCode;
use serde_json::{Value, json};

use super::{flow, hook, parent, poster};
use crate::support::{Folder, Output, Receiver, Server};

async fn at(server: &Server, line: &str) -> Output {
    server.folder().hawker(line.split(' ')).await
}

async fn call(server: &Server, agent: &str) -> Value {
    server.post(&format!("/api/agents/{agent}/run"), &json!({ "input": 20 })).await.json
}

#[tokio::test]
async fn launch_saves_the_subflows_and_agents_manages_the_result() {
    let server = Server::start().await;
    at(&server, "agents").await.success().prints("No agents.");
    server.folder().write("top.json", parent("top", "leaf").to_string());
    server.folder().write("leaf.json", flow("leaf", "in + 1").to_string());
    let first = at(&server, "launch top.json --slug shop --public --daily-budget 0.5").await.success();
    first.prints("Launched shop, version 1").prints(&format!("{}/api/agents/shop/run", server.url));
    assert_eq!(call(&server, "shop").await["result"], 21);

    server.folder().write("leaf.json", flow("leaf", "in + 2").to_string());
    let agent = at(&server, "launch top.json --json").await.success().json()["agent"].take();
    assert_eq!(
        [&agent["version"], &agent["public"], &agent["dailyBudgetUsdc"]],
        [&json!(2), &json!(true), &json!(0.5)]
    );
    assert_eq!(call(&server, "shop").await["result"], 22);
    at(&server, "agents list").await.success().prints("shop   2        public  live  free   0.5");
    at(&server, "agents show shop").await.success().prints("shop, version 2").prints("1 launched 2");

    at(&server, "agents rollback shop 1").await.success();
    assert_eq!(call(&server, "shop").await["result"], 21);
    at(&server, "agents delete shop").await.success();
    at(&server, "agents show shop").await.exits(1).complains("not_found");
    at(&server, "agents delete ..").await.exits(2);
}

#[tokio::test]
async fn launch_saves_nothing_of_a_broken_flow() {
    let server = Server::start().await;
    server.folder().write("bad.json", flow("bad", "1 +").to_string());
    at(&server, "launch bad.json").await.exits(1).complains("bad.json:1:");
    server.get("/api/flows/bad").await.expect(404);
}

#[tokio::test]
async fn send_signs_with_the_current_secret() {
    let server = Server::start().await;
    server.folder().write("hook.json", hook("hook", "in.n").to_string());
    let launch = at(&server, "launch hook.json").await.success();
    let old = launch.stdout.split(" (shown only").next().unwrap().rsplit(' ').next().unwrap();
    let send = |flags: &[&str]| server.folder().hawker([&["send", "hook", "-i", r#"{"n": 7}"#], flags].concat());
    assert_eq!(send(&[]).env("HAWKER_WEBHOOK_SECRET", old).await.success().json(), 7);

    at(&server, "agents deliveries hook").await.success().prints("No refused deliveries.");
    let new = at(&server, "agents rotate hook").await.success().stdout;
    send(&["--webhook-secret", old]).await.exits(1);
    let refused = at(&server, "agents deliveries hook").await.success().prints("signature");
    assert!(!refused.stdout.contains("\n- ") && refused.stdout.contains("127.0.0.1"), "{refused:?}");

    let keyed = async || send(&["--idempotency-key", "one", "--json"]).stdin(new.clone()).await.success().json();
    assert_eq!(keyed().await["runId"].as_str().unwrap(), keyed().await["runId"]);
    send(&[]).await.exits(2).complains("secret is empty");
}

#[tokio::test]
async fn runs_are_listed_across_pages_and_shown_step_by_step() {
    let server = Server::builder().env("HAWKER_RATE_LIMITS", "off").start().await;
    server.launch(&flow("good", "in + 1"), &json!({})).await;
    server.launch(&flow("bad", "in / 0"), &json!({})).await;
    let failed = call(&server, "bad").await["runId"].as_str().unwrap().to_owned();
    for _ in 0..105 {
        call(&server, "good").await;
    }
    for (flags, count) in [("", 20), (" --limit 103", 103), (" --limit 999", 106), (" list --agent bad", 1)] {
        let list = at(&server, &format!("runs --json{flags}")).await.success().json();
        assert_eq!(list["runs"].as_array().unwrap().len(), count, "{flags}");
    }
    let errors = at(&server, "runs --status error").await.success().prints(&format!("{failed}  bad v1  error"));
    assert_eq!(errors.stdout.lines().count(), 2);
    let shown = at(&server, &format!("runs show {failed}")).await.success();
    shown.prints("node `work` failed").prints("start  done").prints("work   error");
}

#[tokio::test]
async fn a_run_can_be_cancelled() {
    let receiver = Receiver::start(|_| pending::<()>()).await;
    let server = Server::builder().allow(&receiver).start().await;
    server.launch(&poster("slow", &receiver.url("/")), &json!({})).await;
    let run = server.post("/api/agents/slow/run", &json!({ "input": 1 })).header("prefer", "respond-async").await;
    let id = run.expect(202)["runId"].as_str().unwrap().to_owned();
    receiver.wait_for(1).await;
    at(&server, &format!("runs cancel {id}")).await.success();
    assert_eq!(at(&server, &format!("runs show {id} --json")).await.success().json()["status"], "cancelled");
}

#[tokio::test]
async fn a_failed_run_can_be_resumed() {
    let mended = AtomicBool::new(false);
    let receiver = Receiver::start(move |_| {
        std::future::ready(if mended.swap(true, Ordering::Relaxed) { StatusCode::OK } else { StatusCode::BAD_REQUEST })
    })
    .await;
    let server = Server::builder().allow(&receiver).start().await;
    server.launch(&poster("flaky", &receiver.url("/")), &json!({})).await;
    let id = call(&server, "flaky").await["runId"].as_str().unwrap().to_owned();
    assert_eq!(at(&server, &format!("runs resume {id}")).await.success().json()["status"], 200);
    at(&server, &format!("runs resume {id}")).await.exits(1).complains("not_resumable");
}

#[tokio::test]
async fn a_secret_comes_from_stdin_or_an_argument_and_is_never_shown() {
    let receiver = Receiver::ok().await;
    let server = Server::builder().allow(&receiver).start().await;
    let mut keyed = poster("keyed", &receiver.url("/"));
    keyed["nodes"][1]["params"]["headers"] = json!({ "x-key": "{{secret.SHOP}}" });
    server.launch(&keyed, &json!({})).await;

    let set = server.folder().hawker(["secrets", "set", "SHOP", "--host", &receiver.host()]);
    set.stdin("\u{feff}hush-one\r\n").await.success();
    call(&server, "keyed").await;
    at(&server, &format!("secrets set SHOP hush-two --host a.invalid,{}", receiver.host())).await.success();
    call(&server, "keyed").await;
    let requests = receiver.requests();
    assert_eq!(requests.iter().map(|request| &request.headers["x-key"]).collect::<Vec<_>>(), ["hush-one", "hush-two"]);

    assert!(!at(&server, "secrets").await.success().prints("SHOP    a.invalid, 127").stdout.contains("hush"));
    at(&server, "secrets delete SHOP").await.success();
    assert_eq!(at(&server, "secrets --json").await.success().json()["secrets"], json!([]));
}

#[tokio::test]
async fn a_workspace_key_works_from_anywhere_until_it_is_revoked() {
    let server = Server::start().await;
    at(&server, "workspaces create acme --domain acme.invalid").await.success().prints("hawker-sk-");
    at(&server, "workspaces update acme --name shop --daily-budget 7").await.success().prints("acme.invalid");
    at(&server, "workspaces").await.success().prints("shop       acme.invalid  7");
    let key = at(&server, "workspaces add-key shop").await.success().stdout;

    let elsewhere = Folder::new();
    let remote = |command| elsewhere.hawker([command]).env("HAWKER_URL", &server.url).env("HAWKER_KEY", &key);
    remote("agents").await.success();
    remote("workspaces").await.exits(1).complains("admin");

    let keys = at(&server, "workspaces keys shop --json").await.success().json()["keys"].take();
    let id = keys[1]["id"].as_str().unwrap();
    at(&server, "workspaces keys shop").await.success().prints(id);
    at(&server, &format!("workspaces revoke-key shop {id}")).await.success();
    remote("agents").await.exits(1);
}

#[tokio::test]
async fn the_admin_key_goes_only_to_the_running_local_server() {
    let other = Receiver::start(|_| async { "<html>" }).await;
    let mut server = Server::start().await;
    server.folder().hawker(["agents"]).env("HAWKER_URL", &server.url).await.success();
    server.folder().hawker(["agents"]).env("HAWKER_URL", other.url("")).await.exits(2).complains("HAWKER_KEY");

    // As if another program had taken the port after a crash.
    server.kill().await;
    std::fs::write(server.data().join("address"), other.url("")).unwrap();
    at(&server, "agents").await.exits(1).complains("no server is running");
    assert!(other.requests().is_empty());

    let given = server.folder().hawker(["agents", "--url", &other.url("/base/"), "--key", "theirs"]).await;
    given.exits(1).complains("not as Hawker does");
    let request = &other.requests()[0];
    assert_eq!(request.uri.path(), "/base/api/agents");
    assert_eq!(request.headers["authorization"], "Bearer theirs");
}
