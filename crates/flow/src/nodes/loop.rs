use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use hawker_expr::{JsonTemplate, Scope, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Action, Declaration, NodeExample, Port, RESULT, Task, optional};
use crate::Failure;
use crate::check::{Finding, NodeCheck, Secrets};
use crate::engine::{NodeRun, NodeScope, Severity, Stop};
use crate::program::FlowRef;
use crate::secret::masked;

const ERRORS: &str = "errors";
const ITEM: &str = "item";

/// Runs another flow once for each item of a list.
///
/// Every item is tried, and one that fails does not stop the others or fail the node. Only what ends the whole run,
/// such as the cost ceiling, ends a loop early, and the message then says how many iterations completed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Loop {
    /// The flow to run. It needs an `input` node.
    #[schemars(extend("format" = "flow-id"))]
    flow_id: String,
    /// A dotted path to the list within `in`. Blank means `in` itself.
    #[serde(default)]
    items_path: String,
    /// How many items run at once.
    #[serde(default = "default_concurrency")]
    #[schemars(range(min = 1, max = 32))]
    concurrency: usize,
    /// A longer list fails the node with `too_many_items`; nothing is cut off.
    #[serde(default = "default_max_iterations")]
    #[schemars(range(min = 1, max = 10_000))]
    max_iterations: usize,
    /// The child's input, in place of the item. It may also use `item` and `index`.
    #[schemars(extend("format" = "json-template"))]
    input: Option<Json>,
    /// What to keep of each child: its whole outputs record, or only its result.
    #[serde(default)]
    collect: Collect,
}

fn default_concurrency() -> usize {
    2
}

fn default_max_iterations() -> usize {
    50
}

#[derive(Clone, Copy, Default, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Collect {
    #[default]
    Outputs,
    Result,
}

impl Declaration for Loop {
    const TYPE: &str = "loop";
    const PORTS: &[Port] = &[
        Port { name: RESULT, description: "What was kept of each child, in item order; null for one that failed." },
        Port { name: ERRORS, description: "`{index, error}` for each child that failed, in item order." },
    ];
    const EXAMPLES: &[NodeExample] = &[
        NodeExample {
            title: "Double each price, with a flow that doubles a number",
            params: "flowId: double\nitemsPath: lines\ninput: '{{item.price}}'\ncollect: result",
            input: r#"{"lines": [{"price": 4}, {"price": 10}]}"#,
            outputs: r#"{"result": [8, 20], "errors": []}"#,
        },
        NodeExample {
            title: "Keep the outputs of every node of the child",
            params: "flowId: double",
            input: "[1]",
            outputs: r#"{"result": [{"start": {"result": 1}, "twice": {"result": 2}, "end": {"result": 2}}], "errors": []}"#,
        },
    ];

    fn compile(self, check: &mut NodeCheck) -> Option<Action> {
        let Self { flow_id, items_path, concurrency, max_iterations, input, collect } = self;
        let child = check.child_flow("/flowId", &flow_id, max_iterations as u64);
        if let Err(error) = Value::Null.at_path(&items_path) {
            check.problem("/itemsPath", Finding::of_expression(error));
        }
        let input = optional(input, |input| {
            check.with_variable(ITEM, |check| check.json_template("/input", &input, Secrets::Refused))
        });
        let each = Each { child: child?, items_path, concurrency, max_iterations, input: input?, collect };
        Some(Action::Task(Box::new(each)))
    }
}

struct Each {
    child: FlowRef,
    items_path: String,
    concurrency: usize,
    max_iterations: usize,
    input: Option<JsonTemplate>,
    collect: Collect,
}

impl Task for Each {
    fn run<'a>(&'a self, node: &'a NodeRun<'a>) -> BoxFuture<'a, Result<Value, Stop>> {
        Box::pin(async move { self.run_all(node, self.items(&node.scope.input())?).await })
    }
}

impl Each {
    fn items<'v>(&self, input: &'v Value) -> Result<&'v [Value], Failure> {
        let found = input.at_path(&self.items_path)?;
        let Some(items) = found.and_then(Value::as_array) else {
            let (path, kind) = (self.items_path.trim(), found.map_or("nothing", Value::type_name));
            let dot = if path.is_empty() { "" } else { "." };
            let message = format!("expected a list at `in{dot}{path}`, found {kind}; point `itemsPath` at the list");
            return Err(Failure::new("not_a_list", message));
        };
        if items.len() > self.max_iterations {
            let (count, most) = (items.len(), self.max_iterations);
            let message = format!("the list has {count} items, but `maxIterations` is {most}; it can be up to 10,000");
            return Err(Failure::new("too_many_items", message));
        }
        Ok(items)
    }

    async fn run_all(&self, node: &NodeRun<'_>, items: &[Value]) -> Result<Value, Stop> {
        let mut holding = node.holding();
        holding.add(size_of_val(items))?;
        let (mut results, mut errors) = (vec![Value::Null; items.len()], Vec::new());
        let (mut completed, mut stopped) = (0, None);
        let mut unstarted = items.iter().enumerate();
        let mut running = FuturesUnordered::new();
        // A list of mocks answers the items in their order.
        let concurrency = if node.is_mocked() { 1 } else { self.concurrency };
        loop {
            let room = if stopped.is_none() { concurrency - running.len() } else { 0 };
            for (index, item) in unstarted.by_ref().take(room) {
                running.push(async move { (index, self.run_one(node, index, item).await) });
            }
            let Some((index, ended)) = running.next().await else { break };
            let kept = match ended {
                Ok(value) => holding.add(value.size()).map(|()| results[index] = value),
                Err(stop) if stop.severity == Severity::Failed => {
                    holding.add(stop.message.len()).map(|()| errors.push((index, stop.blame())))
                }
                Err(stop) => Err(stop),
            };
            match kept {
                Ok(()) => completed += 1,
                Err(stop) => stop.merge_into(&mut stopped),
            }
        }
        if let Some(stop) = stopped {
            let message = format!("{}; {completed} of {} iterations completed", stop.blame(), items.len());
            return Err(Stop { message, ..stop });
        }
        errors.sort_unstable();
        let entry = |(index, error): (usize, String)| Value::object([("index", index.into()), ("error", error.into())]);
        Ok(Value::object([(RESULT, results.into()), (ERRORS, Value::array(errors.into_iter().map(entry)))]))
    }

    async fn run_one(&self, node: &NodeRun<'_>, index: usize, item: &Value) -> Result<Value, Stop> {
        node.pause().await?;
        let mut holding = node.holding();
        let input = match &self.input {
            Some(template) => {
                let scope = ItemScope { node: &node.scope, index, item };
                let input = template.fill(&scope, &masked).map_err(|error| node.refuse_child(error.into()))?;
                holding.add(input.size())?;
                input
            }
            None => item.clone(),
        };
        let ended = node.run_child(self.child, input, Some(index)).await;
        ended.result.map(|result| match self.collect {
            Collect::Outputs => ended.outputs,
            Collect::Result => result,
        })
    }
}

struct ItemScope<'a> {
    node: &'a NodeScope<'a>,
    index: usize,
    item: &'a Value,
}

impl Scope for ItemScope<'_> {
    fn get(&self, name: &str) -> Value {
        match name {
            ITEM => self.item.clone(),
            "index" => self.index.into(),
            _ => self.node.get(name),
        }
    }
}
