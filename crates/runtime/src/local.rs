//! Running a flow with no server and no stored state.

use futures_util::future::{BoxFuture, ready};
use hawker_expr::Value;
use hawker_flow::{
    Ending, Failure, Host, HttpReply, HttpRequest, Intent, Market, OverBudget, Program, RunRequest, Services, Step,
};
use hawker_store::{RunId, WorkspaceId};
use tokio_util::sync::CancellationToken;

use crate::buying::LocalMarket;
use crate::network::Network;
use crate::{Config, RunObject};

pub async fn run_locally(
    config: &Config,
    program: &Program,
    trigger: &str,
    input: Value,
    dry_run: bool,
    cancel: CancellationToken,
    observe: &(dyn Fn(Step) + Send + Sync),
) -> RunObject {
    let id = RunId::generate();
    // With no history, the whole of the day's budget is left.
    let budget = program.launch().and_then(|launch| launch.daily_budget_usdc).unwrap_or(config.agent_daily_budget);
    let request = RunRequest {
        id: id.to_string(),
        started_at: config.clock.now(),
        trigger: trigger.into(),
        input,
        event: None,
        dry_run,
        ceiling: config.run_cost_ceiling.min(budget),
        timeout: program.timeout(),
        secrets: config.secrets.clone(),
        journal: Vec::new(),
        cancel,
        payer: None,
    };
    let host = LocalHost { network: Network::new(config), market: LocalMarket::new(config, program.id()), observe };
    RunObject::of(id, dry_run, &hawker_flow::run(program, request, &host).await)
}

struct LocalHost<'a> {
    network: Network,
    market: LocalMarket<'a>,
    observe: &'a (dyn Fn(Step) + Send + Sync),
}

impl Host for LocalHost<'_> {
    fn begin<'a>(&'a self, _: &'a Intent) -> BoxFuture<'a, Result<(), OverBudget>> {
        Box::pin(ready(Ok(())))
    }

    fn finish<'a>(&'a self, _: &'a Intent, _: &'a Ending) -> BoxFuture<'a, ()> {
        Box::pin(ready(()))
    }

    fn send(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpReply, Failure>> {
        Box::pin(async { self.network.send(&WorkspaceId::default(), request).await })
    }

    fn services(&self) -> &Services {
        self.network.services(&WorkspaceId::default())
    }

    fn send_trusted(&self, request: HttpRequest) -> BoxFuture<'_, Result<HttpReply, Failure>> {
        Box::pin(self.network.send_trusted(request))
    }

    fn market(&self) -> Option<&dyn Market> {
        Some(&self.market)
    }

    fn observe(&self, step: Step) {
        (self.observe)(step);
    }
}
