//! A2A envelopes: the payload that one carries, and making one valid. Values are kept as text, so that they arrive
//! as they were written.

use std::time::Instant;

use hawker_store::random_hex;
use http::{HeaderMap, HeaderValue};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use url::Url;

use super::transport::{Failure, PATIENCE, post_json};
use super::{Answer, payment};
use crate::{Error, Registry, Result};

const METHOD_NOT_FOUND: i64 = -32601;

pub(super) type Fields = IndexMap<String, Box<RawValue>>;

pub(super) enum Payload {
    Json(Box<RawValue>),
    Text(String),
}

impl Payload {
    /// Of the first part.
    pub fn of(envelope: &RawValue) -> Result<Self> {
        let read = || {
            let params: Fields = get(&serde_json::from_str(envelope.get()).ok()?, "params")?;
            let part = get::<Vec<Fields>>(&get(&params, "message")?, "parts")?.into_iter().next()?;
            let present = |name| part.get(name).filter(|value| value.get() != "null");
            let value = ["content", "data", "text"].into_iter().find_map(present)?;
            Some(match serde_json::from_str(value.get()) {
                Ok(text) if present("data").is_none() && !is(&part, "kind", "data") => Self::Text(text),
                _ => Self::Json(value.clone()),
            })
        };
        read().ok_or_else(not_an_envelope)
    }
}

/// Puts a bare payload into an envelope. One that is an envelope already stays as it is.
pub(super) fn enveloped(payload: Box<RawValue>) -> Box<RawValue> {
    if serde_json::from_str::<Fields>(payload.get()).is_ok_and(|fields| is(&fields, "jsonrpc", "2.0")) {
        return payload;
    }
    let message = format!(r#"{{"parts":[{{"kind":"data","data":{payload}}}]}}"#);
    RawValue::from_string(format!(r#"{{"method":"message/send","params":{{"message":{message}}}}}"#))
        .unwrap_or_default()
}

fn not_an_envelope() -> Error {
    Error::invalid(concat!(
        "This receiver's `message_protocol` is a2a, so `message` must be like ",
        r#"{"jsonrpc": "2.0", "method": "message/send", "params": {"message": {"parts": [{"data": {}}]}}}."#
    ))
}

pub(super) struct Envelope {
    fields: Fields,
    method: String,
}

impl Envelope {
    pub fn read(message: &RawValue) -> Result<Self> {
        let mut fields: Fields = serde_json::from_str(message.get()).map_err(|_| not_an_envelope())?;
        let method = get(&fields, "method").ok_or_else(not_an_envelope)?;
        fill(&mut fields, "jsonrpc", "2.0");
        fill(&mut fields, "id", &random_hex::<16>());
        let mut envelope = Self { fields, method };
        envelope.complete().ok_or_else(not_an_envelope)?;
        Ok(envelope)
    }

    /// Version 1.0 names its methods `SendMessage`, and 0.3 `message/send`.
    fn is_v1(&self) -> bool {
        !self.method.contains('/')
    }

    fn complete(&mut self) -> Option<()> {
        if !matches!(&*self.method, "message/send" | "message/stream" | "SendMessage" | "SendStreamingMessage") {
            return Some(());
        }
        let is_v1 = self.is_v1();
        let mut params: Fields = get(&self.fields, "params")?;
        let mut message: Fields = get(&params, "message")?;
        let mut parts = get::<Vec<Fields>>(&message, "parts").filter(|parts| !parts.is_empty())?;
        fill(&mut message, "messageId", &random_hex::<16>());
        fill(&mut message, "role", "user");
        for part in &mut parts {
            let holds_text = is(part, "kind", "text");
            rename(part, "content", if holds_text { "text" } else { "data" });
            part.shift_remove("content_type");
            if is_v1 {
                flatten(part);
            } else if let Some(kind) = ["text", "data", "file"].into_iter().find(|kind| part.contains_key(*kind)) {
                fill(part, "kind", kind);
            }
        }
        if !is_v1 {
            fill(&mut message, "kind", "message");
        } else {
            message.shift_remove("kind");
            if let Some(role @ ("user" | "agent")) = get::<String>(&message, "role").as_deref() {
                set(&mut message, "role", &format!("ROLE_{}", role.to_ascii_uppercase()));
            }
        }
        set(&mut message, "parts", &parts);
        set(&mut params, "message", &message);
        set(&mut self.fields, "params", &params);
        Some(())
    }

    /// The same message for version 1.0.
    fn upgraded(mut self) -> Option<Self> {
        self.method = (self.method == "message/send").then_some("SendMessage")?.into();
        set(&mut self.fields, "method", &self.method);
        self.complete().map(|()| self)
    }

    fn request(&self, url: &Url) -> hawker_egress::Request {
        let mut request = post_json(url, serde_json::to_string(&self.fields).unwrap_or_default());
        if self.is_v1() {
            request.headers.insert("a2a-version", HeaderValue::from_static("1.0"));
        }
        request
    }
}

impl Registry {
    /// The Aidress clients write only version 0.3, and the official servers take only 1.0 unless told otherwise.
    /// A receiver that does not know the method has done nothing, so it is asked again in 1.0.
    pub(super) async fn send_a2a(&self, url: &Url, envelope: Envelope, headers: HeaderMap) -> Result<Answer, Failure> {
        let started = Instant::now();
        let answer = self.send(envelope.request(url), headers.clone()).await?;
        let may_resend = lacks_method(&answer) && payment::receipt(&answer.headers).is_none();
        let Some(upgraded) = may_resend.then(|| envelope.upgraded()).flatten() else { return Ok(answer) };
        let mut request = upgraded.request(url);
        request.timeout = PATIENCE.saturating_sub(started.elapsed());
        self.send(request, headers).await
    }
}

fn lacks_method(answer: &Answer) -> bool {
    #[derive(Deserialize)]
    struct Reply {
        error: Fault,
    }
    #[derive(Deserialize)]
    struct Fault {
        code: i64,
    }
    serde_json::from_slice::<Reply>(&answer.body).is_ok_and(|reply| reply.error.code == METHOD_NOT_FOUND)
}

/// In version 1.0 a part has no `kind`, and a file's fields are its own.
fn flatten(part: &mut Fields) {
    part.extend(get::<Fields>(part, "file").unwrap_or_default());
    part.retain(|name, _| name != "kind" && name != "file");
    for (old, new) in [("uri", "url"), ("bytes", "raw"), ("name", "filename"), ("mimeType", "mediaType")] {
        rename(part, old, new);
    }
}

fn get<T: DeserializeOwned>(fields: &Fields, name: &str) -> Option<T> {
    serde_json::from_str(fields.get(name)?.get()).ok()
}

fn is(fields: &Fields, name: &str, text: &str) -> bool {
    get::<String>(fields, name).is_some_and(|value| value == text)
}

fn set(fields: &mut Fields, name: &str, value: &(impl Serialize + ?Sized)) {
    fields.insert(name.into(), to_raw_value(value).unwrap_or_default());
}

fn fill(fields: &mut Fields, name: &str, text: &str) {
    if fields.get(name).is_none_or(|value| value.get() == "null") {
        set(fields, name, text);
    }
}

fn rename(fields: &mut Fields, old: &str, new: &str) {
    if let Some(value) = fields.shift_remove(old) {
        fields.entry(new.into()).or_insert(value);
    }
}
