//! Receivers that are slow, huge, broken or gone, and a server that stops under a call.

use std::future::pending;
use std::io;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{NO_REVIEW, Pair, REMINDER, assert_refusal};
use crate::registry::{merged, raw};
use crate::support::{Receiver, Server, eventually};

/// Holds every request to `/` until the token is cancelled.
async fn held() -> (Receiver, CancellationToken) {
    let release = CancellationToken::new();
    let released = release.clone();
    let receiver = Receiver::start(move |request| {
        let released = released.clone();
        async move {
            if request.uri == "/" {
                released.cancelled().await;
            }
        }
    });
    (receiver.await, release)
}

#[track_caller]
fn assert_failure(reply: &Value, status: u16, code: &str) {
    assert_eq!((&reply["status_code"], &reply["body"]["error"]), (&json!(status), &json!(code)), "{reply}");
    assert_eq!(reply["review_reminder"], REMINDER);
    assert!(!reply.to_string().contains("127.0.0.1"), "the endpoint is shown: {reply}");
}

#[tokio::test]
async fn an_endless_or_broken_reply_is_a_502_that_can_be_reviewed() {
    let receiver = Receiver::start(|request| async move {
        let blocks = stream::repeat_with(|| Ok(vec![b' '; 65_536]));
        let count = request.json()["blocks"].as_u64().unwrap() as usize;
        Body::from_stream(blocks.take(count).chain(stream::iter([Err(io::Error::other("broken"))])))
    })
    .await;
    let pair = Pair::new(&receiver, json!({})).await;
    for (blocks, code) in [(u32::MAX, "reply_too_large"), (1, "http_interrupted")] {
        let reply = pair.call(json!({ "blocks": blocks })).await.expect(502);
        assert_failure(&reply, 502, code);
        pair.server.review(&pair.caller, &reply["transaction_id"], false, 1).await.expect(200);
    }
}

#[tokio::test]
async fn an_unreachable_receiver_is_a_502() {
    let receiver = Receiver::ok().await;
    // It speaks no TLS, so no connection comes about.
    let pair = Pair::new(&receiver, json!({ "endpoint_url": format!("https://{}/", receiver.host()) })).await;
    assert_failure(&pair.call(json!({})).await.expect(502), 502, "http_unreachable");
}

#[tokio::test]
async fn a_silent_receiver_is_a_504() {
    let receiver = Receiver::start(|_| pending::<()>()).await;
    let pair = Pair::new(&receiver, json!({})).await;
    assert_failure(&pair.call(json!({})).await.expect(504), 504, "http_timeout");
}

#[tokio::test]
async fn a_slow_receiver_fills_only_its_own_places() {
    const PLACES: usize = 256;
    let (receiver, release) = held().await;
    let pair = Pair::new(&receiver, json!({})).await;
    pair.server.register("quick", merged(raw(&receiver), json!({ "endpoint_url": receiver.url("/quick") }))).await;
    let waiting: Vec<_> = (0..PLACES).map(|_| tokio::spawn(pair.call(json!({})).into_future())).collect();
    receiver.wait_for(PLACES).await;
    assert_refusal(&pair.call(json!({})).await.expect(503), "overloaded");
    assert_eq!((receiver.requests().len(), pair.transactions().await.len()), (PLACES, PLACES));
    pair.server.call(&pair.caller, "quick", json!({})).await.expect(200);
    release.cancel();
    for call in waiting {
        call.await.unwrap().expect(200);
    }
    pair.call(json!({})).await.expect(200);
}

#[tokio::test]
async fn a_call_is_on_disk_before_it_is_sent_and_its_outcome_before_the_reply() {
    let (receiver, release) = held().await;
    let mut pair = Pair::new(&receiver, json!({})).await;
    let cut = tokio::spawn(pair.call(json!({})).try_send());
    receiver.wait_for(1).await;
    pair.server.restart().await;
    assert!(cut.await.unwrap().is_err());
    release.cancel();
    pair.call(json!({})).await.expect(200);
    pair.server.restart().await;
    let kept: Value = pair.transactions().await.iter().map(|it| json!([it["status_code"], it["review"]])).collect();
    assert_eq!(kept, json!([[200, "open"], [null, "none"]]));
}

#[tokio::test]
async fn a_call_under_way_takes_no_review() {
    let (receiver, release) = held().await;
    let pair = Pair::new(&receiver, json!({})).await;
    let call = tokio::spawn(pair.call(json!({})).into_future());
    receiver.wait_for(1).await;
    let id = pair.transactions().await[0]["transaction_id"].take();
    pair.server.review(&pair.caller, &id, false, 1).await.refuses(410, "has not ended");
    let by_pair = json!({ "receiver_agent_id": "receiver", "success": true, "score": 9.0 });
    let by_pair = pair.server.post("/review", &by_pair).key(&pair.caller.key);
    by_pair.clone().await.expect(404);
    release.cancel();
    call.await.unwrap().expect(200);
    by_pair.await.expect(200);
}

#[tokio::test]
async fn an_outcome_is_written_again_and_an_answer_goes_out_even_without_it() {
    // A 4xx is no evidence, so no sweep has anything to commit.
    let receiver = Receiver::start(|_| async { http::StatusCode::CONFLICT }).await;
    let server = Server::builder().faulty().allow_endpoint(&receiver).start().await;
    server.register("receiver", raw(&receiver)).await;
    let pair = Pair { caller: server.register("caller", json!({})).await, server };
    for (faults, reminder, kept) in [(".BAB", REMINDER, json!(409)), (".BBBBBBBBB", NO_REVIEW, Value::Null)] {
        pair.server.fail_commits(faults);
        let reply = pair.call(json!({})).await.expect(200);
        assert_eq!((&reply["status_code"], &reply["review_reminder"]), (&json!(409), &json!(reminder)));
        assert_eq!(pair.transactions().await[0]["status_code"], kept);
    }
    assert_eq!(receiver.requests().len(), 2);
}

#[tokio::test]
async fn a_stopping_server_finishes_its_calls() {
    let (receiver, release) = held().await;
    let mut pair = Pair::new(&receiver, json!({})).await;
    let call = tokio::spawn(pair.call(json!({})).into_future());
    receiver.wait_for(1).await;
    pair.server.process.signal("TERM").await;
    eventually("the server to stop listening", async || pair.server.get("/health").try_send().await.err()).await;
    release.cancel();
    call.await.unwrap().expect(200);
    pair.server.process.wait().await.success();
    pair.server.restart().await;
    assert_eq!(pair.transactions().await[0]["status_code"], 200);
}
