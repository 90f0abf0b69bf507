//! The `launch` block of a flow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Usdc;

/// How a flow is launched as an agent. A setting that is left out has its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Launch {
    /// The agent's name in URLs. The default is the flow's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = "^[a-z0-9][a-z0-9-]{0,62}$"))]
    pub slug: Option<String>,
    /// In `preview` every call is a free dry run. The default is `live`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Whether anyone may call the agent and find it in the catalog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public: Option<bool>,
    /// The most that the agent's runs may spend in a UTC day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_budget_usdc: Option<Usdc>,
    /// How webhook deliveries are signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook: Option<WebhookSettings>,
}

impl Launch {
    /// These settings, with the gaps filled from `base`.
    pub fn over(self, base: Self) -> Self {
        Self {
            slug: self.slug.or(base.slug),
            mode: self.mode.or(base.mode),
            public: self.public.or(base.public),
            daily_budget_usdc: self.daily_budget_usdc.or(base.daily_budget_usdc),
            webhook: self.webhook.or(base.webhook),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Live,
    Preview,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WebhookSettings {
    #[serde(default)]
    pub scheme: WebhookScheme,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WebhookScheme {
    /// An HMAC of the timestamp and the body, in the `x-suede-webhook-*` headers.
    #[default]
    Suede,
}
