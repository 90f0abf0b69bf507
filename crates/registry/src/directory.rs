//! Finding listings without asking the database.

use std::collections::HashMap;
use std::sync::Arc;

use hawker_store::{AgentId, ListingId, ListingRecord};

use crate::listing::Track;
use crate::matching::Index;
use crate::ranks::Ranks;
use crate::{Error, Listing, Profile, Registry, Result};

const PAGE: u32 = 2000;

/// Each listing keeps its place in `all`, by which the maps name it.
#[derive(Default)]
pub(crate) struct Directory {
    pub all: Vec<Arc<Listing>>,
    pub ranks: Ranks,
    /// Of callable listings only.
    pub capabilities: Index,
    by_folded_id: HashMap<String, usize>,
    /// Keys and claim tokens, by digest.
    by_secret: HashMap<String, usize>,
    by_hosted_agent: HashMap<AgentId, usize>,
}

impl Directory {
    /// Adds a listing, or replaces an older revision of it.
    pub fn put(&mut self, record: ListingRecord) -> Result<Arc<Listing>> {
        let folded_id = record.id.as_str().to_ascii_lowercase();
        let place = self.by_folded_id.get(&folded_id).copied().unwrap_or(self.all.len());
        let before = self.all.get(place).cloned();
        if let Some(newer) = before.as_ref().filter(|before| before.record.revision >= record.revision) {
            return Ok(newer.clone());
        }
        let track = before.as_ref().map_or_else(|| Track::new(self.ranks.at(place)), |before| before.track.clone());
        let listing = Arc::new(Listing::new(record, track)?);
        match before {
            Some(before) => {
                self.unlink(place, &before);
                self.all[place] = listing.clone();
            }
            None => self.all.push(listing.clone()),
        }
        self.by_folded_id.insert(folded_id, place);
        if !listing.record.withdrawn {
            self.by_secret.extend(secrets(&listing).map(|digest| (digest.clone(), place)));
            self.by_hosted_agent.extend(listing.hosted.clone().map(|agent| (agent, place)));
        }
        if listing.is_callable() {
            self.capabilities.add(place, &listing.profile.capabilities);
        }
        Ok(listing)
    }

    fn unlink(&mut self, place: usize, listing: &Listing) {
        if listing.record.withdrawn {
            return;
        }
        for digest in secrets(listing) {
            self.by_secret.remove(digest);
        }
        // After a change of slug, the news of the agent's new listing can come first.
        if let Some(agent) = listing.hosted.as_ref().filter(|agent| self.by_hosted_agent.get(*agent) == Some(&place)) {
            self.by_hosted_agent.remove(agent);
        }
        self.capabilities.remove(place, &listing.profile.capabilities);
    }

    /// Also finds a withdrawn one.
    pub fn with_id(&self, id: &str) -> Option<&Arc<Listing>> {
        self.by_folded_id.get(&id.to_ascii_lowercase()).map(|place| &self.all[*place])
    }

    pub fn with_secret(&self, digest: &str) -> Option<&Arc<Listing>> {
        self.by_secret.get(digest).map(|place| &self.all[*place])
    }

    pub fn hosting(&self, agent: &AgentId) -> Option<&Arc<Listing>> {
        self.by_hosted_agent.get(agent).map(|place| &self.all[*place])
    }
}

fn secrets(listing: &Listing) -> impl Iterator<Item = &String> {
    listing.record.key_digest.iter().chain(&listing.record.claim_digest)
}

impl Registry {
    /// Takes over all that is newer in the database than in memory.
    pub async fn reload_all(&self) -> Result<()> {
        let mut page = self.store.listings("", PAGE).await?;
        while let Some(last) = page.last() {
            let next = self.store.listings(last.id.as_str(), PAGE).await?;
            let mut directory = self.directory.write();
            std::mem::replace(&mut page, next).into_iter().try_for_each(|record| directory.put(record).map(drop))?;
        }
        let mut page = self.store.reputations("", PAGE).await?;
        while let Some((last, _)) = page.last() {
            let next = self.store.reputations(last.as_str(), PAGE).await?;
            for (id, reputation) in std::mem::replace(&mut page, next) {
                self.listing(&id).inspect(|listing| listing.adopt(reputation));
            }
        }
        Ok(())
    }

    /// For a listing that another server has changed.
    pub async fn reload(&self, id: &ListingId) -> Result<()> {
        let Some(record) = self.store.listing(id).await? else { return Ok(()) };
        let reputation = self.store.reputation(id).await?.unwrap_or_default();
        self.directory.write().put(record)?.adopt(reputation);
        Ok(())
    }

    /// Ignores case.
    pub fn find(&self, id: &str) -> Result<Arc<Listing>> {
        let found = self.directory.read().with_id(id).filter(|listing| !listing.record.withdrawn).cloned();
        found.ok_or_else(|| Error::not_found("There is no agent with that id. POST /match finds agents."))
    }

    /// Also finds a withdrawn one.
    pub(crate) fn listing(&self, id: &ListingId) -> Option<Arc<Listing>> {
        self.directory.read().with_id(id.as_str()).cloned()
    }

    /// Adds a listing, with what `fill` sets, unless its id is taken.
    pub(crate) async fn create(
        &self,
        id: &str,
        profile: &Profile,
        fill: impl FnOnce(&mut ListingRecord),
    ) -> Result<Arc<Listing>> {
        let mut record = ListingRecord {
            id: id.into(),
            revision: 1,
            workspace_id: None,
            hosted: None,
            withdrawn: false,
            key_digest: None,
            claim_digest: None,
            registered_at: self.clock.now(),
            endpoint_changed_at: None,
            profile: profile.to_json(),
        };
        fill(&mut record);
        if !self.save(&record).await? {
            return Err(Error::conflict("id_taken", format!("The id `{id}` is taken. Choose another.")));
        }
        self.directory.write().put(record)
    }

    /// Gives false if another write got in first. One whose answer was lost may have been committed all the same,
    /// and its key or claim link would be lost with it.
    async fn save(&self, record: &ListingRecord) -> Result<bool> {
        let saved = self.store.save_listing(record).await;
        Ok(matches!(saved, Ok(true)) || self.store.listing(&record.id).await?.as_ref() == Some(record) || saved?)
    }

    /// Applies `change` to what the listing is by now: a second time, if another change got in first.
    pub(crate) async fn change(
        &self,
        listing: &Arc<Listing>,
        change: impl Fn(&mut ListingRecord, &mut Profile) -> Result<()>,
    ) -> Result<Arc<Listing>> {
        let mut before = listing.clone();
        loop {
            let mut record = ListingRecord { revision: before.record.revision + 1, ..before.record.clone() };
            let mut profile = before.profile.clone();
            change(&mut record, &mut profile)?;
            record.profile = profile.to_json();
            if profile.redirects(&before.profile) {
                record.endpoint_changed_at = Some(self.clock.now());
            }
            if self.save(&record).await? {
                return self.directory.write().put(record);
            }
            let stored = self.store.listing(&before.id).await?;
            before = self.directory.write().put(stored.ok_or_else(|| Error::not_found("The agent is gone."))?)?;
        }
    }
}
