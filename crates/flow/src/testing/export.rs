//! Writes a test from a real run, by running the flow again with that run's steps as the answers.

use std::collections::HashMap;

use hawker_expr::Value;
use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};

use super::rehearsal::{Call, Start, rehearse};
use crate::engine::MockCall;
use crate::nodes::EVENT;
use crate::secret::Mask;
use crate::{Failure, Program, RunError, Secret, Step, TriggerKind, Usdc};

/// A run that has ended, with the output of every step.
pub struct PastRun {
    pub id: String,
    pub started_at: Timestamp,
    pub trigger: String,
    pub input: Value,
    pub result: Value,
    pub error: Option<RunError>,
    pub cost: Usdc,
    pub steps: Vec<Step>,
}

/// A test file with one case. The values of `secrets` are masked in it.
pub async fn export_test(program: &Program, run: &PastRun, secrets: &HashMap<String, Secret>) -> Value {
    let steps: HashMap<&str, &Step> = run.steps.iter().map(|step| (step.path.as_str(), step)).collect();
    let event = steps.get(run.trigger.as_str()).and_then(|step| step.output.get(EVENT)).map(Value::to_serde);
    let event = event.filter(|event| !event["name"].is_null() || !event["id"].is_null());
    let start = Start {
        id: run.id.clone(),
        at: run.started_at,
        trigger: Some(run.trigger.clone()),
        input: run.input.clone(),
        event: event.clone().and_then(|event| serde_json::from_value(event).ok()),
    };
    let answer = |call: &MockCall| Some(answer_of(steps.get(call.path).copied()));
    let (mocks, requests) = by_node(program, &rehearse(program, &start, &answer).await.calls);

    // Ids and keys stay as they are: a short secret could be a part of one.
    let mask = Mask::new(secrets);
    let masked = |fields: Map<String, Json>| -> Map<_, _> {
        fields.into_iter().map(|(name, value)| (name, mask.value(&value.into()).to_serde())).collect()
    };
    let reads_run = program.flows.iter().flat_map(|flow| &flow.nodes).any(|node| node.needs.reads_run)
        || program.trigger(TriggerKind::Schedule) == Some(&run.trigger);
    let expect = present([
        ("status", Some(json!(if run.error.is_some() { "error" } else { "done" }))),
        ("result", run.error.is_none().then(|| mask.value(&run.result).to_serde())),
        ("error", run.error.as_ref().map(|error| json!({ "nodeId": error.node_id, "code": error.code }))),
        ("requests", (!requests.is_empty()).then(|| masked(requests).into())),
        ("maxCostUsdc", (!run.cost.is_zero()).then(|| json!(run.cost))),
    ]);
    let case = present([
        ("name", Some(json!(format!("as in {}", run.id)))),
        ("trigger", program.triggers().nth(1).map(|_| json!(run.trigger))),
        ("run", reads_run.then(|| json!({ "id": run.id, "startedAt": run.started_at }))),
        ("event", event),
        ("input", Some(mask.value(&run.input).to_serde())),
        ("mocks", (!mocks.is_empty()).then(|| masked(mocks).into())),
        ("expect", Some(expect)),
    ]);
    json!({ "flow": program.id(), "cases": [case] }).into()
}

fn present<const N: usize>(fields: [(&str, Option<Json>); N]) -> Json {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn answer_of(step: Option<&Step>) -> Result<Value, Failure> {
    let unfinished = Failure::new("cancelled", "the run ended before this step did");
    match step {
        Some(Step { error: Some(error), .. }) => {
            Err(Failure { code: error.code.clone(), message: error.message.clone(), ..unfinished })
        }
        Some(step) if !step.output.is_null() => Ok(step.output.clone()),
        _ => Err(unfinished),
    }
}

/// The mocks and the requests.
fn by_node(program: &Program, calls: &[Call]) -> (Map<String, Json>, Map<String, Json>) {
    let mut grouped = HashMap::<_, Vec<&Call>>::new();
    for call in calls {
        grouped.entry((call.flow.as_str(), call.node.as_str())).or_default().push(call);
    }
    let (mut mocks, mut requests) = (Map::new(), Map::new());
    for flow in &program.flows {
        for (position, node) in flow.nodes.iter().enumerate() {
            let Some(calls) = grouped.get(&(flow.id.as_str(), node.id.as_str())) else { continue };
            // A bare id would also stand for a node of that id in another flow.
            let name = if program.flows.len() == 1 { node.id.to_string() } else { format!("{}/{}", flow.id, node.id) };
            let mut edges = flow.nodes.iter().flat_map(|node| &node.wiring.incoming);
            let reads_headers = edges.any(|edge| edge.source == position && edge.port == "headers");
            let answers = || calls.iter().filter_map(|call| call.answer.as_ref());
            if calls.iter().any(|call| call.needs_mock) || answers().any(Result::is_err) {
                mocks.insert(name.clone(), one_or_all(answers().map(|answer| mock(answer, reads_headers)).collect()));
            }
            requests.insert(name, calls.iter().map(|call| call.request.to_serde()).collect());
        }
    }
    (mocks, requests)
}

/// Headers are long, and may hold cookies.
fn mock(answer: &Result<Value, Failure>, with_headers: bool) -> Json {
    match answer {
        Ok(record) => {
            let ports = record.as_object().into_iter().flat_map(|ports| ports.iter());
            ports
                .filter(|(port, _)| with_headers || *port != "headers")
                .map(|(port, it)| (port, it.to_serde()))
                .collect()
        }
        Err(Failure { code, message, .. }) => json!({ "error": { "code": code, "message": message } }),
    }
}

fn one_or_all(mut answers: Vec<Json>) -> Json {
    if answers.len() == 1 { answers.remove(0) } else { answers.into() }
}
