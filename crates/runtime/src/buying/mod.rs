//! Buying: the wallet, the ledger and the registry, as a run sees them.

mod local;
mod reconcile;
mod registry;
mod signing;
mod wallet;

use futures_util::future::BoxFuture;
use hawker_flow::{Delivery, Failure, HttpReply, Market, Proof, Quote, Route, Usdc};
use hawker_store::{Direction, PaymentId, PaymentRecord, PaymentState};
use hawker_x402::{Hash, Receipt};
use http::HeaderMap;
use jiff::Timestamp;

pub(crate) use self::local::LocalMarket;
pub(crate) use self::reconcile::reconcile_purchases;
pub use self::wallet::WALLET_SECRET;
pub(crate) use self::wallet::check_wallet;
use crate::run::RunHost;

impl RunHost<'_> {
    /// The ledger's row is the journal of the authorisation. Signing is deterministic, so no proof is stored.
    async fn sign_once(&self, nonce: [u8; 32], quote: &Quote) -> Result<Proof, Failure> {
        let (runtime, head) = (self.runtime, &self.plan.head);
        let (network, now) = (&runtime.config.payments.network, runtime.now());
        let offer = signing::offer(quote, network)?;
        let wallet = runtime.wallet(&head.workspace_id).await.map_err(not_sent)?.ok_or_else(signing::no_wallet)?;
        let purchase = PaymentRecord {
            id: PaymentId::generate(),
            direction: Direction::Purchase,
            state: PaymentState::Sent,
            workspace_id: head.workspace_id.clone(),
            agent_id: head.agent_id.clone(),
            run_id: head.id.clone(),
            network: network.id(),
            asset: network.asset.to_string().to_lowercase(),
            payer: wallet.address().to_string().to_lowercase(),
            recipient: offer.pay_to.to_string().to_lowercase(),
            amount: offer.amount,
            nonce: Hash::from(nonce).to_string(),
            transaction: None,
            reason: None,
            run_cost: Usdc::ZERO,
            created_at: now,
            updated_at: now,
            valid_before: Timestamp::from_second(offer.valid_before(now) as i64).unwrap_or(now),
        };
        // A write that failed may have been committed, and giving up would list a payment that was never sent.
        let first = self.until_stored(|| self.store.begin_purchase(&purchase)).await;
        if (&first.payer, &first.recipient, first.amount) != (&purchase.payer, &purchase.recipient, purchase.amount) {
            let message = format!("this step already signed with the wallet {}; put that key back", first.payer);
            return Err(Failure::new("wallet_changed", message));
        }
        let payment = wallet.authorise(&offer, network, nonce.into(), first.valid_before.as_second().unsigned_abs());
        Ok(signing::proof(&payment, nonce, first.id == purchase.id))
    }
}

impl Market for RunHost<'_> {
    fn quote(&self, reply: &HttpReply) -> Result<Quote, Failure> {
        signing::quote(reply, &self.runtime.config.payments.network)
    }

    fn authorise<'a>(&'a self, nonce: [u8; 32], quote: &'a Quote) -> BoxFuture<'a, Result<Proof, Failure>> {
        Box::pin(self.sign_once(nonce, quote))
    }

    fn record<'a>(&'a self, proof: &'a Proof, sent: Result<&'a HttpReply, &'a Failure>) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let (store, run, nonce) = (self.store, &self.plan.head.id, Hash::from(proof.nonce).to_string());
            let written = match sent.map(|reply| Receipt::from_headers(&reply.headers)).map_err(|it| it.delivery) {
                Ok(Some(Receipt { transaction })) => {
                    let transaction = transaction.map(|hash| hash.to_string());
                    store.purchase_receipted(run, &nonce, transaction.as_deref(), self.runtime.now()).await
                }
                Err(Delivery::Refused | Delivery::NotSent) if proof.is_new => store.forget_purchase(run, &nonce).await,
                _ => Ok(()),
            };
            // The purchase then stays `sent`, which is the safe side.
            if let Err(error) = written {
                tracing::error!(%run, %error, "cannot record how a purchase ended");
            }
        })
    }

    fn caller_id(&self) -> String {
        self.runtime.caller_id(&self.plan.head)
    }

    fn hops(&self) -> u32 {
        self.plan.head.hops
    }

    fn registry(&self, route: Route, headers: HeaderMap, json: String) -> BoxFuture<'_, Result<HttpReply, Failure>> {
        Box::pin(self.runtime.ask_registry(&self.plan.head, route, headers, json))
    }
}

fn not_sent(error: crate::Error) -> Failure {
    Failure::new(error.code, error.message).with_delivery(Delivery::NotSent)
}
