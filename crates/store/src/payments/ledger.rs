//! Reading the ledger.

use std::ops::Range;

use hawker_flow::Usdc;
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{Direction, PaymentRecord, PaymentState};
use crate::sql::{Param, Statement, params};
use crate::{AgentId, PaymentId, Result, Store, WorkspaceId};

const DAY_MS: i64 = 86_400_000;

/// The part of a workspace's ledger to read.
#[derive(Clone, Debug)]
pub struct LedgerScope {
    pub workspace: WorkspaceId,
    pub agent: Option<AgentId>,
    /// Whole UTC days.
    pub during: Range<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct PaymentFilter {
    pub scope: LedgerScope,
    pub direction: Option<Direction>,
    pub state: Option<PaymentState>,
    pub before: Option<PaymentId>,
    pub limit: u32,
}

#[derive(Clone, Debug)]
pub struct DayTotal {
    /// The day's first moment.
    pub day: Timestamp,
    /// None for the runs of drafts.
    pub agent_id: Option<AgentId>,
    pub earned: Usdc,
    /// By all runs, sold or not. Purchases are part of it.
    pub spent: Usdc,
}

impl LedgerScope {
    fn params(&self) -> Vec<Param> {
        params![&self.workspace, self.during.start, self.during.end]
    }
}

/// A condition for each column that has a wanted value.
fn matching<const N: usize>(params: &mut Vec<Param>, wanted: [(&str, Option<Param>); N]) -> String {
    let conditions = wanted.into_iter().filter_map(|(column, value)| {
        params.push(value?);
        Some(format!(" AND {column} = ${}", params.len()))
    });
    conditions.collect()
}

impl Store {
    /// Newest first.
    pub async fn payments(&self, filter: &PaymentFilter) -> Result<Vec<PaymentRecord>> {
        let PaymentFilter { scope, direction, state, before, limit } = filter;
        let mut params = [scope.params(), params![before.as_ref().map_or("~", PaymentId::as_str), *limit]].concat();
        let wanted = [
            ("agent_id", scope.agent.as_ref().map(Param::from)),
            ("direction", direction.map(Param::from)),
            ("state", state.map(Param::from)),
        ];
        let text = format!(
            "SELECT * FROM payments WHERE workspace_id = $1 AND created_at >= $2 AND created_at < $3 AND id < $4{}
             ORDER BY id DESC LIMIT $5",
            matching(&mut params, wanted)
        );
        Statement::new(AssertSqlSafe(text), params).all(&self.readers, PaymentRecord::read).await
    }

    /// The days, newest first, on which an agent earned or spent anything.
    pub async fn day_totals(&self, scope: &LedgerScope) -> Result<Vec<DayTotal>> {
        let mut params = scope.params();
        let of_agent = matching(&mut params, [("agent_id", scope.agent.as_ref().map(Param::from))]);
        let in_range = format!("day >= $2 / {DAY_MS} AND day < $3 / {DAY_MS}");
        let of_agents = format!("FROM agents JOIN spending ON spender = id WHERE workspace_id = $1 AND {in_range}");
        // Drafts have no sums of their own: they spent what the workspace did, less what its agents did.
        let text = format!(
            "SELECT day * {DAY_MS} AS midnight, agent_id,
                CAST(SUM(earned) AS BIGINT) AS earned, CAST(SUM(spent) AS BIGINT) AS spent
             FROM (
                SELECT created_at / {DAY_MS} AS day, agent_id, amount AS earned, 0 AS spent FROM payments
                WHERE workspace_id = $1 AND created_at >= $2 AND created_at < $3 AND direction = 'sale' AND state = 'paid'
                UNION ALL SELECT day, id, 0, amount {of_agents}
                UNION ALL SELECT day, NULL, 0, -amount {of_agents}
                UNION ALL SELECT day, NULL, 0, amount FROM spending WHERE spender = $1 AND {in_range}
             ) AS entries WHERE 1 = 1{of_agent}
             GROUP BY day, agent_id HAVING SUM(earned) > 0 OR SUM(spent) > 0 ORDER BY day DESC, agent_id NULLS LAST"
        );
        let totals = Statement::new(AssertSqlSafe(text), params).all(&self.readers, |row| {
            let (day, agent_id) = (row.get("midnight")?, row.get("agent_id")?);
            Ok(DayTotal { day, agent_id, earned: row.get("earned")?, spent: row.get("spent")? })
        });
        totals.await
    }
}
