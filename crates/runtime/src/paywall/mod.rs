//! Selling calls. One payment buys exactly one run, a failed run costs nothing, and whoever paid gets the result.
//!
//! A sale's row in the database decides everything: who holds an authorisation, who settles it, and whether its
//! result may be shown. The steps that share a commit with its run are in `run/sold.rs`.

mod checkout;
mod launch;
mod quote;
mod receipt;
mod reconcile;
mod settle;

use hawker_store::PaymentId;
use hawker_x402::{Address, Chain, Facilitator, Malformed, Payment, PaymentsConfig};
use http::HeaderMap;
use jiff::Timestamp;
use parking_lot::Mutex;

pub(crate) use checkout::payment_used;
pub use quote::Quote;
pub use receipt::RunPayment;

use crate::{Error, Result, Runtime};

/// What a caller offered. A malformed payment is an error only where one is needed.
pub type Tender = Result<Option<Payment>, Malformed>;

pub(crate) struct Paywall {
    facilitator: Option<Facilitator>,
    chain: Option<Chain>,
    /// When the repeats of each delivered sale end. They are written a moment later, so that no reply waits for
    /// that, and a crash that loses a reply loses this too.
    delivered: Mutex<Vec<(PaymentId, Timestamp)>>,
}

impl Paywall {
    pub fn new(config: &PaymentsConfig) -> Self {
        Self { facilitator: config.facilitator(), chain: config.chain(), delivered: Mutex::default() }
    }

    fn facilitator(&self) -> Result<&Facilitator> {
        let message =
            "This server takes no payments until its operator sets HAWKER_FACILITATOR_URL. Nothing was charged.";
        self.facilitator.as_ref().ok_or_else(|| Error::unavailable("facilitator_unavailable", message).retry_after(60))
    }
}

impl Runtime {
    pub fn tender_in(&self, headers: &HeaderMap) -> Tender {
        Payment::from_headers(headers, &self.config.payments.network)
    }
}

/// As the ledger spells it.
fn lower(address: Address) -> String {
    address.to_string().to_lowercase()
}
