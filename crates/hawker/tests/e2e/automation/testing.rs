//! `hawker test`, and tests made from runs.

use axum::Json;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::api::{chain, node};
use crate::support::{Folder, Output, Receiver, Server};

const SHOP: &str = "
id: shop
nodes:
  - { id: start, type: input }
  - id: buy
    type: http
    params: { method: POST, url: 'https://shop.invalid/buy', costUsdc: 0.5, json: { note: '{{in.note}}', n: [1, 2] } }
  - { id: reply, type: output }
";

async fn test(flow: &str, cases: &str) -> Output {
    let folder = Folder::new();
    folder.write("shop.yaml", flow).write("shop.test.yaml", format!("flow: shop\ncases:{cases}"));
    // Settings that would stop any other command.
    folder.write("hawker.toml", "not toml").hawker(["test"]).await
}

#[tokio::test]
async fn a_failure_shows_each_difference_with_its_line() {
    let cases = r#"
  - name: passes
    mocks: { buy: { result: { body: { id: 7, more: true } } } }
    expect: { result: { status: 200, body: { id: 7.0, gone: null } }, maxCostUsdc: 0.5 }
  - name: differs
    input: { note: "one\ntwo\u001b" }
    mocks: { buy: { result: { status: 404 } } }
    expect:
      result: { status: "404" }
      requests:
        buy: { json: { note: "one\n2", n: [1] } }
      maxCostUsdc: 0.1
  - name: no mock
    expect: { status: error }
  - name: too few answers
    mocks: { buy: [] }
  - name: fails
    mocks: { buy: { error: the shop is closed } }
"#;
    let output = test(SHOP, cases).await.exits(1).complains("4 of 5 cases failed");
    let request = r#"{"method":"POST","url":"https://shop.invalid/buy","headers":{},"json":{"note":null,"n":[1,2]}}"#;
    let expected = format!(
        r#"shop.test.yaml
  ✓ passes
  ✗ differs
      shop.test.yaml:10: result.status differs
        - expected "404"
        + actual   404
      shop.test.yaml:12: requests.buy.json.note differs
                   one
        - expected 2
        + actual   two\u001b
      shop.test.yaml:12: requests.buy.json.n has a length of 2, not 1
                   [
        - expected   1
        + actual     1,
        + actual     2
                   ]
      shop.test.yaml:13: the run cost 0.5 USDC, and may cost 0.1
  ✗ no mock
      shop.test.yaml:14: `buy` has no mock for {request}; add `buy: {{ result: … }}` to `mocks`
  ✗ too few answers
      shop.test.yaml:17: `buy` has no answer for call 1, which is {request}
  ✗ fails
      shop.test.yaml:18: node `buy` failed: the shop is closed (mocked)
"#
    );
    assert_eq!(output.stdout, expected);
}

#[tokio::test]
async fn a_fault_in_the_file_is_shown_at_its_place() {
    for (case, place, message) in [
        ("expcet: {}", "4:5", "did you mean `expect`?"),
        ("expect: { status: ok }", "4:23", "use one of `done`, `error`"),
        ("expect: { error: { cod: x } }", "4:24", "did you mean `code`?"),
        ("expect: { requests: { bye: {} } }", "4:27", "there is no node `bye`"),
        ("mocks: { shop/buyy: { result: 1 } }", "4:14", "did you mean `shop/buy`?"),
        ("mocks: { reply: { result: 1 } }", "4:14", "`reply` has no effect of its own"),
        ("mocks: { buy: { status: 200 } }", "4:21", "the node has no port `status`"),
        ("mocks: { buy: [{ error: 7 }] }", "4:29", "expected text"),
        ("mocks: { buy: ok }", "4:19", "this is not an answer"),
        ("trigger: strat", "4:14", "did you mean `start`?"),
        ("run: { startedAt: today }", "4:23", "this is not a time"),
    ] {
        let output = test(SHOP, &format!("\n  - name: faulty\n    {case}\n")).await;
        output.exits(1).complains(&format!("shop.test.yaml:{place}")).complains(message);
    }
    test(SHOP, " []").await.exits(1).complains("there are no cases");
    test(&SHOP.replace("id: shop", "id: shops"), " [{ name: a }]").await.exits(1).complains("shop.test.yaml:1:7");
    test(&SHOP.replace("in.note", "on.note"), " [{ name: a }]").await.exits(1).complains("shop.yaml:7:");
    let output = test(SHOP, " [{ name: a, mocks: { buy: { result: { id: 7 } } } }]").await;
    output.exits(1).prints("write this node's mock as `result: { status: 200, body: … }`");
}

