//! The last webhook deliveries that each agent refused.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::sortable_id;
use crate::sql::{json, sql};
use crate::{AgentId, Result, Store};

const KEPT_FOR_AN_AGENT: u32 = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RefusedDelivery {
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The sender's IP address.
    pub address: String,
    /// The HTTP status that the sender got.
    pub status: u16,
    /// A stable code for the true reason.
    pub reason: String,
    pub message: String,
}

impl Store {
    /// The write is queued at once; the future only tells how it went.
    pub fn add_refused_delivery(
        &self,
        agent: &AgentId,
        delivery: &RefusedDelivery,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        let insert = "INSERT INTO refused_deliveries (agent_id, id, delivery) VALUES ($1, $2, $3)";
        let trim = "DELETE FROM refused_deliveries WHERE agent_id = $1
            AND id <= (SELECT id FROM refused_deliveries WHERE agent_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)";
        let insert = sql!(insert, agent, &sortable_id(""), json(delivery)?);
        Ok(self.writer.run_all(vec![insert, sql!(trim, agent, KEPT_FOR_AN_AGENT)]))
    }

    /// Newest first. It reads in the writer's queue, since a refusal is answered before it is written.
    pub async fn refused_deliveries(&self, agent: &AgentId) -> Result<Vec<RefusedDelivery>> {
        let list = sql!("SELECT delivery FROM refused_deliveries WHERE agent_id = $1 ORDER BY id DESC", agent);
        self.writer.change(list, |db, list| Box::pin(list.clone().all(db, |row| row.json("delivery")))).await
    }
}
