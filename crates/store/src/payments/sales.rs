//! The steps of a sale. Each names the states that it may leave, so it can be sent twice, or by two servers.

use hawker_expr::Value;
use hawker_flow::RunStatus;
use jiff::{SignedDuration, Timestamp};
use sqlx::AssertSqlSafe;

use super::credit::Credit;
use super::{PaymentRecord, PaymentState};
use crate::claims::{self, Claim, Earlier};
use crate::runs::new_run;
use crate::sql::{Row, Statement, run_each, sql};
use crate::{PaymentId, Result, RunEnd, RunHead, RunId, Store};

/// How long a sale's reply can be asked for again, from its claim and again from its settlement.
pub const REPEAT_WINDOW: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug)]
pub struct Sale {
    pub payment: PaymentRecord,
    /// Its run waits for the money.
    pub settle_first: bool,
    pub run_failed: bool,
    /// Its request had an Idempotency-Key.
    pub has_key: bool,
    pub request_hash: String,
    pub repeat_until: Timestamp,
    /// How often it has been reconciled.
    pub attempts: u32,
    /// The signed payment, until it is no longer needed.
    pub sealed: Option<String>,
}

impl Sale {
    /// The money may or may not have moved.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self.payment.state, PaymentState::Settling | PaymentState::Unknown)
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.payment.state, PaymentState::Paid | PaymentState::Unconfirmed | PaymentState::RefundOwed)
    }

    /// Whether its run may start, or go on.
    pub fn may_run(&self) -> bool {
        !self.run_failed && (self.payment.state == PaymentState::Claimed || self.is_settled())
    }
}

/// A sale with its run, which are recorded together or not at all.
pub struct NewSale<'a> {
    pub sale: &'a Sale,
    pub head: &'a RunHead,
    pub input: &'a Value,
    /// A run without effects may have ended already.
    pub end: Option<&'a RunEnd>,
    pub claims: &'a [Claim],
    pub credit: &'a Credit,
    /// When a settlement that starts now is given up for lost.
    pub overdue_at: Timestamp,
}

pub enum Claimed {
    Won {
        settle_first: bool,
    },
    /// The authorisation belongs to another run.
    Taken,
    /// One of the other claims does, and the authorisation is left unclaimed.
    Repeat(Earlier),
}

/// What became of the money.
#[derive(Clone, Debug)]
pub enum Settled {
    Paid {
        transaction: String,
    },
    Unconfirmed,
    /// As the facilitator's answer to the only attempt.
    Refused {
        reason: String,
    },
    /// As the chain shows, however many attempts there were.
    NeverMoved {
        reason: &'static str,
    },
    Unknown {
        reason: String,
        ask_again_at: Timestamp,
    },
}

impl Store {
    pub async fn claim_sale(&self, new: NewSale<'_>) -> Result<Claimed> {
        let NewSale { sale, head, input, end, claims, credit, overdue_at } = new;
        let (id, now) = (&sale.payment.id, sale.payment.created_at);
        let text = "UPDATE payments SET request_hash = $2, repeat_until = $3, sealed = $4, has_key = $5 WHERE id = $1";
        let mut writes = claims::bind(claims, &head.id);
        writes.push(sql!(text, id, &sale.request_hash, sale.repeat_until, sale.sealed.as_ref(), sale.has_key));
        writes.push(new_run(head, input, end)?);
        writes.extend(end.map(|end| after_run(&head.id, end, overdue_at)));
        let (must_settle_first, has_run) = (sale.settle_first, end.is_some());
        let data = (sale.payment.clone(), claims.to_vec(), credit.clone(), writes);
        let claimed = self.writer.change(data, move |db, (payment, claims, credit, writes)| {
            Box::pin(async move {
                if let Some((earlier, unheld)) = claims::find(db, claims, now).await? {
                    return run_each(db, &unheld).await.map(|()| Claimed::Repeat(earlier));
                }
                let settle_first = !has_run && (must_settle_first || credit.is_used_up(db, payment).await?);
                if payment.insert().run(&mut *db).await? == 0 {
                    return Ok(Claimed::Taken);
                }
                // Before the run, which on PostgreSQL would otherwise get a job.
                if settle_first {
                    let text = "UPDATE payments SET state = 'settling', settle_first = 1, due_at = $2 WHERE id = $1";
                    sql!(text, &payment.id, overdue_at).run(&mut *db).await?;
                }
                run_each(db, writes).await?;
                Ok(Claimed::Won { settle_first })
            })
        });
        claimed.await
    }

