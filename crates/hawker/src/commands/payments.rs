use std::num::NonZeroUsize;

use serde_json::Value as Json;

use crate::api::{Api, Show, items};
use crate::failure::Result;
use crate::print::{self, text, time};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent's payments and totals
    #[arg(long)]
    agent: Option<String>,
    /// From this UTC day, such as 2030-01-31
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// Up to and including this UTC day
    #[arg(long, value_name = "DAY")]
    to: Option<String>,
    /// List only sales, or only purchases
    #[arg(long, value_parser = ["sale", "purchase"])]
    direction: Option<String>,
    /// List only payments in this state, such as paid, unknown or refund_owed
    #[arg(long)]
    state: Option<String>,
    /// List at most this many payments
    #[arg(long, default_value = "20")]
    limit: NonZeroUsize,
    /// Print every payment that matches, as CSV
    #[arg(long, conflicts_with_all = ["json", "limit"])]
    csv: bool,
    #[command(flatten)]
    show: Show,
}

pub async fn run(Args { agent, from, to, direction, state, limit, csv, show }: Args, settings: &Settings) -> Result {
    let api = Api::connect(settings)?;
    let format = csv.then(|| "csv".into());
    let filter =
        [("agent", agent), ("from", from), ("to", to), ("direction", direction), ("state", state), ("format", format)];
    let filter: Vec<_> = filter.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?))).collect();
    if csv {
        let file = api.csv(&["payments"], &filter).await?;
        return print::line(file.strip_suffix('\n').unwrap_or(&file));
    }
    show.reply(&api.list(&["payments"], &filter, limit.get()).await?, describe)
}

fn describe(reply: &Json) -> String {
    let payments = items(&reply["payments"]).iter().map(|payment| {
        let field = |name: &str| text(&payment[name]);
        let reason = payment["reason"].as_str().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let (created, state) = (time(&payment["createdAt"]), field("state") + &reason);
        let other = field(if payment["direction"] == "sale" { "payer" } else { "recipient" });
        [created, field("direction"), agent(payment), field("amountUsdc"), state, other, field("runId")]
    });
    let totals = items(&reply["totals"]).iter().map(|total| {
        let field = |name: &str| text(&total[name]);
        [field("day"), agent(total), field("earnedUsdc"), field("spentUsdc"), field("marginUsdc")]
    });
    let mut parts = vec![match payments.len() {
        0 => "No payments.".into(),
        _ => print::table(["TIME", "KIND", "AGENT", "USDC", "STATE", "WITH", "RUN"], payments),
    }];
    parts.extend((totals.len() > 0).then(|| print::table(["DAY", "AGENT", "EARNED", "SPENT", "MARGIN"], totals)));
    parts.join("\n\n")
}

fn agent(entry: &Json) -> String {
    entry["agent"].as_str().unwrap_or("(drafts)").into()
}
