//! From a payment to a claim on it.

use std::sync::Arc;

use hawker_flow::{Settle, Usdc};
use hawker_store::{Claim, Direction, PaymentId, PaymentRecord, PaymentState, REPEAT_WINDOW, Sale, digest};
use hawker_x402::{Payment, Terms, Verdict};
use http::StatusCode;
use jiff::{SignedDuration, Timestamp};

use super::{Quote, Tender, lower};
use crate::call::{check_input, input_hash};
use crate::run::{Plan, Started};
use crate::{Agent, Call, Caller, Error, Result, Runtime};

/// What an authorisation must have left once the run has taken all its time.
const TIME_TO_SETTLE: SignedDuration = SignedDuration::from_secs(30);
/// In the year 8307. An authorisation may name any time at all.
const END_OF_TIME: u64 = 200_000_000_000;

impl Runtime {
    /// The run that this call's payment has already bought.
    pub(crate) async fn already_bought(self: &Arc<Self>, call: &Call) -> Result<Option<Started>> {
        let Ok(Some(payment)) = &call.payment else { return Ok(None) };
        let Some(sale) = Box::pin(self.sale_of(payment)).await? else { return Ok(None) };
        let is_open = sale.is_in_doubt() || self.now() < sale.repeat_until;
        if is_open && sale.request_hash == request_hash(call, payment) {
            return Box::pin(self.earlier(&sale.payment.run_id)).await.map(Some);
        }
        if call.agent.is_for_sale() { Err(payment_used()) } else { Ok(None) }
    }

    /// The agent of this name that the payment was made to, even if it has been withdrawn or made private since.
    /// Its buyer can still collect from it, and do nothing else.
    pub async fn past_seller(&self, name: &str, tender: &Tender) -> Result<Option<Arc<Agent>>> {
        let Ok(Some(payment)) = tender else { return Ok(None) };
        let agent =
            Box::pin(self.sale_of(payment)).await?.and_then(|sale| self.agents.read().with_id(&sale.payment.agent_id?));
        Ok(agent.filter(|agent| agent.slug() == name || agent.id().as_str() == name))
    }

    async fn sale_of(&self, payment: &Payment) -> Result<Option<Sale>> {
        let (asset, payer, nonce) = (lower(payment.asset), lower(payment.payer), payment.nonce.to_string());
        Ok(self.store.sale_of(&payment.network, &asset, &payer, &nonce).await?)
    }

    /// Starts `plan` if the call pays for it. `claims` are those of its caller.
    pub(crate) async fn sell(self: &Arc<Self>, call: &Call, plan: Plan, claims: Vec<Claim>) -> Result<Started> {
        match self.check_and_claim(call, plan, claims).await {
            // A copy of this call may have claimed and settled meanwhile. A 402 would make its sender pay again.
            Err(refusal) => self.already_bought(call).await?.ok_or(refusal),
            started => started,
        }
    }

    /// The 402 that `caller` gets without a payment, if any. It comes before any complaint about the request's body.
    pub async fn price_for(&self, agent: &Agent, caller: &Caller) -> Result<Option<Error>> {
        let is_owner = caller.workspace() == Some(agent.workspace());
        Ok(if is_owner { None } else { self.quote(agent).await?.as_ref().map(unpaid) })
    }

    async fn check_and_claim(self: &Arc<Self>, call: &Call, plan: Plan, mut claims: Vec<Claim>) -> Result<Started> {
        let quote = self.quote_of(&call.agent, &plan.program, matches!(call.caller, Caller::WebhookSender(_)))?;
        let payment = match &call.payment {
            Ok(payment) => payment.as_ref().ok_or_else(|| unpaid(&quote))?,
            Err(why) => return Err(Error::new(StatusCode::BAD_REQUEST, "bad_payment", format!("Not paid: {why}."))),
        };
        let needed_until = self.now() + plan.program.timeout() + TIME_TO_SETTLE;
        if let Some(why) = mismatch(payment, &quote.terms, needed_until) {
            return Err(quote.refusal("payment_invalid", format!("The payment {why}. Sign again for these terms.")));
        }
        check_input(&plan.program, &plan.head.trigger, &plan.input)?;
        if let Some(key) = &call.idempotency_key {
            let (agent, input) = (call.agent.id().as_str(), input_hash(&call.input, call.dry_run));
            claims.push(self.scoped_key_claim(agent, &format!("payer:{}", payment.payer), key, 1, input)?);
        }
        self.verify(payment, &quote).await?;
        // Only now is the payer proved.
        if let Some(earlier) = self.repeated(&claims).await? {
            return Ok(earlier);
        }
        let sale = self.new_sale(call, payment, &quote.terms, &plan)?;
        self.begin_sale(plan, sale, claims, call.detached).await
    }