    /// As [`Store::end_run`]. In the same commit the sale becomes `settling`, `void` or `refund_owed`.
    pub async fn end_sold_run(&self, run: &RunId, end: &RunEnd, overdue_at: Timestamp) -> Result<()> {
        self.writer.run_all([self.end_writes(run, end)?, vec![after_run(run, end, overdue_at)]].concat()).await
    }

    /// Records the outcome unless a better-founded one came first. Says whether it did, and how the sale stands.
    pub async fn settle_sale(&self, sale: &Sale, settled: &Settled, now: Timestamp) -> Result<(bool, Sale)> {
        let (id, run) = (&sale.payment.id, &sale.payment.run_id);
        let close = |state: PaymentState, transaction: Option<&String>, reason: Option<&str>, from: &str| {
            let text = format!(
                "UPDATE payments SET
                    state = CASE WHEN run_failed = 1 AND $2 <> 'refused' THEN 'refund_owed' ELSE $2 END,
                    transaction_hash = $3, reason = CASE WHEN run_failed = 1 THEN reason ELSE $4 END,
                    updated_at = $5, repeat_until = $6, due_at = NULL, sealed = NULL,
                    blamed = CASE WHEN $2 = 'refused' AND state = 'settling' AND valid_before > $7 THEN 1 ELSE 0 END
                 WHERE id = $1 AND state IN ({from})"
            );
            sql!(AssertSqlSafe(text), id, state, transaction, reason, now, now + REPEAT_WINDOW, now + LAST_MOMENT)
        };
        let record = match settled {
            Settled::Paid { transaction } => {
                close(PaymentState::Paid, Some(transaction), None, "'settling', 'unknown', 'unconfirmed'")
            }
            Settled::Unconfirmed => close(PaymentState::Unconfirmed, None, Some("nonce_already_used"), "'unknown'"),
            // Once a second attempt has begun, that may be the very cause of the refusal.
            Settled::Refused { reason } => close(PaymentState::Refused, None, Some(reason), "'settling'"),
            Settled::NeverMoved { reason } => close(PaymentState::Refused, None, Some(reason), "'unknown'"),
            Settled::Unknown { reason, ask_again_at } => sql!(
                "UPDATE payments SET state = 'unknown', reason = CASE WHEN run_failed = 1 THEN reason ELSE $2 END,
                 updated_at = $3, due_at = $4 WHERE id = $1 AND state IN ('settling', 'unknown')",
                id,
                reason,
                now,
                *ask_again_at
            ),
        };
        let never_start = sql!(
            "UPDATE runs SET status = 'error', error = $2, ended_at = $3, steps = '[]'
             WHERE id = $1 AND status = 'running'",
            run,
            NEVER_STARTED,
            now
        );
        let recorded = self.writer.change((record, of_run(run), never_start), |db, (record, find, never_start)| {
            Box::pin(async move {
                let changed = record.clone().run(&mut *db).await? > 0;
                let sale = find.clone().first(&mut *db, read).await?.ok_or(sqlx::Error::RowNotFound)?;
                if sale.settle_first && sale.payment.state == PaymentState::Refused {
                    never_start.clone().run(db).await?;
                }
                Ok((changed, sale))
            })
        });
        recorded.await
    }

    /// The sales in doubt that are due, or that no one has touched since `untouched_since`.
    pub async fn due_sales(&self, now: Timestamp, untouched_since: Timestamp, limit: u32) -> Result<Vec<Sale>> {
        let text = "SELECT * FROM payments WHERE due_at IS NOT NULL AND (due_at <= $1 OR updated_at < $2)
            ORDER BY due_at LIMIT $3";
        sql!(text, now, untouched_since, limit).all(&self.readers, read).await
    }

    /// Takes the next attempt at a sale in doubt. Gives false if someone else was quicker.
    pub async fn begin_reconciling(&self, sale: &Sale, now: Timestamp, overdue_at: Timestamp) -> Result<bool> {
        let text = "UPDATE payments SET state = 'unknown', attempts = attempts + 1, updated_at = $3, due_at = $4
            WHERE id = $1 AND attempts = $2 AND state IN ('settling', 'unknown')";
        self.writer.run(sql!(text, &sale.payment.id, sale.attempts, now, overdue_at)).await
    }

