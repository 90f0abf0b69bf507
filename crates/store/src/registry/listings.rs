//! The registry's agents.

use jiff::Timestamp;

use crate::sql::{Row, Statement, params, sql};
use crate::{AgentId, ListingId, Result, Store, WorkspaceId};

#[derive(Clone, Debug, PartialEq)]
pub struct ListingRecord {
    pub id: ListingId,
    /// Counts its changes from 1.
    pub revision: u32,
    pub workspace_id: Option<WorkspaceId>,
    /// The launched agent behind it, and when that was last changed.
    pub hosted: Option<(AgentId, Timestamp)>,
    pub withdrawn: bool,
    pub key_digest: Option<String>,
    /// Of the token that its first key is claimed with.
    pub claim_digest: Option<String>,
    pub registered_at: Timestamp,
    pub endpoint_changed_at: Option<Timestamp>,
    /// JSON.
    pub profile: String,
}

impl Store {
    /// Up to `limit` of them, in the order of their ids.
    pub async fn listings(&self, after: &str, limit: u32) -> Result<Vec<ListingRecord>> {
        sql!("SELECT * FROM listings WHERE id > $1 ORDER BY id LIMIT $2", after, limit).all(&self.readers, read).await
    }

    pub async fn listing(&self, id: &ListingId) -> Result<Option<ListingRecord>> {
        sql!("SELECT * FROM listings WHERE id = $1", id).first(&self.readers, read).await
    }

    /// Gives false, and changes nothing, if a first revision's id is taken or a later one does not follow the stored one.
    pub async fn save_listing(&self, listing: &ListingRecord) -> Result<bool> {
        let mut params = params![
            &listing.id,
            listing.revision,
            &listing.hosted.as_ref().map(|(agent, _)| agent.clone()),
            listing.hosted.as_ref().map(|(_, changed_at)| *changed_at),
            listing.withdrawn,
            listing.key_digest.as_ref(),
            listing.claim_digest.as_ref(),
            listing.endpoint_changed_at,
            &listing.profile,
        ];
        let text = if listing.revision == 1 {
            let folded_id = listing.id.as_str().to_ascii_lowercase();
            params.extend(params![&folded_id, &listing.workspace_id, listing.registered_at]);
            "INSERT INTO listings (id, revision, hosted_agent, hosted_at, withdrawn, key_digest, claim_digest,
                endpoint_changed_at, profile, folded_id, workspace_id, registered_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING"
        } else {
            "UPDATE listings SET revision = $2, hosted_agent = $3, hosted_at = $4, withdrawn = $5, key_digest = $6,
                claim_digest = $7, endpoint_changed_at = $8, profile = $9 WHERE id = $1 AND revision = $2 - 1"
        };
        self.writer.run(Statement::new(text, params)).await
    }
}

fn read(row: &Row) -> Result<ListingRecord> {
    Ok(ListingRecord {
        id: row.get("id")?,
        revision: row.get("revision")?,
        workspace_id: row.get("workspace_id")?,
        hosted: row.get::<Option<_>>("hosted_agent")?.zip(row.get("hosted_at")?),
        withdrawn: row.get("withdrawn")?,
        key_digest: row.get("key_digest")?,
        claim_digest: row.get("claim_digest")?,
        registered_at: row.get("registered_at")?,
        endpoint_changed_at: row.get("endpoint_changed_at")?,
        profile: row.get("profile")?,
    })
}
