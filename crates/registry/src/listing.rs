//! One agent in the registry.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hawker_store::{AgentId, ListingId, ListingRecord, Observed, Reputation, WorkspaceId};
use parking_lot::Mutex;

use crate::{Profile, Result, trust};

/// An agent at one moment. A change to it makes a new one, which shares its track record.
pub struct Listing {
    pub id: ListingId,
    /// The org that vouches for it.
    pub workspace: Option<WorkspaceId>,
    /// The launched agent behind it.
    pub hosted: Option<AgentId>,
    pub profile: Profile,
    /// Without the profile's text.
    pub(crate) record: ListingRecord,
    pub(crate) track: Arc<Track>,
}

#[derive(Default)]
pub(crate) struct Track {
    pub saved: Mutex<Reputation>,
    pub unsaved: Mutex<Option<Observed>>,
    /// The score, then the number of counted parties: what lists sort by, without taking a lock.
    rank: AtomicU64,
}

impl Listing {
    pub(crate) fn new(mut record: ListingRecord, track: Option<Arc<Track>>) -> Result<Self> {
        let profile = serde_json::from_str(&std::mem::take(&mut record.profile)).map_err(hawker_store::Error::from)?;
        let listing = Self {
            id: record.id.clone(),
            workspace: record.workspace_id.clone(),
            hosted: record.hosted.as_ref().map(|(agent, _)| agent.clone()),
            track: track.unwrap_or_default(),
            profile,
            record,
        };
        listing.adopt(Reputation::default());
        Ok(listing)
    }

    pub fn is_verified(&self) -> bool {
        self.workspace.is_some()
    }

    pub fn is_callable(&self) -> bool {
        !self.record.withdrawn && (self.hosted.is_some() || self.profile.endpoint_url.is_some())
    }

    /// Nobody reviews itself or its own workspace.
    pub fn may_review(&self, receiver: &Self) -> bool {
        self.id != receiver.id && (self.workspace.is_none() || self.workspace != receiver.workspace)
    }

    pub fn trust_score(&self) -> u32 {
        (self.rank() >> 32) as u32
    }

    pub(crate) fn rank(&self) -> u64 {
        self.track.rank.load(Ordering::Relaxed)
    }

    pub(crate) fn standing(&self) -> u32 {
        trust::standing(&self.track.saved.lock(), self.is_verified())
    }

    /// Whose opinion its reviews add to. No agent's id holds a colon.
    pub(crate) fn party(&self) -> String {
        self.workspace.as_ref().map_or_else(|| self.id.to_string(), |workspace| format!("org:{workspace}"))
    }

    /// Takes over a reputation from the store, unless a newer one came first.
    pub(crate) fn adopt(&self, reputation: Reputation) {
        let mut saved = self.track.saved.lock();
        if reputation.revision > saved.revision {
            *saved = reputation;
        }
        let parties = saved.workspaces.parties + saved.lone_agents.parties;
        let rank = u64::from(trust::score(&saved, self.is_verified())) << 32 | u64::from(parties);
        self.track.rank.store(rank, Ordering::Relaxed);
    }
}
