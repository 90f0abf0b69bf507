//! A flow's requests, passed to the outbound guard.

use hawker_egress::{Allowlist, Client, Progress, Request};
use hawker_flow::{Delivery, Failure, HttpReply, HttpRequest};
use hawker_store::WorkspaceId;

pub(crate) struct Network {
    with_exceptions: Client,
    strict: Client,
}

impl Network {
    pub fn new(exceptions: &Allowlist) -> Self {
        let setting = "HAWKER_EGRESS_ALLOW";
        Self {
            with_exceptions: Client::guarded(exceptions.clone(), setting),
            strict: Client::guarded(Allowlist::default(), "HAWKER_EGRESS_ALLOW (default workspace only)"),
        }
    }

    pub async fn send(&self, workspace: &WorkspaceId, request: HttpRequest) -> Result<HttpReply, Failure> {
        let client = if workspace.is_default() { &self.with_exceptions } else { &self.strict };
        let HttpRequest { method, url, headers, body, body_holds_secret, timeout } = request;
        let request = Request { headers, body, body_holds_secret, timeout, ..Request::new(method, url) };
        let reply = client.send(request).await.map_err(failure)?;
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
