//! Asks the chain about the purchases that have no receipt.

use std::time::Duration;

use hawker_store::{Clock, PaymentRecord, Result, Store};
use hawker_x402::{Chain, Fate, Payment, Version};

const PAUSE: Duration = Duration::from_secs(1);
const BATCH: u32 = 50;
const VOID: &str = "cancelled";

pub(crate) async fn reconcile_purchases(store: Store, clock: Clock, chain: Chain, network: String) {
    loop {
        tokio::time::sleep(PAUSE).await;
        // Whatever a failure leaves out is still due at the next round.
        for purchase in store.purchases_due(&network, clock.now(), BATCH).await.unwrap_or_default() {
            reconcile(&store, &clock, &chain, &purchase).await.ok();
        }
    }
}

async fn reconcile(store: &Store, clock: &Clock, chain: &Chain, purchase: &PaymentRecord) -> Result<()> {
    let (run, nonce) = (&purchase.run_id, purchase.nonce.as_str());
    let fate = match unsigned(purchase) {
        Some(payment) => chain.fate(&payment, purchase.created_at).await,
        None => Ok(Fate::Open),
    };
    match fate.inspect_err(|error| tracing::warn!(%run, %error, "cannot check a purchase")) {
        Ok(Fate::Paid { transaction }) => store.purchase_paid(run, nonce, &transaction.to_string(), clock.now()).await,
        Ok(Fate::Expired) => store.purchase_unpaid(run, nonce, "expired", clock.now()).await,
        // A node's logs can lag behind its state, so it has to say this twice.
        Ok(Fate::Void) if purchase.reason.is_some() => store.purchase_unpaid(run, nonce, VOID, clock.now()).await,
        Ok(Fate::Void) => store.purchase_checked(run, nonce, Some(VOID), clock.now()).await,
        Ok(Fate::Open) | Err(_) => store.purchase_checked(run, nonce, None, clock.now()).await,
    }
}

/// As much of the payment as the chain is asked about.
fn unsigned(purchase: &PaymentRecord) -> Option<Payment> {
    Some(Payment {
        version: Version::V2,
        network: purchase.network.clone(),
        asset: purchase.asset.parse().ok()?,
        payer: purchase.payer.parse().ok()?,
        to: purchase.recipient.parse().ok()?,
        amount: purchase.amount,
        valid_after: 0,
        valid_before: purchase.valid_before.as_second().unsigned_abs(),
        nonce: purchase.nonce.parse().ok()?,
        signature: Vec::new(),
        payload: serde_json::Value::Null,
    })
}
