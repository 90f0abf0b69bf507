//! Webhook secrets, and telling a real delivery from a forged one.

use std::sync::Arc;

use hawker_flow::TriggerKind;
use hawker_store::{AgentId, AgentRecord, RefusedDelivery, random_hex};
use hmac::Mac;
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::vault::{Signer, Vault, signer};
use crate::{Agent, Error, Result, Runtime};

pub(crate) const TOLERANCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Strangers cause these writes, so only a few may wait at once.
static NOTING_REFUSALS: Semaphore = Semaphore::const_new(16);

/// A delivery as it arrived.
pub struct Delivery<'a> {
    pub signature: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    pub body: &'a [u8],
}

pub struct Verified {
    pub agent: Arc<Agent>,
    /// In one spelling, so that a repeat is known by it.
    pub signature: String,
}

/// The true reason for a refusal, which only the agent's owner may learn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unverified {
    pub reason: &'static str,
    pub message: &'static str,
}

const NO_WEBHOOK: Unverified =
    Unverified { reason: "no_webhook", message: "The live version has no webhook node, or the agent has no secret." };
const MALFORMED_SIGNATURE: Unverified = Unverified {
    reason: "malformed_signature",
    message: "x-suede-webhook-signature is missing, or is not `sha256=` and 64 hex digits.",
};
const MALFORMED_TIMESTAMP: Unverified = Unverified {
    reason: "malformed_timestamp",
    message: "x-suede-webhook-timestamp is missing, or is not a decimal count of Unix milliseconds.",
};
const BAD_SIGNATURE: Unverified = Unverified {
    reason: "bad_signature",
    message: "The signature does not match. Sign `<timestamp>.<raw body>` with the current secret, used as text.",
};
const STALE: Unverified = Unverified {
    reason: "stale_timestamp",
    message: "The timestamp is over 5 minutes off. Check the sender's clock, and that it sends milliseconds.",
};

#[derive(Default)]
pub(crate) struct WebhookKeys {
    current: Option<Signer>,
    previous: Option<(Signer, Timestamp)>,
}

impl WebhookKeys {
    pub fn open(record: &AgentRecord, vault: &Vault) -> Result<Self> {
        let open =
            |sealed| Ok::<_, Error>(signer(vault.unseal(sealed, &place(&record.id))?.expose_secret().as_bytes()));
        let secrets = &record.webhook_secrets;
        let previous = secrets.previous.as_ref().map(|(sealed, until)| open(sealed).map(|key| (key, *until)));
        Ok(Self { current: secrets.current.as_deref().map(open).transpose()?, previous: previous.transpose()? })
    }
}

/// The value of `x-suede-webhook-signature`.
pub fn sign_webhook(secret: &str, timestamp: &str, body: &[u8]) -> String {
    format!("sha256={}", hex::encode(over(signer(secret.as_bytes()), timestamp, body).finalize().into_bytes()))
}

fn over(key: Signer, timestamp: &str, body: &[u8]) -> Signer {
    key.chain_update(timestamp).chain_update(".").chain_update(body)
}

/// Always computes two HMACs, so that the time taken says nothing about the agent.
fn verify(keys: &WebhookKeys, delivery: &Delivery, now: Timestamp) -> Result<String, Unverified> {
    let mut tag = [0; 32];
    let digits = delivery.signature.and_then(|header| header.strip_prefix("sha256="));
    digits.and_then(|digits| hex::decode_to_slice(digits, &mut tag).ok()).ok_or(MALFORMED_SIGNATURE)?;
    let timestamp = delivery.timestamp.filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    let timestamp = timestamp.ok_or(MALFORMED_TIMESTAMP)?;
    let sent_ms: i64 = timestamp.parse().map_err(|_| MALFORMED_TIMESTAMP)?;

    let decoy = signer(b"");
    let matches = |key: Option<&Signer>| {
        over(key.unwrap_or(&decoy).clone(), timestamp, delivery.body).verify_slice(&tag).is_ok() & key.is_some()
    };
    let previous = keys.previous.as_ref().filter(|(_, until)| now < *until).map(|(key, _)| key);
    if !(matches(keys.current.as_ref()) | matches(previous)) {
        return Err(if keys.current.is_some() { BAD_SIGNATURE } else { NO_WEBHOOK });
    }
    if i128::from(sent_ms.abs_diff(now.as_millisecond())) > TOLERANCE.as_millis() {
        return Err(STALE);
    }
    Ok(hex::encode(tag))
}

