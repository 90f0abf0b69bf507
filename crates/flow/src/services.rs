//! The models and upstreams in the operator's settings. A program holds only their names, so it loads without them.

use std::collections::{BTreeMap, BTreeSet};

use secrecy::SecretString;
use url::Url;

use crate::check::did_you_mean;
use crate::contract::excerpt;
use crate::{Failure, Program, Usdc};

#[derive(Clone, Debug, Default)]
pub struct Services {
    pub models: BTreeMap<String, Model>,
    pub upstreams: BTreeMap<String, Url>,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub api: ModelApi,
    pub base_url: Url,
    /// What the provider calls it.
    pub model: String,
    /// The error says why a key that the settings promise is not there.
    pub key: Result<Option<SecretString>, String>,
    /// The prices of a million tokens.
    pub input_price: Usdc,
    pub output_price: Usdc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelApi {
    OpenAi,
    Anthropic,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// What a node asks of the settings.
pub(crate) enum ServiceNeed {
    /// With the most tokens that one attempt reserves.
    Model(Option<String>, Tokens),
    Upstream(String),
}

impl Model {
    /// Rounded up, so that no call to a priced model is free.
    pub(crate) fn cost(&self, tokens: Tokens) -> Usdc {
        let part = |count: u64, price: Usdc| u128::from(count) * u128::from(price.millionths());
        let total = part(tokens.input, self.input_price) + part(tokens.output, self.output_price);
        Usdc::from_millionths(total.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
    }
}

impl Services {
    pub(crate) fn model(&self, name: Option<&str>) -> Result<&Model, Failure> {
        let choice = |name| did_you_mean(name, self.models.keys().map(String::as_str));
        let mut all = self.models.values();
        let found = name.map_or_else(|| all.next().filter(|_| self.models.len() == 1), |name| self.models.get(name));
        let message = || match (name, self.models.is_empty()) {
            (None, true) => "no model is set up; add `[models.NAME]` to hawker.toml".to_owned(),
            (None, false) => format!("several models are set up, so the node needs `model`; {}", choice("")),
            (Some(name), true) => format!("no model is set up; add `[models.{}]` to hawker.toml", excerpt(name)),
            (Some(name), false) => format!("hawker.toml has no `[models.{}]`; {}", excerpt(name), choice(name)),
        };
        found.ok_or_else(|| Failure::new("model_missing", message()))
    }

    pub(crate) fn upstream(&self, name: &str) -> Result<&Url, Failure> {
        self.upstreams.get(name).ok_or_else(|| {
            let table = format!("`[upstreams.{}]`", excerpt(name));
            let message = format!("hawker.toml has no {table}, or this flow is not in the `default` workspace");
            Failure::new("upstream_missing", message)
        })
    }

    /// A node whose model is missing fails before it spends.
    pub(crate) fn cost(&self, name: Option<&str>, tokens: Tokens) -> Usdc {
        self.model(name).map_or(Usdc::ZERO, |model| model.cost(tokens))
    }

    /// Why nodes of the program would fail outside a dry run.
    pub fn warnings(&self, program: &Program) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let nodes = program.flows.iter().flat_map(|flow| &flow.nodes);
        let warnings = nodes.filter_map(|node| {
            let failure = match node.needs.service.as_ref()? {
                ServiceNeed::Model(name, _) => self.model(name.as_deref()).err()?,
                ServiceNeed::Upstream(name) => self.upstream(name).err()?,
            };
            let warning = format!("node `{}` works only in a dry run: {}", node.id, failure.message);
            seen.insert(failure.message).then_some(warning)
        });
        warnings.collect()
    }
}
