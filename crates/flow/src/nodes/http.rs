mod request;

use std::time::Duration;

use futures_util::future::BoxFuture;
use hawker_expr::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use self::request::{Filled, RequestTemplate};
use super::{Action, Declaration, NodeExample, Port, RESULT, Task};
use crate::check::NodeCheck;
use crate::contract::excerpt;
use crate::engine::{Effect, NodeRun, NodeScope, Reply, Stop, Wire};
use crate::secret::masked;
use crate::{Delivery, Ending, Failure, Usdc};

const HEADERS: &str = "headers";
const MAX_TIMEOUT_MS: u64 = 30_000;
/// The code for a status that says to try again later.
const UNAVAILABLE: &str = "http_unavailable";

/// Sends an HTTP request through the outbound guard.
///
/// The reply is decompressed, decoded by its charset, and parsed if its type is `application/json` or `+json`. Empty
/// JSON is null; JSON that is broken or nested more than 100 deep stays text.
///
/// A request other than GET carries an `Idempotency-Key` that is the same for every attempt at that step of that run,
/// unless `headers` sets one. Every template here may hold `{{secret.NAME}}`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Http {
    /// POST and PATCH count as unsafe to repeat, unless the node says `retrySafe`.
    #[serde(default)]
    method: Method,
    /// A placeholder is percent-encoded, unless it begins the URL.
    #[schemars(extend("format" = "template"))]
    url: String,
    /// Added to the URL's query.
    #[schemars(extend("additionalProperties" = field_schema()))]
    query: Option<Map<String, Json>>,
    /// Request headers, by name.
    #[schemars(extend("additionalProperties" = field_schema()))]
    headers: Option<Map<String, Json>>,
    /// A JSON body. Give at most one of `json`, `form` and `body`.
    #[schemars(extend("format" = "json-template"))]
    json: Option<Json>,
    /// A URL-encoded form as the body.
    #[schemars(extend("additionalProperties" = field_schema()))]
    form: Option<Map<String, Json>>,
    /// A text body.
    #[schemars(extend("format" = "template"))]
    body: Option<String>,
    /// From the name lookup to the last byte. More than 30,000 counts as 30,000.
    #[serde(default = "default_timeout_ms")]
    #[schemars(range(min = 1))]
    timeout_ms: u64,
    /// Fails with `http_unavailable` on 408, 425, 429 and 5xx, which `retry` repeats, and `http_status` on other 4xx.
    #[serde(default)]
    fail_on_status: bool,
    /// What a metered API charges for a request. It counts toward the cost ceiling.
    #[serde(default)]
    cost_usdc: Usdc,
}

fn field_schema() -> Json {
    json!({ "type": ["number", "boolean", "string"], "format": "template" })
}

fn default_timeout_ms() -> u64 {
    10_000
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Method {
    #[default]
    Get,
    Post,
    Put,
    Patch,
    Delete,
    Head,
    Options,
}

impl From<Method> for http::Method {
    fn from(method: Method) -> Self {
        match method {
            Method::Get => Self::GET,
            Method::Post => Self::POST,
            Method::Put => Self::PUT,
            Method::Patch => Self::PATCH,
            Method::Delete => Self::DELETE,
            Method::Head => Self::HEAD,
            Method::Options => Self::OPTIONS,
        }
    }
}

impl Declaration for Http {
    const TYPE: &str = "http";
    const PORTS: &[Port] = &[
        Port { name: RESULT, description: "`{status, body}`." },
        Port { name: HEADERS, description: "The reply's headers by lower-case name; repeated ones are joined." },
    ];
    const EXAMPLES: &[NodeExample] = &[NodeExample {
        title: "Add a note to a customer; a dry run gives this placeholder",
        params: "method: POST\nurl: https://api.example.com/customers/{{in.id}}/notes\n\
                 query: { key: '{{secret.CRM_KEY}}' }\njson: { text: 'Paid {{in.amount}}' }",
        input: r#"{"id": "a/7", "amount": 19.9}"#,
        outputs: r#"{
  "result": {
    "status": 200,
    "body": {
      "dryRun": true,
      "note": "HTTP request skipped during dry-run; no real request was made.",
      "method": "POST",
      "url": "https://api.example.com/customers/a%2F7/notes?key=***"
    }
  },
  "headers": {}
}"#,
    }];

    fn compile(self, check: &mut NodeCheck) -> Option<Action> {
        check.effect(self.cost_usdc);
        Some(Action::Task(Box::new(Fetch {
            request: RequestTemplate::compile(&self, check)?,
            timeout: Duration::from_millis(self.timeout_ms.min(MAX_TIMEOUT_MS)),
            fail_on_status: self.fail_on_status,
            cost: self.cost_usdc,
        })))
    }
}

