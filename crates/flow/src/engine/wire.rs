//! All that an attempt at an effect can reach: the network and the secrets.

use encoding_rs::{Encoding, UTF_8};
use hawker_expr::Value;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use mime::Mime;
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};

use super::Run;
use crate::contract::excerpt;
use crate::secret::Mask;
use crate::{Failure, HttpReply, HttpRequest, Market, Secret};

pub(crate) struct Wire<'a> {
    run: &'a Run<'a>,
    path: &'a str,
    pub(super) mask: Mask<'a>,
}

/// A decoded reply in which the run's secrets are masked.
pub(crate) struct Reply {
    pub status: StatusCode,
    /// By lower-case name, with repeated ones joined.
    pub headers: Value,
    pub body: Value,
    pub retry_after_ms: Option<u64>,
}

impl<'a> Wire<'a> {
    pub(super) fn new(run: &'a Run<'a>, path: &'a str) -> Self {
        Self { run, path, mask: Mask::new(&run.secrets) }
    }

    /// The same for every attempt at this step of this run.
    pub fn idempotency_key(&self) -> String {
        hex::encode(&Sha256::digest(format!("{}\n{}", self.run.id, self.path))[..16])
    }

    /// For this step's payment. Being always the same, it lets the chain itself refuse a second one.
    pub fn nonce(&self) -> [u8; 32] {
        Sha256::digest(format!("payment\n{}\n{}", self.run.id, self.path)).into()
    }

    pub fn market(&self) -> Result<&dyn Market, Failure> {
        self.run.host.market().ok_or_else(|| Failure::new("no_wallet", "this run cannot buy"))
    }

    pub fn masked(&self, text: &str) -> String {
        self.mask.text(text)
    }

    /// Gives `fill` the values of the named secrets, if all are set.
    pub fn with_secrets<T>(
        &self,
        names: &[String],
        fill: impl FnOnce(&dyn Fn(&str) -> String) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        names.iter().try_for_each(|name| self.secret(name).map(drop))?;
        fill(&|name| self.secret(name).map(|secret| secret.value.expose_secret().to_owned()).unwrap_or_default())
    }

    fn secret(&self, name: &str) -> Result<&Secret, Failure> {
        let missing = || format!("the secret `{name}` is not set; set it, with the hosts that it may go to");
        self.run.secrets.get(name).ok_or_else(|| Failure::new("secret_missing", missing()))
    }

    /// Sends a request that holds the named secrets, if each may go to its host.
    /// The reply is left for [`Self::read`] to decode and mask.
    pub async fn exchange(&self, request: HttpRequest, secrets: &[String]) -> Result<HttpReply, Failure> {
        for name in secrets {
            if !self.secret(name)?.may_go_to(&request.url) {
                let host = excerpt(&self.mask.text(request.url.host_str().unwrap_or_default()));
                let port = request.url.port().map(|port| format!(":{port}")).unwrap_or_default();
                let message = format!("the secret `{name}` may not go to {host}{port}; add that to the secret's hosts");
                return Err(Failure::new("secret_host", message));
            }
        }
        self.run.host.send(request).await
    }

    /// Sends a request to an address from the operator's settings.
    pub async fn send_trusted(&self, request: HttpRequest) -> Result<Reply, Failure> {
        Ok(self.read(&self.run.host.send_trusted(request).await?))
    }

    pub fn read(&self, reply: &HttpReply) -> Reply {
        Reply {
            status: reply.status,
            headers: self.mask.value(&joined(&reply.headers)),
            body: self.mask.value(&decode(&reply.headers, &reply.body)),
            retry_after_ms: retry_after_ms(&reply.headers),
        }
    }
}

/// Reads a `Content-Type`. HTTP allows spaces around `;` and empty parameters, which `mime` does not.
pub fn media_type(content_type: &str) -> Option<Mime> {
    let parts = content_type.split(';').map(str::trim).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(";").parse().ok()
}

pub(crate) fn is_json(content_type: &str) -> bool {
    let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence == "application/json" || essence.ends_with("+json")
}

fn joined(headers: &HeaderMap) -> Value {
    Value::object(headers.keys().map(|name| {
        let values = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        (name.as_str(), values.collect::<Vec<_>>().join(", ").into())
    }))
}

fn decode(headers: &HeaderMap, body: &[u8]) -> Value {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mime = media_type(content_type);
    let charset = mime.as_ref().and_then(|mime| mime.get_param(mime::CHARSET));
    let encoding = charset.and_then(|label| Encoding::for_label_no_replacement(label.as_str().as_bytes()));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(body);
    match is_json(content_type) {
        true if text.trim().is_empty() => Value::Null,
        true => Value::parse(text.as_bytes()).unwrap_or_else(|_| text.as_ref().into()),
        false => text.as_ref().into(),
    }
}

/// `Retry-After` holds a number of seconds or a date.
fn retry_after_ms(headers: &HeaderMap) -> Option<u64> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse::<u64>() {
        return Some(seconds.saturating_mul(1_000));
    }
    let date = DateTimeParser::new().parse_timestamp(text).ok()?;
    date.duration_since(Timestamp::now()).as_millis().try_into().ok()
}
