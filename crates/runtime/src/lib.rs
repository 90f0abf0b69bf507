//! Launches, the life of a run, and secrets.
//!
//! A method that changes something commits it and then updates what is held in memory, so its future must be
//! run to the end.

mod agent;
mod backup;
mod buying;
mod call;
mod config;
mod drafts;
mod duties;
mod error;
mod folder;
mod hosted_call;
mod ledger;
mod listings;
mod local;
mod metrics;
mod migrate;
mod network;
mod paywall;
mod peers;
mod retention;
mod run;
mod secrets;
mod sessions;
mod vault;
mod webhook;
mod workspaces;

use std::sync::Arc;

use hawker_registry::Registry;
use hawker_store::Store;
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;

pub use agent::{Agent, Deployed, Launched, Settings};
pub use backup::{Restored, back_up, restore, settle_restored};
pub use buying::WALLET_SECRET;
pub use call::{Call, Caller};
pub use config::{Config, Role};
pub use drafts::DraftRun;
pub use error::{Error, Result};
pub use folder::{ADMIN_KEY_FILE, MASTER_KEY_FILE, OpenError};
pub use hawker_registry::{RegistryConfig, RegistryMode};
pub use hawker_store::{
    AgentId, Clock, DatabaseUrl, Direction, Draft, DraftSummary, Expect, Key, KeyId, LedgerScope, PaymentFilter,
    PaymentState, RefusedDelivery, RunFilter, RunId, Version, Workspace, WorkspaceId, random_hex,
};
pub use ledger::{DayTotal, PaymentListing};
pub use local::run_locally;
pub use metrics::duration_histogram;
pub use migrate::migrate;
pub use paywall::{Quote, RunPayment, Tender};
pub use retention::Retention;
pub use run::{Event, LoopItem, RecordedStep, RunDetail, RunListing, RunObject, Stage, Started, Task};
pub use secrets::SecretListing;
pub use sessions::Session;
pub use webhook::{Delivery, GITHUB_SIGNATURE, Sender, Unverified, Verified, sign_webhook};
pub use workspaces::{Member, NewKey, WorkspaceChange};

pub struct Runtime {
    config: Config,
    store: Store,
    vault: vault::Vault,
    network: network::Network,
    workspaces: RwLock<workspaces::Workspaces>,
    agents: RwLock<agent::Directory>,
    runs: run::Runs,
    metrics: metrics::Metrics,
    paywall: paywall::Paywall,
    registry: Registry,
    /// Ends the background chores.
    closed: CancellationToken,
    /// Held while a workspace or an agent is changed, so that memory follows the database in order.
    changing: tokio::sync::Mutex<()>,
    _folder: folder::Lock,
}

impl Runtime {
    /// Opens the data folder, making it and its keys on the first start.
    pub async fn open(config: Config) -> Result<Arc<Self>, OpenError> {
        let folder::Opened { store, vault, admin_key, lock } = folder::open(&config).await?;
        let notices = if store.is_shared() { Some(store.notices().await.map_err(Error::from)?) } else { None };
        let registry = Registry::open(config.registry.clone(), store.clone(), config.clock.clone()).await;
        let runtime = Arc::new(Self {
            registry: registry.map_err(Error::from)?,
            closed: CancellationToken::new(),
            workspaces: RwLock::new(workspaces::Workspaces::load(&store, &admin_key, config.clock.now()).await?),
            agents: RwLock::new(agent::Directory::load(&store, &vault, &config).await?),
            network: network::Network::new(&config),
            runs: run::Runs::new(config.max_runs, store.is_shared()),
            metrics: metrics::Metrics::default(),
            paywall: paywall::Paywall::new(&config.payments),
            changing: tokio::sync::Mutex::default(),
            _folder: lock,
            config,
            store,
            vault,
        });
        let agents = runtime.agents.read().all();
        for agent in agents {
            // One damaged secret must not keep the server from starting. The log names it.
            match runtime.load_issued_secret(&agent).await {
                Err(error) if error.status == http::StatusCode::SERVICE_UNAVAILABLE => return Err(error.into()),
                _ => {}
            }
        }
        runtime.start_registry().await;
        if let Some(notices) = notices {
            tokio::spawn(runtime.closed.clone().run_until_cancelled_owned(runtime.clone().follow_peers(notices)));
        }
        if let Some(chain) = runtime.config.payments.chain() {
            let (Config { clock, payments, .. }, store) = (&runtime.config, runtime.store.clone());
            let chore = buying::reconcile_purchases(store, clock.clone(), chain, payments.network.id());
            tokio::spawn(runtime.closed.clone().run_until_cancelled_owned(chore));
        }
        let pruner =
            retention::Pruner::new(runtime.store.clone(), runtime.config.clock.clone(), runtime.config.retention);
        tokio::spawn(runtime.closed.clone().run_until_cancelled_owned(pruner.run()));
        Ok(runtime)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub async fn check_health(&self) -> Result<()> {
        Ok(self.store.ping().await?)
    }

    /// Refuses new runs, and waits for the others until 30 seconds after its first call, and for relayed calls.
    pub async fn drain(&self) {
        tokio::join!(self.runs.drain(), self.registry.finish_calls());
    }

    /// Drains, then closes the database.
    pub async fn close(&self) {
        self.drain().await;
        self.closed.cancel();
        self.runs.retire_workers().await;
        self.registry.sweep().await.ok();
        self.record_deliveries().await;
        self.store.close().await;
    }

    fn now(&self) -> jiff::Timestamp {
        self.config.clock.now()
    }
}
