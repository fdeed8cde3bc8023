//! Scenarios with a smaller network, fewer faults or plainer links, the boldest first.

use std::collections::BTreeSet;

use faultgap_settings::{Value, inline, read};
use faultgap_topology::{Graph, NodeId};

use super::Specimen;
use crate::{Standalone, map, standalone::parts::edges};
use faultgap_campaign::lookup;

/// Single nodes and edges are taken out of networks of up to this many edges.
const SMALL: u32 = 64;

pub fn scenarios(best: &Specimen) -> impl Iterator<Item = Standalone> {
    let scenario = &best.scenario;
    let count = |key: &str| lookup(&scenario.tree, key).and_then(Value::as_sequence).map_or(0, Vec::len);
    let (mut lowered, mut dropped) = (Vec::new(), vec!["network".to_owned()]);
    for fault in (0..count("faults")).rev() {
        lowered.extend(["count", "nodes.random"].map(|key| format!("faults.{fault}.{key}")));
        dropped.extend(
            (0..count(&format!("faults.{fault}.nodes"))).map(|node| format!("faults.{fault}.nodes.{node}")),
        );
    }
    let network = scenario.tree["network"].as_mapping().into_iter().flatten();
    dropped.extend(network.map(|(key, _)| format!("network.{}", inline(key))));
    dropped.extend((0..count("network.links")).map(|link| format!("network.links.{link}")));

    let dropped = dropped.into_iter().filter(|key| lookup(&scenario.tree, key).is_some());
    networks(best)
        .chain((0..count("faults")).rev().map(|fault| without_fault(best, fault)))
        .chain(dropped.map(|key| scenario.with(&key, Value::Null)))
        .chain(lowered.into_iter().flat_map(|key| lower(best, key)))
        // Other replicates of the same scenario may fail sooner.
        .chain([scenario.clone()])
}

/// A fault's draws follow its name, so a later one keeps the numbered name that it would otherwise lose.
fn without_fault(best: &Specimen, gone: usize) -> Standalone {
    let (mut scenario, cell) = (best.scenario.clone(), &best.plan.cells[0]);
    let kind = |fault: usize| &cell.resolved["faults"][fault]["kind"];
    for (later, fault) in
        cell.trial.faults.iter().enumerate().skip(gone + 1).filter(|(later, _)| kind(*later) == kind(gone))
    {
        scenario.set(&format!("faults.{later}.name"), fault.name.as_str());
    }
    scenario.with(&format!("faults.{gone}"), Value::Null)
}

pub fn networks(best: &Specimen) -> impl Iterator<Item = Standalone> {
    let sizes = ["nodes", "rows", "columns", "dimensions"].map(|key| format!("topology.{key}"));
    let resized = sizes.into_iter().flat_map(|key| lower(best, key));
    resized.chain(merged(best)).flat_map(|smaller| [Some(smaller.clone()), unnamed(smaller)]).flatten()
}

/// From 1 to just below `value`, in growing strides.
fn below(value: u64) -> impl Iterator<Item = u64> {
    let next = move |&last: &u64| (last + 1 < value).then(|| (last + 1 + last / 8 * 4).min(value - 1));
    std::iter::successors((value > 1).then_some(1), next)
}

fn lower(best: &Specimen, key: String) -> impl Iterator<Item = Standalone> {
    let (scenario, counted) = (&best.scenario, key.strip_suffix("count").map(str::to_owned));
    let written = lookup(&scenario.tree, &key).and_then(|value| read(value).ok());
    // A fault that repeats up to the horizon has no count yet.
    let value = written.or(counted.as_ref().map(|_| best.size.faults as u64)).unwrap_or(0);
    below(value).map(move |lower| match &counted {
        Some(fault) if lower == 1 => {
            scenario.with(&key, Value::Null).with(&format!("{fault}every"), Value::Null)
        }
        _ => scenario.with(&key, lower),
    })
}

/// The same with drawn victims and states in place of named ones, which a smaller network may lack.
fn unnamed(mut scenario: Standalone) -> Option<Standalone> {
    let before = scenario.tree.clone();
    for (index, fault) in before["faults"].as_sequence().into_iter().flatten().enumerate() {
        if let Some(nodes) = fault["nodes"].as_sequence() {
            scenario.set(&format!("faults.{index}.nodes"), map([("random", nodes.len().into())]));
        }
    }
    if before["start"]["kind"] == "states" {
        scenario.set("start", Value::Null);
    }
    (scenario.tree != before).then_some(scenario)
}

/// The network with only some nodes, or without an edge. Each other node merges into the nearest that is kept, so a
/// tree stays a tree and a ring a ring.
fn merged(best: &Specimen) -> impl Iterator<Item = Standalone> {
    let graph: &Graph = &best.graph;
    let mut victims: Vec<NodeId> =
        best.result.episodes.iter().flat_map(|episode| &episode.victims).copied().collect();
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
