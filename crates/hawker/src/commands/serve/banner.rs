//! What `serve` says about the agents that are live.

use console::style;
use hawker_expr::Value;
use hawker_flow::{Mode, TriggerKind};
use hawker_runtime::{ADMIN_KEY_FILE, Launched};
use secrecy::ExposeSecret;
use serde_json::{Value as Json, json};

use crate::print::{self, quoted};
use crate::settings::Settings;

pub struct Banner<'a> {
    pub local_url: &'a str,
    pub public_url: String,
    pub settings: &'a Settings,
}

impl Banner<'_> {
    pub fn start(&self, live: &[Launched]) -> String {
        let mut parts = vec![format!("Listening on {}", style(self.local_url).cyan().bold())];
        parts.extend(self.agents(live));
        parts.push(format!("Try it:\n  {}\n", self.curl(live)));
        parts.join("\n\n")
    }

    pub fn reload(&self, live: &[Launched]) -> String {
        let mut parts = vec![style("Reloaded").green().to_string()];
        parts.extend(self.agents(live));
        parts.join("\n\n") + "\n"
    }

    /// A table of their routes, then each new webhook secret.
    fn agents(&self, live: &[Launched]) -> Vec<String> {
        if live.is_empty() {
            return vec!["No flow file with a `launch` block was given. `hawker launch FILE` launches a flow.".into()];
        }
        let rows = live.iter().flat_map(|Launched { agent, program, .. }| {
            program.triggers().map(move |(_, kind)| {
                let (access, route) = match kind {
                    TriggerKind::Input if agent.settings.public => ("public", "run"),
                    TriggerKind::Input => ("private", "run"),
                    TriggerKind::Webhook => ("signed", "webhook"),
                };
                let preview = if agent.settings.mode == Mode::Preview { ", preview" } else { "" };
                let url = format!("{}/api/agents/{}/{route}", self.public_url, agent.slug());
                [agent.slug().to_owned(), agent.version().to_string(), format!("{access}{preview}"), url]
            })
        });
        let secrets = live.iter().filter_map(|Launched { agent, webhook_secret, .. }| {
            let secret = style(webhook_secret.as_ref()?.expose_secret()).yellow();
            Some(format!("The webhook secret of {}, shown only this once:\n  {secret}", agent.slug()))
        });
        std::iter::once(print::table(["AGENT", "VERSION", "ACCESS", "POST TO"], rows)).chain(secrets).collect()
    }

    /// Calls the agent that is surest to answer and to do no harm. The public URL may not be routed yet.
    fn curl(&self, live: &[Launched]) -> String {
        let callable = live.iter().filter_map(|Launched { agent, program, .. }| {
            let input: Json = program.input_example().cloned().unwrap_or_else(|| json!({}));
            program.check_input(program.trigger(TriggerKind::Input)?, &Value::from(&input)).ok()?;
            let drawbacks = (program.has_effects(), program.input_example().is_none(), !agent.settings.public);
            Some((drawbacks, agent, input))
        });
        let Some((_, agent, input)) = callable.min_by_key(|(drawbacks, ..)| *drawbacks) else {
            return format!("curl {}", quoted(format!("{}/health", self.local_url)));
        };
        let key = match &self.settings.admin_key {
            _ if agent.settings.public => String::new(),
            Some(_) => r#" -H "Authorization: Bearer $HAWKER_ADMIN_KEY""#.to_owned(),
            None => {
                let file = self.settings.data.join(ADMIN_KEY_FILE);
                let file = std::path::absolute(&file).unwrap_or(file);
                format!(r#" -H "Authorization: Bearer $(cat {})""#, quoted(file.display()))
            }
        };
        let url = quoted(format!("{}/api/agents/{}/run", self.local_url, agent.slug()));
        format!("curl {url}{key} -H 'Content-Type: application/json' -d {}", quoted(json!({ "input": input })))
    }
}
