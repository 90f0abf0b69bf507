//! Asking for the money, and recording the answer.

use hawker_store::{PaymentId, Sale, Settled};
use hawker_x402::{Facilitator, Payment, Settlement, Terms};
use jiff::{SignedDuration, Timestamp};
use secrecy::ExposeSecret;

use super::lower;
use crate::{Error, Result, Runtime};

/// Longer than a facilitator is given to answer.
const ATTEMPT_TIME: SignedDuration = SignedDuration::from_secs(75);
const MAX_DOUBLINGS: u32 = 3;
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(1);

/// The payload, then the terms' timeout, resource and description. The payment itself holds the rest of them.
type Sealed = (serde_json::Value, u64, String, String);

impl Runtime {
    /// When an attempt that starts now is taken for lost.
    pub(crate) fn settlement_overdue_at(&self) -> Timestamp {
        self.now() + ATTEMPT_TIME
    }

    /// The first attempt, whose refusal alone can be believed. The sale must be on disk as `settling`.
    pub(crate) async fn settle(&self, sale: &Sale) -> Settled {
        let (facilitator, (payment, terms)) = match (self.paywall.facilitator(), self.open_payment(sale)) {
            (Ok(facilitator), Ok(opened)) => (facilitator, opened),
            (_, Err(reason)) => return self.still_unknown(sale, reason),
            (Err(_), _) => return self.still_unknown(sale, "no_facilitator"),
        };
        match ask(facilitator, sale, &payment, &terms).await {
            Settlement::Paid { transaction } => Settled::Paid { transaction: transaction.to_string() },
            Settlement::Refused(reason) => Settled::Refused { reason: reason.to_string() },
            Settlement::Unknown(_) => self.still_unknown(sale, "no_answer"),
        }
    }

    /// Gives the sale as it then stands.
    pub(crate) async fn record_settlement(&self, sale: &Sale, settled: &Settled) -> hawker_store::Result<Sale> {
        let (changed, sale) = self.store.settle_sale(sale, settled, self.now()).await?;
        if changed && matches!(settled, Settled::Paid { .. }) {
            self.count_earnings(sale.payment.amount);
        }
        Ok(sale)
    }

    /// Asks often while the authorisation can still be settled, and ever more seldom after.
    pub(super) fn still_unknown(&self, sale: &Sale, reason: &str) -> Settled {
        let now = self.now();
        let soon = SignedDuration::from_secs(1 << sale.attempts.min(MAX_DOUBLINGS));
        let pause = now.duration_since(sale.payment.valid_before).clamp(soon, LONGEST_PAUSE);
        Settled::Unknown { reason: reason.into(), ask_again_at: now + pause }
    }

    pub(super) fn seal_payment(&self, id: &PaymentId, payment: &Payment, terms: &Terms) -> Result<String> {
        let kept = (&payment.payload, terms.max_timeout_seconds, &terms.resource, &terms.description);
        self.vault.seal(&serde_json::to_string(&kept).map_err(Error::internal)?.into(), id.as_str())
    }

    /// The payment, with the terms that it was accepted on. The error is a reason for the ledger.
    pub(super) fn open_payment(&self, sale: &Sale) -> Result<(Payment, Terms), &'static str> {
        let network = self.config.payments.network.clone();
        // This facilitator and this chain know nothing of it, and their "no" would be false.
        if sale.payment.network != network.id() || sale.payment.asset != lower(network.asset) {
            return Err("other_network");
        }
        let open = || {
            let text = self.vault.unseal(sale.sealed.as_ref()?, sale.payment.id.as_str()).ok()?;
            let (payload, max_timeout_seconds, resource, description): Sealed =
                serde_json::from_str(text.expose_secret()).ok()?;
            let payment = Payment::from_payload(payload, &network).ok()?;
            let (pay_to, amount) = (payment.to, payment.amount);
            Some((payment, Terms { network, pay_to, amount, max_timeout_seconds, resource, description }))
        };
        open().ok_or("unreadable")
    }
}

pub(super) async fn ask(facilitator: &Facilitator, sale: &Sale, payment: &Payment, terms: &Terms) -> Settlement {
    let (settlement, run) = (facilitator.settle(payment, terms).await, &sale.payment.run_id);
    match &settlement {
        Settlement::Paid { transaction } => tracing::debug!(%run, %transaction, "payment settled"),
        Settlement::Refused(reason) => tracing::info!(%run, %reason, "settlement refused"),
        Settlement::Unknown(error) => tracing::warn!(%run, %error, "the outcome of a settlement is unknown"),
    }
    settlement
}