struct Fetch {
    request: RequestTemplate,
    timeout: Duration,
    fail_on_status: bool,
    cost: Usdc,
}

impl Task for Fetch {
    fn run<'a>(&'a self, node: &'a NodeRun<'a>) -> BoxFuture<'a, Result<Value, Stop>> {
        Box::pin(async move {
            let exchange =
                Exchange { fetch: self, scope: &node.scope, masked: self.request.fill(&node.scope, &masked)? };
            node.perform(None, &exchange).await
        })
    }
}

struct Exchange<'a> {
    fetch: &'a Fetch,
    scope: &'a NodeScope<'a>,
    /// The request with its secrets masked.
    masked: Filled,
}

impl Exchange<'_> {
    async fn send(&self, wire: &Wire<'_>) -> Result<Value, Failure> {
        let Fetch { request: template, timeout, fail_on_status, .. } = self.fetch;
        let filled = match template.secrets.as_slice() {
            [] => self.masked.clone(),
            names => wire.with_secrets(names, |secrets| template.fill(self.scope, secrets))?,
        };
        let reply = wire.send(template.request(filled, *timeout, wire)?, &template.secrets).await?;
        if *fail_on_status && reply.status.as_u16() >= 400 {
            return Err(status_failure(&reply));
        }
        Ok(record(reply.status.as_u16(), reply.body, reply.headers))
    }
}

impl Effect for Exchange<'_> {
    fn request(&self) -> Value {
        self.fetch.request.describe(&self.masked)
    }

    fn worst_case(&self) -> Usdc {
        self.fetch.cost
    }

    fn repeatable(&self) -> bool {
        self.fetch.request.method.is_idempotent()
    }

    fn placeholder(&self) -> Value {
        let body = json!({
            "dryRun": true,
            "note": "HTTP request skipped during dry-run; no real request was made.",
            "method": self.fetch.request.method.as_str(),
            "url": self.masked.url,
        });
        record(200, body.into(), json!({}).into())
    }

    fn may_pass(&self, answer: &Failure) -> bool {
        answer.code == UNAVAILABLE
    }

    async fn attempt(&self, wire: &Wire<'_>) -> Ending {
        Ending { cost: self.fetch.cost, result: self.send(wire).await }
    }
}

fn record(status: u16, body: Value, headers: Value) -> Value {
    let result = Value::object([("status", u64::from(status).into()), ("body", body)]);
    Value::object([(RESULT, result), (HEADERS, headers)])
}

fn status_failure(reply: &Reply) -> Failure {
    let status = reply.status.as_u16();
    let code = if matches!(status, 408 | 425 | 429 | 500..) { UNAVAILABLE } else { "http_status" };
    let message = match &reply.body {
        body if !body.is_truthy() => format!("the server answered {status}"),
        Value::String(text) => format!("the server answered {status}: {}", excerpt(text.trim())),
        body => format!("the server answered {status}: {}", excerpt(&body.to_json())),
    };
    Failure { retry_after_ms: reply.retry_after_ms, ..Failure::new(code, message).with_delivery(Delivery::Answered) }
}
