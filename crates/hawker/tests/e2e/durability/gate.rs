//! Runs that can be held in the middle of a request.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::watch;

use crate::api::{chain, node, public};
use crate::support::{Builder, Call, Receiver, Server};

/// A receiver that holds each request until its path is opened, and the agent `call`, which requests the path in its
/// input.
pub struct Gate {
    pub receiver: Receiver,
    opened: Arc<watch::Sender<Vec<&'static str>>>,
}

impl Gate {
    pub async fn start(server: Builder, method: &str) -> (Self, Server) {
        let opened = Arc::new(watch::Sender::new(Vec::new()));
        let paths = opened.clone();
        let receiver = Receiver::start(move |request| {
            let mut paths = paths.subscribe();
            async move { drop(paths.wait_for(|open| open.contains(&&request.uri.path()[1..])).await) }
        });
        let receiver = receiver.await;
        let server = server.allow(&receiver).start().await;
        let params = json!({ "method": method, "url": receiver.url("/{{in}}"), "costUsdc": 0.01, "timeoutMs": 30_000 });
        let mut send = node("send", "http", params);
        send["retry"] = json!({ "attempts": 10 });
        server.launch(&chain("call", "input", [send]), &public()).await;
        (Self { receiver, opened }, server)
    }

    pub fn open(&self, path: &'static str) {
        self.opened.send_modify(|open| open.push(path));
    }

    /// Starts a run, and waits until its request is in flight.
    pub async fn hold(&self, server: &Server, path: &str) -> Value {
        let before = self.receiver.requests().len();
        let run = call(server, path).header("prefer", "respond-async").await.expect(202);
        self.receiver.wait_for(before + 1).await;
        run
    }

    /// Kills the server, and waits until the next one has sent `requests`.
    pub async fn crash(&self, server: &mut Server, requests: usize) {
        let before = self.receiver.requests().len();
        server.restart().await;
        self.receiver.wait_for(before + requests).await;
    }

    pub fn url(&self, path: &str) -> String {
        self.receiver.url(&format!("/{path}"))
    }

    pub fn count(&self, path: &str) -> usize {
        self.receiver.requests().iter().filter(|request| request.uri.path()[1..] == *path).count()
    }
}

pub fn call(server: &Server, path: &str) -> Call {
    server.post("/api/agents/call/run", &json!({ "input": path })).header("idempotency-key", path)
}
