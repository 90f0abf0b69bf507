//! Paying a 402, for any node that sends a request.
//!
//! A purchase is two effects. The first asks, and journals the seller's terms. The second reserves the price and
//! sends the request again, with an authorisation that is the same in every attempt.

use std::collections::HashMap;

use hawker_expr::Value;
use http::StatusCode;

use crate::engine::{Effect, NodeRun, Reply, Stop, Wire, mocked_cost};
use crate::secret::Mask;
use crate::{Delivery, Ending, Failure, HttpReply, Proof, Quote, RunError, Secret, Usdc};

const TERMS: &str = "x402Terms";
const PRICE: &str = "x402Price";
/// How often a payment is sent to a seller that keeps asking for it again, and the longest pause that it may ask for.
const MOST_SENDS: u32 = 6;
const LONGEST_PAUSE_MS: u64 = 30_000;

/// A request that may be answered with a 402. The first five methods are as in [`Effect`].
pub(super) trait Order: Sync {
    /// What `send` learnt besides the seller's reply.
    type Note: Send + Sync;

    /// Where a mock of the node states the price.
    const PAID_AT: &'static str = "result.paidUsdc";

    fn request(&self) -> Value;

    fn repeatable(&self) -> bool;

    fn placeholder(&self) -> Value;

    fn may_pass(&self, answer: &Failure) -> bool;

    fn shown(&self) -> Value;

    /// As `conclude`, in a test.
    fn mocked(&self, record: &Value, paid: Usdc) -> Result<Value, Failure>;

    /// What asking costs, whatever the price.
    fn fee(&self) -> Usdc {
        Usdc::ZERO
    }

    /// Must follow no redirect if it may be paid for.
    fn send(
        &self,
        wire: &Wire,
        proof: Option<&Proof>,
    ) -> impl Future<Output = Result<(HttpReply, Self::Note), Failure>> + Send;

    /// Turns any reply but the price into the result: an object with keys of the node's own choosing.
    fn conclude(
        &self,
        wire: &Wire,
        reply: Reply,
        note: Self::Note,
        paid: Usdc,
    ) -> impl Future<Output = Result<Value, Failure>> + Send;
}

/// Sends the order, and pays up to `most` for it. Without `most`, a 402 is a reply like any other.
pub(super) async fn buy(
    node: &NodeRun<'_>,
    part: Option<&str>,
    order: &impl Order,
    most: Option<Usdc>,
) -> Result<Value, Stop> {
    let answer = node.perform(part, &Ask { order, most }).await?;
    let (Some(terms), Some(price)) = (answer.get(TERMS), answer.get(PRICE).and_then(Value::as_u64)) else {
        return Ok(answer);
    };
    let quote = Quote { price: Usdc::from_millionths(price), terms: terms.to_text().into() };
    let part = part.map_or_else(|| "pay".to_owned(), |part| format!("{part}/pay"));
    node.perform(Some(&part), &Pay { order, quote }).await
}

/// The failure for a 402 that answers a payment.
pub(super) fn refusal(reply: &Reply) -> Failure {
    let reason = reply.body.get("error").map(|error| error.get("message").unwrap_or(error)).and_then(Value::as_str);
    let reason = reason.map(|reason| format!(" ({})", crate::contract::excerpt(reason))).unwrap_or_default();
    let message = format!(
        "the seller did not take the payment{reason}; check that the wallet holds enough USDC, \
         and start a new run, since a resume sends the same authorisation"
    );
    Failure::new("payment_refused", message).with_delivery(Delivery::Answered)
}

fn afford(price: Usdc, most: Usdc) -> Result<(), Failure> {
    if price > most {
        let message = format!("the price is {price} USDC, and `maxPriceUsdc` leaves {most}");
        return Err(Failure::new("price_too_high", message).with_delivery(Delivery::Answered));
    }
    Ok(())
}

struct Ask<'a, O> {
    order: &'a O,
    most: Option<Usdc>,
}

impl<O: Order> Ask<'_, O> {
    async fn ask(&self, wire: &Wire<'_>) -> Result<Value, Failure> {
        let (reply, note) = self.order.send(wire, None).await?;
        let Some(most) = self.most.filter(|_| reply.status == StatusCode::PAYMENT_REQUIRED) else {
            return self.order.conclude(wire, wire.read(&reply), note, Usdc::ZERO).await;
        };
        let quote = wire.market()?.quote(&reply).map_err(|failure| failure.with_delivery(Delivery::Answered))?;
        afford(quote.price, most)?;
        // Terms name the URL that was asked for, which may hold a secret.
        let terms = wire.masked(&quote.terms);
        Ok(Value::object([(TERMS, terms.into()), (PRICE, quote.price.millionths().into())]))
    }
}