#[tokio::test]
async fn every_kind_of_effect_is_mocked_by_its_id() {
    let flow = "
id: shop
nodes:
  - { id: start, type: input }
  - { id: seen, type: state.get, params: { key: k, default: first } }
  - { id: keep, type: state.set, params: { key: k, value: '{{in}}!' } }
  - { id: own, type: state.get, params: { key: k } }
  - { id: write, type: llm, params: { model: big, prompt: 'Say {{in}}' } }
  - { id: sort, type: ai.classify, params: { labels: [a, b] } }
  - { id: pick, type: ai.extract, params: { fields: { x: X, y: Y } } }
  - { id: ocr, type: upstream, params: { name: ocr, path: /read } }
  - { id: hire, type: agent.call, params: { agentId: translator, maxPriceUsdc: 0.05 } }
  - { id: tool, type: mcp.tool, params: { url: 'https://a.invalid/', tool: find, arguments: { q: '{{in.body}}' } } }
  - { id: page, type: http, params: { url: '{{secret.URL}}', as: text, form: { q: 'a b' }, method: POST } }
  - { id: all, type: transform, params: { expression: '[nodes.sort, nodes.hire.paidUsdc, nodes.tool, in.body]' } }
  - { id: reply, type: output }
";
    let cases = "
  - name: all
    mocks:
      seen: &nothing { result: null }
      write: &said { result: hello, usage: { costUsdc: 0.01 } }
      sort: &b { result: { label: b } }
      pick: &x { result: { x: 1 } }
      ocr: &read { result: text }
      hire: { result: { body: Text, paidUsdc: 0.02 } }
      tool: { result: found }
      page: { result: { body: <p>Hi</p> } }
    expect:
      result: [{ label: b, value: hello }, 0.02, found, Hi]
      maxCostUsdc: 0.03
      requests:
        keep: { key: k, value: first! }
        write: { model: big, prompt: Say first! }
        ocr: { path: /read, json: { x: 1, y: null } }
        hire: [{ agentId: translator, input: text }]
        tool: [{ tool: find, arguments: { q: Text } }]
        page: { url: '***', form: { q: a b } }
  - name: a label that the node does not have
    mocks: { seen: *nothing, write: *said, sort: { result: { label: c } } }
    expect: { error: { nodeId: sort, code: model_bad_reply } }
  - name: a price that is too high
    mocks: { seen: *nothing, write: *said, sort: *b, pick: *x, ocr: *read, hire: { result: { body: 1, paidUsdc: 1 } } }
    expect: { error: price_too_high }
  - name: the ceiling
    mocks: { seen: *nothing, write: { result: hello, usage: { costUsdc: 6 } } }
    expect: { error: cost_ceiling }
";
    test(flow, cases).await.success().prints("4 cases passed");
}

#[tokio::test]
async fn the_starter_has_a_test_which_is_never_taken_for_a_flow() {
    let folder = Folder::new();
    folder.hawker(["test"]).await.exits(2).complains("`hawker init` writes one");
    folder.hawker(["init"]).await.success().prints("hello.test.yaml");
    folder.hawker(["test", "hello.yaml", "hello.test.yaml", "."]).await.success().prints("2 cases passed");
    let report = folder.hawker(["test", "--json"]).await.success().json();
    assert_eq!((&report["passed"], &report["files"][0]["cases"][0]["faults"]), (&json!(2), &json!([])));

    let checked = folder.hawker(["check", "--json", ".", "hello.test.yaml"]).await.success().json();
    assert_eq!(checked["flows"].as_array().unwrap().len(), 1);
    folder.hawker(["run", "hello.test.yaml"]).await.exits(2).complains("`hawker test` runs it");
}

#[tokio::test]
async fn an_exported_run_passes_holds_no_secret_and_catches_a_change() {
    let shop = Receiver::start(|request| async move {
        let key = request.headers.get("x-key").map(|key| key.to_str().unwrap().to_owned());
        match (request.uri.path(), request.uri.query()) {
            ("/list", None) => ([("link", "</list?page=2>; rel=next")], Json(json!({ "ids": [1, 2] }))).into_response(),
            ("/list", _) => Json(json!({ "ids": [3] })).into_response(),
            ("/2", _) => http::StatusCode::SERVICE_UNAVAILABLE.into_response(),
            (path, _) => ([("set-cookie", "session=1")], Json(json!({ "path": path, "key": key }))).into_response(),
        }
    })
    .await;
    let server = Server::builder().allow(&shop).start().await;
    let folder = server.folder();
    folder.hawker(["secrets", "set", "KEY", "hush-hush", "--host", &shop.host()]).await.success();
    let params = json!({ "url": shop.url("/{{in}}"), "headers": { "x-key": "{{secret.KEY}}" }, "failOnStatus": true });
    let mut get = node("get", "http", params);
    get["retry"] = json!({ "attempts": 2, "backoffMs": 0 });
    let child = chain("one", "input", [get]);
    let steps = [
        node("get", "http", json!({ "url": shop.url("/list"), "paginate": { "itemsPath": "ids" }, "costUsdc": 0.1 })),
        node("keep", "state.set", json!({ "key": "run", "value": "{{run.id}}" })),
        node("each", "loop", json!({ "flowId": "one", "itemsPath": "body", "collect": "result", "concurrency": 3 })),
    ];
    let flow = chain("all", "input", steps);
    server.save(&child).await;
    server.launch(&flow, &json!({})).await;
    let run = server.post("/api/agents/all/run", &json!({ "input": { "pasted": "hush-hush" } })).await.expect(200);
    assert_eq!((&run["result"][1], &run["result"][2]["body"]["path"]), (&Value::Null, &json!("/3")));

    let id = run["runId"].as_str().unwrap();
    let exported = folder.hawker(["runs", "export", id]).await.success().stdout;
    assert!(!exported.contains("hush") && !exported.contains("session"), "{exported}");
    let sent = shop.requests().len();
    folder.write("all.json", flow.to_string()).write("one.json", child.to_string()).write("all.test.json", exported);
    folder.hawker(["test", "all.test.json"]).await.success();
    folder.write("one.json", child.to_string().replace("/{{in}}", "/v2/{{in}}"));
    folder.hawker(["test", "all.test.json"]).await.exits(1).prints("requests.one/get[0].url differs");
    assert_eq!(shop.requests().len(), sent);

    let stranger = server.workspace(json!({ "name": "other" })).await;
    server.get(&format!("/api/runs/{id}/test")).key(&stranger).await.expect(404);
}
