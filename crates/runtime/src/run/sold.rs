//! A run that is paid for: its claim, its settlement, and the one gate before its result.

use std::sync::Arc;

use hawker_expr::Value;
use hawker_flow::{RunError, RunStatus};
use hawker_store::{Claim, Claimed, Credit, NewSale, PaymentState, RunEnd, RunHead, RunId, Sale};
use hawker_x402::Version;
use tokio::sync::oneshot;

use super::host::{Leg, RunHost};
use super::live::{Hold, Live, Phase};
use super::{Plan, RunObject, Started};
use crate::paywall::payment_used;
use crate::{Error, Result, Runtime};

impl Runtime {
    /// As [`Self::begin`]. Of the calls that race with the same payment, the claim lets one through.
    pub(crate) async fn begin_sale(
        self: &Arc<Self>,
        plan: Plan,
        sale: Sale,
        claims: Vec<Claim>,
        detached: bool,
    ) -> Result<Started> {
        let leg = self.admit(&plan).await?;
        // A run without effects can go first, and then it shares one commit with its claim and with `settling`.
        let is_pure = !(detached || sale.settle_first || plan.program.has_effects());
        let runs_first = is_pure && !self.store.is_out_of_credit(&sale.payment, &self.credit(&plan.head)).await?;
        let hold = Hold::take(self, &plan.head.id).map_err(|_| Error::internal("a new run is held already"))?;
        let (accept, accepted) = oneshot::channel();
        self.runs.tasks.spawn(Box::pin(hold.sell(plan, sale, leg, claims, runs_first, accept)));
        accepted.await.map_err(Error::internal)?
    }

    fn credit(&self, head: &RunHead) -> Credit {
        let payers = self.payers(head);
        let workspace_budget = payers.workspace.limit;
        Credit { agent_budget: payers.agent.map_or(workspace_budget, |agent| agent.limit), workspace_budget }
    }

    /// Waits for a sold run, and gives only what has been paid for.
    pub(super) async fn collect(&self, id: &RunId, live: Option<Arc<Live>>, version: Version) -> Result<RunObject> {
        let (mut live, mut ended) = (live, None);
        let (mut watch, _waiting) = (self.runs.watches.watch(id), self.runs.tasks.token());
        loop {
            if let Some(live) = live.take().or_else(|| self.runs.find(id)) {
                match live.wait_for(|phase| !matches!(phase, Phase::Running)).await {
                    Phase::Ended(run) => ended = Some(run),
                    Phase::Stalled => return Err(in_doubt(id)),
                    Phase::Running | Phase::Released => {}
                }
            }
            let sale = self.store.sale_of_run(id).await.ok().flatten().ok_or_else(|| in_doubt(id))?;
            match sale.payment.state {
                _ if sale.run_failed || sale.is_settled() => {
                    let run = match ended {
                        Some(run) => run,
                        None => self.wait_for_end(id, None, false).await.map_err(|_| in_doubt(id))?,
                    };
                    return Ok(RunObject { payment: self.deliver(&sale, version)?, ..run });
                }
                PaymentState::Refused => return Err(self.refused(&sale).await?),
                PaymentState::Claimed | PaymentState::Settling if self.may_wait() => watch.news().await,
                _ => return Err(in_doubt(id)),
            }
        }
    }

    /// As [`Self::collect`], without waiting: a run is still running until it is paid for.
    pub(super) async fn as_far_as_paid(&self, run: RunObject, version: Version) -> Result<RunObject> {
        if run.status == RunStatus::Running {
            return Ok(run);
        }
        let Some(sale) = self.store.sale_of_run(&run.run_id).await? else { return Ok(run) };
        if sale.run_failed || sale.is_settled() {
            return Ok(RunObject { payment: self.deliver(&sale, version)?, ..run });
        }
        let (status, error) = if sale.payment.state == PaymentState::Refused {
            let Error { code, message, .. } = self.refused(&sale).await?;
            (RunStatus::Error, Some(RunError::new(code, message)))
        } else {
            (RunStatus::Running, None)
        };
        Ok(RunObject { status, error, result: Value::Null, outputs: None, ..run })
    }
}

impl Hold {
    async fn sell(
        mut self,
        mut plan: Plan,
        sale: Sale,
        mut leg: Leg,
        claims: Vec<Claim>,
        runs_first: bool,
        accept: oneshot::Sender<Result<Started>>,
    ) {
        let (runtime, slots) = (self.runtime.clone(), std::mem::take(&mut leg.slots));
        plan.sale = Some(sale.clone());
        let (ended, leg) =
            if runs_first { (Some(self.host(&plan).execute(leg).await), None) } else { (None, Some(leg)) };
        let new = NewSale {
            sale: &sale,
            head: &plan.head,
            input: &plan.input,
            end: ended.as_ref().map(|(_, end)| end),
            claims: &claims,
            credit: &runtime.credit(&plan.head),
            overdue_at: runtime.settlement_overdue_at(),
        };
        let settle_first = match runtime.store.claim_sale(new).await {
            Ok(Claimed::Won { settle_first }) => settle_first,
            // It may have been committed with its answer lost, or have met itself when the writer sent it again.
            lost => match (runtime.store.sale_of_run(&self.id).await, lost) {
                (Ok(Some(own)), _) => own.settle_first,
                (Ok(None), Ok(Claimed::Repeat(earlier))) => {
                    return drop(accept.send(runtime.repeat_of(earlier).await));
                }
                (Ok(None), Ok(_)) => return drop(accept.send(Err(payment_used()))),
                (Ok(None), Err(error)) => return drop(accept.send(Err(error.into()))),
                (Err(_), _) => {
                    runtime.runs.tasks.spawn(runtime.clone().recover(self.id.clone(), slots));
                    return drop(accept.send(Err(in_doubt(&self.id))));
                }
            },
        };
        accept.send(Ok(Started::running(&runtime, self.id.clone(), false, Some(self.live.clone())).sold())).ok();
        let sale = Sale { settle_first, ..sale };
        if let Some((run, end)) = ended {
            self.host(&plan).settle_after(&sale, &end).await;
            self.end = Some(run);
        } else if let Some(leg) = leg
            // If it is in doubt, whoever finds that it was paid starts the run.
            && (!settle_first || self.host(&plan).settle(&sale).await.may_run())
        {
            self.carry_out(Plan { sale: Some(sale), ..plan }, Leg { slots, ..leg }).await;
        }
    }
}

impl RunHost<'_> {
    pub async fn end_sale(&self, sale: &Sale, end: &RunEnd) {
        let Self { runtime, store, plan, .. } = self;
        self.until_stored(|| store.end_sold_run(&plan.head.id, end, runtime.settlement_overdue_at())).await;
        self.settle_after(sale, end).await;
    }

    async fn settle_after(&self, sale: &Sale, end: &RunEnd) {
        if end.status == RunStatus::Done && !sale.settle_first {
            self.settle(sale).await;
        }
    }

    async fn settle(&self, sale: &Sale) -> Sale {
        let settled = self.runtime.settle(sale).await;
        self.until_stored(|| self.runtime.record_settlement(sale, &settled)).await
    }
}

/// Never a 402, which would make the client pay again.
fn in_doubt(run: &RunId) -> Error {
    let message = "The payment was accepted, and its outcome is not known yet. \
        Send the same request with the same payment again; a new payment could be charged as well.";
    Error::unavailable("settlement_unknown", message).retry_after(2).with_details(serde_json::json!({ "runId": run }))
}
