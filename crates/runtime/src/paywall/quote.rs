//! What an agent asks for a call.

use std::time::Duration;

use hawker_flow::{Program, TriggerKind};
use hawker_x402::{Terms, Version, header};
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};

use crate::{Agent, Error, Result, Runtime};

const TIME_TO_PAY: Duration = Duration::from_secs(60);
/// These travel in a header, and come back in another.
const MAX_DESCRIPTION_CHARS: usize = 300;
const MAX_SCHEMA_BYTES: usize = 1500;

#[derive(Clone, Debug)]
pub struct Quote {
    pub terms: Terms,
    /// The schema of the request's body.
    body: Value,
}

impl Quote {
    /// x402's `PaymentRequired`.
    pub fn required(&self, version: Version, error: &str) -> Value {
        let mut required = self.terms.required(version, error);
        if version == Version::V2 {
            required["extensions"] = json!({ "bazaar": self.bazaar() });
        }
        required
    }

    /// A 402 has version 2 in a header, and version 1 as its body.
    pub fn over_http(&self, error: &str) -> ((HeaderName, HeaderValue), Value) {
        let header = header::encode(&self.required(Version::V2, error));
        ((header::PAYMENT_REQUIRED, header), self.required(Version::V1, error))
    }

    pub(crate) fn refusal(&self, code: &'static str, message: impl Into<String>) -> Error {
        Error { quote: Some(Box::new(self.clone())), ..Error::new(StatusCode::PAYMENT_REQUIRED, code, message) }
    }

    /// Tells indexers how to call. They check `info` against `schema`.
    fn bazaar(&self) -> Value {
        let input = json!({
            "type": "object",
            "properties": {
                "type": { "type": "string", "const": "http" },
                "method": { "type": "string", "enum": ["POST"] },
                "bodyType": { "type": "string", "enum": ["json"] },
                "body": self.body,
            },
            "required": ["type", "method", "bodyType", "body"],
        });
        json!({
            "info": { "input": { "type": "http", "method": "POST", "bodyType": "json", "body": {} } },
            "schema": {
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                "type": "object",
                "properties": { "input": input },
                "required": ["input"],
            },
        })
    }
}

impl Runtime {
    /// The terms of the agent's `/run`, or of its webhook if it has only that. None if it is free or in preview.
    pub async fn quote(&self, agent: &Agent) -> Result<Option<Quote>> {
        if !agent.is_for_sale() {
            return Ok(None);
        }
        let program = self.program(agent).await?;
        self.quote_of(agent, &program, program.trigger(TriggerKind::Input).is_none()).map(Some)
    }

    pub(crate) fn quote_of(&self, agent: &Agent, program: &Program, for_webhook: bool) -> Result<Quote> {
        let (route, base) = (if for_webhook { "webhook" } else { "run" }, &self.config.registry.public_url);
        let terms = Terms {
            network: self.config.payments.network.clone(),
            pay_to: agent.settings.payout_address.as_deref().unwrap_or_default().parse().map_err(Error::internal)?,
            amount: agent.settings.price_usdc,
            max_timeout_seconds: (program.timeout() + TIME_TO_PAY).as_millis().div_ceil(1000) as u64,
            resource: format!("{}/api/agents/{}/{route}", base.trim_end_matches('/'), agent.slug()),
            description: program.description().unwrap_or(agent.slug()).chars().take(MAX_DESCRIPTION_CHARS).collect(),
        };
        // A reference would point elsewhere once the schema is nested.
        let fits = |text: String| text.len() <= MAX_SCHEMA_BYTES && !text.contains("\"$ref\"");
        let body = match program.input_schema().filter(|schema| !for_webhook && fits(schema.to_string())) {
            Some(schema) => json!({ "type": "object", "properties": { "input": schema } }),
            None => json!({ "type": "object" }),
        };
        Ok(Quote { terms, body })
    }
}
