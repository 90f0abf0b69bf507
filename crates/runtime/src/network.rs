//! A flow's requests, passed to the outbound guard.

use hawker_egress::{Allowlist, Client, Progress, Request};
use hawker_flow::{Delivery, Failure, HttpReply, HttpRequest, Services};
use hawker_store::WorkspaceId;

use crate::Config;

pub(crate) struct Network {
    with_exceptions: Client,
    strict: Client,
    trusted: Client,
    services: Services,
    without_upstreams: Services,
}

impl Network {
    pub fn new(config: &Config) -> Self {
        let setting = "HAWKER_EGRESS_ALLOW";
        Self {
            with_exceptions: Client::guarded(config.egress_allow.clone(), setting),
            strict: Client::guarded(Allowlist::default(), "HAWKER_EGRESS_ALLOW (default workspace only)"),
            trusted: Client::trusted(),
            services: config.services.clone(),
            without_upstreams: Services { models: config.services.models.clone(), ..Services::default() },
        }
    }

    pub fn services(&self, workspace: &WorkspaceId) -> &Services {
        if workspace.is_default() { &self.services } else { &self.without_upstreams }
    }

    /// A redirect would take the trust to an address that the operator never named.
    pub async fn send_trusted(&self, request: HttpRequest) -> Result<HttpReply, Failure> {
        let HttpRequest { method, url, headers, body, timeout, .. } = request;
        let request = Request { headers, body, timeout, follow_redirects: false, ..Request::new(method, url) };
        let reply = self.trusted.send(request).await.map_err(failure)?;
        Ok(HttpReply { status: reply.status, headers: reply.headers, body: reply.body })
    }

    pub async fn send(&self, workspace: &WorkspaceId, request: HttpRequest) -> Result<HttpReply, Failure> {
        let client = if workspace.is_default() { &self.with_exceptions } else { &self.strict };
        let HttpRequest { method, url, headers, body, body_holds_secret, follow_redirects, timeout, awaits } = request;
        let request =
            Request { headers, body, body_holds_secret, follow_redirects, timeout, ..Request::new(method, url) };
        let reply = client.open(request).await.map_err(failure)?;
        let reply = if awaits.is_some() { reply.answer(awaits.as_ref()).await } else { reply.finish().await };
        let reply = reply.map_err(failure)?;
        Ok(HttpReply { status: reply.status, headers: reply.headers, body: reply.body })
    }
}

fn failure(error: hawker_egress::Error) -> Failure {
    Failure::new(error.code(), error.to_string()).with_delivery(match error.progress() {
        Progress::Refused => Delivery::Refused,
        Progress::NotSent => Delivery::NotSent,
        Progress::Answered => Delivery::Answered,
        Progress::Unknown => Delivery::Unknown,
    })
}
