//! The settings that spell out a network, a start, a fault or a schedule.

use std::collections::BTreeMap;

use faultgap_check::{Adversary, Case, Purpose, Step};
use faultgap_kernel::Time;
use faultgap_rules::{STEP, Scheduled};
use faultgap_settings::{Duration, Mapping, Value, write};
use faultgap_topology::{Graph, NodeId};

/// A map of the pairs that have a value.
pub fn map<const N: usize>(pairs: [(&str, Value); N]) -> Value {
    pairs
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.into(), value))
        .collect::<Mapping>()
        .into()
}

pub fn name(graph: &Graph, node: NodeId) -> Value {
    write(&graph.name(node))
}

/// The topology with these `pairs` of the nodes of `graph`.
pub fn edges(graph: &Graph, pairs: impl Iterator<Item = (NodeId, NodeId)>) -> Value {
    let pairs = pairs.map(|(a, b)| Value::from(vec![name(graph, a), name(graph, b)]));
    map([("kind", "edges".into()), ("edges", pairs.collect())])
}

pub fn states(each: impl Iterator<Item = Value>) -> Value {
    map([("kind", "states".into()), ("states", each.collect())])
}

pub fn corruption(graph: &Graph, victim: NodeId, at: u64, values: Value) -> Value {
    let at = write(&Duration(at));
    map([
        ("kind", "corrupt".into()),
        ("at", at),
        ("nodes", vec![name(graph, victim)].into()),
        ("values", values),
    ])
}

pub fn schedule(adversary: Adversary, steps: Vec<Value>) -> Value {
    let daemon = match adversary {
        Adversary::Central | Adversary::RoundRobin | Adversary::Priority => Scheduled::Central,
        Adversary::LocallyCentral | Adversary::Distributed => Scheduled::Distributed,
        Adversary::Synchronous => Scheduled::Synchronous,
    };
    map([("kind", "schedule".into()), ("daemon", write(&daemon)), ("steps", steps.into())])
}

/// Long enough to go round a cycle many times.
pub fn ample_time(case: &Case) -> Time {
    STEP * 1000.max(10 * case.steps.len() as u64)
}

/// A listed node moves, so the bit of one that does not can be listed only where the list picks no movers.
fn can_list(node: NodeId, step: &Step, adversary: Adversary) -> bool {
    adversary == Adversary::Synchronous || step.movers.contains(&node)
}

pub fn leaves_bits_to_chance(case: &Case, adversary: Adversary) -> bool {
    case.steps.iter().any(|step| step.draws.iter().any(|draw| !can_list(draw.node, step, adversary)))
}

pub fn turns(graph: &Graph, step: &Step, adversary: Adversary) -> Value {
    let mut nodes: BTreeMap<NodeId, Mapping> =
        step.movers.iter().map(|&node| (node, Mapping::new())).collect();
    for draw in step.draws.iter().filter(|draw| can_list(draw.node, step, adversary)) {
        let (choices, value) = (nodes.entry(draw.node).or_default(), Value::from(draw.value));
        match draw.purpose {
            Purpose::Privilege => drop(choices.insert("privilege".into(), value)),
            Purpose::StepBit => drop(choices.insert("bit".into(), value)),
            Purpose::Coin => {
                let coins = choices.entry("coins".into()).or_insert(Value::Sequence(Vec::new()));
                coins.as_sequence_mut().into_iter().for_each(|coins| coins.push(value.clone()));
            }
        }
    }
    let turn = |(node, choices): (NodeId, Mapping)| match choices.is_empty() {
        true => name(graph, node),
        false => [("node".into(), name(graph, node))].into_iter().chain(choices).collect::<Mapping>().into(),
    };
    let mut turns: Vec<Value> = nodes.into_iter().map(turn).collect();
    if adversary.moves_one_node() && turns.len() == 1 { turns.remove(0) } else { turns.into() }
}
