//! The headers of x402. Each holds JSON in base64.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use http::{HeaderName, HeaderValue};
use serde_json::Value;

pub const PAYMENT_REQUIRED: HeaderName = HeaderName::from_static("payment-required");
pub const PAYMENT_SIGNATURE: HeaderName = HeaderName::from_static("payment-signature");
pub const PAYMENT_RESPONSE: HeaderName = HeaderName::from_static("payment-response");
pub const X_PAYMENT: HeaderName = HeaderName::from_static("x-payment");
pub const X_PAYMENT_RESPONSE: HeaderName = HeaderName::from_static("x-payment-response");

pub fn encode(json: &Value) -> HeaderValue {
    HeaderValue::try_from(STANDARD.encode(json.to_string())).expect("base64 fits in a header")
}

/// A JSON object in either alphabet, padded or not.
pub fn decode(value: &HeaderValue) -> Option<Value> {
    let text = value.to_str().ok()?.trim().trim_end_matches('=');
    let json = STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()?;
    serde_json::from_slice(&json).ok().filter(Value::is_object)
}
