//! MCP over streamable HTTP: each revision's headers, sessions, and answers that come as an event stream.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use hawker_egress::Streaming;
use hawker_store::{McpSession, digest};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use jiff::SignedDuration;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use sse_core::{SseDecoder, SseEvent};
use url::Url;

use super::answer::media_type;
use super::headers::{IDEMPOTENCY_KEY, MCP_SESSION};
use super::transport::{Failure, JSON, PATIENCE, post_json};
use super::{Answer, payment, record_patiently};
use crate::{Error, Listing, ListingId, Registry, Result};

const VERSION: &str = "mcp-protocol-version";
const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const NOTIFICATION_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Message {
    text: String,
    /// None for the caller's answer to a request of the receiver's.
    method: Option<String>,
    /// None if no answer is awaited.
    awaited: Option<Json>,
    headers: HeaderMap,
}

pub(super) struct Session {
    id: HeaderValue,
    version: Option<String>,
}

impl Message {
    pub fn read(text: String) -> Result<Self> {
        let json: Json = serde_json::from_str(&text).unwrap_or_default();
        let (method, id) = (json["method"].as_str(), json.get("id").filter(|id| id.is_string() || id.is_number()));
        let is_valid = match method {
            Some(method) => id.is_some() || method.starts_with("notifications/"),
            None => id.is_some() && (json.get("result").is_some() || json.get("error").is_some()),
        };
        if json["jsonrpc"] != "2.0" || !is_valid {
            return Err(Error::invalid(concat!(
                "This receiver's `message_protocol` is mcp, so `message` must be like ",
                r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}."#
            )));
        }
        Ok(Self { method: method.map(Into::into), awaited: method.and(id).cloned(), headers: headers(&json), text })
    }

    pub fn opens_session(&self) -> bool {
        self.method.as_deref() == Some("initialize")
    }

    /// A handshake or a notification does no work that could be reviewed.
    pub fn is_plumbing(&self) -> bool {
        self.awaited.is_none() || matches!(self.method.as_deref(), Some("initialize" | "server/discover"))
    }
}

/// From revision 2026-07-28 on, a message names its revision, and headers must repeat what it is routed by.
fn headers(message: &Json) -> HeaderMap {
    let accept = HeaderValue::from_static("application/json, text/event-stream");
    let (mut headers, params) = (HeaderMap::from_iter([(header::ACCEPT, accept)]), &message["params"]);
    let Some(version) = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() else { return headers };
    let method = message["method"].as_str();
    let name = match method {
        Some("tools/call" | "prompts/get") => params["name"].as_str(),
        Some("resources/read") => params["uri"].as_str(),
        _ => None,
    };
    for (header, text) in [(VERSION, Some(version)), ("mcp-method", method), ("mcp-name", name)] {
        if let Some(value) = text.and_then(header_value) {
            headers.insert(header, value);
        }
    }
    headers
}

/// Text that a header would not carry unchanged goes in MCP's base64 wrapper.
fn header_value(text: &str) -> Option<HeaderValue> {
    let looks_wrapped = text.starts_with("=?base64?") && text.ends_with("?=");
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text == text.trim() && !looks_wrapped {
        return text.parse().ok();
    }
    format!("=?base64?{}?=", STANDARD.encode(text)).parse().ok()
}

fn join(headers: &mut HeaderMap, id: Option<&HeaderValue>, version: Option<&str>) {
    if let Some(id) = id {
        headers.insert(MCP_SESSION, id.clone());
    }
    if let Some(version) = version.and_then(header_value) {
        headers.entry(VERSION).or_insert(version);
    }
}

impl Registry {
    pub(super) async fn mcp_session(&self, caller: &Listing, receiver: &Listing, id: HeaderValue) -> Result<Session> {
        let known = self.store.mcp_session(&caller.id, &receiver.id, &digest(&id), self.clock.now()).await?;
        let detail = "This caller has no such MCP session with this receiver. Send `initialize` to open one.";
        let known = known.ok_or_else(|| Error::new(StatusCode::FORBIDDEN, "unknown_session", detail))?;
        Ok(Session { id, version: known.version })
    }

