//! Signed deliveries. The order of the checks is part of the contract.

use aide::UseApi;
use aide::axum::ApiRouter;
use aide::axum::routing::post_with;
use aide::transform::TransformOperation;
use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use hawker_expr::Value;
use hawker_flow::WebhookScheme;
use hawker_runtime::{Call, Caller, Delivery, Error, GITHUB_SIGNATURE, Started, Unverified};

use super::calls::{RunHeaders, RunReply};
use crate::App;
use crate::access::Name;
use crate::body::{self, JsonBody, MAX_BODY_BYTES};
use crate::error::Result;
use crate::openapi::add_header;

const SIGNATURE: &str = "x-suede-webhook-signature";
const TIMESTAMP: &str = "x-suede-webhook-timestamp";

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new().api_route("/api/agents/{agent}/webhook", post_with(deliver, describe))
}

fn describe(operation: TransformOperation) -> TransformOperation {
    let mut operation = operation.id("deliverWebhook").summary("Deliver a signed webhook").description(
        "The `x-suede-*` headers are those of the default scheme. The others take their provider's headers, and answer 202.",
    );
    add_header(operation.inner_mut(), SIGNATURE, false, "`sha256=` and the hex HMAC of `<timestamp>.<body>`.");
    add_header(operation.inner_mut(), TIMESTAMP, false, "Unix milliseconds, within 5 minutes of now.");
    operation.inner_mut().request_body = None;
    operation.input::<RunHeaders>().input::<JsonBody<Value>>()
}

enum Taken {
    Run { started: Box<Started>, detached: bool },
    Challenge(String),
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

async fn deliver(State(app): State<App>, Name(name): Name, request: Request) -> Result<UseApi<Response, RunReply>> {
    let (parts, body) = request.into_parts();
    let address = app.limits.admit_sender(&parts)?;
    let note = |status: StatusCode, reason: &str, message: &str| {
        app.runtime.note_refused_delivery(&name, address.to_string(), status.as_u16(), reason, message);
    };
    match start(&app, &name, &parts.headers, body).await {
        Ok(Taken::Run { started, detached }) => {
            Ok(RunReply::of(&app, *started, detached).await?.into_response().into())
        }
        Ok(Taken::Challenge(challenge)) => {
            Ok(Json(serde_json::json!({ "challenge": challenge })).into_response().into())
        }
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

async fn start(app: &App, name: &str, headers: &HeaderMap, body: Body) -> Result<Taken, Refusal> {
    let body = body::read(body, MAX_BODY_BYTES).await?;
    let is_form = is_form(headers)?;
    let delivery = Delivery { headers, body: &body };
    let verified = app.runtime.verify_delivery(name, &delivery).await?.map_err(Refusal::Hidden)?;
    app.limits.admit_delivery(verified.agent.id())?;
    let input = match verified.scheme() {
        _ if !is_form => body::parse(&body)?,
        WebhookScheme::Github => form_payload(&body)?,
        _ => return Err(unsupported().into()),
    };
    if let Some(challenge) = verified.challenge(&input) {
        return Ok(Taken::Challenge(challenge.into()));
    }
    let RunHeaders { idempotency_key, detached } = match verified.scheme() {
        WebhookScheme::Suede => RunHeaders::read(headers),
        // A provider waits only seconds, and a key that it did not sign must not decide what is a repeat.
        _ => RunHeaders { idempotency_key: None, detached: true },
    };
    let call = Call {
        caller: Caller::WebhookSender(verified.sender(&delivery, &input)),
        agent: verified.agent,
        input,
        dry_run: false,
        idempotency_key,
        detached,
        payment: app.runtime.tender_in(headers),
    };
    Ok(Taken::Run { started: Box::new(app.runtime.call(call).await?), detached })
}

/// Whether a form may pass depends on the request alone, so that the answer reveals no agent.
fn is_form(headers: &HeaderMap) -> Result<bool, Error> {
    let mime = body::content_type(headers).filter(|mime| mime.params().all(|(name, _)| name == mime::CHARSET));
    match mime.as_ref().map(mime::Mime::essence_str) {
        Some("application/json") => Ok(false),
        Some("application/x-www-form-urlencoded") if headers.contains_key(GITHUB_SIGNATURE) => Ok(true),
        _ => Err(unsupported()),
    }
}

fn form_payload(form: &[u8]) -> Result<Value, Error> {
    let field = url::form_urlencoded::parse(form).find(|(name, _)| name == "payload");
    let (_, payload) = field.ok_or_else(|| Error::bad_request("A form must hold its JSON in the field `payload`."))?;
    body::parse(payload.as_bytes())
}

fn unsupported() -> Error {
    let message = "Send the delivery with `Content-Type: application/json`.";
    Error::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", message)
}
