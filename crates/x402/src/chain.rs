//! Asks a chain's node what became of a payment.

use hawker_egress::Client;
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

use crate::abi::{self, Word, keccak, to_hex};
use crate::facilitator::json_request;
use crate::{Hash, Payment, Unavailable};

/// Public nodes refuse to search many more at once.
const BLOCKS_PER_SEARCH: u64 = 500;
/// How far our clock may be ahead of the chain's.
const CLOCK_SLACK_SECONDS: i64 = 600;

#[derive(Clone)]
pub struct Chain {
    client: Client,
    url: Url,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The authorisation was used, with the matching `Transfer`.
    Paid { transaction: Hash },
    /// Not used yet, and it still can be.
    Open,
    /// Not used, and too late by the chain's own clock.
    Expired,
    /// Its nonce was cancelled, or spent on another transfer.
    Void,
}

struct Block {
    number: u64,
    time: u64,
}

impl Chain {
    pub fn new(url: Url) -> Self {
        Self { client: Client::trusted(), url }
    }

    /// `since` is when the payment was first seen: the search of the logs goes back no further.
    pub async fn fate(&self, payment: &Payment, since: Timestamp) -> Result<Fate, Unavailable> {
        let latest = self.block("latest").await?;
        if !self.is_used(payment, latest.number).await? {
            return Ok(if latest.time >= payment.valid_before { Fate::Expired } else { Fate::Open });
        }
        let earliest = u64::try_from(since.as_second() - CLOCK_SLACK_SECONDS).unwrap_or(0);
        let topics = [keccak("AuthorizationUsed(address,bytes32)"), payment.payer.word(), payment.nonce.0].map(to_hex);
        let mut last = latest.number;
        loop {
            let first = last.saturating_sub(BLOCKS_PER_SEARCH - 1);
            let (from, to) = (format!("{first:#x}"), format!("{last:#x}"));
            let filter = json!([{ "address": payment.asset, "topics": topics, "fromBlock": from, "toBlock": to }]);
            if let Some(used) = self.ask("eth_getLogs", filter).await?.get(0) {
                return self.transfer_after(used, payment).await;
            }
            if first == 0 || self.block(&from).await?.time < earliest {
                return Ok(Fate::Void);
            }
            last = first - 1;
        }
    }

    async fn is_used(&self, payment: &Payment, block: u64) -> Result<bool, Unavailable> {
        let function = keccak("authorizationState(address,bytes32)");
        let data = to_hex([&function[..4], &payment.payer.word(), &payment.nonce.0].concat());
        let state = self.ask("eth_call", json!([{ "to": payment.asset, "data": data }, format!("{block:#x}")])).await?;
        Ok(word(&state).ok_or_else(|| unusable("eth_call"))? != [0; 32])
    }

    /// The contract logs a transfer straight after the authorisation that allowed it. Any other in the same
    /// transaction belongs to another payment.
    async fn transfer_after(&self, used: &Value, payment: &Payment) -> Result<Fate, Unavailable> {
        let (transaction, index) =
            word(&used["transactionHash"]).zip(quantity(&used["logIndex"])).ok_or_else(|| unusable("eth_getLogs"))?;
        let receipt = self.ask("eth_getTransactionReceipt", json!([Hash(transaction)])).await?;
        let topics = [keccak("Transfer(address,address,uint256)"), payment.payer.word(), payment.to.word()];
        let is_the_transfer = |log: &Value| {
            quantity(&log["logIndex"]) == index.checked_add(1)
                && log["address"].as_str().and_then(abi::from_hex) == Some(payment.asset.0)
                && (0..3).all(|at| word(&log["topics"][at]) == Some(topics[at]))
                && word(&log["data"]) == Some(abi::number(payment.amount.millionths()))
        };
        let logs = receipt["logs"].as_array().ok_or_else(|| unusable("eth_getTransactionReceipt"))?;
        Ok(if logs.iter().any(is_the_transfer) { Fate::Paid { transaction: Hash(transaction) } } else { Fate::Void })
    }

    async fn block(&self, tag: &str) -> Result<Block, Unavailable> {
        let block = self.ask("eth_getBlockByNumber", json!([tag, false])).await?;
        let read = quantity(&block["number"]).zip(quantity(&block["timestamp"]));
        read.map(|(number, time)| Block { number, time }).ok_or_else(|| unusable("eth_getBlockByNumber"))
    }

    async fn ask(&self, method: &str, params: Value) -> Result<Value, Unavailable> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply = self.client.send(json_request(self.url.clone(), &body)).await;
        let reply = reply.map_err(|error| Unavailable(error.to_string()))?;
        let mut reply: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        reply.get_mut("result").map(Value::take).filter(|result| !result.is_null()).ok_or_else(|| unusable(method))
    }
}

fn word(value: &Value) -> Option<Word> {
    abi::from_hex(value.as_str()?)
}

fn quantity(value: &Value) -> Option<u64> {
    u64::from_str_radix(value.as_str()?.strip_prefix("0x")?, 16).ok()
}

fn unusable(method: &str) -> Unavailable {
    Unavailable(format!(
        "the chain's node gave no usable answer to {method}; if this lasts, check HAWKER_CHAIN_RPC_URL"
    ))
}
