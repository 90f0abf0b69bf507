//! Between a flow's view of a payment and x402's.

use hawker_flow::{Failure, HttpReply, Proof, Quote};
use hawker_x402::{Network, Offer, Payment, Unpayable};
use http::HeaderMap;

use super::WALLET_SECRET;

pub fn quote(reply: &HttpReply, network: &Network) -> Result<Quote, Failure> {
    let offer = Offer::read(&reply.headers, &reply.body, network).map_err(bad_terms)?;
    Ok(Quote { price: offer.amount, terms: offer.to_required().to_string() })
}

/// Checked again, since the network may have been changed since the quote was journaled.
pub fn offer(quote: &Quote, network: &Network) -> Result<Offer, Failure> {
    let offer = Offer::read(&HeaderMap::new(), quote.terms.as_bytes(), network).map_err(bad_terms)?;
    if offer.amount == quote.price { Ok(offer) } else { Err(bad_terms(Unpayable::Bad("amount"))) }
}

pub fn proof(payment: &Payment, nonce: [u8; 32], is_new: bool) -> Proof {
    let (header, value) = (payment.version.payment_header(), payment.encode());
    Proof { nonce, header, value, signature: hex::encode(&payment.signature), is_new }
}

pub fn no_wallet() -> Failure {
    let message = format!(
        "the seller asks for payment, and there is no wallet; set HAWKER_WALLET_KEY or, \
         in a workspace other than `default`, the secret {WALLET_SECRET}"
    );
    Failure::new("no_wallet", message)
}

fn bad_terms(why: Unpayable) -> Failure {
    Failure::new("bad_terms", why.to_string())
}
