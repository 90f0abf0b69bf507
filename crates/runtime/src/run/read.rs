//! Reading runs, and waiting for them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use hawker_flow::RunStatus;
use hawker_store::{RunFilter, RunId, RunSummary, StoredRun, WorkspaceId};

use super::live::{Live, Phase};
use super::{RecordedStep, RunDetail, RunListing, RunObject, history};
use crate::{Error, Result, Runtime};

/// How often to look at an unfinished run that this process does not hold.
const POLL: Duration = Duration::from_millis(100);

pub enum Event {
    Step(RecordedStep),
    End(Result<RunObject>),
}

impl Runtime {
    /// Newest first.
    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<RunListing>> {
        Ok(self.store.runs(filter).await?.into_iter().map(|summary| self.listing(summary)).collect())
    }

    pub async fn run(&self, workspace: &WorkspaceId, id: &RunId) -> Result<RunDetail> {
        let live = self.runs.find(id);
        self.detail(self.owned_run(workspace, id).await?, live)
    }

    /// Reads a run by the ticket that its caller was given.
    pub async fn run_by_ticket(&self, ticket: &str, reader: Option<&WorkspaceId>) -> Result<RunObject> {
        let signed = ticket.split_once('.').filter(|(id, token)| self.vault.accepts_token(id, token));
        let stored = self.stored_run(&signed.ok_or_else(unknown_run)?.0.into()).await?;
        let is_owner = reader == Some(&stored.summary.head.workspace_id);
        let object = RunObject::from(self.detail(stored, None)?);
        Ok(if is_owner { object } else { object.for_stranger() })
    }

    pub(super) fn ticket(&self, id: &RunId) -> String {
        format!("{id}.{}", self.vault.token(id.as_str()))
    }

    /// Every step so far, then each new one, then the end.
    pub async fn events(self: &Arc<Self>, workspace: &WorkspaceId, id: RunId) -> Result<BoxStream<'static, Event>> {
        let live = self.runs.find(&id);
        let stored = self.owned_run(workspace, &id).await?;
        let steps = match live.clone() {
            Some(live) => live_steps(live),
            None => stream::iter(self.detail(stored, None)?.steps).boxed(),
        };
        let runtime = self.clone();
        let end = async move { Event::End(runtime.wait_for_end(&id, live).await) };
        Ok(steps.map(Event::Step).chain(stream::once(end)).boxed())
    }

    pub(super) async fn wait_for_end(&self, id: &RunId, mut live: Option<Arc<Live>>) -> Result<RunObject> {
        loop {
            if let Some(live) = live.take().or_else(|| self.runs.find(id)) {
                match live.wait_for(|phase| !matches!(phase, Phase::Running)).await {
                    Phase::Ended(object) => return Ok(object),
                    Phase::Stalled => return Err(stalled(id)),
                    Phase::Running | Phase::Released => {}
                }
            }
            let stored = self.stored_run(id).await?;
            if stored.summary.status != RunStatus::Running {
                return Ok(self.detail(stored, None)?.into());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub(super) async fn owned_run(&self, workspace: &WorkspaceId, id: &RunId) -> Result<StoredRun> {
        let stored = self.stored_run(id).await?;
        if stored.summary.head.workspace_id == *workspace { Ok(stored) } else { Err(unknown_run()) }
    }

    pub(super) async fn stored_run(&self, id: &RunId) -> Result<StoredRun> {
        self.store.run(id).await?.ok_or_else(unknown_run)
    }

    fn detail(&self, stored: StoredRun, live: Option<Arc<Live>>) -> Result<RunDetail> {
        let StoredRun { summary, input, result, steps, .. } = stored;
        let steps = match steps {
            Some(text) => history::decode(&text, &input, &result).map_err(Error::internal)?,
            None => live.map(|live| live.history.borrow().steps()).unwrap_or_default(),
        };
        Ok(RunDetail { listing: self.listing(summary), outputs: history::outputs(&steps), input, result, steps })
    }

    fn listing(&self, summary: RunSummary) -> RunListing {
        let slug = self.agent_of(&summary.head).map(|agent| agent.slug().into());
        RunListing::new(summary, slug)
    }
}

fn live_steps(live: Arc<Live>) -> BoxStream<'static, RecordedStep> {
    let next = |(live, seen): (Arc<Live>, usize)| async move {
        let mut history = live.history.subscribe();
        tokio::select! {
            () = async { drop(history.wait_for(|history| history.events.len() > seen).await) } => {}
            _ = live.wait_for(|phase| matches!(phase, Phase::Ended(_) | Phase::Released)) => {}
        }
        let step = live.history.borrow().events.get(seen).cloned()?;
        Some((step, (live, seen + 1)))
    };
    stream::unfold((live, 0), next).boxed()
}

fn unknown_run() -> Error {
    Error::not_found("There is no such run.")
}

fn stalled(id: &RunId) -> Error {
    let message = "The run was accepted, and waits for the server's database. It will go on by itself: \
        ask again with the same Idempotency-Key, since a new request would start a second run.";
    Error::unavailable("run_stalled", message).with_details(serde_json::json!({ "runId": id }))
}