    /// Ends each sale's repeats by its time, unless they end sooner already.
    pub async fn limit_repeats(&self, sales: &[(PaymentId, Timestamp)]) -> Result<()> {
        let text = "UPDATE payments SET repeat_until = $2 WHERE id = $1 AND repeat_until > $2";
        self.writer.run_all(sales.iter().map(|(id, until)| sql!(text, id, *until)).collect()).await
    }

    pub async fn sale_of_run(&self, run: &RunId) -> Result<Option<Sale>> {
        of_run(run).first(&self.readers, read).await
    }

    /// The sale that has claimed an authorisation.
    pub async fn sale_of(&self, network: &str, asset: &str, payer: &str, nonce: &str) -> Result<Option<Sale>> {
        let text = "SELECT * FROM payments
            WHERE payer = $1 AND nonce = $2 AND network = $3 AND asset = $4 AND direction = 'sale'";
        sql!(text, payer, nonce, network, asset).first(&self.readers, read).await
    }
}

/// Facilitators refuse an authorisation that has only seconds left. Its payer gave it more than that.
pub const LAST_MOMENT: SignedDuration = SignedDuration::from_secs(10);

const NEVER_STARTED: &str =
    r#"{"nodeId":null,"code":"payment_refused","message":"The payment was refused, so the run never started."}"#;

/// What a failed run makes of its sale. One in doubt stays so.
const FAILED: &str = "run_failed = 1, sealed = CASE WHEN state = 'claimed' THEN NULL ELSE sealed END,
    state = CASE WHEN state = 'claimed' THEN 'void'
        WHEN state IN ('paid', 'unconfirmed') THEN 'refund_owed' ELSE state END";

fn after_run(run: &RunId, end: &RunEnd, overdue_at: Timestamp) -> Statement {
    let of_run = "WHERE run_id = $1 AND direction = 'sale'";
    if end.status == RunStatus::Done {
        let text = format!(
            "UPDATE payments SET run_cost = $2, updated_at = $3,
                due_at = CASE WHEN state = 'claimed' THEN $4 ELSE due_at END,
                state = CASE WHEN state = 'claimed' THEN 'settling' ELSE state END {of_run}"
        );
        return sql!(AssertSqlSafe(text), run, end.cost, end.ended_at, overdue_at);
    }
    let text = format!(
        "UPDATE payments SET run_cost = $2, updated_at = $3, reason = $4, blamed = $5, {FAILED}
         {of_run} AND run_failed = 0"
    );
    // Only the owner can cancel.
    let blamed = end.status == RunStatus::Error;
    sql!(AssertSqlSafe(text), run, end.cost, end.ended_at, if blamed { "run_failed" } else { "cancelled" }, blamed)
}

/// For a run that the server gave up, through no fault of its payer. It goes after the write that ends the run.
pub(crate) fn after_giving_up(run: &RunId, reason: &str, now: Timestamp) -> Statement {
    let text = format!(
        "UPDATE payments SET reason = $2, updated_at = $3, run_cost = (SELECT cost FROM runs WHERE id = $1), {FAILED}
         WHERE run_id = $1 AND direction = 'sale' AND run_failed = 0
         AND EXISTS (SELECT 1 FROM runs WHERE id = $1 AND status = 'error')"
    );
    sql!(AssertSqlSafe(text), run, reason, now)
}

/// For the runs that a restore is about to cut off. Each may have gone on and been settled, so none is `void`.
pub(crate) fn before_cutting_off(now: Timestamp) -> Statement {
    let text = "UPDATE payments SET run_failed = 1, reason = 'restored', updated_at = $1,
        run_cost = (SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM attempts
            WHERE attempts.run_id = payments.run_id),
        due_at = CASE WHEN state IN ('paid', 'unconfirmed') THEN NULL ELSE $1 END,
        state = CASE WHEN state IN ('paid', 'unconfirmed') THEN 'refund_owed' ELSE 'unknown' END
        WHERE direction = 'sale' AND run_id IN (SELECT id FROM runs WHERE status = 'running')";
    sql!(text, now)
}

fn of_run(run: &RunId) -> Statement {
    sql!("SELECT * FROM payments WHERE run_id = $1 AND direction = 'sale'", run)
}

fn read(row: &Row) -> Result<Sale> {
    Ok(Sale {
        payment: PaymentRecord::read(row)?,
        settle_first: row.get("settle_first")?,
        run_failed: row.get("run_failed")?,
        has_key: row.get("has_key")?,
        request_hash: row.get("request_hash")?,
        repeat_until: row.get("repeat_until")?,
        attempts: row.get("attempts")?,
        sealed: row.get("sealed")?,
    })
}
