//! The flow model, its checks and its interpreter.

mod capability;
mod check;
mod contract;
mod engine;
mod file;
mod host;
mod launch;
mod market;
pub mod mcp;
mod money;
mod nodes;
mod outcome;
mod problem;
mod program;
mod schedule;
mod schema;
mod secret;
mod services;
mod source;
mod testing;
#[cfg(test)]
mod tests;
mod worst_case;

pub use capability::{Capabilities, Capability};
pub use check::node_ports;
pub use contract::Violation;
pub use engine::{MAX_STATE_KEYS, RunRequest, media_type, paths_to_reopen, run};
pub use file::{flow_id, is_flow_id, referenced_flows};
pub use host::{Attempt, Ending, Host, HttpReply, HttpRequest, Intent, OverBudget, Secret};
pub use launch::{Launch, Mode, Settle, WebhookEvent, WebhookScheme, WebhookSettings};
pub use market::{HOPS_HEADER, Market, Proof, Quote, Route};
pub use money::{BadAmount, Usdc};
pub use nodes::{NodeExample, NodeType, Port, node_types};
pub use outcome::{Delivery, Failure, Outcome, Refusal, RunError, RunStatus, Step, StepError, StepStatus};
pub use problem::Problem;
pub use program::{Program, TriggerKind};
pub use schedule::Schedule;
pub use schema::flow_schema;
pub use secret::is_secret_name;
pub use services::{Model, ModelApi, Services};
pub use source::{Format, Place, Source};
pub use testing::{Difference, Fault, PastRun, Tests, Verdict, export_test};
