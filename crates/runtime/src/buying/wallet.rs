//! A workspace's wallet. It is stored as a secret, so it is encrypted and never read back, but no flow can name it.

use hawker_flow::Secret;
use hawker_store::WorkspaceId;
use hawker_x402::Wallet;
use secrecy::ExposeSecret;

use crate::{Error, Result, Runtime};

pub const WALLET_SECRET: &str = "WALLET_KEY";

impl Runtime {
    pub(super) async fn wallet(&self, workspace: &WorkspaceId) -> Result<Option<Wallet>> {
        if let Some(wallet) = self.config.payments.wallet.as_ref().filter(|_| workspace.is_default()) {
            return Ok(Some(wallet.clone()));
        }
        let stored = self.open_secret(workspace, WALLET_SECRET).await?;
        Ok(stored.and_then(|secret| secret.value.expose_secret().parse().ok()))
    }
}

pub(crate) fn check_wallet(secret: &Secret) -> Result<()> {
    let refusal = |why: &str| Error::bad_request(format!("{WALLET_SECRET} is the workspace's wallet: {why}."));
    if !secret.hosts.is_empty() {
        return Err(refusal("it signs payments and is sent nowhere, so give it no hosts"));
    }
    secret.value.expose_secret().parse::<Wallet>().map(drop).map_err(|why| refusal(&why.to_string()))
}
