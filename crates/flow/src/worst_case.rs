//! The most that a run can spend.

use std::collections::HashMap;

use crate::nodes::{Action, ERROR, Ports};
use crate::program::{Edge, Flow, MAX_NESTING, Node};
use crate::services::ServiceNeed;
use crate::{Services, TriggerKind, Usdc};

/// One way for a node to end. It rules out the node's other ways.
#[derive(Clone, Copy, PartialEq)]
struct Choice<'a> {
    node: usize,
    port: &'a str,
}

/// Works up from the deepest nesting, so that each flow is priced once a level however often it is called.
pub(crate) fn cost(flows: &[Flow], services: &Services) -> Usdc {
    let choices: Vec<_> = flows.iter().map(required_choices).collect();
    let mut below = vec![Usdc::ZERO; flows.len()];
    for _ in 0..MAX_NESTING {
        below = flows
            .iter()
            .zip(&choices)
            .map(|(flow, choices)| flow_cost(flow, choices, services, &below, false))
            .collect();
    }
    flow_cost(&flows[0], &choices[0], services, &below, true)
}

/// For each node, the latest choice without which it cannot run.
fn required_choices(flow: &Flow) -> Vec<Option<Choice<'_>>> {
    let mut ranks = vec![0; flow.nodes.len()];
    let mut required = vec![None; flow.nodes.len()];
    for (rank, &node) in flow.order.iter().enumerate() {
        ranks[node] = rank;
        let choices = flow.nodes[node].wiring.incoming.iter().map(|edge| Some(choice_behind(flow, edge)));
        required[node] = choices.reduce(|one, other| shared_choice(one, other, &required, &ranks)).flatten();
    }
    required
}

fn choice_behind<'a>(flow: &Flow, edge: &'a Edge) -> Choice<'a> {
    let exclusive = edge.port == ERROR || matches!(flow.nodes[edge.source].ports, Ports::OneOf(_));
    Choice { node: edge.source, port: if exclusive { &edge.port } else { "" } }
}

fn shared_choice<'a>(
    mut one: Option<Choice<'a>>,
    mut other: Option<Choice<'a>>,
    required: &[Option<Choice<'a>>],
    ranks: &[usize],
) -> Option<Choice<'a>> {
    while one != other {
        if ranks[one?.node] >= ranks[other?.node] {
            one = required[one?.node];
        } else {
            other = required[other?.node];
        }
    }
    one
}

fn effects_cost(node: &Node, services: &Services) -> Usdc {
    let attempt = match &node.needs.service {
        Some(ServiceNeed::Model(name, tokens)) => services.cost(name.as_deref(), *tokens),
        _ => node.needs.effect_cost.unwrap_or_default(),
    };
    node.needs.max_price + if node.retry.only_if_free { attempt } else { attempt.times(node.retry.attempts.into()) }
}

/// Adds up what can run together, and takes the dearest of what cannot.
fn flow_cost(flow: &Flow, required: &[Option<Choice>], services: &Services, children: &[Usdc], top: bool) -> Usdc {
    let mut behind_port = vec![HashMap::<&str, Usdc>::new(); flow.nodes.len()];
    let (mut dearest_trigger, mut behind_any_trigger) = (Usdc::ZERO, Usdc::ZERO);
    for &position in flow.order.iter().rev() {
        let node = &flow.nodes[position];
        let effects = effects_cost(node, services);
        let nested = node.needs.child.map_or(Usdc::ZERO, |(child, times)| children[child.0].times(times));
        let cost = effects + nested + behind_port[position].values().copied().max().unwrap_or_default();
        match (&node.action, required[position]) {
            (Action::Trigger(trigger), _) if !top && trigger.kind != TriggerKind::Input => {}
            (Action::Trigger(_), _) => dearest_trigger = dearest_trigger.max(cost),
            (_, None) => behind_any_trigger = behind_any_trigger + cost,
            (_, Some(choice)) => {
                let total = behind_port[choice.node].entry(choice.port).or_default();
                *total = *total + cost;
            }
        }
    }
    dearest_trigger + behind_any_trigger
}