    pub(super) async fn send_mcp(
        &self,
        (caller, receiver): (&ListingId, &ListingId),
        url: &Url,
        message: Message,
        mut headers: HeaderMap,
        session: Option<Session>,
    ) -> Result<Answer, Failure> {
        let (started, opens_session) = (Instant::now(), message.opens_session());
        let (held, mut version) = session.map_or((None, None), |session| (Some(session.id), session.version));
        headers.extend(message.headers);
        join(&mut headers, held.as_ref(), version.as_deref());
        let mut request = post_json(url, message.text);
        request.headers.extend(headers.clone());
        let mut answer = read(self.client.open(request).await?, message.awaited.as_ref()).await?;

        let issued = answer.headers.get(MCP_SESSION).filter(|id| !id.is_empty() && answer.status.is_success()).cloned();
        if opens_session && let Some(agreed) = agreed_version(&answer) {
            payment::remove(&mut headers);
            headers.remove(IDEMPOTENCY_KEY);
            join(&mut headers, issued.as_ref(), Some(&agreed));
            let mut request = post_json(url, INITIALIZED);
            request.headers.extend(headers);
            request.timeout = NOTIFICATION_PATIENCE.min(PATIENCE.saturating_sub(started.elapsed()));
            // A receiver that needs it and missed it says so on the next call.
            self.client.open(request).await.ok();
            version = Some(agreed);
        }
        if let Some(id) = issued.as_ref().filter(|id| held.as_ref() != Some(id)) {
            let now = self.clock.now();
            let (id, session) = (digest(id), McpSession { version, expires_at: now + SESSION_LIFETIME });
            record_patiently(|| self.store.save_mcp_session(caller, receiver, &id, &session, now)).await;
        }
        answer.mcp_session = issued.and_then(|id| id.to_str().ok().map(Into::into));
        Ok(answer)
    }
}

fn agreed_version(answer: &Answer) -> Option<String> {
    let reply: Json = serde_json::from_slice(&answer.body).ok()?;
    let version = reply["result"]["protocolVersion"].as_str()?;
    (version.len() <= 32 && version.bytes().all(|byte| byte.is_ascii_graphic())).then(|| version.into())
}

/// Stops at the awaited answer, since a receiver may hold its stream open.
async fn read(mut reply: Streaming, awaited: Option<&Json>) -> Result<Answer, Failure> {
    let is_stream = media_type(&reply.headers).is_some_and(|media| media.essence_str() == "text/event-stream");
    if !is_stream || !reply.status.is_success() {
        let reply = reply.finish().await?;
        return Ok(Answer::new(reply.status, reply.headers, reply.body));
    }
    let Some(awaited) = awaited else { return Ok(Answer::new(reply.status, reply.headers, Bytes::new())) };
    // The reply as a whole has a limit already.
    let mut events = SseDecoder::with_limit(NonZeroUsize::MAX);
    while let Some(mut chunk) = reply.chunk().await? {
        while let Some(event) = events.next(&mut chunk) {
            if let Ok(SseEvent::Message(event)) = event
                && answers(&event.data, awaited)
            {
                reply.headers.insert(header::CONTENT_TYPE, JSON);
                return Ok(Answer::new(reply.status, reply.headers, event.data.into()));
            }
        }
    }
    Err(Failure("http_interrupted"))
}

fn answers(event: &str, awaited: &Json) -> bool {
    #[derive(Deserialize)]
    struct Head {
        id: Json,
        /// The receiver's own requests have ids too.
        method: Option<IgnoredAny>,
    }
    // An error has a null id when the receiver could not read ours.
    serde_json::from_str::<Head>(event).is_ok_and(|it| it.method.is_none() && (it.id == *awaited || it.id.is_null()))
}
