//! What came back from a receiver.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use http::{HeaderMap, StatusCode, header};
use mime::Mime;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::transport::{Failure, JSON, MAX_REPLY_BYTES, PATIENCE};
use crate::{Error, Result};

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub(super) mcp_session: Option<String>,
    /// False if the relay speaks in the receiver's place.
    pub(super) answered: bool,
}

impl Answer {
    pub fn of_json(status: StatusCode, json: String) -> Self {
        Self::new(status, HeaderMap::from_iter([(header::CONTENT_TYPE, JSON)]), json.into())
    }

    pub(super) fn new(status: StatusCode, headers: HeaderMap, body: Bytes) -> Self {
        Self { status, headers, body, mcp_session: None, answered: true }
    }

    /// In the relay's own words, since the client's name the endpoint, which is never shown.
    pub(super) fn of_failure(Failure(code): Failure) -> Result<Self> {
        const CHECK: &str = "Check whether the call took effect before sending it again.";
        let detail = match code {
            "http_bad_request" => return Err(Error::invalid("The payload is too long for a query. Send less.")),
            "egress_blocked" => "The receiver's endpoint is at a private or reserved address. Nothing was sent.".into(),
            "http_unreachable" => "The receiver cannot be reached. Nothing was sent.".into(),
            "http_timeout" => format!("The receiver did not answer within {} seconds. {CHECK}", PATIENCE.as_secs()),
            "reply_too_large" => format!("The receiver's reply is over {} MB. Ask for less.", MAX_REPLY_BYTES >> 20),
            _ => format!("The receiver's reply broke off or was malformed. {CHECK}"),
        };
        let status = if code == "http_timeout" { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
        Ok(Self { answered: false, ..Self::of_json(status, json!({ "detail": detail, "error": code }).to_string()) })
    }

    /// The body as it came if it is JSON, else as a string, and null if it is empty.
    pub(super) fn json(&self) -> Box<RawValue> {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| {
            let text = self.text();
            let as_string = || to_raw_value(&Some(&text).filter(|text| !text.is_empty())).unwrap_or_default();
            serde_json::from_str(&text).unwrap_or_else(|_| as_string())
        })
    }

    fn text(&self) -> Cow<'_, str> {
        let charset = |media: Mime| Encoding::for_label(media.get_param(mime::CHARSET)?.as_str().as_bytes());
        media_type(&self.headers).and_then(charset).unwrap_or(UTF_8).decode(&self.body).0
    }
}

pub(super) fn media_type(headers: &HeaderMap) -> Option<Mime> {
    headers.get(header::CONTENT_TYPE)?.to_str().ok()?.parse().ok()
}