    async fn verify(&self, payment: &Payment, quote: &Quote) -> Result<()> {
        match self.paywall.facilitator()?.verify(payment, &quote.terms).await {
            Ok(Verdict::Valid) => Ok(()),
            Ok(Verdict::Invalid(reason)) => {
                let message = format!("The facilitator refused the payment: {reason}. Nothing was charged.");
                Err(quote.refusal("payment_invalid", message))
            }
            Err(error) => {
                tracing::warn!(%error, "cannot verify a payment");
                let message =
                    "The payment cannot be checked just now. Nothing was charged. Send the same request again.";
                Err(Error::unavailable("facilitator_unavailable", message))
            }
        }
    }

    fn new_sale(&self, call: &Call, payment: &Payment, terms: &Terms, plan: &Plan) -> Result<Sale> {
        let (id, now) = (PaymentId::generate(), self.now());
        let valid_before = Timestamp::from_second(payment.valid_before.min(END_OF_TIME) as i64);
        Ok(Sale {
            sealed: Some(self.seal_payment(&id, payment, terms)?),
            payment: PaymentRecord {
                id,
                direction: Direction::Sale,
                state: PaymentState::Claimed,
                workspace_id: plan.head.workspace_id.clone(),
                agent_id: plan.head.agent_id.clone(),
                run_id: plan.head.id.clone(),
                network: payment.network.clone(),
                asset: lower(payment.asset),
                payer: lower(payment.payer),
                recipient: lower(payment.to),
                amount: payment.amount,
                nonce: payment.nonce.to_string(),
                transaction: None,
                reason: None,
                run_cost: Usdc::ZERO,
                created_at: now,
                updated_at: now,
                valid_before: valid_before.map_err(Error::internal)?,
            },
            settle_first: call.agent.settings.settle == Settle::Before,
            run_failed: false,
            has_key: call.idempotency_key.is_some(),
            request_hash: request_hash(call, payment),
            repeat_until: now + REPEAT_WINDOW,
            attempts: 0,
        })
    }
}

fn unpaid(quote: &Quote) -> Error {
    let message =
        format!("A call costs {} USDC. Pay with x402, in PAYMENT-SIGNATURE or X-PAYMENT.", quote.terms.amount);
    quote.refusal("payment_required", message)
}

pub(crate) fn payment_used() -> Error {
    let message = "This payment belongs to an earlier call, which was different or is too long ago. \
        Repeat that call exactly for its reply, or sign a new payment for a new call.";
    Error::conflict("payment_already_used", message)
}

fn mismatch(payment: &Payment, terms: &Terms, needed_until: Timestamp) -> Option<String> {
    Some(if payment.network != terms.network.id() {
        format!("is for another network than {}", terms.network.id())
    } else if payment.asset != terms.network.asset {
        format!("is in another asset than USDC at {}", terms.network.asset)
    } else if payment.to != terms.pay_to {
        format!("goes to another recipient than {}", terms.pay_to)
    } else if payment.amount != terms.amount {
        format!("has the amount {} USDC, and the price is {}", payment.amount, terms.amount)
    } else if payment.valid_before < needed_until.as_second().unsigned_abs() {
        format!("expires too soon: it should be valid for {} seconds", terms.max_timeout_seconds)
    } else {
        return None;
    })
}

fn request_hash(call: &Call, payment: &Payment) -> String {
    let (signature, input) = (hex::encode(&payment.signature), input_hash(&call.input, call.dry_run));
    let key = call.idempotency_key.as_ref().map(|key| format!("\n{key}")).unwrap_or_default();
    digest(format!("{signature}\n{}\n{input}{key}", call.agent.id()))
}
