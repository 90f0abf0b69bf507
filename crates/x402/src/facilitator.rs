//! The service that checks a payment and puts it on the chain.

use std::fmt;
use std::time::Duration;

use hawker_egress::{Client, Request};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use crate::{Hash, Payment, Receipt, Terms};

const VERIFY_TIMEOUT: Duration = Duration::from_secs(15);
const SETTLE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Facilitator {
    client: Client,
    url: Url,
    token: Option<SecretString>,
}

/// A facilitator or a chain gave no usable answer. The text is safe to log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    Invalid(Reason),
}

#[derive(Clone, Debug)]
pub enum Settlement {
    Paid {
        transaction: Hash,
    },
    /// This attempt moved no money. An earlier one may have.
    Refused(Reason),
    /// Money may have moved, or may yet.
    Unknown(Unavailable),
}

/// A code such as `invalid_exact_evm_insufficient_balance`. Free text is dropped, since it can quote the signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason(String);

impl Reason {
    pub fn read(given: &Value) -> Option<Self> {
        let is_code = |code: &&str| {
            (1..=100).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        given.as_str().filter(is_code).map(|code| Self(code.into()))
    }

    pub fn is_nonce_used(&self) -> bool {
        self.0.contains("nonce") && self.0.contains("used")
    }

    fn or_unspecified(given: &Value) -> Self {
        Self::read(given).unwrap_or_else(|| Self("unspecified".into()))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Facilitator {
    pub fn new(url: Url, token: Option<SecretString>) -> Self {
        Self { client: Client::trusted(), url, token }
    }

    pub async fn verify(&self, payment: &Payment, terms: &Terms) -> Result<Verdict, Unavailable> {
        let (status, reply) = self.post("verify", payment, terms, VERIFY_TIMEOUT).await?;
        match reply["isValid"].as_bool() {
            Some(true) if status.is_success() => Ok(Verdict::Valid),
            Some(false) if !status.is_server_error() => {
                Ok(Verdict::Invalid(Reason::or_unspecified(&reply["invalidReason"])))
            }
            _ => Err(unusable(status)),
        }
    }

    pub async fn settle(&self, payment: &Payment, terms: &Terms) -> Settlement {
        match self.post("settle", payment, terms, SETTLE_TIMEOUT).await {
            Ok((status, reply)) => settlement(status, &reply),
            Err(why) => Settlement::Unknown(why),
        }
    }

    async fn post(
        &self,
        action: &str,
        payment: &Payment,
        terms: &Terms,
        timeout: Duration,
    ) -> Result<(StatusCode, Value), Unavailable> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{action}", self.url.path().trim_end_matches('/')));
        let body = json!({
            "x402Version": payment.version as u8,
            "paymentPayload": payment.payload,
            "paymentRequirements": terms.requirements(payment.version),
        });
        let mut request = Request { timeout, ..json_request(url, &body) };
        if let Some(token) = &self.token {
            let bearer = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()));
            let bearer = bearer.map_err(|_| Unavailable("HAWKER_FACILITATOR_TOKEN does not fit in a header".into()))?;
            request.headers.insert(AUTHORIZATION, bearer);
        }
        let reply = self.client.send(request).await.map_err(|error| Unavailable(error.to_string()))?;
        Ok((reply.status, serde_json::from_slice(&reply.body).unwrap_or_default()))
    }
}

pub(crate) fn json_request(url: Url, body: &Value) -> Request {
    let mut request = Request::new(Method::POST, url);
    request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Request { body: Some(body.to_string().into()), body_holds_secret: true, ..request }
}

fn settlement(status: StatusCode, reply: &Value) -> Settlement {
    if let Some(Receipt { transaction: Some(transaction) }) = Receipt::from_json(reply).filter(|_| status.is_success())
    {
        return Settlement::Paid { transaction };
    }
    if reply["success"] != false || status.is_server_error() {
        return Settlement::Unknown(unusable(status));
    }
    let reason = Reason::or_unspecified(&reply["errorReason"]);
    // With no hash, "failed" is any error while sending, a lost answer from the chain's node included.
    let may_be_sent =
        reason.0.ends_with("transaction_failed") && reply["transaction"].as_str().is_none_or(str::is_empty);
    if may_be_sent || matches!(reason.0.as_str(), "settlement_pending" | "unexpected_settle_error") {
        return Settlement::Unknown(Unavailable(format!("the facilitator answered {reason}")));
    }
    Settlement::Refused(reason)
}

fn unusable(status: StatusCode) -> Unavailable {
    let setting =
        if matches!(status.as_u16(), 401 | 403) { "HAWKER_FACILITATOR_TOKEN" } else { "HAWKER_FACILITATOR_URL" };
    Unavailable(format!("the facilitator answered {status} with no verdict; if this lasts, check {setting}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_no_is_a_refusal() {
        let hash = format!("0x{:064}", 1);
        let failed = |reason, hash| json!({ "success": false, "errorReason": reason, "transaction": hash });
        let cases = [
            (200, json!({ "success": true, "transaction": hash }), "Paid"),
            (200, json!({ "success": true, "transaction": "" }), "Unknown"),
            (200, failed("invalid_exact_evm_insufficient_balance", ""), "Refused"),
            (400, failed("invalid_exact_evm_nonce_already_used", ""), "Refused"),
            (200, failed("invalid_exact_evm_transaction_failed", &hash), "Refused"),
            (200, failed("invalid_exact_evm_transaction_failed", ""), "Unknown"),
            (200, failed("settlement_pending", &hash), "Unknown"),
            (500, failed("invalid_exact_evm_signature", ""), "Unknown"),
            (401, Value::Null, "Unknown"),
        ];
        for (status, reply, wanted) in cases {
            let got = format!("{:?}", settlement(StatusCode::from_u16(status).unwrap(), &reply));
            assert!(got.starts_with(wanted), "{status} {reply}: {got}");
        }
    }
}
