//! A limit on the size of the server's files stands in for a full disk, which only root could arrange.

use rlimit::Resource;
use serde_json::json;

use super::shop::{Shop, order};
use crate::api::chain;
use crate::support::Server;

fn limit_file_size(server: &Server, bytes: u64) {
    let (_, hard) = Resource::FSIZE.get().unwrap();
    rlimit::prlimit(server.process.id() as i32, Resource::FSIZE, Some((bytes.min(hard), hard)), None).unwrap();
}

#[tokio::test]
async fn a_full_disk_gives_503_loses_nothing_and_heals() {
    let (shop, mut server) = Shop::open(Server::builder().on_sqlite(), 2).await;
    server.launch(&chain("pure", "input", []), &json!({})).await;
    let mut accepted = vec![order(&server, 0, 2).await.expect(200)];

    // There is room to accept this run, and not to finish it.
    let log_size = server.data().join("hawker.db-wal").metadata().unwrap().len();
    limit_file_size(&server, log_size + 200_000);
    let stalled = order(&server, 1, 50).await.expect(503);
    assert_eq!(stalled["error"]["code"], "run_stalled");

    limit_file_size(&server, 0);
    let refusals = [
        order(&server, 2, 2),
        order(&server, 3, 2).header("prefer", "respond-async"),
        server.post("/api/agents/pure/run", &json!({})),
        server.put("/api/flows/new", &chain("new", "input", [])),
    ];
    for call in refusals {
        let reply = call.await;
        assert!(reply.headers.contains_key("retry-after"));
        assert_eq!(reply.expect(503)["error"]["code"], "store_unavailable");
    }
    assert_eq!(server.runs("").await.len(), 2);

    limit_file_size(&server, u64::MAX);
    accepted.push(order(&server, 2, 2).await.expect(200));
    let audit = shop.audit(&server, &accepted).await;
    assert_eq!((audit.runs, audit.repeated_puts, audit.unknown_outcomes), (3, 0, 0));
    accepted.push(order(&server, 1, 50).await.expect(200));
    assert_eq!(accepted[2]["runId"], stalled["error"]["details"]["runId"]);

    server.restart().await;
    assert_eq!(shop.audit(&server, &accepted).await.runs, 3);
    server.get("/api/flows/new").await.expect(404);
}
