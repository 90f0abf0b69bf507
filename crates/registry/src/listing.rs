//! One agent in the registry.

use std::sync::Arc;

use hawker_store::{AgentId, ListingId, ListingRecord, Observed, Reputation, WorkspaceId};
use parking_lot::Mutex;

use crate::ranks::Rank;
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

pub(crate) struct Track {
    pub saved: Mutex<Reputation>,
    pub unsaved: Mutex<Option<Observed>>,
    rank: Rank,
}

impl Track {
    pub fn new(rank: Rank) -> Arc<Self> {
        Arc::new(Self { saved: Mutex::default(), unsaved: Mutex::default(), rank })
    }
}

impl Listing {
    pub(crate) fn new(mut record: ListingRecord, track: Arc<Track>) -> Result<Self> {
        let profile = serde_json::from_str(&std::mem::take(&mut record.profile)).map_err(hawker_store::Error::from)?;
        let listing = Self {
            id: record.id.clone(),
            workspace: record.workspace_id.clone(),
            hosted: record.hosted.as_ref().map(|(agent, _)| agent.clone()),
            track,
            profile,
            record,
        };
        listing.adopt(Reputation::default());
        Ok(listing)
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.workspace.is_some()
    }

    pub(crate) fn is_callable(&self) -> bool {
        !self.record.withdrawn && (self.hosted.is_some() || self.profile.endpoint_url.is_some())
    }

    /// Nobody reviews itself or its own workspace.
    pub(crate) fn may_review(&self, receiver: &Self) -> bool {
        self.id != receiver.id && (self.workspace.is_none() || self.workspace != receiver.workspace)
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
        self.track.rank.set(trust::score(&saved, self.is_verified()), parties);
    }
}
