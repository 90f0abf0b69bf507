use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Declaration, NodeExample, Port, RESULT, Trigger};
use crate::TriggerKind;
use crate::check::NodeCheck;

/// Starts a run with a signed delivery from another service.
///
/// A flow has at most one. The signing secret is made when the flow is launched, and is no part of the node.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Webhook {
    /// A remark for readers of the flow, such as who sends the deliveries.
    #[serde(rename = "note")]
    _note: Option<String>,
}

impl Declaration for Webhook {
    const TYPE: &str = "webhook";
    const TRIGGER: bool = true;
    const PORTS: &[Port] =
        &[Port { name: RESULT, description: "The posted JSON; `{body: value}` if it is not an object." }];
    const EXAMPLES: &[NodeExample] = &[NodeExample {
        title: "A list is wrapped",
        params: "note: The warehouse posts the ids of shipped orders.",
        input: "[17, 18]",
        outputs: r#"{"result": {"body": [17, 18]}}"#,
    }];

    fn compile(self, _: &mut NodeCheck) -> Option<Action> {
        Some(Action::Trigger(Trigger { kind: TriggerKind::Webhook, contract: None, example: None }))
    }
}
