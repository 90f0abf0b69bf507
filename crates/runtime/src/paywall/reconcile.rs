//! Finding out what became of the payments that are in doubt.

use std::sync::Arc;
use std::time::Duration;

use hawker_store::{Sale, Settled};
use hawker_x402::{Fate, Settlement};
use jiff::Timestamp;
use tokio::sync::Semaphore;

use super::settle::ask;
use crate::Runtime;
use crate::run::until_ok;

const TICK: Duration = Duration::from_millis(500);
const AT_ONCE: usize = 32;
/// After this many attempts, a chain that does not answer counts as none.
const PATIENCE_WITH_CHAIN: u32 = 3;
const VOID: &str = "authorization_void";

impl Runtime {
    /// What was in doubt before now is asked about at once, since whoever was settling it may be gone.
    pub(crate) fn start_reconciling(self: &Arc<Self>) {
        let (runtime, started, places) = (Arc::downgrade(self), self.now(), Arc::new(Semaphore::new(AT_ONCE)));
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            while let Some(runtime) = runtime.upgrade() {
                if let Err(error) = runtime.reconcile_due(started, &places).await {
                    tracing::error!(%error, "cannot look for payments to reconcile");
                }
                runtime.record_deliveries().await;
                drop(runtime);
                tokio::time::sleep(TICK).await;
            }
        }));
    }

    async fn reconcile_due(self: &Arc<Self>, started: Timestamp, places: &Arc<Semaphore>) -> hawker_store::Result<()> {
        // On a shared database, whoever was settling it has the takeover time to finish.
        let may_be_busy = self.store.is_shared() && self.now() < started + self.config.takeover_after;
        let started = if may_be_busy { Timestamp::MIN } else { started };
        for sale in self.store.due_sales(self.now(), started, places.available_permits() as u32).await? {
            let Ok(place) = places.clone().try_acquire_owned() else { break };
            if self.store.begin_reconciling(&sale, self.now(), self.settlement_overdue_at()).await? {
                let runtime = self.clone();
                tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
                    let settled = runtime.find_out(&sale).await;
                    let sale =
                        until_ok(Some(&sale.payment.run_id), || runtime.record_settlement(&sale, &settled)).await;
                    drop(place);
                    if sale.settle_first && sale.may_run() {
                        runtime.take_up(sale.payment.run_id, sale.payment.agent_id).await;
                    }
                }));
            }
        }
        Ok(())
    }

    /// An earlier attempt may have moved the money, or may yet. That can be the very cause of a facilitator's "no",
    /// whatever reason it gives, so only the chain can show that none moved.
    async fn find_out(&self, sale: &Sale) -> Settled {
        let (payment, terms) = match self.open_payment(sale) {
            Ok(opened) => opened,
            Err(reason) => return self.still_unknown(sale, reason),
        };
        let mut can_ask_chain = self.paywall.chain.is_some();
        if let Some(chain) = &self.paywall.chain {
            // A node's logs can lag behind its state, so it has to say this twice.
            let was_void = sale.run_failed || sale.payment.reason.as_deref() == Some(VOID);
            match chain.fate(&payment, sale.payment.created_at).await {
                Ok(Fate::Paid { transaction }) => return Settled::Paid { transaction: transaction.to_string() },
                Ok(Fate::Expired) => return Settled::NeverMoved { reason: "payment_expired" },
                Ok(Fate::Void) if was_void => return Settled::NeverMoved { reason: VOID },
                Ok(Fate::Void) => return self.still_unknown(sale, VOID),
                Ok(Fate::Open) => {}
                Err(error) => {
                    tracing::warn!(run = %sale.payment.run_id, %error, "cannot ask the chain about a payment");
                    can_ask_chain = sale.attempts < PATIENCE_WITH_CHAIN;
                }
            }
        }
        // A run that has failed is never charged for.
        let Some(facilitator) = self.paywall.facilitator.as_ref().filter(|_| !sale.run_failed) else {
            return self.still_unknown(sale, "no_facilitator");
        };
        match ask(facilitator, sale, &payment, &terms).await {
            Settlement::Paid { transaction } => Settled::Paid { transaction: transaction.to_string() },
            Settlement::Refused(reason) if reason.is_nonce_used() && !can_ask_chain => Settled::Unconfirmed,
            Settlement::Refused(reason) => self.still_unknown(sale, &reason.to_string()),
            Settlement::Unknown(_) => self.still_unknown(sale, "no_answer"),
        }
    }
}
