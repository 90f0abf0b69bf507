//! Signed deliveries. The order of the checks is part of the contract.

use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use aide::transform::TransformOperation;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use hawker_expr::Value;
use hawker_runtime::{Call, Caller, Delivery, Error, Started, Unverified};

use super::calls::{RunHeaders, RunReply};
use crate::App;
use crate::access::Name;
use crate::body::{self, JsonBody, MAX_BODY_BYTES, header_text};
use crate::error::Result;
use crate::openapi::add_header;

const SIGNATURE: &str = "x-suede-webhook-signature";
const TIMESTAMP: &str = "x-suede-webhook-timestamp";

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route("/api/agents/{agent}/webhook", post_with(deliver, describe))
}

fn describe(operation: TransformOperation) -> TransformOperation {
    let mut operation = operation.id("deliverWebhook").summary("Deliver a signed webhook");
    add_header(operation.inner_mut(), SIGNATURE, true, "`sha256=` and the hex HMAC of `<timestamp>.<body>`.");
    add_header(operation.inner_mut(), TIMESTAMP, true, "Unix milliseconds, within 5 minutes of now.");
    operation.inner_mut().request_body = None;
    operation.input::<RunHeaders>().input::<JsonBody<Value>>()
}

enum Refusal {
    Open(Error),
    /// The sender learns nothing but 401.
    Hidden(Unverified),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Open(error)
    }
}

async fn deliver(State(app): State<App>, Name(name): Name, request: Request) -> Result<RunReply> {
    let (parts, body) = request.into_parts();
    let address = app.limits.admit_sender(&parts)?;
    let run_headers = RunHeaders::read(&parts.headers);
    let detached = run_headers.detached;
    let note = |status: StatusCode, reason: &str, message: &str| {
        app.runtime.note_refused_delivery(&name, address.to_string(), status.as_u16(), reason, message);
    };
    match start(&app, &name, &parts.headers, run_headers, body).await {
        Ok(started) => RunReply::of(&app, started, detached).await,
        Err(Refusal::Open(error)) => {
            note(error.status, error.code, &error.message);
            Err(error.into())
        }
        Err(Refusal::Hidden(Unverified { reason, message })) => {
            note(StatusCode::UNAUTHORIZED, reason, message);
            let message = "The delivery could not be verified. Check the URL, the secret and the clock.";
            Err(Error::new(StatusCode::UNAUTHORIZED, "unverified", message).into())
        }
    }
}

async fn start(app: &App, name: &str, headers: &HeaderMap, run: RunHeaders, body: Body) -> Result<Started, Refusal> {
    let body = body::read(body, MAX_BODY_BYTES).await?;
    check_content_type(headers)?;
    let delivery = Delivery {
        signature: header_text(headers, SIGNATURE),
        timestamp: header_text(headers, TIMESTAMP),
        body: &body,
    };
    let verified = app.runtime.verify_delivery(name, &delivery).await?.map_err(Refusal::Hidden)?;
    app.limits.admit_delivery(verified.agent.id())?;
    let call = Call {
        agent: verified.agent,
        caller: Caller::WebhookSender(verified.signature),
        input: body::parse(&body)?,
        dry_run: false,
        idempotency_key: run.idempotency_key,
        detached: run.detached,
    };
    Ok(app.runtime.call(call).await?)
}

fn check_content_type(headers: &HeaderMap) -> Result<(), Error> {
    let is_json = |mime: mime::Mime| {
        mime.essence_str() == "application/json" && mime.params().all(|(name, _)| name == mime::CHARSET)
    };
    if body::content_type(headers).is_some_and(is_json) {
        return Ok(());
    }
    let message = "Send the delivery with `Content-Type: application/json`.";
    Err(Error::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", message))
}
