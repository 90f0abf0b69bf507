//! The run's cost ceiling.

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{NodeRun, Stop};
use crate::{Intent, Usdc};

pub(super) struct Budget {
    ceiling: Usdc,
    ledger: Mutex<Ledger>,
}

#[derive(Clone, Copy)]
struct Ledger {
    /// Includes the open reservations.
    spent: Usdc,
    /// Reservations that are granted, or being asked of the host.
    open: usize,
    /// Granted reservations that have closed, each of which may have freed some of the day's budget.
    closed: u64,
}

impl Budget {
    pub fn new(ceiling: Usdc, spent: Usdc) -> Self {
        Self { ceiling, ledger: Mutex::new(Ledger { spent, open: 0, closed: 0 }) }
    }

    pub fn spent(&self) -> Usdc {
        self.ledger.lock().spent
    }

    fn open(&self, cost: Usdc) -> bool {
        let mut ledger = self.ledger.lock();
        let fits = ledger.spent + cost <= self.ceiling;
        if fits {
            ledger.spent = ledger.spent + cost;
            ledger.open += 1;
        }
        fits
    }

    fn release(&self, refund: Usdc, was_granted: bool) {
        let mut ledger = self.ledger.lock();
        ledger.spent = ledger.spent - refund;
        ledger.open -= 1;
        ledger.closed += u64::from(was_granted);
    }
}

impl NodeRun<'_> {
    /// Records the intent, with its cost reserved against the run and the day.
    pub(super) async fn reserve(&self, intent: &Intent) -> Result<(), Stop> {
        let (run, cost) = (self.frame.run, intent.reserved);
        let over = |limit: String| {
            let spent = run.budget.spent();
            let message =
                format!("this step may cost {cost} USDC, which would pass {limit}; the run has spent {spent}");
            run.meter.abort("cost_ceiling", message)
        };
        let over_the_day = || over("the agent's daily budget (`dailyBudgetUsdc`)".to_owned());
        if cost.is_zero() {
            return run.host.begin(intent).await.map_err(|_| over_the_day());
        }
        // The count of closed reservations at the host's last refusal. Asking again is pointless until it moves.
        let mut refused_at = None;
        loop {
            let changed = run.meter.changed.notified();
            let Ledger { open, closed, .. } = *run.budget.ledger.lock();
            let day_may_allow = refused_at != Some(closed);
            if day_may_allow && run.budget.open(cost) {
                if run.host.begin(intent).await.is_ok() {
                    return Ok(());
                }
                refused_at = Some(closed);
                run.budget.release(cost, false);
                run.meter.changed.notify_waiters();
            } else if open > 0 {
                run.meter.unless_interrupted(changed).await?;
            } else if day_may_allow {
                return Err(over(format!("the run's cost ceiling of {} (RUN_COST_CEILING_USDC)", run.budget.ceiling)));
            } else {
                return Err(over_the_day());
            }
            self.frame.check(Instant::now())?;
        }
    }

    /// Replaces a reservation with what the attempt cost.
    pub(super) fn close_reservation(&self, intent: &Intent, cost: Usdc) {
        if !intent.reserved.is_zero() {
            self.charge(cost);
            self.frame.run.budget.release(intent.reserved - cost, true);
            self.frame.run.meter.changed.notify_waiters();
        }
    }
}
