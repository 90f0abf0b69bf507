//! The one way in. Every protocol starts a launched agent through [`Runtime::call`].

use std::sync::Arc;

use hawker_expr::Value;
use hawker_flow::{Mode, Program, TriggerKind};
use hawker_store::{Claim, ListingId, RunHead, RunId, WorkspaceId, digest};
use http::StatusCode;
use jiff::SignedDuration;

use crate::agent::unknown_agent;
use crate::run::{Plan, Started};
use crate::{Agent, Error, Result, Runtime, webhook};

const KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
const MAX_KEY_LENGTH: usize = 255;
/// Anonymous callers share one scope, so a key that can be guessed would hand over someone else's result.
const MIN_ANONYMOUS_KEY_LENGTH: usize = 22;

#[derive(Clone, Debug)]
pub enum Caller {
    Anonymous,
    Workspace(WorkspaceId),
    /// Proved by this signature.
    WebhookSender(String),
    /// An agent that calls through the registry.
    Registered(ListingId),
}

impl Caller {
    pub fn workspace(&self) -> Option<&WorkspaceId> {
        match self {
            Self::Workspace(workspace) => Some(workspace),
            _ => None,
        }
    }

    fn scope(&self) -> String {
        match self {
            Self::Anonymous => "anonymous".into(),
            Self::Workspace(workspace) => workspace.to_string(),
            Self::WebhookSender(_) => "webhook".into(),
            Self::Registered(agent) => format!("agent:{agent}"),
        }
    }
}

pub struct Call {
    pub agent: Arc<Agent>,
    pub caller: Caller,
    pub input: Value,
    pub dry_run: bool,
    pub idempotency_key: Option<String>,
    /// The caller will not wait, so the run must be on disk before it is told of it.
    pub detached: bool,
}

impl Runtime {
    /// Starts a run, or finds the one that this call repeats.
    pub async fn call(self: &Arc<Self>, call: Call) -> Result<Started> {
        let Call { agent, caller, .. } = &call;
        let is_owner = caller.workspace() == Some(agent.workspace());
        let is_sender = matches!(caller, Caller::WebhookSender(_));
        if !(is_owner || is_sender || agent.settings.public) {
            return Err(unknown_agent());
        }
        let for_caller = |started: Started| if is_owner { started } else { started.for_stranger() };
        let claims = self.claims(&call)?;
        if let Some(earlier) = self.repeated(&claims).await? {
            return Ok(for_caller(earlier));
        }
        let program = self.program(agent).await?;
        let trigger = program.trigger(if is_sender { TriggerKind::Webhook } else { TriggerKind::Input });
        let trigger =
            trigger.ok_or_else(|| Error::not_found("This agent has no `input` node, so it cannot be called."))?;
        let preview = agent.settings.mode == Mode::Preview;
        if call.dry_run && !(is_owner || preview) {
            let message = "Only its owner may dry-run a live agent. Leave out `dryRun`.";
            return Err(Error::new(StatusCode::FORBIDDEN, "dry_run_forbidden", message));
        }
        check_input(&program, trigger, &call.input)?;
        let head = RunHead {
            id: RunId::generate(),
            workspace_id: agent.workspace().clone(),
            agent_id: Some(agent.id().clone()),
            version: Some(agent.version()),
            flow_id: agent.flow_id().into(),
            program: agent.record.program.clone(),
            trigger: trigger.into(),
            dry_run: call.dry_run || preview,
            started_at: self.now(),
        };
        self.begin(Plan { head, program, input: call.input }, claims, call.detached).await.map(for_caller)
    }

    fn claims(&self, call: &Call) -> Result<Vec<Claim>> {
        let (agent, mut claims) = (call.agent.id().as_str(), Vec::new());
        if call.idempotency_key.is_none() && !matches!(call.caller, Caller::WebhookSender(_)) {
            return Ok(claims);
        }
        let input_hash = input_hash(&call.input, call.dry_run);
        if let Caller::WebhookSender(signature) = &call.caller {
            // By then its timestamp is stale, even one that was ahead of our clock.
            let expires_at = self.now() + webhook::TOLERANCE * 3;
            let digest = digest(format!("{agent}\nsignature\n{signature}"));
            claims.push(Claim { digest, input_hash: input_hash.clone(), expires_at });
        }
        if let Some(key) = &call.idempotency_key {
            claims.push(self.key_claim(agent, &call.caller, key, input_hash)?);
        }
        Ok(claims)
    }

    pub(crate) fn key_claim(&self, target: &str, caller: &Caller, key: &str, input_hash: String) -> Result<Claim> {
        let shortest = if matches!(caller, Caller::Anonymous) { MIN_ANONYMOUS_KEY_LENGTH } else { 1 };
        if !(shortest..=MAX_KEY_LENGTH).contains(&key.chars().count()) {
            let message =
                format!("Idempotency-Key must have {shortest} to {MAX_KEY_LENGTH} characters. A UUID will do.");
            return Err(Error::new(StatusCode::BAD_REQUEST, "bad_idempotency_key", message));
        }
        let digest = digest(format!("{target}\nkey\n{}\n{key}", caller.scope()));
        Ok(Claim { digest, input_hash, expires_at: self.now() + KEY_LIFETIME })
    }
}

pub(crate) fn check_input(program: &Program, trigger: &str, input: &Value) -> Result<()> {
    program.check_input(trigger, input).map_err(|violations| {
        let first = violations.first().map_or(String::new(), |first| match first.path.as_str() {
            "" => first.message.clone(),
            path => format!("at {path}, {}", first.message),
        });
        let message = format!("The input does not fit the agent's schema: {first}");
        Error::new(StatusCode::BAD_REQUEST, "invalid_input", message).with_details(violations)
    })
}

/// The same for inputs that differ only in the order of their keys.
pub(crate) fn input_hash(input: &Value, dry_run: bool) -> String {
    let mut input = input.to_serde();
    input.sort_all_objects();
    digest(format!("{dry_run}\n{input}"))
}
