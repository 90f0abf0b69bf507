//! Proofs on their way to a receiver, and receipts on their way back. The relay checks neither.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use hawker_expr::Value;
use http::{HeaderMap, HeaderValue};

const PROOF_V1: &str = "x-payment";
const PROOF_V2: &str = "payment-signature";
const AUTHORIZATION: &str = "authorization";
pub(super) const RECEIPTS: [&str; 3] = ["payment-response", "x-payment-response", "payment-receipt"];
/// A receipt is stored, and a real one has a few hundred bytes.
const MAX_RECEIPT_BYTES: usize = 8 * 1024;

/// The proof in a request, under any of its names.
pub(super) fn proof(headers: &HeaderMap) -> Option<&HeaderValue> {
    let x402 = [PROOF_V1, PROOF_V2].into_iter().filter_map(|name| headers.get(name)).find(|proof| !proof.is_empty());
    x402.or_else(|| headers.get(AUTHORIZATION).filter(|value| is_credential(value)))
}

pub(super) fn is_carried(headers: &HeaderMap) -> bool {
    proof(headers).is_some()
}

/// Puts a proof where receivers of its kind look for it.
pub(super) fn attach(headers: &mut HeaderMap, proof: &HeaderValue) {
    remove(headers);
    if is_credential(proof) {
        headers.insert(AUTHORIZATION, proof.clone());
        return;
    }
    headers.insert(PROOF_V1, proof.clone());
    if decode(proof).and_then(|proof| proof.get("x402Version")?.as_f64()).is_some_and(|version| version >= 2.0) {
        headers.insert(PROOF_V2, proof.clone());
    }
}

pub(super) fn remove(headers: &mut HeaderMap) {
    headers.remove(PROOF_V1);
    headers.remove(PROOF_V2);
    if headers.get(AUTHORIZATION).is_some_and(is_credential) {
        headers.remove(AUTHORIZATION);
    }
}

pub(super) fn receipt(headers: &HeaderMap) -> Option<Value> {
    let given = RECEIPTS.into_iter().filter_map(|name| headers.get(name));
    given.filter(|receipt| receipt.len() <= MAX_RECEIPT_BYTES).find_map(decode)
}

/// Of the `Payment` authentication scheme, which is not x402.
fn is_credential(value: &HeaderValue) -> bool {
    value.as_bytes().get(..8).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"Payment "))
}

/// A JSON object in either base64 alphabet.
fn decode(value: &HeaderValue) -> Option<Value> {
    let text = value.to_str().ok()?.trim_end_matches('=');
    let json = STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()?;
    Value::parse(&json).ok().filter(|value| value.as_object().is_some())
}
