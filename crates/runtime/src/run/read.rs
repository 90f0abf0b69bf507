//! Reading runs, and waiting for them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use hawker_flow::RunStatus;
use hawker_store::{RunFilter, RunId, RunOrigin, RunSummary, StoredRun, WorkspaceId};
use hawker_x402::Version;

use super::live::{Live, Phase};
use super::{RecordedStep, RunDetail, RunListing, RunObject, history};
use crate::{Error, Result, Runtime};

/// How often to look at an unfinished run that this process does not hold.
pub(super) const POLL: Duration = Duration::from_millis(100);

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
        self.owned_run(workspace, id).await?;
        self.detail(id, live).await
    }

    /// Reads a run by the ticket that its caller was given.
    pub async fn run_by_ticket(&self, ticket: &str, reader: Option<&WorkspaceId>) -> Result<RunObject> {
        let id = self.subject_of(ticket).ok_or_else(unknown_run)?.into();
        match reader {
            Some(reader) if self.summary(&id).await?.head.workspace_id == *reader => {
                Ok(self.detail(&id, None).await?.into())
            }
            _ => Ok(self.as_far_as_paid(self.without_outputs(&id).await?, Version::V2).await?.for_stranger()),
        }
    }

    pub(super) fn ticket(&self, id: impl std::fmt::Display) -> String {
        format!("{id}.{}", self.vault.token(&id.to_string()))
    }

    /// The id in a ticket that this server handed out.
    pub(super) fn subject_of<'a>(&self, ticket: &'a str) -> Option<&'a str> {
        ticket.split_once('.').filter(|(id, token)| self.vault.accepts_token(id, token)).map(|(id, _)| id)
    }

    /// Every step so far, then each new one, then the end.
    pub async fn events(self: &Arc<Self>, workspace: &WorkspaceId, id: RunId) -> Result<BoxStream<'static, Event>> {
        let live = self.runs.find(&id);
        let status = self.owned_run(workspace, &id).await?.status;
        if live.is_some() || status != RunStatus::Running {
            return self.events_of(id, live).await;
        }
        let runtime = self.clone();
        let once_recovered = async move {
            let events = async { runtime.events_of(id.clone(), runtime.wait_for_recovery(&id).await?).await };
            events.await.unwrap_or_else(|error| stream::iter([Event::End(Err(error))]).boxed())
        };
        Ok(stream::once(once_recovered).flatten().boxed())
    }

    async fn events_of(self: &Arc<Self>, id: RunId, live: Option<Arc<Live>>) -> Result<BoxStream<'static, Event>> {
        let (steps, ended) = match live.clone() {
            Some(live) => (live_steps(live), None),
            None => {
                let mut detail = self.detail(&id, None).await?;
                let steps = stream::iter(std::mem::take(&mut detail.steps)).boxed();
                (steps, Some(RunObject::from(detail)).filter(|run| run.status != RunStatus::Running))
            }
        };
        let runtime = self.clone();
        let end = async move {
            Event::End(match ended {
                Some(run) => Ok(run),
                None => runtime.wait_for_end(&id, live, true).await,
            })
        };
        Ok(steps.map(Event::Step).chain(stream::once(end)).boxed())
    }

    /// The `outputs` come from the steps, so they are read back only if they are wanted.
    pub(super) async fn wait_for_end(
        &self,
        id: &RunId,
        mut live: Option<Arc<Live>>,
        with_outputs: bool,
    ) -> Result<RunObject> {
        loop {
            if let Some(live) = live.take().or_else(|| self.runs.find(id)) {
                match live.wait_for(|phase| !matches!(phase, Phase::Running)).await {
                    Phase::Ended(object) => return Ok(object),
                    Phase::Stalled => return Err(goes_on_later(id, "run_stalled", "the server's database")),
                    Phase::Running | Phase::Released => {}
                }
            }
            let run = if with_outputs { self.detail(id, None).await?.into() } else { self.without_outputs(id).await? };
            if run.status != RunStatus::Running {
                return Ok(run);
            }
            live = self.wait_for_recovery(id).await?;
        }
    }

    /// Waits until this process holds the run, or it has ended.
    async fn wait_for_recovery(&self, id: &RunId) -> Result<Option<Arc<Live>>> {
        loop {
            let live = self.runs.find(id);
            if live.is_some() || self.store.progress(id).await?.is_none() {
                return Ok(live);
            }
            if self.runs.tasks.is_closed() {
                return Err(goes_on_later(id, "shutting_down", "the server to start again"));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub(super) async fn owned_run(&self, workspace: &WorkspaceId, id: &RunId) -> Result<RunSummary> {
        Some(self.summary(id).await?).filter(|run| run.head.workspace_id == *workspace).ok_or_else(unknown_run)
    }

    async fn summary(&self, id: &RunId) -> Result<RunSummary> {
        self.store.run_summary(id).await?.ok_or_else(unknown_run)
    }

    pub(super) async fn origin(&self, id: &RunId) -> Result<RunOrigin> {
        self.store.run_origin(id).await?.ok_or_else(unknown_run)
    }

    pub(super) async fn without_outputs(&self, id: &RunId) -> Result<RunObject> {
        let (summary, result) = self.store.run_result(id).await?.ok_or_else(unknown_run)?;
        let RunSummary { head, status, cost: total_cost_usdc, error, .. } = summary;
        Ok(RunObject {
            run_id: head.id,
            status,
            result,
            error,
            total_cost_usdc,
            dry_run: head.dry_run,
            outputs: None,
            payment: None,
        })
    }

    async fn detail(&self, id: &RunId, live: Option<Arc<Live>>) -> Result<RunDetail> {
        let StoredRun { summary, input, result, steps } = self.store.run(id).await?.ok_or_else(unknown_run)?;
        let listing = self.listing(summary);
        let decode = move || {
            let steps = match steps {
                Some(text) => history::decode(&text, &input, &result).map_err(Error::internal)?,
                None => live.map(|live| live.history.borrow().steps()).unwrap_or_default(),
            };
            Ok(RunDetail { listing, outputs: history::outputs(&steps), input, result, steps })
        };
        tokio::task::spawn_blocking(decode).await.map_err(Error::internal)?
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

fn goes_on_later(id: &RunId, code: &'static str, awaited: &str) -> Error {
    let message = format!(
        "The run was accepted, and waits for {awaited}. It will go on by itself: \
        ask again with the same Idempotency-Key, since a new request would start a second run."
    );
    Error::unavailable(code, message).with_details(serde_json::json!({ "runId": id }))
}
