//! The listings of launched flows, which follow their agents.

use std::sync::Arc;

use hawker_store::{AgentId, ListingRecord, WorkspaceId};
use jiff::Timestamp;

use crate::{Error, Listing, Profile, Registry, Result};

pub struct HostedAgent {
    pub agent: AgentId,
    pub changed_at: Timestamp,
    pub slug: String,
    pub workspace: WorkspaceId,
    pub profile: Profile,
}

impl Registry {
    /// The change of the agent that its listing shows, if it has one.
    pub fn hosted_as_of(&self, agent: &AgentId) -> Option<Timestamp> {
        self.directory.read().hosting(agent)?.record.hosted.as_ref().map(|(_, changed_at)| *changed_at)
    }

    pub fn listing_of(&self, agent: &AgentId) -> Option<Arc<Listing>> {
        self.directory.read().hosting(agent).cloned()
    }

    /// The listing that a workspace's flow calls as. One that is not listed gets a withdrawn one, which no route shows.
    pub async fn caller(&self, id: &str, workspace: &WorkspaceId) -> Result<Arc<Listing>> {
        let unlisted = |record: &mut ListingRecord| {
            (record.workspace_id, record.withdrawn) = (Some(workspace.clone()), true);
        };
        let listing = match self.listing(&id.into()) {
            Some(listing) => listing,
            None => match self.create(id, &Profile::default(), unlisted).await {
                Ok(listing) => listing,
                // Another run may have got in first.
                Err(error) => {
                    let stored = self.store.listing(&id.into()).await?.ok_or(error)?;
                    self.directory.write().put(stored)?
                }
            },
        };
        let taken = || Error::conflict("id_taken", format!("Someone else registered `{id}`. Launch the agent anew."));
        Some(listing).filter(|listing| listing.workspace.as_ref() == Some(workspace)).ok_or_else(taken)
    }

    /// Lists an agent under its slug, or fails with `id_taken`. A slug that its workspace used before has its history.
    pub async fn host(&self, hosted: &HostedAgent) -> Result<()> {
        let HostedAgent { agent, changed_at, slug, workspace, profile } = hosted;
        let listed = self.directory.read().hosting(agent).cloned();
        if let Some(renamed) = listed.filter(|listing| listing.id.as_str() != slug) {
            self.delist(&renamed).await?;
        }
        let fill = |record: &mut ListingRecord| {
            record.hosted = Some((agent.clone(), *changed_at));
            (record.workspace_id, record.withdrawn) = (Some(workspace.clone()), false);
        };
        let before = self.directory.read().with_id(slug).cloned();
        match before.filter(|before| before.hosted.is_some() && before.workspace.as_ref() == Some(workspace)) {
            Some(before) => {
                let change = |record: &mut ListingRecord, shown: &mut Profile| {
                    fill(record);
                    shown.clone_from(profile);
                    Ok(())
                };
                self.change(&before, change).await.map(drop)
            }
            None => self.create(slug, profile, fill).await.map(drop),
        }
    }

    pub async fn unhost(&self, agent: &AgentId) -> Result<()> {
        let listed = self.directory.read().hosting(agent).cloned();
        match listed {
            Some(listing) => self.delist(&listing).await,
            None => Ok(()),
        }
    }
}
