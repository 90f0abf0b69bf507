//! An agent whose effects can be counted, and the audit that holds them against the server's records.

use std::collections::HashMap;
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::api::{chain, node, run_path};
use crate::support::{Builder, Call, Receiver, Server, eventually, now_ms};

const PRICE_USDC: f64 = 0.001;
const DAY_MS: i64 = 86_400_000;

/// For each item of an order the agent sends a PUT, which is safe to repeat, and then a POST, which is not.
pub struct Shop {
    receiver: Receiver,
    pub arrivals: Arc<watch::Sender<usize>>,
    opened_ms: i64,
    puts_may_be_late: bool,
}

#[derive(Debug, Default)]
pub struct Audit {
    pub runs: usize,
    pub repeated_puts: usize,
    pub unknown_outcomes: usize,
    pub too_many_crashes: usize,
}

/// Asks for order `number`, with a key that makes asking again safe.
pub fn order(server: &Server, number: usize, items: usize) -> Call {
    let input = json!({ "input": { "order": number, "items": vec![number; items] } });
    server.post("/api/agents/order/run", &input).header("idempotency-key", &number.to_string())
}

pub async fn all_runs_end(server: &Server) {
    eventually("every run to end", async || server.runs("status=running").await.is_empty().then_some(())).await;
}

impl Shop {
    pub async fn open(server: Builder, concurrency: usize) -> (Self, Server) {
        let arrivals = Arc::new(watch::Sender::new(0));
        let count = arrivals.clone();
        let receiver = Receiver::start(move |_| {
            count.send_modify(|count| *count += 1);
            async { "ok" }
        });
        let shop = Self { receiver: receiver.await, arrivals, opened_ms: now_ms(), puts_may_be_late: false };
        let server = server.allow(&shop.receiver).start().await;
        let send = |method: &str| {
            let url = shop.receiver.url("/{{trigger}}/{{index}}");
            node(method, "http", json!({ "method": method, "url": url, "costUsdc": PRICE_USDC, "timeoutMs": 30_000 }))
        };
        server.save(&chain("item", "input", [send("PUT"), send("POST")])).await;
        let each = json!({ "flowId": "item", "itemsPath": "items", "concurrency": concurrency, "collect": "result" });
        let budget = json!({ "dailyBudgetUsdc": 100_000 });
        server.request(Method::PATCH, "/api/workspaces/default").json(&budget).await.expect(200);
        server.launch(&chain("order", "input", [node("each", "loop", each)]), &budget).await;
        (shop, server)
    }

    /// A server that thaws sends the request that it was about to, whatever has happened since.
    pub fn after_a_freeze(self) -> Self {
        Self { puts_may_be_late: true, ..self }
    }

    /// Waits for the runs to end, and checks the promise. `accepted` are the replies that named a run.
    pub async fn audit(&self, server: &Server, accepted: &[Value]) -> Audit {
        all_runs_end(server).await;
        let runs = every_run(server).await;
        let mut audit = Audit { runs: runs.len(), ..Audit::default() };
        for reply in accepted {
            let run = runs.iter().find(|run| run["runId"] == reply["runId"]);
            let run = run.unwrap_or_else(|| panic!("an accepted run is lost: {reply}"));
            assert!(reply["status"] == "running" || reply["status"] == run["status"], "{reply} became {run}");
        }
        let mut sent: HashMap<String, Vec<_>> = HashMap::new();
        for request in self.receiver.requests() {
            let key = request.headers["idempotency-key"].clone();
            sent.entry(request.uri.path().into()).or_default().push((request.method, key));
        }
        for run in &runs {
            let is_done = run["status"] == "done";
            assert!(is_done || run["error"]["code"] == "too_many_crashes", "{run}");
            audit.too_many_crashes += usize::from(!is_done);
            let mut requests = 0;
            for index in 0..run["input"]["items"].as_array().unwrap().len() {
                let mut item = sent.remove(&format!("/{}/{index}", run["input"]["order"])).unwrap_or_default();
                item.sort_by_key(|(method, _)| self.puts_may_be_late && method == Method::POST);
                let puts = item.iter().take_while(|request| **request == item[0] && request.0 == Method::PUT).count();
                let posts = item.len() - puts;
                assert!(posts == 0 || posts == 1 && item[puts].0 == Method::POST, "a repeat in {item:?} of {run}");
                requests += item.len();
                audit.repeated_puts += puts.saturating_sub(1);
                let errors = run["outputs"]["each"]["errors"].as_array();
                match errors.into_iter().flatten().find(|error| error["index"] == index) {
                    Some(error) => {
                        assert!(error["error"].as_str().unwrap().starts_with("POST: the run stopped"), "{error}");
                        audit.unknown_outcomes += 1;
                    }
                    None => assert!(!is_done || puts >= 1 && posts == 1, "item {index} was skipped in {run}"),
                }
            }
            assert!(paid_requests(&run["totalCostUsdc"]) >= requests, "{requests} requests arrived for {run}");
        }
        assert!(sent.is_empty(), "requests that belong to no run: {sent:?}");

        let agent = server.get("/api/agents/order").await.expect(200);
        let recorded: usize = runs.iter().map(|run| paid_requests(&run["totalCostUsdc"])).sum();
        let passed_midnight = now_ms() / DAY_MS != self.opened_ms / DAY_MS;
        assert!(passed_midnight || paid_requests(&agent["agent"]["spentTodayUsdc"]) == recorded, "{recorded}: {agent}");
        audit
    }
}

fn paid_requests(usdc: &Value) -> usize {
    (usdc.as_f64().unwrap() / PRICE_USDC).round() as usize
}

async fn every_run(server: &Server) -> Vec<Value> {
    let (mut runs, mut path) = (Vec::new(), "/api/runs".to_owned());
    loop {
        let page = server.get(&path).await.expect(200);
        for listed in page["runs"].as_array().unwrap() {
            runs.push(server.get(&run_path(listed)).await.expect(200));
        }
        let Some(cursor) = page["nextCursor"].as_str() else { return runs };
        path = format!("/api/runs?cursor={cursor}");
    }
}
