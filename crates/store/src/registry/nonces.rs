//! The nonces of signed requests: each is good once.

use jiff::Timestamp;

use crate::sql::sql;
use crate::{ListingId, Result, Store, digest};

impl Store {
    /// Gives false if this signer has used the nonce before.
    pub async fn use_nonce(&self, signer: &ListingId, nonce: &str, expires_at: Timestamp) -> Result<bool> {
        let insert = "INSERT INTO nonces (digest, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.writer.run(sql!(insert, &nonce_digest(signer, nonce), expires_at)).await
    }

    pub async fn release_nonce(&self, signer: &ListingId, nonce: &str) -> Result<()> {
        self.writer.run(sql!("DELETE FROM nonces WHERE digest = $1", &nonce_digest(signer, nonce))).await.map(drop)
    }

    /// Forgets those that expired before `before`.
    pub async fn forget_nonces(&self, before: Timestamp) -> Result<()> {
        self.delete_all("nonces", "digest", "expires_at < $1", before.as_millisecond()).await
    }
}

fn nonce_digest(signer: &ListingId, nonce: &str) -> String {
    digest(format!("{signer} {nonce}"))
}