impl<O: Order> Effect for Ask<'_, O> {
    fn request(&self) -> Value {
        self.order.request()
    }

    fn worst_case(&self) -> Usdc {
        self.order.fee()
    }

    fn repeatable(&self) -> bool {
        self.order.repeatable()
    }

    fn placeholder(&self) -> Value {
        self.order.placeholder()
    }

    fn may_pass(&self, answer: &Failure) -> bool {
        self.order.may_pass(answer)
    }

    fn shown(&self) -> Option<Value> {
        Some(self.order.shown())
    }

    /// One mock stands for the asking and the paying.
    fn mocked(&self, record: &Value) -> Ending {
        let paid = mocked_cost(record, O::PAID_AT);
        match afford(paid, self.most.unwrap_or_default()) {
            Ok(()) => Ending { cost: self.order.fee() + paid, result: self.order.mocked(record, paid) },
            Err(failure) => Ending { cost: self.order.fee(), result: Err(failure) },
        }
    }

    async fn attempt(&self, wire: &Wire<'_>) -> Ending {
        Ending { cost: self.order.fee(), result: self.ask(wire).await }
    }
}

struct Pay<'a, O> {
    order: &'a O,
    quote: Quote,
}

impl<O: Order> Pay<'_, O> {
    async fn pay(&self, wire: &Wire<'_>) -> Result<Value, Failure> {
        let market = wire.market()?;
        let proof = market.authorise(wire.nonce(), &self.quote).await?;
        let sent = self.order.send(wire, Some(&proof)).await;
        market.record(&proof, sent.as_ref().map(|(reply, _)| reply)).await;
        let (reply, note) = sent?;
        let reply = without(&proof, wire.read(&reply));
        let pause = reply.retry_after_ms.filter(|_| reply.status == StatusCode::SERVICE_UNAVAILABLE);
        let concluded = self.order.conclude(wire, reply, note, self.quote.price).await;
        if pause.is_some() { Err(Failure { retry_after_ms: pause, ..unsettled() }) } else { concluded }
    }
}

/// The seller may have the money, and gives the result only for the same payment. So this is never a result.
fn unsettled() -> Failure {
    let message =
        "the seller answered the payment with 503 and may yet settle it; resume the run to collect the result";
    Failure::new(RunError::OUTCOME_UNKNOWN, message).with_delivery(Delivery::Answered)
}

fn asks_again(answer: &Failure) -> bool {
    answer.code == RunError::OUTCOME_UNKNOWN && answer.retry_after_ms.is_some()
}

impl<O: Order> Effect for Pay<'_, O> {
    fn request(&self) -> Value {
        Value::array([self.order.request(), self.quote.terms.as_str().into()])
    }

    fn worst_case(&self) -> Usdc {
        self.quote.price
    }

    fn is_charged_once(&self) -> bool {
        true
    }

    fn repeatable(&self) -> bool {
        self.order.repeatable()
    }

    fn placeholder(&self) -> Value {
        self.order.placeholder()
    }

    fn may_pass(&self, answer: &Failure) -> bool {
        asks_again(answer) || self.order.may_pass(answer)
    }

    fn least_attempts(&self, answer: &Failure) -> u32 {
        if asks_again(answer) && answer.retry_after_ms <= Some(LONGEST_PAUSE_MS) { MOST_SENDS } else { 1 }
    }

    async fn attempt(&self, wire: &Wire<'_>) -> Ending {
        Ending { cost: self.quote.price, result: self.pay(wire).await }
    }
}

/// Some sellers echo their request.
fn without(proof: &Proof, reply: Reply) -> Reply {
    let spellings = [proof.value.to_str().unwrap_or_default(), &proof.signature];
    let secret = |text: &str| (text.to_owned(), Secret { value: text.into(), hosts: Vec::new() });
    let secrets = HashMap::from(spellings.map(secret));
    let mask = Mask::new(&secrets);
    Reply { headers: mask.value(&reply.headers), body: mask.value(&reply.body), ..reply }
}
