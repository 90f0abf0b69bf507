use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{chain, node, run_path};
use crate::support::{Receiver, Server};

fn post(id: &str, receiver: &Receiver) -> Value {
    node(
        id,
        "http",
        json!({ "method": "POST", "url": receiver.url(&format!("/{id}")), "failOnStatus": true, "costUsdc": 0.01 }),
    )
}

fn paths(receiver: &Receiver) -> Vec<String> {
    receiver.requests().iter().map(|request| request.uri.path().to_owned()).collect()
}

/// The name and the data of each server-sent event.
fn events(text: &str) -> Vec<(&str, Value)> {
    let fields = text.split("\n\n").filter_map(|event| event.strip_prefix("event: ")?.split_once("\ndata: "));
    fields.map(|(name, data)| (name, serde_json::from_str(data).unwrap())).collect()
}

#[tokio::test]
async fn no_request_starts_after_a_cancel() {
    let receiver = Receiver::start(|_| std::future::pending::<()>()).await;
    let server = Server::builder().allow(&receiver).start().await;
    server.save(&chain("once", "input", [post("call", &receiver)])).await;
    let path = server.save(&chain("many", "input", [node("each", "loop", json!({ "flowId": "once" }))])).await;
    let start =
        server.post(&format!("{path}/run"), &json!({ "input": [1, 2, 3, 4, 5] })).header("prefer", "respond-async");
    let run = run_path(&start.await.expect(202));
    let following = tokio::spawn(server.get(&format!("{run}/events")).into_future());
    receiver.wait_for(2).await;
    let running = server.get(&run).await.expect(200);
    assert_eq!((&running["status"], &running["totalCostUsdc"]), (&json!("running"), &json!(0.02)));
    assert!(
        running["steps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|step| step["path"] == "each/1/call" && step["status"] == "running")
    );

    for _ in 0..2 {
        assert_eq!(server.post(&format!("{run}/cancel"), &json!({})).await.expect(200)["status"], "cancelled");
    }
    let followed = following.await.unwrap().text;
    let (name, end) = events(&followed).pop().unwrap();
    assert_eq!((name, &end["status"], &end["totalCostUsdc"]), ("end", &json!("cancelled"), &json!(0.02)));
    assert_eq!((server.runs("status=cancelled").await.len(), receiver.requests().len()), (1, 2));
}

#[tokio::test]
async fn resume_goes_on_from_the_step_that_failed() {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let receiver = Receiver::start(move |request| {
        let works = request.uri.path() != "/ship" || is_mended.load(Ordering::Relaxed);
        async move { if works { StatusCode::OK } else { StatusCode::BAD_GATEWAY } }
    });
    let receiver = receiver.await;
    let mut server = Server::builder().allow(&receiver).start().await;
    let steps = ["charge", "ship", "thank"].map(|id| post(id, &receiver));
    server.launch(&chain("order", "input", steps), &json!({})).await;
    let failed = server.post("/api/agents/order/run", &json!({})).await.expect(500);
    assert_eq!(failed["error"]["nodeId"], "ship");

    server.launch(&chain("order", "input", []), &json!({})).await;
    server.restart().await;
    mended.store(true, Ordering::Relaxed);
    let run = run_path(&failed);
    let resumed = server.post(&format!("{run}/resume"), &json!({})).await.expect(200);
    assert_eq!((&resumed["runId"], &resumed["totalCostUsdc"]), (&failed["runId"], &json!(0.04)));
    assert_eq!(paths(&receiver), ["/charge", "/ship", "/ship", "/thank"]);
    for action in ["resume", "cancel"] {
        server.post(&format!("{run}/{action}"), &json!({})).await.expect(409);
    }
    let replayed = server.get(&format!("{run}/events")).await.text;
    let names: Vec<_> = events(&replayed).into_iter().map(|(name, data)| format!("{name} {}", data["path"])).collect();
    assert_eq!(
        names.join(", ").replace('"', ""),
        "step start, step charge, step ship, step thank, step reply, end null"
    );
}
