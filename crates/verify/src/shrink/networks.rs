//! Scenarios with a smaller network, the boldest first.

use std::collections::BTreeSet;

use faultgap_campaign::{Plan, lookup};
use faultgap_settings::{Value, inline, read};
use faultgap_topology::{Graph, NodeId, Shape};

use super::{
    fewer::below,
    reproduce::{FailingTrial, Reproducer},
};
use crate::{
    Standalone,
    standalone::parts::{edges, map},
};

/// Single nodes and edges are taken out of networks of up to this many edges.
const SMALL: u32 = 64;
/// The most settings that are changed to fit one network.
const MOST_REPAIRS: usize = 32;

/// The shape that a smaller network must have. A protocol may count on its kind of network without saying so, and on
/// another it would fail too, for another reason.
pub fn family(graph: &Graph, needed: Shape) -> Shape {
    let narrowest = [Shape::Complete, Shape::Ring, Shape::Tree].into_iter().find(|&shape| graph.is(shape));
    narrowest.filter(|_| matches!(needed, Shape::Any | Shape::Connected)).unwrap_or(needed)
}

pub fn smaller(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    resized(best).chain(merged(best)).flat_map(|smaller| [Some(smaller.clone()), unnamed(smaller)]).flatten()
}

/// The same generator with lower numbers. A protocol's usual network counts as written.
fn resized(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let usual = &best.cell().resolved["topology"];
    let is_written = !best.scenario.tree["topology"].is_null();
    let scenario =
        if is_written { best.scenario.clone() } else { best.scenario.with("topology", usual.clone()) };
    ["nodes", "rows", "columns", "dimensions"].into_iter().flat_map(move |key| {
        let (scenario, size) = (scenario.clone(), read(&scenario.tree["topology"][key]).unwrap_or(0));
        below(size).map(move |size| scenario.with(&format!("topology.{key}"), size))
    })
}

/// The same with drawn victims and states in place of named ones, which a smaller network may lack.
fn unnamed(mut scenario: Standalone) -> Option<Standalone> {
    let before = scenario.clone();
    for (index, fault) in before.faults().iter().enumerate() {
        if let Some(nodes) = fault["nodes"].as_sequence() {
            scenario.set(&format!("faults.{index}.nodes"), map([("random", nodes.len().into())]));
        }
    }
    if before.tree["start"]["kind"] == "states" {
        scenario.set("start", Value::Null);
    }
    (scenario.tree != before.tree).then_some(scenario)
}

/// The network with only some nodes, or without an edge. Each other node merges into the nearest that is kept, so a
/// tree stays a tree and a ring a ring.
fn merged(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let graph = best.graph();
    let mut victims: Vec<NodeId> =
        best.ran.result.episodes.iter().flat_map(|episode| &episode.victims).copied().collect();
    victims.extend(victims.is_empty().then_some(0));
    let nearest_first = graph.search_from(&victims).order;
    let is_small = graph.edge_count() <= SMALL;
    let balls = below(graph.node_count().into())
        .skip(1)
        .map(move |count| (nearest_first[..count as usize].to_vec(), None));
    let all_but = move |gone| graph.nodes().filter(move |&node| Some(node) != gone).collect::<Vec<_>>();
    let without_a_node = graph.nodes().filter(move |_| is_small).map(move |gone| (all_but(Some(gone)), None));
    let has_cycles = graph.edge_count() >= graph.node_count();
    let without_an_edge =
        graph.edges().filter(move |_| is_small && has_cycles).map(move |gone| (all_but(None), Some(gone)));
    balls.chain(without_a_node).chain(without_an_edge).map(move |(kept, gone)| {
        let forest = graph.search_from(&kept);
        let mut into = forest.parent;
        forest.order.iter().for_each(|&node| into[node as usize] = into[into[node as usize] as usize]);
        let ends = graph
            .edges()
            .filter(|&edge| Some(edge) != gone)
            .map(|(a, b)| (into[a as usize], into[b as usize]));
        let pairs: BTreeSet<_> = ends.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
        best.scenario.with("topology", edges(graph, pairs.into_iter()))
    })
}

impl Reproducer<'_> {
    /// Plans a scenario with a smaller network, once the settings that no longer fit it have been cut down.
    pub fn fit(&mut self, mut scenario: Standalone) -> Option<(Standalone, Plan)> {
        for _ in 0..MOST_REPAIRS {
            match self.plan(&scenario)? {
                Ok(plan) => return Some((scenario, plan)),
                Err(refusal) => scenario = repaired(&scenario, &refusal.key?)?,
            }
        }
        None
    }
}

/// Fewer random victims, a list with one entry less, or nothing in place of the setting at `key`.
fn repaired(scenario: &Standalone, key: &str) -> Option<Standalone> {
    let (steps, value) = (key.split('.').collect::<Vec<_>>(), lookup(&scenario.tree, key)?);
    let without = |key: &str| Some(scenario.with(key, Value::Null));
    match (&steps[..], value) {
        (["faults", ..], _) if let Some((key, count)) = most_random(value, key) => {
            Some(scenario.with(&key, count - 1)).filter(|_| count > 1)
        }
        (["topology", ..], _) => None,
        // A list may have an entry for each node.
        (_, Value::Sequence(items)) if items.len() > 1 && !matches!(steps[..], ["faults", _, "between"]) => {
            without(&format!("{key}.{}", items.len() - 1))
        }
        (["faults", _, _, ..] | ["groups", _, _], _) => without(key),
        (["network", "links", link, ..], _) => without(&format!("network.links.{link}")),
        _ => None,
    }
}

/// The largest number of random victims at or below `key`, with its own key.
fn most_random(value: &Value, key: &str) -> Option<(String, u64)> {
    let below = |step: String, item| most_random(item, &format!("{key}.{step}"));
    let found: Vec<_> = match value {
        Value::Sequence(items) => {
            (0..).zip(items).filter_map(|(at, item)| below(format!("{at}"), item)).collect()
        }
        Value::Mapping(pairs) => pairs.iter().filter_map(|(name, item)| below(inline(name), item)).collect(),
        _ => Vec::from_iter(
            read(value).ok().filter(|_| key.ends_with(".random")).map(|count| (key.into(), count)),
        ),
    };
    found.into_iter().max_by_key(|(_, count)| *count)
}
