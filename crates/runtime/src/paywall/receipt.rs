//! What a buyer is told about its payment.

use hawker_flow::Usdc;
use hawker_store::Sale;
use hawker_x402::{Address, Receipt, Version};
use http::{HeaderName, HeaderValue};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, Result, Runtime};

/// Settling makes a signature public, so without an Idempotency-Key it soon stops standing for the buyer.
const REPEATS_AFTER_DELIVERY: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunPayment {
    /// Null if the payment is unconfirmed.
    pub transaction: Option<String>,
    #[schemars(with = "String")]
    pub payer: Address,
    pub amount_usdc: Usdc,
    /// x402's receipt, in the version that the caller paid in.
    #[serde(skip)]
    pub receipt: (HeaderName, HeaderValue),
}

impl Runtime {
    /// The payment to show with a run that has ended, which counts as its delivery.
    pub(crate) fn deliver(&self, sale: &Sale, version: Version) -> Result<Option<Box<RunPayment>>> {
        if !sale.is_settled() {
            return Ok(None);
        }
        let until = self.now() + REPEATS_AFTER_DELIVERY;
        if !sale.has_key && until < sale.repeat_until {
            self.paywall.delivered.lock().push((sale.payment.id.clone(), until));
        }
        let (payer, transaction) = (sale.payment.payer.parse().map_err(Error::internal)?, &sale.payment.transaction);
        let receipt = Receipt { transaction: transaction.as_ref().and_then(|hash| hash.parse().ok()) };
        let receipt = (version.receipt_header(), receipt.encode(version, &self.config.payments.network, payer));
        Ok(Some(Box::new(RunPayment {
            transaction: transaction.clone(),
            payer,
            amount_usdc: sale.payment.amount,
            receipt,
        })))
    }

    pub(crate) async fn record_deliveries(&self) {
        let delivered = std::mem::take(&mut *self.paywall.delivered.lock());
        if !delivered.is_empty() && self.store.limit_repeats(&delivered).await.is_err() {
            self.paywall.delivered.lock().extend(delivered);
        }
    }

    /// No money moved, so the buyer may safely pay again.
    pub(crate) async fn refused(&self, sale: &Sale) -> Result<Error> {
        let reason = sale.payment.reason.as_deref().unwrap_or("unspecified");
        let key = if sale.has_key { ", and use a new Idempotency-Key" } else { "" };
        let message = format!("The payment was not settled: {reason}. Nothing was charged. Sign a new one{key}.");
        let agent = sale.payment.agent_id.as_ref().and_then(|id| self.agents.read().with_id(id));
        let quote = match agent {
            Some(agent) => self.quote(&agent).await?,
            None => None,
        };
        Ok(match quote {
            Some(quote) => quote.refusal("payment_refused", message),
            None => Error::new(http::StatusCode::PAYMENT_REQUIRED, "payment_refused", message),
        })
    }
}
