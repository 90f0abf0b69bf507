//! Who may have a run before paying for it. A failed run is free, and that must not drain the seller.

use hawker_flow::Usdc;
use jiff::{SignedDuration, Timestamp};

use super::PaymentRecord;
use crate::sql::sql;
use crate::writer::Db;
use crate::{Result, Store};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const MAX_UNPAID_RUNS: i64 = 3;
const MAX_AWAITING_SETTLEMENT: i64 = 8;
/// Unpaid runs may cost one part in this many of a day's budget.
const BUDGET_PARTS: u64 = 5;

/// The daily budgets that unpaid runs draw on.
#[derive(Clone, Debug)]
pub struct Credit {
    pub agent_budget: Usdc,
    pub workspace_budget: Usdc,
}

impl Credit {
    /// What a payer did counts with one workspace only, since another's failing flow says nothing about the payer.
    pub(super) async fn is_used_up(&self, db: &mut Db, sale: &PaymentRecord) -> Result<bool> {
        let now = sale.created_at;
        let midnight = now.as_millisecond() - now.as_millisecond().rem_euclid(DAY.as_millis() as i64);
        let standing = sql!(
            "SELECT * FROM
             (SELECT CAST(COALESCE(SUM(blamed), 0) AS BIGINT) AS unpaid, COUNT(*) AS on_credit FROM payments
              WHERE payer = $1 AND created_at > $2 AND workspace_id = $3
              AND settle_first = 0 AND (blamed = 1 OR state IN ('claimed', 'settling', 'unknown'))) AS of_payer,
             (SELECT CAST(COALESCE(SUM(run_cost), 0) AS BIGINT) AS workspace_loss,
              CAST(COALESCE(SUM(CASE WHEN agent_id = $4 THEN run_cost ELSE 0 END), 0) AS BIGINT) AS agent_loss
              FROM payments WHERE workspace_id = $3 AND created_at >= $5
              AND run_cost > 0 AND state IN ('void', 'refused')) AS of_seller",
            &sale.payer,
            now.checked_sub(DAY).unwrap_or(Timestamp::MIN),
            &sale.workspace_id,
            &sale.agent_id,
            midnight
        );
        let standing = standing.first(db, |row| {
            let counts = (row.get::<i64>("unpaid")?, row.get::<i64>("on_credit")?);
            Ok((counts, row.get::<Usdc>("agent_loss")?, row.get::<Usdc>("workspace_loss")?))
        });
        let ((unpaid, on_credit), agent_loss, workspace_loss) = standing.await?.unwrap_or_default();
        let drains = |loss: Usdc, budget| !loss.is_zero() && loss.times(BUDGET_PARTS) >= budget;
        Ok(unpaid >= MAX_UNPAID_RUNS
            || on_credit - unpaid >= MAX_AWAITING_SETTLEMENT
            || drains(agent_loss, self.agent_budget)
            || drains(workspace_loss, self.workspace_budget))
    }
}

impl Store {
    /// Whether this sale would have to be settled before its run, as [`Store::claim_sale`] would find.
    pub async fn is_out_of_credit(&self, sale: &PaymentRecord, credit: &Credit) -> Result<bool> {
        credit.is_used_up(&mut *self.readers.acquire().await?, sale).await
    }
}
