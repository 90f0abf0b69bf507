//! Purchases. Each is named by its run and its nonce.

use jiff::Timestamp;

use super::PaymentRecord;
use crate::sql::sql;
use crate::{Result, RunId, Store};

impl Store {
    /// Records a purchase, unless an earlier attempt did. Gives the one that stands.
    pub async fn begin_purchase(&self, purchase: &PaymentRecord) -> Result<PaymentRecord> {
        let text = "SELECT * FROM payments WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase'";
        let data = (sql!(text, &purchase.run_id, &purchase.nonce), purchase.insert());
        let earlier = self.writer.change(data, |db, (find, insert)| {
            Box::pin(async move {
                let earlier = find.clone().first(&mut *db, PaymentRecord::read).await?;
                if earlier.is_none() {
                    insert.clone().run(db).await?;
                }
                Ok(earlier)
            })
        });
        Ok(earlier.await?.unwrap_or_else(|| purchase.clone()))
    }

    /// For an authorisation that never left.
    pub async fn forget_purchase(&self, run: &RunId, nonce: &str) -> Result<()> {
        let text =
            "DELETE FROM payments WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase' AND state = 'sent'";
        self.writer.run(sql!(text, run, nonce)).await.map(drop)
    }

    /// On the seller's word. A seller that repeats an earlier reply repeats its receipt too, which proves nothing.
    pub async fn purchase_receipted(&self, run: &RunId, nonce: &str, hash: Option<&str>, now: Timestamp) -> Result<()> {
        let text = "UPDATE payments SET state = 'paid', reason = NULL, transaction_hash = $3, updated_at = $4
            WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase' AND state = 'sent'
            AND NOT EXISTS (SELECT 1 FROM payments WHERE direction = 'purchase' AND transaction_hash = $3)";
        self.writer.run(sql!(text, run, nonce, hash, now)).await.map(drop)
    }

    /// As the chain shows.
    pub async fn purchase_paid(&self, run: &RunId, nonce: &str, hash: &str, now: Timestamp) -> Result<()> {
        let text = "UPDATE payments SET state = 'paid', reason = NULL, transaction_hash = $3, updated_at = $4
            WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase' AND state = 'sent'";
        self.writer.run(sql!(text, run, nonce, hash, now)).await.map(drop)
    }

    /// For an authorisation that the chain says can no longer be used.
    pub async fn purchase_unpaid(&self, run: &RunId, nonce: &str, reason: &str, now: Timestamp) -> Result<()> {
        let text = "UPDATE payments SET state = 'refused', reason = $3, updated_at = $4
            WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase' AND state = 'sent'";
        self.writer.run(sql!(text, run, nonce, reason, now)).await.map(drop)
    }

    pub async fn purchase_checked(&self, run: &RunId, nonce: &str, reason: Option<&str>, now: Timestamp) -> Result<()> {
        let text = "UPDATE payments SET reason = $3, updated_at = $4
            WHERE run_id = $1 AND nonce = $2 AND direction = 'purchase' AND state = 'sent'";
        self.writer.run(sql!(text, run, nonce, reason, now)).await.map(drop)
    }

    /// Those with no receipt. The pause between checks is a second and a quarter of the purchase's age.
    pub async fn purchases_due(&self, network: &str, now: Timestamp, limit: u32) -> Result<Vec<PaymentRecord>> {
        let text = "SELECT * FROM payments WHERE state = 'sent' AND network = $1
            AND updated_at + 1000 + (updated_at - created_at) / 4 <= $2 ORDER BY updated_at LIMIT $3";
        sql!(text, network, now, limit).all(&self.readers, PaymentRecord::read).await
    }
}
