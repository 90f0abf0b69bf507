//! Buying with no server: no ledger, and no registry of its own.

use std::collections::HashMap;

use futures_util::future::{BoxFuture, ready};
use hawker_flow::{Failure, HttpReply, Market, Proof, Quote, Route};
use http::HeaderMap;
use parking_lot::Mutex;

use super::signing;
use crate::Config;

pub(crate) struct LocalMarket<'a> {
    config: &'a Config,
    flow_id: &'a str,
    /// When each authorisation expires, by nonce.
    signed: Mutex<HashMap<[u8; 32], u64>>,
}

impl<'a> LocalMarket<'a> {
    pub fn new(config: &'a Config, flow_id: &'a str) -> Self {
        Self { config, flow_id, signed: Mutex::default() }
    }

    fn sign_once(&self, nonce: [u8; 32], quote: &Quote) -> Result<Proof, Failure> {
        let Config { payments, clock, .. } = self.config;
        let offer = signing::offer(quote, &payments.network)?;
        let wallet = payments.wallet.as_ref().ok_or_else(signing::no_wallet)?;
        let mut signed = self.signed.lock();
        let is_new = !signed.contains_key(&nonce);
        let valid_before = *signed.entry(nonce).or_insert_with(|| offer.valid_before(clock.now()));
        Ok(signing::proof(&wallet.authorise(&offer, &payments.network, nonce.into(), valid_before), nonce, is_new))
    }
}

impl Market for LocalMarket<'_> {
    fn quote(&self, reply: &HttpReply) -> Result<Quote, Failure> {
        signing::quote(reply, &self.config.payments.network)
    }

    fn authorise<'a>(&'a self, nonce: [u8; 32], quote: &'a Quote) -> BoxFuture<'a, Result<Proof, Failure>> {
        Box::pin(ready(self.sign_once(nonce, quote)))
    }

    fn record<'a>(&'a self, _: &'a Proof, _: Result<&'a HttpReply, &'a Failure>) -> BoxFuture<'a, ()> {
        Box::pin(ready(()))
    }

    fn caller_id(&self) -> String {
        self.flow_id.into()
    }

    fn hops(&self) -> u32 {
        0
    }

    fn registry(&self, _: Route, _: HeaderMap, _: String) -> BoxFuture<'_, Result<HttpReply, Failure>> {
        let message = "`hawker run` has no registry; give the node `registryUrl` and `key`, or use `hawker serve`";
        Box::pin(ready(Err(Failure::new("no_registry", message))))
    }
}
