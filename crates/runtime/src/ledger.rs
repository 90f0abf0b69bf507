//! Sales and purchases, as their owner sees them.

use hawker_flow::Usdc;
use hawker_store::{AgentId, Direction, LedgerScope, PaymentFilter, PaymentId, PaymentState, RunId};
use hawker_x402::Address;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::{Result, Runtime};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaymentListing {
    pub id: PaymentId,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    pub direction: Direction,
    pub state: PaymentState,
    /// Why it is not simply paid, as a code.
    pub reason: Option<String>,
    /// The slug. Null for a purchase by a saved flow.
    pub agent: Option<String>,
    pub agent_id: Option<AgentId>,
    /// A payment outlives its run.
    pub run_id: RunId,
    pub amount_usdc: Usdc,
    /// What the run of a sale spent. Null for a purchase.
    pub run_cost_usdc: Option<Usdc>,
    pub payer: String,
    pub recipient: String,
    pub network: String,
    pub transaction: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DayTotal {
    /// In UTC, as `2030-01-31`.
    day: String,
    /// The slug. Null for the runs of saved flows.
    agent: Option<String>,
    agent_id: Option<AgentId>,
    /// From sales that are `paid`.
    earned_usdc: Usdc,
    /// By all runs, whether sold, free or failed. Purchases are part of it.
    spent_usdc: Usdc,
    #[schemars(with = "f64")]
    margin_usdc: Margin,
}

enum Margin {
    Gain(Usdc),
    Loss(Usdc),
}

impl Serialize for Margin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Gain(amount) => amount.serialize(serializer),
            Self::Loss(amount) => serializer.serialize_f64(-amount.as_f64()),
        }
    }
}

impl Runtime {
    /// Newest first.
    pub async fn payments(&self, filter: &PaymentFilter) -> Result<Vec<PaymentListing>> {
        let listings = self.store.payments(filter).await?.into_iter().map(|payment| PaymentListing {
            id: payment.id,
            created_at: payment.created_at,
            direction: payment.direction,
            state: payment.state,
            reason: payment.reason,
            agent: self.slug_of(payment.agent_id.as_ref()),
            agent_id: payment.agent_id,
            run_id: payment.run_id,
            amount_usdc: payment.amount,
            run_cost_usdc: (payment.direction == Direction::Sale).then_some(payment.run_cost),
            payer: with_checksum(payment.payer),
            recipient: with_checksum(payment.recipient),
            network: payment.network,
            transaction: payment.transaction,
        });
        Ok(listings.collect())
    }

    pub async fn day_totals(&self, scope: &LedgerScope) -> Result<Vec<DayTotal>> {
        let totals = self.store.day_totals(scope).await?.into_iter();
        let totals = totals.map(|hawker_store::DayTotal { day, agent_id, earned, spent }| DayTotal {
            day: day.strftime("%F").to_string(),
            agent: self.slug_of(agent_id.as_ref()),
            agent_id,
            earned_usdc: earned,
            spent_usdc: spent,
            margin_usdc: if earned < spent { Margin::Loss(spent - earned) } else { Margin::Gain(earned - spent) },
        });
        Ok(totals.collect())
    }

    fn slug_of(&self, agent: Option<&AgentId>) -> Option<String> {
        Some(self.agents.read().with_id(agent?)?.slug().into())
    }
}

/// As wallets and explorers spell it.
fn with_checksum(address: String) -> String {
    address.parse::<Address>().map_or(address, |parsed| parsed.to_string())
}