impl Runtime {
    pub async fn verify_delivery(&self, name: &str, delivery: &Delivery<'_>) -> Result<Result<Verified, Unverified>> {
        let agent = self.agents.read().live(name);
        let no_keys = WebhookKeys::default();
        let signature = verify(agent.as_ref().map_or(&no_keys, |agent| &agent.webhook_keys), delivery, self.now());
        Ok(match (signature, agent) {
            (Err(refusal), _) => Err(refusal),
            (Ok(signature), Some(agent)) if self.program(&agent).await?.trigger(TriggerKind::Webhook).is_some() => {
                Ok(Verified { agent, signature })
            }
            (Ok(_), _) => Err(NO_WEBHOOK),
        })
    }

    /// Keeps the reason for the owner, without waiting. An unknown agent causes the same write, which no one reads.
    pub fn note_refused_delivery(&self, name: &str, address: String, status: u16, reason: &str, message: &str) {
        let Ok(permit) = NOTING_REFUSALS.try_acquire() else { return };
        let agent = self.agents.read().live(name).map_or_else(|| "unknown".into(), |agent| agent.id().clone());
        let delivery =
            RefusedDelivery { at: self.now(), address, status, reason: reason.into(), message: message.into() };
        if let Ok(written) = self.store.add_refused_delivery(&agent, &delivery) {
            tokio::spawn(async move { (written.await, permit) });
        }
    }

    /// Newest first.
    pub async fn refused_deliveries(&self, agent: &Agent) -> Result<Vec<RefusedDelivery>> {
        Ok(self.store.refused_deliveries(agent.id()).await?)
    }

    /// Gives a new secret. The old one works for `grace_seconds` more.
    pub async fn rotate_webhook_secret(&self, agent: &Agent, grace_seconds: u32) -> Result<SecretString> {
        let grace = SignedDuration::from_secs(grace_seconds.into());
        if grace > MAX_GRACE {
            return Err(Error::bad_request("`graceSeconds` may be at most 604800, which is 7 days."));
        }
        if self.program(agent).await?.trigger(TriggerKind::Webhook).is_none() {
            return Err(Error::not_found("This agent has no webhook. Add a `webhook` node and launch it again."));
        }
        let rotate = |record: &mut AgentRecord| {
            let old = record.webhook_secrets.current.take().filter(|_| !grace.is_zero());
            record.webhook_secrets.previous = old.map(|old| (old, self.now() + grace));
            self.renew_webhook_secret(record)
        };
        Ok(self.change_agent(agent, rotate).await?.1)
    }

    pub(crate) fn renew_webhook_secret(&self, record: &mut AgentRecord) -> Result<SecretString> {
        let secret = random_hex::<32>().into();
        record.webhook_secrets.current = Some(self.vault.seal(&secret, &place(&record.id))?);
        Ok(secret)
    }
}

fn place(agent: &AgentId) -> String {
    format!("{agent}/webhook")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW_MS: i64 = 1_800_000_000_000;

    fn verdict(keys: &WebhookKeys, secret: &str, sent_ms: i64) -> Result<(), Unverified> {
        let timestamp = sent_ms.to_string();
        let signature = sign_webhook(secret, &timestamp, b"{}");
        let delivery = Delivery { signature: Some(&signature), timestamp: Some(&timestamp), body: b"{}" };
        verify(keys, &delivery, Timestamp::from_millisecond(NOW_MS).unwrap()).map(drop)
    }

    #[test]
    fn five_minutes_either_way_pass_and_a_millisecond_more_does_not() {
        let keys = WebhookKeys { current: Some(signer(b"new")), previous: None };
        for (off_ms, expected) in [(300_000, Ok(())), (-300_000, Ok(())), (300_001, Err(STALE)), (-300_001, Err(STALE))]
        {
            assert_eq!(verdict(&keys, "new", NOW_MS + off_ms), expected);
        }
    }

    #[test]
    fn the_old_secret_dies_when_its_grace_ends() {
        for (until_ms, expected) in [(NOW_MS + 1, Ok(())), (NOW_MS, Err(BAD_SIGNATURE))] {
            let previous = Some((signer(b"old"), Timestamp::from_millisecond(until_ms).unwrap()));
            assert_eq!(verdict(&WebhookKeys { current: Some(signer(b"new")), previous }, "old", NOW_MS), expected);
        }
    }

    #[test]
    fn the_decoy_key_opens_nothing() {
        assert_eq!(verdict(&WebhookKeys::default(), "", NOW_MS), Err(NO_WEBHOOK));
        assert_eq!(
            verdict(&WebhookKeys { current: Some(signer(b"new")), previous: None }, "", NOW_MS),
            Err(BAD_SIGNATURE)
        );
    }
}
