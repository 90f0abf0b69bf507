//! Finding agents without asking the database.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use hawker_store::{AgentId, Store, WorkspaceId};

use super::Agent;
use crate::vault::Vault;
use crate::{Config, Result};

#[derive(Default)]
pub(crate) struct Directory {
    /// The only one that leaves out withdrawn agents.
    by_slug: BTreeMap<String, Arc<Agent>>,
    by_id: HashMap<AgentId, Arc<Agent>>,
    by_flow: HashMap<(WorkspaceId, String), Arc<Agent>>,
}

impl Directory {
    pub async fn load(store: &Store, vault: &Vault, config: &Config) -> Result<Self> {
        let mut directory = Self::default();
        for record in store.agents().await? {
            directory.put(Agent::new(record, vault, config)?);
        }
        Ok(directory)
    }

    /// Adds an agent, or replaces what it was before.
    pub fn put(&mut self, mut agent: Agent) -> Arc<Agent> {
        if let Some(before) = self.by_id.get(agent.id()) {
            agent.slots = before.slots.clone();
            if !before.record.withdrawn {
                self.by_slug.remove(before.slug());
            }
        }
        let agent = Arc::new(agent);
        if !agent.record.withdrawn {
            self.by_slug.insert(agent.slug().into(), agent.clone());
        }
        self.by_id.insert(agent.id().clone(), agent.clone());
        self.by_flow.insert((agent.workspace().clone(), agent.flow_id().into()), agent.clone());
        agent
    }

    pub fn live(&self, name: &str) -> Option<Arc<Agent>> {
        self.by_slug.get(name).or_else(|| self.by_id.get(&name.into())).filter(|agent| !agent.record.withdrawn).cloned()
    }

    pub fn withdrawn(&self, name: &str, workspace: &WorkspaceId) -> Option<Arc<Agent>> {
        let own = self.by_id.values().filter(|agent| agent.record.withdrawn && agent.workspace() == workspace);
        let named = own.filter(|agent| agent.slug() == name || agent.id().as_str() == name);
        named.max_by_key(|agent| agent.updated_at()).cloned()
    }

    /// The withdrawn ones too.
    pub fn all(&self) -> Vec<Arc<Agent>> {
        self.by_id.values().cloned().collect()
    }

    pub fn with_id(&self, id: &AgentId) -> Option<Arc<Agent>> {
        self.by_id.get(id).cloned()
    }

    pub fn of_flow(&self, workspace: &WorkspaceId, flow_id: &str) -> Option<Arc<Agent>> {
        self.by_flow.get(&(workspace.clone(), flow_id.into())).cloned()
    }

    pub fn after(&self, slug: &str) -> impl Iterator<Item = &Arc<Agent>> {
        self.by_slug.range::<str, _>((Bound::Excluded(slug), Bound::Unbounded)).map(|(_, agent)| agent)
    }
}
