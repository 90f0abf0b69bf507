//! Executing a run against the store and the network.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hawker_expr::Value;
use hawker_flow::{
    Attempt, Ending, Failure, Host, HttpReply, HttpRequest, Intent, Outcome, OverBudget, RunError, RunRequest,
    RunStatus, Secret, Step, Usdc,
};
use hawker_store::{Budget, Payers, RunEnd, RunHead};
use tokio::sync::OwnedSemaphorePermit;

use super::live::{Hold, Live};
use super::{Plan, RunObject};
use crate::Runtime;

const FIRST_STORE_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_STORE_RETRY: Duration = Duration::from_secs(1);

/// One stretch of a run: from its start, or from a resume, to an end.
pub(super) struct Leg {
    pub secrets: HashMap<String, Secret>,
    pub journal: Vec<Attempt>,
    pub timeout: Duration,
    /// Its places under the limits on concurrent runs.
    pub slots: Vec<OwnedSemaphorePermit>,
}

pub(super) struct RunHost<'a> {
    pub runtime: &'a Runtime,
    pub plan: &'a Plan,
    pub live: &'a Live,
}

impl Hold {
    /// Takes a run that is on disk to its end.
    pub async fn complete(mut self, plan: Plan, mut leg: Leg) {
        let _slots = std::mem::take(&mut leg.slots);
        let host = RunHost { runtime: &self.runtime, plan: &plan, live: &self.live };
        let (object, end) = host.execute(leg).await;
        host.until_stored(|| self.runtime.store.end_run(&plan.head.id, &end)).await;
        self.end = Some(object);
    }
}

impl RunHost<'_> {
    pub async fn execute(&self, leg: Leg) -> (RunObject, RunEnd) {
        let Plan { head, program, input } = self.plan;
        let request = RunRequest {
            id: head.id.to_string(),
            started_at: head.started_at,
            trigger: head.trigger.clone(),
            input: input.clone(),
            dry_run: head.dry_run,
            ceiling: self.runtime.config.run_cost_ceiling,
            timeout: leg.timeout,
            secrets: leg.secrets,
            journal: leg.journal,
            cancel: self.live.cancel.clone(),
        };
        let outcome = AssertUnwindSafe(hawker_flow::run(program, request, self)).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| panicked());
        match &outcome.error {
            Some(error) => tracing::info!(run = %head.id, flow = head.flow_id, code = error.code, "run failed"),
            None => tracing::debug!(run = %head.id, flow = head.flow_id, "run ended"),
        }
        let object = RunObject::of(head.id.clone(), head.dry_run, &outcome);
        let Outcome { status, result, error, cost, fatal_effects, .. } = outcome;
        let steps = self.live.history.borrow().encode(input, &result).unwrap_or_else(|_| "[]".into());
        (object, RunEnd { status, cost, ended_at: self.runtime.now(), error, fatal_effects, result, steps })
    }

    /// Repeats a write until the store takes it. Going on without it could repeat an effect after a crash.
    async fn until_stored<T, F>(&self, write: impl Fn() -> F) -> T
    where
        F: Future<Output = hawker_store::Result<T>>,
    {
        let mut pause = FIRST_STORE_RETRY;
        loop {
            match write().await {
                Ok(stored) => {
                    self.live.set_stalled(false);
                    return stored;
                }
                Err(error) if pause == FIRST_STORE_RETRY => {
                    tracing::error!(run = %self.plan.head.id, %error, "the run waits for the database");
                }
                Err(_) => self.live.set_stalled(true),
            }
            tokio::time::sleep(pause).await;
            pause = SLOWEST_STORE_RETRY.min(pause * 2);
        }
    }
}

impl Host for RunHost<'_> {
    fn begin<'a>(&'a self, intent: &'a Intent) -> BoxFuture<'a, Result<(), OverBudget>> {
        let Self { runtime, plan: Plan { head, .. }, .. } = self;
        Box::pin(async move {
            let payers = runtime.payers(head);
            self.until_stored(|| runtime.store.begin_attempt(&head.id, intent, &payers, runtime.now())).await
        })
    }

    fn finish<'a>(&'a self, intent: &'a Intent, ending: &'a Ending) -> BoxFuture<'a, ()> {
        let Self { runtime, plan: Plan { head, .. }, .. } = self;
        Box::pin(async move {
            let payers = runtime.payers(head);
            self.until_stored(|| runtime.store.finish_attempt(&head.id, intent, ending, &payers, runtime.now())).await;
        })
    }

    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpReply, Failure>> {
        Box::pin(self.runtime.network.send(&self.plan.head.workspace_id, request))
    }

    fn observe(&self, step: Step) {
        self.live.history.send_modify(|history| history.add(step));
    }
}

impl Runtime {
    /// The budgets as they are now, so that lowering one also stops the runs under way.
    pub(super) fn payers(&self, head: &RunHead) -> Payers {
        let limit = self.workspaces.read().daily_budget(&head.workspace_id);
        let agent =
            self.agent_of(head).map(|agent| Budget { of: agent.id().clone(), limit: agent.settings.daily_budget_usdc });
        Payers { workspace: Budget { of: head.workspace_id.clone(), limit }, agent }
    }

    pub(super) fn agent_of(&self, head: &RunHead) -> Option<std::sync::Arc<crate::Agent>> {
        self.agents.read().with_id(head.agent_id.as_ref()?)
    }
}

fn panicked() -> Outcome {
    let message = "The server failed while running the flow. Its log says why.".into();
    Outcome {
        status: RunStatus::Error,
        result: Value::Null,
        error: Some(RunError { node_id: None, code: "internal".into(), message }),
        outputs: Value::Null,
        cost: Usdc::ZERO,
        fatal_effects: Vec::new(),
    }
}
